"""A video or numbered frames on their way to disk, written on another thread while the loop steps on."""

import math
import re
from collections.abc import Callable
from functools import partial
from pathlib import Path

import numpy as np

from playground.core.ir.types import Shape
from playground.errors import InputError
from playground.files import Draft, Replacements, make_room
from playground.formats import stills
from playground.media import video
from playground.media.encoders import FORMATS, Encoding
from playground.worker import Worker

NUMBER = re.compile(r"%(0?\d{0,2})d")  # where a frame's number goes in its name
_QUEUE_BYTES = 128 << 20
_QUEUE_FRAMES = 30  # few enough that a kill loses only the last moment

Develop = Callable[[], np.ndarray]  # makes a frame's pixels


def is_film(path: Path) -> bool:
    suffix = path.suffix.lower()
    return suffix in FORMATS or (suffix == ".png" and bool(NUMBER.search(path.name)))


def check_request(path: Path, shape: Shape, depth: int, rate: float, encoding: Encoding) -> None:
    if path.suffix.lower() in FORMATS and depth != 8:
        raise InputError("video has 8 bits of depth; for 16, write numbered frames such as frame_%05d.png")
    if encoding.encoder is not None:
        video.try_encoder(path.suffix, shape, rate, encoding)
    make_room(path)


class Film:
    """Its frames have this `shape`. What is wrong with the request is raised at once."""

    def __init__(self, path: Path, shape: Shape, depth: int, rate: float, encoding: Encoding) -> None:
        self.path, self.shape, self.frames, self.seconds = path, shape, 0, 0.0
        self.error: Exception | None = None  # what stopped the writing; finishing raises it
        self.remark = ""  # once it is finished: what a GIF gave up to fit its budget
        self.format, self._encoding = FORMATS.get(path.suffix.lower()), encoding
        check_request(path, shape, depth, rate, encoding)
        self._replacements = Replacements()
        self._video: video.VideoWriter | None = None
        self._worker: Worker | None = None

    @property
    def takes_sound(self) -> bool:
        return bool(self.format and self.format.sound_codec)

    @property
    def padding(self) -> str:
        """A word about an odd size, or nothing."""
        padded = video.even(self.shape)
        if not self.format or padded == self.shape:
            return ""
        return f"Video needs even sides: {self.shape[1]}x{self.shape[0]} is padded to {padded[1]}x{padded[0]}"

    def add(self, develop: Develop, nbytes: int, copies: int, rate: float, sound: np.ndarray | None) -> None:
        """`nbytes` is what the frame holds while it waits its turn."""
        self._worker = self._worker or Worker(
            "film", min(_QUEUE_FRAMES, max(2, math.ceil(_QUEUE_BYTES / nbytes)))
        )
        number, self.frames, self.seconds = self.frames, self.frames + copies, self.seconds + copies / rate
        self._worker.submit(partial(self._write, develop, number, copies, rate, sound))

    def finish(self, complete: bool) -> Path:
        """Says where it is. A complete film replaces an earlier one, and any other is left beside it."""
        if self._worker:
            self._worker.submit(self._close)
            self._worker.close()
        if self.error:
            self.error = self._replacements.abandon(self.error)
            if self.format and self.path.is_file() and not self.path.stat().st_size:
                self.path.unlink()
            raise self.error
        if complete:
            if self._video:
                self.remark = self._video.fit_budget()
            self._replacements.publish()
        return self._video.path if self._video and not complete else self.path

    def _write(
        self, develop: Develop, number: int, copies: int, rate: float, sound: np.ndarray | None
    ) -> None:
        if self.error:
            return
        try:
            pixels = develop()
            if self.format:
                if not self._video:
                    place = self._replacements.place_for(self.path)
                    self._video = video.VideoWriter(
                        place, self.shape, rate, self._encoding, sound=sound is not None
                    )
                if sound is not None:
                    self._video.write_sound(sound)
                for _ in range(copies):
                    self._video.write(pixels, 1 / rate)
            else:
                name = NUMBER.sub(lambda found: f"{number:{found[1]}d}", self.path.name)
                with Draft(self._replacements.place_for(self.path.with_name(name))) as draft:
                    stills.write_png(draft.file, pixels)
        except Exception as error:
            self.error = error

    def _close(self) -> None:
        try:
            if self._video:
                self._video.close()
        except Exception as error:
            self.error = self.error or error
