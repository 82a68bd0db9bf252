"""The operations that go through Python, to NumPy or a compiled loop. Each fills its `out`."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np

from playground.backends.cpu import fft, loops
from playground.core.ir.graph import Node
from playground.core.ir.ops import Op
from playground.core.ir.specs import SPECS

Array = np.ndarray


@dataclass(frozen=True)
class Site:
    """What a call knows besides its arguments."""

    node: Node
    first: int  # the row of the whole result that `out` starts at
    lines: Array  # float64 scratch: two rows, each at least as long as the field's longer side


def function(site: Site) -> Callable[..., Any]:
    """A function of the node's arguments and `out=`."""
    op, meaning = site.node.op, SPECS[site.node.op].meaning
    if op in _FUNCTIONS:
        return partial(_FUNCTIONS[op], site)
    return meaning if isinstance(meaning, np.ufunc) else lambda *args, out: np.copyto(out, meaning(*args))


def _index(site: Site, out: Array) -> None:
    out[...] = np.arange(out.size).reshape(out.shape)


def _copy(site: Site, a: Array, out: Array) -> None:
    np.copyto(out, a)


def _reduce(site: Site, a: Array, out: Array) -> None:
    axis = site.node.attr
    operation = {Op.SUM: np.add, Op.MIN: np.minimum, Op.MAX: np.maximum}[site.node.op]
    if axis == 0 and operation is np.add:  # NumPy sums pairwise only along rows
        out[...] = np.add.reduce(a, 0, np.float64, out=site.lines[0, : a.shape[1]]).reshape(out.shape)
    else:
        operation.reduce(a, axis, out=out, keepdims=True)


def _lines(arrays: Sequence[Array], axis: int, reverse: bool = False) -> list[Array]:
    """Views in which the lines run down axis 0."""
    return [(array.T if axis else array)[:: -1 if reverse else 1] for array in arrays]


def _scan(site: Site, a: Array, weight: Array | None = None, *, out: Array) -> None:
    kind, axis, reverse, exclusive = site.node.attr
    a, weight, out = _lines([a, a if weight is None else weight, out], axis, reverse)
    carry, total = site.lines[:, : a.shape[1]]
    if kind == "smear":
        loops.smear_carry(a, weight, carry, total)
    else:
        carry[:] = 0 if kind == "sum" else -np.inf
    loops.scan(a, weight, loops.SCANS.index(kind), exclusive, carry, out)


def _whole(number: Array) -> int:
    return int(number.item()) if np.isfinite(number.item()) else 0


def _box(site: Site, a: Array, radius: Array, out: Array) -> None:
    axis, edge = site.node.attr
    if edge == "wrap":
        (loops.box_rows if axis else loops.box_cols)(a, _whole(radius), site.lines[0, : a.shape[1]], out)
    else:
        a, out = _lines([a, out], axis)
        loops.box_lines(a, _whole(radius), loops.EDGES.index(edge), site.lines[0], out)


def _deposit(site: Site, amounts: Array, cols: Array, rows: Array, out: Array) -> None:
    sums = np.zeros(out.shape)
    loops.deposit(amounts.ravel(), cols.ravel(), rows.ravel(), loops.EDGES.index(site.node.attr), sums)
    out[...] = sums


def _element(site: Site, table: Array, out: Array) -> None:
    out[...] = table[site.node.attr]


def product(channels: Sequence[Node], matrix: Array, *arrays: Array, out: Array) -> None:
    """Several channels of one `MATMUL`. The arrays are its vector, and then one for each of those."""
    count = len(channels[0].args) - 1
    given, outs = arrays[:count], (*arrays[count:], out)
    weights = (matrix.T if channels[0].attr.transposed else matrix)[[node.attr.channel for node in channels]]
    for target, values in zip(outs, weights @ np.reshape(given, (len(given), -1)), strict=True):
        target[...] = values.reshape(out.shape)


def _roll(site: Site, a: Array, down: Array, right: Array, out: Array) -> None:
    height, width = a.shape
    top, shift = (site.first - _whole(down)) % height, _whole(right) % width
    before = min(len(out), height - top)
    for target, source in ((out[:before], a[top : top + before]), (out[before:], a[: len(out) - before])):
        target[:, shift:], target[:, :shift] = source[:, : width - shift], source[:, width - shift :]


def _stencil(site: Site, a: Array, *weights: Array, out: Array) -> None:
    rows, cols, edge = site.node.attr
    loops.convolve(a, np.array(weights).reshape(rows, cols), loops.EDGES.index(edge), site.first, out)


def _convolve(site: Site, a: Array, kernel: Array, down: Array, right: Array, out: Array) -> None:
    rows, cols = (
        slice(n // 2 - _whole(reach), n // 2 + _whole(reach) + 1)
        for n, reach in zip(a.shape, (down, right), strict=True)
    )
    loops.convolve(
        a, np.ascontiguousarray(kernel[rows, cols]), loops.EDGES.index(site.node.attr), site.first, out
    )


def _transform(site: Site, a: Array, out: Array) -> None:
    axis, inverse, _, normalised = site.node.attr
    fft.transform(a, out, axis, inverse, 1 / out.shape[axis] if normalised else 1, site.lines)


def _texture(site: Site, words: Array, cols: Array, rows: Array, out: Array) -> None:
    loops.texture(words.view(np.uint8), *site.node.attr, cols.ravel(), rows.ravel(), out.ravel())


def _lookup(site: Site, palette: Array, value: Array, out: Array) -> None:
    loops.colour(value.ravel(), palette.ravel(), out.ravel())


def _pack(site: Site, red: Array, green: Array, blue: Array, out: Array) -> None:
    loops.pack(red.ravel(), green.ravel(), blue.ravel(), out.ravel())


_FUNCTIONS: dict[Op, Callable[..., None]] = {
    Op.COL: _index,
    Op.ROW: _index,
    Op.COPY: _copy,
    Op.SUM: _reduce,
    Op.MIN: _reduce,
    Op.MAX: _reduce,
    Op.SCAN: _scan,
    Op.BOX: _box,
    Op.DEPOSIT: _deposit,
    Op.ELEMENT: _element,
    Op.ROLL: _roll,
    Op.STENCIL: _stencil,
    Op.CONVOLVE: _convolve,
    Op.FFT: _transform,
    Op.TEXTURE: _texture,
    Op.LOOKUP: _lookup,
    Op.PACK_RGB: _pack,
}
