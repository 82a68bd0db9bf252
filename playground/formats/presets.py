"""The preset library on disk: the built-in presets, and the user's own."""

import hashlib
import io
import os
import re
import shutil
import unicodedata
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path, PureWindowsPath
from typing import Any

import numpy as np
import tomlkit

from playground import resources
from playground.core.ir.inputs import Input
from playground.core.language import outline, toml
from playground.core.language.outline import MAX_BYTES, read_outline
from playground.core.language.source import Document, PresetError
from playground.core.reading import read_preset
from playground.errors import InputError, PlaygroundError, suggestion
from playground.files import (
    Draft,
    PathLike,
    WriteError,
    as_path,
    claim,
    make_room,
    numbered,
    read_text,
    reported,
    safe_stem,
)
from playground.formats import inputs
from playground.media import movies
from playground.media.frames import Frame

DEFAULT = "fft"
USER_CATEGORY = "yours"
_TOOLS = "tools"  # the built-in folder of files that hold only functions, for `use`
STARTERS = "starters"  # the built-in folder of the loops that New offers
_CATEGORY_ORDER = ("modes", "showpieces", "effects", "systems", "lessons")


@dataclass(frozen=True)
class Entry:
    """A preset as a list shows it. Its expressions have not been checked."""

    name: str
    path: Path
    category: str  # the folder of a built-in preset, or USER_CATEGORY
    title: str
    about: str = ""
    order: float = 0
    problem: str = ""  # why the file cannot be read, if so

    @property
    def text(self) -> str:
        return read(self.path)


def user_folder() -> Path:
    return resources.data_folder() / "presets"


def bin_folder() -> Path:
    """Where presets go that are deleted or written over."""
    return resources.data_folder() / "bin"


def is_built_in(path: Path) -> bool:
    return path.resolve().is_relative_to(resources.PRESETS.resolve())


def is_users(path: Path) -> bool:
    return path.parent.resolve().is_relative_to(user_folder().resolve())


def read(path: PathLike) -> str:
    """A preset file's text, which then holds those of the presets that it names."""
    return packed(read_own(as_path(path)), as_path(path).name, as_path(path))


def read_own(path: Path) -> str:
    """A preset file's text, just as it is."""
    return read_text(path, "preset", MAX_BYTES)


def packed(text: str, file: str, path: Path | None = None, within: tuple[Path, ...] = ()) -> str:
    """A text with each preset that it names added to its `[files]`, so that it needs nothing else.

    `path` is the text's file, if it has one, and `within` the files whose names led to it.
    """
    try:
        top = toml.loads(text) if len(text) <= MAX_BYTES else {}
    except (ValueError, RecursionError):
        return text  # reading it will say what is wrong, and where
    document, held = Document(file, text), top.get("files", {})
    chain = (*within, path.resolve()) if path else within
    for name, keys in dict(outline.named_presets(top)).items() if isinstance(held, dict) else ():
        if name in held:
            continue
        try:
            text = holding(text, name, _named_text(name, path, chain))
        except PresetError:
            raise
        except InputError as error:
            raise document.error(str(error), document.find(*keys)) from None
    return text


def _named_text(name: str, beside: Path | None, chain: tuple[Path, ...]) -> str:
    """The packed text of a preset that another names. A file lies in or below the other's folder."""
    if not name.lower().endswith(".toml") and PureWindowsPath(name).name == name:
        path = find(name).path
    elif beside:
        path = inputs.within(beside.parent, name, "")
    else:
        raise InputError(f"this preset has no folder to find {name!r} in")
    if path.resolve() in chain:
        cycle = [*chain[chain.index(path.resolve()) :], path]
        raise InputError(f"presets name each other in a cycle: {' → '.join(each.name for each in cycle)}")
    if len(chain) > outline.MAX_DEPTH:
        raise InputError(f"presets may name one another at most {outline.MAX_DEPTH} deep")
    return packed(read_own(path), path.name, path, chain)


def holding(text: str, name: str, held: str) -> str:
    """A preset's text with another's added to its `[files]`."""
    is_plain = "'''" not in held and not held.endswith("'") and held.replace("\n", "").isprintable()
    written = f"'''\n{held}'''" if is_plain else tomlkit.string(held).as_string()
    text = f"{text.rstrip()}\n\n[files.{tomlkit.string(name).as_string()}]\ntext = {written}\n"
    if len(text.encode(errors="replace")) > MAX_BYTES:
        raise InputError(f"a preset may be at most {MAX_BYTES // 1024} KB, with those that it names")
    return text


