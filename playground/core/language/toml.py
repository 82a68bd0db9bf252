"""A preset's TOML, refused before parsing where that would take too long."""

import re
import tomllib
from typing import Any

MAX_KEY_PARTS = 8  # a preset needs three. tomllib's time and memory grow with their square
_PART = r"""(?:[\w-]++|"(?:[^"\\\n]|\\.)*+"?|'[^'\n]*+'?)"""
_DOT = r"[ \t]*+\.[ \t]*+"
# Comments and long strings are passed over, so that the dots in them do not count.
_TOKEN = re.compile(
    rf"""\#.*|"{{3}}(?:[^"\\]|\\(?s:.)|"(?!""))*+"*|'{{3}}(?:[^']|'(?!''))*+'*"""
    rf"|{_PART}(?:{_DOT}{_PART}){{,{MAX_KEY_PARTS - 1}}}+(?P<more>{_DOT}{_PART})?"
)


def loads(text: str) -> dict[str, Any]:
    """As `tomllib.loads`, with mistakes worded as it words them."""
    for token in _TOKEN.finditer(text):
        if token["more"]:
            lines = text[: token.start()].split("\n")
            place = f"at line {len(lines)}, column {len(lines[-1]) + 1}"
            raise ValueError(f"a key may have at most {MAX_KEY_PARTS} parts ({place})")
    return tomllib.loads(text)
