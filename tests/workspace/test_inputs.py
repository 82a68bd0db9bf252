"""A preset's files come with it however it is loaded, and what the user gives in their place stays."""

import numpy as np
import pytest
from PIL import Image

from playground import PlaygroundError, Simulation
from playground.engine import commands
from playground.media import images
from playground.workspace import feeding, thumbnails
from tests.ui import known
from tests.workspace.driver import OpenWorkspace
from tests.workspace.test_editing import saved_as

TEXT = """format = 1
size = "24x16"
step = "c = photo * W"
[inputs]
photo = { kind = "picture" }
W = { kind = "array", file = "data/w.npy" }
[fields]
c = "[0, W[1], 0]"
g = "0"
"""
PHOTO = np.random.default_rng(0).integers(0, 256, (64, 96, 3), np.uint8)


def write_look(tmp_path):
    (folder := tmp_path / "look" / "data").mkdir(parents=True)
    np.save(folder / "w.npy", [0.5, 1, 0.25])
    Image.fromarray(PHOTO).save(tmp_path / "photo.png")
    return known.preset(folder.parent, TEXT)


@pytest.fixture
def file(tmp_path):
    return write_look(tmp_path)


class InputWindow(OpenWorkspace):
    def there_and_back(self):
        self.go(1, -1)

    def feed(self, path, chosen=None):
        self.apply(*feeding.arrays(path, self.running, chosen, self.switcher.originals).commands)

    @property
    def weights(self):
        return self.running.inputs["W"].tolist()


def test_a_presets_own_files_are_read_again_and_a_given_photo_stays(file, tmp_path):
    with InputWindow(file, inputs={"photo": tmp_path / "photo.png"}) as window:
        photo = window.running.inputs["photo"]
        np.save(file.parent / "data/w.npy", [1, 2, 3])
        window.there_and_back()
        assert window.weights == [1, 2, 3]
        np.testing.assert_array_equal(window.running.inputs["photo"], photo)


def test_what_was_given_in_place_of_a_file_stays_until_the_defaults_are_asked_for(file):
    with InputWindow(file, inputs={"W": [7, 8, 9]}) as window:
        window.there_and_back()
        assert window.weights == [7, 8, 9]
        window.do(window.switcher.restore_defaults)
        assert window.weights == [0.5, 1, 0.25]


def test_a_new_size_is_fitted_from_the_original(file, tmp_path):
    photo = tmp_path / "photo.png"
    with InputWindow(file, inputs={"photo": photo}, pictures={"c": photo, "g": photo}) as window:
        window.do(window.switcher.resize, (8, 8))
        window.there_and_back()
        window.do(window.switcher.resize, (64, 96))
        np.testing.assert_array_equal(window.running.inputs["photo"], images.read_colour(photo))
        np.testing.assert_array_equal(window.running.pictures["c"], images.read_colour(photo))
        np.testing.assert_array_equal(window.running.pictures["g"], images.read_image(photo))
        titles = list(map(window.opener.title_of, window.opener.removals()))
        assert titles == ["photo.png", "photo.png (start of c)", "photo.png (start of g)"]
        window.do(window.opener.open, photo.rename(photo.with_stem("cat")))
        assert window.opener.title_of("input photo") == "cat.png"


def test_an_edit_reads_the_file_that_it_names_but_none_outside_the_folder(file, tmp_path):
    for folder in (file.parent, tmp_path):
        np.save(folder / "other.npy", [4, 5, 6])
    with InputWindow(file) as window:
        window.do(window.editing.edit, TEXT.replace("photo * W", "photo + W"))
        assert (window.editing.problem, window.weights) == (None, [0.5, 1, 0.25])
        window.do(window.editing.edit, TEXT.replace("data/w", "../other"))
        assert "outside the preset's folder" in str(window.editing.problem)
        window.do(window.editing.edit, TEXT.replace("data/w", "other"))
        assert (window.editing.problem, window.weights) == (None, [4, 5, 6])


def test_a_watched_file_that_is_saved_again_reads_its_files_again(file):
    with InputWindow(file) as window:
        np.save(file.parent / "data/w.npy", [1, 2, 3])
        saved_as(file, TEXT.encode())
        for _ in range(2):
            window.do(window.editing.poll, bool)
        assert window.weights == [1, 2, 3]


def test_a_saved_frame_has_its_own_copies_and_no_folder(file, tmp_path):
    Simulation(file, backend="cpu").save(frame := file.with_suffix(".png"))
    np.save(file.parent / "other.npy", [4, 5, 6])
    np.save(file.parent / "data/w.npy", [1, 2, 3])
    with InputWindow(frame) as window:
        window.there_and_back()
        window.do(window.switcher.restore_defaults)
        window.do(window.editing.edit, TEXT.replace("data/w", "other"))
        assert "no folder" in str(window.editing.problem)
        assert window.weights == [0.5, 1, 0.25]


@pytest.mark.parametrize(
    "photo", ['photo = { kind = "picture" }', 'photo = "picture"', 'photo.kind = "picture"']
)
def test_my_preset_takes_its_inputs_along(file, tmp_path, photo):
    file.write_text(TEXT.replace('photo = { kind = "picture" }', photo))
    with InputWindow(file, inputs={"photo": tmp_path / "photo.png"}) as window:
        window.do(window.saver.save_as, "Mine")
        assert (window.running.file, window.weights) == ("mine.toml", [0.5, 1, 0.25])
    (file.parent / "data/w.npy").unlink()
    (tmp_path / "photo.png").unlink()
    with InputWindow("direct", shape=(64, 96)) as window:
        window.do(window.switcher.open_named, "mine")
        assert window.weights == [0.5, 1, 0.25]
        np.testing.assert_allclose(window.running.inputs["photo"], PHOTO / 255, atol=1e-6)


def test_a_thumbnail_is_drawn_with_the_presets_files(file):
    text = TEXT.replace("photo * W", "0 * photo + W")
    assert (np.asarray(thumbnails.render(text, file)) == (128, 255, 64)).all()


def test_arrays_go_to_the_fields_and_inputs_of_their_names_unscaled(file, tmp_path):
    values = np.random.default_rng(1).normal(0, 50, (10, 12, 3)).astype(np.float32)
    np.savez(tmp_path / "all.npz", c=values, W=[3, 2, 1], notes=[0])
    np.save(tmp_path / "trained.npy", [9, 9, 9])
    np.savez(tmp_path / "strange.npz", p=[1], q=[2])
    with InputWindow(file) as window:
        window.feed(tmp_path / "all.npz")
        np.testing.assert_array_equal(window.ask(lambda engine: engine.field("c")), values)
        window.apply(commands.SetColors("g", "bone"))
        window.feed(tmp_path / "trained.npy")
        assert (window.weights, window.running.colors) == ([9, 9, 9], {"g": "bone"})
        np.testing.assert_array_equal(window.ask(lambda engine: engine.field("c")), values)
        with pytest.raises(PlaygroundError, match="holds p, q, and known has no field or input"):
            window.feed(tmp_path / "strange.npz")
        with pytest.raises(PlaygroundError, match="field 'g' has the shape"):
            window.feed(tmp_path / "trained.npy", "g")
