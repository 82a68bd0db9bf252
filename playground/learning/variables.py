"""What a gradient can be taken by: a parameter, a field or an input, and its leaves in the graph."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Literal

import numpy as np

from playground.backends.runtime import Array
from playground.core.ir import vectors
from playground.core.ir.graph import Node
from playground.core.ir.types import Precision
from playground.core.transforms.gradients import reached
from playground.engine.settings import Settings
from playground.errors import InputError
from playground.learning.backprop import flowing_leaves


@dataclass(frozen=True)
class Variable:
    name: str
    kind: Literal["parameter", "field", "picture", "array"]
    leaves: tuple[Node, ...]  # an array's are its table, if it has one, and then a plane for each channel
    shape: tuple[int, ...]  # of its value in Python
    precision: Precision

    @classmethod
    def named(cls, settings: Settings, name: str) -> "Variable":
        preset = settings.preset
        preset.check_learnable(name)
        if param := preset.params.get(name):
            own, followed = vectors.channels(param.operand), settings.variant.bindings
            if name in settings.bindings and set(own).isdisjoint(reached([followed[each] for each in own])):
                raise InputError(f"{name} follows {settings.bindings[name]}, so it has no gradient")
            return cls(name, "parameter", own, np.shape(param.value), settings.dtype)
        if field := preset.fields.get(name):
            return cls(name, "field", field.channels, field.shape(settings.shape), settings.dtype)

        declared, given = preset.inputs[name], settings.inputs.get(name)
        if name in settings.moving_pictures:
            raise InputError(f"{name} is a moving picture, which has no gradient")
        if name not in preset.given:
            raise InputError(f"input {name!r} has no values of its own yet; give it some first")
        values = declared.own_values() if given is None else given
        kind: Any = declared.kind
        return cls(name, kind, tuple(declared.arrays(values, settings.shape)), values.shape, settings.dtype)

    def joined(self, parts: Mapping[Node, Array]) -> Any:
        """One value in this variable's shape, from an array for each of its leaves that has any."""
        arrays = [
            np.asarray(parts[leaf]) if leaf in parts else np.zeros((1, 1), np.float32) for leaf in self.leaves
        ]
        if [each.shape for each in arrays] == [self.shape] and self.kind == "field":
            return arrays[0].copy() if arrays[0] is parts[self.leaves[0]] else arrays[0]
        if self.kind == "parameter":
            numbers = [each.item() for each in arrays]
            return np.array(numbers) if self.shape else numbers[0]
        is_complex = any(leaf.type.complex for leaf in self.leaves)
        whole = np.zeros(
            self.shape, np.result_type(self.precision, np.complex64 if is_complex else np.float32)
        )
        if self.leaves[0].type.extent:
            table = arrays.pop(0)
            whole += table.reshape(self.shape) if table.size == whole.size else 0
        for channel, plane in zip(np.moveaxis(np.atleast_3d(whole), 2, 0), arrays, strict=False):
            channel += _middle(plane, channel.shape)
        return whole


def _middle(plane: np.ndarray, shape: tuple[int, ...]) -> np.ndarray:
    """The cells of a plane that an array of this shape has, about the origin cell."""
    top, left = (max(0, whole // 2 - part // 2) for whole, part in zip(plane.shape, shape, strict=True))
    return plane[top : top + shape[0], left : left + shape[1]]


def wanted_leaves(
    variables: Sequence[Variable], loss: Node, updates: Mapping[Node, Node], steps: int
) -> list[Node]:
    """The variables' leaves that a gradient flows to. One that has none is refused, with the reason."""
    flowing = flowing_leaves(loss, updates, steps)
    for each in variables:
        if flowing.isdisjoint(each.leaves):
            raise InputError(
                f"no gradient flows to {each.name} from the loss after {steps:,} step{'s' * (steps != 1)}: "
                "it is not used with these choices, or only in a start or through a comparison or floor"
            )
    return [leaf for each in variables for leaf in each.leaves if leaf in flowing]
