"""Ordinary presets, and the same steps written once for any library with NumPy's names."""

import math
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import scipy.fft

from benchmarks.trials import Trial
from playground import Simulation
from playground.core.ir.types import Shape

PRESETS = Path(__file__).with_name("presets")
CHECKED_STEPS = 2
Arrays = tuple[Any, ...]


class Case(NamedTuple):
    name: str
    shape: Shape


@dataclass(frozen=True)
class Library:
    """What differs among the libraries."""

    xp: Any
    fft: Any
    whole: Callable[[Any], Any]  # floats to indices
    scatter: Callable[[Any, Any, Any], Any]  # a flat array, with some amounts added at some indices
    fuse: Callable[[Any], Any] = lambda function: function  # makes one kernel of a function, if it can


@dataclass(frozen=True)
class Work:
    """The first field is the one that is checked. A vector's channels come first, as suits the peers."""

    start: Callable[[Shape], Mapping[str, np.ndarray]]
    step: Callable[..., Arrays]  # of the library, the fields and the constants
    constants: Callable[[Shape], Arrays] = lambda shape: ()
    spectral: bool = False  # its complex values keep PyTorch from compiling it whole


def _noise(shape: tuple[int, ...], seed: int = 0) -> np.ndarray:
    return np.random.default_rng(seed).random(shape, np.float32)


def _smooth(shape: Shape, seed: int, cells: float = 20) -> np.ndarray:
    """Lumps of about this size, with a deviation of 1."""
    f = np.hypot(*_frequencies(shape))
    lumps = scipy.fft.irfft2(
        scipy.fft.rfft2(_noise(shape, seed) - 0.5) * np.exp(-((cells * f) ** 2)) * (f > 0), shape
    )
    return (lumps / lumps.std()).astype(np.float32)


def _frequencies(shape: Shape) -> tuple[np.ndarray, np.ndarray]:
    return np.fft.rfftfreq(shape[1])[None], np.fft.fftfreq(shape[0])[:, None]


def _places(shape: Shape) -> tuple[np.ndarray, np.ndarray]:
    """Across and down from the centre cell, as a row and a column."""
    return np.arange(shape[1])[None] - shape[1] // 2.0, np.arange(shape[0])[:, None] - shape[0] // 2.0


def _laplacian(xp: Any, a: Any) -> Any:
    return xp.roll(a, 1, -1) + xp.roll(a, -1, -1) + xp.roll(a, 1, -2) + xp.roll(a, -1, -2) - 4 * a


def _corners(library: Library, cols: Any, rows: Any, shape: Shape, *, wraps: bool) -> list[tuple[Any, Any]]:
    """The flat index and the weight of each of the four cells about some places."""
    left, top = library.xp.floor(cols), library.xp.floor(rows)

    def inside(place: Any, count: int) -> Any:
        return library.whole(place) % count if wraps else library.xp.clip(library.whole(place), 0, count - 1)

    return [
        (inside(top + i, shape[0]) * shape[1] + inside(left + j, shape[1]), down * across)
        for i, down in enumerate((1 - (rows - top), rows - top))
        for j, across in enumerate((1 - (cols - left), cols - left))
    ]


def _react(u: Any, v: Any, spread_u: Any, spread_v: Any) -> Arrays:
    reaction = u * v * v
    return u + 0.2 * spread_u - reaction + 0.04 * (1 - u), v + 0.1 * spread_v + reaction - 0.1 * v


def _gray_scott(library: Library, u: Any, v: Any) -> Arrays:
    return library.fuse(_react)(u, v, _laplacian(library.xp, u), _laplacian(library.xp, v))


def _wave(library: Library, h: Any, v: Any) -> Arrays:
    v = 0.9999 * (v + 0.2 * _laplacian(library.xp, h))
    return h + v, v


def _life(library: Library, a: Any) -> Arrays:
    xp = library.xp
    three = a + xp.roll(a, 1, 1) + xp.roll(a, -1, 1)
    neighbours = three + xp.roll(three, 1, 0) + xp.roll(three, -1, 0) - a
    return (xp.where((neighbours == 3) | ((neighbours == 2) & (a != 0)), xp.ones_like(a), xp.zeros_like(a)),)


