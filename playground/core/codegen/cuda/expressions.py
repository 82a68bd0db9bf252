"""CUDA C++ for the cell-by-cell work in one kernel."""

import math
from collections.abc import Sequence

import numpy as np

from playground.core.codegen.cells import CellWriter, is_power_of_two, noise_arguments
from playground.core.ir.graph import Node, walk
from playground.core.ir.ops import Op
from playground.core.ir.types import SCALAR, Domain, Dtype
from playground.core.schedule.plan import Kernel, Plan
from playground.core.schedule.stages import constant_shift

NEARBY = 128  # cells, as in kernels/cuda/sampling.cuh
# Each operation's expression, in terms of the functions in kernels/cuda/.
FORMS = {
    Op.STEP_IN_EPOCH: "{real}(uniforms->step + ahead - uniforms->epoch)",
    Op.TO_FLOAT32: "float({0})",
    Op.TO_FLOAT64: "double({0})",
    Op.COL: "{real}(col)",
    Op.ROW: "{real}(row)",
    Op.BROADCAST: "{0}",
    Op.COPY: "{0}",
    Op.ADD: "{0} + {1}",
    Op.SUBTRACT: "{0} - {1}",
    Op.MULTIPLY: "{0} * {1}",
    Op.DIVIDE: "{0} / {1}",
    Op.NEGATIVE: "-{0}",
    Op.REMAINDER: "floored_remainder({0}, {1})",
    Op.FLOOR_DIVIDE: "floored_quotient({0}, {1})",
    Op.POWER: "pow({0}, {1})",
    Op.LESS: "{real}({0} < {1})",
    Op.LESS_EQUAL: "{real}({0} <= {1})",
    Op.EQUAL: "{real}({0} == {1})",
    Op.NOT_EQUAL: "{real}(!({0} == {1}))",
    Op.AND: "{real}({0} != 0 && {1} != 0)",
    Op.OR: "{real}({0} != 0 || {1} != 0)",
    Op.WHERE: "({0} != 0 ? {1} : {2})",
    Op.MINIMUM: "minimum({0}, {1})",
    Op.MAXIMUM: "maximum({0}, {1})",
    Op.ABS: "magnitude({0})",
    Op.SIGN: "sign({0})",
    Op.FLOOR: "floor({0})",
    Op.CEIL: "ceil({0})",
    Op.ROUND: "rint({0})",
    Op.SQRT: "square_root({0})",
    Op.EXP: "exp({0})",
    Op.EXPM1: "expm1({0})",
    Op.LOG1P: "log1p({0})",
    Op.LOG: "log({0})",
    Op.SIN: "sine({0})",
    Op.COS: "cosine({0})",
    Op.TAN: "tan({0})",
    Op.SINH: "sinh({0})",
    Op.COSH: "cosh({0})",
    Op.TANH: "tanh({0})",
    Op.ARCTAN2: "atan2({0}, {1})",
    Op.HYPOT: "hypot({0}, {1})",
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
}


_NOISE_WORDS = "uniforms->step + ahead", "uniforms->seed_low", "uniforms->seed_high"
_TYPES = {
    Dtype.FLOAT32: "float", Dtype.COMPLEX64: "Complex", Dtype.FLOAT64: "double", Dtype.INT64: "Fixed",
    Dtype.UINT32: "unsigned", Dtype.COMPLEX128: "Complex",
}  # fmt: skip


def c_type(node: Node) -> str:
    return _TYPES[node.type.dtype]


def literal(number: float | complex) -> str:
    if isinstance(number, complex):
        return f"Complex{{{literal(number.real)}, {literal(number.imag)}}}"
    with np.errstate(over="ignore"):
        single = np.float32(number)
    if not np.isfinite(single):
        return f"__uint_as_float({single.view(np.uint32):#x}u)"
    is_extreme = single and not 1e-4 < abs(single) < 1e7
    text = f"{np.format_float_scientific(single, trim='0')}f" if is_extreme else f"{single!s}f"
    return f"({text})" if text.startswith("-") else text


def _double(number: float) -> str:
    return f"({float(number)!r})" if math.isfinite(number) else f"double({literal(number)})"


def matrix_shape(product: Node) -> tuple[int, int]:
    """How many channels a product gives, and takes."""
    extent = product.args[0].type.extent
    assert extent
    return extent[product.attr.transposed], len(product.args) - 1


