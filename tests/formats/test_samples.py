"""One file of each stored format, never to be made again: every release must open them."""

import shutil

import numpy as np
import pytest

from playground import Simulation, sweep
from playground.api import opening
from playground.formats import bookmarks, drafts, recents, tunings
from playground.formats.sources import open_source
from playground.formats.state import Stroke
from playground.timeline.takes import Player
from tests.loops import SAMPLES, listen


def test_preset_format_1(backend):
    sim = Simulation(SAMPLES / "preset-1.toml", backend=backend)
    sim.step(3)
    np.testing.assert_allclose(sim.fields["a"], np.broadcast_to(np.arange(12) / 8, (8, 12)))


def test_frame_format_1(backend):
    state = open_source(SAMPLES / "frame-1.png")
    assert (state.shape, state.seed, state.step, state.view) == ((8, 12), 3, 5, "z")
    assert state.params == {"coupling": 0.75, "noise": 0.05, "filter": 1}
    assert state.strokes == (Stroke("a", "ring", (0.1, 0), (0.15, 0), 0.02, 0, 1),)
    assert (state.colors, list(state.pictures)) == ({"a": ("black", "#ff8800")}, ["a"])
    sim = Simulation(SAMPLES / "frame-1.png", backend=backend)
    with np.load(SAMPLES / "fields.npz") as fields:
        assert all((sim.fields[name] == fields[name]).all() for name in ("a", "z"))
    sim.step()
    assert sim.steps == 6


@pytest.mark.parametrize("name", ["performance-2.take", "performance-1.journal"])
def test_take_format_2_and_journal_format_1(backend, name):
    """Both were broken off three steps after their last keyframe."""
    engine = opening.start(SAMPLES / name, backend)
    engine.advance(engine.observer(Player).take.steps)
    assert (engine.shape, engine.step, engine.params["noise"], engine.observers) == ((8, 12), 7, 0.5, [])


def test_draft_format_1():
    draft = drafts.read(SAMPLES / "draft-1.json")
    assert (draft.file, draft.written) == ("größer.toml", 1798272000.5)
    assert draft.text == draft.base.replace("a + 1", "a + (")


def test_take_format_1(backend):
    engine, given = opening.start(SAMPLES / "performance-1.take", backend), []
    listen(engine, lambda command: given.append(type(command).__name__))
    engine.advance(engine.observer(Player).take.steps)
    assert [name for name in given if name not in ("Restore", "SetSpeed")] == [
        "SetParams", "Brush", "PaintMask", "SetColors", "LoadPreset",
        "Reset", "UndoMask", "Resize", "SetView", "ClearMask",
    ]  # fmt: skip
    assert (engine.shape, engine.seed, engine.step, engine.view().name) == ((8, 10), 7, 6, "z")


def colour_after(steps):
    row, col = np.indices((8, 12))
    return np.dstack([col, row, np.ones_like(row)]) + steps


def test_frame_format_1_with_vectors_colours_and_inputs(backend):
    sim = Simulation(SAMPLES / "colour-1.png", backend=backend)
    assert dict(sim.params) == {"tint": (1, 0.5, 0.25), "lit": 0}
    assert sim.inputs["gains"].tolist() == [2, 4, 8]
    sim.step()
    np.testing.assert_allclose(sim.fields["c"], colour_after(3), atol=1e-6)


def test_fields_with_their_state_in_format_1(backend):
    sim = Simulation(SAMPLES / "colour-1.npz", backend=backend)
    assert (sim.steps, sim.params["tint"]) == (2, (1, 0.5, 0.25))
    np.testing.assert_allclose(sim.fields["c"], colour_after(2), atol=1e-6)


def test_frame_format_2_with_packed_fields_and_a_finish(backend):
    state = open_source(SAMPLES / "frame-2.png")
    row, col = np.indices((24, 32))
    assert (state.fields["a"] == 1024 + row * col).all()
    assert (state.fields["z"] == col - 1j * row).all()
    assert (state.fields["c"] == np.dstack([col, row, -col])).all()
    assert (state.step, state.finish["bloom"]) == (2, 0.25)
    assert Simulation(SAMPLES / "frame-2.png", backend=backend).frame().shape == (24, 32, 3)


def test_frame_format_3_in_a_fade_within_a_fade():
    state = open_source(SAMPLES / "frame-3.png")
    middle = state.live.outgoing.state
    assert [each.params["keep"] for each in (state, middle, middle.live.outgoing.state)] == [0.75, 0.25, 0.5]
    np.testing.assert_array_equal(state.fields["a"][0], 0.75**2 * np.arange(12))


def test_frame_format_3_of_a_stack_with_a_picture_and_text():
    sim = Simulation(SAMPLES / "stack-3.png", backend="cpu")
    assert (sim.steps, sim.params["logo.scale"]) == (3, 0.5)
    assert (sim.fields["ground.a"] == 0.375).all()
    assert (sim.inputs["logo.picture"] == (255, 0, 0, 128)).all()
    assert sim.frame()[0, 0].tolist() == [96, 96, 96]


def test_npz_format_3_with_inputs():
    sim = Simulation(SAMPLES / "colour-3.npz", backend="cpu")
    assert (sim.steps, sim.inputs["gains"].tolist()) == (3, [2, 4, 8])
    np.testing.assert_allclose(sim.fields["c"], colour_after(3), atol=1e-6)


def test_tuning_format_1():
    state = tunings.read(SAMPLES / "ramp-1.tuning").state
    assert (state.preset.name, state.params, state.fields) == ("preset-1", {"keep": 0.25}, {})


def test_bookmarks_format_1():
    marks = bookmarks.read(SAMPLES / "bookmarks-1.png")
    assert marks.set_list == bookmarks.SetBookmark("/shows/show.set", 2, True)
    assert marks.videos == {
        "photo": bookmarks.VideoBookmark("a.mp4", "/films/a.mp4", (1, "photo"), 12, False)
    }


def test_recent_files_format_1():
    assert [each.as_posix() for each in recents.read(SAMPLES / "recent-1.json")] == [
        "/shows/show.set",
        "/pictures/kuvä.jpg",
    ]


def test_a_checkpoint_of_release_1_is_resumed(tmp_path, caplog):
    kept = shutil.copy(SAMPLES / "sweep-1-ramp.checkpoint", tmp_path)
    table = sweep(
        SAMPLES / "preset-1.toml", vary={"keep": [0.5, 0.25]}, steps=2, measures={"top": "max(a)"},
        backend="cpu", checkpoint=kept,
    )  # fmt: skip
    assert table["top"].tolist() == [11 / 4, 11 / 16]
    assert "2 of 2 members are done" in caplog.text


def test_frame_format_3_in_float64():
    sim = Simulation(SAMPLES / "double-3.png", backend="cpu")
    assert (sim.dtype, sim.steps, sim.inputs["v"]) == (np.float64, 2, 1 / 3)
    assert (sim.fields["a"] == 2 / 3).all()
