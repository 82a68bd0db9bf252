"""Commands, the NaN guard and the choice of back end."""

import gc
import itertools
import sys
import weakref
from types import SimpleNamespace

import numpy as np
import psutil
import pytest

from playground import PlaygroundError, Simulation, backends
from playground.backends.cpu.runtime import CpuLoop
from playground.backends.executor import LoadedPlan
from playground.backends.stepping import Loop
from playground.engine import commands
from playground.engine.engine import Engine
from playground.errors import BackendError, warn_once
from playground.formats.state import State
from tests.core.language.texts import preset

COUNTING = preset("a, b = a + k, b - k", "k = 1", a="0", b="x")


@pytest.fixture
def counting(backend):
    return Engine(State(COUNTING, "counting.toml", (16, 24)), backend)


def everything(engine):
    state = engine.state()
    fields = {name: np.asarray(values).tobytes() for name, values in state.fields.items()}
    return state.preset_text, state.shape, state.seed, state.step, state.params, fields


@pytest.mark.parametrize("bad_step", [1, 2, 77, 300])
@pytest.mark.parametrize("through", ["{}", "blur({}, 1)", "laplacian({})", "cumsum({}, axis=0)"])
def test_a_field_that_stops_being_finite_is_named_and_the_step_before_is_kept(simulate, bad_step, through):
    spike = through.format("b / where((n + 1 == bad) & (col == 3) & (row == 5), 0, 1)")
    text = preset(f"a, b = a + 1, b + 1e-6 * {spike}", f"bad = {bad_step}", a="0", b="1")
    sim, unbroken = simulate(text, (16, 24)), simulate(text, (16, 24))
    with pytest.raises(FloatingPointError, match=f"'b' .* step {bad_step}$"):
        sim.step(400)
    assert sim.steps == bad_step - 1
    for each in (sim, unbroken):
        each.params["bad"] = -1
        each.step(bad_step + 2 - each.steps)
    assert (sim.fields["a"] == bad_step + 2).all()
    assert np.array_equal(sim.fields["b"], unbroken.fields["b"])


def test_a_nan_is_caught_even_if_the_next_step_would_erase_it(simulate):
    sim = simulate(preset("a = 1 / (n != 5)"), (8, 8))
    with pytest.raises(FloatingPointError, match="step 6"):
        sim.step(20)


@pytest.mark.parametrize(
    "command",
    [
        commands.SetParams({"k": 2, "missing": 1}),
        commands.SetParams({"k": float("nan")}),
        commands.SetField("a", np.zeros((3, 3))),
        commands.SetField("a", np.full((16, 24), np.inf)),
        commands.SetField("a", np.full((16, 24), 1j)),
        commands.Brush("a", (1, 1), (2, 2), 3, float("inf")),
        commands.Resize((4, 100)),
        commands.Reset(-1),
        commands.SetSpeed(0),
        commands.LoadPreset(preset("a = b"), "bad.toml"),
        commands.LoadPreset(preset("a = a", a="1 / x"), "infinite.toml"),
        commands.SetColors("a", "no such map"),
    ],
    ids=repr,
)
def test_a_refused_command_changes_nothing(counting, command):
    counting.advance(2)
    before = everything(counting)
    with pytest.raises(PlaygroundError):
        counting.apply(command)
    assert everything(counting) == before
    counting.advance()
    assert (counting.field("a") == 3).all()


def test_a_picture_stays_when_the_start_that_would_replace_it_fails(backend):
    engine = Engine(State(preset("a = a", "k = 1", a="x / k"), "test.toml", (8, 8)), backend)
    engine.apply(commands.SetPicture("a", np.full((8, 8), 0.25)))
    engine.apply(commands.SetParams({"k": 0}))
    with pytest.raises(PlaygroundError, match="NaN or infinite"):
        engine.apply(commands.SetPicture("a", None))
    engine.apply(commands.Reset())
    assert (engine.field("a") == 0.25).all()


