"""Fuses a run of plain arithmetic into one loop of LLVM vector code, so that its values stay in registers.

LLVM comes with Numba. Calling it directly takes milliseconds where Numba takes a second, which lets a
preset be edited live. Nothing is reordered or contracted, so the results are NumPy's.
"""

import ctypes
import math
from collections.abc import Callable, Mapping, Sequence
from functools import partial
from typing import Any, NamedTuple

from llvmlite import ir

from playground.backends.cpu import machine_code, stencils
from playground.backends.cpu.machine_code import DOUBLE, FLOAT, INDEX, INT, POINTER, REALS, IrArray, IrValue
from playground.core.ir.graph import Node, is_zero
from playground.core.ir.ops import Edge, Op
from playground.core.ir.types import Dtype, Precision, Shape, blocks_for
from playground.core.schedule.plan import EPOCH_LOW, FAILED, SEED_HIGH, SEED_LOW, STEP

LANES = 16
_MOST_TAPS, _FARTHEST = 49, LANES // 2  # of a stencil that is fused
_FAR = 2**30  # beyond this a position has no fraction left, and would overflow an index
_BIT = ir.IntType(1)
SAMPLERS = (Op.SAMPLE, Op.GATHER)
_MOVES = (Op.REAL, Op.IMAG, Op.COMPLEX, Op.BROADCAST, Op.COPY)
_REACHING = (*SAMPLERS, Op.STENCIL, Op.ROLL, Op.ELEMENT)  # these read any cells of their first argument
_COUNTS = (Op.COL, Op.ROW, Op.STEP_IN_EPOCH)


class Place(NamedTuple):
    """Where a value lies: its slot in the table of addresses. A local holds only the piece in hand."""

    slot: int
    pitch: int  # cells from one row to the next
    local: bool = False


def _intrinsic(name: str, code: ir.IRBuilder, a: Any) -> Any:
    return IrValue(code, a).intrinsic(name).item


def _element(node: Node) -> ir.Type:
    """What a value's array is made of. Pixels are only ever moved, which they can be as floats."""
    return DOUBLE if node.type.dtype in (Dtype.FLOAT64, Dtype.COMPLEX128) else FLOAT


def _nonzero(code: ir.IRBuilder, a: Any) -> Any:
    return code.fcmp_unordered("!=", a, a.type(None))


def _comparison(test: str, code: ir.IRBuilder, a: Any, b: Any) -> Any:
    return code.uitofp((code.fcmp_unordered if test == "!=" else code.fcmp_ordered)(test, a, b), a.type)


def _extreme(test: str, code: ir.IRBuilder, a: Any, b: Any) -> Any:
    return code.select(code.or_(code.fcmp_ordered(test, a, b), code.fcmp_unordered("!=", a, a)), a, b)


_FORMS: dict[Op, Callable[..., Any]] = {
    Op.ADD: ir.IRBuilder.fadd,
    Op.SUBTRACT: ir.IRBuilder.fsub,
    Op.MULTIPLY: ir.IRBuilder.fmul,
    Op.DIVIDE: ir.IRBuilder.fdiv,
    Op.NEGATIVE: ir.IRBuilder.fneg,
    Op.ABS: partial(_intrinsic, "fabs"),
    Op.SQRT: partial(_intrinsic, "sqrt"),
    Op.FLOOR: partial(_intrinsic, "floor"),
    Op.LESS: partial(_comparison, "<"),
    Op.LESS_EQUAL: partial(_comparison, "<="),
    Op.EQUAL: partial(_comparison, "=="),
    Op.NOT_EQUAL: partial(_comparison, "!="),
    Op.AND: lambda code, a, b: code.uitofp(code.and_(_nonzero(code, a), _nonzero(code, b)), a.type),
    Op.OR: lambda code, a, b: code.uitofp(code.or_(_nonzero(code, a), _nonzero(code, b)), a.type),
    Op.MINIMUM: partial(_extreme, "<"),
    Op.MAXIMUM: partial(_extreme, ">"),
    Op.TO_FLOAT32: lambda code, a: code.fptrunc(a, ir.VectorType(FLOAT, a.type.count)),
    Op.TO_FLOAT64: lambda code, a: code.fpext(a, ir.VectorType(DOUBLE, a.type.count)),
    Op.WHERE: lambda code, condition, yes, no: code.select(_nonzero(code, condition), yes, no),
}


def can_fuse(node: Node) -> bool:
    """Whether a fused loop can work out this operation."""
    if node.op is Op.STENCIL:
        return len(taps(node)) <= _MOST_TAPS and max(node.attr[:2]) // 2 <= _FARTHEST
    if node.op in _FORMS:
        return not any(arg.type.complex for arg in node.args)
    return node.op in (*_MOVES, *_REACHING, *_COUNTS, Op.RANDOM)


