"""The set list: a ZIP archive of scenes, each a whole look with its fade and what ends it."""

import io
import logging
import shutil
import struct
import zipfile
import zlib
from collections.abc import Callable, Iterator, Mapping
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path
from typing import Annotated, Any, BinaryIO, Literal
from weakref import WeakKeyDictionary

import msgspec
from filelock import FileLock

from playground.errors import InputError
from playground.files import Draft, WriteError, open_file, reported, scratch_file
from playground.formats import archive
from playground.formats.archive import EmbeddedVideoReader, EmbeddedVideoWriter, VideoPlace
from playground.formats.songs import StoredSong
from playground.formats.state import State
from playground.media.frames import Frame
from playground.media.movies import MovieFrame
from playground.resources import cache_folder

FORMAT = 2
SUFFIX = ".set"
MAX_SCENES, MAX_NAME = 64, 80
MAX_FADE, MIN_LENGTH, MAX_LENGTH = 600, 0.01, 86_400
THUMBNAIL = (192, 108)
_SONG = "song.flac"
_THUMBNAIL_BYTES = 3 * THUMBNAIL[0] * THUMBNAIL[1]
# What zipfile raises for a member that is missing or damaged.
_DAMAGE = KeyError, EOFError, NotImplementedError, UnicodeError, zipfile.BadZipFile, zlib.error
# A member's own header: its signature, method, CRC, two sizes, and the lengths of its name and extra field.
_LOCAL_HEADER = struct.Struct("<4s4xH4xIIIHH")

Trigger = Literal["key", "seconds", "beats"]


@dataclass(frozen=True)
class Scene:
    name: str
    state: State
    fade: float = 2  # seconds, into this scene
    trigger: Trigger = "key"  # what leads on to the next: a key or a note, or a `length` of time or of beats
    length: float = 16
    thumbnail: bytes = field(default=b"", repr=False)  # rows of RGB


@dataclass(frozen=True)
class SetList:
    scenes: tuple[Scene, ...] = ()
    notes: Mapping[int, str] = field(default_factory=dict)  # the actions of the MIDI notes that were learnt
    fingerprint: int | None = None  # of the file that it was read from, if that was whole
    damage: str = ""  # otherwise, a message that says what has been lost
    song: StoredSong | None = None
    master_control: int | None = None  # the MIDI control that was learnt for the master fader

    def place_of(self, state: State | None) -> int | None:
        """The index of the scene with this state, which stays through renaming and reordering."""
        return next((index for index, scene in enumerate(self.scenes) if scene.state is state), None)


class _SavedScene(msgspec.Struct):
    name: Annotated[str, msgspec.Meta(max_length=MAX_NAME)]
    fade: Annotated[float, msgspec.Meta(ge=0, le=MAX_FADE)]
    trigger: Trigger
    length: Annotated[float, msgspec.Meta(ge=MIN_LENGTH, le=MAX_LENGTH)]


class _Saved(msgspec.Struct):
    """set.json. Scene i has its state and its thumbnail in the folder i/."""

    format: int
    scenes: Annotated[list[_SavedScene], msgspec.Meta(max_length=MAX_SCENES)]
    notes: dict[Annotated[int, msgspec.Meta(ge=0, le=127)], str] = {}
    song: Annotated[str, msgspec.Meta(max_length=MAX_NAME)] | None = None  # its title
    master_control: Annotated[int, msgspec.Meta(ge=0, le=127)] | None = None


class _Videos(msgspec.Struct):
    """The part of a scene's state.json that names its videos."""

    videos: dict[str, VideoPlace] = {}


def write(set_list: SetList, path: Path, *, fresh: bool = False) -> Path:
    """Write a set list, whole or not at all. With `fresh`, a name that is taken gets a number."""
    with Draft(path, fresh=fresh) as draft:
        _write(set_list, draft.file)
    return draft.path


def _write(set_list: SetList, file: BinaryIO) -> int:
    """Write a set list's archive, and give its fingerprint."""
    scenes = [_SavedScene(each.name, each.fade, each.trigger, each.length) for each in set_list.scenes]
    with zipfile.ZipFile(file, "w") as zipped:
        title = song.title if (song := set_list.song) else None
        saved = _Saved(FORMAT, scenes, dict(set_list.notes), title, set_list.master_control)
        archive.write_json(zipped, "set.json", saved)
        videos = EmbeddedVideoWriter(partial(_store, zipped))
        for index, scene in enumerate(set_list.scenes):
            archive.write_state(zipped, scene.state, f"{index}/", videos=videos)
            zipped.writestr(zipfile.ZipInfo(f"{index}/thumbnail.rgb"), scene.thumbnail, zipfile.ZIP_DEFLATED)
        if song:  # last, so that a file which is cut off loses it before any scene
            zipped.writestr(zipfile.ZipInfo(_SONG), song.flac)
        return _fingerprint(zipped)


