"""Listens to a MIDI input: its controls, notes, programs and clock."""

import atexit
import ctypes
import math
import os
import sys
import time
from collections.abc import Callable
from contextlib import suppress
from functools import cache
from itertools import islice, takewhile
from typing import Any, NamedTuple

from playground.errors import suggestion
from playground.live.controllers import MOST_AT_ONCE, SCENES, Complaints, ControllerError

# The first sixteen pads of most controllers, and the white keys from middle C.
DEFAULT_NOTES = {
    **dict(enumerate(SCENES[:16], 36)),
    60: "previous_scene", 62: "next_scene", 64: "blackout", 65: "tap", 67: "mutate", 69: "next_colors",
    71: "reset",
}  # fmt: skip

_PITCHES = ("C", "C#", "D", "D#", "E", "F", "F#", "G", "G#", "A", "A#", "B")
_CLIENT = "Tensor Playground"
_WAITING = 1 << 16  # messages; past this they are dropped
_ALSA_SEQUENCER = "/dev/snd/seq"
_DRIFT = 1e-3  # how much slower than ours the driver's clock may be
_NO_START_SERVER, _IS_OUTPUT = 1, 2


class Port(NamedTuple):
    api: Any
    name: str


def note_name(note: int) -> str:
    return f"{_PITCHES[note % 12]}{note // 12 - 1}"


def _library() -> Any:
    jack_library()
    try:
        import supriya_midi
    except ImportError as error:
        raise ControllerError(f"there is no MIDI, as its library does not load ({error})") from None
    return supriya_midi


def _inputs(midi: Any, api: Any) -> list[str] | None:
    """The names of one MIDI system's inputs, or None if it is not running."""
    system = midi.get_api_name(api)
    if system == "jack":
        server = _JackServer.running()
        return server.midi_sources() if server else None
    if system == "dummy" or (system == "alsa" and not os.access(_ALSA_SEQUENCER, os.R_OK)):
        return None
    try:
        return midi.MidiIn(api, _CLIENT).get_ports()
    except (midi.RtMidiError, RuntimeError) as error:
        raise ControllerError(f"the MIDI inputs cannot be listed: {error}") from None


def ports() -> list[Port]:
    """The inputs of every MIDI system that is running. It is an error if none is."""
    midi = _library()
    found = {api: names for api in midi.get_compiled_apis() if (names := _inputs(midi, api)) is not None}
    if not found:
        missing = ": neither ALSA's sequencer nor a JACK server is running" if sys.platform == "linux" else ""
        raise ControllerError(f"there is no MIDI system{missing}")
    return [Port(api, name) for api, names in found.items() for name in names]


def find(name: str) -> Port:
    """Find an input by its name or a part of that, in any letter case."""
    known, wanted = ports(), name.strip().casefold()
    matching = [port for port in known if wanted in port.name.casefold()]
    if not matching:
        names = [port.name for port in known]
        listing = f"; there are: {', '.join(names)}" if names else "; none is connected"
        raise ControllerError(f"there is no MIDI input {name!r}{suggestion(name, names) or listing}")
    return min(matching, key=lambda port: port.name.casefold() != wanted)


class MidiInput:
    """An open MIDI input. It has no thread: call `receive` in each frame."""

    def __init__(self, port: Port, tell: Callable[[str], object]) -> None:
        self.port, self.complaints, midi = port, Complaints("MIDI", tell), _library()
        try:
            self._client = midi.MidiIn(port.api, _CLIENT, _WAITING)
            self._client.ignore_types(timing=False)
            self._client.open_port(self._client.get_ports().index(port.name), "in")
        except (midi.RtMidiError, RuntimeError, ValueError) as error:
            raise ControllerError(f"cannot open the MIDI input {port.name}: {error}") from None
        self._server = _JackServer.running() if midi.get_api_name(port.api) == "jack" else None
        self._elapsed, self._origin = 0.0, math.inf  # on the driver's clock, and where that began on ours

    @property
    def _orphaned(self) -> bool:
        return self._server is not None and self._server.gone

    def is_connected(self) -> bool:
        return not self._orphaned and self.port.name in self._client.get_ports()

    def receive(self) -> list[Any]:
        """The `mido` messages that have come, each with the `time.perf_counter` of its arrival."""
        import mido

        messages = []
        for data, since_last in islice(iter(self._client.get_message, None), MOST_AT_ONCE):
            self._elapsed += since_last
            self._origin += _DRIFT * since_last
            try:
                messages.append(mido.Message.from_bytes(data, self._elapsed))
            except ValueError:
                self.complaints.make("message", "a message that is not MIDI was skipped")
        if messages:
            self._origin = min(self._origin, time.perf_counter() - self._elapsed)
        for message in messages:
            message.time += self._origin
        self.complaints.count(len(messages))
        return messages

    def close(self) -> None:
        if self._orphaned:
            ctypes.pythonapi.Py_IncRef(ctypes.py_object(self._client))  # so that it is never destroyed
        else:
            self._client.close_port()
            self._client.delete()


@cache
def jack_library() -> ctypes.CDLL | None:
    """Load the system's libjack, which talks to its server. Loaded first, it replaces the MIDI library's."""
    with suppress(OSError):
        jack = ctypes.CDLL("libjack.so.0", ctypes.RTLD_GLOBAL)
        jack.jack_client_open.restype = ctypes.c_void_p
        jack.jack_get_ports.restype = ctypes.POINTER(ctypes.c_char_p)
        ignore = ctypes.CDLL(None).strlen  # in C, for the reason that `_JackServer` gives
        jack.jack_set_error_function(ignore)  # a missing server gets one message, which is ours
        jack.jack_set_info_function(ignore)
        return jack
    return None


class _JackServer:
    """Watches the JACK server, since the MIDI library neither notices nor survives its end.

    Once it has `gone`, libjack frees every client of it, so none may be touched again.
    """

    _latest: "_JackServer | None" = None

    def __init__(self, jack: ctypes.CDLL, client: ctypes.c_void_p) -> None:
        self._jack, self._client, self._ended_at = jack, client, ctypes.c_int64(0)
        # The callback is C's `time`, which writes where its argument points. One in Python would wait for the
        # interpreter lock, which the MIDI library holds while it waits for libjack.
        jack.jack_on_shutdown(client, ctypes.CDLL(None).time, ctypes.byref(self._ended_at))
        atexit.register(lambda: self.gone or jack.jack_client_close(client))

    @property
    def gone(self) -> bool:
        return bool(self._ended_at.value)

    def midi_sources(self) -> list[str]:
        """List the MIDI sources through this client. Making another could hold up a frame for seconds."""
        found = self._jack.jack_get_ports(self._client, None, b"midi", ctypes.c_ulong(_IS_OUTPUT))
        names = [name.decode(errors="replace") for name in takewhile(bool, found)] if found else []
        self._jack.jack_free(found)
        return names

    @classmethod
    def running(cls) -> "_JackServer | None":
        if (cls._latest is None or cls._latest.gone) and (jack := jack_library()):
            client = ctypes.c_void_p(jack.jack_client_open(b"playground-watch", _NO_START_SERVER, None))
            cls._latest = cls(jack, client) if client else None
        return cls._latest
