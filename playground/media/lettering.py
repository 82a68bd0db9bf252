"""Sets a layer's text in a font, as the table of distances that `core/ir/sprites.py` describes."""

import io
import unicodedata
from functools import lru_cache

import numpy as np
from PIL import Image, ImageDraw, ImageFont

from playground.core.ir.sprites import TEXT_MARGIN, TEXT_TABLE
from playground.errors import InputError
from playground.resources import FONTS

MAX_FONT_BYTES = 32 << 20
_TRIAL_SIZE = 64
_NO_LETTER = "\U0010ffff"  # in any font, it is drawn as the mark for a missing one
_DISTANCE_STEPS = 16  # to a pixel: coarser numbers pack smaller in a page


@lru_cache(maxsize=8)
def table(text: str, font: bytes | None = None) -> np.ndarray:
    """The table for some lines of text, centred one above another. With no font, it is our own."""
    try:
        coverage = _coverage(text, font or (FONTS / "strong.ttf").read_bytes())
    except (OSError, ValueError, Image.DecompressionBombError) as error:
        if isinstance(error, InputError):
            raise
        raise InputError(f"the font is damaged, or is not a TrueType or OpenType font ({error})") from None
    from scipy import ndimage  # here, as SciPy is slow to load

    rows, cols = coverage.shape
    coverage = np.pad(coverage, TEXT_MARGIN)
    inside = coverage >= 0.5
    distance = np.full(coverage.shape, -float(TEXT_MARGIN))
    if inside.any():
        distance = np.where(
            inside,
            ndimage.distance_transform_edt(inside) - 0.5,
            0.5 - ndimage.distance_transform_edt(~inside),
        )
        distance = np.where((coverage > 0) & (coverage < 1), coverage - 0.5, distance)
    found = np.full(TEXT_TABLE, -TEXT_MARGIN, np.float32)
    held = np.clip(distance, -TEXT_MARGIN, TEXT_MARGIN)
    found[: len(held), : held.shape[1]] = np.rint(held * _DISTANCE_STEPS) / _DISTANCE_STEPS
    found[-1, :2] = cols, rows
    found.flags.writeable = False
    return found


def _coverage(text: str, font: bytes) -> np.ndarray:
    """How much of each pixel the letters cover, as large as the table has room for, and cropped to them."""

    def drawn(size: float) -> Image.Image:
        face = ImageFont.truetype(io.BytesIO(font), size)
        left, top, right, bottom = _MEASURE.multiline_textbbox(
            (0, 0), text, face, spacing=size / 4, align="center"
        )
        if max(right - left, bottom - top) > 64 * max(TEXT_TABLE):
            raise ValueError("its letters are far too large")
        image = Image.new("L", (int(right - left) + 2, int(bottom - top) + 2))
        ImageDraw.Draw(image).multiline_text((-left, -top), text, 255, face, spacing=size / 4, align="center")
        return image.crop(image.getbbox() or (0, 0, 1, 1))

    _check_letters(text, ImageFont.truetype(io.BytesIO(font), _TRIAL_SIZE))
    room = TEXT_TABLE[1] - 2 * TEXT_MARGIN, TEXT_TABLE[0] - 2 * TEXT_MARGIN - 1
    trial = drawn(_TRIAL_SIZE)
    growth = min(room[0] / trial.width, room[1] / trial.height, TEXT_TABLE[0] / _TRIAL_SIZE)
    image = drawn(max(1, 0.97 * growth * _TRIAL_SIZE))
    image.thumbnail(room)
    return np.asarray(image) / 255


def _check_letters(text: str, face: ImageFont.FreeTypeFont) -> None:
    def shape(letter: str) -> tuple[object, bytes]:
        mask = face.getmask(letter)
        return mask.size, bytes(mask)

    missing = shape(_NO_LETTER)
    for letter in dict.fromkeys(text):
        if unicodedata.category(letter)[0] in "LNPS" and shape(letter) == missing:
            raise InputError(f'the font has no {letter!r}; name one that has, with font = "FILE.ttf"')


_MEASURE = ImageDraw.Draw(Image.new("L", (1, 1)))
