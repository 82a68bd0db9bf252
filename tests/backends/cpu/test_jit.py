"""Numba's machine code is kept in our cache, and nobody else's is."""

import os
import subprocess
import sys

import pytest

PROGRAM = """
import numba
from neighbour import offset
from playground.backends.cpu.jit import compiled

@compiled
def ours(x):
    return offset(x)

@numba.njit(cache=True)
def theirs(x):
    return x

print(ours(1), ours(theirs(0.5)), "recalled", sum(ours.stats.cache_hits.values()))
"""
NEIGHBOUR = "from playground.backends.cpu.jit import inlined\noffset = inlined(lambda x: x + {})\n"


@pytest.fixture
def run(tmp_path, monkeypatch, pytestconfig):
    monkeypatch.setenv("PLAYGROUND_CACHE", str(tmp_path / "cache"))
    monkeypatch.setenv("PYTHONPATH", str(pytestconfig.rootpath), prepend=os.pathsep)
    monkeypatch.delenv("NUMBA_CACHE_DIR", raising=False)
    (tmp_path / "program.py").write_text(PROGRAM)
    (tmp_path / "neighbour.py").write_text(NEIGHBOUR.format(1))
    return lambda: subprocess.check_output([sys.executable, tmp_path / "program.py"], text=True).strip()


def test_code_is_recalled_unless_it_is_damaged_or_stale(run, tmp_path):
    assert run() == "2 1.5 recalled 0"
    assert [path.name.split("-")[0] for path in tmp_path.glob("__pycache__/*.nbi")] == ["program.theirs"]
    first, _ = (tmp_path / "cache" / "numba").iterdir()
    first.write_bytes(b"")
    assert run() == "2 1.5 recalled 1"
    assert run() == "2 1.5 recalled 2"
    (tmp_path / "neighbour.py").write_text(NEIGHBOUR.format(10))
    assert run() == "11 10.5 recalled 0"
