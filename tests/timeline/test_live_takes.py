"""Takes and rewind with all that comes in while a loop runs: signals, videos and live pictures."""

import numpy as np
import pytest

from playground.api import opening
from playground.engine import commands
from playground.formats.state import State
from playground.formats.takes import Take
from playground.media import movies
from playground.media.frames import Frame, Layout
from playground.timeline import takes
from playground.timeline.history import History
from playground.timeline.takes import Player, TakeRecorder
from tests.loops import SAMPLES, bits, noisy
from tests.media.footage import SHOW, busy, film, number_of, numbered
from tests.workspace.driver import Driver


@pytest.fixture
def start(backend, tmp_path):
    (path := tmp_path / "show.toml").write_text(SHOW)
    return lambda **inputs: opening.start(path, backend, inputs=inputs)


def stepped(engine, steps):
    return [engine.advance(1) or bits(engine) for _ in range(steps)]


def test_signals_bindings_finish_and_blackout_and_cross_fades_are_cues(backend, tmp_path, caplog):
    engine, seen = noisy(backend), []
    look, recorder = engine.state(), TakeRecorder(engine, tmp_path / "a.take")
    for command in (
        commands.Bind("coupling", "coupling + bass + sound(0.5)"),
        commands.SetSignals({"bass": np.float32(0.3)}, bytes(range(0, 256, 4))),
        commands.SetFinish({"exposure": 0.5}),
        commands.SetBlackout(True),
        commands.SetBlackout(False),
        commands.CrossFade(look, 0.1),
        commands.SetSignals({"bass": 0.1}, b""),
        commands.Bind("coupling", None),
    ):
        engine.apply(command)
        seen += stepped(engine, 3)
    path = recorder.stop()()
    assert [(scene.tick, scene.cut) for scene in Take(path).contents.scenes] == [(0, False), (24, False)]
    assert stepped(opening.start(path, backend), 24) == seen
    assert not caplog.text


def test_a_look_is_stored_once_however_often_it_comes_and_no_loop_that_fades_out_is(
    backend, tmp_path, caplog
):
    engine, seen = noisy(backend), []
    looks = [engine.advance(2) or engine.state() for _ in range(2)]
    recorder = TakeRecorder(engine, tmp_path / "a.take")
    for look in looks * 4:
        engine.apply(commands.CrossFade(look, 0.1))  # each begins before the last has ended
        seen += [engine.advance(1) or (bits(engine), engine.frame().tobytes()) for _ in range(4)]
    take = Take(recorder.stop()())
    assert take.media == ("looks/0.zip", "looks/1.zip")
    assert [scene.tick for scene in take.contents.scenes] == [0, 32]
    again = opening.start(take.path, backend)
    assert [again.advance(1) or (bits(again), again.frame().tobytes()) for _ in seen] == seen
    assert not caplog.text


def test_a_look_with_no_fields_of_its_own_is_stored_as_it_started_each_time(tmp_path):
    engine, seen = noisy("cpu"), []
    look = State('format = 1\nstep = "a = a + 1"\n[fields]\na = "bass + 0 * x"', "ears.toml", (8, 8))
    recorder = TakeRecorder(engine, tmp_path / "a.take")
    for bass in (0.25, 0.5):
        engine.apply(commands.SetSignals({"bass": bass}))
        engine.apply(commands.CrossFade(look, 1))
        seen += stepped(engine, 2)
    assert stepped(opening.start(recorder.stop()(), "cpu"), 4) == seen


def test_take_format_3_with_changes_of_scene(backend):
    """The file is never to be made again."""
    engine = opening.start(SAMPLES / "scenes-3.take", backend)
    engine.advance(6)
    old = engine.state(live=True).live.outgoing.state
    assert (engine.preset.name, engine.field("a").max()) == ("green", 7)
    assert (old.preset.name, np.asarray(old.fields["a"]).max()) == ("red", 9)


def test_a_large_state_gets_few_keyframes_and_its_cues_still_come_in_short_lists(tmp_path, monkeypatch):
    engine = noisy("cpu")
    engine.apply(commands.SetSpeed(2))
    engine.apply(commands.Bind("coupling", "bass"))
    monkeypatch.setattr(takes, "KEYFRAME_BYTES_A_SECOND", engine.state().nbytes / 35)
    monkeypatch.setattr(takes, "_LAST_KEYFRAME_BYTES", 0)
    recorder = TakeRecorder(engine, tmp_path / "a.take")
    for step in range(130):
        engine.apply(commands.SetSignals({"bass": step % 7 / 7}))
        engine.advance(1)
    take = Take(recorder.stop()())
    assert [scene.tick for scene in take.contents.scenes if not scene.bare] == [0, 80]
    assert max(len(take.cues(index)) for index in range(len(take.contents.scenes))) <= 21
    again = opening.start(take.path, "cpu")
    again.advance(130)
    assert bits(again) == bits(engine)


def test_a_video_is_embedded_once_and_replayed_to_the_same_bits(start, backend, tmp_path, caplog):
    engine = start(photo=(clip := film(tmp_path / "a.mp4", busy(12))))
    history = History(engine)
    engine.advance(5)
    recorder = TakeRecorder(engine, tmp_path / "a.take")
    clip.unlink()
    engine.apply(commands.Reset())
    seen = stepped(engine, 30)
    history.go_to(history.earlier(0.2))
    seen += stepped(engine, 9)
    engine.apply(commands.SetSpeed(45))
    seen += stepped(engine, 9)
    take = Take(recorder.stop()())
    assert take.media == ("videos/0",)
    again = opening.start(take.path, backend)
    assert stepped(again, 48) == seen
    assert stepped(again, 6) == stepped(engine, 6)  # and it plays on
    assert not caplog.text


