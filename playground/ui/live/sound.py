"""Switches the sound on and off, chooses where it comes from, and takes a tapped tempo."""

import sys
import time
from functools import partial
from pathlib import Path
from typing import Any

from playground.engine.engine import Engine
from playground.export.filming import VideoStatus
from playground.live import sound_devices
from playground.live.sound import Sound, SoundStatus
from playground.live.sound_devices import MICROPHONE, SYSTEM
from playground.live.sound_sources import DeviceSource, FileSource
from playground.live.speaker import Speaker
from playground.live.tempo import Tempo, TempoStatus
from playground.ui.actions import Action
from playground.ui.feature import Context, Feature

_TITLES = {SYSTEM: "this computer", MICROPHONE: "the microphone"}
_A_FILE = "a file…"


def title(status: SoundStatus) -> str:
    return _TITLES.get(status.name, status.name) if status.seconds is None else Path(status.name).stem


class _Deck:
    """Remembers the last source while the sound is off. It is used on the engine's thread."""

    def __init__(self) -> None:
        self._last: FileSource | str = MICROPHONE if sys.platform == "darwin" else SYSTEM

    def connect(self, engine: Engine) -> None:
        Sound.of(engine)
        Speaker(engine)

    def disconnect(self, engine: Engine) -> None:
        Sound.of(engine).play(None)
        if speaker := engine.observer(Speaker):
            speaker.close()

    def listen(self, device: str, engine: Engine) -> None:
        Sound.of(engine).play(DeviceSource(device, paces=False))

    def toggle(self, engine: Engine) -> None:
        sound = Sound.of(engine)
        if source := sound.source:
            self._last = source if isinstance(source, FileSource) else source.name
            sound.play(None)
        elif isinstance(self._last, str):
            self.listen(self._last, engine)
        else:
            sound.play(self._last)
            if self._last.over:
                sound.restart()


class SoundControls(Feature):
    def __init__(self, context: Context) -> None:
        super().__init__(context)
        self._deck, self._sound = _Deck(), SoundStatus("", opened=False)
        self._devices: list[str] = []
        self._listing: sound_devices.Listing | None = None
        self.client.call(self._deck.connect)

    def actions(self) -> list[Action]:
        toggle = partial(self.client.call, self._deck.toggle)
        restart = partial(self.client.call, lambda engine: Sound.of(engine).restart())
        forget = partial(self.client.call, lambda engine: Tempo.of(engine).release())
        return [
            Action("sound", "Sound", toggle, "J", "Live", on=self._is_on, divides=True),
            Action(
                "sound.system", "Listen to this computer", partial(self._listen, SYSTEM), menu="Live",
                on=lambda: self._sound.name == SYSTEM,
            ),
            Action(
                "sound.mic", "Listen to the microphone", partial(self._listen, MICROPHONE), "Shift+J", "Live",
                on=lambda: self._sound.name == MICROPHONE,
            ),
            Action("sound.file", "Play a sound file…", self._open, menu="Live", on=self._is_file),
            Action("sound.restart", "Play it from the start", restart, menu="Live", enabled=self._is_file),
            Action("tap", "Tap the tempo", self._tap, "Shift+T", "Live"),
            Action("tap.forget", "Forget the tapped tempo", forget, menu="Live", enabled=self._is_tapped),
        ]  # fmt: skip

    def note(self) -> list[Any] | None:
        place = self._sound.seconds
        return [self._sound.name, place and int(place)] if self._is_on() else None

    def recall(self, note: list[Any]) -> None:
        name, seconds = note

        def play(source: FileSource) -> None:
            source.go_to(seconds)
            self.client.call(lambda engine: Sound.of(engine).play(source))

        if seconds is None:
            self._listen(name)
        else:
            self.workers.loader.run(partial(FileSource, Path(name)), play)

    def _is_on(self) -> bool:
        return bool(self._sound.name)

    def _is_file(self) -> bool:
        return self._sound.seconds is not None

    def _is_tapped(self) -> bool:
        tempo = self.snapshot.status(TempoStatus)
        return tempo is not None and tempo.source == "tapped"

    def _listen(self, device: str) -> None:
        self.client.call(partial(self._deck.listen, device))

    def _open(self) -> None:
        self.context.actions["open"].run()

    def _tap(self) -> None:
        now = time.perf_counter()

        def tap(engine: Engine) -> TempoStatus | None:
            (tempo := Tempo.of(engine)).tap(now)
            return tempo.status()

        self.client.call(tap, self._tapped)

    def _tapped(self, status: TempoStatus | None) -> None:
        self.notices.toast(f"{status.tempo:.0f} beats a minute" if status else "Keep tapping, on the beat")

    def tick(self, seconds: float) -> None:
        before, self._sound = self._sound, self.snapshot.status(SoundStatus) or SoundStatus("", opened=False)
        if self._sound.opened and (before.name, before.opened) != (self._sound.name, True):
            self._began()
        elif self._sound.over and not before.over:
            self.notices.announce(f"{title(self._sound)} has ended")
        elif before.opened and not self._is_on():
            self.notices.log("Sound off")

    def _began(self) -> None:
        message = f"{'Playing' if self._is_file() else 'Listening to'} {title(self._sound)}"
        if (video := self.snapshot.status(VideoStatus)) and not video.has_sound:
            message += "\nThe video began without sound, and stays silent"
        self.notices.announce(message)
        if self._listing:
            self._listing.close()
        self._listing = sound_devices.Listing(self._devices)

    def panel(self) -> None:
        self.ui.made_when(self._is_on, self._section)

    def _section(self) -> None:
        self.ui.heading("Sound")
        self.ui.choice(
            "from", lambda: [*_TITLES.values(), *self._devices, _A_FILE], lambda: title(self._sound),
            self._choose, name="sound source", hint=self.context.actions.hint("Sound on or off", "sound"),
        )  # fmt: skip

    def _choose(self, option: str) -> None:
        if option == _A_FILE:
            self._open()
        else:
            self._listen({shown: name for name, shown in _TITLES.items()}.get(option, option))

    def close(self) -> None:
        self.client.call(self._deck.disconnect)
        if self._listing:
            self._listing.close()
