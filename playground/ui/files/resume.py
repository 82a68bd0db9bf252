"""Autosaves as the window runs, offers what the last run left, and carries on after a crash."""

import sys
from contextlib import suppress
from dataclasses import replace
from datetime import datetime
from functools import partial
from pathlib import Path
from typing import Any

from playground import supervisor
from playground.engine import commands
from playground.engine.engine import Engine
from playground.formats import sources
from playground.formats.state import State
from playground.media.movies import MovieFrame
from playground.ui.actions import Action
from playground.ui.feature import Context, Feature
from playground.workspace.autosave import Autosave, AutosaveStatus

_BETWEEN_NOTES = 0.25  # seconds


class Resume(Feature):
    def __init__(self, context: Context) -> None:
        super().__init__(context)
        self._previous: Path | None = None
        self._looking, self._wait = True, 0.0
        self._notes = supervisor.read_notes()
        self._crash: str | None = self._notes.get("crash")
        self.client.call(lambda engine: Autosave(engine).previous, self._offer)

    def is_loading(self) -> bool:
        return self._looking

    def _offer(self, previous: Path | None) -> None:
        self._previous, self._looking = previous, False
        if self._crash:
            self._carry_on(self._notes)
        elif previous:
            when = datetime.fromtimestamp(previous.stat().st_mtime)
            offer = f"{self.key('resume')} resumes your last session, autosaved on {when:%d %b at %H:%M}"
            self.notices.log(f"{offer}: {previous}")
            self.notices.offer(offer)

    def _carry_on(self, notes: dict[str, Any]) -> None:
        """Go back to where the window that crashed was, with the same screens and devices."""
        message = f"{self._crash}, so it has started again on {self.snapshot.backend}"
        self.notices.error(message)
        for feature in self.context.features:
            if note := notes["features"].get(type(feature).__name__):
                with self.notices.guard():
                    feature.recall(note)
        self._previous = notes["autosave"] and Path(notes["autosave"])
        self._resume()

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
        """An autosave has one picture of a video. If that input is playing a video now, it plays on."""
        now = self.settings
        if state.preset_text == now.preset.text:
            videos = {name: each for name, each in now.inputs.items() if isinstance(each, MovieFrame)}
            state = replace(
                state, inputs={**state.inputs, **{k: videos[k] for k in videos.keys() & state.inputs}}
            )
        resumed = f"Resumed at step {state.step:,}"
        self.client.send(commands.Restore(state), partial(self.notices.announce, resumed))
        self.context.switcher.load_tunings()

    def tick(self, seconds: float) -> None:
        self._wait -= seconds
        if self._wait <= 0 and not self._looking:
            self._wait = _BETWEEN_NOTES
            self._write_notes(is_open=True)

    def _write_notes(self, *, is_open: bool) -> None:
        status = self.snapshot.status(AutosaveStatus)
        notes = {
            "open": is_open,
            "backend": self.snapshot.backend,
            "autosave": str(status.path) if status and status.path else self._notes.get("autosave"),
            "features": {
                type(each).__name__: note for each in self.context.features if (note := each.note())
            },
        }
        if notes != self._notes:
            self._notes = notes
            with suppress(OSError):  # a full disk has been reported by the autosave
                supervisor.write_notes(notes)

    def close(self) -> None:
        self._write_notes(is_open=sys.exception() is not None)  # with one on its way out, this is a crash
        self.context.switcher.save_tunings(closing=True)
        self.client.call(_save_last)


def _save_last(engine: Engine) -> None:
    if autosave := engine.observer(Autosave):
        engine.detach(autosave)
        autosave.close()
