"""The files that Golly and the LifeWiki keep patterns in: RLE, and MCell's."""

import re
from functools import partial
from pathlib import Path

from playground.core.language import rle
from playground.errors import InputError
from playground.formats.patterns import lenia, life, rules
from playground.formats.patterns.pattern import Pattern, compact

_HEADER = re.compile(
    r"x ?= ?(?P<cols>\d{1,9}) ?,? ?y ?= ?(?P<rows>\d{1,9}) ?(?:,? ?rule ?= ?(?P<rule>.*))?[ ,]*",
    re.IGNORECASE,
)
_POSITION = re.compile(r"^#CXRLE.*?Pos ?= ?(-?\d{1,9}), ?(-?\d{1,9})", re.MULTILINE)
_GAMES = ("life", "generations", "larger than life")


def read_rle(text: str, path: Path) -> Pattern:
    notes: dict[str, str] = {}
    body: list[str] = []
    header = None
    for line in filter(None, map(str.strip, text.splitlines())):
        if line.startswith("#"):
            notes.setdefault(line[1:2], line[2:].strip())
        elif not body and (found := _HEADER.fullmatch(" ".join(line.split()))):
            header = found
        else:
            body.append(line)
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
        return life.preset_text(name, notes.get("O", ""), rule, cells, corner)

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
    """The pattern is centred as Golly centres it: by the span of the cells that are not empty."""
    live = [run for run in rle.read_runs(compact(cells)) if run.level]
    rows, cols = rle.extent(live)
    spans = rows - live[0].row, cols - min(run.first for run in live)
    top, left = (
        (side - span + 1) // 2 - side // 2 for side, span in zip(rules.parse(rule).grid, spans, strict=True)
    )
    return life.preset_text(name, "", rule, cells, (top, left))
