"""The master fader and cueing: what the audience sees, live, in a take and after a rewind."""

import mido
import numpy as np
import pytest

from playground.engine import commands
from playground.engine.engine import Engine
from playground.engine.fading import Surface
from playground.errors import DivergedError, InputError
from playground.export.saving import Framing, capture
from playground.formats import sets
from playground.formats.state import State
from playground.live.osc import Message
from playground.timeline import takes
from playground.timeline.history import History
from playground.workspace.controllers import Cues
from tests.live.test_sets import scene, written
from tests.live.test_song import filmed
from tests.loops import SAMPLES
from tests.workspace.driver import OpenWorkspace

RAMP = """format = 1
size = "8x8"
step = "a = a + rate"
[params]
rate = 0.01
[fields]
a = "0"
[views]
lamp = "[a, a, a]"
"""
WHITE = RAMP.replace("0.01", "0").replace('"0"', '"1"').replace("8x8", "16x8")


def own(engine):
    return engine.frame()[4, 4, 0] / 255


def seen(engine):
    with engine.as_audience_sees():
        return own(engine)


def near(level):
    return pytest.approx(level, abs=1.01 / 255)


@pytest.fixture
def engine(backend):
    (engine := Engine(State(RAMP, "ramp.toml"), backend)).advance(20)
    return engine


def test_the_master_dims_the_picture_through_a_change_of_look(engine):
    engine.apply(commands.SetMaster(0.5))
    assert own(engine) == near(0.1)
    engine.apply(commands.Restore(State(WHITE, "white.toml")))
    assert own(engine) == near(0.5)
    for level in (-0.1, 127, float("nan")):
        with pytest.raises(InputError, match="from 0 to 1"):
            engine.apply(commands.SetMaster(level))
    engine.apply(commands.SetMaster(0))
    assert not engine.frame().any()


@pytest.mark.parametrize(
    "change",
    [
        commands.SetParams({"rate": -0.01}), commands.Reset(), commands.LoadPreset(WHITE, "white.toml"),
        commands.Restore(State(WHITE, "white.toml")), commands.CrossFade(State(WHITE, "white.toml"), 5),
        commands.Brush("a", (4, 4), (4, 4), 9, 1), commands.StartCue(),
    ],
    ids=lambda change: type(change).__name__,
)  # fmt: skip
def test_the_audience_s_look_runs_on_untouched_at_its_own_pace(engine, change):
    engine.apply(commands.StartCue())
    engine.advance(10)
    engine.apply(change)
    engine.apply(commands.SetSpeed(120))
    engine.advance(20)
    assert seen(engine) == near(0.4)
    assert own(engine) != near(0.4)
    engine.drop_cue()
    engine.advance(10)
    assert (own(engine), engine.settings.cueing, engine.settings.speed) == (near(0.5), False, 60)


def test_the_master_and_blackout_reach_the_audience_and_spare_the_cue(engine):
    engine.apply(commands.StartCue())
    engine.apply(commands.SetMaster(0.5))
    assert (seen(engine), own(engine)) == (near(0.1), near(0.2))
    engine.apply(commands.SetBlackout(on=True))
    assert (seen(engine), own(engine)) == (0, near(0.2))


def test_a_cue_that_diverges_does_not_stop_the_audience_s_look(engine, caplog):
    engine.apply(commands.StartCue())
    engine.apply(commands.SetParams({"rate": 1e38}))
    engine.advance(10)
    assert seen(engine) == near(0.3)
    assert caplog.messages == ["The cued look stands still, as field 'a' would be NaN or infinite"]
    engine.apply(commands.FadeToCue(0))
    with pytest.raises(DivergedError):
        engine.advance(1)


def perform(engine):
    """Gives what the audience saw after each step."""
    script = {
        2: commands.StartCue(),
        4: commands.Restore(State(WHITE, "white.toml")),  # which a take keeps as a keyframe
        6: commands.SetMaster(0.5),
        8: commands.FadeToCue(4 / 60),
    }
    levels = []
    for step in range(13):
        if step in script:
            engine.apply(script[step])
        engine.advance(1)
        levels.append(seen(engine))
    return levels


def test_a_take_s_film_is_what_the_audience_saw(tmp_path):
    engine = Engine(State(RAMP, "ramp.toml"), "cpu")
    engine.advance(20)
    recorder = takes.TakeRecorder(engine, tmp_path / "show.take")
    levels = perform(engine)
    assert levels[:8] == near([0.21, 0.22, 0.23, 0.24, 0.25, 0.26, 0.135, 0.14])
    assert levels[7] < levels[8] < levels[9] < levels[10] < levels[11] == levels[12] == near(0.5)
    assert filmed(tmp_path, recorder.stop()()).tolist() == levels
    assert filmed(tmp_path / "sample", SAMPLES / "cue-4.take").tolist() == near(levels)