def first_thumbnail(path: Path) -> bytes:
    """Read the first scene's thumbnail alone."""
    with archive.open_zip(path) as zipped:
        return zipped.open("0/thumbnail.rgb").read(_THUMBNAIL_BYTES)


def _store(zipped: zipfile.ZipFile, name: str, open_video: Callable[[], BinaryIO]) -> None:
    with open_video() as video, zipped.open(zipfile.ZipInfo(name), "w", force_zip64=True) as member:
        shutil.copyfileobj(video, member)


def _fingerprint(zipped: zipfile.ZipFile) -> int:
    """A number that tells one set list from another, made from its members' checksums."""
    return zlib.crc32(repr([(each.filename, each.CRC) for each in zipped.infolist()]).encode())


@contextmanager
def _locked(folder: Path) -> Iterator[None]:
    """Keep other windows from replacing a set list in this folder, between our check and our write."""
    with FileLock(path := folder / ".playground-sets.lock"):
        try:
            yield
        finally:
            with suppress(OSError):  # Windows removes it on release
                path.unlink()


class SetFile:
    """The file to which one window saves its set list. It replaces only what it has read or written.

    So where another window has saved since, or the file is damaged, the list goes under a fresh name.
    """

    def __init__(self, path: Path, fingerprint: int | None = None) -> None:
        self.path, self._fingerprint = path, fingerprint
        self._stills: WeakKeyDictionary[State, State] = WeakKeyDictionary()

    def save(self, set_list: SetList, tell: Callable[[str], object]) -> None:
        """Save the list. `tell` gets a message about each video that could not be stored."""
        scenes = tuple(replace(each, state=self._storable(each, tell)) for each in set_list.scenes)
        draft = Draft(self.path, fresh=True)
        try:
            with reported(self.path):
                fingerprint = _write(replace(set_list, scenes=scenes), draft.file)
                with _locked(self.path.parent):
                    draft.fresh = not self._is_ours()
                    self.path, self._fingerprint = draft.publish(), fingerprint
        finally:
            draft.discard()

    def _is_ours(self) -> bool:
        try:
            with zipfile.ZipFile(self.path) as zipped:
                return _fingerprint(zipped) == self._fingerprint
        except (OSError, ValueError, NotImplementedError, zipfile.BadZipFile):
            return False

    def _storable(self, scene: Scene, tell: Callable[[str], object]) -> State:
        """A scene's state, with a still picture in place of any video that cannot be copied."""
        state = self._stills.get(scene.state, scene.state)
        for name, given in state.inputs.items():
            if isinstance(given, MovieFrame):
                try:
                    given.movie.keep()
                except InputError as error:
                    still = Frame(given.layout, given.planes, given.seconds)
                    state = self._stills[scene.state] = replace(state, inputs={**state.inputs, name: still})
                    tell(f"{error}, so the scene {scene.name} is saved with only one picture of it")
        return state


def read(path: Path) -> SetList:
    """Read a set list from a file. It has at least one scene.

    A damaged part costs only itself. What has been lost is logged, and is the list's `damage`.
    """
    with open_file(path) as file, archive.damage_reported(path):
        set_list, losses = _best_reading(file, path.name)
    if not losses:
        return set_list
    losses = losses if len(losses) <= 4 else [*losses[:3], "more besides"]
    damage = f"{path} is damaged: {'; '.join(losses)}. The rest opens, and the file is left as it is"
    logging.getLogger("playground").warning("%s", damage)
    return replace(set_list, damage=damage)


def _best_reading(file: BinaryIO, name: str) -> tuple[SetList, list[str]]:
    """Read a set list by its ZIP directory, and if that loses anything, without it. Give the losses too."""
    readings = []
    faults: list[Exception] = []
    for kind in (zipfile.ZipFile, _ScannedZip):
        with _noted(faults), kind(file) as zipped:
            reader = _Reader(zipped, name)
            readings.append((reader.set_list(), reader.losses, kind is _ScannedZip))
            if kind is zipfile.ZipFile and not reader.losses:
                return replace(readings[0][0], fingerprint=_fingerprint(zipped)), []
    if not readings:
        raise faults[0]
    set_list, losses, scanned = min(readings, key=lambda each: (-len(each[0].scenes), len(each[1])))
    return set_list, ["its ZIP directory is garbled or cut off", *losses] if scanned else losses


