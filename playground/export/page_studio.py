"""Answers the studio's requests. This runs in the browser, under Pyodide, called by web/studio/worker.js.

A request is JSON, as `Question` in web/studio/types.d.ts describes. Its text is only ever read as a preset.
"""

import json
import math
import re
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import asdict, replace
from functools import lru_cache
from pathlib import Path, PurePath
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np
import tomlkit

from playground.analysis import inspection
from playground.core.ir import palettes
from playground.core.ir.inputs import Input
from playground.core.ir.params import DEFAULT_SHAPE, MAX_PRESET_SPEED, Param, parse_size
from playground.core.ir.types import Shape
from playground.core.language.legends import Legend
from playground.core.language.outline import read_outline
from playground.core.language.preset import Preset
from playground.core.language.schema import FINISH_CONTROLS
from playground.core.language.source import PresetError
from playground.core.reading import Stack
from playground.core.transforms import painting
from playground.engine import overrides
from playground.engine.settings import Settings
from playground.errors import InputError, PlaygroundError
from playground.export import page_data, page_layers, page_limits, page_migration, page_preset
from playground.formats import presets
from playground.formats.state import State
from playground.media.frames import Frame
from playground.web import document

Request = Mapping[str, Any]
Answer = tuple[dict[str, Any], list[bytes]]

_LINE_SIZES = tuple(f"{2**power}x1" for power in range(7, 13))
_SIZES = ("128x128", "256x256", "512x512", "1024x1024", "640x360", "1280x720", "1920x1080", "360x640")
_SIZE, _SEED, _SHOW, _COLORS = "page.size", "page.seed", "page.show", "page.colors."


def answer(message: str, given: Mapping[str, Any] | None = None) -> tuple[str, list[bytes]]:
    """Answer a request with JSON and arrays.

    `given` has the bytes of any "frame" or page's "archive" that the text came with, of a "still", and of
    each layer's picture.
    """
    request, arrays, given = json.loads(message), list[bytes](), given or {}
    request["pictures"] = {
        name: np.frombuffer(bytes(given[name]), np.uint8).reshape(-1, width, 4)
        for name, width in request.get("pictures", {}).items()
    }
    try:
        saved = _saved_state(bytes(given["frame"])) if "frame" in given else None
        if "archive" in given:
            saved = _page_state(bytes(given["archive"]))
        match request["wants"]:
            case "look":
                found, arrays = _look(request, saved)
            case "preset":
                settings = _Chosen(request, saved).settings
                found = {"text": _preset(settings, settings.preset.title)}
            case "page":
                found = {"text": _page(request, saved, bytes(given["still"]))}
            case "layered":
                found = _layered(request, saved)
            case "migrated":
                settings = page_migration.settings_of(request["text"], _file(request), request["page"])
                found = {"text": _preset(settings, None)}
            case _:
                assert saved
                found = _text_of(saved)
    except PresetError as error:
        is_here = error.file == _file(request)
        place = {"line": error.line, "column": error.column, "reason": error.reason} if is_here else {}
        found = {"error": str(error)} | place
    except PlaygroundError as error:
        found = {"error": str(error)}
    except (MemoryError, RecursionError):
        found = {"error": "this is too large for the studio to compile"}
    return json.dumps(found, separators=(",", ":"), allow_nan=False), arrays


def _file(request: Request) -> str:
    return f"{request['name']}.toml"


class _Chosen:
    """A request's text, with those of its moved settings that the text has a place for."""

    def __init__(self, request: Request, saved: State | None) -> None:
        file = _file(request)
        text = presets.packed(request["text"], file)
        saved = saved and page_layers.fitted_to(saved, text, file)
        sprites = _picture_layers(read_outline(text, file).inputs)
        dropped = {name: each for name, each in request["pictures"].items() if name in sprites}
        state = State(text, file, inputs=_inputs_from(saved, text, file) | dropped)
        page_limits.check_size(state.preset.shape)
        preset = state.preset
        if saved and saved.shape == preset.shape:
            shared = {
                name
                for name, each in saved.preset.fields.items()
                if name in preset.fields and preset.fields[name].value == each.value
            }
            state = replace(
                state,
                pictures={name: each for name, each in saved.pictures.items() if name in shared},
                strokes=tuple(each for each in saved.strokes if each.field in shared),
            )
        self.controls = {**preset.sliders, **{each.name: each for each in _studio_controls(state)}}
        self.values = {name: each.value for name, each in self.controls.items()}
        self.own = {name: repr((each.value, each.options)) for name, each in self.controls.items()}
        self.own |= {_COLORS + name: repr(each.colors) for name, each in preset.views.items()} | {_SHOW: ""}
        moved: dict[str, Any] = {}
        for name, value, own in request["moved"]:
            moved[name] = value
            if name in self.controls and own in (None, self.own[name]):
                with suppress(InputError):  # the page says which parts of a link it has left out
                    self.values[name] = self.controls[name].checked(value)
        state = replace(
            state,
            shape=parse_size(self.option(_SIZE)),
            seed=min(max(0, int(self.values[_SEED])), 2**64 - 1),
            params={name: self.values[name] for name in preset.params},
            finish={name: self.values[f"finish.{name}"] for name in preset.finish},
            colors={
                name: self.option(_COLORS + name) for name in preset.views if self.values[_COLORS + name]
            },
            speed=min(preset.speed, MAX_PRESET_SPEED),
        )
        if request["wants"] != "look":  # a look's own speed and view are the page's to change
            view = moved.get("page.view")
            state = replace(
                state,
                speed=float(moved.get("page.speed", min(preset.speed, MAX_PRESET_SPEED))),
                view=view if view in preset.views else None,
            )
        self.settings = Settings.of(state)
        self.settings.check_float32("the studio")

    def option(self, name: str) -> str:
        return self.controls[name].options[self.values[name]]

    def masks(self) -> dict[str, np.ndarray]:
        settings = self.settings
        return {
            name: painting.painted_mask(
                settings.field(name),
                [each for each in settings.strokes if each.field == name],
                settings.shape,
            )
            for name in {each.field for each in settings.strokes}
        }


