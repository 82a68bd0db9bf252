"""Reads a stencil's taps inside a vector loop. Only a row's first and last vectors reach over its ends."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from llvmlite import ir

from playground.backends.cpu.machine_code import INDEX, IrArray, IrValue
from playground.core.ir.meanings import inside
from playground.core.ir.ops import Edge
from playground.core.ir.types import Shape


def clear_of_the_end(col: IrValue, last: IrValue, reach: int) -> IrValue:
    """Move a vector's start to `last`, or far enough before it that no tap passes the row's end."""
    if not reach:
        return col.at_most(last)
    is_last = col.code.icmp_signed(">=", col.item, last.item)
    return IrValue(col.code, col.code.select(is_last, last.item, col.at_most(last - reach).item))


class StencilRows:
    """The rows of a source that the taps of one row of results lie in."""

    def __init__(
        self, source: IrArray, grid: Shape, edge: Edge, row: IrValue, taps: Sequence[tuple[int, int, Any]]
    ) -> None:
        self._source, self._cols, self._edge, self._code = source, grid[1], edge, row.code
        self._taps = [tap[:2] for tap in taps]
        self._rows = {
            down: self._row(row, down, grid[0]) for down in sorted({down for down, _ in self._taps})
        }

    def _row(self, row: IrValue, down: int, count: int) -> tuple[IrValue, Any]:
        """A tap's row: its first cell, and whether it exists."""
        code, index = self._code, row + down
        exists, found = code.icmp_unsigned("<", index.item, INDEX(count)), index.item
        for beyond in range(down, 0) if down < 0 else range(count, count + down):
            stand_in = int(inside(np.array(beyond), count, self._edge)) % count
            found = code.select(index.equals(beyond), INDEX(stand_in), found)
        return IrValue(code, found) * self._cols, exists

    def vectors(self, col: IrValue, lanes: int) -> list[IrValue]:
        """Load a vector for each tap."""
        code, kind = self._code, ir.VectorType(self._source.kind, lanes)
        cases = {start: code.append_basic_block() for start in (*sorted({0, self._cols - lanes}), None)}
        after = code.append_basic_block()
        switch = code.switch(col.item, cases[None])
        loaded = {}
        for start, block in cases.items():
            code.position_at_end(block)
            if start is None:
                loaded[block] = [
                    self._source.load(self._rows[down][0] + col + right, kind) for down, right in self._taps
                ]
            else:
                switch.add_case(INDEX(start), block)
                loaded[block] = [
                    self._at_an_end(self._rows[down][0], start + right, kind) for down, right in self._taps
                ]
            code.branch(after)

        code.position_at_end(after)
        merged = [code.phi(kind) for _ in self._taps]
        for block, values in loaded.items():
            for phi, value in zip(merged, values, strict=True):
                phi.add_incoming(value.item, block)
        if self._edge == "zero":
            merged = [
                code.select(self._rows[tap[0]][1], each, kind(None))
                for each, tap in zip(merged, self._taps, strict=True)
            ]
        return [IrValue(code, each) for each in merged]

    def _at_an_end(self, row: IrValue, first: int, kind: ir.VectorType) -> IrValue:
        """Load a tap that may reach over a row's end. Its cells lie in the row's first and last vectors."""
        lanes, last = kind.count, self._cols - kind.count
        if 0 <= first <= last:
            return self._source.load(row + first, kind)
        own, other = (0, last) if first < 0 else (last, 0)
        beyond = (
            IrValue(self._code, kind(None)) if self._edge == "zero" else self._source.load(row + other, kind)
        )
        picks = [
            col - own if 0 <= col - own < lanes else lanes + (col - other) % lanes
            for col in inside(first + np.arange(lanes), self._cols, self._edge).tolist()
        ]
        return self._source.load(row + own, kind).shuffled(beyond, picks)
