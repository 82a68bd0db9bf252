"""Other people's machines: their keyboards, screens, folders and environments."""

import shutil
import subprocess
from types import SimpleNamespace

import pytest

from playground import Simulation
from playground.display import probe
from playground.ui import theme
from playground.ui.window import first_box
from playground.workspace.switcher import SIX_MODES
from tests.ui import known
from tests.ui.harness import small, virtual_screen

# X11 key codes, which stand for places on the keyboard.
ROW = {digit: str(code) for code, digit in enumerate("1234567890-=", 10)}
ALT_GR, RIGHT_BRACKET, SLASH = "108", "35", "61"
KEYPAD = {"2": "88", "0": "90", "+": "86", "-": "82"}


@pytest.fixture
def own_screen(screen):
    """One whose settings a test may change."""
    with virtual_screen() as display:
        yield display


@pytest.fixture
def with_layout(launch, own_screen):
    def start(layout):
        subprocess.run(["setxkbmap", "-display", own_screen, layout], check=True)
        return launch("fft", "--size", "32", display=own_screen)

    return start


def press_for(window, key, reading, value):
    window.press(key)
    window.wait(lambda: window.inspect()[reading] == value, f"{reading} {value} after {key}")


def test_azerty_has_a_key_for_every_mode(with_layout):
    window = with_layout("fr")
    for digit, mode in zip("123456", SIX_MODES, strict=True):
        window.press(f"shift+{ROW[digit]}")
        assert window.save().name.startswith(mode)
    window.press(ROW["4"])
    assert window.save().name.startswith("convolution")
    press_for(window, ROW["="], "zoom", 1.5)
    press_for(window, ROW["6"], "zoom", 1)  # unshifted, it types a minus
    press_for(window, f"{ALT_GR}+{ROW['5']}", "speed", window.inspect()["speed"] / 2)
    assert window.save().name.startswith("convolution")


def test_german_marks_do_what_they_type(with_layout):
    window = with_layout("de")
    speed = window.inspect()["speed"]
    press_for(window, f"shift+{ROW['0']}", "zoom", 1.5)
    press_for(window, RIGHT_BRACKET, "zoom", 2.25)
    press_for(window, SLASH, "zoom", 1.5)
    press_for(window, ROW["0"], "zoom", 1)
    press_for(window, f"{ALT_GR}+{ROW['9']}", "speed", 2 * speed)
    press_for(window, f"{ALT_GR}+{ROW['8']}", "speed", speed)


@small
def test_the_keypad_works_and_super_does_not(launch):
    window = launch("fft", "--size", "32")
    for key, zoom in (("+", 1.5), ("+", 2.25), ("-", 1.5), ("0", 1)):
        press_for(window, KEYPAD[key], "zoom", zoom)
    window.press(KEYPAD["2"], "super+1")
    assert window.save().name.startswith("cross")
    window.press("b")
    window.typing_in("search")
    window.type("scan")
    window.press("KP_Enter")
    window.printed("mode scan")


def test_fonts_load_from_a_folder_whose_name_is_not_ascii(launch, tmp_path, monkeypatch):
    monkeypatch.setenv("FONTS", str(shutil.copytree(theme.FONTS, tmp_path / "Zoë 漢")))
    window = launch("fft", "--size", "32", program="tests.ui.strict_fonts")
    assert window.box("param.coupling").height == 26  # Dear ImGui's own font is smaller
    assert (window.quit(), window.errors) == (0, "")


def test_the_first_window_fits_the_work_area(launch, own_screen):
    area = ["-f", "_NET_WORKAREA", "32c", "-set", "_NET_WORKAREA", "0, 0, 1800, 1000"]
    subprocess.run(["xprop", "-display", own_screen, "-root", *area], check=True)
    window = launch("fft", "--size", "32", "--scale", "1.5", display=own_screen)
    assert window.box("window")[2:] == (1800, 940)


def test_the_first_window_fits_a_windows_laptop_at_150_percent():
    def work_area(action, _, area, __):
        area.contents.left, area.contents.right, area.contents.bottom = 72, 1920, 1080
        return action == 0x30

    user32 = SimpleNamespace(
        SetProcessDPIAware=bool, GetDpiForSystem=lambda: 144, SystemParametersInfoW=work_area
    )
    screen = probe.windows_screen(user32)
    assert first_box(screen.scale, screen.work_area) == (72, 0, 1848, 1020)
    assert first_box(1, screen.work_area) == (72, 0, 1280, 720)


@small
@pytest.mark.parametrize("platform", ["osmesa", pytest.param("egl", marks=pytest.mark.exhaustive)])
def test_an_inherited_pyopengl_platform_is_ignored(launch, monkeypatch, platform):
    monkeypatch.setenv("PYOPENGL_PLATFORM", platform)
    window = launch("fft", "--size", "32", "--display", "opengl", fresh=True)
    assert (window.quit(), window.errors) == (0, "")


def test_the_portable_upload_shrinks_back_after_an_enlargement(launch, tmp_path):
    card = known.preset(tmp_path, known.CARD)
    window = launch(card, "--size", "1200", "--display", "portable")
    window.press("space")
    usual = window.inspect()["uploaded"]
    window.press("F11")
    window.wait(lambda: window.inspect()["uploaded"] > usual, "larger textures")
    window.press("F11")
    window.wait(lambda: window.inspect()["uploaded"] == usual, "the usual textures")
    window.press("l", "l")
    window.wait(lambda: window.inspect()["uploaded"] == 16 * 768**2, "one texture")
    window.press("l")
    window.wait(lambda: window.inspect()["uploaded"] == usual, "the usual textures again")
    picture = Simulation(card, (1200, 1200), backend="cpu").frame()
    window.wait(lambda: known.difference(window.look(window.pane()), picture) <= 2, "picture")
