"""A piece of preset text that knows where it stands in its file, so that errors can point at it."""

import re
import textwrap
from dataclasses import dataclass

from playground.errors import InputError


class PresetError(InputError):
    """A mistake in a preset, with its place. Lines and columns count from 1."""

    def __init__(self, reason: str, file: str, line: int, column: int, text: str = "") -> None:
        self.reason, self.file, self.line, self.column = reason, file, line, column
        self._text, self.calls = text, 0
        start = max(0, column - 60)
        excerpt = f"\n    {text[start : start + 100].expandtabs(1)}\n    {' ' * (column - 1 - start)}^"
        super().__init__(f"{file}:{line}:{column}: {reason}{excerpt if text.strip() else ''}")

    def called_from(self, function: str, call: "PresetError") -> "PresetError":
        """The same mistake, saying which call reached it."""
        reason = f"{self.reason} (in {function}, called at line {call.line}, column {call.column})"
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
        position = 0
        for key in path:
            word = rf"""["']?{re.escape(key)}["']?"""
            header = re.compile(rf"^[ \t]*\[(?:[^\]\n]*\.)?[ \t]*{word}[ \t]*[\].]", re.MULTILINE)
            assigned = re.compile(rf"(?:^|[{{,.])[ \t]*{word}[ \t]*(?:=[ \t]*|(?=\.))", re.MULTILINE)
            first, second = (assigned, header) if position else (header, assigned)
            match = first.search(self.text, position) or second.search(self.text, position)
            if match:
                position = match.end() - (match.re is header)
        return position

    def error(self, reason: str, offset: int) -> PresetError:
        start = self.text.rfind("\n", 0, offset) + 1
        line = self.text[start:].partition("\n")[0]
        return PresetError(reason, self.name, self.text.count("\n", 0, offset) + 1, offset - start + 1, line)


@dataclass(frozen=True)
class Source:
    """The value of one string in a document, dedented."""

    code: str
    document: Document
    offset: int  # the string starts at or after this point

    @classmethod
    def within(cls, document: Document, text: str, *path: str) -> "Source":
        return cls(textwrap.dedent(text), document, document.find(*path))

    @classmethod
    def alone(cls, text: str, name: str) -> "Source":
        return cls.within(Document(name, text), text)

    def error(self, reason: str, line: int, column: int) -> PresetError:
        """An error at a line of the code, counted from 1, and a column, counted in characters from 0."""
        lines = self.code.split("\n")[:line]
        start = end = self.offset
        for text in lines:
            found = self.document.text.find(text, end)
            if found < 0:  # an escape sequence: the file does not spell the line as the string does
                return self.document.error(reason, end)
            start, end = found, found + len(text)
        return self.document.error(reason, min(start + column, end))
