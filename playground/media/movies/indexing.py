"""Reads a video file's packets without decoding them, to find its frames and when each is shown."""

import math
import zlib
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from fractions import Fraction
from functools import cached_property
from itertools import accumulate, pairwise
from typing import Annotated, Any, BinaryIO, NamedTuple

import av
import msgspec
from av.container import InputContainer

from playground.media import containers
from playground.media.containers import Joined
from playground.media.movies import metadata

Opener = Callable[[], BinaryIO]

TIMING_TAG, AVI_TIMING_TAG = "playground_timing", "ISRF"  # AVI takes only the tags that it defines
_FORMATS = "mov,matroska,avi,gif,apng,mpegts,mpeg,ogg,flv,asf"
_USUAL_RATE = 25  # frames a second, for a file that does not say
_IN_SYNC = 0.03  # seconds: sound codecs begin up to so much early, with samples that are not played
_PLACEHOLDER_BYTES = 19  # an MPEG-4 packet of no more holds no picture, as FFmpeg judges
_Seconds = Annotated[float, msgspec.Meta(ge=0, le=1e9)]


class SeekPoint(NamedTuple):
    """A key frame, from which decoding can start."""

    pts: int
    dts: int
    position: int | None = None  # of its packet in the file
    shift: int = 0  # in a joined file, the ticks that were added to its times
    palette: Any = None  # the side data in force here, which only the packet that changed it carries


class Timing(msgspec.Struct, frozen=True):
    """How a video is shown. A stored copy has this in a tag, since each container rounds in its own way."""

    starts: list[_Seconds | None]  # for each packet in the file's order; None if an editor has trimmed it off
    duration: _Seconds
    aspect: float


@dataclass(frozen=True)
class Index:
    timing: Timing
    stamps: list[int]  # each packet's time in the file's own ticks, in the file's order
    keys: list[SeekPoint]
    whole: bool  # false if the file breaks off
    joins: Sequence[SeekPoint] = ()  # in a joined file, the first packet of each later recording
    checksum: int = 0  # of the packets
    format: str = ""  # FFmpeg's first name for the container

    @cached_property
    def frames(self) -> dict[float, int]:
        """The stamp of each frame that is shown, by the second at which it begins, in order."""
        pairs = zip(self.timing.starts, self.stamps, strict=True)
        return dict(sorted((start, stamp) for start, stamp in pairs if start is not None))

    @cached_property
    def trimmed(self) -> set[int]:
        """The stamps of the frames that are there only for others to be decoded from."""
        pairs = zip(self.timing.starts, self.stamps, strict=True)
        return set(self.stamps) - {stamp for start, stamp in pairs if start is not None}


def open_video(opener: Opener) -> tuple[InputContainer, av.VideoStream]:
    file = opener()
    # The rate is for an APNG's delay of 0. PyAV warns of an option that a format has no use for.
    options = {"default_fps": "10"} if file.read(4) == b"\x89PNG" else {}
    file.seek(0)
    container = containers.open_input(file, _FORMATS, **options)
    for stream in container.streams.video:
        if stream.codec_context and not stream.disposition & av.stream.Disposition.attached_pic:
            return container, stream
    container.close()
    raise ValueError("it has no pictures that can be decoded")


def tag(tags: dict[str, str], name: str) -> str | None:
    """Look up a tag in any letter case, which containers change."""
    return next((value for key, value in tags.items() if key.lower() == name.lower()), None)


def packets(container: InputContainer, stream: av.VideoStream, shift: int = 0) -> Iterator[Joined]:
    """The stream's packets from where the file stands, each with a time of showing."""
    is_mpeg4 = stream.codec_context.name == "mpeg4"

    def filled() -> Iterator[av.Packet]:
        for packet in container.demux(stream):
            if packet.pts is None:
                packet.pts = packet.dts
            if is_mpeg4 and packet.size <= _PLACEHOLDER_BYTES:  # Xvid marks some of those as key frames
                packet.is_keyframe = False
            if packet.size:
                yield packet

    joinable, last = container.format.name in containers.JOINABLE, None
    for each in containers.joined(filled(), shift) if joinable else (Joined(each, 0) for each in filled()):
        if each.packet.pts is None:  # as the second field of a frame often has none
            each.packet.pts = last
        if (last := each.packet.pts) is not None:
            yield each


