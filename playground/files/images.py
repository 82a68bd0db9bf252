"""Pictures in: luminance from a file, fitted to a field."""

import warnings
from pathlib import Path
from typing import Any, BinaryIO

import numpy as np
from PIL import Image, ImageOps, UnidentifiedImageError

from playground.errors import InputError
from playground.files.reading import PathLike, as_path, opened
from playground.ir.types import Shape

MAX_PIXELS = 120_000_000
SUFFIXES = (".png", ".jpg", ".jpeg", ".tif", ".tiff", ".webp", ".bmp", ".gif", ".npy")
_FORMATS = ("PNG", "JPEG", "TIFF", "WEBP", "BMP", "GIF")
_LUMA = (0.299, 0.587, 0.114)  # Rec. 601, as JPEG and Pillow weigh the primaries
_NPY_MAGIC = b"\x93NUMPY"
_TIFF_MAGIC = (b"II*\0", b"MM\0*", b"II+\0", b"MM\0+")
# For each of EXIF's orientations: whether to swap the axes, and then the direction of each.
_ORIENTATIONS = {
    1: (False, 1, 1), 2: (False, 1, -1), 3: (False, -1, -1), 4: (False, -1, 1),
    5: (True, 1, 1), 6: (True, 1, -1), 7: (True, -1, -1), 8: (True, -1, 1),
}  # fmt: skip


def read_image(path: PathLike) -> np.ndarray:
    """A picture's luminance, upright and at its own size: (rows, cols) float32 in 0..1."""
    path = as_path(path)
    with opened(path) as file, warnings.catch_warnings():
        warnings.simplefilter("ignore")  # about odd metadata, and sizes that are checked here
        try:
            return _luminance(_samples(path, file))
        except InputError as error:
            raise InputError(f"{path}: {error}") from None
        except Image.DecompressionBombError:
            raise InputError(
                f"{path}: the picture is too large; the limit is {MAX_PIXELS:,} pixels"
            ) from None
        except UnidentifiedImageError:
            raise InputError(
                f"{path} is damaged, or not a PNG, JPEG, TIFF, WebP, BMP, GIF or .npy picture"
            ) from None
        except Exception as error:  # each decoder fails on bad data in ways of its own
            raise InputError(f"{path}: the picture is truncated or damaged ({error})") from None


def fit(values: np.ndarray, shape: Shape) -> np.ndarray:
    """Scaled to cover `shape` and cropped about the centre, with no value outside the original range."""
    if np.iscomplexobj(values):
        return fit(values.real, shape) + 1j * fit(values.imag, shape)
    picture = np.asarray(values, np.float32)
    if picture.shape == shape:
        return picture
    fitted = np.asarray(ImageOps.fit(Image.fromarray(picture), shape[::-1]))
    return np.clip(fitted, picture.min(), picture.max())


def _check_size(rows: int, cols: int) -> None:
    if rows * cols > MAX_PIXELS:
        raise InputError(f"the picture is too large: {cols}x{rows}, and the limit is {MAX_PIXELS:,} pixels")


def _samples(path: Path, file: BinaryIO) -> np.ndarray:
    start = file.read(len(_NPY_MAGIC))
    if start == _NPY_MAGIC:
        array = np.load(path, mmap_mode="r", allow_pickle=False)  # mapped, so that the size is checked first
        _check_array(array.shape, array.dtype)
        return array
    if start.startswith(_TIFF_MAGIC) and (wide := _wide_tiff(file)) is not None:
        return wide
    return _decoded(file)


def _check_array(shape: tuple[int, ...], dtype: np.dtype[Any]) -> None:
    if dtype.kind not in "biuf":
        raise InputError(f"a picture holds real numbers, not {dtype}")
    if 0 in shape or not (len(shape) == 2 or (len(shape) == 3 and shape[2] <= 4)):
        raise InputError(f"a picture has the shape (rows, cols) or (rows, cols, 3), not {shape}")
    _check_size(*shape[:2])