def listing() -> list[Entry]:
    """Every preset, by category and then by its `order`. The user's come last."""
    looks = [path for path in _files(resources.PRESETS) if path.parent.name not in (_TOOLS, STARTERS)]
    built_in = [_entry(path, path.parent.name) for path in looks]
    own = [_entry(path, USER_CATEGORY) for path in _files(user_folder())]
    return sorted(built_in, key=_place) + sorted(own, key=_place)


def starters() -> list[Entry]:
    """The short loops to start one's own from. They are in no other list."""
    return sorted((_entry(path, STARTERS) for path in _files(resources.PRESETS / STARTERS)), key=_place)


def find(name: str) -> Entry:
    """Find a preset by name or title, in any letter case. A built-in one comes before the user's."""
    for path in _files(resources.PRESETS):
        if _key(path.stem) == _key(name):  # the usual case, which need not read the whole library
            return _entry(path, path.parent.name)
    entries = listing()
    for label in ("name", "title"):
        for entry in entries:
            if _key(getattr(entry, label)) == _key(name):
                return entry
    hint = suggestion(name, [entry.name for entry in entries]) or "; `playground presets` lists them"
    raise InputError(f"there is no preset or file named {name!r}{hint}")


def origin(text: str, file: str, source: Path | None) -> Path | None:
    """The file that holds this very text: `source`, or one in the library.

    A preset that came out of a saved picture has none, though it has a file's name.
    """
    paths = [source]
    with suppress(PlaygroundError):
        paths.append(find(Path(file).stem).path)
    for path in paths:
        with suppress(PlaygroundError):
            if path and path.name == file and read_outline(read(path), file).document.text == text:
                return path
    return None


def save_input(declared: Input, values: np.ndarray | Frame, folder: Path | None = None) -> str:
    """Store an input's values where the presets in a folder, by default the user's, can name them.

    Files are named by their contents, so presets share them, and none is ever changed.
    """
    content, suffix = _as_file(declared, values)
    content.seek(0)
    digest = hashlib.file_digest(content, "sha256").hexdigest()[:16]
    name = f"inputs/{safe_stem(declared.name)}-{digest}{suffix}"
    with Draft((folder or user_folder()) / name) as draft:
        content.seek(0)
        shutil.copyfileobj(content, draft.file)
    return name


def _as_file(declared: Input, values: np.ndarray | Frame) -> tuple[Any, str]:
    from PIL import Image  # here, as the studio reads the library without it

    from playground.formats import stills

    if isinstance(values, movies.MovieFrame):
        return values.movie.open(), values.movie.keep()
    content, array = io.BytesIO(), movies.as_picture(values) if isinstance(values, Frame) else values
    if declared.kind == "font":
        return io.BytesIO(array.tobytes()), ".ttf"
    if declared.kind == "sprite":
        Image.fromarray(array).save(content, "PNG")
        return content, ".png"
    if declared.kind == "array":
        np.save(content, array, allow_pickle=False)
        return content, ".npy"
    stills.write_png(content, _samples(array))
    return content, ".png"