def _vorticity_constants(shape: Shape) -> Arrays:
    (fx, fy), f = _frequencies(shape), np.hypot(*_frequencies(shape))
    inverse = 1 / np.maximum(f * f, 1e-12)
    return (
        1j * np.stack(np.broadcast_arrays(fy * inverse, -fx * inverse, fx, fy)),
        -1.0 * (f < 1 / 3),
        2 * f * f,
    )


def _advection(u: Any, v: Any, across: Any, down: Any) -> Any:
    return u * across + v * down


def _slope(advected: Any, spectrum: Any, kept: Any, friction: Any) -> Any:
    return advected * kept - friction * spectrum


def _ahead(spectrum: Any, slope: Any) -> Any:
    return spectrum + 0.01 * slope


def _combined(spectrum: Any, first: Any, second: Any, third: Any, fourth: Any) -> Any:
    return spectrum + (0.02 / 6) * (first + 2 * (second + third) + fourth)


def _vorticity(library: Library, w: Any, derivatives: Any, kept: Any, friction: Any) -> Arrays:
    fft, fuse, shape = library.fft, library.fuse, tuple(w.shape)

    def slope(spectrum: Any) -> Any:
        advected = fft.rfft2(fuse(_advection)(*fft.irfft2(derivatives * spectrum, shape)))
        return fuse(_slope)(advected, spectrum, kept, friction)

    spectrum = fft.rfft2(w)
    first = slope(spectrum)
    second = slope(fuse(_ahead)(spectrum, first))
    third = slope(fuse(_ahead)(spectrum, second))
    return (
        fft.irfft2(fuse(_combined)(spectrum, first, second, third, slope(spectrum + 0.02 * third)), shape),
    )


def _rings(shape: Shape) -> Arrays:
    f = np.hypot(*_frequencies(shape))
    return (
        np.stack([np.cos(ring * f) * np.exp(-((6 * f) ** 2)) / math.prod(shape) for ring in (30, 40, 50)]),
    )


def _grown(xp: Any, c: Any, own: Any) -> Any:
    u = 0.8 * own + 0.2 * xp.roll(own, -1, 0)
    return xp.clip(c + 0.1 * (2 * xp.exp(-(((u - 0.3) / 0.07) ** 2) / 2) - 1), 0, 1)


def _lenia(library: Library, c: Any, rings: Any) -> Arrays:
    own = library.fft.irfft2(library.fft.rfft2(c) * rings, tuple(c.shape[1:]), norm="forward")
    return (library.fuse(_grown)(library.xp, c, own),)


def _feedback(library: Library, c: Any, across: Any, down: Any) -> Arrays:
    xp, shape, cos, sin = library.xp, tuple(c.shape[1:]), math.cos(0.01) / 1.01, math.sin(0.01) / 1.01
    cols, rows = across * cos + down * sin + shape[1] // 2, down * cos - across * sin + shape[0] // 2
    corners = _corners(library, cols, rows, shape, wraps=False)
    warped = sum(c.reshape(3, -1)[:, index] * weight for index, weight in corners)
    moved = 0.9 * warped + 0.1 * xp.roll(warped, -1, 0)
    return (xp.tanh(1.1 * moved + 0.1 * _laplacian(xp, moved)),)


def _agents(shape: Shape) -> dict[str, np.ndarray]:
    px, py = np.broadcast_arrays(*(np.float32(each / (shape[0] / 2)) for each in _places(shape)))
    return {"trail": 3 + _smooth(shape, 0), "heading": 6.28 * _noise(shape), "px": px.copy(), "py": py.copy()}


