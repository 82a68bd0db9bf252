"""The workspace's parts, driven by their own methods, with no window."""

import threading

import numpy as np
import pytest
from PIL import Image

from playground import PlaygroundError, Simulation
from playground.api.opening import start
from playground.engine import commands
from playground.formats import sets, stills
from playground.formats.takes import Take
from playground.workspace import autosave
from playground.workspace.modes import Mode
from playground.workspace.workspace import Workspace
from tests.ui import known
from tests.workspace.driver import PATIENCE, OpenWorkspace

TEXT = known.COUNTER + "[params]\nk = { value = 0.5, min = 0, max = 1 }\n"


@pytest.fixture
def source(tmp_path):
    return known.preset(tmp_path, TEXT)


@pytest.fixture
def workspace(source, tmp_path):
    with OpenWorkspace(source, folder=tmp_path / "out") as workspace:
        yield workspace


def step(workspace):
    return workspace.client.snapshot.step


def test_keys_wait_for_a_rewind_and_it_goes_back_and_forward(workspace):
    rewinder = workspace.rewinder
    workspace.do(workspace.client.step, 90)
    rewinder.step_back()
    assert workspace.services.is_loading()
    workspace.settle()
    assert (step(workspace), workspace.services.is_loading()) == (89, False)
    workspace.do(rewinder.go_to_latest)
    workspace.do(workspace.switcher.reset)
    workspace.do(rewinder.undo_cut)
    assert (step(workspace), workspace.message) == (90, "Step 90. <pause> goes on from here")


def test_a_drag_on_the_timeline_ends_at_its_last_place(workspace):
    workspace.do(workspace.client.step, 120)
    for seconds in (0, 0.25, 1.5, 1):
        workspace.rewinder.seek(seconds)
    workspace.settle()
    assert step(workspace) == 60


def test_a_request_that_fails_lets_the_keys_go(workspace):
    workspace.client.call(lambda engine: engine.field("none"), blocking=True)
    with pytest.raises(PlaygroundError, match="unknown field"):
        workspace.settle()
    assert not workspace.services.is_loading()


def test_a_full_set_list_refuses_another_scene_but_takes_a_replacement(workspace, monkeypatch):
    monkeypatch.setattr(sets, "MAX_SCENES", 2)
    for _ in range(3):
        workspace.show.store()
    with pytest.raises(PlaygroundError, match="holds at most 2 scenes"):
        workspace.settle()
    workspace.apply(commands.SetParams({"k": 1}))
    workspace.do(workspace.show.store, workspace.show.scenes[0].state)
    assert [scene.state.params["k"] for scene in sets.read(workspace.show.path).scenes] == [1, 0.5]


def test_a_refused_file_changes_nothing_and_a_picture_can_be_taken_away(workspace, tmp_path):
    refusals, picture = [], tmp_path / "dot.png"
    picture.write_text("no picture")
    with pytest.raises(PlaygroundError, match=r"dot\.png"):
        workspace.do(workspace.opener.open, picture, lambda: refusals.append(picture))
    Image.radial_gradient("L").save(picture)
    workspace.do(workspace.opener.open, picture, pytest.fail)
    assert (refusals, list(workspace.opener.removals())) == ([picture], ["start of a"])
    workspace.do(workspace.opener.remove)
    assert not workspace.running.pictures


def test_closing_finishes_every_file_and_ends_every_thread(source, tmp_path):
    before = set(threading.enumerate())
    with OpenWorkspace(source, folder=tmp_path / "out") as workspace:
        workspace.recorder.toggle("take")
        workspace.client.step(5)
        workspace.exporter.save()
        workspace.sheet.toggle()
    files = {path.suffix: path for path in (tmp_path / "out").iterdir()}
    assert Take(files[".take"]).steps == stills.read_state(files[".png"]).step == 5
    assert stills.read_state(next(autosave.folder().glob("*.png"))).step == 5
    for thread in set(threading.enumerate()) - before:
        if not thread.name.startswith("playground-cpu"):  # that pool is the whole process's
            thread.join(PATIENCE)
            assert not thread.is_alive(), thread.name


def test_it_can_be_closed_before_its_first_frame(source, tmp_path, capsys):
    Workspace(start(source, "cpu"), tmp_path).close()
    assert not capsys.readouterr().err


def test_the_next_workspace_offers_the_last_and_resumes_it(source):
    with OpenWorkspace(source) as workspace:
        workspace.do(workspace.client.step, 7)
    with OpenWorkspace("fft", shape=(16, 16)) as workspace:
        assert workspace.message.startswith("<resume> resumes your last session")
        workspace.do(workspace.resumer.resume)
        assert (workspace.running.file, step(workspace)) == ("known.toml", 7)


def test_measures_are_sampled_only_while_their_plot_is_open(workspace):
    workspace.measures.add("peak = max(a)")
    workspace.frame()
    assert not workspace.measures.plotted
    workspace.modes.open(Mode.MEASURES)
    workspace.frame()
    assert list(workspace.measures.plotted) == ["mean of a", "std of a", "peak"]


def test_a_state_from_another_preset_opens_whole(workspace, tmp_path):
    other = Simulation(
        known.preset(tmp_path, known.COUNTER.replace("\na =", "\nb = 'x'\na ="), "other"), backend="cpu"
    )
    other.step(300)
    other.save(tmp_path / "other.npz")
    workspace.do(workspace.opener.open, tmp_path / "other.npz")
    assert (workspace.running.file, step(workspace)) == ("other.toml", 300)
    assert np.all(workspace.ask(lambda engine: engine.field("a")) == 300)
