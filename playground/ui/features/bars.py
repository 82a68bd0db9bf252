"""The top bar, the status bar and the side panel, all made from what the other features declare."""

import math
from collections.abc import Callable
from functools import partial
from typing import Any

import dearpygui.dearpygui as dpg

from playground.ui import icons, theme
from playground.ui.feature import Feature, WindowContext
from playground.ui.theme import Item
from playground.ui.widgets import PANEL_WIDTH, ROW, inside
from playground.workspace.actions import MENUS, Action
from playground.workspace.modes import IN_THE_SIDE_PANEL

_TOP_HEIGHT = 42
_MENUS_WIDTH = 386
_BUTTON, _WORD, _GAP, _BETWEEN = 28, 64, 2, 12
_SYMBOLS = {"pause": icons.PAUSE, "reset": icons.ROTATE_CCW, "mutate": icons.DICES}
_WORDS = {"library": "Browse", "editor": "Edit", "save_preset": "Save", "export": "Export"}
# Actions that few need from a menu, by the starts of their names. The palette and the help list them.
UNLISTED = (
    "filter.", "coupling.", "rotation.", "noise", "preset.", "next_layout", "zoom_", "step_back", "latest",
    "undo_cut", "undo_mutation", "undo_keys", "sound.restart", "tap.forget", "master.", "drop_cue",
    "projector.move", "find_pattern", "make_loop", "save_picture", "next_scene", "previous_scene", "back",
)  # fmt: skip
_STATUS_HEIGHT = 26
_COUNTED_OVER = 0.5  # seconds
_SEPARATOR = "   ·   "
WIDTH = PANEL_WIDTH + 28
SPACING = 4
_PADDING, _RULE, _FOOT_SHARE, _LAYERS_SHARE = 6, 10, 0.48, 0.6

Cluster = tuple[Item, int]  # some buttons, and their width with the space after them


