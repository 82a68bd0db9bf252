"""A take as it is being recorded: a file that only grows, and that makes sense wherever it breaks off."""

import io
import shutil
import struct
import threading
import zipfile
import zlib
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from enum import IntEnum
from itertools import takewhile
from pathlib import Path
from typing import Annotated, Any, BinaryIO, NamedTuple

import msgspec

from playground.errors import InputError
from playground.files import Span, WriteError, open_spans, opened, reported
from playground.formats import archive
from playground.formats.archive import Count, EmbeddedVideoWriter
from playground.formats.state import State

FORMAT = 3
SUFFIX = ".journal"
MAGIC = b"\x89tpJ\r\n\x1a\n"
_HEAD = struct.Struct("<BII")  # a record's kind, its length and its checksum
_PART_BYTES = 1 << 20  # a keyframe goes in parts, so that events never wait long behind a large one


class TakeScene(msgspec.Struct, frozen=True, omit_defaults=True):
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
        """The name of a file in the take that it cannot be given without."""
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


class _Versioned(msgspec.Struct):
    format: int


class _Header(_Versioned):
    release: str
    backend: str


class _Keyframe(msgspec.Struct):
    """Says that the last so many parts make up a scene's keyframe."""

    scene: Count
    parts: Count


class _Media(msgspec.Struct):
    """Says that the last so many parts make up a named file."""

    name: str
    parts: Count


@dataclass
class _Index:
    """What one pass over a journal finds."""

    header: _Header | None = None
    events: list[Span] = field(default_factory=list)
    keyframes: dict[int, list[Span]] = field(default_factory=dict)
    media: dict[str, list[Span]] = field(default_factory=dict)


class EmptyJournalError(InputError):
    def __init__(self, path: Path) -> None:
        super().__init__(f"{path} holds nothing: its recording ended before the first keyframe was written")


class JournalWriter:
    """One thread may add events while a second adds keyframes, and a third media."""

    def __init__(self, path: Path, release: str, backend: str) -> None:
        self.path, self._lock = path, threading.Lock()
        self._failure: WriteError | None = None
        with reported(path):
            path.write_bytes(
                MAGIC + _record(_Kind.HEADER, msgspec.json.encode(_Header(FORMAT, release, backend)))
            )

    def add_events(self, events: Sequence[Event]) -> None:
        self.append(_Kind.EVENTS, msgspec.json.encode(events))

    def add_keyframe(self, scene: int, state: State, videos: EmbeddedVideoWriter | None = None) -> None:
        parts = _Parts(self, _Kind.PART)
        with io.BufferedWriter(parts, _PART_BYTES) as file, zipfile.ZipFile(file, "w") as zipped:
            archive.write_state(zipped, state, packed=True, videos=videos)
        self.append(_Kind.KEYFRAME, msgspec.json.encode(_Keyframe(scene, parts.count)))

    def add_media(self, name: str, source: BinaryIO) -> None:
        parts = _Parts(self, _Kind.MEDIA_PART)
        shutil.copyfileobj(source, parts, _PART_BYTES)
        self.append(_Kind.MEDIA, msgspec.json.encode(_Media(name, parts.count)))

    def append(self, kind: _Kind, data: bytes) -> None:
        record = _record(kind, data)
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


class _Parts(io.RawIOBase):
    def __init__(self, writer: JournalWriter, kind: _Kind) -> None:
        self._writer, self._kind, self.count = writer, kind, 0

    def writable(self) -> bool:
        return True

    def write(self, data: Any) -> int:
        part = bytes(data[:_PART_BYTES])
        self._writer.append(self._kind, part)
        self.count += 1
        return len(part)


class _Place(NamedTuple):
    """Where an event is."""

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
        with opened(path) as file, archive.damage_reported(path):
            index = _scan(file)
            self.media, self._records = index.media, index.events
            scenes, steps = self._arrange(self._events(file, _Place(0, 0)), index.keyframes)
        if not index.header or not scenes:
            raise EmptyJournalError(path)
        self.contents = TakeContents(index.header.release, index.header.backend, scenes, steps)

    def keyframe(self, index: int) -> zipfile.ZipFile:
        """The archive of a scene's starting state."""
        with open_spans(self.path, self._keyframes[index]) as file, archive.damage_reported(self.path):
            return zipfile.ZipFile(io.BytesIO(file.read()))

    def cues(self, index: int) -> list[Cue]:
        first, last = self._bounds[index : index + 2]
        with opened(self.path) as file, archive.damage_reported(self.path):
            events = takewhile(lambda each: each[0] < last, self._events(file, first))
            return [event for _, event in events if isinstance(event, Cue)]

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
        """A scene that has lost its keyframe joins the one before. If it is a cut, the take has to end there.

        So it has at a cue whose media were not written in time.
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


def _scan(file: BinaryIO) -> _Index:
    index = _Index()
    parts: list[Span] = []
    media_parts: list[Span] = []
    if not MAGIC.startswith(file.read(len(MAGIC)).rstrip(b"\0")):  # a power cut can leave zeros
        raise ValueError("it does not begin as a journal does")
    for span, kind, data in _records(file):
        match _Kind(kind):
            case _Kind.HEADER:
                if (version := msgspec.json.decode(data, type=_Versioned).format) > FORMAT:
                    raise InputError(
                        f"it has format {version}, from a newer release; this one reads format {FORMAT}"
                    )
                index.header = msgspec.json.decode(data, type=_Header)
            case _Kind.EVENTS:
                index.events.append(span)
            case _Kind.PART:
                parts.append(span)
            case _Kind.KEYFRAME:
                keyframe = msgspec.json.decode(data, type=_Keyframe)
                index.keyframes[keyframe.scene], parts = parts[-keyframe.parts :], []
            case _Kind.MEDIA_PART:
                media_parts.append(span)
            case _Kind.MEDIA:
                media = msgspec.json.decode(data, type=_Media)
                index.media[media.name], media_parts = media_parts[len(media_parts) - media.parts :], []
    return index


def _record(kind: _Kind, data: bytes) -> bytes:
    return _HEAD.pack(kind, len(data), _checksum(kind, data)) + data


def _records(file: BinaryIO) -> Iterator[tuple[Span, int, bytes]]:
    """The place, kind and data of each, as far as they are whole."""
    while len(head := file.read(_HEAD.size)) == _HEAD.size:
        start = file.tell()
        kind, length, checksum = _HEAD.unpack(head)
        data = file.read(min(length, archive.MAX_JSON_BYTES))
        if len(data) != length or _checksum(kind, data) != checksum:
            return
        yield Span(start, length), kind, data


def _checksum(kind: int, data: bytes) -> int:
    """With the kind counted in, the zeros that a power cut can leave are no record."""
    return zlib.crc32(data, zlib.crc32(bytes([kind])))
