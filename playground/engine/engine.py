"""The running simulation: steps, commands and pictures. It has no thread of its own; see `thread.py`."""

import operator
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import replace
from functools import lru_cache, partial
from pathlib import Path
from typing import TypeVar

import numpy as np

from playground import backends
from playground.backends.backend import Backend
from playground.backends.runtime import Array
from playground.engine import commands, planes
from playground.engine.observer import Observer
from playground.engine.session import Session, Transition
from playground.engine.settings import Settings
from playground.errors import BackendError, DeviceLostError, DivergedError, InputError, warn_once
from playground.files.state import State
from playground.ir.graph import Node, leaves
from playground.ir.ops import Op
from playground.ir.types import Shape
from playground.language.params import Setting
from playground.language.preset import Preset, View

Controls = Mapping[str, float]  # values for `PARAM` nodes that the preset does not have: a view's sliders
Kind = TypeVar("Kind", bound=Observer)


class NotCompiledError(Exception):
    """Raised inside `Engine.without_compiling`. Call `build`, on any thread, and try again."""

    def __init__(self, backend: Backend, roots: tuple[Node, ...]) -> None:
        self.build: Callable[[], None] = partial(backend.prepare, roots)


@lru_cache(maxsize=32)  # the window asks about the same views at every frame
def _arrays_read(roots: tuple[Node, ...]) -> frozenset[Node]:
    return frozenset(leaf for leaf in leaves(roots) if leaf.op is Op.INPUT)


class Engine:
    """A command that fails raises a `PlaygroundError` and changes nothing. For one thread at a time."""

    def __init__(self, state: State, backend: str = "auto") -> None:
        asked = backends.checked_name(backend)
        self._may_fall_back = asked == "auto"
        self.source: Path | None = None  # the file that it was started from; never saved
        self.originals: list[tuple[np.ndarray, np.ndarray]] = []  # its pictures, fitted and as they came
        self.replaced: frozenset[str] = frozenset()  # the inputs that were given in place of their files
        self.observers: list[Observer] = []
        self.version = 0  # goes up with every change
        self._compiles = True
        self._session: Session
        self._commit(
            Transition(None, commands.Restore(state), partial(backends.create, asked.replace("auto", "cuda")))
        )

    @property
    def settings(self) -> Settings:
        return self._session.settings

    @property
    def preset(self) -> Preset:
        return self.settings.preset

    @property
    def shape(self) -> Shape:
        return self.settings.shape

    @property
    def params(self) -> Mapping[str, Setting]:
        return self.settings.params

    @property
    def seed(self) -> int:
        return self.settings.seed

    @property
    def masks(self) -> Mapping[str, np.ndarray]:
        """The painted gain of each field that has one."""
        return self._session.masks

    @property
    def backend(self) -> str:
        return self._session.backend.name

    @property
    def step(self) -> int:
        return self._session.bindings.step

    def observer(self, kind: type[Kind]) -> Kind | None:
        return next((each for each in self.observers if isinstance(each, kind)), None)

    def advance(self, count: int = 1) -> None:
        """Takes whole steps, even if interrupted. A `DivergedError` leaves the last good one."""
        if operator.index(count) < 0:
            raise InputError(f"the number of steps cannot be negative: {count}")
        while count:
            batch = min([count, *(observer.before_steps() or count for observer in list(self.observers))])
            session, first = self._session, self.step
            try:
                failed = session.loop.advance(session.bindings, batch)
            finally:
                last, self.version = self.step, self.version + 1
                for observer in self.observers[::-1]:
                    observer.after_steps(last - first)
            if failed is not None:
                name = next(name for name, field in self.preset.fields.items() if failed in field.channels)
                raise DivergedError(name, last + 1)
            count -= batch

    def apply(self, command: commands.Command) -> None:
        self.commit(self.prepare(command))

    def prepare(self, command: commands.Command) -> Transition:
        """Checks a command. What is slow about it can then be done on another thread, before `commit`."""
        return Transition(self._session, command, partial(backends.create, self.backend))

    def commit(self, transition: Transition) -> None:
        self._commit(transition if transition.old is self._session else self.prepare(transition.command))
        self._tell(transition.command)

    def _commit(self, transition: Transition) -> None:
        try:
            session = transition.finish()
        except BackendError as error:
            if not self._may_fall_back or isinstance(error, DeviceLostError):
                raise
            session = transition.on(partial(backends.create, "cpu")).finish()
            warn_once(f"Running on the CPU: {error}")
        self._session, self.version = session, self.version + 1

    def restart_on_cpu(self, state: State) -> None:
        """For when the GPU has gone, and all that it held."""
        self._commit(Transition(None, commands.Restore(state), partial(backends.create, "cpu")))
        self._tell(commands.Restore(state))

    def _tell(self, command: commands.Command) -> None:
        for observer in list(self.observers):
            observer.after_command(command)

    def state(self) -> State:
        """A copy of everything. The fields stay on the back end until `numpy.asarray` asks for them."""
        backend, arrays = self._session.backend, self._session.bindings.arrays
        fields = {
            name: planes.joined(
                field, [backend.array(channel, arrays[channel]) for channel in field.channels]
            )
            for name, field in self.preset.fields.items()
        }
        return self.settings.state(self.step, fields)

    def field(self, name: str) -> np.ndarray:
        field, arrays = self.settings.field(name), self._session.bindings.arrays
        return np.array(planes.joined(field, [arrays[channel] for channel in field.channels]))

    def view(self, name: str | None = None) -> View:
        return self.settings.view(name)

    def can_compute(self, roots: Sequence[Node]) -> bool:
        """False of a graph that reads a mask or a picture which has gone."""
        return _arrays_read(tuple(roots)) <= self._session.bindings.arrays.keys()

    def compute(self, roots: Sequence[Node], controls: Controls | None = None) -> list[Array]:
        """The value of any graph over the current state, left on the back end."""
        backend, bindings, lowered = (
            self._session.backend,
            self._session.bindings,
            self.settings.lowered(roots),
        )
        if not self._compiles and not backend.has_program(lowered):
            raise NotCompiledError(backend, lowered)
        return backend.program(lowered).run(replace(bindings, params={**bindings.params, **(controls or {})}))

    def evaluate(self, roots: Sequence[Node], controls: Controls | None = None) -> list[np.ndarray]:
        """As `compute`, on the host. A number has no axes."""
        values = zip(roots, map(np.asarray, self.compute(roots, controls)), strict=True)
        return [value if root.type.rows or root.type.cols else value.reshape(()) for root, value in values]

    def pixels(self, view: View, controls: Controls | None = None) -> Array:
        """A view as RGBA8, four bytes a cell, left on the back end."""
        return self.compute([view.pixels], controls)[0]

    def frame(self, view: View | None = None, controls: Controls | None = None) -> np.ndarray:
        """A view on the host: (rows, cols, 3) uint8."""
        rgba = np.asarray(self.pixels(view or self.view(), controls)).view(np.uint8)
        return np.ascontiguousarray(rgba.reshape(*self.shape, 4)[..., :3])

    def wait(self) -> None:
        """Returns when all that was computed is there to be read, from any stream."""
        self._session.backend.runtime.wait()

    @contextmanager
    def without_compiling(self) -> Iterator[None]:
        self._compiles = False
        try:
            yield
        finally:
            self._compiles = True

    @contextmanager
    def observed_by(self, *observers: Observer) -> Iterator[None]:
        """These alone, for a while."""
        usual, self.observers = self.observers, list(observers)
        try:
            yield
        finally:
            self.observers = usual
