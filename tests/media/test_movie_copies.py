"""What a take, a set list or a preset stores of a video: its pictures, to the bit, and nothing else."""

import io
import shutil
import subprocess
import zipfile
from fractions import Fraction
from pathlib import Path

import av
import numpy as np
import pytest
from PIL import Image, PngImagePlugin

from playground.api import opening
from playground.errors import InputError
from playground.files import WriteError
from playground.formats import presets, sets
from playground.media import movies, sounds, video
from playground.media.movies import metadata, planes
from playground.timeline.takes import TakeRecorder
from tests.loops import disk_with_room_for
from tests.media.footage import INPUTS, SHOW, as_frames, busy, encoded, film, turned
from tests.media.test_movie_kinds import animated

pytestmark = pytest.mark.filterwarnings("error:::playground")  # PyAV warns of options that go unused

SECRET = "at home with Ada"
SOUND = sounds.silence(sounds.RATE // 2), 0


def seen(movie):
    frames = (planes.samples(movie.frame(number)) for number in range(len(movie.times)))
    return movie.layout, movie.times, movie.duration, [[each.tobytes() for each in frame] for frame in frames]


def copy_of(path):
    """Its bytes, once they are seen to play as the original does, and to have none of its secrets."""
    movie = movies.first_frame(path).movie
    before = seen(movie)
    with movie.open() as file:
        data = file.read()
    again = movies.read(io.BytesIO(data), "copy")
    assert seen(again) == before == seen(movie)
    assert seen(movies.read(again.open(), "copy of the copy")) == before
    assert SECRET.encode() not in data and b"48.8584" not in data
    return data


@pytest.mark.parametrize(
    ("name", "codec", "pixels"),
    [
        ("a.mp4", "libx264", "yuv420p"),
        ("a.ts", "libx264", "yuv420p"),
        ("a.flv", "libx264", "yuv420p"),
        ("a.avi", "libx264", "yuv420p"),
        ("b.mp4", "libvpx-vp9", "yuv420p"),
        ("a.mkv", "libvpx-vp9", "yuva420p"),
        ("a.mpg", "mpeg2video", "yuv420p"),
        ("a.mov", "prores_ks", "yuva444p10le"),
        ("b.mov", "png", "pal8"),
        ("b.avi", "utvideo", "yuv422p"),
        ("c.avi", "rawvideo", "yuyv422"),
        ("a.wmv", "wmv2", "yuv420p"),
    ],
)
def test_a_copy_has_the_same_frames_at_the_same_times_and_no_other_stream(tmp_path, name, codec, pixels):
    frames = as_frames(np.dstack([each, each[..., 0]]) for each in busy(12))
    if pixels == "pal8":
        palette = np.random.default_rng(0).integers(0, 256, (256, 4), np.uint8)
        frames = [av.VideoFrame.from_ndarray((each[..., 0], palette), "pal8") for each in busy(12)]
    clip = encoded(tmp_path / name, frames, codec, pixels, options={"g": "5"}, sound=SOUND, secret=SECRET)
    assert name.endswith((".mpg", ".wmv")) or SECRET.encode() in clip.read_bytes()
    with av.open(io.BytesIO(copy_of(clip))) as copy:
        assert [stream.type for stream in copy.streams] == ["video"]
        assert not {"title", "comment", "location"} & {name.lower() for name in copy.metadata}


@pytest.mark.parametrize(
    "name", ["chart-hlg.mov", "starts-late.mp4", "joined.ts", "interlaced.mts", "logo.gif"]
)
def test_a_copy_keeps_what_sets_a_video_apart(name):
    copy_of(INPUTS / name)


def test_other_players_get_the_rotation_and_the_aspect_too(tmp_path):
    clip = turned(film(tmp_path / "a.mp4", busy(3), aspect=Fraction(4, 3)), 0, 1, -1, 0)
    with av.open(io.BytesIO(copy_of(clip))) as copy:
        assert (copy.streams[0].sample_aspect_ratio, next(copy.decode()).rotation) == (Fraction(4, 3), -90)


@pytest.mark.skipif(not shutil.which("ffmpeg"), reason="needs the ffmpeg program")
@pytest.mark.parametrize(
    ("name", "options", "frames"),
    [
        (
            "b.mp4",
            "-map 1 -map 2 -c:v copy -c:s mov_text -disposition:v:1 attached_pic -timecode 1:02:03:04",
            7,
        ),
        ("b.mkv", "-map 1 -c copy -attach cover.png -metadata:s:t mimetype=image/png", 12),
        ("b.ogv", "-c:v libtheora", 7),
    ],
)
def test_chapters_subtitles_and_covers_go_and_an_editor_s_trim_stays(tmp_path, name, options, frames):
    film(tmp_path / "a.mp4", busy(12), rate=10)
    (tmp_path / "a.srt").write_text(f"1\n00:00:00,600 --> 00:00:01,000\n{SECRET}\n")
    chapter = f"[CHAPTER]\nTIMEBASE=1/10\nSTART=0\nEND=5\ntitle={SECRET}"
    (tmp_path / "a.txt").write_text(f";FFMETADATA1\ntitle={SECRET}\n{chapter}\n")
    Image.new("RGB", (8, 8)).save(tmp_path / "cover.png")
    given = "-ss 0.5 -i a.mp4 -i a.srt -i cover.png -i a.txt -map_metadata 3 -map_chapters 3 -map 0"
    subprocess.run(f"ffmpeg -v error {given} {options} {name}".split(), cwd=tmp_path, check=True)
    assert SECRET.encode() in (tmp_path / name).read_bytes()
    data = copy_of(tmp_path / name)
    assert len(movies.read(io.BytesIO(data), "copy").times) == frames
    with av.open(io.BytesIO(data)) as copy:
        assert (len(copy.streams), copy.chapters()) == (1, [])


def exif():
    tags = Image.Exif()
    tags[270], tags[274] = SECRET, 6
    return tags


@pytest.mark.parametrize("name", ["a.gif", "a.png", "a.webp"])
def test_an_animation_loses_its_comments_exif_and_xmp(tmp_path, name):
    (text := PngImagePlugin.PngInfo()).add_itxt("XML:com.adobe.xmp", SECRET)
    clip = animated(tmp_path / name, busy(3), comment=SECRET, exif=exif(), xmp=SECRET.encode(), pnginfo=text)
    assert SECRET.encode() in clip.read_bytes()
    clip.write_bytes(clip.read_bytes() + SECRET.encode())
    assert Image.open(io.BytesIO(copy_of(clip))).n_frames == 3


def rewritten(source, path, change):
    with av.open(str(source)) as old, av.open(str(path), "w") as new:
        stream = new.add_stream_from_template(old.streams[0], opaque=True)
        for packet in old.demux():
            if packet.size:
                changed = av.Packet(change(bytes(packet)))
                changed.pts, changed.dts, changed.time_base = packet.pts, packet.dts, packet.time_base
                changed.stream, changed.is_keyframe = stream, packet.is_keyframe
                new.mux(changed)
    assert SECRET.encode() in path.read_bytes()
    return path


@pytest.mark.parametrize("name", ["b.ts", "b.mp4"])
@pytest.mark.parametrize(("codec", "header"), [("libx264", b"\x06"), ("libx265", b"\x4e\x01")])
def test_what_a_camcorder_writes_into_each_frame_goes(tmp_path, name, codec, header):
    message = b"\x11" * 16 + SECRET.encode()
    unit = b"\0\0\0\1" + header + bytes([5, len(message)]) + message + b"\x80"
    options = {"x265-params": "log-level=none"}
    source = encoded(tmp_path / "a.ts", as_frames(busy(4, (128, 128))), codec, "yuv420p", options=options)

    def before_the_picture(data):
        last = data.rindex(b"\0\0\1")
        return data[:last] + unit + data[last:]

    copy_of(rewritten(source, tmp_path / name, before_the_picture))


def test_the_messages_that_decoders_need_stay_beside_one_that_goes():
    timing, private = b"\x01\x04\0\0\3\1\x20", b"\x05\x03GPS"
    packet = b"\0\0\1\x06" + private + timing + b"\x80\0\0\1\x65picture"
    assert metadata.bare_packet("h264", packet, b"") == packet.replace(private, b"")


def test_the_exif_in_each_frame_of_motion_jpeg_goes(tmp_path):
    Image.fromarray(busy(1)[0]).save(photo := io.BytesIO(), "JPEG", exif=exif(), comment=SECRET)
    source = film(tmp_path / "a.avi", busy(2), "mjpeg", "yuvj420p", full=True)
    copy_of(rewritten(source, tmp_path / "b.avi", lambda _: photo.getvalue()))


def test_a_take_a_set_and_a_preset_each_hold_the_copy(tmp_path):
    clip = encoded(tmp_path / "a.mp4", as_frames(busy(4)), "libx264", "yuv420p", sound=SOUND, secret=SECRET)
    (preset := tmp_path / "a.toml").write_text(SHOW)
    engine, copy = opening.start(preset, "cpu", inputs={"photo": clip}), copy_of(clip)
    take = TakeRecorder(engine, tmp_path / "a.take").stop()()
    stored = sets.write(sets.SetList((sets.Scene("a", engine.state()),)), tmp_path / "a.set")
    named = presets.save_input(engine.preset.inputs["photo"], engine.settings.inputs["photo"])
    assert zipfile.ZipFile(take).read("media/videos/0") == zipfile.ZipFile(stored).read("videos/0") == copy
    assert (presets.user_folder() / named).read_bytes() == copy


def test_a_damaged_video_is_copied_as_far_as_it_plays(tmp_path):
    clip = film(tmp_path / "a.mp4", busy(40), options={"g": "10"}, muxing={"movflags": "faststart"})
    clip.write_bytes(clip.read_bytes()[:-300])
    copy_of(clip)


def test_a_copy_that_meets_a_full_disk_says_so_and_can_be_made_later(tmp_path):
    movie = movies.first_frame(clip := film(tmp_path / "a.mp4", busy(40))).movie
    for room in range(0, len(copy_of(clip)), 700):
        with disk_with_room_for(room), pytest.raises(WriteError, match=r"cannot copy a\.mp4 to .*too large"):
            movie.keep()
    assert movie.open().read() == copy_of(clip)


def test_a_file_that_has_only_grown_is_copied_and_one_that_has_changed_is_not(tmp_path):
    clip = film(tmp_path / "a.ts", busy(9))
    grown, changed, data = movies.first_frame(clip).movie, movies.first_frame(clip).movie, clip.read_bytes()
    clip.write_bytes(data * 2)
    assert len(movies.read(grown.open(), "copy").times) == 9
    film(clip, busy(9)[::-1])
    with pytest.raises(InputError, match=r"a\.ts has been changed since it was opened"):
        changed.open()


def test_a_film_whose_last_sound_is_under_a_millisecond_is_indexed(tmp_path):
    video.defragment(film := Path(shutil.copy(INPUTS / "short-last-packet.mp4", tmp_path)))
    assert b"moof" not in film.read_bytes()
