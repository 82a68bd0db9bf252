"""The File menu's ways out: saving, the export panel, recording, seamless loops, and resuming."""

from functools import partial

import dearpygui.dearpygui as dpg

from playground.ui import icons, theme
from playground.ui.feature import Feature
from playground.ui.widgets import PANEL_WIDTH, legible
from playground.workspace.actions import Action
from playground.workspace.export import CUSTOM
from playground.workspace.modes import Mode


class Export(Feature):
    mode = Mode.EXPORT

    def actions(self) -> list[Action]:
        save = self.workspace.exporter.save
        return [
            Action("save_frame", "Save a frame", save, "P", "File", icons.CAMERA, divides=True),
            Action("save_picture", "Save the picture alone", partial(save, state=False), "Shift+P", "File"),
            Action("export", "Export…", self.toggle, "Ctrl+E", "File", on=self.is_open),
        ]

    def panel(self) -> None:
        ui, wide, actions = self.ui, self.ui.px(PANEL_WIDTH), self.workspace.actions
        exporter = self.workspace.exporter

        def choice(name: str, hint: str = "") -> None:
            ui.choice(
                name,
                partial(exporter.options, name),
                partial(exporter.get, name),
                partial(exporter.set, name),
                hint=hint,
            )

        def size(name: str, hint: str) -> None:
            choice(name, hint)
            typed = dpg.add_input_text(
                default_value=exporter.custom_sizes[name], hint="WIDTH×HEIGHT", width=wide,
                callback=lambda _, text: exporter.custom_sizes.update({name: text}),
                auto_select_all=True, user_data=f"custom {name}",
            )  # fmt: skip
            ui.shown_when(typed, lambda: exporter.get(name) == CUSTOM)

        self.context.panel_title("Export", self.mode)
        choice("view", "panes is every pane of the window, side by side")
        ui.heading("Picture")
        size("size", "The picture covers this, cropped about the centre. A larger one is drawn anew, crisply")
        choice("depth")
        choice("print at", "The resolution that the PNG states, which sets its size on paper")
        ui.remark(exporter.printed_size)
        choice("file", "A PNG that reopens also holds the preset and the exact fields")
        ui.button(f"{icons.IMAGE}  Save a PNG", exporter.save_as_chosen, width=wide)
        ui.button(f"{icons.DOWNLOAD}  Save the fields as .npz", exporter.save_fields, width=wide)
        ui.button(f"{icons.CODE}  Save a web page", exporter.save_page, width=wide)
        ui.heading("Recording")
        size("video size", "Of videos and loops. The picture covers this, cropped about the centre")
        choice("format")
        with dpg.group() as for_gifs:
            choice("at most", "A larger GIF gives up frames, then colours, then pixels, and says which")
        ui.shown_when(for_gifs, lambda: exporter.video_suffix == ".gif")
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
        ui.button(
            lambda: f"{icons.ROTATE_CCW}  {'Cancel the loop' if looping.is_on() else 'Make a loop'}",
            looping.run, on=looping.on, name=looping.name, width=wide,
        )  # fmt: skip
        ui.heading("Folder")
        ui.paragraph(legible(str(exporter.folder.absolute())), theme.DIM)


class Recording(Feature):
    """The keys that record a session or bring the last one back, and the signs of what is being made."""

    def actions(self) -> list[Action]:
        recorder, maker, resumer = self.workspace.recorder, self.workspace.loop_maker, self.workspace.resumer
        return [
            Action(
                "record_video", "Record video", partial(recorder.toggle, "video"), "V", "File",
                lambda: icons.CIRCLE_STOP if "video" in recorder.running else icons.VIDEO,
                on=lambda: "video" in recorder.running, divides=True,
            ),
            Action(
                "record_take", "Record a take", partial(recorder.toggle, "take"), "Y", "File",
                on=lambda: "take" in recorder.running,
            ),
            Action("make_loop", "Make a seamless loop", maker.toggle, menu="File", on=maker.is_busy),
            Action(
                "resume", "Resume the last session", resumer.resume, "Ctrl+R", "File",
                enabled=lambda: resumer.previous is not None, divides=True,
            ),
        ]  # fmt: skip

    def draw(self) -> None:
        stage, margin = self.stage, self.ui.px(16)
        top: float = margin
        for kind, recording in self.workspace.recorder.statuses().items():
            minutes, seconds = divmod(int(recording.seconds), 60)
            words = f"{icons.CIRCLE_DOT}  Recording {kind}  {minutes}:{seconds:02}"
            sign = stage.label(words, (stage.room.width - margin, top), theme.DANGER, (1, 0))
            top += sign.height + margin / 4
        if (done := self.workspace.loop_maker.done) is not None:
            corner = (margin, stage.room.height - margin)
            words = f"{icons.ROTATE_CCW}  Making a loop  {done:.0%}"
            stage.label(words, corner, theme.ACCENT, (0, 1), card=True)
