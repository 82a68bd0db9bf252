"""Lenia's and Life's files. LENIA_ANIMALS may say where Lenia's own catalogue is."""

import json
import os
from pathlib import Path

import numpy as np
import pytest

from playground import Simulation
from playground.core.language import rle
from playground.core.reading import read_preset
from playground.errors import InputError
from playground.formats import patterns, presets
from playground.formats.sources import open_source
from tests.lenia import lenia_step
from tests.loops import SAMPLES

ANIMALS = Path(os.environ.get("LENIA_ANIMALS", "animals.json"))
needs_catalogue = pytest.mark.skipif(not ANIMALS.exists(), reason="LENIA_ANIMALS names no animals.json")
INPUTS = Path(__file__).parent / "inputs"
GLIDER = "bo$2bo$3o!"
BLOB = json.loads((SAMPLES / "lenia.json").read_text())[1]


@pytest.fixture
def opened(tmp_path, backend):
    def start(name, content, **options):
        (tmp_path / name).write_text(content if isinstance(content, str) else json.dumps(content), "utf-8")
        return Simulation(tmp_path / name, backend=backend, **options)

    return start


def life_step(cells, born, stay):
    count = sum(np.roll(cells, (i, j), (0, 1)) for i in (-1, 0, 1) for j in (-1, 0, 1)) - cells
    return np.where(cells, np.isin(count, stay), np.isin(count, born)).astype(float)


def test_a_glider_starts_in_the_centre_and_moves_a_cell_in_four_steps(backend):
    sim = Simulation(SAMPLES / "glider.rle", shape=(16, 20), backend=backend)
    start = sim.fields["a"]
    assert np.argwhere(start).tolist() == [[7, 10], [8, 11], [9, 9], [9, 10], [9, 11]]
    sim.step(4)
    assert (sim.fields["a"] == np.roll(start, (1, 1), (0, 1))).all()


@pytest.mark.parametrize(
    ("rule", "born", "stay"),
    [
        ("B36/S23", [3, 6], [2, 3]), ("b36s23", [3, 6], [2, 3]), ("23/36", [3, 6], [2, 3]),
        ("S23/B36", [3, 6], [2, 3]), ("B2/S", [2], []), ("Life", [3], [2, 3]), ("B0/S8", [0], [8]),
    ],
)  # fmt: skip
def test_the_rule_is_the_files_own(opened, rule, born, stay):
    sim = opened("a.rle", f"x = 5, y = 5, rule = {rule}\n2b3o$bo2bo$o3bo$o2bo$3o!", shape=(24, 24))
    expected = sim.fields["a"]
    for _ in range(12):
        expected = life_step(expected, born, stay)
    sim.step(12)
    assert (sim.fields["a"] == expected).all()


@pytest.mark.parametrize(
    "text",
    [
        GLIDER,
        f"\ufeff#N Glider\r\n#C x = 9!\r\n\r\n  X=3,Y=3,RULE=b3/s23\r\n{GLIDER}\r\nFound in 1970.",
        f"#C Pasted from a page\u2028bob\x85o\x0co\n{GLIDER}",
        "x = 3, y = 3\nBO$2\nB O$3O!",
        "x = 3, y = 3, rule = B3/S23\n.A$2.A$3A!",
        f"#N \"\"\"\\ {{size}} \x7f\n#O '''\nx = 3, y = 3\n{GLIDER}",
    ],
)
def test_rle_as_people_have_it(opened, text):
    assert (opened("Planeur é.RLE", text).fields["a"] == opened("clean.rle", GLIDER).fields["a"]).all()


def test_the_text_after_a_pattern_does_not_change_its_rule(opened):
    sim, plain = opened("a.rle", f"{GLIDER}\n#r 2/2 kills it"), opened("clean.rle", GLIDER)
    sim.step(4), plain.step(4)
    assert (sim.fields["a"] == plain.fields["a"]).all()


def test_a_torus_gives_the_size(opened):
    assert opened("a.rle", f"x = 3, y = 3, rule = B3/S23:T30,20\n{GLIDER}").shape == (20, 30)


@pytest.mark.parametrize(
    ("name", "shape"), [("torus-one-number", (30, 30)), ("tube", (20, 128)), ("history", (128, 128))]
)
def test_gollys_other_ways_to_write_a_glider(opened, name, shape):
    sim, plain = Simulation(INPUTS / f"{name}.rle", backend="cpu"), opened("a.rle", GLIDER, shape=shape)
    sim.step(8)
    plain.step(8)
    np.testing.assert_array_equal(sim.fields["a"], plain.fields["a"])


def test_lifehistorys_odd_states_are_alive(opened):
    assert opened("a.rle", "x = 8, y = 1, rule = LifeHistory\n.ABCDEF.!", shape=(8, 8)).fields["a"][
        4
    ].tolist() == [0, 1, 0, 1, 0, 1, 0, 0]


def test_a_long_thin_pattern_gets_a_long_thin_grid():
    sim = Simulation(INPUTS / "long-thin.rle", backend="cpu")
    assert (sim.shape, sim.fields["a"].sum()) == ((128, 16384), 6)


