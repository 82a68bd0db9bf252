"""Lenia's animals.json, its saved lists, and its files of a single pattern."""

import itertools
import json
import re
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from typing import Any

from playground.errors import InputError
from playground.formats.patterns.lenia import preset_text
from playground.formats.patterns.pattern import Pattern

MAX_ENTRIES = 100_000
_VALUE = re.compile(r"[^\s,]")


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
