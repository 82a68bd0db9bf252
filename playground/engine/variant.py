"""A preset specialised for its size, choices and bindings. Every loop, batch and page is planned from one."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property, lru_cache

from playground.core.ir.graph import Node, leaves
from playground.core.ir.palettes import Colors
from playground.core.ir.system import System
from playground.core.ir.types import Shape
from playground.core.language.library import signals
from playground.core.language.preset import Preset, resolve_bindings
from playground.core.transforms.bind import bind, reads_no_field
from playground.core.transforms.finish import finish, recolour
from playground.core.transforms.lowering import lower, lower_system
from playground.core.transforms.painting import mask


@dataclass(frozen=True, eq=False)
class Variant:
    """A preset with all the settings that change its compiled code. Sliders' values are not among them."""

    preset: Preset
    shape: Shape
    choices: Mapping[str, int]
    bindings: Mapping[Node, Node]  # the graph that each bound `PARAM` node follows

    @lru_cache(maxsize=8)  # noqa: B019 - variants are cached anyway
    def system(self, masked: frozenset[str] = frozenset()) -> System:
        """The system that goes to the scheduler, with the spectra of the `masked` fields masked."""
        return lower_system(bind(mask(self.preset, masked), self.bindings), self.shape, self.choices)

    @cached_property
    def step_key(self) -> object:
        """A key that is equal for variants with the same step. The finish's bindings are left out."""
        bound = tuple(pair for pair in self.bindings.items() if not pair[0].attr.startswith("finish."))
        return self.preset, self.shape, tuple(self.choices.items()), bound

    @cached_property
    def start_system(self) -> System:
        """The system for the fields' starts, in which a binding that reads a field has no effect yet."""
        early = {own: new for own, new in self.bindings.items() if own.attr in self.host_bindings}
        return lower_system(bind(self.preset, early), self.shape, self.choices)

    @cached_property
    def lowered_bindings(self) -> dict[str, Node]:
        """Each bound `PARAM` node's name, and the lowered graph that gives its present value."""
        lowered = lower(list(self.bindings.values()), self.shape, self.choices)
        return {own.attr: root for own, root in zip(self.bindings, lowered, strict=True)}

    @cached_property
    def host_bindings(self) -> dict[str, Node]:
        """The lowered bindings that read no field, and so can be worked out on the host."""
        return {name: root for name, root in self.lowered_bindings.items() if reads_no_field(root)}

    @cached_property
    def device_bindings(self) -> dict[str, Node]:
        """The lowered bindings that read a field."""
        return {name: root for name, root in self.lowered_bindings.items() if name not in self.host_bindings}

    @cached_property
    def leaves(self) -> frozenset[Node]:
        """The parameters and arrays that the preset or a binding reads."""
        return self.preset.leaves.union(leaves(self.lowered_bindings.values()))

    @cached_property
    def signals(self) -> frozenset[str]:
        """The names of the signals that are read, and "spectrum" if the sound's spectrum is."""
        known = {**signals.NODES, "spectrum": signals.SPECTRUM}
        return frozenset(name for name, node in known.items() if node in self.leaves)


@lru_cache(maxsize=32)
def variant_of(
    preset: Preset, texts: tuple[tuple[str, str], ...], shape: Shape, choices: tuple[tuple[str, int], ...]
) -> Variant:
    """The variant for these bindings' texts and choices. A bad binding raises `InputError`."""
    bindings = resolve_bindings({own: new for each in texts for own, new in preset.binding(*each).items()})
    variant = Variant(preset, shape, dict(choices), bindings)
    _ = variant.lowered_bindings  # so that a fault in one is raised now
    return variant


@lru_cache(maxsize=16)  # the window asks at every frame
def styled_system(preset: Preset, colors: tuple[tuple[str, Colors], ...], stages: frozenset[str]) -> System:
    """The preset with other colour maps and a finish. Its views are still in terms of the sliders."""
    return finish(recolour(preset, dict(colors)), stages)
