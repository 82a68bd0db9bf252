"""Sound files, read through PyAV. All sound here is 16-bit stereo at one rate, as (samples, 2) arrays."""

import io
import sys
import tempfile
import threading
import weakref
import zlib
from collections.abc import Generator, Iterator
from contextlib import ExitStack, suppress
from pathlib import Path
from typing import Any, BinaryIO

import numpy as np

from playground.errors import InputError
from playground.files import open_file
from playground.media import containers

RATE = 48_000
FULL_SCALE = 32_768
SUFFIXES = (".wav", ".mp3", ".flac", ".ogg", ".oga", ".opus", ".m4a", ".aac", ".aif", ".aiff", ".wma", ".mka")
# FFmpeg knows playlists too, which name other files and hosts.
_CONTAINERS = "wav,w64,mp3,flac,ogg,mov,aac,ac3,aiff,au,caf,asf,wv,matroska,avi,flv,mpeg,mpegts"
_SAMPLE_BYTES = 4
_BIT_RATE = 160_000


def silence(count: int) -> np.ndarray:
    return np.zeros((count, 2), np.int16)


def quantised(samples: np.ndarray) -> np.ndarray:
    """Convert floats in -1..1 to 16-bit samples. What is not a number becomes silence."""
    scaled = np.nan_to_num(samples, posinf=0, neginf=0).clip(-1, 1) * FULL_SCALE
    return scaled.round().clip(max=FULL_SCALE - 1).astype(np.int16)


def frame_of(samples: np.ndarray, start: int) -> Any:
    """Wrap samples in a frame for an encoder. `start` is the number of the first."""
    import av

    frame = av.AudioFrame.from_ndarray(np.ascontiguousarray(samples).reshape(1, -1), "s16", "stereo")
    frame.sample_rate, frame.pts = RATE, start
    return frame


class SoundFile:
    """Any stretch of a file's sound, for any thread.

    It is decoded once, as far as it has been asked for, into a temporary file: seeking in a compressed one
    is not exact to the sample, and memory would grow.
    """

    def __init__(self, file: BinaryIO, name: str, most_samples: int = sys.maxsize) -> None:
        """Take an open file over. One with no sound in it is refused, and one that is too long is cut."""
        import av  # slow to load, and most runs have no sound

        self.name, self._most_samples = name, most_samples
        self.fault = ""  # the first thing found wrong with it
        self.length: int | None = None  # in samples, once the end has been reached
        self._decoded, self._lock = 0, threading.Lock()
        with ExitStack() as closing:
            closing.enter_context(file)
            if not (start := file.read(1 << 16)):
                raise InputError(f"{name} is empty")
            self.checksum = zlib.crc32(start, file.seek(0, io.SEEK_END))  # tells one file from another
            file.seek(0)
            try:
                joins = _joins(file)
                container = containers.open_input(file, _CONTAINERS)
            except (av.FFmpegError, OSError):
                raise InputError(f"{name} is damaged, or is not a sound file") from None
            closing.enter_context(container)
            if not container.streams.audio:
                raise InputError(f"{name} has no sound in it")
            self.seconds = (container.duration or 0) / av.time_base  # as it claims; 0 if it does not say
            self._blocks = _decode(container, joins)
            closing.callback(self._blocks.close)
            self._store = closing.enter_context(tempfile.TemporaryFile())
            self._decode_to(1)
            if not self._decoded:
                raise InputError(f"{name} {'is damaged' if self.fault else 'has no sound in it'}")
            weakref.finalize(self, closing.pop_all().close)

    @classmethod
    def open(cls, path: Path) -> "SoundFile":
        return cls(open_file(path), str(path))

    def measure(self) -> float:
        """Decode all of it, and give its true length in seconds."""
        with self._lock:
            self._decode_to(sys.maxsize)
        return self._decoded / RATE

    def read(self, start: int, stop: int) -> np.ndarray:
        """Read the samples from `start` to `stop`. Before its start and after its end is silence."""
        samples, first = silence(stop - start), max(start, 0)
        with self._lock:
            self._decode_to(stop)
            if first < (last := min(stop, self._decoded)):
                self._store.seek(first * _SAMPLE_BYTES)
                self._store.readinto(samples[first - start : last - start].data)
        return samples

    def _decode_to(self, stop: int) -> None:
        while self.length is None and self._decoded < stop:
            block = next(self._blocks, None)
            if block is None:
                self.length = self._decoded
            elif isinstance(block, str):
                self.fault = self.fault or f"{self.name} {block}"
            elif self._decoded + len(block) > self._most_samples:
                self.fault, self.length = f"{self.name} is too long, and ends early", self._decoded
            else:
                self._keep(block)

    def _keep(self, block: np.ndarray) -> None:
        try:
            self._store.seek(self._decoded * _SAMPLE_BYTES)
            self._store.write(block.data)
            self._store.flush()
            self._decoded += len(block)
        except OSError as error:
            self.fault = f"{self.name} stops here, as it cannot be unpacked: {error.strerror}"
            self.length = self._decoded