@pytest.mark.parametrize(("ending", "last"), [(",\n", ",\n"), (",\r\n", ""), ("\n", "\n"), (",", ",")])
def test_lenias_saved_lists_have_no_brackets(tmp_path, ending, last):
    lines = [line.rstrip(",") for line in (INPUTS / "found-list.json").read_text().splitlines()]
    (tmp_path / "found.json").write_bytes((ending.join(lines) + last).encode())
    assert list(map(str, patterns.read(tmp_path / "found.json"))) == ["#0  First (A)", "#1  Second (B)"]
    assert Simulation(tmp_path / "found.json", pattern="Second", backend="cpu").params["R"] == 6


@pytest.mark.parametrize("rule", ["B2/S/C300", "WireWorld", "B2-a/S12", "B3/S23:K30,20", "B39/S23"])
def test_an_unsupported_rule_says_so(opened, rule):
    with pytest.raises(InputError, match=f"unsupported rule '{rule}'"):
        opened("a.rle", f"x = 3, y = 3, rule = {rule}\n{GLIDER}")


@pytest.mark.parametrize(
    ("body", "message"),
    [
        ("40o!", "larger than the 32x32 field"),
        ("999999999o!", "limits"),
        ("bo$2bo$3", "truncated"),
        ('o""")!', "cannot be read"),
        pytest.param("bo" * 200_000 + "!", "too large for a preset", id="long"),
    ],
)
def test_cells_that_cannot_be_used_say_why(opened, body, message):
    with pytest.raises(InputError, match=message):
        opened("a.rle", f"x = 3, y = 3\n{body}", shape=(32, 32))


@pytest.mark.parametrize(("kn", "gn"), [(1, 1), (2, 2), (3, 3), (4, 1)])
def test_every_family_of_lenia_rule_matches_its_formula(opened, kn, gn):
    params = {"R": 6, "T": 5, "b": "1/2,1,2/3", "m": 0.21, "s": 0.07, "kn": kn, "gn": gn}
    sim = opened("a.json", BLOB | {"params": params}, shape=(32, 40))
    expected = lenia_step(sim.fields["a"], [params])
    sim.step()
    assert expected.sum() > 5
    np.testing.assert_allclose(sim.fields["a"], expected, atol=2e-5)


FIRST = {"R": 7, "T": 4, "b": "1,1/3", "m": 0.2, "s": 0.06, "kn": 1, "gn": 2}
OTHERS = [  # only the first kernel's R, T and gn count
    {"b": "1", "m": 0.1, "s": 0.05, "kn": 2, "r": 0.6, "h": 0.4, "c": [0, 1]},
    {
        "b": "1/4,1,2/3",
        "m": 0,
        "s": 0.15,
        "R": 30,
        "T": 1,
        "gn": 3,
        "c": [1, 0],
    },
    {"b": "1", "m": 0.3, "s": 0.1, "kn": 4, "r": 1.3, "h": 1.5, "c": [1, 1]},
]
LAYERS = ["2.3tA$.5wC$7o$.5rX$2.3pB!", "7qA$7sD$2uA3.2uA$7sD$7yO!", "7H$7H$7pA$7H$7H!"]


