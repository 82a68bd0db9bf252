"""A hint names what exists, and offers a near name only for a slip of the hand."""

import math

import numpy as np
import pytest
from scipy import fft, ndimage, special

from playground.core.language import hints
from playground.core.language.library import FUNCTIONS, VALUES
from playground.core.language.source import PresetError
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


@pytest.mark.parametrize(
    ("step", "hint", "mistake"),
    [
        ("float d = a * 2;", "needs no type", "float"),
        ("const vec3 c = vec3(1, 0, 0);", "needs no type", "const"),
        ("// fade", "starts with #", "//"),
        ("a = a * 0.9 // fade it", "starts with #", "//"),
        ("a = a // fade", "starts with #", "fade"),
        ("a = a > 0 ? 1 : 0", r"write where\(a, b, c\)", "?"),
        ("a = vec2(x, y)", "a vector is a list", "vec2"),
        ("a = noise(3, 0.1)", r"write value_noise\(3", "noise"),
        ("osc(10).rotate(0.2).out()", "not chained", "osc"),
        ("void main() {", "def glow", "void"),
        ("for (int i = 0; i < 3; i++) {", r"range\(4\)", "for"),
        ("a = a > 0 && a < 1", r"\(a > 0\) & \(b > 0\)", "&&"),
        ("a = 1.0f * a", "no f at its end", "f *"),
        ("a = 2x", r"\* missing", "x"),
        ("a = a * 2 +", r"missing after '\+'", "+"),
        ("a = a **  # squared", r"missing after '\*\*'", "**"),
        ("a +=", r"missing after '\+='", "+="),
    ],
)
def test_the_habits_of_other_languages_get_a_hint_at_the_mistake(step, hint, mistake):
    with pytest.raises(PresetError, match=hint) as raised:
        read_preset(text := preset(step))
    assert text.split("\n")[raised.value.line - 1][raised.value.column - 1 :].startswith(mistake)


@pytest.mark.parametrize("line", ["a = 1e-3 +", "a = 2j * (", "a = a != 1 +", "a = x2y +  # float d; // ? :"])
def test_our_own_syntax_is_not_taken_for_another_language(line):
    assert hints.for_syntax(line) is None
