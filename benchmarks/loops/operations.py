"""Each operation of the lowered IR in PyTorch, in forms that its compiler, Inductor, can fuse.

A value is a tensor of (rows, cols), with length 1 on an axis that it does not vary along, or a Python float.
Inductor makes no kernels for complex tensors, so a complex value is real, with its two parts on a last axis.
"""

import operator
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from functools import reduce
from typing import Any

import numpy as np
import torch
from torch import Tensor
from torch._higher_order_ops.associative_scan import associative_scan
from torch.nn.functional import conv2d, pad

from playground.core.ir.graph import Node
from playground.core.ir.ops import Edge, Op
from playground.core.ir.specs import ELEMENTWISE
from playground.core.ir.types import Shape

Value = Tensor | float
Parts = Sequence[Tensor]
SCAN_BLOCK = 8  # cells


@dataclass(frozen=True)
class Context:
    """What an operation is given besides its arguments."""

    grid: Shape
    seed: int
    device: str
    dtype: torch.dtype
    _numbers: dict[tuple[float, ...], Tensor] = field(default_factory=dict)

    def numbers(self, *values: float) -> Tensor:
        """A number for each channel of a stack. They are uploaded once."""
        if values not in self._numbers:
            self._numbers[values] = self.upload(np.reshape(values, (-1, 1, 1)))
        return self._numbers[values]

    def tensor(self, value: Value) -> Tensor:
        if isinstance(value, Tensor):
            return value
        return torch.full((), value, dtype=self.dtype, device=self.device)

    def filled(self, value: Value, node: Node) -> Tensor:
        """A node's value, or a stack of such values, with its rows and columns at their whole length."""
        shape, found = (*node.shape(self.grid), *[2] * node.type.complex), self.tensor(value)
        return found.expand(*found.shape[: -len(shape)], *shape)

    def stacked(self, value: Value, nodes: Sequence[Node]) -> Tensor:
        """The values of some like nodes, with every axis at its whole length."""
        return self.tensor(value).expand(len(nodes), *nodes[0].shape(self.grid), *[2] * nodes[0].type.complex)

    def upload(self, array: np.ndarray) -> Tensor:
        parts = np.stack([array.real, array.imag], -1) if np.iscomplexobj(array) else array
        return torch.tensor(parts, dtype=self.dtype, device=self.device)

    def indices(self, *bounds: int) -> Tensor:
        return torch.arange(*bounds, device=self.device)


# Cell by cell

_OPERATORS = {
    Op.BROADCAST: lambda a: a,
    Op.ADD: operator.add,
    Op.SUBTRACT: operator.sub,
    Op.MULTIPLY: operator.mul,
    Op.DIVIDE: operator.truediv,
    Op.NEGATIVE: operator.neg,
    Op.POWER: operator.pow,
}
_FUNCTIONS = {
    Op.LESS: torch.lt,
    Op.LESS_EQUAL: torch.le,
    Op.EQUAL: torch.eq,
    Op.NOT_EQUAL: torch.ne,
    Op.AND: torch.logical_and,
    Op.OR: torch.logical_or,
    Op.WHERE: lambda condition, yes, no: torch.where(condition != 0, yes, no),
    Op.COMPLEX: lambda real, imag: torch.stack(torch.broadcast_tensors(real, imag), -1),
}


def _elementwise(at: Context, node: Node, *args: Value) -> Value:
    if any(arg.type.complex for arg in node.args):
        return _complex_elementwise(at, node, *map(at.tensor, args))
    if node.op in _OPERATORS:
        return _OPERATORS[node.op](*args)
    function = _FUNCTIONS.get(node.op) or getattr(torch, str(node.op))  # the rest have PyTorch's own names
    return function(*map(at.tensor, args)).to(at.dtype)


