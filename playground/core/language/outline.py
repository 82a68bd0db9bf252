"""Reads a preset's TOML, and checks its keys, parameters and inputs. Its code is left for `reader.py`."""

import keyword
import unicodedata
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, replace
from functools import lru_cache
from pathlib import PureWindowsPath
from typing import Any, TypeGuard

import numpy as np

from playground.core.ir.inputs import Input, trained_weights
from playground.core.ir.params import Param, is_usable, kind_of
from playground.core.ir.types import MisuseError
from playground.core.language import toml
from playground.core.language.first_values import first_values
from playground.core.language.library import VALUES
from playground.core.language.schema import (
    DOMAIN_KEYS,
    DRAWN,
    FINISH_KEYS,
    INPUT_KEYS,
    LAYER_KEYS,
    LOOP_KEYS,
    MIXING_KEYS,
    NUMBER,
    PARAM_KEYS,
    SETTING_KEYS,
    SHARED_KEYS,
    TEXT,
    TYPE_NAMES,
    Keys,
)
from playground.core.language.source import Document, PresetError, Snippet
from playground.errors import InputError, UnknownNameError, suggestion

FORMAT = 1
MAX_BYTES = 256 * 1024
MAX_INPUTS = 32
MAX_LAYERS = 16  # counting those of the stacks among them
MAX_USED = 16
MAX_LETTERS = 500  # of a layer's text
MAX_DEPTH = 4  # of presets that name presets
MAIN_VIEW = "stack"  # a stack's whole picture
_WHEN_MISSING = {
    "step": "; it goes above the first [table]",
    "fields": "; a file of functions alone is read, and checked, by way of a preset's `use`",
}
RESERVED_NAMES = (MAIN_VIEW, "finish", "brush", "page", *VALUES)  # which no layer may have


@lru_cache(maxsize=128)
def read_outline(
    text: str, file: str = "preset", depth: int = 0, *, only_functions: bool = False
) -> "Outline":
    if len(text) > MAX_BYTES or len(text.encode(errors="replace")) > MAX_BYTES:
        raise InputError(f"{file}: a preset may be at most {MAX_BYTES // 1024} KB")
    return Outline(Document(file, text.removeprefix("\ufeff").replace("\r\n", "\n")), depth, only_functions)


def named_presets(top: dict[str, Any]) -> list[tuple[str, tuple[str, ...]]]:
    """The presets that a file's table names in `use` and `[layers]`, with the keys that lead to each name."""
    used, layers = top.get("use"), top.get("layers")
    found: list[tuple[Any, tuple[str, ...]]] = (
        [(name, ("use",)) for name in used] if isinstance(used, list) else []
    )
    for key, entry in layers.items() if isinstance(layers, dict) else ():
        found.append((entry.get("preset") if isinstance(entry, dict) else entry, ("layers", key, "preset")))
    return [(name, path) for name, path in found if isinstance(name, str)]


@dataclass(frozen=True)
class LayerEntry:
    """An entry of `[layers]`. Each setting in it is a table, with a `value` and perhaps a `bind`."""

    name: str
    path: tuple[str, ...]  # the keys that lead to it
    table: Mapping[str, Any]
    outline: "Outline"
    fed_input: str | None  # the picture input that takes all that lies below
    opacity: Mapping[str, Any]
    params: Mapping[str, Mapping[str, Any]]
    finish: Mapping[str, Mapping[str, Any]]

    @property
    def inputs(self) -> dict[str, Input]:
        """Its preset's inputs that are not fed, with their names and files as the stack has them."""
        if "text" in self.table:
            font = Input(f"{self.name}.font", "font", self.table.get("font") or None, text=self.table["text"])
            return {font.name: font}
        if "picture" in self.table:
            return {(name := f"{self.name}.picture"): Input(name, "sprite", self.table["picture"] or None)}
        folder, files, found = PureWindowsPath(self.table["preset"]).parent, self.table.get("inputs", {}), {}
        for name, each in self.outline.inputs.items():
            if name != self.fed_input:
                own = each.file and (folder / each.file).as_posix()
                key = None if name in files else each.key
                found[name] = replace(
                    each, name=f"{self.name}.{name}", file=files.get(name, own) or None, key=key
                )
        return {each.name: each for each in found.values()}


