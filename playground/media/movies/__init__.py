"""Video files as inputs. FFmpeg and Pillow are loaded only once one is opened."""

import math
import re
import warnings
from bisect import bisect_right
from pathlib import Path
from typing import TYPE_CHECKING, BinaryIO, Literal, NamedTuple

import numpy as np

from playground.core.ir.types import Shape
from playground.files import open_file
from playground.media.frames import Frame

if TYPE_CHECKING:
    from playground.media.movies.movie import Movie

SUFFIXES = (
    ".mp4", ".m4v", ".mov", ".3gp", ".mkv", ".webm", ".avi", ".ts", ".mts", ".m2ts", ".mpg", ".mpeg", ".ogv",
    ".flv", ".wmv",
)  # fmt: skip
PictureKind = Literal[
    "photo", "video", "live", "layer", "video layer", "font"
]  # live: a camera or the screen
_SIGNATURE = rb"....ftyp|\x1a\x45\xdf\xa3|RIFF....AVI "
_EARLY = 0.001  # seconds: many files round their times to that, which must not make a frame a step late


def is_movie(path: Path) -> bool:
    """Whether a file is a video or an animation: by its first bytes if they tell, or else by its name."""
    from playground.media import decoders

    with open_file(path) as file:
        start = file.read(decoders.START_BYTES)
        if picture := decoders.format_of(start):
            return picture.name in ("GIF", "PNG", "WebP") and _is_animated(file)
    return bool(re.match(_SIGNATURE, start, re.DOTALL)) or path.suffix.lower() in SUFFIXES


def _is_animated(file: BinaryIO) -> bool:
    from PIL import Image

    try:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")  # about a size that its reader checks
            return getattr(Image.open(file), "is_animated", False)
    except Exception:  # the picture's reader will say what is wrong
        return False


def read(file: BinaryIO, name: str) -> "Movie":
    from playground.media.movies.movie import Movie

    return Movie(file, name)


def first_frame(path: Path, *, own: bool = False) -> "MovieFrame":
    movie = read(open_file(path), path.name)
    movie.path = path.absolute()
    return MovieFrame(movie, own=own)


def picture_kind(picture: object) -> PictureKind:
    return "video" if isinstance(picture, MovieFrame) else "live" if isinstance(picture, Frame) else "photo"


def fitted(frame: Frame, grid: Shape) -> Frame:
    """Crop and shrink a frame to what a grid uses of it, for a file that may be shared."""
    if frame.layout.fitted(grid) == frame.layout:
        return frame
    from playground.media.movies import planes

    return planes.fitted(frame, grid)


def as_picture(frame: Frame) -> np.ndarray:
    from playground.media.movies import planes

    return planes.as_picture(frame)


class VideoClock(NamedTuple):
    """Ties a video to the loop: at `step` it was `seconds` in, and `speed` steps make a second."""

    step: int
    seconds: float
    speed: float


class MovieFrame(Frame):
    """A frame of a video. It holds no bytes, but the video's place, so whatever keeps a state keeps that too.

    With no `clock`, it has yet to start playing. It is a preset's `own` if the preset names its file.
    """

    def __init__(
        self, movie: "Movie", number: int = 0, clock: VideoClock | None = None, own: bool = False
    ) -> None:
        super().__init__(movie.layout, seconds=movie.times[number])
        self.movie, self.number, self.clock, self.own = movie, number, clock, own

    @property
    def planes(self) -> tuple[np.ndarray, ...]:
        return self.movie.frame(self.number).planes

    def restarted(self) -> "MovieFrame":
        return MovieFrame(self.movie, own=self.own)

    def at(self, step: int, speed: float) -> "MovieFrame":
        """The frame to show at a step: this same object, until the next is due.

        Where the count of steps has started again, as in another preset, the video just goes on.
        """
        clock = (
            self.clock if self.clock and step >= self.clock.step else VideoClock(step, self.seconds, speed)
        )
        place = self._place(clock, step)
        number = bisect_right(self.movie.times, place) - 1
        if (number, clock, speed) == (self.number, self.clock, clock.speed):
            return self
        return MovieFrame(self.movie, number, VideoClock(step, place - _EARLY, speed), self.own)

    def steps_left(self, step: int) -> int:
        """How many steps at least, from this one on, show this frame."""
        assert self.clock
        times, following = self.movie.times, self.number + 1
        end = times[following] if following < len(times) else self.movie.duration
        return max(1, math.floor((end - self._place(self.clock, step)) * self.clock.speed))

    def _place(self, clock: VideoClock, step: int) -> float:
        return (clock.seconds + (step - clock.step) / clock.speed + _EARLY) % self.movie.duration
