"""Pictures and text as layers: whole, with their alpha, and crisp at any size."""

import wave

import numpy as np
import pytest
from PIL import Image

from playground import PlaygroundError, Simulation
from playground.engine import overrides
from playground.export import page
from playground.formats import presets
from playground.resources import FONTS
from playground.timeline.takes import TakeRecorder
from tests.media import footage

GREY = 'format = 1\nspeed = 25\nstep = "a = a"\n[fields]\na = 0.5\n[views]\nmain = ["a", "a", "a"]'
LOGO = np.random.default_rng(0).integers(0, 256, (24, 24, 4), np.uint8)


@pytest.fixture
def stack(tmp_path):
    """Starts a stack of plain grey, and over it a layer with these keys."""
    (tmp_path / "grey.toml").write_text(GREY)
    Image.fromarray(LOGO).save(tmp_path / "logo.png")

    def start(keys, shape=(24, 40), backend="cpu"):
        text = f'format = 1\n[layers.ground]\npreset = "grey.toml"\n[layers.top]\n{keys}'
        (path := tmp_path / "stack.toml").write_text(text, encoding="utf-8")
        return Simulation(path, shape, backend=backend)

    return start


def over_grey(picture):
    colour, alpha = picture[..., :3] / 255, picture[..., 3:] / 255
    return 0.5 * (1 - alpha) + np.rint(255 * colour * alpha) / 255  # it is held as bytes, times its alpha


def test_a_picture_is_whole_and_centred_and_keeps_its_alpha(stack, backend):
    shown = stack('picture = "logo.png"', backend=backend).evaluate("stack")
    np.testing.assert_allclose(shown[:, 8:32], over_grey(LOGO), atol=1e-5)
    np.testing.assert_allclose(shown[:, [*range(8), *range(32, 40)]], 0.5)


def test_a_picture_moves_in_the_units_of_x_and_turns_clockwise(stack):
    shown = stack(f'picture = "logo.png"\nx = 0.5\nangle = {np.pi / 2}').evaluate("stack")
    np.testing.assert_allclose(shown[:, 14:38], over_grey(np.rot90(LOGO, -1)), atol=1e-3)


def test_a_shrunken_picture_is_averaged_and_a_print_has_its_detail(stack, tmp_path):
    stripes = np.tile(np.arange(96) % 2 * 255, (96, 1)).astype(np.uint8)
    Image.fromarray(stripes).save(tmp_path / "stripes.png")
    sim = stack('picture = "stripes.png"', (24, 24))
    np.testing.assert_allclose(sim.evaluate("stack"), 128 / 255, atol=1e-3)
    sim.save(tmp_path / "print.png", shape=(96, 96))
    np.testing.assert_allclose(np.asarray(Image.open(tmp_path / "print.png"))[..., 0], stripes, atol=1)


def clip_of(path, count=4):
    """A video at 25 frames a second, whose frames are the logo as it rolls to the right."""
    frames = [np.roll(LOGO, shift, 1) for shift in range(count)]
    footage.encoded(path, footage.as_frames(frames), "png", "rgba")
    return frames


def test_a_video_plays_whole_with_its_alpha_and_starts_again(stack, backend, tmp_path):
    frames = clip_of(tmp_path / "clip.mov")
    with stack('picture = "clip.mov"', backend=backend) as sim:
        for number in (0, 1, 2, 3, 0):
            sim.step()
            np.testing.assert_allclose(sim.evaluate("stack")[:, 8:32], over_grey(frames[number]), atol=1e-5)


def test_a_video_is_upright_and_in_the_colours_that_a_picture_input_has(stack, simulate, tmp_path):
    sideways = footage.turned(footage.film(tmp_path / "a.mp4", footage.numbered(1)), 0, 1, -1, 0)
    assert stack('picture = "a.mp4"').inputs["top.picture"].shape == (48, 32, 4)
    for clip in (sideways, footage.INPUTS / "chart-hlg.mov", footage.INPUTS / "chart-bt2020.mov"):
        sim = stack('picture = ""')
        sim.inputs["top.picture"] = clip
        layer = sim.inputs["top.picture"]
        fed = simulate(footage.SHOW, layer.shape[:2], inputs={"photo": clip}).inputs["photo"]
        assert np.quantile(np.abs(layer[..., :3] - 255 * fed), 0.75) < 2  # but for the patches' edges


def test_a_saved_frame_and_a_page_hold_one_picture_of_a_video_and_a_take_all(stack, tmp_path):
    frames = clip_of(tmp_path / "clip.mov")
    with stack('picture = "clip.mov"') as sim:
        sim.step(2)
        sim.save(tmp_path / "kept.png")
        assert page.prepare(sim._engine)().note == "One whole frame of each layer's video is inside it."
        recorder = TakeRecorder(sim._engine, tmp_path / "kept.take")
        sim.step(4)
        recorder.stop()()
    (tmp_path / "clip.mov").unlink()
    for name, shown in (("kept.png", 1), ("kept.take", 3)):
        with Simulation(tmp_path / name, backend="cpu") as again:
            again.step(2)
            np.testing.assert_allclose(again.evaluate("stack")[:, 8:32], over_grey(frames[shown]), atol=1e-5)


