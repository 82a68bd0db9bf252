"""A video whose frames are decoded on other threads, ahead of need."""

import io
import math
import threading
import weakref
import zlib
from collections.abc import Callable
from concurrent.futures import Future
from contextlib import ExitStack, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any, BinaryIO

import av
import numpy as np

from playground.errors import InputError
from playground.files import SharedFile, WriteError, scratch_file
from playground.media import decoders, images
from playground.media.frames import Frame, Layout
from playground.media.movies import decoding, indexing, metadata, planes, remuxing
from playground.resources import cache_folder
from playground.worker import Worker

_AHEAD, _BEHIND = 5, 5  # decoded frames that are kept
_NEAR = 120  # frames that a cursor will go forward before another is thought better placed
_SAMPLES = 32  # frames that are searched for one that is not wholly clear
_FAULTS = av.FFmpegError, ValueError, OSError, EOFError, zlib.error


@dataclass(frozen=True)
class _Source:
    """The file that a video plays from."""

    file: SharedFile
    index: indexing.Index
    decoder: Callable[..., Any] = decoding.Decoder
    suffix: str = ""  # given once the file is our own, and holds nothing but the pictures


class Movie:
    """A video file, open for as long as this lives, so that renaming or deleting it does no harm.

    Its threads end when it is closed, or soon after it is dropped.
    """

    def __init__(self, file: BinaryIO, name: str) -> None:
        """Take an open file over."""
        self.name = name
        self.path: Path | None = None  # if it was opened from a file of its own; never put in one for sharing
        try:
            self._video = video = _Video(file)
        except _FAULTS as error:
            file.close()
            raise InputError(f"cannot play {name}: {_reason(error)}") from None
        index = video.source.index
        self.layout, self.duration = video.layout, index.timing.duration
        self.times = list(index.frames)  # the second at which each frame begins
        # The second cursor serves a rewind, a cross-fade or a keyframe; the first keeps its place.
        self._cursors = [_Cursor(video, len(self.times)) for _ in range(2)]
        self._lock, self._copying = threading.Lock(), threading.Lock()
        self._converter = Worker("converter")
        self._converting: dict[object, Future[np.ndarray]] = {}  # the next frame, by its number and function
        # It cannot wait for the threads: the garbage collector may run it on one of them.
        self._abandon = weakref.finalize(self, _abandon, self._cursors)

    def __reduce__(self) -> tuple[Any, ...]:
        """Pickle the whole file."""
        with self._video.source.file.open() as file:
            return Movie, (io.BytesIO(file.read()), self.name)

    @property
    def damaged(self) -> bool:
        """Whether any damage has been met so far."""
        return self._video.damaged.is_set()

    def frame(self, number: int) -> Frame:
        """Get a frame, on any thread. This waits only if it was not foreseen, or the decoder is behind."""
        with self._lock:
            if not self._abandon.alive:
                raise ValueError(f"{self.name} is closed")
            coming = self._coming(number)
        return coming.result() if number else self._video.first

    def converted(self, number: int, convert: Callable[[Frame], np.ndarray]) -> np.ndarray:
        """Convert a frame with a slow function, and start on the next frame on another thread."""
        begun, following = self._converting.get((number, convert)), (number + 1) % len(self.times)
        found = begun.result() if begun else convert(self.frame(number))
        self._converting = {
            (following, convert): self._converter.submit(lambda: convert(self.frame(following)))
        }
        return found

    def keep(self) -> str:
        """Make a private copy that holds only the pictures, once, and play from that. Gives its suffix.

        From then on, nothing that happens to the user's file matters. It takes as long as copying that does.
        """
        with self._copying:
            if not self._video.source.suffix:
                try:
                    self._video.source = self._video.copied()
                except remuxing.ChangedError:
                    raise InputError(f"{self.name} has been changed since it was opened") from None
                except OSError as error:
                    raise WriteError(
                        f"cannot copy {self.name} to {cache_folder()}: {_reason(error)}"
                    ) from None
                except _FAULTS as error:
                    raise InputError(f"cannot copy {self.name}: {_reason(error)}") from None
            return self._video.source.suffix

    def open(self) -> BinaryIO:
        """Open the private copy, which is what is stored and shared. The caller closes it."""
        self.keep()
        return self._video.source.file.open()

    def close(self) -> None:
        """End its threads, and close its file."""
        self._converter.cancel()
        with self._lock:
            self._abandon()
        for cursor in self._cursors:
            cursor.close()
        with self._copying:
            self._video.source.file.close()

    def _coming(self, number: int) -> Future[Frame]:
        """Get a frame from the best cursor. Two loops a few frames apart must not pull each other's back."""
        nearest = min(self._cursors, key=lambda each: each.distance(number))
        passed = [each.frames[number] for each in self._cursors if number in each.frames]
        if passed and nearest.distance(number) > _AHEAD:
            return passed[0]
        cursor = nearest if nearest.distance(number) <= _NEAR else self._cursors[-1]
        self._cursors.sort(key=lambda each: each is not cursor)
        return cursor.move_to(number)


def _reason(error: Exception) -> object:
    if isinstance(error, av.error.ArgumentError | av.InvalidDataError | EOFError | zlib.error):
        return "it is damaged, or is not a video"
    return getattr(error, "strerror", None) or error


def _abandon(cursors: list["_Cursor"]) -> None:
    for cursor in cursors:
        for frame in cursor.frames.values():
            frame.cancel()


