"""Reads a loop's outline into a checked `Preset`."""

from collections.abc import Mapping
from contextlib import suppress
from dataclasses import replace
from pathlib import PurePath
from typing import Any

from playground.core.ir import palettes, vectors
from playground.core.ir.graph import Node, as_field, as_node, broadcast, dependents, stored, walk
from playground.core.ir.inputs import Input, Signature
from playground.core.ir.params import (
    DEFAULT_SHAPE,
    MAX_PRESET_SPEED,
    Param,
    checked_dtype,
    checked_seed,
    parse_size,
)
from playground.core.ir.system import Field, View
from playground.core.ir.types import FIELD, Domain, MisuseError, Precision, Shape
from playground.core.ir.vectors import Matrix, Operand, Vector
from playground.core.language import cautions, units, views
from playground.core.language.expressions import UserFunction
from playground.core.language.legends import Legend, read_legend
from playground.core.language.outline import Outline, is_range
from playground.core.language.preset import (
    INPUT_STREAMS,
    START_STREAMS,
    STEP_STREAMS,
    VIEW_STREAMS,
    Fit,
    Preset,
    as_measure,
    make_checker,
    resolve_bindings,
)
from playground.core.language.schema import FIELD_KEYS, FINISH_CONTROLS, FIT_KEYS, MEASURE_KEYS, VIEW_KEYS
from playground.core.language.source import Snippet
from playground.core.language.units import Units
from playground.errors import InputError, UnknownNameError

MAX_FIELDS = 32
MAX_FIELD_CHANNELS = 128  # of all the fields together
MAX_VIEWS = 128
MAX_MEASURES = 32


