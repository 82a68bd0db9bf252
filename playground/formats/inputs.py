"""Reads the pictures, videos and arrays that a preset takes as inputs.

The readers of files are imported where they are used, as the studio checks inputs without them.
"""

import math
from collections.abc import Callable, Collection
from dataclasses import replace
from pathlib import Path, PureWindowsPath
from typing import IO, Any

import numpy as np

from playground.core.ir import sprites
from playground.core.ir.inputs import MAX_ELEMENTS, Input
from playground.core.ir.params import MIN_SIDE
from playground.core.ir.system import Field
from playground.core.ir.types import Dtype, Precision
from playground.core.language.outline import read_outline
from playground.errors import InputError, UnknownNameError, warn_once
from playground.files import PathLike, as_path, open_file
from playground.media import lettering, movies
from playground.media.frames import Frame

ARRAY_SUFFIXES = (".npy", ".npz")
_BRIGHTEST = 4  # of a picture in 0..1, which may have highlights above its white


def load(text: str, path: Path, skip: Collection[str] = ()) -> dict[str, Any]:
    """Read the input files that the preset at `path` names, except those of the inputs to `skip`."""
    outline, found = read_outline(text, path.name), {}
    for name, each in outline.inputs.items():
        if each.file is not None and name not in skip:
            with outline.at(*outline.place_of_input(name)):
                found[name] = read(each, within(path.parent, each.file), own=True)
    return found


def files_named(text: str, path: Path, skip: Collection[str] = ()) -> dict[str, Path]:
    """The files that `load` reads, by input."""
    files = {name: each.file for name, each in read_outline(text, path.name).inputs.items()}
    return {name: within(path.parent, file) for name, file in files.items() if file and name not in skip}


def within(folder: Path, name: str, other_way: str = ", or give it with --input") -> Path:
    """Resolve a name inside a preset's folder. A preset may be a stranger's, so it reads nothing outside."""
    relative = PureWindowsPath(name)  # which takes either kind of slash
    try:
        if not relative.anchor and "://" not in name:
            path = folder.joinpath(*relative.parts).resolve()
            if path.is_relative_to(folder.resolve()):
                return path
    except (OSError, ValueError, RuntimeError) as error:
        raise InputError(f"the file {name!r} cannot be found: {error}") from None
    raise InputError(f"the file {name!r} is outside the preset's folder; move it there{other_way}")


def read(
    declared: Input, source: PathLike, *, own: bool = False, tell: Callable[[str], object] = warn_once
) -> np.ndarray | Frame:
    """Read an input's file, or a video's first frame. `own` says that the preset itself names the file."""
    from playground.media import images, tiff

    path = as_path(source)
    if declared.kind == "font":
        with open_file(path) as file:
            content = np.frombuffer(file.read(lettering.MAX_FONT_BYTES + 1), np.uint8)
        try:
            return checked(declared, content)
        except InputError as error:
            raise InputError(f"{path.name}: {error}") from None
    if path.suffix.lower() in ARRAY_SUFFIXES:
        return from_array(declared, read_array(path, declared.key, declared.name))
    if declared.kind == "array":
        if path.suffix.lower() in tiff.SUFFIXES or (path.is_file() and tiff.is_tiff(path)):
            return checked(declared, tiff.read(path, tell))
        raise InputError(
            f"input {declared.name!r} is an array, so its file ends in .npy, .npz or .tif, unlike {path.name}"
        )
    if movies.is_movie(path):
        return movies.first_frame(path, own=own)
    if declared.kind == "sprite":
        return checked(declared, images.read_sprite(path, tell))
    return images.read_colour(path, tell)


def read_measurement(
    field: Field, path: Path, tell: Callable[[str], object] = warn_once
) -> np.ndarray | None:
    """Read a field's unscaled values from a TIFF. None if, for this field, the file is a picture."""
    from playground.media import decoders, tiff

    if not tiff.is_measurement(path):
        return None
    remarks: list[str] = []
    values = np.atleast_3d(tiff.read(path, remarks.append))
    channels, (low, high) = len(field.channels), field.range or (-math.inf, math.inf)
    if decoders.has_own_range(values.dtype) and not low <= values.min() <= values.max() <= high:
        tell(
            f"{path.name} has levels beyond field {field.name!r}'s range, {low:g}..{high:g}, "
            "so it is scaled to that, as a picture"
        )
        return None
    if field.value.type.complex and values.shape[2] == 2 * channels:
        values = values[..., 0::2] + 1j * values[..., 1::2]
    if values.shape[2] not in (1, channels):
        tell(f"{path.name} has {values.shape[2]} channels, unlike field {field.name!r}, so it is a picture")
        return None
    for remark in remarks:
        tell(remark)
    grid = len(values), values.shape[1]
    return np.broadcast_to(values, (*grid, channels)).reshape(field.shape(grid))


def from_array(declared: Input, given: Any) -> np.ndarray:
    """Convert a user's array to an input's values. A picture in 0..255 is scaled to 0..1."""
    shape = np.shape(given) if hasattr(given, "shape") else ()
    if len(shape) == 3 and shape != declared.shape and _has_channels_first(shape):
        raise InputError(
            f"input {declared.name!r} has the shape {shape}, which looks like channels first; "
            "channels go last, as numpy.moveaxis(array, 0, -1) gives them"
        )
    values = checked(declared, given)
    if declared.kind != "picture" or values.max() <= _BRIGHTEST:
        return values
    white = next((white for white in (255, 65535) if values.max() < white + 1), None)
    if white is None or values.min() <= -1:
        raise InputError(
            f"input {declared.name!r} is a picture, in 0..1, 0..255 or 0..65535, "
            f"but this array runs from {values.min():g} to {values.max():g}; scale it first"
        )
    if not np.array_equal(values, np.rint(values)) or not white / 16 < values.max() <= white:
        warn_once(f"Input {declared.name!r} reaches {values.max():g}, so its white is taken to be {white}")
    return checked(declared, values / np.float32(white))


