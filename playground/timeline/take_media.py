"""The media in a take, written and read back: videos, live pictures, the looks of cross-fades, and sound."""

import io
import itertools
import shutil
import tempfile
import weakref
import zipfile
from collections.abc import Callable
from concurrent.futures import Future
from functools import lru_cache, partial
from typing import Annotated, Any
from weakref import WeakKeyDictionary, WeakValueDictionary

import msgspec
import numpy as np
from cachetools import cached

from playground.core.ir.types import Shape
from playground.engine.commands import CrossFade, SetFrame
from playground.engine.engine import Engine
from playground.engine.soundtrack import Passage, Splicer, passage_of
from playground.errors import InputError
from playground.formats import archive
from playground.formats.archive import Count, VideoPlace
from playground.formats.state import State
from playground.formats.take_writer import Media, TakeWriter
from playground.formats.takes import CLIPS, Take
from playground.media import movies
from playground.media.frames import Frame, Layout
from playground.media.movies import MovieFrame
from playground.media.sounds import RATE, OpusEncoder, SoundFile, silence
from playground.worker import Worker

_CLIP_FRAMES, _CLIP_SECONDS = 30, 1.5  # a crash loses the clip that is open
_WAITING = 16  # frames that may wait for the encoder before the loop does
_OPEN_CLIPS = 6
_CLIP_OPTIONS = {"crf": "23", "preset": "superfast", "tune": "zerolatency"}
_PIECE, _MARKS = "sound/{}.opus", "sound/{}.json"
_PIECE_SECONDS = 2.0  # about what a crash loses
_LONGEST_STEP = 1000  # seconds

# So many steps into the take, its sound had run for so many seconds.
_Mark = tuple[archive.Count, Annotated[float, msgspec.Meta(ge=0)]]


class VideoCue(VideoPlace, frozen=True):
    name: str


class ClipCue(msgspec.Struct, frozen=True):
    name: str
    media: str
    number: Count
    layout: Layout


def _clip_layout(layout: Layout) -> Layout:
    """The layout that frames have in a clip. H.264 halves the colour only of even sides."""
    packed = layout._replace(format="yuv444p" if any(side % 2 for side in layout.shape) else "yuv420p")
    return packed._replace(matrix="bt709", full_range=False) if layout.matrix == "rgb" else packed


class _Clip:
    """A short H.264 clip of live pictures, made in memory. `layout` is what its frames decode to."""

    def __init__(self, media: str, layout: Layout) -> None:
        self.media, self.layout, self.count, self.age = media, layout, 0, 0.0
        self._file = io.BytesIO()
        self._stream: Any = None

    def add(self, given: Frame, grid: Shape, number: int) -> None:
        """Encode a frame, on the encoder's thread."""
        import av

        from playground.media.movies import planes

        layout = self.layout
        if not self._stream:
            self._stream = av.open(self._file, "w", "matroska").add_stream("libx264", 30, _CLIP_OPTIONS)
            codec = self._stream.codec_context
            (codec.height, codec.width), codec.pix_fmt = layout.shape, layout.format
            codec.colorspace = planes.MATRICES[layout.matrix]
            codec.color_range = planes.FULL if layout.full_range else planes.LIMITED
        matrix = "ITU709" if given.layout.matrix == "rgb" else None
        fitted = planes.to_ffmpeg(movies.fitted(given, grid))
        frame = planes.reformatted(fitted, layout.format, layout, matrix)
        frame.pts = number
        self._stream.container.mux(self._stream.encode(frame))

    def store(self, writer: TakeWriter) -> None:
        with self._stream.container as container:
            container.mux(self._stream.encode())
        writer.add_media(self.media, self._file.getvalue())


class FootageWriter:
    """Turns frames into cues. A video is embedded once, and live pictures are packed into short clips."""

    def __init__(self, writer: TakeWriter) -> None:
        self._writer, self._encoder = writer, Worker("clips", _WAITING)
        self._clips: dict[str, _Clip] = {}  # those that are open, by input
        self._clip_numbers = itertools.count()

    def cue(self, command: SetFrame, grid: Shape) -> VideoCue | ClipCue:
        name, frame = command.name, command.frame
        if isinstance(frame, MovieFrame):
            return VideoCue(name=name, **msgspec.structs.asdict(self._writer.videos.place(frame)))
        layout = _clip_layout(frame.layout.fitted(grid))
        if (clip := self._clips.get(name)) and (clip.layout != layout or clip.count == _CLIP_FRAMES):
            self._store(name)
        if not (clip := self._clips.get(name)):
            clip = self._clips[name] = _Clip(f"{CLIPS}{next(self._clip_numbers)}.mkv", layout)
        self._submit(partial(clip.add, frame, grid, clip.count))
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
            with self._writer.catching_errors():
                if not self._writer.error:
                    job()

        self._encoder.submit(run)


class _ClipFrame(Frame):
    def __init__(self, layout: Layout, decode: Callable[[], Frame]) -> None:
        super().__init__(layout)
        self._decode = decode

    @property
    def planes(self) -> tuple[np.ndarray, ...]:
        return self._decode().planes


class FootageReader:
    """Turns a take's cues back into frames, on any thread. Only the clips near the present are open."""

    def __init__(self, take: Take) -> None:
        self._take = take
        opener = Worker("clips")
        weakref.finalize(self, opener.cancel, wait=False)  # its frames hold it, and may outlive the player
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


