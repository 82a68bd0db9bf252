"""The list of layers, with its keys and the selected layer's own controls."""

from collections.abc import Callable
from functools import partial

import dearpygui.dearpygui as dpg
import numpy as np

from playground.display.interfaces import on_host
from playground.ui import icons, theme
from playground.ui.feature import Feature, WindowContext
from playground.ui.features.parameters import add_control
from playground.ui.pickers import add_switch
from playground.ui.theme import Item
from playground.ui.widgets import INSET, PANEL_WIDTH, close_popup, inside, legible, stacked
from playground.workspace import layer_pictures
from playground.workspace.actions import Action
from playground.workspace.layers import FONT_SUFFIXES, LAYER_SUFFIXES, PICTURE_SUFFIXES
from playground.workspace.opening import FileQuestion
from playground.workspace.selection import LookLayer

_ROW, _THUMBNAIL, _EYE = 32, (42, 26), 30
_BUTTON, _HALF = 28, (PANEL_WIDTH - 4) / 2
_WORDS = (420, 84)  # the size of the box


def add_layer_choice(context: WindowContext) -> None:
    """Add a list to select a layer from, to a panel that takes the place of the usual one."""
    layers = context.workspace.layers
    context.ui.made_when(
        lambda: layers.are_several,
        lambda: context.ui.choice(
            "layer", lambda: list(layers.all)[::-1], lambda: layers.layer.name, layers.select
        ),
    )


