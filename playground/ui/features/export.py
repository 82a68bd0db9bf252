"""The File menu's ways out: the export panel with its crop and its progress, recording, and resuming."""

import math
from collections.abc import Callable
from functools import partial
from typing import NamedTuple

import dearpygui.dearpygui as dpg

from playground.analysis.prints import Placement
from playground.core.ir.types import Shape
from playground.errors import InputError
from playground.ui import icons, theme
from playground.ui.feature import Feature, WindowContext
from playground.ui.geometry import Rect
from playground.ui.panes import PlacedPane
from playground.ui.pickers import add_switch
from playground.ui.widgets import PANEL_WIDTH, ROW, fill, redrawn, stacked
from playground.workspace.actions import Action
from playground.workspace.export import ExportTask
from playground.workspace.export_settings import CUSTOM, ExportSettings, Kind
from playground.workspace.modes import Mode


class _Offer(NamedTuple):
    icon: str
    purpose: str
    action: str = ""  # whose key is shown beside it


_OFFERS: dict[Kind, _Offer] = {
    "picture": _Offer(icons.IMAGE, "A PNG to post or to print", "save_picture"),
    "video": _Offer(icons.VIDEO, "A film of what comes next"),
    "loop": _Offer(icons.ROTATE_CCW, "A film that repeats with no seam"),
    "page": _Offer(icons.CODE, "Runs in a browser, with its sliders"),
    "frame": _Offer(icons.CAMERA, "A PNG that opens and runs on here", "save_frame"),
    "take": _Offer(icons.FILM, "Your every move, to play again", "record_take"),
}
_HINTS = {
    "size": "Another shape is cropped about the centre. A larger picture is drawn anew, crisply",
    "view": "panes is every pane of the window, side by side",
    "legend": "A figure for a paper or a slide: on white, with its axes, colour bar and notes",
    "print at": "The resolution that the PNG states, which sets its size on paper",
    "length": "It is made from a copy, while the picture runs on",
    "at most": "A larger GIF gives up frames, then colours, then pixels, and says which",
    "starts": "From step 0, the page is smaller and holds none of your pictures",
}
_OFFER_HEIGHT, _BUTTON_HEIGHT, _CANCEL_WIDTH = 48, 32, 72
_A_MOMENT = 0.3  # seconds of work that pass with no sign
_ESTIMATED_AFTER = 5  # seconds
_SHADE = (*theme.STAGE, 200)


