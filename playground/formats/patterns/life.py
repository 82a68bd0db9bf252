"""A rule of Golly's and its starting cells, as the text of a preset."""

import re
from collections.abc import Iterator

from playground.core.language import rle
from playground.core.language.sizes import MIN_SIDE
from playground.errors import InputError, warn_once
from playground.formats.patterns import rules
from playground.formats.patterns.pattern import (
    compact,
    fields_table,
    pattern_call,
    quoted,
    roomy_shape,
    size_text,
)
from playground.formats.patterns.rules import Rule, Spans

_SMALLEST = 128
_BOUNDARY = 6  # LifeHistory's state that kills what it touches
_NEAREST = {
    "square": "[[1, 1, 1], [1, 0, 1], [1, 1, 1]]",
    "diamond": "[[0, 1, 0], [1, 0, 1], [0, 1, 0]]",
    "hexagon": "[[1, 1, 0], [1, 0, 1], [0, 1, 1]]",  # sheared onto the square grid
}
_WITHIN = {
    "square": "maximum(abs(across), abs(down)) <= {radius}",
    "diamond": "abs(across) + abs(down) <= {radius}",
    "disc": "hypot(across, down) < {radius}.5",
}
_PRESET = '''\
format = 1
title = {title}
about = {about}
credit = {credit}
size = "{size}"
speed = 30

step = """
{step}
"""

{fields}
'''


def preset_text(name: str, author: str, notation: str, cells: str, corner: tuple[int, int] | None) -> str:
    """`corner` is the pattern's first row and column, from the middle of a bounded grid."""
    rule = rules.parse(notation)
    cells = _checked(compact(cells), rule)
    extent = rle.extent(rle.read_runs(cells))
    start = "{}"
    if corner:
        down, across = (corner[axis] + extent[axis] // 2 if rule.grid[axis] else 0 for axis in (0, 1))
        start = f"roll({start}, ({down}, {across}), (0, 1))" if down or across else start
    if rule.marked:
        start = f"round(255 * {start}) % 2"
    elif rule.states > 2:
        start = f"(-round(255 * {start}) % {rule.states}) / {rule.states - 1}"
    about = f"A pattern under the rule {notation}. Pause, and go through it a step at a time."
    return _PRESET.format(
        title=quoted(name), about=quoted(about), credit=quoted(author), size=size_text(_shape(rule, extent)),
        step="\n".join(_step(rule)), fields=fields_table(start.format(pattern_call(cells))),
    )  # fmt: skip


def _checked(cells: str, rule: Rule) -> str:
    """Live cells as `o` under a rule of two states, and as the first state, `A`, under any other."""
    if rule.states == 2 and not rule.marked:
        cells = cells.translate(str.maketrans("B.OA", "bboo"))
        if stray := re.search(r"[^bo$\d\s]", cells):
            raise InputError(
                f"the pattern cannot be read at {cells[stray.start() :][:12]!r}: cells are b and o"
            )
        return cells if "o" in cells else "b"
    cells = cells.replace("o", "A")
    states = {run.level for run in rle.read_runs(cells)}
    if rule.marked and _BOUNDARY in states:
        warn_once("The pattern's boundary cells, which in Golly kill what touches them, are read as empty")
    if not rule.marked and max(states, default=0) >= rule.states:
        raise InputError(f"it has a cell in state {max(states)}, and its rule's last is {rule.states - 1}")
    return cells if any(states) else "b"


def _shape(rule: Rule, extent: tuple[int, int]) -> tuple[int, int]:
    if rule.walled and any(0 < side < needed for side, needed in zip(rule.grid, extent, strict=True)):
        raise InputError(f"the pattern is {extent[1]}x{extent[0]} cells, larger than its rule's grid")
    roomy = roomy_shape(extent, max(_SMALLEST, 6 * rule.radius))
    # A wall is a dead margin that no neighbourhood reaches across.
    bounded = [max(MIN_SIDE, side + 2 * rule.radius) if side and rule.walled else side for side in rule.grid]
    return bounded[0] or roomy[0], bounded[1] or roomy[1]


def _step(rule: Rule) -> Iterator[str]:
    is_nearest = rule.radius == 1 and not rule.counts_itself and rule.shape in _NEAREST
    last = rule.states - 1
    if rule.walled or not is_nearest:
        yield "across, down = col - floor(width / 2), row - floor(height / 2)"
    if last > 1:
        yield f"# A live cell is 1. If it does not survive, it fades to 0 in {last} steps."
        yield f"left = round({last} * a)"
    yield f"alive = left >= {last}" if last > 1 else "alive = a > 0.5"
    kernel = _NEAREST[rule.shape] if is_nearest else _WITHIN[rule.shape].format(radius=rule.radius)
    yield f"neighbours = round(conv(alive, {kernel}))" + (
        "" if is_nearest or rule.counts_itself else " - alive"
    )
    yield f"born = {_any_of(rule.born)}"
    yield f"survives = {_any_of(rule.survives)}"
    if last > 1:
        yield f"a = where(where(alive, survives, born & (left <= 0)), 1, maximum(left - 1, 0) / {last})"
    else:
        yield "a = where(alive, survives, born)"
    for axis, side in zip(("down", "across"), rule.grid, strict=True):
        if rule.walled and side:
            yield f"a *= {-(side // 2)} <= {axis} < {side - side // 2}"


def _any_of(spans: Spans) -> str:
    tests = (
        f"(neighbours == {low})" if low == high else f"({low} <= neighbours <= {high})" for low, high in spans
    )
    return " | ".join(tests) or "0"
