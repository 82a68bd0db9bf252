"""WGSL for the cell-by-cell work and the stencils in one kernel."""

import math
from collections.abc import Sequence

import numpy as np

from playground.core.codegen.cells import CellWriter, block, is_power_of_two, noise_arguments
from playground.core.codegen.wgsl.arrays import KernelArrays, wgsl_type
from playground.core.codegen.wgsl.shader import Shader
from playground.core.ir.graph import Node, is_zero
from playground.core.ir.ops import Edge, Op
from playground.core.ir.types import Dtype

UNROLLED_TAPS = 32  # a stencil of more constants is a loop over a table, which is far quicker to compile

_STEP = "uniforms[member].step + ahead + substep"
_SEED = "uniforms[member].seed_low", "uniforms[member].seed_high"

# Each operation's expression, in terms of kernels/wgsl/. Whatever rounds ends in `exact`, here or there.
FORMS = {
    Op.STEP_IN_EPOCH: f"f32({_STEP} - uniforms[member].epoch)",
    Op.TO_FLOAT32: "{0}.x",
    Op.COL: "exact(f32(col))",
    Op.ROW: "exact(f32(row))",
    Op.BROADCAST: "exact({0})",
    Op.COPY: "{0}",
    Op.ADD: "exact({0} + {1})",
    Op.SUBTRACT: "exact({0} - {1})",
    Op.MULTIPLY: "exact({0} * {1})",
    Op.DIVIDE: "divide({0}, {1})",
    Op.NEGATIVE: "-{0}",
    Op.REMAINDER: "floored_remainder({0}, {1})",
    Op.FLOOR_DIVIDE: "floored_quotient({0}, {1})",
    Op.POWER: "power({0}, {1})",
    Op.LESS: "exact(less({0}, {1}))",
    Op.LESS_EQUAL: "exact(less_equal({0}, {1}))",
    Op.EQUAL: "exact(equal({0}, {1}))",
    Op.NOT_EQUAL: "exact(1.0 - equal({0}, {1}))",
    Op.AND: "exact(f32(is_true({0}) & is_true({1})))",
    Op.OR: "exact(f32(is_true({0}) | is_true({1})))",
    Op.WHERE: "exact(select({2}, {1}, is_true({0})))",
    Op.MINIMUM: "minimum({0}, {1})",
    Op.MAXIMUM: "maximum({0}, {1})",
    Op.ABS: "abs({0})",
    Op.SIGN: "signum({0})",
    Op.FLOOR: "floor({0})",
    Op.CEIL: "ceil({0})",
    Op.ROUND: "round({0})",
    Op.SQRT: "square_root({0})",
    Op.EXP: "exponential({0})",
    Op.EXPM1: "exponential_less_one({0})",
    Op.LOG1P: "logarithm_of_one_plus({0})",
    Op.LOG: "logarithm({0})",
    Op.SIN: "sine({0})",
    Op.COS: "cosine({0})",
    Op.TAN: "tangent({0})",
    Op.SINH: "hyperbolic_sine({0})",
    Op.COSH: "hyperbolic_cosine({0})",
    Op.TANH: "hyperbolic_tangent({0})",
    Op.ARCTAN2: "arctangent({0}, {1})",
    Op.HYPOT: "hypotenuse({0}, {1})",
    Op.COMPLEX: "vec2f({0}, {1})",
    Op.ELEMENT: "{0}({attr[0]}, {attr[1]})",
    Op.FROM_FIXED: "from_fixed({0}, {1})",
    Op.LOOKUP: "{0}(0, i32(level({1}, {0}_cols)))",
    Op.PACK_RGB: "colour({0}, {1}, {2})",
}
# Where the result is a float64.
WIDE_FORMS = {
    Op.TO_FLOAT64: "vec2f({0}, 0.0)",
    Op.BROADCAST: "{0}",
    Op.ADD: "wide_sum({0}, {1})",
    Op.SUBTRACT: "wide_sum({0}, -{1})",
    Op.MULTIPLY: "wide_times({0}, {1})",
    Op.DIVIDE: "wide_quotient({0}, {1})",
    Op.NEGATIVE: "-{0}",
    Op.FLOOR: "wide_floor({0})",
    Op.WHERE: "exact2(select({2}, {1}, is_true({0})))",
}
# Where an argument is complex. {A} and {B} are the first and last, converted to complex if need be.
COMPLEX_FORMS = {
    Op.BROADCAST: "exact2({0})",
    Op.ADD: "exact2({A} + {B})",
    Op.SUBTRACT: "exact2({A} - {B})",
    Op.MULTIPLY: "exact2({0} * {1})",
    Op.DIVIDE: "divide_parts({0}, {1})",
    Op.EQUAL: "exact(equal({A}.x, {B}.x) * equal({A}.y, {B}.y))",
    Op.NOT_EQUAL: "exact(1.0 - equal({A}.x, {B}.x) * equal({A}.y, {B}.y))",
    Op.WHERE: "exact2(select({2}, {1}, is_true({0})))",
    Op.ABS: "hypotenuse({0}.x, {0}.y)",
    Op.REAL: "{0}.x",
    Op.IMAG: "{0}.y",
    Op.CONJ: "conj({0})",
}


