"""Writes a kernel's cell-by-cell work in a C-style language. CUDA and WGSL each fill in their own forms.

Every name in the code is made here: none comes from a preset.
"""

import math
from abc import ABC, abstractmethod
from collections.abc import Iterable, Mapping, Sequence

from playground.core.ir.graph import Node, walk
from playground.core.ir.ops import Op, Random
from playground.core.ir.specs import SPECS
from playground.core.ir.types import Domain, Dtype
from playground.core.schedule.plan import HEADER_WORDS, Plan


def block(head: str, lines: Iterable[str], tail: str = "") -> list[str]:
    """Indented lines between braces."""
    return [f"{head} {{", *(f"    {line}" for line in lines), f"}}{tail}"]


def is_power_of_two(node: Node) -> bool:
    """Whether a node is a constant whose reciprocal is exact."""
    is_real = node.op is Op.CONST and node.type.dtype is Dtype.FLOAT32
    return is_real and 1e-30 < abs(node.attr) < 1e30 and math.frexp(abs(node.attr))[0] == 0.5


def noise_arguments(noise: Random, step: str, low: str, high: str) -> tuple[str, str]:
    """Write the step count and the seed's two words that noise takes, from the run's. All are unsigned."""
    step = step if noise.moving else "0u"
    for steps, cycle, substep in noise.paces:  # in two parts, as the product could overflow
        step = f"({step}) / {cycle}u * {steps}u + ({step}) % {cycle}u * {steps}u / {cycle}u + {substep}u"
    own_high, own_low = divmod(noise.seed, 2**32)
    return step, f"{low} ^ {own_low}u, {high} ^ {own_high}u" if noise.seed else f"{low}, {high}"


class CellWriter(ABC):
    """Turns graphs into statements for the cell at `row` and `col`, with a name for each value."""

    def __init__(self, plan: Plan, reads: Mapping[Node, str]) -> None:
        self.reads = reads  # the arrays in memory, each read as name(row, col)
        self.held: dict[Node, str] = {}  # the values that the kernel has at hand already
        self._uniforms = plan.uniforms
        self._numbers: dict[Node, str] = {}  # the values that a thread works out once for all its cells
        self._lines: list[str] = []  # of the body that is being written
        self._parts: dict[str, str] = {}  # and the names that `_shared` has given in it

    def number(self, node: Node) -> str:
        """Write a scalar, which needs no statement in the cell's body, and return its name."""
        return self.body([node])[1][0]

    def body(self, roots: Sequence[Node]) -> tuple[list[str], list[str]]:
        """Write some values. Return the statements, and the name that each root is left in."""
        self._lines, self._parts = [], {}
        names = dict(self._numbers)
        for node in walk(roots, self._children):
            if node in names:
                continue
            if node.op is Op.CONST:
                names[node] = self._constant(node)
            elif node.op is Op.ELEMENT:  # loaded where it is used, since a table's would fill the registers
                names[node] = self._expression(node, names)
            elif node.op is Op.MATMUL and self._children(node):
                product = self._shared(self._product(node, [names[arg] for arg in node.args[1:]]))
                names[node] = f"{product}[{node.attr.channel}]"
            elif node.type.domain is Domain.SCALAR:
                text = self._expression(node, names)
                names[node] = self._numbers[node] = f"s{len(self._numbers)}"
                self._define_once(names[node], text, node)
            else:
                names[node] = self._named(self._expression(node, names), node)
        return self._lines, [names[root] for root in roots]

    def _named(self, text: str, node: Node | None) -> str:
        name = f"v{len(self._lines)}"
        self._lines.append(self._definition(name, text, node))
        return name

    def _shared(self, text: str) -> str:
        """Name something that several nodes are taken from, such as all the channels of a product."""
        if text not in self._parts:
            self._parts[text] = self._named(text, None)
        return self._parts[text]

    def _children(self, node: Node) -> Sequence[Node]:
        ready = any(node in known for known in (self.reads, self.held, self._uniforms, self._numbers))
        return () if ready else node.args[self._arrays_taken(node) :]

    def _arrays_taken(self, node: Node) -> int:
        """How many leading arguments an operation takes as arrays in memory."""
        return SPECS[node.op].stored_args

    def _expression(self, node: Node, names: Mapping[Node, str]) -> str:
        row, col = "row" if node.type.rows else "0", "col" if node.type.cols else "0"
        if node in self._uniforms:
            return self._uniform(node, self._uniforms[node] - HEADER_WORDS)
        if node in self.held:
            return self.held[node]
        if node in self.reads:
            return f"{self.reads[node]}({row}, {col})"
        arrays = self._arrays_taken(node)
        args = [*(self.reads[arg] for arg in node.args[:arrays]), *(names[arg] for arg in node.args[arrays:])]
        return self._operation(node, args, row, col)

    @abstractmethod
    def _definition(self, name: str, text: str, node: Node | None) -> str:
        """A statement that names a value. With no `node`, it comes from `_shared`."""

    @abstractmethod
    def _define_once(self, name: str, text: str, node: Node) -> None:
        """Name a number at the start of the kernel."""

    @abstractmethod
    def _constant(self, node: Node) -> str: ...

    @abstractmethod
    def _uniform(self, node: Node, word: int) -> str: ...

    @abstractmethod
    def _operation(self, node: Node, args: list[str], row: str, col: str) -> str: ...

    @abstractmethod
    def _product(self, node: Node, channels: list[str]) -> str:
        """A matrix times a vector, as something that can be indexed by channel."""
