"""Stores a state as members of a ZIP archive, JSON and .npy. Saved frames, takes and sets all use this."""

import dataclasses
import itertools
import math
import sys
import threading
import zipfile
import zlib
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, BinaryIO, TypeVar
from weakref import WeakKeyDictionary

import msgspec
import numpy as np

from playground.core.ir.params import checked_shape
from playground.core.ir.types import Precision
from playground.core.reading import read_preset
from playground.errors import InputError, OutOfMemoryError
from playground.files import open_file
from playground.formats import packing
from playground.formats.state import MAX_FADES, MAX_SPEED, Live, Outgoing, State, Stroke
from playground.media import movies
from playground.media.frames import Frame, Layout
from playground.media.movies import MovieFrame, VideoClock

FORMAT = 3
_PACKED = ".packed"  # ends the name of a member that stands in for an .npy
MAX_JSON_BYTES = 32 << 20
_BROWSER_MEMORY = 256 << 20  # bytes that the studio may take, as a browser does not say what is free

Record = TypeVar("Record")
Count = Annotated[int, msgspec.Meta(ge=0, le=2**53)]


VIDEOS = "videos/"


class VideoPlace(msgspec.Struct, frozen=True):
    """A frame of a video that is embedded in a take or a set list."""

    media: str
    number: Annotated[int, msgspec.Meta(ge=0)]
    clock: VideoClock | None
    own: bool


class EmbeddedVideoWriter:
    """Names the videos of one file, from any thread. `store` gets each one's name and opener, once."""

    def __init__(self, store: Callable[[str, Callable[[], BinaryIO]], object]) -> None:
        self._store, self._lock, self._numbers = store, threading.Lock(), itertools.count()
        self._names: WeakKeyDictionary[Movie, str] = WeakKeyDictionary()

    def place(self, frame: MovieFrame) -> VideoPlace:
        with self._lock:
            if frame.movie not in self._names:
                self._names[frame.movie] = f"{VIDEOS}{next(self._numbers)}"
                self._store(self._names[frame.movie], frame.movie.open)
            return VideoPlace(self._names[frame.movie], frame.number, frame.clock, frame.own)


class EmbeddedVideoReader:
    """Opens the videos of one file, each once, from any thread.

    One that is missing or damaged is lost, and a state then keeps only its picture of the moment. For such a
    video, `open_media` raises `InputError`.
    """

    def __init__(self, open_media: Callable[[str], BinaryIO], within: str) -> None:
        self._open_media, self._within = open_media, within
        self._movies: dict[str, Movie | None] = {}
        self._lock = threading.Lock()

    def movie(self, media: str) -> "Movie | None":
        with self._lock:
            if media not in self._movies:
                try:
                    self._movies[media] = movies.read(self._open_media(media), f"a video from {self._within}")
                except InputError:
                    self._movies[media] = None
            return self._movies[media]

    def is_lost(self, place: VideoPlace) -> bool:
        return not self.movie(place.media)

    def frame(self, place: VideoPlace) -> MovieFrame:
        if (clock := place.clock) and not (math.isfinite(clock.seconds) and 1e-9 < clock.speed < math.inf):
            raise ValueError("a video's clock makes no sense")
        if not (movie := self.movie(place.media)):
            raise ValueError(f"its {place.media} cannot be played")
        return MovieFrame(movie, place.number, clock, place.own)


class _Versioned(msgspec.Struct):
    format: Annotated[int, msgspec.Meta(ge=1)]


class _Live(msgspec.Struct):
    signals: dict[str, float]
    spectrum: bytes
    blackout: bool
    # Its steps, pace and steps done. The old loop's state is in outgoing/.
    fade: tuple[Count, Annotated[float, msgspec.Meta(gt=0, le=MAX_SPEED)], Count] | None
    master: Annotated[float, msgspec.Meta(ge=0, le=1)] = 1.0
    cueing: bool = False


