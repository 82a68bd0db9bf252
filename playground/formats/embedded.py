"""Videos inside a take or a set list: each is stored once, and a frame of it is named by its place."""

import itertools
import math
import threading
from collections.abc import Callable
from typing import TYPE_CHECKING, Annotated, BinaryIO
from weakref import WeakKeyDictionary

import msgspec

from playground.errors import InputError
from playground.media import movies
from playground.media.movies import Clock, MovieFrame

if TYPE_CHECKING:
    from playground.media.movies.movie import Movie

FOLDER = "videos/"


class Place(msgspec.Struct, frozen=True):
    media: str
    number: Annotated[int, msgspec.Meta(ge=0)]
    clock: Clock | None
    own: bool


class VideoWriter:
    """Names the videos of one file, from any thread. `store` is given each when it is first met."""

    def __init__(self, store: Callable[[str, "Movie"], object]) -> None:
        self._store, self._lock, self._numbers = store, threading.Lock(), itertools.count()
        self._names: WeakKeyDictionary[Movie, str] = WeakKeyDictionary()

    def place(self, frame: MovieFrame) -> Place:
        with self._lock:
            if frame.movie not in self._names:
                self._names[frame.movie] = f"{FOLDER}{next(self._numbers)}"
                self._store(self._names[frame.movie], frame.movie)
            return Place(self._names[frame.movie], frame.number, frame.clock, frame.own)


class VideoReader:
    """Opens the videos of one file, each once, from any thread.

    One that is missing or damaged is lost, and a state then keeps only its picture of the moment. For such a
    video, `open_media` raises `InputError`.
    """

    def __init__(self, open_media: Callable[[str], BinaryIO], within: str) -> None:
        self._open_media, self._within = open_media, within
        self._movies: dict[str, Movie | None] = {}
        self._lock = threading.Lock()

    def movie(self, media: str) -> "Movie | None":
        with self._lock:
            if media not in self._movies:
                try:
                    self._movies[media] = movies.read(self._open_media(media), f"{media} in {self._within}")
                except InputError:
                    self._movies[media] = None
            return self._movies[media]

    def is_lost(self, place: Place) -> bool:
        return not self.movie(place.media)

    def frame(self, place: Place) -> MovieFrame:
        if (clock := place.clock) and not (math.isfinite(clock.seconds) and 1e-9 < clock.speed < math.inf):
            raise ValueError("a video's clock makes no sense")
        if not (movie := self.movie(place.media)):
            raise ValueError(f"its {place.media} cannot be played")
        return MovieFrame(movie, place.number, clock, place.own)
