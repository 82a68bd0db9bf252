"""Keeps a look with unsaved text or layers as a draft when it is left, and says how to get it back."""

from dataclasses import replace

from playground.formats.tunings import PresetTuning
from playground.live.cameras import LiveFrame
from playground.workspace.editing import Editing
from playground.workspace.look_steps import LookRecorder
from playground.workspace.part import ModelPart, Services
from playground.workspace.switcher import PresetSwitcher


class UnsavedWork(ModelPart):
    """Keeps a draft of an unsaved look that is left, and says so. It never asks, as a show must not stop."""

    def __init__(
        self, services: Services, switcher: PresetSwitcher, editing: Editing, looks: LookRecorder
    ) -> None:
        super().__init__(services)
        self._switcher, self._editing, self._looks = switcher, editing, looks
        self._last, self._replaced = self.snapshot.settings, frozenset(switcher.replaced)
        self._left: tuple[str, bool] | None = None  # a title to tell of, and whether undo brings it all back
        editing.leaving = self._leave

    def tick(self, seconds: float = 0) -> None:
        self._editing.follow()
        self._last = self.snapshot.settings
        if self.settings.file == self._last.file:
            self._replaced = frozenset(self._switcher.replaced)
            if self.settings.preset.text == self._last.preset.text:
                self._looks.sent_for.clear()
        if self._left:
            self._tell(*self._left)
            self._left = None

    def close(self) -> None:
        self.tick()
        if self._editing.has_unsaved_text:
            self._keep()

    def _leave(self) -> None:
        editing, new = self._editing, self.snapshot.settings
        replaces = self._looks.sent_for.pop((new.file, new.preset.text), None)
        is_left = new.file != editing.file if replaces is None else replaces  # None: by a scene, say
        if is_left and editing.has_unsaved_text and self._last.file == editing.file:
            self._keep()
            self._left = self._last.preset.title, bool(replaces) and editing.text == editing.running

    def _keep(self) -> None:
        state = self._last.state()
        given = {name: each for name, each in state.inputs.items() if not isinstance(each, LiveFrame)}
        self._editing.keep_draft(PresetTuning(replace(state, inputs=given), self._replaced))

    def _tell(self, title: str, can_undo: bool) -> None:
        way_back = f"{self.key('undo')} brings it back" if can_undo else "It is kept as a draft"
        self.notices.offer(f"{title} is not saved. {way_back}")
