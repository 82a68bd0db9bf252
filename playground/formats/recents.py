"""The files that were opened last: one small JSON file in the data folder, which is never missed."""

from contextlib import suppress
from pathlib import Path

import msgspec

from playground import resources
from playground.errors import InputError
from playground.files import Draft, read_text
from playground.formats import archive

FORMAT = 1
KEPT = 40
_MAX_BYTES = 1 << 20


class _Saved(msgspec.Struct):
    format: int
    files: list[str]  # absolute paths, the latest first


def place() -> Path:
    return resources.data_folder() / "recent.json"


def read(path: Path) -> list[Path]:
    """Read the paths, the latest first. A list that is missing, damaged or from a later release has none."""
    with suppress(InputError), archive.damage_reported(path):
        saved = archive.decode_json(read_text(path, "list of recent files", _MAX_BYTES), _Saved, FORMAT)
        return [Path(each) for each in saved.files[:KEPT]]
    return []


def add(path: Path, opened: Path) -> None:
    """Put a file first in the list. It is read afresh, as another window may have added to it."""
    names = dict.fromkeys(str(each) for each in (opened.resolve(), *read(path)))
    files = [name for name in names if name == archive.stored_name(name)]  # JSON holds only Unicode
    with Draft(path) as draft:
        draft.file.write(msgspec.json.encode(_Saved(FORMAT, files[:KEPT])))
