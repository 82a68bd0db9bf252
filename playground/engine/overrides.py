"""What a user has set in place of a preset's own values: carried to another text, or written into one."""

import unicodedata
from collections.abc import Mapping, Sequence
from typing import Any

import tomlkit
from tomlkit.container import OutOfOrderTableProxy
from tomlkit.items import InlineTable, Table

from playground.core.ir.palettes import Colors
from playground.core.ir.params import Param, Setting, colour_text
from playground.core.ir.vectors import Vector
from playground.core.language.preset import Preset
from playground.engine.settings import Settings
from playground.errors import InputError


def params_for(new: Preset, settings: Settings) -> dict[str, Setting]:
    """The moved sliders that carry over to a new text: those whose own value it leaves as it was."""
    old = settings.preset.params
    return {
        name: value
        for name, value in settings.params.items()
        if value != old[name].value and (each := new.params.get(name))
        if (each.kind, each.value, each.options) == (old[name].kind, old[name].value, old[name].options)
    }


def finish_for(new: Preset, settings: Settings) -> dict[str, float]:
    """The moved controls of the finish that carry over to a new text."""
    old = settings.preset.finish
    return {
        name: value
        for name, value in settings.finish.items()
        if value != old[name].value == new.finish[name].value
    }


def bindings_for(new: Preset, settings: Settings) -> dict[str, str]:
    """The changed bindings that carry over to a new text. One that was taken away is blank."""
    old = settings.preset.bindings
    changed = {name: settings.bindings.get(name, "") for name in {**old, **settings.bindings}}
    return {
        name: text
        for name, text in changed.items()
        if text != old.get(name, "") == new.bindings.get(name, "") and _can_follow(new, name, text)
    }


def _can_follow(preset: Preset, name: str, text: str) -> bool:
    try:
        return bool(preset.binding(name, text)) if text else name in preset.sliders
    except InputError:
        return False


def colors_for(new: Preset, settings: Settings) -> dict[str, Colors]:
    """The chosen colour maps that carry over to a new text."""
    old = settings.preset.views
    return {
        name: colors
        for name, colors in settings.colors.items()
        if name in new.views and new.views[name].colors == old[name].colors
    }


def as_preset(settings: Settings, title: str | None, files: Mapping[str, str] | None = None) -> str:
    """The text of a preset that starts as these settings stand. Its comments are kept.

    `files` says where the values of its inputs are. With no `title`, it keeps its own and its place.
    """
    preset = settings.preset
    document = tomlkit.parse(preset.text.removesuffix("\n") + "\n")  # or a new key could join the last line
    if title is not None:
        document["title"] = title
        document.pop("order", None)  # it gave the original its place in the library
    if settings.speed != preset.speed:
        document["speed"] = settings.speed
    if settings.seed != preset.seed:
        document["seed"] = settings.seed
    if settings.chosen_dtype:
        document["dtype"] = settings.dtype
    if settings.shape != preset.shape:
        document["size"] = "{1}x{0}".format(*settings.shape)
    finish = {f"finish.{name}": value for name, value in finish_for(preset, settings).items()}
    for name, value in (params_for(preset, settings) | finish).items():
        table, key = place_of(document, name)
        holder, key = (table[key], "value") if isinstance(table.get(key), dict) else (table, key)
        holder[key] = written_value(preset.sliders[name], value)
    for name, text in bindings_for(preset, settings).items():
        _bind(document, preset.sliders[name], text)
    for name, declared in preset.inputs.items():
        file = (files or {}).get(name)
        if file == declared.file:
            continue
        if "layers" not in document:
            _name_file(document["inputs"], name, file)
        elif file or declared.file:
            layer, _, own = name.partition(".")
            table = _layer_table(document, layer)
            (table.setdefault("inputs", tomlkit.inline_table()) if "preset" in table else table)[own] = (
                file or ""
            )
    if settings.colors or settings.main_view != next(iter(preset.views)):
        document["views"] = view_tables(settings, document.pop("views", {}))
    return tomlkit.dumps(document)


def place_of(document: Any, slider: str) -> tuple[Any, str]:
    """The table of a TOML document that sets a slider, which is made if it is missing, and the key in it."""
    first, _, rest = slider.partition(".")
    if not rest or first == "finish":
        table = document.setdefault("finish" if rest else "params", tomlkit.table())
        return table, _key_of(table, rest or first)
    table = _layer_table(document, first)
    if "preset" in table and rest not in ("blend", "opacity"):
        table = table.setdefault("finish" if rest.startswith("finish.") else "params", tomlkit.inline_table())
    return table, _key_of(table, rest.removeprefix("finish."))


