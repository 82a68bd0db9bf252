"""Learning in the window: attempts play, the controls stay live, and what is learnt stays in the loop."""

import threading

import numpy as np
import pytest

from playground import Simulation
from playground.engine import commands
from playground.errors import PlaygroundError
from playground.formats import presets
from playground.learning.fitting import Fitting
from tests.workspace.driver import OpenWorkspace

# After its 4 steps, a = its start * 1/16 + 15/8 * push.
PRESET = """format = 1
size = "8"
speed = 600
step = "a = a / 2 + push"
inputs.photo = { kind = "picture", default = "[0.5, 0.5, 0.5]" }
fields = { a = 1, paper = 0 }
params = { push = { value = 0, min = 0, max = 1 }, gain = { value = 1, min = 0, max = 2 } }
[fit]
loss = "mean((a - gain * luma(photo) - paper)**2)"
learn = ["push"]
steps = 4
iterations = 120
target = "photo"
"""


def push_for(level):
    return pytest.approx((level - 1 / 16) * 8 / 15, abs=0.005)


@pytest.fixture
def learning(tmp_path):
    def start(text=PRESET):
        (tmp_path / "pull.toml").write_text(text)
        return OpenWorkspace(tmp_path / "pull.toml")

    return start


def rest(space, iterations):
    space.until(lambda: (status := space.fitter.status).is_resting and status.iterations >= iterations)


def test_attempts_are_held_at_their_end_and_the_best_stays(learning):
    with learning() as space:
        space.do(space.fitter.toggle)
        rest(space, 120)
        losses = space.fitter.status.losses
        assert len(losses) == 120 and min(losses) < 1e-3 * losses[0]
        space.until(lambda: space.running.params["push"] == push_for(0.5) and space.client.snapshot.step)
        steps = set()
        for _ in range(100):
            space.frame()
            steps.add(space.client.snapshot.step)
        assert max(steps) == 4
        space.do(space.fitter.toggle)
        assert not space.fitter.status
        space.until(lambda: space.client.snapshot.step > 4)
        assert space.running.params["push"] == push_for(0.5)


@pytest.mark.parametrize(
    "change",
    [
        commands.SetParams({"gain": 1.6}),
        commands.SetInput("photo", np.full((8, 8, 3), 0.8, np.float32)),
        commands.SetField("paper", np.full((8, 8), 0.3, np.float32)),
    ],
    ids=lambda change: type(change).__name__,
)
def test_a_change_carries_the_learning_on_from_where_it_was(learning, change):
    with learning() as space:
        space.do(space.fitter.toggle)
        rest(space, 120)
        space.apply(change)
        rest(space, 240)
        assert space.fitter.status.losses[120] == pytest.approx(0.3**2, abs=0.005)
        space.do(space.fitter.toggle)
        assert space.running.params["push"] == push_for(0.8)


def test_a_learnt_slider_that_is_moved_goes_on_from_there(learning):
    with learning() as space:
        space.do(space.fitter.toggle)
        rest(space, 120)
        space.apply(commands.SetParams({"push": 0.5}))
        rest(space, 240)
        assert space.fitter.status.losses[120] == pytest.approx(0.5**2, abs=1e-4)


def test_a_learnt_field_is_kept_for_the_next_spell_of_learning_and_a_reset_forgets_it(learning):
    text = PRESET.replace('["push"]', '["paper"]').replace("+ push", "+ push; paper = clip(paper, -9, 9)")
    with learning(text) as space:
        space.do(space.fitter.toggle)
        rest(space, 120)
        losses = space.fitter.status.losses
        space.do(space.fitter.toggle)
        space.until(lambda: space.client.snapshot.step > 4)
        space.do(space.fitter.toggle)
        rest(space, 120)
        assert space.fitter.status.losses[0] == min(losses) < losses[0] / 100
        space.apply(commands.Reset())
        rest(space, 240)
        assert space.fitter.status.losses[120] == losses[0]


