"""Graph rewrites that a target can ask for, so that only what its renderer writes well is left."""

from collections.abc import Sequence
from dataclasses import replace

from playground.core.ir.convolution import STENCIL_SIDE
from playground.core.ir.graph import Node, apply, as_node, broadcast, make, rewrite, walk
from playground.core.ir.ops import Fft, Op, Scan, Stencil
from playground.core.ir.specs import ELEMENTWISE
from playground.core.ir.types import FIELD, Shape
from playground.core.schedule.fft import Pass, Stockham, plan_passes
from playground.core.schedule.plan import Target

LONGEST_BOXED_ROW = 4096


def split_transforms(roots: Sequence[Node], grid: Shape, target: Target) -> list[Node]:
    """Split each 2-D transform into a pass along each axis."""

    def split(node: Node) -> Node | None:
        if node.op is not Op.FFT2:
            return None
        (value,), inverse = node.args, node.attr.inverse
        for each in plan_passes(grid, (0, 1), grid, real=node.attr.real, inverse=inverse):
            if grid[each.axis] > 1:
                value = make(Op.FFT, value, attr=Fft(each.axis, inverse, each.real, normalised=inverse))
        return value

    return rewrite(roots, split)


def gpu_transforms(roots: Sequence[Node], grid: Shape, target: Target) -> list[Node]:
    """Leave to a library the passes that no kernel can hold, and scale an inverse once, at its end."""

    def place(node: Node) -> Node | None:
        if node.op is not Op.FFT:
            return None
        (source,), fft = node.args, node.attr._replace(normalised=False)
        is_scaled = node.attr.normalised and fft.axis == 1
        if Stockham.of(Pass.of(node, grid), target.shared_bytes or 0, target.precision):
            node = make(Op.FFT, source, attr=fft)
        else:
            if fft.real and fft.inverse:  # this also gives the library a copy that it is free to overwrite
                col = Node(Op.COL, (), source.type.with_complex(False))
                ends = apply(Op.EQUAL, col * (col - grid[1] / 2), 0)
                source = apply(Op.WHERE, ends, apply(Op.REAL, source), source)
            node = make(Op.LIBRARY_FFT, source, attr=fft)
        return node * (1 / (grid[0] * grid[1])) if is_scaled else node

    return rewrite(roots, place)


def boxes_as_scans(roots: Sequence[Node], grid: Shape, target: Target) -> list[Node]:
    """Compute every box from stored running sums."""
    return rewrite(roots, lambda node: _box_by_scan(node) if node.op is Op.BOX else None)


def long_boxes_as_scans(roots: Sequence[Node], grid: Shape, target: Target) -> list[Node]:
    """Compute a box from stored running sums only along a row that is too long for shared memory."""

    def by_scan(node: Node) -> Node | None:
        is_long = node.op is Op.BOX and node.attr.axis == 1 and grid[1] > LONGEST_BOXED_ROW
        return _box_by_scan(node) if is_long else None

    return rewrite(roots, by_scan)


def small_boxes_as_stencils(roots: Sequence[Node], grid: Shape, target: Target) -> list[Node]:
    """Add up a box of a small, constant radius cell by cell, which joins other work in a kernel."""

    def by_stencil(node: Node) -> Node | None:
        if node.op is not Op.BOX or node.type != FIELD or node.args[1].op is not Op.CONST:
            return None
        (axis, edge), side = node.attr, 2 * node.args[1].attr + 1
        if side not in range(1, STENCIL_SIDE + 1, 2):
            return None
        stencil = Stencil(1, int(side), edge) if axis else Stencil(int(side), 1, edge)
        return make(Op.STENCIL, node.args[0], *[as_node(1)] * int(side), attr=stencil) / side

    return rewrite(roots, by_stencil)


def spreads_in_one_pass(roots: Sequence[Node], grid: Shape, target: Target) -> list[Node]:
    """Find the sums of squares about a field's own mean, which then need not wait for that mean."""

    def spread(node: Node) -> Node | None:
        if node.op is not Op.SUM or node.attr is not None or node.args[0].op is not Op.MULTIPLY:
            return None
        offset, again = node.args[0].args
        if offset is not again or offset.op is not Op.SUBTRACT or offset.args[0].type != FIELD:
            return None
        field, centre = offset.args
        return make(Op.SPREAD, field) if centre is make(Op.SUM, field) / (grid[0] * grid[1]) else None

    return rewrite(roots, spread)


def _box_by_scan(box: Node) -> Node:
    sums = make(Op.SCAN, box.args[0], attr=Scan("wide", box.attr.axis))
    return make(Op.BOX_OF_SUMS, sums, box.args[1], attr=box.attr)