def test_a_rewind_goes_back_into_a_cue(engine):
    history = History(engine)
    levels = perform(engine)
    for _ in range(6):
        history.go_to(history.previous_step())
    assert (seen(engine), own(engine), engine.settings.cueing) == (levels[6], 1, True)


@pytest.fixture
def window(tmp_path):
    show = written(
        tmp_path, scene("red", red=1, trigger="seconds", length=0.5), scene("green", green=1, fade=0.5)
    )
    with OpenWorkspace(show) as window:
        window.client.show([], on_host=True, projector=Surface((90, 160), whole=True))
        yield window


def projected(window, steps):
    window.do(window.client.step, steps)
    version = window.client.snapshot.version
    wanted = window.ask(_audience_s_pixel)
    window.until(lambda: np.array_equal(_first_pixel(window.client.snapshot.main_picture), wanted))
    assert window.client.snapshot.version == version
    return wanted


def _audience_s_pixel(engine):
    with engine.as_audience_sees():
        return engine.frame()[0, 0].tolist()


def _first_pixel(picture):
    return None if picture is None else np.asarray(picture).view(np.uint8).ravel()[:3]


def test_a_scene_is_cued_while_the_timers_wait_and_then_comes_with_its_own_fade(window):
    window.do(window.output.cue)
    assert projected(window, 60) == [255, 0, 0]
    assert window.show.status.share == 0
    for end in (window.output.drop_cue, window.output.cue):
        window.show.move(1)
        window.do(window.client.pause)
        assert (projected(window, 60), window.running.preset.name) == ([255, 0, 0], "green")
        end()
        window.do(window.client.pause)
        if window.running.preset.name == "red":
            assert window.show.place == 0
            window.do(window.output.cue)
    assert projected(window, 15) == [180, 180, 0]
    assert projected(window, 15) == [0, 255, 0]


def test_a_running_cue_is_not_rewound(window):
    window.output.cue()
    window.client.pause(False)
    window.rewinder.undo_cut()
    assert not window.client.paused and "audience" in window.message


def test_osc_and_a_learnt_control_move_the_master(window):

    cues = Cues(window.services, window.show)
    window.do(cues.hear, Message("/master", [0.25]))
    assert projected(window, 1) == [64, 0, 0]
    for values in ([2], ["half"], []):
        with pytest.raises(InputError):
            cues.hear(Message("/master", values))
    window.controllers.learn_master()
    for control, value in ((7, 0), (7, 127), (8, 0)):
        window.controllers._hear(mido.Message("control_change", control=control, value=value))
    assert projected(window, 1) == [255, 0, 0]
    assert sets.read(window.show.path).master_control == 7


def banded(size):
    """A look that is red in its outer eighths, at the left and right, and green between them."""
    text = RAMP.replace("0.01", "0").replace("8x8", size).replace("[a, a, a]", "[a, 1 - a, 0]")
    return State(text.replace('"0"', '"1.0 * (abs(col + 0.5 - width / 2) > 0.375 * width)"'), "banded.toml")


def cue_a_square(engine):
    engine.apply(commands.StartCue())
    engine.apply(commands.Restore(State(WHITE.replace("16x8", "16x16"), "white.toml")))
    engine.apply(commands.FadeToCue(1))


@pytest.mark.parametrize("master", [1, 0.5])
def test_a_fade_to_another_shape_moves_neither_look_on_the_projector(backend, master):
    def projected():
        pixels = engine.pixels(engine.view(), screen=Surface((90, 180), whole=True))
        return np.asarray(pixels).view(np.uint8).reshape(*pixels.shape, 4)[..., :3].astype(int)

    engine = Engine(banded("32x16"), backend)
    engine.apply(commands.SetMaster(master))
    before = projected()
    cue_a_square(engine)
    np.testing.assert_array_equal(projected(), before)
    engine.advance(59)
    pillarboxed = np.pad(np.full((16, 16, 3), 255 * master), ((0, 0), (8, 8), (0, 0)))
    np.testing.assert_allclose(projected(), pillarboxed, atol=8)  # a thousandth of the old light is left
    engine.advance(1)
    assert projected().shape == (16, 16, 3)


def test_a_fade_to_another_shape_does_not_crop_the_old_look_in_a_film(backend):
    engine, framing = Engine(banded("32x16"), backend), Framing(shape=(16, 32))
    before = capture(engine, framing)()
    cue_a_square(engine)
    np.testing.assert_array_equal(capture(engine, framing)(), before)
    engine.advance(59)
    assert capture(engine, framing)().min() >= 254