def _has_channels_first(shape: tuple[int, ...]) -> bool:
    """Whether only the last two axes could be a grid's, or the first is far too short beside them."""
    first, shorter = shape[0], min(shape[1:])
    return shorter >= MIN_SIDE and (first < MIN_SIDE or (shorter > 32 and 2 * first <= shorter))


def checked(declared: Input, given: Any, precision: Precision | None = None) -> np.ndarray:
    """Check an input's values. An array gets this precision, if any, and a picture becomes float32 RGB."""
    name, picture = f"input {declared.name!r}", declared.kind == "picture"
    try:
        array = np.asarray(given)
    except ValueError as error:
        raise InputError(f"{name} must be an array of numbers: {error}") from None
    if declared.kind in ("font", "sprite"):
        kept = (_checked_font if declared.kind == "font" else _checked_sprite)(declared, array)
        kept = kept.copy() if kept.flags.writeable else kept
        kept.flags.writeable = False
        return kept
    if array.dtype.kind not in ("biuf" if picture else "biufc"):
        raise InputError(f"{name} cannot hold {array.dtype} values")
    if picture and not (array.size and (array.ndim == 2 or array.shape[2:] in ((1,), (3,), (4,)))):
        raise InputError(
            f"{name} is a picture, of the shape (rows, cols, 3) or (rows, cols), not {array.shape}"
        )
    declared.signature(array)
    is_wide = not picture and (
        precision == "float64" if precision else not np.can_cast(array.dtype, np.complex64)
    )
    dtype = (Dtype.COMPLEX64 if array.dtype.kind == "c" else Dtype.FLOAT32).at(
        "float64" if is_wide else "float32"
    )
    with np.errstate(over="ignore"):
        values = array.astype(dtype.value, order="C", copy=array.flags.writeable)
    if not np.isfinite(values).all():
        raise InputError(f"{name} holds NaN or infinite values")
    if picture:
        if array.dtype in (np.uint8, np.uint16):
            values = values / np.float32(np.iinfo(array.dtype).max)
        if values.shape[2:] != (3,):
            values = np.ascontiguousarray(
                np.broadcast_to(np.atleast_3d(values)[..., :3], (*array.shape[:2], 3))
            )
    values.flags.writeable = False
    return values


def _checked_font(declared: Input, content: np.ndarray) -> np.ndarray:
    if content.dtype != np.uint8 or content.ndim != 1 or not 0 < content.size <= lettering.MAX_FONT_BYTES:
        raise InputError(
            f"a font is a file of up to {lettering.MAX_FONT_BYTES >> 20} MB, and not an empty one"
        )
    lettering.table(declared.text, content.tobytes())
    return content


def _checked_sprite(declared: Input, array: np.ndarray) -> np.ndarray:
    """A picture as `images.as_sprite` gives it. One that is so already stays the same array."""
    is_rgba = array.dtype == np.uint8 and array.shape[2:] == (4,) and array.size
    if is_rgba and sprites.within_limits(shape := (len(array), array.shape[1])) == shape:
        return array
    from playground.media import images

    as_picture = replace(declared, kind="picture")
    colours = checked(as_picture, array)
    alpha = checked(as_picture, array[..., 3]) if array.shape[2:] == (4,) else np.ones_like(colours)
    return images.as_sprite(np.dstack([colours, alpha[..., 0]]))


def array_names(path: Path) -> list[str]:
    """The names of the arrays in an .npz."""
    from playground.formats import archive

    with archive.open_zip(path) as zipped:
        return [name.removesuffix(".npy") for name in zipped.namelist() if name.endswith(".npy")]


def read_array(path: Path, key: str | None = None, name: str = "") -> np.ndarray:
    """Read an .npy, or from an .npz the array `key`, else its only one, else `name`. Nothing is unpickled."""
    from playground.formats import archive

    if path.suffix.lower() == ".npy":
        with open_file(path) as file, archive.damage_reported(path):
            return _read_npy(file)
    names = array_names(path)
    key = key or (names[0] if len(names) == 1 else name)
    with archive.open_zip(path) as zipped:
        if key not in names:
            raise UnknownNameError("array", key, names)
        with zipped.open(f"{key}.npy") as member:
            return _read_npy(member)


def _read_npy(file: IO[bytes]) -> np.ndarray:
    """Read an array, checking its header first: a small file can claim or unpack to any size."""
    npy = np.lib.format
    read_header = npy.read_array_header_2_0 if npy.read_magic(file) > (1, 0) else npy.read_array_header_1_0
    shape, _, dtype = read_header(file)
    if dtype.kind not in "biufc":
        raise InputError(f"it holds {dtype} values, not numbers")
    if math.prod(shape) > MAX_ELEMENTS:
        raise InputError(f"it has the shape {shape}; an array has at most {MAX_ELEMENTS:,} numbers")
    file.seek(0)
    return npy.read_array(file, allow_pickle=False)
