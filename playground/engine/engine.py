"""The running simulation: steps, commands and pictures. It has no thread: see `workspace/thread.py`."""

import logging
import operator
from collections.abc import Callable, Iterator, Mapping, Sequence
from concurrent.futures import Future
from contextlib import ExitStack, contextmanager
from dataclasses import replace
from functools import lru_cache, partial
from pathlib import Path
from typing import Any, Protocol, TypeVar

import numpy as np
from cachetools import LRUCache

from playground import backends
from playground.backends.backend import Backend
from playground.backends.executor import Program
from playground.backends.runtime import Array, PixelFormat
from playground.backends.sampler import Sampler
from playground.core.ir.graph import Node, leaves
from playground.core.ir.ops import Op
from playground.core.ir.params import Setting, is_usable
from playground.core.ir.system import View
from playground.core.ir.types import Precision, Shape
from playground.core.language.preset import Preset
from playground.core.transforms import plots
from playground.engine import commands, compositing, fading
from playground.engine.arrays import join_channels
from playground.engine.fading import Fade, Surface
from playground.engine.observer import CommandSource, Observer, Rank
from playground.engine.session import Copier, Session, SessionBuilder
from playground.engine.settings import Settings
from playground.errors import BackendError, DeviceLostError, DivergedError, InputError, warn_once
from playground.formats.state import State
from playground.media import mipmaps
from playground.media.frames import Frame

Controls = Mapping[str, float]  # values for `PARAM` nodes that the preset does not have: a view's sliders
Result = TypeVar("Result")
Kind = TypeVar("Kind", bound=Observer)
_KEPT_CANVASES = 10  # for the panes that are zoomed or plotted, and for a video


class NotCompiledError(Exception):
    """A graph is not yet compiled, inside `Engine.without_compiling`. Call `build`, and try again."""

    def __init__(self, backend: Backend, roots: tuple[Node, ...]) -> None:
        self.build: Callable[[], None] = partial(backend.prepare, roots)


@lru_cache(maxsize=32)  # the window asks about the same views at every frame
def _arrays_read(roots: tuple[Node, ...]) -> frozenset[Node]:
    return frozenset(leaf for leaf in leaves(roots) if leaf.op is Op.INPUT)


class Driver(Protocol):
    """The thread that runs an engine for a window."""

    def defer(self, command: commands.Command) -> None: ...

    def report(self, error: Exception) -> None: ...

    def in_background(self, build: Callable[[], Result]) -> Future[Result]: ...


