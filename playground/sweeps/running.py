"""A sweep from end to end: checked, sized, resumed, run and written."""

import itertools
import logging
import operator
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import ExitStack, closing, suppress
from dataclasses import replace
from pathlib import Path
from typing import Any

from playground import backends, progress
from playground.analysis import measures as measuring
from playground.core.ir.graph import Node, leaves, walk
from playground.core.ir.ops import Op
from playground.core.ir.types import Shape, blocks_for
from playground.core.transforms.lowering import lower
from playground.engine import commands
from playground.engine.settings import Settings
from playground.errors import InputError, warn_once
from playground.files import make_room, reported
from playground.formats import checkpoints
from playground.formats.checkpoints import Checkpoint
from playground.formats.state import State
from playground.sweeps import outputs
from playground.sweeps.axes import Axis, read_axes
from playground.sweeps.study import Study
from playground.sweeps.workers import Workers

MAX_STEPS = 2**40


class StoppedError(Exception):
    """The sweep was asked to stop."""


class SweepRun:
    """A sweep that is ready to `run`. Making one finds every mistake that it can, and starts no work.

    With no `checkpoint`, one is kept beside the first of the `paths` until they are written.
    """

    def __init__(
        self,
        state: State,
        vary: Mapping[str, Any],
        steps: int,
        measures: Mapping[str, str],
        backend: str,
        paths: Sequence[Path] = (),
        show: Sequence[str] = (),
        checkpoint: Path | None = None,
        average_from: int | None = None,
        legend: bool = False,
        output_shape: Shape | None = None,
        dpi: float | None = None,
    ) -> None:
        self._output_shape, self._dpi = output_shape, dpi
        settings = Settings.of(state)
        preset, axes = settings.preset, read_axes(settings.preset.params, vary)
        names = list(
            {**measuring.checked_texts(measures), **preset.measures}
        )  # a picture prefers the user's own
        self.outputs = outputs.planned(paths, show, settings, names, list(map(len, axes)))
        if names or average_from is not None or not all(each.shows for each in self.outputs) or not paths:
            measuring.select_measures(preset, measures)  # pictures alone need none
        views = list({each.shows: None for each in self.outputs if each.shows and each.is_view})
        backend = backends.checked_name(backend)
        steps = _checked_steps("the steps are", steps, MAX_STEPS)
        if average_from is not None:
            average_from = _checked_steps("the step to average from is", average_from, steps)
        self.study = Study(settings, state, axes, steps, measures, views, backend, average_from, legend)
        self.checkpoint, self._keeps_checkpoint = checkpoint, checkpoint is not None
        files = [*paths, *filter(None, [checkpoint])]
        if len({path.resolve() for path in files}) < len(files):
            raise InputError("each output, and the checkpoint, needs a file of its own")
        for path in files:
            make_room(path)
        for remark in _unused_axes(self.study, settings):
            logging.getLogger("playground").warning("%s", remark)

    def run(self, workers: Workers, bar: progress.Bar, stopped: Callable[[], object] = bool) -> None:
        study, steps = self.study, self.study.job.steps

        def check_stop(_: int = 0) -> None:
            if stopped():
                raise StoppedError

        sizing = workers.size(study.job, study.member(0), check_stop)
        if sizing.fallback:
            warn_once(f"Running on the CPU: {sizing.fallback}")
        job = replace(study.job, backend=sizing.backend)
        with ExitStack() as stack:
            checkpoint = self._resumed(stack, job.backend)
            done, taken = int(study.done.sum()), 0
            size = min(sizing.members, blocks_for(study.count - done, workers.slots(job.backend)))
            advance = stack.enter_context(bar("Members", study.count, done))

            def report(count: int) -> None:
                nonlocal taken
                taken += count
                advance(min(study.count, done + taken / max(1, steps)))
                check_stop()

            for rows in workers.run(job, study.batches(size), report):
                if checkpoint:
                    checkpoint.add(rows)
                study.add(rows)
            advance(study.count)
        for each in self.outputs:
            outputs.write(each, study, self._output_shape, self._dpi)
        if self.checkpoint and not self._keeps_checkpoint:
            with reported(self.checkpoint):
                self.checkpoint.unlink(missing_ok=True)

    def _resumed(self, stack: ExitStack, backend: str) -> Checkpoint | None:
        study, identity = self.study, self.study.identity(backend)
        if self.outputs and not self._keeps_checkpoint:
            first = self.outputs[0].path  # named by its identity, so that another sweep's is never in the way
            self.checkpoint = first.with_name(f"{first.stem[:48]}-{identity.hex()[:8]}{checkpoints.SUFFIX}")
        if not self.checkpoint:
            return None
        checkpoint = Checkpoint(self.checkpoint, identity, study.values[:0], study.add)
        stack.enter_context(closing(checkpoint))
        if done := int(study.done.sum()):
            logging.getLogger("playground").warning(
                "Resuming from %s: %s of %s members are done",
                self.checkpoint,
                f"{done:,}",
                f"{study.count:,}",
            )
        return checkpoint


