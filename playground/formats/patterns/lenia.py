"""Reads Lenia's catalogue, saved lists and single patterns, and writes a pattern out as a preset."""

import itertools
import json
import math
import re
from collections.abc import Iterator, Mapping, Sequence
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

from playground.core.ir.types import Shape
from playground.core.language import rle
from playground.errors import InputError
from playground.formats.patterns.pattern import (
    Pattern,
    compact,
    fields_table,
    pattern_call,
    quoted,
    roomy_shape,
    size_text,
)

MAX_RINGS = 16
MAX_KERNELS = 64
MAX_CHANNELS = 16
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
{step}"""

[params]
{bands}
R = {{ value = {R!r}, min = {R_min:.3g}, max = {R_max:.3g}, help = "The kernel's radius, in cells" }}
T = {{ value = {T!r}, min = {T_min:.3g}, max = {T_max:.4g}, help = "Steps to a unit of time" }}

{fields}
{views}'''
_BAND = (
    "m{n} = {{ value = {m!r}, min = 0, max = {m_max:.3g}, "
    'help = "The neighbourhood sum of fastest growth" }}\n'
    "s{n} = {{ value = {s!r}, min = {s_min:.3g}, max = {s_max:.3g}, "
    'help = "How far from m{n} a cell still grows" }}'
)
_ONE_KERNEL = """\
# The kernel: {count} out to the radius R, scaled to sum 1.
reach = {rings} * hypot(col - floor(width / 2), row - floor(height / 2)) / R
ring = floor(reach)
q = reach - ring
K = ({heights}) * ({core})

u = conv(a, K / sum(K))
growth = {growth}
a = clip(a + growth / T, 0, 1)
"""
_SEVERAL_KERNELS = """\
{cores}

kernels = [
    # from, to, core, heights of the rings, radius, m, s, weight
{rows}
]

distance = hypot(col - floor(width / 2), row - floor(height / 2))
growth, weights = {zeros}, {zeros}
for source, target, core, heights, radius, m, s, weight in kernels:
    reach = len(heights) * distance / (R * radius)
    K = sum(b * (floor(reach) == ring) for ring, b in enumerate(heights)) * core(reach % 1)
    u = conv({source}, K / sum(K))
    growth[target] += weight * ({growth})
    weights[target] += weight