class Reader:
    """Turns the code in an outline into graphs: inputs, starts, the step, then views and measures."""

    def __init__(self, outline: Outline, signatures: Mapping[str, Signature | None]) -> None:
        self.outline, self.document, self.signatures = outline, outline.document, signatures
        self._libraries: dict[Outline, dict[str, UserFunction]] = {}
        self.checker = make_checker(outline.params, {name: bool(each) for name, each in signatures.items()})

    def preset(self) -> Preset:
        top, checker, step = self.outline.top, self.checker, _step_of(self.outline)
        given: dict[str, Any] = {name: each.operand for name, each in self.outline.params.items()}
        used = self._used_functions(self.outline)
        functions = used | checker.definitions(step)
        domain = self._domain(functions | given)
        checker.stream, checker.units = INPUT_STREAMS, Units(**domain)
        for name, each in self.outline.inputs.items():
            given[name] = self._input(each, functions | given)
        checker.stream = START_STREAMS
        fields = self._fields(top["fields"], functions, given)
        values = {name: field.value for name, field in fields.items()}
        before = used | given | values
        checker.stream, in_starts, checker.built_ins_used = STEP_STREAMS, checker.built_ins_used, set()
        after = checker.statements(step, before, values)
        slips = cautions.two_meanings(in_starts, self.outline.params, before, after, fields)
        slips += cautions.own_time_step(checker.built_ins_used, after, checker.units)
        updates = {
            old: new
            for name, field in fields.items()
            for old, new in zip(field.channels, vectors.channels(after[name]), strict=True)
            if new is not old
        }
        named = {
            name: value
            for name, value in after.items()
            if name not in fields and value is not before.get(name)
        }
        named |= self._final_temporaries(named, before, values)
        checker.stream = VIEW_STREAMS
        shown = self._views(top.get("views", {}), before | named, fields)
        bound = self._binding_texts()
        measures = self._measures(top.get("measures", {}), before | named)
        legends = self._legends(shown, before | named)
        slips += cautions.hidden_radius(in_starts | checker.built_ins_used, fields)
        preset = Preset(
            **self._heading(),
            params=self.outline.params,
            bindings={name: text for name, (text, _) in bound.items()},
            fields=fields,
            updates=updates,
            temporaries=_showable(named),
            views=shown,
            measures=measures,
            legends=legends,
            scope=before | named,
            warnings=(*checker.warnings, *(f"{self.document.name}: {each}" for each in slips)),
            units=checker.units,
            positive=domain,
        )
        self._check_bindings(preset, bound)
        return self._with_fit(preset)

    def _domain(self, scope: Mapping[str, Any]) -> dict[str, Node]:
        found, params = {}, self.outline.params.values()
        numbers = {name: number for each in params for name, number in each.numbers(each.value).items()}
        for key, given in self.outline.domain().items():
            with self.outline.at("domain", key):
                value = (
                    self._expression(given, scope, "domain", key)
                    if isinstance(given, str)
                    else as_node(given)
                )
                found[key] = units.checked_domain_value(key, value, numbers)
                units.check_positive({key: found[key]}, DEFAULT_SHAPE, numbers)
        return found

    def _with_fit(self, preset: Preset) -> Preset:
        if "fit" not in self.outline.top:
            return preset
        table = self.outline.entry(self.outline.top["fit"], FIT_KEYS, "fit")
        learn = table.get("learn", [])
        names = tuple(map(str, learn)) if isinstance(learn, list) else (learn,)
        with self.outline.at("fit", "loss"), self.checker.unrolling():
            preset.loss(Snippet.within(self.document, table["loss"], "fit", "loss"))
        if "target" in table:
            with self.outline.at("fit", "target"), self.checker.unrolling():
                preset.target(Snippet.within(self.document, table["target"], "fit", "target"))
        with self.outline.at("fit", "learn"):
            if not names:
                raise InputError(
                    'learn names the parameters, fields and inputs to learn, as in ["u", "speed"]'
                )
            for name in names:
                preset.check_learnable(name)
        with self.outline.at("fit"):
            given: dict[str, Any] = table | {"learn": names}
            return replace(preset, fit=Fit(**given))

    def _heading(
        self, shape: Shape = DEFAULT_SHAPE, speed: float = 60, dtype: Precision = "float32"
    ) -> dict[str, Any]:
        """The parts of a preset that take no code to read, given its usual shape, speed and dtype."""
        top, at, name = self.outline.top, self.outline.at, PurePath(self.document.name).stem
        with at("size"):
            shape = parse_size(top["size"]) if "size" in top else shape
        with at("seed"):
            seed = checked_seed(top.get("seed", 0))
        with at("dtype"):
            dtype = checked_dtype(top.get("dtype", dtype))
        with at("speed"):
            speed = checked_speed(top.get("speed", speed))
        return {
            "name": name,
            "text": self.document.text,
            "title": top.get("title", name),
            "about": " ".join(top.get("about", "").split()),
            "formula": top.get("formula", "").strip(),
            "experiment": " ".join(top.get("try", "").split()),
            "category": top.get("category", ""),
            "credit": " ".join(top.get("credit", "").split()),
            "order": top.get("order", 0),
            "shape": shape,
            "seed": seed,
            "dtype": dtype,
            "speed": speed,
            "finish": self._finish(),
            "inputs": self.outline.inputs,
            "given": frozenset(name for name, each in self.signatures.items() if each),
        }

    def _check_bindings(self, preset: Preset, bound: Mapping[str, tuple[str, tuple[str, ...]]]) -> None:
        followed: dict[Node, Node] = {}
        for name, (text, path) in bound.items():
            with self.outline.at(*path), self.checker.unrolling():
                followed |= preset.binding(name, Snippet.within(self.document, text, *path))
        with self.outline.at("params"):
            resolve_bindings(followed)

    def _used_functions(self, outline: Outline) -> dict[str, UserFunction]:
        """The functions that `use` brings. Each sees its own file's others, and its parameters as numbers."""
        found: dict[str, UserFunction] = {}
        for used in outline.used:
            if used not in self._libraries:
                home: dict[str, Any] = self._used_functions(used)
                home |= {name: _constant(each) for name, each in used.params.items()}
                self._libraries[used] = self.checker.definitions(_step_of(used), home)
                home |= self._libraries[used]
            for name, function in self._libraries[used].items():
                if (first := found.setdefault(name, function)) is not function:
                    files = f"{first.source.document.name} and {used.document.name}"
                    raise outline.document.error(
                        f"{files} both define {name!r}", outline.document.find("use")
                    )
        return found

    def _expression(self, text: str, scope: Mapping[str, Any], *path: str) -> Operand:
        return self.checker.expression(Snippet.within(self.document, text, *path), scope)

    def _finish(self) -> dict[str, Param]:
        controls = dict(FINISH_CONTROLS)
        for name in self.outline.top.get("finish", {}):
            with self.outline.at("finish", name):
                if name not in controls:
                    raise UnknownNameError("finish control", name, controls)
                value = controls[name].checked(self.outline.finish(name)["value"])
                controls[name] = replace(controls[name], value=value)
        return controls

    def _binding_texts(self) -> dict[str, tuple[str, tuple[str, ...]]]:
        """Each binding's text, and the keys that lead to it."""
        return {
            prefix + self.outline.identifier(section, key): (entry["bind"], (section, key, "bind"))
            for section, prefix in (("params", ""), ("finish", "finish."))
            for key, entry in self.outline.top.get(section, {}).items()
            if isinstance(entry, dict) and entry.get("bind", "").strip()
        }

    def _input(self, declared: Input, scope: Mapping[str, Any]) -> Any:
        """An input's value in the language: its stored arrays if it is given, or else its default."""
        if signature := self.signatures[declared.name]:
            return declared.value(signature)
        source = Snippet.within(self.document, declared.default or "0", "inputs", declared.name, "default")
        if declared.kind == "array":
            return self.checker.value(source, scope)
        channels = vectors.channels(value := self.checker.expression(source, scope))
        with self.outline.at("inputs", declared.name):
            if len(channels) not in (1, 3) or value.type.complex:
                raise InputError("a picture's default is real, with 3 channels or 1")
            return Vector([as_field(channel) for channel in channels * (3 // len(channels))])

    def _fields(
        self, entries: dict[str, Any], functions: Mapping[str, Any], given: Mapping[str, Any]
    ) -> dict[str, Field]:
        with self.outline.at("fields"):
            if not 1 <= len(entries) <= MAX_FIELDS:
                raise InputError(f'[fields] needs from 1 to {MAX_FIELDS} fields, such as a = "noise()"')
        fields: dict[str, Field] = {}
        for key, entry in entries.items():
            name = self.outline.identifier("fields", key)
            table = self.outline.entry(entry, FIELD_KEYS, "fields", key)
            room = MAX_FIELD_CHANNELS - sum(len(each.channels) for each in fields.values())
            with self.outline.at("fields", key):
                if name in given:
                    other = "a parameter" if name in self.outline.params else "an input"
                    raise InputError(f"{name!r} is both a field and {other}; rename one")
                scope = {**functions, **given, **{each.name: each.value for each in fields.values()}}
                start = self._start(table, key, scope, room)
                type = FIELD.with_complex(start.type.complex)
                starts = tuple(broadcast(as_field(channel), type) for channel in vectors.channels(start))
                channels = [stored(f"{name}[{index}]", type) for index in range(len(starts))]
                value = Vector(channels) if isinstance(start, Vector) else stored(name, type)
                fields[name] = Field(name, value, starts, _range(table))
        return fields

    def _start(self, table: dict[str, Any], key: str, scope: Mapping[str, Any], room: int) -> Operand:
        """Read a field's start. One expression is read again for each channel, so each has its own noise."""

        def read(text: object) -> Any:
            return self._expression(str(text), scope, "fields", key)

        given, count = table["start"], table.get("channels")
        if count is not None and (type(count) is not int or count < 1):
            raise InputError("channels is a whole number, from 1 up")
        start = Vector([read(text) for text in given]) if isinstance(given, list) else read(given)
        if max(count or 0, len(vectors.channels(start))) > room:
            raise InputError(f"the fields may have at most {MAX_FIELD_CHANNELS} channels in all")
        if count and isinstance(start, Node):
            with self.checker.unrolling():
                return Vector([start, *(read(given) for _ in range(count - 1))])
        if count and count != len(vectors.channels(start)):
            raise InputError(
                f"the channels do not match: channels = {count}, "
                f"but the start has {len(vectors.channels(start))}"
            )
        return start

    def _final_temporaries(
        self, named: Mapping[str, Any], before: Mapping[str, Any], fields: Mapping[str, Operand]
    ) -> dict[str, Operand]:
        """The temporaries that are made only from what the step leaves in the fields, as of the present step.

        The step is read again, with each field's last assignment giving the field itself.
        """
        final_counts = self.checker.assignments
        if not (named and self.checker.named_after_a_field):
            return {}
        stale = {
            name: vectors.each(lambda node: stored("stale", node.type), fields[name]) for name in final_counts
        }
        self.checker.stream = STEP_STREAMS
        after = _showable(
            self.checker.statements(_step_of(self.outline), {**before, **stale}, fields, final_counts)
        )
        found = {name: vectors.channels(after[name]) for name in named if name in after}
        stand_ins = {node for value in stale.values() for node in vectors.channels(value)}
        of_stale_fields = dependents(
            walk(node for nodes in found.values() for node in nodes), stand_ins.__contains__
        )
        return {name: after[name] for name, nodes in found.items() if of_stale_fields.isdisjoint(nodes)}

    def _views(
        self, entries: dict[str, Any], scope: Mapping[str, Any], fields: dict[str, Field]
    ) -> dict[str, View]:
        self.outline.check_count("views", MAX_VIEWS)
        found = {}
        for index, (name, given) in enumerate((entries or fields).items()):
            colors = views.DEFAULT_COLORS[index % len(views.DEFAULT_COLORS)]
            if not entries:
                found[name] = views.default_view(name, given.value, given.range, colors)
                continue
            table = self.outline.entry(given, VIEW_KEYS, "views", name)
            with self.outline.at("views", name):
                texts = table["show"] if isinstance(table["show"], list) else [table["show"]]
                if len(texts) not in (1, 3) or not all(isinstance(text, str) for text in texts):
                    raise InputError("show is one expression, or a list of three for red, green and blue")
                values = [self._expression(text, scope, "views", name) for text in texts]
                shown = [channel for value in values for channel in vectors.channels(value)]
                found[name] = _view(name, shown, _range(table), table.get("colors", colors), texts[0])
        return found

    def _legends(self, shown: Mapping[str, View], scope: Mapping[str, Any]) -> dict[str, Legend]:
        def legend(name: str, table: dict[str, Any]) -> Legend:
            def read(text: str) -> Any:
                return self._expression(text, scope, "views", name)

            with self.outline.at("views", name):
                limits = _range(table) or views.DEFAULT_RANGE
                return read_legend(
                    table, limits if len(shown[name].channels) == 1 else None, self.outline.params, read
                )

        return {
            name: legend(name, table)
            for name, table in self.outline.top.get("views", {}).items()
            if isinstance(table, dict) and table.keys() & {"axes", "unit", "note"}
        }

    def _measures(self, entries: dict[str, Any], scope: Mapping[str, Any]) -> dict[str, Node]:
        self.outline.check_count("measures", MAX_MEASURES)
        found = {}
        for name, given in entries.items():
            text = self.outline.entry(given, MEASURE_KEYS, "measures", name)["value"]
            with self.outline.at("measures", name):
                found[name] = as_measure(name, self._expression(text, scope, "measures", name))
        return found


def checked_speed(speed: float) -> float:
    if not 0 < speed <= MAX_PRESET_SPEED:
        raise InputError("speed is in steps a second, above 0 and at most a million")
    return speed


def _step_of(outline: Outline) -> Snippet:
    return Snippet.within(outline.document, outline.top["step"], "step")


def _constant(param: Param) -> Operand:
    numbers = [as_node(number) for number in param.numbers(param.value).values()]
    return Vector(numbers) if len(numbers) > 1 else numbers[0]


def _showable(named: Mapping[str, Any]) -> dict[str, Operand]:
    """Keep the values that a view can show, as operands."""
    found: dict[str, Operand] = {}
    for name, value in named.items():
        if isinstance(value, Vector):
            found[name] = value
        elif isinstance(value, Node | bool | float):
            found[name] = as_node(value)
        elif isinstance(value, Matrix):
            with suppress(MisuseError):  # a matrix of fields is no field
                found[name] = value.field()
    return found


def _range(table: dict[str, Any]) -> tuple[float, float] | None:
    ends = table.get("range")
    if ends is None:
        return None
    if not is_range(ends):
        raise InputError("range is two different numbers, such as [-1, 1]")
    return float(ends[0]), float(ends[1])


def _view(
    name: str, shown: list[Node], limits: tuple[float, float] | None, colors: str | list[Any], text: str
) -> View:
    """Check what a view shows, and scale it to 0..1."""
    if any(node.type.domain is Domain.HALF for node in shown):
        raise InputError("a half spectrum cannot be shown; show fftshift(abs(fft2(a))) instead")
    if len(shown) not in (1, 3):
        raise InputError(f"a view has 1 channel or 3, not {len(shown)}; pick some, as in c[0] or c[0:3]")
    if len(shown) == 3:
        if any(node.type.complex for node in shown):
            raise InputError("red, green and blue must be real; take abs(...) or real(...)")
        return View(name, tuple(views.scaled(node, *(limits or (0, 1))) for node in shown))
    if isinstance(colors, list) and (len(colors) < 2 or not all(isinstance(stop, str) for stop in colors)):
        raise InputError('colors is a colour map\'s name, or two or more stops such as ["black", "#ffcc00"]')
    stops = colors if isinstance(colors, str) else tuple(colors)
    palettes.palette(stops)
    return views.default_view(name, shown[0], limits, stops, text)
