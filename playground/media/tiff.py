"""TIFF files as arrays: their samples as they are stored, with no scaling and no colour conversion."""

import math
from pathlib import Path
from typing import TYPE_CHECKING, BinaryIO

import numpy as np

from playground.core.ir.inputs import MAX_ELEMENTS
from playground.errors import InputError, warn_once
from playground.files import open_file
from playground.media import decoders, images
from playground.media.images import Tell

if TYPE_CHECKING:
    from tifffile import TiffFile

SUFFIXES = decoders.TIFF.suffixes


def is_tiff(path: Path) -> bool:
    with open_file(path) as file:
        return decoders.format_of(file.read(decoders.START_BYTES)) is decoders.TIFF


def is_measurement(path: Path) -> bool:
    """Whether a file is a TIFF whose samples are numbers in their own right, and not a photo's levels."""
    if not is_tiff(path):
        return False
    with (
        open_file(path) as file,
        images.failures_reported(path, decoders.TIFF),
        decoders.open_tiff(file) as tiff,
    ):
        return _holds_numbers(tiff)


def _holds_numbers(tiff: "TiffFile") -> bool:
    from tifffile import PHOTOMETRIC

    page = tiff.pages.first
    if page.iccprofile or page.dtype is None:
        return False
    if not decoders.has_own_range(page.dtype):
        return page.dtype.kind != "b"
    if page.samplesperpixel > 1:
        return page.photometric == PHOTOMETRIC.MINISBLACK and not any(page.extrasamples)  # which is alpha
    if tiff.is_imagej:  # whose palettes only show the numbers
        return True
    is_scientific = page.dtype.itemsize > 1 or tiff.is_shaped or tiff.is_ome
    return page.photometric == PHOTOMETRIC.MINISBLACK and is_scientific


def read(path: Path, tell: Tell = warn_once) -> np.ndarray:
    """Read the first page, upright and in its own type: (rows, cols), or (rows, cols, samples a pixel)."""
    with (
        open_file(path) as file,
        images.failures_reported(path, decoders.TIFF),
        decoders.open_tiff(file) as tiff,
    ):
        page, pages = tiff.pages.first, decoders.tiff_pages(tiff)
        if math.prod(page.shape) > MAX_ELEMENTS:
            raise InputError(f"it has the shape {page.shape}; an array has at most {MAX_ELEMENTS:,} numbers")
        if page.imagedepth > 1:
            raise InputError(f"it is a volume of {page.imagedepth:,} slices; save the one that you want")
        turn = decoders.TURNS.get(page.tags.valueof("Orientation"), (0, False))
        samples = images.upright(decoders.tiff_samples(page), *turn)
    if pages > 1:
        tell(f"{path.name} holds {pages:,} pages, and only the first is used")
    return samples[..., 0] if samples.shape[2] == 1 else samples


def write(file: BinaryIO, values: np.ndarray) -> None:
    """Write one page of float32. Each channel is a sample, or two if complex: the real part first."""
    import tifffile  # here, as few runs need it

    parts = np.stack([values.real, values.imag], -1) if np.iscomplexobj(values) else values
    with np.errstate(over="ignore"):
        samples = parts.reshape(*values.shape[:2], -1).astype(np.float32)
    if not np.isfinite(samples).all():
        raise InputError("the field is too large for a TIFF's float32; save an .npz")
    count = samples.shape[2]
    tifffile.imwrite(
        file,
        samples if count > 1 else samples[..., 0],
        photometric="rgb" if count == 3 else "minisblack",
        planarconfig="contig" if count > 1 else None,
    )
