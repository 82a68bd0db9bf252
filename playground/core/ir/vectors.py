"""Vectors and matrices of graph nodes. They exist only while a preset is read: the graph has the channels."""

from collections.abc import Callable, Sequence
from functools import partial, reduce
from typing import Any

from playground.core.ir import builders
from playground.core.ir.convolution import fits_a_tile
from playground.core.ir.graph import Node, apply, as_field, as_node, broadcast, make
from playground.core.ir.ops import Matmul, Op
from playground.core.ir.types import Domain, MisuseError, Type, join

MAX_CHANNELS = 1024
LUMA = (0.299, 0.587, 0.114)  # Rec. 601, as JPEG weighs the primaries


class Vector:
    """A value with a node for each channel."""

    def __init__(self, channels: Sequence[Node]) -> None:
        if not 1 <= len(channels) <= MAX_CHANNELS:
            raise MisuseError(
                f"a vector has at least 1 and at most {MAX_CHANNELS:,} channels, not {len(channels):,}"
            )
        if not all(isinstance(channel, Node) for channel in channels):
            raise MisuseError("each channel of a vector is one value, not another vector")
        self.channels = tuple(channels)

    def __len__(self) -> int:
        return len(self.channels)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Vector) and self.channels == other.channels

    def __hash__(self) -> int:
        return hash(self.channels)

    @property
    def type(self) -> Type:
        return join(channel.type for channel in self.channels)


Operand = Node | Vector


class Matrix:
    """A nested list. Before or after `@` it is a matrix, and anywhere else a kernel."""

    def __init__(self, rows: Sequence[Vector]) -> None:
        if any(len(row) != len(rows[0]) for row in rows):
            raise MisuseError("a kernel's rows must all have the same length, of one number or more")
        self._rows, self.shape = rows, (len(rows), len(rows[0]))

    def row(self, index: int) -> Vector:
        return self._rows[index]

    def kernel(self) -> Node:
        """The list as a convolution kernel."""
        weights = [self.row(index).channels for index in range(self.shape[0])]
        if any(weight.type.domain is not Domain.SCALAR for row in weights for weight in row):
            raise MisuseError(
                "a list can hold only numbers and parameters, not fields, unless it is used with @"
            )
        if not any(weight.type.complex for row in weights for weight in row):
            return builders.taps(weights)
        real, imag = (
            [[apply(part, weight) for weight in row] for row in weights] for part in (Op.REAL, Op.IMAG)
        )
        return apply(Op.COMPLEX, builders.taps(real), builders.taps(imag))

    def field(self) -> Node:
        """The list as a field: centred on the origin cell, and zero elsewhere."""
        return self.kernel()

    def times(self, vector: Vector, *, transposed: bool) -> Vector:
        """The product `self @ vector`, or `vector @ self` if `transposed`."""
        rows = [self.row(index).channels for index in range(self.shape[0])]
        return Vector([dot(Vector(row), vector) for row in (zip(*rows, strict=True) if transposed else rows)])


class StoredMatrix(Matrix):
    """An array input with two axes. Its numbers stay in memory, so they can change without a compile."""

    def __init__(self, table: Node, field: Node) -> None:
        assert table.type.extent
        self._table, self._field, self.shape = table, field, table.type.extent

    def row(self, index: int) -> Vector:
        return Vector([make(Op.ELEMENT, self._table, attr=(index, col)) for col in range(self.shape[1])])

    def kernel(self) -> Node:
        return super().kernel() if fits_a_tile(self.shape) else self._field

    def field(self) -> Node:
        return self._field

    def times(self, vector: Vector, *, transposed: bool) -> Vector:
        if vector.type.complex:
            real, imag = (
                self.times(Vector([apply(part, z) for z in vector.channels]), transposed=transposed)
                for part in (Op.REAL, Op.IMAG)
            )
            return each(partial(apply, Op.COMPLEX), real, imag)
        spectrum = vector.type.domain is Domain.HALF
        given = [
            broadcast(each, Type(Domain.HALF)) if spectrum else as_field(each) for each in vector.channels
        ]
        count = self.shape[transposed]
        return Vector(
            [make(Op.MATMUL, self._table, *given, attr=Matmul(index, transposed)) for index in range(count)]
        )


def channels(value: Operand) -> tuple[Node, ...]:
    return value.channels if isinstance(value, Vector) else (value,)


def each(function: Callable[..., Node], *values: Any) -> Any:
    """Map a function over the channels of vectors. As in NumPy, a lone value or channel is broadcast."""
    lengths = {len(value) for value in values if isinstance(value, Vector)}
    if not lengths:
        return function(*values)
    if len(lengths - {1}) > 1:
        raise MisuseError(f"the channels do not match: {' and '.join(map(str, sorted(lengths - {1})))}")

    def channel(value: Any, index: int) -> Any:
        return value.channels[index % len(value)] if isinstance(value, Vector) else value

    return Vector([function(*(channel(value, index) for value in values)) for index in range(max(lengths))])


def total(value: Operand) -> Node:
    """The sum of the channels."""
    return reduce(Node.__add__, channels(value))


def dot(a: Operand, b: Operand) -> Node:
    return total(each(Node.__mul__, a, b))


def luma(colour: Vector) -> Node:
    return dot(colour, Vector(list(map(as_node, LUMA))))


def signal(value: Operand) -> Node:
    """Reduce a value to one channel: the luma of three, or else the mean."""
    if isinstance(value, Node):
        return value
    return luma(value) if len(value) == 3 else total(value) / len(value)


def product(left: object, right: object) -> Operand:
    """The `@` operator."""
    if isinstance(left, Vector) and isinstance(right, Vector):
        _check_lengths(len(left), len(right))
        return dot(left, right)
    transposed = isinstance(left, Vector)
    matrix, vector = (right, left) if transposed else (left, right)
    if isinstance(matrix, Node) and (listed := builders.scaled_taps(matrix)):
        weights, cols = [weight * listed[1] for weight in listed[0].args], listed[0].attr[1]
        matrix = Matrix([Vector(weights[start : start + cols]) for start in range(0, len(weights), cols)])
    if not (isinstance(matrix, Matrix) and isinstance(vector, Vector)):
        raise MisuseError(
            "'@' needs a matrix and a vector, such as [[0, 1], [1, 0]] @ [a, b]; "
            "for convolution, write conv(a, kernel)"
        )
    _check_lengths(*((len(vector), matrix.shape[0]) if transposed else (matrix.shape[1], len(vector))))
    return matrix.times(vector, transposed=transposed)


def _check_lengths(left: int, right: int) -> None:
    if left != right:
        raise MisuseError(
            f"the channels do not match: the left of '@' takes {left}, and the right has {right}"
        )
