"""Undo and Redo."""

from playground.ui.feature import Feature
from playground.workspace.actions import Action


class Undo(Feature):
    def actions(self) -> list[Action]:
        looks = self.workspace.looks
        return [
            Action("undo", "Undo", looks.undo, "Ctrl+Z", "Loop"),
            Action("redo", "Redo", looks.redo, "Ctrl+Shift+Z", "Loop"),
        ]
