"""Stores looks as scenes, goes from one to another, and blacks the picture out."""

from dataclasses import replace
from functools import partial
from itertools import count
from pathlib import Path
from typing import Any

import numpy as np
from PIL import Image, ImageOps

from playground.display.texture import on_host
from playground.engine import commands
from playground.engine.engine import Engine
from playground.errors import InputError
from playground.export import sharing
from playground.formats import sets
from playground.formats.sets import Scene
from playground.formats.state import State
from playground.live.remote import SCENES
from playground.ui import theme
from playground.ui.actions import Action
from playground.ui.feature import Context, Feature
from playground.ui.live.scene_panel import ScenePanel
from playground.ui.modes import Mode

_WITH_KEYS = 9

Look = tuple[State, np.ndarray]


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

    def __init__(self, context: Context) -> None:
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
        note = sharing.contents_note(self.settings)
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
