"""WGSL for the cell-by-cell work in one kernel. Every name in it is made here: none comes from a preset."""

import math
from collections.abc import Mapping, Sequence

import numpy as np

from playground.core.codegen.wgsl.arrays import Arrays, wgsl_type
from playground.core.codegen.wgsl.shader import Shader, block
from playground.core.codegen.wgsl.stencils import stencil
from playground.core.ir.graph import Node, reads_step, walk
from playground.core.ir.ops import Edge, Op
from playground.core.ir.specs import SPECS
from playground.core.ir.types import Domain
from playground.core.schedule.grouping import cell_args
from playground.core.schedule.plan import HEADER_WORDS

_STEP = "uniforms[member].step + ahead"
_SEED = "vec2u(uniforms[member].seed_low, uniforms[member].seed_high)"

# Over kernels/wgsl/. Whatever rounds ends in `exact`, here or there.
FORMS = {
    Op.STEP: f"f32({_STEP})",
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
# Where an argument is complex. A capital stands for one that is made so, if it is not.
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
    """A compiler would fold 0 * x, and WGSL has no literal for what is not finite."""
    if isinstance(number, complex):
        return f"vec2f({_constant(number.real)}, {_constant(number.imag)})"
    with np.errstate(over="ignore"):
        single = np.float32(number)
    return literal(number) if 1e-37 < abs(single) < 1e38 else f"from_bits({single.view(np.uint32):#x}u)"


class Expressions:
    def __init__(self, arrays: Arrays, shader: Shader) -> None:
        self._uniforms, self._grid = arrays.plan.uniforms, arrays.plan.grid
        self._arrays, self._reads, self._shader = arrays, arrays.reads, shader
        self._numbers: dict[Node, str] = {}  # which a thread works out once

    def number(self, node: Node) -> str:
        return self.body([node])[1][0]

    def body(
        self, roots: Sequence[Node], held: Mapping[Node, str] | None = None
    ) -> tuple[list[str], list[str]]:
        """Statements for the cell at `row` and `col`, and the names that they leave the roots in."""
        lines: list[str] = []
        names = self._numbers | dict(held or {})
        products: dict[object, str] = {}

        def below(node: Node) -> Sequence[Node]:
            if node in names or node in self._reads or node in self._uniforms:
                return ()
            return node.args[1:] if node.op is Op.STENCIL else cell_args(node)

        def named(text: str) -> str:
            lines.append(f"let v{len(lines)} = {text};")
            return f"v{len(lines) - 1}"

        for node in walk(roots, below):
            if node in names:
                continue
            if node.op is Op.CONST:
                names[node] = _constant(node.attr)
            elif node.op is Op.MATMUL and below(node):
                if (key := (node.args, node.attr.transposed)) not in products:
                    products[key] = named(self._product(node, names))
                names[node] = f"{products[key]}[{node.attr.channel}]"
            elif node.type.domain is Domain.SCALAR:
                name = f"s{len(self._numbers)}"
                self._shader.first.append(f"{name} = {self._expression(node, names)};")
                self._shader.declare(name, f"var<private> {name}: {wgsl_type(node)};")
                names[node] = self._numbers[node] = name
            else:
                names[node] = named(self._expression(node, names))
        return lines, [names[root] for root in roots]

    def _expression(self, node: Node, names: Mapping[Node, str]) -> str:
        row, col = "row" if node.type.rows else "0", "col" if node.type.cols else "0"
        if node in self._uniforms:
            first = self._uniforms[node] - HEADER_WORDS
            parts = [f"uniforms[member].numbers[{first + part}]" for part in range(1 + node.type.complex)]
            return f"vec2f({', '.join(parts)})" if node.type.complex else parts[0]
        if node in self._reads:
            return f"{self._reads[node]}({row}, {col})"
        stored = 1 if node.op is Op.STENCIL else SPECS[node.op].stored_args
        args = [self._reads[arg] for arg in node.args[:stored]] + [names[arg] for arg in node.args[stored:]]
        if node.op in COMPLEX_FORMS and any(arg.type.complex for arg in node.args):
            return _complex(node, args)
        if node.op is Op.DIVIDE and node.args[1].op is Op.CONST and _is_power_of_two(node.args[1].attr):
            return f"exact({args[0]} * {literal(1 / node.args[1].attr)})"
        if node.op in (Op.SUBTRACT, Op.DIVIDE) and node.args[0] is node.args[1]:
            args[1] = f"exact({args[1]})"  # or a NaN would cancel
        if node.op in FORMS:
            return FORMS[node.op].format(*args, attr=node.attr)
        return self._gather(node, args, row, col)

    def _cell_of(self, source: str, edge: Edge) -> str:
        return self._shader.instance("cell_of", source=source, edge=edge)

    def _gather(self, node: Node, args: list[str], row: str, col: str) -> str:
        instance, attr, (source, *rest) = self._shader.instance, node.attr, args
        match node.op:
            case Op.RANDOM:
                step = _STEP if reads_step(node) else "0u"
                return f"philox({', '.join(args)}, {step}, {attr.stream}u, {_SEED})"
            case Op.ROLL:
                return f"{self._cell_of(source, 'wrap')}({row} - whole({rest[0]}), {col} - whole({rest[1]}))"
            case Op.GATHER:
                return f"{self._cell_of(source, attr)}(whole(floor({rest[1]})), whole(floor({rest[0]})))"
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
                return f"{stencil(self._shader, self._arrays, node, rest)}({row}, {col})"
        raise NotImplementedError(f"{node.op} has no form in WGSL")

    def _product(self, node: Node, names: Mapping[Node, str]) -> str:
        """It stays a loop: unrolled, a small neural network takes most of a minute to compile."""
        matrix, *channels = node.args
        assert matrix.type.extent
        count, read = matrix.type.extent[node.attr.transposed], self._reads[matrix]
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
        name = self._shader.function(
            self._shader.new_name("matmul"), f"(given: {given}) -> array<f32, {count}>", lines
        )
        return f"{name}({given}({', '.join(names[channel] for channel in channels)}))"


def _is_power_of_two(number: float) -> bool:
    return 1e-30 < abs(number) < 1e30 and math.frexp(abs(number))[0] == 0.5


def _complex(node: Node, args: list[str]) -> str:
    first, *_, last = 2 * [
        name if arg.type.complex else f"vec2f({name}, 0.0)" for arg, name in zip(node.args, args, strict=True)
    ]
    if node.op is Op.MULTIPLY and all(arg.type.complex for arg in node.args):
        return f"complex_product({first}, {last})"
    if node.op is Op.DIVIDE and node.args[1].type.complex:
        return f"complex_quotient({first}, {last})"
    return COMPLEX_FORMS[node.op].format(*args, A=first, B=last)
