"""Finds what a sweep varies to no effect, before the work is done for rows that are all alike."""

import itertools
from collections.abc import Iterator

from playground.core.ir.graph import Node, leaves, walk
from playground.core.ir.ops import Op
from playground.engine import commands
from playground.engine.settings import Settings
from playground.sweeps.axes import Axis
from playground.sweeps.study import Study


def idle_axes(study: Study, settings: Settings) -> Iterator[str]:
    """A remark on each axis that no measure and no picture depends on, with any of the choices."""
    idle = [axis for axis in study.axes if axis.kind != "choice" and len(axis) > 1]
    choices = {axis.name: set(axis.values) for axis in study.axes if axis.kind == "choice"}
    for options in itertools.product(*choices.values()):
        chosen = settings.after(commands.SetParams(dict(zip(choices, options, strict=True))))
        nodes = _behind_results(study, chosen)
        if not (idle := [axis for axis in idle if not _is_read(axis, nodes)]):
            return
    for axis in idle:
        yield f"Varying {axis.name} changes nothing: {_reason(axis, study, chosen)}"


def _behind_results(study: Study, settings: Settings) -> list[Node]:
    job, preset = study.job, settings.preset
    roots = [*preset.measures.values(), *(preset.measure(*each) for each in job.measures.items())]
    roots += [settings.view(name).pixels for name in job.views]
    for name, field in preset.fields.items():
        roots += () if name in job.state.fields or name in settings.pictures else field.starts
    nodes = list(walk([*settings.lowered(roots), *(settings.updates().values() if job.steps else ())]))
    bound = {**settings.following.on_host, **settings.following.on_device}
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