def test_text_is_centred_in_its_colour_and_as_sharp_in_a_print(stack, backend, tmp_path):
    sim = stack('text = "H"\ncolor = "red"', (48, 64), backend)
    sim.save(tmp_path / "print.png", shape=(480, 640))
    for picture in (sim.frame(), np.asarray(Image.open(tmp_path / "print.png"))):
        rows, cols = np.nonzero(picture[..., 1] < 64)
        assert (picture[rows, cols, 0] > 190).all()
        assert (rows.mean() + 0.5, cols.mean() + 0.5) == pytest.approx(np.divide(picture.shape[:2], 2), 0.02)
        assert np.ptp(rows) + 1 == pytest.approx(len(picture) / 2, abs=1.5)
        through_the_legs = picture[3 * len(picture) // 8, :, 1]
        assert ((through_the_legs > 2) & (through_the_legs < 126)).sum() <= 4  # one pixel for each edge


def test_a_word_goes_into_a_fed_layer(stack, tmp_path):
    (tmp_path / "burn.toml").write_text(
        'format = 1\nstep = "a += luma(photo)"\n[fields]\na = 0\n[inputs]\nphoto = "picture"'
    )
    sim = stack('text = "I"\n[layers.burn]\npreset = "burn.toml"', (48, 64))
    sim.step(2)
    assert (sim.fields["burn.a"][24, 32], sim.fields["burn.a"][0, 0]) == pytest.approx((2, 1))


@pytest.mark.parametrize("keys", ['picture = "logo.png"', 'text = "a"\nfont = "font.ttf"'])
def test_frames_and_presets_that_are_saved_hold_the_picture_or_font(stack, tmp_path, keys):
    (tmp_path / "font.ttf").write_bytes((FONTS / "code.ttf").read_bytes())
    sim = stack(keys)
    assert not np.array_equal(sim.frame(), stack('text = "a"').frame())
    sim.params["top.scale"] = 0.8
    sim.save(tmp_path / "frame.png")
    settings = sim._engine.settings
    files = {
        name: presets.save_input(settings.preset.inputs[name], each) for name, each in settings.inputs.items()
    }
    saved = presets.save("mine", overrides.as_preset(settings, "Mine", files))
    for name in ("logo.png", "font.ttf", "grey.toml"):
        (tmp_path / name).unlink()
    for path in (tmp_path / "frame.png", saved.path):
        np.testing.assert_array_equal(Simulation(path, backend="cpu").frame(), sim.frame())


def test_text_alone_is_a_look_and_stays_text(tmp_path):
    words = "</script><b>${x}"
    sim = Simulation.from_text(f"format = 1\n[layers.title]\ntext = '{words}'", (32, 64), backend="cpu")
    sim.step(2)
    assert sim.frame().max() > 100
    sim.save(tmp_path / "page.html")
    assert words not in (tmp_path / "page.html").read_text(encoding="utf-8")


def test_a_saved_frame_stays_at_its_moment_of_the_song(tmp_path):
    with wave.open(str(song := tmp_path / "song.wav"), "wb") as file:
        file.setparams((1, 2, 8000, 0, "NONE", ""))
        file.writeframes(bytes(32000))
    text = 'format = 1\n[layers.hi]\ntext = "Hi"\nopacity = { value = 0, bind = "song" }'
    with Simulation.from_text(text, (24, 32), backend="cpu", audio=song) as sim:
        sim.save(frame := tmp_path / "frame.png", steps=31)
        again = Simulation(frame, backend="cpu")
        assert again.params["hi.opacity"] == 0.5
        np.testing.assert_array_equal(again.frame(), sim.frame())
    with Simulation(frame, backend="cpu", audio=song) as filmed:
        assert filmed.params["hi.opacity"] == 0
    again.reset()
    assert again.params["hi.opacity"] == 0


def test_blank_text_shows_nothing(stack):
    np.testing.assert_array_equal(stack('text = " "').evaluate("stack"), 0.5)


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        ('text = "a"\nfont = "logo.png"', r":6:\d+: logo\.png: the font is damaged"),
        ('text = "a"\nfont = "../font.ttf"', "outside the preset's folder"),
        ('text = "夜"', "the font has no '夜'"),
        (f'text = "{"a" * 501}"', "at most 500 letters"),
        ('text = "a"\n[layers.song]\ntext = "b"', "the name 'song' is taken"),
        ('picture = "gone.png"', r"gone\.png"),
        ('picture = "logo.png"\ntext = "a"', "one of preset, picture and text"),
        ('picture = "logo.png"\nfeed = false', "unknown key 'feed'"),
    ],
    ids=lambda each: each[:30],
)
def test_a_faulty_layer_gets_a_message_that_names_the_cause(stack, keys, message):
    with pytest.raises(PlaygroundError, match=message):
        stack(keys)
