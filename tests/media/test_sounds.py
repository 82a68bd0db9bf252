"""Sound files of every kind, and ones that are not what they should be."""

import io

import av
import numpy as np
import pytest

from playground.errors import InputError
from playground.media import sounds, video
from playground.media.sounds import RATE, SoundFile
from tests.live.music import clicks, encode, starts, stereo, tone, write_wav

TIMES = [0.25, 0.75]


def clicks_of(file):
    samples = file.read(0, round(file.measure() * RATE)) / 32_768
    return starts(abs(samples).max(axis=1), np.arange(len(samples)) / RATE, 0.1)


@pytest.mark.parametrize(
    ("name", "codec", "rate"),
    [
        ("a.wav", "pcm_u8", 11_025), ("a.wav", "pcm_s24le", 96_000), ("a.wav", "pcm_f32le", 37_123),
        ("Übung 1:2.MP3", "libmp3lame", 44_100), ("a.flac", "flac", 22_050), ("a.opus", "libopus", RATE),
        ("a.m4a", "aac", 44_100), ("a.aiff", "pcm_s16be", 8000),
    ],
)  # fmt: skip
def test_each_format_and_rate_keeps_its_times(tmp_path, name, codec, rate):
    file = SoundFile.open(encode(tmp_path / name, clicks(TIMES, 1, rate=rate), codec, rate))
    assert clicks_of(file) == pytest.approx(TIMES, abs=0.002)
    assert not file.fault


def test_mono_and_stereo_come_back_to_the_bit_with_silence_around(tmp_path):
    left, right = tone(440, 0.1), tone(100, 0.1)
    mono = SoundFile.open(write_wav(tmp_path / "mono.wav", left))
    assert np.array_equal(mono.read(-5, len(left) + 7), np.pad(stereo(left), ((5, 7), (0, 0))))
    both = SoundFile.open(write_wav(tmp_path / "both.wav", np.column_stack([left, right])))
    assert np.array_equal(both.read(100, 200).T, [stereo(left)[100:200, 0], stereo(right)[100:200, 0]])


@pytest.mark.parametrize("channels", [3, 6, 8, 12])
def test_the_last_of_many_channels_is_heard(tmp_path, channels):
    sound = np.zeros((RATE, channels))
    sound[:, -1] = clicks(TIMES, 1)
    assert clicks_of(SoundFile.open(write_wav(tmp_path / "a.wav", sound))) == pytest.approx(TIMES, abs=0.002)


def test_a_film_s_sound_that_starts_late_keeps_to_its_picture(tmp_path):
    with av.open(str(path := tmp_path / "a.mkv"), "w") as container:
        picture, track = container.add_stream("mpeg4", 25), container.add_stream("pcm_s16le", RATE)
        container.mux([*picture.encode(av.VideoFrame(640, 480, "yuv420p")), *picture.encode(None)])
        container.mux(track.encode(sounds.frame_of(stereo(clicks(TIMES, 1)), RATE // 2)))
    assert clicks_of(SoundFile.open(path)) == pytest.approx([0.75, 1.25], abs=0.002)


def test_samples_that_are_not_numbers_are_silence(tmp_path):
    sound = clicks(TIMES, 1)
    sound[100:110], sound[24_000] = np.nan, np.inf
    file = SoundFile.open(encode(tmp_path / "a.wav", sound, "pcm_f32le"))
    assert clicks_of(file) == pytest.approx(TIMES, abs=0.002)
    assert "not numbers" in file.fault


def test_a_damaged_file_plays_as_far_as_it_can(tmp_path):
    data = bytearray(encode(tmp_path / "a.m4a", clicks(TIMES, 2) + tone(300, 2, 0.02), "aac").read_bytes())
    data[len(data) * 2 // 3 : len(data) * 3 // 4] = b"\xaa" * (len(data) * 3 // 4 - len(data) * 2 // 3)
    file = SoundFile(io.BytesIO(data), "a.m4a")
    assert clicks_of(file)[:2] == pytest.approx(TIMES, abs=0.002)
    assert file.fault.startswith("a.m4a is damaged")


def test_what_holds_no_sound_is_refused_by_name(tmp_path):
    write_wav(tmp_path / "real.wav", tone(440, 0.1))
    write_wav(tmp_path / "header.wav", np.zeros(0))
    (tmp_path / "empty.wav").touch()
    (tmp_path / "text.mp3").write_text("not a sound\n" * 100)
    (tmp_path / "list.wav").write_text("ffconcat version 1.0\nfile real.wav\n")
    (tmp_path / "folder.wav").mkdir()
    writer = video.VideoWriter(tmp_path / "silent.mp4", (16, 16), 30)
    writer.write(np.zeros((16, 16, 3), np.uint8), 1 / 30)
    writer.close()
    for name, reason in {
        "header.wav": "no sound in it", "empty.wav": "is empty", "text.mp3": "damaged",
        "list.wav": "not a sound", "folder.wav": "a folder", "silent.mp4": "no sound in it",
        "missing.wav": "no such file",
    }.items():  # fmt: skip
        with pytest.raises(InputError, match=f"{name}.*{reason}"):
            SoundFile.open(tmp_path / name)