class _Video:
    """All that the decoding threads share, so that a `Movie` can be dropped while they run."""

    def __init__(self, file: BinaryIO) -> None:
        self.damaged = threading.Event()
        self.source, self._tags = _opened(file)
        if not self.source.index.whole:
            self.damaged.set()
        decoder = self.decoder(self.source)
        if not (first := decoder.frame(0)):
            raise ValueError("none of its frames can be decoded")
        self.layout = self._layout(self._tags.in_srgb(first), decoder)
        self.first = self.converted(first)
        self.started = [decoder]  # for the first cursor to take over

    def decoder(self, source: _Source) -> Any:
        return source.decoder(source.file.open, source.index, self.damaged.set)

    def converted(self, frame: av.VideoFrame) -> Frame:
        return planes.from_ffmpeg(self._tags.in_srgb(frame), self.layout)

    def copied(self) -> _Source:
        """Remux the file into the first container from which it comes back the same."""
        source = self.source
        for muxer in remuxing.muxers(source.index):
            with ExitStack() as on_failure, suppress(ValueError, av.FFmpegError):
                target = on_failure.enter_context(scratch_file())
                remuxing.remux(source.file.open, source.index, muxer, target)
                file = SharedFile(target)
                copy = _Source(file, indexing.index_of(file.open), suffix=remuxing.SUFFIXES[muxer])
                first = copy.index.timing == source.index.timing and self.decoder(copy).frame(0)
                if first and self._is_first(first):
                    on_failure.pop_all()
                    return copy
        raise ValueError("no container takes its pictures as they are; convert it to MP4")

    def _is_first(self, frame: av.VideoFrame) -> bool:
        layout = planes.layout_of(frame, self.layout.aspect, opaque=not self.layout.has_alpha)
        return layout == self.layout._replace(backdrop=0) and all(
            np.array_equal(ours, theirs)
            for ours, theirs in zip(*map(planes.samples, (self.first, self.converted(frame))), strict=True)
        )

    def _layout(self, first: av.VideoFrame, decoder: Any) -> Layout:
        """Choose the frames' layout. With alpha, the first frame that shows anything sets the backdrop."""
        aspect, count = self.source.index.timing.aspect, len(self.source.index.frames)
        layout = self._tags.upright(planes.layout_of(first, aspect))
        if not layout.has_alpha:
            return layout
        for number in range(0, count, math.ceil(count / _SAMPLES)):
            pixels = planes.glimpse((number and decoder.frame(number)) or first)
            if pixels[..., 3].any():
                return layout._replace(backdrop=images.backdrop(pixels[..., :3], pixels[..., 3:]))
        if np.ptp(pixels[..., :3], axis=(0, 1)).any():  # as screen recorders leave a fourth byte at 0
            return self._tags.upright(planes.layout_of(first, aspect, opaque=True))
        return layout


def _opened(file: BinaryIO) -> tuple[_Source, metadata.AnimationTags]:
    """Index a video. An animation is small, so it plays from a private copy in memory from the start."""
    file.seek(0)
    kind = decoders.format_of(file.read(decoders.START_BYTES))
    if not kind or kind.name not in metadata.BARE_ANIMATIONS:
        shared = SharedFile(file)
        return _Source(shared, indexing.index_of(shared.open)), metadata.AnimationTags()
    with file:
        file.seek(0)
        data = metadata.BARE_ANIMATIONS[kind.name](file.read())
    shared, suffix = SharedFile(io.BytesIO(data)), kind.suffixes[0]
    tags = metadata.AnimationTags(b"" if kind.name == "GIF" else data)
    if kind.name == "WebP":
        return _Source(shared, indexing.webp_index(data), decoding.WebPDecoder, suffix), tags
    return _Source(shared, indexing.index_of(shared.open), suffix=suffix), tags


class _Cursor:
    """A place in a video, with the frames around it and a thread that decodes them. It wraps at the end."""

    def __init__(self, video: _Video, count: int) -> None:
        self._video, self._count, self._place = video, count, 0
        self._source, self._decoder = video.source, video.started.pop() if video.started else None
        self.frames: dict[int, Future[Frame]] = {}
        self._worker = Worker("decoder")

    def distance(self, number: int) -> float:
        """How many frames lie between here and that one, or infinity if it would have to go back."""
        ahead = (number - self._place) % self._count
        return ahead if number >= self._place or ahead <= _AHEAD else math.inf

    def move_to(self, number: int) -> Future[Frame]:
        self._place = number
        for each in self._around(0, _AHEAD):
            if each not in self.frames:
                self.frames[each] = self._worker.submit(self._decode, each)
        self.frames = {
            each: self.frames[each] for each in self.frames.keys() & self._around(-_BEHIND, _AHEAD)
        }
        return self.frames[number]

    def close(self) -> None:
        self._worker.cancel()
        self._decoder, self.frames = None, {}

    def _around(self, first: int, last: int) -> list[int]:
        return [(self._place + offset) % self._count for offset in range(first, last + 1)]

    def _decode(self, number: int) -> Frame:
        video = self._video
        try:
            if (source := video.source) is not self._source or not self._decoder:
                self._source, self._decoder = source, video.decoder(source)
            if frame := self._decoder.frame(number):
                return video.converted(frame)
        except _FAULTS:
            pass
        video.damaged.set()
        return video.first
