"""The drafts of unsaved looks, as the window holds them."""

from functools import partial
from pathlib import Path

from playground.formats import drafts
from playground.formats.drafts import EditorDraft
from playground.workspace.jobs import JobQueues


class DraftStore:
    """The editor's drafts, in memory and, a moment later, on disk."""

    def __init__(self, jobs: JobQueues) -> None:
        self._queue = jobs.writer
        self._drafts: dict[Path, EditorDraft] = {}
        jobs.loader.run(drafts.load_all, self._drafts.update)

    def __getitem__(self, path: Path) -> EditorDraft:
        return self._drafts[path]

    def newest_first(self, file: str | None = None) -> list[Path]:
        """The paths of one preset's drafts, or of all."""
        name = file and drafts.stored_name(file)
        paths = [path for path, draft in self._drafts.items() if name in (None, draft.file)]
        return sorted(paths, key=lambda path: self._drafts[path].written)[::-1]

    def holding(self, file: str, text: str) -> list[Path]:
        """The paths of a preset's drafts that have this very text."""
        return [path for path in self.newest_first(file) if self._drafts[path].text == text]

    def put(self, path: Path, draft: EditorDraft) -> None:
        self._drafts[path] = draft
        self._queue.run(partial(self._write, path, draft))

    def remove(self, path: Path) -> None:
        del self._drafts[path]
        self._queue.run(partial(self._write, path, None))

    def _write(self, path: Path, draft: EditorDraft | None) -> None:
        if self._drafts.get(path) is draft:  # or more has been typed since
            drafts.write(path, draft)