def test_the_loop_and_its_controls_run_on_during_a_long_iteration(learning, monkeypatch):
    began, may_end, iterate = threading.Event(), threading.Event(), Fitting.iterate
    monkeypatch.setattr(Fitting, "iterate", lambda self: (began.set(), may_end.wait(), iterate(self)))
    with learning() as space:
        try:
            space.do(space.fitter.toggle)
            space.until(began.is_set)
            space.apply(commands.SetParams({"gain": 2}))
            space.until(lambda: space.client.snapshot.step > 20)
            space.do(space.fitter.toggle)
            assert not space.fitter.status
            assert space.running.params == {"push": 0, "gain": 2}
        finally:
            may_end.set()


@pytest.mark.parametrize("leave", [lambda space: space.rewinder.rewind(), lambda space: space.go("focus")])
def test_rewinding_or_another_preset_ends_it(learning, leave):
    with learning() as space:
        space.do(space.fitter.toggle)
        space.until(lambda: space.running.params["push"] and space.client.snapshot.step)
        space.do(leave, space)
        assert not space.fitter.status


def test_one_undo_takes_back_all_the_attempts(learning):
    with learning() as space:
        space.do(space.fitter.toggle)
        rest(space, 120)
        space.until(lambda: space.running.params["push"] == push_for(0.5))
        space.do(space.looks.undo)
        assert (space.fitter.status, space.running.params["push"]) == (None, 0)
        space.do(space.looks.redo)
        assert space.running.params["push"] == push_for(0.5)


def test_a_word_that_is_put_below_it_meanwhile_is_learnt():
    with OpenWorkspace("focus", shape=(32, 48)) as space:
        space.do(space.fitter.toggle)
        space.until(lambda: space.fitter.status.losses)
        space.do(space.layers.add_text, "O")
        space.do(space.layers.move, -1)
        made = space.fitter.status.iterations
        space.until(lambda: space.fitter.status.iterations > made + 30)
        space.client.pause()
        space.do(space.fitter.toggle)
        space.do(space.client.step, 128)
        names = ("focus.surface", "luma(text)")
        water, word = space.ask(lambda engine: engine.evaluate(list(map(engine.preset.expression, names))))
        assert np.corrcoef(water.ravel(), word.ravel())[0, 1] > 0.8


def test_a_fit_that_diverges_says_so_and_goes_on(learning):
    with learning(PRESET.replace('loss = "', 'loss = "0 * log(0.1 - push) + ')) as space:
        with pytest.raises(PlaygroundError, match=r"Iteration \d+ diverged"):
            space.do(space.fitter.toggle)
            space.until(bool)
        assert space.fitter.status
        space.fitter.toggle()
        while space.is_busy():  # it may have said so again
            space.client.flush()
            space.run(space.replies())
        assert 0 < space.running.params["push"] < 0.1


def test_one_that_cannot_begin_says_why_and_stops(learning):
    with learning(PRESET.replace("+ push", "+ floor(push)")) as space:
        with pytest.raises(PlaygroundError, match="no gradient flows to push"):
            space.do(space.fitter.toggle)
            space.until(bool)
        assert not space.fitter.status


def test_a_saved_preset_keeps_what_the_waves_have_learnt(tmp_path, backend):
    text = (
        presets.find("focus").text.replace("384x216", "48x32").replace("iterations = 100", "iterations = 12")
    )
    (tmp_path / "pool.toml").write_text(text)
    with OpenWorkspace(tmp_path / "pool.toml", backend=backend) as space:
        space.do(space.fitter.toggle)
        rest(space, 12)
        losses = space.fitter.status.losses
        space.do(space.fitter.toggle)
        space.do(space.saver.save_as, "kept")
        space.until(lambda: presets.users_namesake("kept"))
    assert Simulation("kept", backend=backend).fit(1)[0] == pytest.approx(min(losses), rel=1e-3)
    assert min(losses) < losses[0] / 2


@pytest.mark.parametrize(("learnt", "is_said"), [("paper", True), ("push", False)])
def test_saving_a_preset_says_where_a_learnt_field_can_be_kept(learning, learnt, is_said):
    with learning(PRESET.replace('["push"]', f'["{learnt}"]')) as space:
        space.do(space.saver.save_as, "kept")
        space.until(lambda: space.running.preset.title == "kept")
        assert ("no learnt field (paper); a saved frame does" in space.message) == is_said
