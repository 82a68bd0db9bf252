"""Field sizes: their limits, and how people write them."""

import operator
import re
from collections.abc import Sequence

from playground.core.ir.types import Shape
from playground.errors import InputError

MIN_SIDE, MAX_SIDE = 8, 16_384
DEFAULT_SHAPE = (512, 512)


def checked_shape(shape: Sequence[int]) -> Shape:
    try:
        rows, cols = map(operator.index, shape)
    except (TypeError, ValueError):
        raise InputError(f"a shape is two whole numbers, (rows, cols), not {shape!r}") from None
    if not MIN_SIDE <= min(rows, cols) <= max(rows, cols) <= MAX_SIDE:
        raise InputError(
            f"the size {cols}x{rows} is out of range: each side is from {MIN_SIDE} to {MAX_SIDE:,}"
        )
    return rows, cols


def parse_size(text: str) -> Shape:
    """(rows, cols) from `WIDTHxHEIGHT`, or from one number for a square."""
    match = re.fullmatch(r"\s*(\d{1,9})\s*(?:[x×*]\s*(\d{1,9})\s*)?", text, re.IGNORECASE)
    if not match:
        raise InputError(f"a size is written WIDTHxHEIGHT, such as 1920x1080, not {text!r}")
    return checked_shape((int(match[2] or match[1]), int(match[1])))


def checked_seed(seed: int) -> int:
    if isinstance(seed, bool) or not hasattr(seed, "__index__") or not 0 <= seed < 2**64:
        raise InputError(f"a seed is a whole number from 0 to 2**64 - 1, not {seed!r}")
    return int(seed)
