"""Adds, removes, reorders and changes a look's layers. One more layer makes a stack of any look."""

import keyword
import re
import unicodedata
from collections.abc import Collection, Mapping
from contextlib import suppress
from dataclasses import replace
from itertools import count
from pathlib import PurePath
from typing import Any

import tomlkit
from tomlkit.items import Table

from playground.core.ir.params import Setting
from playground.core.language.library import VALUES
from playground.core.language.outline import FORMAT, RESERVED_NAMES, read_outline
from playground.core.language.preset import Preset
from playground.core.language.schema import FINISH_CONTROLS
from playground.core.reading import Stack
from playground.core.transforms.compose import stack_speed
from playground.engine import overrides
from playground.engine.commands import Restack
from playground.engine.settings import Settings
from playground.errors import InputError
from playground.formats import stacks
from playground.formats.state import State

STACK_SUFFIX = "-stack.toml"  # ends the file's name of a loop that has been made a stack


def with_layer(below: State, top: State) -> State:
    """The state with another's look as its top layer, which starts afresh. Its own fields carry on."""
    draft = StackDraft(Settings.of(below))
    draft.add_look(Settings.of(top))
    change = draft.command()
    fields, step = change.renamed(below.fields), round(below.step * change.pace)
    return replace(change.state, fields=fields, step=step, live=below.live)


def layer_name(state: State) -> str:
    """The name that a state's look has as the first layer of a stack."""
    return _name_for(state.preset_file, ())


def _name_for(file: str, taken: Collection[str]) -> str:
    """A name in the language for a file, such as gray_scott."""
    word = re.sub(r"[^A-Za-z0-9]+", "_", PurePath(file).stem).strip("_")
    word = word if word.isidentifier() and not keyword.iskeyword(word) else f"layer_{word}".rstrip("_")
    names = (f"{word}{number if number > 1 else ''}" for number in count(1))
    return next(name for name in names if name not in (*taken, *RESERVED_NAMES, *VALUES))


