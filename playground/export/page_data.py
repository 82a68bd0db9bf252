"""Describes a look to the web page's runtime: its controls, and its plans for every set of choices."""

import itertools
import math
from collections.abc import Mapping, Sequence
from dataclasses import asdict
from typing import Any, NamedTuple

import numpy as np

from playground.analysis import grid_axes, lines, view_labels
from playground.analysis.analyser import Analyser, profiles
from playground.core.ir import palettes
from playground.core.ir.graph import Node, leaves, param, stored
from playground.core.ir.ops import Op
from playground.core.ir.params import Param
from playground.core.ir.system import Field, View
from playground.core.language import views
from playground.core.language.legends import FREQUENCY_UNIT, Legend, NoteValue
from playground.core.language.preset import Preset
from playground.core.reading import Stack
from playground.core.transforms import painting, plots
from playground.engine import commands
from playground.engine.arrays import host_arrays, split_channels, start_from_picture
from playground.engine.settings import Settings
from playground.errors import InputError, warn_once
from playground.export.page_plans import Plans
from playground.web import document

MAX_COMBINATIONS = 32  # of options: each has plans of its own
SPECTRUM = "spectrum"
_SWATCHES = 16


class StudioOptions(NamedTuple):
    """What the studio asks for: the plans of the present options alone, as it can compile any others."""

    plans: Plans
    has_photo: bool
    shown: tuple[View, Legend] | None  # one more view, of a temporary
    is_labelled: bool  # whether the views are as in a saved figure, with a colour bar if they can have one


def describe(
    settings: Settings,
    masks: Mapping[str, np.ndarray],
    step: int,
    fields: Mapping[str, Any],
    asked: Sequence[str],
    studio: StudioOptions | None = None,
) -> tuple[dict[str, Any], list[bytes]]:
    """The data of `Page` in web/types.d.ts, and the arrays that it names. Other fields are at their start.

    It opens on the first view `asked` for, and has any field or spectrum that is among them.
    """
    preset, plans = settings.preset, studio.plans if studio else Plans(settings.shape)
    free = [] if studio else _free_choices(settings)
    variants, used, read_by_bindings = {}, set[Node](), set[Node]()
    for has_photo in [studio.has_photo] if studio else [False, True][: 1 + bool(preset.picture_input)]:
        base = _with_photo(settings, has_photo)
        for options in itertools.product(*(range(len(preset.params[name].options)) for name in free)):
            chosen = base.after(commands.SetParams(dict(zip(free, options, strict=True))))
            variant = _VariantPlans(chosen, plans, studio)
            variants[",".join(map(str, (int(has_photo), *options)))] = variant.data(masks, asked)
            used |= variant.leaves
            read_by_bindings |= variant.read_by_bindings

    arrays = {node: cells() for node, (_, cells) in host_arrays(settings, masks).items() if node in used}
    for name in settings.pictures:
        field = settings.field(name)
        start = split_channels(field, start_from_picture(settings, field))
        arrays |= zip(map(_start_of, field.channels), start, strict=True)
    for name, values in fields.items():
        field = settings.field(name)
        arrays |= zip(field.channels, split_channels(field, np.asarray(values)), strict=True)
    places = {
        node.attr: plans.arrays[
            np.broadcast_to(values, node.shape(settings.shape)).astype(node.dtype).tobytes()
        ]
        for node, values in arrays.items()
    }

    numbers = (
        settings.numbers
        | Analyser().controls
        | {plots.SPAN.attr: plots.HISTORY_SPAN, plots.LEFT.attr: 0, plots.ACROSS.attr: 1}
    )
    read = {node.attr for node in used if node.op is Op.PARAM}
    sliders = [
        each for name, each in preset.sliders.items() if studio or name in preset.params or name in read
    ]
    idle = {name for name in settings.bindings if param(name) not in read_by_bindings}
    fixed = idle if studio else idle | settings.choices.keys() - free
    data = {
        "name": preset.name,
        "grid": settings.shape,
        "picture": plots.picture_shape(settings.shape),
        "line": {"stride": plots.history_stride(preset.speed), "rows": plots.HISTORY_ROWS}
        if settings.is_line
        else None,
        "seed": divmod(settings.seed, 2**32)[::-1],
        "step": step,
        "speed": settings.speed,
        "overview": bool(preset.formula) or len(asked) > 1,
        "view": asked[0] if asked else settings.main_view,
        "params": [_control(each, settings, each.name in fixed) for each in sliders],
        "numbers": {name: numbers[name] for name in sorted(read & numbers.keys())},
        "signals": sorted(settings.used_signals),
        "camera": [node.attr for node in preset.inputs[name].colours]
        if (name := preset.picture_input or "")
        else [],
        "photo": _with_photo(settings, False) is not settings,
        "photoField": "" if preset.picture_input else _photo_field(settings),
        "choices": free,
        "variants": variants,
        "arrays": places,
        "display": document.source("display.wgsl"),
    }
    if not studio:
        from playground.export import page_archive  # here, so that the studio starts without it

        if archive := page_archive.write(settings, used):
            data["archive"] = plans.arrays[archive]
    return data | plans.data(), list(plans.arrays)


