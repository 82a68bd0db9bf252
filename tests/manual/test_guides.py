"""The guides' commands run, their Python gives what it shows, and the notebook runs."""

import doctest
import os
import re
import shlex
import shutil
import wave
from pathlib import Path

import nbformat
import numpy as np
import pytest
import typer
from nbclient import NotebookClient

from playground import Simulation
from playground.cli import app, main

ROOT = Path(__file__).parents[2]
GUIDES = ROOT / "docs/guides"
COMMANDS = typer.main.get_command(app).commands
# These options' values are replaced, to keep the runs short.
SMALL = {"--size": "64x36", "--output-size": "96x54", "--steps": "20", "--seconds": "0.5"}


def blocks(guide, language):
    return re.findall(rf"```{language}\n(.*?)```", guide.read_text(encoding="utf-8"), re.DOTALL)


def typed(guide):
    """The words after `playground` in each of a guide's shell commands."""
    for line in "".join(blocks(guide, "sh")).replace("\\\n", "").splitlines():
        program, *words = shlex.split(line)
        assert program == "playground"
        yield [SMALL.get(before, word) for before, word in zip(["", *words], words, strict=False)]


def make_readers_files(guide):
    """Make the files that a guide takes its reader to have, or tells them to save."""
    shutil.copy(ROOT / "tests/samples/sound.take", "show.take")
    with wave.open("song.mp3", "wb") as song:  # sound is known by its content
        song.setparams((1, 2, 8000, 0, "NONE", ""))
        song.writeframes((9000 * np.sin(np.arange(1600) / 5)).astype("<i2").tobytes())
    if named := re.search(r"\bas\s`(\w+\.toml)`", guide.read_text(encoding="utf-8")):
        Path(named[1]).write_text(blocks(guide, "toml")[-1], encoding="utf-8")


@pytest.fixture(autouse=True)
def in_an_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.mark.parametrize(
    "guide", sorted({*GUIDES.glob("*.md")} - {GUIDES / "studio.md"}), ids=lambda guide: guide.stem
)
def test_the_commands_run_in_order_and_write_their_files(guide, capsys):
    make_readers_files(guide)
    commands = list(typed(guide))
    assert commands
    for words in commands:
        if not words or words[0] not in COMMANDS:  # it opens the window, so only its options are checked
            known = {name for option in COMMANDS["play"].params for name in option.opts}
            assert {word for word in words if word.startswith("--")} <= known
            continue
        redirected = Path(words[-1]) if ">" in words else None
        with pytest.raises(SystemExit) as stop:
            main(words[:-2] if redirected else words)
        assert not stop.value.code, words
        printed = capsys.readouterr().out
        if redirected:
            redirected.write_text(printed, encoding="utf-8")
            assert Simulation(redirected, (16, 16)).views
        for name in (words[index + 1] for index, word in enumerate(words) if word == "-o"):
            assert Path(name % 0 if "%" in name else name).stat().st_size


def test_the_readmes_example_grows_a_pattern_that_reopens():
    Path("bands.toml").write_text(blocks(ROOT / "README.md", "toml")[0], encoding="utf-8")
    exec(blocks(ROOT / "README.md", "python")[0], {})
    saved = Simulation("bands.png", backend="cpu")
    assert saved.steps == 100
    assert saved.fields["a"].std() > 0.3


def test_the_lesson_blurs_by_its_formula_while_paused():
    sim = Simulation.from_text(blocks(GUIDES / "teach.md", "toml")[0], shape=(64, 64), params={"sigma": 3})
    frequency = np.fft.fftfreq(64)
    gain = np.exp(-2 * (np.pi * 3 * np.hypot(frequency, frequency[:, None])) ** 2)
    expected = np.fft.ifft2(np.fft.fft2(sim.fields["a"]) * gain).real
    assert sim.evaluate("blurred") == pytest.approx(expected, abs=1e-5)


def test_the_hologram_puts_its_light_in_the_ring():
    sim = Simulation.from_text(blocks(GUIDES / "gradients.md", "toml")[0], backend="cpu")
    sim.step(30)
    assert sim.evaluate("sum(far**2 * fftshift(target > 0.1)) / sum(far**2)") > 0.6


@pytest.mark.parametrize("guide", ["script.md", "gradients.md"])
def test_the_python_gives_what_it_shows(guide):
    make_readers_files(GUIDES / guide)
    results = doctest.testfile(str(GUIDES / guide), module_relative=False, encoding="utf-8")
    assert results.attempted and not results.failed


def test_the_notebook_meets_its_own_checks_and_shows_its_pictures(tmp_path, monkeypatch):
    monkeypatch.setenv("PYTHONPATH", str(ROOT), prepend=os.pathsep)
    monkeypatch.setenv("IPYTHONDIR", str(tmp_path))
    notebook = NotebookClient(nbformat.read(GUIDES / "notebook.ipynb", 4), timeout=600).execute()
    cells = [cell for cell in notebook.cells if cell.cell_type == "code"]
    pictures = [sum("image/png" in output.get("data", ()) for output in cell.outputs) for cell in cells]
    assert pictures == [1, 1, 1, 1, 1]
