"""Imported rules, cell for cell against Golly's own `bgolly`."""

import os
import shutil
import subprocess
from pathlib import Path

import numpy as np
import pytest

from playground import Simulation
from playground.core.language import rle
from playground.errors import InputError
from playground.formats.patterns import life

LIBRARY = Path("/usr/share/golly/Patterns")
ALGORITHMS = {"Generations": "Generations", "Larger-than-Life": "Larger than Life"}


@pytest.fixture
def agrees(tmp_path):
    if not shutil.which("bgolly"):
        (pytest.fail if os.environ.get("CI") else pytest.skip)("needs bgolly, from the package golly")

    def check(path, algorithm, steps, backend="cpu"):
        result = tmp_path / "golly.rle"
        command = ["bgolly", "-q", "-q", "-a", algorithm, "-m", str(steps), "-o", result, path]
        subprocess.run(command, check=True, capture_output=True)
        header, cells = result.read_text().split("\n", 1)
        states = life.parse_rule(header.rpartition("= ")[2]).states
        sim = Simulation(path, backend=backend)
        sim.step(steps)
        found = -np.rint(sim.fields["a"] * (states - 1)) % states
        np.testing.assert_array_equal(
            trimmed(found), trimmed(np.rint(255 * rle.decode(cells.replace("o", "A"))))
        )

    return check


def trimmed(cells):
    rows, cols = np.nonzero(cells)
    return cells[rows.min() : rows.max() + 1, cols.min() : cols.max() + 1]


def soup(states):
    cells = np.random.default_rng(0).choice(
        [".", "A", "ABC"[min(states - 2, 2)]], (21, 24), p=[0.5, 0.4, 0.1]
    )
    return "$\n".join(map("".join, cells)) + "!"


@pytest.mark.parametrize(
    ("algorithm", "rule"),
    [
        ("QuickLife", "B2/S34H"), ("QuickLife", "B13/S012V"), ("QuickLife", "B3/S23:P25,24"),
        ("QuickLife", "B3/S23:T0,22"), ("QuickLife", "B3/S23:P26,0"),
        ("Generations", "345/2/4"), ("Generations", "/2/3:T30,25"), ("Generations", "2/13/40:P30"),
        ("Generations", "12/2/5H"), ("Generations", "12/13/3V"),
        ("Larger than Life", "R2,C0,M0,S5..9,B7..9,NM"),
        ("Larger than Life", "R3,C4,M1,S5..12,B5..8,NN:T40,31"),
        ("Larger than Life", "R4,C3,M1,S15..35,B12..25,NC:P31,28"), ("Larger than Life", "2,7,9,6,10"),
    ],
)  # fmt: skip
def test_a_soup_runs_as_in_golly(agrees, backend, tmp_path, algorithm, rule):
    (tmp_path / "a.rle").write_text(f"x = 24, y = 21, rule = {rule}\n{soup(life.parse_rule(rule).states)}\n")
    agrees(tmp_path / "a.rle", algorithm, 12, backend)


def test_a_pattern_keeps_its_place_between_walls(agrees, tmp_path):
    (tmp_path / "a.rle").write_text(f"#CXRLE Pos=-20,-3\nx = 24, y = 21, rule = 345/2/4:P41,38\n{soup(4)}\n")
    agrees(tmp_path / "a.rle", "Generations", 20)


@pytest.mark.parametrize("wrap", [0, 1])
def test_an_mcell_file_runs_as_in_golly(agrees, tmp_path, wrap):
    lines = ["MCell 4.00", "GAME Generations", "RULE 345/2/4", "BOARD 31x26", f"WRAP {wrap}", "D About it"]
    lines += [f"L {line}" for line in soup(4)[:-1].split()]
    (tmp_path / "a.mcl").write_bytes("".join(f"#{line}\r\n" for line in lines).encode())
    agrees(tmp_path / "a.mcl", "Generations", 12)


@pytest.mark.exhaustive
@pytest.mark.parametrize("folder", ALGORITHMS)
def test_gollys_own_patterns_run_as_in_golly(agrees, folder):
    if not LIBRARY.is_dir():
        pytest.skip(f"Golly's patterns are not in {LIBRARY}")
    paths = sorted((LIBRARY / folder).iterdir())
    assert len(paths) > 10
    for path in paths:
        agrees(path, ALGORITHMS[folder], 3)


@pytest.mark.parametrize("notation", ["B2/S345/C4", "b2/s345/4", "B2S345G4", "g4b2s345", "S345/B2/C4"])
def test_generations_rules_have_several_spellings(notation):
    assert life.parse_rule(notation) == life.parse_rule("345/2/4")


@pytest.mark.parametrize(
    ("name", "text", "message"),
    [
        ("a.rle", "x = 1, y = 1, rule = 345/2/4\nD!", "state 4, and its rule's last is 3"),
        ("a.rle", "x = 9, y = 1, rule = B3/S23:P8,8\n9o!", "larger than its rule's grid"),
        ("a.rle", "x = 1, y = 1, rule = R501,C0,M1,S1..2,B1..2,NM\no!", "radius of 1 to 500"),
        ("a.mcl", "#MCell 4.00\n#GAME Rules table\n#L A", "unsupported rule"),
        ("a.mcl", "#MCell 4.00\n#L A'''", "cannot be read"),
        ("a.mcl", "bo$2bo$3o!", "not an MCell pattern"),
    ],
)
def test_what_cannot_be_run_says_why(tmp_path, name, text, message):
    (tmp_path / name).write_text(text)
    with pytest.raises(InputError, match=message):
        Simulation(tmp_path / name, backend="cpu")
