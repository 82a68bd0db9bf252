"""Finds things by a few typed words, in any order, and in spite of slips and words left unfinished."""

import re
from collections.abc import Iterable
from difflib import SequenceMatcher
from typing import Protocol, TypeVar

_ALIKE = 0.75  # the least share of two words that must agree, for one to be a slip for the other
_IN_OTHER_WORDS, _IN_KEYWORDS = 0.68, 0.45


class Named(Protocol):
    @property
    def label(self) -> str: ...

    @property
    def other_words(self) -> str:
        """What else people call it."""

    @property
    def keywords(self) -> str:
        """More words that find it, though less well."""


Found = TypeVar("Found", bound=Named)


def matches(things: Iterable[Found], typed: str) -> list[Found]:
    """The things that every typed word fits, the best first."""
    wanted = _words(typed)
    scored = [(score, each) for each in things if wanted and (score := _score(wanted, each))]
    return [each for _, each in sorted(scored, key=lambda pair: -pair[0])]


def _words(text: str) -> list[str]:
    return re.findall(r"[^\W_]+", text.casefold())


def _score(wanted: list[str], thing: Named) -> float:
    label = _words(thing.label)
    more = ((_IN_OTHER_WORDS, _words(thing.other_words)), (_IN_KEYWORDS, _words(thing.keywords)))
    fits = [
        max(_fit(word, label), *(fit * any(each.startswith(word) for each in words) for fit, words in more))
        for word in wanted
    ]
    leads = bool(label) and label[0].startswith(wanted[0])
    return all(fits) * (sum(fits) / len(fits) + 0.05 * leads + 0.04 / max(1, len(label)))


def _fit(word: str, label: list[str]) -> float:
    """How well a typed word fits a label's words, from 0 to 1."""
    if word in label:
        return 1
    if any(each.startswith(word) for each in label):
        return 0.9
    if len(word) < 3:
        return 0
    if word in "".join(label):
        return 0.7
    near = (part for each in label if each[0] == word[0] for part in (each, each[: len(word)]))
    alike = max((SequenceMatcher(None, word, part).ratio() for part in near), default=0)
    return 0.65 * alike if alike >= _ALIKE else 0
