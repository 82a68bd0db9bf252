"""Queues for slow work, on files above all, that neither the window nor the engine should wait for."""

import time
from collections import deque
from collections.abc import Callable, Iterator
from concurrent.futures import Future, wait
from functools import partial
from typing import Any, NamedTuple, TypeVar

from playground.errors import PlaygroundError, explained
from playground.worker import Worker

Result = TypeVar("Result")
Then = Callable[[Result], object] | None  # takes a result
Failed = Callable[[PlaygroundError], object] | None  # takes an error, which is otherwise raised


class Reply(NamedTuple):
    result: Any = None
    error: BaseException | None = None

    def deliver(self, then: Then[Any] = None, failed: Failed = None) -> None:
        error = explained(self.error) if isinstance(self.error, Exception) else self.error
        if failed and isinstance(error, PlaygroundError):
            failed(error)
        elif error:
            raise error
        elif then:
            then(self.result)


class JobQueue(Worker):
    """A worker whose results come back to callbacks, which run on the thread that polls it."""

    def __init__(self, name: str) -> None:
        super().__init__(name)
        self._jobs: deque[tuple[Future[Any], Then[Any], Failed]] = deque()

    @property
    def busy(self) -> bool:
        return bool(self._jobs)

    def run(self, job: Callable[[], Result], then: Then[Result] = None, failed: Failed = None) -> None:
        self._jobs.append((self.submit(job), then, failed))

    def after(self, then: Callable[[], object]) -> None:
        """Call `then` once the results of the jobs so far have been delivered."""
        if self.busy:
            self.run(bool, lambda _: then())
        else:
            then()

    def poll(self, patience: float = 0) -> Iterator[Callable[[], object]]:
        """Yield the callbacks of finished jobs, waiting at most `patience` seconds in all for more."""
        deadline = time.perf_counter() + patience
        while self._jobs and wait([self._jobs[0][0]], max(0, deadline - time.perf_counter())).done:
            job, then, failed = self._jobs.popleft()
            reply = Reply(error=job.exception()) if job.exception() else Reply(job.result())
            yield partial(reply.deliver, then, failed)

    def deliver(self) -> None:
        for callback in self.poll():
            callback()


class JobQueues(NamedTuple):
    loader: JobQueue  # reads what was asked for; later keys wait, and so stay in order
    watcher: JobQueue  # looks at files unasked
    writer: JobQueue
