"""The files that the studio saves and opens."""

import base64
import re
import shutil
import zlib

import numpy as np
from PIL import Image

from playground import Simulation
from playground.engine import commands
from playground.formats.state import Stroke
from tests.loops import SAMPLES
from tests.web.actions import BLUE, LISTENING, saved
from tests.web.studio.actions import (
    SMALL,
    TEXT,
    drop,
    drop_look,
    follow,
    fragment,
    linked_text,
    on_cpu,
    picture,
    stored_drafts,
    wait_for_look,
)
from tests.web.test_fields import step_both


def test_it_saves_what_the_window_opens_and_opens_what_that_saves(tab, tmp_path):
    def choose(name, suffix):
        tab.page.click("#file")
        return shutil.copy(saved(tab, lambda: tab.page.click(f"#save-{name}")), tmp_path / f"{name}.{suffix}")

    tab.call("set", "k", 0.5)
    assert Simulation(choose("preset", "toml"), backend="cpu").params["k"] == 0.5
    box = tab.page.locator("canvas:visible").bounding_box()
    assert Image.open(choose("picture", "png")).width == 1980
    assert tab.page.locator("canvas:visible").bounding_box() == box
    page = choose("page", "html")
    assert page.stat().st_size < 150_000
    follow(tab, fragment(TEXT))
    drop_look(tab, page)
    assert on_cpu(linked_text(tab)).params["k"] == 0.5

    (path := tmp_path / "frame.toml").write_text(TEXT)
    sim = Simulation(path, (24, 32), params={"how": "down"}, backend="cpu")
    sim.step(5)
    sim.save(path := tmp_path / "frame.png")
    drop_look(tab, path)
    step_both(tab, sim, 2)
    tab.call("set", "page.seed", 3)
    assert tab.call("step", 0) == 0


def test_a_preset_that_is_dropped_on_the_editor_is_opened_and_not_typed_in(tab, tmp_path):
    (path := tmp_path / "other.toml").write_text(other := TEXT.replace("Plain", "Other"))
    drafts = stored_drafts(tab)
    drop_look(tab, path, ".cm-content")
    assert linked_text(tab) == other
    assert tab.page.text_content(".cm-content").count("format = 1") == 1
    assert stored_drafts(tab) == drafts


def test_a_dropped_page_brings_its_fields_unless_they_are_damaged(tab, tmp_path):
    sim = on_cpu(TEXT.replace("[params]", 'z = "exp(1j * x)"\n[params]'), shape=(24, 32), seed=4)
    sim.step(5)
    sim.fields["z"] *= 2j
    sim.save(path := tmp_path / "page.html")
    drop_look(tab, path)
    step_both(tab, sim, 2)

    huge = base64.b64encode(zlib.compress(bytes(20_000_000))).decode()
    first, *others = re.findall(r'(?<=octet-stream">)[^<]*', html := path.read_text("utf-8"))
    for name, spoilt in {"arrays": others, "description": [first]}.items():
        (path := tmp_path / f"{name}.html").write_text(re.sub("|".join(map(re.escape, spoilt)), huge, html))
        drop_look(tab, path)
        assert tab.call("step", 0) == 0
        assert "could not be read" in tab.message + tab.page.text_content("#notes")


def test_a_page_of_the_first_release_opens_with_its_settings_fields_and_photo(tab, tmp_path):
    drop_look(tab, SAMPLES / "page-1.html")
    assert tab.message.startswith(
        "From a page of release 1.0.0 the studio cannot take the mask of z or the input w."
    )
    opened, sim = on_cpu(linked_text(tab)), Simulation(SAMPLES / "page-1.png", backend="cpu")
    ours, theirs = opened._engine.settings, sim._engine.settings
    for name in ("shape", "seed", "speed", "params", "finish", "bindings", "main_view"):
        assert getattr(ours, name) == getattr(theirs, name)
    np.testing.assert_array_equal(tab.field("z").view(np.complex64), sim.fields["z"].ravel())
    sim.step(2)
    assert tab.call("step", 2) == 7
    np.testing.assert_allclose(tab.field("a"), sim.fields["a"].ravel(), atol=1e-5)


