"""Checks statements, and turns them into graphs. Loops are unrolled, and functions are inlined."""

import ast
import inspect
from collections import ChainMap, Counter
from collections.abc import Iterator, Mapping, Sequence
from contextlib import AbstractContextManager, contextmanager
from dataclasses import replace
from typing import Any, NamedTuple

from playground.core.ir import vectors
from playground.core.ir.graph import Budget, Node, as_field, broadcast
from playground.core.ir.types import Domain, MisuseError
from playground.core.ir.vectors import Operand, Vector
from playground.core.language import hints, sequences
from playground.core.language.expressions import MAX_UNROLLED, ExpressionChecker, Tree, UserFunction
from playground.core.language.source import MAX_NODES, PresetError, Snippet, parse

_COUNT_MISMATCH = "the left and right of '=' must have as many names as values"


class _Returned(NamedTuple):
    value: Any


class Checker(ExpressionChecker):
    """Reads the pieces of one preset, which share its limits and its count of random calls."""

    def __init__(self, choices: Mapping[str, tuple[str, ...]], inputs: Mapping[str, bool]) -> None:
        super().__init__(choices, inputs)
        self.assignments: Counter[str] = Counter()  # to each field, by the last statements read
        self.named_after_a_field = False  # whether those assigned a temporary after a field
        self._node_count = 0
        self._parsed: dict[Snippet, list[ast.stmt]] = {}
        self._fields: Mapping[str, Operand] = {}
        self._final_counts: Mapping[str, int] = {}
        self._calls: list[ast.AST] = []
        self._top_names: dict[str, Any] = {}  # of the code that is being read

    def value(self, source: Snippet, scope: Mapping[str, Any]) -> Any:
        """Read one expression. A nested list stays a matrix."""
        with self._reading(replace(source, code=source.code.strip()), dict(scope)) as statements:
            if len(statements) != 1 or not isinstance(statements[0], ast.Expr):
                raise self._source.error("one expression is needed here, such as 0.1 * noise()", 1, 0)
            value = self._value(statements[0].value)
            return value if isinstance(value, vectors.Matrix) else self._as_operand(value, statements[0])

    def expression(self, source: Snippet, scope: Mapping[str, Any]) -> Operand:
        """Read one expression. A nested list becomes a field."""
        value = self.value(source, scope)
        try:
            return value.field() if isinstance(value, vectors.Matrix) else value
        except MisuseError as error:
            raise source.error(str(error), 1, 0) from None

    def unrolling(self) -> AbstractContextManager[None]:
        """Count what is read inside this towards the limit on unrolled work."""
        return self._budget.charged()

    def definitions(self, source: Snippet, home: dict[str, Any] | None = None) -> dict[str, UserFunction]:
        """Collect a step's functions without reading it. Those of another preset see only their `home`."""
        with self._reading(source, {}) as statements:
            found = [each for each in statements if isinstance(each, ast.FunctionDef)]
            return {each.name: UserFunction(each.name, each, source, (), None, home) for each in found}

    def statements(
        self,
        source: Snippet,
        scope: Mapping[str, Any],
        fields: Mapping[str, Operand],
        final_counts: Mapping[str, int] | None = None,
    ) -> dict[str, Any]:
        """Read statements, and return the scope after them.

        A field that has been assigned as often as `final_counts` says reverts to its entry in `fields`.
        """
        names, self.assignments = dict(scope), Counter()
        self._fields, self._final_counts = fields, final_counts or {}
        if final_counts:  # this is a second reading, and the same work is not paid for twice
            self._budget = Budget(MAX_UNROLLED)
        with self._reading(source, names) as statements:
            self._block(statements)
        return names

    @contextmanager
    def _reading(self, source: Snippet, names: dict[str, Any]) -> Iterator[list[ast.stmt]]:
        self._source, self._scope, self._top_names = source, ChainMap(names), names
        if source not in self._parsed:
            self._parsed[source], count = parse(source)
            self._node_count += count
        if self._node_count > MAX_NODES:
            raise source.error(f"the preset has more than {MAX_NODES:,} nodes, which is the limit", 1, 0)
        try:
            yield self._parsed[source]
        except RecursionError:
            raise source.error("functions and brackets are nested too deeply here", 1, 0) from None

    def _block(self, statements: Sequence[ast.stmt]) -> _Returned | None:
        for statement in statements:
            if returned := self._statement(statement):
                return returned
        return None

    def _statement(self, statement: ast.stmt) -> _Returned | None:
        match statement:
            case ast.Assign(targets, value):
                found = self._value(value)
                for target in targets:
                    self._assign(target, found, value)
            case ast.AugAssign(target, op, value):
                self._assign(target, self._operate(op, self._value(target), self._value(value), statement))
            case ast.For(target, values, body, []):
                with self._budget.charged():
                    for value in self._unpacked(values):
                        with self._at(statement):
                            self._budget.spend(len(body))
                        self._assign(target, value, values)
                        if returned := self._block(body):
                            return returned
            case ast.If(test, yes, no):
                return self._block(yes if self._constant_condition(test, hints.NO_IF, statement) else no)
            case ast.FunctionDef(name, decorator_list=[]):
                self._bind(name, self._define(name, statement), statement)
            case ast.Return(value) if self._calls and value:
                return _Returned(self._value(value))
            case ast.Pass():
                pass
            case ast.Expr(ast.Constant(str())) if self._calls:
                pass  # a docstring
            case ast.Expr(ast.Call(ast.Attribute(ast.Call()))):
                raise self._error(hints.NO_CHAINS, statement)
            case _:
                reason = "only assignments are allowed, such as a = ..., with def, for and if"
                raise self._error(hints.INSTEAD.get(type(statement), reason), statement)
        return None

    def _assign(self, target: ast.expr, value: Any, given: ast.expr | None = None) -> None:
        match target:
            case ast.Name(name):
                self._bind(name, value, target, given)
            case ast.Tuple(parts) | ast.List(parts):
                values = (
                    sequences.items(value) if isinstance(value, tuple | Vector | vectors.Matrix) else [value]
                )
                if len(values) != len(parts):
                    raise self._error(f"{_COUNT_MISMATCH}, not {len(parts)} and {len(values)}", target)
                written = given.elts if isinstance(given, ast.Tuple | ast.List) else []
                trees = written if len(written) == len(parts) else [None] * len(parts)
                for part, each, tree in zip(parts, values, trees, strict=True):
                    self._assign(part, each, tree)
            case ast.Subscript(ast.Name(name) as whole, index):
                vector, place, new = self._value(whole), self._index(index), self._as_operand(value, target)
                with self._at(target), self._budget.charged():
                    changed = _with_channels(vector, place, new)
                self._bind(name, changed, target)
            case _:
                raise self._error(hints.INSTEAD.get(type(target), "only names can be assigned to"), target)

    def _bind(self, name: str, value: Any, tree: Tree, given: ast.expr | None = None) -> None:
        """Assign to a name. Inside a function or a comprehension every name is local, as in Python."""
        if name in self._fields and len(self._scope.maps) == 1:
            if isinstance(value, tuple):
                raise self._error(_COUNT_MISMATCH, tree)
            with self._at(tree), self._charged_for([self._fields[name]]):
                value = _fit_to_field(name, self._as_operand(value, given or tree), self._fields[name])
            self.assignments[name] += 1
            if self.assignments[name] == self._final_counts.get(name):
                value = self._fields[name]
        else:
            self.named_after_a_field |= bool(self.assignments) and len(self._scope.maps) == 1
            value = self._keep_float(value, given)
        self._scope[name] = value

    def _define(self, name: str, tree: ast.FunctionDef | ast.Lambda) -> UserFunction:
        *enclosing, top = self._scope.maps
        home = None if top is self._top_names else top
        return UserFunction(name, tree, self._source, enclosing, self._defaults(tree), home)  # type: ignore[arg-type]

    def _defaults(self, tree: ast.FunctionDef | ast.Lambda) -> dict[str, Any]:
        args = tree.args
        if args.vararg or args.kwarg or args.kwonlyargs or args.posonlyargs:
            raise self._error("a function takes plain arguments, such as def glow(c, width=4)", tree)
        if len({arg.arg for arg in args.args}) < len(args.args):
            raise self._error("two arguments have the same name", tree)
        named = args.args[len(args.args) - len(args.defaults) :]
        return {
            arg.arg: self._keep_float(self._value(default), default)
            for arg, default in zip(named, args.defaults, strict=True)
        }

    def _inline(self, function: UserFunction, args: list[Any], keywords: dict[str, Any], call: Tree) -> Any:
        tree, outside = function.tree, (self._source, self._scope)
        if tree in self._calls:
            raise self._error(
                f"{function.name!r} calls itself, and recursion is not allowed; use a for loop", call
            )
        self._calls.append(tree)
        try:
            self._source = function.source
            self._scope = ChainMap({}, *function.enclosing, function.home or self._top_names)
            with self._budget.charged():
                defaults = self._defaults(tree) if function.defaults is None else function.defaults
                self._scope.update(_bind_arguments(function, defaults, args, keywords))
                if isinstance(tree, ast.Lambda):
                    return self._value(tree.body)
                self._budget.spend(len(tree.body))
                if returned := self._block(tree.body):
                    return returned.value
            raise self._error(f"{function.name!r} gives no value; end it with return ...", tree)
        except (PresetError, MisuseError) as error:
            if isinstance(error, PresetError) and error.calls and len(self._calls) > 1:
                raise  # the innermost call and the outermost say enough
            self._source = outside[0]
            here = self._error(str(error), call)
            raise error.called_from(function.name, here) if isinstance(error, PresetError) else here from None
        finally:
            self._source, self._scope = outside
            self._calls.pop()