class CudaCells(CellWriter):
    def __init__(self, plan: Plan, kernel: Kernel) -> None:
        super().__init__(plan, {node: f"in{index}" for index, node in enumerate(kernel.reads)})
        self.real = _TYPES[Dtype.FLOAT32.at(plan.precision)]
        # A transform repeats its cell work some thirty times.
        self._calls_noise = bool(kernel.fft) and sum(node.op is Op.RANDOM for node in kernel.work) > 1
        self._reciprocals: dict[Node, str] = {}
        # For a matrix, and whether it is transposed: the threads that pool their cells, and its copy's name.
        self.shared_weights: dict[tuple[Node, bool], tuple[int, str]] = {}
        self.preamble: list[str] = []  # the statements that a thread runs once
        self.preamble_types: dict[str, str] = {}  # of the names that those give

    def needed(self, roots: Sequence[Node]) -> list[Node]:
        """The nodes that each cell would load or compute for these roots."""
        return [node for node in walk(roots, self._children) if node not in self.held]

    def loads(self, roots: Sequence[Node]) -> list[Node]:
        return [node for node in self.needed(roots) if node in self.reads]

    def _definition(self, name: str, text: str, node: Node | None) -> str:
        return f"const {c_type(node) if node else 'auto'} {name} = {text};"

    def _define_once(self, name: str, text: str, node: Node) -> None:
        self._define(name, c_type(node), text)

    def _define(self, name: str, type: str, text: str) -> None:
        self.preamble.append(f"const {type} {name} = {text};")
        self.preamble_types[name] = type

    def _constant(self, node: Node) -> str:
        if node.type.dtype is Dtype.COMPLEX128:
            return f"Complex{{{_double(node.attr.real)}, {_double(node.attr.imag)}}}"
        return _double(node.attr) if node.type.dtype is Dtype.FLOAT64 else literal(node.attr)

    def _uniform(self, node: Node, word: int) -> str:
        if node.type.dtype is Dtype.COMPLEX128:  # which is aligned only as its parts are
            return f"Complex{{uniforms->number<double>({word}), uniforms->number<double>({word + 2})}}"
        return f"uniforms->number<{c_type(node)}>({word})"

    def _operation(self, node: Node, args: list[str], row: str, col: str) -> str:
        if shift := constant_shift(node, NEARBY):
            edge, (down, right) = shift
            return f"nearby<Edge::{edge}>({args[0]}, {row} + {down}, {col} + {right})"
        is_single = node.type.dtype not in (Dtype.FLOAT64, Dtype.COMPLEX128)
        if node.op is Op.DIVIDE and is_single and not node.args[1].type.complex:
            return self._quotient(node, *args)
        if node.op in (Op.SIN, Op.COS):
            args = [self._angle(node.args[0], args[0])]
        if node.op is Op.RANDOM:
            step, seed = noise_arguments(node.attr, *_NOISE_WORDS)
            function = "called_philox" if self._calls_noise else "philox"
            return f"{function}({', '.join(args)}, {step}, {node.attr.stream}, {seed})"
        return FORMS[node.op].format(*args, attr=node.attr, real=self.real, place=f"{row}, {col}")

    def _product(self, node: Node, channels: list[str]) -> str:
        vector = f"Channels<{len(channels)}>{{{{{', '.join(channels)}}}}}"
        group, weights = self.shared_weights.get(
            (node.args[0], node.attr.transposed), (1, self.weights(node))
        )
        return f"matmul<{group}>({weights}, {vector})"

    def weights(self, product: Node) -> str:
        """The matrix of a product, where it lies."""
        count, given = matrix_shape(product)
        data = f"{self.reads[product.args[0]]}.data"
        return f"Weights<{count}, {given}, {str(product.attr.transposed).lower()}>{{{data}}}"

    def _quotient(self, node: Node, dividend: str, name: str) -> str:
        """Write a division by a real value. A scalar gets its reciprocal computed once, for all the cells."""
        divisor = node.args[1]
        if is_power_of_two(divisor):
            return f"{dividend} / {name}"
        if divisor.op is Op.CONST and 2**-64 < abs(divisor.attr) < 2**64:
            whole = 1 / float(np.float32(divisor.attr))
            large = float(np.float32(whole * (1 - 2**-23)))
            return f"{dividend} * Reciprocal({literal(large)}, {literal(whole - large)})"
        if divisor.type != SCALAR or node.type.domain is Domain.SCALAR:
            return f"{dividend} / Divisor({name})"
        if divisor not in self._reciprocals:
            self._reciprocals[divisor] = f"d{len(self._reciprocals)}"
            self._define(self._reciprocals[divisor], "Reciprocal", f"Reciprocal(Divisor({name}))")
        return f"{dividend} * {self._reciprocals[divisor]}"

    def _angle(self, node: Node, name: str) -> str:
        """Write an angle's reduction, which its sine and cosine share."""
        reduced = f"reduced_{'small_' * _is_small(node)}angle({name})"
        return reduced if node.type.domain is Domain.SCALAR else self._shared(reduced)


def _is_small(angle: Node) -> bool:
    """Whether an angle is surely a few turns at most, as that of noise is."""
    if angle.op is Op.MULTIPLY and angle.args[1].op is Op.CONST and abs(angle.args[1].attr) < 1000:
        angle = angle.args[0]
    is_random = angle.op in (Op.REAL, Op.IMAG) and angle.args[0].op is Op.RANDOM
    return is_random or angle.op in (Op.SIN, Op.COS, Op.TANH, Op.ARCTAN2)
