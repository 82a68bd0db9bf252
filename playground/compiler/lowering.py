"""Settles a graph for one size and one set of choices, leaving none of the operations `BEFORE_LOWERING`."""

from collections.abc import Mapping, Sequence
from functools import lru_cache, reduce

import numpy as np

from playground.compiler import convolution
from playground.ir import builders
from playground.ir.builders import by_parts, centre_col, centre_row, col, fft2, height, row, taps, width
from playground.ir.graph import Node, apply, broadcast, is_zero, lift, make, rewrite
from playground.ir.ops import Method, Op
from playground.ir.table import Table
from playground.ir.types import FIELD, Domain, Shape


def lower(roots: Sequence[Node], grid: Shape, choices: Mapping[str, int]) -> list[Node]:
    return list(_lowered(tuple(roots), grid, tuple(choices.items())))


@lru_cache(maxsize=128)  # the window asks for the same views at every frame
def _lowered(roots: tuple[Node, ...], grid: Shape, chosen: tuple[tuple[str, int], ...]) -> list[Node]:
    choices = dict(chosen)

    def choose(node: Node) -> Node | None:
        if node.op is Op.PARAM and node.attr in choices:
            return lift(choices[node.attr])
        return node.args[1 + int(node.args[0].attr)] if node.op is Op.CHOOSE else None

    def convolve(node: Node) -> Node | None:
        return _convolution(node.args[0], node.args[1], node.attr) if node.op is Op.CONV else None

    lowered = list(roots)
    for rule in (choose, convolve, _listed_as_field, lambda node: _sized(node, grid)):
        lowered = rewrite(lowered, rule)
    return lowered


def _sized(node: Node, grid: Shape) -> Node | None:
    rows, cols = grid
    match node.op:
        case Op.HEIGHT:
            return lift(rows)
        case Op.WIDTH:
            return lift(cols)
        case Op.FX if node.type.domain is Domain.HALF:
            return Node(Op.COL, (), node.type) / cols
        case Op.FX | Op.FY:
            along, count = (Op.COL, cols) if node.op is Op.FX else (Op.ROW, rows)
            index = Node(along, (), node.type)
            return (index - (index >= count / 2) * count) / count
        case Op.TABLE:
            node.attr.check_fits(grid)
    return None


def _constants(listed: Node) -> np.ndarray:
    """A list's numbers, with zero in place of those that are only known at run time."""
    return np.reshape([weight.attr if weight.op is Op.CONST else 0.0 for weight in listed.args], listed.attr)


def _listed_as_field(node: Node) -> Node | None:
    if node.op is not Op.TAPS:
        return None
    field = Node(Op.TABLE, (), FIELD, Table.of(_constants(node), wraps=True))
    for (i, j), weight in zip(np.ndindex(node.attr), node.args, strict=True):
        if weight.op is not Op.CONST:
            at_row = apply(Op.REMAINDER, centre_row + (i - node.attr[0] // 2), height)
            at_col = apply(Op.REMAINDER, centre_col + (j - node.attr[1] // 2), width)
            field += weight * apply(Op.EQUAL, row, at_row) * apply(Op.EQUAL, col, at_col)
    return field


def _convolution(a: Node, kernel: Node, method: Method) -> Node:
    listed = builders.scaled_taps(kernel)
    if method == "auto":
        method = _cheapest(listed[0]) if listed else "fft"
    if method == "fft":
        real = not (a.type.complex or kernel.type.complex)
        centred = builders.roll(kernel, -centre_row, -centre_col)
        return fft2(fft2(a, real=real) * fft2(centred, real=real), real=real, inverse=True)
    if listed is None:
        result = _direct(a, apply(Op.REAL, kernel))
        return result + 1j * _direct(a, apply(Op.IMAG, kernel)) if kernel.type.complex else result
    if method == "direct" or (terms := _terms(listed[0])) is None:
        return _direct(a, listed[0]) * listed[1]
    passes = [
        _direct(_direct(a, taps([across.tolist()])), taps(down[:, None].tolist())) for down, across in terms
    ]
    return reduce(Node.__add__, passes, lift(0) if passes else broadcast(lift(0), a.type)) * listed[1]


def _terms(listed: Node) -> list[tuple[np.ndarray, np.ndarray]] | None:
    """Columns and rows whose outer products add up to a list of constants."""
    if any(weight.op is not Op.CONST for weight in listed.args) or not np.isfinite(_constants(listed)).all():
        return None
    return convolution.separate(_constants(listed))


def _cheapest(listed: Node) -> Method:
    def rank() -> int | None:
        return None if (terms := _terms(listed)) is None else len(terms)

    if max(listed.attr) > convolution.STENCIL_SIDE:
        return "fft"
    used = sum(not is_zero(weight) for weight in listed.args)
    return convolution.cheapest(listed.attr, used, rank, transforms=2)  # the kernel's own is hoisted


def _direct(a: Node, kernel: Node) -> Node:
    if kernel.op is Op.TAPS and convolution.fits_a_tile(kernel.attr):
        return by_parts(lambda part: make(Op.STENCIL, part, *kernel.args, attr=kernel.attr), a)
    used = apply(Op.NOT_EQUAL, kernel, 0)
    reach = [make(Op.MAX, used * apply(Op.ABS, offset)) for offset in (row - centre_row, col - centre_col)]
    return by_parts(lambda part: make(Op.CONVOLVE, part, kernel, *reach), a)
