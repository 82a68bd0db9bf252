"""The tutorial's examples do what it says, and the gallery matches the presets."""

import re
from pathlib import Path

import numpy as np
from PIL import Image

from docs.generators.gallery import page
from playground.core.reading import read_preset
from tests.core.language.texts import preset
from tests.presets.aliveness import SHAPE, assert_alive, correlation
from tests.presets.answers import MEASURES
from tests.presets.measuring import radial_power
from tests.presets.shelves import EVERYTHING

DOCS = Path(__file__).parents[2] / "docs"
TUTORIAL = (DOCS / "guides/write-a-loop.md").read_text("utf-8")
CAMERA, FINGERPRINT, CHASE, POOL, ECHO = re.findall(r"```toml\n(.*?)```", TUTORIAL, re.S)


def test_the_camera_leaves_a_trail(simulate):
    sim = simulate(CAMERA, (128, 128))
    sim.step()
    spot = np.sum(sim.fields["a"] > 0.1)
    sim.step(200)
    assert 5 * spot < np.sum(sim.fields["a"] > 0.1) < 128 * 128 / 2


def test_the_fingerprint_has_the_promised_wavelength_and_slows(simulate):
    sim = simulate(FINGERPRINT, SHAPE)
    sim.step(300)
    frequency, power = radial_power(before := sim.fields["a"])
    sim.step(60)
    assert 23 < 1 / np.average(frequency, weights=power) < 27
    assert before.std() > 0.3
    assert correlation(before, sim.fields["a"]) > 0.95


def test_the_chase_keeps_moving(simulate):
    sim = simulate(CHASE, SHAPE)
    assert sim.views == ("relief", "mixed")
    assert_alive(sim, looks=3)


def test_the_pool_has_walls_and_keeps_rippling(simulate):
    sim = simulate(POOL, SHAPE)
    sim.step(50)  # the first drop falls near the bottom, and its ring has now met that wall
    change = np.ptp(sim.fields["level"], axis=1)
    assert change[-1] > 0.05 and change[0] < 1e-4
    assert_alive(sim, looks=3)


def test_the_echo_is_alive_and_holds_a_photos_highlights(simulate):
    sim = simulate(ECHO, SHAPE)
    assert_alive(sim, looks=3)
    photo = np.zeros((*SHAPE, 3))
    photo[100:140, 150:190] = 1, 0.8, 0.2
    sim.inputs["photo"] = photo
    sim.step(200)
    assert np.allclose(sim.fields["c"][120, 170], photo[120, 170], atol=0.06)
    assert sim.fields["c"][120, 215, 0] > 2 * sim.fields["c"][120, 215, 1] > 0  # yellow has turned red


def test_each_translation_from_hydra_and_glsl_is_in_the_language():
    text = (DOCS / "reference/hydra-and-glsl.md").read_text("utf-8")
    table = text.partition("| You would write | Here |\n")[2].partition("\n\n")[0]
    ours = [code for row in table.splitlines() for code in re.findall("`(.*?)`", row.split("|")[2])]
    assert len(ours) > 25
    text = preset("\n".join(f"u = {code}" for code in ours), c="[x, y, r]", d="photo")
    assert "u" in read_preset(f'{text}\n[inputs]\nphoto = {{ kind = "picture" }}').temporaries


def test_the_gallery_is_up_to_date():
    assert (DOCS / "reference/gallery.md").read_text("utf-8") == page(), (
        "run python -m docs.generators.gallery"
    )
    assert {path.stem for path in (DOCS / "images" / "gallery").iterdir()} == set(EVERYTHING)


def test_the_animation_moves_and_is_small():
    hero = DOCS / "images" / "hero.webp"
    with Image.open(hero) as picture:
        assert picture.n_frames > 24
    assert hero.stat().st_size < 1.5e6


def test_the_table_of_answers_lists_every_system():
    assert set(re.findall(r"^\| `(.*?)`", (DOCS / "reference/systems.md").read_text("utf-8"), re.M)) >= set(
        MEASURES
    )
