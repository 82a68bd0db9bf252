"""Microphones, loudspeakers and what the computer is playing, each looked after by a thread of its own."""

import atexit
import os
import sys
import threading
import time
from collections import deque
from collections.abc import Callable, Generator, Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import Any

import numpy as np

from playground.errors import InputError, PlaygroundError, suggestion
from playground.media.sounds import RATE, quantised, silence

SYSTEM, MICROPHONE = "system", "mic"
_MONITOR = b"@DEFAULT_MONITOR@"
_CAPTURE_MS, _PLAYBACK_MS, _SILENCE_MS = 5, 15, 100  # the length of a packet
_BACKLOG = 2000  # packets that wait to be collected; older ones are dropped
_STALLED, _SLOW_TO_OPEN, _SLOW_TO_CLOSE = 2.0, 10.0, 0.5  # seconds


class SoundError(PlaygroundError):
    """The sound system is missing, or a device has failed."""


class _SoundThread:
    """A thread that talks to the sound system. Making one returns at once, and its maker closes it.

    It is not a `Worker`, because a frozen sound server would then keep the program from ending.
    """

    def __init__(self) -> None:
        self._stopping = threading.Event()
        self._thread = threading.Thread(target=self._serve, name="playground-sound", daemon=True)
        atexit.register(self.close)  # a packet must not call into an interpreter that is shutting down
        self._thread.start()

    def stop(self) -> None:
        """Tell the thread to end, without waiting. Any thread may call it, as may a finalizer."""
        self._stopping.set()

    def close(self) -> None:
        """End the thread. One that the sound system holds up is left to end when it can."""
        self.stop()
        self._thread.join(_SLOW_TO_CLOSE)

    def _serve(self) -> None:
        try:
            self._run()
        finally:
            atexit.unregister(self.close)

    def _run(self) -> None:
        raise NotImplementedError


class DeviceListing(_SoundThread):
    """Fills `names` with the capture devices in the background. With no sound system, it stays empty."""

    def __init__(self, names: list[str]) -> None:
        self._names = names
        super().__init__()

    def _run(self) -> None:
        with suppress(SoundError):
            self._names[:] = [each["name"] for each in _sources(_system())]


class _Stream(_SoundThread):
    """A device that is open, and passes packets of sound."""

    def __init__(self, label: str) -> None:
        self.label = label
        self.error: PlaygroundError | None = None  # what ended it
        self._made, self._last = time.perf_counter(), 0.0  # when the latest packet passed
        super().__init__()

    @property
    def opened(self) -> bool:
        return bool(self._last)

    @property
    def stalled(self) -> bool:
        since, patience = (self._last, _STALLED) if self._last else (self._made, _SLOW_TO_OPEN)
        return time.perf_counter() - since > patience

    def _open(self, miniaudio: Any, system: Any, closing: ExitStack) -> Any:
        """Open the device, without starting it. Whatever else it needs is left to `closing`."""
        raise NotImplementedError

    def _packets(self) -> Generator[Any, Any, None]:
        raise NotImplementedError

    def _run(self) -> None:
        try:
            system = _system()
            with _library(f"{self.label} cannot be opened") as miniaudio, ExitStack() as closing:
                device = closing.enter_context(self._open(miniaudio, system, closing))
                _start(device, self._packets())
                while not self._stopping.wait(0.1):
                    if not device.running:
                        raise SoundError(f"{self.label} has gone")
        except PlaygroundError as error:
            self.error = error


class Capture(_Stream):
    """Records from `source`, which is `system`, `mic`, or a device's name or a part of it."""

    def __init__(self, source: str) -> None:
        self.source = source.casefold() if source.casefold() in (SYSTEM, MICROPHONE) else source
        self.not_numbers = False  # whether any sample has been NaN or infinite
        self._waiting: deque[np.ndarray] = deque(maxlen=_BACKLOG)
        labels = {SYSTEM: "the computer's sound", MICROPHONE: "the microphone"}
        super().__init__(labels.get(self.source, f"the sound device {source!r}"))

    def collect(self) -> np.ndarray:
        """Take all the samples that have come since the last call."""
        if not (packets := [self._waiting.popleft() for _ in range(len(self._waiting))]):
            return silence(0)
        samples = np.concatenate(packets).reshape(-1, 2)
        self.not_numbers |= not np.isfinite(samples).all()
        return quantised(samples)

    def _packets(self) -> Generator[None, Any, None]:
        while True:
            self._waiting.append(np.frombuffer((yield), np.float32))
            self._last = time.perf_counter()

    def _open(self, miniaudio: Any, system: Any, closing: ExitStack) -> Any:
        kind, identity = miniaudio.CaptureDevice, None
        if self.source == SYSTEM and system.backend == "WASAPI":
            # Windows sends no packets while nothing plays, so play silence for as long as this listens.
            _start(closing.enter_context(_loudspeaker(miniaudio, _SILENCE_MS)), _silent_packets())
            kind = _loopback(miniaudio)
        elif self.source == SYSTEM and system.backend == "PulseAudio":
            identity = miniaudio.ffi.new("ma_device_id *")  # which there is a name
            miniaudio.ffi.memmove(identity, _MONITOR, len(_MONITOR))
        elif self.source == SYSTEM:
            raise SoundError(
                f"{system.backend} cannot listen to what the computer is playing; "
                "send that to a loopback device, such as BlackHole on macOS, and name the device"
            )
        elif self.source != MICROPHONE:
            identity = _find(self.source, _sources(system))
        return kind(miniaudio.SampleFormat.FLOAT32, 2, RATE, _CAPTURE_MS, identity, **_options(miniaudio))


