"""What the editor shows of a draft: the selected layer's own preset, which a stack holds in its `[files]`."""

from playground.core.language.source import PresetError
from playground.formats import stacks
from playground.workspace.editing import Editing
from playground.workspace.part import ModelPart, Services


class LayerText(ModelPart):
    """The text that the editor shows: that of the selected layer's preset.

    For a look that is no stack, for a picture or text, and while `whole` is set, it is the whole draft.
    """

    def __init__(self, services: Services, editing: Editing) -> None:
        super().__init__(services)
        self._editing, self.whole = editing, False
        self._typed = (
            "",
            "",
        )  # the last draft that was made here, and that without its files, which is slow to find

    @property
    def held(self) -> str | None:
        """The name of the shown text in the draft's `[files]`, if it is one of them."""
        name = self.layer.entry.table.get("preset") if self.layer.entry and not self.whole else None
        return name if name and name in stacks.held_texts(self._editing.text) else None

    @property
    def is_a_layer(self) -> bool:
        return self.held is not None

    @property
    def file(self) -> str:
        """The shown text's name in messages."""
        return (
            self.layer.entry.outline.document.name if self.held and self.layer.entry else self.settings.file
        )

    @property
    def text(self) -> str:
        return self._part_of(self._editing.text)

    @property
    def edited(self) -> bool:
        return self.text != self._part_of(self._editing.original)

    @property
    def wrong_line(self) -> int | None:
        problem = self._editing.problem
        return problem.line if isinstance(problem, PresetError) and problem.file == self.file else None

    def type(self, text: str) -> None:
        self._editing.type(self.draft_with(text))

    def revert(self) -> None:
        self._editing.revert(self.draft_with(self._part_of(self._editing.original)))

    def _part_of(self, draft: str) -> str:
        if not (name := self.held):
            return draft
        return stacks.held_texts(draft).get(name, self.layer.preset.text)

    def draft_with(self, text: str) -> str:
        """The whole draft, with this in place of the shown text."""
        if not (name := self.held):
            return text
        draft = self._editing.text
        own = self._typed[1] if self._typed[0] == draft else stacks.own_text(draft)
        self._typed = stacks.joined(own, {**stacks.held_texts(draft), name: text}), own
        return self._typed[0]
