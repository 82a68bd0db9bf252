"""The built-in values: coordinates, frequencies, size and time."""

import math
from typing import NamedTuple

from playground.core.ir.builders import centre_col, centre_row, col, height, row, width
from playground.core.ir.edges import has_rows
from playground.core.ir.graph import Node, apply, as_node
from playground.core.ir.ops import Op
from playground.core.ir.types import FREQUENCY, SCALAR

STEPS_A_SECOND = 60

unit = apply(Op.WHERE, has_rows, apply(Op.MINIMUM, width, height), width) / 2  # cells to one unit of x or y
x, y = (col - centre_col) / unit, (row - centre_row) / unit
r, theta = apply(Op.HYPOT, x, y), apply(Op.ARCTAN2, y, x)
fx, fy = Node(Op.FX, (), FREQUENCY), Node(Op.FY, (), FREQUENCY)
f = apply(Op.HYPOT, fx, fy)
n = Node(Op.STEP, (), SCALAR)
t = n / STEPS_A_SECOND


class BuiltInValue(NamedTuple):
    node: Node
    help: str


VALUES = {
    "col": BuiltInValue(col, "The cell's column, from 0 at the left."),
    "row": BuiltInValue(row, "The cell's row, from 0 at the top."),
    "width": BuiltInValue(width, "The number of columns."),
    "height": BuiltInValue(height, "The number of rows."),
    "x": BuiltInValue(x, "Rightwards from the centre cell; the shorter side, or a lone row, spans -1..1."),
    "y": BuiltInValue(y, "Downwards from the centre cell, in the units of x."),
    "r": BuiltInValue(r, "Distance from the centre, in the units of x."),
    "theta": BuiltInValue(theta, "Angle about the centre, in radians: arctan2(y, x)."),
    "fx": BuiltInValue(
        fx, "Frequency along the rows, in cycles a cell, laid out like the spectrum it meets."
    ),
    "fy": BuiltInValue(fy, "Frequency down the columns, in cycles a cell."),
    "f": BuiltInValue(f, "Radial frequency: hypot(fx, fy)."),
    "n": BuiltInValue(n, "The number of steps taken so far."),
    "t": BuiltInValue(t, "Time in seconds: n / 60, or n * dt where `[domain]` has a `dt`."),
    "pi": BuiltInValue(as_node(math.pi), "3.14159..."),
}
