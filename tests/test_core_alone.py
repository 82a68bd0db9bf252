"""The core needs only NumPy and cmap, so that it can run in a browser."""

import subprocess
import sys

from playground.cli.reports import check
from tests.loops import ROOT

HEAVY = {
    "numba",
    "llvmlite",
    "scipy",
    "av",
    "PIL",
    "wgpu",
    "psutil",
    "playground.engine",
    "playground.backends",
}


def test_the_core_compiles_a_preset_without_the_engine_or_its_libraries(capsys):
    preset = str(ROOT / "presets/modes/fft.toml")
    program = (
        "import runpy, sys; runpy.run_path('tests/core_alone.py', run_name='__main__');"
        "print(*sys.modules, file=sys.stderr)"
    )
    alone = subprocess.run([sys.executable, "-c", program, preset], cwd=ROOT, capture_output=True, text=True)
    assert alone.returncode == 0, alone.stderr
    loaded = set(alone.stderr.split())
    files = (path.relative_to(ROOT).with_suffix("") for path in (ROOT / "playground/core").rglob("*.py"))
    assert {".".join(path.parts).removesuffix(".__init__") for path in files} <= loaded
    assert not HEAVY & loaded
    check(preset, wgsl=True)
    assert alone.stdout == capsys.readouterr().out