class StackDraft:
    """A look whose layers are being changed. `command` checks the result, and so is slow."""

    def __init__(self, settings: Settings) -> None:
        self._old, preset, file = settings, settings.preset, settings.file
        self._layers: dict[str, Table] = {}  # from the bottom up
        self._held: dict[str, str] = {}
        if isinstance(preset, Stack):
            self._document = tomlkit.parse(stacks.own_text(preset.text))
            self._held |= stacks.held_texts(preset.text)
            for key, entry in self._document.pop("layers").items():
                self._layers[unicodedata.normalize("NFKC", key)] = _as_table(entry)
            self._state, self._prefix = settings.state(), ""
            self._speed, self._retitles = _natural_speed(preset), preset.title == self._title()
        else:
            self._document = tomlkit.parse(f"format = {FORMAT}\n")
            self._retitles = True
            file = file if file.endswith(STACK_SUFFIX) else PurePath(file).stem + STACK_SUFFIX
            self._state, self._speed = (
                State("", file, settings.shape, dtype=settings.chosen_dtype),
                settings.speed,
            )
            self._prefix = f"{self.add_look(settings)}."

    def add_look(self, look: Settings) -> str:
        """Put a look on top, as its settings stand, and give its layer's name."""
        preset, state = look.preset, look.state()
        name, stem = self._new_name(look.file), PurePath(look.file).stem
        held = stem if re.fullmatch(r"[\w-]+", stem) and stem not in self._held else name
        self._held[held] = _with_views(look)
        entry: dict[str, Any] = {"preset": held}
        entry |= {
            key: value for key in ("seed", "speed") if (value := getattr(look, key)) != getattr(preset, key)
        }
        if finish := _changed_finish(look):
            entry["finish"] = finish
        self._layers[name] = _as_table(entry)
        bindings = {key: text for key, text in state.bindings.items() if key in preset.params}
        self._give(name, params=state.params, bindings=bindings, inputs=state.inputs, pictures=state.pictures)
        strokes = (replace(each, field=f"{name}.{each.field}") for each in state.strokes)
        self._state = replace(self._state, strokes=(*self._state.strokes, *strokes))
        return name

    def add_text(self, words: str) -> str:
        self._layers[name := self._new_name("text")] = _as_table({"text": words})
        return name

    def add_picture(self, file: str, values: Any) -> str:
        self._layers[name := self._new_name(file)] = tomlkit.table()
        self.set_file(name, "picture", file, values)
        return name

    def set_file(self, layer: str, key: str, file: str, values: Any) -> None:
        """Give a layer its "picture" or its "font"."""
        self.set(layer, key, file)
        self._give(layer, inputs={key: values})

    def set(self, layer: str, key: str, value: object) -> None:
        """Set a key of a layer's entry, or with None take it out."""
        if value is None:
            self._layers[layer].pop(key, None)
        else:
            self._layers[layer][key] = _inline(value)

    def set_finish(self, layer: str, values: Mapping[str, Setting]) -> None:
        """Set controls of a layer's finish that are not in use, and so are not yet parameters."""
        written = {
            name: overrides.written_value(FINISH_CONTROLS[name], each) for name, each in values.items()
        }
        self.set(layer, "finish", self._layers[layer].unwrap().get("finish", {}) | written)

    def hide(self, layer: str, hidden: bool) -> None:
        """Hide a layer or show it. Meanwhile its entry keeps its opacity, and any binding of that."""
        name, state = f"{layer}.opacity", self._state
        if hidden and not self._layers[layer].get("hidden"):
            value, binding = state.params[name], state.bindings.get(name)
            self.set(layer, "opacity", {"value": value, "bind": binding} if binding else value)
        self.set(layer, "hidden", hidden or None)
        self._state = replace(
            state,
            params={key: each for key, each in state.params.items() if key != name},
            bindings={key: each for key, each in state.bindings.items() if key != name},
        )

    def move(self, layer: str, by: int) -> None:
        """Move a layer so many places up."""
        names = [name for name in self._layers if name != layer]
        names.insert(max(0, list(self._layers).index(layer) + by), layer)
        self._layers = {name: self._layers[name] for name in names}

    def remove(self, layer: str) -> None:
        """Take a layer out. If that leaves one, it is shown."""
        for slider, text in self._state.bindings.items():
            if not slider.startswith(f"{layer}.") and re.search(rf"(?<![\w.]){layer}\.\w", text):
                raise InputError(f"{slider} follows {text}; take that binding away first")
        del self._layers[layer]
        if len(self._layers) == 1 and self._layers[last := next(iter(self._layers))].get("hidden"):
            self.hide(last, False)

    def command(self, spare: Mapping[str, Any] | None = None) -> Restack:
        """The command that goes to the new look. An input with no values takes them from `spare`."""
        old, given, text = self._old, self._state, self._text()
        declared = read_outline(text, given.preset_file).inputs
        state = replace(given, preset_text=text, inputs=_among(declared, {**(spare or {}), **given.inputs}))
        new = state.preset
        assert isinstance(new, Stack)
        pace = _natural_speed(new) / self._speed
        state = replace(
            state,
            speed=old.speed * pace,
            params=_among(new.params, state.params),
            bindings=_among(new.sliders, state.bindings),
            pictures=_among(new.fields, state.pictures),
            strokes=tuple(each for each in state.strokes if each.field in new.fields),
            colors=_among(new.views, state.colors),
            view=state.view if state.view in new.views else None,
        )
        change = Restack(state, old.params, pace, added_prefix=self._prefix)
        return _without_stack(old.after(change), change) or change

    def _title(self) -> str:
        """The title of a stack that nobody has given one."""
        return " + ".join(name.replace("_", " ").capitalize() for name in self._layers)

    def _text(self) -> str:
        if self._retitles:
            self._document["title"] = self._title()
        layers = tomlkit.table(is_super_table=True)
        layers.update(self._layers)
        named = {entry.get("preset") for entry in self._layers.values()}
        own = f"{tomlkit.dumps(self._document).rstrip()}\n\n{tomlkit.dumps({'layers': layers})}"
        return stacks.joined(own, _among(named, self._held))

    def _new_name(self, file: str) -> str:
        return _name_for(file, {*self._layers, *self._held})

    def _give(self, layer: str, **settings: Mapping[str, Any]) -> None:
        """Add a layer's settings, by their own names, to the stack's."""
        added: dict[str, Any] = {
            kind: {**getattr(self._state, kind), **{f"{layer}.{key}": each for key, each in values.items()}}
            for kind, values in settings.items()
        }
        self._state = replace(self._state, **added)


