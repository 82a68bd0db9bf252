"""The registry of functions: one record each, read by the checker, the editor's help and the reference.

A record is made from a Python definition that builds the function out of graph nodes. Its signature
is the preset's signature, its annotations are the argument types, and its docstring is the help.
"""

import inspect
from collections.abc import Callable
from dataclasses import dataclass
from typing import Annotated, Any, NamedTuple, NewType, TypeVar, get_args, get_origin, get_type_hints

from playground.core.ir import ops, vectors
from playground.core.ir.builders import as_scalar
from playground.core.ir.graph import Node, NodeLike, as_node
from playground.core.ir.ops import Op
from playground.core.ir.types import Domain, MisuseError
from playground.core.ir.vectors import Matrix, Operand, Vector
from playground.core.language.hints import ARGUMENT_RECIPES
from playground.errors import suggestion


class Callback(NamedTuple):
    """A function passed as an argument, as to `rk4`."""

    name: str
    arity: int
    call: Callable[..., Any]


Argument = Operand | Matrix | Callback | str | bool | tuple[Any, ...] | None
Stream = NewType("Stream", int)  # given by the checker: which call of a random function this is


def value(given: Argument) -> Node:
    """Check that an argument is a number or a field. This is the check of any argument with no other."""
    if isinstance(given, bool):
        return as_node(given)
    if isinstance(given, Matrix):
        return given.field()
    if isinstance(given, Callback):
        raise MisuseError(f"must be a value, but {given.name!r} is a function; call it as {given.name}(...)")
    if not isinstance(given, Node):
        raise MisuseError("must be a number or a field")
    return given


def operand(given: Argument) -> Operand:
    return given if isinstance(given, Vector) else value(given)


def state(given: Argument, name: str = "") -> Operand | tuple[Operand, ...]:
    """Check an integrator's state: an operand, or a tuple of them. `name` starts the message."""
    try:
        return tuple(map(operand, given)) if type(given) is tuple and given else operand(given)
    except MisuseError as error:
        raise MisuseError(f"{name}{error}") from None


def _vector(given: Argument) -> Vector:
    if not isinstance(given, Vector):
        raise MisuseError("must be a vector, such as [a, b]")
    return given


