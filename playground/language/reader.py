"""Reads a preset's TOML text into a checked `Preset`."""

import keyword
import re
import unicodedata
from collections.abc import Iterator
from contextlib import contextmanager
from functools import lru_cache
from pathlib import PurePath
from typing import Any

from playground.errors import InputError, suggestion
from playground.ir.graph import Node, as_field, param, stored
from playground.ir.types import Domain, MisuseError
from playground.language import palettes, rle, toml, views
from playground.language.checker import Checker
from playground.language.preset import (
    FLOAT32_MAX,
    START_STREAMS,
    STEP_STREAMS,
    VIEW_STREAMS,
    Field,
    Param,
    Preset,
    View,
)
from playground.language.sizes import DEFAULT_SHAPE, checked_seed, parse_size
from playground.language.source import Document, PresetError, Source

FORMAT = 1
MAX_BYTES = 256 * 1024
MAX_FIELDS = 32
MAX_VIEWS = 128

_NUMBER, _TEXT, _LIST, _TABLE = (int, float), (str,), (list,), (dict,)
_KINDS = {int: "a number", str: "text in quotes", list: "a list", dict: "a table"}
_Keys = dict[str, tuple[type, ...]]
_TOP: _Keys = {
    **dict.fromkeys(("title", "about", "category", "credit", "size", "step"), _TEXT),
    **dict.fromkeys(("format", "order", "seed", "speed"), _NUMBER),
    **dict.fromkeys(("fields", "params", "views"), _TABLE),
}
_FIELD: _Keys = {"start": _TEXT + _NUMBER, "range": _LIST}
_PARAM: _Keys = {
    "value": _NUMBER + _TEXT,
    "min": _NUMBER,
    "max": _NUMBER,
    "step": _NUMBER,
    "help": _TEXT,
    "options": _LIST,
}
_VIEW: _Keys = {"show": _TEXT + _LIST, "range": _LIST, "colors": _TEXT + _LIST}


@lru_cache(maxsize=128)
def read_preset(text: str, file: str = "preset") -> Preset:
    """`file` names the text in messages, and its stem names the preset."""
    if len(text) > MAX_BYTES or len(text.encode(errors="replace")) > MAX_BYTES:
        raise InputError(f"{file}: a preset may be at most {MAX_BYTES // 1024} KB")
    with rle.sharing_limit():
        return _Reader(Document(file, text.removeprefix("\ufeff").replace("\r\n", "\n"))).preset()


