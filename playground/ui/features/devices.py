"""Switches the sound on and off, chooses where it comes from, and takes a tapped tempo."""

import sys
import time
from functools import partial
from pathlib import Path
from typing import Any

import dearpygui.dearpygui as dpg

from playground.engine import commands
from playground.engine.engine import Engine
from playground.errors import InputError
from playground.export.film import VideoStatus
from playground.formats import presets
from playground.live import sound_devices
from playground.live.cameras import CAMERA, SCREEN, Camera, LiveFrame
from playground.live.controllers import Tempo, TempoStatus
from playground.live.listening import BANDS, LEVELS
from playground.live.pictures import CameraStatus, MovingPictures
from playground.live.sound import WHICH, DeviceSource, FileSource, Sound, SoundStatus
from playground.live.sound_devices import MICROPHONE, SYSTEM
from playground.live.speaker import Speaker
from playground.timeline.takes import Player, PlayerStatus
from playground.ui import theme
from playground.ui.feature import Feature, WindowContext
from playground.ui.geometry import Rect
from playground.ui.theme import Color
from playground.workspace.actions import Action
from playground.workspace.modes import Mode

_TITLES = {SYSTEM: "this computer", MICROPHONE: "the microphone"}
_A_FILE = "a file…"
_PADDING, _PITCH, _BAR = 12, 4, 3
_HEADER, _SPECTRUM, _LEVELS = 24, 40, 30
_FALL = 2.5  # of its full height that a bar drops in a second, so that the eye can follow it
_BEATS_A_BAR = 4
_NAMES = {CAMERA: "camera", SCREEN: "screen capture"}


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
    def __init__(self, context: WindowContext) -> None:
        super().__init__(context)
        self._deck, self._sound = _Deck(), SoundStatus("", opened=False)
        self._devices: list[str] = []
        self._listing: sound_devices.DeviceListing | None = None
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
        self._listing = sound_devices.DeviceListing(self._devices)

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


class SoundMeter(Feature):
    def __init__(self, context: WindowContext) -> None:
        super().__init__(context)
        self._heights = [0.0] * BANDS

    def _title(self) -> str:
        """Nothing while there is no sound."""
        snapshot = self.snapshot
        if snapshot.status(PlayerStatus):
            return "the take" if snapshot.settings.signals.get(WHICH) else ""
        sound = snapshot.status(SoundStatus)
        return title(sound) if sound and sound.opened else ""

    def tick(self, seconds: float) -> None:
        if self._title():
            bands = self.snapshot.settings.spectrum or bytes(BANDS)
            self._heights = [
                max(band / 255, height - _FALL * seconds)
                for band, height in zip(bands, self._heights, strict=False)
            ]

    def draw(self) -> None:
        if not (self._title() and self.modes.panels and self.stage.placed):
            return
        px, pane = self.ui.px, self.stage.placed[0].box
        padding, width = px(_PADDING), BANDS * px(_PITCH) - px(_PITCH - _BAR)
        size = width + 2 * padding, px(_HEADER + _SPECTRUM + _LEVELS) + 2 * padding - px(4)
        corner = max(0, pane.end[0] - px(8) - size[0]), pane.end[1] - px(8) - size[1]
        card = self.stage.card(Rect(*corner, *size).rounded())
        _fill(card, (*theme.STAGE, 238), px(6))
        left, top = card.left + padding, card.top + padding - px(3)
        self._header(Rect(left, top, width, px(_HEADER)))
        self._spectrum(Rect(left, top + px(_HEADER), width, px(_SPECTRUM)))
        self._levels(Rect(left, top + px(_HEADER + _SPECTRUM + 8), width, px(_LEVELS - 8)))

    def _signal(self, name: str) -> float:
        return self.snapshot.settings.signals.get(name, 0.0)

    def _header(self, box: Rect) -> None:
        """The lamp is `beat`. The four dots count `beats`, once there is a tempo."""
        px, middle, right = self.ui.px, box.top + self.ui.px(8), box.end[0]
        lamp = _mixed(theme.FILLED, theme.ACCENT, self._signal("beat"))
        dpg.draw_circle((box.left + px(5), middle), px(5), color=theme.CLEAR, fill=lamp)
        if tempo := self._signal("tempo"):
            for number in reversed(range(_BEATS_A_BAR)):
                lit = number == int(self._signal("beats")) % _BEATS_A_BAR
                fill = theme.ACCENT if lit else theme.FILLED
                dpg.draw_circle((right - px(2), middle), px(2.5), color=theme.CLEAR, fill=fill)
                right -= px(8)
            given = self.snapshot.status(TempoStatus)
            words = f"{tempo:.0f} {given.source if given else 'bpm'}"
            right -= self.ui.width_of(words) + px(4)
            self._text(words, right, box.top, theme.TEXT)
        sound = self.snapshot.status(SoundStatus)
        place = (
            "" if not sound or sound.seconds is None else "  {}:{:02}".format(*divmod(int(sound.seconds), 60))
        )
        room = right - box.left - px(28) - self.ui.width_of(place)
        self._text(self.ui.fitted(self._title(), room) + place, box.left + px(17), box.top, theme.DIM)

    def _spectrum(self, box: Rect) -> None:
        pitch, bar, floor = self.ui.px(_PITCH), self.ui.px(_BAR), box.end[1]
        for band, height in enumerate(self._heights):
            left, top = box.left + band * pitch, floor - max(1, round(height * box.height))
            color = _mixed(theme.FILLED, theme.ACCENT, 1.4 * height)
            dpg.draw_rectangle((left, top), (left + bar, floor), color=theme.CLEAR, fill=color)

    def _levels(self, box: Rect) -> None:
        px = self.ui.px
        width = (box.width - px(8) * (len(LEVELS) - 1)) / len(LEVELS)
        for index, name in enumerate(LEVELS):
            track = Rect(box.left + index * (width + px(8)), box.top, width, px(3)).rounded()
            _fill(track, theme.HOVERED)
            _fill(track._replace(width=min(max(self._signal(name), 0), 1) * track.width), theme.TEXT)
            self._text(name, track.left, track.top + px(6), theme.FAINT)

    def _text(self, words: str, left: float, top: float, color: Color) -> None:
        dpg.draw_text((round(left), round(top)), words, color=color, size=self.ui.px(theme.TEXT_SIZE))


def _fill(box: Rect, color: Color, rounding: float = 0) -> None:
    dpg.draw_rectangle(box.start, box.end, color=theme.CLEAR, fill=color, rounding=rounding)


def _mixed(first: Color, second: Color, share: float) -> Color:
    share = min(max(share, 0), 1)
    return tuple(round(one + share * (other - one)) for one, other in zip(first, second, strict=True))


def _turn_on(kind: str, name: str, engine: Engine) -> None:
    if player := engine.observer(Player):
        player.stop()  # as at any other change
    MovingPictures.of(engine).watch(name, Camera(kind))


class Cameras(Feature):
    def __init__(self, context: WindowContext) -> None:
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