def literal(number: float | complex) -> str:
    if isinstance(number, complex):
        return f"vec2f({literal(number.real)}, {literal(number.imag)})"
    text = f"{np.float32(number)!s}f"
    return f"({text})" if text.startswith("-") else text


def _constant(number: float | complex) -> str:
    """Write a number. Zero and extremes go as bits: a compiler folds 0 * x, and NaN has no literal."""
    if isinstance(number, complex):
        return f"vec2f({_constant(number.real)}, {_constant(number.imag)})"
    with np.errstate(over="ignore"):
        single = np.float32(number)
    return literal(number) if 1e-37 < abs(single) < 1e38 else f"from_bits({single.view(np.uint32):#x}u)"


class WgslCells(CellWriter):
    def __init__(self, arrays: KernelArrays, shader: Shader) -> None:
        super().__init__(arrays.plan, arrays.reads)
        self._arrays, self._grid, self._shader = arrays, arrays.plan.grid, shader

    def _arrays_taken(self, node: Node) -> int:
        return 1 if node.op is Op.STENCIL else super()._arrays_taken(node)

    def _definition(self, name: str, text: str, node: Node | None) -> str:
        return f"let {name} = {text};"

    def _define_once(self, name: str, text: str, node: Node) -> None:
        self._shader.first.append(f"{name} = {text};")
        self._shader.declare(name, f"var<private> {name}: {wgsl_type(node)};")

    def _constant(self, node: Node) -> str:
        if node.type.dtype is not Dtype.FLOAT64:
            return _constant(node.attr)
        large = float(np.float32(node.attr)) if abs(node.attr) < 1e38 else node.attr
        return _constant(complex(large, node.attr - large if math.isfinite(large) else 0))

    def _uniform(self, node: Node, word: int) -> str:
        parts = [f"uniforms[member].numbers[{word + part}]" for part in range(node.type.dtype.words)]
        return f"vec2f({', '.join(parts)})" if len(parts) > 1 else parts[0]

    def _operation(self, node: Node, args: list[str], row: str, col: str) -> str:
        if node.type.dtype is Dtype.FLOAT64:
            return WIDE_FORMS[node.op].format(*args)
        if node.op in COMPLEX_FORMS and any(arg.type.complex for arg in node.args):
            return _complex(node, args)
        if node.op is Op.DIVIDE and is_power_of_two(node.args[1]):
            return f"exact({args[0]} * {literal(1 / node.args[1].attr)})"
        if node.op in (Op.SUBTRACT, Op.DIVIDE) and node.args[0] is node.args[1]:
            args[1] = f"exact({args[1]})"  # or a NaN would cancel
        if node.op in FORMS:
            return FORMS[node.op].format(*args, attr=node.attr)
        return self._gather(node, args, row, col)

    def _cell_of(self, source: str, edge: Edge, type: str = "f32") -> str:
        return self._shader.instance("cell_of", source=source, edge=edge, type=type)

    def _gather(self, node: Node, args: list[str], row: str, col: str) -> str:
        instance, attr, (source, *rest) = self._shader.instance, node.attr, args
        match node.op:
            case Op.RANDOM:
                step, seed = noise_arguments(attr, _STEP, *_SEED)
                return f"philox({', '.join(args)}, {step}, {attr.stream}u, vec2u({seed}))"
            case Op.ROLL:
                return f"{self._cell_of(source, 'wrap')}({row} - whole({rest[0]}), {col} - whole({rest[1]}))"
            case Op.GATHER:
                cell = self._cell_of(source, attr, wgsl_type(node))
                return f"{cell}(whole(floor({rest[1]})), whole(floor({rest[0]})))"
            case Op.SAMPLE:
                return f"{instance('bilinear', cell=self._cell_of(source, attr))}({', '.join(rest)})"
            case Op.CONVOLVE:
                convolve = instance("convolve", cell=self._cell_of(source, attr), kernel=rest[0])
                return f"{convolve}(whole({rest[1]}), whole({rest[2]}), {row}, {col})"
            case Op.TEXTURE:
                texel = instance(
                    "texel", source=source, first=attr.first, stride=attr.stride, count=attr.cols
                )
                return f"{texel}({', '.join(rest)}, {literal(attr.across)}, {literal(attr.down)})"
            case Op.BOX_OF_SUMS:
                leading = instance("leading_sum", sums=source, along_rows=str(attr.axis == 1).lower())
                extended = instance(f"extended_{attr.edge}", leading=leading, count=self._grid[attr.axis])
                place = f"{row}, {col}" if attr.axis == 1 else f"{col}, {row}"
                return f"{instance('box_mean', extended=extended)}({place}, whole({rest[0]}))"
            case Op.STENCIL:
                return f"{_stencil_function(self._shader, self._arrays, node, rest)}({row}, {col})"
        raise NotImplementedError(f"{node.op} has no form in WGSL")

    def _product(self, node: Node, channels: list[str]) -> str:
        # It stays a loop: unrolled, a small neural network takes most of a minute to compile.
        matrix = node.args[0]
        assert matrix.type.extent
        count, read = matrix.type.extent[node.attr.transposed], self.reads[matrix]
        place = "{j}, i" if node.attr.transposed else "i, {j}"
        terms = [
            f"total = fma({read}({place.format(j=j)}), given[{j}], total);" for j in range(len(channels))
        ]
        lines = [
            f"var product: array<f32, {count}>;",
            *block(
                f"for (var i = 0; i < {count}; i++)",
                ["var total = 0.0;", *terms, "product[i] = exact(total);"],
            ),
            "return product;",
        ]
        given = f"array<f32, {len(channels)}>"
        # All the channels of a product must get the same text, so that it is worked out once.
        name = f"{read}_{'transposed_' * node.attr.transposed}times"
        self._shader.function(name, f"(given: {given}) -> array<f32, {count}>", lines)
        return f"{name}({given}({', '.join(channels)}))"


