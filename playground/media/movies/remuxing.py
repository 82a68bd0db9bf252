"""Copies a video's picture stream into a new file, with no re-encoding and nothing else of the old one."""

import zlib
from collections.abc import Iterator
from contextlib import suppress
from fractions import Fraction
from itertools import islice
from typing import Any, BinaryIO

import av
import msgspec

from playground.media.containers import OutputFile
from playground.media.movies import indexing, metadata
from playground.media.movies.indexing import Index, Opener

SUFFIXES = {"matroska": ".mkv", "mov": ".mov", "avi": ".avi"}  # by FFmpeg's muxers
_SIDE_DATA = ("palette", "new_extradata", "param_change", "matroska_block_additional")  # the last is alpha
_TICKS = {"matroska": Fraction(1, 1000), "mov": Fraction(1, 90_000), "avi": Fraction(1, 25)}
# Other codecs have variants, as ProRes and Hap do, that only a four-letter tag tells apart.
_ONE_KIND = ("h264", "hevc")


class ChangedError(Exception):
    """The file no longer holds the packets that it had when it was indexed."""


def muxers(index: Index) -> list[str]:
    """The muxers to try, the file's own first. No one container can describe every codec."""
    return sorted(SUFFIXES, key=lambda muxer: muxer != index.format)


def remux(opener: Opener, index: Index, muxer: str, target: BinaryIO) -> None:
    try:
        source, stream = indexing.open_video(opener)
    except (av.FFmpegError, ValueError):
        raise ChangedError from None
    output: Any = OutputFile(target)
    options = {"fflags": "bitexact"} | ({"movflags": "use_metadata_tags"} if muxer == "mov" else {})
    with source, av.open(output, "w", muxer, container_options=options) as copy:
        tag = indexing.AVI_TIMING_TAG if muxer == "avi" else indexing.TIMING_TAG
        copy.metadata[tag] = msgspec.json.encode(index.timing).decode()
        own = Fraction(stream.time_base or 1)
        tick = own if muxer == index.format else _TICKS[muxer]
        added, times = _add_stream(copy, stream, tick), _times(index, own / tick)
        codec, header = stream.codec_context.codec.canonical_name, stream.codec_context.extradata or b""
        for number, packet in enumerate(_checked(source, stream, index)):
            data = metadata.bare_packet(codec, bytes(packet), header) or bytes(packet)
            bare = av.Packet(len(data))  # given the bytes, it would lack the padding that parsers read into
            bare.update(data)
            bare.stream, bare.time_base, bare.is_keyframe = added, tick, packet.is_keyframe
            if muxer != "avi":
                bare.pts, bare.dts = times[number]
                bare.duration = max(1, round((packet.duration or 0) * own / tick))
            else:  # which only counts its frames
                bare.pts = bare.dts = packet.dts if index.format == "avi" else number
            for each in packet.iter_sidedata():
                if each.data_type in _SIDE_DATA:
                    bare.set_sidedata(each)
            copy.mux(bare)
            output.check()
    output.check()


def _add_stream(copy: Any, stream: av.VideoStream, tick: Fraction) -> Any:
    """Add a stream with the codec's header, the rotation, the aspect and the colours, and no other tag."""
    added, codec = copy.add_stream_from_template(stream, opaque=True), stream.codec_context
    added.time_base = tick
    added.codec_context.sample_aspect_ratio = stream.sample_aspect_ratio or Fraction(1)
    if copy.format.name != "matroska" and codec.name not in _ONE_KIND:
        with suppress(UnicodeError):  # a tag that is no name is one that the muxer works out again
            added.codec_context.codec_tag = codec.codec_tag
    if codec.name == "theora":
        added.codec_context.extradata = metadata.bare_theora_header(codec.extradata or b"")
    if indexing.tag(stream.metadata, "alpha_mode") == "1":
        added.metadata["alpha_mode"] = "1"
    return added


def _checked(source: Any, stream: av.VideoStream, index: Index) -> Iterator[av.Packet]:
    """Read the packets that were indexed, and check them. A file that is still being recorded has more."""
    checksum = 0
    with suppress(av.FFmpegError):  # where the index stopped too, if the checksum holds
        for packet, _ in islice(indexing.packets(source, stream), len(index.stamps)):
            checksum = zlib.crc32(packet, checksum)
            yield packet
    if checksum != index.checksum:
        raise ChangedError


def _times(index: Index, scale: Fraction) -> list[tuple[int, int]]:
    """Each packet's times of showing and of decoding: near its own, in the strict order of muxers."""
    stamps, shown, latest = index.stamps, [0] * len(index.stamps), -1
    first = min(stamps)
    for number in sorted(range(len(stamps)), key=stamps.__getitem__):
        shown[number] = latest = max(latest + 1, round((stamps[number] - first) * scale))
    in_order = sorted(shown)
    delay = max(decoded - time for decoded, time in zip(in_order, shown, strict=True))
    return [(time, decoded - delay) for decoded, time in zip(in_order, shown, strict=True)]
