"""Set lists: going from scene to scene, storing and editing scenes, saving each change; and the demo."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import partial
from itertools import chain, count, zip_longest
from pathlib import Path
from typing import Any

import numpy as np
from PIL import Image, ImageOps

from playground.display.interfaces import on_host
from playground.engine.engine import Engine
from playground.errors import InputError, PlaygroundError
from playground.export import sharing
from playground.formats import presets, sets
from playground.formats.bookmarks import SetBookmark
from playground.formats.sets import Scene, SetList
from playground.formats.state import State
from playground.live.scenes import SetPlayer, SetStatus, cross_fade
from playground.workspace.jobs import Failed
from playground.workspace.modes import Mode
from playground.workspace.part import ModelPart, Services
from playground.workspace.switcher import PresetSwitcher

FILE = f"show{sets.SUFFIX}"
RETRY_SECONDS = 10  # between tries at saving to a full disk
DWELL, FADE, CAPTION = 20.0, 2.0, 6.0  # seconds
_TOURED = ("showpieces", "modes", "systems")


class SetRemote(ModelPart):
    """The window's end of a `SetPlayer`."""

    def __init__(self, services: Services, switcher: PresetSwitcher, player: SetPlayer) -> None:
        super().__init__(services)
        self._switcher, self.player = switcher, player
        self.set_list = player.set_list
        self._coming: list[State] = []  # that have been gone to, and are not on yet
        self._refused: State | None = None

    @property
    def status(self) -> SetStatus:
        ours = (each for each in self.snapshot.statuses if isinstance(each, SetStatus))
        return next(
            (each for each in ours if each.player is self.player), SetStatus(self.player, None, False, 0)
        )

    @property
    def place(self) -> int | None:
        """The index of the scene that is on, once all that has been asked for is done."""
        return self.set_list.place_of(
            self._coming[-1] if self._coming else self._refused or self.status.state
        )

    def play(self, set_list: SetList, *, compiled: bool = True) -> None:
        self.set_list = set_list
        self.client.call(lambda _: self.player.play(set_list, compiled=compiled))

    def go(self, place: int) -> None:
        scene = self.set_list.scenes[place]

        def arrived() -> None:
            self._coming.remove(scene.state)
            self._refused = None

        def refused(error: PlaygroundError) -> None:
            self._coming.remove(scene.state)
            self._refused = scene.state  # so that the next move goes past it
            raise error

        self._switcher.leave_for(scene.state.preset)
        try:
            self.client.send(cross_fade(scene), arrived, refused)
        except PlaygroundError:
            self._refused = scene.state
            raise
        self._coming.append(scene.state)
        self.client.pause(False)  # a fade is counted in steps

    def move(self, by: int) -> None:
        place = min(by, 0) if self.place is None else self.place + by
        self.go(place % len(self.set_list.scenes))

    def stand_at(self, state: State) -> None:
        """Make this the present scene, with no fade, as the loop is it already."""
        self._refused = None
        self.client.call(lambda _: self.player.begin(state, running=False))

    def run(self, running: bool) -> None:
        self.client.call(lambda _: setattr(self.player, "running", running))

    def tick(self, seconds: float) -> None:
        stuck = self._refused and self.place == self.set_list.place_of(self.status.state)
        if self.status.due and self.set_list.scenes and not (self._coming or stuck or self.client.paused):
            self.move(1)