a = clip(a + growth / (T * where(weights, weights, 1)), 0, 1)
"""
# Two channels would be shown as a complex number, which they are not.
_TWO_CHANNELS = """
[views]
a = "a @ [[1, 0.5, 0.15], [0.1, 0.5, 0.9]]"
"""


class _Kernel(NamedTuple):
    source: int
    target: int
    core: int
    heights: list[float]
    radius: float
    m: float
    s: float
    weight: float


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
            write = partial(preset_text, name, entry.get("params"), entry["cells"])
            patterns.append(Pattern(path, index, name, code, write))
    if not patterns:
        raise InputError(f'{path} holds no Lenia pattern: none of its entries has "cells"')
    return patterns


def _entries(text: str) -> Iterator[Any]:
    """Parse the catalogue, which is JSON, or a saved list: objects that each end in a comma."""
    decoder, position = json.JSONDecoder(), 0
    while start := _VALUE.search(text, position):
        value, position = decoder.raw_decode(text, start.start())
        yield from value if isinstance(value, list) else [value]


def preset_text(name: str, params: Any, cells: Any) -> str:
    """Write a preset. `params` is a kernel or a list of them, and `cells` a text or one for each channel."""
    rules, layers = (given if isinstance(given, list) else [given] for given in (params, cells))
    if not layers or not all(isinstance(layer, str) for layer in layers):
        raise InputError('its "cells" must be text, or a list with a text for each channel')
    if any("%" in layer for layer in layers):
        raise InputError("unsupported rule: only Lenia in two dimensions is read")
    if not rules or not all(isinstance(rule, dict) for rule in rules):
        raise InputError('it has no "params" to give its rule')
    if len(rules) > MAX_KERNELS or len(layers) > MAX_CHANNELS:
        raise InputError(
            f"unsupported rule: Lenia may have at most {MAX_KERNELS} kernels and {MAX_CHANNELS} channels"
        )
    R, T = (_positive(rules[0], key) for key in "RT")
    kernels = [_kernel(rule, len(layers)) for rule in rules]
    growth = _GROWTHS[_family(rules[0], "gn", _GROWTHS)]
    plain = len(kernels) == len(layers) == kernels[0].radius == kernels[0].weight == 1
    numbers = [""] if plain else [str(number + 1) for number in range(len(kernels))]
    start, extent = _start(layers)
    shape = roomy_shape(extent, max(128, math.ceil(6 * R * max(kernel.radius for kernel in kernels))))
    return _PRESET.format(
        title=quoted(name), size=size_text(shape), fields=fields_table(start),
        step=_one_kernel(kernels[0], growth) if plain else _several_kernels(kernels, len(layers), growth),
        bands="\n".join(map(_band, numbers, kernels)), views=_TWO_CHANNELS * (len(layers) == 2),
        R=R, R_min=min(R, max(2, R / 2)), R_max=2 * R, T=T, T_min=min(T, 1), T_max=4 * T,
    )  # fmt: skip


def _one_kernel(kernel: _Kernel, growth: str) -> str:
    rings = len(kernel.heights)
    return _ONE_KERNEL.format(
        count=f"{rings} rings" if rings > 1 else "one ring",
        rings=rings,
        heights=" + ".join(f"{height:.9g} * (ring == {ring})" for ring, height in enumerate(kernel.heights)),
        core=_CORES[kernel.core],
        growth=growth,
    )


def _several_kernels(kernels: Sequence[_Kernel], channels: int, growth: str) -> str:
    cores = sorted({kernel.core for kernel in kernels})
    return _SEVERAL_KERNELS.format(
        cores="\n".join(f"def core{core}(q):\n    return {_CORES[core]}" for core in cores),
        rows="\n".join(_row(number, kernel) for number, kernel in enumerate(kernels, 1)),
        zeros=[0] * channels,
        source="a[source]" if channels > 1 else "a",
        growth=growth,
    )


def _row(number: int, kernel: _Kernel) -> str:
    heights = ", ".join(f"{height:.9g}" for height in kernel.heights)
    return (
        f"    ({kernel.source}, {kernel.target}, core{kernel.core}, [{heights}], "
        f"{kernel.radius:.9g}, m{number}, s{number}, {kernel.weight:.9g}),"
    )


def _band(number: str, kernel: _Kernel) -> str:
    m, s = kernel.m, kernel.s
    return _BAND.format(n=number, m=m, m_max=2 * (m or s), s=s, s_min=s / 4, s_max=3 * s)


def _start(layers: Sequence[str]) -> tuple[str, Shape]:
    """The expression for the cells, and their extent."""
    compact("".join(layer.partition("!")[0] for layer in layers))  # the limit is on all of them together
    layers = [compact(layer) for layer in layers]
    runs = [rle.read_runs(layer) for layer in layers]
    extents = [rle.extent(each) for each in runs if each] or [rle.extent([])]
    rows, cols = (max(sides) for sides in zip(*extents, strict=True))
    if len(layers) == 1:
        return pattern_call(layers[0]), (rows, cols)

    def filled(layer: str, own: list[rle.Run]) -> str:
        """Pad a channel to the common size, so that all are centred alike from their top left corner."""
        if own and rle.extent(own) == (rows, cols):
            return layer
        last, end = (own[-1].row, own[-1].end) if own else (0, 0)
        body = layer.rstrip("$0123456789")
        return f"{body}{rows - 1 - last}${cols}." if last < rows - 1 else f"{body}{cols - end}."

    return f"[{', '.join(map(pattern_call, map(filled, layers, runs)))}]", (rows, cols)


def _kernel(rule: Mapping[str, Any], channels: int) -> _Kernel:
    rule = {"c": [0, 0], "b": 1, "r": 1, "h": 1, **rule}
    ends = rule["c"]
    if not (isinstance(ends, list) and len(ends) == 2 and all(end in range(channels) for end in ends)):
        raise InputError(
            f"a kernel's c must be [from, to], each from 0 to {channels - 1} "
            f"as its cells have {channels} channel{'s' * (channels > 1)}, not {str(ends)[:40]}"
        )
    return _Kernel(
        int(ends[0]), int(ends[1]), _family(rule, "kn", _CORES), _heights(rule["b"]), _positive(rule, "r"),
        _positive(rule, "m", or_zero=True), _positive(rule, "s"), _number(rule["h"], "h"),
    )  # fmt: skip


def _number(given: Any, key: str) -> float:
    """Parse a number, or text such as "0.5" or "2/3"."""
    top, _, bottom = str(given).partition("/")
    try:
        number = float(top) / float(bottom or 1)
    except (ValueError, ZeroDivisionError):
        number = math.nan
    if not abs(number) <= 1e6:
        raise InputError(f"its {key} must be a number of at most a million, not {str(given)[:40]!r}")
    return number


def _positive(params: Mapping[str, Any], key: str, *, or_zero: bool = False) -> float:
    if key not in params:
        raise InputError(f'its "params" has no {key}')
    if (number := _number(params[key], key)) < 0 or not (number or or_zero):
        raise InputError(f"its {key} must be {'0 or more' if or_zero else 'above 0'}, not {number:g}")
    return number


def _heights(given: Any) -> list[float]:
    parts = given if isinstance(given, list) else str(given).strip("[] ").split(",")
    if len(parts) > MAX_RINGS:
        raise InputError(f"unsupported rule: a kernel may have at most {MAX_RINGS} rings")
    heights = [_number(part, "b") for part in parts]
    if not any(heights):
        raise InputError("its b gives no ring a height")
    return heights


def _family(params: Mapping[str, Any], key: str, known: Mapping[int, str]) -> int:
    number = _number(params.get(key, 1), key)
    if number not in known:
        raise InputError(f"unsupported rule: {key} is {number:g}, and only 1 to {len(known)} are known")
    return int(number)
