"""Reads an animation's colour profile and rotation, and strips comments, EXIF and XMP from stored copies."""

import re
import struct
import zlib
from collections.abc import Iterator

import av
import numpy as np
from PIL import ExifTags, Image

from playground.media import decoders, srgb
from playground.media.frames import Layout

_PNG_PICTURE = b"IHDR PLTE tRNS iCCP sRGB cICP gAMA cHRM pHYs acTL fcTL IDAT fdAT IEND".split()
_WEBP_PICTURE = b"VP8X", b"ICCP", b"ANIM", b"ANMF"
_WEBP_XMP_FLAG = 0x04
_MAX_PROFILE = 16 << 20  # bytes
_EXIF = b"Exif\0\0"
# For each codec: a unit's type from its first byte, the types of SEI, and the length of a unit's header.
_UNITS = {"h264": (lambda byte: byte & 31, (6,), 1), "hevc": (lambda byte: byte >> 1 & 63, (39, 40), 2)}
_USER_DATA = 4, 5  # SEI messages: captions, and a camcorder's date and position
_X264 = bytes.fromhex("dc45e9bde6d948b7962cd820d923eeef")  # begins the one from which decoders learn its bugs


def chunks(data: bytes) -> Iterator[tuple[bytes, bytes, bytes]]:
    """The kind, the contents and all the bytes of each chunk of a PNG or a WebP."""
    png = data.startswith(b"\x89PNG")
    start = 8 if png else 12
    while len(head := data[start : start + 8]) == 8:
        length, kind = struct.unpack(">I4s", head) if png else struct.unpack("<4sI", head)[::-1]
        end = start + 8 + length + (4 if png else length % 2)
        yield kind, data[start + 8 : start + 8 + length], data[start:end]
        start = end


def orientation(exif: bytes) -> int:
    """EXIF's number for how a picture is set upright, or 1 if it cannot be read."""
    tags = Image.Exif()
    try:
        tags.load(exif)
        found = tags.get(ExifTags.Base.Orientation)
    except (SyntaxError, ValueError, struct.error):
        return 1
    return found if isinstance(found, int) and 1 <= found <= 8 else 1


class AnimationTags:
    """The rotation and the colour profile of an animated PNG or WebP. With no data, it changes nothing."""

    def __init__(self, data: bytes = b"") -> None:
        found = {kind: contents for kind, contents, _ in chunks(data)}
        self._exif, profile = found.get(b"eXIf") or found.get(b"EXIF"), found.get(b"ICCP")
        if packed := found.get(b"iCCP"):  # after a name and a byte for the method
            profile = zlib.decompressobj().decompress(packed.partition(b"\0")[2][1:], _MAX_PROFILE)
        self._convert = srgb.conversion("rgb", profile)

    def upright(self, layout: Layout) -> Layout:
        if not self._exif:
            return layout
        turns, mirrored = decoders.TURNS[orientation(self._exif)]
        return layout._replace(turns=turns, mirrored=mirrored)

    def in_srgb(self, frame: av.VideoFrame) -> av.VideoFrame:
        if self._convert is np.asarray:
            return frame
        pixels = frame.to_ndarray(format="rgba").astype(np.uint8)
        pixels[..., :3] = np.rint(255 * self._convert(pixels[..., :3] / np.float32(255)))
        return av.VideoFrame.from_ndarray(pixels, "rgba")


def _orientation_alone(exif: bytes) -> bytes:
    tags = Image.Exif()
    tags[ExifTags.Base.Orientation] = orientation(exif)
    return tags.tobytes().removeprefix(_EXIF)


def bare_png(data: bytes) -> bytes:
    kept = [data[:8]]
    for kind, contents, whole in chunks(data):
        if kind in _PNG_PICTURE:
            kept.append(whole)
        elif kind == b"eXIf":
            chunk = kind + _orientation_alone(contents)
            kept.append((len(chunk) - 4).to_bytes(4) + chunk + zlib.crc32(chunk).to_bytes(4))
    return b"".join(kept)


