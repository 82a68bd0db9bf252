"""Undo and Redo: what is a step, what comes back, and how much is kept."""

import numpy as np
import pytest

from playground import PlaygroundError
from playground.core.transforms.painting import Stroke
from playground.engine import commands
from playground.engine.engine import Engine
from playground.formats import presets
from playground.live.osc import Message
from playground.workspace import undo_stack
from playground.workspace.actions import Action
from tests.workspace.driver import OpenWorkspace

TEXT = """format = 1
title = "Fader"
size = "24x16"
step = "a = a * k + j"
[fields]
a = "noise()"
[params]
k = { value = 0.5, max = 1 }
j = 0
"""
BRUSH = commands.Brush("a", (3, 3), (9, 9), 3, 5)
STROKE = Stroke("a", "ring", (0, 0), (0.2, 0), 0.1, 0, 1)


class Window(OpenWorkspace):
    def send(self, command):
        self.do(self.client.send, command)

    def undo(self):
        self.do(self.looks.undo)
        return self.message

    def redo(self):
        self.do(self.looks.redo)
        return self.message

    def hear(self, address, *values):
        self.controllers._cues.hear(Message(address, list(values)))
        self.frame()
        self.settle()

    @property
    def everything(self):
        now, state = self.running, self.ask(Engine.state)
        fields = {name: np.asarray(each).tobytes() for name, each in state.fields.items()}
        names = ("file", "shape", "seed", "speed", "params", "finish", "bindings", "colors", "strokes")
        scenes = [scene.state for scene in self.show.scenes]
        return [getattr(now, name) for name in names], now.preset.text, state.step, fields, scenes


@pytest.fixture
def window(tmp_path):
    (path := tmp_path / "fader.toml").write_text(TEXT)
    with Window(path, folder=tmp_path) as window:
        window.do(window.client.step, 2)
        yield window


def test_every_kind_of_change_is_undone_and_redone_in_order(window):
    show = window.show
    changes = {
        "the change to k": lambda: window.client.adjust(commands.SetParams({"k": 0.75})),
        "the binding of j": lambda: window.client.send(commands.Bind("j", "sin(t)")),
        "the brush stroke": lambda: window.client.send(BRUSH),
        "the spectrum painting": lambda: window.client.send(commands.PaintMask(STROKE)),
        "storing the scene Fader": show.store,
        "the mutation": window.mutator.mutate,
        "the change to bloom": lambda: window.client.adjust(commands.SetFinish({"bloom": 0.5})),
        "the colour map": lambda: window.client.send(commands.SetColors("a", "bone")),
        "replacing the scene Fader": lambda: show.store(show.scenes[0].state),
        "the edit of the text": lambda: window.editing.edit(TEXT.replace("+ j", "- j")),
        "the change of size": lambda: window.switcher.resize((20, 20)),
        "the reset": lambda: window.switcher.reset(7),
        "adding the layer text": lambda: window.layers.add_text("Hi"),
        "deleting the scene Fader": lambda: show.delete(show.scenes[0].state),
        "going to Direct": lambda: window.switcher.open_named("direct"),
    }
    seen = [window.everything]
    for change in changes.values():
        window.do(change)
        seen.append(window.everything)
    for _ in range(2):
        for label, before in reversed(list(zip(changes, seen, strict=False))):
            assert (window.undo(), window.everything) == (f"Undid {label}", before)
        assert window.undo() == "There is nothing to undo"
        for label, after in zip(changes, seen[1:], strict=True):
            assert (window.redo(), window.everything) == (f"Redid {label}", after)
        assert window.redo() == "There is nothing to redo"


def test_a_drag_is_one_step_and_undoing_it_leaves_the_picture_running(window):
    window.services.undo.held = True
    for value in (0.6, 0.7, 0.8):
        window.client.adjust(commands.SetParams({"k": value}))
        window.frame(5)
    window.do(window.client.step, 3)
    window.undo()
    assert (window.running.params["k"], window.client.snapshot.step) == (0.5, 5)
    assert window.undo() == "There is nothing to undo"


def test_a_new_change_ends_what_could_be_redone(window):
    window.send(commands.SetParams({"k": 1}))
    window.undo()
    window.send(commands.SetParams({"j": 1}))
    assert window.redo() == "There is nothing to redo"


def test_a_refused_change_is_no_step(window):
    window.do(window.editing.edit, TEXT + '[fields.b]\nstart = "log(0 * a)"')
    assert window.editing.problem and window.undo() == "There is nothing to undo"


def test_what_a_controller_does_is_no_step_and_stays(window):
    window.send(BRUSH)
    window.send(commands.SetParams({"k": 1}))
    window.hear("/param/j", 0.25)
    assert [window.undo(), window.undo()] == ["Undid the change to k", "Undid the brush stroke"]
    assert window.running.params == {"k": 0.5, "j": 0.25}
    window.actions.add([Action("next_preset", "", lambda: window.switcher.open_named("direct"))])
    window.hear("/action/next_preset")
    assert (window.running.file, window.undo()) == ("direct.toml", "There is nothing to undo")
    window.send(commands.SetSpeed(3))
    assert window.undo() == "Undid the change of pace"


