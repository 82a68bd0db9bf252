"""The pictures that the user has given a preset, and the way to take them out again."""

from functools import partial

import dearpygui.dearpygui as dpg

from playground.engine import commands
from playground.ui import icons, theme
from playground.ui.actions import Action
from playground.ui.feature import Feature
from playground.ui.widgets import INSET, PANEL_WIDTH

Removal = commands.SetInput | commands.SetPicture


class Photos(Feature):
    def actions(self) -> list[Action]:
        return [
            Action(
                "remove_photo", "Take the photo away", self._remove_all, "Shift+O", "File",
                enabled=lambda: bool(self._removals()),
            )
        ]  # fmt: skip

    def _removals(self) -> dict[str, Removal]:
        """By what each picture is called. Those that the preset's own files give are a part of it."""
        declared, replaced = self.preset.inputs, self.context.switcher.replaced
        fed: dict[str, Removal] = {
            f"input {name}": commands.SetInput(name, None)
            for name in self.settings.inputs
            if declared[name].kind == "picture" and (name in replaced or not declared[name].file)
        }
        return fed | {f"start of {name}": commands.SetPicture(name, None) for name in self.settings.pictures}

    def _remove(self, *names: str) -> None:
        removals, before = self._removals(), self.settings
        for command in (removals[name] for name in names if name in removals):
            self.workers.loader.run(partial(before.after, command), partial(self._send, command))
        self.notices.toast(f"The picture is gone. {self.key('open')} opens another")

    def _send(self, command: Removal, _: object) -> None:
        self.client.send(command)

    def _remove_all(self) -> None:
        self._remove(*self._removals())

    def panel(self) -> None:
        self.ui.made_when(lambda: bool(self._removals()), self._section)

    def _section(self) -> None:
        self.ui.heading("Photo")
        self.ui.rebuilt(lambda: list(self._removals()), self._rows)

    def _rows(self) -> None:
        ui, px = self.ui, self.ui.px
        for name in self._removals():
            with dpg.group(horizontal=True, xoffset=px(PANEL_WIDTH - 30)):
                ui.text(
                    ui.fitted(f"{icons.IMAGE}  {name}", px(PANEL_WIDTH - 50)), theme.DIM, indent=px(INSET)
                )
                ui.button(
                    icons.X, partial(self._remove, name), name=f"remove {name}", flat=True, width=px(30),
                    hint=self.context.actions.hint("Take it away", "remove_photo"),
                )  # fmt: skip