def test_after_a_rewind_a_video_carries_on_from_there_at_no_cost_in_memory(start, tmp_path):
    engine = start(photo=film(tmp_path / "a.mp4", busy(30, (240, 320))))
    history = History(engine)
    seen = stepped(engine, 50)
    assert history.nbytes < 320 * 240
    history.go_to(history.at(history.seconds(history.now) / 2))
    back = engine.step
    assert 0 < back < 50 and bits(engine) == seen[back - 1]
    assert stepped(engine, 50 - back) == seen[back:]


def test_a_video_keeps_its_place_through_a_change_of_speed(start, tmp_path):
    engine = start(photo=film(tmp_path / "a.mp4", numbered(30)))
    engine.advance(21)
    engine.apply(commands.SetSpeed(15))
    assert [engine.advance(1) or number_of(engine.field("c")) for _ in range(3)] == [10, 12, 14]


def live(number, shape):
    rows, cols = np.indices(shape)
    picture = np.dstack([4 * cols, 6 * rows, np.full(shape, 3 * number)]).astype(np.uint8)
    return Frame(Layout("rgb24", shape, turns=2), [picture])


@pytest.mark.parametrize("shape", [(32, 48), (33, 49)])
def test_live_pictures_are_packed_and_the_take_resynchronises_and_says_so(
    start, backend, tmp_path, caplog, shape
):
    engine, seen = start(), []
    recorder = TakeRecorder(engine, tmp_path / "a.take")
    for number in range(70):
        engine.apply(commands.SetFrame("photo", live(number, shape)))
        engine.advance(1)
        seen.append(engine.field("c"))
    take = Take(recorder.stop()())
    assert len(take.media) == 3
    assert sum(len(take.open_media(name).read()) for name in take.media) < 70 * live(0, shape).nbytes / 10
    again = opening.start(take.path, backend)
    for expected in seen:
        again.advance(1)
        assert np.abs(again.field("c") - expected).mean() < 0.012
    assert bits(again) == bits(engine)
    assert caplog.messages == [
        f"{take.path} holds live pictures: they are stored compressed, "
        "so it is resynchronised from its keyframes"
    ]


def test_a_rewind_gives_live_pictures_again_exactly(start):
    engine, seen = start(), []
    history = History(engine)
    for number in range(9):
        engine.apply(commands.SetFrame("photo", live(number, (32, 48))))
        seen += stepped(engine, 2)
    history.go_to(history.previous_step())
    assert bits(engine) == seen[-2]


def test_the_loop_for_a_coming_video_is_built_ahead(start, backend, tmp_path, monkeypatch):
    engine = start()
    recorder = TakeRecorder(engine, tmp_path / "a.take")
    for step in range(200):
        engine.apply(commands.SetSignals({"bass": step}))
        engine.advance(1)
    engine.apply(commands.SetFrame("photo", movies.first_frame(film(tmp_path / "a.mp4", numbered(3)))))
    engine.advance(1)
    again, built = opening.start(recorder.stop()(), backend), []
    monkeypatch.setattr(
        "playground.engine.session.SessionBuilder.build", lambda own: built.append(own.settings)
    )
    with Driver(again) as driver:
        lookahead = driver.ask(lambda engine: engine.observer(Player).lookahead)
        driver.until(lambda: lookahead.done)
    assert [list(settings.inputs) for settings in built] == [["photo"]]


@pytest.mark.parametrize("name", ["performance-3.take", "performance-2.journal"])
def test_take_format_3_and_journal_format_2(backend, name):
    """Each has signals, a video, a bare scene and a live picture. The files are never to be made again."""
    engine = opening.start(SAMPLES / name, backend)
    assert [engine.advance(1) or number_of(engine.field("c")) for _ in range(10)] == [
        0,
        0,
        1,
        1,
        2,
        2,
        3,
        3,
        4,
        20,
    ]
    settings = engine.settings
    assert (engine.bound_values, settings.finish["exposure"]) == ({"gain": 0.75}, 0.5)
    assert (settings.spectrum, settings.blackout) == (bytes(range(64)), True)


@pytest.mark.parametrize(
    ("codec", "pixels", "tags"),
    [
        ("mjpeg", "yuvj422p", {"full": True}),
        ("rawvideo", "yuyv422", {}),
        ("ffv1", "yuv420p", {"matrix": "ITU709"}),
    ],
)
def test_a_camera_s_colours_survive_packing(start, backend, tmp_path, codec, pixels, tags):
    orange = np.full((32, 48, 3), (220, 120, 30), np.uint8)
    first = movies.first_frame(film(tmp_path / "a.mkv", [orange], codec, pixels, **tags))
    engine = start()
    recorder = TakeRecorder(engine, tmp_path / "a.take")
    engine.apply(commands.SetFrame("photo", Frame(first.layout, first.planes)))
    engine.advance(2)
    again = opening.start(recorder.stop()(), backend)
    again.advance(1)
    np.testing.assert_allclose(again.field("c") * 255, orange, atol=4)
