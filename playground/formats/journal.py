"""A take's journal: the record log that is written while it is recorded, and the events in it."""

import io
import shutil
import struct
import threading
import zipfile
import zlib
from collections.abc import Iterator, Sequence
from enum import IntEnum
from functools import partial
from itertools import takewhile
from pathlib import Path
from typing import Annotated, Any, BinaryIO, NamedTuple

import msgspec

from playground.errors import InputError
from playground.files import PartWriter, Span, WriteError, open_file, open_spans, reported
from playground.formats import archive
from playground.formats.archive import Count, EmbeddedVideoWriter
from playground.formats.records import RecordLog
from playground.formats.state import State

FORMAT = 3
SUFFIX = ".journal"
MAGIC = b"\x89tpJ\r\n\x1a\n"
_LOG = RecordLog(struct.Struct("<BII"), lambda kind: zlib.crc32(bytes([kind])), archive.MAX_JSON_BYTES)
_PART_BYTES = 1 << 20  # a keyframe goes in parts, so that events never wait long behind a large one


class TakeScene(msgspec.Struct, frozen=True, omit_defaults=True):
    """The start of a stretch of a take, which usually has a keyframe."""

    tick: Count  # steps since the take began; unlike the preset's `n`, it never goes back
    cut: bool  # the keyframe does not follow from the scene before, as after a rewind
    bare: bool = False  # it has no keyframe, and only keeps the list of cues short


class Cue(NamedTuple):
    """A command by name, given after `tick` steps."""

    tick: Count
    name: str
    arguments: dict[str, Any]

    @property
    def media(self) -> str | None:
        """The name of the file in the take that this command needs, if any."""
        return self.arguments.get("media")


class TakeContents(msgspec.Struct, frozen=True):
    release: str
    backend: str
    scenes: Annotated[list[TakeScene], msgspec.Meta(min_length=1)]
    steps: Count | None = None  # format 1 has none: it always ends on its last keyframe


Event = TakeScene | Cue | Count  # a number says that so many steps have been taken


class _Kind(IntEnum):
    HEADER = 1
    EVENTS = 2
    PART = 3
    KEYFRAME = 4
    MEDIA_PART = 5
    MEDIA = 6


class _Header(msgspec.Struct):
    format: int
    release: str
    backend: str


class _Keyframe(msgspec.Struct):
    """Closes a scene's keyframe, which is made of the last so many parts."""

    scene: Count
    parts: Count


class _Media(msgspec.Struct):
    """Closes a named file, which is made of the last so many parts."""

    name: str
    parts: Count


class EmptyJournalError(InputError):
    def __init__(self, path: Path) -> None:
        super().__init__(f"{path} holds nothing: its recording ended before the first keyframe was written")


class JournalWriter:
    """Appends to a new journal. One thread may add events, a second keyframes, and a third media."""

    def __init__(self, path: Path, release: str, backend: str) -> None:
        self.path, self._lock = path, threading.Lock()
        self._failure: WriteError | None = None
        header = msgspec.json.encode(_Header(FORMAT, release, backend))
        with reported(path):
            path.write_bytes(MAGIC + _LOG.pack(_Kind.HEADER, header))

    def add_events(self, events: Sequence[Event]) -> None:
        self.append(_Kind.EVENTS, msgspec.json.encode(events))

    def add_keyframe(self, scene: int, state: State, videos: EmbeddedVideoWriter | None = None) -> None:
        parts = PartWriter(partial(self.append, _Kind.PART), _PART_BYTES)
        with io.BufferedWriter(parts, _PART_BYTES) as file, zipfile.ZipFile(file, "w") as zipped:
            archive.write_state(zipped, state, packed=True, videos=videos)
        self.append(_Kind.KEYFRAME, msgspec.json.encode(_Keyframe(scene, parts.count)))

    def add_media(self, name: str, source: BinaryIO) -> None:
        parts = PartWriter(partial(self.append, _Kind.MEDIA_PART), _PART_BYTES)
        shutil.copyfileobj(source, parts, _PART_BYTES)
        self.append(_Kind.MEDIA, msgspec.json.encode(_Media(name, parts.count)))

    def append(self, kind: _Kind, data: bytes) -> None:
        record = _LOG.pack(kind, data)
        with self._lock:
            if self._failure:
                raise self._failure  # nothing after a broken record would be read
            try:
                with reported(self.path), self.path.open("r+b") as file:
                    file.seek(0, io.SEEK_END)
                    file.write(record)
            except WriteError as error:
                self._failure = error
                raise


