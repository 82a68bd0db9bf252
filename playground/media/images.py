"""Pictures in: colour or luminance from a file, fitted to a field."""

import warnings
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Literal

import numpy as np
from PIL import Image

from playground.core.ir import sprites
from playground.core.ir.types import Shape
from playground.errors import InputError, warn_once
from playground.files import PathLike, as_path, open_file
from playground.media import decoders, srgb
from playground.media.decoders import MAX_PIXELS, PictureFormat, Raster
from playground.media.fitting import fit as fit
from playground.media.fitting import grey as grey
from playground.media.fitting import luminance

Tell = Callable[[str], object]  # gets a sentence about what a picture has lost

SUFFIXES = tuple(suffix for each in decoders.FORMATS for suffix in each.suffixes)
_BAND_PIXELS = 1 << 20  # converted at a time, as a large photograph is gigabytes in float64


def read_colour(path: PathLike, tell: Tell = warn_once) -> np.ndarray:
    """Read a picture in sRGB, upright, opaque and at its own size: (rows, cols, 3) float32 in 0..1."""
    return _read(as_path(path), 3, tell)


def read_sprite(path: PathLike, tell: Tell = warn_once) -> np.ndarray:
    """Read a picture with its transparency, as `as_sprite` gives it."""
    return as_sprite(_read(as_path(path), 4, tell))


def as_sprite(picture: np.ndarray) -> np.ndarray:
    """Red, green, blue and alpha in 0..1 as bytes, shrunk to the limit. Clear parts keep no colour."""
    levels = np.rint(np.clip(picture, 0, 1) * 255).astype(np.uint8)
    image = Image.fromarray(levels * (levels[..., 3:] > 0))
    rows, cols = sprites.within_limits((image.height, image.width))
    return np.asarray(image.resize((cols, rows), Image.Resampling.LANCZOS))


def read_image(path: PathLike, tell: Tell = warn_once) -> np.ndarray:
    """Read a picture's luminance, in a third of the memory of its colour: (rows, cols) float32 in 0..1."""
    return _read(as_path(path), 1, tell)[..., 0]


def tell_of_fitting(path: PathLike, grid: Shape, tell: Tell = warn_once) -> None:
    """Say what `fit` does to a picture that has been read, if it is a TIFF: that is often a measurement."""
    with open_file(path := as_path(path)) as file:
        kind = decoders.format_of(file.read(decoders.START_BYTES))
        file.seek(0)
        if kind is not decoders.TIFF or (shape := decoders.tiff_shape(file)) == grid:
            return
    scale = min(shape[0] / grid[0], shape[1] / grid[1])
    kept = (max(1, round(scale * grid[0])), max(1, round(scale * grid[1])))
    cropped = [f"cropped to its middle {kept[1]}x{kept[0]}"] if kept != shape else []
    changes = cropped + ["resampled"] * (kept != grid)
    tell(f"{path.name} is {shape[1]}x{shape[0]}, and is {' and '.join(changes)} to fit {grid[1]}x{grid[0]}")


def backdrop(picture: np.ndarray, alpha: np.ndarray) -> Literal[0, 1]:
    """The grey level to lay a transparent picture over: white if it is dark, and otherwise black."""
    return 1 if (luminance(picture) * alpha).sum() < 0.5 * alpha.sum() else 0


@contextmanager
def failures_reported(path: Path, kind: PictureFormat) -> Iterator[None]:
    """Turn whatever a decoder raises into an `InputError` about `path`."""
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")  # about odd metadata, and sizes that are checked here
            yield
    except InputError as error:
        raise InputError(f"{path}: {error}") from None
    except Image.DecompressionBombError:
        raise InputError(f"{path}: the picture is too large; the limit is {MAX_PIXELS:,} pixels") from None
    except NotImplementedError as error:
        raise InputError(f"{path}: this kind of {kind.name} is not supported ({error})") from None
    except MemoryError:
        raise InputError(f"{path}: there is not enough memory for the picture") from None
    except Exception as error:  # each decoder fails on bad data in ways of its own
        raise InputError(f"{path}: the picture is truncated or damaged ({error})") from None


def _read(path: Path, channels: int, tell: Tell) -> np.ndarray:
    with open_file(path) as file:
        kind = decoders.format_of(file.read(decoders.START_BYTES))
        if not kind:
            *names, last = (each.name for each in decoders.FORMATS)
            raise InputError(f"{path} is damaged, or not a {', '.join(names)} or {last} picture")
        file.seek(0)
        with failures_reported(path, kind):
            raster = kind.decode(file)
            levels = _levels(raster.colours, raster.bits)
            turn = decoders.TURNS.get(raster.orientation, (0, False))  # some cameras write 0
            picture = np.ascontiguousarray(upright(_in_srgb(raster, levels, channels), *turn))
    for loss in _losses(raster, *levels):
        tell(f"{path.name} {loss}")
    return picture


def _losses(raster: Raster, low: float, high: float) -> Iterator[str]:
    if raster.pages > 1:
        yield f"holds {raster.pages:,} pictures, and only one is used"
    if raster.unread_channels:
        yield f"has more channels than a picture, and loses {raster.unread_channels}"
    if (low, high) != (0, 1) and not decoders.has_own_range(raster.colours.dtype):
        yield f"has values outside 0..1, so {low:g}..{high:g} is stretched to 0..1"


def _in_srgb(raster: Raster, levels: tuple[float, float], channels: int) -> np.ndarray:
    rows, cols = raster.colours.shape[:2]
    low, high = levels
    convert = srgb.conversion(raster.model, raster.profile)
    alpha = None
    if raster.alpha is not None:
        opaque = np.float32(_levels(raster.alpha, raster.bits)[1])
        alpha = (raster.alpha[..., None] / opaque).astype(np.float32)
    picture, height = np.empty((rows, cols, channels), np.float32), max(1, _BAND_PIXELS // cols)
    for band in (slice(top, top + height) for top in range(0, rows, height)):
        colours = (raster.colours[band].astype(np.float64) - low) / (high - low)
        if raster.premultiplied and alpha is not None:
            colours = np.divide(colours, alpha[band], out=colours, where=alpha[band] > 0)
        colours = convert(1 - colours if raster.white_is_zero else colours)
        picture[band, :, :3] = luminance(colours) if channels == 1 else colours
    if channels == 4:
        picture[..., 3:] = 1 if alpha is None else alpha
    elif alpha is not None:
        picture = picture * alpha + (1 - alpha) * np.float32(backdrop(picture, alpha))
    return np.clip(picture, 0, 1, out=picture)


def _levels(samples: np.ndarray, bits: int | None) -> tuple[float, float]:
    """The levels of black and white: an unsigned type's range up to 16 bits, or 0 and 1, or the extremes."""
    if decoders.has_own_range(samples.dtype):
        return 0, 2 ** (bits or 8 * samples.itemsize) - 1
    low, high = float(samples.min()), float(samples.max())
    if not np.isfinite(high - low):
        raise InputError("the picture holds NaN or infinite values")
    if low >= 0 and high <= 1:
        return 0, 1
    return (low, high) if low < high else (min(low, 0), max(high, 0))


def upright(picture: np.ndarray, turns: int, mirrored: bool) -> np.ndarray:
    """Turn a picture by so many quarters clockwise, and then perhaps mirror it."""
    return np.rot90(picture, -turns)[:, :: -1 if mirrored else 1]
