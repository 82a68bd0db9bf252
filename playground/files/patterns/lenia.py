"""Lenia's animals.json, its saved lists, and its files of a single pattern."""

import itertools
import json
import math
import re
from collections.abc import Iterator, Mapping
from functools import partial
from pathlib import Path
from typing import Any

from playground.errors import InputError
from playground.files.patterns.pattern import Pattern, compact, fields_table, quoted, roomy_shape, size_text
from playground.language import rle

MAX_RINGS = 16
MAX_ENTRIES = 100_000
_VALUE = re.compile(r"[^\s,]")
_CORES = {
    1: "(4 * q * (1 - q))**4",
    2: "exp(4 - 1 / maximum(q * (1 - q), 1e-6))",
    3: "(q >= 0.25) * (q <= 0.75)",
    4: "(q >= 0.25) * (q <= 0.75) + 0.5 * (q < 0.25)",
}
_GROWTHS = {
    1: "2 * maximum(0, 1 - (u - m)**2 / (9 * s**2))**4 - 1",
    2: "2 * exp(-(u - m)**2 / (2 * s**2)) - 1",
    3: "2 * (abs(u - m) <= s) - 1",
}
_PRESET = '''\
format = 1
title = {title}
about = "A Lenia pattern. Nudge m and s a little and watch it adapt, or fall apart."
credit = "Lenia is Bert Chan's."
size = "{size}"

step = """
# The kernel: {count} out to the radius R, scaled to sum 1.
reach = {rings} * hypot(col - floor(width / 2), row - floor(height / 2)) / R
ring = floor(reach)
q = reach - ring
K = ({heights}) * ({core})

u = conv(a, K / sum(K))
growth = {growth}
a = clip(a + growth / T, 0, 1)
"""

[params]
m = {{ value = {m!r}, min = 0, max = {m_max:.3g}, help = "The neighbourhood sum of fastest growth" }}
s = {{ value = {s!r}, min = {s_min:.3g}, max = {s_max:.3g}, help = "How far from m a cell still grows" }}
R = {{ value = {R!r}, min = {R_min:.3g}, max = {R_max:.3g}, help = "The kernel's radius, in cells" }}
T = {{ value = {T!r}, min = {T_min:.3g}, max = {T_max:.4g}, help = "Steps to a unit of time" }}

{fields}
'''


def read_json(text: str, path: Path) -> list[Pattern]:
    try:
        loaded = list(itertools.islice(_entries(text), MAX_ENTRIES + 1))
    except (ValueError, RecursionError) as error:
        raise InputError(f"{path} is not valid JSON: {error}") from None
    if len(loaded) > MAX_ENTRIES:
        raise InputError(f"{path}: a list may have at most {MAX_ENTRIES:,} entries")
    patterns = []
    for index, entry in enumerate(loaded):
        if isinstance(entry, dict) and "cells" in entry:
            code = str(entry.get("code") or "")
            name = str(entry.get("name") or code or path.stem)
            patterns.append(
                Pattern(
                    path, index, name, code, partial(preset_text, name, entry.get("params"), entry["cells"])
                )
            )
    if not patterns:
        raise InputError(f'{path} holds no Lenia pattern: none of its entries has "cells"')
    return patterns


def _entries(text: str) -> Iterator[Any]:
    """Lenia saves a list as objects with a comma after each and no brackets, and its catalogue as JSON."""
    decoder, position = json.JSONDecoder(), 0
    while start := _VALUE.search(text, position):
        value, position = decoder.raw_decode(text, start.start())
        yield from value if isinstance(value, list) else [value]


def preset_text(name: str, params: Any, cells: Any) -> str:
    if isinstance(params, list) and len(params) == len(cells if isinstance(cells, list) else [cells]) == 1:
        params, cells = params[0], cells[0] if isinstance(cells, list) else cells
    if isinstance(params, list) or not isinstance(cells, str) or "%" in cells:
        raise InputError(
            "unsupported rule: only Lenia with one kernel, one channel and two dimensions is read"
        )
    if not isinstance(params, dict):
        raise InputError('it has no "params" to give its rule')
    if _number(params.get("h", 1), "h") != 1 or _number(params.get("r", 1), "r") != 1:
        raise InputError("unsupported rule: a kernel's weight h and relative radius r must be 1")
    R, T, m, s = (_positive(params, key) for key in "RTms")
    heights = _heights(params.get("b", 1))
    shape = roomy_shape(rle.extent(rle.read_runs(compact(cells))), max(128, math.ceil(6 * R)))
    return _PRESET.format(
        title=quoted(name), size=size_text(shape), fields=fields_table(cells),
        count=f"{len(heights)} rings" if len(heights) > 1 else "one ring", rings=len(heights),
        heights=" + ".join(f"{height:.9g} * (ring == {ring})" for ring, height in enumerate(heights)),
        core=_family(params, "kn", _CORES), growth=_family(params, "gn", _GROWTHS),
        m=m, m_max=2 * m, s=s, s_min=s / 4, s_max=3 * s,
        R=R, R_min=min(R, max(2, R / 2)), R_max=2 * R, T=T, T_min=min(T, 1), T_max=4 * T,
    )  # fmt: skip


def _number(given: Any, key: str) -> float:
    """A number, or text such as "0.5" or "2/3"."""
    top, _, bottom = str(given).partition("/")
    try:
        number = float(top) / float(bottom or 1)
    except (ValueError, ZeroDivisionError):
        number = math.nan
    if not abs(number) <= 1e6:
        raise InputError(f"its {key} must be a number of at most a million, not {str(given)[:40]!r}")
    return number


def _positive(params: Mapping[str, Any], key: str) -> float:
    if key not in params:
        raise InputError(f'its "params" has no {key}')
    if (number := _number(params[key], key)) <= 0:
        raise InputError(f"its {key} must be above 0, not {number:g}")
    return number


def _heights(given: Any) -> list[float]:
    parts = given if isinstance(given, list) else str(given).strip("[] ").split(",")
    if len(parts) > MAX_RINGS:
        raise InputError(f"unsupported rule: a kernel may have at most {MAX_RINGS} rings")
    heights = [_number(part, "b") for part in parts]
    if not any(heights):
        raise InputError("its b gives no ring a height")
    return heights


def _family(params: Mapping[str, Any], key: str, known: Mapping[int, str]) -> str:
    number = _number(params.get(key, 1), key)
    if number not in known:
        raise InputError(f"unsupported rule: {key} is {number:g}, and only 1 to {len(known)} are known")
    return known[int(number)]