def test_a_mutation_is_picked_out_by_its_own_key_even_if_a_controller_made_it(window):
    window.actions.add([Action("mutate", "", window.mutator.mutate)])
    window.do(window.mutator.mutate)
    once = window.running.params
    window.hear("/action/mutate")
    window.send(commands.SetSpeed(3))
    window.do(window.mutator.undo)
    assert (window.running.params, window.running.speed) == (once, 3)
    assert [window.undo(), window.undo()] == ["Undid the change of pace", "Undid the mutation"]
    window.do(window.mutator.undo)
    assert window.message == "There is no mutation to undo"


def test_a_scene_that_its_timer_brings_on_is_no_step(window):
    show = window.show
    for k in (0.25, 1):
        window.send(commands.SetParams({"k": k}))
        window.do(show.store)
    show.change(show.scenes[1].state, trigger="seconds", length=0.1)
    steps = list(window.services.undo.done)
    show.run(True)
    window.client.pause(False)
    window.until(lambda: window.running.params["k"] == 0.25)
    assert window.services.undo.done == steps


def test_saving_is_no_step_and_earlier_steps_are_undone_in_the_saved_preset(window):
    window.do(window.editing.edit, TEXT.replace("+ j", "- j"))
    window.send(BRUSH)
    window.send(commands.SetParams({"k": 1}))
    window.do(window.saver.save_as, "Calm")
    assert [window.undo() for _ in range(3)][::2] == ["Undid the change to k", "Undid the edit of the text"]
    assert (window.running.file, window.running.params["k"], window.saver.unsaved) == ("calm.toml", 0.5, True)
    window.do(window.saver.save)
    assert "+ j" in presets.find("calm").text and presets.find("calm").title == "Calm"


def test_the_oldest_pictures_go_when_memory_is_short_and_presets_still_come_back(window, monkeypatch):
    monkeypatch.setattr(undo_stack, "BUDGET", budget := 3 * 24 * 16 * 4)
    window.do(window.editing.edit, TEXT.replace("+ j", "- j"))
    for _ in range(8):
        window.send(BRUSH)
        assert 0 < window.services.undo.nbytes <= budget
    assert [window.undo() for _ in range(3)] == ["Undid the brush stroke"] * 3
    assert "The picture starts again" in window.undo() and window.running.preset.text == TEXT
    assert window.services.undo.nbytes <= budget


def test_a_mask_that_came_in_a_file_is_undone_too(window):
    with window.services.undo.ignoring():
        window.apply(commands.PaintMask(STROKE))
    assert (window.undo(), window.running.strokes) == ("Undid the spectrum painting", ())
    assert (window.redo(), window.running.strokes) == ("Redid the spectrum painting", (STROKE,))


def test_a_deleted_preset_waits_in_the_bin_and_comes_back(window):
    entry = presets.save("Fader", TEXT)
    window.do(window.user_presets.delete, entry)
    assert not entry.path.exists() and (presets.bin_folder() / "fader.toml").read_text() == TEXT
    assert window.undo() == "Undid deleting Fader" and entry.text == TEXT
    window.redo()
    newer = presets.save("Fader", TEXT + "# newer\n")
    window.undo()
    assert "newer" in newer.text and presets.find("fader-2").text == TEXT


def test_the_running_preset_is_renamed_with_its_unsaved_changes(window):
    window.do(window.saver.save_as, "Calm")
    window.do(window.editing.edit, window.editing.text.replace("+ j", "- j"))
    window.do(window.user_presets.rename, presets.find("Calm"), "Still water")
    assert (window.running.file, window.saver.unsaved) == ("still-water.toml", True)
    window.do(window.saver.save)
    assert [path.name for path in presets.user_folder().iterdir()] == ["still-water.toml"]
    assert "- j" in presets.find("Still water").text
    assert window.undo() == "Undid renaming Calm"
    assert (window.running.file, window.running.preset.title, window.saver.unsaved) == (
        "calm.toml",
        "Calm",
        False,
    )


def test_a_rename_or_a_deletion_that_would_harm_another_preset_is_refused(window):
    fader, calm = presets.save("Fader", TEXT), presets.save("Calm", presets.retitled(TEXT, "Calm"))
    with pytest.raises(PlaygroundError, match="named Fader already"):
        window.do(window.user_presets.rename, calm, "fader")
    (presets.user_folder() / "both.toml").write_text('format = 1\n[layers]\nlow = "fader"\n')
    with pytest.raises(PlaygroundError, match=r"both\.toml names it"):
        window.do(window.user_presets.delete, fader)
    assert fader.text == TEXT and calm.path.exists()
