"""What the studio's compiler answers. It is the same Python here as in a browser."""

import json
import tomllib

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


@pytest.mark.parametrize(
    "name", mostly_exhaustive(["convolution-theorem", "borrow", "ridgelines"], "convolution-theorem")
)
def test_the_librarys_heaviest_presets_are_within_the_limits(name):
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


def test_a_saved_preset_still_names_its_files():
    text = loop("a = a", "16x16", 'inputs.w = { kind = "array", file = "w.npz", key = "first", shape = [2] }')
    saved = tomllib.loads(ask(text, "preset")["text"])
    assert saved["inputs"] == tomllib.loads(text)["inputs"]
