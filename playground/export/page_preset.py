"""Writes a look as the preset that its web page lists, with a slot for each value that the page sets."""

import hashlib
import textwrap
from collections.abc import Iterable
from dataclasses import replace
from typing import Any

import tomlkit

from playground.core.language.outline import Outline, read_outline
from playground.core.language.preset import Preset
from playground.engine import overrides
from playground.engine.settings import Settings
from playground.web.document import Listing


def words(preset: Preset) -> dict[str, str]:
    """The title and the captions of a preset's page."""
    found = {name: getattr(preset, name) for name in ("title", "about", "formula", "credit")}
    return found | {"experiment": preset.experiment and f"Try: {preset.experiment}"}


def maths(settings: Settings) -> str:
    """The code that a page shows first."""
    return _maths(read_outline(settings.preset.text, settings.file))


def _maths(outline: Outline) -> str:
    """A preset's step, or those of a stack's layers, from the bottom up."""
    loops = (each for each in outline.layers if "preset" in each.table)
    steps = (f"# {each.name}\n{textwrap.dedent(_maths(each.outline)).strip()}" for each in loops)
    return outline.top.get("step", "\n\n".join(steps))


def listing(settings: Settings, sliders: Iterable[str]) -> Listing:
    """Write the settings as a preset that names no file. `sliders` names those that the page has."""
    preset = settings.preset
    with_own_views = replace(settings, colors={}, main_view=next(iter(preset.views)))
    document: Any = tomlkit.parse(overrides.as_preset(with_own_views, preset.title))
    views = overrides.view_tables(settings, document.pop("views", {}))
    prefix = f"slot{hashlib.sha256(preset.text.encode()).hexdigest()}"  # which the text cannot contain
    slots: dict[str, tuple[str, str]] = {}

    def make_slot(setting: str, table: Any, key: str, absent: object) -> None:
        """Put a marker in place of the value at `key`, which is `absent` if the text leaves it out."""
        if isinstance(table.get(key), dict):
            table, key = table[key], "value"
        marker = f"{prefix}_{len(slots)}"
        slots[f'"{marker}"'] = setting, tomlkit.item(table.get(key, absent)).as_string()
        table[key] = marker

    make_slot("page.speed", document, "speed", preset.speed)
    for name in sliders:
        slider = preset.sliders[name]
        make_slot(name, *overrides.place_of(document, name), overrides.written_value(slider, slider.value))
    return Listing(
        _left_out(settings) + tomlkit.dumps(document),
        {name: tomlkit.dumps({"views": {name: table}}) for name, table in views.items()},
        slots,
    )


def _left_out(settings: Settings) -> str:
    """A comment on each part of the look that a preset's text cannot hold."""
    parts = [
        *(f"the input {name}: give it with --input {name}=FILE" for name in settings.inputs),
        *(f"the picture that {name} starts from" for name in settings.pictures),
        *(f"the mask painted on {name}" for name in dict.fromkeys(each.field for each in settings.strokes)),
    ]
    return "".join(f"# This text lacks {part}.\n" for part in parts)