def _studio_controls(state: State) -> list[Param]:
    """The settings that only a compiler can change."""

    def choice(name: str, help: str, *options: str) -> Param:
        return Param(name, 0, help=help, options=tuple(dict.fromkeys(options)), kind="choice")

    preset = state.preset
    is_tied = state.pictures or preset.picture_input in state.inputs  # to pictures of its own size
    sizes = (
        "{1}x{0}".format(*preset.shape),
        *(() if is_tied else _LINE_SIZES if preset.shape[0] == 1 else _SIZES),
    )
    return [
        choice(_SIZE, "In cells. The text's size may be any other", *sizes),
        Param(_SEED, preset.seed, 0, 100, 1, "Another seed starts again, with other noise"),
        choice(_SHOW, "Shows any value that the step names", "nothing", *preset.temporaries),
        *(
            choice(_COLORS + name, "The view's colour map", "its own", *palettes.OFFERED)
            for name in preset.views
        ),
    ]


def _look(request: Request, saved: State | None) -> Answer:
    """The data that the page's runtime needs to run a text, with the options that are chosen."""
    chosen = _Chosen(request, saved)
    settings, shown = chosen.settings, None
    preset = settings.preset
    if chosen.values[_SHOW]:
        value = preset.temporaries[name := chosen.option(_SHOW)]
        view = replace(inspection.any_view(value), name=f"= {name}")
        shown = view, Legend(notes=(inspection.range_note(value),))
    has_photo = request["photo"] if request["photo"] is not None else preset.picture_input in settings.inputs
    options = page_data.StudioOptions(
        page_limits.LimitedPlans(settings.shape, settings.numbers),
        has_photo,
        shown,
        request.get("labelled", False),
    )
    step, fields = 0, dict[str, Any]()
    if saved and (saved.shape, saved.seed) == (settings.shape, settings.seed):
        shared = settings.shared_with(saved.preset)
        fields = {name: each for name, each in saved.fields.items() if name in shared}
        step = saved.step if fields else 0
    _check_inputs(settings)
    data, arrays = page_data.describe(settings, chosen.masks(), step, fields, [], options)
    data["params"] += (asdict(each) for name, each in chosen.controls.items() if name not in preset.sliders)
    for each in data["params"]:
        name = each["name"]
        each |= {"value": chosen.controls[name].value, "own": chosen.own[name]}
        if name.startswith("finish."):
            each["off"] = FINISH_CONTROLS[name.removeprefix("finish.")].value
    data["studio"] = {
        "words": page_preset.words(preset),
        "names": [name for name in preset.scope if name.isidentifier()],
        # Those that lack their picture come first, as the first takes one that no layer names.
        "pictures": dict(
            sorted(_picture_layers(preset.inputs).items(), key=lambda each: each[0] in preset.given)
        ),
        "notes": [*settings.warnings, *_missing(preset)],
        "given": _given(settings),
    }
    return data, arrays


def _given(settings: Settings) -> list[str]:
    """Name the kinds of thing that a look has been given beside its text, and that a link therefore lacks."""
    kinds = {settings.preset.inputs[name].kind for name in settings.inputs}
    found = {
        "your pictures": settings.pictures or kinds - {"array"},
        "the file's arrays": "array" in kinds,
        "the file's masks": settings.strokes,
    }
    return [words for words, is_there in found.items() if is_there]


def _check_inputs(settings: Settings) -> None:
    """Refuse arrays of zeros that would be made here, before any plan says how much room they take."""
    numbers = sum(math.prod(each.shape or ()) for each in settings.preset.inputs.values())
    if 4 * numbers > page_limits.MAX_MEMORY // 8:
        raise InputError("this is too heavy for a browser: its inputs are too large")


