"""Reads Golly's RLE and MCell's files, and writes Life-like, Generations and Larger than Life presets."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

from playground.core.ir.params import MIN_SIDE
from playground.core.language import rle
from playground.errors import InputError, warn_once
from playground.formats.patterns import lenia
from playground.formats.patterns.pattern import (
    Pattern,
    compact,
    fields_table,
    pattern_call,
    quoted,
    roomy_shape,
    size_text,
)

MAX_STATES, MAX_RADIUS = 256, 500  # as in Golly
Spans = tuple[tuple[int, int], ...]  # of counts, each with both its ends

_NAMED = {"life": "b3/s23", "conway": "b3/s23", "conway'slife": "b3/s23", "highlife": "b36/s23"}
_BORN, _STAY, _STATES = "(?P<born>[0-8]*)", "(?P<stay>[0-8]*)", r"(?P<states>\d{1,3})"
_NEAREST_FORMS = tuple(
    re.compile(f"{form}(?P<shape>[vh]?)")
    for form in (
        f"b{_BORN}[/_]?s{_STAY}(?:(?:/[cg]?|[cg]){_STATES})?",
        f"s{_STAY}/?b{_BORN}(?:(?:/[cg]?|[cg]){_STATES})?",
        f"{_STAY}/{_BORN}(?:/{_STATES})?",
        f"g{_STATES}/?b{_BORN}/?s{_STAY}",
    )
)
_COUNT = r"(\d{1,7})"
_LARGER = re.compile(rf"r{_COUNT},c{_COUNT},m([01]),s{_COUNT}\.\.{_COUNT},b{_COUNT}\.\.{_COUNT},n([mnc])")
_EVANS = re.compile(",".join([_COUNT] * 5))  # the radius, then births and survivals from and to
_GRID = re.compile(r"([tp])(\d{1,9})(?:,(\d{1,9}))?")

_HEADER = re.compile(
    r"x ?= ?(?P<cols>\d{1,9}) ?,? ?y ?= ?(?P<rows>\d{1,9}) ?(?:,? ?rule ?= ?(?P<rule>.*))?[ ,]*",
    re.IGNORECASE,
)
_POSITION = re.compile(r"^#CXRLE.*?Pos ?= ?(-?\d{1,9}), ?(-?\d{1,9})", re.MULTILINE)
_GAMES = ("life", "generations", "larger than life")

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


def read_rle(text: str, path: Path) -> Pattern:
    notes: dict[str, str] = {}
    body: list[str] = []
    header = None
    for line in filter(None, map(str.strip, text.split("\n"))):  # not `splitlines`: it splits comments too
        if line.startswith("#"):
            notes.setdefault(line[1:2], line[2:].strip())
        elif not body and (found := _HEADER.fullmatch(" ".join(line.split()))):
            header = found
        else:
            body.append(line)
            if "!" in line:  # all that follows is free text
                break
    name = notes.get("N") or path.stem
    rule = "".join(((header and header["rule"]) or notes.get("r") or "B3/S23").split()).rstrip(",")
    corner = None
    if position := _POSITION.search(text):
        corner = int(position[2]), int(position[1])
    elif header and int(header["rows"]) and int(header["cols"]):
        corner = -(int(header["rows"]) // 2), -(int(header["cols"]) // 2)

    def preset_text() -> str:
        cells, end, _ = "".join(body).partition("!")
        if not end:
            raise InputError("the pattern does not end with '!': the file is truncated, or is not RLE")
        if rule.lower().startswith("lenia("):
            return lenia.preset_text(name, dict(re.findall(r"\b(\w+)=(\[[^][]*\]|[^,()]*)", rule)), cells)
        return _preset_text(name, notes.get("O", ""), rule, cells, corner)

    return Pattern(path, 0, name, "", preset_text)


def read_mcell(text: str, path: Path) -> Pattern:
    lines = [
        (key.upper(), rest.strip()) for key, rest in re.findall(r"^[ \t]*#(\w+)(.*)", text, re.MULTILINE)
    ]
    notes, cells = dict(lines), "".join(rest for key, rest in lines if key == "L")
    if "MCELL" not in notes or "L" not in notes:
        raise InputError(
            f"{path} is not an MCell pattern, which starts with #MCell and has its cells after #L"
        )
    if notes.get("GAME", "life").lower() not in _GAMES:
        raise InputError(f"{path}: unsupported rule: of MCell's games, these are read: {', '.join(_GAMES)}")
    rule = notes.get("RULE", "B3/S23")
    if "BOARD" in notes and "WRAP" in notes:
        rule += (":P" if notes["WRAP"] == "0" else ":T") + notes["BOARD"].lower().replace("x", ",")
    return Pattern(path, 0, path.stem, "", partial(_mcell_text, path.stem, "".join(rule.split()), cells))


def _mcell_text(name: str, rule: str, cells: str) -> str:
    """Write an MCell pattern's preset, centred as Golly does it: by the span of its non-empty cells."""
    live = [run for run in rle.read_runs(compact(cells)) if run.level]
    rows, cols = rle.extent(live)
    spans = rows - live[0].row, cols - min(run.first for run in live)
    top, left = (
        (side - span + 1) // 2 - side // 2 for side, span in zip(parse_rule(rule).grid, spans, strict=True)
    )
    return _preset_text(name, "", rule, cells, (top, left))


