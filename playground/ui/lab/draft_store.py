"""The editor's drafts, in memory and, a moment later, on disk."""

from functools import partial
from pathlib import Path

from playground.formats import drafts
from playground.formats.drafts import EditorDraft
from playground.ui.workers import Workers


class DraftStore:
    def __init__(self, workers: Workers) -> None:
        self._writer = workers.writer
        self._drafts: dict[Path, EditorDraft] = {}
        workers.loader.run(drafts.load_all, self._drafts.update)

    def __getitem__(self, path: Path) -> EditorDraft:
        return self._drafts[path]

    def newest_first(self, file: str | None = None) -> list[Path]:
        """Those of one preset, or of all."""
        name = file and drafts.stored_name(file)
        paths = [path for path, draft in self._drafts.items() if name in (None, draft.file)]
        return sorted(paths, key=lambda path: self._drafts[path].written)[::-1]

    def put(self, path: Path, draft: EditorDraft) -> None:
        self._drafts[path] = draft
        self._writer.run(partial(self._write, path, draft))

    def remove(self, path: Path) -> None:
        del self._drafts[path]
        self._writer.run(partial(self._write, path, None))

    def _write(self, path: Path, draft: EditorDraft | None) -> None:
        if self._drafts.get(path) is draft:  # or more has been typed since
            drafts.write(path, draft)
