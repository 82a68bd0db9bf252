"""Measures follow the timeline: through rewinds, resets and changes of preset."""

from playground.engine import commands
from playground.engine.engine import Engine
from playground.formats.state import State
from playground.timeline.history import History
from playground.timeline.traces import KEPT_SAMPLES, Traces
from tests.core.language.texts import preset

RISING = preset("a = a + k", "k = 1", a="0")


def traced(backend):
    engine = Engine(State(RISING, "p.toml", (8, 8)), backend)
    history, traces = History(engine, clock=lambda: 0), Traces(engine)
    traces.follow(engine.preset, {"top": engine.preset.measure("top", "max(a)")})
    return engine, history, traces


def samples(traces):
    traces.read()
    return traces.status().traces["top"].tolist()


def test_the_future_stays_until_a_new_one_starts(backend):
    engine, history, traces = traced(backend)
    engine.advance(5)
    for _ in range(3):
        history.go_to(history.previous_step())
    engine.apply(commands.SetSpeed(50))
    assert samples(traces) == [(n, n, n) for n in range(1, 6)]
    assert (traces.status().now, traces.status().rewound) == (2, True)
    engine.apply(commands.SetParams({"k": 10}))
    assert (samples(traces), traces.status().rewound) == ([(1, 1, 1), (2, 2, 2)], False)
    engine.advance(2)
    history.go_to(history.previous_step())
    history.go_to(history.end)
    assert samples(traces)[2:] == [(3, 3, 12), (4, 4, 22)]
    history.go_to(history.start)
    engine.advance(1)
    assert samples(traces) == [(1, 1, 1)]


def test_places_run_on_through_a_reset_and_another_preset(backend):
    engine, _, traces = traced(backend)
    engine.advance(2)
    engine.apply(commands.Reset())
    engine.advance(1)
    engine.apply(commands.LoadPreset(preset("b = b", b="0"), "other.toml"))
    engine.advance(4)
    engine.apply(commands.LoadPreset(RISING, "p.toml"))
    engine.advance(1)
    assert samples(traces) == [(1, 1, 1), (2, 2, 2), (3, 1, 1), (8, 1, 1)]


def test_it_samples_about_once_a_frame_and_only_while_asked(backend):
    engine, _, traces = traced(backend)
    engine.apply(commands.SetSpeed(900))
    engine.advance(48)
    assert [step for _, step, _ in samples(traces)] == [16, 32, 48]
    traces.follow(engine.preset, {})
    assert not any(observer.sampler() for observer in engine.observers)


def test_only_the_latest_samples_are_kept(backend):
    engine, _, traces = traced(backend)
    engine.advance(KEPT_SAMPLES + 10)
    assert [value for *_, value in samples(traces)] == list(range(11, KEPT_SAMPLES + 11))
