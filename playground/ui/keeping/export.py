"""The export panel: which view is saved or filmed, at what size, and in what form."""

from collections.abc import Iterable
from functools import partial

import dearpygui.dearpygui as dpg

from playground.export import saving
from playground.language.sizes import parse_size
from playground.ui import icons, theme
from playground.ui.actions import Action
from playground.ui.feature import Desk, Feature
from playground.ui.playing.snapshot import Snapshot
from playground.ui.widgets import PANEL_WIDTH, legible

_MAIN, _OWN_SIZE = "main view", "the field's"
_SIZES = ("1080×1080", "1280×720", "1920×1080", "1080×1920", "3840×2160", "4096×4096", "7680×4320")
_DEPTHS = {"8 bits": 8, "16 bits": 16}
_CONTENTS = {"reopens here": True, "picture alone": False}
_VIDEOS = {"MP4": ".mp4", "WebM": ".webm", "GIF": ".gif"}


class Export(Feature):
    def __init__(self, desk: Desk) -> None:
        super().__init__(desk)
        self._open = False
        size = "{1}×{0}".format(*desk.output_shape) if desk.output_shape else _OWN_SIZE
        self._sizes = list(dict.fromkeys((_OWN_SIZE, size, *_SIZES)))
        self._chosen = {
            "view": _MAIN,
            "size": size,
            "depth": "8 bits",
            "file": "reopens here",
            "format": "MP4",
        }

    def actions(self) -> list[Action]:
        return [
            Action("Save the picture alone", self._save_plain, "Shift+P", "File"),
            Action("Export…", self._toggle, "Ctrl+E", "File", on=lambda: self._open),
        ]

    @property
    def video_suffix(self) -> str:
        return _VIDEOS[self._chosen["format"]]

    def framing(self, depth: int) -> saving.Framing:
        view, size = self._read("view"), self._chosen["size"]
        return saving.Framing(
            None if view == _MAIN else view, None if size == _OWN_SIZE else parse_size(size), depth
        )

    def _views(self) -> list[str]:
        return [_MAIN, *saving.view_names(self.engine)]

    def _read(self, name: str) -> str:
        gone = name == "view" and self._chosen[name] not in self._views()  # with the preset that had it
        return _MAIN if gone else self._chosen[name]

    def _save(
        self, framing: saving.Framing | None = None, suffix: str = ".png", *, state: bool = True
    ) -> None:
        snapshot = self.desk.find(Snapshot)
        snapshot.announce(snapshot.saver.save(self.engine, framing, suffix=suffix, state=state))

    def _save_plain(self) -> None:
        self._save(state=False)

    def _save_picture(self) -> None:
        self._save(self.framing(_DEPTHS[self._chosen["depth"]]), state=_CONTENTS[self._chosen["file"]])

    def _toggle(self) -> None:
        if not self._open:
            self.desk.clear()
            self.desk.layout.panels = True
        self._open = not self._open

    def owns_panel(self) -> bool:
        return self._open

    def escape(self) -> bool:
        was_open, self._open = self._open, False
        return was_open

    def panel(self) -> None:
        self.ui.made_when(lambda: self._open, self._controls)

    def _controls(self) -> None:
        ui, wide = self.ui, self.ui.px(PANEL_WIDTH)

        def choice(name: str, options: Iterable[str] | None = None, hint: str = "") -> None:
            listed = self._views if options is None else partial(list, options)
            ui.choice(
                name, listed, partial(self._read, name), partial(self._chosen.__setitem__, name), hint=hint
            )

        with dpg.group(horizontal=True, xoffset=wide - ui.px(30)):
            ui.text("Export", font=ui.theme.title)
            ui.button(icons.X, self._toggle, flat=True, hint="Close  (Esc)", width=ui.px(30))
        choice("view", hint="panes is the first two views and the spectrum, side by side")
        choice("size", self._sizes, "The picture is scaled to cover this, and cropped about the centre")
        ui.heading("Picture")
        choice("depth", _DEPTHS)
        choice("file", _CONTENTS, "A PNG that reopens also holds the preset and the exact fields")
        ui.button(f"{icons.IMAGE}  Save a PNG", self._save_picture, width=wide)
        ui.button(f"{icons.DOWNLOAD}  Save the fields as .npz", partial(self._save, None, ".npz"), width=wide)
        ui.heading("Recording")
        choice("format", _VIDEOS)
        for key, icon in (("V", icons.VIDEO), ("Y", icons.FILM)):
            action = next(action for action in self.desk.actions if action.key == key)
            ui.button(f"{icon}  {action.hint}", action.run, on=action.on, width=wide)
        ui.paragraph(
            "A take keeps every move that you make, to play again here or to render as video of any size."
        )
        ui.heading("Folder")
        ui.paragraph(legible(str(self.desk.out_dir.absolute())), theme.DIM)