class Export(Feature):
    mode = Mode.EXPORT

    def __init__(self, context: WindowContext) -> None:
        super().__init__(context)
        self._exporter = self.workspace.exporter
        self._kind: Kind = "picture"

    def actions(self) -> list[Action]:
        save = self._exporter.save
        return [
            Action("save_frame", "Save a frame", save, "P", "File", divides=True),
            Action("save_picture", "Save the picture alone", partial(save, "picture"), "Shift+P", "File"),
            Action("export", "Export…", self.toggle, "Ctrl+E", "File", on=self.is_open),
        ]

    def panel(self) -> None:
        ui = self.ui
        self.context.panel_title("Export", self.mode)
        with dpg.group() as offers:
            for kind in _OFFERS:
                self._offer(kind)
        dpg.bind_item_theme(offers, ui.theme.style({"ItemSpacing": (0, 1)}))
        dpg.add_spacer(height=ui.px(4))
        ui.rebuilt(lambda: (self._kind, self._exporter.chosen[self._kind].names()), self._settings)
        self._progress_bars(lambda task: task.kind != self._kind)
        folder, small = str(self._exporter.folder.absolute()), ui.theme.small
        room = ui.px(PANEL_WIDTH) - ui.width_of("Into ", small)
        ui.hint(
            ui.text(f"Into {ui.fitted(folder, room, small, keep_end=True)}", theme.FAINT, small),
            "Every file gets a new name. --out-dir chooses another folder",
        )

    def _offer(self, kind: Kind) -> None:
        ui, px, offer = self.ui, self.ui.px, _OFFERS[kind]

        def is_chosen() -> bool:
            return self._kind == kind

        def show(chosen: bool) -> None:
            with redrawn(face):
                color, small = theme.ACCENT if chosen else theme.TEXT, ui.theme.small
                ui.write(offer.icon, (px(9), px(7)), theme.ACCENT if chosen else theme.DIM)
                ui.write(kind.capitalize(), (px(34), px(7)), color, font=ui.theme.strong)
                ui.write(offer.purpose, (px(34), px(26)), theme.TEXT if chosen else theme.DIM, font=small)
                if offer.action:
                    ui.write(self.key(offer.action), (px(PANEL_WIDTH - 9), px(8)), theme.FAINT, (1, 0), small)

        with stacked():
            ui.button(
                "", partial(setattr, self, "_kind", kind), name=f"export {kind}", on=is_chosen, flat=True,
                width=px(PANEL_WIDTH), height=px(_OFFER_HEIGHT),
            )  # fmt: skip
            face = dpg.add_drawlist(px(PANEL_WIDTH), px(_OFFER_HEIGHT))
        ui.watch(face, is_chosen, show)

    def _settings(self) -> None:
        ui, kind, exporter = self.ui, self._kind, self._exporter
        chosen = exporter.chosen[kind]
        for name in chosen.names():
            if name == "legend":
                add_switch(ui, name, lambda: chosen.legend, chosen.set_legend, hint=_HINTS[name])
                continue
            ui.choice(
                name, partial(chosen.options, name), partial(chosen.get, name), partial(chosen.set, name),
                hint=_HINTS.get(name, ""),
            )  # fmt: skip
            if name == "size":
                self._custom_size(chosen)
        ui.remark(chosen.remark)
        dpg.add_spacer(height=ui.px(2))
        match kind:
            case "video" | "loop":
                self._main_button(f"Make the {kind}", partial(exporter.film, kind))
            case "picture" | "page" | "frame":
                self._main_button(f"Save the {kind}", partial(exporter.save, kind))
            case "take":
                self._record_button("record_take", "Record a take", is_main=True)
                ui.paragraph("Open a take to watch it again. While it plays, Video films it at any size.")
        if kind == "video":
            self._record_button(
                "record_video", self.workspace.actions.hint("Or record as you play", "record_video")
            )
        elif kind == "frame":
            ui.button("Save the fields as .npz", exporter.save_fields, width=ui.px(PANEL_WIDTH))

    def _custom_size(self, chosen: ExportSettings) -> None:
        typed = dpg.add_input_text(
            default_value=chosen.custom_size, hint="WIDTH×HEIGHT", width=self.ui.px(PANEL_WIDTH),
            callback=lambda _, text: setattr(chosen, "custom_size", text), auto_select_all=True,
            user_data="custom size",
        )  # fmt: skip
        self.ui.shown_when(typed, lambda: chosen.get("size") == CUSTOM)

    def _main_button(self, label: str | Callable[[], str], run: Callable[[], object], name: str = "") -> None:
        """Add the panel's one bright button. It gives way to the progress of what it started."""
        ui, kind = self.ui, self._kind
        button = ui.button(label, run, name=name, width=ui.px(PANEL_WIDTH), height=ui.px(_BUTTON_HEIGHT))
        bright = theme.mixed(theme.ACCENT, theme.TEXT, 0.4)
        style = ui.theme.style(
            Text=theme.STAGE, Button=theme.ACCENT, ButtonHovered=bright, ButtonActive=bright
        )
        dpg.bind_item_theme(button, style)
        dpg.bind_item_font(button, ui.theme.strong)
        ui.shown_when(button, lambda: all(task.kind != kind for task in self._long_tasks()))
        self._progress_bars(lambda task: task.kind == kind)

    def _record_button(self, name: str, words: str, *, is_main: bool = False) -> None:
        action = self.workspace.actions[name]

        def label() -> str:
            return f"{icons.CIRCLE_STOP}  Stop and save" if action.is_on() else words

        if is_main:
            self._main_button(label, action.run, name)
        else:
            self.ui.button(label, action.run, name=name, on=action.on, width=self.ui.px(PANEL_WIDTH))

    def _long_tasks(self) -> list[ExportTask]:
        return [task for task in self._exporter.tasks if task.seconds > _A_MOMENT]

    def _progress_bars(self, wanted: Callable[[ExportTask], bool]) -> None:
        def tasks() -> list[ExportTask]:
            return list(filter(wanted, self._long_tasks()))

        def build() -> None:
            for task in tasks():
                self._progress(task)

        self.ui.shown_when(self.ui.rebuilt(tasks, build), lambda: bool(tasks()))

    def _progress(self, task: ExportTask) -> None:
        ui, px = self.ui, self.ui.px
        width = px(PANEL_WIDTH - _CANCEL_WIDTH - 6)

        def span() -> tuple[float, float]:
            """The lit part of the bar. It sweeps to and fro while nothing is known to be done."""
            start = 0.75 * abs(task.seconds % 2 - 1)
            return (0, task.done) if task.done else (start, start + 0.25)

        def show(state: tuple[str, tuple[float, float]]) -> None:
            words, (start, end) = state
            with redrawn(bar):
                track = Rect(0, px(ROW - 2), width, px(5))
                fill(track, theme.FILLED, px(2))
                fill(track._replace(left=start * width, width=(end - start) * width), theme.ACCENT, px(2))
                ui.write(words, (0, px(2)), theme.TEXT)

        with dpg.group(horizontal=True, horizontal_spacing=px(6)):
            bar = dpg.add_drawlist(width, px(_BUTTON_HEIGHT))
            ui.button(
                "Cancel", task.cancel, name=f"cancel {task.kind}", width=px(_CANCEL_WIDTH),
                height=px(_BUTTON_HEIGHT),
            )  # fmt: skip
        ui.watch(bar, lambda: (_progress_words(task), span()), show)

    def draw(self) -> None:
        if self.is_open() and self.modes.panels:
            self._draw_crop()
            return
        for task in self._long_tasks():
            words = self.workspace.actions.hint(
                f"{_OFFERS[task.kind].icon}  {_progress_words(task)}", "export"
            )
            self.stage.sign(words)

    def _draw_crop(self) -> None:
        """Shade what the chosen size leaves out of the chosen view."""
        try:
            framing = self._exporter.chosen[self._kind].framing()
        except InputError:  # the panel says why
            return
        name, px = framing.view or self.settings.main_view, self.ui.px
        placed = next((each for each in self.stage.placed if each.pane.name == name), None)
        if not (placed and framing.shape) or framing.legend or placed.is_line:  # these are never cropped
            return
        box, kept = placed.box, kept_part(placed, framing.shape)
        for shaded in (
            box._replace(height=kept.top - box.top),
            box._replace(top=kept.end[1], height=box.end[1] - kept.end[1]),
            kept._replace(left=box.left, width=kept.left - box.left),
            kept._replace(left=kept.end[0], width=box.end[0] - kept.end[0]),
        ):
            if min(shaded.width, shaded.height) > 0:
                fill(shaded, _SHADE)
        dpg.draw_rectangle(kept.start, kept.end, color=theme.TEXT, thickness=px(1))


