"""Checks expressions, and turns them into graphs. Only the syntax here and in `checker.py` is allowed."""

import ast
import re
from abc import ABC, abstractmethod
from collections import ChainMap
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from contextlib import contextmanager, nullcontext
from dataclasses import dataclass
from functools import partial, reduce
from itertools import pairwise
from typing import Any

from playground.core.ir import vectors
from playground.core.ir.graph import Budget, Node, apply, as_node
from playground.core.ir.ops import Op
from playground.core.ir.types import Domain, MisuseError
from playground.core.ir.vectors import Matrix, Operand, Vector
from playground.core.language import hints, sequences, units
from playground.core.language.library import FUNCTIONS, VALUES, maths
from playground.core.language.library.registry import Callback, Function, Stream
from playground.core.language.source import PresetError, Snippet
from playground.core.language.units import Units
from playground.errors import suggestion

MAX_UNROLLED = 40_000

OPERATORS: dict[type, Callable[[Node, Node], Node]] = {
    ast.Add: Node.__add__,
    ast.Sub: Node.__sub__,
    ast.Mult: Node.__mul__,
    ast.Div: Node.__truediv__,
    ast.FloorDiv: partial(apply, Op.FLOOR_DIVIDE),
    ast.Mod: partial(apply, Op.REMAINDER),
    ast.Pow: maths.power,
    ast.BitAnd: lambda a, b: apply(Op.AND, maths.truth(a), maths.truth(b)),
    ast.BitOr: lambda a, b: apply(Op.OR, maths.truth(a), maths.truth(b)),
    ast.Lt: Node.__lt__,
    ast.LtE: Node.__le__,
    ast.Gt: Node.__gt__,
    ast.GtE: Node.__ge__,
    ast.Eq: partial(apply, Op.EQUAL),
    ast.NotEq: partial(apply, Op.NOT_EQUAL),
}
_UNARY: dict[type, Callable[[Node], Node]] = {
    ast.USub: Node.__neg__,
    ast.UAdd: lambda a: a,
    ast.Invert: lambda a: apply(Op.EQUAL, a, 0),
}
_ACROSS_CHANNELS = ("sum", "mean", "min", "max")  # given a generator, these mean what Python's do
_WHOLE_PART, _FRACTION = re.compile(rb"(?<![\w.])\d+$"), re.compile(rb"\d+(?![\d.])")

Tree = ast.expr | ast.stmt | ast.keyword


@dataclass(frozen=True, eq=False)
class UserFunction:
    """A `def` or a `lambda`. Its body is read again for each call."""

    name: str
    tree: ast.FunctionDef | ast.Lambda
    source: Snippet
    enclosing: Sequence[dict[str, Any]]  # the locals of the functions that it was made in
    defaults: Mapping[str, Any] | None  # None if the step has not reached it, as for a start
    home: dict[str, Any] | None = None  # the top-level names that it sees, if it comes from another preset


