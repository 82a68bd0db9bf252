"""Runs an engine on a thread of its own, behind two queues: requests come in, and snapshots go out."""

import queue
import threading
import time
from collections import deque
from collections.abc import Callable, Sequence
from concurrent.futures import Future, wait
from contextlib import suppress
from functools import partial
from typing import Any, NamedTuple

from playground.backends.backend import Backend
from playground.core.ir.graph import Node
from playground.engine import commands
from playground.engine.engine import Engine, NotCompiledError, Result
from playground.engine.pacing import BUDGET, Pacer
from playground.engine.session import SessionBuilder
from playground.engine.settings import Settings
from playground.errors import DeviceLostError, DivergedError, PlaygroundError, UnknownNameError
from playground.formats.state import State
from playground.media import textures
from playground.media.movies import MovieFrame
from playground.worker import Worker
from playground.workspace.jobs import Reply
from playground.workspace.messages import Pause, Read, Request, ShowPictures, Snapshot, TakeSteps, Task
from playground.workspace.pictures import Pictures

_STALLED = 0.05  # seconds with no frame from the window, after which the loop goes on without one
_KEYFRAME_INTERVAL = 2.0  # seconds, at least
_BYTES_A_SECOND = 4 << 20  # large fields are fetched less often, as the loop waits for the copy


class _NotYet(Exception):
    """The request at the head of the queue is waiting for the compiler."""


