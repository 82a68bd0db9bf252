"""Puts one more layer on a look, which makes a stack of it."""

import keyword
import re
from collections.abc import Collection, Mapping
from dataclasses import replace
from itertools import count
from pathlib import PurePath
from typing import Any

import tomlkit

from playground.core.language.outline import FORMAT, RESERVED_NAMES, read_outline
from playground.engine import overrides
from playground.engine.settings import Settings
from playground.formats import presets
from playground.formats.state import State


def with_layer(below: State, top: State) -> State:
    """The state with another's look as its top layer, which starts afresh. Its own fields carry on."""
    stack = below if read_outline(below.preset_text, below.preset_file).layers else _as_stack(below)
    outline = read_outline(stack.preset_text, stack.preset_file)
    name = layer_name(top, {*(each.name for each in outline.layers), *outline.top.get("files", {})})
    document: Any = tomlkit.parse(stack.preset_text)
    document["layers"][name] = {"preset": name}
    text = presets.holding(tomlkit.dumps(document), name, _own_text(top))
    unfed = read_outline(text, stack.preset_file).inputs
    given = {key: values for key, values in _within(name, top.inputs).items() if key in unfed}
    new = replace(
        stack,
        preset_text=text,
        inputs={**stack.inputs, **given},
        pictures={**stack.pictures, **_within(name, top.pictures)},
        speed=None,
    )
    # The stack's own steps may now be shorter or longer, and its layers keep their times.
    ratio = new.preset.speed / stack.preset.speed
    return replace(new, step=round(stack.step * ratio), speed=stack.speed and stack.speed * ratio)


def layer_name(state: State, taken: Collection[str] = ()) -> str:
    """A name in the language for a state's preset, such as gray_scott."""
    word = re.sub(r"[^A-Za-z0-9]+", "_", PurePath(state.preset_file).stem).strip("_")
    word = word if word.isidentifier() and not keyword.iskeyword(word) else f"layer_{word}".rstrip("_")
    names = (f"{word}{number if number > 1 else ''}" for number in count(1))
    return next(name for name in names if name not in (*taken, *RESERVED_NAMES))


def _as_stack(state: State) -> State:
    """A loop's state as that of a stack with it as the only layer."""
    name = layer_name(state)
    text = tomlkit.dumps({"format": FORMAT, "layers": {name: {"preset": name}}})
    return State(
        presets.holding(text, name, _own_text(state)),
        f"{PurePath(state.preset_file).stem}-stack.toml",
        state.shape,
        step=state.step,
        fields=_within(name, state.fields),
        pictures=_within(name, state.pictures),
        strokes=tuple(replace(each, field=f"{name}.{each.field}") for each in state.strokes),
        inputs=_within(name, state.inputs),
        live=state.live,
    )


def _own_text(state: State) -> str:
    """A state's preset, with its settings written in. It names no files, as the state has their values."""
    return overrides.as_preset(Settings.of(state), state.preset.title)


def _within(layer: str, named: Mapping[str, Any]) -> dict[str, Any]:
    return {f"{layer}.{name}": value for name, value in named.items()}