class LayerList(Feature):
    def __init__(self, context: WindowContext) -> None:
        super().__init__(context)
        self._layers = self.workspace.layers
        self._textures: list[Item] = []  # one for each row, from the bottom up
        self._drawn: object = None
        self._section: Item = 0

    def actions(self) -> list[Action]:
        layers, add_text = self._layers, partial(self._ask_words, "")

        def of_several(name: str, label: str, run: Callable[[], object], key: str) -> Action:
            return Action(
                f"layer.{name}", label, run, key, "Layers",
                enabled=lambda: layers.are_several, divides=name == "above",
            )  # fmt: skip

        return [
            Action("layer.add_text", "Add text…", add_text, "Ctrl+T", "Layers"),
            Action("layer.add_file", "Add a picture or video…", self._ask_file, "Ctrl+O", "Layers"),
            of_several("above", "Select the layer above", partial(self._select, 1), "Ctrl+Up"),
            of_several("below", "Select the layer below", partial(self._select, -1), "Ctrl+Down"),
            of_several("raise", "Move the layer up", partial(layers.move, 1), "Shift+Up"),
            of_several("lower", "Move the layer down", partial(layers.move, -1), "Shift+Down"),
            of_several("blend", "Next blend mode", layers.next_blend, "Ctrl+B"),
            of_several("hide", "Hide or show the layer", self._hide, "Shift+H"),
            of_several("remove", "Remove the layer", layers.remove, "Delete"),
        ]  # fmt: skip

    def _select(self, by: int) -> None:
        self._layers.select(self._layers.neighbour(by) or self.layer.name)
        if not self._is_showing():
            self.notices.toast(f"Layer {self.layer.name}")

    def _hide(self) -> None:
        self._layers.toggle_hidden(self.layer.name)

    def _is_showing(self) -> bool:
        return self._layers.are_several and self.modes.panels and dpg.is_item_visible(self._section)

    def tick(self, seconds: float) -> None:
        status, names = self._layers.pictures(self._is_showing()), list(self._layers.all)
        if status and (drawn := (status, names, len(self._textures))) != self._drawn:
            self._drawn = drawn
            for name, texture in zip(names, self._textures, strict=False):
                pixels = on_host(status.pixels[name]) if name in status.pixels else _blank()
                dpg.set_value(texture, pixels.astype(np.float32).ravel() / 255)

    def panel(self) -> None:
        own = self.ui.rebuilt(lambda: self.layer, self._layer_controls)
        self.ui.shown_when(own, lambda: self._layers.are_several or self.layer.kind != "preset")

    def foot(self) -> None:
        with dpg.group() as self._section:
            self.ui.made_when(lambda: self._layers.are_several, self._list)
        self.ui.shown_when(self._section, lambda: self._layers.are_several)

    def _list(self) -> None:
        ui, actions = self.ui, self.workspace.actions
        dpg.add_spacer(height=ui.px(4))
        buttons = {
            "layer.add": icons.PLUS, "layer.add_text": icons.TYPE, "layer.add_file": icons.IMAGE,
            "layer.raise": icons.ARROW_UP, "layer.lower": icons.ARROW_DOWN, "layer.remove": icons.TRASH_2,
        }  # fmt: skip
        with stacked():
            ui.text("LAYERS", theme.FAINT, ui.theme.caption)
            with dpg.group(horizontal=True, horizontal_spacing=0, indent=ui.px(PANEL_WIDTH - 6 * _BUTTON)):
                for name, icon in buttons.items():
                    hint = actions.hint(actions[name].label, name)
                    ui.button(icon, actions[name].run, name=name, hint=hint, flat=True, width=ui.px(_BUTTON))
        ui.rebuilt(lambda: self._layers.all, self._rows)
        ui.rebuilt(lambda: self.layer, self._mixing_controls)

    def _mixing_controls(self) -> None:
        layer = self.layer
        with dpg.group(horizontal=True):
            for own in () if not layer.entry else ("blend",) if layer.hidden else ("blend", "opacity"):
                with dpg.group():
                    add_control(self.context, self.preset.params[layer.named(own)], own, _HALF)

    def _rows(self) -> None:
        layers = list(self._layers.all.values()) if self._layers.are_several else []
        self._textures += [self.ui.texture(_blank(), changing=True) for _ in layers[len(self._textures) :]]
        for layer, texture in reversed(list(zip(layers, self._textures, strict=False))):
            self._row(layer, texture)

    def _row(self, layer: LookLayer, texture: Item) -> None:
        """Add a layer's row: a button with its thumbnail, name and mixing drawn on it, and its eye."""
        ui, px, name = self.ui, self.ui.px, layer.name
        width, margin = PANEL_WIDTH - _EYE, (_ROW - _THUMBNAIL[1]) / 2
        left = px(margin + _THUMBNAIL[0] + INSET)

        def draw(state: tuple[bool, str]) -> None:
            selected, mixing = state
            dpg.delete_item(face, children_only=True)
            with inside(face):
                corner = px(margin + _THUMBNAIL[0]), px(_ROW - margin)
                shade = (255, 255, 255, 70 if layer.hidden else 255)
                dpg.draw_image(texture, (px(margin), px(margin)), corner, color=shade)
                color = theme.ACCENT if selected else theme.FAINT if layer.hidden else theme.TEXT
                room = px(width - INSET) - left - ui.width_of(mixing, ui.theme.small)
                ui.write(ui.fitted(_title(layer), room - px(6)), (left, px(_ROW / 2)), color, (0, 0.5))
                ui.write(mixing, (px(width - INSET), px(_ROW / 2)), theme.FAINT, (1, 0.5), ui.theme.small)

        with dpg.group(horizontal=True, horizontal_spacing=0):
            with stacked():
                ui.button(
                    "", partial(self._layers.select, name), name=f"layer {name}", hint=layer.preset.about,
                    on=lambda: self.layer.name == name, width=px(width), height=px(_ROW),
                )  # fmt: skip
                face = dpg.add_drawlist(px(width), px(_ROW))
            ui.button(
                icons.EYE_OFF if layer.hidden else icons.EYE, partial(self._layers.toggle_hidden, name),
                name=f"hide {name}", hint=self.workspace.actions.hint("Hide or show", "layer.hide"),
                flat=True, width=px(_EYE), height=px(_ROW),
            )  # fmt: skip
        ui.watch(face, lambda: (self.layer.name == name, self._mixing(layer)), draw)

    def _mixing(self, layer: LookLayer) -> str:
        """A layer's blend and opacity, where they are not the usual ones."""
        params, blend, opacity = self.settings.params, layer.named("blend"), layer.named("opacity")
        if layer.hidden or blend not in params:
            return ""
        mode, share = int(params[blend]), self.snapshot.followed.get(opacity, params[opacity])
        words = [self.preset.params[blend].options[mode].replace("_", " ")] * bool(mode) + [
            f"{share:.0%}"
        ] * (share != 1)
        return "  ".join(words)

    def _layer_controls(self) -> None:
        ui, layer = self.ui, self.layer
        if not layer.entry:
            return
        if layer.preset.picture_input and self._layers.neighbour(-1):
            add_switch(
                ui, "fed from below", lambda: bool(layer.entry and layer.entry.fed_input),
                self._layers.set_fed, hint="Whether its picture is all that lies below it",
            )  # fmt: skip
        if layer.kind == "text":
            words = partial(self._ask_words, layer.entry.table["text"])
            with dpg.group(horizontal=True):
                ui.button(f"{icons.TYPE}  Words…", words, name="words", width=ui.px(_HALF))
                font = legible(layer.entry.table.get("font") or "A TrueType or OpenType file")
                ui.button(
                    f"{icons.FOLDER_OPEN}  Font…",
                    self._ask_other_file,
                    name="font",
                    hint=font,
                    width=ui.px(_HALF),
                )
        elif layer.kind == "picture":
            label = f"{icons.FOLDER_OPEN}  Another picture…"
            ui.button(label, self._ask_other_file, name="another picture", width=ui.px(PANEL_WIDTH))

    def _ask_file(self) -> None:
        self.workspace.opener.ask(FileQuestion("Add a layer", LAYER_SUFFIXES, self._layers.add_file))

    def _ask_other_file(self) -> None:
        title, suffixes = (
            ("font", FONT_SUFFIXES) if self.layer.kind == "text" else ("picture", PICTURE_SUFFIXES)
        )
        self.workspace.opener.ask(FileQuestion(f"Choose a {title}", suffixes, self._layers.set_file))

    def _ask_words(self, words: str) -> None:
        """Open a box for the selected text's `words`, or with none for a new text's."""
        ui, px, stage = self.ui, self.ui.px, self.layout.stage_box

        def typed(_: Item, text: str) -> None:
            def again() -> None:
                if dpg.does_item_exist(box):
                    dpg.focus_item(box)  # it stays, with what was typed

            if text.strip():
                (self._layers.set_words if words else self._layers.add_text)(text, close_popup, again)
            else:
                close_popup()

        self.modes.close(self.modes.overlay)
        corner = max(0, stage.left + (stage.width - px(_WORDS[0] + 28)) / 2), stage.top + px(48)
        with ui.popup(corner, _WORDS[0], _WORDS[1] + 60) as popup:
            box = dpg.add_input_text(
                default_value=words, multiline=True, on_enter=True, ctrl_enter_for_new_line=True,
                width=px(_WORDS[0]), height=px(_WORDS[1]), callback=typed, user_data="layer words",
            )  # fmt: skip
            ui.text(
                "Type the words, and press Enter. Ctrl+Enter starts a new line.", theme.FAINT, ui.theme.small
            )
        dpg.bind_item_font(box, ui.theme.large)
        dpg.bind_item_theme(popup, ui.theme.style(FrameBg=theme.PANEL))
        dpg.focus_item(box)


def _title(layer: LookLayer) -> str:
    return " ".join(layer.entry.table["text"].split()) if layer.entry and layer.kind == "text" else layer.name


def _blank() -> np.ndarray:
    return np.full((*layer_pictures.SHAPE, 4), (*theme.STAGE, 255), np.uint8)
