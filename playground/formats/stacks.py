"""Takes a stack's text apart into its own keys and the presets that it holds, and puts it together again."""

from collections.abc import Mapping
from functools import lru_cache, reduce
from pathlib import Path, PureWindowsPath

import tomlkit

from playground.core.language import toml
from playground.formats import presets


@lru_cache(maxsize=8)  # the editor asks in every frame
def held_texts(text: str) -> Mapping[str, str]:
    """The texts in a preset's `[files]`, by name. There are none if it is not valid TOML."""
    try:
        files = toml.loads(text).get("files")
    except (ValueError, RecursionError):
        return {}
    entries = files.items() if isinstance(files, dict) else ()
    texts = {name: each.get("text") if isinstance(each, dict) else each for name, each in entries}
    return {name: each for name, each in texts.items() if isinstance(each, str)}


def is_stack(text: str) -> bool:
    try:
        return "layers" in toml.loads(text)
    except (ValueError, RecursionError):
        return False


def without_named(text: str, path: Path) -> str:
    """A text for the file at `path`, less the unchanged presets that the file only names."""
    written, read = held_texts(presets.read_own(path)), held_texts(presets.read(path))
    held = held_texts(text)
    kept = {name: each for name, each in held.items() if name in written or each != read.get(name)}
    return text if kept == held else joined(own_text(text).rstrip() + "\n", kept)


def own_text(text: str) -> str:
    """A preset's text without its `[files]`."""
    document = tomlkit.parse(text.removesuffix("\n") + "\n")
    document.pop("files", None)
    return tomlkit.dumps(document)


def joined(own: str, held: Mapping[str, str]) -> str:
    """A preset's own text, with these as its `[files]`."""
    return reduce(lambda text, file: presets.holding(text, *file), held.items(), own)


def packed(text: str, file: str, path: Path | None) -> str:
    """As `presets.packed`, and likewise each held text that has come to name another preset."""
    held = held_texts(text := presets.packed(text, file, path))
    whole = {
        name: presets.packed(each, f"{PureWindowsPath(name).name.removesuffix('.toml')}.toml", path)
        for name, each in held.items()
    }
    return text if whole == held else joined(own_text(text), whole)
