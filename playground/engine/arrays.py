"""The values on the host that a loop's arrays are made from: fields, pictures, masks, inputs and sound.

A vector field is one array for each channel on a back end, and (rows, cols, channels) on the host.
"""

import operator
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from typing import TYPE_CHECKING, Any

import numpy as np

from playground.core.ir import sprites
from playground.core.ir.graph import Node, stored
from playground.core.ir.system import Field
from playground.core.ir.types import Precision, Shape
from playground.core.ir.vectors import Vector
from playground.core.language.library import signals
from playground.core.transforms import painting
from playground.engine.settings import Settings
from playground.errors import InputError
from playground.media import fitting, mipmaps
from playground.media.frames import Frame

if TYPE_CHECKING:
    from playground.backends.runtime import Array

# For each stored array that is no field: what it is made from, and a function that gives its cells.
HostArrays = dict[Node, tuple[object, Callable[[], np.ndarray]]]


@dataclass(frozen=True)
class Planes:
    """A vector field's channels, which stay on their back end until `numpy.asarray` stacks them."""

    arrays: Sequence["Array"]

    @property
    def nbytes(self) -> int:
        return sum(array.nbytes for array in self.arrays)

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> np.ndarray:
        return np.stack([np.asarray(array, dtype) for array in self.arrays], axis=-1)


def join_channels(field: Field, array_of: Callable[[Node], "Array"]) -> Any:
    """A field as one value, from a function that gives the array of each of its channels."""
    arrays = list(map(array_of, field.channels))
    return Planes(arrays) if isinstance(field.value, Vector) else arrays[0]


def split_channels(field: Field, values: Any) -> Sequence[Any]:
    """The values of each of a field's channels. Values with no axis of channels serve for all."""
    if isinstance(values, Planes):
        return values.arrays
    if len(values.shape) in (1, 3):
        return [values[..., index] for index in range(len(field.channels))]
    return [values] * len(field.channels)


def sound_table(spectrum: bytes) -> np.ndarray:
    """The array that `signals.SPECTRUM` holds for these levels of a sound's bands."""
    bands, (_, length) = np.frombuffer(spectrum or b"\0", np.uint8) / 255, signals.SPECTRUM.shape((0, 0))
    return np.interp(np.linspace(0, 1, length), np.linspace(0, 1, len(bands)), bands).astype(np.float32)[None]


def picture_node(field: str) -> Node:
    """The array that holds the picture which a field starts from."""
    return stored(f"picture of {field}")


def start_from_picture(settings: Settings, field: Field) -> np.ndarray:
    """A field's starting picture, scaled to the field's range."""
    low, high = field.range or (0, 1)
    return low + (high - low) * settings.pictures[field.name]


def host_arrays(settings: Settings, painted: Mapping[str, np.ndarray]) -> HostArrays:
    """The stored arrays that are not fields or moving pictures, given the masks that are `painted`."""
    spectrum, used = settings.spectrum, settings.variant.leaves
    found: HostArrays = {signals.SPECTRUM: (spectrum, partial(sound_table, spectrum))}
    for name, mask in painted.items():
        found[painting.mask_node(settings.field(name))] = mask, mask.view
    for name, picture in settings.pictures.items():
        found[picture_node(name)] = picture, partial(fitting.grey, picture)
    for name in settings.preset.given:
        declared, given = settings.preset.inputs[name], settings.inputs.get(name)
        if declared.kind == "font":
            table = settings.text_table(name)
            found[sprites.text_table(name)] = table, table.view
        elif declared.kind == "sprite":
            found[sprites.picture_table(name, mipmaps.shape_of(given))] = given, partial(mipmaps.table, given)
        elif not isinstance(given, Frame):
            values = declared.own_values() if given is None else given
            # A measure or a loss may read what the preset does not.
            fits = all(map(operator.le, values.shape[:2], settings.shape))
            is_spare = values.shape[:2] == settings.shape or not declared.is_among(used)
            for node, cells in declared.arrays(values, settings.shape).items():
                if node in used or (is_spare and (fits or node.type.extent)):
                    found[node] = values, cells
    return found


def field_values(field: Field, values: Any, grid: Shape, precision: Precision) -> np.ndarray:
    """Check values for a field, and convert them to its dtype. A number, or one a channel, fills it."""
    name, shape, array = field.name, field.shape(grid), np.asarray(values)
    if array.dtype.kind not in ("biufc" if field.value.type.complex else "biuf"):
        raise InputError(f"field {name!r} is {field.dtype(precision)}, and cannot hold {array.dtype} values")
    if array.shape not in (shape, (), shape[2:]):
        raise InputError(f"field {name!r} has the shape {shape}, not {array.shape}")
    with np.errstate(over="ignore"):
        array = array.astype(field.dtype(precision), copy=False)
    if not np.isfinite(array).all():
        raise InputError(f"field {name!r} cannot be set to NaN or infinite values")
    return array