@pytest.mark.parametrize(
    ("kernels", "cells"),
    [
        ([FIRST | {"r": 0.8, "h": 0.5}], LAYERS[0]),
        ([FIRST, *(kernel | {"c": [0, 0]} for kernel in OTHERS)], LAYERS[0]),
        ([FIRST, *OTHERS], LAYERS[:2]),
        ([FIRST, *OTHERS, OTHERS[0] | {"c": [2, 0]}], LAYERS),  # nothing leads into the last channel
        ([FIRST | {"c": [i % 16, i // 4], "r": 1 + i / 101} for i in range(64)], LAYERS[:2] * 8),
    ],
)
def test_several_kernels_and_channels_match_their_formula(opened, kernels, cells):
    sim = opened("a.json", {"params": kernels, "cells": cells}, shape=(33, 40))
    expected = sim.fields["a"]
    assert expected.shape[2:] == ((len(cells),) if isinstance(cells, list) else ())
    for _ in range(3):
        expected = lenia_step(expected, kernels)
    sim.step(3)
    assert expected.sum() > 5
    np.testing.assert_allclose(sim.fields["a"], expected, atol=2e-5)


def test_channels_of_unequal_size_share_their_corner(opened):
    cells = ["o4.$$$4.o!", "o2$!", "o3$.o!", "o$5.!", "!"]
    a = opened("a.json", {"params": [FIRST], "cells": cells}, shape=(8, 9)).fields["a"]
    assert np.argwhere(a).tolist() == [[2, 2, 0], [2, 2, 1], [2, 2, 2], [2, 2, 3], [5, 3, 2], [5, 6, 0]]


def test_lenias_own_rle_is_the_same_pattern(opened):
    rule = "Lenia(R=6,T=10,b=[1,1/2],m=0.25,s=0.05,kn=1,gn=1)"
    sims = opened("a.json", BLOB), opened("a.rle", f"x = 6, y = 5, rule = {rule}\n{BLOB['cells']}")
    for sim in sims:
        sim.step(2)
    assert (sims[0].fields["a"] == sims[1].fields["a"]).all()


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (BLOB | {"params": [BLOB["params"]] * 65}, "at most 64 kernels"),
        (BLOB | {"cells": ["o!"] * 17}, "16 channels"),
        (BLOB | {"cells": "o%o!"}, "two dimensions"),
        (BLOB | {"cells": ["o!", 3]}, "must be text"),
        (BLOB | {"cells": ["!", "!"]}, "no cells"),
        (BLOB | {"cells": ["o!", "o$3!"]}, "cannot be read"),
        (BLOB | {"cells": ["bo" * 70_000] * 2}, "too large for a preset"),
        (BLOB | {"params": []}, 'no "params"'),
        (BLOB | {"params": BLOB["params"] | {"c": [0, 1]}}, r"have 1 channel, not \[0, 1\]"),
        (BLOB | {"params": BLOB["params"] | {"r": 0}}, "its r must be above 0"),
        (BLOB | {"params": BLOB["params"] | {"kn": 7}}, "unsupported rule"),
        (BLOB | {"params": BLOB["params"] | {"b": "1/0"}}, "its b must be a number"),
        (BLOB | {"params": BLOB["params"] | {"R": "R + 1"}}, "its R must be a number"),
        (BLOB | {"params": {}}, "has no R"),
        ({"name": "heading"}, "no Lenia pattern"),
        ("[{", "not valid JSON"),
        pytest.param("{}," * 100_001, "at most 100,000 entries", id="long"),
    ],
)
def test_json_that_cannot_be_used_says_why(opened, content, message):
    with pytest.raises(InputError, match=message):
        opened("a.json", content)


@pytest.mark.parametrize(
    ("wanted", "index"),
    [(None, 1), ("Blob", 1), (" blob ", 1), ("B2", 2), ("#4", 4), ("major", 2), ("t1", 3)],
)
def test_a_pattern_is_chosen_by_name_code_or_index(wanted, index):
    assert patterns.choose(patterns.read(SAMPLES / "lenia.json"), wanted).index == index


@pytest.mark.parametrize(
    ("wanted", "message"),
    [
        ("Twin", r"ambiguous.*\n  #3  Twin \(T1\)\n  #4  Twin \(T2\)"),
        ("Blub", r"no pattern.*\n  #1  Blob"),
        ("#0", "#1  Blob"),
    ],
)
def test_an_ambiguous_or_unknown_name_lists_candidates(wanted, message):
    with pytest.raises(InputError, match=message):
        Simulation(SAMPLES / "lenia.json", pattern=wanted)


def test_an_imported_pattern_is_an_ordinary_preset():
    presets.save("my blob", open_source(SAMPLES / "lenia.json", "Blob").preset_text)
    mine, theirs = (Simulation(source, backend="cpu") for source in ("my blob", SAMPLES / "lenia.json"))
    assert (mine.fields["a"] == theirs.fields["a"]).all()


@needs_catalogue
def test_the_whole_catalogue_loads():
    entries, found = json.loads(ANIMALS.read_text("utf-8")), patterns.read(ANIMALS)
    assert len(found) == 548
    for pattern in found:
        preset, entry = read_preset(pattern.state().preset_text), entries[pattern.index]
        assert preset.fields["a"].starts[0].attr.data == rle.decode(entry["cells"]).tobytes()
        assert all(preset.params[name].value == entry["params"][name] for name in "RTms")


@needs_catalogue
@pytest.mark.parametrize(("name", "count"), [("found-212.json", 44), ("found-222.json", 9)])
def test_lenias_lists_of_several_kernels_load(name, count, backend):
    path = ANIMALS.with_name(name)
    found = patterns.read(path)
    assert len([read_preset(pattern.state().preset_text) for pattern in found]) == count
    first = next(line for line in path.read_text("utf-8").splitlines() if '"cells"' in line)
    sim = Simulation(path, backend=backend)
    expected = lenia_step(sim.fields["a"], json.loads(first.rstrip(", "))["params"])
    sim.step()
    np.testing.assert_allclose(sim.fields["a"], expected, atol=2e-5)


@needs_catalogue
def test_orbium_has_its_mass_and_speed(backend):
    sim = Simulation(ANIMALS, pattern="Orbium unicaudatus", shape=(128, 128), backend=backend)
    sim.step(200)
    masses, angles = [], []
    for _ in range(1000):
        sim.step()
        spectrum = np.fft.rfft2(sim.fields["a"])
        masses.append(spectrum[0, 0].real)
        angles.append(np.angle([spectrum[1, 0], spectrum[0, 1]]))
    path = np.unwrap(angles, axis=0) * 128 / (2 * np.pi)
    assert np.mean(masses) == pytest.approx(73.65, rel=0.005)
    assert np.hypot(*(path[-1] - path[0])) / 999 == pytest.approx(0.623, rel=0.005)