class TopBar(Feature):
    """The menus, the modes as tabs, and a few buttons."""

    def build(self) -> None:
        self._dock = self.layout.dock("top bar", "top", _TOP_HEIGHT)
        px, tabbed = self.ui.px, [action for action in self.workspace.actions if action.tab]
        with inside(self._dock.tag):
            self._menus()
            with dpg.group(horizontal=True, horizontal_spacing=px(_GAP)) as tabs:
                for action in tabbed:
                    self._button(action, action.label, flat=True)
            symbols, words, finder = self._symbols(), self._words(), self._finder()
        tabs_end = px(_MENUS_WIDTH) + sum(self.ui.width_of(action.label) + px(18 + _GAP) for action in tabbed)

        def place(width: float) -> None:
            """Lay the bar out. In a narrow window the symbols give way, then the tabs, then the finder."""
            top, shown = px((_TOP_HEIGHT - ROW) / 2), [symbols, words, finder]
            for cluster, edge in ((symbols, tabs_end), (finder, px(_MENUS_WIDTH)), (words, px(_MENUS_WIDTH))):
                if sum(size for _, size in shown) > width - edge:
                    shown.remove(cluster)
            left = width - sum(size for _, size in shown)
            dpg.configure_item(tabs, pos=(px(_MENUS_WIDTH), top), show=left >= tabs_end)
            for item, size in (symbols, words, finder):
                dpg.configure_item(item, pos=(left, top), show=(item, size) in shown)
                left += size * ((item, size) in shown)

        self.ui.watch(tabs, dpg.get_viewport_client_width, place)

    def _symbols(self) -> Cluster:
        px, actions = self.ui.px, self.workspace.actions
        with dpg.group(horizontal=True, horizontal_spacing=0) as cluster:
            for name, icon in _SYMBOLS.items():
                label = self._pause_icon if name == "pause" else icon
                self._button(actions[name], label, flat=True, width=px(_BUTTON))
        return cluster, len(_SYMBOLS) * px(_BUTTON) + px(_BETWEEN)

    def _pause_icon(self) -> str:
        return icons.PLAY if self.client.paused else icons.PAUSE

    def _words(self) -> Cluster:
        px = self.ui.px
        with dpg.group(horizontal=True, horizontal_spacing=px(SPACING)) as cluster:
            for name, word in _WORDS.items():
                self._button(self.workspace.actions[name], word, width=px(_WORD))
        return cluster, len(_WORDS) * px(_WORD + SPACING) + px(_BETWEEN - SPACING)

    def _finder(self) -> Cluster:
        action = self.workspace.actions["palette"]
        label = f"{icons.SEARCH}  {action.key_label}"
        width = int(self.ui.width_of(label)) + self.ui.px(16)
        return self._button(action, label, flat=True, width=width), width + self.ui.px(8)

    def _menus(self) -> None:
        px = self.ui.px
        with (
            dpg.child_window(
                menubar=True, border=False, no_scrollbar=True, pos=(px(4), px((_TOP_HEIGHT - ROW) / 2)),
                width=px(_MENUS_WIDTH - 4), height=px(ROW), user_data="menus",
            ) as strip,
            dpg.menu_bar(),
        ):  # fmt: skip
            for name in MENUS:
                with dpg.menu(label=name) as menu:
                    divided = False
                    for action in (each for each in self.workspace.actions if each.menu == name):
                        divided |= action.divides
                        if not action.name.startswith(UNLISTED):
                            if divided and dpg.get_item_children(menu, 1):
                                dpg.add_separator()
                            divided = False
                            self._entry(action)
        dpg.bind_item_theme(strip, self.ui.theme.style({"ItemSpacing": (7, 9)}, Header=theme.HOVERED))

    def _entry(self, action: Action) -> None:
        def chosen() -> None:
            dpg.set_value(item, action.is_on())  # the click ticked it; only `on` should
            action.run()

        item = dpg.add_menu_item(
            label=action.label, shortcut=action.key_label, check=bool(action.on), callback=chosen
        )
        if action.on:
            self.ui.watch(item, action.on, lambda on: dpg.set_value(item, on))
        self._enable(item, action)

    def _button(self, action: Action, label: str | Callable[[], str], **options: Any) -> Item:
        hint = self.workspace.actions.hint(action.label, action.name)
        item = self.ui.button(label, action.run, name=action.name, on=action.on, hint=hint, **options)
        self._enable(item, action)
        return item

    def _enable(self, item: Item, action: Action) -> None:
        self.ui.watch(item, action.enabled, lambda enabled: dpg.configure_item(item, enabled=enabled))


class StatusBar(Feature):
    def __init__(self, context: WindowContext) -> None:
        super().__init__(context)
        self._rates = ""
        self._seconds, self._frames, self._steps = 0.0, 0, 0

    def build(self) -> None:
        style = self.ui.theme.style({"WindowPadding": (14, 1)})
        dock = self.layout.dock("status bar", "bottom", _STATUS_HEIGHT, style=style)
        small = self.ui.theme.small
        with inside(dock.tag), dpg.group(horizontal=True):
            self.ui.text(self._line, theme.DIM, small)
            machine = self.ui.text("", theme.DIM, small)

        def align(state: tuple[str, int]) -> None:
            words, width = state
            dpg.set_value(machine, words)
            dpg.set_item_pos(
                machine, [width - self.ui.width_of(words, small) - self.ui.px(14), self.ui.px(1)]
            )

        self.ui.watch(machine, lambda: (self.machine(), dpg.get_viewport_client_width()), align)
        self.ui.shown_when(machine, self._is_machine_clear)

    def _machine_left(self) -> float:
        width = self.ui.width_of(self.machine(), self.ui.theme.small)
        return dpg.get_viewport_client_width() - width - self.ui.px(28)

    def _is_machine_clear(self) -> bool:
        signs = self.stage.signs_box
        return not signs or signs.end[0] < self._machine_left()

    def _line(self) -> str:
        small = self.ui.theme.small
        signs = self.stage.signs_box
        room = min(self._machine_left(), signs.left if signs else math.inf) - self.ui.px(28)
        if room < self.ui.px(40):
            return ""
        line = _SEPARATOR.join(filter(None, (feature.status() for feature in self.context.features)))
        if saved := self.notices.last_saved:
            line += _SEPARATOR
            line += self.ui.fitted(
                f"Saved {saved}", room - self.ui.width_of(line, small), small, keep_end=True
            )
        return self.ui.fitted(line, room, small)

    def machine(self) -> str:
        backend, route = self.snapshot.backend, self.context.display.route
        route = "opengl" if route == "interop" and backend != "cuda" else route
        return _SEPARATOR.join(filter(None, (self._rates, backend.upper(), route)))

    def tick(self, seconds: float) -> None:
        self._seconds += seconds
        self._frames += 1
        if self._seconds >= _COUNTED_OVER:
            taken = self.snapshot.steps_taken
            frames, steps = self._frames / self._seconds, (taken - self._steps) / self._seconds
            self._rates = f"{frames:.0f} frames/s{_SEPARATOR}{steps:,.0f} steps/s"
            self._seconds, self._frames, self._steps = 0, 0, taken


