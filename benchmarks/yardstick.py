"""The yardstick step: its inputs, its float64 answer, and our form of it and JAX's."""

import tomllib
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import scipy.fft

from benchmarks.trials import Trial
from playground import Simulation
from playground.core.ir.types import Shape
from playground.engine.batch import Batch
from playground.engine.settings import Settings
from playground.formats import sources

PRESET = Path(__file__).with_name("presets") / "yardstick.toml"
M, S = (tomllib.loads(PRESET.read_text(encoding="utf-8"))["params"][name] for name in "ms")
CHECKED_STEPS = 3  # enough to pass through every kernel of a fused loop, too few for chaos to matter


def start(shape: Shape) -> np.ndarray:
    return 0.6 * np.random.default_rng(0).random(shape, np.float32)


def gain(shape: Shape) -> np.ndarray:
    f = np.hypot(np.fft.fftfreq(shape[0])[:, None], np.fft.rfftfreq(shape[1]), dtype=np.float32)
    return np.cos(40 * f) * np.exp(-((6 * f) ** 2))


def grown(library: Any, a: Any, potential: Any) -> Any:
    """The pointwise part, for any library with NumPy's names."""
    return library.clip(a + 0.1 * (2 * library.exp(-(((potential - M) / S) ** 2) / 2) - 1), 0, 1)


def expected(shape: Shape) -> np.ndarray:
    a, k = start(shape).astype(float), gain(shape)
    with scipy.fft.set_workers(-1):
        for _ in range(CHECKED_STEPS):
            a = grown(np, a, scipy.fft.irfft2(scipy.fft.rfft2(a) * k, shape))
    return a


def ours(backend: str, shape: Shape) -> Trial:
    sim = Simulation(PRESET, shape, backend=backend)
    sim.fields["a"] = start(shape)
    sim.step(CHECKED_STEPS)
    return Trial(sim.fields["a"], sim.step, sim=sim)


def in_a_batch(backend: str, members: int, shape: Shape) -> Trial:
    state = replace(sources.open_source(PRESET), shape=shape, fields={"a": start(shape)})
    batch = Batch(state, [Settings.of(state)] * members, backend, ["m", "s"])
    batch.advance(CHECKED_STEPS)
    return Trial(batch.evaluate([batch.settings.field("a").value])[0], batch.advance)


def expected_of_a_batch(members: int, shape: Shape) -> np.ndarray:
    return np.stack([expected(shape)] * members)


def spectrum(shape: Shape) -> np.ndarray:
    return abs(np.fft.rfft2(start(shape).astype(float)))


def in_numpy(shape: Shape) -> Trial:
    np.empty(30 << 20, np.uint8)  # once glibc has freed this, it keeps temporaries' pages: NumPy's best form
    state, k = [start(shape)], gain(shape)

    def run(count: int) -> None:
        for _ in range(count):
            state[0] = grown(np, state[0], np.fft.irfft2(np.fft.rfft2(state[0]) * k, shape))

    run(CHECKED_STEPS)
    return Trial(state[0], run)


def in_jax(platform: str, shape: Shape) -> Trial:
    import jax
    import jax.numpy as jnp

    jax.config.update("jax_platforms", platform)
    length, unroll = (48, 8) if platform == "cuda" else (12, 1)  # unrolled steps share one CUDA graph

    def step(a: Any, k: Any) -> Any:
        return grown(jnp, a, jnp.fft.irfft2(jnp.fft.rfft2(a) * k, shape))

    @jax.jit
    def steps(a: Any, k: Any) -> Any:
        return jax.lax.scan(lambda a, _: (step(a, k), None), a, length=length, unroll=unroll)[0]

    state, k, once = [jnp.asarray(start(shape))], jnp.asarray(gain(shape)), jax.jit(step)
    for _ in range(CHECKED_STEPS):
        state[0] = once(state[0], k)
    result = np.asarray(state[0])

    def run(count: int) -> None:
        for _ in range(count):
            state[0] = steps(state[0], k)
        state[0].block_until_ready()

    run(1)
    return Trial(result, run, length)
