"""The tour: the lessons one after another, full screen, each with its caption and sliders."""

from functools import partial

import dearpygui.dearpygui as dpg
import numpy as np

from playground.analysis import lines
from playground.engine import commands
from playground.formats import presets
from playground.ui import geometry, icons, theme
from playground.ui.feature import Feature, WindowContext
from playground.ui.features.parameters import add_parameter_controls
from playground.ui.features.presets import add_formula_and_experiment
from playground.ui.geometry import Rect
from playground.ui.panes import Pane
from playground.ui.widgets import PANEL_WIDTH
from playground.workspace.actions import Action
from playground.workspace.modes import Mode

PICTURE_FIELD = "a"  # in every lesson, though a few draw it themselves
_MARGIN = 24
_CARD, _WIDE_CARD = PANEL_WIDTH + 76, 520
_ROOMY = 1000  # a screen this high gets the wide card and larger type


class Tour(Feature):
    mode = Mode.TOUR

    def __init__(self, context: WindowContext) -> None:
        super().__init__(context)
        self._lessons: list[presets.Entry] = []
        self._picture: np.ndarray | None = None  # the user's own, which goes from lesson to lesson
        self._carried: np.ndarray | None = None  # the same, if the last lesson that could show it did

    def actions(self) -> list[Action]:
        return [
            Action(
                "tour", "Tour of the lessons", self.toggle, "T", "Lab",
                on=self.is_open,
            ),
            Action(
                "tour.previous", "Previous lesson", partial(self._move, -1), "Left",
                other_keys=("Up", "PageUp"), enabled=self._in_front,
            ),
            Action(
                "tour.next", "Next lesson", partial(self._move, 1), "Right",
                other_keys=("Down", "PageDown"), enabled=self._in_front,
            ),
        ]  # fmt: skip

    def _in_front(self) -> bool:
        return self.modes.in_front(self.mode)

    @property
    def index(self) -> int | None:
        names = [entry.name for entry in self._lessons]
        return names.index(self.preset.name) if self.preset.name in names else None

    def toggle(self) -> None:
        if self.is_open():
            super().toggle()
        else:
            self.jobs.loader.run(presets.listing, self._begin)

    def _begin(self, entries: list[presets.Entry]) -> None:
        self._lessons = [entry for entry in entries if entry.category == "lessons"]
        if self.index is None:
            self._show(0)
        self.jobs.loader.after(self._open)

    def _open(self) -> None:
        self.modes.open(self.mode)
        self.client.pause(False)

    def _move(self, by: int) -> None:
        index = (self.index or 0) + by
        if index in range(len(self._lessons)):
            self._show(index)
        elif by > 0:
            self.notices.toast(f"That was the last lesson. {self.key('back')} leaves the tour.")

    def _show(self, index: int) -> None:
        passing_through = self.index is not None and not self._takes_picture()
        own = self._carried = next(
            iter(self.settings.pictures.values()), self._carried if passing_through else None
        )

        def start() -> None:
            if self._takes_picture() and (own is not None or self._shows_own()):
                self.client.send(commands.SetPicture(PICTURE_FIELD, own))
            self.client.step()

        self.workspace.switcher.open(self._lessons[index], sent=start)

    def _switch_picture(self) -> None:
        self.client.send(commands.SetPicture(PICTURE_FIELD, None if self._shows_own() else self._picture))

    def _takes_picture(self) -> bool:
        return PICTURE_FIELD not in self.preset.changing and not self.settings.is_line

    def _shows_own(self) -> bool:
        return PICTURE_FIELD in self.settings.pictures

    def tick(self, seconds: float) -> None:
        self._picture = next(iter(self.settings.pictures.values()), self._picture)
        if self.is_open() and self.index is None:
            self.modes.close(self.mode)

    def build(self) -> None:
        with dpg.window(
            no_title_bar=True, no_resize=True, no_move=True, no_background=True, no_focus_on_appearing=True
        ) as self._card:
            self.ui.rebuilt(lambda: (self.is_open(), self._roomy()), self._fill_card)
        self.ui.shown_when(self._card, self._in_front)

    def _fill_card(self) -> None:
        if not self.is_open():
            return
        ui, look, px = self.ui, self.ui.theme, self.ui.px
        title, caption = (look.poster_title, look.poster) if self._roomy() else (look.title, look.large)
        ui.text(lambda: f"LESSON {(self.index or 0) + 1} OF {len(self._lessons)}", theme.ACCENT, look.strong)
        ui.text(lambda: self.preset.title, font=title, wrap=0)
        ui.text(lambda: self.preset.about, font=caption, wrap=0)
        add_formula_and_experiment(ui, lambda: self.preset, caption, wrap=0)
        add_parameter_controls(self.context)
        own = ui.button(
            f"{icons.IMAGE} my own picture", self._switch_picture, on=self._shows_own, width=px(PANEL_WIDTH)
        )
        ui.shown_when(own, lambda: self._picture is not None and self._takes_picture())
        dpg.add_spacer(height=px(10))
        with dpg.group(horizontal=True):
            width = px((PANEL_WIDTH - 12) / 3)
            ui.button(icons.CHEVRON_LEFT, partial(self._move, -1), name="tour.previous", width=width)
            ui.button(icons.CHEVRON_RIGHT, partial(self._move, 1), name="tour.next", width=width)
            ui.button(icons.X, self.toggle, name="close", width=width)
        ui.paragraph(
            f"The arrow keys turn the page. {self.key('open')} opens a picture of your own, "
            f"and {self.key('back')} leaves.",
            theme.FAINT,
        )

    def _roomy(self) -> bool:
        return self.stage.room.height >= self.ui.px(_ROOMY)

    def panes(self, panes: list[Pane]) -> list[Pane]:
        if not self.is_open():
            return panes
        self.stage.arrangement = self._arrange
        views = list(map(self.settings.view, self.preset.views))
        if self.settings.is_line:
            views = [lines.parts(self.settings, view)[0] for view in views]
        return [Pane(view.name, view.name, view) for view in views]

    def _arrange(self, room: Rect, count: int, aspect: float, gap: float) -> list[Rect]:
        """Place the card on the left. Two or four pictures are to be compared, so they are of one size."""
        margin, card = self.ui.px(_MARGIN), self.ui.px(_WIDE_CARD if self._roomy() else _CARD)
        rest = Rect(room.left + card, room.top, room.width - card, room.height).inset(margin / 2)
        arrange = geometry.featured if count == 3 else geometry.grid
        boxes = (geometry.stacked if self.snapshot.settings.is_line else arrange)(rest, count, aspect, gap)
        top = min(boxes[0].top, room.height / 12) if self._roomy() else margin / 2
        dpg.configure_item(
            self._card,
            pos=(boxes[0].left - card, top),
            width=card - margin // 2,
            height=int(room.height - top),
        )
        return boxes
