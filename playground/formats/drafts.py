"""What was typed in the editor or stacked, and not saved as a preset: one small JSON file for each draft."""

import logging
import secrets
import time
from pathlib import Path

import msgspec

from playground import resources
from playground.errors import InputError
from playground.files import Draft, read_text, reported
from playground.formats import archive, tunings
from playground.formats.archive import stored_name

FORMAT = 1
KEPT = 200


class EditorDraft(msgspec.Struct, frozen=True):
    format: int
    file: str  # the name of the preset's file
    base: str  # the good text that was edited, so that the draft opens even without that file
    text: str
    written: float  # seconds since 1970
    path: str | None = None  # of the preset's file, beside which lie the files that it names

    @classmethod
    def now(cls, file: str, base: str, text: str, path: Path | None = None) -> "EditorDraft":
        place = stored_name(str(path.absolute())) if path else None
        return cls(FORMAT, stored_name(file), base, text, time.time(), place)


def folder() -> Path:
    return resources.data_folder() / "drafts"


def new_path() -> Path:
    """A path for a new draft, which no other window will choose."""
    return folder() / f"{time.strftime('%Y%m%d-%H%M%S')}-{secrets.token_hex(4)}.json"


def write(path: Path, draft: EditorDraft | None) -> None:
    """Write a draft, or for None, delete its files."""
    if draft is None:
        write_tuning(path, None)
        with reported(path):
            path.unlink(missing_ok=True)
        return
    with Draft(path) as hidden:
        hidden.file.write(msgspec.json.encode(draft))


def read(path: Path) -> EditorDraft:
    text = read_text(path, "draft", archive.MAX_JSON_BYTES)
    with archive.damage_reported(path):
        return archive.decode_json(text, EditorDraft, FORMAT)


def write_tuning(path: Path, tuning: tunings.PresetTuning | None) -> None:
    """Keep the sliders, pictures and other settings of a draft's look beside it."""
    tunings.write_to(path.with_suffix(tunings.SUFFIX), tuning)


def read_tuning(path: Path) -> tunings.PresetTuning | None:
    return tunings.read(beside) if (beside := path.with_suffix(tunings.SUFFIX)).exists() else None


def load_all() -> dict[Path, EditorDraft]:
    """Read the newest `KEPT` drafts and delete the rest. An unreadable one gets a warning, and stays."""
    found = {}
    for path in folder().glob("*.json"):
        try:
            found[path] = read(path)
        except InputError as error:
            logging.getLogger("playground").warning("%s", error)
    for path in sorted(found, key=lambda path: found[path].written)[:-KEPT]:
        write(path, None)
        del found[path]
    return found
