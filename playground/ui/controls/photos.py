"""The pictures, still or moving, that the user has given a preset, and the way to take them out again."""

from functools import partial

import dearpygui.dearpygui as dpg

from playground.engine import commands
from playground.live.cameras import LiveFrame
from playground.live.pictures import is_users
from playground.media.movies import MovieFrame
from playground.ui import icons, theme
from playground.ui.actions import Action
from playground.ui.feature import Feature
from playground.ui.widgets import INSET, PANEL_WIDTH, legible

Removal = commands.SetInput | commands.SetPicture


class Photos(Feature):
    def actions(self) -> list[Action]:
        return [
            Action(
                "remove_photo", "Take the picture away", self._remove_all, "Shift+O", "File",
                enabled=lambda: bool(self._removals()),
            )
        ]  # fmt: skip

    def _removals(self) -> dict[str, Removal]:
        """By what each picture is called. Those that the preset's own files give are a part of it."""
        declared, replaced = self.preset.inputs, self.context.switcher.replaced
        fed: dict[str, Removal] = {
            f"input {name}": commands.SetInput(name, None)
            for name, given in self.settings.inputs.items()
            if declared[name].kind == "picture"
            and (name in replaced or not declared[name].file or is_users(given))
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
        self.ui.heading("Input")
        self.ui.rebuilt(self._labels, self._rows)

    def _labels(self) -> dict[str, str]:
        return {name: self._label(name) for name in self._removals()}

    def _label(self, name: str) -> str:
        match self.settings.inputs.get(name.removeprefix("input ")):
            case MovieFrame(movie=movie):
                return f"{icons.VIDEO}  {legible(movie.name)}"
            case LiveFrame(kind=kind, is_live=True):
                return f"{icons.CAMERA}  {kind}"
        return f"{icons.IMAGE}  {name}"

    def _rows(self) -> None:
        ui, px = self.ui, self.ui.px
        for name, label in self._labels().items():
            with dpg.group(horizontal=True, xoffset=px(PANEL_WIDTH - 30)):
                ui.text(ui.fitted(label, px(PANEL_WIDTH - 50)), theme.DIM, indent=px(INSET))
                ui.button(
                    icons.X, partial(self._remove, name), name=f"remove {name}", flat=True, width=px(30),
                    hint=self.context.actions.hint("Take it away", "remove_photo"),
                )  # fmt: skip
