"""Threads for the slow work, on files above all, that neither the window nor the engine should wait for."""

import time
from collections import deque
from collections.abc import Callable, Iterator
from concurrent.futures import Future, wait
from functools import partial
from typing import Any, TypeVar

from playground.worker import Worker
from playground.workspace.client import Failed, deliver
from playground.workspace.messages import Reply

Result = TypeVar("Result")


class JobQueue:
    """Runs jobs in order. As with the engine's client, `poll` gives back the calls to `then` and `failed`."""

    def __init__(self, name: str) -> None:
        self._thread = Worker(name)
        self._jobs: deque[tuple[Future[Any], Callable[[Any], object] | None, Failed]] = deque()

    @property
    def busy(self) -> bool:
        return bool(self._jobs)

    def run(
        self, job: Callable[[], Result], then: Callable[[Result], object] | None = None, failed: Failed = None
    ) -> None:
        self._jobs.append((self._thread.submit(job), then, failed))

    def after(self, then: Callable[[], object]) -> None:
        """Calls it once the jobs so far have been seen to."""
        if self.busy:
            self.run(bool, lambda _: then())
        else:
            then()

    def poll(self, patience: float = 0) -> Iterator[Callable[[], object]]:
        """Waits for at most `patience` seconds in all, for these jobs and for any that they lead to."""
        deadline = time.perf_counter() + patience
        while self._jobs and wait([self._jobs[0][0]], max(0, deadline - time.perf_counter())).done:
            job, then, failed = self._jobs.popleft()
            reply = Reply(error=job.exception()) if job.exception() else Reply(job.result())
            yield partial(deliver, reply, then, failed)

    def close(self) -> None:
        self._thread.close()


class JobQueues:
    def __init__(self) -> None:
        self.loader = JobQueue("loader")  # reads what was asked for; later keys wait, and so stay in order
        self.watcher = JobQueue("watcher")  # looks at files unasked
        self.writer = JobQueue("writer")

    def __iter__(self) -> Iterator[JobQueue]:
        return iter((self.loader, self.watcher, self.writer))
