"""A limit on how many nodes a few lines of text may unroll to."""

from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar

from playground.core.ir.types import MisuseError

_current: ContextVar["Budget | None"] = ContextVar("budget", default=None)


class Budget:
    """Every node that is made inside `charged`, on this thread, is paid for."""

    current = staticmethod(_current.get)

    def __init__(self, limit: int) -> None:
        self._limit, self._spent = limit, 0

    def spend(self, count: int = 1) -> None:
        self._spent += count
        if self._spent > self._limit:
            raise MisuseError(
                f"loops, functions and vectors may unroll to at most {self._limit:,} operations"
            )

    @contextmanager
    def charged(self) -> Iterator[None]:
        token = _current.set(self)
        try:
            yield
        finally:
            _current.reset(token)
