"""One decoder for each picture format, chosen by the file's first bytes."""

import re
from collections.abc import Callable
from dataclasses import dataclass
from importlib.util import find_spec
from typing import BinaryIO

import numpy as np

from playground.errors import InputError
from playground.media.decoders import pillow, tiff
from playground.media.decoders.raster import Raster, check_array, check_size

START_BYTES = 64  # enough to know any format by


@dataclass(frozen=True)
class Format:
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


FORMATS = (
    Format("PNG", (".png",), rb"\x89PNG", pillow.decode_png),
    Format("JPEG", (".jpg", ".jpeg"), rb"\xff\xd8\xff", pillow.decode_jpeg),
    Format("HEIC", (".heic", ".heif", ".hif"), rb"....ftyp(....){0,8}(hei[cxms]|hev[cx])", _decode_heic),
    Format("AVIF", (".avif",), rb"....ftyp(....){0,8}avi[fs]", pillow.decode),
    Format("TIFF", (".tif", ".tiff"), rb"II[*+]\0|MM\0[*+]", tiff.decode),
    Format("WebP", (".webp",), rb"RIFF....WEBP", pillow.decode),
    Format("BMP", (".bmp",), rb"BM.{13}\0\0\0", pillow.decode),
    Format("GIF", (".gif",), rb"GIF8[79]a", pillow.decode),
    Format(".npy", (".npy",), rb"\x93NUMPY", _decode_npy),
)


def format_of(start: bytes) -> Format | None:
    return next((each for each in FORMATS if re.match(each.signature, start, re.DOTALL)), None)
