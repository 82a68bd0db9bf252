"""Records a loop as a film: a video, or numbered frames.

A film runs on simulation time, so a slow machine takes longer and gives the same frames. It is written on
another thread while the loop steps on.
"""

import math
import re
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

import numpy as np

from playground.analysis.analyser import Analyser
from playground.analysis.prints import Placement, ScalableView, tile_shape
from playground.backends.runtime import Array
from playground.core.ir.types import Shape
from playground.engine.engine import Engine
from playground.engine.observer import Observer
from playground.engine.soundtrack import Splicer, has_sound, passage_of, stretched
from playground.errors import InputError, UnknownNameError
from playground.export import prints
from playground.export.saving import Framing, capture, frame_shape, views_named
from playground.files import Draft, Replacements, make_room
from playground.formats import stills
from playground.media import sounds, video
from playground.media.encoders import FORMATS, Encoding
from playground.worker import Worker

NUMBER = re.compile(r"%(0?\d{0,2})d")  # where a frame's number goes in its name
_QUEUE_BYTES = 128 << 20
_QUEUE_FRAMES = 30  # few enough that a kill loses only the last moment
_RATE = 60  # frames a second that a fast simulation is thinned to
_SLACK = 1e-6  # of a step, so that rounding delays no frame
_SOUND_SLACK = sounds.RATE // 60  # samples by which live sound may run ahead of the frames, or behind

RenderFrame = Callable[[], np.ndarray]  # makes a frame's pixels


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
    """A video or numbered frames being written. Any mistake in the request is raised at once."""

    def __init__(self, path: Path, shape: Shape, depth: int, rate: float, encoding: Encoding) -> None:
        self.path, self.shape, self.frames, self.seconds = path, shape, 0, 0.0
        self.error: Exception | None = None  # what stopped the writing; finishing raises it
        self.remark = ""  # once it is finished: what a GIF gave up to fit its budget
        self.on_shrinking: Callable[[float], object] = bool  # gets the progress of each try at that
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
        """A remark that an odd size is padded, or "" if it is not."""
        padded = video.even(self.shape)
        if not self.format or padded == self.shape:
            return ""
        return f"Video needs even sides: {self.shape[1]}x{self.shape[0]} is padded to {padded[1]}x{padded[0]}"

    def add(
        self, render: RenderFrame, nbytes: int, copies: int, rate: float, sound: np.ndarray | None
    ) -> None:
        """Queue a frame, to be shown `copies` times. It holds `nbytes` of memory while it waits."""
        self._worker = self._worker or Worker(
            "film", min(_QUEUE_FRAMES, max(2, math.ceil(_QUEUE_BYTES / nbytes)))
        )
        number, self.frames, self.seconds = self.frames, self.frames + copies, self.seconds + copies / rate
        self._worker.submit(partial(self._write, render, number, copies, rate, sound))

    def finish(self, complete: bool) -> Path:
        """Close the film and return its path. It replaces an earlier file only if it is complete."""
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
                self.remark = self._video.fit_budget(self.on_shrinking)
            self._replacements.publish()
        return self._video.path if self._video and not complete else self.path

    def _write(
        self, render: RenderFrame, number: int, copies: int, rate: float, sound: np.ndarray | None
    ) -> None:
        if self.error:
            return
        try:
            pixels = render()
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


def frame_rate(suffix: str, speed: float, every: int | None = None, rate: float | None = None) -> float:
    """A film's frames a second. Unless `rate` is given, each is a whole number of steps, for even motion."""
    kind = FORMATS.get(suffix.lower())
    most = kind.max_rate if kind else math.inf
    if rate:
        return min(rate, most) if kind and kind.pixels != "yuv420p" else rate
    return min(speed / (every or max(1, math.ceil(speed / _RATE - 0.05))), most)


def capture_frame(engine: Engine, framing: Framing, suffix: str = "") -> tuple[RenderFrame, int]:
    """Like `capture`, with the bytes that it holds. Where it can, the back end makes the encoder's planes."""
    if framing.view:
        try:
            views_named(engine, framing.view)
        except UnknownNameError:  # the view went with the preset that had it
            framing = replace(framing, view=None)
    kind, shape = FORMATS.get(suffix.lower()), frame_shape(engine, framing)
    if kind and kind.pixels == "yuv420p" and (pixels := _drawn_whole(engine, framing, shape)) is not None:
        planes = engine.fetch(pixels, "yuv420p")
        return lambda: planes, planes.nbytes
    return capture(engine, framing), 12 * max(math.prod(shape), math.prod(engine.picture_shape))


