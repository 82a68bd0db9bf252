"""Stores looks as scenes, goes from one to another, and blacks the picture out."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from itertools import count
from pathlib import Path
from typing import Any

import dearpygui.dearpygui as dpg
import numpy as np
from PIL import Image, ImageOps

from playground.display.interfaces import on_host
from playground.engine import commands
from playground.engine.engine import Engine
from playground.errors import InputError
from playground.export import sharing
from playground.formats import sets
from playground.formats.sets import Scene
from playground.formats.state import State
from playground.live.controllers import SCENES
from playground.ui import icons, theme
from playground.ui.feature import Feature, WindowContext
from playground.ui.theme import Item
from playground.ui.widgets import PANEL_WIDTH, inside, legible, number
from playground.workspace.actions import Action
from playground.workspace.modes import Mode

_WITH_KEYS = 9

Look = tuple[State, np.ndarray]
HEIGHT = 188
_CARD, _GAP, _MENU_HEIGHT = 144, 10, 268
_POPUP = "scene menu"  # the alias of the only one
_TRIGGERS = {"key": "a key", "seconds": "seconds", "beats": "beats"}
_LONGEST = {"seconds": 120, "beats": 128}  # on the slider


def _look(engine: Engine) -> Look:
    """The state and its own picture, whatever fade or blackout lies over that."""
    pixels = engine.compute([engine.view().pixels])[0]
    return sharing.shareable_state(engine, engine.view(), keep_videos=True), on_host(pixels)


def _as_scene(look: Look) -> Scene:
    """A scene on the host, so that a long set takes no room on the card, and outlives it."""
    state, pixels = look
    state = replace(state, fields={name: np.asarray(values) for name, values in state.fields.items()})
    thumbnail = ImageOps.fit(Image.fromarray(pixels).convert("RGB"), sets.THUMBNAIL)
    return Scene(state.preset.title[: sets.MAX_NAME - 4], state, thumbnail=thumbnail.tobytes())


class Scenes(Feature):
    mode = Mode.SCENES

    def __init__(self, context: WindowContext) -> None:
        super().__init__(context)
        self._show, self._storing = context.show, 0

    def actions(self) -> list[Action]:
        show, any_scene = self._show, partial(self._has, 0)
        return [
            Action("scenes", "Scenes…", self.toggle, "F9", "Live", on=self.is_open, divides=True),
            Action("store_scene", "Store a scene", self._store, "Shift+S", "Live"),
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

    def build(self) -> None:
        ScenePanel(self.context, self._store)

    def is_loading(self) -> bool:
        return self._storing > 0

    def _store(self, over: State | None = None) -> None:
        """Store the look at the end of the list, or in place of the scene with that state."""
        if over is None and len(self._show.scenes) + self._storing >= sets.MAX_SCENES:
            raise InputError(f"a set list holds at most {sets.MAX_SCENES} scenes")

        def read(look: Look) -> None:
            self._storing -= 1
            self.workers.loader.run(partial(_as_scene, look), partial(self._stored, over))

        def failed(error: Exception) -> None:
            self._storing -= 1
            raise error

        self._storing += 1
        self.client.read(_look, read, failed)

    def _stored(self, over: State | None, new: Scene) -> None:
        scenes, place = list(self._show.scenes), self._show.set_list.place_of(over)
        if place is None:
            taken = {scene.name for scene in scenes}
            names = (f"{new.name} {number}" if number > 1 else new.name for number in count(1))
            place = len(scenes)
            scenes.append(replace(new, name=next(name for name in names if name not in taken)))
        else:
            scenes[place] = replace(scenes[place], state=new.state, thumbnail=new.thumbnail)
        self._show.edit(scenes, undoable=over is not None)
        self._show.stand_at(new.state)
        where = "" if self.is_open() else f". {self.key('scenes')} shows the set list"
        note = sharing.state_contents(self.settings).note
        self.notices.announce(f"Stored scene {place + 1}, {scenes[place].name}{where}\n{note}".rstrip())

    def note(self) -> list[Any] | None:
        show = self._show
        return [str(show.path.absolute()), show.place, show.status.running] if show.path else None

    def recall(self, note: list[Any]) -> None:
        path, place, running = Path(note[0]), *note[1:]

        def reopen(set_list: sets.SetList) -> None:
            self._show.open(set_list, path, min(place or 0, len(set_list.scenes) - 1))
            self._show.run(running)

        self.workers.loader.run(partial(sets.read, path), reopen)

    def has_audience(self) -> bool:
        return bool(self._show.scenes)

    def status(self) -> str:
        place = self._show.place
        return "" if place is None else f"scene {place + 1} of {len(self._show.scenes)}"

    def close(self) -> None:
        self._show.close()

    def tick(self, seconds: float) -> None:
        self._show.retry(seconds)
        if Mode.DEMO not in self.modes:
            self._show.tick()

    def draw(self) -> None:
        if self.settings.blackout and self.stage.placed:
            box = self.stage.placed[0].box
            centre = (box.left + box.width / 2, box.top + box.height / 2)
            words = self.context.actions.hint("Blackout", "blackout")
            self.stage.label(words, centre, theme.ACCENT, (0.5, 0.5), (14, 9), theme.RAISED)


class ScenePanel:
    """`store` keeps the present look: as a new scene, or in place of the one with a given state."""

    def __init__(self, context: WindowContext, store: Callable[[State | None], None]) -> None:
        self._context, self._ui, self._show, self._store = context, context.ui, context.show, store
        self._registry = dpg.add_texture_registry()
        self._textures: dict[bytes, Item] = {}  # kept, as Dear PyGui can crash when one is deleted
        dock = context.layout.dock("scene panel", "bottom", HEIGHT, self._is_open, no_scrollbar=True)
        dpg.bind_item_theme(dock.tag, self._ui.theme.style({"WindowPadding": (14, 8)}))
        with inside(dock.tag):
            self._ui.made_when(self._is_open, self._fill)

    def _is_open(self) -> bool:
        return Mode.SCENES in self._context.modes

    def _fill(self) -> None:
        ui, show = self._ui, self._show
        with dpg.group(horizontal=True):
            self._context.close_button(Mode.SCENES)
            for name, label in (("store_scene", "Store this look"), ("blackout", "Blackout")):
                action = self._context.actions[name]
                ui.button(
                    label, action.run, name=name, on=action.on, hint=self._context.actions.hint(label, name)
                )
            ui.button(
                "Timers", lambda: show.run(not show.status.running), on=lambda: show.status.running,
                hint="While this is lit, timed scenes lead on to the next",
            )  # fmt: skip
            undo = ui.button(f"{icons.UNDO_2}  Undo", lambda: show.edit(show.before or show.scenes))
            ui.shown_when(undo, lambda: show.before is not None)
            ui.text(lambda: legible(show.path.name) if show.path else "", theme.FAINT)
        with dpg.child_window(border=False, horizontal_scrollbar=True, height=-1):
            ui.rebuilt(lambda: [scene.state for scene in show.scenes], self._cards)

    def _cards(self) -> None:
        if not self._show.scenes:
            key = self._context.actions.key("store_scene")
            self._ui.text(f"No scenes yet. Make a look that you like, and store it with {key}.", theme.DIM)
        with dpg.group(horizontal=True, horizontal_spacing=self._ui.px(_GAP)):
            for place, scene in enumerate(self._show.scenes):
                self._card(place, scene.state)

    def _card(self, place: int, state: State) -> None:
        ui, show, px = self._ui, self._show, self._ui.px
        scene, edge = partial(self._scene, state), px(2)
        with dpg.group() as card:
            picture = dpg.add_image_button(
                self._texture(scene().thumbnail), width=px(_CARD) - 2 * edge,
                height=px(_CARD) * sets.THUMBNAIL[1] // sets.THUMBNAIL[0], callback=lambda: show.go(place),
                drop_callback=lambda _, dragged: self._move(show.scenes[dragged].state, place),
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
            values = np.full((*sets.THUMBNAIL[::-1], 4), (0, 0, 0, 1), np.float32)
            if thumbnail:
                values[..., :3] = np.frombuffer(thumbnail, np.uint8).reshape(*values.shape[:2], 3) / 255
            self._textures[thumbnail] = dpg.add_static_texture(
                *sets.THUMBNAIL, values.ravel(), parent=self._registry
            )
        return self._textures[thumbnail]

    def _scene(self, state: State) -> Scene:
        """A blank one once it has gone, for the controls that outlive it by a frame."""
        place = self._show.set_list.place_of(state)
        return Scene("", state) if place is None else self._show.scenes[place]

    def _set(self, state: State, **changes: Any) -> None:
        self._show.edit(
            [replace(each, **changes) if each.state is state else each for each in self._show.scenes]
        )

    def _without(self, state: State) -> list[Scene]:
        return [each for each in self._show.scenes if each.state is not state]

    def _move(self, state: State, place: int) -> None:
        scenes = self._without(state)
        scenes.insert(max(place, 0), self._scene(state))
        self._show.edit(scenes)

    def _open_menu(self, state: State, picture: Item) -> None:
        ui, px, show = self._ui, self._ui.px, self._show
        scene, change, place = (
            partial(self._scene, state),
            partial(self._set, state),
            show.set_list.place_of(state),
        )
        if dpg.does_alias_exist(_POPUP):
            dpg.delete_item(_POPUP)
        if place is None:
            return
        left, top = dpg.get_item_rect_min(picture)
        corner = (
            min(left, dpg.get_viewport_client_width() - px(PANEL_WIDTH + 28)),
            max(0, top - px(_MENU_HEIGHT)),
        )
        with dpg.window(tag=_POPUP, popup=True, pos=corner):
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
        dpg.bind_item_theme(_POPUP, ui.theme.style(FrameBg=theme.PANEL, Button=theme.PANEL))

    def _length_slider(self, state: State) -> None:
        def read() -> float:
            return self._scene(state).length

        def write(length: float) -> None:
            self._set(state, length=min(max(length, sets.MIN_LENGTH), sets.MAX_LENGTH))

        if (trigger := self._scene(state).trigger) in _LONGEST:
            self._ui.slider(trigger, read, write, 1, _LONGEST[trigger], step=1, name="scene length")

    def _commands(self, state: State, place: int) -> None:
        def closing(run: Callable[[], object]) -> None:
            dpg.delete_item(_POPUP)
            run()

        buttons: list[tuple[str, str, str, Callable[[], object]]] = [
            ("earlier", icons.CHEVRON_LEFT, "Earlier. Or drag it", lambda: self._move(state, place - 1)),
            ("later", icons.CHEVRON_RIGHT, "Later. Or drag it", lambda: self._move(state, place + 1)),
            ("replace", "Replace", "With the present look", lambda: self._store(state)),
            (
                "delete",
                f"{icons.TRASH_2}  Delete",
                "",
                lambda: self._show.edit(self._without(state), undoable=True),
            ),
        ]
        with dpg.group(horizontal=True):
            for (name, label, hint, run), width in zip(buttons, (39, 39, 84, 84), strict=True):
                self._ui.button(
                    label, partial(closing, run), name=f"scene {name}", hint=hint, width=self._ui.px(width)
                )


def _timing(scene: Scene) -> str:
    fade = f"{number(scene.fade)} s fade" if scene.fade else "cut"
    unit = "s" if scene.trigger == "seconds" else scene.trigger
    return fade if scene.trigger == "key" else f"{fade}, then {number(scene.length)} {unit}"