@dataclass(frozen=True)
class Rule:
    born: Spans
    survives: Spans
    states: int = 2  # above two, a cell that does not survive fades through the rest
    radius: int = 1
    shape: str = "square"  # or diamond, disc or hexagon
    counts_itself: bool = False
    marked: bool = False  # LifeHistory's kind: the odd states are alive, and the others only mark the ground
    grid: tuple[int, int] = (0, 0)  # rows and columns, with 0 for unbounded
    walled: bool = False  # dead beyond the grid, where a torus wraps


def parse_rule(text: str) -> Rule:
    name, _, bounds = text.lower().partition(":")
    plain = name.removesuffix("history").removesuffix("super")
    counting = _nearest(_NAMED.get(plain, plain)) or _larger(plain)
    grid = _GRID.fullmatch(bounds or "t0")
    if not counting or not grid:
        raise InputError(
            f"unsupported rule {text[:60]!r}: only rules that count live neighbours are read, such as "
            "B3/S23, 345/2/4 or R5,C0,M1,S34..58,B34..45,NM, on a torus or a plane"
        )
    if counting.states > MAX_STATES or not 1 <= counting.radius <= MAX_RADIUS:
        raise InputError(
            f"unsupported rule {text[:60]!r}: there may be {MAX_STATES} states, "
            f"and a radius of 1 to {MAX_RADIUS}"
        )
    sides = int(grid[3] or grid[2]), int(grid[2])
    return replace(counting, marked=plain != name, grid=sides, walled=grid[1] == "p" and any(sides))


def _nearest(name: str) -> Rule | None:
    found = next(filter(None, (form.fullmatch(name) for form in _NEAREST_FORMS)), None)
    if not found:
        return None
    shape = {"": "square", "v": "diamond", "h": "hexagon"}[found["shape"]]
    return Rule(_spans(found["born"]), _spans(found["stay"]), max(2, int(found["states"] or 2)), shape=shape)


def _spans(digits: str) -> Spans:
    return tuple((int(digit), int(digit)) for digit in sorted(set(digits)))


def _larger(name: str) -> Rule | None:
    if found := _EVANS.fullmatch(name):
        name = "r{0},c0,m1,s{3}..{4},b{1}..{2},nm".format(*found.groups())
    if not (found := _LARGER.fullmatch(name)):
        return None
    radius, states, middle, stay_from, stay_to, born_from, born_to = map(int, found.groups()[:-1])
    shape = {"m": "square", "n": "diamond", "c": "disc"}[found[8]]
    return Rule(((born_from, born_to),), ((stay_from, stay_to),), max(2, states), radius, shape, bool(middle))


def _preset_text(name: str, author: str, notation: str, cells: str, corner: tuple[int, int] | None) -> str:
    """Write a preset. `corner` is the pattern's first row and column, from the middle of a bounded grid."""
    rule = parse_rule(notation)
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
    """Check cells against their rule. Live ones become `o` under two states, and otherwise `A`."""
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
    itself = "" if is_nearest or rule.counts_itself else " - alive"
    yield f"neighbours = round(conv(alive, {kernel})){itself}"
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