def _free_choices(settings: Settings) -> list[str]:
    """The choices that the page can change: as many as fit, in the preset's order."""
    counts: dict[str, int] = {}
    for name in settings.choices:
        if name.endswith(".blend"):  # a layer's: each of its dozen options would be another whole stack
            continue
        count = len(settings.preset.params[name].options)
        if count * math.prod(counts.values()) <= MAX_COMBINATIONS:
            counts[name] = count
        else:
            warn_once(f"A page holds {MAX_COMBINATIONS} combinations of options, so {name} is fixed on it")
    return list(counts)


def _with_photo(settings: Settings, has_photo: bool) -> Settings:
    """The settings with a photo or without one, as `has(photo)` makes them two presets."""
    name = settings.preset.picture_input
    if not name or has_photo == (name in settings.inputs):
        return settings
    if has_photo:
        return settings.after(commands.SetInput(name, np.zeros((*settings.shape, 3), np.float32)))
    try:
        return settings.after(commands.SetInput(name, None))
    except InputError:  # it cannot do without its photo, which a reader's own can only cover
        return settings


def _photo_field(settings: Settings) -> str:
    """The field that a reader's photo replaces in a lesson: the first, if no step changes it."""
    preset = settings.preset
    field = next(iter(preset.fields.values()))
    is_kept = all(preset.updates.get(channel, channel) is channel for channel in field.channels)
    is_picture = len(field.channels) in (1, 3) and not field.value.type.complex
    bottom = next(iter(preset.layers.values())).layer.system if isinstance(preset, Stack) else preset
    is_lesson = isinstance(bottom, Preset) and bottom.formula
    return field.name if is_lesson and is_kept and is_picture and not settings.is_line else ""


def _control(slider: Param, settings: Settings, fixed: bool) -> dict[str, Any]:
    name = slider.name
    value = settings.params[name] if name in settings.params else settings.numbers[name]
    return asdict(slider) | {"value": value, "follows": settings.bindings.get(name), "fixed": fixed}


def _start_of(channel: Node) -> Node:
    """The array of a field that starts from a picture."""
    return stored(f"start of {channel.attr}", channel.type)