def bare_webp(data: bytes) -> bytes:
    kept = [b"WEBP"]
    for kind, contents, whole in chunks(data):
        if kind == b"VP8X" and contents:
            kept.append(whole[:8] + bytes([whole[8] & ~_WEBP_XMP_FLAG]) + whole[9:])
        elif kind in _WEBP_PICTURE:
            kept.append(whole)
        elif kind == b"EXIF":
            exif = _orientation_alone(contents)
            kept.append(kind + len(exif).to_bytes(4, "little") + exif)
    return b"RIFF" + sum(map(len, kept)).to_bytes(4, "little") + b"".join(kept)


def bare_gif(data: bytes) -> bytes:
    """Keep only a GIF's pictures and delays. It repeats for ever here, so its count of loops goes too."""

    def byte(place: int) -> int:
        return data[place] if place < len(data) else 0

    def palette(flags: int) -> int:
        return 6 << (flags & 7) if flags & 0x80 else 0

    start = 13 + palette(byte(10))
    kept = [data[:start]]
    while (kind := data[start : start + 1]) in (b",", b"!"):  # a picture, or an extension
        end = start + (11 + palette(byte(start + 9)) if kind == b"," else 2)
        while size := byte(end):
            end += 1 + size
        if kind == b"," or byte(start + 1) == 0xF9:
            kept.append(data[start : end + 1])
        start = end + 1
    return b"".join(kept) + (b";" if kind else b"")


BARE_ANIMATIONS = {"GIF": bare_gif, "PNG": bare_png, "WebP": bare_webp}


def bare_packet(codec: str, data: bytes, extradata: bytes) -> bytes:
    """Strip a coded frame of its user data. `extradata` is its stream's header."""
    if codec == "mjpeg":
        return _bare_jpeg(data)
    if codec == "png":
        return bare_png(data)
    if codec not in _UNITS:
        return data
    if not extradata.startswith(b"\1"):  # start codes lie between its units
        first, *units = data.split(b"\0\0\1")
        return b"\0\0\1".join([first, *filter(None, (_bare_unit(codec, unit) for unit in units))])
    width = 1 + int.from_bytes(extradata[4:5] if codec == "h264" else extradata[21:22]) % 4  # of a length
    kept: list[bytes] = []
    start = 0
    while start < len(data):
        end = start + width + int.from_bytes(data[start : start + width])
        if end > len(data):  # it is damaged, and has to stay so to decode as it did
            return b"".join(kept) + data[start:]
        if unit := _bare_unit(codec, data[start + width : end]):
            kept += len(unit).to_bytes(width), unit
        start = end
    return b"".join(kept)


def _bare_unit(codec: str, unit: bytes) -> bytes:
    kind_of, kinds, header = _UNITS[codec]
    if not unit or kind_of(unit[0]) not in kinds:
        return unit
    rest, kept = unit[header:].rstrip(b"\0").replace(b"\0\0\3", b"\0\0"), b""
    while head := re.match(rb"(\xff*[^\xff])(\xff*[^\xff])", rest):  # a message's type and size
        end = head.end() + sum(head[2])
        if sum(head[1]) not in _USER_DATA or rest.startswith(_X264, head.end()):
            kept += rest[:end]
        rest = rest[end:]
    return kept and unit[:header] + re.sub(rb"\0\0(?=[\0-\3])", b"\0\0\3", kept) + b"\x80"


def _bare_jpeg(data: bytes) -> bytes:
    kept, start = [data[:2]], 2
    while re.match(rb"\xff[\xc0-\xcf\xdb-\xfe]", marker := data[start : start + 2]):  # up to the first scan
        end = start + 2 + int.from_bytes(data[start + 2 : start + 4])
        contents = data[start + 4 : end]
        if marker == b"\xff\xe1" and contents.startswith(_EXIF):
            exif = _EXIF + _orientation_alone(contents)
            kept += marker, (2 + len(exif)).to_bytes(2), exif
        elif marker[1] < 0xE1 or marker[1] == 0xEE or contents.startswith((b"CS=ITU601", b"AVID")):
            kept.append(data[start:end])  # of comments and makers' segments, only those that decoders read
        start = end
    return b"".join(kept) + data[start:]


def bare_theora_header(extradata: bytes) -> bytes:
    """Empty the second of a Theora header's three parts, which holds the tags. The first has 42 bytes."""
    first, third = extradata.find(b"\x80theora"), extradata.rfind(b"\x82theora")
    parts = extradata[first : first + 42], b"\x81theora" + bytes(8), extradata[third:]
    return b"".join(len(part).to_bytes(2) + part for part in parts)