def _complex(node: Node, args: list[str]) -> str:
    first, *_, last = 2 * [
        name if arg.type.complex else f"vec2f({name}, 0.0)" for arg, name in zip(node.args, args, strict=True)
    ]
    if node.op is Op.MULTIPLY and all(arg.type.complex for arg in node.args):
        return f"complex_product({first}, {last})"
    if node.op is Op.DIVIDE and node.args[1].type.complex:
        return f"complex_quotient({first}, {last})"
    return COMPLEX_FORMS[node.op].format(*args, A=first, B=last)


def _has_constant_weights(node: Node) -> bool:
    return all(weight.op is Op.CONST for weight in node.args[1:])


def _is_looped(node: Node) -> bool:
    return (
        _has_constant_weights(node) and sum(not is_zero(weight) for weight in node.args[1:]) > UNROLLED_TAPS
    )


def _stencil_function(shader: Shader, arrays: KernelArrays, node: Node, weights: Sequence[str]) -> str:
    """Declare a stencil as a function, and return its name. It reads neighbours through the cache."""
    (rows, cols, edge), source = node.attr, arrays.reads[node.args[0]]

    def tap(weight: str, i: str, j: int) -> str:
        cell = f"{source}({i}, j{j})"
        if edge == "zero":
            cell = f"select({source}(max({i}, 0), max(j{j}, 0)), 0.0, ({i} | j{j}) < 0)"
        return f"total = exact(fma({weight}, {cell}, total));"

    lines = [f"let j{j} = inside_{edge}(col + {cols // 2 - j}, {source}_cols);" for j in range(cols)]
    lines.append("var total = 0.0;")
    if _is_looped(node):
        looped = list(filter(_is_looped, arrays.kernel.incoming))
        table = np.array([weight.attr for each in looped for weight in each.args[1:]], np.float32)
        shader.bind("weights", arrays.resources.table(table.tobytes()), "array<f32>")
        first = sum(len(each.args) - 1 for each in looped[: looped.index(node)])
        taps = [tap(f"weights[down * {cols} + {first + j}]", "i", j) for j in range(cols)]
        place = f"let i = inside_{edge}(row + {rows // 2} - down, {source}_rows);"
        lines += block(f"for (var down = 0; down < {rows}; down++)", [place, *taps])
    else:
        sparse = _has_constant_weights(node)
        lines += [f"let i{i} = inside_{edge}(row + {rows // 2 - i}, {source}_rows);" for i in range(rows)]
        for (i, j), weight, name in zip(np.ndindex(rows, cols), node.args[1:], weights, strict=True):
            lines += [] if sparse and is_zero(weight) else [tap(name, f"i{i}", j)]
    return shader.function(
        shader.new_name("stencil"), "(row: i32, col: i32) -> f32", [*lines, "return total;"]
    )