class Engine:
    """Steps a loop, applies commands to it, and computes its pictures. For one thread at a time.

    A command that fails raises a `PlaygroundError` and changes nothing.
    """

    def __init__(self, state: State, backend: str = "auto") -> None:
        asked = backends.checked_name(backend)
        self._may_fall_back = asked == "auto"
        self.source: Path | None = None  # the file that it was started from; never saved
        self.files: dict[str, Path] = {}  # the others that it has read, by use, as in "input photo"
        self.originals: list[tuple[np.ndarray, np.ndarray]] = []  # each picture as fitted, and as given
        self.replaced: frozenset[str] = frozenset()  # the inputs that were given in place of their files
        self._sources: list[CommandSource] = []
        self._recorders: list[Observer] = []
        self.version = 0  # goes up with every change
        self.driver: Driver | None = None
        self._compiles = True
        self._session: Session
        self._fade: Fade | None = None
        self._canvases: LRUCache[tuple[str, Shape, Precision], Backend] = LRUCache(_KEPT_CANVASES)
        self._reported: set[tuple[str, str]] = set()  # the bindings that were reported as not finite
        self._diverged_cue: object = None  # the loop that was reported
        self._commit(SessionBuilder(None, commands.Restore(state), asked))

    @property
    def session(self) -> Session:
        return self._session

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
    def picture_shape(self) -> Shape:
        """The shape of `pixels`: the grid's, unless that is a line."""
        return plots.picture_shape(self.shape)

    @property
    def params(self) -> Mapping[str, Setting]:
        return self.settings.params

    @property
    def bound_values(self) -> dict[str, Setting]:
        """The present value of each slider that is bound."""
        if not self.settings.bindings:
            return {}
        values = {name: each for name, each in self._session.binding_values().items() if is_usable(each)}
        return {
            name: self.preset.sliders[name].setting(self.settings.numbers | values)
            for name in self.settings.bindings
        }

    @property
    def fading(self) -> bool:
        return self._fade is not None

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
        return self._session.env.step

    @property
    def observers(self) -> list[Observer]:
        """The sources, and then the recorders, as a new list."""
        return [*self._sources, *self._recorders]

    @property
    def is_replaying(self) -> bool:
        """Whether a take is playing."""
        return any(source.rank is Rank.TAKE for source in self._sources)

    def attach(self, observer: Observer) -> None:
        if isinstance(observer, CommandSource):
            self._sources = sorted([observer, *self._sources], key=lambda each: each.rank)
        else:
            self._recorders.append(observer)

    def detach(self, observer: Observer) -> None:
        self._sources = [each for each in self._sources if each is not observer]
        self._recorders = [each for each in self._recorders if each is not observer]

    def observer(self, kind: type[Kind]) -> Kind | None:
        return next((each for each in self.observers if isinstance(each, kind)), None)

    def close(self) -> None:
        """Close the observers, which ends their threads and lets go of their devices."""
        with ExitStack() as closing:
            for observer in self.observers:
                closing.callback(observer.close)
            self._sources, self._recorders = [], []

    def advance(self, count: int = 1) -> None:
        """Take steps, which are whole even if interrupted. A `DivergedError` leaves the last good one."""
        if (count := operator.index(count)) < 0:
            raise InputError(f"the number of steps cannot be negative: {count}")
        while count:
            batch = min([count, *(observer.before_steps() or count for observer in self.observers)])
            session, first = self._session, self.step
            sampler = next(filter(None, (observer.sampler() for observer in self.observers)), None)
            try:
                failed = session.advance(batch, sampler)
                if failed is not None and session.settings.cueing:  # the audience's loop must go on
                    session.env.step += 1
                    self._report_diverged_cue(failed)
                    failed, batch = None, self.step - first
                self._fade = self._fade and self._fade.advance(self.step - first)
                self._report_non_finite(first)
            finally:
                last, self.version = self.step, self.version + 1
                for observer in self.observers[::-1]:
                    observer.after_steps(last - first)
            if failed is not None:
                raise DivergedError(self._field_of(failed), last + 1)
            count -= batch

    def _field_of(self, channel: Node) -> str:
        return next(name for name, field in self.preset.fields.items() if channel in field.channels)

    def _report_diverged_cue(self, channel: Node) -> None:
        if self._diverged_cue is not self._session.loop:
            self._diverged_cue, name = self._session.loop, self._field_of(channel)
            self.report(InputError(f"The cued look stands still, as field {name!r} would be NaN or infinite"))

    def apply(self, command: commands.Command) -> None:
        self.commit(self.prepare(command))

    def offer(self, command: commands.Command) -> None:
        """Apply a live source's command. Under a window, one that needs the compiler takes effect later."""
        builder = self.prepare(command)
        if self.driver and not builder.is_quick():
            self.driver.defer(command)
        else:
            self.commit(builder)

    def report(self, error: Exception) -> None:
        """Tell the user of a fault that does not stop the loop."""
        if self.driver:
            self.driver.report(error)
        else:
            logging.getLogger("playground").warning("%s", error)

    def _report_non_finite(self, first: int) -> None:
        for key in self._session.non_finite_bindings(first) if self.settings.bindings else ():
            name = key.partition("[")[0]
            if (binding := (name, self.settings.bindings[name])) not in self._reported:
                self._reported.add(binding)
                self.report(InputError(f"{name} keeps its own value while {binding[1]} is NaN or infinite"))

    def prepare(self, command: commands.Command) -> SessionBuilder:
        """Check a command. Its builder's slow `build` can then run on another thread, before `commit`."""
        return SessionBuilder(self._session, command)

    def commit(self, builder: SessionBuilder) -> None:
        """Switch to the session that a builder makes, even if other commands have come meanwhile."""
        self._commit(builder if builder.old is self._session else builder.rebased(self._session))
        self._notify(builder.command)

    def _commit(self, builder: SessionBuilder) -> None:
        try:
            session = builder.finish()
        except BackendError as error:
            if not self._may_fall_back or isinstance(error, DeviceLostError):
                raise
            session = SessionBuilder(builder.old, builder.command, "cpu").finish()
            warn_once(f"Running on the CPU: {error}")
        old = builder.old or session
        self._fade = fading.after(self._fade, old, session, builder.command)
        self._session, self.version = session, self.version + 1

    def restart_on_cpu(self, state: State) -> None:
        """Carry on from a state on the CPU, after the GPU and all that it held are lost."""
        self._fade, state = None, replace(state, live=self.settings.live())
        self._commit(SessionBuilder(None, commands.Restore(state), "cpu"))
        self._notify(commands.Restore(state))

    def drop_cue(self) -> None:
        """Make the audience's loop the present one again. Observers see this as a `Restore`."""
        self._session, self._fade = self._audience()
        self.version += 1
        self._notify(commands.Restore(self.state(live=True)))

    def _audience(self) -> tuple[Session, Fade | None]:
        held = self._fade if self.settings.cueing else None
        return (held.session, held.earlier) if held else (self._session, self._fade)

    @contextmanager
    def as_audience_sees(self) -> Iterator[None]:
        """Inside this, all that is read or drawn is of the audience's loop, and not of a cued one."""
        usual = self._session, self._fade
        self._session, self._fade = self._audience()
        try:
            yield
        finally:
            self._session, self._fade = usual

    def _notify(self, command: commands.Command) -> None:
        for observer in self.observers:
            observer.after_command(command)

    def state(self, *, live: bool = False, keep: Copier | None = None) -> State:
        """Copy the loop's state: if `live`, with its signals, blackout and cross-fade too.

        The fields stay on the back end until `numpy.asarray` asks for them.
        """
        state, outgoing = self._session.state(keep), self._fade.state(keep) if live and self._fade else None
        return replace(state, live=replace(self.settings.live(), outgoing=outgoing)) if live else state

    def copied(self, array: Array) -> Array:
        """Copy an array, on the back end."""
        return self._session.copied(array)

    def field(self, name: str) -> np.ndarray:
        return np.array(join_channels(self.settings.field(name), self._session.env.arrays.__getitem__))

    def input(self, name: str) -> np.ndarray | None:
        """A copy of an input's values, with a picture fitted to the grid. None if none were given."""
        if name in self.settings.moving_pictures:
            return np.dstack([self._session.env.arrays[node] for node in self.preset.inputs[name].colours])
        if isinstance(given := self.settings.inputs.get(name), Frame):
            return mipmaps.still_of(given)
        return None if given is None else np.array(given)

    def view(self, name: str | None = None) -> View:
        return self.settings.view(name)

    def can_compute(self, roots: Sequence[Node]) -> bool:
        """Whether all the arrays that these graphs read are there. A mask or a picture may have gone."""
        return _arrays_read(tuple(roots)) <= self._session.env.arrays.keys()

    def compute(self, roots: Sequence[Node], controls: Controls | None = None) -> list[Array]:
        """The value of any graph over the current state, left on the back end."""
        return self.run(self.settings.lowered(roots), controls)

    def run(self, lowered: tuple[Node, ...], controls: Controls | None = None) -> list[Array]:
        """Compute graphs that are already lowered."""
        return self.program(self._session.backend, lowered).run(self._session.with_controls(controls))

    def canvas(self, shape: Shape) -> Backend:
        """A back end like the loop's, for pictures of another size."""
        if (key := (self.backend, shape, self.settings.dtype)) not in self._canvases:
            self._canvases[key] = backends.create(*key)
        return self._canvases[key]

    def program(self, backend: Backend, lowered: tuple[Node, ...]) -> Program:
        """Compile lowered graphs, or find them compiled. See `without_compiling`."""
        if not self._compiles and not backend.has_program(lowered):
            raise NotCompiledError(backend, lowered)
        return backend.program(lowered)

    def sampler(self, roots: Sequence[Node], every: int) -> Callable[[], Sampler]:
        """A function that builds a sampler of these graphs, on any thread, for the present settings."""
        return partial(self._session.backend.sampler, self.settings.lowered(roots), every)

    def evaluate(self, roots: Sequence[Node], controls: Controls | None = None) -> list[np.ndarray]:
        """Compute graphs, and bring their values to the host. A number has no axes."""
        values = zip(roots, map(np.asarray, self.compute(roots, controls)), strict=True)
        return [value if root.type.rows or root.type.cols else value.reshape(()) for root, value in values]

    def pixels(self, view: View, controls: Controls | None = None, screen: Surface | None = None) -> Array:
        """A view as RGBA8, four bytes a cell, left on the back end. The main one fades and blacks out.

        For a `screen`, a fade between looks of unlike proportions has the screen's, and not the new look's.
        """
        if not self.is_faded_or_black(view):
            return self.own_pixels(view, controls)
        canvas = screen and screen.canvas(self.shapes)
        fit = screen._replace(shape=canvas) if screen and canvas else None
        return compositing.covered(self, self._session, self._fade, fit, controls)

    @property
    def shapes(self) -> set[Shape]:
        """The shapes of the loop's picture, and of those that are fading out."""
        grids = self.shape, *(each.session.settings.shape for each in self._fade or ())
        return set(map(plots.picture_shape, grids))

    def own_pixels(self, view: View, controls: Controls | None = None) -> Array:
        """A view as RGBA8, with no fade or blackout over it. That of a line is its plot."""
        return compositing.own(self, self._session, view, controls)

    def is_faded_or_black(self, view: View) -> bool:
        """Whether a cross-fade, a blackout or the master fader lies over this view. None does over a cue."""
        settings = self.settings
        is_covered = self.fading or settings.blackout or settings.master < 1
        return is_covered and not settings.cueing and view == self.view()

    def frame(self, view: View | None = None, controls: Controls | None = None) -> np.ndarray:
        """A view on the host, with a pixel for each cell: (rows, cols, 3) uint8."""
        if self.settings.is_line:
            return self.fetch(self.compute([(view or self.view()).pixels], controls)[0], "rgb24")
        return self.picture(view, controls)

    def picture(self, view: View | None = None, controls: Controls | None = None) -> np.ndarray:
        """A view on the host, as people see it: its `frame`, or the plot of a line."""
        return self.fetch(self.pixels(view or self.view(), controls), "rgb24")

    def fetch(self, pixels: Array, format: PixelFormat) -> np.ndarray:
        """Bring RGBA8 pixels to the host, in another format."""
        return self._session.backend.runtime.fetch(pixels, format)

    def wait(self) -> None:
        """Wait until all that was computed can be read, from any stream."""
        self._session.backend.runtime.wait()

    @contextmanager
    def without_compiling(self) -> Iterator[None]:
        """Inside this, whatever would compile raises `NotCompiledError`."""
        self._compiles = False
        try:
            yield
        finally:
            self._compiles = True

    @contextmanager
    def observed_by(self, *observers: Observer) -> Iterator[None]:
        """Have only these observers, for a while."""
        usual, self._sources, self._recorders = (self._sources, self._recorders), [], []
        for observer in observers:
            self.attach(observer)
        try:
            yield
        finally:
            self._sources, self._recorders = usual


def evolved_fields(state: State, backend: str) -> dict[str, Any]:
    """The fields of a state that differ from what starting again would give."""
    changed = state.preset.changing if state.step else ()
    if not state.fields.keys() - set(changed):
        return dict(state.fields)
    fresh = Engine(replace(state, step=0, fields={}), backend)
    return {
        name: values
        for name, values in state.fields.items()
        if name in changed or not np.array_equal(fresh.field(name), values)
    }