class _Saved(_Versioned):
    """state.json: each attribute of a `State` under its own name, with the limits that a file must keep.

    The keys' order is part of the format. An array is a member of its own, known by its place in a list here.
    """

    preset_file: str
    preset_text: str
    shape: tuple[int, int]
    seed: int
    step: Count
    params: dict[str, float | tuple[float, float, float]]
    fields: list[str]
    pictures: list[str]
    strokes: tuple[Stroke, ...]
    view: str | None
    colors: dict[str, str | tuple[str, ...]]
    speed: float | None = None  # release 1.0.0 wrote neither this nor any inputs
    inputs: list[str] = []
    frames: dict[str, tuple[Layout, float]] = {}  # format 1 has nothing from here on
    finish: dict[str, float] = {}
    bindings: dict[str, str] = {}
    song: Annotated[float, msgspec.Meta(ge=0, le=1e9)] | msgspec.UnsetType = msgspec.UNSET  # if it is 0
    dtype: Precision | msgspec.UnsetType = msgspec.UNSET  # if it is the preset's
    live: _Live | None = None
    videos: dict[str, VideoPlace] = {}  # how those `frames` go on, where the file holds their videos


def write_json(archive: zipfile.ZipFile, member: str, record: object) -> None:
    archive.writestr(
        zipfile.ZipInfo(member), msgspec.json.encode(record, enc_hook=plain), zipfile.ZIP_DEFLATED
    )


def plain(value: Any) -> Any:
    """Convert a NumPy number, or a mapping of any class, to what JSON can hold."""
    return dict(value) if isinstance(value, Mapping) else value.item()


