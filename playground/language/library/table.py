"""The table of functions: one record each, read by the checker, the editor's help and the reference.

A record is made from a Python definition that builds the function out of graph nodes. Its signature
is the preset's signature, its annotations are the argument types, and its docstring is the help.
"""

import inspect
from collections.abc import Callable
from dataclasses import dataclass
from typing import Annotated, Any, NewType, TypeVar, get_args, get_origin, get_type_hints

from playground.errors import suggestion
from playground.ir.graph import Node, Value, lift
from playground.ir.ops import Op
from playground.ir.types import Domain, MisuseError

Argument = Node | str | bool | tuple[Any, ...] | None
Stream = NewType("Stream", int)  # given by the checker: which call of a random function this is


def value(given: Argument) -> Node:
    if isinstance(given, bool):
        return lift(given)
    if not isinstance(given, Node):
        raise MisuseError("must be a number or a field")
    return given


def _number(given: Argument) -> Node:
    node = value(given)
    if node.type.domain is not Domain.SCALAR or node.type.complex:
        raise MisuseError("must be one real number, the same in every cell")
    return node


def _whole(given: Argument) -> int:
    if not (isinstance(given, Node) and isinstance(given.attr, float) and given.attr.is_integer()):
        raise MisuseError("must be a whole number written in the preset")
    return int(given.attr)


def _axis(given: Argument) -> int:
    if not (isinstance(given, Node) and given.op is Op.CONST and given.attr in (0, 1, -1, -2)):
        raise MisuseError("must be 0 (down the rows) or 1 (along them)")
    return _whole(given) % 2


def _several(given: Argument) -> tuple[Argument, ...]:
    return given if isinstance(given, tuple) and given else (given,)


def _axes(given: Argument) -> tuple[int, ...]:
    return tuple(map(_axis, _several(given)))


def _numbers(given: Argument) -> tuple[Node, ...]:
    return tuple(map(_number, _several(given)))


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


Number = Annotated[Value, _number]
Numbers = Annotated[tuple[Value, ...], _numbers]
Whole = Annotated[int, _whole]
Axis = Annotated[int, _axis]
Axes = Annotated[tuple[int, ...], _axes]
AnyAxes = Annotated[tuple[int, ...] | None, lambda given: None if given is None else _axes(given)]
Flag = Annotated[bool, _flag]
Text = Annotated[str, _text]
Bound = Annotated[Value | None, lambda given: None if given is None else value(given)]


@dataclass(frozen=True)
class Function:
    name: str
    group: str
    help: str
    signature: inspect.Signature
    checks: dict[str, Callable[[Argument], Any]]
    build: Callable[..., Node]
    random: bool

    @property
    def usage(self) -> str:
        """How a call is written, such as `blur(a, sigma)`."""
        plain = [each.replace(annotation=each.empty) for each in self.signature.parameters.values()]
        return f"{self.name}({', '.join(map(str, plain))})".replace("'", '"')

    def call(self, args: list[Argument], keywords: dict[str, Argument], stream: Stream) -> Node:
        for keyword in keywords.keys() - self.checks.keys():
            raise MisuseError(f"{self.usage} has no argument {keyword!r}{suggestion(keyword, self.checks)}")
        try:
            bound = self.signature.bind(*args, **keywords)
        except TypeError as error:
            raise MisuseError(f"{self.usage}: {error}") from None
        for name, given in bound.arguments.items():
            check: Any = self.checks[name]
            many = self.signature.parameters[name].kind is inspect.Parameter.VAR_POSITIONAL
            try:
                bound.arguments[name] = tuple(map(check, given)) if many else check(given)
            except MisuseError as error:
                raise MisuseError(f"in {self.usage}, {name!r} {error}") from None
        return self.build(*([stream] if self.random else []), *bound.args, **bound.kwargs)


FUNCTIONS: dict[str, Function] = {}
Definition = TypeVar("Definition", bound=Callable[..., Node])


def function(group: str, name: str = "", help: str = "") -> Callable[[Definition], Definition]:
    """Adds a definition to the table. A trailing underscore is dropped from its name."""

    def register(build: Definition) -> Definition:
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
        FUNCTIONS[title] = Function(title, group, text, inspect.Signature(visible), checks, build, random)
        return build

    return register
