"""Syntax tree to typed graph. Only the syntax handled here is allowed."""

import ast
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import replace
from functools import partial

from playground.errors import suggestion
from playground.ir.graph import Node, apply, as_field, broadcast, lift
from playground.ir.ops import Op
from playground.ir.types import Domain, MisuseError, Type
from playground.language.library import FUNCTIONS, VALUES, maths, spatial
from playground.language.library.table import Argument, Stream
from playground.language.parser import MAX_NODES, parse
from playground.language.source import PresetError, Source

_OPERATORS: dict[type, Callable[[Node, Node], Node]] = {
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
_INSTEAD: dict[type, str] = {
    ast.BitXor: "'^' is not a power here; write **",
    ast.MatMult: "'@' is not allowed; for convolution, write conv(a, kernel)",
    ast.BoolOp: "'and' and 'or' are not allowed; write (a > 0) & (b > 0), or |",
    ast.Not: "'not' is not allowed; write ~",
    ast.IfExp: "'if' is not allowed; write where(condition, yes, no)",
    ast.If: "'if' is not allowed; write where(condition, yes, no)",
    ast.Attribute: "'.' is not allowed; write functions by their bare names, such as sin(a) or real(z)",
    ast.Subscript: "indexing is not allowed; read other cells with roll or sample",
    ast.Tuple: "one value is needed here, not several",
    ast.Expr: "this value is not kept; assign it, as in a = ...",
}


class Checker:
    """Reads the pieces of one preset, which share its limits and its count of random calls."""

    def __init__(self, choices: Mapping[str, tuple[str, ...]], first_stream: int = 0) -> None:
        self.stream = first_stream
        self._choices = choices
        self._nodes = 0
        self._source: Source
        self._scope: Mapping[str, Node]

    def expression(self, source: Source, scope: Mapping[str, Node]) -> Node:
        source = replace(source, code=source.code.strip())
        statements = self._start(source, scope)
        if len(statements) != 1 or not isinstance(statements[0], ast.Expr):
            raise source.error("one expression is needed here, such as 0.1 * noise()", 1, 0)
        return self._value(statements[0].value)

    def statements(
        self, source: Source, scope: Mapping[str, Node], fields: Mapping[str, Type]
    ) -> dict[str, Node]:
        """The scope after the statements have run."""
        names = dict(scope)
        for statement in self._start(source, names):
            for target, value in self._assignments(statement):
                if not isinstance(target, ast.Name):
                    raise self._error(_INSTEAD.get(type(target), "only names can be assigned to"), target)
                with self._at(target):
                    names[target.id] = (
                        _fitted(target.id, value, fields[target.id]) if target.id in fields else value
                    )
        return names

    def _start(self, source: Source, scope: Mapping[str, Node]) -> list[ast.stmt]:
        self._source, self._scope = source, scope
        statements, count = parse(source)
        self._nodes += count
        if self._nodes > MAX_NODES:
            raise source.error(f"the preset has more than {MAX_NODES:,} nodes, which is the limit", 1, 0)
        return statements

    def _assignments(self, statement: ast.stmt) -> list[tuple[ast.expr, Node]]:
        match statement:
            case ast.AugAssign(target, op, value):
                return [(target, self._operate(op, self._value(target), self._value(value), statement))]
            case ast.Assign(targets, value):
                parts = [self._value(part) for part in _parts(value)]
                if any(len(_parts(target)) != len(parts) for target in targets):
                    raise self._error(
                        "the left and right of '=' must have as many names as values", statement
                    )
                return [pair for target in targets for pair in zip(_parts(target), parts, strict=True)]
        raise self._error(
            _INSTEAD.get(type(statement), "only assignments are allowed, such as a = ..."), statement
        )

    def _value(self, tree: ast.expr) -> Node:
        match tree:
            case ast.Constant(int() | float() | complex() as number):
                with self._at(tree):
                    return lift(number)
            case ast.Constant():
                raise self._error("a number or a field is needed here", tree)
            case ast.Name(name):
                return self._name(name, tree)
            case ast.BinOp():
                return self._chain(tree)
            case ast.UnaryOp(ast.USub(), operand):
                return -self._value(operand)
            case ast.UnaryOp(ast.UAdd(), operand):
                return self._value(operand)
            case ast.UnaryOp(ast.Invert(), operand):
                return apply(Op.EQUAL, self._value(operand), 0)
            case ast.Compare(comparators=[ast.BinOp(op=ast.BitAnd() | ast.BitOr()), _, *_]):
                raise self._error("& and | bind tighter than a comparison; write (a > 0) & (a < 1)", tree)
            case ast.Compare(left, ops, rights):
                sides = [self._value(side) for side in (left, *rights)]
                result, *others = (
                    self._operate(op, sides[i], sides[i + 1], tree) for i, op in enumerate(ops)
                )
                for other in others:
                    result = self._operate(ast.BitAnd(), result, other, tree)
                return result
            case ast.List(items):
                rows = [item.elts for item in items if isinstance(item, ast.List)]
                if len(rows) != len(items):
                    raise self._error("a kernel is a list of rows, such as [[1, 2, 1]]", tree)
                with self._at(tree):
                    return spatial.taps([[self._value(cell) for cell in row] for row in rows])
            case ast.Call():
                return self._call(tree)
        kind = ast.Not if isinstance(tree, ast.UnaryOp) else type(tree)
        raise self._error(_INSTEAD.get(kind, "this kind of expression is not allowed in a preset"), tree)

    def _name(self, name: str, tree: ast.expr) -> Node:
        if name in self._scope:
            return self._scope[name]
        if name in VALUES:
            return VALUES[name].node
        if name in FUNCTIONS:
            raise self._error(f"{name!r} is a function; call it as {FUNCTIONS[name].usage}", tree)
        hint = suggestion(name, [*self._scope, *VALUES]) or "; assign it first, or add it to [params]"
        raise self._error(f"unknown name {name!r}{hint}", tree)

    def _chain(self, tree: ast.expr) -> Node:
        links = []
        while isinstance(tree, ast.BinOp):
            links.append(tree)
            tree = tree.left
        result = self._value(tree)
        for link in reversed(links):
            result = self._operate(link.op, result, self._value(link.right), link)
        return result

    def _operate(self, op: ast.AST, left: Node, right: Node, tree: ast.expr | ast.stmt) -> Node:
        if type(op) not in _OPERATORS:
            raise self._error(_INSTEAD.get(type(op), "this operator is not allowed in a preset"), tree)
        with self._at(tree):
            return _OPERATORS[type(op)](left, right)

    def _call(self, tree: ast.Call) -> Node:
        if not isinstance(tree.func, ast.Name):
            raise self._error(
                _INSTEAD.get(type(tree.func), "only functions can be called; is a * missing?"), tree
            )
        name = tree.func.id
        if name not in FUNCTIONS:
            hint = "; is a * missing?" if name in self._scope else suggestion(name, FUNCTIONS)
            raise self._error(f"unknown function {name!r}{hint}", tree)
        args = [self._argument(arg) for arg in tree.args]
        keywords = {keyword.arg or "**": self._argument(keyword.value) for keyword in tree.keywords}
        with self._at(tree):
            if len(keywords) < len(tree.keywords):
                raise MisuseError("an argument is given twice")
            if (
                name in ("min", "max")
                and len(args) > 1
                and isinstance(args[1], Node)
                and args[1].attr not in (0, 1, -1, -2)
            ):
                raise MisuseError(f"{name} reduces one field; to compare two values, write {name}imum(a, b)")
            result = FUNCTIONS[name].call(args, keywords, Stream(self.stream))
            if name == "choose":
                self._check_choice(result)
        self.stream += FUNCTIONS[name].random
        return result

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

    def _argument(self, tree: ast.expr) -> Argument:
        match tree:
            case ast.Constant(str() | bool() | None as literal):
                return literal
            case ast.Tuple(items):
                return tuple(map(self._argument, items))
        return self._value(tree)

    @contextmanager
    def _at(self, tree: ast.expr | ast.stmt) -> Iterator[None]:
        try:
            yield
        except (MisuseError, OverflowError) as error:
            raise self._error(str(error), tree) from None

    def _error(self, reason: str, tree: ast.expr | ast.stmt) -> PresetError:
        line = self._source.code.split("\n")[tree.lineno - 1 :][:1] or [""]
        column = len(line[0].encode()[: tree.col_offset].decode(errors="ignore"))  # ast counts bytes
        return self._source.error(reason, tree.lineno, column)


def _parts(tree: ast.expr) -> list[ast.expr]:
    return tree.elts if isinstance(tree, ast.Tuple) else [tree]


def _fitted(name: str, value: Node, field: Type) -> Node:
    if value.type.domain is Domain.HALF:
        raise MisuseError(f"field {name!r} cannot hold a half spectrum; go back with irfft2(...) first")
    if value.type.complex and not field.complex:
        raise MisuseError(
            f"field {name!r} is real, but this value is complex; take real(...) or abs(...), "
            "or give the field a complex start such as 0j"
        )
    return broadcast(as_field(value), field)