def _complex_elementwise(at: Context, node: Node, *args: Tensor) -> Tensor:
    """Arithmetic on whole pairs. Taking them apart and stacking them again would cost masked loads."""
    pairs = [arg.type.complex for arg in node.args]
    args = tuple(arg if is_pair else arg[..., None] for arg, is_pair in zip(args, pairs, strict=True))
    a, b, is_real = args[0], args[-1], at.indices(2) == 0

    def conjugate(z: Tensor) -> Tensor:
        return torch.where(is_real, z, -z)

    def product(z: Tensor, w: Tensor) -> Tensor:
        return z * w[..., :1] - conjugate(z.flip(-1)) * w[..., 1:]

    match node.op:
        case Op.REAL | Op.IMAG:
            return a[..., int(node.op is Op.IMAG)]
        case Op.ABS:
            return torch.sqrt(a[..., 0] ** 2 + a[..., 1] ** 2)
        case Op.CONJ:
            return conjugate(a)
        case Op.EQUAL | Op.NOT_EQUAL:
            same = (a[..., 0] == b[..., 0]) & (a[..., 1] == b[..., 1])
            return (same if node.op is Op.EQUAL else ~same).to(at.dtype)
        case Op.WHERE:
            return torch.where(a != 0, *args[1:])
        case Op.MULTIPLY if all(pairs):
            return product(a, b)
        case Op.ADD | Op.SUBTRACT | Op.DIVIDE if not pairs[0]:
            a = torch.where(is_real, a, 0)
        case Op.ADD | Op.SUBTRACT if not pairs[1]:
            b = torch.where(is_real, b, 0)
    if node.op is Op.DIVIDE and pairs[1]:
        return product(a, conjugate(b)) / (b[..., :1] ** 2 + b[..., 1:] ** 2)
    return _OPERATORS[node.op](*(a, b)[: len(args)])


def philox(at: Context, node: Node, i: Value, j: Value, step: Tensor | None = None) -> Tensor:
    """Our own noise, exactly. The products overflow into the sign of an int64, which the masks undo."""
    mask, (high, low) = 0xFFFFFFFF, divmod(at.seed ^ node.attr.seed, 2**32)
    counter: list[Any] = [at.tensor(each).long() & mask for each in (i, j, 0.0 if step is None else step)]
    for pace in node.attr.paces:
        counter[2] = pace.count(counter[2]) & mask
    counter.append(node.attr.stream)
    for _ in range(10):
        p, q = counter[0] * 0xD2511F53, counter[2] * 0xCD9E8D57
        counter = [q >> 32 & mask ^ counter[1] ^ low, q & mask, p >> 32 & mask ^ counter[3] ^ high, p & mask]
        low, high = low + 0x9E3779B9 & mask, high + 0xBB67AE85 & mask
    return torch.stack([((word >> 9).to(at.dtype) + 0.5) / 2**23 for word in counter[:2]], -1)


def _lookup(at: Context, node: Node, table: Tensor, value: Value) -> Tensor:
    level = at.tensor(value).nan_to_num().clamp(0, 1) * (table.shape[1] - 1) + 0.5
    return table[0][torch.atleast_2d(level).long()]


# Reading other cells


def _inside(index: Tensor, count: int, edge: Edge) -> Tensor:
    """Map indices into the grid. With the edge "zero" they are clamped, and the caller masks them."""
    if edge == "wrap":
        return index % count
    if edge == "reflect":
        folded = index % (2 * count)
        return torch.minimum(folded, 2 * count - 1 - folded)
    return index.clamp(0, count - 1)


def _cells_at(a: Tensor, rows: Tensor, cols: Tensor, edge: Edge) -> Tensor:
    rows, cols = torch.atleast_2d(rows, cols)
    i, j = _inside(rows, a.shape[-2], edge), _inside(cols, a.shape[-1], edge)
    return torch.where((i == rows) & (j == cols), a[..., i, j], 0) if edge == "zero" else a[..., i, j]


def _padded(at: Context, a: Tensor, down: int, right: int, edge: Edge) -> Tensor:
    """Extend a field by so many cells on each side."""
    (rows, cols), margins = a.shape[-2:], (right, right, down, down)
    if edge == "zero":
        return pad(a, margins)
    if edge == "clamp" or (edge == "reflect" and max(margins) == 1):
        return pad(a[None], margins, "replicate")[0]
    # Whole periods are added, as Inductor folds only indices that are not negative into its addresses.
    i = at.indices(rows + 2 * down) + -down % (2 * rows)
    j = at.indices(cols + 2 * right) + -right % (2 * cols)
    return _cells_at(a, i[:, None], j, edge)