def test_a_preset_that_is_not_utf_8_is_refused_with_the_cause(tab, tmp_path):
    for encoding in ("utf-16", "cp1252"):
        (path := tmp_path / f"{encoding}.toml").write_text(TEXT.replace("Plain", "Café"), encoding)
        drop(tab, path)
        tab.page.locator("#message", has_text=f"{path.name} is not UTF-8").wait_for()
    np.savez(path := tmp_path / "state.npz", a=np.linspace(0, 1, 9))
    drop(tab, path)
    tab.page.locator("#message", has_text="state.npz is not a preset, a saved frame").wait_for()
    assert linked_text(tab) == TEXT


def test_files_that_are_dropped_together_are_all_used_or_named(tab, tmp_path):
    (preset := tmp_path / "fed.toml").write_text(f'size = "16x16"\n{LISTENING}')
    BLUE.save(photo := tmp_path / "blue.png")
    BLUE.save(spare := tmp_path / "spare.png")
    drop(tab, preset, preset)
    tab.page.get_by_text("Open one preset, saved frame or page at a time.").wait_for()
    assert linked_text(tab) == TEXT
    drop(tab, photo, spare, preset)
    tab.page.get_by_text("This look has no place for spare.png.").wait_for()
    assert tab.field("a")[:3].tolist() == [0, 0, 1]

    preset.write_text(stack := SMALL + '[layers]\none.picture = "spare.png"\ntwo.picture = "blue.png"')
    drop(tab, photo, preset, spare)
    tab.until("document.querySelector('#photo').hidden && !document.querySelector('#notes').textContent")
    assert linked_text(tab) == stack


def test_a_dropped_page_keeps_its_photo_and_its_starting_picture_through_a_reset(tab, tmp_path):
    Image.new("L", (16, 16), 51).save(grey := tmp_path / "grey.png")
    text = SMALL + 'step = "a = a / 2; b = photo"\ninputs.photo = "picture"\n'
    (path := tmp_path / "fed.toml").write_text(
        text + 'fields.a = { start = "0", range = [0, 1] }\nfields.b = "0 * photo"'
    )
    sim = Simulation(path, inputs={"photo": np.random.default_rng(0).random((16, 16, 3))}, backend="cpu")
    sim._engine.apply(commands.SetPicture("a", np.asarray(Image.open(grey).convert("RGB")) / 255))
    sim.step(2)
    sim.save(path := tmp_path / "fed.html")
    drop_look(tab, path)
    step_both(tab, sim, 1)
    tab.page.click("#reset")
    sim.reset()
    step_both(tab, sim, 1)
    np.testing.assert_allclose(tab.field("a"), 0.1, atol=1e-6)
    tab.page.click("#share")
    tab.page.get_by_text("The link is copied. It does not hold your pictures.").wait_for()


def test_a_link_and_a_file_say_what_they_lack_of_a_dropped_frame(tab, tmp_path):
    text = SMALL + 'step = "a = a + w"\nfields.a = "x"\ninputs.w = { kind = "array" }'
    (path := tmp_path / "frame.toml").write_text(text)
    sim = Simulation(path, inputs={"w": np.ones((16, 16))}, backend="cpu")
    sim._engine.apply(commands.PaintMask(Stroke("a", "ring", (0.1, 0), (0.15, 0), 0.02, 0, 1)))
    sim.save(path := tmp_path / "frame.png")
    drop_look(tab, path)
    lacked = "It does not hold the file's arrays or the file's masks."
    tab.page.click("#share")
    tab.page.get_by_text(f"The link is copied. {lacked}", exact=True).wait_for()
    for kind, said in {"preset": f"The preset is saved. {lacked}", "page": "The page is saved."}.items():
        tab.page.click("#file")
        saved(tab, tab.page.locator(f"#save-{kind}").click)
        assert tab.message == said


