"""`render`'s video options: the length, the encoder, WebP and a GIF's budget."""

import io
import shutil

import av
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image, ImageSequence

from playground.engine.engine import Engine
from playground.export.film import VideoRecorder
from playground.export.saving import Framing, capture
from playground.formats.state import State
from playground.media import encoders, gifs, video
from playground.media.encoders import Encoding
from tests import test_cli
from tests.export.test_filming import seconds_of
from tests.export.test_video import DRIFT
from tests.loops import counts, decoded

run = test_cli.run


def animation(path):
    """Its frames, and how many milliseconds they last."""
    with Image.open(path) as file:
        frames = [
            (np.array(each.convert("RGB")), each.info["duration"]) for each in ImageSequence.Iterator(file)
        ]
        assert file.info["loop"] == 0
    return [pixels for pixels, _ in frames], sum(duration for _, duration in frames)


@pytest.mark.parametrize(("options", "first"), [("", 1), ("--steps 20", 21)])
def test_seconds_are_filmed_after_any_steps(run, tmp_path, options, first):
    assert run(f"render counter.toml -o a.mp4 --size 16 --backend cpu --seconds 0.25 {options}")[0] == 0
    assert counts(decoded(tmp_path / "a.mp4")[0]) == list(range(first, first + 15))


@pytest.mark.parametrize(
    ("options", "seconds"), [("--fps 10", 6), ("--seconds 0.5", 0.5), ("--steps 12", 0.2)]
)
def test_a_loop_has_the_length_asked_for(run, tmp_path, options, seconds):
    assert run(f"render counter.toml -o a.mp4 --size 16 --backend cpu --loop {options}")[0] == 0
    assert seconds_of(tmp_path / "a.mp4") == pytest.approx(seconds)


@pytest.mark.parametrize(
    ("name", "encoder", "codec"),
    [("a.mp4", "libx265", "hevc"), ("a.mp4", "MPEG4", "mpeg4"), ("a.mp4", "mjpeg", "mjpeg"),
     ("a.mp4", "libx264rgb", "h264"), ("a.webm", "libvpx", "vp8")],
)  # fmt: skip
def test_any_encoder_can_be_picked(run, tmp_path, name, encoder, codec):
    assert (
        run(f"render counter.toml -o {name} --size 64 --backend cpu --steps 12 --encoder {encoder}")[0] == 0
    )
    with av.open(tmp_path / name) as file:
        assert file.streams.video[0].codec_context.name == codec
        assert codec != "hevc" or file.streams.video[0].codec_tag == "hvc1"
    assert counts(decoded(tmp_path / name)[0]) == list(range(1, 13))


@pytest.mark.parametrize("options", ["--encoder libx265", "--encoder hevc --loop"])
def test_x265_makes_a_tiny_video_without_the_option_that_overruns_its_buffer(run, tmp_path, options):
    assert run(f"render counter.toml -o a.mp4 --size 48x32 --backend cpu --steps 12 {options}")[0] == 0
    assert len(decoded(tmp_path / "a.mp4")[0]) == 12
    assert b" no-cutree " in (tmp_path / "a.mp4").read_bytes()  # x265 lists its options in the stream


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ("a.mp4 --encoder libx2644", "did you mean 'libx264'"),
        ("a.mp4 --encoder aac", "no video encoder named 'aac'"),
        ("a.mp4 --encoder ''", "no video encoder named ''"),
        ("a.webm --encoder libx264", "a .webm cannot hold what the encoder libx264 makes"),
        ("a.mp4 --encoder mpeg4 --output-size 9000x16", "mpeg4 cannot start for a .mp4 of 9000x16"),
        ("a.gif --encoder libx264", "for .mp4 and .webm"),
        ("a.png --encoder libx264", "--encoder is for a video"),
        ("a.csv --loop", "--loop is for a video"),
        ("a.mp4 --seconds nan", "--seconds is above 0"),
        ("a.mp4 --max-mb 3", "--max-mb is for a .gif"),
        ("a.gif --max-mb -1", "0.01 MB or more"),
    ],
)
def test_a_wrong_request_is_refused_before_any_work(run, tmp_path, monkeypatch, options, message):
    monkeypatch.setattr(Engine, "advance", lambda *_: pytest.fail("a step was taken"))
    code, _, errors = run(f"render counter.toml --size 16 --backend cpu --steps 9 --seconds 1 -o {options}")
    assert (code, message in errors, list(tmp_path.glob("a.*"))) == (1, True, []), errors


