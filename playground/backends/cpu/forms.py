"""The CPU form of each graph operation. Every form fills an `out` array that it is given."""

import weakref
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np

from playground.backends.base import Backend
from playground.backends.cpu import elementary, fft, loops
from playground.ir.graph import Node, apply, rewrite, spread, walk
from playground.ir.primitives import PRIMITIVES
from playground.ir.types import Domain, Shape
from playground.language import palettes

Array = np.ndarray
Extent = tuple[int, ...]


@dataclass(frozen=True)
class Site:
    """What a form knows besides its arguments."""

    node: Node
    backend: Backend  # a weak proxy: a cycle would keep a replaced back end's arrays alive
    first: int  # the row of the whole result that `out` starts at
    lines: Array  # float64 scratch: two rows, each at least as long as the field's longer side

    @classmethod
    def scratch(cls, grid: Shape) -> Array:
        return np.empty((2, fft.work_bytes(max(grid)) // 16))  # a transform needs the most


@dataclass(frozen=True)
class Form:
    fill: Callable[..., None]
    banded: Callable[[Node], bool] = lambda node: True  # whether it can fill a band of rows at a time
    whole_args: int = 0  # how many leading arguments it needs whole even then


def _leaf(site: Site, out: Array) -> None:
    node, backend = site.node, site.backend
    match node.op:
        case "const":
            out[...] = node.attr
        case "param":
            out[...] = backend.params[node.attr]
        case "step":
            out[...] = backend.step
        case "table":
            out[...] = node.attr.placed(backend.shape)
        case _:
            out[...] = np.arange(out.size).reshape(out.shape)


def _copy(site: Site, a: Array, out: Array) -> None:
    np.copyto(out, a)


def _elementary(which: int, a: Array, out: Array) -> None:
    elementary.fill(which, a.ravel(), out.ravel())


def _random(site: Site, i: Array, j: Array, out: Array) -> None:
    stream, moving = site.node.attr
    high, low = divmod(site.backend.seed, 2**32)
    step = site.backend.step % 2**32 if moving else 0
    loops.philox(i.ravel(), j.ravel(), step, stream, low, high, out.view(np.float32).ravel())


def _reduce(site: Site, a: Array, out: Array) -> None:
    axis = site.node.attr
    operation = {"sum": np.add, "min": np.minimum, "max": np.maximum}[site.node.op]
    if axis == 0 and operation is np.add:  # NumPy sums pairwise only along rows
        out[...] = np.add.reduce(a, 0, np.float64, out=site.lines[0, : a.shape[1]]).reshape(out.shape)
    else:
        operation.reduce(a, axis if out.ndim else None, out=out, keepdims=out.ndim > 0)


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
    return int(number) if np.isfinite(number) else 0


def _box(site: Site, a: Array, radius: Array, out: Array) -> None:
    (loops.box_rows if site.node.attr else loops.box_cols)(
        a, _whole(radius), site.lines[0, : a.shape[1]], out
    )


def _roll(site: Site, a: Array, down: Array, right: Array, out: Array) -> None:
    height, width = a.shape
    top, shift = (site.first - _whole(down)) % height, _whole(right) % width
    before = min(len(out), height - top)
    for target, source in ((out[:before], a[top : top + before]), (out[before:], a[: len(out) - before])):
        target[:, shift:], target[:, :shift] = source[:, : width - shift], source[:, width - shift :]


def _sample(site: Site, a: Array, cols: Array, rows: Array, out: Array) -> None:
    loops.sample(a, cols.ravel(), rows.ravel(), loops.EDGES.index(site.node.attr), out.ravel())


def _stencil(site: Site, a: Array, *weights: Array, out: Array) -> None:
    loops.convolve(a, np.array(weights).reshape(site.node.attr), site.first, out)


def _convolve(site: Site, a: Array, kernel: Array, down: Array, right: Array, out: Array) -> None:
    rows, cols = (
        slice(n // 2 - _whole(reach), n // 2 + _whole(reach) + 1)
        for n, reach in zip(a.shape, (down, right), strict=True)
    )
    loops.convolve(a, np.ascontiguousarray(kernel[rows, cols]), site.first, out)


def _transform(site: Site, a: Array, out: Array) -> None:
    axis, inverse = int(site.node.op == "fft_rows"), site.node.attr
    fft.transform(a, out, axis, inverse, 1 / out.shape[axis] if inverse else 1, site.lines)


def _colour(site: Site, *channels: Array, out: Array) -> None:
    flat, pixels = [channel.ravel() for channel in channels], out.view(np.uint32).ravel()
    if len(flat) == 3:
        loops.pack(flat[0], flat[1], flat[2], pixels)
    else:
        loops.colour(flat[0], palettes.pixels(site.node.attr), pixels)


def _never(node: Node) -> bool:
    return False


FORMS: dict[str, Form] = {
    **dict.fromkeys(("const", "param", "step", "table", "col", "row"), Form(_leaf, _never)),
    **dict.fromkeys(("sum", "min", "max"), Form(_reduce, _never)),
    "whole": Form(_copy),
    "random": Form(_random),
    "scan": Form(_scan, lambda node: node.attr[1] == 1),
    "box": Form(_box, lambda node: node.attr == 1),
    "roll": Form(_roll, whole_args=1),
    "sample": Form(_sample, whole_args=1),
    "stencil": Form(_stencil, whole_args=1),
    "convolve": Form(_convolve, whole_args=2),
    "fft_rows": Form(_transform),
    "fft_cols": Form(_transform, _never),
    "colour": Form(_colour),
}


def bind(node: Node, backend: Backend, first: int, lines: Array) -> Callable[..., Any]:
    """A function of the node's arguments and `out=`."""
    if node.op in FORMS:
        return partial(FORMS[node.op].fill, Site(node, weakref.proxy(backend), first, lines))
    if node.op in elementary.NAMES and not node.type.complex:
        return partial(_elementary, elementary.NAMES.index(node.op))
    return PRIMITIVES[node.op].cpu


def full_extent(node: Node, grid: Shape) -> Extent:
    return () if node.type.domain is Domain.SCALAR else node.type.shape(grid)


def _in_parts(node: Node) -> Node | None:
    """Complex arithmetic as real arithmetic, which fuses."""
    if not node.type.complex or node.op not in (
        "add",
        "subtract",
        "multiply",
        "divide",
        "negative",
        "conj",
        "where",
        "spread",
    ):
        return None
    (a, b), (c, d) = (
        [apply(part, arg) for part in ("real", "imag")] for arg in (node.args[0], node.args[-1])
    )
    first, last = node.args[0].type.complex, node.args[-1].type.complex
    match node.op:
        case "multiply":
            parts = (a * c - b * d, a * d + b * c) if first and last else (a * c, b * c if first else a * d)
        case "divide" if last:
            return None
        case "divide":
            parts = (a / c, b / c)
        case "conj":
            parts = (a, -b)
        case "spread":
            parts = (a, b)
        case "where":
            parts = (
                apply("where", a, apply("real", node.args[1]), c),
                apply("where", a, apply("imag", node.args[1]), d),
            )
        case _:
            parts = (apply(node.op, *(a, c)[: len(node.args)]), apply(node.op, *(b, d)[: len(node.args)]))
    real = node.type.with_complex(False)
    return Node("complex", [spread(part, real) for part in parts], node.type)


def with_extents(roots: Sequence[Node], grid: Shape) -> tuple[list[Node], dict[Node, Extent]]:
    """The shape that each value is stored at: `x` is one row, and broadcasts as in NumPy.

    The roots and the arguments of all but the primitives are widened, where need be, by a `whole` node.
    """
    extents: dict[Node, Extent] = {}

    def whole(node: Node) -> Node:
        if extents[node] != full_extent(node, grid):
            node = Node("whole", (node,), node.type)
            extents[node] = full_extent(node, grid)
        return node

    def measure(node: Node) -> Node:
        if node.op in PRIMITIVES:
            for part in walk([node], lambda each: [arg for arg in each.args if arg not in extents]):
                extents[part] = np.broadcast_shapes(*(extents[arg] for arg in part.args))
        elif node.op in ("col", "row"):
            extents[node] = (1, node.type.shape(grid)[1]) if node.op == "col" else (grid[0], 1)
        else:
            node = Node(node.op, [whole(arg) for arg in node.args], node.type, node.attr)
            extents[node] = full_extent(node, grid)
        return node

    return [whole(root) for root in rewrite(rewrite(roots, _in_parts), measure)], extents