@pytest.mark.parametrize("step", ["a, b = a + 1, b + 1", "a, b = round(blur(a, 1)) + 1, b + 1"])
def test_an_interrupt_at_any_line_leaves_a_whole_step(backend, step):
    engine = Engine(State(preset(step, a="0", b="0"), "test.toml", (8, 8)), backend)
    engine.advance(2)
    executor = {sys.modules[kind.__module__].__file__ for kind in (Loop, CpuLoop, LoadedPlan)}

    def interrupt_at(countdown):
        def trace(frame, event, _):
            if event == "line" and frame.f_code.co_filename in executor and next(countdown, None) is None:
                raise KeyboardInterrupt
            return trace

        return trace

    for line in itertools.count():
        sys.settrace(interrupt_at(iter(range(line))))
        try:
            engine.advance(2)
            break
        except KeyboardInterrupt:
            pass
        finally:
            sys.settrace(None)
        assert {*engine.field("a").ravel(), *engine.field("b").ravel()} == {engine.step}
    assert line > 50


def test_the_speed_stays_until_a_preset_asks_for_another(counting):
    counting.apply(commands.SetSpeed(7))
    counting.apply(commands.LoadPreset(preset("a = -a"), "same.toml"))
    assert (counting.settings.speed, counting.state().speed) == (7, 7)
    counting.apply(commands.LoadPreset(preset("a = -a").replace("\n", "\nspeed = 300\n", 1), "quick.toml"))
    assert counting.settings.speed == 300


def test_a_brush_paints_a_line_and_nothing_else(counting):
    counting.apply(commands.Brush("a", (4, 8), (12, 8), 2, 5))
    painted = counting.field("a")
    assert (painted[8, 4:13] == 5).all()
    assert not painted[:7].any() and not painted[10:].any() and not painted[:, 14:].any()


def test_a_switch_keeps_the_fields_that_both_presets_have(counting):
    counting.advance(4)
    counting.apply(commands.LoadPreset(preset("a = a * c", a="9", c="a / 2"), "next.toml", keep_fields=True))
    counting.advance()
    assert (counting.step, counting.field("a")[0, 0]) == (5, 8)


def test_a_reset_keeps_the_parameters_and_the_picture(counting):
    counting.apply(commands.SetPicture("a", np.full((16, 24), 0.25)))
    counting.apply(commands.SetParams({"k": 2}))
    counting.advance(3)
    counting.apply(commands.Reset())
    counting.advance()
    assert (counting.step, counting.field("a")[0, 0]) == (1, 2.25)


@pytest.fixture
def broken_cuda(monkeypatch):
    def refuse():
        raise BackendError("the card is on holiday")

    monkeypatch.setattr(backends, "describe_cuda", refuse)
    monkeypatch.setattr(backends, "may_have_gpu", lambda: False)
    warn_once.cache_clear()


def test_auto_falls_back_and_says_why_once(broken_cuda, caplog):
    assert [Simulation("fft", shape=(8, 8)).backend for _ in range(2)] == ["cpu", "cpu"]
    assert caplog.messages == [
        "Running on the CPU: the card is on holiday, and there is no graphics card for WebGPU"
    ]


def test_a_back_end_asked_for_by_name_never_falls_back(broken_cuda):
    with pytest.raises(PlaygroundError, match="on holiday"):
        Simulation("fft", shape=(8, 8), backend="cuda")


def test_fields_that_the_step_leaves_alone_count_towards_memory(monkeypatch):
    text = preset("a = -a", a="x", **{f"z{number}": "1j * x" for number in range(31)})
    monkeypatch.setattr(psutil, "virtual_memory", lambda: SimpleNamespace(available=20 << 30))
    monkeypatch.delattr(np, "full")
    with pytest.raises(PlaygroundError, match=r"needs 63\.0 GB more"):
        Engine(State(text, "many.toml", (16384, 16384)), "cpu")


def test_a_size_that_will_not_fit_is_refused_before_anything_is_allocated(monkeypatch):
    running = Engine(State(COUNTING, "counting.toml", (16, 24)), "cpu")
    monkeypatch.setattr(psutil, "virtual_memory", lambda: SimpleNamespace(available=3 << 30))
    monkeypatch.delattr(np, "full")
    with pytest.raises(PlaygroundError, match=r"needs 4\.0 GB more and 3\.0 GB is free"):
        running.apply(commands.Resize((16384, 16384)))
    running.advance()
    assert running.field("a")[0, 0] == 1


def test_a_change_of_size_frees_the_old_buffers_without_the_collector(backend):
    sim = Simulation("fft", (32, 32), backend=backend)
    sim.step()
    sim.frame()
    old = weakref.ref(sim._engine._session.backend)
    gc.disable()
    try:
        sim._engine.apply(commands.Resize((48, 48)))
        assert old() is None
    finally:
        gc.enable()
