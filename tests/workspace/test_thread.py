"""The engine behind its two queues, with its steps and its compiler held up at will."""

import threading

import numpy as np
import pytest

from playground.backends.backend import Backend
from playground.core.ir.system import View
from playground.engine.commands import LoadPreset, Reset, SetParams, SetPicture, SetSpeed
from playground.engine.engine import Engine
from playground.engine.observer import Observer
from playground.engine.session import SessionBuilder
from playground.errors import BackendError, InputError, PlaygroundError
from playground.formats.state import State
from playground.workspace.messages import Picture
from tests.workspace.driver import PATIENCE, Driver

COUNTER = """
format = 1
size = "16x8"
step = "a = a + k"
[fields]
a = "0 / j"
[params]
k = 1
j = 1
"""
OTHER = COUNTER.replace("a + k", "a - k")


class Gate:
    """Holds up whoever comes to it while it is shut."""

    def __init__(self):
        self.reached, self.open = threading.Event(), threading.Event()

    def before(self, function):
        def gated(*arguments, **options):
            self.reached.set()
            assert self.open.wait(PATIENCE)
            return function(*arguments, **options)

        return gated


class Listener(Observer):
    def __init__(self):
        self.commands = []

    def after_command(self, command):
        self.commands.append(command)


@pytest.fixture
def engine(backend):
    return Engine(State(COUNTER, "counter.toml"), backend)


@pytest.fixture
def window(engine):
    with Driver(engine) as driver:
        yield driver


@pytest.fixture
def gate(window):
    yield (gate := Gate())
    gate.open.set()


def show(window, view=None):
    window.client.show([Picture(view or window.client.settings.view())], on_host=True)


def picture(window):
    return window.client.snapshot.pictures[0]


def cell(window):
    return window.ask(lambda engine: engine.field("a")[0, 0])


def moves_on(window):
    for _ in range(3):
        step, pixels = window.client.snapshot.step, picture(window)
        window.until(lambda s=step, p=pixels: window.client.snapshot.step > s and picture(window) is not p)
    return True


def test_requests_take_effect_in_order(window):
    client = window.client
    client.step(2)
    client.send(LoadPreset(OTHER, "other.toml", keep_fields=True))
    client.send(SetParams({"k": 5}))
    client.step()
    assert (client.settings.file, client.settings.params["k"]) == ("other.toml", 5)
    assert cell(window) == 2 - 5


def test_a_picture_is_the_engines_and_stays_one_object_until_something_changes(window):
    show(window)
    window.settle()
    first = picture(window)
    frame = window.ask(Engine.frame)
    assert picture(window) is first
    np.testing.assert_array_equal(first.view(np.uint8).reshape(8, 16, 4)[..., :3], frame)
    window.client.step()
    window.settle()
    assert picture(window) is not first


def test_controls_answer_during_a_step_and_a_drag_does_not_pile_up(engine, window, gate):
    client, listener = window.client, Listener()
    listener.before_steps = gate.before(lambda: None)
    client.call(lambda engine: engine.attach(listener))
    client.pause(False)
    window.until(gate.reached.is_set)
    for value in range(2, 50):
        client.adjust(SetParams({"k": value}))
        client.adjust(SetParams({"j": -value}))
        window.frame()
        assert dict(client.settings.params) == {"k": value, "j": -value}
    assert client.snapshot.step == 0
    gate.open.set()
    window.settle()
    assert dict(window.running.params) == {"k": 49, "j": -49}
    assert len(listener.commands) == 2


def test_the_old_loop_runs_and_is_shown_until_the_new_one_is_built(window, gate, monkeypatch):
    client = window.client
    show(window)
    window.settle()
    monkeypatch.setattr(SessionBuilder, "build", gate.before(SessionBuilder.build))
    client.pause(False)
    client.send(LoadPreset(OTHER, "other.toml"))
    show(window)
    window.until(gate.reached.is_set)
    assert moves_on(window) and window.running.file == "counter.toml" and client.snapshot.compiling
    gate.open.set()
    window.settle()
    assert moves_on(window) and cell(window) < 0


