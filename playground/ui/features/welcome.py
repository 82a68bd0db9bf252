"""What a newcomer is told: three things to try on the first run, and the help."""

from contextlib import suppress
from functools import partial

import dearpygui.dearpygui as dpg

from playground import resources
from playground.ui import icons, theme
from playground.ui.feature import Feature, WindowContext
from playground.ui.widgets import ROW, inside, stacked
from playground.workspace.actions import MENUS, Action
from playground.workspace.modes import Mode

WELCOMED = "welcomed"  # an empty file in the data folder
_THINGS = {"library": "Browse the showpieces", "mutate": "Mutate this look", "editor": "Edit its maths"}
_TEN_KEYS = {
    "preset.direct": "The six modes",
    "library": "Browse every preset",
    "mutate": "Mutate the sliders",
    "pause": "Pause",
    "open": "Feed in a photo or a song",
    "editor": "Edit the maths",
    "undo": "Undo",
    "save_preset": "Save this look",
    "export": "Export a picture or video",
    "palette": "Find anything else",
}
_STRIP = 46
_NARROW, _ROOMY = 620, 800  # widths under which the strip loses words
_COLUMN, _KEY, _GUTTER = 280, 96, 42
_CAP, _CAP_ROW = 76, 40  # a key's width, and its row's height
_MOUSE = {
    "Drag": "Paint into a field",
    "Right": "Paint its low value",
    "Wheel": "Zoom",
    "Middle": "Pan (or Shift and drag)",
}


def _is_first_run() -> bool:
    """Whether the window has never opened before. From now on, it has."""
    marker = resources.data_folder() / WELCOMED
    with suppress(OSError):  # it is there; or it cannot be written, and a welcome would come every time
        marker.parent.mkdir(parents=True, exist_ok=True)
        marker.touch(exist_ok=False)
        return True
    return False


class Welcome(Feature):
    """A strip above the picture. It takes no key, and goes when it is closed or all three are tried."""

    def __init__(self, context: WindowContext) -> None:
        super().__init__(context)
        self._left = set(_THINGS) if _is_first_run() else set()

    def build(self) -> None:
        if not self._left:
            return
        ui, px = self.ui, self.ui.px
        style = ui.theme.style({"WindowPadding": (14, (_STRIP - ROW) / 2)}, ChildBg=theme.PANEL)
        self._dock = dock = self.layout.dock("welcome", "top", _STRIP, self._shows, style=style)
        with inside(dock.tag):
            with dpg.group(horizontal=True, horizontal_spacing=px(8)):
                lead = ui.text("Three things to try  ", theme.ACCENT, ui.theme.strong)
                for name in _THINGS:
                    ui.button(partial(self._label, name), partial(self._try, name), name=f"try {name}")
            close = ui.button(icons.X, self._left.clear, name="close welcome", flat=True, width=px(30))

        def place(width: float) -> None:
            dpg.configure_item(lead, show=width >= px(_ROOMY))
            dpg.set_item_pos(close, [width - px(40), px((_STRIP - ROW) / 2)])

        ui.watch(close, lambda: dock.box.width if dock.box else 0, place)

    def _shows(self) -> bool:
        return bool(self._left) and Mode.EDITOR not in self.modes

    def _label(self, name: str) -> str:
        is_narrow = bool(self._dock.box and self._dock.box.width < self.ui.px(_NARROW))
        words = self.workspace.actions.hint(_THINGS[name].split()[0] if is_narrow else _THINGS[name], name)
        return words if name in self._left else f"{icons.CHECK}  {words}"

    def _try(self, name: str) -> None:
        self._left.discard(name)
        self.workspace.actions[name].run()

    def tick(self, seconds: float) -> None:
        self._left.difference_update([name for name in self._left if self.workspace.actions[name].is_on()])
        if "mutate" in self._left and self.workspace.mutator.can_undo:
            self._left.discard("mutate")