class _Place(NamedTuple):
    """The position of an event in a journal."""

    record: int  # among the records of events
    within: int


class Journal:
    """The performance that a journal holds, up to its first incomplete or damaged record.

    Only places in the file are kept, so a long one takes no more memory than a short one.
    """

    def __init__(self, path: Path) -> None:
        self.path = path
        self._keyframes: list[list[Span]] = []  # the parts of each scene's
        self._bounds: list[_Place] = []  # where each scene begins, and the last one ends
        self._records: list[Span] = []  # of events
        self.media: dict[str, list[Span]] = {}
        with open_file(path) as file, archive.damage_reported(path):
            header, keyframes = self._scan(file)
            scenes, steps = self._arrange(self._events(file, _Place(0, 0)), keyframes)
        if not header or not scenes:
            raise EmptyJournalError(path)
        self.contents = TakeContents(header.release, header.backend, scenes, steps)

    def keyframe(self, index: int) -> zipfile.ZipFile:
        """The archive of a scene's starting state."""
        with open_spans(self.path, self._keyframes[index]) as file, archive.damage_reported(self.path):
            return zipfile.ZipFile(io.BytesIO(file.read()))

    def cues(self, index: int) -> list[Cue]:
        first, last = self._bounds[index : index + 2]
        with open_file(self.path) as file, archive.damage_reported(self.path):
            events = takewhile(lambda each: each[0] < last, self._events(file, first))
            return [event for _, event in events if isinstance(event, Cue)]

    def _scan(self, file: BinaryIO) -> tuple[_Header | None, dict[int, list[Span]]]:
        """Note where the events and the media lie. Give the header, and each scene's keyframe in parts."""
        if not MAGIC.startswith(file.read(len(MAGIC)).rstrip(b"\0")):  # a power cut can leave zeros
            raise ValueError("it does not begin as a journal does")
        header, keyframes, parts, media_parts = None, {}, [], []
        for kind, data, span in _LOG.read(file):
            match _Kind(kind):
                case _Kind.HEADER:
                    header = archive.decode_json(data, _Header, FORMAT)
                case _Kind.EVENTS:
                    self._records.append(span)
                case _Kind.PART:
                    parts.append(span)
                case _Kind.KEYFRAME:
                    keyframe = msgspec.json.decode(data, type=_Keyframe)
                    keyframes[keyframe.scene], parts = parts[-keyframe.parts :], []
                case _Kind.MEDIA_PART:
                    media_parts.append(span)
                case _Kind.MEDIA:
                    media = msgspec.json.decode(data, type=_Media)
                    self.media[media.name], media_parts = media_parts[len(media_parts) - media.parts :], []
        return header, keyframes

    def _events(self, file: BinaryIO, first: _Place) -> Iterator[tuple[_Place, Event]]:
        for record in range(first.record, len(self._records)):
            start, length = self._records[record]
            file.seek(start)
            for within, event in enumerate(msgspec.json.decode(file.read(length), type=list[Event])):
                if (place := _Place(record, within)) >= first:
                    yield place, event

    def _arrange(
        self, events: Iterator[tuple[_Place, Event]], keyframes: dict[int, list[Span]]
    ) -> tuple[list[TakeScene], int]:
        """List the scenes that can be played, and count their steps.

        A scene that has lost its keyframe joins the one before, unless it is a cut. There the take ends,
        as it does at a cue whose media were not written in time.
        """
        scenes: list[TakeScene] = []
        begun = steps = 0
        for place, event in events:
            steps = event if isinstance(event, int) else event.tick
            if isinstance(event, Cue) and event.media is not None and event.media not in self.media:
                break
            if isinstance(event, TakeScene):
                if begun in keyframes or (event.bare and scenes):
                    scenes.append(event)
                    self._bounds.append(place)
                    self._keyframes.append(keyframes.get(begun, []))
                elif event.cut or not scenes:
                    break
                begun += 1
        else:
            place = _Place(len(self._records), 0)
        self._bounds.append(place)
        return scenes, steps
