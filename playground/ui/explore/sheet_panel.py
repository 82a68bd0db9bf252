"""The side panel beside a contact sheet: its controls, its keys, and the values of one member."""

from functools import partial

import dearpygui.dearpygui as dpg

from playground.analysis.sheets.family import SPREAD
from playground.core.language.params import Param, Setting
from playground.ui import theme
from playground.ui.explore.browsing import Browsing
from playground.ui.explore.sheet_marks import value_text, write
from playground.ui.feature import Context
from playground.ui.geometry import Box
from playground.ui.modes import Mode
from playground.ui.widgets import INSET, PANEL_WIDTH, ROW, stacked

_TITLE = "Contact sheet"
_HALF = (PANEL_WIDTH - 4) / 2
_KEY_COLUMN = 112


class SheetPanel:
    """Adds itself to the open container."""

    def __init__(self, context: Context, browsing: Browsing) -> None:
        self._ui, self._actions, self._browsing = context.ui, context.actions, browsing
        ui, half = context.ui, context.ui.px(_HALF)
        with dpg.group(horizontal=True):
            ui.text(_TITLE, font=ui.theme.title)
            dpg.add_spacer(width=ui.px(PANEL_WIDTH - 38) - int(ui.width_of(_TITLE, ui.theme.title)))
            context.close_button(Mode.SHEET)
        hint = self._actions.hint("Mutations of the present look, or a map of two parameters", "sheet.map")
        with dpg.group(horizontal=True):
            ui.button(
                "Mutations",
                partial(browsing.show_map, False),
                on=lambda: not self._is_map(),
                hint=hint,
                width=half,
            )
            ui.button("Map", partial(browsing.show_map, True), on=self._is_map, hint=hint, width=half)
        ui.rebuilt(self._is_map, lambda: self._axes() if self._is_map() else self._variation())
        with dpg.group(horizontal=True):
            ui.button(
                self._breeding, browsing.breed, name="breed", on=lambda: bool(browsing.chosen), width=half
            )
            back = ui.button("Back", browsing.go_back, name="sheet back", width=half)
        ui.watch(back, browsing.can_go_back, lambda enabled: dpg.configure_item(back, enabled=enabled))
        ui.rebuilt(self._is_map, self._keys)
        ui.rebuilt(self._pointed, self._values)

    def _is_map(self) -> bool:
        return self._browsing.axes is not None

    def _breeding(self) -> str:
        if self._is_map():
            return "Close in"
        return f"Breed from {len(chosen)}" if (chosen := self._browsing.chosen) else "Mutate again"

    def _variation(self) -> None:
        source = self._browsing.source
        self._ui.slider(
            "variation", lambda: source.spread, lambda spread: setattr(source, "spread", min(abs(spread), 1)),
            0.01, 0.5, log=True, default=SPREAD,
            hint="How far the next generation strays, as a share of each slider",
        )  # fmt: skip
        self._ui.text(self._generation, theme.DIM, indent=self._ui.px(INSET))

    def _generation(self) -> str:
        if not (status := self._browsing.status) or status.is_map:
            return ""
        return f"Generation {status.generation}" + f"  ·  {status.replaced} replaced" * bool(status.replaced)

    def _axes(self) -> None:
        browsing = self._browsing
        for index, label in enumerate(("across", "up")):
            self._ui.choice(
                label, lambda: list(browsing.sliders), partial(browsing.axis, index),
                partial(browsing.set_axis, index),
                hint=self._actions.hint("The parameter on this axis", f"sheet.{label}"),
            )  # fmt: skip

    def _keys(self) -> None:
        ui, key = self._ui, self._actions.key
        rows = {
            f"Click, {key('sheet.adopt')}": "Adopt a look",
            f"Right click, {key('sheet.choose')}": "Choose several",
            key("sheet.breed"): "Close in on them" if self._is_map() else "Breed from them",
            key("sheet.back"): "Go back",
        }
        dpg.add_spacer(height=ui.px(4))
        with dpg.group(indent=ui.px(INSET)) as group:
            for keys, meaning in rows.items():
                with stacked():
                    ui.text(keys, theme.FAINT, ui.theme.small)
                    ui.text(meaning, theme.DIM, ui.theme.small, indent=ui.px(_KEY_COLUMN))
        dpg.bind_item_theme(group, ui.theme.style({"FramePadding": (0, 0), "ItemSpacing": (0, 3)}))

    def _pointed(self) -> object:
        status, member = self._browsing.status, self._browsing.cursor
        return status and member is not None and (member, status.looks[member], status.looks[0])

    def _values(self) -> None:
        status, member = self._browsing.status, self._browsing.cursor
        if status and member is not None:
            self._ui.heading(f"Look {member + 1}")
            parent = status.looks[member if status.is_map else 0]
            for name, value in status.looks[member].items():
                with dpg.drawlist(self._ui.px(PANEL_WIDTH), self._ui.px(ROW), user_data=f"member.{name}"):
                    self._bar(status.params[name], value, parent[name])

    def _bar(self, param: Param, value: Setting, inherited: Setting) -> None:
        """Like its slider, with the way that it has come from the first parent's value lit."""
        ui, px = self._ui, self._ui.px
        bar = Box(0, 0, px(PANEL_WIDTH), px(ROW))
        _fill(bar, theme.RAISED, px(5))
        if param.kind == "colour":
            swatch = Box(bar.width / 2, px(5), px(32), px(ROW - 10))
            _fill(swatch, tuple(round(255 * min(part, 1)) for part in value), px(3))
        elif param.kind == "number":
            was, now = (bar.width * _share(param, each) for each in (inherited, value))
            _fill(bar._replace(width=now), theme.FILLED, px(5))
            _fill(Box(min(was, now), bar.height - px(3), abs(now - was), px(3)), theme.ACCENT, 0)
        name = ui.fitted(param.name.replace("_", " "), 0.45 * bar.width)
        write(ui, name, (px(INSET), bar.height / 2), theme.TEXT, (0, 0.5))
        write(ui, value_text(param, value), (bar.width - px(INSET), bar.height / 2), theme.DIM, (1, 0.5))


def _fill(box: Box, color: theme.Color, rounding: int) -> None:
    if box.width >= 1:
        dpg.draw_rectangle(box.start, box.end, color=theme.CLEAR, fill=color, rounding=rounding)


def _share(param: Param, value: float) -> float:
    return min(max((value - param.min) / (param.max - param.min), 0), 1)
