"""Parses TOML that may be a stranger's, or mistyped."""

import re
import tomllib
from typing import Any

from playground.core.language.source import Document, PresetError

MAX_KEY_PARTS = 8  # a preset needs five. tomllib's time and memory grow with their square

_PART = r"""(?:[\w-]++|"(?:[^"\\\n]|\\.)*+"?|'[^'\n]*+'?)"""
_DOT = r"[ \t]*+\.[ \t]*+"
# Comments and long strings are passed over, so that the dots in them do not count.
_TOKEN = re.compile(
    rf"""\#.*|"{{3}}(?:[^"\\]|\\(?s:.)|"(?!""))*+"*|'{{3}}(?:[^']|'(?!''))*+'*"""
    rf"|{_PART}(?:{_DOT}{_PART}){{,{MAX_KEY_PARTS - 1}}}+(?P<more>{_DOT}{_PART})?"
)


def loads(text: str) -> dict[str, Any]:
    """Parse TOML as `tomllib.loads` does, but refuse a dotted key with too many parts."""
    for token in _TOKEN.finditer(text):
        if token["more"]:
            lines = text[: token.start()].split("\n")
            place = f"at line {len(lines)}, column {len(lines[-1]) + 1}"
            raise ValueError(f"a key may have at most {MAX_KEY_PARTS} parts ({place})")
    return tomllib.loads(text)


def read(document: Document) -> dict[str, Any]:
    """Parse a preset's text. A mistake is reported at its place, with a hint."""
    try:
        return loads(document.text)
    except RecursionError:
        raise document.error("the file's tables or lists are nested too deeply", 0) from None
    except ValueError as error:
        lines = document.text.split("\n")
        place = re.fullmatch(r"(.*) \(at line (\d+), column (\d+)\)", str(error), re.DOTALL)
        reason, line, column = (
            (place[1], int(place[2]), int(place[3])) if place else (str(error), len(lines), 1)
        )
        hint = "; text and expressions go in plain quotes" if reason == "Invalid value" else ""
        if reason.startswith("Cannot overwrite a value"):
            hint = "; this line's key is given above too"
        if lines[line - 1][column - 1 : column] == "\N{NO-BREAK SPACE}":
            hint = "; that is a no-break space, as web pages have: type an ordinary one"
        if _has_curly_quote(lines[line - 1], column):
            hint = "; this line has curly quotes, as word processors type: use straight ones"
        if lines[line - 1].startswith("```"):
            hint = "; the lines of ``` around a pasted preset are not part of it"
        raise PresetError(
            f"not valid TOML: {reason}{hint}", document.name, line, column, lines[line - 1]
        ) from None


def _has_curly_quote(line: str, column: int) -> bool:
    """Whether a curly quote is at the mistake, or may have been meant to close a string that is left open."""
    suspect = line if line.count('"') % 2 and column > len(line) else line[column - 1 : column]
    return any(quote in suspect for quote in "“”‘’„")
