"""The side panel, where each feature has a section."""

from functools import partial

import dearpygui.dearpygui as dpg

from playground.ui.feature import Feature
from playground.ui.widgets import PANEL_WIDTH, inside

WIDTH = PANEL_WIDTH + 28
SPACING = 4


class SidePanel(Feature):
    def build(self) -> None:
        dock = self.layout.dock("side panel", "left", WIDTH, self._wanted)
        dpg.bind_item_theme(dock.tag, self.ui.theme.style({"ItemSpacing": (SPACING, SPACING)}))
        for feature in self.context.features:
            with inside(dock.tag), dpg.group() as section:
                feature.panel()
            if dpg.get_item_children(section, 1):
                self.ui.shown_when(section, partial(self._shows, feature))
            else:
                dpg.delete_item(section)

    def _wanted(self) -> bool:
        return not any(feature.hides_panel() for feature in self.context.features)

    def _shows(self, feature: Feature) -> bool:
        return self.modes.side_panel in (None, feature.mode)
