"""Lowering: settles a graph's size and choices, picks each convolution's method, and works out gradients."""

import math
from collections.abc import Callable, Mapping, Sequence
from functools import lru_cache, partial, reduce

import numpy as np

from playground.core.ir import builders, convolution, edges
from playground.core.ir.builders import by_parts, centre_col, centre_row, col, fft2, height, row, taps, width
from playground.core.ir.graph import Node, apply, as_node, broadcast, is_zero, make, rewrite, walk
from playground.core.ir.ops import CentredArray, Edge, Edges, Method, Op, Stencil, each_axis
from playground.core.ir.system import System
from playground.core.ir.types import FIELD, Domain, Shape
from playground.core.transforms import gradients
from playground.errors import InputError


def lower_system(system: System, grid: Shape, choices: Mapping[str, int]) -> System:
    """The system with all of its graphs lowered."""
    return system.with_rewrite(partial(lower, grid=grid, choices=choices))


def lower(roots: Sequence[Node], grid: Shape, choices: Mapping[str, int]) -> list[Node]:
    """Lower some graphs. The results hold none of the operations in `BEFORE_LOWERING`."""
    return list(_lowered(tuple(roots), grid, tuple(choices.items())))


@lru_cache(maxsize=128)  # the window asks for the same views at every frame
def _lowered(roots: tuple[Node, ...], grid: Shape, chosen: tuple[tuple[str, int], ...]) -> list[Node]:
    choices = dict(chosen)

    def choose(node: Node) -> Node | None:
        if node.op is Op.PARAM and node.attr in choices:
            return as_node(choices[node.attr])
        return node.args[1 + int(node.args[0].attr)] if node.op is Op.CHOOSE else None

    def convolve(node: Node) -> Node | None:
        return _convolution(node, grid) if node.op is Op.CONV else None

    lowered = list(roots)
    for rule in (choose, convolve, _taps_as_field, lambda node: _with_size(node, grid)):
        lowered = rewrite(lowered, rule)
    if any(node.op in (Op.GRADIENT, Op.VARIABLE) for node in walk(lowered)):
        return gradients.resolve(lowered, grid, partial(lower, grid=grid, choices={}))
    return lowered


def _with_size(node: Node, grid: Shape) -> Node | None:
    rows, cols = grid
    match node.op:
        case Op.HEIGHT:
            return as_node(rows)
        case Op.WIDTH:
            return as_node(cols)
        case Op.FX if node.type.domain is Domain.HALF:
            return Node(Op.COL, (), node.type) / cols
        case Op.FX | Op.FY:
            along, count = (Op.COL, cols) if node.op is Op.FX else (Op.ROW, rows)
            index = Node(along, (), node.type)
            return (index - (index >= count / 2) * count) / count
        case Op.FFT if rows == 1 and node.attr.axis == 0:
            return node.args[0]
        case Op.WHERE if node.args[0].op is Op.CONST:
            return broadcast(node.args[1 if node.args[0].attr else 2], node.type)
        case Op.TABLE:
            node.attr.check_fits(grid)
        case Op.FFT2 if node.attr.shape:
            if node.attr.shape != grid:
                raise InputError(
                    f"s={node.attr.shape} is not the field's shape, {grid}; leave s out, or write s=a.shape"
                )
            return make(Op.FFT2, *node.args, attr=node.attr._replace(shape=None))
    return None


def _constant_weights(listed: Node) -> np.ndarray:
    """The weights of a `TAPS` node, with zero in place of those that are known only at run time."""
    return np.reshape([weight.attr if weight.op is Op.CONST else 0.0 for weight in listed.args], listed.attr)


