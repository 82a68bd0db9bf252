"""A background thread that runs jobs in order, for slow work that a loop or a window must not wait for."""

import os
import threading
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor
from typing import Any, TypeVar

CORES = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
Result = TypeVar("Result")


class Worker:
    """Runs jobs one at a time, in order, on a thread that starts with the first. Its maker closes it.

    With a `limit`, it holds at most so many jobs. One more waits for room, so memory is bounded and
    nothing is dropped.
    """

    def __init__(self, name: str, limit: int | None = None) -> None:
        self._room = threading.Semaphore(limit) if limit else None
        self._thread = ThreadPoolExecutor(1, thread_name_prefix=f"playground-{name}")

    def submit(self, job: Callable[..., Result], *arguments: Any) -> Future[Result]:
        if room := self._room:
            room.acquire()
        future = self._thread.submit(job, *arguments)
        if room:
            future.add_done_callback(lambda _: room.release())
        return future

    def close(self, *, wait: bool = True) -> None:
        """Finish the jobs that are left, and end the thread."""
        self._thread.shutdown(wait)

    def cancel(self, *, wait: bool = True) -> None:
        """Drop the jobs that have not begun, and end the thread after the one that has."""
        self._thread.shutdown(wait, cancel_futures=True)
