"""P: saves the main view as a PNG, on another thread."""

from concurrent.futures import Future
from pathlib import Path

from playground.export.saving import Saver
from playground.ui import icons
from playground.ui.actions import Action
from playground.ui.feature import Desk, Feature


class Snapshot(Feature):
    def __init__(self, desk: Desk) -> None:
        super().__init__(desk)
        self.saver = Saver(desk.out_dir, desk.output_shape)
        self._pending: list[Future[Path]] = []

    def actions(self) -> list[Action]:
        return [
            Action(
                "Save a frame", lambda: self.announce(self.saver.save(self.engine)), "P", "File", icons.CAMERA
            )
        ]

    def announce(self, saving: Future[Path]) -> None:
        """Tells the user where a file went, or why it did not, once that is known."""
        self._pending.append(saving)

    def tick(self, seconds: float) -> None:
        while self._pending and self._pending[0].done():
            with self.desk.notices.guard():
                self.desk.notices.saved(self._pending.pop(0).result())

    def close(self) -> None:
        self.saver.close()
        self.tick(0)