class Help(Feature):
    mode = Mode.HELP

    def __init__(self, context: WindowContext) -> None:
        super().__init__(context)
        self._whole = False

    def actions(self) -> list[Action]:
        return [
            Action("help", "Ten keys to start with", self.toggle, "H", "Help", on=self.is_open),
            Action("help.all", "All the keys", self._show_all, menu="Help"),
            Action("help.more", "On to all the keys", self._show_all, "Enter", enabled=self.is_open),
        ]

    def toggle(self) -> None:
        self._whole = False
        super().toggle()

    def _show_all(self) -> None:
        self._whole = True
        self.modes.open(self.mode)

    def build(self) -> None:
        with inside(self.layout.overlay(self.mode)):
            self.ui.rebuilt(lambda: self.is_open() and (self.layout.stage_box, self._whole), self._fill)

    def _fill(self) -> None:
        if self.is_open() and self._whole:
            with dpg.group() as sheet:
                self._sheet()
            dpg.bind_item_theme(sheet, self.ui.theme.style({"FramePadding": (0, 1), "ItemSpacing": (0, 3)}))
        elif self.is_open():
            self._ten_keys()

    def _ten_keys(self) -> None:
        ui, px, box = self.ui, self.ui.px, self.layout.stage_box
        names = list(_TEN_KEYS)
        columns = [names[:5], names[5:]] if box.width >= px(2 * _COLUMN + _GUTTER + 48) else [names]
        width = len(columns) * px(_COLUMN + _GUTTER) - px(_GUTTER)
        height = px(len(columns[0]) * _CAP_ROW + 170)
        dpg.add_spacer(height=max(0, int(box.height - height) // 2 - px(24)))
        with dpg.group(indent=max(0, int(box.width - width) // 2 - px(24))):
            ui.text("Ten keys to start with", font=ui.theme.title)
            dpg.add_spacer(height=px(12))
            with dpg.group(horizontal=True, xoffset=px(_COLUMN + _GUTTER)):
                for column in columns:
                    with dpg.group():
                        for name in column:
                            self._key_cap(name)
            dpg.add_spacer(height=px(8))
            with dpg.group(horizontal=True):
                hint = self.workspace.actions.hint
                ui.button(hint("All the keys", "help.more"), self._show_all, name="all keys")
                ui.button(hint("Close", "back"), self.toggle, name="close help", flat=True)

    def _key_cap(self, name: str) -> None:
        ui, action = self.ui, self.workspace.actions[name]

        def run() -> None:
            self.modes.close(self.mode)
            action.run()

        with dpg.group(horizontal=True, horizontal_spacing=ui.px(14)):
            key = f"{action.key} – 6" if action.tab else action.key_label
            ui.button(key, run, name=f"key {name}", on=lambda: True, width=ui.px(_CAP))
            ui.text(_TEN_KEYS[name])
        dpg.add_spacer(height=ui.px(_CAP_ROW - ROW - 12))

    def _sheet(self) -> None:
        px = self.ui.px
        groups = {name: [a for a in self.workspace.actions if a.menu == name and a.key] for name in MENUS}
        groups["Mouse"] = [Action(key, label, bool, key) for key, label in _MOUSE.items()]
        room = self.layout.stage_box.width - px(48)
        count = min(3, max(1, int((room + px(_GUTTER)) // px(_COLUMN + _GUTTER))))
        columns: list[list[str]] = [[] for _ in range(count)]
        for name in sorted(filter(groups.get, groups), key=lambda name: -len(groups[name])):
            min(columns, key=lambda names: sum(len(groups[each]) + 2 for each in names)).append(name)
        margin = max(0, int(room + px(_GUTTER) - count * px(_COLUMN + _GUTTER)) // 2)
        with dpg.group(horizontal=True, horizontal_spacing=px(_GUTTER), indent=margin):
            for names in columns:
                with dpg.group():
                    for name in names:
                        self.ui.heading(name)
                        for action in groups[name]:
                            if action.divides and action is not groups[name][0]:
                                dpg.add_spacer(height=px(2))
                            self._row(action)
                        dpg.add_spacer(width=px(_COLUMN), height=px(4))

    def _row(self, action: Action) -> None:
        with stacked():
            self.ui.text(action.key_label, theme.ACCENT)
            label = self.ui.text(
                self.ui.fitted(action.label, self.ui.px(_COLUMN - _KEY)), indent=self.ui.px(_KEY)
            )
            value = self.ui.text("", theme.DIM)
        room = self.ui.px(_COLUMN - _KEY - 10) - self.ui.width_of(action.label)

        def current() -> str:
            return action.value() if action.value else icons.CHECK if action.is_on() else ""

        self.ui.watch(
            value, current, lambda new: self.ui.right_aligned(value, self.ui.fitted(new, room), _COLUMN)
        )
        self.ui.watch(
            label,
            action.enabled,
            lambda on: dpg.configure_item(label, color=theme.TEXT if on else theme.FAINT),
        )