def _bind_arguments(
    function: UserFunction, defaults: Mapping[str, Any], args: list[Any], keywords: dict[str, Any]
) -> dict[str, Any]:
    names, plain = [arg.arg for arg in function.tree.args.args], inspect.Parameter
    signature = inspect.Signature(
        [plain(name, plain.POSITIONAL_OR_KEYWORD, default=defaults.get(name, plain.empty)) for name in names]
    )
    try:
        return {**defaults, **signature.bind(*args, **keywords).arguments}
    except TypeError as error:
        raise MisuseError(f"{function.name}({', '.join(names)}): {error}") from None


def _with_channels(vector: Any, index: Any, new: Operand) -> Vector:
    """A copy of a vector with the channels at an index or a slice replaced."""
    if not isinstance(vector, Vector):
        raise MisuseError(hints.NO_INDEXING)
    channels, place = list(vector.channels), sequences.place(index, len(vector))
    places = range(len(vector))[place] if isinstance(place, slice) else [place]
    if len(given := vectors.channels(new)) not in (1, len(places)):
        raise MisuseError(f"the channels do not match: {len(given)} are assigned to {len(places)}")
    for number, each in enumerate(places):
        channels[each] = given[number % len(given)]
    return Vector(channels)


def _fit_to_field(name: str, value: Operand, field: Operand) -> Operand:
    """Check that a field can hold a value, and broadcast the value to the field's type."""
    have, wanted = len(vectors.channels(value)), len(vectors.channels(field))
    if have not in (1, wanted):
        hint = f"give it channels = {have} in [fields], or " if isinstance(field, Node) else ""
        raise MisuseError(
            f"field {name!r} has {wanted} channel{'s' * (wanted > 1)}, but this value has {have}; "
            f"{hint}pick some, as in c[0]"
        )
    if value.type.domain is Domain.HALF:
        raise MisuseError(f"field {name!r} cannot hold a half spectrum; go back with irfft2(...) first")
    if value.type.complex and not field.type.complex:
        raise MisuseError(
            f"field {name!r} is real, but this value is complex; take real(...) or abs(...), "
            "or give the field a complex start such as 0j"
        )
    given = value if isinstance(field, Vector) else vectors.channels(value)[0]
    return vectors.each(lambda new, old: broadcast(as_field(new), old.type), given, field)
