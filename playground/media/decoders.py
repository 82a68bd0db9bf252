"""Decodes picture files to their samples as stored. The format is chosen by the file's first bytes."""

import logging
import re
import struct
from collections.abc import Callable
from dataclasses import dataclass, replace
from importlib.util import find_spec
from typing import TYPE_CHECKING, Any, BinaryIO, Literal

import numpy as np
from PIL import ExifTags, Image, JpegImagePlugin, PngImagePlugin

from playground.errors import InputError

MAX_PIXELS = 120_000_000
Model = Literal["gray", "rgb", "cmyk", "lab"]  # as Little CMS names them
# For each of EXIF's orientations: the quarter turns clockwise that set it upright, and if it is mirrored.
TURNS: dict[object, tuple[int, bool]] = {
    1: (0, False), 2: (0, True), 3: (2, False), 4: (2, True), 5: (1, True), 6: (1, False), 7: (3, True),
    8: (3, False),
}  # fmt: skip


@dataclass(frozen=True)
class Raster:
    """A picture's samples as they are stored, and what they mean."""

    colours: np.ndarray  # (rows, cols, the model's channels)
    model: Model
    alpha: np.ndarray | None = None  # (rows, cols)
    profile: bytes | None = None  # ICC
    orientation: object = 1  # EXIF's, as found
    bits: int | None = None  # where the samples do not fill their type
    white_is_zero: bool = False
    premultiplied: bool = False
    pages: int = 1  # the pictures in its file, of which this is one
    unread_channels: int = 0

    @classmethod
    def of(cls, samples: np.ndarray, **meaning: Any) -> "Raster":
        """A raster from grey or RGB samples, either of which may be followed by alpha."""
        samples = np.atleast_3d(samples)
        channels = 3 if samples.shape[2] >= 3 else 1
        alpha = samples[..., channels] if samples.shape[2] > channels else None
        return cls(samples[..., :channels], "rgb" if channels == 3 else "gray", alpha, **meaning)


def has_own_range(dtype: np.dtype[Any]) -> bool:
    """Whether samples of this type run from black at 0 to white at their largest, as a photo's do."""
    return dtype.kind == "u" and dtype.itemsize <= 2


def check_size(rows: int, cols: int) -> None:
    if rows * cols > MAX_PIXELS:
        raise InputError(f"the picture is too large: {cols}x{rows}, and the limit is {MAX_PIXELS:,} pixels")


def check_array(shape: tuple[int, ...], dtype: np.dtype[Any], channels: int = 4) -> None:
    if dtype.kind not in "biuf":
        raise InputError(f"a picture holds real numbers, not {dtype}")
    if 0 in shape or not (len(shape) == 2 or (len(shape) == 3 and shape[2] <= channels)):
        raise InputError(f"a picture has the shape (rows, cols) or (rows, cols, 3), not {shape}")
    check_size(*shape[:2])


class _Jpeg(JpegImagePlugin.JpegImageFile):
    def getexif(self) -> Image.Exif:
        """Give no EXIF. Pillow looks here for the resolution as it opens, and fails if that is mistyped."""
        return Image.Exif()


def _decode_common(file: BinaryIO) -> Raster:
    image = Image.open(file, formats=("AVIF", "WEBP", "BMP", "GIF"))
    return replace(_raster(image), pages=getattr(image, "n_frames", 1))


def _decode_jpeg(file: BinaryIO) -> Raster:
    return _raster(_Jpeg(file))


def _decode_png(file: BinaryIO) -> Raster:
    image = PngImagePlugin.PngImageFile(file)
    return replace(_png_raster(file, image), pages=image.n_frames)


def _png_raster(file: BinaryIO, image: PngImagePlugin.PngImageFile) -> Raster:
    check_size(image.height, image.width)
    layout = str(image.tile[0].args)  # Pillow's "raw mode"
    if not layout.endswith(";16B"):
        return _raster(image)
    if layout == "I;16B":
        samples = np.asarray(image)[..., None]
    elif layout == "LA;16B":
        samples = _unpacked(file, "RGBA").view(">u2")
    else:
        # Pillow keeps only the high byte of 16-bit colour. Told the other byte order, it keeps the low one.
        samples = np.asarray(image).astype(np.uint16) << 8 | _unpacked(file, layout[:-1] + "L")
    if "transparency" in image.info:
        samples = np.dstack([samples, (samples != image.info["transparency"]).any(2) * np.uint16(65535)])
    return Raster.of(samples, profile=image.info.get("icc_profile"), orientation=_orientation(image))


