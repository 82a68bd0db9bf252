"""The Python interface to one loop: `Simulation`."""

import io
import operator
import os
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, MutableMapping
from functools import partial
from typing import Any, Self

import numpy as np
from numpy.typing import DTypeLike

from playground import backends
from playground import progress as bars
from playground.analysis import measures as measuring
from playground.api import copying, lending, opening
from playground.api.opening import Overrides
from playground.api.writing import FileRequest, FileWriter
from playground.core.ir import vectors
from playground.engine import commands
from playground.engine.engine import Engine
from playground.errors import InputError, UnknownNameError, warn_once
from playground.export import page, saving
from playground.files import as_path
from playground.formats import stills
from playground.learning import fitting
from playground.learning.backprop import Backprop
from playground.learning.objective import Objective
from playground.live import pictures, sound

_INLINE_PIXELS = 1024  # along the longer side of a notebook's picture, at most
_KEPT_GRADIENT_BYTES = 1 << 30  # of one `grad`'s states, which are kept for the next call


class _EngineMapping(MutableMapping[str, Any]):
    """A fixed set of names whose values are read from the engine and written through commands."""

    def __init__(
        self, kind: str, names: Collection[str], read: Callable[[str], Any], write: Callable[[str, Any], None]
    ) -> None:
        self._kind, self._names, self._read, self._write = kind, names, read, write

    def __getitem__(self, name: str) -> Any:
        if name not in self._names:
            raise UnknownNameError(self._kind, name, self._names)
        return self._read(name)

    def __setitem__(self, name: str, value: Any) -> None:
        self._write(name, value)

    def __delitem__(self, name: str) -> None:
        raise TypeError(f"a {self._kind} cannot be removed")

    def __contains__(self, name: object) -> bool:
        return name in self._names

    def __iter__(self) -> Iterator[str]:
        return iter(self._names)

    def __len__(self) -> int:
        return len(self._names)

    def __repr__(self) -> str:
        return repr(dict(self))


