"""A state as members of a ZIP archive, JSON and .npy: the form that saved pictures and takes share."""

import itertools
import math
import threading
import zipfile
import zlib
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, BinaryIO, TypeVar
from weakref import WeakKeyDictionary

import msgspec
import numpy as np
import psutil

from playground.core.language.reader import read_preset
from playground.core.language.sizes import checked_shape
from playground.errors import InputError, OutOfMemoryError
from playground.formats import packing
from playground.formats.state import MAX_FADES, MAX_SPEED, Live, Outgoing, State, Stroke
from playground.media import movies
from playground.media.frames import Frame, Layout
from playground.media.movies import MovieFrame, VideoClock

FORMAT = 3
_PACKED = ".packed"  # ends the name of a member that stands in for an .npy
MAX_JSON_BYTES = 32 << 20

Record = TypeVar("Record")
Count = Annotated[int, msgspec.Meta(ge=0, le=2**53)]


VIDEOS = "videos/"


class VideoPlace(msgspec.Struct, frozen=True):
    media: str
    number: Annotated[int, msgspec.Meta(ge=0)]
    clock: VideoClock | None
    own: bool


class EmbeddedVideoWriter:
    """Names the videos of one file, from any thread. `store` is given each when it is first met."""

    def __init__(self, store: Callable[[str, "Movie"], object]) -> None:
        self._store, self._lock, self._numbers = store, threading.Lock(), itertools.count()
        self._names: WeakKeyDictionary[Movie, str] = WeakKeyDictionary()

    def place(self, frame: MovieFrame) -> VideoPlace:
        with self._lock:
            if frame.movie not in self._names:
                self._names[frame.movie] = f"{VIDEOS}{next(self._numbers)}"
                self._store(self._names[frame.movie], frame.movie)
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
                    self._movies[media] = movies.read(self._open_media(media), f"{media} in {self._within}")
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


class _Saved(_Versioned):
    """state.json. Arrays go by their place in these lists, since a name may not suit a ZIP member."""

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
    live: _Live | None = None
    videos: dict[str, VideoPlace] = {}  # how those `frames` go on, where the file holds their videos


def write_json(archive: zipfile.ZipFile, member: str, record: object) -> None:
    archive.writestr(
        zipfile.ZipInfo(member), msgspec.json.encode(record, enc_hook=plain), zipfile.ZIP_DEFLATED
    )


def plain(value: Any) -> Any:
    """A NumPy number, or a mapping of any class, as JSON can hold it."""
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
    """All but a state's arrays, as the JSON of format 2. Sweeps are known by this, so it must not change."""
    return msgspec.json.encode(msgspec.structs.replace(_saved(state), format=2), enc_hook=plain)


def _saved(state: State) -> _Saved:
    assert state.shape is not None and state.seed is not None
    name = state.preset_file.encode(errors="replace").decode()  # a file's name need not be valid Unicode
    frames = {name: (each.layout, each.seconds) for name, each in _frames(state).items()}
    return _Saved(
        FORMAT, name, state.preset_text, state.shape, state.seed, state.step, dict(state.params),
        list(state.fields), list(state.pictures), state.strokes, state.view, dict(state.colors), state.speed,
        list(_still_inputs(state)), frames, dict(state.finish), dict(state.bindings),
        _saved_live(state.live) if state.live else None,
    )  # fmt: skip


def _saved_live(live: Live) -> _Live:
    fade = (old.steps, old.pace, old.done) if (old := live.outgoing) else None
    return _Live(dict(live.signals), live.spectrum, live.blackout, fade)


def _frames(state: State) -> dict[str, Frame]:
    return {name: each for name, each in state.inputs.items() if isinstance(each, Frame)}