def _joins(file: BinaryIO) -> dict[int, float]:
    """Find a film's joins: the byte at which each later recording begins, and the seconds added to it."""
    import av

    found, last = {}, 0
    with suppress(av.FFmpegError), containers.open_input(file, ",".join(containers.JOINABLE)) as container:
        for packet, shift in containers.joined(container.demux(video=0) if container.streams.video else ()):
            if shift != last and packet.pos is not None:
                found[packet.pos], last = float(shift * packet.time_base), shift
    file.seek(0)
    return found


def _decode(container: Any, joins: dict[int, float]) -> Generator[np.ndarray | str, None, None]:
    """Decode to blocks of samples, with a message in between for whatever is wrong."""
    import av

    stream, converter = container.streams.best("audio") or container.streams.audio[0], _Converter()
    # A film's sound keeps to the picture's clock, even where it starts late or has a hole.
    origin = containers.start_seconds(container) if container.streams.video else None
    due, shift, last_dts, position = 0.0, 0.0, None, 0
    try:
        for packet in container.demux(stream):
            position = packet.pos or position
            if joins and containers.is_jump(packet, last_dts):
                shift = joins[min(joins, key=lambda each: abs(each - position))]
            last_dts = last_dts if packet.dts is None else packet.dts
            try:
                frames = packet.decode()
            except av.FFmpegError:
                yield "is damaged in places, which are left out"
                continue
            for frame in frames:
                gap = 0 if origin is None or frame.time is None else frame.time + shift - origin - due
                if shift and -containers.LONGEST_GAP < gap < -frame.samples / frame.sample_rate / 2:
                    continue  # the sound of the recording before has outlasted its picture
                if 0.01 < gap < containers.LONGEST_GAP:
                    yield silence(round(gap * RATE))
                    due += gap
                yield from converter.convert(frame)
                due += frame.samples / frame.sample_rate
        yield from converter.convert(None)
    except (av.FFmpegError, OSError, ValueError):
        yield "is damaged, and ends early"


class _Converter:
    """Converts to our rate and to stereo, from frames whose own may change part of the way through."""

    def __init__(self) -> None:
        self._resampler: Any = None
        self._source: tuple[object, ...] = ()

    def convert(self, frame: Any) -> Iterator[np.ndarray | str]:
        """Convert a frame's samples, or for None, flush those that are left."""
        import av

        source = (frame.format.name, frame.layout.name, frame.sample_rate) if frame else ()
        if source != self._source:
            if self._resampler:
                yield from self._resampled(None)
            self._resampler, self._source = av.AudioResampler("flt", rate=RATE), source
        if frame:
            frame.pts = None
            yield from self._resampled(frame)

    def _resampled(self, frame: Any) -> Iterator[np.ndarray | str]:
        for each in self._resampler.resample(frame):
            samples = each.to_ndarray().reshape(each.samples, -1)
            if not np.isfinite(samples).all():
                samples = np.where(np.isfinite(samples), samples, 0)
                yield "has samples that are not numbers, which are taken as silence"
            yield quantised(_stereo(samples))


def _stereo(samples: np.ndarray) -> np.ndarray:
    """Mix to two channels. FFmpeg's own mix makes mono quieter, and drops channels that have no place."""
    channels = samples.shape[1]
    if channels == 1:
        return np.repeat(samples, 2, axis=1)
    return (samples[:, :2] + 0.7 * samples[:, 2:].sum(axis=1, keepdims=True)) / (channels / 2) ** 0.5


class OpusEncoder:
    """Makes one Ogg Opus file, a piece at a time: the pieces so far, joined, always play."""

    def __init__(self) -> None:
        import av

        self._pending, self._count = io.BytesIO(), 0
        self._container = av.open(self._pending, "w", "ogg", container_options={"flush_packets": "1"})
        self._stream: Any = self._container.add_stream("libopus", RATE, {"compression_level": "5"})
        self._stream.codec_context.layout, self._stream.codec_context.bit_rate = "stereo", _BIT_RATE

    def encode(self, samples: np.ndarray, *, last: bool = False) -> bytes:
        if len(samples):
            self._container.mux(self._stream.encode(frame_of(samples, self._count)))
            self._count += len(samples)
        if last:
            self._container.mux(self._stream.encode(None))
            self._container.close()
        piece = self._pending.getvalue()
        self._pending.truncate(self._pending.seek(0))
        return piece
