"""Finds the file that a running preset came from, and notices when it changes. None of it is quick."""

from contextlib import suppress
from pathlib import Path

from playground.engine.settings import Settings
from playground.errors import PlaygroundError
from playground.files import presets
from playground.language.reader import read_preset


class FileWatch:
    def __init__(self, path: Path) -> None:
        self.path = path
        self._read = self._seen = self._stamp()

    @classmethod
    def find(cls, settings: Settings, source: Path | None) -> "FileWatch | None":
        """A preset that came out of a saved picture has no file, though it has a file's name."""
        paths = [source]
        with suppress(PlaygroundError):
            paths.append(presets.find(settings.preset.name).path)
        for path in paths:
            if path and path.name == settings.file:
                watch = cls(path)
                with suppress(PlaygroundError):
                    if read_preset(presets.read(path), path.name).text == settings.preset.text:
                        return watch
        return None

    def new_text(self) -> str | None:
        """The file's text, once a change to it has settled between two calls."""
        before, self._seen = self._seen, self._stamp()
        if self._seen in (None, self._read) or self._seen != before:
            return None
        self._read = self._seen
        return presets.read(self.path)

    def _stamp(self) -> tuple[int, int] | None:
        """None while the file is away, as it is for a moment when some editors save."""
        try:
            status = self.path.stat()
        except OSError:
            return None
        return status.st_mtime_ns, status.st_size