def _colour(given: Argument) -> Vector:
    channels = vectors.channels(operand(given))
    if len(channels) not in (1, 3):
        raise MisuseError(f"must have 3 channels, or 1 for a grey, not {len(channels)}")
    return Vector(channels * (3 // len(channels)))


def _callback(given: Argument) -> Callback:
    if not isinstance(given, Callback):
        raise MisuseError("must be the name of a function, with no brackets after it")
    return given


def _optional(given: Argument) -> Node | None:
    return None if given is None else value(given)


def _number(given: Argument) -> Node:
    node = as_scalar(value(given))
    if node.type.domain is not Domain.SCALAR or node.type.complex:
        raise MisuseError("must be one real number, the same in every cell")
    return node


def _whole_number(given: Argument) -> int:
    if not (isinstance(given, Node) and isinstance(given.attr, float) and given.attr.is_integer()):
        raise MisuseError("must be a whole number written in the preset")
    return int(given.attr)


def _axis(given: Argument) -> int:
    if not (isinstance(given, Node) and given.op is Op.CONST and given.attr in (0, 1, -1, -2)):
        raise MisuseError("must be 0 (down the rows) or 1 (along them)")
    return _whole_number(given) % 2


def _as_tuple(given: Argument) -> tuple[Argument, ...]:
    if isinstance(given, Vector):
        return given.channels
    return given if type(given) is tuple and given else (given,)


def _reduced_axes(given: Argument) -> tuple[int, ...] | None:
    if given is None:
        return None
    if not all(
        isinstance(axis, Node) and axis.op is Op.CONST and axis.attr in (0, 1, 2, -1, -2)
        for axis in _as_tuple(given)
    ):
        raise MisuseError("must be 0 (down the rows) or 1 (along them), or 2 (across the channels)")
    return tuple(2 if _whole_number(axis) == 2 else _axis(axis) for axis in _as_tuple(given))


def _axes(given: Argument) -> tuple[int, ...]:
    return tuple(map(_axis, _as_tuple(given)))


def numbers(given: Argument) -> tuple[Node, ...]:
    return tuple(map(_number, _as_tuple(given)))


def _keys(given: Argument) -> tuple[Operand, ...]:
    """Check a list of values, which may themselves be lists."""
    if isinstance(given, Matrix):
        return tuple(map(given.row, range(given.shape[0])))
    return tuple(map(operand, _as_tuple(given)))


def _flag(given: Argument) -> bool:
    if not isinstance(given, bool):
        raise MisuseError("must be True or False")
    return given


def _text(given: Argument) -> str:
    if not isinstance(given, str):
        raise MisuseError("must be text in quotes")
    return given


def one_of(*options: str) -> Callable[[Argument], str]:
    def check(given: Argument) -> str:
        word = given.strip().lower() if isinstance(given, str) else ""
        if word not in options:
            raise MisuseError(f"must be one of {', '.join(map(repr, options))}{suggestion(word, options)}")
        return word

    return check


def _edges(given: Argument) -> Any:
    parts = given if type(given) is tuple else (given, given)
    if len(parts) != 2:
        raise MisuseError('is one edge, or two: for above and below, and for the sides, as ("zero", "wrap")')
    down, across = map(one_of(*get_args(ops.Edge)), parts)
    return down if down == across else (down, across)


# The types of arguments. Each carries the function that checks and converts what a preset gives.
Number = Annotated[NodeLike, _number]
Numbers = Annotated[tuple[NodeLike, ...], numbers]
Integer = Annotated[int, _whole_number]
OneAxis = Annotated[int, _axis]
AxisList = Annotated[tuple[int, ...], _axes]
OptionalAxes = Annotated[tuple[int, ...] | None, lambda given: None if given is None else _axes(given)]
ReducedAxes = Annotated[tuple[int, ...] | None, _reduced_axes]
Flag = Annotated[bool, _flag]
Text = Annotated[str, _text]
OptionalNode = Annotated[NodeLike | None, _optional]
Edge = Annotated[ops.Edges, _edges]

# A function is applied to each channel of a vector in turn, except where it takes one whole, as one of these.
Channels = Annotated[Vector, _vector]
Colour = Annotated[Vector, _colour]
Keys = Annotated[tuple[Operand, ...], _keys]
AnyChannels = Annotated[Operand, operand]
State = Annotated[Any, state]
FunctionArg = Annotated[Callback, _callback]
_BY_CHANNEL = (value, _number, _whole_number, _optional)


@dataclass(frozen=True)
class Function:
    """A built-in function: its help, the check of each argument, and the code that builds its graph."""

    name: str
    group: str
    help: str
    signature: inspect.Signature
    checks: dict[str, Callable[[Argument], Any]]
    build: Callable[..., Any]
    random: bool
    length_power: int  # of a length in its result, which `[domain]` converts from cells

    @property
    def usage(self) -> str:
        """How a call is written, such as `blur(a, sigma)`."""
        plain = [each.replace(annotation=each.empty) for each in self.signature.parameters.values()]
        return f"{self.name}({', '.join(map(str, plain))})".replace("'", '"')

    def call(self, args: list[Argument], keywords: dict[str, Argument], stream: Stream) -> Any:
        """Check the arguments and build the result, channel by channel where they are vectors."""
        for keyword in keywords.keys() - self.checks.keys():
            raise MisuseError(f"{self.usage} has no argument {keyword!r}{suggestion(keyword, self.checks)}")
        try:
            bound = self.signature.bind(*args, **keywords).arguments
        except TypeError as error:
            raise MisuseError(f"{self.usage}: {ARGUMENT_RECIPES.get(self.name, error)}") from None
        rest = {name for name, each in self.signature.parameters.items() if each.kind is each.VAR_POSITIONAL}
        given = [
            (name, each) for name, values in bound.items() for each in (values if name in rest else [values])
        ]
        by_channel = [index for index, (name, _) in enumerate(given) if self.checks[name] in _BY_CHANNEL]

        def build(*channels: Argument) -> Any:
            values = dict(enumerate(each for _, each in given)) | dict(zip(by_channel, channels, strict=True))
            checked = [self._checked(name, values[index]) for index, (name, _) in enumerate(given)]
            named = {
                name: each for (name, _), each in zip(given[len(args) :], checked[len(args) :], strict=True)
            }
            return self.build(*([stream] if self.random else []), *checked[: len(args)], **named)

        return vectors.each(build, *(given[index][1] for index in by_channel))

    def _checked(self, name: str, given: Argument) -> Any:
        try:
            return self.checks[name](given)
        except MisuseError as error:
            raise MisuseError(f"in {self.usage}, {name!r} {error}") from None


FUNCTIONS: dict[str, Function] = {}
_Build = TypeVar("_Build", bound=Callable[..., Any])


def function(group: str, name: str = "", help: str = "", length_power: int = 0) -> Callable[[_Build], _Build]:
    """Register a definition as a built-in function. A trailing underscore is dropped from its name."""

    def register(build: _Build) -> _Build:
        hints = get_type_hints(build, include_extras=True)
        visible = [
            each for each in inspect.signature(build).parameters.values() if hints[each.name] is not Stream
        ]
        checks = {
            each.name: get_args(hints[each.name])[1] if get_origin(hints[each.name]) is Annotated else value
            for each in visible
        }
        title = name or build.__name__.rstrip("_")
        text = " ".join((help or build.__doc__ or "").split())
        random = Stream in hints.values()
        signature = inspect.Signature(visible)
        FUNCTIONS[title] = Function(title, group, text, signature, checks, build, random, length_power)
        return build

    return register