def test_a_page_brings_its_masks_and_arrays_and_so_does_one_that_the_studio_saves(tab, tmp_path):
    text = SMALL + 'step = "a = a / 2 + w"\nfields.a = "x"\ninputs.w = { kind = "array" }'
    sim = on_cpu(text, inputs={"w": np.random.default_rng(0).random((16, 16))})
    sim._engine.apply(commands.PaintMask(Stroke("a", "ring", (0.1, 0), (0.15, 0), 0.05, 0, 1)))
    sim.save(path := tmp_path / "masked.html", steps=1)
    drop_look(tab, path)
    step_both(tab, sim, 2)
    tab.page.click("#file")
    shutil.copy(saved(tab, tab.page.locator("#save-page").click), path := tmp_path / "again.html")
    drop_look(tab, path)
    sim.reset()
    step_both(tab, sim, 2)


def test_a_page_brings_its_layers_pictures(tab, tmp_path):
    BLUE.save(tmp_path / "blue.png")
    (path := tmp_path / "stack.toml").write_text(SMALL + 'layers.one.picture = "blue.png"')
    sim = Simulation(path, backend="cpu")
    sim.save(path := tmp_path / "stack.html")
    drop_look(tab, path)
    assert sim.frame()[8, 8].tolist() == [0, 0, 255]
    np.testing.assert_allclose(picture(tab), sim.frame(), atol=1)


def test_a_picture_that_no_layer_names_goes_to_one_that_lacks_its_own(tab, tmp_path):
    tab.call("edit", SMALL + '[layers]\none.picture = "blue.png"\ntwo.picture = "logo.png"')
    for name in ("blue.png", "dog.png"):
        BLUE.save(tmp_path / name)
    drop(tab, tmp_path / "blue.png")
    tab.until("!document.querySelector('#notes').textContent.includes('blue.png')")
    drop(tab, tmp_path / "dog.png")
    tab.page.get_by_text("dog.png stands in for logo.png.").wait_for()
    assert tab.page.text_content("#notes") == ""


def test_back_brings_a_dropped_frames_fields_and_arrays_and_forward_a_photo(tab, tmp_path):
    (path := tmp_path / "frame.toml").write_text(
        SMALL + 'step = "a = a + w"\nfields.a = "x"\ninputs.w = { kind = "array" }'
    )
    sim = Simulation(path, inputs={"w": np.ones((16, 16))}, backend="cpu")
    sim.save(path := tmp_path / "frame.png", steps=3)
    drop_look(tab, path)
    (path := tmp_path / "fed.toml").write_text(f'size = "16x16"\n{LISTENING}')
    BLUE.save(photo := tmp_path / "blue.png")
    drop(tab, path, photo)
    tab.until("playground.field('a').then((a) => a.length == 768)")
    tab.page.go_back()
    wait_for_look(tab, "frame")
    step_both(tab, sim, 2)
    tab.page.go_forward()
    wait_for_look(tab, "fed")
    tab.call("step", 1)
    assert tab.field("a")[:3].tolist() == [0, 0, 1]


def test_a_photo_goes_along_from_lesson_to_lesson(tab, tmp_path):
    Image.new("L", (16, 16), 51).save(grey := tmp_path / "grey.png")
    tab.call("edit", SMALL + 'formula = "a"\nstep = "b = a"\nfields = { a = "x", b = 0 }')
    drop(tab, grey)
    tab.until("document.querySelector('#photo').ariaPressed == 'true'")
    tab.page.click("#library-tab")
    tab.page.fill("#search", "high pass")
    tab.page.locator(".card:visible", has_text="High pass").click()
    np.testing.assert_allclose(tab.field("a"), 0.2, atol=1e-6)
    assert tab.page.text_content("#title") == "High pass"


def test_a_figure_says_when_a_changed_finish_costs_it_the_colour_bar(tab):
    for vignette, caveat in ((0, ""), (0.5, " With the finish that you changed, it can have no colour bar.")):
        tab.call("set", "finish.vignette", vignette)
        tab.page.click("#file")
        saved(tab, tab.page.locator("#save-picture").click)
        assert tab.message == f"The figure is saved.{caveat}"
