"""Recording a performance, and playing it again."""

import json
import threading
import zipfile

import numpy as np
import pytest

from playground import Simulation
from playground.api import opening
from playground.engine import commands
from playground.engine.session import SessionBuilder
from playground.errors import InputError
from playground.formats.takes import Take
from playground.timeline.history import History
from playground.timeline.takes import Player, TakeRecorder
from tests.loops import PERFORMANCE, SAMPLES, bits, noisy
from tests.workspace.driver import Driver


def record(engine, path):
    engine.apply(commands.SetSpeed(2))  # so a keyframe falls every 20 steps
    return TakeRecorder(engine, path)


def rewritten(source, path, member, change):
    with zipfile.ZipFile(source) as old, zipfile.ZipFile(path, "w") as new:
        for name in old.namelist():
            new.writestr(
                name, json.dumps(change(json.loads(old.read(name)))) if name == member else old.read(name)
            )
    return path


@pytest.fixture
def take(backend, tmp_path):
    """A take of every kind of command, and what the run was after each of its steps."""
    engine, seen = noisy(backend), []
    engine.advance(5)
    recorder = record(engine, tmp_path / "a.take")
    for command in PERFORMANCE:
        engine.apply(command)
        for _ in range(6):
            engine.advance(1)
            seen.append(bits(engine))
    engine.apply(commands.SetParams({"noise": 0.5}))
    seen[-1] = bits(engine)
    return recorder.stop()(), seen


@pytest.mark.parametrize("batch", [1, 11, 66])
def test_a_take_plays_to_the_same_bits_in_any_batches(take, backend, batch, caplog):
    path, seen = take
    engine = opening.start(path, backend)
    for expected in seen[batch - 1 :: batch]:
        engine.advance(batch)
        assert bits(engine) == expected
    assert not caplog.text
    assert not engine.observers


def test_a_take_is_a_source_for_python_and_runs_on_past_its_end(take, backend):
    sim = Simulation(take[0], backend=backend)
    sim.step(66 + 4)
    assert (sim.steps, sim.shape, sim.params["noise"]) == (12 + 4, (24, 40), 0.5)


def test_a_change_takes_over_from_the_take(take, backend):
    sim = Simulation(take[0], backend=backend)
    sim.step(3)
    sim.params["noise"] = 0
    sim.step(63)
    assert (sim.steps, sim.shape) == (5 + 66, (32, 48))


def test_a_take_holds_a_stack_and_its_pictures(tmp_path):
    first, second = np.random.default_rng(0).integers(0, 256, (2, 9, 9, 4), np.uint8)
    text = 'format = 1\n[layers]\nlogo = { picture = "" }\ntop = "direct"'
    engine = Simulation.from_text(text, (24, 32), backend="cpu", inputs={"logo.picture": first})._engine
    recorder = TakeRecorder(engine, tmp_path / "a.take")
    for command in (commands.SetParams({"logo.x": 0.3}), commands.SetInput("logo.picture", second)):
        engine.apply(command)
        engine.advance(3)
    again = opening.start(recorder.stop()(), "cpu")
    again.advance(6)
    assert bits(again) == bits(engine)


def test_a_take_keeps_its_own_size_and_seed(take):
    with pytest.raises(InputError, match="--output-size"):
        Simulation(take[0], shape=(64, 64))


def test_rewinding_is_part_of_the_performance_and_scrubbing_costs_one_keyframe(backend, tmp_path):
    engine = noisy(backend)
    history, recorder = History(engine), record(engine, tmp_path / "a.take")
    engine.advance(12)
    for _ in range(5):
        history.go_to(history.previous_step())
    engine.apply(PERFORMANCE[1])
    engine.advance(4)
    path = recorder.stop()()
    again = opening.start(path, backend)
    again.advance(16)
    assert bits(again) == bits(engine)
    assert [(scene.tick, scene.cut) for scene in Take(path).contents.scenes] == [
        (0, False),
        (12, True),
        (16, False),
    ]


def test_a_take_that_has_played_can_be_rewound(take, backend):
    path, seen = take
    engine = opening.start(path, backend)
    history = History(engine)
    engine.advance(66)
    history.go_to(history.previous_step())
    assert bits(engine) == seen[-2]


