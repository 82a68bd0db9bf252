"""A hint names what exists, and offers a near name only for a slip of the hand."""

import math

import numpy as np
import pytest
from scipy import fft, ndimage, special

from playground.core.language import hints
from playground.core.language.library import FUNCTIONS, VALUES
from playground.core.reading import read_preset
from tests.core.language.texts import preset

GLSL = "cross reflect refract faceforward fwidth inverse determinant transpose mat2 texelFetch smootherstep"
HYDRA = "shape src color colorama contrast brightness repeat layer mask shift sub scrollX modulateHue out"
OTHERS = "cot sec sech coth logit softmax softplus median curl div lap gauss hsl rk2 rk45 sin2"


def test_synonyms_lead_from_what_is_missing_to_what_is_here():
    assert set(hints.SYNONYMS.values()) <= FUNCTIONS.keys()
    assert FUNCTIONS.keys().isdisjoint([*hints.SYNONYMS, *hints.RECIPES])
    assert VALUES.keys().isdisjoint(hints.VALUE_RECIPES)


@pytest.mark.parametrize("recipe", [*hints.RECIPES.values(), *hints.VALUE_RECIPES.values()])
def test_a_recipe_can_be_typed_as_it_is_given(recipe):
    step = "".join(f"u = {each}\n" for each in recipe.split(" or ")) + "a = a + 1"
    assert not read_preset(preset(step, "amount = 0.5\nsize = 3", a="x", b="y", c="[x, y, 1]")).warnings


def test_another_tools_function_is_not_taken_for_a_slip():
    words = {*f"{GLSL} {HYDRA} {OTHERS}".split(), *dir(math)}
    words.update(*(module.__all__ for module in (np, np.fft, np.linalg, fft, ndimage, special)))
    offers = {word: hints.for_function(word, FUNCTIONS) for word in words - {*FUNCTIONS, *hints.SYNONYMS}}
    assert {word: offer for word, offer in offers.items() if "did you mean" in offer} == {}


@pytest.mark.parametrize("name", ["dt", "dx", "kx", "nu", "rho", "eta", "beta", "phi", "x0", "cool_rate"])
def test_a_forgotten_parameter_is_not_taken_for_a_built_in_value(name):
    assert "add it to [params]" in hints.for_value(name, VALUES)


@pytest.mark.parametrize(
    ("typed", "meant"),
    [
        ("sni", "sin"),
        ("blr", "blur"),
        ("lenght", "length"),
        ("hueshift", "hue_shift"),
        ("Voronoy", "voronoi"),
    ],
)
def test_a_slip_is_put_right(typed, meant):
    assert hints.for_function(typed, FUNCTIONS) == f"; did you mean {meant!r}?"
