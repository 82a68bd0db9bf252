"""The state that each run leaves for the next."""

import pytest

from playground.api import opening
from playground.files import WriteError
from playground.workspace import autosave
from playground.workspace.autosave import Autosave
from tests.loops import bits, disk_with_room_for, noisy


def run(steps, backend="cpu"):
    engine = noisy(backend)
    keeper = Autosave(engine)
    engine.advance(steps)
    keeper.close()
    return engine, keeper


def test_the_next_run_is_offered_the_last_state(backend):
    engine, first = run(9, backend)
    assert first.previous is None
    assert bits(opening.start(run(2)[1].previous, backend)) == bits(engine)


def test_a_run_that_changes_nothing_leaves_the_offer_as_it_was():
    run(9)
    (saved,) = autosave.folder().iterdir()
    run(0)
    assert run(0)[1].previous == saved
    assert opening.start(saved, "cpu").step == 9


def test_other_windows_leave_a_paused_windows_autosave_alone():
    engine = noisy("cpu")
    paused = Autosave(engine)
    engine.advance(99)
    while not paused.status().path:
        paused.tick(60)
    for steps in range(1, 7):
        assert run(steps)[1].previous != paused.status().path
    assert opening.start(paused.status().path, "cpu").step == 99
    paused.close()


def test_each_run_keeps_one_file_and_old_runs_are_dropped():
    for steps in range(1, 7):
        engine = noisy("cpu")
        keeper = Autosave(engine)
        for _ in range(steps):
            engine.advance(1)
            keeper.tick(60)
        keeper.close()
    assert sorted(opening.start(path, "cpu").step for path in autosave.folder().iterdir()) == [3, 4, 5, 6]


def test_a_full_disk_is_reported_and_spares_the_earlier_save():
    run(9)
    with disk_with_room_for(1000), pytest.raises(WriteError):
        run(3)
    assert opening.start(run(0)[1].previous, "cpu").step == 9
