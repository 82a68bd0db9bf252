"""Autosaves as the window runs, and offers what the last run left."""

from datetime import datetime
from functools import partial
from pathlib import Path

from playground.engine import commands
from playground.engine.engine import Engine
from playground.files import sources
from playground.files.state import State
from playground.timeline.autosave import Autosave
from playground.ui.actions import Action
from playground.ui.feature import Context, Feature


class Resume(Feature):
    def __init__(self, context: Context) -> None:
        super().__init__(context)
        self._previous: Path | None = None
        self._looking = True
        self.client.call(lambda engine: Autosave(engine).previous, self._offer)

    def is_loading(self) -> bool:
        return self._looking

    def _offer(self, previous: Path | None) -> None:
        self._previous, self._looking = previous, False
        if previous:
            when = datetime.fromtimestamp(previous.stat().st_mtime)
            offer = f"{self.key('resume')} resumes your last session, autosaved on {when:%d %b at %H:%M}"
            self.notices.log(f"{offer}: {previous}")
            self.notices.offer(offer)

    def actions(self) -> list[Action]:
        return [
            Action(
                "resume", "Resume the last session", self._resume, "Ctrl+R", "File",
                enabled=lambda: self._previous is not None, divides=True,
            )
        ]  # fmt: skip

    def _resume(self) -> None:
        if self._previous:
            self.workers.loader.run(partial(sources.open_source, self._previous), self._restore)

    def _restore(self, state: State) -> None:
        self.client.send(
            commands.Restore(state), partial(self.notices.toast, f"Resumed at step {state.step:,}")
        )

    def close(self) -> None:
        self.client.call(_save_last)


def _save_last(engine: Engine) -> None:
    if autosave := engine.observer(Autosave):
        engine.observers.remove(autosave)
        autosave.close()
