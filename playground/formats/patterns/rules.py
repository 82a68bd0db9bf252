"""Golly's rules that count neighbours: Life-like, Generations and Larger than Life, and their grids."""

import re
from dataclasses import dataclass, replace

from playground.errors import InputError

MAX_STATES, MAX_RADIUS = 256, 500  # as in Golly
Spans = tuple[tuple[int, int], ...]  # of counts, each with both its ends

_NAMED = {"life": "b3/s23", "conway": "b3/s23", "conway'slife": "b3/s23", "highlife": "b36/s23"}
_BORN, _STAY, _STATES = "(?P<born>[0-8]*)", "(?P<stay>[0-8]*)", r"(?P<states>\d{1,3})"
_NEAREST = tuple(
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


def parse(text: str) -> Rule:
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
    found = next(filter(None, (form.fullmatch(name) for form in _NEAREST)), None)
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
