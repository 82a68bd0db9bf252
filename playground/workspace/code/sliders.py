"""Turns a number or an unknown name in a preset's maths into a named entry of `[params]`."""

import keyword
import math
import re
from itertools import chain, count, dropwhile, takewhile
from typing import NamedTuple

import tomlkit

from playground.core.language import toml
from playground.core.language.source import Document
from playground.errors import InputError
from playground.workspace.code import tokens
from playground.workspace.code.names import Names, signature_at
from playground.workspace.code.tokens import Token

_ENDS = "0123456789."  # of a number that is real, and not half typed
_ASSIGNED = re.compile(r" *=(?!=)")
_TARGET = re.compile(r"""(?:step *= *["']+)?[ \t]*(\w+)[\w, ]*[-+*/]?=(?!=)""")
_DOMAIN_ENTRY = re.compile(r"""\b(?:length|dt) *= *["']""")


class NewSlider(NamedTuple):
    name: str
    text: str  # the whole preset
    start: int  # of the name, where the number was


def number_at(text: str, caret: int) -> Token | None:
    """The real number of the maths that a caret is in or beside."""
    near = tokens.between(text, max(0, caret - 1), caret + 1) if tokens.code_at(text, caret) else ()
    return next((each for each in near if each.kind == "number" and text[each.end - 1] in _ENDS), None)


def unknown_at(text: str, caret: int, names: Names) -> Token | None:
    """The name of the maths that a caret is in or beside, if nothing gives it a value."""
    near = tokens.between(text, max(0, caret - 1), caret + 1) if tokens.code_at(text, caret) else ()
    words = (each for each in near if each.kind == "name" and not _ASSIGNED.match(text, each.end))
    return next((each for each in words if each.of(text) not in names), None)


def with_named_slider(text: str, word: Token) -> NewSlider:
    """Rewrite the text so that an unknown name is a parameter."""
    if not isinstance(toml.read(Document("the preset", text)).get("params", {}), dict):
        raise InputError("[params] is not a table")
    return _declared(text, word.of(text), word.start, "value = 1, min = 0, max = 10")


def with_slider(text: str, number: Token, names: Names) -> NewSlider:
    """Rewrite the text so that a number is a parameter with the same value. All else stays as it is."""
    params = toml.read(Document("the preset", text)).get("params", {})
    value = float(number.of(text).replace("_", ""))
    if not (isinstance(params, dict) and math.isfinite(value)):
        raise InputError("this number cannot be made a slider")
    name, before = _free_name(text, number, names), text[: number.start].rstrip()
    is_domain = _DOMAIN_ENTRY.search(text, tokens.line_start(text, number.start), number.start)
    low, high = _range(value, avoids_zero=before.endswith("/") or bool(is_domain))
    entry = {"value": value, "min": low, "max": high}
    if before.endswith("**") and value.is_integer():  # a negative number has only whole powers
        entry |= {"min": min(value, 1), "max": max(high, 4), "step": 1}
    written = ", ".join(f"{key} = {repr(float(each)).removesuffix('.0')}" for key, each in entry.items())
    return _declared(text[: number.start] + name + text[number.end :], name, number.start, written)


def _declared(named: str, name: str, start: int, entry: str) -> NewSlider:
    """Add a parameter for the name that is at `start` in a text."""
    new = _with_param(named, name, f"{{ {entry} }}")
    codes = [[each for each in tokens.scan(one).tokens if each.kind == "code"] for one in (named, new)]
    old, moved = next(pair for pair in zip(*codes, strict=True) if pair[0].end > start)
    return NewSlider(name, new, start + moved.start - old.start)


def _with_param(text: str, name: str, entry: str) -> str:
    """Add an entry straight after the last of `[params]`, and so before any comment on the next table."""
    found = (each for each in tokens.scan(text).tokens if each.kind != "comment")
    rest = list(dropwhile(lambda each: each.kind != "table" or each.of(text).strip() != "[params]", found))
    if rest:
        *_, last = rest[0], *takewhile(lambda each: each.kind != "table", rest[1:])
        end = tokens.line_end(text, last.end)
        return f"{text[:end]}\n{tomlkit.key(name).as_string()} = {entry}{text[end:]}"
    document = tomlkit.parse(text.removesuffix("\n") + "\n")
    document.setdefault("params", tomlkit.table())[name] = tomlkit.value(entry)
    return tomlkit.dumps(document)


def _free_name(text: str, number: Token, names: Names) -> str:
    """Name a number after the argument that it is, or else after what its line assigns."""
    target = _TARGET.match(text, tokens.line_start(text, number.start), number.start)
    before, after = text[: number.start].rstrip(" -"), text[number.end :].lstrip(" ")
    call = signature_at(text, number.start, names)
    if call and call.argument[0] and before.endswith(("(", ",", "=")) and after.startswith((",", ")")):
        own = call.argument[0].lstrip("*")
        wishes = [own] * (len(own) > 2) + [f"{call.name.name}_{own if len(own) > 1 else 'amount'}"]
    else:
        roles = {"**": "power", "/": "scale", "*": "gain"}
        role = next((role for mark, role in roles.items() if before.endswith(mark)), "")
        role = role or ("gain" if after.startswith("*") else "amount")
        wishes = [f"{target[1]}_{role}" if target else role]
    # The name of an argument, as in zoom=0.9, does not stand in the way.
    words = (each for each in tokens.between(text, 0, len(text)) if each.kind in ("name", "call", "key"))
    taken = {each.of(text) for each in words if each.kind == "key" or text[each.end : each.end + 1] != "="}
    taken |= {each.name for each in names.values()} | set(keyword.kwlist)
    wishes = [each for each in wishes if each.isascii()] or ["amount"]
    return next(each for each in chain(wishes, (f"{wishes[-1]}{n}" for n in count(2))) if each not in taken)


def _range(value: float, *, avoids_zero: bool) -> tuple[float, float]:
    """Round ends for a slider. A factor near 1, such as a decay or a zoom, stays near 1."""
    if value == 0:
        return -1, 1
    if 0.9 < value < 1.1 and value != 1:
        far = round(1 + math.copysign(_round_up(4 * abs(value - 1)), value - 1), 15)
        return min(far, 1), max(far, 1)
    return _round_up(value / 10) if avoids_zero else 0, _round_up(2 * value)


def _round_up(value: float) -> float:
    """The least of 1, 2, 5, 10 and so on that is no smaller."""
    power = math.floor(math.log10(value))
    return next(end for digit in (1, 2, 5, 10) if (end := float(f"{digit}e{power}")) >= value * (1 - 1e-9))