def index_of(opener: Opener) -> Index:
    """Read the file through, decoding nothing."""
    container, stream = open_video(opener)
    stamps: list[int] = []
    lengths: list[int | None] = []  # None for a packet that is not shown
    keys: list[SeekPoint] = []
    joins: dict[int, SeekPoint] = {}
    corrupt, checksum, last_shift, palette = [], 0, 0, None
    with container:
        listed = stream.index_entries  # a cut between two packets spoils neither
        whole = not len(listed) or listed[-1].pos < (container.size or math.inf)
        try:
            for packet, shift in packets(container, stream):
                assert packet.pts is not None
                palette = packet.get_sidedata("palette") if packet.has_sidedata("palette") else palette
                dts = packet.pts if packet.dts is None else packet.dts
                place = SeekPoint(packet.pts, dts, packet.pos, shift, palette)
                if not keys or (packet.is_keyframe and packet.pts != keys[-1].pts):
                    keys.append(place)
                if shift != last_shift:
                    joins[len(stamps)], last_shift = place, shift
                if packet.is_corrupt:
                    corrupt.append(len(stamps))
                stamps.append(packet.pts)
                lengths.append(None if packet.is_discard else packet.duration or 0)
                checksum = zlib.crc32(packet, checksum)
        except av.FFmpegError:
            whole = False
        # A join breaks MPEG's count of packets, for which FFmpeg blames one of the last few before it.
        whole &= all(any(number + ahead in joins for ahead in range(4)) for number in corrupt)
        timing = _tagged_timing(container, stamps) or _timing(container, stream, stamps, lengths)
        name = container.format.name.partition(",")[0]
    keys.sort(key=lambda key: key[:2])
    return Index(timing, stamps, keys, whole, [*joins.values()], checksum, name)


def webp_index(data: bytes) -> Index:
    frames = [contents for kind, contents, _ in metadata.chunks(data) if kind == b"ANMF"]
    delays = [Fraction(int.from_bytes(each[12:15], "little"), 1000) for each in frames]
    if not delays:
        raise ValueError("it has no frames")
    *starts, duration = map(float, _as_browsers_play(delays))
    return Index(Timing([*starts], duration, 1), list(range(len(starts))), [], True)


def _timing(
    container: InputContainer, stream: av.VideoStream, stamps: list[int], lengths: list[int | None]
) -> Timing:
    shown = {stamp: length for stamp, length in zip(stamps, lengths, strict=True) if length is not None}
    if not shown or not stream.time_base:
        raise ValueError("it has no frames")
    times, tick = sorted(shown), Fraction(stream.time_base)
    last = shown[times[-1]] or round(1 / (tick * (stream.guessed_rate or _USUAL_RATE)))
    bounds = [(time - times[0]) * tick for time in (*times, times[-1] + max(last, 1))]
    if container.format.name in ("gif", "apng"):
        bounds = _as_browsers_play([end - start for start, end in pairwise(bounds)])
    lead = _lead(container, stream)  # for which the first frame is held
    *seconds, duration = [0.0, *(float(each) + lead for each in bounds[1:])]
    by_stamp = dict(zip(times, seconds, strict=True))
    starts = [
        None if length is None else by_stamp[each] for each, length in zip(stamps, lengths, strict=True)
    ]
    return Timing(starts, duration, float(stream.sample_aspect_ratio or 1))


def _as_browsers_play(delays: Sequence[Fraction]) -> list[Fraction]:
    """The time at which each frame begins, and the last ends. Browsers take 10 ms or less for 100."""
    slowed = (delay if delay > Fraction(1, 100) else Fraction(1, 10) for delay in delays)
    return list(accumulate(slowed, initial=Fraction(0)))


def _lead(container: InputContainer, stream: av.VideoStream) -> float:
    """The seconds by which a film's picture starts after its sound."""
    if not container.streams.audio or stream.start_time is None or not stream.time_base:
        return 0
    lead = float(stream.start_time * stream.time_base) - containers.start_seconds(container)
    return lead if _IN_SYNC < lead < containers.LONGEST_GAP else 0


def _tagged_timing(container: InputContainer, stamps: list[int]) -> Timing | None:
    """Read a stored copy's timing. None if it has none, or an editor has copied it to other packets."""
    text = tag(container.metadata, AVI_TIMING_TAG if container.format.name == "avi" else TIMING_TAG)
    try:
        timing = msgspec.json.decode(text or "", type=Timing)
    except msgspec.DecodeError:
        return None
    if len(timing.starts) != len(stamps):
        return None
    frames = Index(timing, stamps, [], True).frames
    fits = 0 in frames and max(frames) < timing.duration and [*frames.values()] == sorted(frames.values())
    return timing if fits else None
