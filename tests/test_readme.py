"""The README's examples run, and every link in the manual leads somewhere."""

import os
import re
import subprocess
import sys
from pathlib import Path

import pytest

from playground import Simulation

ROOT = Path(__file__).parents[1]
README = ROOT / "README.md"


def example(language):
    return re.search(rf"```{language}\n(.*?)```", README.read_text(encoding="utf-8"), re.DOTALL)[1]


def test_the_example_grows_a_pattern_that_reopens(tmp_path, monkeypatch):
    monkeypatch.setenv("PYTHONPATH", str(ROOT), prepend=os.pathsep)
    (tmp_path / "bands.toml").write_text(example("toml"), encoding="utf-8")
    subprocess.run([sys.executable, "-c", example("python")], cwd=tmp_path, check=True)
    saved = Simulation(tmp_path / "bands.png", backend="cpu")
    assert saved.steps == 100
    assert saved.fields["a"].std() > 0.3


@pytest.mark.parametrize("page", [README, *sorted(ROOT.glob("docs/*.md"))], ids=lambda page: page.name)
def test_links_lead_to_files(page):
    prose = re.sub(r"```.*?```", "", page.read_text(encoding="utf-8"), flags=re.DOTALL)
    targets = re.findall(r"\]\((?!https?:)([^)#]+)[^)]*\)", prose)
    assert [target for target in targets if not (page.parent / target).exists()] == []
