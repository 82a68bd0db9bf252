"""A loss and its gradient through many steps, beside JAX; and the memory of a long horizon."""

import threading
from collections.abc import Callable
from functools import partial
from typing import Any, NamedTuple

import numpy as np
import psutil

from benchmarks.races import Race
from benchmarks.trials import Trial
from benchmarks.upkeep import Figure
from playground import Simulation
from playground.core.language.preset import Fit
from playground.learning.objective import Objective

_STEPS = {
    "stencil": """
reaction = a * b * b
a, b = a + 0.2 * laplacian(a) - reaction + 0.04 * (1 - a), b + 0.1 * laplacian(b) + reaction - 0.1 * b""",
    "spectral": "a = tanh(irfft2(rfft2(a) * (1.1 * exp(-20 * f * f))) + 0.1 * b)",
}
_LOSS = "mean((a - 0.5)**2)"


class Case(NamedTuple):
    name: str
    side: int
    steps: int


def _starts(side: int) -> dict[str, np.ndarray]:
    a, b = np.random.default_rng(0).random((2, side, side), np.float32)
    return {"a": 0.5 + 0.1 * a, "b": 0.2 + 0.05 * b}


def _started(backend: str, case: Case) -> Simulation:
    text = f"format = 1\nstep = '''{_STEPS[case.name]}'''\n[fields]\na = 0\nb = 0"
    sim = Simulation.from_text(text, (case.side, case.side), backend=backend)
    sim.fields.update(_starts(case.side))
    return sim


def ours(backend: str, case: Case) -> Trial:
    objective = Objective(_started(backend, case)._engine.session, Fit(_LOSS, ("a",), case.steps))

    def run(count: int) -> None:
        for _ in range(count):
            objective.loss_and_gradients()

    return Trial(objective.loss_and_gradients()[1]["a"], run)


def _in_jax(case: Case, dtype: type, *, checkpoints: bool) -> Callable[[], Any]:
    import jax
    import jax.numpy as jnp

    frequency = np.hypot(np.fft.fftfreq(case.side)[:, None], np.fft.rfftfreq(case.side))
    gain = jnp.asarray(1.1 * np.exp(-20 * frequency**2), dtype)

    def laplacian(c: Any) -> Any:
        return sum(jnp.roll(c, shift, axis) for shift in (1, -1) for axis in (0, 1)) - 4 * c

    def step(fields: Any, _: None) -> tuple[Any, None]:
        a, b = fields
        if case.name == "spectral":
            return (jnp.tanh(jnp.fft.irfft2(jnp.fft.rfft2(a) * gain) + 0.1 * b), b), None
        reaction = a * b * b
        return (
            a + 0.2 * laplacian(a) - reaction + 0.04 * (1 - a),
            b + 0.1 * laplacian(b) + reaction - 0.1 * b,
        ), None

    def loss(a: Any, b: Any) -> Any:
        (a, _), _ = jax.lax.scan(jax.checkpoint(step) if checkpoints else step, (a, b), length=case.steps)
        return jnp.mean((a - 0.5) ** 2)

    starts = [jnp.asarray(each, dtype) for each in _starts(case.side).values()]
    return partial(jax.jit(jax.value_and_grad(loss)), *starts)


def in_jax(platform: str, case: Case, *, checkpoints: bool = False) -> Trial:
    import jax

    jax.config.update("jax_platforms", platform)
    both = _in_jax(case, np.float32, checkpoints=checkpoints)
    return Trial(np.asarray(both()[1]), lambda count: [np.asarray(both()[1]) for _ in range(count)])


def expected(platform: str, case: Case) -> np.ndarray:
    import jax

    jax.config.update("jax_platforms", platform)
    jax.config.update("jax_enable_x64", True)
    return np.asarray(_in_jax(case, np.float64, checkpoints=True)()[1])


def race(backend: str) -> Race:
    side = 1024 if backend == "cuda" else 256
    cases = Case("stencil", side, 256), Case("spectral", side, 64)
    return Race(
        "A loss and its gradient",
        {f"A {each.name} loop, {side}x{side}, {each.steps} steps": each for each in cases},
        partial(ours, backend),
        partial(expected, backend),
        peers={
            "JAX": partial(in_jax, backend),
            "JAX, checkpointed": partial(in_jax, backend, checkpoints=True),
        },
        target=2,
    )


def memory(backend: str) -> list[Figure]:
    sim, done = _started(backend, case := Case("stencil", 512, 10_000)), threading.Event()
    runtime, process = sim._engine.session.backend.runtime, psutil.Process()

    def used() -> int:
        return -runtime.free_memory() if backend == "cuda" else process.memory_info().rss

    def watch() -> None:
        while not done.wait(0.01):
            seen.append(used())

    seen, watcher = [used()], threading.Thread(target=watch)
    watcher.start()
    try:
        sim.grad(_LOSS, "a", case.steps)
    finally:
        done.set()
        watcher.join()
    return [
        Figure(
            "Most memory for a gradient through 10,000 steps at 512x512, MB",
            (max(seen) - seen[0]) / 1e6,
            1000,
        )
    ]
