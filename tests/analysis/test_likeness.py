"""Finding the sliders that make a picture's pattern."""

import random

import numpy as np
import pytest
from PIL import Image

from playground import Simulation, backends, cli
from playground.analysis.likeness import PatternStatistics
from playground.analysis.mutation import Family
from playground.formats.state import State
from tests.core.language.texts import preset

REGIMES = {
    "coral": (0.0545, 0.062), "mitosis": (0.0367, 0.0649), "worms": (0.046, 0.063), "maze": (0.029, 0.057),
    "holes": (0.039, 0.058), "chaos": (0.022, 0.049), "pulses": (0.018, 0.05),
}  # fmt: skip
STRIPES = (
    preset(
        "a = 0.5 + depth * sin(waves * col + 0.1 * n)",
        "waves = { value = 0.3, min = 0.1, max = 2 }\ndepth = { value = 0.2, min = 0, max = 0.5 }",
    )
    + '\n[views]\nmain = ["a", "a", "a"]'
)


def stripes(waves, depth=0.4, turn=0.0):
    row, col = np.indices((64, 64))
    return 0.5 + depth * np.sin(waves * (col * np.cos(turn) + row * np.sin(turn)) + 1)


def fit(*words):
    with pytest.raises(SystemExit) as stop:
        cli.main(list(map(str, ["fit", *words, "--backend", "cpu"])))
    return stop.value.code


def test_a_pattern_is_near_itself_turned_and_far_from_another_scale_contrast_or_coverage():
    cpu = backends.create("cpu", (64, 64))
    own = PatternStatistics.of(stripes(0.8), cpu)
    others = stripes(1.6), stripes(0.8, 0.15), stripes(0.8) ** 6
    assert own.distance(PatternStatistics.of(stripes(0.8, turn=1), cpu)) < 0.2
    assert min(own.distance(PatternStatistics.of(each, cpu)) for each in others) > 0.5


def test_the_command_saves_the_look_that_is_most_like_a_picture(tmp_path):
    (tmp_path / "stripes.toml").write_text(STRIPES)
    Image.fromarray(np.uint8(255 * stripes(1.1, turn=1))).save(like := tmp_path / "like.png")
    start = tmp_path / "stripes.toml", "--size", 64, "--steps", 2, "--like", like
    assert not fit(*start, "--iterations", 3, "-o", tmp_path / "found.png")
    found = Simulation(tmp_path / "found.png", backend="cpu")
    assert (found.steps, dict(found.params)) == (2, pytest.approx({"waves": 1.1, "depth": 0.4}, 0.1))
    assert "like.png" in fit(*start, "-o", like)
    assert "a is no slider" in fit(*start, "--learn", "a", "-o", tmp_path / "b.png")
    Image.new("L", (9, 9)).save(like)
    assert "the picture is blank" in fit(*start, "-o", tmp_path / "b.png")


def test_a_family_breeds_towards_a_picture(backend):
    family = Family(State(STRIPES, "stripes.toml", (64, 64)), 4, backend, 0.3, random.Random(0))
    family.breed_towards(stripes(1.1, turn=1))
    while family.generation < 10:
        family.sheet.batch.advance(180)
        assert family.review()
    assert family.sheet.looks[0] == pytest.approx({"waves": 1.1, "depth": 0.4}, 0.15)


@pytest.mark.exhaustive
@pytest.mark.parametrize("regime", REGIMES)
def test_each_regime_of_gray_scott_is_found_from_a_frame_of_another_seed(tmp_path, regime):
    sim = Simulation("gray-scott", (96, 96), seed=7, backend="cpu", params={"regime": regime})
    sim.save(like := tmp_path / "like.png", steps=5000)
    assert not fit("gray-scott", "--size", 96, "--steps", 5000, "--like", like, "-o", tmp_path / "found.png")
    found = Simulation(tmp_path / "found.png", backend="cpu").params
    apart = {
        name: np.hypot((F - found["F"]) / 0.06, (k - found["k"]) / 0.025) for name, (F, k) in REGIMES.items()
    }
    assert min(apart, key=apart.get) == regime
