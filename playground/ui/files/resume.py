"""Autosaves as the window runs, and offers what the last run left."""

from datetime import datetime

from playground.engine import commands
from playground.files import sources
from playground.timeline.autosave import Autosave
from playground.ui.actions import Action
from playground.ui.feature import Context, Feature

_OFFERED_FOR = 10  # seconds


class Resume(Feature):
    def __init__(self, context: Context) -> None:
        super().__init__(context)
        self._autosave = Autosave(self.engine)

    def build(self) -> None:
        if previous := self._autosave.previous:
            when = datetime.fromtimestamp(previous.stat().st_mtime)
            offer = f"{self.key('resume')} resumes your last session, autosaved on {when:%d %b at %H:%M}"
            self.notices.log(f"{offer}: {previous}")
            if not self.notices.showing:
                self.notices.toast(offer, _OFFERED_FOR)

    def actions(self) -> list[Action]:
        return [
            Action(
                "resume", "Resume the last session", self._resume, "Ctrl+R", "File",
                enabled=lambda: self._autosave.previous is not None,
            )
        ]  # fmt: skip

    def _resume(self) -> None:
        if self._autosave.previous:
            self.engine.apply(commands.Restore(sources.open_source(self._autosave.previous)))
            self.notices.toast(f"Resumed at step {self.engine.step:,}")

    def tick(self, seconds: float) -> None:
        self._autosave.tick(seconds)

    def close(self) -> None:
        self._autosave.close()
