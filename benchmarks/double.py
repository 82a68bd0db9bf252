"""Loops in float64, beside JAX and PyTorch in float64."""

from collections.abc import Sequence
from functools import partial
from typing import Any

import numpy as np

from benchmarks import yardstick
from benchmarks.gpu import in_torch
from benchmarks.races import Race
from benchmarks.suite import Case
from benchmarks.trials import Trial
from playground import Simulation

_STENCIL = """format = 1
step = '''
eaten = a * b * b
a, b = a + 0.2 * laplacian(a) - eaten + 0.04 * (1 - a), b + 0.1 * laplacian(b) + eaten - 0.1 * b
'''
fields = { a = 0, b = 0 }
"""
_CHECKED_STEPS, _SCANNED_STEPS = 3, 16


def _arrays(case: Case) -> list[np.ndarray]:
    """The field `a`, and then the other field or the gain."""
    other = yardstick.gain(case.shape) if case.name == "yardstick" else yardstick.start(case.shape)[::-1] / 2
    return [yardstick.start(case.shape).astype(float), other.astype(float)]


def _step(xp: Any, case: Case, a: Any, b: Any) -> tuple[Any, Any]:
    def laplacian(c: Any) -> Any:
        return sum(xp.roll(c, shift, axis) for shift in (1, -1) for axis in (0, 1)) - 4 * c

    if case.name == "yardstick":
        return yardstick.grown(xp, a, xp.fft.irfft2(xp.fft.rfft2(a) * b, case.shape)), b
    return a + 0.2 * laplacian(a) - a * b * b + 0.04 * (1 - a), b + 0.1 * laplacian(b) + a * b * b - 0.1 * b


def expected(case: Case) -> np.ndarray:
    a, b = _arrays(case)
    for _ in range(_CHECKED_STEPS):
        a, b = _step(np, case, a, b)
    return a


def ours(backend: str, case: Case) -> Trial:
    text = yardstick.PRESET.read_text("utf-8") if case.name == "yardstick" else _STENCIL
    sim = Simulation.from_text(text, case.shape, backend=backend, dtype="float64")
    sim.fields.update(zip(sim.fields, _arrays(case), strict=False))
    sim.step(_CHECKED_STEPS)
    return Trial(sim.fields["a"], sim.step, sim=sim)


def in_jax(platform: str, case: Case) -> Trial:
    import jax
    import jax.numpy as jnp

    jax.config.update("jax_platforms", platform)
    jax.config.update("jax_enable_x64", True)

    @partial(jax.jit, static_argnums=1)
    def steps(state: Any, length: int) -> Any:
        unroll = 8 if platform == "cuda" else 1
        return jax.lax.scan(
            lambda each, _: (_step(jnp, case, *each), None), state, None, length, unroll=unroll
        )[0]

    state = [steps(tuple(map(jnp.asarray, _arrays(case))), _CHECKED_STEPS)]
    result = np.asarray(state[0][0])

    def run(count: int) -> None:
        for _ in range(count):
            state[0] = steps(state[0], _SCANNED_STEPS)
        jax.block_until_ready(state)

    run(1)
    return Trial(result, run, _SCANNED_STEPS)


def in_pytorch(case: Case) -> Trial:
    torch = in_torch.configured()
    step = torch.compile(partial(_step, torch, case), dynamic=False)

    def steps(state: Sequence[Any], count: int) -> Sequence[Any]:
        for _ in range(count):
            state = step(*state)
        return state

    return in_torch.repeated(
        steps, steps([torch.as_tensor(each).cuda() for each in _arrays(case)], _CHECKED_STEPS)
    )


def race(backend: str) -> Race:
    shapes = [(512, 512), (1080, 1920)]
    cases = {
        f"{name.title()}, {cols}x{rows}": Case(name, (rows, cols))
        for name in ("yardstick", "stencil")
        for rows, cols in shapes
    }
    peers: dict[str, Any] = {"JAX": partial(in_jax, backend)} | (
        {"PyTorch": in_pytorch} if backend == "cuda" else {}
    )
    return Race("Loops in float64", cases, partial(ours, backend), expected, peers)
