"""C++ for the cell-by-cell work in one kernel. Every name in it is made here: none comes from a preset."""

import math
from collections.abc import Container, Sequence

import numpy as np

from playground.backends.cuda.layout import Layout
from playground.backends.cuda.schedule import GATHERS
from playground.ir.graph import Node, walk
from playground.ir.primitives import PRIMITIVES
from playground.ir.types import Domain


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


def number_slots(numbers: Sequence[Node]) -> dict[Node, int]:
    """Where each of the host's numbers lies after `Live`; a complex one takes two places."""
    starts = np.cumsum([0, *(1 + node.type.complex for node in numbers)])
    return dict(zip(numbers, starts.tolist(), strict=False))


class Expressions:
    def __init__(self, layout: Layout, in_memory: Container[Node]) -> None:
        self._layout, self._in_memory = layout, in_memory
        self._slots = number_slots(layout.plan.numbers)
        self._numbers: dict[Node, str] = {}
        self._divisors: dict[Node, str] = {}
        self.preamble: list[str] = []  # numbers, which a thread works out once
        self.reads: dict[Node, str] = {}
        self.scattered: set[Node] = set()
        self.registers: dict[Node, str] = {}  # arrays that already hold a value for each of a thread's cells

    def grid(self, node: Node, *, scattered: bool = False) -> str:
        if scattered:
            self.scattered.add(node)
        return self.reads.setdefault(node, f"in{len(self.reads)}")

    def _below(self, node: Node) -> Sequence[Node]:
        ready = (
            node in self._in_memory or node in self.registers or node in self._slots or node in self._numbers
        )
        return () if ready else node.args[GATHERS.get(node.op, 0) :]

    def loads(self, roots: Sequence[Node]) -> list[Node]:
        """The stored values that the roots read cell by cell."""
        return [
            node
            for node in walk(roots, self._below)
            if node in self._in_memory and node not in self.registers
        ]

    def number(self, node: Node) -> str:
        return self.body([node])[1][0]

    def body(self, roots: Sequence[Node], *, halo: bool = False) -> tuple[list[str], list[str]]:
        """Statements for the cell at `row` and `col`, and the names that they leave the roots in."""
        lines: list[str] = []
        names = dict(self._numbers)
        for node in walk(roots, self._below):
            if node in names:
                continue
            if node.op == "const":
                names[node] = literal(node.attr)
            elif node.type.domain is Domain.SCALAR:
                text = self._expression(node, names, halo)
                names[node] = self._numbers[node] = f"s{len(self._numbers)}"
                self.preamble.append(f"const {c_type(node)} {names[node]} = {text};")
            else:
                text = self._expression(node, names, halo)
                names[node] = f"v{len(lines)}"
                lines.append(f"const {c_type(node)} {names[node]} = {text};")
        return lines, [names[root] for root in roots]

    def _expression(self, node: Node, names: dict[Node, str], halo: bool) -> str:
        place = f"{'row' if node.type.rows else 0}, {'col' if node.type.cols else 0}"
        if node in self._slots:
            parts = [f"live->number({self._slots[node] + part})" for part in range(1 + node.type.complex)]
            return f"Complex{{{', '.join(parts)}}}" if node.type.complex else parts[0]
        if node in self.registers:
            return f"{self.registers[node]}[slot]"
        if node in self._in_memory:
            return f"{self.grid(node, scattered=halo or not (node.type.rows and node.type.cols))}({place})"
        sources = [self.grid(arg, scattered=True) for arg in node.args[: GATHERS.get(node.op, 0)]]
        args = [*sources, *(names[arg] for arg in node.args[len(sources) :])]
        joined = ", ".join(args)
        match node.op:
            case "row" | "col":
                return f"float({node.op})"
            case "step":
                return "float(live->step + ahead)"
            case "copy":
                return joined
            case "random":
                step = "live->step + ahead" if node.attr[1] else "0"
                return f"philox({joined}, {step}, {node.attr[0]}, live->seed_low, live->seed_high)"
            case "roll" | "convolve":
                return f"{node.op}({joined}, {place})"
            case "box":
                return f"box<{node.attr}>({joined}, {place})"
            case "sample":
                return f"sample<Edge::{node.attr}>({joined})"
            case "colour" | "lookup":
                return f"colour({joined})"
            case "divide" if node.type.domain is not Domain.SCALAR:
                args[1] = self._divisor(node.args[1], args[1])
        return PRIMITIVES[node.op].cuda.format(*args)

    def _divisor(self, node: Node, name: str) -> str:
        exact = node.op == "const" and not node.type.complex and math.frexp(abs(node.attr))[0] == 0.5
        if exact or node.type.complex or node.type.domain is not Domain.SCALAR:
            return name
        if node not in self._divisors:
            self._divisors[node] = f"d{len(self._divisors)}"
            self.preamble.append(f"const Divisor {self._divisors[node]}({name});")
        return self._divisors[node]
