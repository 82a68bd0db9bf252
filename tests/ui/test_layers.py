"""Layers in the real window: adding them, their list, and placing text."""

import pytest
from PIL import Image

from tests.ui.harness import REST, within

RED = """format = 1
size = "64x32"
step = "a = a"
fields = { a = 0 }
params = { coupling = { value = 0.5, min = 0, max = 1 } }
views = { red = "[1, 0 * coupling, a]" }
"""


@pytest.fixture
def window(launch, tmp_path):
    (tmp_path / "red.toml").write_text(RED)
    return launch(tmp_path / "red.toml")


def selects(window, name):
    window.wait(lambda: (report := window.inspect())["layer"] == name and report["drawn"], f"layer {name!r}")


def value(window, name):
    return window.inspect()["params"][name]


def test_a_layer_is_added_from_the_library_and_worked_on_and_removed(window):
    before = {*window.inspect()["boxes"], "unsaved"}
    window.press("b")
    window.click_on("add.direct")
    selects(window, "direct")
    thumbnail = window.box("layer red")._replace(width=44).inset(10)
    window.wait(lambda: (window.look(thumbnail) == (255, 0, 0)).all(), "red thumbnail")
    window.click_on("hide direct")
    window.wait(lambda: tuple(window.look(window.pane().inset(60))[0, 0]) == (255, 0, 0), "red picture")

    coupling = value(window, "direct.coupling")
    window.click_on("layer red")
    window.box("param.red.coupling")
    window.press("w")
    window.wait(lambda: value(window, "red.coupling") > 0.5, "more coupling")
    assert (
        value(window, "direct.coupling") == coupling
        and "param.direct.coupling" not in window.inspect()["boxes"]
    )

    painted = window.pane().centred(2, 2)
    window.drag(within(window.pane(), 0.4), within(window.pane(), 0.6))
    window.move(*REST)
    window.wait(lambda: window.look(painted)[0, 0, 2] > 200, "paint in the lower layer")

    window.press("ctrl+Up", "Delete")
    selects(window, "")
    window.wait(lambda: set(window.inspect()["boxes"]) <= before, "the first screen")
    assert value(window, "coupling") > 0.5


def test_text_and_a_picture_are_added_and_placed(window, tmp_path):
    window.press("ctrl+t")
    window.typing_in("layer words")
    window.type("Hi")
    window.press("Return")
    selects(window, "text")
    window.wait(lambda: len(window.inspect()["panes"]) == 1, "one picture")
    pane = window.pane()
    window.drag(within(pane), within(pane, 0.75, 0.25))
    window.wait(lambda: value(window, "text.x") == pytest.approx(1, abs=0.02), "the move")
    assert value(window, "text.y") == pytest.approx(-0.5, abs=0.02)
    window.drag(within(pane, 0.9, 0.25), within(pane, 0.75, 0.6), button=3)
    window.wait(lambda: value(window, "text.angle") == pytest.approx(1.57, abs=0.05), "a quarter turn")
    window.xdotool("click", 4)
    window.wait(lambda: value(window, "text.scale") == pytest.approx(1.1), "a larger text")
    assert window.inspect()["zoom"] == 1

    Image.new("RGB", (8, 8), (0, 0, 255)).save(tmp_path / "logo.png")
    window.press("ctrl+o")
    window.typing_in("search")
    window.type(str(tmp_path / "logo.png"))
    window.press("Return")
    selects(window, "logo")
    window.wait(lambda: tuple(window.look(pane.centred(60, 60))[0, 0]) == (0, 0, 255), "blue picture")
