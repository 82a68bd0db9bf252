"""The window's end of the two queues to the engine's thread."""

from collections import deque
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from functools import partial
from typing import Any, NamedTuple, get_args

from playground.engine.commands import Command, SetFinish, SetMaster, SetParams, SetSpeed
from playground.engine.engine import Engine
from playground.engine.fading import Surface
from playground.engine.settings import Settings
from playground.errors import PlaygroundError
from playground.workspace.jobs import Failed, Reply, Result, Then
from playground.workspace.messages import (
    Pause,
    Picture,
    Read,
    Request,
    ShowPictures,
    Snapshot,
    TakeSteps,
    Task,
)
from playground.workspace.thread import EngineThread

Adjustment = SetParams | SetFinish | SetSpeed | SetMaster


class _Pending(NamedTuple):
    request: Request
    then: Then[Any]
    failed: Failed
    blocking: bool


class EngineRemote:
    """Controls an engine on its own thread, and never waits. A frame is `poll`, requests, `flush`.

    `snapshot` is what the engine last said. `settings` and `paused` are what it will say once the requests
    so far have taken effect, so that controls answer at once, and one key can build on the one before.

    Each request may name what to do with its result (`then`), and with a fault that the user can put right
    (`failed`). `poll` gives those calls back, on the window's thread; a fault with no taker is raised there.
    """

    def __init__(self, engine: Engine) -> None:
        """Take the engine over. From the first `flush` until `close`, no other thread may touch it."""
        self.snapshot = Snapshot.of(engine)
        self.settings, self.paused = engine.settings, False
        self.on_change: Callable[[Command, Settings], object] = lambda *_: None  # before it is queued
        self.on_answer: Callable[[Request, bool], object] = lambda *_: None  # with whether it was refused
        self._unsent: list[Request] = []
        self._pending: deque[_Pending] = deque()
        self._show: ShowPictures | None = None
        self._adjustments: list[Adjustment] = []  # that have had no reply
        self._thread = EngineThread(engine)

    def send(self, command: Command, then: Callable[[], object] | None = None, failed: Failed = None) -> None:
        """Queue a command. One that is wrong on its face is refused at once, with an `InputError`."""
        self._expect(command)
        self._request(command, then and (lambda _: then()), failed)

    def adjust(self, command: Adjustment) -> None:
        """Queue a value from a drag or a held key. Those that come while one is unanswered are merged."""
        self._expect(command)
        if self._ends_in_adjustment() and type(last := self._adjustments[-1]) is type(command):
            del self._unsent[-1], self._pending[-1], self._adjustments[-1]
            if isinstance(last, SetParams | SetFinish) and isinstance(command, SetParams | SetFinish):
                merged: Any = {**last.values, **command.values}
                command = type(command)(merged)
        self._adjustments.append(command)
        self._request(command)

    def _expect(self, command: Command) -> None:
        after = self.settings.after(command)
        self.on_change(command, after)
        self.settings = after

    def _ends_in_adjustment(self) -> bool:
        return bool(self._unsent and self._adjustments) and self._unsent[-1] is self._adjustments[-1]

    def pause(self, paused: bool = True) -> None:
        self.paused = paused
        self._request(Pause(paused))

    def step(self, count: int = 1) -> None:
        """Take steps, paused or not."""
        self._request(TakeSteps(count))

    def show(self, pictures: Sequence[Picture], *, on_host: bool, projector: Surface | None = None) -> None:
        """Ask for views of `settings.preset`. Snapshots carry their pixels, in this order, once ready."""
        show = ShowPictures(tuple(pictures), self.settings.preset.text, on_host, projector)
        if show != self._show:
            self._show = show
            self._request(show)

    def is_waiting_for(self, kind: Any = object) -> bool:
        """Whether a request of this type has had no reply yet. What repeats can use it not to pile up."""
        return any(isinstance(pending.request, kind) for pending in self._pending)

    @property
    def is_blocked(self) -> bool:
        """Whether a request is unanswered whose outcome cannot be foreseen, so that keys must wait."""
        return any(pending.blocking for pending in self._pending)

    def flush(self) -> None:
        held = len(self._unsent) == 1 and len(self._adjustments) > 1 and self._ends_in_adjustment()
        frame, self._unsent = ([], self._unsent) if held else (self._unsent, [])
        self._thread.requests.put(frame)

    def poll(self) -> Iterator[Callable[[], object]]:
        """Take in the snapshots that have come, and yield the callbacks for their replies.

        It stops at one with a new loop, so that however quickly they follow, each is seen for a frame.
        """
        loop = _loop_of(self.snapshot)
        while _loop_of(self.snapshot) == loop and not self._thread.snapshots.empty():
            before, self.snapshot = self.snapshot, self._thread.snapshots.get()
            answered = [(self._pending.popleft(), reply) for reply in self.snapshot.replies]
            for pending, reply in answered:
                self.on_answer(pending.request, reply.error is not None)
                if self._adjustments and pending.request is self._adjustments[0]:
                    del self._adjustments[0]
            if answered or (before.settings, before.paused) != (self.snapshot.settings, self.snapshot.paused):
                self._foresee()
            yield from (partial(reply.deliver, each.then, each.failed) for each, reply in answered)
            yield from (Reply(error=error).deliver for error in self.snapshot.errors)
        if self._thread.crash:
            raise RuntimeError("the engine's thread has stopped") from self._thread.crash

    def close(self) -> None:
        """Wait for the requests that are left, and end the thread. The engine is then free."""
        self._thread.requests.put(self._unsent)
        self._unsent = []
        self._thread.requests.put(None)
        self._thread.join()

    def _request(
        self, request: Request, then: Then[Any] = None, failed: Failed = None, *, blocking: bool = False
    ) -> None:
        self._unsent.append(request)
        self._pending.append(_Pending(request, then, failed, blocking))

    def _foresee(self) -> None:
        self.settings, self.paused = self.snapshot.settings, self.snapshot.paused
        for request, *_ in self._pending:
            if isinstance(request, Pause):
                self.paused = request.paused
            elif isinstance(request, get_args(Command)):
                with suppress(PlaygroundError):  # it built on one that failed, and will be refused too
                    self.settings = self.settings.after(request)


class EngineClient(EngineRemote):
    """A remote that also runs jobs on the engine's thread. Only the workspace's own parts are given one."""

    def read(
        self,
        job: Callable[[Engine], Result],
        then: Then[Result] = None,
        failed: Failed = None,
        *,
        blocking: bool = False,
    ) -> None:
        """Run a job that changes nothing. It is run again once a graph that it needs has been compiled."""
        self._request(Read(job), then, failed, blocking=blocking)

    def call(
        self,
        job: Callable[[Engine], Result],
        then: Then[Result] = None,
        failed: Failed = None,
        *,
        blocking: bool = False,
    ) -> None:
        """Run a job once, between two steps. The picture waits for it, so it should be quick."""
        self._request(Task(job), then, failed, blocking=blocking)


def _loop_of(snapshot: Snapshot) -> object:
    return snapshot.settings.preset, snapshot.settings.choices
