"""Video files as inputs: the right picture at the right step, from any file that people have."""

import gc
import io
import random
import socket
import threading
from contextlib import closing
from fractions import Fraction
from functools import partial

import av
import numpy as np
import pytest
from PIL import Image

from playground import PlaygroundError, Simulation
from playground.engine import commands
from playground.engine.lookahead import Lookahead
from playground.engine.settings import Settings
from playground.formats.state import State
from playground.media import movies
from playground.media.movies import indexing, planes
from tests.loops import mostly_exhaustive
from tests.media.footage import INPUTS, SHOW, busy, encoded, film, number_of, numbered, turned
from tests.timeline.test_recovery import until

COLOURS = np.array([[(200, 40, 40), (40, 180, 60)], [(40, 60, 200), (230, 230, 230)]], np.uint8)


def quarters(rows=32, cols=48):
    return COLOURS[np.arange(rows)[:, None] * 2 // rows, np.arange(cols) * 2 // cols]


def corners(sim):
    return sim.inputs["photo"][np.ix_([4, -5], [4, -5])] * 255


def shown(sim, steps):
    numbers = []
    for _ in range(steps):
        sim.step()
        numbers.append(number_of(sim.fields["c"]))
    return numbers


@pytest.mark.parametrize("name", ["a.mp4", "a.mkv", "a.ts", "a.avi", "Größer.MOV"])
def test_a_video_loops_by_simulation_time(simulate, tmp_path, name, caplog):
    sim = simulate(SHOW, inputs={"photo": film(tmp_path / name, numbered(10))})
    assert shown(sim, 45) == [step // 2 % 10 for step in range(45)]
    assert not caplog.text


def test_an_animated_gif_is_a_video_and_a_still_one_is_not(simulate, tmp_path):
    first, *others = map(Image.fromarray, numbered(3))
    first.save(tmp_path / "a.gif", save_all=True, append_images=others, duration=[50, 100, 50], loop=0)
    first.save(tmp_path / "still.gif")
    assert (
        shown(simulate(SHOW, inputs={"photo": tmp_path / "a.gif"}), 24) == ([0] * 3 + [1] * 6 + [2] * 3) * 2
    )
    assert not movies.is_movie(tmp_path / "still.gif")


def test_a_variable_rate_is_kept(simulate, tmp_path):
    clip = film(tmp_path / "a.mp4", numbered(5), times=[500, 550, 567, 700, 750])
    assert shown(simulate(SHOW, inputs={"photo": clip}), 16) == [0] * 3 + [1] + [2] * 8 + [3] * 3 + [4]


def test_the_frames_do_not_depend_on_batches_and_a_reset_restarts_them(simulate, tmp_path):
    clip = film(tmp_path / "a.mp4", busy(20), rate=24)
    one, many = (simulate(SHOW, inputs={"photo": clip}) for _ in range(2))
    for _ in range(70):
        one.step()
    many.step(33)
    many.reset()
    many.step(3)
    many.step(67)
    assert np.array_equal(one.fields["trail"], many.fields["trail"])
    many.reset()
    assert np.array_equal(many.fields["trail"], simulate(SHOW, inputs={"photo": clip}).fields["trail"])


def test_a_slow_loop_skips_frames(simulate, tmp_path):
    sim = simulate("speed = 4\n" + SHOW, inputs={"photo": film(tmp_path / "a.mp4", numbered(40))})
    assert shown(sim, 8) == [0, 7, 15, 22, 30, 37, 5, 12]


def test_a_video_given_midway_plays_from_its_start_until_it_is_taken_away(simulate, tmp_path):
    sim = simulate(SHOW)
    sim.step(7)
    sim.inputs["photo"] = str(film(tmp_path / "a.mp4", numbered(10)))
    assert shown(sim, 5) == [0, 0, 1, 1, 2]
    sim.inputs["photo"] = None
    sim.step(5)
    assert sim.inputs["photo"] is None


def test_a_saved_frame_keeps_its_picture_and_can_take_up_the_video_again(simulate, backend, tmp_path):
    sim = simulate(SHOW, inputs={"photo": (clip := film(tmp_path / "a.mp4", numbered(10)))})
    sim.step(8)
    sim.save(tmp_path / "a.png")
    assert shown(Simulation(tmp_path / "a.png", backend=backend), 4) == [3] * 4
    assert shown(Simulation(tmp_path / "a.png", backend=backend, inputs={"photo": clip}), 4) == shown(sim, 4)


@pytest.mark.parametrize(
    ("codec", "pixels", "tags"),
    [
        ("libx264", "yuv420p", {"matrix": "ITU601"}),
        ("libx264", "yuv420p", {"matrix": "ITU709"}),
        ("libx264", "yuv420p", {"matrix": "ITU709", "full": True}),
        ("libx264", "yuv420p10le", {"matrix": "ITU709"}),
        ("libx264", "yuv422p10le", {"matrix": "ITU601", "full": True}),
        ("mjpeg", "yuvj422p", {"full": True}),
        ("ffv1", "yuv410p", {}),
        ("ffv1", "yuva420p", {}),
        ("ffv1", "bgr0", {}),
        ("ffv1", "gbrp12le", {}),
    ],
)
def test_colours_are_right(simulate, tmp_path, codec, pixels, tags):
    clip = film(tmp_path / "a.mkv", [quarters()] * 2, codec, pixels, options={"qp": "0"}, **tags)
    np.testing.assert_allclose(corners(simulate(SHOW, inputs={"photo": clip})), COLOURS, atol=4)


@pytest.mark.parametrize(
    ("name", "codec", "pixels"), [("a.mkv", "ffv1", "yuv420p"), ("a.avi", "rawvideo", "bgr24")]
)
def test_odd_sizes_and_rows_stored_bottom_up_are_right(simulate, tmp_path, name, codec, pixels):
    picture, muxing = quarters(33, 49), {"flipped_raw_rgb": "1"}
    clip = film(
        tmp_path / name, [picture[::-1] if pixels == "bgr24" else picture], codec, pixels, muxing=muxing
    )
    np.testing.assert_allclose(corners(simulate(SHOW, inputs={"photo": clip})), COLOURS, atol=4)


@pytest.mark.parametrize(
    ("matrix", "upright"),
    [
        ((0, 1, -1, 0), np.rot90(COLOURS, -1)),
        ((-1, 0, 0, -1), np.rot90(COLOURS, 2)),
        ((0, -1, 1, 0), np.rot90(COLOURS)),
        ((-1, 0, 0, 1), COLOURS[:, ::-1]),
        ((0, 1, 1, 0), COLOURS.swapaxes(0, 1)),
    ],
)
def test_a_phone_s_video_is_set_upright(simulate, tmp_path, matrix, upright):
    clip = turned(film(tmp_path / "a.mp4", [quarters()] * 2, options={"qp": "0"}), *matrix)
    np.testing.assert_allclose(corners(simulate(SHOW, inputs={"photo": clip})), upright, atol=4)
    picture = movies.as_picture(movies.first_frame(clip))
    np.testing.assert_allclose(picture[np.ix_([4, -5], [4, -5])] * 255, upright, atol=4)


def test_an_anamorphic_video_is_stretched(simulate, tmp_path):
    picture = np.zeros((32, 24, 3), np.uint8)
    picture[8:24, 8:16] = 255
    sim = simulate(SHOW, inputs={"photo": film(tmp_path / "a.mp4", [picture] * 2, aspect=Fraction(2))})
    lit = sim.inputs["photo"][..., 1] > 0.5
    assert (lit.any(0).sum(), lit.any(1).sum()) == (16, 16)


@pytest.mark.parametrize(
    ("name", "codec", "options"),
    [
        ("a.mp4", "libx264", {"g": "12", "x264-params": "open-gop=1:b-adapt=0"}),
        ("a.ts", "libx264", {"g": "12"}),
        ("a.avi", "libx264", {"g": "12", "x264-params": "b-adapt=0"}),
        ("b.avi", "mpeg4", {"g": "12", "bf": "2"}),
        ("c.avi", "libx264", {"g": "12", "x264-params": "open-gop=1:b-adapt=0"}),
        ("b.mp4", "libx264", {"g": "12", "x264-params": "intra-refresh=1"}),
        ("a.webm", "libvpx-vp9", {"g": "12"}),
        ("a.mpg", "mpeg2video", {"g": "12", "bf": "2"}),
    ],
)
def test_any_frame_is_the_same_however_it_is_reached(tmp_path, name, codec, options):
    assert_same_in_any_order(film(tmp_path / name, busy(50), codec, options=options), 50)


def assert_same_in_any_order(clip, count):
    """Its frames are those that FFmpeg gives from start to end."""
    movie = movies.first_frame(clip).movie
    with av.open(str(clip)) as video:
        expected = [planes.samples(planes.from_ffmpeg(each, movie.layout)) for each in video.decode(video=0)]
    assert len(movie.times) == count
    for number in [*range(count), *random.Random(0).sample(range(count), count)]:
        assert all(map(np.array_equal, planes.samples(movie.frame(number)), expected[number])), number
    assert not movie.damaged


@pytest.mark.parametrize("name", ["xvid-packed.avi", "xvid-packed.mkv"])
def test_xvid_s_packed_b_frames_are_the_same_however_they_are_reached(name):
    assert_same_in_any_order(INPUTS / name, 58)


@pytest.mark.parametrize(("name", "palettes"), [("a.avi", 1), ("a.avi", 3), ("a.mov", 1)])
def test_a_raw_video_keeps_its_palette_after_a_seek(tmp_path, name, palettes):
    colours = np.random.default_rng(0).integers(0, 256, (palettes, 256, 4), np.uint8)
    frames = [
        av.VideoFrame.from_ndarray((each[..., 0], colours[number * palettes // 45]), "pal8")
        for number, each in enumerate(busy(45))
    ]
    assert_same_in_any_order(encoded(tmp_path / name, frames, "rawvideo", "pal8"), 45)


class Watched:
    """A decoder that notes each frame that it is asked for, and on which thread."""

    def __init__(self, decoder, asked):
        self._decoder, self._asked = decoder, asked

    def frame(self, number):
        self._asked.append((threading.current_thread(), number))
        return self._decoder.frame(number)


def watched(movie):
    """Only this movie's decoders: those of other tests' movies may still be running."""
    asked, video = [], movie._video
    for cursor in movie._cursors:
        cursor._decoder = Watched(video.decoder(video.source), asked)
    return asked


@pytest.fixture(scope="module")
def three_seconds(tmp_path_factory):
    return film(tmp_path_factory.mktemp("movies") / "a.mp4", busy(90))


def test_two_places_in_a_short_video_do_not_fight_over_one_decoder(three_seconds):
    with closing(movies.first_frame(three_seconds).movie) as movie:
        asked = watched(movie)
        for number in range(1, 30):
            movie.frame(number), movie.frame(number + 45)
    assert 58 <= len(asked) < 80


@pytest.mark.parametrize("apart", mostly_exhaustive([*range(-12, 13), 45], -6, -5, 1, 6, 45))
def test_two_places_any_way_apart_seek_only_at_the_start(three_seconds, apart):
    with closing(movies.first_frame(three_seconds).movie) as movie:
        asked, last, seeks = watched(movie), {}, 0
        for number in range(200):
            movie.frame(number % 90)
            if number > 30:
                movie.frame((number + apart) % 90)
    for thread, number in asked:
        seeks += number not in (0, last.get(thread, -1) + 1)
        last[thread] = number
    assert len(asked) >= 200 and seeks <= 2


def test_closing_a_movie_ends_its_threads_and_closes_its_file(three_seconds):
    movie = movies.read(file := three_seconds.open("rb"), "a.mp4")
    asked = watched(movie)
    movie.frame(60), movie.frame(20)
    movie.close()
    assert file.closed and [thread.is_alive() for thread in dict(asked)] == [False, False]
    with pytest.raises(ValueError, match="closed"):
        movie.frame(1)
    movie.close()


def test_a_movie_that_nobody_holds_ends_its_threads_with_no_help_from_the_collector(three_seconds):
    gc.disable()
    try:
        movie = movies.read(file := three_seconds.open("rb"), "a.mp4")
        asked = watched(movie)
        movie.frame(60), movie.frame(20)
        del movie
        until(lambda: not any(thread.is_alive() for thread, _ in asked))
    finally:
        gc.enable()
    until(lambda: gc.collect() < 0 or file.closed)


def test_compiling_a_scene_ahead_leaves_its_video_alone(tmp_path, monkeypatch):
    movie, asked = movies.first_frame(film(tmp_path / "a.mp4", busy(40))).movie, []
    scene = State(SHOW, "show.toml", (32, 48), inputs={"photo": movies.MovieFrame(movie, 30)})
    before = Settings.of(State(SHOW, "show.toml", (16, 16)))
    monkeypatch.setattr(movie, "frame", asked.append)
    lookahead = Lookahead(before, [commands.CrossFade(scene, 1)], "cpu")
    lookahead.tick()
    lookahead._job.result()
    assert not lookahead.done and not asked


def test_frames_are_decoded_on_another_thread(simulate, tmp_path):
    sim = simulate(SHOW, inputs={"photo": film(tmp_path / "a.mp4", numbered(30))})
    asked = watched(sim._engine.settings.inputs["photo"].movie)
    (tmp_path / "a.mp4").unlink()
    assert shown(sim, 50)[-1] == 24
    assert asked and threading.current_thread() not in dict(asked)


@pytest.mark.parametrize("harm", ["cut short", "garbled"])
def test_a_damaged_video_plays_on_with_one_message(simulate, tmp_path, caplog, harm):
    clip = film(tmp_path / "a.mp4", busy(40), options={"g": "10"}, muxing={"movflags": "faststart"})
    data = clip.read_bytes()
    middle = len(data) * 2 // 3
    rest = b"" if harm == "cut short" else random.Random(0).randbytes(600) + data[middle + 600 :]
    clip.write_bytes(data[:middle] + rest)
    sim = simulate(SHOW, inputs={"photo": clip})
    sim.step(200)
    assert [record.message for record in caplog.records] == [
        "a.mp4 is damaged; what can be read of it plays on"
    ]
    assert sim.fields["c"].std() > 0.1


def test_a_video_cut_at_any_byte_is_known_to_break_off(tmp_path):
    data = film(tmp_path / "a.mp4", busy(40), muxing={"movflags": "faststart"}).read_bytes()
    sizes = range(len(data) - 200, len(data) + 1)
    whole = [size for size in sizes if indexing.index_of(partial(io.BytesIO, data[:size])).whole]
    assert whole == [len(data)]


@pytest.mark.parametrize("data", [b"", b"not a video", b"\0\0\0\x18ftypisom" + bytes(100)])
def test_what_is_no_video_is_refused(simulate, tmp_path, data):
    (tmp_path / "a.mp4").write_bytes(data)
    with pytest.raises(PlaygroundError, match=r"cannot play a\.mp4: it "):
        simulate(SHOW, inputs={"photo": tmp_path / "a.mp4"})


def owning(file):
    return SHOW.replace('kind = "picture"', f'kind = "picture", file = "{file}"')


def test_a_preset_s_own_video_plays(simulate, tmp_path):
    film(tmp_path / "a.mp4", numbered(10))
    assert shown(simulate(owning("a.mp4")), 5) == [0, 0, 1, 1, 2]


@pytest.mark.parametrize("file", ["camera", "screen", "camera:0", "../a.mp4", "/dev/video0"])
def test_a_preset_names_no_device_and_nothing_outside_its_folder(simulate, file):
    with pytest.raises(PlaygroundError, match=r"no such file|outside the preset's folder"):
        simulate(owning(file))


@pytest.mark.parametrize(
    "text",
    [
        "ffconcat version 1.0\nfile real.ts\n",
        "#EXTM3U\n#EXT-X-TARGETDURATION:1\n#EXTINF:1,\n{folder}/real.ts\n#EXT-X-ENDLIST\n",
        "#EXTM3U\n#EXT-X-TARGETDURATION:1\n#EXTINF:1,\nhttp://127.0.0.1:{port}/a.ts\n#EXT-X-ENDLIST\n",
    ],
)
def test_a_list_of_other_files_is_never_followed(simulate, tmp_path, monkeypatch, text):
    film(tmp_path / "real.ts", numbered(10))
    monkeypatch.chdir(tmp_path)
    with socket.create_server(("127.0.0.1", 0)) as server:
        server.setblocking(False)
        (tmp_path / "a.mp4").write_text(text.format(folder=tmp_path, port=server.getsockname()[1]))
        with pytest.raises(PlaygroundError, match=r"cannot play a\.mp4: it is damaged, or is not a video"):
            simulate(owning("a.mp4"))
        with pytest.raises(BlockingIOError):
            server.accept()