class SidePanel(Feature):
    """The features' controls, above a foot that grows upwards. Each part scrolls on its own."""

    def build(self) -> None:
        bare = self.ui.theme.style({"WindowPadding": (0, 0)})
        self._dock = self.layout.dock("side panel", "left", WIDTH, self._wanted, style=bare)
        with inside(self._dock.tag):
            self._body, self._rule, self._foot = self._part(_PADDING), dpg.add_separator(), self._part(0)
        padded = self.ui.theme.style({"WindowPadding": (14, 12)})  # for the lists that controls open
        with inside(self._foot), dpg.group() as self._foot_content:
            for feature in self.context.features:
                feature.foot()
        dpg.bind_item_theme(self._foot_content, padded)
        for feature in self.context.features:
            with inside(self._body), dpg.group() as section:
                if feature.mode in IN_THE_SIDE_PANEL:
                    self.ui.made_when(feature.is_open, feature.panel)
                else:
                    feature.panel()
            if dpg.get_item_children(section, 1):
                dpg.bind_item_theme(section, padded)
                self.ui.shown_when(section, partial(self._shows, feature))
            else:
                dpg.delete_item(section)
        self._heights = (0, 0, 0)

    def _part(self, padding: int) -> Item:
        part = dpg.add_child_window(border=False, always_use_window_padding=True, flattened_navigation=False)
        dpg.bind_item_theme(
            part, self.ui.theme.style({"ItemSpacing": (SPACING, SPACING), "WindowPadding": (14, padding)})
        )
        return part

    def tick(self, seconds: float) -> None:
        """Give the foot the height that it needs, up to a share of the panel, and the controls the rest."""
        if not (box := self._dock.box):
            return
        wanted = dpg.get_item_rect_size(self._foot_content)[1] + self.ui.px(_PADDING)
        layers = 0  # the height of their list, which comes last and is kept in sight from its top
        if self.workspace.layers.are_several:
            section = dpg.get_item_children(self._foot_content, 1)[-1]
            layers = dpg.get_item_rect_size(section)[1] + self.ui.px(_PADDING)
        room = max(_FOOT_SHARE * box.height, min(layers, _LAYERS_SHARE * box.height))
        foot = 0 if self.modes.side_panel else int(min(wanted, room))
        body = max(1, int(box.height) - foot - self.ui.px(_RULE) * bool(foot))
        if (body, foot, wanted) != self._heights:
            self._heights = body, foot, wanted
            dpg.configure_item(self._body, height=body)
            dpg.configure_item(self._rule, show=bool(foot))
            dpg.configure_item(self._foot, height=foot, show=bool(foot))
            dpg.set_y_scroll(self._foot, wanted - layers if layers else 0)

    def _wanted(self) -> bool:
        return not any(feature.hides_panel() for feature in self.context.features)

    def _shows(self, feature: Feature) -> bool:
        return self.modes.side_panel in (None, feature.mode)
