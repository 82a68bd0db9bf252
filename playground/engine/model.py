"""The `System` that a preset becomes under some settings. Every loop, batch and page is planned from it."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property, lru_cache

from playground.core.ir.graph import Node, leaves
from playground.core.ir.palettes import Colors
from playground.core.ir.system import System
from playground.core.ir.types import Shape
from playground.core.language.library import signals
from playground.core.language.preset import Preset, resolved
from playground.core.transforms.bind import bind, reads_no_field
from playground.core.transforms.finish import finish, recolour
from playground.core.transforms.lowering import lower, settle
from playground.core.transforms.painting import mask


@dataclass(frozen=True, eq=False)
class Model:
    """A preset with all of its settings that shape the compiled code. Sliders' values are not among them."""

    preset: Preset
    shape: Shape
    choices: Mapping[str, int]
    followed: Mapping[Node, Node]  # the graph that each bound `PARAM` node follows

    @lru_cache(maxsize=8)  # noqa: B019 - models are cached anyway
    def system(self, masked: frozenset[str] = frozenset()) -> System:
        """Ready for the scheduler, with the spectra of some fields masked."""
        return settle(bind(mask(self.preset, masked), self.followed), self.shape, self.choices)

    @cached_property
    def step_key(self) -> object:
        """Equal for two models whose steps are the same. Bindings of the finish are no part of a step."""
        bound = tuple(pair for pair in self.followed.items() if not pair[0].attr.startswith("finish."))
        return self.preset, self.shape, tuple(self.choices.items()), bound

    @cached_property
    def at_start(self) -> System:
        """The system for the fields' starts, in which a binding that reads a field has no effect yet."""
        early = {own: new for own, new in self.followed.items() if own.attr in self.on_host}
        return settle(bind(self.preset, early), self.shape, self.choices)

    @cached_property
    def bound(self) -> dict[str, Node]:
        """What each bound `PARAM` node follows, by its name and lowered, for showing its present value."""
        lowered = lower(list(self.followed.values()), self.shape, self.choices)
        return {own.attr: root for own, root in zip(self.followed, lowered, strict=True)}

    @cached_property
    def on_host(self) -> dict[str, Node]:
        return {name: root for name, root in self.bound.items() if reads_no_field(root)}

    @cached_property
    def on_device(self) -> dict[str, Node]:
        return {name: root for name, root in self.bound.items() if name not in self.on_host}

    @cached_property
    def leaves(self) -> frozenset[Node]:
        """The parameters and arrays that the preset or a binding reads."""
        return self.preset.leaves.union(leaves(self.bound.values()))

    @cached_property
    def signals(self) -> frozenset[str]:
        """The names of the signals among those, and "spectrum" if the sound's is."""
        known = {**signals.NODES, "spectrum": signals.SPECTRUM}
        return frozenset(name for name, node in known.items() if node in self.leaves)


@lru_cache(maxsize=32)
def model_of(
    preset: Preset, bindings: tuple[tuple[str, str], ...], shape: Shape, choices: tuple[tuple[str, int], ...]
) -> Model:
    """Raises `InputError` for a binding that cannot be read."""
    followed = resolved({own: new for each in bindings for own, new in preset.binding(*each).items()})
    model = Model(preset, shape, dict(choices), followed)
    _ = model.bound
    return model


@lru_cache(maxsize=16)  # the window asks at every frame
def dressed(preset: Preset, colors: tuple[tuple[str, Colors], ...], stages: frozenset[str]) -> System:
    """The preset with other colour maps and a finish. Its views are still in terms of the sliders."""
    return finish(recolour(preset, dict(colors)), stages)
