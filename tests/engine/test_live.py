"""Signals, bindings, moving pictures and cross-fades, and that rewind and saved states hold them."""

import io
import zipfile
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from playground.core.ir.interpreter import interpret
from playground.core.ir.meanings import Environment
from playground.engine import commands
from playground.engine.engine import Engine
from playground.errors import InputError
from playground.formats import archive
from playground.formats.state import MAX_FADES, State
from playground.live.controllers import Mailbox
from playground.media import textures
from playground.media.frames import FORMATS, Frame, Layout
from playground.timeline.history import History
from tests.core.language.texts import preset

SHAPE = (24, 32)
PHOTO = preset("c = photo", c="photo") + '\n[inputs]\nphoto = { kind = "picture" }'


def started(text, backend="cpu", shape=SHAPE, **others):
    return Engine(State(text, "live.toml", shape, 1, **others), backend)


def rgb_frame(pixels, **layout):
    return Frame(Layout("rgb24", pixels.shape[:2], **layout), [pixels])


def reopened(state):
    with zipfile.ZipFile(file := io.BytesIO(), "w") as zipped:
        archive.write_state(zipped, state)
    return archive.read_state(zipfile.ZipFile(file))


def test_signals_reach_the_step_and_beats_run_without_a_tempo(backend):
    engine = started(preset("a = bass + 2 * cc(7) + 4 * mouse_down\nb = beats", a="0", b="0"), backend)
    engine.advance(31)
    assert (engine.field("a") == 0).all() and (engine.field("b") == 1).all()
    engine.apply(commands.SetSignals({"bass": 0.25, "cc7": 0.5, "tempo": 90, "beats": 7}))
    engine.advance()
    assert (engine.field("a") == 1.25).all() and (engine.field("b") == 7).all()
    assert engine.settings.used_signals == {"bass", "cc7", "mouse_down", "beats", "tempo"}


@pytest.mark.parametrize("shape", [SHAPE, (300, 270)])
def test_the_sound_sculpts_a_spectrum(backend, shape):
    step = "a = irfft2(rfft2(a) * sound(2 * f))\nb = sound(0.5) + sound(x)"
    engine, bands = started(preset(step, a="noise()", b="0"), backend, shape), np.arange(64) * 4
    for spectrum in (bands[::-1], bands):
        engine.apply(commands.Reset())
        before = engine.field("a")
        engine.apply(commands.SetSignals({}, spectrum.astype(np.uint8).tobytes()))
        engine.advance()
        f = np.hypot(np.fft.fftfreq(shape[0])[:, None], np.fft.rfftfreq(shape[1]))
        gain = np.interp(2 * f, np.linspace(0, 1, 64), spectrum / 255)
        np.testing.assert_allclose(engine.field("a"), np.fft.irfft2(np.fft.rfft2(before) * gain), atol=3e-3)
        np.testing.assert_allclose(engine.field("b")[:, 0], (126 + spectrum[0]) / 255, atol=1e-3)


@pytest.mark.parametrize("expression", ["0.5 + 0.5 * sin(9 * t)", "1 - mean(a)", "k * j + sound(0) + beats"])
def test_a_binding_is_its_expression_written_into_the_step(backend, expression):
    bound = started(preset("a = a + 0.1 * k", "k = 2\nj = 3", a="x"), backend, bindings={"k": expression})
    written = started(preset(f"a = a + 0.1 * ({expression})", "k = 2\nj = 3", a="x"), backend)
    bound.advance(3), bound.advance(9), written.advance(12)
    np.testing.assert_allclose(bound.field("a"), written.field("a"), atol=1e-5)


def test_a_binding_sees_its_own_slider_and_what_others_follow():
    params = 'k = { value = 1, bind = "k + bass" }\nj = { value = 0, bind = "2 * k" }'
    engine = started(preset("a = j", params, a="k"))
    engine.apply(commands.SetSignals({"bass": 0.5}))
    engine.apply(commands.SetParams({"k": 2}))
    assert engine.bound_values == {"k": 2.5, "j": 5}
    engine.apply(commands.Bind("k", None))
    assert Engine(reopened(engine.state()), "cpu").bound_values == {"j": 4}


