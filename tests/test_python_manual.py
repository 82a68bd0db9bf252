"""The manual's Python examples give what they show, and its notebook runs."""

import doctest
import os

import nbformat
from nbclient import NotebookClient

from tests.loops import ROOT


def test_the_examples_give_what_they_show(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    results = doctest.testfile(str(ROOT / "docs/python.md"), module_relative=False, encoding="utf-8")
    assert results.attempted and not results.failed


def test_the_notebook_meets_its_own_checks_and_shows_its_pictures(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("PYTHONPATH", str(ROOT), prepend=os.pathsep)
    monkeypatch.setenv("IPYTHONDIR", str(tmp_path))
    notebook = NotebookClient(nbformat.read(ROOT / "docs/explore.ipynb", 4), timeout=600).execute()
    cells = [cell for cell in notebook.cells if cell.cell_type == "code"]
    pictures = [sum("image/png" in output.get("data", ()) for output in cell.outputs) for cell in cells]
    assert pictures == [1, 1, 1, 1]
