"""The values that a user sets, and their checks: a preset's parameters, the grid's size and the seed."""

import math
import operator
import re
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from typing import Any, Literal, cast, get_args

import cmap

from playground.core.ir.graph import param
from playground.core.ir.types import Precision, Shape
from playground.core.ir.vectors import Operand, Vector
from playground.errors import InputError, suggestion

FLOAT32_MAX = 3.4028234663852886e38
MIN_SIDE, MAX_SIDE = 8, 16_384
DEFAULT_SHAPE = (512, 512)
MAX_PRESET_SPEED = 1e6  # steps a second; web/controls.js has the same
_SWITCH = {"on": 1, "true": 1, "yes": 1, "1": 1, "off": 0, "false": 0, "no": 0, "0": 0}

Colour = tuple[float, float, float]
Setting = Any  # a parameter's value: a `Colour` for a colour, and otherwise a number


def is_usable(value: Any) -> Any:
    """Whether a number, or each of an array's, is finite as a float32."""
    return abs(value) <= FLOAT32_MAX


@dataclass(frozen=True)
class Param:
    """A number, choice, switch or colour. `min` and `max` limit only its slider, not its value."""

    name: str
    value: Setting
    min: float = 0
    max: float = 1
    step: float = 0
    help: str = ""
    options: tuple[str, ...] = ()  # a choice has these, and its value is an index into them
    kind: Literal["number", "choice", "switch", "colour"] = "number"

    @property
    def operand(self) -> Operand:
        """The parameter in a graph: one `PARAM` node, or three for a colour."""
        nodes = [param(name) for name in self.numbers(self.value)]
        return Vector(nodes) if self.kind == "colour" else nodes[0]

    def numbers(self, value: Setting) -> dict[str, float]:
        """Split a value into a number for each `PARAM` node, by name."""
        if self.kind == "colour":
            return {f"{self.name}[{index}]": part for index, part in enumerate(value)}
        return {self.name: value}

    def setting(self, numbers: Mapping[str, float]) -> Setting:
        """Put a value together from the numbers of its `PARAM` nodes."""
        parts = tuple(numbers[name] for name in self.numbers(self.value))
        return parts if self.kind == "colour" else parts[0]

    def value_along(self, distance: float) -> float:
        """The value that lies so far above the slider's low end, rounded to its step."""
        return self.min + (round(distance / self.step) * self.step if self.step else distance)

    def checked(self, given: object) -> Setting:
        """Convert a value, an option's name, or either as text, or raise `InputError`."""
        word, number = given.strip().casefold() if isinstance(given, str) else None, _as_float(given)
        if self.kind == "colour":
            return self._colour(given)
        if self.kind == "switch":
            if word in _SWITCH or number in (0, 1):
                return _SWITCH[word] if word in _SWITCH else int(number)
            raise InputError(f"{self.name} must be on or off (true or false, 1 or 0), not {given!r}")
        if self.kind == "choice":
            names = [option.casefold() for option in self.options]
            if word in names or number in range(len(names)):
                return names.index(word) if word in names else int(number)
            raise InputError(
                f"{self.name} must be one of {', '.join(self.options)} (or 0 to {len(names) - 1}), "
                f"not {given!r}{suggestion(str(given), self.options)}"
            )
        if not is_usable(number):
            has_comma = re.fullmatch(r"[-+]?\d*,\d+", word or "")
            comma = "; write the decimal comma as a point" if has_comma else ""
            raise InputError(f"{self.name} must be a finite number, such as 0.5, not {given!r}{comma}")
        return number

    def _colour(self, given: Any) -> Colour:
        parts = given
        with suppress(ValueError, TypeError):
            if isinstance(given, str):
                text = given.strip().lower()
                parts = text.strip("[]()").split(",") if "," in text else cmap.Color(text).rgba[:3]
            red, green, blue = map(_as_float, parts)
            if isinstance(given, str) and _is_in_bytes(text):
                return red / 255, green / 255, blue / 255
            if all(map(is_usable, (red, green, blue))):
                return red, green, blue
        raise InputError(
            f'{self.name} must be a colour, such as "#ff8800", "teal" or [1, 0.5, 0], not {given!r}'
        )


def _is_in_bytes(text: str) -> bool:
    """Whether a colour is typed as "255, 128, 0". Small whole numbers, as in "2, 1, 0", are bright light."""
    only_digits = bool(re.fullmatch(r"[\[(]?[\d\s,]+[\])]?", text))
    return only_digits and 8 < max(map(int, re.findall(r"\d+", text))) < 256


def colour_text(colour: Colour) -> str:
    """Write a colour as it may be typed: "#ff8800" where that is exact, or else as three numbers."""
    levels = [round(255 * part) for part in colour]
    if all(0 <= level <= 255 and level / 255 == part for level, part in zip(levels, colour, strict=True)):
        return f"#{bytes(levels).hex()}"
    return ", ".join(f"{part:.4g}" for part in colour)


def kind_of(value: object) -> Literal["number", "switch", "colour"]:
    """The kind of a parameter that has this value and no options."""
    if isinstance(value, bool):
        return "switch"
    if isinstance(value, str):
        with suppress(ValueError):
            float(value)
            return "number"
    return "colour" if isinstance(value, str | list) else "number"


def _as_float(given: Any) -> float:
    try:
        return float(given)
    except (TypeError, ValueError, OverflowError):
        return math.nan


def checked_shape(shape: Sequence[int]) -> Shape:
    try:
        rows, cols = map(operator.index, shape)
    except (TypeError, ValueError):
        raise InputError(f"a shape is two whole numbers, (rows, cols), not {shape!r}") from None
    if not (MIN_SIDE <= cols <= MAX_SIDE and (MIN_SIDE <= rows <= MAX_SIDE or rows == 1)):
        line = f"; a line is one row, {rows}x1" if cols == 1 and rows > 1 else ", or the height is 1"
        raise InputError(
            f"the size {cols}x{rows} is out of range: each side is from {MIN_SIDE} to {MAX_SIDE:,}{line}"
        )
    return rows, cols


def parse_size(text: str) -> Shape:
    """Read `WIDTHxHEIGHT`, or one number for a square, as (rows, cols)."""
    match = re.fullmatch(r"\s*(\d{1,9})\s*(?:[x×*]\s*(\d{1,9})\s*)?", text, re.IGNORECASE)
    if not match:
        raise InputError(f"a size is written WIDTHxHEIGHT, such as 1920x1080, not {text!r}")
    return checked_shape((int(match[2] or match[1]), int(match[1])))


def checked_dtype(given: object) -> Precision:
    """A loop's precision, from its name or from NumPy's type."""
    name = str(getattr(given, "__name__", given)).strip().lower()
    if name not in get_args(Precision):
        raise InputError(f'dtype is "float32" or "float64", not {name!r}')
    return cast(Precision, name)


def checked_seed(seed: int) -> int:
    if isinstance(seed, bool) or not hasattr(seed, "__index__") or not 0 <= seed < 2**64:
        raise InputError(f"a seed is a whole number from 0 to 2**64 - 1, not {seed!r}")
    return int(seed)
