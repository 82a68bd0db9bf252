"""The errors that a user can cause, each with a message meant to be shown as it is."""

import difflib
import logging
import traceback
from collections.abc import Iterable, Mapping
from functools import cache
from typing import Any


class PlaygroundError(Exception):
    """An error that the user can put right. Its message is shown without a traceback."""

    def __reduce__(self) -> tuple[Any, ...]:
        # By default `__init__` would be called with the finished message, which few subclasses take.
        return _blank, (type(self),), {"args": self.args, **vars(self)}


def _blank(kind: type[PlaygroundError]) -> PlaygroundError:
    base: Any = kind
    while base.__module__ != "builtins":  # of several built-in bases, only this one may allocate it
        base = base.__base__
    return base.__new__(kind)


class InputError(PlaygroundError, ValueError):
    """A preset, file, option or value that cannot be used."""


class UnknownNameError(InputError, KeyError):
    """A name that is not among the known ones. The message suggests the nearest, or lists them."""

    def __init__(self, kind: str, name: str, known: Iterable[str]) -> None:
        names = list(known)
        listing = f"; there are: {', '.join(names)}" if names else "; there are none"
        super().__init__(f"unknown {kind} {name!r}{suggestion(name, names) or listing}")

    def __str__(self) -> str:
        return str(self.args[0])  # KeyError would put the message in quotes


class BackendError(PlaygroundError, RuntimeError):
    """A back end cannot start or cannot build its kernels."""


class DeviceLostError(BackendError):
    """The GPU has failed for as long as this process lives, and what it held is gone."""


class OutOfMemoryError(PlaygroundError, MemoryError):
    """The size asked for does not fit."""


class NotFiniteError(PlaygroundError, FloatingPointError):
    """A loss or a gradient is NaN or infinite."""


class DivergedError(PlaygroundError, FloatingPointError):
    """A field stopped being finite; the simulation is left on the step before."""

    def __init__(self, field: str, step: int) -> None:
        super().__init__(f"field {field!r} became NaN or infinite at step {step}")
        self.field = field
        self.step = step
        self.measured: Mapping[str, Any] = {}  # the table so far, if `Simulation.measure` raised it


_traced: set[tuple[object, ...]] = set()  # the places of the faults whose tracebacks have been logged


def explained(error: Exception) -> PlaygroundError:
    """Turn any exception into an error to show. A bug also has its traceback logged, once."""
    if isinstance(error, PlaygroundError):
        return error
    if isinstance(error, MemoryError):
        return OutOfMemoryError("there is not enough memory for that; try a smaller size")
    if isinstance(error, OSError):
        return PlaygroundError(str(error))
    place = (type(error), *((frame.f_code, line) for frame, line in traceback.walk_tb(error.__traceback__)))
    if place not in _traced:
        _traced.add(place)
        logging.getLogger("playground").error("An unexpected fault:", exc_info=error)
    return PlaygroundError(
        f"Something went wrong ({type(error).__name__}: {error}); the terminal has details"
    )


@cache
def warn_once(message: str) -> None:
    logging.getLogger("playground").warning(message)


def suggestion(name: str, known: Iterable[str]) -> str:
    """A "did you mean" to end a message with, or nothing if no known name is near."""
    if len(str(name)) > 48:  # no slip of the hand, and slow to compare
        return ""
    by_case = {candidate.casefold(): candidate for candidate in known}
    nearest = difflib.get_close_matches(str(name).casefold(), by_case, n=1)
    return f"; did you mean {by_case[nearest[0]]!r}?" if nearest else ""
