"""Switching sound, the camera and the capture of the screen on and off."""

import sys
import time
from functools import partial
from pathlib import Path
from typing import Any

from playground.engine import commands
from playground.engine.engine import Engine
from playground.errors import InputError
from playground.export.film import VideoStatus
from playground.formats import presets
from playground.live import sound_devices
from playground.live.cameras import CAMERA, SCREEN, Camera, LiveFrame
from playground.live.controllers import Tempo, TempoStatus
from playground.live.pictures import CameraStatus, MovingPictures
from playground.live.sound import DeviceSource, FileSource, Sound, SoundStatus
from playground.live.sound_devices import MICROPHONE, SYSTEM
from playground.live.speaker import Speaker
from playground.timeline.takes import Player
from playground.workspace.modes import Mode
from playground.workspace.part import ModelPart, Services
from playground.workspace.switcher import PresetSwitcher

SOUND_TITLES = {SYSTEM: "this computer", MICROPHONE: "the microphone"}
CAMERA_TITLES = {CAMERA: "camera", SCREEN: "screen capture"}
_SILENT = SoundStatus("", opened=False)


class SoundDeck(ModelPart):
    """Chooses where the sound comes from, and takes a tapped tempo."""

    def __init__(self, services: Services, engine: Engine) -> None:
        super().__init__(services)
        Speaker(engine)
        self.status = _SILENT
        self.devices: list[str] = []
        self._recalled = 0.0  # the place in a set list's song when the last window crashed
        self._listing: sound_devices.DeviceListing | None = None
        # The source before the sound was switched off. Only the engine's thread uses it.
        self._last: FileSource | str = MICROPHONE if sys.platform == "darwin" else SYSTEM

    @property
    def title(self) -> str:
        name, file = self.status.name, self.status.file
        return file.title if file else SOUND_TITLES.get(name, name)

    def is_on(self) -> bool:
        return bool(self.status.name)

    def is_file(self) -> bool:
        return self.status.seconds is not None

    def is_tapped(self) -> bool:
        tempo = self.snapshot.status(TempoStatus)
        return tempo is not None and tempo.source == "tapped"

    def listen(self, device: str) -> None:
        self.client.call(lambda engine: Sound.of(engine).play(DeviceSource(device, paces=False)))

    def play(self, source: FileSource, seconds: float = 0) -> None:
        self.client.call(lambda engine: Sound.of(engine).begin(source, seconds))

    def restart(self) -> None:
        self.client.call(lambda engine: Sound.of(engine).restart())

    def toggle(self) -> None:
        self.client.call(lambda engine: self._toggle(Sound.of(engine)))

    def _toggle(self, sound: Sound) -> None:
        if source := sound.source:
            self._last = source if isinstance(source, FileSource) else source.name
            sound.play(None)
        elif isinstance(self._last, str):
            sound.play(DeviceSource(self._last, paces=False))
        else:
            sound.play(self._last)
            if self._last.over:
                sound.restart()

    def forget_tempo(self) -> None:
        self.client.call(lambda engine: Tempo.of(engine).release())

    def tap(self) -> None:
        now = time.perf_counter()

        def tap(engine: Engine) -> TempoStatus | None:
            (tempo := Tempo.of(engine)).tap(now)
            return tempo.status()

        self.client.call(tap, self._tapped)

    def _tapped(self, status: TempoStatus | None) -> None:
        self.notices.toast(f"{status.tempo:.0f} beats a minute" if status else "Keep tapping, on the beat")

    def tick(self, seconds: float) -> None:
        before, self.status = self.status, self.snapshot.status(SoundStatus) or _SILENT
        if self.status.opened and (before.name, before.opened) != (self.status.name, True):
            self._began()
        elif self.status.over and not before.over:
            self.notices.announce(f"{self.title} has ended")
        elif before.opened and not self.is_on():
            self.notices.log("Sound off")

    def _began(self) -> None:
        message = f"{'Playing' if self.is_file() else 'Listening to'} {self.title}"
        if (video := self.snapshot.status(VideoStatus)) and not video.has_sound:
            message += "\nThe video began without sound, and stays silent"
        self.notices.announce(message)
        place, self._recalled = self._recalled, 0
        if place and (file := self.status.file) and not isinstance(file.origin, Path):
            self.play(file, place)
        self.close()
        self._listing = sound_devices.DeviceListing(self.devices)

    def note(self) -> list[Any] | None:
        """The source, and the place in a file. A set list's song has no name, and comes back with its set."""
        place, file = self.status.seconds, self.status.file
        name = None if file and not isinstance(file.origin, Path) else self.status.name
        return [name, place and int(place)] if self.is_on() else None

    def recall(self, note: list[Any]) -> None:
        name, seconds = note

        if seconds is None:
            self.listen(name)
        elif name is None:
            self._recalled = seconds
        else:
            self.jobs.loader.run(partial(FileSource, Path(name)), partial(self.play, seconds=seconds))

    def close(self) -> None:
        if self._listing:
            self._listing.close()


class Cameras(ModelPart):
    def __init__(self, services: Services, engine: Engine, switcher: PresetSwitcher) -> None:
        super().__init__(services)
        self._switcher, self._missed = switcher, MovingPictures.of(engine).missed
        self._asked: list[tuple[str, bool]] = []  # the switchings that the engine has yet to hear

    def start(self) -> None:
        if why := self._missed:  # the terminal has had it already
            self.notices.offer(why[0].upper() + why[1:])

    def is_on(self, kind: str) -> bool:
        status = self.snapshot.status(CameraStatus)
        return dict(self._asked).get(kind, status is not None and kind in status.on)

    def toggle(self, kind: str) -> None:
        if self.is_on(kind):
            self._turn_off(kind)
        elif not self.preset.picture_input and Mode.ANALYSER in self.modes:  # which shows only its source
            opening = partial(self._switcher.open, sent=partial(self._turn_on, kind))
            self.jobs.loader.run(partial(presets.find, presets.DEFAULT), opening)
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
        self.notices.toast(f"Starting the {CAMERA_TITLES[kind]}{waits}. {self.key(kind)} stops it")

    def _turn_off(self, kind: str) -> None:
        self._asked.append((kind, False))
        self.client.call(lambda engine: MovingPictures.of(engine).turn_off(kind), self._heard)
        given = self.settings.inputs
        fed = [name for name, each in given.items() if isinstance(each, LiveFrame) and each.kind == kind]
        for name in fed or filter(None, [self.preset.picture_input]):  # its first picture may be on its way
            self.client.send(commands.SetInput(name, None))
        self.notices.toast(f"The {CAMERA_TITLES[kind]} is off")

    def note(self) -> list[Any]:
        status = self.snapshot.status(CameraStatus)
        return [dict(status.sources if status else {})]

    def recall(self, note: list[Any]) -> None:
        def switch(engine: Engine) -> None:
            (pictures := MovingPictures.of(engine)).turn_off()  # the command line's may have been turned off
            for name, source in note[0].items():
                pictures.watch(name, Camera(source))

        self.client.call(switch)

    def _heard(self, _: object) -> None:
        del self._asked[0]


def _turn_on(kind: str, name: str, engine: Engine) -> None:
    if player := engine.observer(Player):
        player.stop()  # as at any other change
    MovingPictures.of(engine).watch(name, Camera(kind))