def _taps_as_field(node: Node) -> Node | None:
    if node.op is not Op.TAPS:
        return None
    field = Node(Op.TABLE, (), FIELD, CentredArray.of(_constant_weights(node), wraps=True))
    for (i, j), weight in zip(np.ndindex(node.attr), node.args, strict=True):
        if weight.op is not Op.CONST:
            at_row = apply(Op.REMAINDER, centre_row + (i - node.attr[0] // 2), height)
            at_col = apply(Op.REMAINDER, centre_col + (j - node.attr[1] // 2), width)
            field += weight * apply(Op.EQUAL, row, at_row) * apply(Op.EQUAL, col, at_col)
    return field


def _convolution(node: Node, grid: Shape) -> Node:
    (a, kernel), (method, edge) = node.args, node.attr
    listed = builders.scaled_taps(kernel)
    if grid[0] == 1:  # all of a kernel's rows fall on the one row
        edge = each_axis(edge)[1]
        listed = listed and (
            taps([[reduce(Node.__add__, each) for each in _weights(listed[0]).T]]),
            listed[1],
        )
    if isinstance(edge, tuple):
        if listed and convolution.fits_a_tile(listed[0].attr):
            return _axis_by_axis(a, listed[0], edge) * listed[1]
        method = "fft"
    if method == "auto":
        method = _cheapest(listed[0], edge) if listed else "fft"
    if listed and edge != "wrap" and (listed[0].attr[0] > grid[0] or listed[0].attr[1] > grid[1]):
        # As a field it would fold onto itself, which is right only where the field wraps too.
        if not convolution.fits_a_tile(listed[0].attr):
            raise InputError(
                f'with edge="{edge}", a kernel this large must fit in the field; choose a larger size'
            )
        method = "direct"
    if method == "fft" and edge == "wrap":
        return _cyclic(a, kernel)
    if method == "fft":
        return _by_kernel_parts(lambda part: _noncyclic(a, part, edge), kernel)
    assert not isinstance(edge, tuple)
    if listed is None:
        return _by_kernel_parts(lambda part: _direct(a, part, edge), kernel)
    if method == "direct" or (terms := _separable_terms(listed[0])) is None:
        return _direct(a, listed[0], edge) * listed[1]
    passes = [
        _direct(_direct(a, taps([across.tolist()]), edge), taps(down[:, None].tolist()), edge)
        for down, across in terms
    ]
    return reduce(Node.__add__, passes, as_node(0) if passes else broadcast(as_node(0), a.type)) * listed[1]


def _weights(listed: Node) -> np.ndarray:
    return np.array(listed.args, object).reshape(listed.attr)


def _axis_by_axis(a: Node, listed: Node, edge: tuple[Edge, Edge]) -> Node:
    """A stencil with two kinds of edge: its middle column, then the rest of each row on a shifted field."""
    weights, (rows, cols) = _weights(listed), listed.attr
    total = _direct(a, taps(weights[:, cols // 2, None].tolist()), edge[0])
    weights[:, cols // 2] = as_node(0)
    for line, alone in zip(weights, np.eye(rows), strict=True):
        if not all(map(is_zero, line)):
            shifted = a if alone[rows // 2] else _direct(a, taps(alone[:, None].tolist()), edge[0])
            total += _direct(shifted, taps([line.tolist()]), edge[1])
    return total


def _by_kernel_parts(convolve: Callable[[Node], Node], kernel: Node) -> Node:
    result = convolve(apply(Op.REAL, kernel))
    return result + 1j * convolve(apply(Op.IMAG, kernel)) if kernel.type.complex else result


def _cyclic(a: Node, kernel: Node) -> Node:
    real = not (a.type.complex or kernel.type.complex)
    centred = builders.roll(kernel, -centre_row, -centre_col)
    return fft2(fft2(a, real=real) * fft2(centred, real=real), real=real, inverse=True)


def _noncyclic(a: Node, kernel: Node, edge: Edges) -> Node:
    """Convolve as if padded to twice the size, using only transforms of the field's own size.

    The field, its margins and the kernel are twisted by a quarter turn across the grid, and the margins are
    folded in. Whatever then wraps round one edge comes out imaginary. What wraps round two is real, but
    changes sign with the direction of the twist, so the mean of both directions is free of it.
    """
    margin_col = col + width * (2 * (col < centre_col) - 1)
    margin_row = row + height * (2 * (row < centre_row) - 1)
    margins = [] if edge == "zero" else [(margin_col, row), (col, margin_row), (margin_col, margin_row)]

    def twisted(part: Node, sign: int) -> Node:
        def twist(across: Node, down: Node) -> Node:
            return builders.phase(math.pi / 2 * (across / width + sign * down / height))

        folded = part * twist(col, row)
        for across, down in margins:
            folded += edges.gather(part, across, down, edge) * twist(across, down)
        wrapped = _cyclic(folded, kernel * twist(col - centre_col, row - centre_row))
        return apply(Op.REAL, wrapped * apply(Op.CONJ, twist(col, row)))

    return by_parts(lambda part: 0.5 * (twisted(part, 1) + twisted(part, -1)), a)


def _separable_terms(listed: Node) -> list[tuple[np.ndarray, np.ndarray]] | None:
    """Columns and rows whose outer products add up to a kernel. None unless it is all constants."""
    if (
        any(weight.op is not Op.CONST for weight in listed.args)
        or not np.isfinite(_constant_weights(listed)).all()
    ):
        return None
    return convolution.separate(_constant_weights(listed))


def _cheapest(listed: Node, edge: Edges) -> Method:
    def rank() -> int | None:
        return None if (terms := _separable_terms(listed)) is None else len(terms)

    if max(listed.attr) > convolution.STENCIL_SIDE:
        return "fft"
    used = sum(not is_zero(weight) for weight in listed.args)
    transforms = 2 if edge == "wrap" else 8  # counted as real ones; the kernel's own are hoisted
    return convolution.cheapest(listed.attr, used, rank, transforms)


def _direct(a: Node, kernel: Node, edge: Edge) -> Node:
    if kernel.op is Op.TAPS and convolution.fits_a_tile(kernel.attr):
        stencil = Stencil(kernel.attr[0], kernel.attr[1], edge)
        return by_parts(lambda part: make(Op.STENCIL, part, *kernel.args, attr=stencil), a)
    used = apply(Op.NOT_EQUAL, kernel, 0)
    reach = [make(Op.MAX, used * apply(Op.ABS, offset)) for offset in (row - centre_row, col - centre_col)]
    return by_parts(lambda part: make(Op.CONVOLVE, part, kernel, *reach, attr=edge), a)
