"""A key that jogs every parameter within its range, and one that takes that back."""

import colorsys
import random

from playground.engine import commands
from playground.language.params import Colour, Param, Setting
from playground.ui import icons
from playground.ui.actions import Action
from playground.ui.feature import Context, Feature

_SPREAD = 0.12  # of a slider's length: far enough to surprise, near enough to keep the character
_CHOICE_ODDS = 0.2


def mutated(param: Param, value: Setting, chance: random.Random) -> Setting:
    if param.kind == "colour":
        return _shifted(value, chance)
    if param.kind == "switch":
        return int(not value) if chance.random() < _CHOICE_ODDS / 2 else value
    if param.options:
        return chance.randrange(len(param.options)) if chance.random() < _CHOICE_ODDS else value
    length = param.max - param.min
    moved = value - param.min + chance.gauss(0, _SPREAD * length)
    along = abs((moved + length) % (2 * length) - length)  # bounces off the ends, so that none collects there
    return min(param.min + (round(along / param.step) * param.step if param.step else along), param.max)


def _shifted(colour: Colour, chance: random.Random) -> Colour:
    """Round the wheel, and a little paler or deeper. It stays as bright, which in a loop is its gain."""
    hue, saturation, value = colorsys.rgb_to_hsv(*(max(part, 0) for part in colour))
    saturation = min(abs(saturation + chance.gauss(0, _SPREAD / 2)), 1)
    return colorsys.hsv_to_rgb((hue + chance.gauss(0, _SPREAD)) % 1, saturation, value)


class Mutation(Feature):
    def __init__(self, context: Context) -> None:
        super().__init__(context)
        self._chance = random.Random()
        self._before: dict[str, list[dict[str, Setting]]] = {}  # by the preset's text

    def actions(self) -> list[Action]:
        return [
            Action(
                "mutate", "Mutate", self._mutate, "X", "Presets", icons.DICES,
                enabled=lambda: bool(self.settings.params), divides=True,
            ),
            Action("undo_mutation", "Undo the mutation", self._undo, "Shift+X", "Presets"),
        ]  # fmt: skip

    def _stack(self) -> list[dict[str, Setting]]:
        return self._before.setdefault(self.preset.text, [])

    def _mutate(self) -> None:
        old, params = dict(self.settings.params), self.preset.params
        self.client.send(
            commands.SetParams({name: mutated(params[name], old[name], self._chance) for name in old})
        )
        self._stack().append(old)
        self.notices.toast(f"Mutated. {self.key('undo_mutation')} takes it back")

    def _undo(self) -> None:
        if stack := self._stack():
            self.client.send(commands.SetParams(stack.pop()))
            self.notices.toast("Mutation undone")
        else:
            self.notices.toast("There is no mutation to undo")