def _without_stack(stack: Settings, change: Restack) -> Restack | None:
    """The change that goes to a stack's only layer as a look by itself, unless that would lose something."""
    preset = stack.preset
    assert isinstance(preset, Stack)
    outline = read_outline(preset.text, stack.file)
    entry, state = outline.layers[0], stack.state()
    has_own = outline.top.keys() & {"views", "measures", "finish"} or stack.colors or _changed_finish(stack)
    if len(outline.layers) > 1 or "preset" not in entry.table or has_own:
        return None
    layer = preset.layers[entry.name].layer
    assert isinstance(layer.system, Preset) and layer.speed
    pace = layer.speed / _natural_speed(preset)
    change = replace(change, pace=change.pace * pace, dropped_prefix=f"{entry.name}.")
    params: Any = change.renamed(state.params)
    own = entry.outline.document
    alone = State(
        own.text,
        own.name,
        stack.shape,
        layer.seed ^ stack.seed,
        speed=stack.speed * pace,
        inputs=change.renamed(state.inputs),
        pictures=change.renamed(state.pictures),
        strokes=tuple(replace(each, field=each.field.partition(".")[2]) for each in state.strokes),
        finish={key: params.get(f"finish.{key}", each.value) for key, each in layer.system.finish.items()},
    )
    bindings = dict.fromkeys(alone.preset.bindings, "") | change.renamed(state.bindings)
    alone = replace(
        alone, params=_among(alone.preset.params, params), bindings=_among(alone.preset.sliders, bindings)
    )
    with suppress(InputError):  # a binding that has the layer's name in it needs the stack
        Settings.of(alone)
        return replace(change, state=alone)
    return None


def _natural_speed(stack: Stack) -> float:
    """The speed by which a stack's layers are paced, whatever `speed` it has itself."""
    return stack_speed([each.layer for each in stack.layers.values()])


def _changed_finish(look: Settings) -> dict[str, Any]:
    """The controls of a look's finish that are not as its preset has them, as a layer's entry gives them."""
    changed: dict[str, Any] = {}
    for name, control in look.preset.finish.items():
        value, slider = overrides.written_value(control, look.finish[name]), f"finish.{name}"
        if look.bindings.get(slider) != look.preset.bindings.get(slider):
            changed[name] = {"value": value, "bind": look.bindings.get(slider, "")}
        elif look.finish[name] != control.value:
            changed[name] = value
    return changed


def _with_views(look: Settings) -> str:
    """A look's text, with its main view and its colour maps written in."""
    if not look.colors and look.main_view == next(iter(look.preset.views)):
        return look.preset.text
    document = tomlkit.parse(look.preset.text.removesuffix("\n") + "\n")
    document["views"] = overrides.view_tables(look, document.pop("views", {}))
    return tomlkit.dumps(document)


def _as_table(entry: Any) -> Table:
    """A layer's entry as a table with a header. One that is so already keeps its comments."""
    if isinstance(entry, Table) and not entry.is_super_table():
        return entry
    plain, table = entry.unwrap() if hasattr(entry, "unwrap") else entry, tomlkit.table()
    table.update(
        {key: _inline(each) for key, each in plain.items()} if isinstance(plain, dict) else {"preset": plain}
    )
    return table


def _inline(value: Any) -> Any:
    if not isinstance(value, dict):
        return value
    table = tomlkit.inline_table()
    table.update({key: _inline(each) for key, each in value.items()})
    return table


def _among(names: Collection[Any], named: Mapping[str, Any]) -> dict[str, Any]:
    return {name: value for name, value in named.items() if name in names}
