"""The keys that store and play scenes, and the strip of the set list."""

import math
from collections.abc import Callable
from functools import partial

import dearpygui.dearpygui as dpg
import numpy as np
from PIL import Image

from playground.engine import commands
from playground.formats import sets
from playground.formats.sets import Scene
from playground.formats.state import State
from playground.live.controllers import SCENES
from playground.ui import icons, theme
from playground.ui.feature import Feature
from playground.ui.theme import Item
from playground.ui.widgets import PANEL_WIDTH, ROW, close_popup, inside, legible, number
from playground.workspace.actions import Action
from playground.workspace.modes import Mode
from playground.workspace.show import Show

_WITH_KEYS = 9

_HEIGHT, _FADER = 188, 170
_CARD, _GAP, _MENU_HEIGHT = 144, 10, 268
_TRIGGERS = {"key": "a key", "seconds": "seconds", "beats": "beats"}
_LONGEST = {"seconds": 120, "beats": 128}  # on the slider


class Scenes(Feature):
    mode = Mode.SCENES

    @property
    def _show(self) -> Show:
        return self.workspace.show

    def actions(self) -> list[Action]:
        show, any_scene = self._show, partial(self._has, 0)
        return [
            Action("scenes", "Scenes…", self.toggle, "F9", "Live", on=self.is_open, divides=True),
            Action("store_scene", "Store a scene", show.store, "Shift+S", "Live"),
            Action("next_scene", "Next scene", partial(show.move, 1), "PageDown", "Live", enabled=any_scene),
            Action(
                "previous_scene", "Previous scene", partial(show.move, -1), "PageUp", "Live",
                enabled=any_scene,
            ),
            Action(
                "blackout", "Blackout", self._toggle_blackout, "Shift+B", "Live",
                on=lambda: self.settings.blackout,
            ),
            *(
                Action(
                    name, f"Scene {place + 1}", partial(show.go, place),
                    f"Ctrl+{place + 1}" if place < _WITH_KEYS else "", enabled=partial(self._has, place),
                )
                for place, name in enumerate(SCENES)
            ),
        ]  # fmt: skip

    def _has(self, place: int) -> bool:
        return place < len(self._show.scenes) and Mode.TOUR not in self.modes

    def _toggle_blackout(self) -> None:
        self.client.send(commands.SetBlackout(not self.settings.blackout))

    def status(self) -> str:
        place = self._show.place
        return "" if place is None else f"scene {place + 1} of {len(self._show.scenes)}"

    def draw(self) -> None:
        if self.settings.blackout and self.stage.placed:
            box = self.stage.placed[0].box
            centre = (box.left + box.width / 2, box.top + box.height / 2)
            words = self.workspace.actions.hint("Blackout", "blackout")
            self.stage.label(words, centre, theme.ACCENT, (0.5, 0.5), (14, 9), theme.RAISED)

    def build(self) -> None:
        self._textures: dict[bytes, Item] = {}  # by thumbnail
        style = self.ui.theme.style({"WindowPadding": (14, 8)})
        dock = self.layout.dock("scene panel", "bottom", _HEIGHT, self.is_open, style=style, wheel=True)
        with inside(dock.tag):
            self.ui.made_when(self.is_open, self._fill)

    def _fill(self) -> None:
        ui, show = self.ui, self._show
        with dpg.group(horizontal=True):
            self.context.close_button(Mode.SCENES)
            for name, label in {
                "store_scene": "Store this look",
                "cue": "Cue",
                "blackout": "Blackout",
            }.items():
                action = self.workspace.actions[name]
                ui.button(
                    label,
                    action.run,
                    name=name,
                    on=action.on,
                    hint=self.workspace.actions.hint(label, name),
                )
            self._master_fader()
            ui.button(
                "Timers", lambda: show.run(not show.status.running), on=lambda: show.status.running,
                hint="While this is lit, timed scenes lead on to the next",
            )  # fmt: skip
            self._song_button()
            undo = ui.button(f"{icons.UNDO_2}  Undo", show.undo)
            ui.shown_when(undo, show.can_undo)
            ui.text(lambda: legible(show.path.name) if show.path else "", theme.FAINT)
        with dpg.child_window(border=False, horizontal_scrollbar=True, height=-1):
            ui.rebuilt(lambda: [scene.state for scene in show.scenes], self._cards)

    def _master_fader(self) -> None:
        with dpg.child_window(
            width=self.ui.px(_FADER), height=self.ui.px(ROW), border=False, no_scrollbar=True
        ):
            self.ui.slider(
                "master", lambda: self.settings.master, self.workspace.output.set_master, 0, 1, width=_FADER,
                hint="Dims the projector and recordings. Right click: learn a MIDI control",
                menu=self._open_fader_menu,
            )  # fmt: skip

    def _open_fader_menu(self, grip: Item) -> None:
        control, (left, top) = self._show.set_list.master_control, dpg.get_item_rect_min(grip)
        with self.ui.popup((left, top + self.ui.px(ROW + 4)), _FADER, 2 * ROW) as menu:
            dpg.configure_item(menu, min_size=(1, 1))
            learn = self.workspace.controllers.learn_master
            dpg.add_selectable(
                label="Learn a MIDI control", callback=lambda: learn(), user_data="master.learn"
            )
            if control is not None:
                dpg.add_selectable(
                    label=f"Forget control {control}", callback=lambda: self._show.map_master(None)
                )

    def _song_button(self) -> None:
        ui, show = self.ui, self._show

        def label() -> str:
            song = show.set_list.song
            return f"Song: {ui.fitted(song.title, ui.px(120))}" if song else "Keep the song"

        button = ui.button(
            label, lambda: show.drop_song() if show.set_list.song else show.keep_song(), name="set song",
            on=lambda: bool(show.set_list.song),
            hint="While this is lit, the set list holds a copy of the song, and plays it on opening",
        )  # fmt: skip
        ui.shown_when(button, lambda: bool(show.scenes and (show.set_list.song or show.playing_song())))

    def _cards(self) -> None:
        if not self._show.scenes:
            key = self.workspace.actions.key("store_scene")
            self.ui.text(f"No scenes yet. Make a look that you like, and store it with {key}.", theme.DIM)
        with dpg.group(horizontal=True, horizontal_spacing=self.ui.px(_GAP)):
            for place, scene in enumerate(self._show.scenes):
                self._card(place, scene.state)

    def _card(self, place: int, state: State) -> None:
        ui, show, px = self.ui, self._show, self.ui.px
        scene, edge = partial(self._show.scene, state), px(2)
        with dpg.group() as card:
            picture = dpg.add_image_button(
                self._texture(scene().thumbnail), width=px(_CARD) - 2 * edge,
                height=px(_CARD) * sets.THUMBNAIL[1] // sets.THUMBNAIL[0], callback=lambda: show.go(place),
                drop_callback=lambda _, dragged: self._show.reorder(show.scenes[dragged].state, place),
                payload_type="scene", user_data=f"scene.{place + 1}",
            )  # fmt: skip
            with dpg.drag_payload(parent=picture, drag_data=place, payload_type="scene"):
                ui.text(lambda: scene().name)
            bar = dpg.add_progress_bar(width=px(_CARD), height=px(3))
            name = ui.button(
                lambda: ui.fitted(f"{place + 1}  {scene().name}", px(_CARD - 24)) + f" {icons.CHEVRON_DOWN}",
                lambda: self._open_menu(state, picture), name=f"scene.{place + 1}.menu", flat=True,
            )  # fmt: skip
            ui.text(lambda: _timing(scene()), theme.FAINT, ui.theme.small, indent=edge)
        lengths: theme.Lengths = {"FramePadding": (2, 2), "ItemSpacing": (0, 2), "FrameRounding": 6}
        dpg.bind_item_theme(card, ui.theme.style(lengths, PlotHistogram=theme.ACCENT, FrameBg=theme.CLEAR))
        dpg.bind_item_theme(name, ui.theme.style(Button=theme.CLEAR))

        def light(on: bool) -> None:
            rim = theme.ACCENT if on else theme.CLEAR
            dpg.bind_item_theme(picture, ui.theme.style(Button=rim, ButtonHovered=theme.TEXT))

        def right_clicked() -> None:
            if dpg.is_item_right_clicked(picture):
                self._open_menu(state, picture)

        ui.watch(picture, lambda: show.place == place, light)
        ui.watch(picture, right_clicked, bool)
        ui.watch(bar, lambda: show.status.share * (show.status.state is state), partial(dpg.set_value, bar))

    def _texture(self, thumbnail: bytes) -> Item:
        if thumbnail not in self._textures:
            picture = Image.frombytes(
                "RGB", sets.THUMBNAIL, thumbnail or bytes(3 * math.prod(sets.THUMBNAIL))
            )
            self._textures[thumbnail] = self.ui.texture(np.asarray(picture.convert("RGBA")))
        return self._textures[thumbnail]

    def _open_menu(self, state: State, picture: Item) -> None:
        ui, px, show = self.ui, self.ui.px, self._show
        scene, change = partial(show.scene, state), partial(show.change, state)
        if (place := show.set_list.place_of(state)) is None:
            return
        left, top = dpg.get_item_rect_min(picture)
        with ui.popup((left, top - px(_MENU_HEIGHT)), PANEL_WIDTH, _MENU_HEIGHT) as menu:
            dpg.add_input_text(
                default_value=scene().name, width=px(PANEL_WIDTH), auto_select_all=True,
                user_data="scene name", callback=lambda _, name: change(name=name.strip()[: sets.MAX_NAME]),
            )  # fmt: skip
            ui.slider(
                "fade in, seconds", lambda: scene().fade,
                lambda fade: change(fade=min(max(fade, 0), sets.MAX_FADE)),
                0, 20, step=0.1, name="scene fade",
            )  # fmt: skip
            ui.heading("Leads on after")
            with dpg.group(horizontal=True):
                for trigger, words in _TRIGGERS.items():
                    lit = partial(lambda wanted: scene().trigger == wanted, trigger)
                    ui.button(
                        words, partial(change, trigger=trigger), name=f"after {trigger}", on=lit, width=px(84)
                    )
            ui.rebuilt(lambda: scene().trigger, partial(self._length_slider, state))
            dpg.add_spacer(height=px(2))
            self._commands(state, place)
        dpg.bind_item_theme(menu, ui.theme.style(FrameBg=theme.PANEL, Button=theme.PANEL))

    def _length_slider(self, state: State) -> None:
        def read() -> float:
            return self._show.scene(state).length

        def write(length: float) -> None:
            self._show.change(state, length=min(max(length, sets.MIN_LENGTH), sets.MAX_LENGTH))

        if (trigger := self._show.scene(state).trigger) in _LONGEST:
            self.ui.slider(trigger, read, write, 1, _LONGEST[trigger], step=1, name="scene length")

    def _commands(self, state: State, place: int) -> None:
        def closing(run: Callable[[], object]) -> None:
            close_popup()
            run()

        show = self._show
        buttons = [
            ("earlier", icons.CHEVRON_LEFT, "Earlier. Or drag it", partial(show.reorder, state, place - 1)),
            ("later", icons.CHEVRON_RIGHT, "Later. Or drag it", partial(show.reorder, state, place + 1)),
            ("replace", "Replace", "With the present look", partial(show.store, state)),
            ("delete", f"{icons.TRASH_2}  Delete", "", partial(show.delete, state)),
        ]
        with dpg.group(horizontal=True):
            for (name, label, hint, run), width in zip(buttons, (39, 39, 84, 84), strict=True):
                self.ui.button(
                    label, partial(closing, run), name=f"scene {name}", hint=hint, width=self.ui.px(width)
                )


def _timing(scene: Scene) -> str:
    fade = f"{number(scene.fade)} s fade" if scene.fade else "cut"
    unit = "s" if scene.trigger == "seconds" else scene.trigger
    return fade if scene.trigger == "key" else f"{fade}, then {number(scene.length)} {unit}"