def taps(stencil: Node) -> list[tuple[int, int, Node]]:
    """A stencil's taps, in the order that `loops.convolve` adds them: how far down and right, and weight."""
    rows, cols, _ = stencil.attr
    places = ((rows // 2 - i, cols // 2 - j) for i in range(rows) for j in range(cols))
    return [
        (*place, weight)
        for place, weight in zip(places, stencil.args[1:], strict=True)
        if not is_zero(weight)
    ]


class VectorLoop(NamedTuple):
    """A fused run of nodes, and all that is needed to write its loop."""

    nodes: Sequence[Node]
    outputs: Sequence[Node]
    guards: Mapping[Node, int]
    places: Mapping[Node, Place]
    cols: int  # of its narrowest piece
    precision: Precision

    def cache_key(self) -> object:
        """All that its code depends on, but the grid."""
        values = dict.fromkeys(
            [*(arg for node in self.nodes for arg in node.args), *self.nodes, *self.guards]
        )
        numbers = {node: number for number, node in enumerate(values)}
        return (
            [
                (str(node.type), node in self.outputs, self.guards.get(node), self.places.get(node))
                for node in values
            ],
            [(node.op.name, node.attr, numbers[node], *map(numbers.get, node.args)) for node in self.nodes],
            [
                [arg.attr for arg in node.args if arg.op is Op.CONST]
                for node in self.nodes
                if node.op is Op.STENCIL
            ],
            min(self.cols, LANES),
            self.precision,
        )


def compiled(loops: Sequence[VectorLoop], grid: Shape) -> list[Callable[..., None]]:
    """Compile loops. Each takes the uniforms, a table of addresses, and its piece's four bounds."""

    def write() -> ir.Module:
        module, kind = ir.Module(), ir.FunctionType(ir.VoidType(), [POINTER, POINTER, *[INDEX] * 4])
        for index, loop in enumerate(loops):
            _LoopWriter(ir.Function(module, kind, f"loop{index}"), grid, loop).write()
        return module

    if not loops:
        return []
    find = machine_code.compiled(write, (grid, [loop.cache_key() for loop in loops]))
    return [
        find(f"loop{index}", *[ctypes.c_void_p] * 2, *[ctypes.c_int64] * 4) for index in range(len(loops))
    ]


class _LoopWriter:
    def __init__(self, function: ir.Function, grid: Shape, loop: VectorLoop) -> None:
        self.code = code = ir.IRBuilder(function.append_basic_block())
        self._grid, self._loop, self._places = grid, loop, loop.places
        self._lanes = lanes = min(LANES, 1 << loop.cols.bit_length() - 1)
        self._header, self._table, self._top, self._rows, self._left, self._cols = (
            IrValue(code, arg) for arg in function.args
        )
        self._floats, self._ints = ir.VectorType(REALS[loop.precision], lanes), ir.VectorType(INT, lanes)
        self._values: dict[Node, Sequence[IrValue]] = {}  # one vector, or a complex value's two

    def write(self) -> None:
        nodes, outputs, guards, *_ = self._loop
        own, table = set(nodes), IrArray(self._table, POINTER)
        sampled = [node.args[0] for node in nodes if node.op in _REACHING]
        used = [*(arg for node in nodes for arg in node.args[node.op in _REACHING :]), *guards]
        inputs = dict.fromkeys(node for node in used if node not in own)
        reach = max((node.attr.cols // 2 for node in nodes if node.op is Op.STENCIL), default=0)
        reach = reach and min(reach, self._grid[1] - self._lanes)  # so that a row's first vector stays at 0
        self._arrays = {
            node: IrArray(table.load(self._places[node].slot), _element(node))
            for node in (*sampled, *inputs, *outputs)
        }
        with self._rows.counting() as i:
            starts = {node: self._row_start(node, i) for node in (*inputs, *outputs)}
            self._values = {node: self._splat(node, starts[node]) for node in inputs if not node.type.cols}
            rows = {
                node: stencils.StencilRows(
                    self._arrays[node.args[0]], self._grid, node.attr.edge, self._top + i, taps(node)
                )
                for node in nodes
                if node.op is Op.STENCIL
            }
            with self._cols.counting(self._lanes) as j:
                # A row's last vectors overlap those before, which is harmless: no output is also an input.
                j = stencils.clear_of_the_end(j, self._cols - self._lanes, reach)
                for node in inputs:
                    if node.type.cols:
                        self._values[node] = self._load(node, starts[node] + j)
                for node in nodes:
                    self._values[node] = (
                        [self._stencil(node, rows[node], j)] if node in rows else self._compute(node, i, j)
                    )
                for node in outputs:
                    self._store(node, starts[node] + j)
                for node, failure in guards.items():
                    self._guard(node, failure)
        self.code.ret_void()

    def _guard(self, node: Node, failure: int) -> None:
        code, lanes = self.code, ir.IntType(self._lanes)
        for part in self._values[node]:
            bad = code.fcmp_unordered("==", _intrinsic("fabs", code, part.item), self._floats(math.inf))
            with code.if_then(code.icmp_unsigned("!=", code.bitcast(bad, lanes), lanes(0)), likely=False):
                code.atomic_rmw("umax", IrArray(self._header, INT).address(FAILED), INT(failure), "monotonic")

    def _stencil(self, node: Node, rows: stencils.StencilRows, j: IrValue) -> IrValue:
        total = IrValue(self.code, self._floats(None))
        for cells, (_, _, weight) in zip(rows.vectors(j, self._lanes), taps(node), strict=True):
            is_one = weight.op is Op.CONST and weight.attr == 1
            total += cells if is_one else cells * self._values[weight][0]
        return total

    def _row_start(self, node: Node, i: IrValue) -> IrValue:
        """The cell at which a row of the piece starts, in a value's array."""
        _, pitch, local = self._places[node]
        if local:
            return i * pitch
        return (self._top + i) * (pitch * node.type.rows) + self._left * int(node.type.cols)

    def _splat(self, node: Node, cell: IrValue) -> list[IrValue]:
        parts = 1 + node.type.complex
        return [self._arrays[node].load(cell * parts + part).splat(self._lanes) for part in range(parts)]

    def _load(self, node: Node, cell: IrValue) -> list[IrValue]:
        if not node.type.complex:
            return [self._arrays[node].load(cell, ir.VectorType(_element(node), self._lanes))]
        both = self._arrays[node].load(cell * 2, ir.VectorType(_element(node), 2 * self._lanes))
        return [both.shuffled(both, range(part, 2 * self._lanes, 2)) for part in (0, 1)]

    def _store(self, node: Node, cell: IrValue) -> None:
        value, *imag = self._values[node]
        if imag:
            value = value.interleaved(imag[0])
        self._arrays[node].store(cell * (1 + node.type.complex), value)

    def _compute(self, node: Node, i: IrValue, j: IrValue) -> Sequence[IrValue]:
        if node.op in _COUNTS:
            return [IrValue(self.code, self.code.uitofp(self._count(node.op, i, j), self._floats))]
        if node.op is Op.ELEMENT:
            (table,), (row, col) = node.args, node.attr
            return [self._arrays[table].load(row * table.shape(self._grid)[1] + col).splat(self._lanes)]
        if node.op is Op.ROLL:
            return [self._roll(node, i, j)]
        if node.op in SAMPLERS:
            return [self._sample(node)]
        if node.op is Op.RANDOM:
            return self._random(node)
        parts = [part for arg in node.args for part in self._values[arg]]
        if node.op in (Op.REAL, Op.IMAG):
            return [parts[node.op is Op.IMAG]]
        if node.op in _MOVES:
            return parts
        return [IrValue(self.code, _FORMS[node.op](self.code, *(part.item for part in parts)))]

    def _count(self, op: Op, i: IrValue, j: IrValue) -> Any:
        """Each lane's row or column, or the steps since the epoch began."""
        code, header = self.code, IrArray(self._header, INT)
        if op is Op.STEP_IN_EPOCH:
            first = code.sub(header.load(STEP).item, header.load(EPOCH_LOW).item)
        else:
            first = code.trunc((self._left + j if op is Op.COL else self._top + i).item, INT)
        ahead = self._ints(list(range(self._lanes)) if op is Op.COL else None)
        return code.add(IrValue(code, first).splat(self._lanes).item, ahead)

    def _roll(self, node: Node, i: IrValue, j: IrValue) -> IrValue:
        code, source, (height, width) = self.code, self._arrays[node.args[0]], node.shape(self._grid)

        def moved(place: IrValue, shift: Node, count: int) -> IrValue:
            whole = code.sext(code.extract_element(self._whole(self._values[shift][0].item), INT(0)), INDEX)
            back = code.urem(code.sub(INDEX(blocks_for(_FAR, count) * count), whole), INDEX(count))
            return (place + IrValue(code, back)).wrapped(count)

        row, col = moved(self._top + i, node.args[1], height), moved(self._left + j, node.args[2], width)
        cell, room = row * width + col, col * -1 + width

        def round_the_end() -> IrValue:
            before = room.first_lanes(self._lanes)
            ending = source.load_masked(cell, before, IrValue(code, self._floats(None)))
            return source.load_masked(cell - width, code.not_(before), ending)

        return room.branch(self._lanes, lambda: source.load(cell, self._floats), round_the_end)

    def _whole(self, position: Any) -> Any:
        near = self.code.fcmp_ordered("<", _intrinsic("fabs", self.code, position), self._floats(float(_FAR)))
        return self.code.fptosi(self.code.select(near, position, self._floats(None)), self._ints)

    def _random(self, node: Node) -> list[IrValue]:
        """Philox4x32-10. Each word has a 64-bit lane, of which a widening multiply reads the low half."""
        code, wide = self.code, ir.VectorType(INDEX, self._lanes)

        def word(index: int) -> Any:
            return code.zext(IrArray(self._header, INT).load(index).splat(self._lanes).item, wide)

        a, b = (code.zext(self._whole(self._values[arg][0].item), wide) for arg in node.args)
        c, d = word(STEP) if node.attr.moving else wide(0), wide(node.attr.stream)
        for steps, cycle, substep in node.attr.paces:
            paced = code.udiv(code.mul(code.and_(c, wide(2**32 - 1)), wide(steps)), wide(cycle))
            c = code.add(paced, wide(substep))
        own_high, own_low = divmod(node.attr.seed, 2**32)
        low, high = code.xor(word(SEED_LOW), wide(own_low)), code.xor(word(SEED_HIGH), wide(own_high))
        for _ in range(10):
            p, q = (
                code.mul(code.and_(x, wide(2**32 - 1)), wide(by))
                for x, by in ((a, 0xD2511F53), (c, 0xCD9E8D57))
            )
            a, b = code.xor(code.xor(code.lshr(q, wide(32)), b), low), q
            c, d = code.xor(code.xor(code.lshr(p, wide(32)), d), high), p
            low, high = code.add(low, wide(0x9E3779B9)), code.add(high, wide(0xBB67AE85))
        tops = (code.lshr(code.trunc(each, self._ints), self._ints(9)) for each in (a, b))
        return [(IrValue(code, code.sitofp(top, self._floats)) + 0.5) * 2.0**-23 for top in tops]

    def _sample(self, node: Node) -> IrValue:
        source, x, y = node.args
        height, width = source.shape(self._grid)
        across, cols = self._neighbours(self._values[x][0], width, node.attr)
        down, rows = self._neighbours(self._values[y][0], height, node.attr)

        def cell(row: tuple[Any, Any], col: tuple[Any, Any]) -> IrValue:
            index = self.code.add(self.code.mul(row[0], self._ints(width)), col[0])
            return self._gather(source, index, self.code.and_(row[1], col[1]))

        def along(row: tuple[Any, Any]) -> IrValue:
            first, second = (cell(row, col) for col in cols)
            return first + (second - first) * across

        if node.op is Op.GATHER:
            return cell(rows[0], cols[0])
        upper, lower = map(along, rows)
        return upper + (lower - upper) * down

    def _gather(self, source: Node, cells: Any, exists: Any) -> IrValue:
        code, pointers = self.code, ir.VectorType(POINTER, self._lanes)
        element = _element(source)
        values = ir.VectorType(element, self._lanes)
        kind = ir.FunctionType(values, [pointers, INT, exists.type, values])
        gather = code.module.declare_intrinsic(
            f"llvm.masked.gather.v{self._lanes}{element.intrinsic_name}.v{self._lanes}p0", fnty=kind
        )
        addresses = code.gep(self._arrays[source].start.item, [cells], source_etype=element)
        addresses.type = pointers  # llvmlite does not know that a vector of indices gives one of addresses
        return IrValue(code, code.call(gather, [addresses, INT(4), exists, values(None)]))

    def _neighbours(self, position: IrValue, count: int, edge: Edge) -> tuple[IrValue, list[tuple[Any, Any]]]:
        """A position's fraction, and for the cell on either side of it: its index, and whether it exists."""
        code, ints = self.code, self._ints
        low = _intrinsic("floor", code, position.item)
        first = self._whole(low)
        sides = [first, code.add(first, ints(1))]
        fraction = position - IrValue(code, low)
        if edge == "zero":
            return fraction, [(index, code.icmp_unsigned("<", index, ints(count))) for index in sides]
        return fraction, [
            (self._inside(index, count, edge), ir.VectorType(_BIT, self._lanes)(1)) for index in sides
        ]

    def _inside(self, index: Any, count: int, edge: Edge) -> Any:
        code, ints = self.code, self._ints

        def least(a: Any, b: Any) -> Any:
            return code.select(code.icmp_signed("<", a, b), a, b)

        if edge == "clamp":
            return least(code.select(code.icmp_signed("<", index, ints(0)), ints(0), index), ints(count - 1))
        period = 2 * count if edge == "reflect" else count
        positive = code.add(index, ints(blocks_for(_FAR, period) * period))
        index = code.urem(positive, ints(period))
        return least(index, code.sub(ints(period - 1), index)) if edge == "reflect" else index
