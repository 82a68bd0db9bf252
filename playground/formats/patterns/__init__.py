"""Other tools' pattern files, each pattern turned into the text of an ordinary preset."""

import difflib
from collections.abc import Callable, Sequence
from pathlib import Path

from playground.errors import InputError
from playground.files import read_text
from playground.formats.patterns import lenia, life
from playground.formats.patterns.pattern import Pattern

SUFFIXES = (".json", ".rle", ".mcl")
MAX_BYTES = 16 << 20
_LISTED = 20  # candidates in a message


def read(path: Path) -> list[Pattern]:
    """Read every pattern in a file: at least one. Each is checked only when its state is asked for."""
    text = read_text(path, "pattern file", MAX_BYTES)
    if path.suffix.lower() == ".json":
        return lenia.read_json(text, path)
    return [(life.read_mcell if path.suffix.lower() == ".mcl" else life.read_rle)(text, path)]


def search(patterns: Sequence[Pattern], words: str) -> list[Pattern]:
    """Find the patterns whose name or code holds every word, in any letter case."""
    return [each for each in patterns if all(word in _folded(str(each)) for word in _folded(words).split())]


def choose(patterns: Sequence[Pattern], wanted: str | None) -> Pattern:
    """Pick a pattern by name, code or `#index`, with exact matches first. None picks the first."""
    if wanted is None:
        return patterns[0]
    wanted = str(wanted).strip()
    tests: tuple[Callable[[Pattern], bool], ...] = (
        lambda each: wanted == f"#{each.index}",
        lambda each: wanted == each.name,
        lambda each: wanted == each.code,
        lambda each: _folded(wanted) == _folded(each.name),
        lambda each: _folded(wanted) == _folded(each.code),
    )
    found = next(filter(None, (list(filter(test, patterns)) for test in tests)), [])
    if not found and not wanted.startswith("#"):
        found = search(patterns, wanted)
    if len(found) == 1:
        return found[0]
    file = patterns[0].path
    if found:
        raise InputError(f"{file}: {wanted!r} is ambiguous; choose one by its #index:{_listed(found)}")
    raise InputError(
        f"{file}: there is no pattern {wanted!r}; the nearest are:{_listed(_near(patterns, wanted))}"
    )


def _near(patterns: Sequence[Pattern], wanted: str) -> list[Pattern]:
    def distance(each: Pattern) -> float:
        if wanted.startswith("#") and wanted[1:10].isdecimal():
            return abs(each.index - int(wanted[1:10]))
        return -max(
            difflib.SequenceMatcher(None, _folded(wanted[:80]), _folded(label[:80])).ratio()
            for label in (each.name, each.code)
        )

    return sorted(patterns, key=distance)[:5]


def _listed(patterns: Sequence[Pattern]) -> str:
    more = f"\n  and {len(patterns) - _LISTED} more" if len(patterns) > _LISTED else ""
    return "".join(f"\n  {each}" for each in patterns[:_LISTED]) + more


def _folded(text: str) -> str:
    return " ".join(text.casefold().split())
