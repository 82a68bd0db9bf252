"""Videos that are more than plain BT.709: HDR, wide gamuts, alpha, animations, joins and interlacing."""

import random

import av
import imagecodecs
import numpy as np
import pytest
from PIL import Image

from playground import Simulation
from playground.media import images, movies, sounds
from playground.media.movies import planes
from tests.media.footage import INPUTS, SHOW, as_frames, busy, encoded, number_of, numbered
from tests.media.test_movies import COLOURS, quarters, shown

pytestmark = pytest.mark.filterwarnings("error:::playground")  # PyAV warns of what it will drop

CHART = images.read_colour(INPUTS / "chart.png")
PATCHES = np.s_[16::32, 16::32]
RED_GREEN_BLUE = {
    1: [(0.64, 0.33), (0.30, 0.60), (0.15, 0.06)],
    9: [(0.708, 0.292), (0.170, 0.797), (0.131, 0.046)],
    12: [(0.680, 0.320), (0.265, 0.690), (0.150, 0.060)],
}  # by FFmpeg's numbers for BT.709, BT.2020 and Display P3
SRGB, PQ, HLG = 13, 16, 18


@pytest.fixture
def on_cpu(tmp_path):
    (preset := tmp_path / "show.toml").write_text(SHOW)
    return lambda photo, shape=None: Simulation(preset, backend="cpu", shape=shape, inputs={"photo": photo})


def to_xyz(primaries):
    columns = np.array([(x / y, 1, (1 - x - y) / y) for x, y in RED_GREEN_BLUE[primaries]]).T
    return columns * np.linalg.solve(columns, (0.3127 / 0.329, 1, 0.3583 / 0.329))


def graded(path, light, primaries, transfer):
    """Linear sRGB, with reference white at 1, as a 10-bit video. The standards give the curves."""
    light = light @ (np.linalg.inv(to_xyz(primaries)) @ to_xyz(1)).T
    if transfer == PQ:
        power = (light * 203 / 10_000) ** (2610 / 16384)
        levels = ((3424 + 77216 * power) / (4096 + 76544 * power)) ** (2523 / 32)
    else:
        levels = np.where(light > 0.0031308, 1.055 * light ** (1 / 2.4) - 0.055, 12.92 * light)
    luma = levels @ (0.2627, 0.678, 0.0593)
    yuv = 64 + 876 * luma, *(512 + 896 * (levels[..., i] - luma) / by for i, by in ((2, 1.8814), (0, 1.4746)))
    frame = av.VideoFrame(*luma.shape[::-1], "yuv444p10le")
    for plane, values in zip(frame.planes, yuv, strict=True):
        np.frombuffer(plane, "<u2").reshape(plane.height, -1)[:, : plane.width] = np.rint(values)
    tags = {"color_primaries": primaries, "color_trc": transfer, "colorspace": 9, "color_range": 1}
    return encoded(path, [frame], "ffv1", "yuv444p10le", **tags)


@pytest.mark.parametrize("name", ["chart-bt2020.mov", "chart-hlg.mov", "pq", "p3"])
def test_a_chart_has_its_colours_in_any_gamut_and_dynamic_range(simulate, tmp_path, name):
    light = np.where(CHART > 0.04045, ((CHART + 0.055) / 1.055) ** 2.4, CHART / 12.92)
    made = {"pq": (9, PQ), "p3": (12, SRGB)}.get(name)
    clip = graded(tmp_path / "a.mkv", light, *made) if made else INPUTS / name
    wanted, sim = CHART[PATCHES] * 255, simulate(SHOW, (64, 128), inputs={"photo": clip})
    white = (wanted == 255).all(2)
    for picture in (sim.inputs["photo"], movies.as_picture(movies.first_frame(clip))):
        found = picture[PATCHES] * 255
        np.testing.assert_allclose(found[~white], wanted[~white], atol=4)
        assert found[white].min() > (235 if name in ("pq", "chart-hlg.mov") else 253)


def test_highlights_roll_off_in_order_and_keep_their_hue(on_cpu, tmp_path):
    light = np.broadcast_to(np.geomspace(0.5, 10, 16).repeat(3)[:, None] * (1, 0.5, 0.1), (32, 48, 3))
    row = on_cpu(graded(tmp_path / "a.mkv", light, 9, PQ)).inputs["photo"][0, 1::3]
    assert (np.diff(row[:, 0]) > 0).all() and 0.99 < row.max() < 1
    linear = ((row + 0.055) / 1.055) ** 2.4
    np.testing.assert_allclose(linear[:, 1] / linear[:, 0], 0.5, atol=0.01)


@pytest.mark.parametrize("name", ["logo-prores.mov", "logo.gif"])
def test_a_white_logo_shows_on_its_clear_ground(simulate, name):
    with av.open(str(INPUTS / name)) as video:
        alpha = next(video.decode(video=0)).to_ndarray(format="rgba")[..., 3]
    assert 0.05 < alpha.mean() / 255 < 0.95
    picture = simulate(SHOW, (64, 128), inputs={"photo": INPUTS / name}).inputs["photo"]
    np.testing.assert_allclose(picture * 255, np.dstack([alpha] * 3), atol=3)
    np.testing.assert_allclose(movies.first_frame(INPUTS / name).planes[3], alpha, atol=1)


