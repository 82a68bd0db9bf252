"""Set lists: going from scene to scene, storing and editing scenes, and saving each change."""

import math
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import replace
from functools import partial
from itertools import count
from pathlib import Path
from typing import Any

import numpy as np
from PIL import Image, ImageOps

from playground.display.interfaces import on_host
from playground.engine.engine import Engine
from playground.errors import InputError, PlaygroundError
from playground.export import sharing
from playground.formats import archive, sets
from playground.formats.bookmarks import SetBookmark
from playground.formats.sets import Scene, SetList
from playground.formats.songs import StoredSong
from playground.formats.state import State
from playground.live.scenes import SetPlayer, SetStatus, cross_fade
from playground.live.sound import FileSource, Sound, SoundStatus
from playground.workspace.jobs import Failed
from playground.workspace.modes import Mode
from playground.workspace.part import ModelPart, Services
from playground.workspace.switcher import PresetSwitcher
from playground.workspace.undo_stack import UndoStep

FILE = f"show{sets.SUFFIX}"
RETRY_SECONDS = 10  # between tries at saving to a full disk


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

    def stand_at(self, state: State | None) -> None:
        """Make this the present scene, with no fade, as the loop is it already."""
        self._refused = None
        self.client.call(lambda _: self.player.begin(state, running=False))

    def run(self, running: bool) -> None:
        self.client.call(lambda _: setattr(self.player, "running", running))

    def tick(self, seconds: float) -> None:
        stuck = self._refused and self.place == self.set_list.place_of(self.status.state)
        waits = self._coming or stuck or self.client.paused or self.settings.cueing
        if self.status.due and self.set_list.scenes and not waits:
            with self.services.undo.ignoring():
                self.move(1)


class Show(SetRemote):
    """The window's set list. Every edit of it is saved."""

    def __init__(self, services: Services, engine: Engine, switcher: PresetSwitcher, folder: Path) -> None:
        player = engine.observer(SetPlayer) or SetPlayer(engine, SetList())
        super().__init__(services, switcher, player)
        self._folder = folder
        self._packing: FileSource | None = None  # a song on its way into the set list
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
        if song := set_list.song:
            self.client.call(lambda engine: Sound.of(engine).begin(FileSource(song)))

    def _take_up(self, set_list: SetList, path: Path) -> None:
        unsaved = [each for each in self._savings if each.unsaved]
        self._savings = [*unsaved, _Saving(set_list, path, self._folder)]
        self.services.undo.forget(_is_of_scenes)
        self.play(set_list, compiled=False)
        if set_list.damage:
            self.notices.offer(set_list.damage)

    def edit(self, scenes: Sequence[Scene], label: str = "the change to the set list") -> None:
        """Change the scenes, as a step of undo."""
        step = self.services.undo.open
        if not (isinstance(step, _SceneStep) and step.label == label):
            step = _SceneStep(self, label)
        self.set_scenes(scenes)
        self.services.undo.add(step)

    def set_scenes(self, scenes: Sequence[Scene]) -> None:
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
        self.edit(self._without(state), f"deleting the scene {self.scene(state).name}")

    def can_undo(self) -> bool:
        """Whether the last change to the scenes deleted or replaced one."""
        step = self.services.undo.latest(_is_of_scenes)
        return isinstance(step, _SceneStep) and bool(step.lost)

    def undo(self) -> None:
        self.services.undo.undo(_is_of_scenes)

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
        self.services.undo.begin_gesture()
        self.edit(scenes, f"{'replacing' if over else 'storing'} the scene {scenes[place].name}")
        self.stand_at(new.state)
        where = "" if Mode.SCENES in self.modes else f". {self.key('scenes')} shows the set list"
        note = sharing.state_note(self.settings, sharing.IN_SCENE)
        self.notices.announce(f"Stored scene {place + 1}, {scenes[place].name}{where}\n{note}".rstrip())
        if not self.set_list.song:
            self.keep_song()

    def playing_song(self) -> FileSource | None:
        status = self.snapshot.status(SoundStatus)
        return status.file if status else None

    def keep_song(self) -> None:
        """Put a copy of the sound file that is playing, if any, in the set list."""
        source, saving = self.playing_song(), self._saving

        def packed(song: StoredSong) -> None:
            self._packing = None
            if saving is self._saving:
                self._change(replace(self.set_list, song=song))
                self.notices.offer(f"The set list holds a copy of the song {song.title}", log=True)

        if source and source is not self._packing:  # which stays if it is refused, so that it is told once
            self._packing, title = source, archive.stored_name(source.title)[: sets.MAX_NAME]
            self.jobs.writer.run(partial(StoredSong.of, source.file, title), packed)

    def drop_song(self) -> None:
        self._change(replace(self.set_list, song=None))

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
            if song := set_list.song:
                self.client.call(partial(_play_if_silent, song))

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

    def map_master(self, control: int | None) -> None:
        self._change(replace(self.set_list, master_control=control))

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
        if set_list.scenes or self.path or self._saving.unsaved:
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


class _SceneStep(UndoStep):
    def __init__(self, show: Show, label: str) -> None:
        self._show, self._other, self.label = show, show.scenes, label

    @property
    def lost(self) -> list[State]:
        """The states of the scenes that only the other side has."""
        present = {scene.state for scene in self._show.scenes}
        return [scene.state for scene in self._other if scene.state not in present]

    def swap(self, done: Callable[[str], object]) -> bool:
        scenes, self._other = self._other, self._show.scenes
        self._show.set_scenes(scenes)
        done("")
        return True

    def kept(self) -> Iterable[Any]:
        return self.lost


def _is_of_scenes(step: UndoStep) -> bool:
    return isinstance(step, _SceneStep)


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


def _play_if_silent(song: StoredSong, engine: Engine) -> None:
    if not (sound := Sound.of(engine)).on:
        sound.begin(FileSource(song))


def _capture(engine: Engine) -> tuple[State, np.ndarray]:
    """The state and its own picture, whatever fade or blackout lies over that."""
    pixels = engine.own_pixels(engine.view())
    return sharing.shareable_state(engine, engine.view(), keep_videos=True), on_host(pixels)


def _as_scene(look: tuple[State, np.ndarray]) -> Scene:
    """A scene on the host, so that a long set takes no room on the card, and outlives it."""
    state, pixels = look
    state = replace(state, fields={name: np.asarray(values) for name, values in state.fields.items()})
    thumbnail = ImageOps.fit(Image.fromarray(pixels).convert("RGB"), sets.THUMBNAIL)
    return Scene(state.preset.title[: sets.MAX_NAME - 4], state, thumbnail=thumbnail.tobytes())
