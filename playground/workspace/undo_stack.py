"""The one list of what the user has changed, which Undo and Redo go through."""

import operator
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from functools import partial
from typing import Any

MOST_STEPS = 300
BUDGET = 512 << 20  # bytes that the steps may keep alive
_GESTURE_ENDS = 0.6  # seconds after the last change, with nothing held


class UndoStep:
    """One change. It holds how things were on the other side of it, so that undoing and redoing are alike."""

    label = ""  # completes "Undid ..."
    kind = ""  # for the keys that undo only one kind of change
    by_hand = True

    def swap(self, done: Callable[[str], object]) -> bool:
        """Go to the other side and keep this one. Then call `done`, with any remark.

        Return False, and do nothing, if the two sides have come to be the same.
        """
        raise NotImplementedError

    def kept(self) -> Iterable[Any]:
        """The arrays and pictures that it alone may be keeping alive."""
        return ()

    def shed(self) -> bool:
        """Let go of what it can. Return whether it is still of use."""
        return False


class UndoStack:
    """The changes of one gesture, such as a drag or a held key, join in one step."""

    def __init__(self) -> None:
        self.done: list[UndoStep] = []
        self.undone: list[UndoStep] = []
        self.open: UndoStep | None = None  # the step of the present gesture
        self.held = False  # whether a key or a button is down
        self.unattended = 0  # above 0 while changes come from a timer or a controller
        self.is_ignoring = False
        self.tell: Callable[[str], object] = bool
        self._quiet = 0.0

    def begin_gesture(self) -> None:
        self.open = None

    def tick(self, seconds: float) -> None:
        self._quiet = 0 if self.held else self._quiet + seconds
        if self._quiet > _GESTURE_ENDS:
            self.open = None

    @contextmanager
    def ignoring(self) -> Iterator[None]:
        """What is changed inside this is no step."""
        before, self.is_ignoring = self.is_ignoring, True
        try:
            yield
        finally:
            self.is_ignoring = before

    def add(self, step: UndoStep) -> None:
        """Add a step, or note that the open one has grown."""
        if step is not self.open:
            self.done.append(step)
            self.trim()
        if step.by_hand:
            self.open, self._quiet = step, 0
            self.undone.clear()

    def forget(self, unwanted: Callable[[UndoStep], bool]) -> None:
        for steps in (self.done, self.undone):
            steps[:] = [step for step in steps if not unwanted(step)]
        self.open = self.open if self.open in self.done else None

    def latest(self, wanted: Callable[[UndoStep], bool] = lambda step: step.by_hand) -> UndoStep | None:
        return next(filter(wanted, reversed(self.done)), None)

    def undo(self, wanted: Callable[[UndoStep], bool] = lambda step: step.by_hand) -> bool:
        """Undo the latest step, of all or of those that are `wanted`. Return whether there was one."""
        while step := self.latest(wanted):
            if self._swap(step, self.done, self.undone, "Undid"):
                return True
        return False

    def redo(self) -> bool:
        while self.undone:
            if self._swap(self.undone[-1], self.undone, self.done, "Redid"):
                return True
        return False

    def _swap(self, step: UndoStep, source: list[UndoStep], destination: list[UndoStep], verb: str) -> bool:
        self.open = None
        source.remove(step)  # even if it fails, or it would bar the way to all the others
        with self.ignoring():
            swapped = step.swap(lambda remark: self.tell(f"{verb} {step.label}. {remark}".rstrip(". ")))
        if swapped and step.by_hand:
            destination.append(step)
        return swapped

    @property
    def nbytes(self) -> int:
        kept = {id(each): each for step in (*self.done, *self.undone) for each in step.kept()}
        return sum(each.nbytes for each in kept.values())

    def trim(self) -> None:
        """Keep within the limits. The steps furthest from the present give way first."""
        if len(self.done) > MOST_STEPS:
            self.done.remove(next((step for step in self.done if not step.by_hand), self.done[0]))
        if self.nbytes <= BUDGET:
            return
        far = [*enumerate(reversed(self.done)), *enumerate(reversed(self.undone))]
        order = [step for _, step in sorted(far, key=lambda each: -each[0])]
        for is_dropping in (False, True):
            for step in (each for each in order[:-1] if list(each.kept())):
                if self.nbytes <= BUDGET:
                    return
                if is_dropping or not step.shed():
                    self.forget(partial(operator.is_, step))