class _VariantPlans:
    """The plans of one set of choices."""

    def __init__(self, settings: Settings, plans: Plans, studio: StudioOptions | None) -> None:
        self._settings, self._plans, self._studio = settings, plans, studio
        self.leaves: set[Node] = set()
        self.read_by_bindings = set(leaves(settings.variant.lowered_bindings.values()))

    def _plan(self, roots: Sequence[Node], *, once: bool = False) -> int:
        variant = self._settings.variant
        return self._add((variant.start_system if once else variant.system()).rewritten(roots), once=once)

    def _add(
        self, lowered: Sequence[Node], fields: tuple[Node, ...] | None = None, *, once: bool = False
    ) -> int:
        self.leaves.update(leaves(lowered))
        return self._plans.add(lowered, fields, once=once)

    def data(self, masks: Mapping[str, np.ndarray], asked: Sequence[str]) -> dict[str, Any]:
        settings, preset = self._settings, self._settings.preset
        updates = settings.updates(masks)
        names = dict.fromkeys([*(asked if len(asked) > 1 else ()), *preset.views, *asked])
        shown = list(map(self._view, names))
        if not any(SPECTRUM in each["name"] or each["zoom"] for each in shown):  # a lesson shows its own
            shown.append(self._spectrum())
        if self._studio and self._studio.shown:
            view, legend = self._studio.shown
            shown.append(self._picture(view.name, view, legend, None))
        return {
            "loop": self._add(list(updates.values()), tuple(updates)) if updates else None,
            "fields": list(map(self._field, preset.fields.values())),
            "views": shown,
        }

    def _field(self, field: Field) -> dict[str, Any]:
        starts = (
            list(map(_start_of, field.channels)) if field.name in self._settings.pictures else field.starts
        )
        return {
            "name": field.name,
            "channels": [channel.attr for channel in field.channels],
            "complex": field.value.type.complex,
            "colour": field.is_colour,
            "range": sorted(field.range or ((0, 1) if len(field.channels) >= 3 else views.DEFAULT_RANGE)),
            "start": self._plan(starts, once=True),
            "brush": self._plan(painting.brushed(field), once=True),
        }

    def _field_under(self, view: str) -> Field:
        """The field that a brush on this view paints."""
        fields, own = self._settings.preset.fields, self._settings.preset.views
        key = own[view].key if self._settings.is_line and view in own else None
        return fields.get(view) or (fields.get(key.quantity) if key else None) or next(iter(fields.values()))

    def _view(self, name: str) -> dict[str, Any]:
        preset = self._settings.preset
        if name in preset.views:
            view = self._settings.view(name)
        elif plain := preset.fields.get(name):
            view = views.default_view(name, plain.value, plain.range, views.DEFAULT_COLORS[0])
        else:
            return self._spectrum()
        legend = preset.legends.get(name, Legend())
        if self._studio and self._studio.is_labelled and name in preset.views and not self._settings.is_line:
            view, _, legend, _ = view_labels.of_view(self._settings, name)
        is_derived = self._settings.is_line and plots.derived_quantity(
            self._settings.plot(view), preset.fields
        )
        # Either is no picture of the field.
        apart = (legend.axes or is_derived) and "mouse_down" not in self._settings.used_signals
        return self._picture(name, view, legend, None if apart else self._field_under(name).name)

    def _picture(self, name: str, view: View, legend: Legend, field: str | None) -> dict[str, Any]:
        about = {"name": name, "field": field, "live": False}
        if self._settings.is_line:
            return about | self._plot(self._settings.plot(view), legend)
        settings, own = self._settings, legend
        if field and name in settings.preset.legends:
            legend = grid_axes.with_space(settings, legend)
        written = self._legend(grid_axes.with_wavenumbers(settings, legend), view, self._stretch(own, legend))
        return about | {"plan": self._plan([view.pixels])} | written

    def _stretch(self, own: Legend, legend: Legend) -> Node | None:
        """What the axes are multiplied by, as a slider changes the domain's length."""
        length = self._settings.preset.units.length
        if not (legend.axes and length and (now := grid_axes.measure(self._settings, length))):
            return None
        is_spectrum = own.axes and own.axes.unit == FREQUENCY_UNIT
        return now / length if is_spectrum else None if own.axes else length / now

    def _plot(self, plot: plots.Plot, own: Legend) -> dict[str, Any]:
        """A line's picture, the plans that fill its tables, and its legend."""
        settings, cells, channels = self._settings, self._settings.shape[1], range(len(plot.channels))
        skip = plots.cells_to_a_point(cells, plots.SHAPE[1])
        pixels = plots.picture(plot, cells, plots.SHAPE, skip).pixels
        self.leaves.update(leaves([pixels]))
        tables = {
            "points": self._plan(plots.points(plot, skip)),
            "curves": [plots.curve_table(plot, each, cells).attr for each in channels],
            "levels": None if plot.part == "curve" else self._plan(plot.channels),
            "histories": [plots.history_table(plot, each, cells).attr for each in channels],
            "pen": plots.pen_scale(plot, self._field_under(plot.name)),
        }
        legend = lines.legend(settings, plot, own)
        written = self._legend(grid_axes.with_wavenumbers(settings, legend), plot, self._stretch(own, legend))
        return {"plan": self._plans.add_picture(pixels, plots.SHAPE), "plot": tables} | written

    def _spectrum(self) -> dict[str, Any]:
        analyser, value = Analyser(), self._field_under(self._settings.main_view).signal
        if self._settings.is_line:
            return self._picture(SPECTRUM, lines.spectrum(value), lines.spectrum_legend(value), None)
        view, light = analyser.view(value), profiles(analyser.for_brightness, value)[:2]
        plan = self._plan([view.pixels, *light])
        legend = grid_axes.with_wavenumbers(self._settings, analyser.legend)
        written = self._legend(legend, view, self._stretch(analyser.legend, legend))
        return {"name": SPECTRUM, "plan": plan, "field": None, "live": True} | written

    def _legend(self, legend: Legend, view: View, stretch: Node | None = None) -> dict[str, Any]:
        """A view's axes, colour bar and notes, with a plan for their figures. `stretch` scales the axes."""
        nodes = list(dict.fromkeys([*legend.nodes, *([stretch] if stretch else [])]))

        def part(each: str | NoteValue) -> object:
            return (
                each if isinstance(each, str) else {"figure": nodes.index(each.node), "options": each.options}
            )

        notes = [
            {
                "parts": list(map(part, note.parts)),
                "when": None if note.when is None else nodes.index(note.when),
            }
            for note in legend.notes
        ]
        bar = None
        if legend.bar and len(view.channels) == 1:  # a finish mixes colours that the bar does not hold
            swatches = np.rint(255 * palettes.palette(view.colors, _SWATCHES)[:, :3]).astype(np.uint8)
            bar = legend.bar._asdict() | {"colours": [f"#{each.tobytes().hex()}" for each in swatches]}
        figures = self._plan(nodes) if nodes else None
        found = {"figures": figures, "axes": legend.axes, "bar": bar, "notes": notes, "zoom": legend.zoom}
        return found | {"stretch": nodes.index(stretch)} if stretch else found
