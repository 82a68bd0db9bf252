"""Save and Save as: what they write, where, and what they ask first."""

import tomllib

import numpy as np
import pytest
from PIL import Image

from playground import PlaygroundError, Simulation, resources
from playground.engine.commands import Bind, SetColors, SetField, SetFinish, SetParams, SetSpeed
from playground.engine.engine import Engine
from playground.formats import drafts, presets, sources
from playground.workspace import thumbnails
from tests.workspace.driver import OpenWorkspace

TEXT = """format = 1
title = "Fader"
order = 3
size = "24x16"
step = "a = a * k"  # a comment to keep
[fields]
a = "noise()"
[params]
k = 1
"""


class Window(OpenWorkspace):
    def __init__(self, source, **options):
        super().__init__(source, **options)
        self.questions = []
        self.saver.ask = self.questions.append

    def save(self, title=None):
        self.do(*((self.saver.save_as, title) if title else (self.saver.save,)))


def names_in(folder):
    return sorted(path.name for path in folder.glob("*.toml"))


@pytest.fixture
def file(tmp_path):
    (path := tmp_path / "fader.toml").write_text(TEXT)
    return path


@pytest.fixture
def window(file):
    with Window(file) as window:
        yield window


def test_a_built_in_preset_asks_for_a_name_once_and_saving_twice_makes_one_preset():
    with Window("direct", shape=(16, 24)) as window:
        assert not window.saver.unsaved
        window.save()
        assert [each.title for each in window.questions] == [
            "My Direct"
        ] and not presets.user_folder().exists()
        window.save("Calm")
        window.apply(SetParams({"coupling": 0.25}))
        window.save()
        assert len(window.questions) == 1 and not window.saver.unsaved
    assert names_in(presets.user_folder()) == ["calm.toml"] and not presets.bin_folder().exists()
    assert Simulation("Calm", backend="cpu").params["coupling"] == 0.25


@pytest.mark.parametrize(
    "change",
    [
        SetParams({"k": 2}),
        SetFinish({"bloom": 0.5}),
        Bind("k", "sin(t)"),
        SetColors("a", "bone"),
        SetSpeed(7),
    ],
)
def test_a_change_is_marked_until_it_is_saved(window, change):
    assert not window.saver.unsaved
    window.apply(change)
    assert window.saver.unsaved
    window.save()
    assert not window.saver.unsaved


def test_a_file_from_elsewhere_is_saved_in_place_with_its_comments_and_line_endings(file):
    file.write_bytes(TEXT.replace("\n", "\r\n").encode())
    with Window(file) as window:
        window.editing.type(TEXT.replace("a * k", "a / k"))
        assert window.saver.unsaved
        window.client.send(SetParams({"k": 2}))
        window.save()
        assert window.editing.path == file and not window.editing.edited
    wanted = TEXT.replace("a * k", "a / k").replace("k = 1", "k = 2.0")
    assert file.read_bytes() == wanted.replace("\n", "\r\n").encode()
    assert presets.read(presets.bin_folder() / file.name) == TEXT and not presets.user_folder().exists()


def test_a_file_that_was_changed_outside_is_replaced_only_when_asked_to(window, file):
    window.apply(SetParams({"k": 2}))
    file.write_text(theirs := TEXT + "# theirs\n")
    window.save()
    assert "changed outside" in window.questions[0].obstacle and file.read_text() == theirs
    window.do(window.questions[0].replace)
    assert "k = 2" in file.read_text() and (presets.bin_folder() / file.name).read_text() == theirs


def test_a_name_that_is_taken_is_replaced_only_when_asked_to(window):
    taken = presets.save("Calm", TEXT + "# older\n").path
    window.save("CALM")
    assert "already" in window.questions[0].obstacle and "older" in taken.read_text()
    window.do(window.questions[0].replace)
    assert names_in(presets.user_folder()) == ["calm.toml"] and "older" not in taken.read_text()
    assert "older" in (presets.bin_folder() / "calm.toml").read_text()


def test_the_thumbnail_is_the_picture_that_was_saved_and_outlasts_a_rename(window):
    window.apply(SetField("a", np.ones((16, 24))))
    window.save("Calm")
    window.do(window.user_presets.rename, presets.find("Calm"), "Still")
    thumbnail = thumbnails.load(thumbnails.place(presets.find("Still").text))
    assert (np.asarray(thumbnail) == window.ask(Engine.frame)[0, 0]).all()


def test_a_save_waits_for_a_look_that_is_on_its_way(window):
    window.save("Calm")
    window.layers.add_text("Hi", sent=window.saver.save)
    window.settle()
    assert "Hi" in presets.find("Calm").text and not window.questions


def test_typing_on_does_not_cancel_a_save(window, file):
    window.editing.type(TEXT + "# one\n")
    apply = window.editing.apply

    def typed_over(then):
        apply(then)
        window.editing.apply = apply
        window.editing.type(TEXT + "# two\n")

    window.editing.apply = typed_over
    window.save()
    assert file.read_text() == TEXT + "# two\n"


def test_a_text_with_a_mistake_is_not_saved(window, file):
    window.editing.type(TEXT.replace("* k", "* kk"))
    with pytest.raises(PlaygroundError, match="Not saved"):
        window.save()
    assert file.read_text() == TEXT


