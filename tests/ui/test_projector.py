"""The projector shows the main picture and nothing else, whatever the first window does."""

import ctypes
import os
import subprocess
import sys

import numpy as np
import psutil
import pytest
from PIL import Image, ImageGrab

from playground import cli
from playground.ui.window import TITLE
from tests.ui import known
from tests.ui.harness import small
from tests.ui.test_files import open_file
from tests.ui.test_presets import ROUTES, STROBE


def whole_screen(window):
    return np.asarray(ImageGrab.grab(xdisplay=window.display))


def middle(window):
    rows, cols, _ = (pixels := whole_screen(window)).shape
    return pixels[rows // 2, cols // 2].mean()


def shows_only(window, frame):
    wanted = np.zeros(whole_screen(window).shape, np.int16)
    side, margin = len(wanted), (wanted.shape[1] - len(wanted)) // 2
    wanted[:, margin:-margin] = Image.fromarray(frame).resize((side, side), Image.Resampling.BILINEAR)
    window.wait(lambda: np.abs(whole_screen(window) - wanted).max() <= 3, "the picture alone")


@pytest.mark.parametrize(("back_end", "route"), ROUTES)
def test_it_has_only_the_whole_picture_whatever_the_first_window_shows(projecting, tmp_path, back_end, route):
    preset = known.preset(tmp_path, known.CARD)
    frame = known.reopened(preset).frame()
    window = projecting(preset, "--backend", back_end, "--display", route)
    shows_only(window, frame)
    window.press("equal", "q", "7", "h")  # a zoom, the spectrum first, the analyser, the help
    window.in_modes("analyser", "help")
    shows_only(window, frame)
    children = psutil.Process(window.process.pid).children()
    assert bool(children) == (route == "portable")
    window.press("Escape", "Escape", "Escape")
    window.in_modes("ending")
    shows_only(window, frame)
    window.press("Escape")
    window.in_modes()
    window.press("Escape", "Return")
    assert (window.finish(), window.errors) == (0, "")
    assert not psutil.wait_procs(children, 30)[1] or all(each.status() == "zombie" for each in children)


@pytest.mark.parametrize(("back_end", "route"), ROUTES)
def test_it_is_flash_limited_and_hears_its_own_keys(projecting, tmp_path, back_end, route):
    window = projecting(known.preset(tmp_path, STROBE), "--backend", back_end, "--display", route)
    window.press("k")
    window.wait(lambda: 20 < middle(window) < 245, "grey")
    window.xdotool("search", "--name", "^Projector$", "windowfocus", "--sync")
    window.press("e", "Escape")
    window.in_modes("ending")
    window.press("F12")
    window.printed("Projector closed")
    window.wait(lambda: whole_screen(window)[:, :100].max() > 200, "the first window's side panel")


def test_a_nan_and_a_typo_stay_in_the_first_window(projecting, tmp_path):
    preset = known.preset(tmp_path, known.CARD.replace("a + 0 * coupling", "a / a"))
    window = projecting(preset)
    frame = known.reopened(known.preset(tmp_path, known.CARD, "good")).frame()
    window.complained("NaN")
    preset.write_text(known.CARD.replace("coupling", "(", 1), encoding="utf-8")
    window.complained("known.toml")
    window.press("e")
    window.wait(lambda: "Line 4" in window.inspect()["editor message"], "the editor's message")
    shows_only(window, frame)
    window.press("b")
    window.in_modes("editor", "library")
    shows_only(window, frame)


def minimise(window):
    """Marks the first window as a window manager does."""
    x11, iconic = ctypes.CDLL("libX11.so.6"), (ctypes.c_long * 2)(3, 0)
    x11.XOpenDisplay.restype = ctypes.c_void_p
    display = ctypes.c_void_p(x11.XOpenDisplay(window.display.encode()))
    search = ["xdotool", "search", "--name", TITLE]
    target = int(subprocess.check_output(search, env=os.environ | {"DISPLAY": window.display}))
    state = ctypes.c_ulong(x11.XInternAtom(display, b"WM_STATE", False))
    x11.XChangeProperty(display, ctypes.c_ulong(target), state, state, 32, 0, iconic, 2)
    x11.XCloseDisplay(display)


def test_it_plays_on_while_the_first_window_is_minimised(projecting, tmp_path):
    window, seen = projecting(known.preset(tmp_path, STROBE)), []

    def has_flashed():
        if (lit := middle(window) > 128) not in seen[-1:]:
            seen.append(lit)
        return len(seen) > 8

    minimise(window)
    window.wait(has_flashed, "a moving picture")


@small
def test_a_screen_that_is_not_there_is_named_and_the_key_then_takes_the_one_that_is(launch, tmp_path):
    window = launch(known.preset(tmp_path, known.CARD), "--projector", "7", ready=False)
    window.complained("there is no screen '7' for the projector; there are: 1 (")
    window.inspect()
    window.press("F12")
    window.printed("Projector on screen 1")
    window.press("shift+F12")
    window.printed("Projector in a window")


@pytest.mark.parametrize(
    ("typed", "meant"),
    [
        ("--projector", "--projector="),
        ("--projector --demo", "--projector= --demo"),
        ("--projector fft", "--projector= fft"),
        ("--projector my.toml", "--projector= my.toml"),
        ("--projector 2 fft", "--projector 2 fft"),
        ("fft --projector HDMI-1", "fft --projector HDMI-1"),
    ],
)
def test_the_screen_may_be_left_out(typed, meant):
    assert cli._with_screen(typed.split()) == meant.split()


def test_the_child_does_not_load_dear_pygui_whose_glfw_would_clash_with_its_own_on_macos():
    modules = "playground.cli, playground.display.projector_process, playground.display.projector_window"
    program = f"import sys, {modules}; print([name in sys.modules for name in ('glfw', 'dearpygui')])"
    assert subprocess.check_output([sys.executable, "-c", program], text=True).strip() == "[True, False]"


def test_it_keeps_its_look_while_the_next_is_cued_and_follows_the_master(projecting, tmp_path):
    text = 'format = 1\nsize = "8x8"\nstep = "a = coupling"\n[params]\ncoupling = 1\n[fields]\na = "1"\n'
    window = projecting(known.preset(tmp_path, text + '[views]\nlamp = "[a, a, a]"'))
    window.wait(lambda: middle(window) == 255, "white")
    window.press("F10")
    with window.holding("s"):
        window.wait(lambda: window.inspect()["params"]["coupling"] < 0.5, "a darker cue")
    cue = known.reopened(window.save()).frame().mean()
    assert cue < 128 and middle(window) == 255
    window.press("F10")
    window.wait(lambda: abs(middle(window) - cue) <= 1, "the cue")
    with window.holding("F6"):
        window.wait(lambda: middle(window) == 0, "black")


def test_a_fade_to_a_cue_of_another_shape_leaves_the_old_look_whole(projecting, tmp_path):
    text = 'format = 1\nsize = "{}"\nstep = "a = a"\nfields.a = "{}"\nviews.lamp = "[a, a, a]"'
    window = projecting(known.preset(tmp_path, text.format("64x16", 1)))
    window.wait(lambda: middle(window) == 255, "white")
    before = whole_screen(window).mean(axis=2) > 20
    (square := tmp_path / "square.toml").write_text(text.format("16x16", 0))
    window.press("F10")
    open_file(window, square)
    window.wait(lambda: window.inspect()["shape"] == [16, 16], "the cue")
    window.press("F10", "space")  # the fade is counted in steps, so it stands still near its start
    window.wait(lambda: not window.inspect()["cueing"], "the fade")
    while middle(window) == 255:
        step = window.inspect()["step"]
        window.press("Right")
        window.wait(lambda step=step: window.inspect()["step"] > step, "a step")
    assert np.mean((whole_screen(window).mean(axis=2) > 20) != before) < 0.03