class Simulation:
    """A running loop.

    `source` is a built-in name, a preset file, a saved PNG, a recording or a pattern file. `shape`
    (rows, cols), `seed` and `pattern` default to the source's own. `backend` is "auto", "cuda", "webgpu"
    or "cpu". `dtype` is "float32" or "float64", by default as the preset says.
    `params` and `inputs` are in place before the fields start. `bindings` has parameters follow expressions,
    and `finish` sets controls such as "bloom". `audio` is a sound file, which plays as you step, or "system",
    "mic" or a device's name, which hold the steps to real time.

    A saved PNG carries on from its step; at another `shape` its fields are resampled. A recording
    gives its commands as you step, until it ends or you change something.
    """

    _backprop: Backprop | None = None

    def __init__(
        self,
        source: str | os.PathLike[str],
        shape: tuple[int, int] | None = None,
        seed: int | None = None,
        backend: str = "auto",
        pattern: str | None = None,
        *,
        params: Mapping[str, Any] | None = None,
        inputs: Mapping[str, Any] | None = None,
        audio: str | os.PathLike[str] | None = None,
        bindings: Mapping[str, str] | None = None,
        finish: Mapping[str, Any] | None = None,
        dtype: DTypeLike | None = None,
    ) -> None:
        if isinstance(source, str) and "\n" in source.strip():
            raise InputError("a source is a name or a file; for a preset's text, use Simulation.from_text")
        self._backend = backends.checked_name(backend)
        self._engine = opening.start(
            source, backend, shape=shape, seed=seed, pattern=pattern, params=params, inputs=inputs,
            bindings=bindings, finish=finish, dtype=dtype,
        )  # fmt: skip
        self._listen(audio)

    @classmethod
    def from_text(
        cls,
        text: str,
        shape: tuple[int, int] | None = None,
        seed: int | None = None,
        backend: str = "auto",
        *,
        params: Mapping[str, Any] | None = None,
        inputs: Mapping[str, Any] | None = None,
        audio: str | os.PathLike[str] | None = None,
        bindings: Mapping[str, str] | None = None,
        finish: Mapping[str, Any] | None = None,
        dtype: DTypeLike | None = None,
    ) -> Self:
        """Start from a preset's text. It reads no files: an input that names one must be among `inputs`."""
        if not isinstance(text, str):
            raise TypeError(
                f"a preset's text is a str, not {type(text).__name__}; Simulation(path) opens a file"
            )
        overrides = Overrides.of(
            shape, seed, params=params, inputs=inputs, bindings=bindings, finish=finish, dtype=dtype
        )
        sim = cls._from_engine(opening.start_text(text, overrides, backend), backend)
        sim._listen(audio)
        return sim

    def _listen(self, audio: str | os.PathLike[str] | None) -> None:
        if audio is not None:
            sound.attach(self._engine, audio)

    @classmethod
    def _from_engine(cls, engine: Engine, backend: str) -> Self:
        sim = cls.__new__(cls)
        sim._engine, sim._backend = engine, backends.checked_name(backend)
        return sim

    @property
    def params(self) -> MutableMapping[str, Any]:
        """The parameters. A choice reads as an index, and takes that or a name. A colour is (r, g, b).

        One that is bound reads as the value that it has followed.
        """
        engine = self._engine
        return _EngineMapping(
            "parameter",
            engine.preset.params,
            lambda name: engine.bound_values.get(name, engine.params[name]),
            lambda name, value: engine.apply(commands.SetParams({name: value})),
        )

    @property
    def fields(self) -> MutableMapping[str, Any]:
        """The fields. Reading one gives a NumPy copy; assign an array to change it.

        A vector field is (rows, cols, channels).
        """
        engine = self._engine
        return _EngineMapping(
            "field",
            engine.preset.fields,
            engine.field,
            lambda name, array: engine.apply(commands.SetField(name, array)),
        )

    @property
    def inputs(self) -> MutableMapping[str, Any]:
        """The pictures and arrays that the preset takes. Assign an array, a path, or None for the default.

        A picture also takes a video's path, "camera", "camera:N" or "screen".
        Reading one gives a copy, with a picture fitted to the grid, or None if nothing has been given.
        """
        engine = self._engine
        return _EngineMapping(
            "input", engine.preset.inputs, engine.input, partial(pictures.set_input, engine)
        )

    @property
    def views(self) -> tuple[str, ...]:
        """The names that `frame` takes."""
        return tuple(self._engine.preset.views)

    @property
    def shape(self) -> tuple[int, int]:
        return self._engine.shape

    @property
    def dtype(self) -> np.dtype[Any]:
        """The type of its real numbers."""
        return np.dtype(self._engine.settings.dtype)

    @property
    def seed(self) -> int:
        return self._engine.seed

    @property
    def steps(self) -> int:
        """How many steps have been taken: the preset language's `n`."""
        return self._engine.step

    @property
    def backend(self) -> str:
        """The back end in use: "cuda", "webgpu" or "cpu"."""
        return self._engine.backend

    def step(self, count: int = 1) -> None:
        """Take steps, and return when they are done.

        A field that turns NaN or infinite raises a `FloatingPointError`, with the last good state kept.
        """
        self._engine.advance(count)

    def reset(self, seed: int | None = None) -> None:
        """Start again from step 0 and the start of a sound file, with the current parameters."""
        reset = self._engine.prepare(commands.Reset(seed))
        if heard := self._engine.observer(sound.Sound):
            heard.restart()  # first, as a field's start may read `song`
        self._engine.commit(reset)

    def frame(self, view: str | None = None) -> np.ndarray:
        """A view, by default the main one, at the field's size: (rows, cols, 3) uint8.

        For a line that is one row of colours; `save` draws its curve.
        """
        return self._engine.frame(self._engine.view(view))

    def lend(self, name: str) -> Any:
        """A field as it is now, for `from_dlpack` in PyTorch, JAX or CuPy. Under CUDA it stays on the GPU.

        Later steps leave it as it is, and writing to it does not change the loop.
        """
        return lending.lend(self._engine, name)

    def evaluate(self, expression: str) -> np.ndarray:
        """Evaluate an expression now. The result has a field's shape, or none if it is a number.

        A reduction along one axis keeps that axis, at length 1. A vector's channels come last.
        """
        value = self._engine.preset.expression(expression)
        arrays = self._engine.evaluate(vectors.channels(value))
        if isinstance(value, vectors.Vector):
            return np.stack(np.broadcast_arrays(*arrays), axis=-1)
        return np.array(arrays[0])

    def measure(
        self, steps: int, every: int = 1, measures: Mapping[str, str] | None = None
    ) -> dict[str, np.ndarray]:
        """Take steps, and return columns: "step", the preset's measures and these, after every so many.

        A measure is any expression. Its column has time as the first axis, and then the shape that `evaluate`
        gives. After a divergence or Ctrl-C, the exception's `measured` has the rows so far.
        """
        values = measuring.select_values(self._engine.preset, measures)
        record = measuring.Record(self._engine, values, every, steps)
        try:
            self.step(steps)
        except BaseException as error:
            vars(error)["measured"] = record.stop()
            raise
        return record.stop()

    def grad(self, loss: str, wrt: str | Iterable[str], steps: int = 1) -> tuple[float, dict[str, Any]]:
        """The loss after so many steps from now, and its gradient by each name. This stays as it was.

        A name is a parameter, a field (its present values) or an input. For a complex value, the gradient
        is dL/dRe + i dL/dIm.
        """
        fit = fitting.plan(None, loss=loss, learn=wrt, steps=steps)
        earlier, self._backprop = self._backprop, None
        objective = Objective(self._engine.session, fit, earlier)
        self._backprop = objective.backprop if objective.backprop.nbytes <= _KEPT_GRADIENT_BYTES else None
        return objective.loss_and_gradients()

    def fit(
        self,
        iterations: int | None = None,
        *,
        loss: str | None = None,
        learn: str | Iterable[str] | None = None,
        steps: int | None = None,
        rate: float | None = None,
        batch: int | None = None,
        pool: int | None = None,
        damage: int | None = None,
    ) -> np.ndarray:
        """Learn values that make a loss small after so many steps from now. Gives each iteration's loss.

        What is left out is as the preset's `[fit]` says. The best values stay in place, even after Ctrl-C,
        and no step is taken.
        """
        fit = fitting.plan(
            self._engine.preset.fit, loss=loss, learn=learn, steps=steps, rate=rate, iterations=iterations,
            batch=batch, pool=pool, damage=damage,
        )  # fmt: skip
        return fitting.run(self._engine, fit, bars.if_watched)

    def save(
        self,
        path: str | os.PathLike[str],
        *,
        steps: int | None = None,
        every: int | None = None,
        fps: float | None = None,
        loop: bool = False,
        view: str | None = None,
        shape: tuple[int, int] | None = None,
        depth: int = 8,
        state: bool = True,
        dpi: float | None = None,
        legend: bool = False,
        measures: Mapping[str, str] | None = None,
    ) -> None:
        """Take any `steps`, and write what `playground render` would, replacing `path`.

        A .png reopens at its very step, an .npz has the fields, and an .html runs on in a browser. A video or
        numbered frames film the steps, and a .csv has their measures: these need `steps`, and take `every`.
        Given `every` or `measures`, an .npz has what `measure` gives, and not the fields. A .tif has the
        values of the field that `view` names, by default the first, in float32.
        With `loop`, a video ends where it begins, and lasts 6 seconds unless `steps` says otherwise.

        `view` may also be a field, "spectrum" or "panes"; a larger `shape` draws it anew; `depth` is 8 or 16
        bits; `dpi` is for a printer; `legend` adds axes, colour bars and notes; and `state=False` saves the
        picture alone.
        """
        framing = saving.Framing(view, shape, depth, dpi, legend)
        if measures and every is None and as_path(path).suffix.lower() == ".npz":
            every = 1
        request = FileRequest(as_path(path), framing, every, fps, loop, state, measures or None)
        request.check()
        if steps is None and request.needs_length:
            raise InputError(f"say how long {request.path.name} runs, such as steps=600")
        if (every is not None and operator.index(every) < 1) or (fps is not None and not 0.1 <= fps <= 240):
            raise InputError("every is 1 or more, and fps is from 0.1 to 240")
        if note := FileWriter(self._engine, request).write(steps):
            warn_once(f"Saving a {request.path.suffix.lower()}: {note}")

    def show(self, view: str | None = None) -> page.NotebookPage:
        """Show the live web page in a notebook. It runs on from this step by itself."""
        saving.views_named(self._engine, view)
        return page.NotebookPage(page.prepare(self._engine, view)().text, self._engine.preset.title)

    def close(self) -> None:
        """Turn off any camera, video or sound, and end their threads. The fields can still be read."""
        self._backprop = None
        self._engine.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def copy(self) -> Self:
        """Another simulation, which carries on from here to the same bits. Neither affects the other."""
        return self._from_snapshot(*self._snapshot())

    def __copy__(self) -> Self:
        return self.copy()

    def __deepcopy__(self, memo: object) -> Self:
        return self.copy()

    def __reduce__(self) -> tuple[Any, ...]:
        return self._from_snapshot, self._snapshot()

    def _snapshot(self) -> tuple[copying.Snapshot, str]:
        return copying.snapshot(self._engine), self._portable_backend

    @property
    def _portable_backend(self) -> str:
        """The back end for a copy. What "auto" put on a GPU may be carried on where there is none."""
        return "cpu" if self.backend == "cpu" else self._backend

    @classmethod
    def _from_snapshot(cls, snapshot: copying.Snapshot, backend: str) -> Self:
        return cls._from_engine(snapshot.resume(backend), backend)

    def _repr_png_(self) -> bytes:
        """What a notebook shows."""
        whole = self._engine.picture()
        (rows, cols), shrink = whole.shape[:2], max(1, max(whole.shape) / _INLINE_PIXELS)
        shape, file = (max(1, round(rows / shrink)), max(1, round(cols / shrink))), io.BytesIO()
        stills.write_png(file, stills.resampled(whole, shape))
        return file.getvalue()

    def __repr__(self) -> str:
        rows, cols = self.shape
        return f"<Simulation {self._engine.preset.name!r} {cols}x{rows} on {self.backend}, step {self.steps}>"
