"""Puts one of the library's presets on top of the studio's text, as a layer."""

import itertools
from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import tomlkit

from playground.core.language.outline import read_outline
from playground.formats import presets
from playground.formats.state import State
from playground.resources import PRESETS

BOTTOM = "bottom"  # the layer that a lone loop becomes


def with_layer(text: str, file: str, top: presets.Entry) -> str:
    """A text with a preset on top. One that is no stack becomes the bottom layer."""
    outline, held = read_outline(presets.packed(text, file), file), None
    document: Any = tomlkit.parse(text.rstrip() + "\n")
    if not outline.layers:
        own = file.removesuffix(".toml")
        is_built_in = any(
            each.stem == own and each.read_text("utf-8") == text for each in PRESETS.glob("*/*.toml")
        )
        held = None if is_built_in else outline.document.text
        document = tomlkit.parse("format = 1\n")
        document["title"] = outline.top.get("title", own)
        _add_layer(document, BOTTOM, {"preset": file if held else own})
    is_fed = any(each.kind == "picture" for each in read_outline(top.text).inputs.values())
    blend = "normal" if is_fed and top.category == "effects" else "screen"
    _add_layer(document, top.name.replace("-", "_"), {"preset": top.name, "blend": blend, "opacity": 1.0})
    return presets.holding(tomlkit.dumps(document), file, held) if held else tomlkit.dumps(document)


def _add_layer(document: Any, name: str, keys: Mapping[str, Any]) -> None:
    layers = document.setdefault("layers", tomlkit.table(is_super_table=True))
    names = (f"{name}{number if number > 1 else ''}" for number in itertools.count(1))
    layers[next(each for each in names if each not in layers)] = keys


def fitted_to(saved: State, text: str, file: str) -> State:
    """A saved frame of a lone loop, with its arrays named as in a text that has made it the bottom layer."""
    layers = [each.name for each in read_outline(text, file).layers]
    if BOTTOM not in layers or read_outline(saved.preset_text, saved.preset_file).layers:
        return saved

    def renamed(named: Mapping[str, Any]) -> dict[str, Any]:
        return {f"{BOTTOM}.{name}": each for name, each in named.items()}

    return State(
        presets.holding(f'format = 1\nlayers.{BOTTOM} = "saved.toml"', "saved.toml", saved.preset_text),
        file,
        saved.shape,
        inputs=renamed(saved.inputs),
        pictures=renamed(saved.pictures),
        strokes=tuple(replace(each, field=f"{BOTTOM}.{each.field}") for each in saved.strokes),
    )