def test_the_old_view_moves_while_a_new_one_or_a_read_is_compiled(window, gate, monkeypatch):
    client, field, results = window.client, window.running.field("a").value, []
    show(window)
    window.settle()
    monkeypatch.setattr(Backend, "prepare", gate.before(Backend.prepare))
    client.pause(False)
    show(window, View("white", (field + 1,) * 3))
    client.read(lambda engine: engine.evaluate([field * 0 + 7])[0], results.append)
    window.until(gate.reached.is_set)
    assert moves_on(window) and not results
    gate.open.set()
    window.settle()
    assert (picture(window).view(np.uint8) == 255).all() and (results[0] == 7).all()


def test_a_view_that_will_not_compile_is_reported_once(window, monkeypatch):
    def refuse(*_):
        raise BackendError("too large a kernel")

    show(window)
    window.settle()
    monkeypatch.setattr(Backend, "prepare", refuse)
    show(window, View("other", (window.running.field("a").value + 1,)))
    with pytest.raises(BackendError, match="too large"):
        window.settle()
    window.client.pause(False)
    assert moves_on(window)


def test_a_failed_command_leaves_the_controls_and_the_picture_as_they_were(window):
    client, errors = window.client, []
    show(window)
    window.apply(SetPicture("a", np.ones((8, 16))), SetParams({"j": 0}))
    settings, pixels = client.settings, picture(window)
    with pytest.raises(InputError):
        client.send(SetSpeed(-1))
    client.send(SetPicture("a", None), failed=errors.append)
    assert not client.settings.pictures
    window.settle()
    assert "NaN or infinite at its start" in str(errors[0])
    assert client.settings is window.running is settings and picture(window) is pixels


def test_a_field_that_blows_up_pauses_the_loop_until_it_is_told_to_go_on(window):
    client = window.client
    window.apply(SetParams({"k": 1e38}))
    client.pause(False)
    with pytest.raises(PlaygroundError, match="Paused on the last good step"):
        window.until(lambda: False)
    assert (client.paused, client.snapshot.step, client.snapshot.faults) == (True, 3, 1)
    window.apply(SetParams({"k": 1}), Reset())
    client.pause(False)
    window.until(lambda: client.snapshot.step > 5)


def test_a_window_that_stalls_still_sees_each_loop_in_turn(window):
    client, seen = window.client, []
    client.send(LoadPreset(OTHER, "other.toml"), lambda: seen.append(window.running.file))
    client.send(LoadPreset(COUNTER, "counter.toml"), lambda: seen.append(window.running.file))
    done = threading.Event()
    client.call(lambda _: done.set())
    client.flush()
    assert done.wait(PATIENCE)
    window.settle()
    assert seen == ["other.toml", "counter.toml"]


def test_a_loop_that_is_gone_back_to_is_not_built_again_and_starts_afresh(window, monkeypatch):
    window.client.step(3)
    window.apply(LoadPreset(OTHER, "other.toml"))
    monkeypatch.setattr("playground.backends.stepping.Loop.__init__", None)
    window.apply(LoadPreset(COUNTER, "counter.toml", params={"k": 5}))
    window.client.step(2)
    assert cell(window) == 10


def test_closing_carries_out_what_is_left(engine):
    with Driver(engine) as window:
        window.client.send(LoadPreset(OTHER, "other.toml"))
        window.client.step(3)
    assert engine.field("a")[0, 0] == -3


def test_a_bug_on_the_engines_thread_is_not_waited_out(window):
    broken = Observer()
    broken.status = lambda: 1 / 0
    window.client.call(lambda engine: engine.attach(broken))
    with pytest.raises(RuntimeError, match="has stopped"):
        window.settle()
