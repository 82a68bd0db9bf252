"""Video and numbered frames, on simulation time: a slow machine takes longer, and gives the same frames."""

import math
import re
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np

from playground.engine.engine import Engine
from playground.engine.watching import Speed
from playground.errors import InputError, UnknownNameError
from playground.export.saving import Framing, expose, views_named
from playground.files import stills, video
from playground.files.background import Worker
from playground.files.writing import Draft, make_room

NUMBER = re.compile(r"%(0?\d{0,2})d")  # where a frame's number goes in its name
_RATE = 60  # frames a second that a fast simulation is thinned to
_QUEUE_BYTES = 128 << 20
_QUEUE_FRAMES = 30  # few enough that a kill loses only the last moment


def is_film(path: Path) -> bool:
    suffix = path.suffix.lower()
    return suffix in video.FORMATS or (suffix == ".png" and bool(NUMBER.search(path.name)))


class Camera:
    """Records a frame after every `every` steps, from now until `finish`.

    By default a video takes as many frames as keep it at `speed`, and numbered frames take every step.
    """

    def __init__(
        self,
        engine: Engine,
        path: Path,
        framing: Framing,
        speed: Speed,
        every: int | None = None,
        rate: float | None = None,
    ) -> None:
        self.path, self.frames, self.seconds = path, 0, 0.0
        self.error: Exception | None = None  # what stopped the writing; `finish` raises it
        self._format = video.FORMATS.get(path.suffix.lower())
        if self._format and framing.depth != 8:
            raise InputError(
                "video has 8 bits of depth; for 16, write numbered frames such as frame_%05d.png"
            )
        make_room(path)
        rows, cols = engine.shape
        self.shape = framing.shape or (rows, cols * len(views_named(engine, framing.view)))
        self._engine, self._framing = engine, replace(framing, shape=self.shape)
        self._speed, self._every, self._rate = speed, every, rate
        self._since = 0  # steps since the last frame
        self._video: video.VideoWriter | None = None
        frame_bytes = 12 * max(math.prod(self.shape), rows * cols)
        self._worker = Worker(min(_QUEUE_FRAMES, max(2, _QUEUE_BYTES // frame_bytes)))
        engine.watchers.append(self)

    @property
    def padding(self) -> str:
        """A word about an odd size, or nothing."""
        padded = video.even(self.shape)
        if not self._format or padded == self.shape:
            return ""
        return f"Video needs even sides: {self.shape[1]}x{self.shape[0]} is padded to {padded[1]}x{padded[0]}"

    def before_steps(self) -> int:
        return max(1, self._steps_a_frame() - self._since)

    def after_steps(self, count: int) -> None:
        self._since += count
        if self._since >= self._steps_a_frame():
            self._shoot()

    def finish(self, *, at_least_one: bool = True) -> Path:
        """Waits for the last frames. A recording too short for a frame may get one, of the present."""
        self._engine.watchers.remove(self)
        try:
            if at_least_one and not self.frames:
                self._shoot()
        finally:
            self._worker.submit(self._close)
            self._worker.close()
        if self.error:
            if self._format and self.path.is_file() and not self.path.stat().st_size:
                self.path.unlink()
            raise self.error
        return self.path

    def _steps_a_frame(self) -> int:
        if self._every or not self._format:
            return self._every or 1
        return max(1, math.ceil(self._speed() / (self._rate or _RATE) - 0.05))

    def _shoot(self) -> None:
        rate = self._rate or self._speed() / self._steps_a_frame()
        if self._format and (not self._rate or self._format.codec == "gif"):
            rate = min(rate, self._format.max_rate)
        try:
            develop = expose(self._engine, self._framing)
        except UnknownNameError:  # the view went with the preset that had it
            develop = expose(self._engine, replace(self._framing, view=None))
        self._worker.submit(partial(self._write, develop, self.frames, rate))
        self._since, self.frames, self.seconds = 0, self.frames + 1, self.seconds + 1 / rate

    def _write(self, develop: Callable[[], np.ndarray], number: int, rate: float) -> None:
        if self.error:
            return
        try:
            if self._format:
                self._video = self._video or video.VideoWriter(self.path, self.shape, rate)
                self._video.write(develop(), 1 / rate)
            else:
                name = NUMBER.sub(lambda found: f"{number:{found[1]}d}", self.path.name)
                with Draft(self.path.with_name(name)) as draft:
                    stills.write_png(draft.file, develop())
        except Exception as error:
            self.error = error

    def _close(self) -> None:
        try:
            if self._video:
                self._video.close()
        except Exception as error:
            self.error = self.error or error
