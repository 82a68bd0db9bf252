"""Going back, going on from there, and staying within the budget."""

import itertools

import pytest
from hypothesis import given
from hypothesis import strategies as st

from playground.engine import commands
from playground.errors import DivergedError
from playground.timeline import history as rewind
from playground.timeline.history import LONGEST, History
from tests.loops import PERFORMANCE, bits, listen, noisy

SPEED = 10
KEYFRAME = 32 * 48 * 12


def followed(backend, **options):
    engine = noisy(backend)
    engine.apply(commands.SetSpeed(SPEED))
    return engine, History(engine, clock=lambda: 0, **options)


def performed(backend):
    """A history of every kind of command, and what the run was at each of its moments."""
    engine, history = followed(backend)
    seen = {history.now: bits(engine)}
    for command, steps in zip(PERFORMANCE, itertools.cycle((4, 0, 3))):
        engine.apply(command)
        seen[history.now] = bits(engine)
        for _ in range(steps):
            engine.advance(1)
            seen[history.now] = bits(engine)
    return engine, history, seen


@pytest.fixture(scope="module")
def performance(backend):
    return performed(backend)


@given(st.data())
def test_every_moment_comes_back_to_the_same_bits_in_any_order(performance, data):
    engine, history, seen = performance
    for moment in data.draw(st.lists(st.sampled_from(list(seen)), min_size=1, max_size=3)):
        history.go_to(moment)
        assert bits(engine) == seen[moment]


def test_stepping_again_gives_the_same_bits(backend):
    engine, history = followed(backend)
    engine.advance(57)
    before = bits(engine)
    history.go_to(history.at(2.3))
    assert engine.step == 23
    engine.advance(34)
    assert bits(engine) == before


def test_a_change_in_the_past_starts_a_new_future(backend):
    (engine, history), unbroken = followed(backend), noisy(backend)
    engine.advance(30)
    engine.apply(commands.Reset(9))
    engine.advance(30)
    history.go_to(history.at(1.5))
    unbroken.advance(15)
    for each in (engine, unbroken):
        each.apply(commands.SetParams({"coupling": 0.9}))
        each.advance(25)
    history.go_to(history.start)
    history.go_to(history.end)
    assert bits(engine) == bits(unbroken)
    assert (history.cuts(), history.seconds(history.end)) == ([], pytest.approx(4))


@pytest.mark.parametrize("cut", [commands.Reset(), PERFORMANCE[4], commands.Resize((8, 8))], ids=type)
def test_going_back_stops_just_before_a_cut_and_then_goes_on(backend, cut):
    engine, history = followed(backend)
    engine.advance(25)
    before = bits(engine)
    engine.apply(cut)
    engine.advance(3)
    history.go_to(history.earlier(1))
    assert bits(engine) == before
    history.go_to(history.earlier(1))
    assert 10 <= engine.step <= 20
    step = engine.step
    history.go_to(history.previous_step())
    assert engine.step == step - 1


@pytest.mark.parametrize("keyframes", [2.2, 3, 4, 10, 1000])
def test_thirty_seconds_are_kept_within_any_budget_that_fits(keyframes):
    budget = int(keyframes * KEYFRAME)
    engine, history = followed("cpu", budget=budget)
    for second in range(1, 150):
        engine.advance(SPEED)
        assert history.nbytes <= budget
        assert min(second, 30) * SPEED <= history.now.steps - history.start.steps < 2 * LONGEST * SPEED
    history.go_to(history.at(149 - 30))
    assert engine.step == (149 - 30) * SPEED


def test_commands_alone_cannot_pass_the_budget():
    engine, history = followed("cpu", budget=3 * KEYFRAME)
    for index in range(300):
        engine.apply(commands.SetParams({"coupling": index}))
        assert history.nbytes <= 3 * KEYFRAME
    history.go_to(history.start)
    assert 0 < engine.params["coupling"] < 299


def with_free(monkeypatch, memory, disk):
    monkeypatch.setattr(rewind, "free_memory", lambda: memory)
    monkeypatch.setattr(rewind, "free_disk", lambda: disk)


