"""Video out, through PyAV's own FFmpeg: MP4, WebM, WebP and GIF, each playable even if never finished."""

import shutil
import tempfile
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager
from fractions import Fraction
from functools import lru_cache
from pathlib import Path
from typing import Any

import numpy as np

from playground.core.ir.types import Shape
from playground.errors import InputError
from playground.files import Draft, WriteError, make_room, reported
from playground.media import encoders, gifs, sounds
from playground.media.containers import OutputFile
from playground.media.encoders import CLOCK, FORMATS, Encoding, name_for_apple

_SOUND_BIT_RATE = 192_000
_UNDECODED = {"skip_frame": "all", "probesize": "32"}  # or opening decodes frames, which is slow
_BUFFER_BYTES = 4 << 20  # each write has to wait for the GIL, so they should be few


def even(shape: Shape) -> Shape:
    """Round a size up to even sides, which H.264 needs."""
    return shape[0] + shape[0] % 2, shape[1] + shape[1] % 2


@lru_cache(maxsize=1)  # a request is checked before any lead-in, and again when filming starts
def try_encoder(suffix: str, shape: Shape, rate: float, encoding: Encoding) -> None:
    """Write a trial frame. Only that tells whether an encoder's hardware is there, and takes such a video."""
    suffix, name = suffix.lower(), encoding.encoder
    if suffix not in (".mp4", ".webm"):
        raise InputError(f"an encoder can be chosen for .mp4 and .webm, and not for {suffix}")
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, f"trial{suffix}")
        try:
            writer = VideoWriter(path, shape, rate, encoding)
            try:
                writer.write(np.zeros((*shape, 3), np.uint8), 1 / rate)
            finally:
                writer.close()
        except WriteError as error:
            reason = str(error).removeprefix(f"cannot write {path}: ")
            raise InputError(
                f"the encoder {name} cannot start for a {suffix} of {shape[1]}x{shape[0]} ({reason}): "
                "it may need hardware or a driver that is missing, or another size"
            ) from None


