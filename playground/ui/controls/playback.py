"""A take that is playing in the window: its progress and its end."""

from playground.timeline.takes import PlayerStatus
from playground.ui import icons, theme
from playground.ui.feature import Context, Feature


class Playback(Feature):
    def __init__(self, context: Context) -> None:
        super().__init__(context)
        self._player: PlayerStatus | None = None
        self._ends_at = 0  # in steps taken since the window opened

    def tick(self, seconds: float) -> None:
        before, player = self._player, self.snapshot.status(PlayerStatus)
        self._player, taken = player, self.snapshot.steps_taken
        if player:
            self._ends_at = taken + player.length - player.steps
            if player.remark != (before.remark if before else "") and player.remark:
                self.notices.toast(player.remark, 8)
        elif before:
            self.notices.toast("The take is over" if taken >= self._ends_at else "You have taken over")

    def draw(self) -> None:
        if self._player and self.modes.panels:
            stage, share = self.stage, self._player.steps / self._player.length
            words = f"{icons.PLAY}  Playing a take, {share:.0%}. Any change takes over"
            stage.label(words, (stage.room.width / 2, self.ui.px(16)), theme.ACCENT, (0.5, 0))
