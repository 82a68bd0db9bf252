"""Which of the user's pictures and names a page's file holds, and the preset that it lists."""

import html
import re

import numpy as np
import pytest

from playground import PlaygroundError, Simulation
from playground.engine import commands
from playground.engine.settings import Settings
from playground.export import page, page_preset
from playground.formats import presets
from playground.formats.state import State, Stroke
from playground.media.frames import Frame, Layout
from playground.web import document
from tests.web.test_document import data_of

SHAPE = (16, 16)
PHOTO, OTHER = np.random.default_rng(0).random((2, *SHAPE, 3), np.float32)
TINTED = """
step = "c = mix(c, photo, 0.5); a = 0.5 * a"
inputs.photo = { kind = "picture", default = "x > 0" }
fields = { c = "photo", a = "y" }
"""


def start(text, **inputs):
    return Simulation.from_text(f"format = 1\n{text}", SHAPE, backend="cpu", inputs=inputs)


def made(sim, **options):
    return page.prepare(sim._engine, **options)()


def film(sim, picture):
    """Gives it a picture as a camera or a screen does."""
    frame = Frame(Layout("rgb24", SHAPE), [(255 * picture).astype(np.uint8)])
    sim._engine.apply(commands.SetFrame("photo", frame))


def listed(text):
    return html.unescape(re.sub("<[^>]*>", "", re.search('<pre id="preset">(.*?)</pre>', text, re.S)[1]))


def test_a_plain_page_is_the_same_file_whatever_pictures_were_given():
    given, filmed = start(TINTED, photo=PHOTO), start(TINTED)
    given._engine.apply(commands.SetPicture("a", OTHER))
    film(filmed, PHOTO)
    for sim in (given, filmed):
        sim.step(2)
        assert made(sim, state=False) == (
            made(start(TINTED), state=False).text,
            "It leaves out your pictures.",
        )
    assert made(given).note.startswith("Your photo is inside it")


def test_a_video_is_held_as_one_frame_but_not_in_a_plain_page(tmp_path):
    start(TINTED, photo=PHOTO).save(video := tmp_path / "clip.mp4", steps=2)
    sim = start(TINTED, photo=video)
    assert made(sim).note.startswith("One frame of your video is inside it")
    assert made(sim, state=False).text == made(start(TINTED), state=False).text


def test_a_plain_page_keeps_the_mask_of_a_field_that_the_photo_made_coloured():
    fed, bare = (Simulation("fft", SHAPE, backend="cpu", inputs=each) for each in ({"photo": PHOTO}, {}))
    for sim in (fed, bare):
        sim._engine.apply(commands.PaintMask(Stroke("a", "ring", (0.1, 0), (0.15, 0), 0.02, 0, 1)))
    assert made(fed, state=False).text == made(bare, state=False).text


def test_a_camera_leaves_only_what_the_fields_have_of_it(tmp_path):
    film(sim := start(TINTED), PHOTO)
    sim.step(1)
    sim.save(path := tmp_path / "look.html")
    assert set(data_of(path)["arrays"]) == {"a", "c[0]", "c[1]", "c[2]"}
    assert not data_of(path)["photo"]
    assert made(sim).note == "It holds only as much of your camera or screen as its picture and fields show."


def test_a_field_that_the_camera_made_coloured_starts_again(tmp_path):
    film(sim := Simulation("direct", SHAPE, backend="cpu"), PHOTO)
    sim.save(path := tmp_path / "look.html", steps=1)
    assert set(data_of(path)["arrays"]) == {"b"}


@pytest.mark.parametrize(
    "step", ["a = a", "unused = photo; a = a", "a = choose(how, a, luma(photo))", "a = a + has(photo)"]
)
def test_a_picture_that_the_look_does_not_read_is_not_held(step):
    text = f'step = "{step}"\ninputs.photo = "picture"\nfields.a = "x"\nparams.how.options = ["p", "q"]'
    first, second = (made(start(text, photo=each)) for each in (PHOTO, OTHER))
    assert first.text == second.text
    assert not first.note
    assert (first.text == made(start(text)).text) == ("has" not in step)


