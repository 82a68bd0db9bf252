"""Photos and arrays are opened, kept and taken away with real keys."""

import numpy as np
import pytest

from playground.formats import presets, stills
from tests.ui.harness import small
from tests.ui.test_files import open_file
from tests.workspace.driver import OpenWorkspace
from tests.workspace.test_inputs import PHOTO, TEXT, write_look


@pytest.fixture
def file(tmp_path):
    return write_look(tmp_path)


def test_a_photo_is_opened_kept_and_taken_away_with_keys(launch, file, tmp_path):
    window = launch(file, "--size", "96x64")
    assert "remove input photo" not in window.inspect()["boxes"]
    open_file(window, tmp_path / "photo.png")
    window.printed("Opened photo.png as the input photo")
    window.press("Down", "Up", "Right")
    np.testing.assert_allclose(
        stills.read_state(window.save()).fields["c"], PHOTO / 255 * [0.5, 1, 0.25], atol=1e-6
    )
    window.press("7")
    window.choose("source", "Your picture")
    window.wait(lambda: "Your picture" in window.inspect()["titles"])
    window.press("shift+o")
    assert list(stills.read_state(window.save()).inputs) == ["W"]


def test_a_colour_field_can_start_from_the_photo_instead(launch, file, tmp_path):
    window = launch(file, "--size", "96x64")
    window.press("o")
    window.choose("open into", "field c", spacing=6)
    window.click_on("search")
    window.typing_in("search")
    window.type(str(tmp_path / "photo.png"))
    window.press("Return")
    window.printed("starting image of field c")
    np.testing.assert_allclose(stills.read_state(window.save()).pictures["c"], PHOTO / 255, atol=1e-6)
    window.click_on("remove start of c")
    window.wait(lambda: not stills.read_state(window.save()).pictures)


@small
def test_a_draft_finds_its_files_in_another_window(launch, file):
    with OpenWorkspace(file) as window:
        window.do(window.editing.edit, edited := TEXT.replace("photo * W", "photo + W"))
    window = launch(presets.DEFAULT, "--size", "32")
    window.printed("restores your unsaved draft")
    window.press("shift+e")
    window.wait(lambda: stills.read_state(window.save()).preset_text == edited)
    assert stills.read_state(window.save()).inputs["W"].tolist() == [0.5, 1, 0.25]


@small
def test_a_photo_carries_from_mode_to_mode_and_comes_back_with_them(launch, file, tmp_path):
    window = launch(tmp_path / "photo.png", "--size", "96x64")
    window.press("1", "Up", "Down", "2")
    state = stills.read_state(window.save())
    assert state.preset_file == "cross.toml"
    np.testing.assert_allclose(state.inputs["photo"], PHOTO / 255, atol=1e-6)
    window.press("shift+o", "5")
    assert not stills.read_state(window.save()).inputs
