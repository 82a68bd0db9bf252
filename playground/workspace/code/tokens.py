"""Splits a preset's text into tokens, for colours and help. It accepts any text, however broken."""

import keyword
import re
from bisect import bisect_left
from collections.abc import Iterator
from functools import lru_cache
from typing import Literal, NamedTuple

from playground.core.language.schema import DOMAIN_KEYS

Kind = Literal["comment", "table", "key", "string", "number", "keyword", "call", "name", "mark", "code"]

_STRING = r""""(?:[^"\\\n]|\\.)*+"?|'[^'\n]*+'?"""
_TOML = re.compile(
    rf"""(?P<comment>\#.*)
    |(?P<long>"{{3}}(?:[^"\\]|\\(?s:.)?|"(?!""(?!")))*+(?:"{{3}})?|'{{3}}(?:[^']|'(?!''(?!')))*+(?:'{{3}})?)
    |(?P<table>^[ \t]*\[\[?[ \t]*[^\W\d][^\[\],\n]*+\]\]?)
    |(?P<key>(?:[\w.-]++|"[^"\n]*+")(?=[ \t]*=))
    |(?P<string>{_STRING})
    |(?P<keyword>(?:true|false)\b)
    |(?P<number>[-+]?\d[\w.+-]*)
    |(?P<mark>[\w.-]+|\S)""",
    re.MULTILINE | re.VERBOSE,
)
_MATHS = re.compile(
    rf"""(?P<comment>\#.*)
    |(?P<string>{_STRING})
    |(?P<number>(?:\d[\d_]*\.?\d*|\.\d+)(?:[eE][-+]?\d*)?j?)
    |(?P<keyword>(?:{"|".join(keyword.kwlist)})\b)
    |(?P<call>\w++(?=\())
    |(?P<name>\w+)
    |(?P<mark>\*\*|[-+*/<>=!]=|\S)""",
    re.VERBOSE,
)
_CODE_KEYS = {"start", "show", "bind", "default", "loss"}
_CODE_TABLES = {"fields", "views", "measures"}  # whose entries may be expressions alone


class Token(NamedTuple):
    """A stretch of the text. One of the kind "code" is all the maths between a string's quotes."""

    kind: Kind
    start: int
    end: int

    def of(self, text: str) -> str:
        return text[self.start : self.end]


class ScannedText(NamedTuple):
    tokens: list[Token]  # of the TOML
    step: Token | None


@lru_cache(maxsize=4)
def scan(text: str) -> ScannedText:
    """Find the TOML's tokens, and which of its strings hold maths."""
    tokens: list[Token] = []
    step, table, key, braces = None, "", "", 0
    for match in _TOML.finditer(text):
        kind, (start, end), word = match.lastgroup, match.span(), match[0]
        if kind == "table":
            table, braces = word.strip("[] \t"), 0
        elif kind == "key":
            key = word.strip('"').rpartition(".")[2]
        elif kind == "mark":
            braces = max(0, braces + (word == "{") - (word == "}"))
        elif kind in ("long", "string"):
            is_step = (table, key, braces) == ("", "step", 0)
            is_entry = table in _CODE_TABLES and (not braces or table == "measures")
            is_domain = table in ("", "domain") and key in DOMAIN_KEYS
            quote, kind = word[: 3 if kind == "long" else 1], "string"
            if is_step or is_entry or is_domain or key in _CODE_KEYS:
                closed = len(word) >= 2 * len(quote) and word.endswith(quote)
                code = Token("code", start + len(quote), end - closed * len(quote))
                tokens += [Token("string", start, code.start), code]
                start, step = code.end, step or (code if is_step else None)
        tokens.append(Token(kind, start, end))  # type: ignore[arg-type]
    return ScannedText(tokens, step)


def between(text: str, start: int, end: int) -> Iterator[Token]:
    """The tokens that overlap a stretch of the text, with the maths split into its own."""
    tokens = scan(text).tokens
    for index in range(bisect_left(tokens, start + 1, key=lambda token: token.end), len(tokens)):
        token = tokens[index]
        if token.start >= end:
            return
        if token.kind != "code":
            yield token
            continue
        at = max(token.start, text.rfind("\n", 0, start) + 1)
        for line in text[at : min(token.end, line_end(text, end))].split("\n"):
            for kind, first, last in _maths(line):
                if at + last > start and at + first < end:
                    yield Token(kind, at + first, at + last)
            at += len(line) + 1


def token_at(text: str, offset: int) -> Token | None:
    """The token that holds the letter at an offset."""
    return next(between(text, offset, offset + 1), None)


def code_at(text: str, offset: int) -> Token | None:
    """The maths that a caret is in, if it is in any."""
    codes = (token for token in scan(text).tokens if token.kind == "code")
    return next((code for code in codes if code.start <= offset <= code.end), None)


def line_start(text: str, offset: int) -> int:
    return text.rfind("\n", 0, offset) + 1


def line_end(text: str, offset: int) -> int:
    return found if (found := text.find("\n", offset)) >= 0 else len(text)


class Bracket(NamedTuple):
    """A bracket that is open at a caret, and which of its arguments the caret is in."""

    start: int
    function: str = ""  # the name before it
    commas: int = 0
    keyword: str = ""  # the argument's name, if it is written


def open_brackets(text: str, offset: int) -> list[Bracket]:
    """The brackets of the maths that are open at a caret, the innermost last."""
    if not (code := code_at(text, offset)):
        return []
    # A line with no indent starts a statement, so a bracket that was left open above it does not count.
    first = line_start(text, offset)
    while first > code.start and text[first : first + 1] in " \t\n)]":
        first = line_start(text, first - 1)
    brackets: list[Bracket] = []
    before = code
    for token in between(text, max(first, code.start), offset):
        mark = token.of(text) if token.kind == "mark" else ""
        if mark in ("(", "["):
            brackets.append(Bracket(token.start, before.of(text) if before.kind == "call" else ""))
        elif brackets and mark in (")", "]"):
            brackets.pop()
        elif brackets and mark == ",":
            brackets[-1] = brackets[-1]._replace(commas=brackets[-1].commas + 1, keyword="")
        elif brackets and mark == "=" and before.kind == "name":
            brackets[-1] = brackets[-1]._replace(keyword=before.of(text))
        before = token
    return brackets


@lru_cache(maxsize=4096)
def _maths(line: str) -> list[Token]:
    return [Token(match.lastgroup, *match.span()) for match in _MATHS.finditer(line)]  # type: ignore[arg-type]