def _layer_table(document: Any, name: str) -> Any:
    """A layer's entry as a table, though it may have been only a preset's name."""
    layers = document["layers"]
    if not isinstance(entry := layers[key := _key_of(layers, name)], dict):
        layers[key] = tomlkit.inline_table().append("preset", entry)
    return layers[key]


def _key_of(table: Any, name: str) -> str:
    """The key that stands for this name, which may be written in another Unicode form."""
    return next((key for key in table if unicodedata.normalize("NFKC", key) == name), name)


def written_value(param: Param, value: Setting) -> object:
    """A parameter's value as a preset's text gives it."""
    match param.kind:
        case "choice":
            return param.options[int(value)]
        case "switch":
            return bool(value)
        case "colour":
            return text if (text := colour_text(value)).startswith("#") else list(value)
    return value


def _bind(document: Any, slider: Param, text: str) -> None:
    """Write a slider's binding into a TOML document, or take it out if `text` is blank."""
    table, key = place_of(document, slider.name)
    if not isinstance(entry := table.get(key, written_value(slider, slider.value)), Table):
        given = dict(entry) if isinstance(entry, dict) else {"value": entry}
        entry = tomlkit.inline_table()
        entry.update({each: value for each, value in given.items() if each != "bind"})
    entry.pop("bind", None)
    is_inherited = "layers" in document and not slider.name.startswith(
        "finish."
    )  # so a blank one must say so
    entry.update({"bind": text} if text or is_inherited else {})
    if not isinstance(entry, Table):
        table[key] = entry


def _name_file(table: Any, name: str, file: str | None) -> None:
    """Write an input's file into the table of inputs, or take it out."""
    key = _key_of(table, name)
    if isinstance(entry := table[key], Table):
        for each in ("file", "key"):
            entry.pop(each, None)
        entry.update({"file": file} if file else {})
    elif file or isinstance(entry, dict):
        given = dict(entry) if isinstance(entry, dict) else {"kind": str(entry)}
        inline = tomlkit.inline_table()
        inline.update({each: value for each, value in given.items() if each not in ("file", "key")})
        inline.update({"file": file} if file else {})
        table[key] = inline


def view_tables(settings: Settings, written: Any) -> Table:
    """The views as TOML tables, the main one first. Each names its colours, as the defaults go by place."""
    views = tomlkit.table(is_super_table=True)
    for name in dict.fromkeys([settings.main_view, *settings.preset.views]):
        view = settings.plain_view(name)
        table = _as_table(written[name]) if written else _field_view(settings.preset, name)
        if len(view.channels) < len(settings.preset.views[name].channels):
            table["show"] = _brightness(settings.preset, table["show"], table.pop("range", (0, 1)))
            table["range"] = [0, 1]
        if len(view.channels) == 1 and (name in settings.colors or "colors" not in table):
            table["colors"] = view.colors
        views[name] = table
    return views


def _brightness(preset: Preset, shown: Any, limits: Sequence[float]) -> str:
    """An expression for what an RGB view gives to a colour map."""
    parts = [
        f"({part}\n)" if "#" in part else part for part in ([shown] if isinstance(shown, str) else shown)
    ]
    colour = f"[{', '.join(parts)}]" if len(parts) > 1 else parts[0]
    value, (low, high) = preset.expression(colour), limits
    if not isinstance(value, Vector) or len(value) < 3:
        z = colour if not isinstance(value, Vector) else f"dot({colour}, [1, 1j])"
        wheel = f"0.5 + 0.5 * cos(angle({z}) - [0, 2 * pi / 3, 4 * pi / 3])"
        return f"luma(({wheel}) * minimum(abs({z}) / {max(abs(low), abs(high))}, 1))"
    colour = colour if len(value) == 3 else f"({colour})[0:3]"
    return f"luma(clip({colour if (low, high) == (0, 1) else f'(({colour}) - {low}) / {high - low}'}, 0, 1))"


def _as_table(given: Any) -> Any:
    if isinstance(given, Table) and not given.is_super_table():
        return given
    return (
        given.unwrap() if isinstance(given, Table | InlineTable | OutOfOrderTableProxy) else {"show": given}
    )


def _field_view(preset: Preset, name: str) -> dict[str, Any]:
    limits = preset.fields[name].range if name in preset.fields else None  # a stack's views are pictures
    return {"show": name} | ({"range": list(limits)} if limits else {})
