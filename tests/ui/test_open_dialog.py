"""Opening files as people do: by a drop, by thumbnail, from a place, or with the keyboard."""

import numpy as np
import pytest
from PIL import Image

from playground.formats import stills
from tests.loops import NOISY, SAMPLES
from tests.ui import known
from tests.ui.dropping import drop
from tests.ui.harness import small

COLOURS = {"blue": (0, 0, 255), "green": (0, 255, 0), "red": (255, 0, 0)}


@pytest.fixture
def pictures(tmp_path, monkeypatch):
    """The user's folder of pictures, in a home that has no other."""
    for name in ("XDG_CONFIG_HOME", "XDG_PICTURES_DIR"):
        monkeypatch.delenv(name, raising=False)
    monkeypatch.setenv("HOME", str(tmp_path / "home"))
    (folder := tmp_path / "home" / "Pictures").mkdir(parents=True)
    for name, colour in COLOURS.items():
        Image.new("RGB", (40, 30), colour).save(folder / f"{name}.png")
    return folder


def cells_of(window, colour):
    """The rows and columns of the screen where the grid of files has this colour."""
    box = window.box("files")
    return np.argwhere((window.look(box) == colour).all(axis=2)) + box.start[::-1]


def is_lit(window, place):
    red, _, blue = window.look(window.box(f"place {place}"))[4, -8].astype(int)
    return red - blue > 20


@small
def test_a_dropped_file_opens_and_a_bad_one_changes_nothing(launch, tmp_path):
    window = launch(known.preset(tmp_path, NOISY), "--size", "32")
    Image.radial_gradient("L").save(photo := tmp_path / "kuvä 100%.png")
    (broken := tmp_path / "broken.png").write_bytes(photo.read_bytes()[:90])
    drop(window, broken)
    window.complained("broken.png is damaged")
    assert not stills.read_state(window.save()).pictures
    drop(window, photo)
    window.printed("Opened kuvä 100%.png")
    assert list(stills.read_state(window.save()).pictures) == ["a"]
    drop(window, photo, broken)
    window.printed("2 files were dropped")
    window.in_modes("files")
    drop(window, SAMPLES / "lenia.json")
    window.in_modes("patterns")


def test_a_file_is_found_by_its_place_and_its_thumbnail_and_is_then_recent(launch, tmp_path, pictures):
    window = launch(known.preset(tmp_path, NOISY), "--size", "32")
    window.press("o")
    window.click_on("place Pictures")
    assert "place Videos" not in window.inspect()["boxes"]
    window.wait(lambda: all(len(cells_of(window, each)) > 5000 for each in COLOURS.values()), "thumbnails")
    window.click(*cells_of(window, COLOURS["green"]).mean(axis=0)[::-1])
    window.printed("Opened green.png")
    window.in_modes()
    window.press("o")
    window.click_on("place Recent")
    window.wait(lambda: is_lit(window, "Recent"), "the recent files")
    window.wait(
        lambda: [len(cells_of(window, each)) > 5000 for each in COLOURS.values()] == [0, 1, 0], "green"
    )
    window.typing_in("search")
    window.press("Return")
    window.printed("Opened green.png", 2)


def test_the_keyboard_alone_reaches_any_file(launch, tmp_path, pictures):
    window = launch(known.preset(tmp_path, NOISY), "--size", "32")
    window.press("o")
    window.typing_in("search")
    window.type("/nowhere/")
    for place in ("Recent", "Home", "Pictures"):
        window.typing_in("search")
        window.press("Tab")
        window.wait(lambda: is_lit(window, place), place)  # noqa: B023 - it is called at once
    assert window.inspect()["typing"] == {"search": ""}
    window.press("BackSpace")
    window.wait(lambda: is_lit(window, "Home"), "the folder above")
    window.press("Return")
    window.wait(lambda: is_lit(window, "Pictures"), "its only folder")
    window.typing_in("search")
    window.press("Right", "Right", "Left", "Return")
    window.printed("Opened green.png")


@small
def test_a_path_is_pasted(launch, tmp_path, pictures):
    window = launch(known.preset(tmp_path, NOISY), "--size", "32")
    window.press("o")
    window.typing_in("search")
    window.type("~/Pictures/red.png")
    for keys, left in ((("a", "x"), ""), (("v",), "~/Pictures/red.png")):
        with window.holding("ctrl"):
            window.press(*keys)
            window.wait(lambda: window.inspect()["typing"] == {"search": left}, "the clipboard")  # noqa: B023
    window.press("Return")
    window.printed("Opened red.png")
