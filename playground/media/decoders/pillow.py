"""PNG, JPEG, AVIF, WebP, BMP and GIF, through Pillow."""

import logging
import struct
from dataclasses import replace
from typing import BinaryIO

import numpy as np
from PIL import ExifTags, Image, JpegImagePlugin, PngImagePlugin

from playground.media.decoders.raster import Raster, check_size


class _Jpeg(JpegImagePlugin.JpegImageFile):
    def getexif(self) -> Image.Exif:
        """Nothing: Pillow looks here for the resolution as it opens, and fails if that tag is mistyped."""
        return Image.Exif()


def decode(file: BinaryIO) -> Raster:
    image = Image.open(file, formats=("AVIF", "WEBP", "BMP", "GIF"))
    return replace(_raster(image), pages=getattr(image, "n_frames", 1))


def decode_jpeg(file: BinaryIO) -> Raster:
    return _raster(_Jpeg(file))


def decode_png(file: BinaryIO) -> Raster:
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
    """Reads that tag alone, so that a mistake in another does not matter."""
    image.load()  # EXIF may come after the pixels
    try:
        return Image.Image.getexif(image).get(ExifTags.Base.Orientation, 1)
    except (SyntaxError, ValueError, struct.error):
        logging.getLogger("playground").warning("A picture's EXIF is damaged, so it may not be upright")
        return 1
