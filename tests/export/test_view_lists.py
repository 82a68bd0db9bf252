"""A list of views may name one that has commas of its own."""

import numpy as np
import pytest
from PIL import Image

from playground import Simulation
from playground.export.view_lists import split_views

TEXT = """\
format = 1
size = "16x16"
step = "a = a"
fields.a = "x"
[views]
{first} = "a * y"
near = "a + y"
"""


@pytest.mark.parametrize(
    ("text", "names"),
    [
        ("a,b", ["a", "b"]),
        ("b , a, b, c,a", ["b", "a, b, c", "a"]),
        ("a, b,c", ["a, b", "c"]),
        ("a, b, d,", ["a, b", "d", ""]),
    ],
)
def test_the_longest_name_is_taken(text, names):
    assert split_views(text, {"a", "a, b", "a, b, c"}) == names


def test_such_a_view_is_saved_beside_another(tmp_path):
    for stem, name in (("commas", "near, far"), ("plain", "far")):
        sim = Simulation.from_text(TEXT.format(first=f'"{name}"'), backend="cpu")
        sim.save(tmp_path / f"{stem}.png", view=f"{name}, near")
    np.testing.assert_array_equal(Image.open(tmp_path / "commas.png"), Image.open(tmp_path / "plain.png"))


def test_a_figure_and_a_page_take_it_too(tmp_path):
    sim = Simulation.from_text(TEXT.format(first='"near, far"'), backend="cpu")
    sim.save(tmp_path / "figure.png", view="near, far, near", legend=True)
    figure = Image.open(tmp_path / "figure.png")
    assert figure.width > 1.5 * figure.height
    sim.save(tmp_path / "page.html", view="near, far, near")
    assert "near, far" in (tmp_path / "page.html").read_text()
