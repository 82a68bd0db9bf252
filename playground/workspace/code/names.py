"""The names that a preset's maths can use, with their help: for completion, signatures and colours."""

import ast
import re
from collections.abc import Iterator, Mapping
from functools import cache, lru_cache
from typing import Literal, NamedTuple

from playground.core.language.expressions import UserFunction
from playground.core.language.hints import SYNONYMS
from playground.core.language.library import FUNCTIONS, VALUES
from playground.core.language.preset import Preset
from playground.core.language.units import VALUE_HELP
from playground.workspace.code import tokens

SYNTAX = {
    "def name(a, width=4): return ...": "A function of your own, for the step, the starts and the views.",
    "for k in [1, 2, 4]: ...": "A loop over a range, a list or a vector's channels. It is unrolled.",
    "[f(k) for k in range(3)]": "A list comprehension, which makes a vector.",
    "range(start, stop, step)": "Whole numbers for a loop. They are constants, not parameters.",
    "len(c)": "How many channels a vector has.",
    "enumerate(c)": "Each channel with its index, for a loop.",
    "zip(c, d)": "The channels of several vectors side by side, for a loop.",
    "if ...: ... else: ...": "Branches on a constant. For a test that differs from cell to cell, use where.",
    "has(photo)": "Whether an input has been given a picture or an array.",
    "[r, g, b]": "A vector of channels, such as a colour. Every function acts on each.",
    "c[0], c[1:3]": "One channel of a vector, or a slice of them. p, q = c unpacks it.",
    "W @ c": "A matrix (a nested list, or an array input) times a vector.",
}
_DEFINITION = re.compile(r"^[ \t]*def +(\w+)(\(.*\)) *:", re.MULTILINE)
_ASSIGNED = re.compile(r"^[ \t]*([\w, ]+?)=(?!=)|\bfor +([\w, ]+?) in ", re.MULTILINE)
_ARGUMENT = re.compile(r"(?:\([^()]*\)|\[[^\[\]]*\]|[^,\s])(?:\([^()]*\)|\[[^\[\]]*\]|[^,])*")

Kind = Literal["function", "value", "field", "input", "slider", "temporary", "argument"]


class Name(NamedTuple):
    name: str
    kind: Kind
    usage: str  # such as "blur(a, sigma)"
    help: str

    def arguments(self) -> list[tuple[str, int, int]]:
        """A function's arguments: each one's name, with any star, and its stretch of `usage`."""
        found = _ARGUMENT.finditer(self.usage, len(self.name) + 1, len(self.usage) - 1)
        return [(each[0].partition("=")[0].strip(), *each.span()) for each in found if each[0] != "*"]


class CallHint(NamedTuple):
    """A name, and for a call the argument that the caret is in."""

    name: Name
    argument: tuple[str, int, int] = ("", 0, 0)


Names = Mapping[str, Name]


@cache
def _built_in() -> Names:
    calls = {found[1]: usage for usage in SYNTAX if (found := re.match(r"(\w+)\(", usage))}
    rows: list[tuple[str, Kind, str, str]] = [
        *((name, "function", each.usage, each.help) for name, each in FUNCTIONS.items()),
        *((name, "function", usage, SYNTAX[usage]) for name, usage in calls.items()),
        *((name, "value", name, help) for name, help in VALUE_HELP.items()),
    ]
    return {name: Name(name, kind, usage, help.replace("`", "")) for name, kind, usage, help in rows}


@lru_cache(maxsize=2)
def names_in(text: str, preset: Preset) -> Names:
    """Every name: those that the text's step defines, the running preset's, and the built-in ones.

    A function is listed with a bracket, as "noise(", since a value may have the same name.
    """
    found: dict[str, Name] = {}
    absent = VALUE_HELP.keys() - VALUES.keys() - preset.units.values.keys()  # which need a [domain]
    built_in = (each for each in _built_in().values() if each.name not in absent)
    for each in (*_of_preset(preset), *_of_step(text), *built_in):
        found.setdefault(each.name + "(" * (each.kind == "function"), each)
    return found


