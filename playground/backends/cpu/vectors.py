"""Fuses a run of plain arithmetic into one loop of LLVM vector code, so that its values stay in registers.

LLVM comes with Numba. Calling it directly takes milliseconds where Numba takes a second, which lets a
preset be edited live. Nothing is reordered or contracted, so the results are NumPy's.
"""

import ctypes
from collections.abc import Callable, Mapping, Sequence

from playground.backends.cpu import machine_code
from playground.backends.cpu.forms import Extent
from playground.ir.graph import Node

LANES = 16


def _flag(test: str) -> list[str]:
    return [test, "uitofp {B} {last} to {F}"]


# Each line is one instruction. `last` and `before` are the results of the two lines above it.
_FORMS: dict[str, list[str]] = {
    "add": ["fadd {F} {0}, {1}"],
    "subtract": ["fsub {F} {0}, {1}"],
    "multiply": ["fmul {F} {0}, {1}"],
    "divide": ["fdiv {F} {0}, {1}"],
    "negative": ["fneg {F} {0}"],
    "abs": ["call {F} @llvm.fabs.{f}({F} {0})"],
    "sqrt": ["call {F} @llvm.sqrt.{f}({F} {0})"],
    "floor": ["call {F} @llvm.floor.{f}({F} {0})"],
    "less": _flag("fcmp olt {F} {0}, {1}"),
    "less_equal": _flag("fcmp ole {F} {0}, {1}"),
    "equal": _flag("fcmp oeq {F} {0}, {1}"),
    "not_equal": _flag("fcmp une {F} {0}, {1}"),
    **{
        op: ["fcmp une {F} {0}, {zero}", "fcmp une {F} {1}, {zero}", *_flag(op + " {B} {before}, {last}")]
        for op in ("and", "or")
    },
    **{
        op: [
            f"fcmp {test} {{F}} {{0}}, {{1}}",
            "fcmp uno {F} {0}, {0}",
            "or {B} {before}, {last}",
            "select {B} {last}, {F} {0}, {F} {1}",
        ]
        for op, test in (("minimum", "olt"), ("maximum", "ogt"))
    },
    "where": ["fcmp une {F} {0}, {zero}", "select {B} {last}, {F} {1}, {F} {2}"],
}
_MOVES = ("real", "imag", "complex", "spread", "whole")

# Takes a table of addresses, the first row, the number of rows, the first column, and the end of the columns.
Loop = Callable[[int, int, int, int, int], None]


def fuses(node: Node) -> bool:
    return (
        node.op in _MOVES
        or node.op == "sample"
        or (node.op in _FORMS and not any(arg.type.complex for arg in node.args))
    )