def badge(colour, hidden=(0, 255, 0)):
    """A square that is opaque, and one that is half clear, on a clear ground that hides another colour."""
    picture = np.full((32, 48, 4), (*hidden, 0), np.uint8)
    picture[8:24, 8:24], picture[8:24, 24:40] = (*colour, 255), (*colour, 128)
    return picture


def animated(path, pictures, duration=100, **options):
    first, *others = map(Image.fromarray, pictures)
    first.save(path, save_all=True, append_images=others, duration=duration, lossless=True, **options)
    return path


@pytest.mark.parametrize("colour", [(30, 20, 90), (250, 220, 120)])
@pytest.mark.parametrize(
    ("name", "codec", "pixels"),
    [("a.mov", "qtrle", "argb"), ("a.mkv", "ffv1", "yuva444p"), ("a.png", "", ""), ("a.webp", "", "")],
)
def test_a_transparent_video_gives_what_the_same_png_does(on_cpu, tmp_path, name, codec, pixels, colour):
    pictures, clip = [badge(colour), badge(colour)[:, ::-1].copy()], tmp_path / name
    encoded(clip, as_frames(pictures), codec, pixels) if codec else animated(clip, pictures)
    Image.fromarray(pictures[0]).save(tmp_path / "still.png")
    still = images.read_colour(tmp_path / "still.png")
    np.testing.assert_allclose(on_cpu(clip).inputs["photo"], still, atol=3 / 255)
    np.testing.assert_allclose(movies.as_picture(movies.first_frame(clip)), still, atol=3 / 255)
    shrunk = on_cpu(clip, (10, 15)).inputs["photo"]  # where the hidden green would make a fringe
    assert (shrunk[..., 1] <= shrunk[..., 0] + 3 / 255).all()


def test_webm_has_its_alpha(on_cpu, tmp_path):
    frames = as_frames([badge((255, 255, 255), (255, 255, 255))] * 2)
    clip = encoded(tmp_path / "a.webm", frames, "libvpx-vp9", "yuva420p", options={"lossless": "1"})
    np.testing.assert_allclose(on_cpu(clip).inputs["photo"][16, [2, 16, 32], 0], [0, 1, 0.5], atol=0.01)


def test_a_dark_logo_that_comes_in_later_gets_white_behind_it_throughout(on_cpu, tmp_path):
    pictures = [np.zeros((32, 48, 4), np.uint8), badge((0, 0, 0)), badge((255, 255, 255))]
    sim = on_cpu(encoded(tmp_path / "a.mov", as_frames(pictures), "qtrle", "argb"))
    seen = [sim.step(steps) or sim.fields["c"][16, [2, 16], 0] for steps in (1, 3, 2)]
    np.testing.assert_allclose(seen, [(1, 1), (1, 0), (1, 1)], atol=0.01)


def test_a_fourth_byte_that_is_always_0_is_no_alpha(on_cpu, tmp_path):
    picture = np.dstack([quarters(), np.zeros((32, 48), np.uint8)])
    clip = encoded(tmp_path / "a.mkv", as_frames([picture] * 2), "ffv1", "bgra")
    np.testing.assert_allclose(on_cpu(clip).inputs["photo"] * 255, quarters(), atol=0.01)


@pytest.mark.parametrize("name", ["delay-10ms.gif", "animated.webp"])
def test_six_frames_take_a_tenth_of_a_second_each(on_cpu, name):
    sim = on_cpu(INPUTS / name)
    seen = [sim.step() or sim.fields["c"].tobytes() for _ in range(72)]
    assert len(set(seen)) == 6 and seen == [each for each in seen[:36:6] for _ in range(6)] * 2


@pytest.mark.parametrize("name", ["a.gif", "a.png", "a.webp"])
def test_an_animation_keeps_its_delays_as_a_browser_does(on_cpu, tmp_path, name):
    clip = animated(tmp_path / name, numbered(4), [50, 10, 0, 200])
    assert shown(on_cpu(clip), 30) == [0] * 3 + [1] * 6 + [2] * 6 + [3] * 12 + [0] * 3
    movie = movies.first_frame(clip).movie
    assert [number_of(movies.as_picture(movie.frame(number))) for number in (3, 1, 2)] == [3, 1, 2]
    assert not movies.is_movie(animated(tmp_path / f"still-{name}", numbered(1)))