def _picture_layers(inputs: Mapping[str, Input]) -> dict[str, str]:
    """The input of each layer that shows a picture, and the name of its file."""
    return {name: PurePath(each.file or "").name for name, each in inputs.items() if each.kind == "sprite"}


def _missing(preset: Preset) -> list[str]:
    named = (each for each in preset.inputs.values() if each.file)
    return [
        f"The studio reads no folder, so it lacks {each.file}" + ": drop it here" * (each.kind == "sprite")
        for each in named
        if each.name not in preset.given or each.kind == "font"
    ]


def _preset(settings: Settings, title: str | None) -> str:
    """The text with its settings written in. It still names its files, which the window will look for."""
    inputs = settings.preset.inputs
    files = {name: each.file for name, each in inputs.items() if each.file}
    document: Any = tomlkit.parse(overrides.as_preset(settings, title, files))
    for name, table in document.get("inputs", {}).items():
        if name in files and inputs[name].key:
            table["key"] = inputs[name].key
    return tomlkit.dumps(document)


def _layered(request: Request, saved: State | None) -> dict[str, Any]:
    """The text with a layer on top. A lone loop first has its settings `written` in, to take them along."""
    text, file = request["text"], _file(request)
    settings = _Chosen(request, saved).settings
    is_lone = not isinstance(settings.preset, Stack)
    if is_lone and (written := _preset(settings, None)) != settings.preset.text:
        text = written
    found = {"written": text, "text": page_layers.with_layer(text, file, presets.find(request["layer"]))}
    return found | {"layer": page_layers.BOTTOM} if is_lone else found


def _page(request: Request, saved: State | None, still: bytes) -> str:
    """A small page that starts from step 0, as `--plain` gives. It holds no picture of the user's."""
    if saved:
        kinds = {name: each.kind for name, each in saved.preset.inputs.items()}
        arrays = {name: each for name, each in saved.inputs.items() if kinds[name] == "array"}
        saved = replace(saved, inputs=arrays, pictures={})
    chosen = _Chosen({**request, "pictures": {}}, saved)
    settings = chosen.settings
    data, held = page_data.describe(settings, chosen.masks(), 0, {}, [])
    return document.document(
        page_preset.words(settings.preset),
        page_preset.maths(settings),
        page_preset.listing(settings, [each["name"] for each in data["params"]]),
        {},
        data,
        list(map(document.packed, held)),
        still,
    )


@lru_cache(maxsize=1)
def _saved_state(frame: bytes) -> State:
    from playground.formats import stills

    with TemporaryDirectory() as folder:
        (path := Path(folder) / "frame.png").write_bytes(frame)
        try:
            state = stills.read_state(path)
        except PlaygroundError as error:
            raise InputError(str(error).replace(str(path), "the picture")) from None
    if not state:
        raise InputError("the picture is not a saved frame")
    return state


@lru_cache(maxsize=1)
def _page_state(archive: bytes) -> State:
    from playground.export import page_archive

    return page_archive.read(archive)


def _inputs_from(saved: State | None, text: str, file: str, shape: Shape | None = None) -> dict[str, Any]:
    """Pick the input values of a saved frame that an edited text can still use.

    The text must declare an input of that name and kind. For a photo, the grid's size must also be the same.
    """
    if not saved:
        return {}
    ours, theirs = read_outline(text, file), read_outline(saved.preset_text, saved.preset_file)
    same_size = saved.shape == (shape or _shape_of(text, file))
    return {
        name: values
        for name, values in saved.inputs.items()
        if name in ours.inputs and not isinstance(values, Frame)
        if (kind := ours.inputs[name].kind) == theirs.inputs[name].kind
        if kind in ("array", "sprite") or (kind == "picture" and same_size)
    }


def _shape_of(text: str, file: str) -> Shape:
    """A text's size, found without reading its code, which may need the inputs."""
    outline = read_outline(text, file)
    with outline.at("size"):
        if "size" in outline.top:
            return parse_size(outline.top["size"])
    loops = (each.outline.document for each in outline.layers if "preset" in each.table)
    return next((_shape_of(each.text, each.name) for each in loops), DEFAULT_SHAPE)


def _text_of(saved: State) -> dict[str, Any]:
    """A saved frame's preset, with its settings written in."""
    inputs = _inputs_from(saved, saved.preset_text, saved.preset_file, saved.shape)
    settings = Settings.of(replace(saved, inputs=inputs, live=None))
    lost = [name for name in saved.inputs if name not in inputs]
    return {
        "name": re.sub(r"[^\w-]", "-", settings.preset.name),
        "text": overrides.as_preset(settings, settings.preset.title),
        "notes": [f"The studio cannot read this frame's {name}" for name in lost],
    }