def write_array(archive: zipfile.ZipFile, member: str, values: Any) -> None:
    array = np.asarray(values, order="C")
    info = zipfile.ZipInfo(member)
    # Deflating a busy field is slow and saves a tenth; a sparse one shrinks to almost nothing.
    lines = np.atleast_1d(array)
    sample = lines[:: max(1, len(lines) // 8)].tobytes()
    if len(zlib.compress(sample, 1)) < len(sample) / 2:
        info.compress_type = zipfile.ZIP_DEFLATED
    with archive.open(info, "w", force_zip64=True) as file:
        np.lib.format.write_array(file, array, version=(1, 0), allow_pickle=False)


def _write_packed(archive: zipfile.ZipFile, member: str, array: np.ndarray) -> None:
    with archive.open(zipfile.ZipInfo(member + _PACKED), "w", force_zip64=True) as file:
        np.lib.format.write_array_header_1_0(file, np.lib.format.header_data_from_array_1_0(array))
        packing.write(file, array)


def described(state: State) -> bytes:
    """A state without its arrays, as the JSON of format 2. It identifies sweeps, so it must not change."""
    return msgspec.json.encode(_saved(state, 2), enc_hook=plain)


def stored_name(file: str) -> str:
    """A file's name as valid Unicode, which on disk it need not be."""
    return file.encode(errors="replace").decode()


def _saved(state: State, version: int = FORMAT) -> _Saved:
    assert state.shape is not None and state.seed is not None
    frames, live = _frames(state), state.live
    fade = (old.steps, old.pace, old.done) if live and (old := live.outgoing) else None
    stored: dict[str, Any] = _attributes(state) | {
        "preset_file": stored_name(state.preset_file),
        "fields": list(state.fields),
        "pictures": list(state.pictures),
        "inputs": [name for name in state.inputs if name not in frames],
        "frames": {name: (each.layout, each.seconds) for name, each in frames.items()},
        "song": state.song or msgspec.UNSET,
        "dtype": state.dtype or msgspec.UNSET,
        "live": live
        and _Live(dict(live.signals), live.spectrum, live.blackout, fade, live.master, live.cueing),
    }
    return _Saved(version, **stored)


def _attributes(record: State | _Saved) -> dict[str, Any]:
    """The values that a `State` and its stored form share, by name."""
    return {each.name: getattr(record, each.name) for each in dataclasses.fields(State)}


def _frames(state: State) -> dict[str, Frame]:
    return {name: each for name, each in state.inputs.items() if isinstance(each, Frame)}


def write_state(
    archive: zipfile.ZipFile,
    state: State,
    folder: str = "",
    *,
    packed: bool = False,
    videos: EmbeddedVideoWriter | None = None,
    fields: bool = True,
) -> None:
    """Write a state's members. Packing takes longer, and makes a smaller file.

    With no `videos`, a video leaves only its picture. Without `fields`, they are named but not written.
    """
    assert state.shape
    frames = _frames(state)
    whole = {name for name in frames if state.preset.inputs[name].kind == "sprite"}  # as a layer shows it
    fitted = {
        name: each if name in whole else movies.fitted(each, state.shape) for name, each in frames.items()
    }
    saved = _saved(dataclasses.replace(state, inputs={**state.inputs, **fitted}))
    for name, each in frames.items():
        if videos and isinstance(each, MovieFrame):
            saved.videos[name] = videos.place(each)
    write_json(archive, f"{folder}state.json", saved)
    kinds: dict[str, Iterable[Any]] = {
        "fields": state.fields.values() if fields else (),
        "pictures": state.pictures.values(),
        "inputs": [state.inputs[name] for name in saved.inputs],
        **{f"frames/{index}": each.planes for index, each in enumerate(fitted.values())},
    }
    for kind, arrays in kinds.items():
        for index, values in enumerate(arrays):
            array = np.asarray(values, order="C")
            write = _write_packed if packed and packing.suits(array.shape, array.dtype) else write_array
            write(archive, f"{folder}{kind}/{index}.npy", array)
    if state.live and state.live.outgoing:
        write_state(archive, state.live.outgoing.state, f"{folder}outgoing/", packed=packed, videos=videos)


@contextmanager
def damage_reported(path: Path) -> Iterator[None]:
    """Turn whatever goes wrong in reading a file into one message that names it."""
    try:
        yield
    except InputError as error:
        raise InputError(f"{path}: {error}") from None
    except MemoryError:
        raise OutOfMemoryError(f"{path}: its fields are too large for this machine's free memory") from None
    except Exception as error:  # zipfile, zlib and NumPy each fail on bad data in several ways
        raise InputError(f"{path} is damaged ({error})") from None


@contextmanager
def open_zip(path: Path) -> Iterator[zipfile.ZipFile]:
    """Open a ZIP archive for reading. Whatever goes wrong inside the block is reported as its damage."""
    with open_file(path) as file, damage_reported(path), zipfile.ZipFile(file) as zipped:
        yield zipped


def read_json(archive: zipfile.ZipFile, member: str, kind: type[Record], newest: int | None = None) -> Record:
    with archive.open(member) as file:
        data = file.read(MAX_JSON_BYTES + 1)
    if len(data) > MAX_JSON_BYTES:
        raise InputError(f"its {member} is over the limit of {MAX_JSON_BYTES >> 20} MB")
    return decode_json(data, kind, newest)


def decode_json(data: bytes | str, kind: type[Record], newest: int | None) -> Record:
    """Decode a record. With `newest`, a later format is refused first, as it may differ in any other way."""
    if newest is not None and (version := msgspec.json.decode(data, type=_Versioned).format) > newest:
        raise InputError(f"it has format {version}, from a newer release; this one reads format {newest}")
    return msgspec.json.decode(data, type=kind)


def read_state(
    archive: zipfile.ZipFile,
    folder: str = "",
    videos: EmbeddedVideoReader | None = None,
    *,
    whole: bool = True,
) -> State:
    """Read a state's members. With `whole` off, fields may be missing, and then start afresh."""
    saved = read_json(archive, f"{folder}state.json", _Saved, FORMAT)
    return _state(archive, saved, folder, videos, whole=whole)


def read_npz_state(npz: zipfile.ZipFile, rest: zipfile.ZipFile | bytes) -> State:
    """Read a state whose fields are in an .npz. The rest is in another archive, or is JSON alone."""
    if isinstance(rest, bytes):
        return _state(npz, decode_json(rest, _Saved, FORMAT), npz=npz)
    return _state(rest, read_json(rest, "state.json", _Saved, FORMAT), npz=npz)


def _state(
    archive: zipfile.ZipFile,
    saved: _Saved,
    folder: str = "",
    videos: EmbeddedVideoReader | None = None,
    npz: zipfile.ZipFile | None = None,
    *,
    whole: bool = True,
) -> State:
    shape = checked_shape(saved.shape)
    inputs: dict[str, Any] = {
        name: _read_array(archive, f"{folder}inputs/{index}.npy", allow_bytes=True)
        for index, name in enumerate(saved.inputs)
    }
    for index, (name, (layout, seconds)) in enumerate(saved.frames.items()):
        planes = [
            _read_array(archive, f"{folder}frames/{index}/{plane}.npy", [size], np.dtype(np.uint8))
            for plane, size in enumerate(layout.plane_shapes())
        ]
        inputs[name] = Frame(layout, planes, seconds)
        if videos and (place := saved.videos.get(name)) and not videos.is_lost(place):
            inputs[name] = videos.frame(place)
    preset = read_preset(saved.preset_text, saved.preset_file, inputs)
    missing = whole and preset.fields.keys() - saved.fields
    if missing or not {*saved.fields, *saved.pictures} <= preset.fields.keys():
        raise ValueError("its fields are not those of its preset")
    if not all(stroke.radius > 0 for stroke in saved.strokes):
        raise ValueError("a stroke has no width")
    precision = saved.dtype or preset.dtype
    if sum(field.nbytes(shape, precision) for field in preset.fields.values()) > _free_memory():
        raise MemoryError
    fields = {
        name: _read_array(
            npz or archive,
            f"{name}.npy" if npz else f"{folder}fields/{index}.npy",
            [preset.fields[name].shape(shape)],
            preset.fields[name].dtype(precision),
        )
        for index, name in enumerate(saved.fields)
    }
    pictures = {
        name: _read_array(archive, f"{folder}pictures/{index}.npy", [shape, (*shape, 3)], np.dtype("<f4"))
        for index, name in enumerate(saved.pictures)
    }
    live = _live(archive, saved.live, folder, videos) if saved.live else None
    read: dict[str, Any] = {
        "shape": shape,
        "fields": fields,
        "pictures": pictures,
        "inputs": inputs,
        "song": saved.song or 0,
        "dtype": saved.dtype or None,
        "live": live,
    }
    return State(**_attributes(saved) | read)


def _free_memory() -> int:
    if sys.platform == "emscripten":
        return _BROWSER_MEMORY
    import psutil

    return psutil.virtual_memory().available


def _live(archive: zipfile.ZipFile, saved: _Live, folder: str, videos: EmbeddedVideoReader | None) -> Live:
    if saved.fade and (saved.fade[2] >= saved.fade[0] or folder.count("outgoing/") >= MAX_FADES):
        raise ValueError("its cross-fade is not one that can be under way")
    outgoing = saved.fade and Outgoing(read_state(archive, f"{folder}outgoing/", videos), *saved.fade)
    return Live(saved.signals, saved.spectrum, saved.blackout, outgoing, saved.master, saved.cueing)


def _read_array(
    archive: zipfile.ZipFile,
    member: str,
    shapes: Sequence[tuple[int, ...]] = (),
    wanted: np.dtype[Any] | None = None,
    *,
    allow_bytes: bool = False,
) -> np.ndarray:
    """Read an array that has one of these shapes. With none given, any that fits in memory will do."""
    packed = member + _PACKED in archive.NameToInfo
    with archive.open(member + _PACKED * packed) as file:
        np.lib.format.read_magic(file)
        shape, by_columns, dtype = np.lib.format.read_array_header_1_0(file)
        if (
            by_columns
            or dtype not in ([wanted] if wanted else ["<f4", "<c8", "<f8", "<c16", *["|u1"] * allow_bytes])
            or (shapes and shape not in shapes)
        ):
            size = f"{shapes[0][1]}x{shapes[0][0]} " if shapes else ""
            raise ValueError(f"{member} is not a {size}array of {wanted or 'float32'}")
        if not 0 < (nbytes := math.prod(shape) * dtype.itemsize) <= _free_memory():
            raise MemoryError
        if packed:
            array = packing.read(file, shape, dtype)
        else:
            array = np.frombuffer(file.read(nbytes), dtype).reshape(shape)
    if not np.isfinite(array).all():
        raise ValueError(f"{member} holds NaN or infinite values")
    return array


if TYPE_CHECKING:
    from playground.media.movies.movie import Movie