@contextmanager
def _noted(faults: list[Exception]) -> Iterator[None]:
    """Add an error to `faults` and carry on, unless this machine is at fault and not the file."""
    try:
        yield
    except (MemoryError, WriteError):
        raise
    except Exception as error:  # zipfile, zlib and NumPy each fail on bad data in several ways
        faults.append(error)


class _ScannedZip(zipfile.ZipFile):
    """An archive whose members are found by their own headers, from the start of the file up to a bad one."""

    def _RealGetContents(self) -> None:  # zipfile's reader of the directory
        file: Any = self.fp
        start = file.seek(0)
        while len(head := file.read(_LOCAL_HEADER.size)) == _LOCAL_HEADER.size:
            signature, method, checksum, packed, size, *lengths = _LOCAL_HEADER.unpack(head)
            if signature != b"PK\3\4":
                break
            name, extra = map(file.read, lengths)
            if packed == 0xFFFFFFFF and len(extra) >= 20:  # ZIP64
                size, packed = struct.unpack_from("<4xQQ", extra)
            member = zipfile.ZipInfo(name.decode("cp437"))
            member.header_offset, member.compress_type, member.CRC = start, method, checksum
            member.compress_size, member.file_size = packed, size
            self.filelist.append(member)
            self.NameToInfo[member.filename] = member
            start = file.seek(min(file.tell() + packed, file.seek(0, io.SEEK_END)))


class _Reader:
    """Reads what can be read of a set list, and keeps a list of the `losses`, in words."""

    def __init__(self, zipped: zipfile.ZipFile, name: str) -> None:
        self._zipped, self._videos = zipped, EmbeddedVideoReader(partial(_unpacked, zipped), name)
        self.losses: list[str] = []

    def set_list(self) -> SetList:
        saved, scenes = self._contents(), []
        faults: list[Exception] = []
        for index, each in enumerate(saved.scenes):
            called = f"scene {index + 1} ({each.name})"
            with _noted(faults):
                scenes.append(self._scene(f"{index}/", called, each))
                continue
            self.losses.append(f"{called} cannot be read ({str(faults[-1]) or 'it is cut off'})")
        if not scenes:
            raise faults[0] if faults else InputError("it has no scenes")
        song = None if saved.song is None else self._song(saved.song)
        return SetList(tuple(scenes), saved.notes, song=song, master_control=saved.master_control)

    def _song(self, title: str) -> StoredSong | None:
        with _noted([]):
            return StoredSong.read(self._zipped, _SONG, title)
        self.losses.append(f"it has lost its song, {title}")
        return None

    def _contents(self) -> _Saved:
        names = self._zipped.namelist()
        if "set.json" not in names:
            raise InputError("it is not a set list")
        try:
            return archive.read_json(self._zipped, "set.json", _Saved, FORMAT)
        except _DAMAGE:
            self.losses.append("it has lost its scenes' names and timings, and its MIDI notes")
        count = sum(f"{index}/state.json" in names for index in range(MAX_SCENES))
        scenes = [
            _SavedScene(f"Scene {n + 1}", Scene.fade, Scene.trigger, Scene.length) for n in range(count)
        ]
        return _Saved(FORMAT, scenes, song="song" if _SONG in names else None)

    def _scene(self, folder: str, called: str, saved: _SavedScene) -> Scene:
        state, thumbnail = archive.read_state(self._zipped, folder, self._videos), b""
        places = archive.read_json(self._zipped, f"{folder}state.json", _Videos).videos.values()
        if any(map(self._videos.is_lost, places)):
            self.losses.append(f"{called} has lost its video, and keeps one picture of it")
        try:
            with self._zipped.open(f"{folder}thumbnail.rgb") as file:
                if len(found := file.read(_THUMBNAIL_BYTES + 1)) not in (0, _THUMBNAIL_BYTES):
                    raise zipfile.BadZipFile
            thumbnail = found
        except _DAMAGE:
            self.losses.append(f"{called} has lost its thumbnail")
        return Scene(saved.name, state, saved.fade, saved.trigger, saved.length, thumbnail)


def _unpacked(zipped: zipfile.ZipFile, name: str) -> BinaryIO:
    """Copy a video out of a set list, whose own file is replaced at every edit."""
    with ExitStack() as on_failure, reported(cache_folder()):
        copy = on_failure.enter_context(scratch_file())
        try:
            if zipped.getinfo(name).compress_type != zipfile.ZIP_STORED:  # it could unpack to any size
                raise zipfile.BadZipFile
            with zipped.open(name) as member:
                shutil.copyfileobj(member, copy)
        except _DAMAGE:
            raise InputError(f"its {name} is damaged") from None
        copy.flush()
        on_failure.pop_all()
    return copy