def kept_part(placed: PlacedPane, shape: Shape) -> Rect:
    """The part of a pane that an export of this shape holds."""
    (rows, cols), box, crop = placed.shape, placed.box, Placement.covering(placed.shape, shape)
    corners = ((crop.left, crop.top), (cols - crop.left, rows - crop.top))
    (left, top), (right, bottom) = (
        (round(min(max(x, box.left), box.end[0])), round(min(max(y, box.top), box.end[1])))
        for x, y in (placed.point_of((col - 0.5, row - 0.5)) for col, row in corners)
    )
    return Rect(left, top, right - left, bottom - top)


def _progress_words(task: ExportTask) -> str:
    if task.cancelled:
        return "Cancelling…"
    if task.stage:
        return f"{task.stage} {min(task.done, 0.99):.0%}" if task.done else f"{task.stage}…"
    if not task.done:
        return f"Making the {task.kind}…"
    left = task.seconds * (1 - task.done) / task.done
    wait = f"{left / 60:.0f} min" if left > 90 else f"{5 * math.ceil(left / 5)} s"
    # A loop's search goes at another pace than its filming.
    is_known = task.kind != "loop" and task.seconds > _ESTIMATED_AFTER and left > 0
    return f"{task.kind.capitalize()} {min(task.done, 0.99):.0%}" + (f", {wait} left" if is_known else "")


class Recording(Feature):
    """The keys that record a session or bring the last one back, and the signs of what is being recorded."""

    def actions(self) -> list[Action]:
        recorder, resumer = self.workspace.recorder, self.workspace.resumer
        return [
            Action(
                "record_video", "Record video", partial(recorder.toggle, "video"), "V", "File",
                on=lambda: "video" in recorder.running, divides=True,
            ),
            Action(
                "record_take", "Record a take", partial(recorder.toggle, "take"), "Y", "File",
                on=lambda: "take" in recorder.running,
            ),
            Action(
                "make_loop", "Make a seamless loop", self._toggle_loop, menu="File",
                on=lambda: bool(self.workspace.exporter.task_of("loop")),
            ),
            Action(
                "resume", "Resume the last session", resumer.resume, "Ctrl+R", "File",
                enabled=lambda: resumer.previous is not None, divides=True,
            ),
        ]  # fmt: skip

    def _toggle_loop(self) -> None:
        if task := self.workspace.exporter.task_of("loop"):
            task.cancel()
        else:
            self.workspace.exporter.film("loop")

    def draw(self) -> None:
        for kind, recording in self.workspace.recorder.statuses().items():
            minutes, seconds = divmod(int(recording.seconds), 60)
            words = f"{icons.CIRCLE_DOT}  Recording {kind}  {minutes}:{seconds:02}"
            self.stage.sign(words, theme.DANGER)