class Show(SetRemote):
    """The window's set list. Every edit of it is saved."""

    def __init__(self, services: Services, engine: Engine, switcher: PresetSwitcher, folder: Path) -> None:
        player = engine.observer(SetPlayer) or SetPlayer(engine, SetList())
        super().__init__(services, switcher, player)
        self.before: tuple[Scene, ...] | None = None  # the last scene was deleted or replaced
        self._folder = folder
        self._savings = [_Saving(player.set_list, player.path, folder)]  # the last is of the open set list
        self._started_on = engine.source if self.scenes else None  # which has no `path` if options altered it
        if player.set_list.damage:  # the terminal has had it already
            self.notices.offer(player.set_list.damage)

    @property
    def scenes(self) -> tuple[Scene, ...]:
        return self.set_list.scenes

    @property
    def path(self) -> Path | None:
        return self._saving.path

    def open(self, set_list: SetList, path: Path) -> None:
        self._take_up(set_list, path)
        self.go(0)

    def _take_up(self, set_list: SetList, path: Path) -> None:
        unsaved = [each for each in self._savings if each.unsaved]
        self._savings, self.before = [*unsaved, _Saving(set_list, path, self._folder)], None
        self.play(set_list, compiled=False)
        if set_list.damage:
            self.notices.offer(set_list.damage)

    def edit(self, scenes: Sequence[Scene], *, undoable: bool = False) -> None:
        self.before = self.scenes if undoable else None
        self._change(replace(self.set_list, scenes=tuple(scenes)))

    def scene(self, state: State) -> Scene:
        """The scene with this state. It is blank once it has gone, for controls that outlive it."""
        place = self.set_list.place_of(state)
        return Scene("", state) if place is None else self.scenes[place]

    def change(self, state: State, **changes: Any) -> None:
        self.edit([replace(each, **changes) if each.state is state else each for each in self.scenes])

    def _without(self, state: State) -> list[Scene]:
        return [each for each in self.scenes if each.state is not state]

    def reorder(self, state: State, place: int) -> None:
        scenes = self._without(state)
        scenes.insert(max(place, 0), self.scene(state))
        self.edit(scenes)

    def delete(self, state: State) -> None:
        self.edit(self._without(state), undoable=True)

    def undo(self) -> None:
        self.edit(self.before or self.scenes)

    def store(self, over: State | None = None) -> None:
        """Store the present look at the end of the list, or in place of the scene with that state."""

        def captured(look: tuple[State, np.ndarray]) -> None:
            self.jobs.loader.run(partial(_as_scene, look), partial(self._stored, over))

        self.client.read(_capture, captured, blocking=True)

    def _stored(self, over: State | None, new: Scene) -> None:
        scenes, place = list(self.scenes), self.set_list.place_of(over)
        if place is None:
            if len(scenes) >= sets.MAX_SCENES:
                raise InputError(f"a set list holds at most {sets.MAX_SCENES} scenes")
            taken = {scene.name for scene in scenes}
            names = (f"{new.name} {number}" if number > 1 else new.name for number in count(1))
            place = len(scenes)
            scenes.append(replace(new, name=next(name for name in names if name not in taken)))
        else:
            scenes[place] = replace(scenes[place], state=new.state, thumbnail=new.thumbnail)
        self.edit(scenes, undoable=over is not None)
        self.stand_at(new.state)
        where = "" if Mode.SCENES in self.modes else f". {self.key('scenes')} shows the set list"
        note = sharing.state_note(self.settings, sharing.IN_SCENE)
        self.notices.announce(f"Stored scene {place + 1}, {scenes[place].name}{where}\n{note}".rstrip())

    def bookmark(self) -> SetBookmark | None:
        file = self.path or self._started_on
        return SetBookmark(str(file.absolute()), self.place, self.status.running) if file else None

    def reopen(self, bookmark: SetBookmark, failed: Failed, *, go: bool) -> None:
        """Return to a place in a set list. Unless it is to `go` to that scene, the loop stays as it is."""

        def stand() -> None:
            if bookmark.place is not None and bookmark.place < len(self.scenes):
                if go:
                    self.go(bookmark.place)
                else:
                    self.stand_at(self.scenes[bookmark.place].state)
            self.run(bookmark.running)

        def opened(set_list: SetList) -> None:
            self._take_up(set_list, path)
            stand()

        path, now = Path(bookmark.path), self.bookmark()
        if now and now.path == bookmark.path:
            stand()
        else:
            self.jobs.loader.run(partial(sets.read, path), opened, failed)

    def has_audience(self) -> bool:
        return bool(self.scenes)

    def tick(self, seconds: float) -> None:
        self.retry(seconds)
        if Mode.DEMO not in self.modes:
            super().tick(seconds)

    def map_notes(self, notes: Mapping[int, str]) -> None:
        self._change(replace(self.set_list, notes=notes))

    def retry(self, seconds: float) -> None:
        """Try again, now and then, with any set list that could not be saved."""
        for saving in self._savings:
            saving.wait -= seconds
            if saving.unsaved and saving.wait <= 0:
                self._save(saving)

    def close(self) -> None:
        """Try for the last time to save what is unsaved."""
        for saving in self._savings:
            if saving.unsaved:
                self.jobs.writer.run(saving.save, partial(self._saved, saving))

    def _change(self, set_list: SetList) -> None:
        self.play(set_list)
        if set_list.scenes or self.path:
            self._saving.latest, self._saving.failure = set_list, ""
            self._save(self._saving)

    @property
    def _saving(self) -> "_Saving":
        return self._savings[-1]

    def _save(self, saving: "_Saving") -> None:
        def failed(error: PlaygroundError) -> None:
            saving.wait = RETRY_SECONDS
            if str(error) != saving.failure:
                saving.failure = str(error)
                self.notices.error(f"{error}; the set list will be saved once that is possible")

        saving.wait = math.inf  # until this try has failed
        self.jobs.writer.run(saving.save, partial(self._saved, saving), failed)

    def _saved(self, saving: "_Saving", remarks: list[str]) -> None:
        if saving.path and (saving.failure or saving.path != self.notices.last_saved):
            self.notices.last_saved, saving.failure = saving.path, ""
            self.notices.log(f"Saved {saving.path}")
        for remark in remarks:
            self.notices.offer(remark, log=True)


