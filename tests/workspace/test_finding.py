"""What the palette finds for a few typed words."""

from typing import NamedTuple

import pytest

from playground.workspace.finding import matches


class Thing(NamedTuple):
    label: str
    keywords: str = ""
    other_words: str = ""


THINGS = [
    Thing("Save a frame", "File"),
    Thing("Save", "File"),
    Thing("More coupling"),
    Thing("coupling"),
    Thing("Gray-Scott", "chemicals that grow coral"),
    Thing("Coral"),
    Thing("Full screen"),
    Thing("Next colour map"),
    Thing("…"),
    Thing("x", "Title"),
    Thing("Add text…", other_words="title caption"),
]


@pytest.mark.parametrize(
    ("typed", "found"),
    [
        ("SAVE", ["Save", "Save a frame"]),
        ("fra sav", ["Save a frame"]),
        ("coup", ["coupling", "More coupling"]),
        ("cuopling", ["coupling", "More coupling"]),
        ("grey scot", ["Gray-Scott"]),
        ("fullscreen", ["Full screen"]),
        ("color map", ["Next colour map"]),
        ("coral", ["Coral", "Gray-Scott"]),
        ("title", ["Add text…", "x"]),
        ("add capt", ["Add text…"]),
        ("save zebra", []),
        (" (* ", []),
    ],
)
def test_the_best_comes_first(typed, found):
    assert [each.label for each in matches(THINGS, typed)] == found
