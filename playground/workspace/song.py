"""The sound file that is playing, as the timeline needs it: its waveform, and moving about in it."""

import numpy as np

from playground.engine.engine import Engine
from playground.live.sound import FileSource, Sound, SoundStatus
from playground.media.sounds import FULL_SCALE, RATE
from playground.timeline.takes import PlayerStatus
from playground.workspace.jobs import JobQueue
from playground.workspace.part import ModelPart, Services

POINTS_A_SECOND = 100  # of the waveform
_PIECE = 10  # seconds that are read at a time


def clock(seconds: float) -> str:
    """A time as minutes, seconds and tenths, such as 1:07.5."""
    minutes, tenths = divmod(round(10 * seconds), 600)
    return f"{minutes}:{tenths / 10:04.1f}"


class Song(ModelPart):
    """Reads a sound file through in the background, so that the loop never waits to go to a place in it."""

    def __init__(self, services: Services) -> None:
        super().__init__(services)
        self.source: FileSource | None = None
        self.waveform = np.zeros(0, np.float32)  # how loud it is, as far as it has been read
        self._reader = JobQueue("song")
        self._is_read = False
        self._sought: float | None = None  # a place that has not been asked for yet
        self._asked: float | None = None  # one that the engine has yet to reach

    def is_on(self) -> bool:
        """Whether the loop hears a sound file. While a take plays, it hears only the take."""
        return self.source is not None and not self.snapshot.status(PlayerStatus)

    @property
    def length(self) -> float:
        """The song's length in seconds. Until it has been read through, that is what its file claims."""
        if not self.source:
            return 0
        file = self.source.file
        return file.length / RATE if file.length else max(file.seconds, len(self.waveform) / POINTS_A_SECOND)

    @property
    def seconds(self) -> float:
        """The place in it, once all that has been asked for is done."""
        status = self.snapshot.status(SoundStatus)
        places = self._sought, self._asked, status.seconds if status else None
        return next((each for each in places if each is not None), 0.0)

    def seek(self, seconds: float) -> None:
        """Go to a place, paused or not. Of the places that a drag gives during a move, the last is taken."""
        self._sought = max(0.0, seconds)

    def tick(self, seconds: float) -> None:
        status = self.snapshot.status(SoundStatus)
        if (source := status.file if status else None) is not self.source:
            self.source, self.waveform, self._is_read = source, self.waveform[:0], False
            self._sought = None
            self._read_on()
        self._reader.deliver()
        ready = np.inf if self._is_read else len(self.waveform) / POINTS_A_SECOND
        if self.source and self._asked is None and self._sought is not None and self._sought <= ready:
            self._go(min(self._sought, self.length))

    def _go(self, place: float) -> None:
        def seek(engine: Engine) -> None:
            Sound.of(engine).seek(place)

        def arrived(_: object) -> None:
            self._asked = None

        def failed(error: Exception) -> None:
            self._asked = None
            raise error

        self._sought, self._asked = None, place
        self.client.call(seek, arrived, failed)

    def _read_on(self) -> None:
        def add(piece: np.ndarray) -> None:
            if source is self.source:
                self.waveform, self._is_read = np.concatenate([self.waveform, piece]), not len(piece)
                self._read_on()

        start = len(self.waveform)
        if (source := self.source) and not self._is_read:
            self._reader.run(lambda: _piece(source, start), add)

    def close(self) -> None:
        self._reader.cancel()


def _piece(source: FileSource, first: int) -> np.ndarray:
    """The next points of a waveform, or none at its end. The levels that far are measured too."""
    size = RATE // POINTS_A_SECOND
    start, stop = first * size, first * size + _PIECE * RATE
    samples = source.file.read(start, stop).astype(np.float32).reshape(-1, 2 * size) / FULL_SCALE
    stop = min(stop, source.file.length or stop)
    source.measure_to(stop / RATE)
    return np.sqrt(np.mean(samples**2, axis=1))[: max(0, -(-(stop - start) // size))]