class _Saving:
    """A set list on its way to its file."""

    def __init__(self, set_list: SetList, path: Path | None, folder: Path) -> None:
        self.path = path  # None until it is first written, under a fresh name
        self.latest = self._written = set_list
        self.failure, self.wait = "", 0.0  # why it was last not saved, and the seconds until the next try
        self._damaged = path if set_list.damage else None
        self._file = sets.SetFile(path or folder / FILE, set_list.fingerprint if path else None)

    @property
    def unsaved(self) -> bool:
        return self.latest is not self._written

    def save(self) -> list[str]:
        """Write only the latest, so that a drag does not queue a write for each frame. Gives any remarks."""
        remarks: list[str] = []
        if (set_list := self.latest) is not self._written:
            self._file.save(set_list, remarks.append)
            if self.path and self.path != self._file.path:
                why = "is damaged" if self.path == self._damaged else "has been changed by another window"
                remarks.append(f"{self.path.name} {why}, so this set list is saved as {self._file.path.name}")
            self.path, self._written = self._file.path, set_list
        return remarks


def _capture(engine: Engine) -> tuple[State, np.ndarray]:
    """The state and its own picture, whatever fade or blackout lies over that."""
    pixels = engine.compute([engine.view().pixels])[0]
    return sharing.shareable_state(engine, engine.view(), keep_videos=True), on_host(pixels)


def _as_scene(look: tuple[State, np.ndarray]) -> Scene:
    """A scene on the host, so that a long set takes no room on the card, and outlives it."""
    state, pixels = look
    state = replace(state, fields={name: np.asarray(values) for name, values in state.fields.items()})
    thumbnail = ImageOps.fit(Image.fromarray(pixels).convert("RGB"), sets.THUMBNAIL)
    return Scene(state.preset.title[: sets.MAX_NAME - 4], state, thumbnail=thumbnail.tobytes())


def playlist() -> list[presets.Entry]:
    """The presets to show, with the categories dealt in turn, so that like seldom follows like."""
    entries = [entry for entry in presets.listing() if not entry.problem]
    hands = ([entry for entry in entries if entry.category == category] for category in _TOURED)
    return list(filter(None, chain.from_iterable(zip_longest(*hands))))


class DemoPlayer(ModelPart):
    """Demo mode: a set list of the presets, each fading into the next."""

    def __init__(self, services: Services, switcher: PresetSwitcher) -> None:
        super().__init__(services)
        self._switcher = switcher
        self.age = 0.0  # of the preset that is showing
        self._set: SetRemote | None = None
        self._showing: State | None = None
        self._faults = 0

    def toggle(self) -> None:
        self.modes.toggle(Mode.DEMO)
        if Mode.DEMO in self.modes:
            self.age, self._showing, self._faults = 0, None, self.snapshot.faults
            self.client.pause(False)
            self.notices.toast(
                f"Demo mode. {self.key('demo.next')} skips ahead, {self.key('back')} leaves", 4
            )
            self._stop()
            self.jobs.loader.run(playlist, self._read)

    def _read(self, entries: list[presets.Entry]) -> None:
        """Read the presets' states. The one that is running is not shown twice in a row."""
        entries = sorted(entries, key=lambda entry: entry is entries[0] and entry.name == self.preset.name)
        self.jobs.loader.run(self._switcher.as_left(entries), partial(self._start, entries))

    def _start(self, entries: list[presets.Entry], states: list[State]) -> None:
        def started(player: SetPlayer) -> None:
            self._set = SetRemote(self.services, self._switcher, player)

        scenes = (
            Scene(each.title, state, FADE, "seconds", DWELL)
            for each, state in zip(entries, states, strict=True)
        )
        self.client.call(partial(SetPlayer, set_list=SetList(tuple(scenes)), ahead=1), started, blocking=True)

    def _stop(self) -> None:
        if self._set:
            player, self._set = self._set.player, None
            self.client.call(lambda engine: engine.detach(player))

    def tick(self, seconds: float) -> None:
        if Mode.DEMO not in self.modes:
            self._stop()
        elif self._set:
            status = self._set.status
            if status.state is not self._showing:
                self.age, self._showing, self._faults = 0, status.state, self.snapshot.faults
            self.age += 0 if self.client.paused else seconds
            # The set's own timer does not count the first preset, nor one that a key has gone to.
            if self.snapshot.faults != self._faults or (self.age >= DWELL and not status.running):
                self.move(1)
            self._set.tick(seconds)

    def move(self, by: int) -> None:
        self.age, self._faults = CAPTION, self.snapshot.faults  # the next caption waits for its picture
        if self._set:
            self._set.move(by)
