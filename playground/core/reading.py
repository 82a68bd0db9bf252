"""Reads any preset's text: a loop, or a stack of layers, which is composed into one system."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import lru_cache
from typing import Any

from playground.core.ir import vectors
from playground.core.ir.graph import Node, as_field, as_node, leaves
from playground.core.ir.inputs import PICTURE, Signature
from playground.core.ir.params import Param, checked_seed
from playground.core.ir.system import View
from playground.core.ir.vectors import Operand, Vector
from playground.core.language import rle
from playground.core.language.library import colour
from playground.core.language.outline import MAIN_VIEW, LayerEntry, Outline, read_outline
from playground.core.language.preset import MAX_FIT_STEPS, Fit, Preset
from playground.core.language.reader import Reader, checked_speed
from playground.core.language.source import Snippet
from playground.core.transforms import compose, drawing, finish
from playground.errors import InputError, UnknownNameError

_BLEND_HELP = "How the layer is mixed with what lies below it"


@dataclass(frozen=True, eq=False, kw_only=True)
class Stack(Preset):
    """A preset that is made of others. Their names are its own, as in `water.coupling`."""

    layers: Mapping[str, compose.PlacedLayer]

    def binding(
        self, name: str, text: str | Snippet, others: Mapping[str, Any] | None = None
    ) -> dict[Node, Node]:
        """Read a binding. That of a layer's own parameter has the layer's names and time, and the others'."""
        first, _, rest = name.partition(".")
        placed = self.layers.get(first)
        if not (placed and name in self.params and rest in placed.layer.system.params):
            return super().binding(name, text, others)
        own = placed.layer.system
        assert isinstance(own, Preset)
        outside = {name: each.operand for name, each in self.params.items()}
        outside |= {name: each.value for name, each in self.fields.items()}
        found = own.binding(rest, text, outside)
        return dict(zip(placed.adopted(list(found)), placed.adopted(list(found.values())), strict=True))

    def _read_in_layer(self, source: Snippet, layer: str) -> Operand:
        if not layer:
            return super()._read_in_layer(source, layer)
        first, _, rest = layer.partition(".")
        own = self.layers[first].layer.system
        assert isinstance(own, Preset)
        (value,) = self.layers[first].operands({"": own._read_in_layer(source, rest)}).values()
        return value


def read_preset(text: str, file: str = "preset", inputs: Mapping[str, Any] | None = None) -> Preset:
    """Read and check a preset. `file` names it, in messages too. Only the shapes of the `inputs` matter."""
    outline, given = read_outline(text, file), inputs or {}
    for name in given.keys() - outline.inputs.keys():
        raise UnknownNameError("input", name, outline.inputs)
    return _read(outline, tuple(each.signature(given.get(name)) for name, each in outline.inputs.items()))


@lru_cache(maxsize=128)
def _read(outline: Outline, signatures: tuple[Signature | None, ...]) -> Preset:
    given = dict(zip(outline.inputs, signatures, strict=True))
    if outline.layers:
        return _StackReader(outline, given).preset()
    with rle.shared_cell_limit():
        return Reader(outline, given).preset()


