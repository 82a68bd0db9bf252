"""Every display route puts the right picture on the screen."""

import itertools

import numpy as np
import pytest
from PIL import Image

from playground import Simulation
from playground.display import probe
from playground.formats import stills
from playground.formats.takes import Take
from playground.workspace.preset_memory import SIX_MODES
from tests.loops import decoded
from tests.ui import known
from tests.ui.harness import ROOT, small, within
from tests.ui.read_back import SHAPES

PHOTOGRAPH = ROOT / "tests" / "ui" / "photograph.jpg"  # Eileen Collins, by NASA; public domain
DIRECT = [
    ("cpu", "opengl"),
    *(pytest.param("cuda", route, marks=pytest.mark.gpu) for route in ("interop", "opengl")),
]
EVERY = [*DIRECT, ("cpu", "portable"), pytest.param("cuda", "portable", marks=pytest.mark.gpu)]
EVERY += [pytest.param("webgpu", route, marks=pytest.mark.webgpu) for route in ("opengl", "portable")]


@small
@pytest.mark.parametrize(("back_end", "route"), DIRECT)
def test_textures_read_back_as_the_engines_frames(launch, back_end, route):
    program = "tests.ui.read_back"
    window = launch("--backend", back_end, "--display", route, program=program, ready=False)
    assert (window.finish(), window.errors) == (0, "")
    assert window.output.count(f"3 panes match by {route}") == len(SHAPES)


@pytest.mark.parametrize(("back_end", "route"), EVERY)
@pytest.mark.parametrize("shape", [(96, 96), (1200, 1200)], ids=["enlarged", "shrunk"])
def test_the_screen_shows_the_picture_whole_and_zoomed(launch, tmp_path, back_end, route, shape):
    card = known.preset(tmp_path, known.CARD)
    picture = Simulation(card, shape, backend="cpu").frame()
    window = launch(card, "--size", shape[0], "--backend", back_end, "--display", route)
    pane = window.pane()
    window.wait(lambda: known.difference(window.look(pane), picture) <= 2, "picture")
    for _ in range(3):
        window.click(*within(pane, 0.75, 0.25), button=4)
    side = shape[0] / 1.25**3
    left, top = 0.75 * (shape[0] - side), 0.25 * (shape[0] - side)
    crop = (left, top, left + side, top + side)
    window.wait(lambda: known.difference(window.look(pane), picture, crop) <= 2, "zoomed picture")
    assert (window.quit(), window.errors) == (0, "")


def test_a_photograph_goes_through_all_six_modes(launch, backend):
    route = "interop" if backend == "cuda" else "opengl"
    window = launch(
        "direct", "--size", "256", "--image", f"a={PHOTOGRAPH}", "--backend", backend, "--display", route
    )
    window.press("space", "r")
    grey = np.asarray(Image.open(PHOTOGRAPH).convert("L").resize((256, 256)))
    start = known.reopened(window.save()).fields["a"]
    assert np.corrcoef(start.ravel(), grey.ravel())[0, 1] > 0.98
    frames = []
    for key, mode in enumerate(SIX_MODES, 1):
        window.press(key, *["Right"] * 4)
        path = window.save()
        frames.append(frame := np.asarray(Image.open(path).convert("RGB")))
        assert path.name.startswith(mode)
        assert known.reopened(path).steps == 4 * key  # the fields carried on
        assert frame.shape == (256, 256, 3)
        assert frame.mean(axis=2).std() > 10
        window.wait(lambda frame=frame: known.difference(window.look(window.pane()), frame) <= 3, mode)
    assert all(known.difference(*pair) > 10 for pair in itertools.combinations(frames, 2))
    assert (window.quit(), window.errors) == (0, "")


@pytest.mark.parametrize(
    ("back_end", "route", "shape"),
    [("cpu", "opengl", (54, 96)), pytest.param("cuda", "interop", (2160, 3840), marks=pytest.mark.gpu)],
)
def test_the_six_modes_are_saved_recorded_and_rewound(launch, back_end, route, shape):
    window = launch("direct", "--size", "{1}x{0}".format(*shape), "--backend", back_end, "--display", route)
    window.press("space", "r", "v", "y")
    for key, mode in enumerate(SIX_MODES, 1):
        window.press(key, *["Right"] * 3)
        path = window.save()
        state, frame = stills.read_state(path), np.asarray(Image.open(path).convert("RGB"))
        assert (state.preset_file, state.step, state.shape) == (f"{mode}.toml", 3 * key, shape)
        window.wait(lambda frame=frame: known.difference(window.look(window.pane()), frame) <= 8, mode)
    window.press("comma")
    assert stills.read_state(window.save()).step == state.step - 1
    window.press("End")
    again = stills.read_state(window.save())
    assert all(np.array_equal(again.fields[name], values) for name, values in state.fields.items())
    assert window.inspect()["machine"].endswith(route)
    assert (window.quit(), window.errors) == (0, "")
    files = {path.suffix: path for path in window.saved()}
    frames, _ = decoded(files[".mp4"])
    assert (len(frames), frames[0].shape[:2]) == (state.step, shape)
    assert Take(files[".take"]).verified().steps == state.step


@pytest.mark.gpu
def test_auto_takes_interop_on_the_card(screen, monkeypatch):
    monkeypatch.setenv("DISPLAY", screen)
    assert probe.choose("cuda").route == "interop"


@pytest.mark.parametrize(
    ("opengl", "back_end", "route"),
    [
        ("NVIDIA Corporation", "cuda", "interop"),
        ("NVIDIA Corporation", "cpu", "opengl"),
        ("Mesa Project and SGI", "cuda", "opengl"),
        (None, "cuda", "portable"),
    ],
)
def test_auto_takes_the_best_route_and_a_better_one_is_refused(monkeypatch, opengl, back_end, route):
    monkeypatch.setattr(probe, "screen", lambda: probe.Screen(opengl, 1))
    choice, place = probe.choose(back_end), probe.ROUTES.index(route)
    assert choice.route == route
    assert probe.choose(back_end, " Portable").route == "portable"
    for better in probe.ROUTES[1:place]:
        with pytest.raises(probe.DisplayError, match=choice.reason):
            probe.choose(back_end, better)
