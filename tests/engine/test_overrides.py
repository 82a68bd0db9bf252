"""A preset that is saved from the window starts as the window stood."""

import pytest

from playground.engine import commands
from playground.engine.overrides import as_preset
from playground.engine.settings import Settings
from playground.formats import presets
from playground.formats.state import State

TOP = 'format = 1\norder = 4\nstep = "a = a * k"\n'
REST = '[fields]\na = { start = "x", range = [0, 2] }\nz = "x + 1j"\nb = "y"\n[params]\nk = 1\n'
WAYS_TO_WRITE_VIEWS = {
    "none": TOP + REST,
    "empty": TOP + REST + "[views]\n",
    "bare": TOP + REST + '[views]\nrgb = ["a", "b", "a"]\none = "a"\n"two words" = "b"\n',
    "mixed": TOP + REST + '[views]\none = "a"\ntwo = { show = "b" }\n[views.three]\nshow = "a"  # why\n',
    "inline": TOP + 'views = { one = "a", two = { show = "b", colors = "gray" } }\n' + REST,
    "dotted": TOP + REST + '[views]\none.show = "a"\none.range = [0, 3]\ntwo.show = "b"\n',
    "with no table, and no end to the last line": TOP + 'fields = { a = "x", b = "y" }\nparams.k = 1',
    "dotted at the top": TOP + 'views.one.show = "a"\nviews.two.show = "b"\n' + REST,
    "scattered": TOP + '[views.one]\nshow = "a"  # why\n' + REST + '[views.two]\nshow = "b"',
}
TEXTS = WAYS_TO_WRITE_VIEWS | {entry.name: entry.text for entry in presets.listing() if entry.order < 2}


@pytest.mark.parametrize("text", TEXTS.values(), ids=TEXTS)
@pytest.mark.parametrize("colors", ["bone", ("black", "#ff8800")])
def test_sliders_pace_size_seed_colours_and_the_main_view_are_saved(text, colors):
    before = Settings.of(State(text, "before.toml", (24, 40), seed=2**40))
    params, last = before.preset.params, list(before.preset.views)[-1]
    changes = [
        commands.SetParams(
            {name: (1, 0.3, 0) if each.kind == "colour" else each.max for name, each in params.items()}
        ),
        commands.SetSpeed(7.5),
        commands.SetView(last),
        *([commands.SetColors(last, colors)] if len(before.plain_view(last).channels) == 1 else ()),
    ]
    for change in changes:
        before = before.after(change)
    after = Settings.of(State(as_preset(before, "Mine"), "after.toml"))
    for part in ("params", "speed", "shape", "seed", "main_view"):
        assert getattr(after, part) == getattr(before, part)
    assert {name: after.view(name) for name in after.preset.views} == {
        name: before.view(name) for name in before.preset.views
    }
    assert (after.preset.title, after.preset.order) == ("Mine", 0)
    assert after.preset.text.count("# ") == text.count("# ")