class VideoWriter:
    """Replaces `path` with a video of frames of one shape, at a nominal `rate` of frames a second."""

    def __init__(
        self, path: Path, shape: Shape, rate: float, encoding: Encoding | None = None, *, sound: bool = False
    ) -> None:
        import av  # slow to load, and most runs record nothing

        self.path, self._encoding = path, encoding or Encoding()
        self.quality = gifs.Quality(even(shape), rate)
        self._seconds, self._samples = 0.0, 0
        self._sound: Any = None
        self._durations: dict[int, int] = {}  # of the frames that are inside the encoder
        self._kind = kind = FORMATS[path.suffix.lower()]
        self._is_mp4 = kind.container == "mp4"
        make_room(path)
        with _reported(self.path):
            self._file: Any = OutputFile(path.open("wb", buffering=0))
            muxing = {**kind.muxing, "flush_packets": "1"}
            if sound and self._is_mp4:
                muxing["movflags"] += "+delay_moov"  # until it can say how much of AAC's start to skip
            self._container = av.open(
                self._file, "w", kind.container, container_options=muxing, buffer_size=_BUFFER_BYTES
            )
            try:
                self._stream = encoders.add_stream(self._container, kind, even(shape), rate, self._encoding)
            except InputError:
                self._file.file.close()
                raise
            if sound and kind.sound_codec:
                self._sound = self._container.add_stream(kind.sound_codec, sounds.RATE)
                codec = self._sound.codec_context
                codec.layout, codec.bit_rate = "stereo", _SOUND_BIT_RATE

    def write_sound(self, samples: np.ndarray) -> None:
        """Add samples to the sound, which starts with the first frame."""
        if len(samples):
            with _reported(self.path):
                self._container.mux(self._sound.encode(sounds.frame_of(samples, self._samples)))
                self._samples += len(samples)

    def write(self, pixels: np.ndarray, seconds: float) -> None:
        """Add a frame that shows for so long: RGB, or the planes that a back end fetches as yuv420p."""
        with _reported(self.path):
            frame = self._frame(pixels)
            frame.pts, frame.time_base = round(self._seconds * CLOCK), Fraction(1, CLOCK)
            self._seconds += seconds
            self._durations[frame.pts] = round(self._seconds * CLOCK) - frame.pts
            self._mux(self._stream.encode(frame))
            if self._kind.container == "webp" and (end := self._file.tell()):
                self._file.seek(4)  # FFmpeg writes the size only on closing, and a WebP needs it to open
                self._file.write((end - 8).to_bytes(4, "little"))
                self._file.seek(end)
            self._file.check()

    def _frame(self, pixels: np.ndarray) -> Any:
        import av

        wanted = self._stream.codec_context.format
        if pixels.ndim == 2:
            frame = av.VideoFrame.from_numpy_buffer(pixels, format="yuv420p")
            frame.colorspace, frame.color_range = encoders.BT709, encoders.LIMITED_RANGE
        else:
            if (rows := pixels.shape[0] % 2) | (cols := pixels.shape[1] % 2):
                pixels = np.pad(pixels, ((0, rows), (0, cols), (0, 0)), mode="edge")
            if wanted.name == "pal8":
                indexed = gifs.indexed(pixels, self.quality.colours)
                return av.VideoFrame.from_ndarray(indexed, format="pal8")  # type: ignore[arg-type]
            frame = av.VideoFrame.from_ndarray(pixels, format="rgb24")
        if frame.format.name == wanted.name:
            return frame
        if wanted.is_rgb:
            return frame.reformat(format=wanted.name)
        return frame.reformat(
            format=wanted.name, dst_colorspace="ITU709", dst_color_range="MPEG", interpolation="AREA"
        )

    def close(self) -> None:
        """Finish the file. Even if this fails, what is on disk plays."""
        with _reported(self.path), self._file.file:
            try:
                self._mux(self._stream.encode(None))
                if self._sound:
                    self._container.mux(self._sound.encode(None))
            finally:
                self._container.close()
                if self._file.error and self._is_mp4:
                    drop_torn_fragment(self.path)
            self._file.check()
        if self._is_mp4:
            with _reported(self.path):
                defragment(self.path)

    def fit_budget(self, progress: Callable[[float], object] = bool) -> str:
        """Shrink a closed GIF that is over its size limit, and say what that gave up.

        `progress` gets the share that is done of each try, from 0.
        """
        budget, full = self._encoding.gif_bytes, self.quality
        if self._kind.container != "gif" or not budget or (size := self.path.stat().st_size) <= budget:
            return ""
        quality, was, limit = full, f"{size / gifs.MEGABYTE:.3g} MB", f"{budget / gifs.MEGABYTE:g} MB"
        with reported(self.path), tempfile.TemporaryDirectory() as folder:
            smaller = Path(folder, "smaller.gif")
            while size > budget and (lower := quality.lowered(budget / size)) != quality:
                with closing(VideoWriter(smaller, lower.shape, lower.rate)) as writer:
                    quality = writer.quality = lower
                    for pixels, seconds in gifs.frames(self.path, lower, round(full.rate / lower.rate)):
                        progress(writer._seconds / self._seconds)
                        writer.write(pixels, seconds)
                size = smaller.stat().st_size
            if size > budget:
                return f"The GIF is too long to fit in {limit} at any size, so it is left whole, at {was}"
            with Draft(self.path) as draft, smaller.open("rb") as file:
                shutil.copyfileobj(file, draft.file)
        return f"To come down from {was} to {limit} or less, the GIF has {quality.instead_of(full)}"

    def _mux(self, packets: list) -> None:
        for packet in packets:
            packet.duration = self._durations.pop(packet.pts, 0)
            self._container.mux(packet)


@contextmanager
def _reported(path: Path) -> Iterator[None]:
    import av

    with reported(path):
        try:
            yield
        except av.FFmpegError as error:
            raise WriteError(f"cannot write {path}: {error.strerror}") from None


def defragment(path: Path) -> None:
    """Copy a fragmented MP4 into one with a single index at the front, as editors and phones want.

    FFmpeg can add an index in place, but on a full disk that ruins the whole file.
    """
    import av

    with Draft(path) as draft:
        copy, options = str(draft.hidden.absolute()), {"movflags": "faststart"}
        with (
            av.open(str(path.absolute()), options=_UNDECODED) as fragments,
            av.open(copy, "w", "mp4", container_options=options) as whole,
        ):
            streams, copied = [whole.add_stream_from_template(each, True) for each in fragments.streams], 0
            for stream in streams:
                name_for_apple(stream, "mp4")
            for packet in fragments.demux():
                if packet.size:
                    packet.stream, copied = streams[packet.stream.index], copied + packet.size
                    whole.mux(packet)
        # FFmpeg may not say that its last writes failed. The edit list could hide a very short last packet.
        with av.open(copy, options=_UNDECODED | {"ignore_editlist": "1"}) as written:
            if sum(packet.size for packet in written.demux()) != copied:
                raise OSError("there is no room to index it; it plays as it is")


def drop_torn_fragment(path: Path) -> None:
    """Cut an MP4 back to its last whole fragment. Players refuse one that a full disk cut in a header."""
    with path.open("r+b") as file:
        size, position, kept = path.stat().st_size, 0, 0
        while (length := int.from_bytes(file.read(4))) >= 8 and (position := position + length) <= size:
            kept = position if file.read(4) == b"mdat" else kept
            file.seek(position)
        file.truncate(kept)
