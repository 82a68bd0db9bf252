"""A film keeps the simulation's pace, and replaces an earlier one only once it is complete."""

import av
import pytest

from playground.api import opening
from playground.cli import main
from playground.engine import commands
from playground.export.film import VideoRecorder
from playground.export.saving import Framing, prepare
from playground.files import WriteError
from tests.export.test_video import SUFFIXES, counter, film
from tests.loops import counts, decoded, disk_with_room_for, mostly_exhaustive, noisy

NAMES = [*(f"old{suffix}" for suffix in SUFFIXES), "old%d.png"]


def seconds_of(path):
    with av.open(str(path)) as file:
        return float(max((each.pts + each.duration) * each.time_base for each in file.demux() if each.size))


def contents(folder):
    return {path.name: path.read_bytes() for path in folder.iterdir()}


@pytest.mark.parametrize("suffix", SUFFIXES)
@pytest.mark.parametrize("speed", mostly_exhaustive([7, 60, 62, 100], 7, 62))
@pytest.mark.parametrize("rate", mostly_exhaustive([None, 24, 50, 144], None, 24, 144))
def test_the_pace_is_kept_at_any_rate(tmp_path, suffix, speed, rate):
    engine = counter()
    recorder = film(engine, tmp_path / f"a{suffix}", speed, rate=rate)
    engine.advance(2 * speed)
    assert seconds_of(recorder.stop()()) == pytest.approx(2, abs=0.011)  # a GIF counts in hundredths
    if rate:
        assert recorder.frames == 2 * (min(rate, 50) if suffix == ".gif" else rate)


@pytest.mark.parametrize(("rate", "steps"), [(50, [2, 3, 4, 5, 6]), (120, sorted(2 * [1, 2, 3, 4, 5, 6]))])
def test_steps_are_skipped_or_repeated_evenly(tmp_path, rate, steps):
    engine = counter()
    recorder = film(engine, tmp_path / "a.mp4", rate=rate)
    engine.advance(6)
    assert counts(decoded(recorder.stop()())[0]) == steps


@pytest.mark.parametrize("suffix", SUFFIXES)
@pytest.mark.parametrize("rate", [None, 25])
def test_a_pace_that_changes_is_followed(tmp_path, suffix, rate):
    engine = counter()
    recorder = VideoRecorder(engine, tmp_path / f"a{suffix}", Framing(), rate=rate)
    for speed in (60, 5, 200, 33):
        engine.apply(commands.SetSpeed(speed))
        engine.advance(speed)
    assert seconds_of(recorder.stop()()) == pytest.approx(4, abs=0.011)


@pytest.mark.parametrize("name", NAMES)
def test_an_earlier_film_is_replaced_only_by_a_complete_one(tmp_path, name):
    def record(steps, **options):
        recorder = film(engine, tmp_path / name, 30)
        engine.advance(steps)
        return recorder.stop(**options)()

    engine = noisy("cpu")
    record(3)
    first = contents(tmp_path)
    record(3)
    earlier = contents(tmp_path)
    assert earlier.keys() == first.keys()
    assert all(earlier[each] != first[each] for each in first)

    with disk_with_room_for(300), pytest.raises(WriteError, match=r"cannot write .*old0?\."):
        record(3)
    assert contents(tmp_path) == earlier

    written = record(2, complete=False)
    assert contents(tmp_path).items() > earlier.items()
    if written.suffix != ".png":
        assert (written.stem, len(decoded(written)[0])) == ("old-2", 2)


def test_a_saved_frame_reopens_and_is_filmed_at_its_speed(tmp_path):
    engine, frame, video = counter(), tmp_path / "a.png", tmp_path / "a.mp4"
    engine.apply(commands.SetSpeed(8))
    prepare(engine, frame, Framing())()
    assert opening.start(frame, "cpu").settings.speed == 8
    with pytest.raises(SystemExit, match="0"):
        main(["render", str(frame), "-o", str(video), "--steps", "24", "--backend", "cpu"])
    assert seconds_of(video) == pytest.approx(3)