@pytest.mark.parametrize(("memory", "keyframes"), [(1 << 30, 6.5), (0, 3.5)], ids=["host", "disk"])
def test_a_state_too_large_for_the_budget_is_kept_elsewhere(
    backend, monkeypatch, tmp_path, memory, keyframes
):
    engine, seen = noisy(backend), {}
    engine.apply(commands.SetSpeed(SPEED))
    engine.advance(1)
    with_free(monkeypatch, memory, 1 << 30)
    monkeypatch.setattr(rewind, "cache_folder", lambda: tmp_path)
    history = History(engine, KEYFRAME, clock=lambda: 0)
    for second in range(1, 100):
        engine.advance(SPEED)
        history._spill.check()
        seen[history.now] = bits(engine)
        assert history.nbytes <= keyframes * KEYFRAME
        assert history.now.steps - history.start.steps >= min(second, 30) * SPEED
    assert (history._spill.on_disk, list(tmp_path.iterdir())) == (
        not memory,
        [],
    )  # a kill would leave nothing
    for moment in list(seen)[-30::7]:
        history.go_to(moment)
        assert bits(engine) == seen[moment]


def test_a_keyframe_reads_the_same_while_it_is_fetched(backend):
    engine = noisy(backend)
    place, before = rewind.Spill(KEYFRAME), bits(engine)
    state = place._fetched_later(engine)
    for _ in ("while", "after"):
        engine.advance(3)
        engine.apply(commands.Restore(state))
        assert bits(engine) == before
        place.check()


@pytest.mark.gpu
def test_a_keyframe_of_many_pieces_comes_back_whole():
    engine = noisy("cuda")
    engine.apply(commands.Resize((2500, 2100)))
    history, before = History(engine, KEYFRAME), bits(engine)
    engine.advance(50)
    history._spill.check()
    history.go_to(history.start)
    assert bits(engine) == before


def test_a_change_from_a_large_size_can_be_undone():
    engine, history = followed("cpu", budget=KEYFRAME)
    engine.advance(25)
    before = bits(engine)
    engine.apply(commands.Resize((8, 8)))
    engine.advance(100)
    history.go_to(history.last_cut())
    assert bits(engine) == before


def test_keyframes_that_hold_the_loop_up_are_taken_less_often():
    now, engine = [0], noisy("cpu")
    state = engine.state

    def slowly(**options):
        now[0] += 1
        return state(**options)

    engine.state = slowly
    history = History(engine, KEYFRAME, clock=lambda: now[0])
    for _ in range(200):
        engine.advance(round(engine.settings.speed))
        now[0] += 1
    assert 3 <= now[0] - 200 <= 0.05 * 200
    assert history.now.steps - history.start.steps >= 30 * engine.settings.speed


def test_a_disk_that_fails_ends_history_with_one_message(monkeypatch, tmp_path, caplog):
    with_free(monkeypatch, 0, 1 << 30)
    monkeypatch.setattr(rewind, "cache_folder", lambda: tmp_path / "unplugged")
    engine, history = followed("cpu", budget=KEYFRAME)
    engine.advance(50 * SPEED)
    assert (history.fits, history.nbytes, caplog.text.count("No more history is kept")) == (False, 0, 1)


def test_a_state_too_large_for_memory_and_disk_keeps_nothing(monkeypatch):
    with_free(monkeypatch, KEYFRAME, KEYFRAME)
    engine, history = followed("cpu", budget=KEYFRAME)
    engine.apply(commands.Reset())
    engine.advance(20)
    history.go_to(history.earlier(1))
    assert (history.fits, history.nbytes, engine.step) == (False, 0, 20)
    engine.apply(commands.Resize((8, 8)))
    engine.advance(20)
    history.go_to(history.start)
    assert (engine.shape, engine.step) == ((8, 8), 0)


def test_others_hear_of_a_rewind_as_one_restore():
    engine, history, _ = performed("cpu")
    heard = []
    listen(engine, heard.append)
    history.go_to(history.at(0.5))
    assert [type(command) for command in heard] == [commands.Restore]


def test_the_past_of_a_run_that_diverged_can_be_reached(backend):
    engine, history = followed(backend)
    text = 'format = 1\nstep = "a = a * 1000"\n[fields]\na = "1"'
    engine.apply(commands.LoadPreset(text, "growing.toml"))
    with pytest.raises(DivergedError, match="step 13"):
        engine.advance(50)
    history.go_to(history.previous_step())
    assert engine.field("a")[0, 0] == pytest.approx(1e33)
