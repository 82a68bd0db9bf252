"""Listens for Open Sound Control messages on a UDP port."""

import logging
import math
import socket
import time
from collections.abc import Callable, Iterator
from contextlib import suppress
from typing import Any, NamedTuple

from playground.errors import InputError
from playground.live.controllers import MOST_AT_ONCE, Complaints, ControllerError

LOCAL, PORT = "127.0.0.1", 9000
_BUNDLE, _DATE_BYTES = b"#bundle\0", 8
_LARGEST_PACKET = 65_535
_WAITING_BYTES = 1 << 20  # past this the system drops packets, which bounds the memory and the lag
_BUDGET = 0.02  # seconds of one frame


class Address(NamedTuple):
    host: str
    port: int

    def __str__(self) -> str:
        return f"[{self.host}]:{self.port}" if ":" in self.host else f"{self.host}:{self.port}"


class Message(NamedTuple):
    address: str
    values: list[Any]  # a value of OSC's colour type is given as "#rrggbb"


class ColourScale:
    """Brings the colours that are sent to one parameter into 0..1, from that or from 0..255.

    A number of 2 or more shows that the sender counts to 255. Its whole numbers are read so from then on,
    or a fade to black would flash white at (1, 1, 1).
    """

    def __init__(self) -> None:
        self._to_255 = False

    def scaled(self, given: Any) -> Any:
        """Red, green and blue, without any alpha. Anything else is left for the parameter to judge."""
        is_list = isinstance(given, list) and len(given) in (3, 4)
        if not (is_list and all(isinstance(part, int | float) and math.isfinite(part) for part in given)):
            return given
        parts = given[:3]
        self._to_255 = max(parts) >= 2 or (self._to_255 and all(part % 1 == 0 for part in parts))
        return [part / 255 for part in parts] if self._to_255 else parts


def parse_address(text: str) -> Address:
    host, _, port = (part.strip() for part in text.rpartition(":"))
    if not (port.isascii() and port.isdigit() and len(port) <= 5 and int(port) <= 65_535):
        raise InputError(f"an OSC address is PORT or HOST:PORT, such as {PORT}, not {text!r}")
    return Address(host.strip("[]") or LOCAL, int(port))


def _unbundled(packet: bytes) -> Iterator[bytes]:
    """Split a packet into messages. python-osc's reader never returns from a bundle with a negative size."""
    if packet.startswith(b"/"):
        yield packet
        return
    if not packet.startswith(_BUNDLE):
        raise ValueError("neither a message nor a bundle")
    end = len(_BUNDLE) + _DATE_BYTES
    while end < len(packet):
        start, end = end + 4, end + 4 + int.from_bytes(packet[end : end + 4])
        if end > len(packet):
            raise ValueError("a bundle is cut short")
        yield from _unbundled(packet[start:end])


def _message(data: bytes) -> Message:
    from pythonosc.osc_message import OscMessage
    from pythonosc.parsing.osc_types import get_string

    read = OscMessage(data)
    if data.startswith(b",r\0", get_string(data, 0)[1]):  # python-osc gives RGBA as a plain integer
        return Message(read.address, [f"#{read.params[0] >> 8:06x}"])
    return Message(read.address, read.params)


def _is_ours(record: logging.LogRecord) -> bool:
    """Filter out python-osc's log, which has a line for every value of a type that it does not know."""
    return "pythonosc" not in record.pathname


class OscInput:
    """Receives OSC on a UDP port, or any free one for 0. It has no thread: call `receive` in each frame."""

    def __init__(self, address: Address, tell: Callable[[str], object]) -> None:
        self.complaints = Complaints("OSC", tell)
        self._socket = socket.socket(
            socket.AF_INET6 if ":" in address.host else socket.AF_INET, socket.SOCK_DGRAM
        )
        try:
            self._socket.bind(address)
        except (OSError, TypeError) as error:  # a host that cannot be encoded is a TypeError
            self._socket.close()
            reason = getattr(error, "strerror", None) or error
            raise ControllerError(f"cannot listen for OSC on {address}: {reason}") from None
        logging.getLogger().addFilter(_is_ours)
        self._socket.setblocking(False)
        self._socket.setsockopt(socket.SOL_SOCKET, socket.SO_RCVBUF, _WAITING_BYTES)
        self.address = Address(address.host, self._socket.getsockname()[1])

    def receive(self) -> list[Message]:
        """The messages that have come. Those of a bundle are given at once, whatever its date."""
        messages: list[Message] = []
        deadline, packets = time.thread_time() + _BUDGET, 0
        with suppress(BlockingIOError):
            while len(messages) < MOST_AT_ONCE and time.thread_time() < deadline:
                messages += self._parsed(self._socket.recv(_LARGEST_PACKET))
                packets += 1
        self.complaints.count(max(packets, len(messages)))
        return messages

    def _parsed(self, packet: bytes) -> list[Message]:
        try:
            return [_message(each) for each in _unbundled(packet)]
        except Exception:  # bad bytes fail in several ways
            self.complaints.make("packet", "a packet that is not OSC was skipped")
            return []

    def close(self) -> None:
        self._socket.close()
