"""Where a sweep's batches run: in this thread, on an executor, or on a Dask cluster."""

import asyncio
import logging
import os
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from concurrent.futures import FIRST_COMPLETED, BrokenExecutor, CancelledError, Executor, Future, wait
from contextlib import contextmanager
from functools import partial
from typing import Any, TypeVar

from playground import backends
from playground.errors import InputError, PlaygroundError
from playground.formats.checkpoints import MemberResults
from playground.sweeps.job import Job, Sizing, SweepMember

CONNECT_SECONDS = 4
_POLL_SECONDS = 0.1
_TASKS_A_SLOT = 2  # one that runs, and one that is ready to

Result = TypeVar("Result")
Report = Callable[[int], None]  # hears of steps as `Job.run` tells of them, and may raise to stop


class ClusterError(PlaygroundError, RuntimeError):
    """A scheduler cannot be reached, or a batch was lost with its workers."""


class Workers:
    """Runs batches in this thread. Its subclasses run them elsewhere."""

    def slots(self, backend: str) -> int:
        """How many batches can run at once."""
        return 1

    def size(self, job: Job, member: SweepMember, report: Report) -> Sizing:
        return job.size(member)

    def run(
        self, job: Job, batches: Iterable[Sequence[SweepMember]], report: Report
    ) -> Iterator[MemberResults]:
        """Run the batches, and yield their results in the order in which they finish."""
        return (job.run(members, report) for members in batches)


class Pool(Workers):
    """Runs batches on a `concurrent.futures` executor."""

    def __init__(self, executor: Executor) -> None:
        self._executor = executor

    def slots(self, backend: str) -> int:
        return getattr(self._executor, "_max_workers", None) or os.cpu_count() or 1  # it has no public count

    def size(self, job: Job, member: SweepMember, report: Report) -> Sizing:
        (sizing,) = self._results([partial(job.size, member)], job.backend, report)
        return sizing

    def run(
        self, job: Job, batches: Iterable[Sequence[SweepMember]], report: Report
    ) -> Iterator[MemberResults]:
        for rows in self._results((partial(job.run, members) for members in batches), job.backend, report):
            yield rows
            report(len(rows.members) * job.steps)

    def _submit(self, task: Callable[[], Result], backend: str) -> Future[Result]:
        return self._executor.submit(task)

    def _failures(self) -> tuple[type[BaseException], ...]:
        return BrokenExecutor, CancelledError

    def _results(
        self, tasks: Iterable[Callable[[], Result]], backend: str, report: Report
    ) -> Iterator[Result]:
        waiting, flying = iter(tasks), set[Future[Result]]()
        try:
            while True:
                room = _TASKS_A_SLOT * self.slots(backend)
                while len(flying) < room and (task := next(waiting, None)):
                    flying.add(self._submit(task, backend))
                if not flying:
                    return
                while not (done := wait(flying, _POLL_SECONDS, FIRST_COMPLETED).done):
                    report(0)
                flying -= done
                # What has finished is kept before a failure beside it ends the sweep.
                for future in sorted(done, key=lambda each: each.cancelled() or bool(each.exception())):
                    yield future.result()
        except self._failures() as error:
            if isinstance(error, PlaygroundError):
                raise
            reason = str(error) or "it was cancelled, or the scheduler has gone"
            raise ClusterError(f"the workers failed, and a batch was lost: {reason}") from error
        finally:
            for future in flying:
                future.cancel()


class Cluster(Pool):
    """Runs batches on a Dask cluster, which itself gives a lost worker's batches to the others."""

    def __init__(self, client: Any) -> None:
        super().__init__(client.get_executor(pure=False))
        self._client = client
        self._cards: dict[str, int] = {}
        self._was_empty = False

    def slots(self, backend: str) -> int:
        threads = self._client.nthreads()
        self._cards = cards(threads)
        if not threads and not self._was_empty:
            logging.getLogger("playground").warning("The cluster has no workers: waiting for one")
        self._was_empty = not threads
        return max(1, len(threads) if backend != "cpu" else sum(threads.values()))

    def _submit(self, task: Callable[[], Result], backend: str) -> Future[Result]:
        return self._executor.submit(sweep_batch, task, {} if backend != "cuda" else self._cards)

    def _failures(self) -> tuple[type[BaseException], ...]:
        from distributed import KilledWorker

        return *super()._failures(), KilledWorker, OSError


def cards(addresses: Iterable[str]) -> dict[str, int]:
    """Number the workers of each machine from 0, so that each can have a GPU of its own."""
    seen: Counter[str] = Counter()
    numbers = {}
    for address in sorted(addresses):
        host = address.rpartition(":")[0]
        numbers[address] = seen[host]
        seen[host] += 1
    return numbers


def sweep_batch(task: Callable[[], Result], numbers: Mapping[str, int]) -> Result:
    """What a Dask worker runs. Its name is the one that the dashboard shows."""
    from distributed import get_worker

    with backends.on_gpu(numbers.get(get_worker().address, 0)):
        return task()


def workers_for(client: Any) -> Workers:
    if client is None:
        return Workers()
    if hasattr(client, "get_executor"):
        return Cluster(client)
    if hasattr(client, "submit"):
        return Pool(client)
    raise InputError(f"a client is a Dask client or a concurrent.futures executor, not {client!r}")


@contextmanager
def connected(address: str) -> Iterator[Any]:
    """Connect a client to the Dask scheduler at this address."""
    try:
        from distributed import Client
    except ImportError:
        raise ClusterError("a scheduler needs Dask: pip install distributed") from None
    if not (address := address.strip()):  # Dask would start a cluster of its own
        raise InputError("a scheduler has an address, such as tcp://127.0.0.1:8786")
    try:
        asyncio.run(_greet(address))
        client = Client(address, timeout=CONNECT_SECONDS, set_as_default=False)
    except Exception as error:  # whatever else listens there can make Dask fail in any way
        silence = f"nothing answered as one within {CONNECT_SECONDS} seconds"
        reason = silence if isinstance(error, TimeoutError) else error
        raise ClusterError(f"cannot reach the scheduler at {address}: {reason}") from None
    with client:
        yield client


async def _greet(address: str) -> None:
    """Check that a scheduler answers. A `Client` would wait for ever on a port that is open but silent."""
    from distributed import Security, rpc

    security = Security().get_connection_args("client")
    async with asyncio.timeout(CONNECT_SECONDS), rpc(address, connection_args=security) as peer:
        if (kind := (await peer.identity())["type"]) != "Scheduler":
            raise ValueError(f"that is a {kind}")
