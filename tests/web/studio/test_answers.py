"""What the studio's compiler answers. It is the same Python here as in a browser."""

import json
import tomllib

import numpy as np
import pytest

from playground import Simulation
from playground.export import page_studio
from playground.formats import presets
from tests.loops import mostly_exhaustive


def ask(text, wants="look", moved=(), name="mine", **more):
    question = {"wants": wants, "name": name, "text": text, "moved": moved, "photo": None, **more}
    return json.loads(page_studio.answer(json.dumps(question))[0])


def loop(step, size="2048x2048", more=""):
    return f"format = 1\nsize = '{size}'\nstep = {json.dumps(step)}\nfields.a = 'x'\n{more}"


BUILT_IN = [each.name for each in presets.listing() if each.category != presets.USER_CATEGORY]


@pytest.mark.parametrize("name", mostly_exhaustive(BUILT_IN, "convolution-theorem", "regrow"))
def test_every_preset_of_the_library_is_within_the_limits(name):
    assert len(ask(presets.find(name).path.read_text("utf-8"))["variants"]) == 1


@pytest.mark.parametrize(
    ("text", "said"),
    [
        (loop("for i in range(60):\n    a = tanh(irfft2(rfft2(a) * exp(-f)))"), "times the work"),
        (loop('a = conv(a, r < 1, method="direct")', "512x512"), 'method="fft"'),
        (loop('a = conv(a, a, method="direct")', "512x512"), 'method="fft"'),
        (loop("a = a", "3840x2160", "".join(f"fields.b{each} = 'y'\n" for each in range(16))), "memory"),
        (loop("a = a", "4096x4096"), "too large for the studio"),
        (
            loop("a = a", "64x64", "inputs.w = { kind = 'array', shape = [8192, 8192] }"),
            "inputs are too large",
        ),
    ],
    ids=["work", "a wide kernel", "an unknown kernel", "memory", "size", "inputs"],
)
def test_what_is_too_heavy_is_refused(text, said):
    assert said in ask(text)["error"]


def test_a_moved_setting_is_dropped_once_the_text_gives_it_another_value():
    text = loop("a = a * k", "16x16", "params.k = 1")
    (own,) = (each["own"] for each in ask(text)["params"] if each["name"] == "k")
    assert "params.k = 0.5" in ask(text, "preset", [["k", "0.5", own]])["text"]
    assert "params.k = 2" in ask(text.replace("k = 1", "k = 2"), "preset", [["k", "0.5", own]])["text"]


def test_a_mistake_has_its_place_and_a_file_that_is_named_is_missed():
    found = ask(loop("a = 1 + b", "16x16"))
    assert (found["line"], found["column"]) == (3, 17)
    notes = ask("format = 1\nlayers.logo.picture = 'logo.png'")["studio"]["notes"]
    assert notes == ["The studio reads no folder, so it lacks logo.png: drop it here"]


def test_a_layer_goes_on_top_of_an_edited_text_or_a_stack():
    once = ask(loop("a = a", "16x16"), "layered", layer="gray-scott")["text"]
    twice = ask(once, "layered", layer="gray-scott")["text"]
    fields = Simulation.from_text(twice, backend="cpu").fields
    assert {name.partition(".")[0] for name in fields} == {"bottom", "gray_scott", "gray_scott2"}


def test_a_loop_keeps_its_settings_beneath_a_new_layer():
    moved = {
        "F": "0.03",
        "finish.vignette": "0",
        "page.colors.v": "viridis",
        "page.size": "128x128",
        "page.seed": "7",
    }
    text = presets.find("gray-scott").path.read_text("utf-8")
    assert ask(text, "layered", name="gray-scott", layer="life")["written"] == text
    found = ask(text, "layered", [[*each, None] for each in moved.items()], "gray-scott", layer="life")
    alone, stack = (Simulation.from_text(found[key], backend="cpu") for key in ("written", "text"))
    assert (alone.params["F"], alone.seed, alone.shape) == (0.03, 7, (128, 128))
    assert stack.params["bottom.F"] == 0.03
    np.testing.assert_array_equal(stack.fields["bottom.v"], alone.fields["v"])
    np.testing.assert_allclose(stack.frame("bottom"), alone.frame(), atol=1)


def test_a_saved_frames_arrays_follow_its_loop_into_a_layer(tmp_path):
    text = loop("a = a + w", "8x8", "inputs.w = { kind = 'array', shape = [8, 8] }")
    weights = np.arange(64, dtype=np.float32).reshape(8, 8)
    Simulation.from_text(text, backend="cpu", inputs={"w": weights}).save(tmp_path / "frame.png")
    stack = ask(text, "layered", layer="life")["text"]
    question = {"wants": "look", "name": "mine", "text": stack, "moved": [], "photo": None}
    _, arrays = page_studio.answer(json.dumps(question), {"frame": (tmp_path / "frame.png").read_bytes()})
    assert weights.tobytes() in arrays


def test_a_labelled_view_has_a_bar_of_its_range():
    text = presets.find("gray-scott").path.read_text("utf-8")
    (variant,) = ask(text, labelled=True)["variants"].values()
    assert variant["views"][0]["bar"]["marks"] == [[0, 0], [0.5, 0.21], [1, 0.42]]


def test_a_key_that_is_given_twice_is_called_so():
    assert "given above too" in ask("format = 1\nspeed = 1\nspeed = 2")["reason"]


def test_a_saved_preset_still_names_its_files():
    text = loop("a = a", "16x16", 'inputs.w = { kind = "array", file = "w.npz", key = "first", shape = [2] }')
    saved = tomllib.loads(ask(text, "preset")["text"])
    assert saved["inputs"] == tomllib.loads(text)["inputs"]


@pytest.mark.parametrize(
    "spoilt",
    [
        {"grid": None},
        {"grid": [9]},
        {"grid": [10**9, 10**9]},
        {"grid": [-8, 8]},
        {"seed": [1e300, 0]},
        {"seed": [-1, "x"]},
        {"speed": -1},
        {"view": []},
        {"params": [3]},
        {"params": [{"name": "k", "value": {}, "follows": None}]},
        {"params": [{"name": "k", "value": 1, "follows": "__import__('os')"}]},
    ],
    ids=str,
)
def test_an_early_page_with_damaged_settings_is_refused(spoilt):
    text = loop("a = k * a", more="params.k = 2")
    page = {"grid": [8, 16], "seed": [1, 0], "speed": 60, "view": "a", "params": []}
    assert tomllib.loads(ask(text, "migrated", page=page)["text"])["size"] == "16x8"
    assert ask(text, "migrated", page=page | spoilt).keys() >= {"error"}
