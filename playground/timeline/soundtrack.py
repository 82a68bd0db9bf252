"""A take's sound: one Opus stream in pieces, and beside each piece the time in it at which steps fell."""

import shutil
import tempfile
from collections.abc import Callable
from functools import partial
from typing import Annotated
from weakref import WeakKeyDictionary

import msgspec
import numpy as np
from cachetools import cached

from playground.engine.engine import Engine
from playground.engine.soundtrack import Passage, Splicer, passage_of
from playground.formats import archive
from playground.formats.take_writer import Media
from playground.formats.takes import Take
from playground.media.sounds import RATE, OpusEncoder, SoundFile, silence

_PIECE, _MARKS = "sound/{}.opus", "sound/{}.json"
_PIECE_SECONDS = 2.0  # about what a crash loses
_LONGEST_STEP = 1000  # seconds

# So many steps into the take, its sound had run for so many seconds.
_Mark = tuple[archive.Count, Annotated[float, msgspec.Meta(ge=0)]]


class SoundRecorder:
    """Starts with the first step that has sound, so that a silent take holds none."""

    def __init__(self, engine: Engine, store: Callable[[str, Media], None]) -> None:
        self._engine, self._store = engine, store
        self._splicer: Splicer | None = None
        self._encoder: OpusEncoder | None = None
        self._blocks: list[np.ndarray] = []
        self._marks: list[_Mark] = []
        self._steps, self._pieces, self._due = 0, 0, _PIECE_SECONDS

    def after_steps(self, count: int) -> None:
        passage = passage_of(self._engine, count)
        if passage and not self._splicer:
            self._splicer, self._marks = Splicer(), [(self._steps, 0.0)]
        self._steps += count
        if self._splicer:
            self._blocks.append(self._splicer.add(passage, count / self._engine.settings.speed))
            self._marks.append((self._steps, self._splicer.seconds))
            if self._splicer.seconds >= self._due:
                self._due = self._splicer.seconds + _PIECE_SECONDS
                self._write(last=False)

    def finish(self) -> None:
        if self._splicer:
            self._blocks.append(silence(RATE // 50))  # so that even the briefest is a sound file
            self._write(last=True)

    def _write(self, *, last: bool) -> None:
        self._store(_PIECE.format(self._pieces), partial(self._encode, self._blocks, last))
        self._store(_MARKS.format(self._pieces), msgspec.json.encode(self._marks))
        self._blocks, self._marks, self._pieces = [], [], self._pieces + 1

    def _encode(self, blocks: list[np.ndarray], last: bool) -> bytes:
        """On the writer's thread."""
        self._encoder = self._encoder or OpusEncoder()
        return self._encoder.encode(np.concatenate(blocks), last=last)


class TakeSound:
    """What a take holds, read back."""

    def __init__(self, take: Take) -> None:
        names = set(take.media)
        marks: list[np.ndarray] = []
        joined = tempfile.TemporaryFile()  # noqa: SIM115 - the SoundFile closes it
        with archive.checked(take.path):
            while (name := _MARKS.format(len(marks))) in names:
                with take.open_media(_PIECE.format(len(marks))) as piece, take.open_media(name) as file:
                    shutil.copyfileobj(piece, joined)
                    found = msgspec.json.decode(file.read(archive.MAX_JSON_BYTES), type=list[_Mark])
                marks.append(np.reshape(found, (-1, 2)))
            self._steps, self._seconds = np.concatenate(marks).T.copy()
            steps, seconds = np.diff(self._steps), np.diff(self._seconds, prepend=0)
            if (steps < 0).any() or not (seconds >= 0).all() or seconds.max() > _LONGEST_STEP:
                raise ValueError("the times of its sound are out of order")
        joined.seek(0)
        self.file = SoundFile(joined, f"the sound of {take.path}")

    def passage(self, first: int, last: int) -> Passage | None:
        """From one count of steps to another."""
        if not self._steps[0] <= first < self._steps[-1]:
            return None
        start, end = np.interp([first, last], self._steps, self._seconds).tolist()
        return Passage.of(self.file, start, end - start)


@cached(WeakKeyDictionary(), key=lambda take: take)
def sound_of(take: Take) -> TakeSound | None:
    """The first call takes a moment, so the window makes it in the background."""
    return TakeSound(take) if _MARKS.format(0) in take.media else None
