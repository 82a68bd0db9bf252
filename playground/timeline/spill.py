"""Keyframes too large for history's budget: on the host if it has room to spare, and otherwise on disk."""

import shutil
import tempfile
from concurrent.futures import Future
from typing import Any

import numpy as np
import psutil

from playground.backends.runtime import Array
from playground.engine.engine import Engine
from playground.errors import OutOfMemoryError
from playground.files import reported
from playground.formats.state import State
from playground.resources import cache_folder
from playground.worker import Worker

_HOST_SHARE, _DISK_SHARE = 1 / 4, 1 / 2  # of what is free
_MOST_KEYFRAMES, _FEWEST_KEYFRAMES = 6.5, 3.5  # the half is for the commands between them


def free_memory() -> int:
    return psutil.virtual_memory().available


def free_disk() -> int:
    try:
        cache_folder().mkdir(parents=True, exist_ok=True)
        return shutil.disk_usage(cache_folder()).free
    except OSError:
        return 0


class Spilled:
    """One channel of a keyframe. It reads the same before, during and after its move."""

    def __init__(self, values: Array) -> None:
        self._values = values
        self.shape, self.dtype, self.nbytes = values.shape, values.dtype, values.nbytes

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> np.ndarray:
        return np.array(self._values, dtype, copy=copy)

    def move(self, to_disk: bool) -> "Spilled":
        if not to_disk:
            on_host = isinstance(self._values, np.ndarray)
            self._values = np.array(self._values) if on_host else np.asarray(self._values)
            return self
        # The file has no name, so the system takes it back however the process ends.
        with reported(cache_folder()), tempfile.TemporaryFile(dir=cache_folder()) as file:
            file.write(np.ascontiguousarray(self._values).data)
            file.flush()
            self._values = np.memmap(file, self.dtype, "r", shape=self.shape)
        return self


class Spill:
    """Where keyframes of one size go, and the `budget` there. It is 0 if two would not fit."""

    def __init__(self, size: int) -> None:
        self.size, spare = size, _HOST_SHARE * free_memory()
        self.on_disk = spare < _FEWEST_KEYFRAMES * size
        if self.on_disk:  # as few as will do, to spare it the wear
            room = min(_DISK_SHARE * free_disk(), _FEWEST_KEYFRAMES * size)
        else:
            room = min(spare, _MOST_KEYFRAMES * size)
        self.budget = int(room) if room > 2 * size else 0
        self._thread = Worker("history")
        self._moving: Future[object] | None = None

    @property
    def busy(self) -> bool:
        return self._moving is not None and not self._moving.done()

    def check(self) -> None:
        """Waits for the last keyframe, and raises what kept it from its place."""
        moving, self._moving = self._moving, None
        if moving:
            moving.result()

    def close(self) -> None:
        self._thread.close()

    def keyframe(self, engine: Engine) -> State:
        """A GPU copies the fields for itself, which is quick, and steps on while that copy is fetched.

        Where there is no room for one, and on the CPU, the loop waits for the move.
        """
        if engine.backend != "cpu":
            try:
                return self._fetched_later(engine)
            except OutOfMemoryError:
                pass
        return engine.state(live=True, keep=lambda array: Spilled(array).move(self.on_disk))

    def _fetched_later(self, engine: Engine) -> State:
        channels: list[Spilled] = []

        def keep(array: Array) -> Spilled:
            channels.append(Spilled(engine.copied(array)))
            return channels[-1]

        state = engine.state(live=True, keep=keep)
        self._moving = self._thread.submit(lambda: all(each.move(self.on_disk) for each in channels))
        return state
