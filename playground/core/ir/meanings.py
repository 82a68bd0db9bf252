"""Reference NumPy code for the operations that are not elementwise: slow, and easy to check by eye."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np

from playground.core.ir.ops import CentredArray, Edge, each_axis
from playground.core.ir.types import Shape

Array = np.ndarray
EPOCH = "epoch of the clock"  # a parameter that the step count gives: the first step of its epoch
EPOCH_STEPS = 3840  # 64 seconds of `t`
_FAR = 2**30  # beyond this a position has no fraction left, and counts as 0


class BatchMember(NamedTuple):
    """The parameters and seed of one loop in a batch."""

    params: Mapping[str, float]
    seed: int


@dataclass
class Environment:
    """The values of a graph's leaves. Arrays are keyed by their `INPUT` node."""

    arrays: dict[Any, Any] = field(default_factory=dict)
    params: Mapping[str, float] = field(default_factory=dict)
    seed: int = 0
    step: int = 0
    members: tuple[BatchMember, ...] = ()  # in a batch, these stand for `params` and `seed`

    def param(self, name: str) -> float:
        return self.step - self.step % EPOCH_STEPS if name == EPOCH else self.params[name]


@dataclass(frozen=True)
class Context:
    """What an operation's reference code is given besides its arguments."""

    node: Any
    grid: Shape
    env: Environment

    @property
    def attr(self) -> Any:
        return self.node.attr

    @property
    def shape(self) -> Shape:
        return self.node.shape(self.grid)


def _as_index(position: Array) -> Array:
    return np.where(np.abs(position) < _FAR, position, 0).astype(np.int64)


def inside(index: Array, count: int, edge: Edge) -> Array:
    """Map indices into the grid by an edge rule. `count` itself stands for the zero beyond an edge."""
    if edge == "zero":
        return np.where((index >= 0) & (index < count), index, count)
    if edge == "clamp":
        return np.clip(index, 0, count - 1)
    if edge == "reflect":
        return np.minimum(index % (2 * count), (-1 - index) % (2 * count))
    return index % count


def col(at: Context) -> Array:
    return np.arange(at.shape[1])[None]


def row(at: Context) -> Array:
    return np.arange(at.shape[0])[:, None]


def fx(at: Context) -> Array:
    return (np.fft.fftfreq if at.shape[1] == at.grid[1] else np.fft.rfftfreq)(at.grid[1])[None]


def fy(at: Context) -> Array:
    return np.fft.fftfreq(at.grid[0])[:, None]


def random(at: Context, i: Array, j: Array) -> Array:
    """Philox4x32-10 on the counter (i, j, step, stream), keyed by the seed."""
    mask, step = 0xFFFFFFFF, at.env.step if at.attr.moving else 0
    for pace in at.attr.paces:
        step = pace.count(step & mask)
    counter: list[Any] = [_as_index(i), _as_index(j), step, at.attr.stream]
    counter = [np.asarray(word & mask).astype(np.uint64) for word in counter]
    high, low = divmod(at.env.seed ^ at.attr.seed, 2**32)
    for _ in range(10):
        p, q = counter[0] * 0xD2511F53, counter[2] * 0xCD9E8D57
        counter = [q >> 32 ^ counter[1] ^ low, q & mask, p >> 32 ^ counter[3] ^ high, p & mask]
        low, high = low + 0x9E3779B9 & mask, high + 0xBB67AE85 & mask
    first, second = (((word >> 9) + 0.5) / 2**23 for word in counter[:2])
    return first + 1j * second


def roll(at: Context, a: Array, down: Array, right: Array) -> Array:
    return np.roll(a, (_as_index(down).item(), _as_index(right).item()), (0, 1))


def _cells_at(a: Array, rows: Array, cols: Array, edge: Edge) -> Array:
    return np.pad(a, (0, 1))[inside(rows, a.shape[0], edge), inside(cols, a.shape[1], edge)]


def _shifted(a: Array, down: int, right: int, edge: Edge) -> Array:
    return _cells_at(a, np.arange(a.shape[0])[:, None] - down, np.arange(a.shape[1]) - right, edge)


def gather(at: Context, a: Array, cols: Array, rows: Array) -> Array:
    return _cells_at(a, _as_index(np.floor(rows)), _as_index(np.floor(cols)), at.attr)


def sample(at: Context, a: Array, cols: Array, rows: Array) -> Array:
    left, top = np.floor(cols), np.floor(rows)

    def along(i: Array) -> Array:
        first, second = (_cells_at(a, i, _as_index(left) + j, at.attr) for j in (0, 1))
        return first + (second - first) * (cols - left)

    upper, lower = (along(_as_index(top) + i) for i in (0, 1))
    return upper + (lower - upper) * (rows - top)


def texture(at: Context, words: Array, cols: Array, rows: Array) -> Array:
    first, stride, count, across, down = at.attr
    picture = words.view(np.uint8)[:, first::stride][:, :count]

    def tent(places: Array, reach: float) -> list[tuple[Array, Array]]:
        near = [_as_index(np.floor(places - reach)) + 1 + tap for tap in range(int(np.ceil(2 * reach)))]
        return [(index, np.maximum(reach - abs(index - places), 0)) for index in near]

    taps = [
        (_cells_at(picture, i, j, "clamp"), a * b) for i, a in tent(rows, down) for j, b in tent(cols, across)
    ]
    return np.asarray(sum(level * weight for level, weight in taps) / sum(weight for _, weight in taps))