class EngineThread:
    """The engine's thread. The window puts a list in `requests` in each frame, and None to end.

    Each list is also the cue for the steps that are due and for a snapshot, which keeps them in time with
    the display. Requests take effect in order. While one waits for the compiler, the old loop runs on.
    """

    def __init__(self, engine: Engine) -> None:
        self.requests: queue.SimpleQueue[Sequence[Request] | None] = queue.SimpleQueue()
        self.snapshots: queue.SimpleQueue[Snapshot] = queue.SimpleQueue()
        self.crash: BaseException | None = None  # a bug that has ended the thread
        self._engine, self._pacer = engine, Pacer(self._take)
        self._compiler = Worker("compiler")
        self._pictures, self._keyframe = Pictures(engine, self.in_background), HostKeyframe(engine)
        self._waiting: deque[Request] = deque()
        self._deferred: commands.Command | None = None  # the one of those that a live source gave
        self._compiling: Future[None] | None = None  # for the first of those
        self._builder: SessionBuilder | None = None  # likewise
        self._replies: list[Reply] = []
        self._errors: list[BaseException] = []
        self._paused, self._steps_taken, self._faults = False, 0, 0
        engine.driver = self
        self._thread = threading.Thread(target=self._run, name="playground-engine", daemon=True)
        self._thread.start()

    def join(self) -> None:
        self._thread.join()

    def defer(self, command: commands.Command) -> None:
        """Queue a live source's command. Only one waits at a time, as its source will offer another."""
        if self._deferred is None:
            self._deferred = command
            self._waiting.append(command)

    def _run(self) -> None:
        try:
            self._loop()
        except BaseException as error:
            self.crash = error
        finally:
            self._engine.driver = None
            self._compiler.cancel()

    def _loop(self) -> None:
        frames = self._receive(None)  # nothing moves before the window is there to show it
        last, slow, idle = time.perf_counter(), False, 0.0
        while None not in frames:
            seconds, last = (now := time.perf_counter()) - last, now
            self._serve()
            if slow and self._replies:
                self._publish()  # or they would wait for one more step
            if not self._paused:
                started = time.perf_counter()
                # What a slow screen made it wait is time that steps can have for nothing.
                self._guarded(partial(self._pacer.tick, seconds, self._engine.settings.speed, BUDGET + idle))
                slow = time.perf_counter() - started > _STALLED
            self._guarded(partial(self._keyframe.tick, seconds))
            for observer in self._engine.observers:
                self._guarded(partial(observer.tick, seconds))
            if frames or self._replies:  # even to a stalled window, which must see each loop in turn
                self._publish()
            finished, frames = time.perf_counter(), self._receive(_STALLED)
            idle = min(time.perf_counter() - finished, BUDGET)
        while self._waiting:
            wait([self._compiling] if self._compiling else [])
            self._serve()
        self._pictures.show(ShowPictures((), "", on_host=True))
        self._publish()

    def _receive(self, patience: float | None) -> list[Sequence[Request] | None]:
        frames = []
        with suppress(queue.Empty):
            frames.append(self.requests.get(timeout=patience))
            while True:
                frames.append(self.requests.get_nowait())
        self._waiting.extend(request for frame in frames for request in frame or ())
        return frames

    def _serve(self) -> None:
        while self._waiting and not (self._compiling and not self._compiling.done()):
            try:
                reply = Reply(self._carry_out(self._waiting[0]))
            except _NotYet:
                return
            except Exception as error:
                reply = Reply(error=self._recovered(error))
            if self._waiting.popleft() is not self._deferred:
                self._replies.append(reply)
            else:
                self._deferred = None
                if reply.error and not isinstance(reply.error, UnknownNameError):  # its preset has gone
                    self._errors.append(reply.error)
            self._compiling = self._builder = None

    def _carry_out(self, request: Request) -> Any:
        match request:
            case ShowPictures():
                self._pictures.show(request)
            case Pause(paused):
                self._paused = paused
            case TakeSteps(count):
                self._take(count)
            case Task(job):
                return job(self._engine)
            case Read(job):
                return self._read(job)
            case _:
                if not self._builder:
                    self._builder = self._engine.prepare(request)
                    is_fade = isinstance(request, commands.CrossFade | commands.FadeToCue)
                    if is_fade or not self._builder.is_quick():
                        mixes = self._mixes_into(self._builder.settings) if is_fade else None
                        self._compile(partial(_build, self._builder, self._next_show(), mixes))
                # If the build failed, this meets the same fault, and reports it or falls back.
                self._engine.commit(self._builder)
        return None

    def _mixes_into(self, new: Settings) -> "_Mixes":
        """What the audience's picture will need in a fade to these settings."""
        with self._engine.as_audience_sees():
            own = textures.mixed(self._engine.shape, new.shape)
            shapes = {*self._engine.shapes, new.shape}
        screen = self._pictures.showing.projector
        if not (screen and (canvas := screen.canvas(shapes))):
            return _Mixes(own)
        graphs = [textures.fitted(shape, canvas, whole=True) for shape in shapes]
        graphs += [textures.mixed(canvas, canvas), *[textures.dimmed(canvas)] * (new.master < 1)]
        return _Mixes(own, [(self._engine.canvas(canvas), graph) for graph in graphs])

    def _read(self, job: Callable[[Engine], Any]) -> Any:
        if self._compiling:
            self._compiling.result()
        try:
            with self._engine.without_compiling():
                return job(self._engine)
        except NotCompiledError as missing:
            return self._compile(missing.build)

    def _compile(self, build: Callable[[], None]) -> None:
        self._compiling = self.in_background(build)
        raise _NotYet

    def in_background(self, build: Callable[[], Result]) -> Future[Result]:
        """Run a build on the compiler's thread. Its end wakes this one, without waiting for a frame."""
        future = self._compiler.submit(build)
        future.add_done_callback(lambda _: self.requests.put(()))
        return future

    def _next_show(self) -> ShowPictures:
        return next(
            (each for each in self._waiting if isinstance(each, ShowPictures)), self._pictures.showing
        )

    def _take(self, count: int) -> None:
        try:
            if not any(observer.intercept_steps(count) for observer in self._engine.observers):
                self._engine.advance(count)
        except DivergedError as error:
            self._paused, self._faults = True, self._faults + 1
            layer, is_in_stack, _ = error.field.partition(".")
            where = f", as the layer {layer} has diverged" if is_in_stack else ""
            raise PlaygroundError(f"Paused on the last good step{where}: {error}") from None
        self._steps_taken += count

    def _guarded(self, work: Callable[[], object]) -> None:
        try:
            work()
        except Exception as error:
            self.report(error)

    def report(self, error: Exception) -> None:
        error = self._recovered(error)
        if str(error) not in map(str, self._errors):  # a fault may recur while the window is stalled
            self._errors.append(error)

    def _recovered(self, error: Exception) -> Exception:
        """The error to show, after doing what can be done about it."""
        if not isinstance(error, DeviceLostError) or self._engine.backend == "cpu":
            return error
        self._pictures.forget()
        try:
            self._engine.restart_on_cpu(self._keyframe.state())
        except Exception as another:
            self._paused = True
            return another
        return PlaygroundError(f"Carrying on from step {self._engine.step:,} on the CPU, as {error}")

    def _publish(self) -> None:
        pictures = self._pictures.draw(self.report)
        self.snapshots.put(
            Snapshot.of(
                self._engine,
                paused=self._paused,
                steps_taken=self._steps_taken,
                faults=self._faults,
                compiling=bool(self._compiling) or self._pictures.compiling,
                pictures=pictures,
                main_picture=self._pictures.main.pixels,
                details=self._pictures.details,
                replies=tuple(self._replies),
                errors=tuple(self._errors),
            )
        )
        self._replies, self._errors = [], []