def _physarum(library: Library, trail: Any, heading: Any, px: Any, py: Any) -> Arrays:
    xp, shape = library.xp, tuple(trail.shape)
    unit, aspect = shape[0] / 2, shape[1] / shape[0]

    def corners(x: Any, y: Any) -> list[tuple[Any, Any]]:
        return _corners(library, x * unit + shape[1] // 2, y * unit + shape[0] // 2, shape, wraps=True)

    def smell(angle: float) -> Any:
        nose = corners(px + 0.02 * xp.cos(heading + angle), py + 0.02 * xp.sin(heading + angle))
        return sum(trail.reshape(-1)[index] * weight for index, weight in nose)

    heading = heading + 0.4 * xp.tanh(smell(0.5) - smell(-0.5))
    px = (px + 0.002 * xp.cos(heading) + aspect) % (2 * aspect) - aspect
    py = (py + 0.002 * xp.sin(heading) + 1) % 2 - 1
    flat = (0.85 * (trail + 0.15 * _laplacian(xp, trail))).reshape(-1)
    for index, weight in corners(px, py):
        flat = library.scatter(flat, index.reshape(-1), 0.15 * weight.reshape(-1))
    return flat.reshape(shape), heading, px, py


WORKS = {
    "gray-scott": Work(
        lambda shape: {"u": 1 - 0.5 * _noise(shape), "v": 0.4 * _noise(shape, 1)}, _gray_scott
    ),
    "wave": Work(lambda shape: {"h": _noise(shape), "v": np.zeros(shape, np.float32)}, _wave),
    "life": Work(lambda shape: {"a": np.float32(_noise(shape) < 0.3)}, _life),
    "vorticity": Work(lambda shape: {"w": 0.1 * _smooth(shape, 0)}, _vorticity, _vorticity_constants, True),
    "lenia": Work(lambda shape: {"c": 0.6 * _noise((3, *shape))}, _lenia, _rings, True),
    "feedback": Work(
        lambda shape: {"c": np.stack([_smooth(shape, seed) for seed in range(3)])}, _feedback, _places
    ),
    "physarum": Work(_agents, _physarum),
}


def single(values: np.ndarray) -> np.ndarray:
    return np.ascontiguousarray(values, np.complex64 if np.iscomplexobj(values) else np.float32)


def expected(case: Case) -> np.ndarray:
    def scatter(flat: np.ndarray, indices: np.ndarray, amounts: np.ndarray) -> np.ndarray:
        return flat + np.bincount(indices, amounts, len(flat))

    work, library = WORKS[case.name], Library(np, scipy.fft, lambda places: places.astype(int), scatter)
    fields = tuple(values.astype(float) for values in work.start(case.shape).values())
    for _ in range(CHECKED_STEPS):
        fields = work.step(library, *fields, *work.constants(case.shape))
    return fields[0]


def ours(backend: str, case: Case) -> Trial:
    sim, start = (
        Simulation(PRESETS / f"{case.name}.toml", case.shape, backend=backend),
        WORKS[case.name].start(case.shape),
    )
    for name, values in start.items():
        sim.fields[name] = np.moveaxis(values, 0, 2) if values.ndim == 3 else values
    sim.step(CHECKED_STEPS)
    first = sim.fields[next(iter(start))]
    return Trial(np.moveaxis(first, 2, 0) if first.ndim == 3 else first, sim.step, sim=sim)


def in_jax(platform: str, case: Case) -> Trial:
    import jax
    import jax.numpy as jnp

    jax.config.update("jax_platforms", platform)
    work, length = WORKS[case.name], 24
    library = Library(
        jnp, jnp.fft, lambda places: places.astype(jnp.int32), lambda flat, at, more: flat.at[at].add(more)
    )
    constants = tuple(jnp.asarray(single(each)) for each in work.constants(case.shape))

    def steps(fields: Arrays, constants: Arrays, count: int) -> Arrays:
        def step(fields: Arrays, _: None) -> tuple[Arrays, None]:
            return work.step(library, *fields, *constants), None

        return jax.lax.scan(step, fields, length=count, unroll=2)[0]

    compiled, state = (
        jax.jit(steps, static_argnums=2),
        [tuple(map(jnp.asarray, work.start(case.shape).values()))],
    )
    result = np.asarray(compiled(state[0], constants, CHECKED_STEPS)[0])

    def run(count: int) -> None:
        for _ in range(count):
            state[0] = compiled(state[0], constants, length)
        state[0][0].block_until_ready()

    run(1)
    return Trial(result, run, length)