@pytest.mark.parametrize("orientation", range(1, 9))
@pytest.mark.parametrize("name", ["a.png", "a.webp"])
def test_an_animation_has_the_rotation_and_the_profile_that_a_still_has(tmp_path, name, orientation):
    (exif := Image.Exif())[274] = orientation
    profile = imagecodecs.cms_profile("adobergb")
    clip = animated(tmp_path / name, [quarters(), quarters() // 2], exif=exif, icc_profile=profile)
    still = images.read_colour(clip, tell=bool)
    assert np.abs(np.sort(still.reshape(-1)) * 255 - np.sort(COLOURS.repeat(384))).max() > 10
    np.testing.assert_allclose(movies.as_picture(movies.first_frame(clip)), still, atol=1 / 255)


def flashes(path):
    movie = movies.first_frame(path).movie
    return [time for n, time in enumerate(movie.times) if movie.frame(n).planes[0].mean() > 128]


def clicks(path):
    sound = sounds.SoundFile.open(path)
    loud = np.flatnonzero(np.abs(sound.read(0, round(sound.measure() * sounds.RATE))[:, 0]) > 8000)
    return loud[np.diff(loud, prepend=-sounds.RATE) > sounds.RATE / 10] / sounds.RATE


def clapped(path, picture, sound, clap, start=0):
    """The picture and the sound each last from one second to another. Both have a clap at the same time."""
    first, last = (round(25 * each) for each in picture)
    frames = [np.full((32, 48, 3), 255 * (n == round(25 * clap)), np.uint8) for n in range(first, last)]
    samples = sounds.silence(round((sound[1] - sound[0]) * sounds.RATE))
    samples[round((clap - sound[0]) * sounds.RATE) :][:200] = 20_000
    codec = "libx264" if path.suffix != ".mpg" else "mpeg2video"
    return encoded(
        path, as_frames(frames), codec, "yuv420p", start=first + 25 * start, sound=(samples, sound[0] + start)
    )


def test_a_video_that_starts_late_waits_on_its_first_frame():
    assert flashes(INPUTS / "starts-late.mp4")[0] == pytest.approx(1)
    assert clicks(INPUTS / "starts-late.mp4")[0] == pytest.approx(1, abs=0.01)


@pytest.mark.parametrize("name", ["a.mp4", "a.mkv", "a.ts"])
@pytest.mark.parametrize(("picture", "sound"), [(0.4, 0), (0, 0.4), (0.6, 0.2)])
def test_picture_and_sound_keep_together_whichever_starts_first(tmp_path, name, picture, sound):
    clip = clapped(tmp_path / name, (picture, 1.2), (sound, 1.2), 1)
    np.testing.assert_allclose(flashes(clip), clicks(clip), atol=0.02)


def test_two_recordings_end_to_end_play_as_one():
    movie = movies.first_frame(INPUTS / "joined.ts").movie
    levels = [movie.frame(number).planes[0].mean() for number in range(30)]
    assert (np.diff(levels) > 0).all() and not movie.damaged
    np.testing.assert_allclose([*movie.times, movie.duration], np.arange(31) / 30)


@pytest.mark.parametrize(("suffix", "start"), [(".ts", 0), (".ts", 3600), (".mpg", 0)])
def test_joined_recordings_keep_their_sound_in_time(tmp_path, suffix, start):
    parts = [
        clapped(tmp_path / f"{index}{suffix}", (0, 1.2), (0, length), 0.4, start * index).read_bytes()
        for index, length in enumerate((0.8, 1.5, 1.2))
    ]
    (clip := tmp_path / f"joined{suffix}").write_bytes(b"".join(parts))
    np.testing.assert_allclose(flashes(clip), [0.4, 1.6, 2.8], atol=0.03)
    np.testing.assert_allclose(clicks(clip), flashes(clip), atol=0.03)


def comb(luma):
    """The most that a row sticks out from both of its neighbours."""
    above, below = luma[1:-1] - luma[:-2].astype(int), luma[1:-1] - luma[2:].astype(int)
    return np.minimum(abs(above), abs(below)).max()


def test_an_interlaced_bar_has_no_comb():
    with av.open(str(INPUTS / "interlaced.mts")) as video:
        assert min(comb(frame.to_ndarray()[:64]) for frame in video.decode(video=0)) > 100
    movie = movies.first_frame(INPUTS / "interlaced.mts").movie
    assert max(comb(movie.frame(number).planes[0]) for number in range(10)) < 20


@pytest.mark.parametrize(
    ("codec", "options", "copies"),
    [
        ("mpeg2video", {"g": "6", "bf": "2", "flags": "+ildct+ilme"}, 1),
        ("libx264", {"g": "6", "x264-params": "tff=1"}, 2),
        ("libx264", {"g": "6"}, 3),
    ],
)
def test_interlaced_and_joined_frames_are_the_same_however_they_are_reached(tmp_path, codec, options, copies):
    clip = encoded(tmp_path / "a.ts", as_frames(busy(30)), codec, "yuv420p", options=options)
    clip.write_bytes(clip.read_bytes() * copies)
    movie, count = movies.first_frame(clip).movie, 30 * copies
    in_order = [planes.samples(movie.frame(number))[0].tobytes() for number in range(count)]
    assert len(movie.times) == count and len(set(in_order)) >= 30
    for number in random.Random(0).sample(range(count), count):
        assert planes.samples(movie.frame(number))[0].tobytes() == in_order[number], number
    assert not movie.damaged
