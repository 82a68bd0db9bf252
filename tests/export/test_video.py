"""Videos, decoded and compared frame by frame."""

import itertools

import av
import numpy as np
import pytest
from PIL import Image

from playground.engine import commands
from playground.engine.engine import Engine
from playground.export.film import VideoRecorder
from playground.export.saving import Framing
from playground.files import WriteError
from playground.formats.state import State
from playground.media.video import defragment
from tests.loops import COUNTER, counts, decoded, disk_with_room_for, mostly_exhaustive, noisy

SUFFIXES = [".mp4", ".webm", ".gif"]
DRIFT = """\
format = 1
step = "a = sin(4 * x + 3 * y + n)"
[fields]
a = "0"
[views]
a = { show = "a", colors = "viridis" }
"""


def counter(backend="cpu"):
    return Engine(State(COUNTER, "counter.toml", (16, 24)), backend)


def film(engine, path, speed=60, **options):
    engine.apply(commands.SetSpeed(speed))
    return VideoRecorder(engine, path, Framing(), **options)


@pytest.mark.parametrize("suffix", SUFFIXES)
def test_no_frame_is_dropped_or_doubled_however_the_steps_come(backend, tmp_path, suffix):
    engine = counter(backend)
    recorder = film(engine, tmp_path / f"видео: 1{suffix}", 50)
    for batch in (1, 17, 2, 25):
        engine.advance(batch)
    frames, times = decoded(recorder.stop()())
    assert counts(frames) == list(range(1, 46))
    np.testing.assert_allclose(times, np.arange(45) / 50, atol=1e-3)


@pytest.mark.parametrize("suffix", SUFFIXES)
@pytest.mark.parametrize(
    ("shape", "padded"), [((595, 842), (596, 842)), ((960, 536), (960, 536)), ((9, 9), (10, 10))]
)
def test_frames_keep_their_size_and_colours(tmp_path, suffix, shape, padded):
    engine, expected = Engine(State(DRIFT, "drift.toml", shape), "cpu"), []
    recorder = film(engine, tmp_path / f"a{suffix}", 30)
    for _ in range(4):
        engine.advance(1)
        expected.append(engine.frame())
    frames, _ = decoded(recorder.stop()())
    assert ("padded" in recorder.film.padding) == (shape != padded)
    assert [frame.shape[:2] for frame in frames] == [padded] * 4
    if min(shape) > 100:  # colour is kept at half the resolution, which a tiny picture does not survive
        errors = np.array(frames, int)[:, : shape[0], : shape[1]] - expected
        assert np.abs(errors).mean() < 2.5


def test_mp4_is_what_browsers_and_phones_play(tmp_path):
    engine = counter()
    recorder = film(engine, tmp_path / "a.mp4")
    engine.advance(90)
    with av.open(str(recorder.stop()())) as file:
        stream = file.streams.video[0]
        assert (stream.codec_context.name, stream.codec_context.pix_fmt, stream.frames) == (
            "h264",
            "yuv420p",
            90,
        )
        assert (stream.average_rate, file.duration) == (60, 1_500_000)
    data = recorder.path.read_bytes()
    assert data.index(b"moov") < data.index(b"mdat")


@pytest.mark.parametrize(
    ("speed", "options", "every", "rate"),
    [
        (240, {}, 4, 60),
        (15, {}, 1, 15),
        (60, {"every": 3}, 3, 20),
        (60, {"rate": 30}, 2, 30),
        (60, {"every": 6, "rate": 24}, 6, 24),
    ],
)
def test_video_runs_on_simulation_time(tmp_path, speed, options, every, rate):
    engine = counter()
    recorder = film(engine, tmp_path / "a.mp4", speed, **options)
    engine.advance(24)
    frames, times = decoded(recorder.stop()())
    assert counts(frames) == list(range(every, 25, every))
    np.testing.assert_allclose(np.diff(times), 1 / rate, atol=1e-4)


def test_a_gif_keeps_frames_that_do_not_change_and_loops(tmp_path):
    engine = Engine(State(DRIFT.replace("+ n", ""), "still.toml", (16, 16)), "cpu")
    recorder = film(engine, tmp_path / "a.gif", 50)
    engine.advance(5)
    with Image.open(recorder.stop()()) as gif:
        assert (gif.n_frames, gif.info["loop"], gif.info["duration"]) == (5, 0, 20)


def test_a_new_size_is_fitted_to_the_video(tmp_path):
    engine = counter()
    recorder = film(engine, tmp_path / "a.mp4")
    engine.advance(2)
    engine.apply(commands.Resize((50, 30)))
    engine.advance(2)
    frames, _ = decoded(recorder.stop()())
    assert (counts(frames), frames[-1].shape) == ([1, 2, 1, 2], (16, 24, 3))


@pytest.mark.parametrize("suffix", SUFFIXES)
def test_a_disk_that_fills_during_the_last_frames_is_reported(tmp_path, suffix):
    def record():
        engine = noisy("cpu")
        recorder = film(engine, tmp_path / f"a{suffix}")
        engine.advance(75)
        return recorder.stop()().stat().st_size

    size = record()
    for room in (size - 1, size - 200):
        with disk_with_room_for(room), pytest.raises(WriteError):
            record()


def test_an_mp4_with_no_room_for_its_index_is_left_playing(tmp_path):
    engine = counter()
    recorder = film(engine, tmp_path / "a.mp4")
    engine.advance(75)
    size = recorder.stop()().stat().st_size
    for room in (0, size // 2, size - 1):
        with disk_with_room_for(room), pytest.raises((OSError, av.FFmpegError)):
            defragment(recorder.path)
        assert (list(tmp_path.iterdir()), len(decoded(recorder.path)[0])) == ([recorder.path], 75)


@pytest.mark.parametrize("suffix", SUFFIXES)
def test_a_recording_of_no_steps_has_one_frame(tmp_path, suffix):
    assert len(decoded(film(counter(), tmp_path / f"a{suffix}").stop()())[0]) == 1


@pytest.mark.parametrize("suffix", SUFFIXES)
@pytest.mark.parametrize("room", mostly_exhaustive([20_000, 30_000, 30_700], 30_700))
def test_a_full_disk_is_reported_and_what_was_written_plays(tmp_path, suffix, room):
    engine = noisy("cpu")
    engine.advance(1)
    engine.frame()
    with disk_with_room_for(room):
        recorder = film(engine, tmp_path / f"a{suffix}")
        engine.advance(1500)
        with pytest.raises(WriteError, match=f"cannot write .*a{suffix}"):
            recorder.stop()()
    assert engine.step == 1501
    with av.open(str(recorder.path)) as file:
        assert len(list(itertools.islice(file.decode(video=0), 5))) == 5
