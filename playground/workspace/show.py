"""What the live features share: the set list and its file, and what was asked for on the command line."""

import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path
from typing import Literal, NamedTuple

from playground.engine.engine import Engine
from playground.errors import PlaygroundError
from playground.formats import sets
from playground.formats.sets import Scene, SetList
from playground.formats.state import State
from playground.live.osc import Address
from playground.live.scenes import SetPlayer, SetStatus, cross_fade
from playground.workspace.client import EngineClient
from playground.workspace.jobs import JobQueue
from playground.workspace.notices import Notices
from playground.workspace.switcher import PresetSwitcher

FILE = f"show{sets.SUFFIX}"
RETRY_SECONDS = 10  # between tries at saving to a full disk


@dataclass(frozen=True)
class Rig:
    """What to open as the window does."""

    projector: str | None = None  # a screen, or blank for the last
    midi: str | None = None
    osc: Address | None = None
    measures: Mapping[str, str] = field(default_factory=dict)  # to plot: expressions, by name


class Learning(NamedTuple):
    """A wait for the performer to touch something on a MIDI controller."""

    kind: Literal["control_change", "note_on"]
    label: str  # what it is for
    then: Callable[[int], object]  # gets the number of the control or the note


class SetRemote:
    """The window's end of a `SetPlayer`. Call `tick` in each frame."""

    def __init__(self, client: EngineClient, switcher: PresetSwitcher, player: SetPlayer) -> None:
        self._client, self._switcher, self.player = client, switcher, player
        self.set_list = player.set_list
        self._coming: list[State] = []  # that have been gone to, and are not on yet
        self._refused: State | None = None

    @property
    def status(self) -> SetStatus:
        ours = (each for each in self._client.snapshot.statuses if isinstance(each, SetStatus))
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
        self._client.call(lambda _: self.player.play(set_list, compiled=compiled))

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
            self._client.send(cross_fade(scene), arrived, refused)
        except PlaygroundError:
            self._refused = scene.state
            raise
        self._coming.append(scene.state)
        self._client.pause(False)  # a fade is counted in steps

    def move(self, by: int) -> None:
        place = min(by, 0) if self.place is None else self.place + by
        self.go(place % len(self.set_list.scenes))

    def stand_at(self, state: State) -> None:
        """The loop is this scene already."""
        self._refused = None
        self._client.call(lambda _: self.player.begin(state, running=False))

    def run(self, running: bool) -> None:
        self._client.call(lambda _: setattr(self.player, "running", running))

    def tick(self) -> None:
        stuck = self._refused and self.place == self.set_list.place_of(self.status.state)
        if self.status.due and self.set_list.scenes and not (self._coming or stuck or self._client.paused):
            self.move(1)


class Show(SetRemote):
    """The window's set list. Every edit of it is saved."""

    def __init__(
        self, client: EngineClient, switcher: PresetSwitcher, player: SetPlayer, writer: JobQueue,
        notices: Notices, folder: Path, rig: Rig,
    ) -> None:  # fmt: skip
        super().__init__(client, switcher, player)
        self.rig = rig
        self.learning: Learning | None = None
        self.before: tuple[Scene, ...] | None = None  # the last scene was deleted or replaced
        self._writer, self._notices, self._folder = writer, notices, folder
        self._savings = [_Saving(player.set_list, player.path, folder)]  # the last is of the open set list
        if player.set_list.damage:  # the terminal has had it already
            notices.offer(player.set_list.damage)

    @property
    def scenes(self) -> tuple[Scene, ...]:
        return self.set_list.scenes

    @property
    def path(self) -> Path | None:
        return self._saving.path

    def open(self, set_list: SetList, path: Path, place: int = 0) -> None:
        unsaved = [each for each in self._savings if each.unsaved]
        self._savings, self.before = [*unsaved, _Saving(set_list, path, self._folder)], None
        self.play(set_list, compiled=False)
        self.go(place)
        if set_list.damage:
            self._notices.offer(set_list.damage)

    def edit(self, scenes: Sequence[Scene], *, undoable: bool = False) -> None:
        self.before = self.scenes if undoable else None
        self._change(replace(self.set_list, scenes=tuple(scenes)))

    def map_notes(self, notes: Mapping[int, str]) -> None:
        self._change(replace(self.set_list, notes=notes))

    def retry(self, seconds: float) -> None:
        """Now and then, try again with any set list that could not be saved. Call it in each frame."""
        for saving in self._savings:
            saving.wait -= seconds
            if saving.unsaved and saving.wait <= 0:
                self._save(saving)

    def close(self) -> None:
        """Try for the last time."""
        for saving in self._savings:
            if saving.unsaved:
                self._writer.run(saving.save, partial(self._saved, saving))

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
                self._notices.error(f"{error}; the set list will be saved once that is possible")

        saving.wait = math.inf  # until this try has failed
        self._writer.run(saving.save, partial(self._saved, saving), failed)

    def _saved(self, saving: "_Saving", remarks: list[str]) -> None:
        if saving.path and (saving.failure or saving.path != self._notices.last_saved):
            self._notices.last_saved, saving.failure = saving.path, ""
            self._notices.log(f"Saved {saving.path}")
        for remark in remarks:
            self._notices.offer(remark)
            self._notices.log(remark)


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


def set_player(engine: Engine) -> SetPlayer:
    return engine.observer(SetPlayer) or SetPlayer(engine, SetList())
