"""A take as it is being recorded: a file that only grows, and that makes sense wherever it breaks off."""

import io
import struct
import threading
import zipfile
import zlib
from collections.abc import Iterator, Sequence
from enum import IntEnum
from pathlib import Path
from typing import Any, BinaryIO

import msgspec

from playground.errors import InputError
from playground.files import archive
from playground.files.archive import Count
from playground.files.reading import opened
from playground.files.scenes import Contents, Cue, Scene
from playground.files.state import State
from playground.files.writing import WriteError, reported

FORMAT = 1
SUFFIX = ".journal"
MAGIC = b"\x89tpJ\r\n\x1a\n"
_HEAD = struct.Struct("<BII")  # a record's kind, its length and its checksum
_PART_BYTES = 1 << 20  # a keyframe goes in parts, so that events never wait long behind a large one

Event = Scene | Cue | Count  # a number says that so many steps have been taken


class _Kind(IntEnum):
    HEADER = 1
    EVENTS = 2
    PART = 3
    KEYFRAME = 4


class _Versioned(msgspec.Struct):
    format: int


class _Header(_Versioned):
    release: str
    backend: str


class _Keyframe(msgspec.Struct):
    """Says that the last so many parts make up a scene's keyframe."""

    scene: Count
    parts: Count


class EmptyJournalError(InputError):
    def __init__(self, path: Path) -> None:
        super().__init__(f"{path} holds nothing: its recording ended before the first keyframe was written")


class JournalWriter:
    """One thread may add events while another adds keyframes."""

    def __init__(self, path: Path, release: str, backend: str) -> None:
        self.path, self._lock = path, threading.Lock()
        self._failure: WriteError | None = None
        with reported(path):
            path.write_bytes(
                MAGIC + _record(_Kind.HEADER, msgspec.json.encode(_Header(FORMAT, release, backend)))
            )

    def add_events(self, events: Sequence[Event]) -> None:
        self.append(_Kind.EVENTS, msgspec.json.encode(events))

    def add_keyframe(self, scene: int, state: State) -> None:
        parts = _Parts(self)
        with io.BufferedWriter(parts, _PART_BYTES) as file, zipfile.ZipFile(file, "w") as zipped:
            archive.write_state(zipped, state)
        self.append(_Kind.KEYFRAME, msgspec.json.encode(_Keyframe(scene, parts.count)))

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
    def __init__(self, writer: JournalWriter) -> None:
        self._writer, self.count = writer, 0

    def writable(self) -> bool:
        return True

    def write(self, data: Any) -> int:
        part = bytes(data[:_PART_BYTES])
        self._writer.append(_Kind.PART, part)
        self.count += 1
        return len(part)


class Journal:
    """The performance that a journal holds, up to its first incomplete or damaged record."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self.cues: list[list[Cue]] = []  # for each scene
        self._places: list[list[int]] = []  # where the parts of each scene's keyframe are
        with opened(path) as file, archive.checked(path):
            header, events, keyframes = _scan(file)
            scenes, steps = self._arrange(events, keyframes)
        if not header or not scenes:
            raise EmptyJournalError(path)
        self.contents = Contents(header.release, header.backend, scenes, steps)

    def keyframe(self, index: int) -> zipfile.ZipFile:
        """The archive of a scene's starting state."""
        joined = io.BytesIO()
        with opened(self.path) as file, archive.checked(self.path):
            for place in self._places[index]:
                file.seek(place)
                joined.write(next(_records(file))[2])
            return zipfile.ZipFile(joined)

    def _arrange(self, events: list[Event], keyframes: dict[int, list[int]]) -> tuple[list[Scene], int]:
        """A scene with no keyframe joins the one before. If it is a cut, the take has to end there."""
        scenes: list[Scene] = []
        begun = steps = 0
        for event in events:
            steps = event if isinstance(event, int) else event.tick
            if isinstance(event, Cue):
                self.cues[-1].append(event)
            elif isinstance(event, Scene):
                if begun in keyframes:
                    scenes.append(event)
                    self.cues.append([])
                    self._places.append(keyframes[begun])
                elif event.cut or not scenes:
                    break
                begun += 1
        return scenes, steps


def _scan(file: BinaryIO) -> tuple[_Header | None, list[Event], dict[int, list[int]]]:
    header: _Header | None = None
    events: list[Event] = []
    parts: list[int] = []
    keyframes: dict[int, list[int]] = {}
    if not MAGIC.startswith(file.read(len(MAGIC)).rstrip(b"\0")):  # a power cut can leave zeros
        raise ValueError("it does not begin as a journal does")
    for place, kind, data in _records(file):
        match _Kind(kind):
            case _Kind.HEADER:
                if (version := msgspec.json.decode(data, type=_Versioned).format) > FORMAT:
                    raise InputError(
                        f"it has format {version}, from a newer release; this one reads format {FORMAT}"
                    )
                header = msgspec.json.decode(data, type=_Header)
            case _Kind.EVENTS:
                events += msgspec.json.decode(data, type=list[Event])
            case _Kind.PART:
                parts.append(place)
            case _Kind.KEYFRAME:
                keyframe = msgspec.json.decode(data, type=_Keyframe)
                keyframes[keyframe.scene], parts = parts[-keyframe.parts :], []
    return header, events, keyframes


def _record(kind: _Kind, data: bytes) -> bytes:
    return _HEAD.pack(kind, len(data), _checksum(kind, data)) + data


def _records(file: BinaryIO) -> Iterator[tuple[int, int, bytes]]:
    """The place, kind and data of each, as far as they are whole."""
    while len(head := file.read(_HEAD.size)) == _HEAD.size:
        place = file.tell() - _HEAD.size
        kind, length, checksum = _HEAD.unpack(head)
        data = file.read(min(length, archive.MAX_JSON_BYTES))
        if len(data) != length or _checksum(kind, data) != checksum:
            return
        yield place, kind, data


def _checksum(kind: int, data: bytes) -> int:
    """With the kind counted in, the zeros that a power cut can leave are no record."""
    return zlib.crc32(data, zlib.crc32(bytes([kind])))
