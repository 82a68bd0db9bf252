"""Works out what the bound sliders are at each step. It is done outside the loop, so none needs a compile."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from functools import lru_cache

import numpy as np

from playground.backends.backend import Backend
from playground.core.ir.graph import Node, leaves, reads_step, walk
from playground.core.ir.interpreter import interpret
from playground.core.ir.meanings import Bindings
from playground.core.ir.types import Domain, Shape
from playground.core.language import bindings
from playground.core.language.library import signals
from playground.core.language.params import FLOAT32_MAX
from playground.core.language.preset import Preset
from playground.core.transforms.lowering import lower


@dataclass(frozen=True)
class Following:
    """What each bound `PARAM` node follows, by that node's name."""

    on_host: Mapping[str, Node]
    on_device: Mapping[str, Node]  # those that read a field
    moves: bool  # whether any may change from one step to the next
    leaves: frozenset[Node]  # the parameters and arrays that these or the preset read
    signals: frozenset[str]  # likewise

    def from_host(self, given: Bindings, grid: Shape, spectrum: Callable[[], np.ndarray]) -> dict[str, float]:
        if not self.on_host:
            return {}
        arrays = {signals.SPECTRUM: spectrum()} if "spectrum" in self.signals else {}
        values = interpret(list(self.on_host.values()), grid, replace(given, arrays=arrays))
        return {name: value.item() for name, value in zip(self.on_host, values, strict=True)}

    def from_device(self, given: Bindings, backend: Backend) -> dict[str, float]:
        if not self.on_device:
            return {}
        values = backend.program(self.device_roots).run(given)
        return {name: np.asarray(value).item() for name, value in zip(self.on_device, values, strict=True)}

    @property
    def device_roots(self) -> tuple[Node, ...]:
        return tuple(self.on_device.values())


@lru_cache(maxsize=32)
def following(
    preset: Preset, texts: tuple[tuple[str, str], ...], grid: Shape, choices: tuple[tuple[str, int], ...]
) -> Following:
    bound = bindings.resolved({key: node for each in texts for key, node in preset.binding(*each).items()})
    lowered = dict(
        zip((key.attr for key in bound), lower(list(bound.values()), grid, dict(choices)), strict=True)
    )
    on_host = {name: root for name, root in lowered.items() if all(map(_is_number, walk([root])))}
    on_device = {name: root for name, root in lowered.items() if name not in on_host}
    used = preset.leaves.union(leaves(lowered.values()))
    read = (name for name, node in {**signals.NODES, "spectrum": signals.SPECTRUM}.items() if node in used)
    return Following(
        on_host,
        on_device,
        bool(on_device) or any(map(reads_step, walk(lowered.values()))),
        used,
        frozenset(read),
    )


def _is_number(node: Node) -> bool:
    return node.type.domain is Domain.SCALAR or node is signals.SPECTRUM


def is_usable(value: float) -> bool:
    return abs(value) <= FLOAT32_MAX


def usable(found: Mapping[str, float]) -> dict[str, float]:
    return {name: value for name, value in found.items() if is_usable(value)}


def joined_up(spectrum: bytes) -> np.ndarray:
    """What `signals.SPECTRUM` holds for these bands."""
    bands, shape = np.frombuffer(spectrum or b"\0", np.uint8) / 255, signals.SPECTRUM.shape((0, 0))
    return np.interp(np.linspace(0, 1, shape[1]), np.linspace(0, 1, len(bands)), bands).astype(np.float32)[
        None
    ]
