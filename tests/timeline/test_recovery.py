"""What is left of a take after a kill, a power cut, a full disk or a lost GPU."""

import subprocess
import sys
import threading
import time
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from playground.api import opening
from playground.engine import commands
from playground.errors import DeviceLostError, InputError, PlaygroundError
from playground.files import WriteError
from playground.formats import journal, take_writer
from playground.formats.journal import EmptyJournalError, Journal
from playground.formats.takes import Take
from playground.timeline.takes import TakeRecorder
from tests.loops import PERFORMANCE, ROOT, bits, disk_with_room_for, noisy
from tests.timeline.test_takes import record
from tests.workspace.driver import PATIENCE

BRUSH, CUT = PERFORMANCE[1], PERFORMANCE[5]


def recorded_steps(path):
    try:
        return Take(path).steps
    except EmptyJournalError:
        return -1


def until(condition):
    deadline = time.monotonic() + PATIENCE
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.01)


def recovered():
    return [take for pending in take_writer.pending_takes() if (take := pending.recover())]


def played(path):
    engine = opening.start(path, "cpu")
    engine.advance(Take(path).steps)
    assert not engine.observers
    return bits(engine)


def perform(engine, steps):
    for step in range(steps):
        engine.apply(commands.SetParams({"coupling": step % 7 / 10}))
        engine.advance(1)
    return engine


def perform_until_killed(path):
    """At this speed the first keyframe is the only one, as with a large field."""
    engine = noisy("cpu")
    engine.apply(commands.SetSpeed(1e6))
    TakeRecorder(engine, path)
    print(flush=True)
    while True:
        perform(engine, 7)
        time.sleep(0.01)  # or there would be thousands of steps to play again


def test_a_killed_take_is_recovered_but_never_while_it_is_written(tmp_path):
    script = (
        "import pathlib, sys; from tests.timeline.test_recovery import perform_until_killed;"
        "perform_until_killed(pathlib.Path(sys.argv[1]))"
    )
    take, left = tmp_path / "später.take", tmp_path / "später.journal"
    with subprocess.Popen([sys.executable, "-c", script, take], cwd=ROOT, stdout=subprocess.PIPE) as child:
        try:
            assert child.stdout.readline()
            until(lambda: recorded_steps(left) > 50)
            assert (len(take_writer.pending_takes()), recovered()) == (1, [])
        finally:
            child.kill()
    direct = played(left)
    assert recovered() == [take]
    assert (list(tmp_path.iterdir()), list(take_writer.folder().iterdir())) == ([take], [])
    assert len(Take(take).contents.scenes) == 1
    assert played(take) == direct
    assert direct[4] == bits(perform(noisy("cpu"), Take(take).steps))[4]


@pytest.fixture(scope="module")
def whole(tmp_path_factory):
    """A journal's bytes, and all that the run was at each count of steps."""
    folder = tmp_path_factory.mktemp("whole")
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("PLAYGROUND_DATA", str(folder))
        patch.setattr("playground.formats.take_writer._INTERVAL", 0.002)
        patch.setattr(journal, "_PART_BYTES", 1000)
        engine, path = noisy("cpu", (8, 12)), folder / "a.journal"
        recorder, seen = record(engine, path), [[bits(engine)]]
        for command in PERFORMANCE:
            engine.apply(command)
            seen[-1].append(bits(engine))
            for _ in range(5):
                engine.advance(1)
                seen.append([bits(engine)])
            until(lambda: recorded_steps(path) == len(seen) - 1)
        data = path.read_bytes()
        recorder.stop()()
    return data, seen


@settings(max_examples=60)
@given(st.data(), st.sampled_from([b"", bytes(64), b"\xff" * 64]))
def test_a_journal_cut_at_any_byte_is_a_beginning_of_the_performance(whole, tmp_path, caplog, draws, rubble):
    data, seen = whole
    length, path = draws.draw(st.sampled_from(range(8, len(data) + 1))), tmp_path / "a.journal"
    path.write_bytes(data[:length] + rubble)
    if (steps := recorded_steps(path)) < 0:
        assert length < len(data) / 3
        return
    direct = played(path)
    assert direct in seen[steps]
    assert played(take_writer.PendingTake().finish(path)) == direct
    assert not caplog.text


def test_more_of_a_journal_never_gives_fewer_steps(whole, tmp_path):
    (data, seen), steps = whole, []
    for length in [*range(100), *range(100, len(data), 37), len(data)]:
        (tmp_path / "a.journal").write_bytes(data[:length])
        steps.append(recorded_steps(tmp_path / "a.journal"))
    assert steps == sorted(steps)
    assert set(steps) >= {-1, *range(5, len(seen), 5)} - {30, 40}  # those may come with a cut's keyframe
    assert steps[-1] == len(seen) - 1