@pytest.mark.parametrize(
    ("name", "expression", "words"),
    [
        ("k", "x", "one real number"),
        ("k", "1j", "one real number"),
        ("k", "[1, 2]", "one real number"),
        ("k", "bas", "did you mean 'bass'"),
        ("k", "cc(128)", "0 to 127"),
        ("k", "j", "follow each other"),
        ("which", "bass", "is a choice"),
        ("kk", "bass", "unknown parameter"),
    ],
)
def test_a_wrong_binding_changes_nothing(name, expression, words):
    params = 'k = 1\nj = { value = 0, bind = "k" }\nwhich = { options = ["p", "q"] }'
    engine = started(preset("a = j", params, a="0"))
    with pytest.raises(InputError, match=words):
        engine.apply(commands.Bind(name, expression))
    assert engine.settings.bindings == {"j": "k"}


def test_a_mistake_in_a_presets_binding_has_its_place():
    with pytest.raises(InputError, match=r"live.toml:\d+:32: unknown name 'bas'"):
        started(preset("a = k", 'k = { value = 1, bind = "0.3 * bas" }', a="0"))


def test_a_binding_that_is_nan_leaves_the_slider_with_one_message(caplog):
    engine = started(preset("a = k", "k = 3", a="0"), bindings={"k": "t / level"})
    engine.advance(5), engine.advance(5)
    assert (engine.field("a") == 3).all() and len(caplog.messages) == 1


def test_a_flood_of_knobs_is_one_command_and_rewind_replays_it():
    engine = started(preset("a = a + cc(1)", a="0"))
    history, mailbox = History(engine), Mailbox.of(engine)
    for count in range(1, 4):
        for value in range(1000):
            mailbox.post({"cc1": count * value / 999, "cc2": float("nan")})
        engine.advance()
    assert len(history.entries) == 3 and (engine.field("a") == 6).all()
    history.go_to(history.previous_step())
    assert (engine.field("a") == 3).all()


@pytest.mark.parametrize("turns", range(4))
@pytest.mark.parametrize("mirrored", [False, True])
def test_a_frame_is_set_upright(backend, turns, mirrored):
    upright = np.random.default_rng(0).integers(0, 256, (*SHAPE, 3), np.uint8)
    stored = np.rot90(upright[:, ::-1] if mirrored else upright, turns).copy()
    engine = started(PHOTO, backend)
    engine.apply(commands.SetFrame("photo", rgb_frame(stored, turns=turns, mirrored=mirrored)))
    engine.advance()
    np.testing.assert_allclose(engine.field("c"), upright / 255, atol=1e-6)
    np.testing.assert_array_equal(Engine(reopened(engine.state()), backend).input("photo"), engine.field("c"))


@pytest.mark.parametrize(
    ("matrix", "full", "levels"),
    [("bt601", False, (81, 90, 240)), ("bt709", False, (63, 102, 240)), ("bt601", True, (76, 85, 255))],
)
def test_the_standards_red_is_red(backend, matrix, full, levels):
    layout = Layout("yuv420p", (45, 61), matrix, full)
    planes = [
        np.full(shape, level, np.uint8) for shape, level in zip(layout.plane_shapes(), levels, strict=True)
    ]
    engine = started(PHOTO, backend, inputs={"photo": Frame(layout, planes)})
    np.testing.assert_allclose(engine.field("c"), np.broadcast_to([1, 0, 0], (*SHAPE, 3)), atol=0.01)


def test_fine_stripes_shrink_to_grey_and_do_not_alias(backend):
    stripes = np.broadcast_to((np.arange(330) % 2 * 255).astype(np.uint8)[:, None], (240, 330, 3))
    engine = started(PHOTO, backend, inputs={"photo": rgb_frame(stripes)})
    np.testing.assert_allclose(engine.field("c")[:, 1:-1], 0.5, atol=0.01)