def _unpacked(file: BinaryIO, layout: str) -> np.ndarray:
    file.seek(0)
    image = PngImagePlugin.PngImageFile(file)
    image.tile = [tile._replace(args=layout) for tile in image.tile]
    return np.asarray(image)


def _raster(image: Image.Image) -> Raster:
    check_size(image.height, image.width)
    profile, orientation = image.info.get("icc_profile"), _orientation(image)
    if image.mode == "CMYK":
        return Raster(np.asarray(image), "cmyk", profile=profile, orientation=orientation)
    mode = "RGBA" if image.has_transparency_data else "L" if image.mode == "L" else "RGB"
    return Raster.of(np.asarray(image.convert(mode)), profile=profile, orientation=orientation)


def _orientation(image: Image.Image) -> object:
    """Read EXIF's orientation alone, so that a mistake in another tag does not matter."""
    image.load()  # EXIF may come after the pixels
    try:
        return Image.Image.getexif(image).get(ExifTags.Base.Orientation, 1)
    except (SyntaxError, ValueError, struct.error):
        logging.getLogger("playground").warning("A picture's EXIF is damaged, so it may not be upright")
        return 1


if TYPE_CHECKING:
    from tifffile import TiffFile, TiffPage

# By photometric interpretation: the colour model, and the samples that a pixel has of it.
_TIFF_MODELS: dict[str, tuple[Model, int]] = {
    "MINISBLACK": ("gray", 1),
    "MINISWHITE": ("gray", 1),
    "PALETTE": ("rgb", 1),
    "RGB": ("rgb", 3),
    "YCBCR": ("rgb", 3),
    "SEPARATED": ("cmyk", 4),
    "CIELAB": ("lab", 3),
}


def open_tiff(file: BinaryIO) -> "TiffFile":
    import tifffile  # here, as few pictures need it

    if not (tiff := tifffile.TiffFile(file)).pages:
        raise ValueError("it has no page")
    return tiff


def _decode_tiff(file: BinaryIO) -> Raster:
    import tifffile

    with open_tiff(file) as tiff:
        page = tiff.pages.first
        kind = tifffile.PHOTOMETRIC(page.photometric).name
        if kind not in _TIFF_MODELS:
            raise InputError(f"a TIFF in {kind} colour is not supported; save it as RGB")
        model, count = _TIFF_MODELS[kind]
        if page.dtype:
            check_array(page.shape[1:] + page.shape[:1] if _is_planar(page) else page.shape, page.dtype, 8)
        samples = tiff_samples(page)
        if samples.shape[2] < count:
            raise ValueError(f"{kind} needs {count} samples a pixel")
        extra = page.extrasamples[0] if page.extrasamples else tifffile.EXTRASAMPLE.UNASSALPHA
        has_alpha = samples.shape[2] > count and extra != tifffile.EXTRASAMPLE.UNSPECIFIED
        return Raster(
            _tiff_colours(page, kind, samples[..., :count]),
            model,
            alpha=samples[..., count] if has_alpha else None,
            profile=page.iccprofile,
            orientation=page.tags.valueof("Orientation", 1),
            bits=page.bitspersample if kind != "PALETTE" and isinstance(page.bitspersample, int) else None,
            white_is_zero=kind == "MINISWHITE",
            premultiplied=extra == tifffile.EXTRASAMPLE.ASSOCALPHA,
            pages=tiff_pages(tiff),
            unread_channels=samples.shape[2] - count - has_alpha,
        )


def tiff_shape(file: BinaryIO) -> tuple[int, int]:
    """The rows and columns of the first page, once it is upright. Nothing is decoded."""
    with open_tiff(file) as tiff:
        page = tiff.pages.first
        rows, cols = page.imagelength, page.imagewidth
        return (cols, rows) if page.tags.valueof("Orientation") in (5, 6, 7, 8) else (rows, cols)


