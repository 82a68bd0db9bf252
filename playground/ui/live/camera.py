"""Turns the camera, or the capture of the screen, on and off."""

from functools import partial

from playground.engine import commands
from playground.engine.engine import Engine
from playground.errors import InputError
from playground.formats import presets
from playground.live.cameras import CAMERA, SCREEN, Camera, LiveFrame
from playground.live.pictures import CameraStatus, MovingPictures
from playground.timeline.takes import Player
from playground.ui.actions import Action
from playground.ui.feature import Context, Feature
from playground.ui.modes import Mode

_NAMES = {CAMERA: "camera", SCREEN: "screen capture"}


def _turn_on(kind: str, name: str, engine: Engine) -> None:
    if player := engine.observer(Player):
        player.stop()  # as at any other change
    MovingPictures.of(engine).watch(name, Camera(kind))


class Cameras(Feature):
    def __init__(self, context: Context) -> None:
        super().__init__(context)
        self._asked: list[tuple[str, bool]] = []  # the switchings that the engine has yet to hear
        self.client.call(lambda engine: MovingPictures.of(engine).missed, self._tell_missed)

    def _tell_missed(self, why: str) -> None:
        if why:  # the terminal has had it already
            self.notices.offer(why[0].upper() + why[1:])

    def actions(self) -> list[Action]:
        return [
            Action(
                CAMERA, "Camera", partial(self._toggle, CAMERA), "I", "Live",
                on=partial(self._is_on, CAMERA), divides=True,
            ),
            Action(
                SCREEN, "Capture the screen", partial(self._toggle, SCREEN), "Shift+I", "Live",
                on=partial(self._is_on, SCREEN),
            ),
        ]  # fmt: skip

    def status(self) -> str:
        return ", ".join(f"{name} on" for kind, name in _NAMES.items() if self._is_on(kind))

    def _is_on(self, kind: str) -> bool:
        status = self.snapshot.status(CameraStatus)
        return dict(self._asked).get(kind, status is not None and kind in status.on)

    def _toggle(self, kind: str) -> None:
        if self._is_on(kind):
            self._turn_off(kind)
        elif not self.preset.picture_input and Mode.ANALYSER in self.modes:  # which shows only its source
            opening = partial(self.context.switcher.open, sent=partial(self._turn_on, kind))
            self.workers.loader.run(partial(presets.find, presets.DEFAULT), opening)
        else:
            self._turn_on(kind)

    def _turn_on(self, kind: str) -> None:
        if not (name := self.preset.picture_input):
            raise InputError(
                f"{self.preset.name} has no picture input for the {kind} to feed; the six modes do"
            )
        self._asked.append((kind, True))
        self.client.call(partial(_turn_on, kind, name), self._heard)
        waits = ", for when the loop runs" if self.client.paused else ""
        self.notices.toast(f"Starting the {_NAMES[kind]}{waits}. {self.key(kind)} stops it")

    def _turn_off(self, kind: str) -> None:
        self._asked.append((kind, False))
        self.client.call(lambda engine: MovingPictures.of(engine).turn_off(kind), self._heard)
        given = self.settings.inputs
        fed = [name for name, each in given.items() if isinstance(each, LiveFrame) and each.kind == kind]
        for name in fed or filter(None, [self.preset.picture_input]):  # its first picture may be on its way
            self.client.send(commands.SetInput(name, None))
        self.notices.toast(f"The {_NAMES[kind]} is off")

    def _heard(self, _: object) -> None:
        del self._asked[0]

    def close(self) -> None:
        self.client.call(lambda engine: MovingPictures.of(engine).turn_off())