def _still_inputs(state: State) -> dict[str, np.ndarray]:
    return {name: each for name, each in state.inputs.items() if not isinstance(each, Frame)}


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
    fitted = {name: movies.fitted(each, state.shape) for name, each in frames.items()}
    state = replace(state, inputs={**state.inputs, **fitted})
    saved = _saved(state)
    for name, each in frames.items():
        if videos and isinstance(each, MovieFrame):
            saved.videos[name] = videos.place(each)
    write_json(archive, f"{folder}state.json", saved)
    kinds: dict[str, Iterable[Any]] = {
        "fields": state.fields.values() if fields else (),
        "pictures": state.pictures.values(),
        "inputs": _still_inputs(state).values(),
        **{f"frames/{index}": each.planes for index, each in enumerate(_frames(state).values())},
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
    """Turns whatever is wrong with an archive into one message that names the file."""
    try:
        yield
    except InputError as error:
        raise InputError(f"{path}: {error}") from None
    except MemoryError:
        raise OutOfMemoryError(f"{path}: its fields are too large for this machine's free memory") from None
    except Exception as error:  # zipfile, zlib and NumPy each fail on bad data in several ways
        raise InputError(f"{path} is damaged ({error})") from None


def read_json(archive: zipfile.ZipFile, member: str, kind: type[Record], newest: int | None = None) -> Record:
    """With `newest`, the format number is read first: a later format may differ in any other way."""
    with archive.open(member) as file:
        data = file.read(MAX_JSON_BYTES + 1)
    if len(data) > MAX_JSON_BYTES:
        raise InputError(f"its {member} is over the limit of {MAX_JSON_BYTES >> 20} MB")
    return _decoded(data, kind, newest)


def _decoded(data: bytes, kind: type[Record], newest: int | None) -> Record:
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
    """Read a state's members. Unless it must be `whole`, it may leave fields to start afresh."""
    saved = read_json(archive, f"{folder}state.json", _Saved, FORMAT)
    return _state(archive, saved, folder, videos, whole=whole)


def read_npz_state(npz: zipfile.ZipFile, rest: zipfile.ZipFile | bytes) -> State:
    """Read a state whose fields are in an .npz. The rest is in another archive, or is JSON alone."""
    if isinstance(rest, bytes):
        return _state(npz, _decoded(rest, _Saved, FORMAT), npz=npz)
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
        name: _read_array(archive, f"{folder}inputs/{index}.npy") for index, name in enumerate(saved.inputs)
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
    if sum(field.nbytes(shape) for field in preset.fields.values()) > psutil.virtual_memory().available:
        raise MemoryError
    fields = {
        name: _read_array(
            npz or archive,
            f"{name}.npy" if npz else f"{folder}fields/{index}.npy",
            [preset.fields[name].shape(shape)],
            preset.fields[name].dtype,
        )
        for index, name in enumerate(saved.fields)
    }
    pictures = {
        name: _read_array(archive, f"{folder}pictures/{index}.npy", [shape, (*shape, 3)], np.dtype("<f4"))
        for index, name in enumerate(saved.pictures)
    }
    return State(
        saved.preset_text, saved.preset_file, shape, saved.seed, saved.step, saved.params,
        fields, pictures, saved.strokes, saved.view, saved.colors, saved.speed, inputs,
        saved.finish, saved.bindings, _live(archive, saved.live, folder, videos) if saved.live else None,
    )  # fmt: skip


def _live(archive: zipfile.ZipFile, saved: _Live, folder: str, videos: EmbeddedVideoReader | None) -> Live:
    if saved.fade and (saved.fade[2] >= saved.fade[0] or folder.count("outgoing/") >= MAX_FADES):
        raise ValueError("its cross-fade is not one that can be under way")
    outgoing = saved.fade and Outgoing(read_state(archive, f"{folder}outgoing/", videos), *saved.fade)
    return Live(saved.signals, saved.spectrum, saved.blackout, outgoing)


def _read_array(
    archive: zipfile.ZipFile,
    member: str,
    shapes: Sequence[tuple[int, ...]] = (),
    wanted: np.dtype[Any] | None = None,
) -> np.ndarray:
    """Of one of these shapes, or of any that fits in memory."""
    packed = member + _PACKED in archive.NameToInfo
    with archive.open(member + _PACKED * packed) as file:
        np.lib.format.read_magic(file)
        shape, by_columns, dtype = np.lib.format.read_array_header_1_0(file)
        if (
            by_columns
            or dtype not in ([wanted] if wanted else ["<f4", "<c8"])
            or (shapes and shape not in shapes)
        ):
            size = f"{shapes[0][1]}x{shapes[0][0]} " if shapes else ""
            raise ValueError(f"{member} is not a {size}array of {wanted or 'float32'}")
        if not 0 < (nbytes := math.prod(shape) * dtype.itemsize) <= psutil.virtual_memory().available:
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
