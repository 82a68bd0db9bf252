"""The keys of the master fader and of cueing, and the signs that either is in use."""

from functools import partial

from playground.ui import theme
from playground.ui.feature import Feature
from playground.ui.widgets import fill, number
from playground.workspace.actions import Action

_A_TAP, _A_SECOND = 0.1, 0.5  # how far a key moves the master fader
_FRAME = 2


class OutputControls(Feature):
    def actions(self) -> list[Action]:
        output = self.workspace.output
        return [
            self._fader("master.down", "Master down", "F6", -1),
            self._fader("master.up", "Master up", "F7", 1),
            Action("cue", "Cue a look, or fade to it", output.cue, "F10", "Live", on=self._is_cueing),
            Action("drop_cue", "Drop the cue", output.drop_cue, "Shift+F10", "Live", enabled=self._is_cueing),
        ]

    def _fader(self, name: str, label: str, key: str, sign: int) -> Action:
        def move(by: float) -> None:
            self.workspace.output.set_master(self.settings.master + sign * by)

        return Action(
            name, label, partial(move, _A_TAP), key, "Live",
            held=lambda seconds: move(seconds * _A_SECOND), value=lambda: f"{self.settings.master:.0%}",
        )  # fmt: skip

    def _is_cueing(self) -> bool:
        return self.settings.cueing

    def status(self) -> str:
        return "cueing" if self._is_cueing() else ""

    def draw(self) -> None:
        if not self.stage.placed:
            return
        box, px = self.stage.placed[0].box, self.ui.px
        if self._is_cueing():
            edge, fade = px(_FRAME), self.workspace.output.fade
            for top in (box.top, box.end[1] - edge):
                fill(box._replace(top=top, height=edge), theme.ACCENT)
            for left in (box.left, box.end[0] - edge):
                fill(box._replace(left=left, width=edge), theme.ACCENT)
            how = f"fades to this in {number(fade)} s" if fade else "cuts to this"
            words = f"Cueing. {self.key('cue')} {how}, {self.key('drop_cue')} drops it"
            self.stage.sign(words)
        # With no panels and no projector, this window is the audience's.
        if self.settings.master < 1 and (self.modes.panels or self.stage.projector):
            words = self.workspace.actions.hint(f"Master {self.settings.master:.0%}", "master.up")
            self.stage.sign(words)
