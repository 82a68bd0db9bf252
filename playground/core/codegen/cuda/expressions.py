"""C++ for the cell-by-cell work in one kernel. Every name in it is made here: none comes from a preset."""

import math
from collections.abc import Sequence

import numpy as np

from playground.core.ir.graph import Node, reads_step, walk
from playground.core.ir.ops import Op
from playground.core.ir.specs import SPECS
from playground.core.ir.types import Domain
from playground.core.schedule.grouping import cell_args
from playground.core.schedule.plan import HEADER_WORDS, Kernel, Plan

# Over kernels/cuda/.
FORMS = {
    Op.STEP: "float(uniforms->step + ahead)",
    Op.COL: "float(col)",
    Op.ROW: "float(row)",
    Op.BROADCAST: "{0}",
    Op.COPY: "{0}",
    Op.ADD: "{0} + {1}",
    Op.SUBTRACT: "{0} - {1}",
    Op.MULTIPLY: "{0} * {1}",
    Op.DIVIDE: "{0} / {1}",
    Op.NEGATIVE: "-{0}",
    Op.REMAINDER: "floored_remainder({0}, {1})",
    Op.FLOOR_DIVIDE: "floored_quotient({0}, {1})",
    Op.POWER: "powf({0}, {1})",
    Op.LESS: "float({0} < {1})",
    Op.LESS_EQUAL: "float({0} <= {1})",
    Op.EQUAL: "float({0} == {1})",
    Op.NOT_EQUAL: "float(!({0} == {1}))",
    Op.AND: "float({0} != 0 && {1} != 0)",
    Op.OR: "float({0} != 0 || {1} != 0)",
    Op.WHERE: "({0} != 0 ? {1} : {2})",
    Op.MINIMUM: "minimum({0}, {1})",
    Op.MAXIMUM: "maximum({0}, {1})",
    Op.ABS: "magnitude({0})",
    Op.SIGN: "sign({0})",
    Op.FLOOR: "floorf({0})",
    Op.CEIL: "ceilf({0})",
    Op.ROUND: "rintf({0})",
    Op.SQRT: "sqrtf({0})",
    Op.EXP: "expf({0})",
    Op.EXPM1: "expm1f({0})",
    Op.LOG1P: "log1pf({0})",
    Op.LOG: "logf({0})",
    Op.SIN: "sinf({0})",
    Op.COS: "cosf({0})",
    Op.TAN: "tanf({0})",
    Op.SINH: "sinhf({0})",
    Op.COSH: "coshf({0})",
    Op.TANH: "tanhf({0})",
    Op.ARCTAN2: "atan2f({0}, {1})",
    Op.HYPOT: "hypotf({0}, {1})",
    Op.COMPLEX: "Complex{{{0}, {1}}}",
    Op.REAL: "{0}.x",
    Op.IMAG: "{0}.y",
    Op.CONJ: "conj({0})",
    Op.ROLL: "roll({0}, {1}, {2}, {place})",
    Op.SAMPLE: "sample<Edge::{attr}>({0}, {1}, {2})",
    Op.CONVOLVE: "convolve<Edge::{attr}>({0}, {1}, {2}, {3}, {place})",
    Op.BOX_OF_SUMS: "box<{attr.axis}, Edge::{attr.edge}>({0}, {1}, {place})",
    Op.GATHER: "gather<Edge::{attr}>({0}, {1}, {2})",
    Op.ELEMENT: "{0}({attr[0]}, {attr[1]})",
    Op.FROM_FIXED: "from_fixed({0}, {1})",
    Op.TEXTURE: "texel<{attr[0]}, {attr[1]}, {attr[2]}>({0}, {1}, {2}, {attr.across}f, {attr.down}f)",
    Op.LOOKUP: "colour({0}, {1})",
    Op.PACK_RGB: "colour({0}, {1}, {2})",
    Op.RANDOM: "philox({0}, {1}, {step}, {attr.stream}, uniforms->seed_low, uniforms->seed_high)",
}


def c_type(node: Node) -> str:
    return "Complex" if node.type.complex else "float"


def literal(number: float | complex) -> str:
    if isinstance(number, complex):
        return f"Complex{{{literal(number.real)}, {literal(number.imag)}}}"
    with np.errstate(over="ignore"):
        single = np.float32(number)
    if not np.isfinite(single):
        return f"__uint_as_float({single.view(np.uint32):#x}u)"
    text = (
        f"{np.format_float_scientific(single, trim='0')}f"
        if single and not 1e-4 < abs(single) < 1e7
        else f"{single!s}f"
    )
    return f"({text})" if text.startswith("-") else text


