"""`playground sweep` as it is typed, and the table and pictures that it writes."""

import csv
import os
import shlex
import signal
import subprocess
import sys
import time
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image

from playground import sweep
from playground.cli import main
from playground.sweeps import charts, layout
from tests.loops import ROOT
from tests.sweeps.family import SPREAD, watch

# Each member's picture is one colour, which tells its parameters.
SWATCHES = """\
format = 1
size = "8x8"
step = "a = a + 1 / (p - 0.5)"
[fields]
a = "0"
[params]
p = 0
q = 0
s = 0
[views]
swatch = { show = ["p", "q", "s + 0 * a"] }
"""


def typed(line):
    with pytest.raises(SystemExit) as stop:
        main(shlex.split(line))
    return stop.value.code


def rows_of(name):
    with Path(name).open(newline="", encoding="utf-8") as file:
        return list(csv.reader(file))


def centre_of(name, colour):
    """(x, y) of the cells of a picture that have this colour, or None."""
    found = np.argwhere((np.asarray(Image.open(name)) == colour).all(axis=-1))
    return np.median(found, axis=0)[::-1] if len(found) > 500 else None


@pytest.fixture
def swatches(family):
    Path("swatches.toml").write_text(SWATCHES)


def test_the_table_has_pythons_numbers_and_its_names_stay_text(family, capsys):
    Image.fromarray(np.eye(8, dtype=np.uint8) * 255).save("eye.png")
    line = (
        "sweep family.toml --vary gain=-0.5,1e30 --vary 'rule= keep, =spread,' --measure '@größe, total=-2' "
        "--set shaken=off --size 16x8 --seed 3 --input photo=eye.png --backend cpu --steps 3 -o out/map.CSV"
    )
    assert typed(line) == 0
    options = {"params": {"shaken": False}, "inputs": {"photo": "eye.png"}, "seed": 3, "backend": "cpu"}
    light = sweep(family, {"gain": [-0.5], "rule": [0, 1]}, 3, shape=(8, 16), **options)["light"]
    assert rows_of("out/map.CSV") == [
        ["gain", "rule", "light", "'@größe, total"],
        ["-0.5", "keep", str(light[0]), "-2.0"],
        ["-0.5", "'=spread", str(light[1]), "-2.0"],
        ["1e+30", "keep", "nan", "nan"],
        ["1e+30", "'=spread", "nan", "nan"],
    ]
    errors = capsys.readouterr().err
    assert "4/4" in errors and "2 of 4 members diverged" in errors


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ("--vary gain", "write --vary NAME="),
        ("--vary gain=1..2", "not '1..2'; write its values as A,B,C or FIRST:LAST:COUNT"),
        ("--vary seed=1:4", "such as 1:8:8, not '1:4'"),
        ("--vary gain=1,2 -o a.png --show a --show light", "a .png of its own, and 'light' has none"),
        ("--vary gain=1,2 --vary gain=3", "two columns would be called 'gain'"),
        ("--vary gain=1,2 --measure m=1 --measure m=2", "two columns would be called 'm'"),
    ],
)
def test_mistakes_in_typing(family, options, message):
    assert message in typed(f"sweep family.toml --steps 1 -o map.csv {options}")


def test_a_contact_sheet_and_a_heat_map_have_each_member_in_its_place(swatches):
    line = "sweep swatches.toml --vary p=0.2,0.5,1 --vary q=0.2,1 --measure m=p+2*q --steps 1 --backend cpu"
    assert typed(f"{line} -o heat.png -o sheet.png --show m") == 0
    low, right, high = (centre_of("sheet.png", each) for each in [(51, 51, 0), (255, 51, 0), (51, 255, 0)])
    assert low[0] == high[0] < right[0] and high[1] < low[1] == right[1]
    assert low[0] < centre_of("sheet.png", charts.DARK.blank)[0] < right[0]  # those that diverged
    least, most = (centre_of("heat.png", each) for each in charts.heat(np.array([0.0, 1.0])))
    assert least[0] < centre_of("heat.png", charts.DARK.blank)[0] < most[0] and most[1] < least[1]


@pytest.mark.parametrize(
    "vary",
    [
        {"p": [1]},
        {"p": [0.5]},
        {"p": [0.2, 0.5, 1]},
        {"q": [0], "p": [1]},
        {"p": [1], "q": [0, 1], "s": [0, 1]},
    ],
    ids=str,
)
def test_any_number_of_axes_can_be_drawn(swatches, vary):
    sweep("swatches.toml", vary, 1, {"m": "p"}, backend="cpu", output=["m.png", "sheet.png"], show="m")
    assert (centre_of("sheet.png", (255, 0, 0)) is not None) == (1 in vary["p"])
    assert len(Image.open("m.png").getcolors(1 << 24)) > 50


def test_too_many_for_a_sheet_get_a_heat_map_or_an_even_choice(swatches, monkeypatch):
    monkeypatch.setattr(layout, "MAX_TILES", 2)
    vary, outputs = {"p": "0.2:1:5", "q": [0.2]}, ["sheet.png", "usual.png"]
    sweep("swatches.toml", vary, 1, {"m": "p"}, backend="cpu", output=outputs, show="swatch")
    shown = [red for red in range(51, 256, 51) if centre_of("sheet.png", (red, 51, 0)) is not None]
    assert shown == [51, 255]
    assert centre_of("usual.png", charts.heat(np.array(1.0))) is not None


def test_a_measure_with_a_views_name_does_not_take_the_sheets_place(swatches):
    vary, outputs = {"p": [0.2, 1], "q": [0.2]}, ["heat.png", "sheet.png"]
    sweep("swatches.toml", vary, 1, {"swatch": "p"}, backend="cpu", output=outputs, show="swatch")
    assert centre_of("heat.png", charts.heat(np.array(1.0))) is not None
    assert centre_of("sheet.png", (255, 51, 0)) is not None


