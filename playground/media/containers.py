"""What sound and video share of FFmpeg's containers: safe opening, writing, and times in joined files."""

from collections.abc import Iterable, Iterator
from typing import TYPE_CHECKING, Any, BinaryIO, NamedTuple

if TYPE_CHECKING:
    import av
    from av.container import InputContainer

LONGEST_GAP = 60  # seconds that a stream may start late or pause; times that say more are taken for a mistake
JOINABLE = ("mpegts", "mpeg")  # formats whose files can be joined end to end, each with times of its own
_JUMPS = (-0.1, 10)  # seconds: a step in time outside these is a join, as FFmpeg's own program judges


def open_input(file: BinaryIO, formats: str, **options: str) -> "InputContainer":
    """Open a file for reading, if it is in one of these of FFmpeg's formats.

    It gets no protocol with which to open anything else: a playlist or a concat list names files and hosts.
    """
    import av  # slow to load, and most runs need none of it

    # Before its release 19, PyAV refuses a tag that is not UTF-8 unless it is told not to.
    tags: dict[str, Any] = {"metadata_errors": "replace"} if int(av.__version__.split(".")[0]) < 19 else {}
    limits = {"format_whitelist": formats, "protocol_whitelist": "none"}
    return av.open(file, "r", container_options=options | limits, **tags)


class OutputFile:
    """Wraps a file that FFmpeg writes, and holds back its first error until `check`.

    FFmpeg loses an error that comes while it closes a file, and PyAV prints a traceback for a second one.
    """

    def __init__(self, file: BinaryIO) -> None:
        self.file, self.tell = file, file.tell
        self.error: OSError | None = None

    def write(self, data: bytes) -> int:
        rest = memoryview(data)
        try:
            while rest and not self.error:
                rest = rest[self.file.write(rest) :]
        except OSError as error:
            self.error = error
        return len(data)

    def seek(self, offset: int, whence: int = 0) -> int:
        try:
            self.file.seek(offset, whence)  # which may flush
        except OSError as error:
            self.error = self.error or error
        return self.tell()

    def check(self) -> None:
        if self.error:
            raise self.error


def start_seconds(container: "InputContainer") -> float:
    """The time in a film's own clock at which its picture or its sound begins, whichever is first."""
    return (container.start_time or 0) / 1e6


class Joined(NamedTuple):
    packet: "av.Packet[Any]"
    shift: int  # ticks that have been added to its times


def is_jump(packet: "av.Packet[Any]", last_dts: int | None) -> bool:
    """Whether a packet's time does not follow from that of the one before."""
    if packet.dts is None or last_dts is None:
        return False
    step = (packet.dts - last_dts) * packet.time_base
    return not _JUMPS[0] <= step <= _JUMPS[1] or (packet.is_keyframe and step < 0)


def joined(packets: Iterable["av.Packet[Any]"], shift: int = 0) -> Iterator[Joined]:
    """Shift the times of one stream's packets, so that each recording follows on from the one before."""
    last_dts, end, length = None, None, 1
    for packet in packets:
        if packet.pts is not None and packet.dts is not None:
            if last_dts is not None and end is not None and is_jump(packet, last_dts):
                shift = max(last_dts + shift + length - packet.dts, end - packet.pts)
            last_dts, length = packet.dts, packet.duration or length
            packet.pts, packet.dts = packet.pts + shift, packet.dts + shift
            end = max(packet.pts + length, packet.pts if end is None else end)
        elif packet.pts is not None:
            packet.pts += shift
        yield Joined(packet, shift)