class ExpressionChecker(ABC):
    """Evaluates syntax to a node, vector, matrix, tuple, function, text, True, False or None."""

    def __init__(self, choices: Mapping[str, tuple[str, ...]], inputs: Mapping[str, bool]) -> None:
        self.stream = 0
        self.units = Units()
        self.built_ins_used: set[str] = set()
        self.warnings: dict[str, None] = {}  # in order, and each once
        self._choices, self._inputs = choices, inputs
        self._budget = Budget(MAX_UNROLLED)
        self._source: Snippet
        self._scope: ChainMap[str, Any]

    @abstractmethod
    def _define(self, name: str, tree: ast.FunctionDef | ast.Lambda) -> UserFunction: ...

    @abstractmethod
    def _inline(
        self, function: UserFunction, args: list[Any], keywords: dict[str, Any], call: Tree
    ) -> Any: ...

    @abstractmethod
    def _assign(self, target: ast.expr, value: Any, given: ast.expr | None = None) -> None: ...

    def _value(self, tree: ast.expr) -> Any:
        if budget := Budget.current():
            with self._at(tree):
                budget.spend()
        match tree:
            case ast.Constant(bool() | str() | None as literal):
                return literal
            case ast.Constant(int() | float() | complex() as number):
                with self._at(tree):
                    return as_node(number)
            case ast.Constant():
                raise self._error(hints.NOT_A_NUMBER, tree)
            case ast.Name(name):
                return self._name(name, tree)
            case ast.BinOp():
                return self._binary_chain(tree)
            case ast.UnaryOp(ast.Not(), operand):
                return not self._constant_condition(operand, hints.INSTEAD[ast.Not], tree)
            case ast.UnaryOp(op, operand):
                return self._each(_UNARY[type(op)], [self._operand(operand)], tree)
            case ast.BoolOp(op, parts):
                holding = [self._constant_condition(part, hints.INSTEAD[ast.BoolOp], tree) for part in parts]
                return all(holding) if isinstance(op, ast.And) else any(holding)
            case ast.IfExp(test, yes, no):
                return self._value(yes if self._constant_condition(test, hints.NO_IF, tree) else no)
            case ast.Compare():
                return self._comparison(tree)
            case ast.Tuple(items):
                return tuple(self._items(items))
            case ast.List(items):
                return self._list(self._items(items), tree)
            case ast.ListComp(item, loops):
                return self._list(self._comprehension(item, loops), tree)
            case ast.GeneratorExp(item, loops):
                return tuple(self._comprehension(item, loops))
            case ast.Subscript(whole, index):
                value, place = self._value(whole), self._index(index)
                with self._at(tree), self._budget.charged():
                    return sequences.item(value, place)
            case ast.Attribute() if (name := _dotted_name(tree)) in self._scope:
                return self._name(name, tree)
            case ast.Attribute() if self._is_in_a_layer(name := _dotted_name(tree)):
                raise self._error(f"unknown name {name!r}{suggestion(name, self._scope)}", tree)
            case ast.Attribute(ast.Name(name), "shape") if name in self._scope:
                return VALUES["height"].node, VALUES["width"].node
            case ast.Lambda():
                return self._define("lambda", tree)
            case ast.Call():
                return self._call(tree)
        raise self._error(
            hints.INSTEAD.get(type(tree), "this kind of expression is not allowed in a preset"), tree
        )

    def _operand(self, tree: ast.expr) -> Operand:
        return self._as_operand(self._value(tree), tree)

    def _as_operand(self, value: Any, tree: Tree) -> Operand:
        if isinstance(value, Node | Vector):
            return value
        if isinstance(value, UserFunction | Function):
            usage = value.usage if isinstance(value, Function) else f"{value.name}(...)"
            raise self._error(f"{value.name!r} is a function; call it as {usage}", tree)
        if not isinstance(value, bool | Matrix):
            raise self._error(hints.ONE_VALUE if isinstance(value, tuple) else hints.NOT_A_NUMBER, tree)
        with self._at(tree):
            return as_node(value) if isinstance(value, bool) else value.field()

    def _constant_condition(self, test: ast.expr, otherwise: str, tree: Tree) -> bool:
        """Evaluate a condition as the preset is read, or fail with the reason `otherwise`."""
        value = self._value(test)
        if isinstance(value, bool):
            return value
        if isinstance(value, Node) and value.op is Op.CONST:
            return bool(value.attr)
        raise self._error(otherwise, tree)

    def _name(self, name: str, tree: ast.expr) -> Any:
        if name in self._scope:
            value = self._scope[name]
            return as_node(value) if isinstance(value, float) else value
        if name in VALUES or name in self.units.values:
            self.built_ins_used.add(name)
            return self.units.values.get(name) or VALUES[name].node
        if name in FUNCTIONS:
            return FUNCTIONS[name]
        line = "".join(self._source.code.split("\n")[tree.lineno - 1 : tree.lineno])
        follows_slashes = line.encode()[: tree.col_offset].rstrip().endswith(b"//")
        hint = f"; {hints.COMMENTS}" if follows_slashes else hints.for_value(name, VALUES, self._scope)
        if name in units.HELP and name not in ("k", "X", "Y"):  # which are as likely to be slips
            hint = f"; define it, or give [domain] a {'dt' if name == 'dt' else 'length'}"
        raise self._error(f"unknown name {name!r}{hint}", tree)

    def _is_in_a_layer(self, name: str) -> bool:
        layer = name.partition(".")[0]
        return any(known.startswith(f"{layer}.") for known in self._scope)

    def _is_float(self, tree: ast.expr) -> bool:
        """Whether Python would make a float of this, as of `0.`, and not a whole number."""
        return any(
            isinstance(part, ast.Div)
            or (isinstance(part, ast.Constant) and isinstance(part.value, float))
            or (isinstance(part, ast.Name) and isinstance(self._scope.get(part.id), float))
            for part in ast.walk(tree)
        )

    def _keep_float(self, value: Any, tree: ast.expr | None) -> Any:
        """The value to store under a name. `1.` stays a float, so that `max(a, b)` sees no axis."""
        return value.attr if tree and _is_axis(value) and self._is_float(tree) else value

    def _binary_chain(self, tree: ast.expr) -> Any:
        """Evaluate `a + b + ...` in a loop, since a long sum is too deep to recurse over."""
        links = []
        while isinstance(tree, ast.BinOp):
            links.append(tree)
            tree = tree.left
        result = self._value(tree)
        for link in reversed(links):
            result = self._operate(link.op, result, self._value(link.right), link)
        return result

    def _comparison(self, tree: ast.Compare) -> Operand:
        if len(tree.ops) > 1 and isinstance(getattr(tree.comparators[0], "op", None), ast.BitAnd | ast.BitOr):
            raise self._error("& and | bind tighter than a comparison; write (a > 0) & (a < 1)", tree)
        sides = [self._value(side) for side in (tree.left, *tree.comparators)]
        tests = [self._operate(op, sides[i], sides[i + 1], tree) for i, op in enumerate(tree.ops)]
        return reduce(lambda first, second: self._operate(ast.BitAnd(), first, second, tree), tests)

    def _operate(self, op: ast.AST, left: Any, right: Any, tree: Tree) -> Operand:
        if isinstance(op, ast.MatMult):
            with self._at(tree), self._budget.charged():
                return vectors.product(left, right)
        if type(op) not in OPERATORS:
            raise self._error(hints.INSTEAD.get(type(op), "this operator is not allowed in a preset"), tree)
        sides = [
            self._as_operand(left, getattr(tree, "left", tree)),
            self._as_operand(right, getattr(tree, "right", tree)),
        ]
        return self._each(OPERATORS[type(op)], sides, tree)

    def _each(self, function: Callable[..., Node], values: Sequence[Operand], tree: Tree) -> Operand:
        with self._at(tree), self._charged_for(values):
            return vectors.each(function, *values)

    def _charged_for(self, values: Collection[Any]) -> Any:
        """A context that charges the budget, unless all the values are single ones."""
        # What is written out in full is already limited by its own length.
        plain = all(value is None or isinstance(value, Node | str | bool) for value in values)
        return nullcontext() if plain else self._budget.charged()

    def _items(self, trees: Sequence[ast.expr]) -> list[Any]:
        items: list[Any] = []
        for tree in trees:
            items += self._unpacked(tree.value) if isinstance(tree, ast.Starred) else [self._value(tree)]
        return items

    def _unpacked(self, tree: ast.expr) -> Sequence[Any]:
        if isinstance(tree, ast.List):  # its items need not make a vector, or rows of one length
            return self._items(tree.elts)
        value = self._value(tree)
        with self._at(tree), self._budget.charged():
            return sequences.items(value)

    def _list(self, items: list[Any], tree: ast.expr) -> Any:
        with self._at(tree):
            return sequences.listed(items)

    def _index(self, tree: ast.expr) -> Any:
        match tree:
            case ast.Slice(lower, upper, step):
                return slice(*(part and self._index(part) for part in (lower, upper, step)))
            case ast.Tuple(parts):
                return tuple(map(self._index, parts))
            case ast.Constant(value) if value is ...:
                return ...
        return self._value(tree)

    def _comprehension(self, item: ast.expr, loops: Sequence[ast.comprehension]) -> list[Any]:
        if not loops:
            return [self._value(item)]
        found, outer = [], self._scope
        self._scope = outer.new_child()
        try:
            with self._budget.charged():
                for value in self._unpacked(loops[0].iter):
                    self._assign(loops[0].target, value, loops[0].iter)
                    if all(self._constant_condition(test, hints.NO_IF, test) for test in loops[0].ifs):
                        found += self._comprehension(item, loops[1:])
        finally:
            self._scope = outer
        return found

    def _call(self, tree: ast.Call) -> Any:
        if not isinstance(tree.func, ast.Name):
            reason = hints.INSTEAD.get(type(tree.func), "only functions can be called; is a * missing?")
            raise self._error(reason, tree)
        name, own = tree.func.id, self._scope.get(tree.func.id)
        function = own if isinstance(own, UserFunction | Function) else FUNCTIONS.get(name)
        if name == "has" and not function:
            return self._has(tree)
        if not function and name not in sequences.BUILT_INS:
            defined = [key for key, value in self._scope.items() if isinstance(value, UserFunction)]
            hint = hints.for_function(name, [*FUNCTIONS, *sequences.BUILT_INS], defined)
            hint = "; is a * missing?" if name in self._scope else hint
            raise self._error(f"unknown function {name!r}{hint}", tree)
        self._check_commas(tree)
        args = self._items(tree.args)
        keywords = {keyword.arg or "**": self._value(keyword.value) for keyword in tree.keywords}
        written = [keyword.value for keyword in tree.keywords]
        if len(keywords) < len(tree.keywords):
            raise self._error("an argument is given twice", tree)
        if not function:
            with self._at(tree), self._budget.charged():
                return sequences.call(name, args, keywords)
        if function.name in _ACROSS_CHANNELS and [type(arg) for arg in tree.args] == [ast.GeneratorExp]:
            args, keywords = [self._list(list(args[0]), tree)], {"axis": as_node(2)} | keywords
        if isinstance(function, UserFunction):
            if len(args) == len(tree.args):
                args = list(map(self._keep_float, args, tree.args))
            keywords = dict(zip(keywords, map(self._keep_float, keywords.values(), written), strict=True))
        elif function.name in ("min", "max") and self._is_elementwise(function.name, args, tree):
            function = FUNCTIONS[f"{function.name}imum"]
        return self._invoke(function, args, keywords, tree)

    def _is_elementwise(self, name: str, args: list[Any], tree: ast.Call) -> bool:
        """Whether `min` or `max` compares its arguments cell by cell, as in a shader, or takes an axis."""
        second = args[1] if len(args) > 1 else None
        if second is None or isinstance(second, tuple):
            return False
        axes = second.channels if isinstance(second, Vector) else (second,)
        is_number = isinstance(args[0], Node) and args[0].type.domain is Domain.SCALAR
        if len(args) > 2 or is_number or self._is_float(tree.args[-1]) or not all(map(_is_axis, axes)):
            return True
        if isinstance(second, Node):
            if second.attr == 2 and not isinstance(args[0], Vector):
                return True
            first, number = ast.unparse(tree.args[0]), int(second.attr)
            call = f"{name}({first if len(first) <= 20 else '...'}"
            self._warn(
                f"{call}, {number}) reduces along axis {number}, as in NumPy; "
                f"write {call}, axis={number}) for that, or {call}, {number}.0) to compare cell by cell",
                tree,
            )
        return False

    def _check_commas(self, call: ast.Call) -> None:
        """Warn of decimal commas, as in `max(c, 0,5)`: between digits, where the others have a space."""
        arguments: list[Tree] = [*call.args, *call.keywords]
        gaps = list(pairwise(arguments))
        tight = [b for a, b in gaps if (a.end_lineno, a.end_col_offset) == (b.lineno, b.col_offset - 1)]
        if not 0 < len(tight) < len(gaps):
            return
        found = []
        for after in tight:
            line = self._source.code.split("\n")[after.lineno - 1].encode()
            before = _WHOLE_PART.search(line, max(0, after.col_offset - 20), after.col_offset - 1)
            if not (before and (behind := _FRACTION.match(line, after.col_offset))):
                return
            found.append((before[0].decode(), behind[0].decode(), after))
        for whole, part, after in found:
            self._warn(
                f"{whole},{part} is two arguments; write {whole}.{part} for one number, "
                f"or {whole}, {part} for two",
                after,
            )

    def _warn(self, reason: str, tree: Tree) -> None:
        place = self._error(reason, tree)
        self.warnings[f"{place.file}:{place.line}:{place.column}: {reason}"] = None

    def _invoke(
        self, function: UserFunction | Function, args: list[Any], keywords: dict[str, Any], tree: Tree
    ) -> Any:
        if isinstance(function, UserFunction):
            return self._inline(function, args, keywords, tree)

        def passed(value: Any) -> Any:
            if not isinstance(value, UserFunction | Function):
                return value
            own = value.tree.args if isinstance(value, UserFunction) else None
            arity = len(own.args) - len(own.defaults) if own else 1
            return Callback(value.name, arity, lambda *given: self._invoke(value, list(given), {}, tree))

        stream, self.stream = Stream(self.stream), self.stream + function.random
        with self._at(tree), self._charged_for([*args, *keywords.values()]):
            result = function.call(
                list(map(passed, args)), {key: passed(arg) for key, arg in keywords.items()}, stream
            )
            if function.length_power:
                result = vectors.each(partial(self.units.scaled, length_power=function.length_power), result)
            if function.name == "choose":
                self._check_choice(vectors.channels(result)[0])
        return result

    def _has(self, tree: ast.Call) -> Node:
        match tree:
            case ast.Call(args=[ast.Name(name)], keywords=[]) if name in self._inputs:
                return as_node(self._inputs[name])
        raise self._error("has takes the name of an input, such as has(photo)", tree)

    def _check_choice(self, chosen: Node) -> None:
        choice, *branches = chosen.args
        if choice.op is not Op.PARAM or choice.attr not in self._choices:
            raise MisuseError(
                "choose starts with a choice parameter: one that has options = [...] in [params]"
            )
        options = self._choices[choice.attr]
        if len(branches) != len(options):
            raise MisuseError(
                f"choose needs a branch for each of the {len(options)} options: {', '.join(options)}"
            )

    @contextmanager
    def _at(self, tree: Tree) -> Iterator[None]:
        """Report a `MisuseError` raised inside this at the tree's place."""
        try:
            yield
        except (MisuseError, OverflowError) as error:
            raise self._error(str(error), tree) from None

    def _error(self, reason: str, tree: Tree) -> PresetError:
        line = self._source.code.split("\n")[tree.lineno - 1 :][:1] or [""]
        column = len(line[0].encode()[: tree.col_offset].decode(errors="ignore"))  # ast counts bytes
        return self._source.error(reason, tree.lineno, column)


def _is_axis(value: Any) -> bool:
    return isinstance(value, Node) and value.op is Op.CONST and value.attr in (0, 1, 2, -1, -2)


def _dotted_name(tree: ast.expr) -> str:
    """A name such as `water.coupling`, as a stack has. It is blank for anything else."""
    parts = []
    while isinstance(tree, ast.Attribute):
        parts.append(tree.attr)
        tree = tree.value
    return ".".join([tree.id, *reversed(parts)]) if isinstance(tree, ast.Name) else ""
