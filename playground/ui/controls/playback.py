"""A take that is playing in the window: its pace, its progress, and its end."""

from playground import opening
from playground.timeline.takes import Player
from playground.ui import icons, theme
from playground.ui.feature import Context, Feature


class Playback(Feature):
    def __init__(self, context: Context) -> None:
        super().__init__(context)
        self._player: Player | None = None
        self._speed, self._remark = 0.0, ""

    def tick(self, seconds: float) -> None:
        before, player = self._player, opening.player_of(self.engine)
        self._player = player
        if player is not before:
            self._speed, self._remark = 0, ""
        if before and not player:
            self.notices.toast(
                "The take is over" if before.tick == before.take.steps else "You have taken over"
            )
        if player and player.speed != self._speed:
            self.clock.speed = self._speed = player.speed
        if player and player.remark != self._remark:
            self._remark = player.remark
            self.notices.toast(player.remark, 8)

    def draw(self) -> None:
        if self._player and self.modes.panels:
            stage, share = self.stage, self._player.tick / self._player.take.steps
            words = f"{icons.PLAY}  Playing a take, {share:.0%}. Any change takes over"
            stage.label(words, (stage.room.width / 2, self.ui.px(16)), theme.ACCENT, (0.5, 0))
