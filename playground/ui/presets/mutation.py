"""A key that jogs every parameter within its range, and one that takes that back."""

import random

from playground.engine import commands
from playground.language.params import Param
from playground.ui import icons
from playground.ui.actions import Action
from playground.ui.feature import Context, Feature

_SPREAD = 0.12  # of a slider's length: far enough to surprise, near enough to keep the character
_CHOICE_ODDS = 0.2


def mutated(param: Param, value: float, chance: random.Random) -> float:
    if param.options:
        return chance.randrange(len(param.options)) if chance.random() < _CHOICE_ODDS else value
    length = param.max - param.min
    moved = value - param.min + chance.gauss(0, _SPREAD * length)
    along = abs((moved + length) % (2 * length) - length)  # bounces off the ends, so that none collects there
    return min(param.min + (round(along / param.step) * param.step if param.step else along), param.max)


class Mutation(Feature):
    def __init__(self, context: Context) -> None:
        super().__init__(context)
        self._chance = random.Random()
        self._before: dict[str, list[dict[str, float]]] = {}  # by the preset's text

    def actions(self) -> list[Action]:
        return [
            Action(
                "mutate", "Mutate", self._mutate, "X", "Presets", icons.DICES,
                enabled=lambda: bool(self.settings.params), divides=True,
            ),
            Action("undo_mutation", "Undo the mutation", self._undo, "Shift+X", "Presets"),
        ]  # fmt: skip

    def _stack(self) -> list[dict[str, float]]:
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