def deposit(at: Context, amount: Array, cols: Array, rows: Array) -> Array:
    left, top, out = np.floor(cols), np.floor(rows), np.zeros(np.add(at.grid, 1), amount.dtype)
    for i, j in np.ndindex(2, 2):
        share = (rows - top if i else 1 - (rows - top)) * (cols - left if j else 1 - (cols - left))
        cells = (
            inside(_as_index(top) + i, at.grid[0], at.attr),
            inside(_as_index(left) + j, at.grid[1], at.attr),
        )
        np.add.at(out, cells, amount * share)
    return out[:-1, :-1]


def _fixed_scale(bound: Array) -> Array:
    """The power of two that brings the bound just short of 2^61."""
    return np.asarray(2.0 ** (61 - np.frexp(bound)[1].astype(float)))


def fixed_deposit(at: Context, amount: Array, cols: Array, rows: Array, bound: Array) -> Array:
    return np.rint(deposit(at, amount, cols, rows) * _fixed_scale(bound))


def from_fixed(at: Context, sums: Array, bound: Array) -> Array:
    return sums / _fixed_scale(bound) + 0 * bound


def matmul(at: Context, matrix: Array, *channels: Array) -> Array:
    return np.tensordot((matrix.T if at.attr.transposed else matrix)[at.attr.channel], channels, 1)


def taps(at: Context, *weights: Array) -> Array:
    return CentredArray.of(np.reshape(weights, at.attr), wraps=True).array(at.grid, np.float64)


def convolve(at: Context, a: Array, kernel: Array, *reach: Array) -> Array:
    """Convolve with a kernel that is a field centred on its origin cell. `a` is extended by its edge rule."""
    (rows, cols), (down, across) = a.shape, each_axis(getattr(at.attr, "edge", at.attr))
    extended = _cells_at(
        a, np.arange(-rows, 2 * rows)[:, None], np.arange(cols), down if rows > 1 else "wrap"
    )
    extended = _cells_at(extended, np.arange(3 * rows)[:, None], np.arange(-cols, 2 * cols), across)
    whole = np.fft.ifft2(np.fft.fft2(extended) * np.fft.fft2(kernel, extended.shape))
    result = whole[rows + rows // 2 :, cols + cols // 2 :][:rows, :cols]
    return result if np.iscomplexobj(a) or np.iscomplexobj(kernel) else result.real


def stencil(at: Context, a: Array, *weights: Array) -> Array:
    rows, cols, edge = at.attr
    moved = (_shifted(a, i - rows // 2, j - cols // 2, edge) for i, j in np.ndindex(rows, cols))
    return np.sum([weight * cells for weight, cells in zip(weights, moved, strict=True)], axis=0)


def reduction(reduce: Callable[..., Array]) -> Callable[[Context, Array], Array]:
    return lambda at, a: reduce(a, axis=at.attr, keepdims=True)


def scan(at: Context, a: Array, weight: Array | None = None) -> Array:
    kind, axis, reverse, exclusive = at.attr

    def lines(values: Array) -> Array:
        return np.moveaxis(values, axis, 0)[:: -1 if reverse else 1]

    a = a.astype(np.float64) if kind == "wide" else a
    out = np.empty_like(a)
    if weight is not None:
        lines(out)[...] = _smear(lines(a), lines(weight))
    elif kind == "max":
        lines(out)[...] = np.maximum.accumulate(lines(a))
    else:
        lines(out)[...] = np.cumsum(lines(a), axis=0) - exclusive * lines(a)
    return out


def _smear(a: Array, weight: Array) -> Array:
    """A running average that wraps: it starts from the value that it comes round to."""

    def run(cells: Array, start: Array) -> Array:
        found = [start]
        for cell, share in zip(cells, weight, strict=True):
            found.append(found[-1] + share * (cell - found[-1]))
        return np.array(found[1:])

    zero = np.zeros_like(a[0])
    return run(a, run(a, zero)[-1] / run(np.ones_like(a), zero)[-1])


def box(at: Context, a: Array, radius: Array) -> Array:
    (axis, edge), reach = at.attr, _as_index(radius).item()
    count, offsets = a.shape[axis], np.arange(-reach, reach + 1)
    shares = [
        np.bincount(inside(cell + offsets, count, edge), minlength=count + 1)[:count] for cell in range(count)
    ]
    return np.moveaxis(np.tensordot(np.array(shares, a.dtype) / len(offsets), a, (1, axis)), 0, axis)


def box_of_sums(at: Context, sums: Array, radius: Array) -> Array:
    return box(at, np.diff(sums, axis=at.attr.axis, prepend=0), radius)


def fft2(at: Context, a: Array) -> Array:
    if at.attr.real:
        return np.fft.irfft2(a, at.grid) if at.attr.inverse else np.fft.rfft2(a)
    return np.fft.ifft2(a) if at.attr.inverse else np.fft.fft2(a)


def fft(at: Context, a: Array) -> Array:
    axis, inverse, real, normalised = at.attr
    transform = [[np.fft.fft, np.fft.rfft], [np.fft.ifft, np.fft.irfft]][inverse][real]
    return transform(a, at.grid[axis], axis, "backward" if inverse == normalised else "forward")


def _level(value: Array, count: int) -> Array:
    return (np.clip(np.nan_to_num(value), 0, 1) * (count - 1) + 0.5).astype(np.uint32)


def lookup(at: Context, palette: Array, value: Array) -> Array:
    return palette[0, _level(value, palette.size)]


def pack_rgb(at: Context, red: Array, green: Array, blue: Array) -> Array:
    return _level(red, 256) | _level(green, 256) << 8 | _level(blue, 256) << 16 | 255 << 24
