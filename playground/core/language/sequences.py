"""Lists, indexing and Python's own helpers for loops. All of it is done as the preset is read."""

from collections.abc import Callable, Sequence
from typing import Any

from playground.core.ir.graph import Budget, Node, as_node
from playground.core.ir.ops import Op
from playground.core.ir.types import MisuseError
from playground.core.ir.vectors import Matrix, Vector
from playground.core.language import hints

_ALL = slice(None)


def listed(values: Sequence[Any]) -> Any:
    """The value of a list: a vector of single values, a matrix of vectors, or else a tuple."""
    if not values:
        raise MisuseError("a list needs one number or more; a kernel's rows must all have the same length")
    if all(isinstance(value, Vector) for value in values):
        return Matrix(values)
    if all(isinstance(value, Node | Matrix | bool) for value in values):
        return Vector([value.field() if isinstance(value, Matrix) else as_node(value) for value in values])
    if all(isinstance(value, Node | Vector) for value in values):
        raise MisuseError("a list holds channels or whole rows, not both; to join vectors, write [*c, a]")
    return tuple(values)


def items(value: Any) -> Sequence[Any]:
    """The rows of a matrix, the channels of a vector, or the parts of a tuple."""
    if isinstance(value, Matrix):
        return [value.row(index) for index in range(value.shape[0])]
    if isinstance(value, Vector | tuple):
        found = value.channels if isinstance(value, Vector) else value
        _spend(len(found) // 8)
        return found
    raise MisuseError("several values are needed here: a list, a vector or a range(...)")


def item(value: Any, index: Any) -> Any:
    """`value[index]`."""
    match value, index:
        case Matrix(), tuple([Node() as row, col]):
            return item(item(value, row), col)
    if not isinstance(value, Vector | Matrix | tuple):
        raise MisuseError(hints.NO_INDEXING)
    if isinstance(value, Matrix) and isinstance(index, Node):
        return value.row(place(index, value.shape[0]))
    found = place(index, len(whole := items(value)))
    if isinstance(found, slice) and not isinstance(value, tuple):
        return listed(whole[found])
    return whole[found]


def place(index: Any, count: int) -> Any:
    """Convert an index or a slice to Python's. As in NumPy, `c[..., 0]` and `c[:, :, 0]` are `c[0]`."""
    if isinstance(index, tuple):
        if index[:-1] not in ((...,), (_ALL, _ALL)):
            raise MisuseError(hints.NO_INDEXING)
        index = index[-1]
    if isinstance(index, slice):
        start, stop, step = (
            None if part is None else whole_number(part) for part in (index.start, index.stop, index.step)
        )
        if step == 0:
            raise MisuseError("a slice's step cannot be 0")
        return slice(start, stop, step)
    if not -count <= (number := whole_number(index)) < count:
        raise MisuseError(f"there is no item {number} among {count} channels or values; they count from 0")
    return number % count


def whole_number(value: Any) -> int:
    match value:
        case Node(op=Op.CONST, attr=float(number)) if number.is_integer():
            return int(number)
    raise MisuseError(
        "a whole number that is written in the preset is needed here, not a parameter or a field"
    )


def _range(*ends: Any) -> tuple[Node, ...]:
    numbers = range(*map(whole_number, ends))
    _spend(len(numbers[: 10**9]))
    return tuple(map(as_node, numbers))


def _enumerate(values: Any, start: Any = None) -> tuple[Any, ...]:
    first = 0 if start is None else whole_number(start)
    return tuple((as_node(index), value) for index, value in enumerate(items(values), first))


def _zip(*sequences: Any) -> tuple[Any, ...]:
    lists = list(map(items, sequences))
    if len(lengths := sorted(set(map(len, lists)))) > 1:
        raise MisuseError(f"zip needs lists of one length, not {' and '.join(map(str, lengths))}")
    return tuple(zip(*lists, strict=True))


BUILT_INS: dict[str, Callable[..., Any]] = {
    "range": _range,
    "len": lambda values: as_node(values.shape[0] if isinstance(values, Matrix) else len(items(values))),
    "enumerate": _enumerate,
    "zip": _zip,
}


def call(name: str, args: Sequence[Any], keywords: dict[str, Any]) -> Any:
    try:
        return BUILT_INS[name](*args, **keywords)
    except (TypeError, ValueError):
        raise MisuseError(f"{name} does not take these arguments") from None


def _spend(count: int) -> None:
    if budget := Budget.current():
        budget.spend(count)
