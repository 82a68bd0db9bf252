"""Our form of a preset and PyTorch's, each ready to time and checked.

The check: a contender develops the fields for 64 steps, and takes two more. The translation takes the same
two from the same state, uncompiled. In each channel 99.9% of the cells must then agree, to a thousandth of
the typical change in a cell plus 10⁻⁵ of its typical value. The other cells allow for thresholds.

The translation runs in float64 and in float32, and agreeing with either will do, as a mask on a spectrum is
not the same in the two. Twice their difference is allowed as well, up to 2% of the change: float32 holds a
place 2,000 cells out to only 10⁻⁴ of a cell. PyTorch's own noise cannot be matched, so where a loop has
noise, what is checked of the peer is its translation with our noise.
"""

import os
import tempfile
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from functools import partial
from itertools import starmap
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from benchmarks import trials
from benchmarks.gpu import in_torch
from benchmarks.trials import Trial
from playground import Simulation
from playground.core.ir.graph import Node
from playground.core.ir.meanings import Environment
from playground.core.ir.types import Shape
from playground.engine.arrays import host_arrays, split_channels
from playground.engine.settings import Settings
from playground.formats import sources

PEER = "PyTorch"
DEVELOPED_STEPS, CHECKED_STEPS = 64, 2
OF_THE_CHANGE, OF_THE_VALUE = 1e-3, 1e-5
MOST_ROUNDING = 0.02  # of the change
MOST_STRAYS = 1e-3  # the share of a channel's cells that may disagree

Arrays = Mapping[Node, np.ndarray]


class Case(NamedTuple):
    path: Path
    shape: Shape


class Entry(NamedTuple):
    """One contender's part in a race."""

    case: Case
    contender: str  # `PEER`, or the name of one of our back ends
    device: str  # PyTorch's
    tuned: bool = True


def settings_of(case: Case) -> Settings:
    return Settings.of(replace(sources.open_source(case.path), shape=case.shape))


def environment(settings: Settings) -> Environment:
    """The parameters, the seed and the inputs, with no fields yet."""
    inputs = {node: cells() for node, (_, cells) in host_arrays(settings, {}).items()}
    return Environment(inputs, settings.numbers, settings.seed)


def with_fields(env: Environment, arrays: Arrays, step: int) -> Environment:
    return replace(env, arrays={**env.arrays, **arrays}, step=step)


def started(settings: Settings, device: str) -> Environment:
    """The state at step 0, worked out by PyTorch."""
    import torch

    from benchmarks.loops import translator

    env, at = environment(settings), translator.Context(settings.shape, settings.seed, device, torch.float32)
    for field in settings.preset.fields.values():
        starts = translator.evaluate(settings.variant.start_system.rewritten(field.starts), at, env)
        for channel, start in zip(field.channels, starts, strict=True):
            env.arrays[channel] = translator.download(channel, at.filled(start, channel).contiguous())
    return env


def _stepped(step: Callable[..., Any], state: Sequence[Any], count: int) -> Sequence[Any]:
    for _ in range(count):
        state = step(*state)
    return state


def uncompiled(settings: Settings, env: Environment, device: str, dtype: str) -> Arrays:
    """The changing channels after the checked steps, by the translation with our own noise."""
    import torch

    from benchmarks.loops.translator import TorchLoop

    loop = TorchLoop(settings.variant.system().step, settings.shape, env, device, getattr(torch, dtype))
    return loop.arrays(_stepped(loop.step, loop.state(env), CHECKED_STEPS))


def strays(before: Arrays, found: Arrays, double: Arrays, single: Arrays) -> float:
    """The share of the cells that disagree, in the channel where it is largest. NaN agrees with nothing."""

    def typical(values: np.ndarray) -> float:
        return float(np.linalg.norm(values)) / values.size**0.5

    def share(channel: Node, answer: np.ndarray) -> float:
        change = typical(answer - before[channel])
        rounding = 2 * np.quantile(abs(single[channel] - double[channel]), 1 - MOST_STRAYS)
        tolerance = (
            OF_THE_CHANGE * change + OF_THE_VALUE * typical(answer) + min(rounding, MOST_ROUNDING * change)
        )
        return 1 - float(np.mean(abs(found[channel] - answer) <= tolerance))

    return min(max(starmap(share, answers.items())) for answers in (double, single))


def _card() -> Any:
    """A lock on the GPU, so that no other worker of this race spoils our tuner's timings."""
    from filelock import FileLock  # which PyTorch brings

    return FileLock(Path(tempfile.gettempdir()) / f"playground-race-{os.getppid()}.lock")


def _ours(entry: Entry, settings: Settings) -> tuple[Trial, Environment, Arrays]:
    sim = Simulation(entry.case.path, entry.case.shape, backend=entry.contender)

    def arrays() -> Arrays:
        return {
            channel: cells
            for name, field in settings.preset.fields.items()
            for channel, cells in zip(field.channels, split_channels(field, sim.fields[name]), strict=True)
        }

    if entry.tuned and sim.backend == "cuda":
        tuner: Any = sim._engine._session.loop
        tuner._compare = _card()(tuner._compare)
    (trials.tuned if entry.tuned else trials.never_tuned)(sim)
    with _card():
        sim.step(DEVELOPED_STEPS)
        before = with_fields(environment(settings), arrays(), sim.steps)
        sim.step(CHECKED_STEPS)
        return Trial(np.empty(0), sim.step), before, arrays()


def _peer(entry: Entry, settings: Settings) -> tuple[Trial, Environment, Arrays]:
    from benchmarks.loops.translator import TorchLoop

    env = started(settings, entry.device)
    loop = TorchLoop(settings.variant.system().step, settings.shape, env, entry.device, exact_noise=False)
    step = loop.compiled(state := loop.state(env))
    state = _stepped(step, state, DEVELOPED_STEPS)
    before = with_fields(env, loop.arrays(state), DEVELOPED_STEPS)
    if loop.has_noise:
        found = uncompiled(settings, before, entry.device, "float32")
    else:
        found = loop.arrays(_stepped(step, state, CHECKED_STEPS))
    return in_torch.repeated(partial(_stepped, step), [each.clone() for each in state]), before, found


_ready: list[Trial] = []  # in a worker: what it has prepared, until that is timed


def prepare(entry: Entry) -> float:
    """Compile a contender, and keep it for `measure`. Returns its share of cells that disagree."""
    torch = in_torch.configured()
    torch.compiler.reset()
    settings = settings_of(entry.case)
    trial, before, found = (_peer if entry.contender == PEER else _ours)(entry, settings)
    _ready[:] = [trial]
    with _card():
        answers = [uncompiled(settings, before, entry.device, dtype) for dtype in ("float64", "float32")]
    torch.cuda.empty_cache()  # the card is shared with the other workers
    return strays(before.arrays, found, *answers)


def measure() -> float:
    """The seconds that a step of the prepared contender takes."""
    return trials.median_seconds(_ready.pop())
