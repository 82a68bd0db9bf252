"""Finds the parameters that nothing reads with the present choices, and what would bring each one back."""

from collections.abc import Iterator, Mapping
from contextlib import suppress
from functools import partial

import numpy as np

from playground.core.ir.graph import Node, leaves
from playground.core.ir.vectors import channels
from playground.core.reading import read_preset
from playground.core.transforms.bind import bind
from playground.core.transforms.lowering import lower
from playground.engine.settings import Settings
from playground.engine.variant import Variant
from playground.errors import PlaygroundError
from playground.workspace.part import ModelPart, Services

_ANY_PICTURE = np.zeros((8, 8, 3), np.float32)


def unused_params(settings: Settings) -> dict[str, str]:
    """Each unread parameter, and what it needs, such as "regime: sliders". That is blank if nothing helps."""
    preset = settings.preset
    nodes = {name: set(channels(each.operand)) for name, each in preset.params.items() if not each.options}
    read = _read(settings.variant, settings.choices)
    needs = {name: "" for name in nodes if nodes[name].isdisjoint(read)}

    def offer(need: str, then_read: frozenset[Node]) -> None:
        needs.update({name: need for name in needs if not needs[name] and nodes[name] & then_read})

    def sought() -> list[str]:
        return [name for name in needs if not needs[name] and nodes[name] & settings.variant.leaves]

    for choice, index in _other_options(settings):
        layer, _, own = choice.rpartition(".")
        if any(name.startswith(layer) for name in sought()):
            with suppress(PlaygroundError):  # an option that cannot be built at this size is no help
                then_read = _read(settings.variant, {**settings.choices, choice: index})
                offer(f"{own.replace('_', ' ')}: {preset.params[choice].options[index]}", then_read)
    for name, each in preset.inputs.items():
        if each.kind == "picture" and name not in settings.inputs and not all(needs.values()):
            with suppress(PlaygroundError):
                fed = read_preset(preset.text, settings.file, {**settings.inputs, name: _ANY_PICTURE})
                offer("a picture", fed.leaves - preset.leaves)
    return needs


def _other_options(settings: Settings) -> Iterator[tuple[str, int]]:
    for name, chosen in settings.choices.items():
        options = range(len(settings.preset.params[name].options))
        yield from ((name, index) for index in options if index != chosen)


def _read(variant: Variant, choices: Mapping[str, int]) -> frozenset[Node]:
    """The leaves of the step, starts, views, legends, measures, loss and finish, with these choices."""
    preset = variant.preset
    roots = [*preset.updates.values(), *preset.measures.values()]
    roots += (node for field in preset.fields.values() for node in field.starts)
    roots += (node for view in preset.views.values() for node in view.channels)
    roots += (node for legend in preset.legends.values() for node in legend.nodes)
    roots += (own for own in variant.bindings if own.attr.startswith("finish."))
    roots += [preset.loss(preset.fit.loss, preset.fit.layer)] if preset.fit else []
    return frozenset(leaves(lower(bind(preset, variant.bindings).rewritten(roots), variant.shape, choices)))


class UnusedParams(ModelPart):
    """Works them out in the background, whenever the running loop's code has changed."""

    def __init__(self, services: Services) -> None:
        super().__init__(services)
        self._asked: Variant | None = None
        self._found: tuple[str, dict[str, str]] = ("", {})  # with the name of their preset

    def need_of(self, name: str) -> str | None:
        """What a parameter needs in order to be read, as `unused_params` gives it. None if it is read."""
        preset, needs = self._found
        return needs.get(name) if preset == self.snapshot.settings.preset.name else None

    def tick(self, seconds: float) -> None:
        settings = self.snapshot.settings
        if settings.variant is not self._asked and not self.jobs.watcher.busy:
            self._asked = settings.variant
            self.jobs.watcher.run(partial(unused_params, settings), partial(self._keep, settings.preset.name))

    def _keep(self, preset: str, needs: dict[str, str]) -> None:
        self._found = preset, needs
