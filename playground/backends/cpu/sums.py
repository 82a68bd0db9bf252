"""Reductions and matrix products, as LLVM vector code for any size. The size alone fixes each sum's order."""

import math
from collections.abc import Callable

from llvmlite import ir

from playground.backends.cpu import machine_code
from playground.backends.cpu.machine_code import DOUBLE, INDEX, POINTER, REALS, IrArray, IrValue
from playground.core.ir.ops import Op

LANES = 32  # of a reduction: several registers, so that one addition need not wait for the last
TILE = 6  # channels of a product that are worked out together, which nearly fills the registers
_EMPTY = {Op.SUM: 0.0, Op.MIN: math.inf, Op.MAX: -math.inf}


def reduction(op: Op, axis: int, precision: str) -> Callable[..., None]:
    """The code for a reduction. It takes a source, its rows and columns, a target, and a work area.

    The work area has room for a row and `LANES` more, in float64.
    """
    kinds = POINTER, INDEX, INDEX, POINTER, POINTER
    return machine_code.function(_along_rows if axis else _down_columns, kinds, op, precision)


class _Totals:
    """Writes the steps of a reduction. A sum is kept in float64."""

    def __init__(self, op: Op, source: IrValue, precision: str) -> None:
        self.real = REALS[precision]
        self._op, self._code, self._source, empty = op, source.code, IrArray(source, self.real), _EMPTY[op]
        self._fill = IrValue(self._code, ir.VectorType(self.real, LANES)(empty))
        self.element = DOUBLE if op is Op.SUM else self.real
        self.empty = IrValue(self._code, ir.VectorType(self.element, LANES)(empty))

    def joined(self, a: IrValue, b: IrValue) -> IrValue:
        if self._op is Op.SUM:
            return a + b
        # A NaN on either side is kept. In this form, each step waits for only two quick instructions.
        code, test = self._code, "<" if self._op is Op.MIN else ">"
        best = code.select(code.fcmp_ordered(test, b.item, a.item), b.item, a.item)
        return IrValue(code, code.select(code.fcmp_unordered("!=", b.item, b.item), b.item, best))

    def with_cells(self, totals: IrValue, first: IrValue, count: IrValue) -> IrValue:
        cells = self._source.load_up_to(first, count, self._fill)
        return self.joined(totals, IrValue(self._code, self._code.fpext(cells.item, totals.item.type)))

    def rounded(self, totals: IrValue) -> IrValue:
        kind = ir.VectorType(self.real, totals.item.type.count)
        return IrValue(self._code, self._code.fptrunc(totals.item, kind))


def _along_rows(
    source: IrValue, rows: IrValue, cols: IrValue, target: IrValue, _: IrValue, op: Op, precision: str
) -> None:
    totals = _Totals(op, source, precision)
    with rows.counting() as row:
        start, lanes = row * cols, LANES
        (found,) = cols.fold(
            LANES, [totals.empty], lambda col, each: [totals.with_cells(each, start + col, cols - col)]
        )
        while lanes := lanes // 2:
            found = totals.joined(*(found.shuffled(found, range(at, at + lanes)) for at in (0, lanes)))
        IrArray(target, totals.real).store(row, totals.rounded(found))


def _down_columns(
    source: IrValue, rows: IrValue, cols: IrValue, target: IrValue, work: IrValue, op: Op, precision: str
) -> None:
    totals = _Totals(op, source, precision)
    line, kind = IrArray(work, totals.element), totals.empty.item.type
    with cols.counting(LANES) as col:
        line.store(col, totals.empty)
    with rows.counting() as row, cols.counting(LANES) as col:
        line.store(col, totals.with_cells(line.load(col, kind), row * cols + col, cols - col))
    with cols.counting(LANES) as col:
        IrArray(target, totals.real).store_up_to(col, cols - col, totals.rounded(line.load(col, kind)))


def product(precision: str) -> Callable[..., None]:
    """The code for a matrix product on flat arrays.

    It takes the counts of cells, inputs and outputs, the floats from one weight of a row to the next, and a
    list of addresses: the inputs, the outputs, and each output's row of weights. Outputs come in whole tiles.
    """
    lanes = (64 if machine_code.has_wide_vectors() else 16) // (1 + (precision == "float64"))
    return machine_code.function(_product, (INDEX, INDEX, INDEX, INDEX, POINTER), lanes, precision)


def _product(
    cells: IrValue,
    inputs: IrValue,
    outputs: IrValue,
    stride: IrValue,
    addresses: IrValue,
    lanes: int,
    precision: str,
) -> None:
    zeros = IrValue(cells.code, ir.VectorType(REALS[precision], lanes)(None))

    def array(index: IrValue) -> IrArray:
        return IrArray(IrArray(addresses, POINTER).load(index), REALS[precision])

    with cells.counting(lanes) as cell, outputs.counting(TILE) as first:
        rows = [array(inputs + outputs + first + each) for each in range(TILE)]

        def add_input(index: IrValue, *sums: IrValue) -> list[IrValue]:
            values = array(index).load_up_to(cell, cells - cell, zeros)
            weights = (row.load(index * stride).splat(lanes) for row in rows)
            return [values.intrinsic("fmuladd", *pair) for pair in zip(weights, sums, strict=True)]

        for each, total in enumerate(inputs.fold(1, [zeros] * TILE, add_input)):
            array(inputs + first + each).store_up_to(cell, cells - cell, total)
