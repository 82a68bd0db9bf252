"""TIFF of any sample type and compression, through tifffile."""

from typing import TYPE_CHECKING, BinaryIO

import numpy as np
from PIL import Image

from playground.errors import InputError
from playground.media.decoders.raster import Model, Raster, check_array, check_size

if TYPE_CHECKING:
    from tifffile import TiffFile, TiffPage

# By photometric interpretation: the colour model, and the samples that a pixel has of it.
_MODELS: dict[str, tuple[Model, int]] = {
    "MINISBLACK": ("gray", 1),
    "MINISWHITE": ("gray", 1),
    "PALETTE": ("rgb", 1),
    "RGB": ("rgb", 3),
    "YCBCR": ("rgb", 3),
    "SEPARATED": ("cmyk", 4),
    "CIELAB": ("lab", 3),
}


def decode(file: BinaryIO) -> Raster:
    import tifffile  # here, as few pictures need it

    with tifffile.TiffFile(file) as tiff:
        if not tiff.pages:
            raise ValueError("it has no page")
        page = tiff.pages.first
        kind = tifffile.PHOTOMETRIC(page.photometric).name
        if kind not in _MODELS:
            raise InputError(f"a TIFF in {kind} colour is not supported; save it as RGB")
        model, count = _MODELS[kind]
        samples = _samples(page)
        if samples.shape[2] < count:
            raise ValueError(f"{kind} needs {count} samples a pixel")
        extra = page.extrasamples[0] if page.extrasamples else tifffile.EXTRASAMPLE.UNASSALPHA
        has_alpha = samples.shape[2] > count and extra != tifffile.EXTRASAMPLE.UNSPECIFIED
        return Raster(
            _colours(page, kind, samples[..., :count]),
            model,
            alpha=samples[..., count] if has_alpha else None,
            profile=page.iccprofile,
            orientation=page.tags.valueof("Orientation", 1),
            bits=page.bitspersample if kind != "PALETTE" and isinstance(page.bitspersample, int) else None,
            white_is_zero=kind == "MINISWHITE",
            premultiplied=extra == tifffile.EXTRASAMPLE.ASSOCALPHA,
            pages=_pages(tiff),
            unread_channels=samples.shape[2] - count - has_alpha,
        )


def shape_of(file: BinaryIO) -> tuple[int, int]:
    """The rows and columns of the first page, once it is upright. Nothing is decoded."""
    import tifffile

    with tifffile.TiffFile(file) as tiff:
        page = tiff.pages.first
        rows, cols = page.imagelength, page.imagewidth
        return (cols, rows) if page.tags.valueof("Orientation") in (5, 6, 7, 8) else (rows, cols)


def _pages(tiff: "TiffFile") -> int:
    """Thumbnails and masks do not count. ImageJ lists only the first page of a large stack."""
    listed = sum(
        not (each.keyframe.is_reduced or each.keyframe.is_mask) for each in tiff.pages if each.keyframe
    )
    return max(listed, int((tiff.imagej_metadata or {}).get("images", 1)))


def _samples(page: "TiffPage") -> np.ndarray:
    """The page as (rows, cols, samples a pixel)."""
    if page.dtype is None:
        raise InputError(f"a TIFF with these {page.bitspersample}-bit samples is not supported")
    planar = page.axes.startswith("S")
    check_array(page.shape[1:] + page.shape[:1] if planar else page.shape, page.dtype, channels=8)
    check_size(page.tilelength * page.tiledepth, page.tilewidth)
    return np.moveaxis(page.asarray(), 0, -1) if planar else np.atleast_3d(page.asarray())


def _colours(page: "TiffPage", kind: str, samples: np.ndarray) -> np.ndarray:
    if kind == "PALETTE":
        # Writers widen 8-bit colours by 256 or by 257, and the high byte is right for both.
        return (np.transpose(np.asarray(page.colormap)) >> 8).astype(np.uint8)[
            samples[..., 0].astype(np.uint16)
        ]
    if kind == "YCBCR" and "JPEG" not in getattr(page.compression, "name", ""):  # JPEG's decoder gives RGB
        encoded = Image.frombytes(
            "YCbCr", samples.shape[1::-1], samples.astype(np.uint8, casting="safe").tobytes()
        )
        return np.asarray(encoded.convert("RGB"))
    if kind == "CIELAB":  # a and b are signed here, and offset in ICC's encoding
        return samples ^ np.array([0, 1, 1], samples.dtype) << (8 * samples.itemsize - 1)
    return samples