class Expressions:
    def __init__(self, plan: Plan, kernel: Kernel) -> None:
        self._uniforms = plan.uniforms
        self.reads = {node: f"in{index}" for index, node in enumerate(kernel.reads)}
        self._numbers: dict[Node, str] = {}
        self._divisors: dict[Node, str] = {}
        self.preamble: list[str] = []  # numbers, which a thread works out once
        self.registers: dict[Node, str] = {}  # arrays that already hold a value for each of a thread's cells

    def _below(self, node: Node) -> Sequence[Node]:
        ready = (
            node in self.reads or node in self.registers or node in self._uniforms or node in self._numbers
        )
        return () if ready else cell_args(node)

    def needed(self, roots: Sequence[Node]) -> list[Node]:
        """What the roots would load or work out, cell by cell."""
        return [node for node in walk(roots, self._below) if node not in self.registers]

    def loads(self, roots: Sequence[Node]) -> list[Node]:
        return [node for node in self.needed(roots) if node in self.reads]

    def number(self, node: Node) -> str:
        return self.body([node])[1][0]

    def body(self, roots: Sequence[Node]) -> tuple[list[str], list[str]]:
        """Statements for the cell at `row` and `col`, and the names that they leave the roots in."""
        lines: list[str] = []
        names = dict(self._numbers)
        products: dict[object, str] = {}
        for node in walk(roots, self._below):
            if node in names:
                continue
            if node.op is Op.CONST:
                names[node] = literal(node.attr)
            elif node.op is Op.MATMUL and self._below(node):
                key = node.args, node.attr.transposed
                if key not in products:
                    products[key] = f"v{len(lines)}"
                    lines.append(f"const auto {products[key]} = {self._product(node, names)};")
                names[node] = f"{products[key]}.channel[{node.attr.channel}]"
            elif node.type.domain is Domain.SCALAR:
                text = self._expression(node, names)
                names[node] = self._numbers[node] = f"s{len(self._numbers)}"
                self.preamble.append(f"const {c_type(node)} {names[node]} = {text};")
            else:
                text = self._expression(node, names)
                names[node] = f"v{len(lines)}"
                lines.append(f"const {c_type(node)} {names[node]} = {text};")
        return lines, [names[root] for root in roots]

    def _expression(self, node: Node, names: dict[Node, str]) -> str:
        place = f"{'row' if node.type.rows else 0}, {'col' if node.type.cols else 0}"
        if node in self._uniforms:
            first = self._uniforms[node] - HEADER_WORDS
            parts = [f"uniforms->number({first + part})" for part in range(1 + node.type.complex)]
            return f"Complex{{{', '.join(parts)}}}" if node.type.complex else parts[0]
        if node in self.registers:
            return f"{self.registers[node]}[slot]"
        if node in self.reads:
            return f"{self.reads[node]}({place})"
        args = [self.reads[arg] for arg in node.args[: SPECS[node.op].stored_args]]
        args += [names[arg] for arg in cell_args(node)]
        if node.op is Op.DIVIDE and node.type.domain is not Domain.SCALAR:
            args[1] = self._divisor(node.args[1], args[1])
        step = "uniforms->step + ahead" if reads_step(node) else "0"
        return FORMS[node.op].format(*args, attr=node.attr, place=place, step=step)

    def _product(self, node: Node, names: dict[Node, str]) -> str:
        matrix, *channels = node.args
        assert matrix.type.extent
        count, transposed = matrix.type.extent[node.attr.transposed], str(node.attr.transposed).lower()
        vector = f"Channels<{len(channels)}>{{{{{', '.join(names[channel] for channel in channels)}}}}}"
        return f"matmul<{count}, {transposed}>({self.reads[matrix]}, {vector})"

    def _divisor(self, node: Node, name: str) -> str:
        exact = node.op is Op.CONST and not node.type.complex and math.frexp(abs(node.attr))[0] == 0.5
        if exact or node.type.complex or node.type.domain is not Domain.SCALAR:
            return name
        if node not in self._divisors:
            self._divisors[node] = f"d{len(self._divisors)}"
            self.preamble.append(f"const Divisor {self._divisors[node]}({name});")
        return self._divisors[node]