def _samples(picture: np.ndarray) -> np.ndarray:
    """Quantise a picture to 8 bits where that loses nothing, and otherwise to 16."""
    levels = np.rint(np.clip(picture, 0, 1) * 65535).astype(np.uint16)
    return levels if (levels % 257).any() else (levels // 257).astype(np.uint8)


def save(name: str, text: str) -> Entry:
    """Add a preset to the user's own. A name that is taken gets a number: nothing is overwritten."""
    wanted = user_folder() / f"{safe_stem(name.strip().removesuffix('.toml'))}.toml"
    read_preset(text, wanted.name, inputs.load(text, wanted))
    with Draft(_free_path(wanted), fresh=True) as draft:
        draft.file.write(text.encode())
    return _entry(draft.path, USER_CATEGORY)


def _free_path(wanted: Path, own: Path | None = None) -> Path:
    """The first numbering of a path whose name no preset has, unless that is the one at `own`."""
    others = (path for path in (*_files(resources.PRESETS), *_files(user_folder())) if path != own)
    taken = {_key(path.stem) for path in others}
    return next(path for path in numbered(wanted) if _key(path.stem) not in taken)


def retitled(text: str, title: str) -> str:
    document = tomlkit.parse(text.removesuffix("\n") + "\n")
    document["title"] = title
    return tomlkit.dumps(document)


def rename(path: Path, title: str) -> Entry:
    """Give one of the user's presets another title, and its file a name to match."""
    if (taken := users_namesake(title)) and taken.path != path:
        raise InputError(f"you have a preset named {taken.title} already")
    _refuse_if_named(path)
    read_outline(read(path), path.name)  # so that a broken one is told of in our words
    overwrite(path, retitled(read_own(path), title), keep_old=False)
    new = _free_path(path.with_name(f"{safe_stem(title)}.toml"), path)
    with reported(new):
        path.rename(new)
    return _entry(new, USER_CATEGORY)


def _refuse_if_named(path: Path) -> None:
    """Refuse to take away a preset that another of the user's needs, as a layer or for `use`."""
    own = _entry(path, USER_CATEGORY)
    for other in _files(user_folder()):
        names: set[str] = set()
        with suppress(ValueError, RecursionError, TypeError):  # a broken one needs nothing
            top = toml.loads(read_own(other))
            names = dict(outline.named_presets(top)).keys() - top.get("files", {})
        if {_key(PureWindowsPath(name).stem) for name in names} & {_key(own.name), _key(own.title)}:
            raise InputError(f"{own.title} stays as it is, as your preset {other.name} names it")


def discard(path: Path) -> Path:
    """Move one of the user's presets to the bin, and say where it is."""
    _refuse_if_named(path)
    with reported(path):
        return Path(shutil.move(path, claim(bin_folder() / path.name)))


def put_back(binned: Path, path: Path) -> Path:
    """Take a preset out of the bin. If its name has been taken since, it gets a number."""
    make_room(path := _free_path(path))
    with reported(path):
        return Path(shutil.move(binned, path))


def users_namesake(name: str) -> Entry | None:
    """The user's preset that has this title, or else the file that the name would be given."""
    own = [_entry(path, USER_CATEGORY) for path in _files(user_folder())]
    titled = [each for each in own if _key(each.title) == _key(name)]
    return next(iter(titled + [each for each in own if _key(each.name) == _key(safe_stem(name))]), None)


def overwrite(path: Path, text: str, *, keep_old: bool) -> None:
    """Write over a preset's file, with its line endings and permissions. The old one may go to the bin."""
    whole = packed(text, path.name, path)
    read_preset(whole, path.name, inputs.load(whole, path))
    with reported(path):
        old = path.read_bytes() if path.is_file() else None
        if old is not None and not os.access(path, os.W_OK):
            raise WriteError(f"cannot write {path}: it is read-only")
    if old is not None and keep_old:
        with Draft(bin_folder() / path.name, fresh=True) as copy:
            copy.file.write(old)
    with Draft(path.resolve()) as draft:
        draft.file.write(text.replace("\n", "\r\n" if b"\r\n" in (old or b"") else "\n").encode())
        if old is not None:
            shutil.copymode(path, draft.hidden)


def _files(folder: Path) -> list[Path]:
    return sorted(path for path in folder.rglob("*.[tT][oO][mM][lL]") if not path.name.startswith("."))


def _key(name: str) -> str:
    return re.sub(r"[\s_-]+", "-", unicodedata.normalize("NFKC", name).strip().casefold())


def _place(entry: Entry) -> tuple[int, str, float, str]:
    rank = (*_CATEGORY_ORDER, entry.category).index(entry.category)
    return rank, entry.category, entry.order, _key(entry.name)


def _entry(path: Path, category: str) -> Entry:
    try:
        top = toml.loads(read_own(path))
    except (ValueError, RecursionError) as error:
        return Entry(path.stem, path, category, path.stem, problem=str(error))

    def given(key: str, default: Any, *kinds: type) -> Any:
        return top[key] if type(top.get(key)) in kinds else default

    about = " ".join(given("about", "", str).split())
    return Entry(
        path.stem, path, category, given("title", path.stem, str), about, given("order", 0, int, float)
    )