class Outline:
    """A preset whose TOML has been checked, but not its code. `top` is the file's top-level table."""

    def __init__(self, document: Document, depth: int = 0, only_functions: bool = False) -> None:
        self.document, self._depth = document, depth
        self.top = toml.read(document)
        self._check_format(self.top)
        is_stack = "layers" in self.top and not only_functions
        for key in self.top.keys() & LOOP_KEYS.keys() if is_stack else ():
            raise document.error(
                f"a stack has no {key} of its own; put that in a layer's preset", document.find(key)
            )
        required = () if is_stack else ("step",) if only_functions else ("step", "fields")
        self._check_keys(self.top, SHARED_KEYS | LOOP_KEYS, required=required)
        self.used = self._used()
        self.layers = self._layers() if is_stack else ()
        self.layer_count: int = sum(each.outline.layer_count for each in self.layers) or 1
        with self.at("layers"):
            if is_stack and not (self.layers and self.layer_count <= MAX_LAYERS):
                raise InputError(f"a stack has from 1 to {MAX_LAYERS} layers, counting those of stacks in it")
        self.params = {
            each.name: each for each in (self._param(*entry) for entry in self.top.get("params", {}).items())
        }
        self.check_count("inputs", MAX_INPUTS)
        self.inputs = {
            each.name: each for each in (self._input(*entry) for entry in self.top.get("inputs", {}).items())
        }

        for layer in self.layers:
            self.inputs |= layer.inputs

    def _held(self, name: str, *path: str, only_functions: bool = False) -> "Outline":
        """The outline of a preset that this one names. Its text is in `[files]`."""
        with self.at(*path):
            if name not in self.top.get("files", {}):
                raise InputError(f"the text of {name!r} is not in this preset's [files]")
            if self._depth == MAX_DEPTH:
                raise InputError(f"presets may name one another at most {MAX_DEPTH} deep")
        text = self.entry(self.top["files"][name], {"text": TEXT}, "files", name)["text"]
        file = PureWindowsPath(name).name.removesuffix(".toml")
        return read_outline(text, f"{file}.toml", self._depth + 1, only_functions=only_functions)

    def _used(self) -> tuple["Outline", ...]:
        names = self.top.get("use", [])
        with self.at("use"):
            if len(names) > MAX_USED or not all(isinstance(name, str) for name in names):
                raise InputError(
                    f'use is a list of at most {MAX_USED} presets, such as ["tools.toml", "galaxy"]'
                )
        return tuple(self._held(name, "use", only_functions=True) for name in dict.fromkeys(names))

    def _layers(self) -> tuple[LayerEntry, ...]:
        self.check_count("layers", MAX_LAYERS)
        found: dict[str, LayerEntry] = {}
        for key, given in self.top["layers"].items():
            name, path = self.identifier("layers", key), ("layers", key)
            kinds = [kind for kind in LAYER_KEYS if kind in given] if isinstance(given, dict) else ["preset"]
            if len(kinds) != 1:
                raise self.document.error(
                    "a layer has one of preset, picture and text", self.document.find(*path)
                )
            table = self.entry(given, LAYER_KEYS[kinds[0]] | MIXING_KEYS, *path)
            if kinds[0] in DRAWN:
                outline = read_outline(DRAWN[kinds[0]], kinds[0])
                table = table | {"params": {each: table[each] for each in outline.params if each in table}}
            else:
                outline = self._held(table["preset"], *path, "preset")
            pictures = (each.name for each in outline.inputs.values() if each.kind == "picture")
            fed = next(pictures, None) if found and table.get("feed", True) else None
            with self.at(*path):
                if name in (*found, *RESERVED_NAMES):
                    raise InputError(f"the name {name!r} is taken; give the layer another")
                if len(table.get("text", "")) > MAX_LETTERS:
                    raise InputError(f"a layer's text may have at most {MAX_LETTERS} letters")
                for each, file in table.get("inputs", {}).items():
                    if each not in outline.inputs:
                        raise UnknownNameError("input", each, outline.inputs)
                    if each == fed or not isinstance(file, str):
                        hint = "is fed from below; add feed = false" if each == fed else "takes a file's name"
                        raise InputError(f"the input {each!r} {hint}")
            params, finish = (
                {
                    unicodedata.normalize("NFKC", each): self.entry(value, SETTING_KEYS, *path, section, each)
                    for each, value in table.get(section, {}).items()
                }
                for section in ("params", "finish")
            )
            opacity = self.entry(table.get("opacity", 1), FINISH_KEYS, *path, "opacity")
            opacity = {"value": 0} if table.get("hidden") else opacity
            found[name] = LayerEntry(name, path, table, outline, fed, opacity, params, finish)
        return tuple(found.values())

    def _check_format(self, top: dict[str, Any]) -> None:
        with self.at("format"):
            version = top.get("format")
            if type(version) is int and version > FORMAT:
                raise InputError(
                    f"this preset has format {version}, from a newer release; this one reads format {FORMAT}"
                )
            if type(version) is not int or version != FORMAT:
                quotes = ", with no quotes" if isinstance(version, str) else ""
                raise InputError(f"a preset starts with the line: format = {FORMAT}{quotes}")

    def _check_keys(self, table: dict[str, Any], keys: Keys, *path: str, required: tuple[str, ...]) -> None:
        for key, value in table.items():
            with self.at(*path, key):
                if key not in keys:
                    hint = suggestion(key, keys) or f"; there are: {', '.join(keys)}"
                    raise InputError(f"unknown key {key!r}{hint}")
                if type(value) not in keys[key]:
                    allowed = " or ".join(TYPE_NAMES[kind] for kind in keys[key] if kind in TYPE_NAMES)
                    raise InputError(f"{key} must be {allowed}")
                if type(value) in NUMBER and not is_usable(value):
                    raise InputError(f"{key} must be a finite number")
        for key in required:
            if key not in table:
                hint = _WHEN_MISSING.get(key, "")
                raise self.document.error(f"{key!r} is missing{hint}", self.document.find(*path))

    def place_of_input(self, name: str) -> tuple[str, ...]:
        """The keys that lead to an input, or to where a layer names its file."""
        layer, _, own = name.partition(".")
        return ("layers", layer, own) if self.layers else ("inputs", name)

    def check_count(self, section: str, most: int) -> None:
        for first_too_many in list(self.top.get(section, {}))[most : most + 1]:
            with self.at(section, first_too_many):
                raise InputError(f"a preset may have at most {most} {section}")

    def entry(self, given: Any, keys: Keys, *path: str) -> dict[str, Any]:
        """Check an entry, and return it as a table. A bare value stands for the first of the `keys`."""
        main = next(iter(keys))
        table = given if isinstance(given, dict) else {main: given}
        self._check_keys(table, keys, *path, required=() if "options" in table else (main,))
        return table

    def domain(self) -> dict[str, Any]:
        """The checked entries of `[domain]`."""
        self._check_keys(table := self.top.get("domain", {}), DOMAIN_KEYS, "domain", required=())
        return table

    def finish(self, name: str) -> dict[str, Any]:
        """The checked entry of one control in `[finish]`."""
        return self.entry(self.top["finish"][name], FINISH_KEYS, "finish", name)

    def identifier(self, section: str, name: str) -> str:
        """Check that a key can be a name in the language, and normalise it."""
        # Python reads names in this normal form, so `µ` typed either way is one name.
        normal = unicodedata.normalize("NFKC", name)
        if not normal.isidentifier() or keyword.iskeyword(normal):
            reason = f"{name!r} cannot be a name: use letters, digits and _, and no word like 'lambda'"
            raise self.document.error(reason, self.document.find(section, name))
        return normal

    def _param(self, key: str, given: Any) -> Param:
        name, table = self.identifier("params", key), self.entry(given, PARAM_KEYS, "params", key)
        with self.at("params", key):
            options = tuple(table.get("options", ()))
            if "options" in table and not (options and all(isinstance(option, str) for option in options)):
                raise InputError('options is a list of names, such as ["none", "blur"]')
            kind: Any = "choice" if options else kind_of(table["value"])
            value = Param(name, 0, options=options, kind=kind).checked(table.get("value", 0))
            if kind != "number":
                top, step = len(options) - 1 if options else 1, int(kind != "colour")
                return Param(name, value, 0, top, step, table.get("help", ""), options, kind)
            reach = 2 * abs(value) or 1
            low = table.get("min", min(-reach if value < 0 else 0, table.get("max", reach) - reach))
            high = table.get("max", max(reach, low + reach))
            if low >= high or table.get("step", 0) < 0:
                raise InputError("min must be below max, and step must not be negative")
            return Param(name, value, low, high, table.get("step", 0), table.get("help", ""))

    def _input(self, key: str, given: Any) -> Input:
        name, table = self.identifier("inputs", key), self.entry(given, INPUT_KEYS, "inputs", key)
        with self.at("inputs", key):
            kind, shape = table["kind"].strip().lower(), table.get("shape")
            if kind not in ("picture", "array"):
                raise InputError(f'kind is "picture" or "array", not {table["kind"]!r}')
            if name in self.params:
                raise InputError(f"{name!r} is both an input and a parameter; rename one")
            if shape is not None and (kind != "array" or not all(type(side) is int for side in shape)):
                raise InputError("shape is for an array, and is a list of whole numbers such as [16, 48]")
            default = str(table["default"]) if "default" in table else None
            file, shape = table.get("file"), shape and tuple(shape)
            found = Input(name, kind, file, table.get("key"), default, shape, table.get("help", ""))
            found.signature(None)  # checks the declared shape
            if "weights" in table:
                if kind != "array" or not {"default", "shape"}.isdisjoint(table):
                    raise InputError("weights is for an array that has no default or shape")
                values = trained_weights(table["weights"], table.get("key", name))
            elif default and shape:
                source = Snippet.within(self.document, default, "inputs", key, "default")
                values = first_values(source, shape, list(self.top["inputs"]).index(key))
            else:
                return found
            return replace(found, shape=values.shape, numbers=values.astype(np.float32).tobytes())

    @contextmanager
    def at(self, *path: str) -> Iterator[None]:
        """Report any mistake made inside this at the place that these keys lead to."""
        try:
            yield
        except PresetError:
            raise
        except (InputError, MisuseError) as error:
            raise self.document.error(str(error), self.document.find(*path)) from None


def is_number(value: Any) -> bool:
    """Whether a TOML value is a number that is finite as a float32."""
    return type(value) in NUMBER and is_usable(value)


def is_range(ends: object) -> TypeGuard[list[float]]:
    """Whether a TOML value is a list of two different numbers."""
    return isinstance(ends, list) and len(ends) == 2 and all(map(is_number, ends)) and ends[0] != ends[1]
