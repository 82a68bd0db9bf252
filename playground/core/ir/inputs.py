"""What a preset takes from outside: pictures and arrays, and the values that they are in the language."""

import math
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field
from functools import cache, lru_cache, partial
from typing import Any, Literal, NamedTuple

import numpy as np

from playground.core.ir import sprites
from playground.core.ir.graph import Node, make, stored
from playground.core.ir.ops import Op
from playground.core.ir.types import FIELD, Shape, table_type
from playground.core.ir.vectors import MAX_CHANNELS, StoredMatrix, Vector
from playground.errors import InputError, UnknownNameError
from playground.resources import PRESETS

MAX_ELEMENTS = 1 << 26


class Signature(NamedTuple):
    """An array's shape and whether it is complex: all that reading a preset needs to know of it."""

    shape: tuple[int, ...]
    complex: bool = False


PICTURE = Signature((0, 0, 3))  # of any size, as it is fitted to the grid


@cache
def trained_weights(network: str, key: str) -> np.ndarray:
    """An array of a network that comes with the program. Saved looks rely on these never changing."""
    files = {path.stem: path for path in (PRESETS / "weights").glob("*.npz")}
    if network not in files:
        raise UnknownNameError("network", network, files)
    with np.load(files[network]) as arrays:
        if key not in arrays:
            raise UnknownNameError("array", key, list(arrays))
        return arrays[key]


@lru_cache(maxsize=64)  # a back end knows an array that it has by its identity
def _array(numbers: bytes | None, shape: tuple[int, ...]) -> np.ndarray:
    if numbers is None:
        return np.broadcast_to(np.float32(0), shape)
    return np.frombuffer(numbers, np.float32).reshape(shape)


@dataclass(frozen=True)
class Input:
    """An entry of a preset's `[inputs]`. A layer's picture, with alpha, is a "sprite"; text has a font."""

    name: str
    kind: Literal["picture", "array", "sprite", "font"]
    file: str | None = None  # in or below the preset's folder
    key: str | None = None  # which array of an .npz
    default: str | None = None  # the expression that it is when nothing is given
    shape: tuple[int, ...] | None = None  # of the zeros that an array is when nothing is given
    help: str = ""
    text: str = ""  # that a font sets
    numbers: bytes | None = field(default=None, repr=False)  # in float32: what it is in place of zeros

    def own_values(self) -> np.ndarray:
        """What an array is when nothing is given."""
        return _array(self.numbers, self.shape or ())

    def signature(self, values: Any) -> Signature | None:
        """The signature of the given values, or else of the declared shape. None if there is neither."""
        if self.kind == "font":
            return Signature(sprites.TEXT_TABLE)  # as there is always our own
        if values is None:
            return None if self.shape is None else self._checked(Signature(self.shape))
        if self.kind == "picture":
            return PICTURE
        if not hasattr(values, "dtype"):  # a frame of a video
            if self.kind != "sprite":
                raise InputError(f"input {self.name!r} is {self.described}, and cannot take a moving picture")
            return Signature((*sprites.within_limits(values.layout.upright_shape), 4))
        return self._checked(Signature(values.shape, values.dtype.kind == "c"))

    @property
    def described(self) -> str:
        return {"array": "an array", "sprite": "a layer's picture"}.get(self.kind, f"a {self.kind}")

    def _checked(self, signature: Signature) -> Signature:
        shape = signature.shape
        if len(shape) > 3 or min(shape, default=1) < 1:
            raise InputError(
                f"input {self.name!r} has the shape {shape}; an array has at most three axes, none empty"
            )
        if math.prod(shape) > MAX_ELEMENTS:
            raise InputError(
                f"input {self.name!r} has the shape {shape}; an array has at most {MAX_ELEMENTS:,} numbers"
            )
        if len(shape) in (1, 3) and shape[-1] > MAX_CHANNELS:
            raise InputError(
                f"input {self.name!r} has {shape[-1]:,} channels; a vector has at most {MAX_CHANNELS:,}"
            )
        if signature.complex and len(shape) < 2:
            raise InputError(f"input {self.name!r} is complex, so it needs the axes of a field")
        return signature

    def value(self, signature: Signature) -> Any:
        """The input in the language: a number, a vector, a matrix or field, or a vector of fields."""
        match signature.shape:
            case ():
                return make(Op.ELEMENT, self._table(signature), attr=(0, 0))
            case (count,):
                table = self._table(signature)
                return Vector([make(Op.ELEMENT, table, attr=(0, index)) for index in range(count)])
            case (_, _):
                plane = self._plane(signature, 0)
                return plane if signature.complex else StoredMatrix(self._table(signature), plane)
        return Vector([self._plane(signature, index) for index in range(signature.shape[2])])

    def arrays(self, values: np.ndarray, grid: Shape) -> Mapping[Node, Callable[[], np.ndarray]]:
        """Map each `INPUT` node that `value` may use to a function that gives its cells."""
        signature = self.signature(values)
        assert signature
        found = {self._table(signature): partial(np.atleast_2d, values)} if values.ndim < 3 else {}
        planes = list(np.moveaxis(np.atleast_3d(values), 2, 0)) if values.ndim > 1 else []
        return found | {
            self._plane(signature, index): partial(self._centred, plane, grid)
            for index, plane in enumerate(planes)
        }

    @property
    def colours(self) -> list[Node]:
        """The `INPUT` nodes of a picture's red, green and blue."""
        return [self._plane(PICTURE, index) for index in range(3)]

    def is_among(self, leaves: Iterable[Node]) -> bool:
        """Whether any of these leaves belongs to this input."""
        return any(leaf.attr.partition("[")[0] == f"input {self.name}" for leaf in leaves)

    def _table(self, signature: Signature) -> Node:
        rows, cols = (1, 1, *signature.shape)[-2:]
        return stored(f"input {self.name}", table_type((rows, cols)))

    def _plane(self, signature: Signature, channel: int) -> Node:
        return stored(f"input {self.name}[{channel}]", FIELD.with_complex(signature.complex))

    def _centred(self, plane: np.ndarray, grid: Shape) -> np.ndarray:
        """Pad an array with zeros to the grid's shape, centred on the origin cell."""
        (rows, cols), (height, width) = plane.shape, grid
        if rows > height or cols > width:
            raise InputError(
                f"input {self.name!r} is {cols}x{rows} cells, "
                f"larger than the {width}x{height} field; choose that size"
            )
        top, left = height // 2 - rows // 2, width // 2 - cols // 2
        return np.pad(plane, ((top, height - rows - top), (left, width - cols - left)))
