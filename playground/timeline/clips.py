"""Moving pictures in takes: a video is embedded once, and live pictures are packed into short clips."""

import itertools
import weakref
from collections.abc import Callable
from concurrent.futures import Future
from functools import lru_cache, partial
from typing import Any

import msgspec
import numpy as np

from playground.core.ir.types import Shape
from playground.engine.commands import SetFrame
from playground.errors import InputError
from playground.formats.archive import Count
from playground.formats.embedded import Place
from playground.formats.take_writer import TakeWriter
from playground.formats.takes import CLIPS, Take
from playground.media import movies
from playground.media.frames import Frame, Layout
from playground.media.movies import MovieFrame
from playground.worker import Worker

_CLIP_FRAMES, _CLIP_SECONDS = 30, 1.5  # a crash loses the clip that is open
_WAITING = 16  # frames that may wait for the encoder before the loop does
_OPEN_CLIPS = 6


class VideoCue(Place, frozen=True):
    name: str


class ClipCue(msgspec.Struct, frozen=True):
    name: str
    media: str
    number: Count
    layout: Layout


def _packed(layout: Layout) -> Layout:
    """What a clip makes of it. H.264 halves the colour only of even sides."""
    packed = layout._replace(format="yuv444p" if any(side % 2 for side in layout.shape) else "yuv420p")
    return packed._replace(matrix="bt709", full_range=False) if layout.matrix == "rgb" else packed


class _Clip:
    """Its methods are for the encoder's thread."""

    def __init__(self, media: str, layout: Layout) -> None:
        self.media, self.layout, self.count, self.age = media, layout, 0, 0.0
        self._encoder: Any = None

    def add(self, frame: Frame, grid: Shape) -> None:
        from playground.media.movies.encoding import ClipEncoder

        self._encoder = self._encoder or ClipEncoder(self.layout)
        self._encoder.add(movies.fitted(frame, grid))

    def store(self, writer: TakeWriter) -> None:
        writer.add_media(self.media, self._encoder.finish())


class FootageWriter:
    """Turns frames into cues, and sees that the take gets the media which those name."""

    def __init__(self, writer: TakeWriter) -> None:
        self._writer, self._encoder = writer, Worker("clips", _WAITING)
        self._clips: dict[str, _Clip] = {}  # those that are open, by input
        self._clip_numbers = itertools.count()

    def cue(self, command: SetFrame, grid: Shape) -> VideoCue | ClipCue:
        name, frame = command.name, command.frame
        if isinstance(frame, MovieFrame):
            return VideoCue(name=name, **msgspec.structs.asdict(self._writer.videos.place(frame)))
        layout = _packed(frame.layout.fitted(grid))
        if (clip := self._clips.get(name)) and (clip.layout != layout or clip.count == _CLIP_FRAMES):
            self._store(name)
        if not (clip := self._clips.get(name)):
            clip = self._clips[name] = _Clip(f"{CLIPS}{next(self._clip_numbers)}.mkv", layout)
        self._submit(partial(clip.add, frame, grid))
        clip.count += 1
        return ClipCue(name, clip.media, clip.count - 1, layout)

    def tick(self, seconds: float) -> None:
        for name, clip in list(self._clips.items()):
            clip.age += seconds
            if clip.age > _CLIP_SECONDS:
                self._store(name)

    def close(self) -> None:
        for name in list(self._clips):
            self._store(name)
        self._encoder.close()

    def _store(self, name: str) -> None:
        self._submit(partial(self._clips.pop(name).store, self._writer))

    def _submit(self, job: Callable[[], None]) -> None:
        def run() -> None:
            try:
                if not self._writer.error:
                    job()
            except Exception as error:
                self._writer.error = self._writer.error or error

        self._encoder.submit(run)


class _ClipFrame(Frame):
    def __init__(self, layout: Layout, decode: Callable[[], Frame]) -> None:
        super().__init__(layout)
        self._decode = decode

    @property
    def planes(self) -> tuple[np.ndarray, ...]:
        return self._decode().planes


class Footage:
    """Turns a take's cues back into frames, on any thread. Only the clips near the present are open."""

    def __init__(self, take: Take) -> None:
        self._take = take
        opener = Worker("clips")
        weakref.finalize(
            self, opener.cancel, wait=False
        )  # its frames hold it, and may outlive the take's player
        self._clip: Callable[[str], Future[Any]] = lru_cache(_OPEN_CLIPS)(
            lambda media: opener.submit(_movie, take, media)
        )
        self._following = dict(itertools.pairwise(name for name in take.media if name.startswith(CLIPS)))

    def command(self, cue: VideoCue | ClipCue) -> SetFrame:
        if isinstance(cue, ClipCue):
            return SetFrame(cue.name, _ClipFrame(cue.layout, partial(self._decoded, cue)))
        return SetFrame(cue.name, self._take.videos.frame(cue))

    def _decoded(self, cue: ClipCue) -> Frame:
        clip = self._clip(cue.media).result()
        if following := self._following.get(cue.media):
            self._clip(following)
        if cue.number >= len(clip.times) or clip.layout[:2] != cue.layout[:2]:
            raise InputError(f"{self._take.path} is damaged (its {cue.media} is not what its cues say)")
        return clip.frame(cue.number)


def _movie(take: Take, media: str) -> Any:
    return movies.read(take.open_media(media), f"{media} in {take.path.name}")