class _Mixes(NamedTuple):
    """The graphs that draw a fade."""

    own: Node  # on the new loop's grid
    projected: Sequence[tuple[Backend, Node]] = ()  # on a grid of the projector's proportions


def _build(builder: SessionBuilder, show: ShowPictures, mixes: _Mixes | None) -> None:
    """Compile a new loop and its pictures, so that it takes over only when it can be seen too."""
    builder.build()
    settings = builder.settings
    if isinstance(builder.command, commands.Restore | commands.CrossFade):
        for given in builder.command.state.inputs.values():
            if isinstance(given, MovieFrame):
                given.movie.frame(given.number)  # which may mean a seek
    if show.projector:
        builder.backend.prepare(settings.lowered([settings.view().pixels]))
    if settings.master < 1:
        builder.backend.prepare((textures.dimmed(settings.shape),))
    if mixes:
        for backend, graph in ((builder.backend, mixes.own), *mixes.projected):
            backend.prepare((graph,))
        builder.backend.prepare(settings.lowered([settings.view().pixels]))
    for picture in show.pictures if show.preset_text == settings.preset.text else ():
        builder.backend.prepare(settings.lowered([picture.view.pixels]))


class HostKeyframe:
    """A keyframe on the host, to carry on from if the GPU is lost with everything on it."""

    def __init__(self, engine: Engine) -> None:
        self._engine = engine
        self._kept: State | None = None
        self._version, self._wait = -1, _KEYFRAME_INTERVAL

    def tick(self, seconds: float) -> None:
        engine = self._engine
        self._wait -= seconds
        if self._wait <= 0 and engine.backend != "cpu" and engine.version != self._version:
            fields = {name: engine.field(name) for name in engine.preset.fields}
            self._kept, self._version = engine.settings.state(engine.step, fields), engine.version
            self._wait = max(_KEYFRAME_INTERVAL, self._kept.nbytes / _BYTES_A_SECOND)

    def state(self) -> State:
        """The present settings, with the kept fields that still suit them. The others start again."""
        settings, kept = self._engine.settings, self._kept
        if not kept or (kept.shape, kept.preset_file) != (settings.shape, settings.file):
            return settings.state()
        suiting = {
            name: values
            for name, values in kept.fields.items()
            if name in settings.preset.fields
            and (values.dtype, values.shape)
            == ((field := settings.field(name)).dtype(settings.dtype), field.shape(settings.shape))
        }
        return settings.state(kept.step, suiting)