def _stencil(at: Context, node: Node, a: Tensor, *weights: Value) -> Value:
    (rows, cols, edge), (height, width) = node.attr, at.grid
    padded = a if edge == "wrap" else _padded(at, a, rows // 2, cols // 2, edge)

    def shifted(down: int, right: int) -> Tensor:
        if edge == "wrap":
            return _rolled(a, down, right)
        return padded.narrow(-2, rows // 2 - down, height).narrow(-1, cols // 2 - right, width)

    terms = [
        shifted(i - rows // 2, j - cols // 2) * weight
        for (i, j), weight in zip(np.ndindex(rows, cols), weights, strict=True)
        if isinstance(weight, Tensor) or weight
    ]
    return reduce(operator.add, terms) if terms else torch.zeros_like(a)


def _rolled(a: Tensor, *shifts: int) -> Tensor:
    for axis, shift in enumerate(shifts, -2):
        a = a.roll(shift, axis) if shift else a
    return a


def _roll(at: Context, node: Node, a: Tensor, down: Value, right: Value) -> Tensor:
    if isinstance(down, float) and isinstance(right, float):
        return _rolled(a, int(down), int(right))
    rows, cols = at.indices(a.shape[0])[:, None], at.indices(a.shape[1])
    return _cells_at(a, rows - at.tensor(down).long(), cols - at.tensor(right).long(), "wrap")


def _split(at: Context, position: Value) -> tuple[Tensor, Tensor]:
    """The cell that a position lies in, and how far into it."""
    whole = at.tensor(position).floor()
    return whole.int(), position - whole


def _gather(at: Context, node: Node, a: Tensor, cols: Value, rows: Value) -> Tensor:
    return _cells_at(a, _split(at, rows)[0], _split(at, cols)[0], node.attr)


def _sample(at: Context, node: Node, a: Tensor, cols: Value, rows: Value) -> Tensor:
    (left, across), (top, down) = _split(at, cols), _split(at, rows)

    def along(i: Tensor) -> Tensor:
        first, second = _cells_at(a, i, left, node.attr), _cells_at(a, i, left + 1, node.attr)
        return first + (second - first) * across

    upper, lower = along(top), along(top + 1)
    return upper + (lower - upper) * down


def _deposit(at: Context, node: Node, *args: Value) -> Tensor:
    """One scatter, with the four corners on a last axis."""
    amount, cols, rows = (at.filled(each, node)[..., None] for each in args)
    (left, across), (top, down) = _split(at, cols), _split(at, rows)
    lower, right = at.indices(4).int() // 2, at.indices(4).int() % 2
    shares = amount * torch.where(lower == 1, down, 1 - down) * torch.where(right == 1, across, 1 - across)
    i, j = _inside(top + lower, at.grid[0], node.attr), _inside(left + right, at.grid[1], node.attr)
    if node.attr == "zero":
        shares = torch.where((i == top + lower) & (j == left + right), shares, 0)
    return shares.new_zeros(at.grid).index_put((i, j), shares, accumulate=True)


def _convolve(at: Context, node: Node, a: Tensor, kernel: Value, *reach: Value) -> Tensor:
    """Convolve directly with a kernel that is a field. If its reach changes, all of it is used."""
    rows, cols = at.grid
    down, right = (
        int(each) if isinstance(each, float) else side // 2 for each, side in zip(reach, at.grid, strict=True)
    )
    kernel = pad(at.filled(kernel, node), (0, 1 - cols % 2, 0, 1 - rows % 2))
    taps = kernel.narrow(0, rows // 2 - down, 2 * down + 1).narrow(1, cols // 2 - right, 2 * right + 1)
    return conv2d(_padded(at, a, down, right, node.attr)[None, None], taps.flip(0, 1)[None, None])[0, 0]


def _box(at: Context, node: Node, a: Tensor, radius: Value) -> Tensor:
    """Add windows whose lengths are powers of two. Inductor fuses about three doublings into a pass."""
    axis, edge = node.attr
    count = a.shape[axis]
    if isinstance(radius, Tensor) or radius > count:
        return _box_of_sums(at, a.movedim(axis, 0), at.tensor(radius), edge).movedim(0, axis)
    reach, terms, start = int(radius), [], 0
    length, sums = 2 * reach + 1, _padded(at, a, reach * (axis == 0), reach * (axis == 1), edge)
    for window in (1 << bit for bit in range(length.bit_length())):
        if half := window // 2:
            fewer = sums.shape[axis] - half
            sums = sums.narrow(axis, 0, fewer) + sums.narrow(axis, half, fewer)
        if length & window:
            terms.append(sums.narrow(axis, start, count))
            start += window
    return reduce(operator.add, terms) / length


def _box_of_sums(at: Context, a: Tensor, radius: Tensor, edge: Edge) -> Tensor:
    """A box down the columns, of any radius, as the difference of two running sums."""
    cells, reach = at.indices(len(a)), radius.long().reshape(())
    a = torch.cat([a, a.flip(0)]) if edge == "reflect" else a
    count, sums = len(a), pad(a.double().cumsum(0), (0, 0, 1, 0))

    def before(index: Tensor) -> Tensor:
        if edge in ("wrap", "reflect"):
            return sums[index % count] + (index // count)[:, None] * sums[-1]
        beyond = index.clamp(max=0)[:, None] * a[0] + (index - count).clamp(min=0)[:, None] * a[-1]
        return sums[index.clamp(0, count)] + beyond * (edge == "clamp")

    return (before(cells + reach + 1) - before(cells - reach)).to(at.dtype) / (2 * radius + 1)


# Whole lines


def _reduction(reduce_: Callable[..., Tensor]) -> Callable[[Context, Node, Tensor], Tensor]:
    return lambda at, node, a: reduce_(a, (0, 1) if node.attr is None else node.attr, keepdim=True)


def _delayed(a: Tensor, axis: int, cells: int, first: float) -> Tensor:
    """Move a tensor along an axis, and fill the gap with `first`."""
    return pad(a, (0, 0) * (a.ndim - 1 - axis) + (cells, 0), value=first).narrow(axis, 0, a.shape[axis])


def _blocked_scan(parts: Parts, axis: int, join: Callable[[Parts, Parts], Parts], nothing: float) -> Parts:
    """Scan within short blocks, and then the blocks' totals. It is all pointwise work, in about two passes.

    Inductor's own scan costs ten passes down a column. `nothing` is the identity of `join`, in every part.
    """
    count = parts[0].shape[axis]
    margins = (0, 0) * (1 - axis) + (0, -count % SCAN_BLOCK)
    blocks: Parts = [pad(each, margins, value=nothing).unflatten(axis, (-1, SCAN_BLOCK)) for each in parts]
    for bit in range(SCAN_BLOCK.bit_length() - 1):
        blocks = join([_delayed(each, axis + 1, 1 << bit, nothing) for each in blocks], blocks)
    if count > SCAN_BLOCK:
        totals = _blocked_scan([each.select(axis + 1, -1) for each in blocks], axis, join, nothing)
        blocks = join([_delayed(each, axis, 1, nothing).unsqueeze(axis + 1) for each in totals], blocks)
    return [each.flatten(axis, axis + 1).narrow(axis, 0, count) for each in blocks]


def _join_averages(earlier: Parts, later: Parts) -> Parts:
    """Join two stretches of a running average. Each is the value that it gives from zero, and its weight."""
    return later[0] + (1 - later[1]) * earlier[0], later[1] + (1 - later[1]) * earlier[1]


@torch.library.custom_op("benchmarks::row_averages", mutates_args=())
def _row_averages(values: Tensor, weights: Tensor) -> list[Tensor]:
    return [each.contiguous() for each in _blocked_scan([values, weights], 1, _join_averages, 0)]


@_row_averages.register_fake
def _(values: Tensor, weights: Tensor) -> list[Tensor]:
    return [values.new_empty(values.shape) for _ in range(2)]


def _native_row_averages(values: Tensor, weights: Tensor) -> Parts:
    return associative_scan(_join_averages, (values, weights), 1)


def use_native_scans(traced: torch.fx.GraphModule) -> None:
    """Have a step use PyTorch's own scan along rows, which is one kernel, but exists only for a GPU."""
    for node in traced.graph.find_nodes(op="call_function", target=torch.ops.benchmarks.row_averages.default):
        node.target = _native_row_averages
    traced.recompile()


def _smear(a: Tensor, weight: Tensor, axis: int) -> Tensor:
    """A running average that wraps: it starts from the value that it comes round to."""
    if axis == 1:
        values, weights = _row_averages(a * weight, weight.expand_as(a))
    else:
        values, weights = _blocked_scan([a * weight, weight], 0, _join_averages, 0)
    return values + (1 - weights) * (values.narrow(axis, -1, 1) / weights.narrow(axis, -1, 1))


def _scan(at: Context, node: Node, a: Tensor, weight: Value | None = None) -> Tensor:
    kind, axis, reverse, exclusive = node.attr

    def ordered(values: Tensor) -> Tensor:
        return values.flip(axis) if reverse else values

    if weight is not None:
        line = a.narrow(1 - axis, 0, 1)
        return ordered(_smear(ordered(a), ordered(torch.ones_like(line) * weight), axis))
    if axis == 1:
        found = ordered(a).cumsum(1) if kind == "sum" else ordered(a).cummax(1).values
    else:
        join, nothing = (torch.add, 0.0) if kind == "sum" else (torch.maximum, -torch.inf)
        (found,) = _blocked_scan([ordered(a)], 0, lambda old, new: [join(old[0], new[0])], nothing)
    return ordered(found) - a if exclusive else ordered(found)


# Stacks of channels, for libraries


@torch.library.custom_op("benchmarks::fft2", mutates_args=())
def _fft2(a: Tensor, inverse: bool, real: bool, cols: int) -> Tensor:
    """An unscaled transform of real pairs. Being opaque, it hides complex tensors from Inductor."""
    a = a.contiguous() if real and not inverse else torch.view_as_complex(a.contiguous())
    if real and inverse:
        return torch.fft.irfft2(a, (a.shape[1], cols), norm="forward").contiguous()
    found = (
        torch.fft.ifft2(a, norm="forward") if inverse else (torch.fft.rfft2 if real else torch.fft.fft2)(a)
    )
    return torch.view_as_real(found.contiguous())


@_fft2.register_fake
def _(a: Tensor, inverse: bool, real: bool, cols: int) -> Tensor:
    line = (cols, 2) if not real else (cols,) if inverse else (cols // 2 + 1, 2)
    return a.new_empty(*a.shape[:2], *line)


@torch.library.custom_op("benchmarks::fft", mutates_args=())
def _fft(a: Tensor, axis: int, inverse: bool) -> Tensor:
    """An unscaled transform of real pairs, along one axis."""
    a = torch.view_as_complex(a.contiguous())
    found = torch.fft.ifft(a, dim=axis, norm="forward") if inverse else torch.fft.fft(a, dim=axis)
    return torch.view_as_real(found.contiguous())


@_fft.register_fake
def _(a: Tensor, axis: int, inverse: bool) -> Tensor:
    return a.new_empty(a.shape)


def transforms(at: Context, nodes: Sequence[Node], stack: Tensor) -> Tensor:
    """One batch of like transforms. An inverse is scaled apart from it, so that the scale is fused."""
    (inverse, real, _), (rows, cols) = nodes[0].attr, at.grid
    found = _fft2(at.stacked(stack, [node.args[0] for node in nodes]), inverse, real, cols)
    return found * (1 / (rows * cols)) if inverse else found


def product(at: Context, nodes: Sequence[Node], matrix: Tensor, stack: Tensor) -> Tensor:
    """All the channels of one product of a matrix and each cell's vector."""
    matrix, channels = matrix.T if nodes[0].attr.transposed else matrix, [each.attr.channel for each in nodes]
    if len(channels) < len(matrix):
        matrix = torch.stack([matrix[channel] for channel in channels])
    stack = at.stacked(stack, nodes[0].args[1:])
    return (matrix @ stack.flatten(1)).unflatten(1, stack.shape[1:])


def apply(at: Context, node: Node, *args: Value) -> Value:
    """Work out a node from its arguments. Cell work and stencils also take stacks of channels."""
    if node.op in ELEMENTWISE:
        return _elementwise(at, node, *args)
    return _OF_ARRAYS[node.op](at, node, at.filled(args[0], node.args[0]), *args[1:])


_OF_ARRAYS: dict[Op, Callable[..., Value]] = {
    Op.ELEMENT: lambda at, node, table: table[node.attr],
    Op.FFT: lambda at, node, a: _fft(a, node.attr.axis - 2, node.attr.inverse),
    Op.LOOKUP: _lookup,
    Op.STENCIL: _stencil,
    Op.ROLL: _roll,
    Op.GATHER: _gather,
    Op.SAMPLE: _sample,
    Op.DEPOSIT: _deposit,
    Op.CONVOLVE: _convolve,
    Op.BOX: _box,
    Op.SUM: _reduction(torch.sum),
    Op.MIN: _reduction(torch.amin),
    Op.MAX: _reduction(torch.amax),
    Op.SCAN: _scan,
}