def test_a_webp_moves_at_the_loops_pace(run, tmp_path):
    assert run("render counter.toml -o a.webp --size 16 --backend cpu --seconds 0.5")[0] == 0
    frames, milliseconds = animation(tmp_path / "a.webp")
    assert (counts(frames), milliseconds) == (list(range(1, 31)), pytest.approx(500, abs=1))


@pytest.mark.parametrize(("name", "shape"), [("a.webp", (16, 16)), ("a.mp4", (768, 1280))])
def test_an_unfinished_one_plays_and_lacks_at_most_a_second(tmp_path, monkeypatch, name, shape):
    monkeypatch.setattr(encoders, "CORES", 16)
    writer, copy = (
        video.VideoWriter(tmp_path / name, shape, 60, Encoding(live=True)),
        tmp_path / f"killed{name}",
    )
    for level in range(75):
        writer.write(np.full((*shape, 3), level, np.uint8), 1 / 60)
    shutil.copy(writer.path, copy)
    writer.close()
    assert len((animation if name == "a.webp" else decoded)(copy)[0]) >= 15


def test_only_a_recording_that_would_fall_behind_is_hurried(monkeypatch):
    def preset(shape, live):
        with av.open(io.BytesIO(), "w", "mp4") as container:
            stream = encoders.add_stream(container, encoders.FORMATS[".mp4"], shape, 60, Encoding(live=live))
            return stream.codec_context.options["preset"]

    monkeypatch.setattr(encoders, "CORES", 16)
    assert preset((2160, 3840), True) == "ultrafast"
    assert preset((2160, 3840), False) == preset((1080, 1920), True) == "veryfast"


@pytest.mark.parametrize("shape", [None, (201, 300), (60, 60)], ids=["own", "print", "smaller"])
def test_planes_from_the_back_end_show_what_a_picture_does(backend, tmp_path, shape):
    engine = Engine(State(DRIFT.replace("4 * x + 3 * y", "x + y"), "drift.toml", (96, 128)), backend)
    recorder = VideoRecorder(engine, tmp_path / "a.mp4", Framing(shape=shape))
    engine.advance(1)
    picture = capture(engine, Framing(shape=shape))().astype(int)
    (frame,), _ = decoded(recorder.stop()())
    assert np.abs(frame[: len(picture)] - picture).mean() < 2.5


def test_a_gif_fits_its_budget_and_says_what_it_gave_up(run, tmp_path):
    def render(megabytes):
        _, _, errors = run(
            f"render noisy.toml -o a.gif --size 160x120 --backend cpu --steps 30 --max-mb {megabytes}"
        )
        frames, milliseconds = animation(path := tmp_path / "a.gif")
        assert milliseconds == 500
        return path.stat().st_size / 1e6, frames, errors

    whole, frames, errors = render(0)
    assert (len(frames), "GIF" in errors) == (25, False)
    size, frames, errors = render(0.7 * whole)
    assert (size <= 0.7 * whole, len(frames)) == (True, 13)
    assert errors.endswith("the GIF has 25 frames a second, not 50\n")
    size, frames, errors = render(0.25 * whole)
    assert size <= 0.25 * whole
    assert "64 colours, not 256; {1}x{0} pixels, not 160x120".format(*frames[0].shape) in errors
    size, _, errors = render(0.01)
    assert (size, "left whole" in errors) == (whole, True)


@given(st.integers(1, 2000), st.integers(1, 2000), st.floats(0.1, 50), st.floats(1e-4, 0.999))
def test_lowering_a_gif_comes_to_an_end(rows, cols, rate, share):
    quality = gifs.Quality((2 * rows, 2 * cols), rate)
    for _ in range(100):
        before, quality = quality, quality.lowered(share)
        assert all(2 <= ours <= theirs for ours, theirs in zip(quality.shape, before.shape, strict=True))
    assert quality == before