def _wide_tiff(file: BinaryIO) -> np.ndarray | None:
    """A TIFF's samples if Pillow would refuse or misread them: float64, say, or 16-bit colour in planes."""
    import tifffile  # here, as few pictures need it

    file.seek(0)
    with tifffile.TiffFile(file) as tiff:
        if not tiff.pages:
            raise UnidentifiedImageError
        page = tiff.pages.first
        planar = page.axes.startswith("S")
        if page.dtype is None or (page.dtype.kind != "f" and page.dtype.itemsize <= (1 if planar else 2)):
            return None
        if page.dtype.name in ("float32", "int32") and page.ndim == 2 and tiff.byteorder == "<":
            return None  # Pillow reads these, with more kinds of compression
        _check_array(page.shape[1:] + page.shape[:1] if planar else page.shape, page.dtype)
        if page.compression not in tifffile.TIFF.DECOMPRESSORS or page.predictor == 3:
            raise InputError(f"this {page.dtype} TIFF's compression is not supported; save it with none")
        samples = np.moveaxis(page.asarray(), 0, -1) if planar else page.asarray()
        transposed, down, across = _ORIENTATIONS[page.tags.valueof("Orientation", 1)]
    return (samples.swapaxes(0, 1) if transposed else samples)[::down, ::across]


def _decoded(file: BinaryIO) -> np.ndarray:
    """Samples as (rows, cols), or with a last axis of grey and alpha, RGB or RGBA."""
    image = Image.open(file, formats=_FORMATS)
    _check_size(image.height, image.width)
    layout = _layout(image)
    if layout == "LA;16B":
        return _unpacked(file, "RGBA").view(">u2")
    if layout.startswith(("RGB;16", "RGBA;16", "RGBX;16")) and not image.info.get("transparency"):
        # Pillow keeps only the high byte of 16-bit colour. Told the other byte order, it keeps the low one.
        other = layout[:-1] + ("L" if layout.endswith("B") else "B")
        return _unpacked(file, layout).astype(np.uint16) << 8 | _unpacked(file, other)
    ImageOps.exif_transpose(image, in_place=True)
    if image.mode.startswith(("I", "F")):
        grey = np.asarray(image)
        if "transparency" in image.info:
            return np.dstack([grey, (grey != image.info["transparency"]) * np.uint16(65535)])
        return grey
    if image.mode == "LAB":
        return np.asarray(image.getchannel("L"))
    return np.asarray(image.convert("RGBA" if image.has_transparency_data else "RGB"))


def _layout(image: Image.Image) -> str:
    """How the file lays out a pixel: Pillow's "raw mode"."""
    tiles = getattr(image, "tile", None)
    arguments = tiles[0].args if tiles else ""
    return str(arguments[0] if isinstance(arguments, tuple) else arguments)


def _unpacked(file: BinaryIO, layout: str) -> np.ndarray:
    image = Image.open(file, formats=_FORMATS)
    image.tile = [
        tile._replace(args=(layout, *tile.args[1:]) if isinstance(tile.args, tuple) else layout)
        for tile in image.tile
    ]
    return np.ascontiguousarray(ImageOps.exif_transpose(image))


def _luminance(samples: np.ndarray) -> np.ndarray:
    planes = np.moveaxis(np.atleast_3d(samples), 2, 0)
    colours = planes[: 3 if len(planes) >= 3 else 1]
    low, high = _levels(colours)
    weights = _LUMA if len(colours) == 3 else (1.0,)
    light = np.empty(planes.shape[1:], np.float32)
    for start in range(0, len(light), 256):  # in bands, as a large photograph is gigabytes in float64
        band = (colours[:, start : start + 256].astype(np.float64) - low) / (high - low)
        light[start : start + 256] = np.tensordot(weights, band, 1)
    if len(planes) in (2, 4):
        alpha = (planes[-1] / np.float32(_levels(planes[-1])[1])).astype(np.float32)
        dark = (light * alpha).sum() < 0.5 * alpha.sum()
        light = light * alpha + (1 - alpha) * np.float32(dark)
    return np.clip(light, 0, 1, out=light)


def _levels(samples: np.ndarray) -> tuple[float, float]:
    """Black and white: an 8- or 16-bit type's own, else 0 and 1, else the samples' extremes."""
    if samples.dtype.kind == "u" and samples.itemsize <= 2:
        return 0, np.iinfo(samples.dtype).max
    low, high = float(samples.min()), float(samples.max())
    if not np.isfinite(high - low):
        raise InputError("the picture holds NaN or infinite values")
    if low >= 0 and high <= 1:
        return 0, 1
    return (low, high) if low < high else (min(low, 0), max(high, 0))
