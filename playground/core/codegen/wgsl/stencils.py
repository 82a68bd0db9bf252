"""Writes stencils. Neighbours come straight from memory, where the cache has them."""

from collections.abc import Sequence

import numpy as np

from playground.core.codegen.cells import block
from playground.core.codegen.wgsl.arrays import Arrays
from playground.core.codegen.wgsl.shader import Shader
from playground.core.ir.graph import Node, is_zero
from playground.core.ir.ops import Op

UNROLLED_TAPS = 32  # a stencil of more constants is a loop over a table, which is far quicker to compile


def _is_constant(node: Node) -> bool:
    return all(weight.op is Op.CONST for weight in node.args[1:])


def _is_looped(node: Node) -> bool:
    return _is_constant(node) and sum(not is_zero(weight) for weight in node.args[1:]) > UNROLLED_TAPS


def stencil(shader: Shader, arrays: Arrays, node: Node, weights: Sequence[str]) -> str:
    """The name of a function of a row and a column."""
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
        sparse = _is_constant(node)
        lines += [f"let i{i} = inside_{edge}(row + {rows // 2 - i}, {source}_rows);" for i in range(rows)]
        for (i, j), weight, name in zip(np.ndindex(rows, cols), node.args[1:], weights, strict=True):
            lines += [] if sparse and is_zero(weight) else [tap(name, f"i{i}", j)]
    return shader.function(
        shader.new_name("stencil"), "(row: i32, col: i32) -> f32", [*lines, "return total;"]
    )
