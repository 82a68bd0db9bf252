"""Text to a Python syntax tree, within limits. The tree is only ever read, never run."""

import ast
import re
import warnings

from playground.core.language.source import Source

MAX_NESTING = 100
MAX_NODES = 10_000
_BRACKET = re.compile(r"""#[^\n]*|"[^"\n]*"|'[^'\n]*'|([(\[{])|([)\]}])|(?i:\b(r?fr?)["'])""")
_LINE = re.compile(r"\bline (\d+)")  # in Python's messages, which count from the start of the code
_TOO_DEEP = f"this is nested more than {MAX_NESTING} levels deep; name its parts in steps of their own"
_TOO_LONG = (
    f"an expression has thousands of terms, or is nested more than {MAX_NESTING} levels deep; "
    f"name its parts in steps of their own, within the limit of {MAX_NODES:,} nodes in all"
)


def parse(source: Source) -> tuple[list[ast.stmt], int]:
    """The statements, and how many nodes they have."""
    _check_brackets(source)
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")  # Python's advice on its own code does not apply
            statements = ast.parse(source.code).body
    except SyntaxError as error:
        # Python's own words on a huge integer advise a change to the interpreter's settings.
        reason = "this number has too many digits" if "int_max_str_digits" in error.msg else error.msg
        reason = _LINE.sub(lambda cited: f"line {source.error('', int(cited[1]), 0).line}", reason)
        raise source.error(reason, error.lineno or 1, max(error.offset or 1, 1) - 1) from None
    except ValueError as error:
        raise source.error(str(error), 1, 0) from None
    except (RecursionError, MemoryError):
        raise source.error(_TOO_LONG, 1, 0) from None
    return statements, _measure(source, statements)


def _check_brackets(source: Source) -> None:
    depth = 0
    for match in _BRACKET.finditer(source.code):
        depth += bool(match[1]) - bool(match[2])
        if depth > MAX_NESTING or match[3]:  # Python 3.11 takes minutes over a long f-string
            reason = "f-strings are not allowed in a preset" if match[3] else _TOO_DEEP
            before = source.code[: match.start()].split("\n")
            raise source.error(reason, len(before), len(before[-1]))


def _measure(source: Source, statements: list[ast.stmt]) -> int:
    count = 0
    pending: list[tuple[ast.AST, int]] = [(statement, -1) for statement in statements]
    while pending:
        node, depth = pending.pop()
        if isinstance(node, ast.expr | ast.stmt):
            count += 1
            if depth > MAX_NESTING:
                raise source.error(_TOO_DEEP, node.lineno, node.col_offset)
        for child in ast.iter_child_nodes(node):
            # A long sum is a deep tree to Python, but flat to whoever wrote it.
            chained = isinstance(node, ast.BinOp) and isinstance(child, ast.BinOp) and child is node.left
            pending.append((child, depth + (not chained)))
    return count