def test_the_usual_heat_map_is_of_the_measure_that_was_asked_for(family, monkeypatch):
    monkeypatch.setattr(layout, "MAX_TILES", 1)
    for name, show in (("usual.png", None), ("spread.png", "spread")):
        sweep(family, {"gain": [0.2, 1], "seed": [0]}, 1, SPREAD, backend="cpu", output=name, show=show)
    assert Path("usual.png").read_bytes() == Path("spread.png").read_bytes()


def test_a_heat_map_says_why_each_grey_cell_is_grey(swatches, monkeypatch):
    captions, page = [], charts.Chart.page
    monkeypatch.setattr(charts.Chart, "page", lambda *given: (captions.append(given[2]), page(*given))[1])
    vary = {"p": [0, 0.5, 1], "q": [0, 1]}
    sweep("swatches.toml", vary, 1, {"m": "1 / (p + q)"}, backend="cpu", output="m.png", show="m")
    assert captions[0][-1] == "2 diverged (grey) · 1 not finite (grey)"


@given(st.lists(st.integers(1, 2000), min_size=1, max_size=4), st.integers(8, 16384), st.integers(8, 16384))
def test_a_sheet_is_bounded_and_shows_no_member_twice(lengths, rows, cols):
    shown = layout.lay_out(lengths, layout.MAX_TILES)
    assert len(np.unique(shown.rows)) == shown.rows.size <= 1024
    assert shown.rows.min() == 0 and shown.rows.max() < np.prod(lengths)
    assert shown.rows.size * np.prod(layout.tile_shape(shown, (rows, cols), len(lengths))) <= 3072**2


@pytest.mark.parametrize("number", [signal.SIGTERM, signal.SIGKILL])
def test_the_same_command_carries_on_after_a_signal(family, monkeypatch, number):
    """The child's third batch goes on until the signal comes."""
    program = (
        "import itertools; from playground.sweeps import job; from playground.cli import main;"
        "job.MAX_BATCH, pieces = 2, iter([[3], [3], itertools.repeat(1)]);"
        "job.in_pieces = lambda _: next(pieces); main()"
    )
    line = "sweep family.toml --vary seed=0:5:6 --steps 3 --backend cpu -o map.csv"
    command, environment = [sys.executable, "-c", program, *line.split()], {"PYTHONPATH": str(ROOT)}
    with subprocess.Popen(command, env=os.environ | environment, stderr=subprocess.PIPE, text=True) as child:
        while child.poll() is None and sum(path.stat().st_size for path in Path().glob("*.checkpoint")) < 120:
            time.sleep(0.05)
        child.send_signal(number)
        errors = child.communicate()[1]
    if number == signal.SIGTERM:
        assert child.returncode == 143 and "4 of 6 members" in errors
    ran = watch(monkeypatch, 2)
    assert typed(line) == 0 and ran == [[4, 5]]
    assert sorted(path.name for path in Path().iterdir()) == ["family.toml", "map.csv"]
    assert typed(line.replace("map", "whole")) == 0
    assert rows_of("map.csv") == rows_of("whole.csv")


@pytest.mark.parametrize("vary", ["--vary p=0.2,0.7", "--vary p=0.2,0.7 --vary seed=1,2"])
def test_a_sheets_legend_has_a_bar_that_holds_its_tiles_colours(tmp_path, monkeypatch, vary):
    monkeypatch.chdir(tmp_path)
    Path("level.toml").write_text(
        'format = 1\nsize = "8x8"\nstep = "a = p + 0 * a"\nfields = { a = 0 }\nparams = { p = 0 }\n'
        'finish = { vignette = 1 }\n[views.a]\nshow = "a"\nrange = [0, 1]\ncolors = ["#000000", "#00ff00"]\n'
        'axes = { x = [0, 2], unit = "metres" }\nnote = ["from above", "{p}"]'
    )
    written, text = [], charts.Chart.text
    monkeypatch.setattr(charts.Chart, "text", lambda *given: written.append(given[1]) or text(*given))
    assert not typed(f"sweep level.toml {vary} --steps 1 --backend cpu --legend -o sheet.png")
    assert {"Each tile, left to right: 0 to 2 metres", "from above", "0", "1"} <= set(written)
    pixels = np.asarray(Image.open("sheet.png"))
    greens = np.bincount(pixels[(pixels[..., 0] == 0) & (pixels[..., 2] == 0), 1])
    assert np.count_nonzero(greens) > 100  # the bar
    assert np.flatnonzero(greens >= 96 * 96) == pytest.approx(
        [0.2 * 255, 0.7 * 255], abs=1
    )  # with no vignette


@pytest.mark.parametrize("size", [(1600, 1200), (300, 200)])
@pytest.mark.parametrize("vary", ["--vary p=0,1", "--vary p=0,1 --vary q=0,1"])
def test_with_a_legend_pictures_are_on_white_and_take_a_size_and_dpi(tmp_path, monkeypatch, vary, size):
    monkeypatch.chdir(tmp_path)
    Path("s.toml").write_text(SWATCHES)
    files = "--measure m=mean(a) --show m --show swatch -o chart.png -o sheet.png"
    paper = "--legend --output-size {}x{} --dpi 300".format(*size)
    assert not typed(f"sweep s.toml {vary} --steps 1 --backend cpu {files} {paper}")
    for name in "chart.png", "sheet.png":
        with Image.open(name) as picture:
            assert (picture.size, round(picture.info["dpi"][0])) == (size, 300)
            assert picture.getpixel((0, 0)) == (255, 255, 255) and np.asarray(picture).min() < 250