def test_a_take_with_no_steps_holds_what_was_painted(backend, tmp_path):
    engine = noisy(backend)
    recorder = record(engine, tmp_path / "a.take")
    engine.apply(PERFORMANCE[1])
    assert bits(opening.start(recorder.stop()(), backend)) == bits(engine)


def test_a_take_that_drifts_says_so_once_and_resynchronises(take, backend, tmp_path, caplog):
    path, seen = take

    def nudge(state):
        return state | {"params": state["params"] | {"noise": 0.0501}}

    engine = opening.start(rewritten(path, tmp_path / "b.take", "0/state.json", nudge), backend)
    engine.advance(20)
    assert bits(engine)[4] != seen[19][4]
    engine.advance(1)
    assert bits(engine) == seen[20]
    engine.advance(45)
    assert caplog.text.count("resynchronised") == 1


@pytest.mark.parametrize("change", [{"backend": "abacus"}, {"release": "0.1"}])
def test_another_back_end_or_release_is_mentioned(take, backend, tmp_path, caplog, change):
    opening.start(rewritten(take[0], tmp_path / "b.take", "take.json", lambda old: old | change), backend)
    assert next(iter(change.values())) in caplog.text


@pytest.mark.gpu
def test_a_cuda_take_ends_on_its_own_bits_on_the_cpu(tmp_path, caplog):
    engine = noisy("cuda")
    recorder = record(engine, tmp_path / "a.take")
    engine.advance(50)
    sim = Simulation(recorder.stop()(), backend="cpu")
    sim.step(50)
    assert np.array_equal(sim.fields["a"], engine.field("a"))
    assert "recorded on cuda" in caplog.text


@pytest.mark.parametrize(
    ("member", "change", "message"),
    [
        ("take.json", lambda _: {"format": 99}, "newer release"),
        ("take.json", lambda old: old | {"scenes": old["scenes"][::-1]}, "out of order"),
        ("take.json", lambda old: old | {"scenes": [*old["scenes"], {"tick": 99, "cut": False}]}, "damaged"),
        (
            "take.json",
            lambda old: old | {"scenes": [old["scenes"][0], {"tick": 2**50, "cut": False}]},
            "damaged",
        ),
        ("take.json", lambda old: old | {"steps": 1}, "damaged"),
        ("0/state.json", lambda old: old | {"shape": [99999, 99999]}, "out of range"),
        ("0/cues.json", lambda _: [[0, "__import__", {}]], "damaged"),
        ("0/cues.json", lambda _: [[0, "Brush", {"field": 3}]], "damaged"),
    ],
)
def test_a_take_that_makes_no_sense_is_refused_on_opening(tmp_path, member, change, message):
    with pytest.raises(InputError, match=message):
        Simulation(
            rewritten(SAMPLES / "performance-1.take", tmp_path / "a.take", member, change), backend="cpu"
        )


def test_a_truncated_take_is_refused(tmp_path):
    (tmp_path / "a.take").write_bytes((SAMPLES / "performance-1.take").read_bytes()[:-50])
    with pytest.raises(InputError, match=r"a\.take is damaged"):
        Simulation(tmp_path / "a.take")


def test_the_loops_that_a_take_needs_are_built_ahead_on_another_thread(take, backend, monkeypatch):
    (path, seen), built, build = take, [], SessionBuilder.build

    def noted(builder):
        build(builder)
        built.append((threading.current_thread(), builder.settings))

    engine = opening.start(path, backend)
    monkeypatch.setattr(SessionBuilder, "build", noted)
    with Driver(engine) as driver:
        lookahead = driver.ask(lambda engine: engine.observer(Player).lookahead)
        driver.until(lambda: lookahead.done)
    assert all(thread.name.startswith("playground-lookahead") for thread, _ in built)
    assert [(each.file, each.shape, each.choices["filter"], len(each.strokes)) for _, each in built] == [
        ("noisy.toml", (32, 48), 1, 0),
        ("noisy.toml", (32, 48), 1, 1),
        ("edited.toml", (32, 48), 0, 1),
        ("edited.toml", (32, 48), 0, 0),
        ("edited.toml", (24, 40), 0, 0),
    ]
    engine.advance(66)
    assert bits(engine) == seen[-1]