def _drawn_whole(engine: Engine, framing: Framing, shape: Shape) -> Array | None:
    """The frame as one array on the back end, unless it is a figure, is in pieces, or must be resampled."""
    (view, *others), controls = views_named(engine, framing.view), Analyser().controls
    if others or framing.legend:
        return None
    if shape == engine.picture_shape:
        return engine.pixels(view, controls)
    if engine.settings.is_line:
        return None
    if prints.is_print(engine, [view], shape) and tile_shape(shape, engine.backend) == shape:
        scalable = ScalableView.of(engine, view, controls)
        program = engine.program(engine.canvas(shape), scalable.pixels)
        return scalable.draw(program, Placement.covering(engine.shape, shape))[0]
    return None


@dataclass(frozen=True)
class VideoStatus:
    seconds: float
    failed: bool
    has_sound: bool = False


class VideoRecorder(Observer):
    """Records an engine's steps as a film, from now until `stop`.

    A video keeps the engine's speed at any `rate` of frames, by skipping steps or repeating frames.
    With `every`, it has a frame after each so many steps instead. Numbered frames take every step by default.
    If there is sound when it starts, a video carries it.
    """

    def __init__(
        self,
        engine: Engine,
        path: Path,
        framing: Framing,
        every: int | None = None,
        rate: float | None = None,
        encoding: Encoding | None = None,
    ) -> None:
        self.path, shape = path, frame_shape(engine, framing)
        self._engine, self._framing = engine, replace(framing, shape=shape)
        self._every, self._rate = every if path.suffix.lower() in FORMATS else every or 1, rate
        self._pace = engine.settings.speed  # of the steps being taken
        self._steps = 0  # since the last frame, with `every`
        self._unfilmed = 0.0  # seconds of simulation time that no frame covers yet, without it
        self.film = Film(path, shape, framing.depth, self._frame_rate(), encoding or Encoding())
        self._splicer = Splicer() if self.film.takes_sound and has_sound(engine) else None
        self._sound: list[np.ndarray] = []  # since the last frame
        self._samples = 0  # before that
        engine.attach(self)

    @property
    def frames(self) -> int:
        return self.film.frames

    def status(self) -> VideoStatus:
        return VideoStatus(self.film.seconds, self.film.error is not None, self._splicer is not None)

    def before_steps(self) -> int:
        self._pace = self._engine.settings.speed
        if self._every:
            return self._every - self._steps
        return max(1, math.ceil((1 / self._frame_rate() - self._unfilmed) * self._pace - _SLACK))

    def after_steps(self, count: int) -> None:
        seconds = count / self._pace
        if self._splicer:
            passage = passage_of(self._engine, count)
            self._sound.append(self._splicer.add(passage, seconds))
            seconds = passage.seconds if passage else seconds
        if self._every:
            due, self._steps = divmod(self._steps + count, self._every)
        else:
            self._unfilmed += seconds
            due = int((self._unfilmed + _SLACK / self._pace) * self._frame_rate())
            self._unfilmed -= due / self._frame_rate()
        if due:
            self._add_frame(due)

    def stop(self, *, complete: bool = True) -> Callable[[], Path]:
        """Stop recording. The function returned finishes the film, on any thread, and returns its path.

        A complete film replaces an earlier one, and has at least one frame. Any other is left beside it.
        """
        self._engine.detach(self)
        try:
            if complete and not self.frames:
                if self._splicer:
                    self._sound.append(self._splicer.add(None, 1 / self._frame_rate()))
                self._add_frame(1)
        except Exception as error:
            self.film.error = self.film.error or error
        return partial(self.film.finish, complete)

    def _frame_rate(self) -> float:
        return frame_rate(self.path.suffix, self._pace, self._every, self._rate)

    def _add_frame(self, copies: int) -> None:
        with self._engine.as_audience_sees():
            rate, frame = self._frame_rate(), capture_frame(self._engine, self._framing, self.path.suffix)
        sound = self._sound_for_frame(copies, rate) if self._splicer else None
        self.film.add(*frame, copies, rate, sound)

    def _sound_for_frame(self, copies: int, rate: float) -> np.ndarray:
        """The sound since the last frame, stretched if `every` makes the video slower or faster."""
        samples, self._sound = np.concatenate([sounds.silence(0), *self._sound]), []
        room = max(0, round((self.film.seconds + copies / rate) * sounds.RATE) - self._samples)
        if self._every:
            in_real_time = math.isclose(self._every * rate, self._pace)
            if not in_real_time or abs(room - len(samples)) > _SOUND_SLACK:
                samples = stretched(samples, room)
        self._samples += len(samples)
        return samples
