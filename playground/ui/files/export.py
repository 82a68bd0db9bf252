"""Saving pictures and fields, on another thread, and the export panel."""

from concurrent.futures import Future
from functools import partial

import dearpygui.dearpygui as dpg

from playground.export import page, saving
from playground.ui import icons, theme
from playground.ui.actions import Action
from playground.ui.export_settings import CUSTOM
from playground.ui.feature import Context, Feature
from playground.ui.modes import Mode
from playground.ui.widgets import PANEL_WIDTH, legible


class Export(Feature):
    mode = Mode.EXPORT

    def __init__(self, context: Context) -> None:
        super().__init__(context)
        self._settings = context.export
        self._saver = saving.Saver(context.export.folder, context.export.shape)

    def actions(self) -> list[Action]:
        return [
            Action("save_frame", "Save a frame", self._save, "P", "File", icons.CAMERA, divides=True),
            Action(
                "save_picture", "Save the picture alone", partial(self._save, state=False), "Shift+P", "File"
            ),
            Action("export", "Export…", self.toggle, "Ctrl+E", "File", on=self.is_open),
        ]

    def _save(
        self, framing: saving.Framing | None = None, suffix: str = ".png", *, state: bool = True
    ) -> None:
        self.client.read(partial(self._saver.save, framing=framing, suffix=suffix, state=state), self._report)

    def _report(self, writing: Future[saving.Saved]) -> None:
        """Tells the user where the file went, or why it did not, once that is known."""
        self.workers.writer.run(writing.result, lambda saved: self.notices.saved(*saved))

    def _save_as_set(self) -> None:
        self._save(self._settings.framing(), state=self._settings.with_state)

    def _save_page(self) -> None:
        self.notices.toast("Making the web page")
        self._save(None, page.SUFFIX, state=self._settings.with_state)

    def close(self) -> None:
        self._saver.close()

    def panel(self) -> None:
        self.ui.made_when(self.is_open, self._controls)

    def _controls(self) -> None:
        ui, wide, actions = self.ui, self.ui.px(PANEL_WIDTH), self.context.actions

        def choice(name: str, hint: str = "") -> None:
            settings = self._settings
            ui.choice(
                name,
                partial(settings.options, name),
                partial(settings.get, name),
                partial(settings.set, name),
                hint=hint,
            )

        with dpg.group(horizontal=True, xoffset=wide - ui.px(30)):
            ui.text("Export", font=ui.theme.title)
            self.context.close_button(self.mode)

        def size(name: str, hint: str) -> None:
            choice(name, hint)
            typed = dpg.add_input_text(
                default_value=self._settings.custom_sizes[name], hint="WIDTH×HEIGHT", width=wide,
                callback=lambda _, text: self._settings.custom_sizes.update({name: text}),
                auto_select_all=True, user_data=f"custom {name}",
            )  # fmt: skip
            ui.shown_when(typed, lambda: self._settings.get(name) == CUSTOM)

        choice("view", "panes is every pane of the window, side by side")
        ui.heading("Picture")
        size("size", "The picture covers this, cropped about the centre. A larger one is drawn anew, crisply")
        choice("depth")
        choice("print at", "The resolution that the PNG states, which sets its size on paper")
        ui.shown_when(ui.paragraph(self._settings.printed_size), lambda: bool(self._settings.printed_size()))
        choice("file", "A PNG that reopens also holds the preset and the exact fields")
        ui.button(f"{icons.IMAGE}  Save a PNG", self._save_as_set, width=wide)
        ui.button(f"{icons.DOWNLOAD}  Save the fields as .npz", partial(self._save, None, ".npz"), width=wide)
        ui.button(f"{icons.CODE}  Save a web page", self._save_page, width=wide)
        ui.heading("Recording")
        size("video size", "Of videos and loops. The picture covers this, cropped about the centre")
        choice("format")
        with dpg.group() as for_gifs:
            choice("at most", "A larger GIF gives up frames, then colours, then pixels, and says which")
        ui.shown_when(for_gifs, lambda: self._settings.video_suffix == ".gif")
        for name, icon in (("record_video", icons.VIDEO), ("record_take", icons.FILM)):
            action = actions[name]
            ui.button(
                f"{icon}  {actions.hint(action.label, name)}", action.run, on=action.on, name=name, width=wide
            )
        ui.paragraph(
            "A take keeps every move that you make, to play again here or to render as video of any size."
        )
        ui.heading("Seamless loop")
        choice("length", "It is made from a copy, in that format, while the picture runs on")
        looping = actions["make_loop"]
        is_busy = looping.on or bool
        ui.button(
            lambda: f"{icons.ROTATE_CCW}  {'Cancel the loop' if is_busy() else 'Make a loop'}",
            looping.run, on=is_busy, name=looping.name, width=wide,
        )  # fmt: skip
        ui.heading("Folder")
        ui.paragraph(legible(str(self._settings.folder.absolute())), theme.DIM)