class _Reader:
    def __init__(self, document: Document) -> None:
        self.document = document

    def preset(self) -> Preset:
        top = self._toml()
        self._check_format(top)
        self._check_keys(top, _TOP, required=("step", "fields"))
        params = {
            each.name: each for each in (self._param(*entry) for entry in top.get("params", {}).items())
        }
        checker = Checker(
            {each.name: each.options for each in params.values() if each.options}, START_STREAMS
        )
        numbers = {name: param(name) for name in params}
        fields = self._fields(top["fields"], checker, numbers)
        before = numbers | {name: field.node for name, field in fields.items()}
        checker.stream = STEP_STREAMS
        types = {name: field.node.type for name, field in fields.items()}
        after = checker.statements(Source.within(self.document, top["step"], "step"), before, types)
        temporaries = {
            name: node for name, node in after.items() if name not in fields and node is not before.get(name)
        }
        checker.stream = VIEW_STREAMS
        scope = before | temporaries
        name = PurePath(self.document.name).stem
        with self._at("size"):
            shape = parse_size(top["size"]) if "size" in top else DEFAULT_SHAPE
        with self._at("seed"):
            seed = checked_seed(top.get("seed", 0))
        with self._at("speed"):
            if not 0 < top.get("speed", 60) <= 1e6:
                raise InputError("speed is in steps a second, above 0 and at most a million")
        return Preset(
            name=name,
            text=self.document.text,
            title=top.get("title", name),
            about=" ".join(top.get("about", "").split()),
            category=top.get("category", ""),
            credit=" ".join(top.get("credit", "").split()),
            order=top.get("order", 0),
            shape=shape,
            seed=seed,
            speed=top.get("speed", 60),
            params=params,
            fields=fields,
            updates={name: after[name] for name in fields if after[name] is not before[name]},
            temporaries=temporaries,
            views=self._views(top.get("views", {}), checker, scope, fields),
            scope=scope,
        )

    def _toml(self) -> dict[str, Any]:
        try:
            return toml.loads(self.document.text)
        except RecursionError:
            raise self.document.error("the file's tables or lists are nested too deeply", 0) from None
        except ValueError as error:
            lines = self.document.text.split("\n")
            place = re.fullmatch(r"(.*) \(at line (\d+), column (\d+)\)", str(error), re.DOTALL)
            reason, line, column = (
                (place[1], int(place[2]), int(place[3])) if place else (str(error), len(lines), 1)
            )
            hint = "; text and expressions go in plain quotes" if reason == "Invalid value" else ""
            if lines[line - 1][column - 1 : column] == "\N{NO-BREAK SPACE}":
                hint = "; that is a no-break space, as web pages have: type an ordinary one"
            if lines[line - 1].startswith("```"):
                hint = "; the lines of ``` around a pasted preset are not part of it"
            raise PresetError(
                f"not valid TOML: {reason}{hint}", self.document.name, line, column, lines[line - 1]
            ) from None

    def _check_format(self, top: dict[str, Any]) -> None:
        with self._at("format"):
            version = top.get("format")
            if type(version) is int and version > FORMAT:
                raise InputError(
                    f"this preset has format {version}, from a newer release; this one reads format {FORMAT}"
                )
            if type(version) is not int or version != FORMAT:
                quotes = ", with no quotes" if isinstance(version, str) else ""
                raise InputError(f"a preset starts with the line: format = {FORMAT}{quotes}")

    def _check_keys(self, table: dict[str, Any], keys: _Keys, *path: str, required: tuple[str, ...]) -> None:
        for key, value in table.items():
            with self._at(*path, key):
                if key not in keys:
                    raise InputError(
                        f"unknown key {key!r}{suggestion(key, keys) or '; there are: ' + ', '.join(keys)}"
                    )
                if type(value) not in keys[key]:
                    raise InputError(
                        f"{key} must be {' or '.join(_KINDS[kind] for kind in keys[key] if kind in _KINDS)}"
                    )
                if type(value) in _NUMBER and not abs(value) <= FLOAT32_MAX:
                    raise InputError(f"{key} must be a finite number")
        for key in required:
            if key not in table:
                hint = "; it goes above the first [table]" if key == "step" else ""
                raise self.document.error(f"{key!r} is missing{hint}", self.document.find(*path))

    def _entry(self, given: Any, keys: _Keys, *path: str) -> dict[str, Any]:
        """A table, or a bare value that stands for the table's first key."""
        main = next(iter(keys))
        table = given if isinstance(given, dict) else {main: given}
        self._check_keys(table, keys, *path, required=() if "options" in table else (main,))
        return table

    def _identifier(self, section: str, name: str) -> str:
        # Python reads names in this normal form, so `µ` typed either way is one name.
        normal = unicodedata.normalize("NFKC", name)
        if not normal.isidentifier() or keyword.iskeyword(normal):
            reason = f"{name!r} cannot be a name: use letters, digits and _, and no word like 'lambda'"
            raise self.document.error(reason, self.document.find(section, name))
        return normal

    def _param(self, key: str, given: Any) -> Param:
        name, table = self._identifier("params", key), self._entry(given, _PARAM, "params", key)
        with self._at("params", key):
            options = tuple(table.get("options", ()))
            if "options" in table and not (options and all(isinstance(option, str) for option in options)):
                raise InputError('options is a list of names, such as ["none", "blur"]')
            value = Param(name, 0, 0, 0, options=options).checked(table.get("value", 0))
            if options:
                return Param(name, value, 0, len(options) - 1, 1, table.get("help", ""), options)
            reach = 2 * abs(value) or 1
            low = table.get("min", min(-reach if value < 0 else 0, table.get("max", reach) - reach))
            high = table.get("max", max(reach, low + reach))
            if low >= high or table.get("step", 0) < 0:
                raise InputError("min must be below max, and step must not be negative")
            return Param(name, value, low, high, table.get("step", 0), table.get("help", ""))

    def _fields(
        self, entries: dict[str, Any], checker: Checker, numbers: dict[str, Node]
    ) -> dict[str, Field]:
        if not 1 <= len(entries) <= MAX_FIELDS:
            reason = f'[fields] needs from 1 to {MAX_FIELDS} fields, such as a = "noise()"'
            raise self.document.error(reason, self.document.find("fields"))
        fields: dict[str, Field] = {}
        for key, given in entries.items():
            name, table = self._identifier("fields", key), self._entry(given, _FIELD, "fields", key)
            earlier = {each.name: each.node for each in fields.values()}
            start = checker.expression(
                Source.within(self.document, str(table["start"]), "fields", key), numbers | earlier
            )
            with self._at("fields", key):
                if name in numbers:
                    raise InputError(f"{name!r} is both a field and a parameter; rename one")
                start = as_field(start)
                fields[name] = Field(name, stored(name, start.type), start, _range(table))
        return fields

    def _views(
        self, entries: dict[str, Any], checker: Checker, scope: dict[str, Node], fields: dict[str, Field]
    ) -> dict[str, View]:
        if len(entries) > MAX_VIEWS:
            raise self.document.error(
                f"a preset may have at most {MAX_VIEWS} views", self.document.find("views")
            )
        found = {}
        for index, (name, given) in enumerate((entries or fields).items()):
            colors = views.DEFAULT_COLORS[index % len(views.DEFAULT_COLORS)]
            if not entries:
                found[name] = views.default_view(name, given.node, given.range, colors)
                continue
            table = self._entry(given, _VIEW, "views", name)
            with self._at("views", name):
                texts = table["show"] if isinstance(table["show"], list) else [table["show"]]
                if len(texts) not in (1, 3) or not all(isinstance(text, str) for text in texts):
                    raise InputError("show is one expression, or a list of three for red, green and blue")
                shown = [
                    checker.expression(Source.within(self.document, text, "views", name), scope)
                    for text in texts
                ]
                found[name] = _view(name, shown, _range(table), table.get("colors", colors))
        return found

    @contextmanager
    def _at(self, *path: str) -> Iterator[None]:
        try:
            yield
        except PresetError:
            raise
        except (InputError, MisuseError) as error:
            raise self.document.error(str(error), self.document.find(*path)) from None