def test_an_array_stays_in_a_plain_page_only_if_it_is_read(tmp_path):
    text = 'step = "c = W @ c"\ninputs = { W = "array", spare = "array" }\nfields.c = "[x, y, r]"'
    first, second = (made(start(text, W=np.eye(3), spare=each), state=False) for each in (PHOTO, OTHER))
    (path := tmp_path / "look.html").write_text(first.text, "utf-8")
    assert first.text == second.text
    assert {name.split()[1].partition("[")[0] for name in data_of(path)["arrays"]} == {"W"}
    assert "# This text lacks the input W: give it with --input W=FILE." in listed(first.text)


def test_neither_an_arrays_unread_planes_nor_its_files_name_are_held(tmp_path):
    pages = []
    for name, rest in (("first", PHOTO), ("second", OTHER)):
        np.save(tmp_path / f"{name}.npy", np.dstack([PHOTO[..., :1], rest[..., 1:]]))
        (path := tmp_path / "look.toml").write_text(
            'format = 1\nstep = "a = w[0]"\nfields.a = "x"\n'
            f'inputs.w = {{ kind = "array", file = "{name}.npy" }}'
        )
        pages.append(made(Simulation(path, SHAPE, backend="cpu")).text)
    assert pages[0] == pages[1]


def test_a_look_that_needs_its_picture_says_so(tmp_path, caplog):
    text = 'step = "c = c"\ninputs.photo = "picture"\nfields.c = "photo"'
    made(start(text, photo=PHOTO), state=False)
    assert "'photo', which has no default, so there it is black" in caplog.text
    sim = start(text.replace('c = "photo"', 'c = "photo / max(photo)"'), photo=PHOTO)
    with pytest.raises(PlaygroundError, match="leaves out the input 'photo', and cannot run without it"):
        sim.save(tmp_path / "look.html", state=False)
    assert not (tmp_path / "look.html").exists()


def test_a_photo_that_a_binding_needs_cannot_be_taken_off(tmp_path):
    sim = Simulation(
        "direct", SHAPE, backend="cpu", inputs={"photo": PHOTO}, bindings={"coupling": "mean(a[2])"}
    )
    sim.save(path := tmp_path / "look.html")
    assert not data_of(path)["photo"] and "input photo[0]" in data_of(path)["arrays"]


def test_no_file_or_folder_is_named(tmp_path):
    (folder := tmp_path / "alice" / "holiday").mkdir(parents=True)
    np.savez(folder / "beach.npz", portrait=PHOTO)
    named = 'file = "holiday/beach.npz", key = "portrait", default'
    (source := folder.parent / "look.toml").write_text("format = 1" + TINTED.replace("default", named))
    Simulation(source, SHAPE, backend="cpu").save(path := tmp_path / "look.html")
    assert not re.search("alice|holiday|beach|portrait", path.read_text("utf-8") + str(data_of(path)))


@pytest.mark.parametrize("entry", presets.listing(), ids=lambda entry: entry.name)
def test_every_built_in_preset_is_listed_as_its_look(entry):
    settings = Settings.of(State(entry.text, entry.path.name, SHAPE))
    moved = {
        name: (each.min + each.max) / 2
        for name, each in settings.preset.params.items()
        if not each.step and each.kind == "number"
    }
    settings = settings.after(commands.SetParams(moved)).after(commands.SetView([*settings.preset.views][-1]))
    markup = document._listed(page_preset.listing(settings, settings.preset.sliders))
    opened = Settings.of(State(listed(f'<pre id="preset">{markup}</pre>'), "listed.toml"))
    for part in ("params", "finish", "bindings", "speed", "shape", "main_view"):
        assert getattr(opened, part) == getattr(settings, part)
    assert opened.preset.updates == settings.preset.updates
    assert opened.preset.views.keys() == settings.preset.views.keys()