class OutputStream(_Stream):
    """Plays through the default device what `pull` gives when it is asked for so many samples."""

    def __init__(self, pull: Callable[[int], np.ndarray]) -> None:
        self._pull = pull
        super().__init__("the loudspeaker")

    def _packets(self) -> Generator[bytes, int, None]:
        count = yield b""
        while True:
            self._last = time.perf_counter()
            count = yield self._pull(count).tobytes()

    def _open(self, miniaudio: Any, system: Any, closing: ExitStack) -> Any:
        return _loudspeaker(miniaudio, _PLAYBACK_MS)


def _loudspeaker(miniaudio: Any, packet_ms: int) -> Any:
    return miniaudio.PlaybackDevice(
        miniaudio.SampleFormat.SIGNED16, 2, RATE, packet_ms, **_options(miniaudio)
    )


def _silent_packets() -> Generator[bytes, int, None]:
    count = yield b""
    while True:
        count = yield silence(count).tobytes()


def _start(device: Any, packets: Generator[Any, Any, None]) -> None:
    next(packets)
    device.start(packets)


@contextmanager
def _library(failure: str) -> Iterator[Any]:
    try:
        import miniaudio  # only now, as most runs have no sound
    except ImportError as error:
        raise SoundError(f"sound devices need the miniaudio package: {error}") from None
    try:
        yield miniaudio
    except miniaudio.MiniaudioError:
        raise SoundError(failure) from None


def _options(miniaudio: Any) -> dict[str, Any]:
    """Which sound systems miniaudio may use. It would take a dummy, and ALSA with no card prints errors."""
    known = miniaudio.Backend
    alsa = [known.ALSA] if Path("/dev/snd").exists() and "PULSE_SERVER" not in os.environ else []
    backends = {"win32": [known.WASAPI], "darwin": [known.COREAUDIO]}.get(sys.platform)
    return {"backends": backends or [known.PULSEAUDIO, *alsa], "app_name": "Tensor Playground"}


def _system() -> Any:
    needed = " (PulseAudio, or PipeWire with pipewire-pulse)" * (sys.platform == "linux")
    with _library(f"no sound server is running{needed}") as miniaudio:
        return miniaudio.Devices(_options(miniaudio)["backends"])


def _sources(system: Any) -> list[dict[str, Any]]:
    """The capture devices, each with a `name` and an `id`, and on PulseAudio `pactl`'s name as `alias`."""
    with _library("the sound devices cannot be listed") as miniaudio:
        found = system.get_captures()
        for each in found if system.backend == "PulseAudio" else ():
            each["alias"] = bytes(miniaudio.ffi.buffer(each["id"])).split(b"\0")[0].decode(errors="replace")
        return found


def _find(wanted: str, sources: list[dict[str, Any]]) -> Any:
    word = wanted.strip().casefold()
    known = [(each, (each["name"].casefold(), each.get("alias", "").casefold())) for each in sources]
    exact = [each for each, spellings in known if word in spellings]
    partial = [each for each, spellings in known if any(word in spelling for spelling in spellings)]
    if exact or len(partial) == 1:
        return (exact or partial)[0]["id"]
    if partial:
        raise InputError(f"{wanted!r} could be any of: {', '.join(each['name'] for each in partial)}")
    choices = [SYSTEM, MICROPHONE, *(each["name"] for each in sources)]
    listing = suggestion(wanted, choices) or f"; there are: {', '.join(choices)}"
    raise InputError(f"no sound file or device is called {wanted!r}{listing}")


def _loopback(miniaudio: Any) -> type:
    """A class of device that records Windows' output, which miniaudio's wrapper lacks."""

    def make_context(device: Any, *options: Any) -> Any:  # its last call before it opens the device
        device._devconfig.deviceType = miniaudio.lib.ma_device_type_loopback
        return miniaudio.CaptureDevice._make_context(device, *options)

    return type("LoopbackDevice", (miniaudio.CaptureDevice,), {"_make_context": make_context})
