"""Parses a preset's code, and reports mistakes at their place in its file. The code is read, never run."""

import ast
import re
import textwrap
import warnings
from dataclasses import dataclass

from playground.core.language import hints
from playground.errors import InputError

MAX_NESTING = 100
MAX_NODES = 10_000
_BRACKET = re.compile(r"""#[^\n]*|"[^"\n]*"|'[^'\n]*'|([(\[{])|([)\]}])|(?i:\b(r?fr?)["'])""")
_LINE = re.compile(r"\bline (\d+)")  # in Python's messages, which count from the start of the code
_TOO_DEEP = f"this is nested more than {MAX_NESTING} levels deep; name its parts in steps of their own"
_TOO_LONG = (
    f"an expression has thousands of terms, or is nested more than {MAX_NESTING} levels deep; "
    f"name its parts in steps of their own, within the limit of {MAX_NODES:,} nodes in all"
)


class PresetError(InputError):
    """A mistake in a preset, with its place. Lines and columns count from 1."""

    def __init__(self, reason: str, file: str, line: int, column: int, text: str = "") -> None:
        self.reason, self.file, self.line, self.column = reason, file, line, column
        self._text, self.calls = text, 0
        start = max(0, column - 60)
        excerpt = f"\n    {text[start : start + 100].expandtabs(1)}\n    {' ' * (column - 1 - start)}^"
        super().__init__(f"{file}:{line}:{column}: {reason}{excerpt if text.strip() else ''}")

    def called_from(self, function: str, call: "PresetError") -> "PresetError":
        """Copy the error, adding the call that reached it."""
        elsewhere = "" if call.file == self.file else f" of {call.file}"
        reason = f"{self.reason} (in {function}, called at line {call.line}, column {call.column}{elsewhere})"
        error = PresetError(reason, self.file, self.line, self.column, self._text)
        error.calls = self.calls + 1
        return error


@dataclass(frozen=True)
class Document:
    """A preset file's text, for finding where its keys and strings stand: tomllib does not say."""

    name: str
    text: str

    def find(self, *path: str) -> int:
        """The offset just past the last key of `path` that can be found, in a header or before `=`."""
        held = path[:1] != ("files",) and re.search(r"^\[files\b", self.text, re.MULTILINE)
        position, end = 0, held.start() if held else len(self.text)  # other presets' keys are not its own
        for key in path:
            word = rf"""["']?{re.escape(key)}["']?"""
            header = re.compile(rf"^[ \t]*\[(?:[^\]\n]*\.)?[ \t]*{word}[ \t]*[\].]", re.MULTILINE)
            assigned = re.compile(rf"(?:^|[{{,.])[ \t]*{word}[ \t]*(?:=[ \t]*|(?=\.))", re.MULTILINE)
            first, second = (assigned, header) if position else (header, assigned)
            match = first.search(self.text, position, end) or second.search(self.text, position, end)
            if match:
                position = match.end() - (match.re is header)
        return position

    def error(self, reason: str, offset: int) -> PresetError:
        start = self.text.rfind("\n", 0, offset) + 1
        line = self.text[start:].partition("\n")[0]
        return PresetError(reason, self.name, self.text.count("\n", 0, offset) + 1, offset - start + 1, line)


@dataclass(frozen=True)
class Snippet:
    """The code in one string of a document, dedented."""

    code: str
    document: Document
    offset: int  # the string starts at or after this point

    @classmethod
    def within(cls, document: Document, text: str, *path: str) -> "Snippet":
        """The code of the string that these TOML keys lead to."""
        return cls(textwrap.dedent(text), document, document.find(*path))

    @classmethod
    def alone(cls, text: str, name: str) -> "Snippet":
        """Code that is a document by itself, such as a typed expression."""
        return cls.within(Document(name, text), text)

    def error(self, reason: str, line: int, column: int) -> PresetError:
        """Make an error at a line of the code, counted from 1, and a column, counted from 0."""
        lines = self.code.split("\n")[:line]
        start = end = self.offset
        for text in lines:
            found = self.document.text.find(text, end)
            if found < 0:  # an escape sequence: the file does not spell the line as the string does
                return self.document.error(reason, end)
            start, end = found, found + len(text)
        return self.document.error(reason, min(start + column, end))


def parse(source: Snippet) -> tuple[list[ast.stmt], int]:
    """Parse code within the limits on nesting. Return its statements and its number of nodes."""
    _check_brackets(source)
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")  # Python's advice on its own code does not apply
            statements = ast.parse(source.code).body
    except SyntaxError as error:
        line = error.lineno or 1
        code = "".join(source.code.split("\n")[line - 1 : line])
        is_at_end = (error.offset or 0) >= len(code.partition("#")[0].rstrip())
        if habit := hints.for_syntax(code) or (is_at_end and hints.for_unfinished(code)):
            raise source.error(habit[0], line, habit[1]) from None
        # Python's own words on a huge integer advise a change to the interpreter's settings.
        reason = "this number has too many digits" if "int_max_str_digits" in error.msg else error.msg
        reason = _LINE.sub(lambda cited: f"line {source.error('', int(cited[1]), 0).line}", reason)
        raise source.error(reason, line, max(error.offset or 1, 1) - 1) from None
    except ValueError as error:
        raise source.error(str(error), 1, 0) from None
    except (RecursionError, MemoryError):
        raise source.error(_TOO_LONG, 1, 0) from None
    return statements, _count_nodes(source, statements)


def _check_brackets(source: Snippet) -> None:
    depth = 0
    for match in _BRACKET.finditer(source.code):
        depth += bool(match[1]) - bool(match[2])
        if depth > MAX_NESTING or match[3]:  # Python 3.11 takes minutes over a long f-string
            reason = "f-strings are not allowed in a preset" if match[3] else _TOO_DEEP
            before = source.code[: match.start()].split("\n")
            raise source.error(reason, len(before), len(before[-1]))


def _count_nodes(source: Snippet, statements: list[ast.stmt]) -> int:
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
