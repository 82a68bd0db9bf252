"""Finds the file that a running preset came from, and notices when it changes. None of it is quick."""

from pathlib import Path

from playground.engine.settings import Settings
from playground.formats import presets


class FileWatch:
    def __init__(self, path: Path) -> None:
        self.path = path
        self._read = self._seen = self._stamp()

    @classmethod
    def find(cls, settings: Settings, source: Path | None) -> "FileWatch | None":
        path = presets.origin(settings.preset.text, settings.file, source)
        if not path:
            return None
        watch = cls(path)  # and it is looked at again, as it may have changed before the watch began
        return watch if presets.origin(settings.preset.text, settings.file, path) else None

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
