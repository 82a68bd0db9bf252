"""Nothing that comes with the program, or that its manual shows, raises a warning."""

import re
from pathlib import Path

import pytest

from playground.engine.settings import Settings
from playground.formats import inputs, presets
from playground.formats.state import State
from playground.resources import PRESETS

ROOT = Path(__file__).parents[2]
FILES = [
    *(path for path in sorted(PRESETS.glob("*/*.toml")) if path.parent.name != "tools"),
    ROOT / "playground/web/studio/welcome.toml",
]
EXAMPLES = {
    f"{page.stem}-{number}": text
    for page in [ROOT / "README.md", *sorted(ROOT.glob("docs/*/*.md"))]
    for number, text in enumerate(re.findall(r"```toml\n(.*?)```", page.read_text("utf-8"), re.S))
    if text.startswith("format = 1") and "step =" in text
}


@pytest.mark.parametrize("path", FILES, ids=lambda path: path.stem)
def test_a_built_in_preset_has_none(path):
    text = presets.read(path)
    assert Settings.of(State(text, path.name, inputs=inputs.load(text, path))).warnings == ()


@pytest.mark.parametrize("name", EXAMPLES)
def test_an_example_has_none(name):
    assert Settings.of(State(EXAMPLES[name], f"{name}.toml")).warnings == ()
