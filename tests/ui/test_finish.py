"""The Finish panel, recolouring, zooming and the export panel's prints; and what keeps a finish."""

import numpy as np
import pytest
from PIL import Image

from playground.engine import commands
from playground.engine.engine import Engine
from playground.engine.overrides import as_preset
from playground.engine.settings import Settings
from playground.formats.state import State
from playground.workspace.preset_memory import PresetMemory
from tests.ui import known
from tests.ui.harness import within

DISC = """format = 1
size = "32x32"
step = "a = a"
[fields]
a = "1 - r"
[views]
disc = ["a > 0.7", "0.5 * (a > 0.7)", "0"]
"""


@pytest.mark.parametrize(
    "own",
    ["", "[finish]\nbloom = 0.1  # why\n", '[finish]\nbloom = { value = 0.1, bind = "bass" }\nhue = 0.2\n'],
)
def test_a_saved_preset_has_the_finish(own):
    before = Settings.of(State(DISC + own, "a.toml"))
    before = before.after(commands.SetFinish({"bloom": 0, "relief": 0.7, "dither": 0}))
    after = Settings.of(State(as_preset(before, "Mine"), "b.toml"))
    assert (after.finish, after.bindings) == (before.finish, before.bindings)


@pytest.mark.parametrize(
    "view",
    [
        '["a", "x  # why", "y"]',
        '{ show = "[a, x, y]", range = [-1, 2] }',
        '{ show = "x + 1j * a", range = [0, 2] }',
    ],
)
def test_a_view_of_its_own_colours_is_recoloured_and_saved_so(view):
    engine = Engine(State(DISC.partition("disc =")[0] + f"v = {view}\n", "a.toml"), "cpu")
    brightness = engine.frame() @ [0.299, 0.587, 0.114]
    engine.apply(commands.SetColors("v", ("black", "#00ff00")))
    assert not engine.frame()[..., ::2].any()
    np.testing.assert_allclose(engine.frame()[..., 1], brightness, atol=1.5)
    saved = Engine(State(as_preset(engine.settings, "Mine"), "b.toml"), "cpu")
    np.testing.assert_allclose(saved.frame(), engine.frame(), atol=1)


@pytest.mark.parametrize("names", [("mine", "other"), ("fft", "scan")])
def test_each_preset_keeps_its_own_finish(names):
    first, second = (State(f"{DISC}# {name}", f"{name}.toml") for name in names)
    now = Settings.of(first)
    memory, now = PresetMemory(now), now.after(commands.SetFinish({"bloom": 0.6}))
    for state, bloom in ((second, 0), (first, 0.6)):
        for command in memory.switch(now, state):
            now = now.after(command)
        assert now.finish["bloom"] == bloom


def test_the_panel_sets_the_finish_and_the_light_is_dragged(launch, tmp_path):
    window = launch(known.preset(tmp_path, DISC))

    def shows(**wanted):
        window.wait(
            lambda: (
                {name: window.inspect()["finish"][name] for name in wanted} == pytest.approx(wanted, abs=0.02)
            )
        )

    window.press("f")
    slider, dome = window.box("finish.exposure"), window.box("light")
    with window.dragging(within(slider), within(slider, -0.03)):
        shows(exposure=-3)
    window.wait(lambda: window.look(window.pane())[60:, :, 0].max() < 150, "a darker picture")
    with window.dragging(within(dome), within(dome, 1.5, 0.5)):
        shows(light_x=1, light_y=0, relief=0.5)
    window.click(*within(window.pane(), 0.5, 0.1))
    shows(light_x=0, light_y=-0.8)
    window.click_on("No finish")
    shows(relief=0, exposure=0)


def test_a_zoom_is_drawn_anew(launch, tmp_path):
    window = launch(known.preset(tmp_path, DISC))
    window.press("equal", "equal")

    def is_round():
        red = window.look(window.pane())[60:-60, :, 0]
        rows, cols = np.nonzero(red > 127)
        radius, blurred = np.sqrt(len(rows) / np.pi), np.mean((red > 40) & (red < 215))
        reach = np.hypot(rows - rows.mean(), cols - cols.mean()).max()
        return radius > 0.3 * red.shape[1] and reach < radius + 2 and blurred < 0.01

    window.wait(is_round, "a crisp, round disc")


def test_a_print_of_a_typed_size_states_its_dpi(launch, tmp_path):
    window = launch(known.preset(tmp_path, DISC))
    window.press("ctrl+e")
    window.choose("size", "custom…")
    window.click_on("custom size")
    window.typing_in("custom size")
    window.type("300 x 200\n")
    window.choose("print at", "300 dpi")
    window.click_on("Save the picture")
    with Image.open(window.wait(window.saved)[0]) as picture:
        assert (picture.size, round(picture.info["dpi"][0])) == ((300, 200), 300)