class Fetched:
    """Stands for a field on the GPU, with something that happens when it is fetched."""

    def __init__(self, values, happen):
        self._values, self._happen, self.nbytes = values, happen, values.nbytes

    def __array__(self, dtype=None, copy=None):
        self._happen()
        return np.asarray(self._values)


def on_fetching(patch, engine, happen):
    state = engine.state

    def on_device(**options):
        now = state(**options)
        return replace(now, fields={name: Fetched(each, happen) for name, each in now.fields.items()})

    patch.setattr(engine, "state", on_device)


def lose():
    raise DeviceLostError("the GPU has gone")


def test_a_slow_keyframe_holds_up_neither_the_loop_nor_the_commands(tmp_path, monkeypatch):
    engine, fetched = noisy("cpu"), threading.Event()
    recorder = record(engine, tmp_path / "a.take")
    on_fetching(monkeypatch, engine, fetched.wait)
    try:
        perform(engine, 30)
        until(lambda: recorded_steps(tmp_path / "a.journal") == 30)
        assert len(Journal(tmp_path / "a.journal").contents.scenes) == 1
    finally:
        fetched.set()
    assert played(tmp_path / "a.journal") == bits(engine)
    assert [scene.tick for scene in Take(recorder.stop()()).contents.scenes] == [0, 20, 30]


def test_what_is_done_in_a_pause_after_a_cut_reaches_the_journal(tmp_path):
    engine = noisy("cpu")
    recorder = record(engine, tmp_path / "a.take")
    engine.apply(CUT)
    recorder.tick(1)
    engine.apply(BRUSH)
    path = tmp_path / "a.journal"
    until(lambda: recorded_steps(path) == 0 and Journal(path).cues(len(Journal(path).contents.scenes) - 1))
    assert played(path) == bits(engine)
    recorder.stop()()


def test_a_take_follows_the_loop_from_a_lost_gpu_to_the_cpu(tmp_path, monkeypatch):
    engine = noisy("cpu")
    recorder, kept = record(engine, tmp_path / "a.take"), engine.state()
    with monkeypatch.context() as patch:
        on_fetching(patch, engine, lose)
        perform(engine, 30)
    before = bits(engine)
    engine.restart_on_cpu(kept)
    perform(engine, 5)
    again = opening.start(recorder.stop()(), "cpu")
    again.advance(30)
    assert bits(again) == before
    again.advance(5)
    assert bits(again) == bits(engine)


def test_a_take_ends_at_a_cut_whose_keyframe_is_lost(tmp_path, monkeypatch):
    engine = noisy("cpu")
    recorder = record(engine, tmp_path / "a.take")
    before = bits(perform(engine, 30))
    on_fetching(monkeypatch, engine, lose)
    engine.apply(CUT)
    engine.advance(5)
    with pytest.raises(PlaygroundError, match=r"GPU has gone; the take up to then is in .*a\.take"):
        recorder.stop()()
    assert played(tmp_path / "a.take") == before


def test_a_full_disk_keeps_what_was_recorded_and_the_loop_runs_on(tmp_path):
    engine, path = noisy("cpu"), tmp_path / "a.journal"
    recorder = record(engine, tmp_path / "a.take")
    before = bits(perform(engine, 15))
    until(lambda: recorded_steps(path) == 15)
    with disk_with_room_for(5000):
        perform(engine, 100)
        until(lambda: recorder.status().failed)
        with pytest.raises(WriteError, match=r"kept in .*a\.journal"):
            recorder.stop()()
        with pytest.raises(WriteError, match=r"kept in .*a\.journal"):
            recovered()
    assert (engine.step, list(tmp_path.iterdir()), played(path)) == (115, [path], before)
    assert list(map(played, recovered())) == [before]


def test_a_disk_too_full_for_the_first_keyframe_leaves_nothing(tmp_path):
    engine = noisy("cpu")
    with disk_with_room_for(5000), pytest.raises(WriteError, match=r"cannot write .*a\.journal"):
        record(engine, tmp_path / "a.take").stop()()
    assert (list(tmp_path.iterdir()), take_writer.pending_takes()) == ([], [])


def test_a_take_is_recorded_even_where_no_bookmark_can_be_kept(tmp_path, caplog):
    take_writer.folder().touch()
    engine = noisy("cpu")
    recorder = record(engine, tmp_path / "a.take")
    engine.advance(3)
    assert played(recorder.stop()()) == bits(engine)
    assert "opened by hand" in caplog.text


def test_a_journal_from_a_newer_release_is_refused(tmp_path, monkeypatch):
    with monkeypatch.context() as patch:
        patch.setattr(journal, "FORMAT", journal.FORMAT + 1)
        journal.JournalWriter(tmp_path / "a.journal", "9.0", "cpu")
    with pytest.raises(InputError, match="newer release"):
        opening.start(tmp_path / "a.journal", "cpu")
