"""Draws text in a font, with Pillow."""

import io
import unicodedata

import numpy as np
from PIL import Image, ImageDraw, ImageFont

from playground.core.ir.sprites import TEXT_TABLE
from playground.errors import InputError

_TRIAL_SIZE = 64
_NO_LETTER = "\U0010ffff"  # in any font, it is drawn as the mark for a missing one


def coverage(text: str, font: bytes, room: tuple[int, int]) -> np.ndarray:
    """How much of each pixel the letters cover, as large as fits a width and height, and cropped to them."""
    try:
        return _coverage(text, font, room)
    except (OSError, ValueError, Image.DecompressionBombError) as error:
        if isinstance(error, InputError):
            raise
        raise InputError(f"the font is damaged, or is not a TrueType or OpenType font ({error})") from None


def _coverage(text: str, font: bytes, room: tuple[int, int]) -> np.ndarray:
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
