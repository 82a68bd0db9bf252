"""The window's end of the two queues."""

from collections import deque
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from functools import partial
from typing import Any, NamedTuple, TypeVar, get_args

from playground.engine.commands import Command, SetFinish, SetParams, SetSpeed
from playground.engine.engine import Engine
from playground.errors import PlaygroundError, explained
from playground.workspace.messages import (
    Pause,
    Picture,
    Read,
    Reply,
    Request,
    ShowPictures,
    Snapshot,
    Step,
    Task,
)
from playground.workspace.thread import EngineThread

Adjustment = SetParams | SetFinish | SetSpeed
Result = TypeVar("Result")
Failed = Callable[[PlaygroundError], object] | None


class _Pending(NamedTuple):
    request: Request
    then: Callable[[Any], object] | None
    failed: Failed


class EngineClient:
    """Never waits. Call `poll` at the start of each frame and `flush` at its end.

    `snapshot` is what the engine last said. `settings` and `paused` are what it will say once the requests
    so far have taken effect, so that controls answer at once, and one key can build on the one before.

    Each request may name what to do with its result (`then`), and with a fault that the user can put right
    (`failed`). `poll` gives those calls back, on the window's thread; a fault with no taker is raised there.
    """

    def __init__(self, engine: Engine) -> None:
        """From now until `close`, nothing else may touch the engine."""
        self.snapshot = Snapshot.of(engine)
        self.settings, self.paused = engine.settings, False
        self._unsent: list[Request] = []
        self._pending: deque[_Pending] = deque()
        self._show: ShowPictures | None = None
        self._adjustments: list[Adjustment] = []  # that have had no reply
        self._thread = EngineThread(engine)

    def send(self, command: Command, then: Callable[[], object] | None = None, failed: Failed = None) -> None:
        """A command that is wrong on its face is refused at once, with an `InputError`."""
        self.settings = self.settings.after(command)
        self._request(command, then and (lambda _: then()), failed)

    def adjust(self, command: Adjustment) -> None:
        """As `send`, for a drag or a held key: those that come while one is unanswered are merged."""
        self.settings = self.settings.after(command)
        if self._ends_in_adjustment() and type(last := self._adjustments[-1]) is type(command):
            del self._unsent[-1], self._pending[-1], self._adjustments[-1]
            if not isinstance(last, SetSpeed) and not isinstance(command, SetSpeed):
                merged: Any = {**last.values, **command.values}
                command = type(command)(merged)
        self._adjustments.append(command)
        self._request(command)

    def _ends_in_adjustment(self) -> bool:
        return bool(self._unsent and self._adjustments) and self._unsent[-1] is self._adjustments[-1]

    def pause(self, paused: bool = True) -> None:
        self.paused = paused
        self._request(Pause(paused))

    def step(self, count: int = 1) -> None:
        """Takes steps, paused or not."""
        self._request(Step(count))

    def read(
        self,
        job: Callable[[Engine], Result],
        then: Callable[[Result], object] | None = None,
        failed: Failed = None,
    ) -> None:
        self._request(Read(job), then, failed)

    def call(
        self,
        job: Callable[[Engine], Result],
        then: Callable[[Result], object] | None = None,
        failed: Failed = None,
    ) -> None:
        self._request(Task(job), then, failed)

    def show(self, pictures: Sequence[Picture], *, on_host: bool, main: bool = False) -> None:
        """Views of `settings.preset`. Snapshots carry their pixels, in this order, as they become ready."""
        if (show := ShowPictures(tuple(pictures), self.settings.preset.text, on_host, main)) != self._show:
            self._show = show
            self._request(show)

    def is_waiting_for(self, kind: Any = object) -> bool:
        """Whether a request of this type has had no reply yet. What repeats can use it not to pile up."""
        return any(isinstance(pending.request, kind) for pending in self._pending)

    def flush(self) -> None:
        held = len(self._unsent) == 1 and len(self._adjustments) > 1 and self._ends_in_adjustment()
        frame, self._unsent = ([], self._unsent) if held else (self._unsent, [])
        self._thread.requests.put(frame)

    def poll(self) -> Iterator[Callable[[], object]]:
        """Takes in the snapshots that have come, and gives what is to be called for them.

        It stops at one with a new loop, so that however quickly they follow, each is seen for a frame.
        """
        loop = _loop_of(self.snapshot)
        while _loop_of(self.snapshot) == loop and not self._thread.snapshots.empty():
            before, self.snapshot = self.snapshot, self._thread.snapshots.get()
            answered = [(self._pending.popleft(), reply) for reply in self.snapshot.replies]
            for pending, _ in answered:
                if self._adjustments and pending.request is self._adjustments[0]:
                    del self._adjustments[0]
            if answered or (before.settings, before.paused) != (self.snapshot.settings, self.snapshot.paused):
                self._foresee()
            yield from (partial(deliver, reply, each.then, each.failed) for each, reply in answered)
            yield from (partial(_raise, error) for error in self.snapshot.errors)
        if self._thread.crash:
            raise RuntimeError("the engine's thread has stopped") from self._thread.crash

    def close(self) -> None:
        """Waits for the requests that are left. The engine is then free."""
        self._thread.requests.put(self._unsent)
        self._unsent = []
        self._thread.requests.put(None)
        self._thread.join()

    def _request(
        self, request: Request, then: Callable[[Any], object] | None = None, failed: Failed = None
    ) -> None:
        self._unsent.append(request)
        self._pending.append(_Pending(request, then, failed))

    def _foresee(self) -> None:
        self.settings, self.paused = self.snapshot.settings, self.snapshot.paused
        for request, _, _ in self._pending:
            if isinstance(request, Pause):
                self.paused = request.paused
            elif isinstance(request, get_args(Command)):
                with suppress(PlaygroundError):  # it built on one that failed, and will be refused too
                    self.settings = self.settings.after(request)


def _loop_of(snapshot: Snapshot) -> object:
    return snapshot.settings.preset, snapshot.settings.choices


def deliver(reply: Reply, then: Callable[[Any], object] | None, failed: Failed) -> None:
    error = explained(reply.error) if isinstance(reply.error, Exception) else reply.error
    if failed and isinstance(error, PlaygroundError):
        failed(error)
    elif error:
        raise error
    elif then:
        then(reply.result)


def _raise(error: BaseException) -> None:
    raise error