@given(
    st.sampled_from(list(FORMATS)), st.sampled_from([(7, 9), (24, 32), (75, 51)]), st.sampled_from([1, 1.5])
)
@settings(max_examples=12)
def test_any_frame_converts_as_the_interpreter_does(backend, format, shape, aspect):
    layout, rng = Layout(format, shape, "bt709", False, 1, aspect=aspect), np.random.default_rng(1)
    frame = Frame(layout, [rng.integers(0, 256, size, np.uint8) for size in layout.plane_shapes()])
    words = dict(zip(textures.planes(layout), (plane.view(np.uint32) for plane in frame.planes), strict=True))
    exact = np.dstack(interpret(textures.colours(layout, SHAPE), SHAPE, Environment(words)))
    np.testing.assert_allclose(
        started(PHOTO, backend, inputs={"photo": frame}).input("photo"), exact, atol=5e-5
    )


def grey(step, speed=60):
    return f"speed = {speed}\n" + preset(step, a="0") + '\n[views]\nmain = ["a", "a", "a"]'


@pytest.mark.parametrize("shape", [SHAPE, (40, 40)])
def test_both_loops_run_through_a_cross_fade(backend, shape):
    engine = started(grey("a = a + 0.01 + bass", speed=120), backend)
    engine.apply(commands.CrossFade(State(grey("a = a + 0.05"), "new.toml", shape), 1 / 3))
    engine.advance(9)
    engine.apply(commands.SetSignals({"bass": 0.1}))
    engine.advance(1)
    assert engine.frame().shape == (*shape, 3)
    np.testing.assert_allclose(engine.frame() / 255, np.sqrt((0.4**2 + 0.5**2) / 2), atol=0.005)

    again = Engine(reopened(engine.state(live=True)), backend)
    for steps in (3, 7):
        engine.advance(steps), again.advance(steps)
        np.testing.assert_array_equal(engine.frame(), again.frame())
    assert not engine.fading and (engine.frame() == 255).all()


def test_a_loop_can_fade_into_itself(backend):
    text = grey("a = blur(a, 1) + k * exp(-r)").replace("[params]", "[params]\nk = 0.01")
    engine, alone = started(text, backend), started(text, backend, params={"k": 0.03})
    engine.advance(5)
    engine.apply(commands.CrossFade(alone.state(), 0.1))
    for _ in range(6):
        engine.advance(), alone.advance()
    np.testing.assert_array_equal(engine.frame(), alone.frame())


def test_rewind_goes_back_into_a_cross_fade():
    engine = started(grey("a = a + 0.001"))
    history = History(engine)
    engine.apply(commands.CrossFade(State(grey("a = 1"), "new.toml", SHAPE), 3))
    engine.advance(100)
    moment, picture = history.now, engine.frame()
    engine.advance(100)
    history.go_to(moment)
    np.testing.assert_array_equal(engine.frame(), picture)


def test_a_blackout_outlasts_a_change_of_preset_but_is_no_part_of_a_look(backend):
    engine = started(grey("a = 1"), backend)
    engine.apply(commands.SetBlackout(True))
    engine.apply(commands.Restore(replace(engine.state(), seed=2)))
    engine.advance()
    assert not engine.frame().any() and Engine(engine.state(), backend).frame().all()


def flat(colour):
    return State(preset("a = a", a="0") + f'\n[views]\nmain = "{colour}"', "flat.toml", SHAPE)


def test_interrupting_a_cross_fade_changes_nothing_in_that_frame(backend):
    engine = Engine(flat("[1, 0, 0]"), backend)
    engine.apply(commands.CrossFade(flat("[0, 1, 0]"), 1))
    engine.advance(30)
    before = engine.frame()
    engine.apply(commands.CrossFade(flat("[0, 0, 1]"), 1))
    assert (engine.frame() == before).all()
    engine.advance(15)
    assert engine.frame().min() > 20  # all three show
    twin = Engine(reopened(engine.state(live=True)), backend)
    for each in (engine, twin):
        each.advance(5)
    assert (twin.frame() == engine.frame()).all()
    engine.advance(40)
    assert not engine.fading and (engine.frame() == [0, 0, 255]).all()


def test_a_flurry_of_changes_runs_few_loops_and_never_jumps():
    engine = Engine(flat("[1, 0, 0]"), "cpu")
    for number in range(20):
        before = engine.frame().astype(int)
        engine.apply(commands.CrossFade(flat(f"[0, {number % 2}, {1 - number % 2}]"), 2))
        assert abs(engine.frame() - before).max() < 16
        engine.advance(3)
    assert engine.state(live=True).nbytes <= (1 + MAX_FADES) * engine.state().nbytes
