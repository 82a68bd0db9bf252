"""The controls of sound and cameras, and a meter of the sound that the loop is given."""

from functools import partial

from playground.live.cameras import CAMERA, SCREEN
from playground.live.controllers import TempoStatus
from playground.live.listening import BANDS, LEVELS
from playground.live.sound import WHICH
from playground.live.sound_devices import MICROPHONE, SYSTEM
from playground.timeline.takes import PlayerStatus
from playground.ui import theme
from playground.ui.feature import Feature, WindowContext
from playground.ui.geometry import Rect
from playground.ui.widgets import disc, fill
from playground.workspace.actions import Action
from playground.workspace.devices import CAMERA_TITLES, SOUND_TITLES

_A_FILE = "a file…"
_PADDING, _PITCH, _BAR, _HEIGHT = 12, 4, 3, 38
_HEADER, _LEVELS = 240, 200  # their widths
_FALL = 2.5  # of its full height that a bar drops in a second, so that the eye can follow it
_BEATS_A_BAR = 4


class SoundControls(Feature):
    def actions(self) -> list[Action]:
        deck = self.workspace.sound
        system, microphone = (partial(deck.listen, device) for device in (SYSTEM, MICROPHONE))
        return [
            Action("sound", "Sound", deck.toggle, "J", "Live", on=deck.is_on, divides=True),
            Action(
                "sound.system", "Listen to this computer", system, menu="Live",
                on=lambda: deck.status.name == SYSTEM,
            ),
            Action(
                "sound.mic", "Listen to the microphone", microphone, "Shift+J", "Live",
                on=lambda: deck.status.name == MICROPHONE,
            ),
            Action("sound.file", "Play a sound file…", self._open, menu="Live", on=deck.is_file),
            Action("sound.restart", "Play it from the start", deck.restart, "", "Live", enabled=deck.is_file),
            Action("tap", "Tap the tempo", deck.tap, "Shift+T", "Live"),
            Action(
                "tap.forget", "Forget the tapped tempo", deck.forget_tempo, "", "Live", enabled=deck.is_tapped
            ),
        ]  # fmt: skip

    def _open(self) -> None:
        self.workspace.actions["open"].run()

    def foot(self) -> None:
        self.ui.made_when(self.workspace.sound.is_on, self._section)

    def _section(self) -> None:
        deck = self.workspace.sound
        self.ui.choice(
            "sound from", lambda: [*SOUND_TITLES.values(), *deck.devices, _A_FILE], lambda: deck.title,
            self._choose, name="sound source", hint=self.workspace.actions.hint("Sound on or off", "sound"),
        )  # fmt: skip

    def _choose(self, option: str) -> None:
        if option == _A_FILE:
            self._open()
        else:
            names = {title: name for name, title in SOUND_TITLES.items()}
            self.workspace.sound.listen(names.get(option, option))


class SoundMeter(Feature):
    def __init__(self, context: WindowContext) -> None:
        super().__init__(context)
        self._heights = [0.0] * BANDS

    def _title(self) -> str:
        """The sound's name, or nothing while there is none."""
        snapshot = self.snapshot
        if snapshot.status(PlayerStatus):
            return "the take" if snapshot.settings.signals.get(WHICH) else ""
        return self.workspace.sound.title if self.workspace.sound.status.opened else ""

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
        px, band = self.ui.px, self.stage.band(self.ui.px(_HEIGHT))
        header, levels, spectrum, padding = px(_HEADER), px(_LEVELS), BANDS * px(_PITCH), px(_PADDING)
        has_spectrum = band.width >= header + levels + spectrum + 6 * padding
        header = int(min(header, band.width - levels - 4 * padding))
        width = header + levels + 4 * padding + has_spectrum * (spectrum + 2 * padding)
        card = band.centred(width, band.height).rounded()
        fill(card, theme.PANEL, px(6))
        self._header(Rect(card.left + padding, card.top + px(11), header, px(16)))
        if has_spectrum:
            self._spectrum(Rect(card.left + header + 3 * padding, card.top + px(5), spectrum, px(28)))
        self._levels(Rect(card.end[0] - padding - levels, card.top + px(8), levels, px(22)))

    def _signal(self, name: str) -> float:
        return self.snapshot.settings.signals.get(name, 0.0)

    def _header(self, box: Rect) -> None:
        """Draw the title, a lamp for `beat`, and four dots that count `beats` once there is a tempo."""
        px, middle, right = self.ui.px, box.top + self.ui.px(8), box.end[0]
        lamp = theme.mixed(theme.FILLED, theme.ACCENT, self._signal("beat"))
        disc((box.left + px(5), middle), px(5), lamp)
        if tempo := self._signal("tempo"):
            for number in reversed(range(_BEATS_A_BAR)):
                lit = number == int(self._signal("beats")) % _BEATS_A_BAR
                disc((right - px(2), middle), px(2.5), theme.ACCENT if lit else theme.FILLED)
                right -= px(8)
            given = self.snapshot.status(TempoStatus)
            words = f"{tempo:.0f} {given.source if given else 'bpm'}"
            right -= self.ui.width_of(words) + px(4)
            self.ui.write(words, (right, box.top), theme.TEXT)
        seconds = self.workspace.sound.status.seconds
        place = "" if seconds is None else "  {}:{:02}".format(*divmod(int(seconds), 60))
        room = right - box.left - px(28) - self.ui.width_of(place)
        if room > px(16):
            title = self.ui.fitted(self._title(), room) + place
            self.ui.write(title, (box.left + px(17), box.top), theme.DIM)

    def _spectrum(self, box: Rect) -> None:
        pitch, bar, floor = self.ui.px(_PITCH), self.ui.px(_BAR), box.end[1]
        for band, height in enumerate(self._heights):
            length = max(1, round(height * box.height))
            color = theme.mixed(theme.FILLED, theme.ACCENT, 1.4 * height)
            fill(Rect(box.left + band * pitch, floor - length, bar, length), color)

    def _levels(self, box: Rect) -> None:
        px = self.ui.px
        width = (box.width - px(8) * (len(LEVELS) - 1)) / len(LEVELS)
        for index, name in enumerate(LEVELS):
            track = Rect(box.left + index * (width + px(8)), box.top, width, px(3)).rounded()
            fill(track, theme.HOVERED)
            fill(track._replace(width=min(max(self._signal(name), 0), 1) * track.width), theme.TEXT)
            self.ui.write(name, (track.left, track.top + px(6)), theme.FAINT)


class CameraControls(Feature):
    def actions(self) -> list[Action]:
        cameras = self.workspace.cameras
        return [
            Action(
                CAMERA, "Camera", partial(cameras.toggle, CAMERA), "I", "Live",
                on=partial(cameras.is_on, CAMERA), divides=True,
            ),
            Action(
                SCREEN, "Capture the screen", partial(cameras.toggle, SCREEN), "Shift+I", "Live",
                on=partial(cameras.is_on, SCREEN),
            ),
        ]  # fmt: skip

    def status(self) -> str:
        cameras = self.workspace.cameras
        return ", ".join(f"{name} on" for kind, name in CAMERA_TITLES.items() if cameras.is_on(kind))
