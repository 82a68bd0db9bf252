"""Compiles the loops that a take or a set will need ahead of time, so that they come from the cache."""

from collections.abc import Iterable, Iterator
from concurrent.futures import Future

from playground.engine import commands
from playground.engine.session import SessionBuilder
from playground.engine.settings import Settings
from playground.media.frames import Frame
from playground.worker import Worker


class Lookahead:
    """Builds one loop at a time on its own thread, and only while it is ticked."""

    def __init__(self, settings: Settings, coming: Iterable[commands.Command], backend: str) -> None:
        self._loops, self._backend = _new_loops(settings, coming), backend
        self._thread = Worker("lookahead")
        self._job: Future[None] | None = None
        self.done = False

    def tick(self) -> None:
        """Start on the next loop, if idle. A fault is ignored here, as playing meets and reports it."""
        if not self.done and (not self._job or self._job.done()):
            self._job = self._thread.submit(self._build_next)

    def close(self) -> None:
        self._thread.cancel(wait=False)

    def _build_next(self) -> None:
        if settings := next(self._loops, None):
            builder = SessionBuilder(None, commands.Restore(settings.state()), self._backend)
            builder.build()
            builder.backend.prepare(settings.lowered([settings.view().pixels]))
        else:
            self.done = True


def _new_loops(settings: Settings, coming: Iterable[commands.Command]) -> Iterator[Settings]:
    """The settings, among those that the commands lead to, that each need another loop compiled."""
    seen = {_loop_key(settings)}
    for command in coming:
        if isinstance(command, commands.SetSignals):  # most of a take, and no part of any loop
            continue
        settings = settings.after(command)
        if (key := _loop_key(settings)) not in seen:
            seen.add(key)
            yield settings


def _loop_key(settings: Settings) -> object:
    masked = frozenset(stroke.field for stroke in settings.strokes)
    layouts = frozenset(each.layout for each in settings.inputs.values() if isinstance(each, Frame))
    return settings.variant, masked, layouts
