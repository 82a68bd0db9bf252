"""What the audience gets: the master fader, and cueing, in which the next look is prepared unseen."""

from playground.engine import commands
from playground.engine.engine import Engine
from playground.formats.sets import Scene
from playground.formats.state import State
from playground.workspace.part import ModelPart, Services
from playground.workspace.show import Show


class ShowOutput(ModelPart):
    def __init__(self, services: Services, show: Show) -> None:
        super().__init__(services)
        self._show = show
        self._scene: State | None = None  # of the scene that was on when the cue began
        self._timers_ran = False

    def set_master(self, level: float) -> None:
        """Move the master fader, as far as it goes."""
        self.client.adjust(commands.SetMaster(min(max(round(level, 4), 0.0), 1.0)))

    @property
    def fade(self) -> float:
        """The seconds that the fade to the cue will take: a cued scene's own, or else the usual."""
        place = self._show.place
        scene = None if place is None else self._show.scenes[place]
        return scene.fade if scene and scene.state is not self._scene else Scene.fade

    def cue(self) -> None:
        """Begin to prepare the next look or, if that has begun, fade to it."""
        if self.settings.cueing:
            self.client.send(commands.FadeToCue(self.fade))
            self.client.pause(False)  # a fade is counted in steps
        else:
            place = self._show.place
            self._scene = None if place is None else self._show.scenes[place].state
            self._timers_ran = self._show.status.running
            self.client.send(commands.StartCue())

    def drop_cue(self) -> None:
        """Give up the look that was being prepared, and go back to the audience's."""
        self.client.call(Engine.drop_cue, blocking=True)
        self._show.stand_at(self._scene)
        self._show.run(self._timers_ran)
        self.notices.toast("The cue is dropped")