def _of_preset(preset: Preset) -> Iterator[Name]:
    for name in preset.fields:
        yield Name(name, "field", name, "A field, which is kept from step to step.")
    for name, param in preset.params.items():
        yield Name(name, "slider", name, param.help or "A parameter, with a control of its own.")
    for name, given in preset.inputs.items():
        yield Name(name, "input", name, given.help or "An input.")
    for name, function in preset.scope.items():
        if isinstance(function, UserFunction) and function.home is not None:
            usage = f"{name}({ast.unparse(function.tree.args)})"
            yield Name(name, "function", usage, f"A function of {function.source.document.name}.")


def _of_step(text: str) -> Iterator[Name]:
    code = step.of(text) if (step := tokens.scan(text).step) else ""
    for name, arguments in _DEFINITION.findall(code):
        yield Name(name, "function", name + arguments, "A function of this preset.")
    for targets in _ASSIGNED.findall(code):
        for name in re.findall(r"\w+", "".join(targets)):
            yield Name(name, "temporary", name, "A temporary, which lasts for one step.")


def named(token: tokens.Token, text: str, names: Names) -> Name | None:
    """What a word of the maths stands for."""
    word = token.of(text)
    if token.kind == "call":
        return names.get(f"{word}(")
    is_keyword = text.startswith("=", token.end) and tokens.open_brackets(text, token.start)
    return names.get(word) if token.kind == "name" and not is_keyword else None


def signature_at(text: str, caret: int, names: Names) -> CallHint | None:
    """The innermost call that a caret is in."""
    for bracket in reversed(tokens.open_brackets(text, caret)):
        if function := names.get(f"{bracket.function}("):
            for place, argument in enumerate(function.arguments()):
                by_place = place == bracket.commas or argument[0].startswith("*")
                if argument[0] == bracket.keyword if bracket.keyword else by_place:
                    return CallHint(function, argument)
            return CallHint(function)
    return None


def word_before(text: str, caret: int) -> int | None:
    """The offset of the name that is being typed. None in a comment, a string, a number or the TOML."""
    if not tokens.code_at(text, caret):
        return None
    token = tokens.token_at(text, caret - 1)
    if token and token.kind in ("name", "call", "keyword"):
        return token.start
    return None if token and token.kind in ("comment", "number", "string") else caret


def completions(text: str, caret: int, names: Names) -> list[Name]:
    """The names that the word before a caret may be the start or a part of, the likeliest first."""
    if (start := word_before(text, caret)) is None:
        return []
    word, offered = text[start:caret].casefold(), list(names.values())
    call = signature_at(text, caret, names)
    if call and text[:start].rstrip().endswith(","):
        usage, help = call.name.usage, f"An argument of {call.name.name}. {call.name.help}"
        arguments = [(name, usage[first:last]) for name, first, last in call.name.arguments()]
        offered[:0] = [Name(name, "argument", usage, help) for name, usage in arguments if "=" in usage]

    def rank(each: Name) -> int | None:
        name = each.name.casefold()
        inside = len(word) > 2 and word in name
        tests = (name == word, name.startswith(word), SYNONYMS.get(word) == name, inside)
        return tests.index(True) if any(tests) else None

    ranked = [(place, each) for each in offered if (place := rank(each)) is not None]
    ranked.sort(key=lambda pair: (pair[0], pair[1].kind in ("function", "value"), len(pair[1].name)))
    return [each for _, each in ranked]


def entries(query: str) -> dict[str, list[tuple[str, str]]]:
    """The functions, values and syntax that match a query, by group: each one's usage and help."""
    rows = [(each.group, each.usage, each.help) for each in FUNCTIONS.values()]
    rows += [("Values", name, help) for name, help in VALUE_HELP.items()]
    rows += [("Syntax", usage, help) for usage, help in SYNTAX.items()]
    groups: dict[str, list[tuple[str, str]]] = {}
    for group, usage, help in rows:
        if all(word in f"{group} {usage} {help}".casefold() for word in query.casefold().split()):
            groups.setdefault(group, []).append((usage, help))

    # A word such as "for" is in half the descriptions, so what is named by it comes first.
    def is_named(row: tuple[str, str]) -> bool:
        return re.split(r"\W", row[0])[0].casefold() == query.strip().casefold() != ""

    ranked = {group: sorted(rows, key=is_named, reverse=True) for group, rows in groups.items()}
    return dict(sorted(ranked.items(), key=lambda group: is_named(group[1][0]), reverse=True))
