"""How each preset was left in the window, kept in the data folder for when the session is resumed."""

import hashlib
import zipfile
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

import msgspec

from playground import resources
from playground.errors import InputError
from playground.files import Draft, reported, safe_stem
from playground.formats import archive
from playground.formats.state import State

FORMAT = 1
SUFFIX = ".tuning"
# The attributes of a state that a user tunes: one entry at a time, or as a whole.
BY_NAME = ("params", "finish", "bindings", "colors", "pictures", "inputs")
WHOLE = ("view", "speed", "strokes")


class PresetTuning(NamedTuple):
    state: State  # with fields only if they were painted into
    replaced: frozenset[str]  # the inputs that the user gave, or took away, in place of the preset's files

    @property
    def changes(self) -> set[tuple[str, str]]:
        """What it changes, each as a kind of setting and any name. Sizes and fields do not count."""
        named = {(kind, name) for kind in BY_NAME for name in getattr(self.state, kind)}
        return named | {(kind, "") for kind in WHOLE if getattr(self.state, kind)}


class _Saved(msgspec.Struct):
    """tuning.json, which lies beside the members of a state."""

    format: int
    replaced: frozenset[str]


def stored() -> list[Path]:
    """Every tuning's file, from the oldest to the newest."""
    return sorted(_folder().glob(f"*{SUFFIX}"), key=lambda path: path.stat().st_mtime_ns)


def write(preset: str, tuning: PresetTuning | None) -> None:
    """Store a preset's tuning in place of its last. None removes it."""
    write_to(_path(preset), tuning)


def write_to(path: Path, tuning: PresetTuning | None) -> None:
    if tuning is None:
        with reported(path):
            path.unlink(missing_ok=True)
        return
    with Draft(path) as draft, zipfile.ZipFile(draft.file, "w") as zipped:
        archive.write_json(zipped, "tuning.json", _Saved(FORMAT, tuning.replaced))
        archive.write_state(zipped, tuning.state, packed=True)


def read(path: Path) -> PresetTuning:
    with archive.open_zip(path) as zipped:
        saved = archive.read_json(zipped, "tuning.json", _Saved, FORMAT)
        return PresetTuning(archive.read_state(zipped, whole=False), saved.replaced)


def find(preset: str) -> PresetTuning | None:
    """A preset's stored tuning, if it has one that can be read."""
    with suppress(InputError):
        return read(_path(preset))
    return None


def _path(preset: str) -> Path:
    digest = hashlib.sha256(preset.encode(errors="surrogatepass")).hexdigest()
    return _folder() / f"{safe_stem(preset)}-{digest[:8]}{SUFFIX}"


def _folder() -> Path:
    return resources.data_folder() / "tunings"