def _checked_steps(subject: str, steps: int, most: int) -> int:
    with suppress(TypeError):
        if 0 <= operator.index(steps) <= most:
            return int(steps)
    raise InputError(f"{subject} a whole number from 0 to {most:,}, not {steps!r}")


def _unused_axes(study: Study, settings: Settings) -> Iterator[str]:
    """A remark on each axis that no measure and no picture depends on, with any of the choices."""
    idle = [axis for axis in study.axes if axis.kind != "choice" and len(axis) > 1]
    choices = {axis.name: set(axis.values) for axis in study.axes if axis.kind == "choice"}
    for options in itertools.product(*choices.values()):
        chosen = settings.after(commands.SetParams(dict(zip(choices, options, strict=True))))
        nodes = _nodes_used(study, chosen)
        if not (idle := [axis for axis in idle if not _is_read(axis, nodes)]):
            return
    for axis in idle:
        yield f"Varying {axis.name} changes nothing: {_reason(axis, study, chosen)}"


def _nodes_used(study: Study, settings: Settings) -> list[Node]:
    job, preset = study.job, settings.preset
    roots = [*preset.measures.values(), *(preset.measure(*each) for each in job.measures.items())]
    roots += [settings.view(name).pixels for name in job.views]
    for name, field in preset.fields.items():
        roots += () if name in job.state.fields or name in settings.pictures else field.starts
    roots += preset.updates.values() if job.steps else ()
    nodes, bound = walk(lower(roots, settings.shape, settings.choices)), settings.variant.lowered_bindings
    followed = {node: bound[node.attr] for node in nodes if node.op is Op.PARAM and node.attr in bound}
    return [*(node for node in nodes if node not in followed), *walk(followed.values())]


def _is_read(axis: Axis, nodes: list[Node]) -> bool:
    if not axis.param:
        return any(node.op is Op.RANDOM for node in nodes)
    keys = axis.param.numbers(axis.param.value)
    return any(node.op is Op.PARAM and node.attr in keys for node in nodes)


def _reason(axis: Axis, study: Study, settings: Settings) -> str:
    preset = settings.preset
    starts = [start for field in preset.fields.values() for start in field.starts]
    if axis.name in settings.bindings:
        return f"it follows {settings.bindings[axis.name]}"
    if _is_read(axis, list(walk(settings.lowered(starts)))):
        return "only the starting values use it, and the fields are given"
    if not axis.param:
        return "nothing here is random"
    if settings.choices and _is_read(axis, leaves([*starts, *preset.updates.values()])) and study.job.steps:
        options = (f"{name} is {preset.params[name].options[at]}" for name, at in settings.choices.items())
        return f"nothing reads it while {' and '.join(options)}"
    return "nothing that is measured or shown reads it"
