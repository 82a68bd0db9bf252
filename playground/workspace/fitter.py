"""Starts and stops the learning of a preset that has a `[fit]`."""

from playground.engine.engine import Engine
from playground.learning.live import LiveFit, LiveFitStatus
from playground.workspace.look_steps import LookRecorder
from playground.workspace.part import ModelPart, Services


class Fitter(ModelPart):
    def __init__(self, services: Services, looks: LookRecorder) -> None:
        super().__init__(services)
        self._looks = looks

    @property
    def status(self) -> LiveFitStatus | None:
        """How the learning is going. None while there is none."""
        return self.snapshot.status(LiveFitStatus)

    def toggle(self) -> None:
        if self.status:
            self.client.call(_finish, blocking=True)
        else:
            self._looks.keep_look("the learning")
            self.client.pause(False)
            self.client.call(lambda engine: engine.observer(LiveFit) or LiveFit(engine), blocking=True)


def _finish(engine: Engine) -> None:
    if fit := engine.observer(LiveFit):
        fit.finish()
