"""The take file: a ZIP archive of scenes, each a keyframe and the commands that followed it, and media."""

import shutil
import struct
import zipfile
from collections.abc import Mapping
from functools import partial
from pathlib import Path
from typing import BinaryIO

import msgspec

from playground.errors import InputError
from playground.files import Draft, Span, open_file, open_spans
from playground.formats import archive, journal
from playground.formats.archive import VIDEOS, EmbeddedVideoReader
from playground.formats.journal import Cue, Journal, TakeContents
from playground.formats.state import State

FORMAT = 4
MAX_STEPS = 10**11  # over a day at the fastest pace that the window allows
SUFFIX = ".take"
SUFFIXES = (SUFFIX, journal.SUFFIX)
MAGICS = (b"PK\x03\x04", journal.MAGIC)
_MEDIA = "media/"
CLIPS = "clips/"  # the media that hold live pictures
_BLOCK = 1 << 20  # bytes
_LOCAL_HEADER = struct.Struct("<26xHH")  # a member's, up to the lengths of its name and its extra field


def write(recorded: Journal) -> Path:
    """Copy a journal into a take beside it, under a fresh name."""
    with (
        Draft(recorded.path.with_suffix(SUFFIX), fresh=True) as draft,
        zipfile.ZipFile(draft.file, "w") as zipped,
    ):
        for index, scene in enumerate(recorded.contents.scenes):
            if not scene.bare:
                _copy(recorded.keyframe(index), zipped, f"{index}/")
            archive.write_json(zipped, f"{index}/cues.json", recorded.cues(index))
        for name, spans in recorded.media.items():
            with (
                open_spans(recorded.path, spans) as old,
                zipped.open(zipfile.ZipInfo(_MEDIA + name), "w", force_zip64=True) as new,
            ):
                shutil.copyfileobj(old, new)
        archive.write_json(zipped, "take.json", {"format": FORMAT, **msgspec.to_builtins(recorded.contents)})
    return draft.path


def _copy(source: zipfile.ZipFile, target: zipfile.ZipFile, folder: str) -> None:
    for member in source.infolist():
        copy = zipfile.ZipInfo(folder + member.filename)
        copy.compress_type = member.compress_type
        with source.open(member) as old, target.open(copy, "w", force_zip64=True) as new:
            shutil.copyfileobj(old, new)


class Take:
    """A take on disk, or the journal of one. Keyframes are read as they are reached, to spare memory."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self._journal = Journal(path) if _is_journal(path) else None
        self.contents = self._journal.contents if self._journal else self._read_contents()
        self._media = self._journal.media if self._journal else self._find_media()
        self.media = tuple(self._media)  # the names of its sounds and videos, in the order of their writing
        # A journal's checksums have been checked already.
        opener = partial(_open_media if self._journal else _open_checked, path, self._media)
        self.videos = EmbeddedVideoReader(opener, path.name)
        self._lost_clips: set[str] = set()
        self.lost = ""  # once it is verified: which of its videos cannot be played, in words
        scenes = self.contents.scenes
        ticks = [scene.tick for scene in scenes]
        self.steps = ticks[-1] if self.contents.steps is None else self.contents.steps
        with archive.damage_reported(path):
            if ticks[0] or ticks != sorted(ticks):
                raise ValueError("its scenes are out of order")
            if scenes[0].bare or any(scene.bare and scene.cut for scene in scenes):
                raise ValueError("a scene lacks the keyframe that it needs")
            if not ticks[-1] <= self.steps <= MAX_STEPS:
                raise ValueError(f"it claims {self.steps:,} steps")

    def verified(self) -> "Take":
        """Read it through once, so that damage is found before an hour's rendering and not during it.

        A damaged video costs only itself: its input holds still between keyframes.
        """
        if not self._journal:  # which was read through on opening
            with archive.open_zip(self.path) as zipped:
                for member in zipped.infolist():
                    name = member.filename.removeprefix(_MEDIA)
                    if name.startswith(VIDEOS) or _is_whole(zipped, member):
                        continue
                    if not name.startswith(CLIPS):
                        raise ValueError(f"{member.filename} fails its checksum")
                    self._lost_clips.add(name)
        if lost := [name for name in self.media if self._is_lost(name)]:
            self.lost = f"has lost its {', '.join(lost[:3])}{' and more' * (len(lost) > 3)} to damage"
        return self

    def _is_lost(self, name: str) -> bool:
        if name.startswith(VIDEOS) and name in self._media:
            return not self.videos.movie(name)
        return name in self._lost_clips

    def keyframe(self, index: int) -> State:
        if self._journal:
            with self._journal.keyframe(index) as zipped, archive.damage_reported(self.path):
                return archive.read_state(zipped, videos=self.videos)
        with archive.open_zip(self.path) as zipped:
            return archive.read_state(zipped, f"{index}/", self.videos)

    def cues(self, index: int) -> list[Cue]:
        """A scene's commands, without the frames of any video that is lost."""
        if self._journal:
            cues = self._journal.cues(index)
        else:
            with archive.open_zip(self.path) as zipped:
                cues = archive.read_json(zipped, f"{index}/cues.json", list[Cue])
        return [cue for cue in cues if not (isinstance(cue.media, str) and self._is_lost(cue.media))]

    def open_media(self, name: str) -> BinaryIO:
        """Open one of its media as a seekable file. Any number may be open, on any threads."""
        return _open_media(self.path, self._media, name)

    def _find_media(self) -> dict[str, list[Span]]:
        """Locate the media in the file, to read them in place: `zipfile` seeks by reading from the start."""
        found = {}
        with archive.open_zip(self.path) as zipped, open_file(self.path) as file:
            for member in zipped.infolist():
                if member.filename.startswith(_MEDIA):
                    if member.compress_type != zipfile.ZIP_STORED:
                        raise ValueError(f"its {member.filename} has been compressed")
                    file.seek(member.header_offset)
                    skipped = sum(_LOCAL_HEADER.unpack(file.read(_LOCAL_HEADER.size)))
                    span = Span(file.tell() + skipped, member.file_size)
                    found[member.filename.removeprefix(_MEDIA)] = [span]
        return found

    def _read_contents(self) -> TakeContents:
        with archive.open_zip(self.path) as zipped:
            if "take.json" not in zipped.namelist():
                raise InputError("this archive is not a take; to carry on from a frame, open its PNG")
            contents = archive.read_json(zipped, "take.json", TakeContents, FORMAT)
            for index, scene in enumerate(contents.scenes):
                zipped.getinfo(f"{index}/{'cues' if scene.bare else 'state'}.json")
            return contents


def _open_media(path: Path, media: Mapping[str, list[Span]], name: str) -> BinaryIO:
    if name not in media:
        raise InputError(f"{path} is damaged (it lacks its {name})")
    return open_spans(path, media[name])


def _open_checked(path: Path, media: Mapping[str, list[Span]], name: str) -> BinaryIO:
    """Open one of a take's media, if it passes its checksum."""
    with archive.open_zip(path) as zipped:
        if not _is_whole(zipped, zipped.getinfo(_MEDIA + name)):
            raise InputError(f"{name} fails its checksum")
    return _open_media(path, media, name)


def _is_whole(zipped: zipfile.ZipFile, member: zipfile.ZipInfo) -> bool:
    try:
        with zipped.open(member) as file:
            while file.read(_BLOCK):
                pass
    except zipfile.BadZipFile:
        return False
    return True


def _is_journal(path: Path) -> bool:
    with open_file(path) as file:
        start = file.read(len(journal.MAGIC))
    return start == journal.MAGIC or (path.suffix == journal.SUFFIX and not start.startswith(MAGICS))
