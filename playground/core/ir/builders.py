"""Small graphs that both the language's functions and the compiler's passes are built from."""

from collections.abc import Callable, Sequence

from playground.core.ir.graph import (
    Node,
    NodeLike,
    apply,
    as_complex,
    as_field,
    as_node,
    broadcast,
    make,
    walk,
)
from playground.core.ir.ops import Edge, Fft2, Op
from playground.core.ir.specs import ELEMENTWISE
from playground.core.ir.types import FIELD, HALF, SCALAR, Domain, Shape

col, row = Node(Op.COL, (), FIELD), Node(Op.ROW, (), FIELD)
width, height = Node(Op.WIDTH, (), SCALAR), Node(Op.HEIGHT, (), SCALAR)
centre_col, centre_row = apply(Op.FLOOR, width / 2), apply(Op.FLOOR, height / 2)


def by_parts(linear: Callable[[Node], Node], a: Node) -> Node:
    """Apply a linear operation on real values to the real and imaginary parts separately."""
    if not a.type.complex:
        return linear(a)
    return apply(Op.COMPLEX, linear(apply(Op.REAL, a)), linear(apply(Op.IMAG, a)))


def roll(a: Node, down: Node, right: Node) -> Node:
    return by_parts(lambda part: make(Op.ROLL, part, down, right), a)


def gather(a: Node, cols: Node, rows: Node, edge: Edge) -> Node:
    """The cells of `a` at these whole-number places."""
    return by_parts(lambda part: make(Op.GATHER, part, cols, rows, attr=edge), a)


def as_scalar(a: Node) -> Node:
    """Turn a field that is the same in every cell into a number. Other values are returned unchanged."""

    def sources(node: Node) -> Sequence[Node]:
        if node.type.domain is Domain.SCALAR:
            return ()
        return node.args[1:] if node.op in (Op.SAMPLE, Op.GATHER) else node.args

    if a.type.domain is Domain.FIELD and all(
        node.type.domain is Domain.SCALAR or node.op in ELEMENTWISE or node.op in (Op.SAMPLE, Op.GATHER)
        for node in walk([a], sources)
    ):
        return by_parts(lambda part: make(Op.MAX, as_field(part)), a)
    return a


def phase(angle: Node) -> Node:
    """exp(i * angle)."""
    return apply(Op.COMPLEX, apply(Op.COS, angle), apply(Op.SIN, angle))


def cubic_weights(u: Node) -> tuple[Node, ...]:
    """Twice the Catmull-Rom weights of four points, `u` of the way from the second to the third."""
    return u * ((2 - u) * u - 1), u * u * (3 * u - 5) + 2, u * ((4 - 3 * u) * u + 1), u * u * (u - 1)


def fft2(a: Node, *, real: bool, inverse: bool = False, shape: Shape | None = None) -> Node:
    if real:
        source = broadcast(a, HALF.with_complex(True)) if inverse else as_field(a)
    else:
        source = as_complex(as_field(a))
    return make(Op.FFT2, source, attr=Fft2(inverse, real, shape))


def mirror_copies(cols: NodeLike) -> Node:
    """How many of a full spectrum's columns each of a half spectrum's stands for: 1 at either end, else 2."""
    own = Node(Op.COL, (), HALF)
    return 1 + (own > 0) * (2 * own < cols)


def taps(rows: Sequence[Sequence[NodeLike]]) -> Node:
    """A kernel: a field that holds these real numbers about its origin cell, and zero elsewhere."""
    return make(
        Op.TAPS, *(as_node(weight) for line in rows for weight in line), attr=(len(rows), len(rows[0]))
    )


def scaled_taps(kernel: Node) -> tuple[Node, Node] | None:
    """Split a kernel such as `[[1, 2, 1]] / 4` into its `TAPS` node and its factor, if it has that form."""
    scale = as_node(1)
    while kernel.op is not Op.TAPS:
        if kernel.op is Op.NEGATIVE:
            kernel, scale = kernel.args[0], -scale
        elif kernel.op in (Op.MULTIPLY, Op.DIVIDE) and kernel.args[1].type.domain is Domain.SCALAR:
            kernel, scale = kernel.args[0], apply(kernel.op, scale, kernel.args[1])
        elif kernel.op is Op.MULTIPLY and kernel.args[0].type.domain is Domain.SCALAR:
            kernel, scale = kernel.args[1], scale * kernel.args[0]
        else:
            return None
    return kernel, scale