def deposits_in_fixed_point(roots: Sequence[Node], grid: Shape, target: Target) -> list[Node]:
    """Deposit in integers, whose sum has the same bits whatever order the atomics run in."""

    def fixed(node: Node) -> Node | None:
        if node.op is not Op.DEPOSIT:
            return None
        amount, cols, rows = node.args
        bound = make(Op.SUM, apply(Op.ABS, amount) + 0 * (cols + rows))  # a NaN place must show too
        return make(Op.FROM_FIXED, make(Op.FIXED_DEPOSIT, *node.args, bound, attr=node.attr), bound)

    return rewrite(roots, fixed)


def split_complex(roots: Sequence[Node], grid: Shape, target: Target) -> list[Node]:
    """Rewrite complex arithmetic as real arithmetic, which vectorises."""

    def split(node: Node) -> Node | None:
        if not (node.type.complex and node.op in ELEMENTWISE and (parts := complex_parts(node))):
            return None
        return Node(Op.COMPLEX, [broadcast(part, node.type.with_complex(False)) for part in parts], node.type)

    return rewrite(roots, split)


def without_complex(roots: Sequence[Node]) -> list[tuple[Node, ...]]:
    """The real and imaginary part of each of some elementwise values, with no complex value on the way."""

    def split(node: Node) -> Node | None:
        if node.op is Op.COMPLEX or not any(arg.type.complex for arg in node.args):
            return None
        (a, b), (c, d) = ((apply(Op.REAL, arg), apply(Op.IMAG, arg)) for arg in (node.args[0], node.args[-1]))
        if node.op in (Op.REAL, Op.IMAG):
            return a if node.op is Op.REAL else b
        if node.op is Op.ABS:
            return apply(Op.HYPOT, a, b)
        if node.op in (Op.EQUAL, Op.NOT_EQUAL):
            same = apply(Op.EQUAL, a, c) * apply(Op.EQUAL, b, d)
            return same if node.op is Op.EQUAL else 1 - same
        size = apply(Op.HYPOT, c, d)
        c, d = c / size, d / size
        quotient = [(a * c + b * d) / size, (b * c - a * d) / size]
        return Node(Op.COMPLEX, complex_parts(node) or quotient, node.type)

    return [
        (apply(Op.REAL, each), apply(Op.IMAG, each)) if each.type.complex else (each,)
        for each in rewrite(roots, split)
    ]


def complex_parts(node: Node) -> list[Node] | None:
    """The real and imaginary part of a complex operation, where they are as cheap as the whole."""
    real, imag = ([apply(part, arg) for arg in node.args] for part in (Op.REAL, Op.IMAG))
    a, b, c, d = real[0], imag[0], real[-1], imag[-1]
    first, last = node.args[0].type.complex, node.args[-1].type.complex
    match node.op:
        case Op.ADD | Op.SUBTRACT | Op.NEGATIVE:
            return [apply(node.op, *real), apply(node.op, *imag)]
        case Op.MULTIPLY if first and last:
            return [a * c - b * d, a * d + b * c]
        case Op.MULTIPLY:
            return [a * c, b * c if first else a * d]
        case Op.DIVIDE if not last:
            return [a / c, b / c]
        case Op.CONJ:
            return [a, -b]
        case Op.BROADCAST:
            return [a, b]
        case Op.WHERE:
            return [apply(Op.WHERE, *real), apply(Op.WHERE, a, *imag[1:])]
    return None


def narrow(roots: Sequence[Node], grid: Shape, target: Target) -> list[Node]:
    """Keep what is made from `x` alone as one row, and from `y` alone as one column, as NumPy would."""
    done: dict[Node, Node] = {}

    def widened(node: Node) -> Node:
        return done[node] if done[node].type == node.type else Node(Op.BROADCAST, [done[node]], node.type)

    for node in walk(roots):
        if node.op in (Op.COL, Op.ROW):
            done[node] = Node(node.op, (), replace(node.type, rows=node.op is Op.ROW, cols=node.op is Op.COL))
        elif node.op is Op.BROADCAST:
            done[node] = done[node.args[0]]
        elif node.op in ELEMENTWISE:
            done[node] = make(node.op, *(done[arg] for arg in node.args))
        elif node.op in (Op.SAMPLE, Op.GATHER, Op.RANDOM):  # these fill the grid from places of any shape
            *source, cols, rows = node.args
            done[node] = node.with_args([*map(widened, source), done[cols], done[rows]])
        else:
            done[node] = node.with_args([widened(arg) for arg in node.args])
    return [widened(root) for root in roots]
