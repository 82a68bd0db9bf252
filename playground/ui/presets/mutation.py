"""A key that jogs every parameter within its range, and one that takes that back."""

import random

from playground.analysis.mutation import mutated
from playground.core.language.params import Setting
from playground.engine import commands
from playground.ui import icons
from playground.ui.actions import Action
from playground.ui.feature import Context, Feature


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
