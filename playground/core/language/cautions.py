"""Warnings about names that a preset may use by mistake. Each function gives a list of them."""

from collections.abc import Mapping, Set
from typing import Any

from playground.core.ir.graph import Node, walk
from playground.core.ir.params import Param
from playground.core.ir.system import Field
from playground.core.language.units import Units


def _in_starts(fields: Mapping[str, Field]) -> set[Node]:
    return set(walk(start for field in fields.values() for start in field.starts))


def two_meanings(
    built_ins: Set[str],
    params: Mapping[str, Param],
    before: Mapping[str, Any],
    after: Mapping[str, Any],
    fields: Mapping[str, Field],
) -> list[str]:
    """The names that a start reads, and the step then assigns. `built_ins` are those that the starts use."""
    started = _in_starts(fields)
    read = built_ins | {name for name, each in params.items() if each.operand in started}
    return [
        f"{name!r} is {'the parameter' if name in before else 'built in'} where the fields start, "
        "but the step gives it another meaning; rename the step's"
        for name in sorted(read & after.keys())
        if after[name] is not before.get(name) and name not in fields
    ]


def own_time_step(built_ins: Set[str], names: Mapping[str, Any], units: Units) -> list[str]:
    """A step that uses the built-in `t`, beside a `dt` that `t` knows nothing of."""
    is_slip = "t" in built_ins and "dt" in names and not units.dt
    return ["t is n / 60, whatever dt is; write n * dt for the time, or give dt in [domain]"] * is_slip


def hidden_radius(built_ins: Set[str], fields: Mapping[str, Field]) -> list[str]:
    """A field that hides the radius `r`: red, green and blue are natural names for fields."""
    is_slip = "r" in fields and bool(
        built_ins & {"r", "theta"} or fields["r"].channels[0] in _in_starts(fields)
    )
    return [
        "the field 'r' hides the radius r; for the radius write hypot(x, y), or rename the field"
    ] * is_slip
