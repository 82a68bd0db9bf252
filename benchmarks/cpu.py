"""The CPU's races: `python -m benchmarks.cpu [SECTION ...]`, under `taskset` for fewer cores."""

import platform
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

from benchmarks import command, costs, in_numba, suite, yardstick
from benchmarks.races import Race, Unit
from benchmarks.trials import Trial
from benchmarks.upkeep import MODES, SHAPE
from playground import Simulation, sweep
from playground.core.ir.types import Shape
from playground.engine import commands
from playground.engine.batch import Batch
from playground.engine.settings import Settings
from playground.formats import sources

RATES = np.linspace(0.02, 0.08, 64, dtype=np.float32)  # of a batch's members
FEEDS, SWEPT_STEPS = np.linspace(0.01, 0.07, 32), 2000


def mode(name: str) -> Trial:
    sim = Simulation(name, SHAPE, backend="cpu")
    return Trial(sim.frame(), sim.step, sim=sim)


def numpy_step(name: str) -> Trial:
    return yardstick.in_numpy(SHAPE)


def centred(xp: Any, a: Any, rate: Any) -> Any:
    """The step of `centred.toml` for one member, in any library with NumPy's names."""
    spread = xp.roll(a, 1, 0) + xp.roll(a, -1, 0) + xp.roll(a, 1, 1) + xp.roll(a, -1, 1) - 4 * a
    b = a + 0.2 * spread + rate * (a - a**3)
    return b - b.mean()


def expected_of_a_batch(shape: Shape) -> np.ndarray:
    members = [yardstick.start(shape).astype(float)] * len(RATES)
    for _ in range(suite.CHECKED_STEPS):
        members = [centred(np, a, rate) for a, rate in zip(members, RATES, strict=True)]
    return np.stack(members)


def batch(shape: Shape) -> Trial:
    source = sources.open_source(suite.PRESETS / "centred.toml")
    state = replace(source, shape=shape, fields={"a": yardstick.start(shape)})
    members = [Settings.of(state).after(commands.SetParams({"rate": rate})) for rate in RATES]
    loops = Batch(state, members, "cpu")
    loops.advance(suite.CHECKED_STEPS)
    return Trial(loops.evaluate([loops.settings.field("a").value])[0], loops.advance)


def batch_in_jax(shape: Shape) -> Trial:
    import jax
    import jax.numpy as jnp

    jax.config.update("jax_platforms", "cpu")
    step, length = jax.vmap(partial(centred, jnp)), 200

    @partial(jax.jit, static_argnums=2)
    def steps(a: Any, rates: Any, count: int) -> Any:
        return jax.lax.scan(lambda a, _: (step(a, rates), None), a, length=count)[0]

    state, rates = [jnp.stack([yardstick.start(shape)] * len(RATES))], jnp.asarray(RATES)
    result = np.asarray(steps(state[0], rates, suite.CHECKED_STEPS))

    def run(count: int) -> None:
        for _ in range(count):
            state[0] = steps(state[0], rates, length)
        state[0].block_until_ready()

    run(1)
    return Trial(result, run, length)


def at_24x24(case: suite.Case) -> Trial:
    return suite.ours("cpu", case._replace(shape=(24, 24)))


def swept(shape: Shape) -> np.ndarray:
    return sweep("gray-scott", {"F": FEEDS}, SWEPT_STEPS, None, shape, 0, "cpu", progress=False)["mass"]


def lone_runs(shape: Shape) -> np.ndarray:
    """What `swept` gives, from a Python loop."""
    masses = []
    for feed in FEEDS:
        sim = Simulation("gray-scott", shape, 0, "cpu", params={"F": feed})
        sim.step(SWEPT_STEPS)
        masses.append(sim.evaluate("mean(v)"))
    return np.array(masses)


def whole(work: Callable[[Shape], np.ndarray], shape: Shape) -> Trial:
    """Time a function from its start to its end."""
    return Trial(work(shape), lambda count: [work(shape) for _ in range(count)])


RACES = {
    "yardstick": Race(
        "The yardstick step",
        {"512x512": (512, 512), "1920x1080": costs.HD},
        partial(yardstick.ours, "cpu"),
        yardstick.expected,
        peers={"JAX": partial(yardstick.in_jax, "cpu"), "NumPy": yardstick.in_numpy},
        target=1.5,
    ),
    "stencils": Race(
        "Stencil loops",
        {
            f"{name}, {cols}x{rows}": suite.Case(name, (rows, cols))
            for name in ("gray-scott", "wave")
            for rows, cols in (costs.HD, costs.UHD)
        },
        partial(suite.ours, "cpu"),
        suite.expected,
        peers={"Numba": in_numba.loop},
        target=1.25,
    ),
    "batch": Race(
        "A batch with a mean in its step",
        {f"{len(RATES)} members of 32x32": (32, 32)},
        batch,
        expected_of_a_batch,
        peers={"JAX": batch_in_jax},
        target=1.5,
    ),
    "narrow": Race(
        "Gray-Scott on small grids",
        {f"{side}x{side}": suite.Case("gray-scott", (side, side)) for side in (8, 12, 15, 16, 17, 18, 20)},
        partial(suite.ours, "cpu"),
        suite.expected,
        unit=Unit("24x24 step", at_24x24, 1),
    ),
    "sweeps": Race(
        f"A sweep of Gray-Scott: {len(FEEDS)} members, {SWEPT_STEPS:,} steps",
        {f"{side}x{side}": (side, side) for side in (32, 128)},
        partial(whole, swept),
        lone_runs,
        peers={"Lone runs": partial(whole, lone_runs)},
    ),
    "modes": Race(
        "The six modes at 512x512",
        {name: name for name in MODES},
        mode,
        unit=Unit("NumPy step", numpy_step, 2),
    ),
}

if __name__ == "__main__":
    command.main("cpu", f"CPU ({platform.machine()})", RACES, costs.on_the_cpu)
