"""The selected layer, which the sliders, keys, brush, editor and analyser act on."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property, lru_cache
from typing import TypeVar

from playground.core.ir.params import Param
from playground.core.ir.system import Field
from playground.core.ir.vectors import Operand
from playground.core.language.outline import LayerEntry, read_outline
from playground.core.language.preset import Preset
from playground.core.reading import Stack

Value = TypeVar("Value")

_MIXING = ("blend", "opacity")


@dataclass(frozen=True, eq=False)
class LookLayer:
    """One layer of a look. A look that is no stack is its own only layer, which has no name and no entry.

    Its parameters, fields and temporaries are listed by their own names, and each has its name in the look.
    """

    look: Preset
    name: str = ""
    entry: LayerEntry | None = None

    def named(self, own: str) -> str:
        """The name that one of its values has in the look."""
        return f"{self.name}.{own}" if self.name else own

    @property
    def kind(self) -> str:
        """What it shows: "preset", "picture" or "text"."""
        return next(
            (kind for kind in ("picture", "text") if self.entry and kind in self.entry.table), "preset"
        )

    @property
    def hidden(self) -> bool:
        return bool(self.entry and self.entry.table.get("hidden"))

    @property
    def preset(self) -> Preset:
        """The preset that it runs."""
        own = self.look.layers[self.name].layer.system if isinstance(self.look, Stack) else self.look
        assert isinstance(own, Preset)
        return own

    @cached_property
    def params(self) -> Mapping[str, Param]:
        """The layer's own parameters, which leaves out its blend, opacity and finish."""
        params = self._own(self.look.params).items()
        return {own: each for own, each in params if not (self.name and _is_added(own))}

    @cached_property
    def varied(self) -> frozenset[str]:
        """The names of those that a mutation varies: if it is a stack, only its layers' own."""
        return frozenset(
            each.name
            for own, each in self.params.items()
            if "." not in own or not (own.endswith((".blend", ".opacity")) or ".finish." in own)
        )

    @cached_property
    def fields(self) -> Mapping[str, Field]:
        """The layer's fields. A picture or text has none, and gives the whole look's instead."""
        return self._own(self.look.fields) or self.look.fields

    @property
    def picture_input(self) -> str | None:
        """The look's input that takes this layer's own picture, if it has one that is not fed."""
        inputs = self.entry.inputs.items() if self.entry else ()
        return next((name for name, each in inputs if each.kind in ("picture", "sprite")), None)

    @cached_property
    def temporaries(self) -> Mapping[str, Operand]:
        return self._own(self.look.temporaries)

    def _own(self, named: Mapping[str, Value]) -> dict[str, Value]:
        prefix = self.named("")
        return {name.removeprefix(prefix): each for name, each in named.items() if name.startswith(prefix)}


def _is_added(own: str) -> bool:
    """Whether a layer's parameter is one that a stack adds to its preset's."""
    return own in _MIXING or own.startswith("finish.")


@lru_cache(maxsize=8)
def layers_of(look: Preset) -> Mapping[str, LookLayer]:
    """A look's layers by name, from the bottom up."""
    if not isinstance(look, Stack):
        return {"": LookLayer(look)}
    entries = read_outline(look.text, f"{look.name}.toml").layers
    return {entry.name: LookLayer(look, entry.name, entry) for entry in entries}


@dataclass
class Selection:
    name: str = ""

    def within(self, look: Preset) -> LookLayer:
        """The selected layer if the look has it, and otherwise its top one."""
        layers = layers_of(look)
        return layers.get(self.name) or next(reversed(list(layers.values())))