def _range(table: dict[str, Any]) -> tuple[float, float] | None:
    ends = table.get("range")
    if ends is None:
        return None
    if (
        len(ends) != 2
        or not all(type(end) in _NUMBER and abs(end) <= FLOAT32_MAX for end in ends)
        or ends[0] == ends[1]
    ):
        raise InputError("range is two different numbers, such as [-1, 1]")
    return float(ends[0]), float(ends[1])


def _view(name: str, shown: list[Node], limits: tuple[float, float] | None, colors: str | list[Any]) -> View:
    if any(node.type.domain is Domain.HALF for node in shown):
        raise InputError("a half spectrum cannot be shown; show fftshift(abs(fft2(a))) instead")
    if len(shown) == 3:
        if any(node.type.complex for node in shown):
            raise InputError("red, green and blue must be real; take abs(...) or real(...)")
        return View(name, tuple(views.scaled(node, *(limits or (0, 1))) for node in shown))
    if isinstance(colors, list) and (len(colors) < 2 or not all(isinstance(stop, str) for stop in colors)):
        raise InputError('colors is a colour map\'s name, or two or more stops such as ["black", "#ffcc00"]')
    stops = colors if isinstance(colors, str) else tuple(colors)
    palettes.palette(stops)
    return views.default_view(name, shown[0], limits, stops)