def tiff_pages(tiff: "TiffFile") -> int:
    """Count the pictures, without thumbnails and masks. ImageJ lists only the first of a large stack."""
    listed = sum(
        not (each.keyframe.is_reduced or each.keyframe.is_mask) for each in tiff.pages if each.keyframe
    )
    return max(listed, int((tiff.imagej_metadata or {}).get("images", 1)))


def _is_planar(page: "TiffPage") -> bool:
    return page.axes.startswith("S")


def tiff_samples(page: "TiffPage") -> np.ndarray:
    """The page as (rows, cols, samples a pixel)."""
    if page.dtype is None:
        raise InputError(f"a TIFF with these {page.bitspersample}-bit samples is not supported")
    check_size(page.tilelength * page.tiledepth, page.tilewidth)
    return np.moveaxis(page.asarray(), 0, -1) if _is_planar(page) else np.atleast_3d(page.asarray())


def _tiff_colours(page: "TiffPage", kind: str, samples: np.ndarray) -> np.ndarray:
    if kind == "PALETTE":
        # Writers widen 8-bit colours by 256 or by 257, and the high byte is right for both.
        palette = (np.transpose(np.asarray(page.colormap)) >> 8).astype(np.uint8)
        return palette[samples[..., 0].astype(np.uint16)]
    if kind == "YCBCR" and "JPEG" not in getattr(page.compression, "name", ""):  # JPEG's decoder gives RGB
        data = samples.astype(np.uint8, casting="safe").tobytes()
        return np.asarray(Image.frombytes("YCbCr", samples.shape[1::-1], data).convert("RGB"))
    if kind == "CIELAB":  # a and b are signed here, and offset in ICC's encoding
        return samples ^ np.array([0, 1, 1], samples.dtype) << (8 * samples.itemsize - 1)
    return samples


START_BYTES = 64  # enough to know any format by


@dataclass(frozen=True)
class PictureFormat:
    name: str
    suffixes: tuple[str, ...]
    signature: bytes  # a regular expression
    decode: Callable[[BinaryIO], Raster]


def _decode_heic(file: BinaryIO) -> Raster:
    if find_spec("pi_heif") is None:
        raise InputError("HEIC needs pi-heif, which is not installed (Windows on ARM lacks it); use a JPEG")
    import pi_heif  # here, as few pictures need it

    picture = pi_heif.open_heif(file, convert_hdr_to_8bit=False)
    check_size(*picture.size[::-1])
    # libheif has already turned it upright, and its EXIF only repeats that turn.
    return Raster.of(
        np.array(picture), profile=picture.info.get("icc_profile"), premultiplied=picture.premultiplied_alpha,
        pages=len(picture),
    )  # fmt: skip


def _decode_npy(file: BinaryIO) -> Raster:
    array = np.load(file.name, mmap_mode="r", allow_pickle=False)  # mapped, so that the size is checked first
    check_array(array.shape, array.dtype)
    return Raster.of(array)


TIFF = PictureFormat("TIFF", (".tif", ".tiff"), rb"II[*+]\0|MM\0[*+]", _decode_tiff)
FORMATS = (
    PictureFormat("PNG", (".png",), rb"\x89PNG", _decode_png),
    PictureFormat("JPEG", (".jpg", ".jpeg"), rb"\xff\xd8\xff", _decode_jpeg),
    PictureFormat(
        "HEIC", (".heic", ".heif", ".hif"), rb"....ftyp(....){0,8}(hei[cxms]|hev[cx])", _decode_heic
    ),
    PictureFormat("AVIF", (".avif",), rb"....ftyp(....){0,8}avi[fs]", _decode_common),
    TIFF,
    PictureFormat("WebP", (".webp",), rb"RIFF....WEBP", _decode_common),
    PictureFormat("BMP", (".bmp",), rb"BM.{13}\0\0\0", _decode_common),
    PictureFormat("GIF", (".gif",), rb"GIF8[79]a", _decode_common),
    PictureFormat(".npy", (".npy",), rb"\x93NUMPY", _decode_npy),
)


def format_of(start: bytes) -> PictureFormat | None:
    return next((each for each in FORMATS if re.match(each.signature, start, re.DOTALL)), None)