class FadeCue(msgspec.Struct, frozen=True):
    media: str
    seconds: float


class LookWriter:
    """Turns a cross-fade that has just begun into a cue, and stores each look once."""

    def __init__(self, engine: Engine, writer: TakeWriter) -> None:
        self._engine, self._writer, self._numbers = engine, writer, itertools.count()
        self._stored: WeakKeyDictionary[State, str] = WeakKeyDictionary()

    def cue(self, command: CrossFade) -> FadeCue:
        asked = command.state
        media = self._stored.get(asked) or self._store(self._engine.state())
        # What a state leaves out depends on the moment, as a start that hears the sound does.
        if asked.speed and asked.fields.keys() == self._engine.preset.fields.keys():
            self._stored[asked] = media
        return FadeCue(media, command.seconds)

    def _store(self, look: State) -> str:
        for given in look.inputs.values():
            if isinstance(given, MovieFrame):  # first, so that no crash leaves the look without it
                self._writer.videos.place(given)
        self._writer.add_media(media := f"looks/{next(self._numbers)}.zip", partial(self._packed, look))
        return media

    def _packed(self, look: State) -> bytes:
        with zipfile.ZipFile(file := io.BytesIO(), "w") as zipped:
            archive.write_state(zipped, look, packed=True, videos=self._writer.videos)
        return file.getvalue()


class LookReader:
    """Turns a take's cues back into cross-fades. A look stays in memory only while a command holds it."""

    def __init__(self, take: Take) -> None:
        self._take = take
        self._held: WeakValueDictionary[str, State] = WeakValueDictionary()

    def command(self, cue: FadeCue) -> CrossFade:
        if not (look := self._held.get(cue.media)):
            with self._take.open_media(cue.media) as file, zipfile.ZipFile(file) as zipped:
                look = self._held[cue.media] = archive.read_state(zipped, videos=self._take.videos)
        return CrossFade(look, cue.seconds)


class SoundRecorder:
    """Stores a take's sound as one Opus stream in pieces, each with the times at which steps fell.

    It starts with the first step that has sound, so that a silent take holds none.
    """

    def __init__(self, engine: Engine, store: Callable[[str, Media], None]) -> None:
        self._engine, self._store = engine, store
        self._splicer: Splicer | None = None
        self._encoder: OpusEncoder | None = None
        self._blocks: list[np.ndarray] = []
        self._marks: list[_Mark] = []
        self._steps, self._pieces, self._due = 0, 0, _PIECE_SECONDS

    def after_steps(self, count: int) -> None:
        passage = passage_of(self._engine, count)
        if passage and not self._splicer:
            self._splicer, self._marks = Splicer(), [(self._steps, 0.0)]
        self._steps += count
        if self._splicer:
            self._blocks.append(self._splicer.add(passage, count / self._engine.settings.speed))
            self._marks.append((self._steps, self._splicer.seconds))
            if self._splicer.seconds >= self._due:
                self._due = self._splicer.seconds + _PIECE_SECONDS
                self._write(last=False)

    def finish(self) -> None:
        if self._splicer:
            self._blocks.append(silence(RATE // 50))  # so that even the briefest is a sound file
            self._write(last=True)

    def _write(self, *, last: bool) -> None:
        self._store(_PIECE.format(self._pieces), partial(self._encode, self._blocks, last))
        self._store(_MARKS.format(self._pieces), msgspec.json.encode(self._marks))
        self._blocks, self._marks, self._pieces = [], [], self._pieces + 1

    def _encode(self, blocks: list[np.ndarray], last: bool) -> bytes:
        """Encode one piece, on the writer's thread."""
        self._encoder = self._encoder or OpusEncoder()
        return self._encoder.encode(np.concatenate(blocks), last=last)


class TakeSound:
    """The sound of a take, read back."""

    def __init__(self, take: Take) -> None:
        names = set(take.media)
        marks: list[np.ndarray] = []
        joined = tempfile.TemporaryFile()  # noqa: SIM115 - the SoundFile closes it
        with archive.damage_reported(take.path):
            while (name := _MARKS.format(len(marks))) in names:
                with take.open_media(_PIECE.format(len(marks))) as piece, take.open_media(name) as file:
                    shutil.copyfileobj(piece, joined)
                    found = msgspec.json.decode(file.read(archive.MAX_JSON_BYTES), type=list[_Mark])
                marks.append(np.reshape(found, (-1, 2)))
            self._steps, self._seconds = np.concatenate(marks).T.copy()
            steps, seconds = np.diff(self._steps), np.diff(self._seconds, prepend=0)
            if (steps < 0).any() or not (seconds >= 0).all() or seconds.max() > _LONGEST_STEP:
                raise ValueError("the times of its sound are out of order")
        joined.seek(0)
        self.file = SoundFile(joined, f"the sound of {take.path}")

    def passage(self, first: int, last: int) -> Passage | None:
        """The sound from one count of steps to another."""
        if not self._steps[0] <= first < self._steps[-1]:
            return None
        start, end = np.interp([first, last], self._steps, self._seconds).tolist()
        return Passage.of(self.file, start, end - start)


@cached(WeakKeyDictionary(), key=lambda take: take)
def sound_of(take: Take) -> TakeSound | None:
    """A take's sound, if it has any. The first call is slow, so the window makes it in the background."""
    return TakeSound(take) if _MARKS.format(0) in take.media else None
