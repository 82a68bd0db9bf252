"""What a sweep varies, and the values that each takes."""

import math
import re
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from decimal import Decimal
from itertools import islice
from typing import Any

import numpy as np

from playground.analysis.marks import number_text
from playground.core.ir.params import Colour, Param, Setting, checked_seed, colour_text
from playground.errors import InputError, UnknownNameError

MAX_MEMBERS = 1_000_000
SEED = "seed"


@dataclass(frozen=True)
class Axis:
    """A parameter, or the seed, and the values that it takes."""

    name: str
    param: Param | None  # None for the seed
    values: tuple[Setting, ...]
    by_name: bool = False  # whether a choice's options were given by their names

    def __len__(self) -> int:
        return len(self.values)

    @property
    def kind(self) -> str:
        return self.param.kind if self.param else SEED

    def column(self) -> np.ndarray:
        """The values as a table's column, in a form that `params` takes back."""
        if self.kind == "colour":
            return np.array(list(map(_exact_text, self.values)))
        if self.by_name:
            return np.array([self.label(index) for index in range(len(self))])
        if self.kind == SEED:
            return np.array(self.values, np.int64 if max(self.values) < 2**63 else np.uint64)
        return np.array(self.values, np.float64 if self.kind == "number" else np.int64)

    def label(self, index: int) -> str:
        """A value as a chart's label. A number gets the digits that tell it from its neighbours."""
        value = self.values[index]
        if self.param and self.param.options:
            return self.param.options[value]
        if self.kind == "number":
            gaps = [
                abs(value - other) for other in self.values[max(0, index - 1) : index + 2] if other != value
            ]
            digits = math.ceil(math.log10(max(1, abs(value) / min(gaps)))) + 1 if gaps else 6
            return number_text(float(f"{value:.{min(max(3, digits), 9)}g}"), 9)
        if self.kind == "switch":
            return "on" if value else "off"
        return colour_text(value) if self.kind == "colour" else str(value)


def read_axes(params: Mapping[str, Param], vary: Mapping[str, Any]) -> tuple[Axis, ...]:
    """Read what to vary. `seed` is the noise's, unless the preset has a parameter of that name."""
    if not isinstance(vary, Mapping) or not vary:
        example = next((name for name, each in params.items() if each.kind == "number"), SEED)
        raise InputError(f"say what to vary: a name and its values, such as {example} from 0:1:2")
    for name in vary:
        if name not in params and name != SEED:
            raise UnknownNameError("parameter", name, [*params, SEED])
    listed = {name: _listed(name, given) for name, given in vary.items()}
    if (count := math.prod(map(len, listed.values()))) > MAX_MEMBERS:
        raise InputError(f"a sweep has at most {MAX_MEMBERS:,} members, and these values make {count:,}")
    axes = []
    for name, values in listed.items():
        try:
            axes.append(_axis(name, params.get(name), values))
        except InputError as error:
            if not isinstance(vary[name], str) or ":" in vary[name]:
                raise
            raise InputError(f"{error}; write its values as A,B,C or FIRST:LAST:COUNT") from None
    return tuple(axes)


def _axis(name: str, param: Param | None, given: Sequence[Any]) -> Axis:
    if not param:
        return Axis(name, None, tuple(map(_seed, given)))
    by_name = bool(param.options) and any(isinstance(each, str) for each in given)
    return Axis(name, param, tuple(map(param.checked, given)), by_name)


def _listed(name: str, given: Any) -> Sequence[Any]:
    if isinstance(given, str):
        _check_decimal_commas(name, given)
        given = _range(name, given) if ":" in given else [word for word in given.split(",") if word.strip()]
    if not isinstance(given, Iterable) or getattr(given, "ndim", 1) == 0:
        raise InputError(f"{name} varies over a list of values, such as [{given}], and not a single one")
    values = list(islice(given, MAX_MEMBERS + 1))
    if not values:
        raise InputError(f"the range of {name} is empty")
    if len(values) > MAX_MEMBERS:
        raise InputError(f"a sweep has at most {MAX_MEMBERS:,} members, and {name} alone has more values")
    return values


def _check_decimal_commas(name: str, text: str) -> None:
    """Refuse text such as 0,01,0,05, whose commas stand for decimal points and would make other values."""
    if "," not in text or not re.fullmatch(r"[-+\d\s,;:]*", text):
        return
    words = [word.strip() for word in text.split(",") if word.strip()]
    pairs = len(words) % 2 == 0 and len(set(words)) < len(words) and name != SEED
    if pairs or re.search(r",0\d|\d,\d+(\s*[;:]|\s+\d)|[;:]\s*-?\d+,\d", text):
        raise InputError(
            f"the values of {name}, {text!r}, seem to have decimal commas; "
            "write decimals with a point, and commas between values, as in 0.01,0.05"
        )


def _range(name: str, text: str) -> Iterable[int | float]:
    """Read FIRST:LAST:COUNT. It is worked out in decimal, so that 0.01:0.07:7 has 0.03 itself."""
    try:
        first, last, count = map(Decimal, text.split(":"))
        if not all(map(math.isfinite, (first, last, count))) or count != int(count):
            raise ValueError
    except (ValueError, ArithmeticError):
        raise InputError(
            f"the range of {name} is FIRST:LAST:COUNT, in finite numbers and with a whole COUNT, such as "
            f"{'1:8:8' if name == SEED else '0.01:0.07:16'}, not {text!r}"
        ) from None
    if count < 1 or (first == last and count > 1):
        raise InputError(
            f"the range of {name} is empty: {text.strip()} is {count} values from {first} to {last}"
        )
    if count > MAX_MEMBERS:
        raise InputError(f"a sweep has at most {MAX_MEMBERS:,} members, and {name} alone has more values")
    values = (first + (last - first) * index / (count - 1 or 1) for index in range(int(count)))
    return (int(value) if value == int(value) else float(value) for value in values)


def _seed(given: Any) -> int:
    if isinstance(given, str):
        with suppress(ValueError):
            given = int(given)
    return checked_seed(given)


def _exact_text(colour: Colour) -> str:
    text = colour_text(colour)
    return text if text.startswith("#") else ", ".join(map(repr, colour))