class _StackReader(Reader):
    """Reads each layer as the preset that it is, and then the stack's own views, measures and finish."""

    def preset(self) -> Preset:
        outline, entries = self.outline, self.outline.layers
        layers, own = [self._layer(entry) for entry in entries], list[Preset]()
        with outline.at("layers"):
            placed = compose.place(layers)
            system = compose.compose(placed, MAIN_VIEW)
        scope: dict[str, Any] = {name: Vector(view.channels) for name, view in system.views.items()}
        scope |= {name: each.operand for name, each in system.params.items()}
        temporaries: dict[str, Operand] = {}
        bound: dict[str, tuple[str, tuple[str, ...]]] = {}
        for entry, each in zip(entries, placed, strict=True):
            preset = each.layer.system
            assert isinstance(preset, Preset)
            own.append(preset)
            temporaries |= each.operands(preset.temporaries)
            bound |= {each.named(name): (text, entry.path) for name, text in preset.bindings.items()}
            if text := entry.opacity.get("bind", "").strip():
                bound[each.named("opacity")] = text, (*entry.path, "opacity")
        scope = temporaries | scope | {name: each.value for name, each in system.fields.items()}
        views = (
            self._views(outline.top["views"], scope, {}) if outline.top.get("views") else dict(system.views)
        )
        if "views" not in outline.top and any(
            isinstance(each.views[MAIN_VIEW], finish.DitheredView) for each in own
        ):
            views[MAIN_VIEW] = finish.DitheredView(MAIN_VIEW, views[MAIN_VIEW].channels)
        bound |= self._binding_texts()
        stack = Stack(
            **self._heading(
                next((each.shape for each in own if each.fields), own[0].shape),
                compose.stack_speed(layers),
                max(each.dtype for each in own),
            ),
            params=system.params,
            bindings={name: text for name, (text, _) in bound.items()},
            fields=system.fields,
            updates=system.updates,
            temporaries=temporaries,
            views=views,
            measures={**system.measures, **self._measures(outline.top.get("measures", {}), scope)},
            legends=self._legends(views, scope),
            scope=scope,
            warnings=tuple(dict.fromkeys(warning for each in own for warning in each.warnings)),
            positive={
                f"{name} in layer {each.name!r}": each.adopted([node])[0]
                for each, preset in zip(placed, own, strict=True)
                for name, node in preset.positive.items()
            },
            layers={each.name: each for each in placed},
            fit=_layers_fit(placed, compose.stack_speed(layers)),
        )
        self._check_bindings(stack, bound)
        return self._with_fit(stack)

    def _layer(self, entry: LayerEntry) -> compose.Layer:
        at, alpha = self.outline.at, None
        if "preset" in entry.table:
            signatures = (
                PICTURE if name == entry.fed_input else self.signatures[f"{entry.name}.{name}"]
                for name in entry.outline.inputs
            )
            preset = _read(entry.outline, tuple(signatures))
        else:
            preset, alpha = self._drawn(entry)
        with at(*entry.path):
            names = {*preset.params, *preset.fields, *preset.inputs}
            if taken := next((name for name in ("blend", "opacity") if name in names), None):
                raise InputError(
                    f"layer {entry.name!r} has its own {taken}, and {entry.outline.document.name} "
                    f"uses the name {taken!r} too; rename that one"
                )
            preset = _with_picture(_overridden(preset, entry))
            speed = None if alpha else checked_speed(entry.table.get("speed", preset.speed))
            seed = checked_seed(entry.table.get("seed", preset.seed))
            blend = Param(
                "blend",
                0,
                0,
                len(colour.BLEND_MODES) - 1,
                1,
                _BLEND_HELP,
                tuple(colour.BLEND_MODES),
                "choice",
            )
            opacity = Param("opacity", 1.0, help="How much of the layer shows")
        with at(*entry.path, "blend"):
            blend = replace(blend, value=blend.checked(entry.table.get("blend", "normal")))
        with at(*entry.path, "opacity"):
            opacity = replace(opacity, value=opacity.checked(entry.opacity["value"]))
        return compose.Layer(entry.name, preset, speed, seed, entry.fed_input, blend, opacity, alpha)

    def _drawn(self, entry: LayerEntry) -> tuple[Preset, Node]:
        """A picture or text as a preset that takes no steps, and its alpha."""
        ((name, declared),) = entry.inputs.items()
        preset, own, given = _read(entry.outline, ()), name.partition(".")[2], self.signatures[name]
        if declared.kind == "font":
            found = drawing.text(own, vectors.channels(preset.params["color"].operand))
        elif given:
            found = drawing.picture(own, (given.shape[0], given.shape[1]))
        else:
            found = drawing.Drawing((as_field(as_node(0)),) * 3, as_node(0))
        views, inputs = {MAIN_VIEW: View(MAIN_VIEW, found.colour)}, {own: replace(declared, name=own)}
        scope = {each.name: each.operand for each in preset.params.values()}
        layers = self.outline.layers
        is_only_field = entry is layers[0] and not any("preset" in each.table for each in layers)
        fields = preset.fields if is_only_field else {}  # every system has one
        return replace(preset, fields=fields, views=views, inputs=inputs, scope=scope), found.alpha


def _layers_fit(layers: Sequence[compose.PlacedLayer], speed: float) -> Fit | None:
    """The `[fit]` of the topmost layer that has one, in the stack's names and steps.

    One that learns a picture which is now fed from below is passed over.
    """
    for placed in reversed(layers):
        layer = placed.layer
        assert isinstance(layer.system, Preset)
        if (fit := layer.system.fit) and layer.fed_input not in fit.learn:
            return replace(
                fit,
                learn=tuple(map(placed.named, fit.learn)),
                steps=min(math.ceil(fit.steps * speed / (layer.speed or speed)), MAX_FIT_STEPS),
                layer=placed.named(fit.layer).rstrip("."),
            )
    return None


def _overridden(preset: Preset, entry: LayerEntry) -> Preset:
    """A layer's preset, with the values and bindings that the stack gives its sliders."""
    params, controls, bindings = dict(preset.params), dict(preset.finish), dict(preset.bindings)
    for kind, sliders, prefix, given in (
        ("parameter", params, "", entry.params),
        ("finish control", controls, "finish.", entry.finish),
    ):
        for name, table in given.items():
            if name not in sliders:
                raise UnknownNameError(kind, name, sliders)
            sliders[name] = replace(sliders[name], value=sliders[name].checked(table["value"]))
            if "bind" in table:
                bindings[prefix + name] = table["bind"].strip()
    bindings = {name: text for name, text in bindings.items() if text}
    return replace(preset, params=params, finish=controls, bindings=bindings)


def _with_picture(preset: Preset) -> Preset:
    """A preset whose one view is its main one as it is seen. The controls of its finish become parameters."""
    moving = [name for name in preset.finish if f"finish.{name}" in preset.bindings]
    stages = finish.stages({name: each.value for name, each in preset.finish.items()}, moving)
    view = next(iter(preset.views.values()))
    seen = finish.finished(view, stages)
    kind = finish.DitheredView if isinstance(seen, finish.DitheredView) else View
    picture = kind(MAIN_VIEW, finish.as_rgb(seen))
    read = {node.attr for node in leaves(picture.channels)}
    params = {name: each for name, each in preset.sliders.items() if name in preset.params or name in read}
    bindings = {name: text for name, text in preset.bindings.items() if name in params}
    return replace(preset, params=params, bindings=bindings, views={MAIN_VIEW: picture})
