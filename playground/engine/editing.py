"""Editing the running preset: a draft that takes over when it is good, and the file that it came from."""

import unicodedata
from contextlib import suppress
from pathlib import Path

import tomlkit

from playground.engine import commands
from playground.engine.engine import Engine
from playground.errors import PlaygroundError
from playground.files import presets
from playground.language.reader import read_preset


class Editing:
    """`poll` it a few times a second."""

    def __init__(self, engine: Engine) -> None:
        self._engine = engine
        self.text = ""  # the draft, good or bad
        self.problem: PlaygroundError | None = None
        self.path: Path | None = None  # the file that is watched
        self._file = self._running = self._original = ""
        self._set_aside: dict[str, str] = {}  # by file, the drafts that something else replaced
        self._read = self._seen = self._stamp()
        self.follow()

    @property
    def edited(self) -> bool:
        return self.text != self._original

    @property
    def earlier_draft(self) -> str | None:
        draft = self._set_aside.get(self._file)
        return None if draft == self.text else draft

    def edit(self, text: str) -> None:
        """Good text takes over, with the fields and the moved sliders kept. Bad text only sets `problem`."""
        self.text, self.problem = text, None
        try:
            if read_preset(text, self._file).text != self._engine.preset.text:
                self._load(text, self._file)
        except PlaygroundError as error:
            self.problem = error

    def revert(self) -> None:
        self._keep_draft()
        self.edit(self._original)

    def save_as(self, title: str) -> Path:
        """Adds the draft to the user's presets, sliders as they stand, and carries on from that file."""
        self.edit(self.text)
        if self.problem:
            raise self.problem
        document = tomlkit.parse(self._engine.preset.text)
        document["title"] = title
        for name, value in self._moved().items():
            options, table = self._engine.preset.params[name].options, document["params"]
            key = next(key for key in table if unicodedata.normalize("NFKC", key) == name)
            holder, key = (table[key], "value") if isinstance(table[key], dict) else (table, key)
            holder[key] = options[int(value)] if options else value
        entry = presets.save(title, tomlkit.dumps(document))
        self._load(entry.text, entry.path.name)
        self._original = self.text
        self._adopt()
        return entry.path

    def follow(self) -> None:
        """Takes up the engine's preset, if something else has changed it."""
        if (self._engine.settings.file, self._engine.preset.text) != (self._file, self._running):
            self._adopt()

    def poll(self) -> bool:
        """Takes up the watched file once a change to it has settled, and says whether it did."""
        self.follow()
        before, self._seen = self._seen, self._stamp()
        if self.path is None or self._seen in (None, self._read) or self._seen != before:
            return False
        self._read = self._seen
        text = presets.read(self.path)
        self._keep_draft()
        self._original = text
        self.edit(text)
        return True

    def _load(self, text: str, file: str) -> None:
        old, new = self._engine.preset.params, read_preset(text, file).params
        kept = {
            name: value
            for name, value in self._moved().items()
            if name in new and (new[name].value, new[name].options) == (old[name].value, old[name].options)
        }
        self._engine.apply(commands.LoadPreset(text, file, keep_fields=True, params=kept))
        self._running = self._engine.preset.text

    def _moved(self) -> dict[str, float]:
        own = self._engine.preset.params
        return {name: value for name, value in self._engine.params.items() if value != own[name].value}

    def _keep_draft(self) -> None:
        if self.edited:
            self._set_aside[self._file] = self.text

    def _adopt(self) -> None:
        self._keep_draft()
        file, text = self._engine.settings.file, self._engine.preset.text
        path = self._find(file, text)
        if path or file != self._file:  # otherwise this is an earlier edit of the same file, come back
            self.path, self._original = path, text
            self._read = self._seen = self._stamp()
        self._file, self._running, self.text, self.problem = file, text, text, None

    def _find(self, file: str, text: str) -> Path | None:
        """A preset that came out of a saved picture has no file, though it has a file's name."""
        paths = [self._engine.source]
        with suppress(PlaygroundError):
            paths.append(presets.find(self._engine.preset.name).path)
        for path in paths:
            with suppress(PlaygroundError):
                if path and path.name == file and read_preset(presets.read(path), file).text == text:
                    return path
        return None

    def _stamp(self) -> tuple[int, int] | None:
        """None while the file is away, as it is for a moment when some editors save."""
        try:
            status = self.path.stat() if self.path else None
        except OSError:
            return None
        return status and (status.st_mtime_ns, status.st_size)