class LoopWriter:
    """Writes one function. `places` gives each array's index in the table, and whether it is one band."""

    def __init__(
        self, cols: int, extents: Mapping[Node, Extent], places: Mapping[Node, tuple[int, bool]]
    ) -> None:
        self._extents, self._places = extents, places
        self._lanes = lanes = min(LANES, 1 << cols.bit_length() - 1)
        self._types = {
            "F": f"<{lanes} x float>",
            "I": f"<{lanes} x i32>",
            "B": f"<{lanes} x i1>",
            "P": f"<{lanes} x ptr>",
        }
        self._types |= {"f": f"v{lanes}f32", "zero": "zeroinitializer", "C": f"<{2 * lanes} x float>"}
        self._row: list[str] = []  # done once for each row
        self._body: list[str] = []
        self._count = 0
        self._values: dict[Node, tuple[str, ...]] = {}
        self.declarations = {
            self._text(f"declare {{F}} @llvm.{name}.{{f}}({{F}})") for name in ("fabs", "sqrt", "floor")
        }
        self.declarations.add(
            self._text(f"declare {{F}} @llvm.masked.gather.{{f}}.v{lanes}p0({{P}}, i32, {{B}}, {{F}})")
        )

    def _text(self, line: str, *args: object) -> str:
        return line.format(*args, last=f"%v{self._count}", before=f"%v{self._count - 1}", **self._types)

    def _emit(self, lines: str | Sequence[str], *args: object, once: bool = False) -> str:
        for line in [lines] if isinstance(lines, str) else lines:
            (self._row if once else self._body).append(f"%v{self._count + 1} = {self._text(line, *args)}")
            self._count += 1
        return f"%v{self._count}"

    def _indices(self, indices: Sequence[int]) -> str:
        return f"<{len(indices)} x i32> <{', '.join(f'i32 {index}' for index in indices)}>"

    def _array(self, node: Node) -> str:
        return self._emit(
            ["getelementptr ptr, ptr %table, i64 {0}", "load ptr, ptr {last}"],
            self._places[node][0],
            once=True,
        )

    def _address(self, node: Node) -> str:
        rows, cols = self._extents[node] or (1, 1)
        row = 0 if rows == 1 else "%i" if self._places[node][1] else "%row"
        cell = "<2 x float>" if node.type.complex else "float"
        start = self._emit(
            "getelementptr [{0} x {1}], ptr {2}, i64 {3}", cols, cell, self._array(node), row, once=True
        )
        return start if cols == 1 else self._emit("getelementptr {0}, ptr {1}, i64 %col", cell, start)

    def _load(self, node: Node) -> tuple[str, ...]:
        address, parts = self._address(node), range(1 + node.type.complex)
        if self._extents[node][1:] in ((), (1,)):
            number = self._emit("load <{0} x float>, ptr {1}, align 4", len(parts), address, once=True)
            spread = "shufflevector <{0} x float> {1}, <{0} x float> poison, {2}"
            return tuple(
                self._emit(spread, len(parts), number, self._indices([part] * self._lanes), once=True)
                for part in parts
            )
        if not node.type.complex:
            return (self._emit("load {F}, ptr {0}, align 4", address),)
        both = self._emit("load {C}, ptr {0}, align 4", address)
        picks = (self._indices(range(part, 2 * self._lanes, 2)) for part in parts)
        return tuple(self._emit("shufflevector {C} {0}, {C} poison, {1}", both, pick) for pick in picks)

    def _store(self, node: Node) -> None:
        value, *imag = self._values[node]
        if imag:
            woven = [lane + part * self._lanes for lane in range(self._lanes) for part in (0, 1)]
            value = self._emit("shufflevector {F} {0}, {F} {1}, {2}", value, imag[0], self._indices(woven))
        address = self._address(node)
        self._body.append(
            self._text("store {0} {1}, ptr {2}, align 4", self._types["C" if imag else "F"], value, address)
        )

    def _value(self, node: Node) -> tuple[str, ...]:
        if node not in self._values:
            self._values[node] = self._load(node)
        return self._values[node]

    def _compute(self, node: Node) -> tuple[str, ...]:
        if node.op == "sample":
            return (self._sample(node),)
        parts = tuple(part for arg in node.args for part in self._value(arg))
        if node.op in ("real", "imag"):
            return (parts[node.op == "imag"],)
        return parts if node.op in _MOVES else (self._emit(_FORMS[node.op], *parts),)

    def _neighbours(self, position: str, count: int, edge: str) -> tuple[str, list[tuple[str, str]]]:
        """A position's fraction, and for the cell on either side of it: its index, and whether it exists."""
        low = self._emit(_FORMS["floor"], position)
        near = self._emit([*_FORMS["abs"], "fcmp olt {F} {last}, splat (float {1})"], low, float(2**30))
        first = self._emit(["select {B} {0}, {F} {1}, {F} {zero}", "fptosi {F} {last} to {I}"], near, low)
        found = []
        for index in (first, self._emit("add {I} {0}, splat (i32 1)", first)):
            exists = (
                self._emit("icmp ult {I} {0}, splat (i32 {1})", index, count)
                if edge == "zero"
                else "splat (i1 true)"
            )
            period = 2 * count if edge == "reflect" else count
            if edge in ("wrap", "reflect"):  # whole periods are added first, to make it positive
                index = self._emit(
                    ["add {I} {0}, splat (i32 {1})", "urem {I} {last}, splat (i32 {2})"],
                    index,
                    -(-(2**30) // period) * period,
                    period,
                )
            least = ["icmp slt {I} {0}, {1}", "select {B} {last}, {I} {0}, {I} {1}"]
            if edge == "reflect":
                index = self._emit(
                    least, index, self._emit("sub {I} splat (i32 {0}), {1}", period - 1, index)
                )
            if edge == "clamp":
                index = self._emit(
                    ["icmp slt {I} {0}, {zero}", "select {B} {last}, {I} {zero}, {I} {0}"], index
                )
                index = self._emit(least, index, f"splat (i32 {count - 1})")
            found.append((index, exists))
        return self._emit(_FORMS["subtract"], position, low), found

    def _sample(self, node: Node) -> str:
        source, x, y = node.args
        height, width = self._extents[source]
        across, cols = self._neighbours(self._value(x)[0], width, node.attr)
        down, rows = self._neighbours(self._value(y)[0], height, node.attr)
        gather = [
            "mul {I} {0}, splat (i32 {1})",
            "add {I} {last}, {2}",
            "getelementptr float, ptr {3}, {I} {last}",
            "and {B} {4}, {5}",
            "call {F} @llvm.masked.gather.{f}.v{6}p0({P} {before}, i32 4, {B} {last}, {F} {zero})",
        ]
        mix = ["fsub {F} {1}, {0}", "fmul {F} {last}, {2}", "fadd {F} {0}, {last}"]
        array = self._array(source)
        lines = [
            self._emit(
                mix,
                *[self._emit(gather, i, width, j, array, above, beside, self._lanes) for j, beside in cols],
                across,
            )
            for i, above in rows
        ]
        return self._emit(mix, *lines, down)

    def function(self, name: str, nodes: Sequence[Node], outputs: Sequence[Node]) -> str:
        for node in nodes:
            self._values[node] = self._compute(node)
        for node in outputs:
            self._store(node)
        row, body = "\n".join(self._row), "\n".join(self._body)
        # A row's last vector overlaps the one before, which is harmless: no output is also an input.
        return f"""
define void @{name}(ptr %table, i64 %first, i64 %count, i64 %left, i64 %right) nounwind {{
entry:
  %last = sub i64 %right, {self._lanes}
  br label %rows
rows:
  %i = phi i64 [0, %entry], [%next_i, %row_done]
  %row = add i64 %first, %i
{row}
  br label %cells
cells:
  %j = phi i64 [%left, %rows], [%next_j, %cells]
  %more = icmp ult i64 %j, %last
  %col = select i1 %more, i64 %j, i64 %last
{body}
  %next_j = add i64 %j, {self._lanes}
  br i1 %more, label %cells, label %row_done
row_done:
  %next_i = add i64 %i, 1
  %again = icmp ult i64 %next_i, %count
  br i1 %again, label %rows, label %done
done:
  ret void
}}"""


def compiled(text: str, names: Sequence[str]) -> list[Loop]:
    find = machine_code.compiled(text)
    return [find(name, ctypes.c_void_p, *[ctypes.c_int64] * 4) for name in names]