def test_layers_that_are_added_to_my_preset_are_saved_in_it_with_their_files(window, tmp_path):
    Image.new("RGBA", (8, 8), (255, 0, 0, 128)).save(logo := tmp_path / "logo.png")
    window.save("Calm")
    window.do(window.layers.add_file, logo)
    window.save()
    window.do(window.layers.add_text, "Hi")
    window.do(window.layers.set_file, resources.FONTS / "code.ttf")
    assert window.saver.unsaved
    window.save()
    logo.unlink()
    assert not window.questions and not window.saver.unsaved
    assert (names_in(presets.user_folder()), window.running.preset.title) == (["calm.toml"], "Calm")
    saved = Engine(sources.open_source("Calm"), "cpu")
    np.testing.assert_array_equal(saved.frame(), window.ask(Engine.frame))


def test_a_loop_from_elsewhere_is_not_turned_into_a_stack(window, file):
    window.do(window.layers.add_text, "Hi")
    window.save()
    assert window.questions and file.read_text() == TEXT


def test_a_stack_from_elsewhere_goes_on_naming_its_files(file, tmp_path):
    Image.new("RGB", (8, 8), "red").save(tmp_path / "logo.png")
    text = 'format = 1\n[layers.low]\npreset = "fader.toml"\n[layers.logo]\npicture = "logo.png"  # ours\n'
    (stack := tmp_path / "both.toml").write_text(text)
    with Window(stack) as window:
        window.apply(SetParams({"logo.x": 0.5}))
        window.save()
        assert not window.saver.unsaved and window.editing.path == stack
    assert stack.read_text() == text + "x = 0.5\n" and not (tmp_path / "inputs").exists()


@pytest.mark.parametrize("entry", presets.starters(), ids=lambda entry: entry.name)
def test_a_starting_loop_is_short_and_shows_a_moving_picture(entry):
    sim = Simulation(entry.path, (90, 160), backend="cpu")
    sim.step(200)
    first = sim.frame().astype(float)
    sim.step(30)
    assert first.std(axis=(0, 1)).max() > 5 and np.abs(sim.frame() - first).mean() > 0.2
    assert len(tomllib.loads(entry.text)["step"].splitlines()) <= 5 and entry not in presets.listing()


def test_new_starts_from_the_loop_as_it_is_written(window):
    waves = presets.starters()[0]
    window.do(window.switcher.start_new, waves)
    window.apply(SetParams({"swirl": 1}))
    window.do(window.switcher.start_new, waves)
    window.save()
    assert window.running.params["swirl"] != 1 and window.questions[0].title == "My Waves"


def test_a_stack_keeps_its_name_and_its_file_when_its_layers_move(file, tmp_path):
    text = 'format = 1\n[layers.low]\npreset = "fader.toml"\n[layers.words]\ntext = "Hi"\n'
    (stack := tmp_path / "mv.toml").write_text(text)
    with Window(stack) as window:
        window.do(window.layers.move, -1)
        assert window.running.file == "mv.toml" and window.saver.unsaved
        window.go("direct")
        window.do(window.looks.undo)
        window.save()
        assert not window.questions and not window.saver.unsaved
    assert list(tomllib.loads(stack.read_text())["layers"]) == ["words", "low"] and not drafts.load_all()


def test_layers_that_are_left_come_back_by_undo_and_are_saved_in_my_preset(window):
    window.save("Calm")
    window.do(window.layers.add_text, "Hi")
    assert not drafts.load_all()
    window.do(window.switcher.start_new, presets.starters()[0])
    assert "is not saved. <undo> brings it back" in window.message
    window.do(window.looks.undo)
    window.save()
    assert not window.questions and "Hi" in presets.find("Calm").text and not drafts.load_all()


@pytest.mark.parametrize("ways", [(), ("direct",)])
def test_unsaved_layers_outlive_the_window_with_their_pictures_and_sliders(file, tmp_path, ways):
    Image.new("RGBA", (8, 8), (255, 0, 0, 128)).save(logo := tmp_path / "logo.png")
    with Window(file) as window:
        window.do(window.layers.add_file, logo)
        window.apply(SetParams({"logo.x": 0.5}))
        picture = window.ask(Engine.frame)
        window.go(*ways)
    logo.unlink()
    with Window("direct", shape=(16, 24)) as window:
        assert window.editing.left_over
        window.do(window.editing.restore_left_over)
        assert window.running.params["logo.x"] == 0.5 and not window.editing.left_over
        np.testing.assert_array_equal(window.ask(Engine.frame), picture)


@pytest.mark.parametrize("ending", ["", "unfinished"])
def test_unsaved_text_outlives_the_window_with_its_sliders_and_its_file(file, ending):
    text = TEXT.replace("a * k", "a * k * j") + "j = 1\n"
    with Window(file) as window:
        window.do(window.editing.edit, text)
        window.apply(SetParams({"j": 0.5}))
        window.do(window.editing.edit, text + ending)
        window.go("direct")
        assert "Fader is not saved" in window.message
    with Window("direct", shape=(16, 24)) as window:
        window.do(window.editing.restore_draft)
        assert (window.editing.text, window.running.params["j"]) == (text + ending, 0.5)
        assert window.saver.target == file


def test_a_look_with_only_moved_sliders_leaves_no_draft(window):
    window.apply(SetParams({"k": 2}))
    window.go("direct")
    assert not drafts.load_all()


def test_deleting_the_running_preset_marks_it_unsaved(window):
    window.save("Calm")
    for mend in (window.looks.undo, window.saver.save):
        window.do(window.user_presets.delete, presets.find("Calm"))
        assert window.saver.unsaved
        window.do(mend)
        assert not window.saver.unsaved and presets.find("Calm")
