"""Random changes to parameters, small enough to keep a look's character."""

import colorsys
import random
from collections.abc import Iterable, Mapping, Sequence

from playground.core.language.params import Colour, Param, Setting

SPREAD = 0.12  # of a slider's length: far enough to surprise, near enough to keep the character
_CHOICE_ODDS = 0.2


def mutated(param: Param, value: Setting, chance: random.Random, spread: float = SPREAD) -> Setting:
    odds = _CHOICE_ODDS * spread / SPREAD
    if param.kind == "colour":
        return _shifted(value, chance, spread)
    if param.kind == "switch":
        return int(not value) if chance.random() < odds / 2 else value
    if param.options:
        return chance.randrange(len(param.options)) if chance.random() < odds else value
    length = param.max - param.min
    moved = value - param.min + chance.gauss(0, spread * length)
    along = abs((moved + length) % (2 * length) - length)  # bounces off the ends, so that none collects there
    return min(param.min + (round(along / param.step) * param.step if param.step else along), param.max)


def child(
    params: Iterable[Param], parents: Sequence[Mapping[str, Setting]], chance: random.Random, spread: float
) -> dict[str, Setting]:
    """Takes each parameter from one of the parents, and mutates it."""
    return {each.name: mutated(each, chance.choice(parents)[each.name], chance, spread) for each in params}


def _shifted(colour: Colour, chance: random.Random, spread: float) -> Colour:
    """Round the wheel, and a little paler or deeper. It stays as bright, which in a loop is its gain."""
    hue, saturation, value = colorsys.rgb_to_hsv(*(max(part, 0) for part in colour))
    saturation = min(abs(saturation + chance.gauss(0, spread / 2)), 1)
    return colorsys.hsv_to_rgb((hue + chance.gauss(0, spread)) % 1, saturation, value)
