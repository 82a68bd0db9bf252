"""Converts between FFmpeg's frames and ours, touching only the bytes that a `Layout` cannot describe."""

import math
import struct
from typing import Any

import av
import numpy as np
from PIL import Image

from playground.core.ir.types import Shape, blocks_for
from playground.media import images, srgb
from playground.media.frames import FORMATS, Frame, Layout

LIMITED, FULL = 1, 2  # FFmpeg's numbers for the ranges
MATRICES = {"bt601": 6, "bt709": 1, "bt2020": 9, "rgb": 0}  # and for these
_NAMED_MATRICES = {1: "bt709", 7: "bt709", 4: "bt601", 5: "bt601", 6: "bt601", 9: "bt2020", 10: "bt2020"}
_NAMED_PRIMARIES = {9: "bt2020", 11: "p3", 12: "p3"}  # the others are BT.709's, or near enough
_NAMED_TRANSFERS = {16: "pq", 18: "hlg"}
_UNSPECIFIED = 2
_SAME_EVERYWHERE = 0x2 | 0x40000 | 0x80000  # swscale's bilinear, accurate and bit-exact flags
# These have the bytes of a format that we know, and perhaps an alpha that is not wanted.
_ALIASES = {
    "yuvj420p": "yuv420p", "yuvj422p": "yuv422p", "yuvj444p": "yuv444p",
    "yuva420p": "yuv420p", "yuva422p": "yuv422p", "yuva444p": "yuv444p",
    "rgba": "rgb0", "bgra": "bgr0",
}  # fmt: skip


def layout_of(frame: av.VideoFrame, aspect: float = 1, *, opaque: bool = False) -> Layout:
    """The layout that suits a frame. With `opaque`, any alpha is left out."""
    layout = Layout("", (frame.height, frame.width), aspect=aspect, **_orientation(frame), **_colours(frame))
    return layout._replace(format=_nearest_format(frame.format, opaque, deep=not layout.is_srgb))


def _is_rgb(given: av.VideoFormat) -> bool:
    return given.is_rgb or given.has_palette or len(given.components) < 3


def _colours(frame: av.VideoFrame) -> dict[str, Any]:
    """A frame's colour space: what its tags say, and where it has none, what players guess."""
    transfer, matrix = _NAMED_TRANSFERS.get(frame.color_trc, "sdr"), _NAMED_MATRICES.get(frame.colorspace)
    wide = frame.color_primaries == _UNSPECIFIED and (transfer != "sdr" or matrix == "bt2020")
    primaries = "bt2020" if wide else _NAMED_PRIMARIES.get(frame.color_primaries, "bt709")
    tags = {"transfer": transfer, "primaries": primaries}
    if _is_rgb(frame.format):
        return tags
    by_size = "bt709" if frame.width >= 1280 or frame.height > 576 else "bt601"
    full_range = frame.color_range == FULL or frame.format.name.startswith("yuvj")
    matrix = matrix or ("bt2020" if primaries == "bt2020" else by_size)
    return tags | {"matrix": matrix, "full_range": full_range}


def _nearest_format(given: av.VideoFormat, opaque: bool, *, deep: bool) -> str:
    """Choose one of our formats. `deep` keeps 10 bits, as colours converted from 8 would show bands."""
    if not opaque and (given.has_palette or any(part.is_alpha for part in given.components)):
        return "gbrap" if _is_rgb(given) else "yuva444p"
    name = _ALIASES.get(given.name, given.name)
    if _is_rgb(given):
        return name if name in ("rgb0", "bgr0") else "rgb24"
    if given.components[0].bits == 8 and name in FORMATS:
        return name
    sampling = "420" if given.chroma_height(4) < 4 else "422" if given.chroma_width(4) < 4 else "444"
    return f"yuv{sampling}p10le" if deep and given.components[0].bits > 8 else f"yuv{sampling}p"


def _orientation(frame: av.VideoFrame) -> dict[str, Any]:
    if not (matrix := frame.side_data.get("DISPLAYMATRIX")):
        return {}
    a, b, _, c, d = struct.unpack_from("=5i", bytes(matrix))
    mirrored = a * d < b * c
    return {"turns": round(math.atan2(b, -a if mirrored else a) / (math.pi / 2)) % 4, "mirrored": mirrored}


def from_ffmpeg(frame: av.VideoFrame, layout: Layout, *, copy: bool = False) -> Frame:
    """Convert FFmpeg's frame to ours in this `layout`, even where a video changes size or format midway."""
    if frame.planes[0].line_size < 0:  # stored bottom up
        frame = reformatted(frame, "gbrap" if layout.matrix == "rgb" else "yuva444p16le", layout)
    name = frame.format.name
    if layout.format not in (name, _ALIASES.get(name)) or (frame.height, frame.width) != layout.shape:
        frame = reformatted(frame, layout.format, layout)
    planes = [_rows(plane) for plane in frame.planes]
    if layout.has_alpha:  # or scaling would bring out the colours of its clear pixels, as a fringe
        planes = _premultiplied([plane[:, : layout.shape[1]] for plane in planes], layout)
    return Frame(layout, [plane.copy() for plane in planes] if copy else planes)


def _premultiplied(planes: list[np.ndarray], layout: Layout) -> list[np.ndarray]:
    """Premultiply by alpha, towards black's levels. FFmpeg's filter would darken opaque pixels too."""
    *colours, alpha = planes
    if alpha.min() == 255:
        return planes
    blacks = (0, 0, 0) if layout.matrix == "rgb" else (0 if layout.full_range else 16, 128, 128)
    share = alpha.astype(np.uint16)
    clear = 255 - share
    mixed = (
        (level * share + black * clear + 127) // 255 for level, black in zip(colours, blacks, strict=True)
    )
    return [*(each.astype(np.uint8) for each in mixed), alpha]


def deinterlaced(
    before: av.VideoFrame | None, frame: av.VideoFrame, after: av.VideoFrame | None
) -> av.VideoFrame:
    """Make a whole picture from a frame's first field. It depends on these three alone, not on seeking."""

    def alike(other: av.VideoFrame | None) -> list[av.VideoFrame]:
        same = other and (other.width, other.height) == (frame.width, frame.height)
        return [other] if other and same and other.format.name == frame.format.name else []

    first, last = alike(before), alike(after)
    frames = [*first, frame, *last] if last else [*first, frame, *first]  # the end is its own mirror
    graph = av.filter.Graph()
    graph.threads = 1  # starting more for each frame costs more than they save
    source = graph.add(
        "buffer", video_size=f"{frame.width}x{frame.height}", pix_fmt=frame.format.name, time_base="1/1",
        colorspace=str(frame.colorspace), range=str(frame.color_range),
    )  # fmt: skip
    # It works on a frame as the next one comes in, and is switched off until then.
    bwdif = graph.add("bwdif", mode="send_frame", enable=f"gte(n,{len(frames) - 1})")
    graph.link_nodes(source, bwdif, graph.add("buffersink")).configure()
    for each in (*frames, None):
        graph.vpush(each)
    if first:
        graph.vpull()
    return graph.vpull()


def to_ffmpeg(given: Frame) -> av.VideoFrame:
    """FFmpeg's frame with the same bytes: not turned or stretched."""
    layout = given.layout
    frame = av.VideoFrame(*layout.shape[::-1], layout.format)
    frame.colorspace, frame.color_range = MATRICES[layout.matrix], FULL if layout.full_range else LIMITED
    for plane, ours in zip(frame.planes, given.planes, strict=True):
        _rows(plane)[:, : ours.shape[1]] = ours[:, : plane.line_size]
    return frame


def reformatted(frame: av.VideoFrame, name: str, layout: Layout, matrix: str | None = None) -> av.VideoFrame:
    """The frame in the pixel format of that name, at the size and in the range of `layout`."""
    return frame.reformat(
        *layout.shape[::-1], name, interpolation=_SAME_EVERYWHERE, dst_colorspace=matrix,
        src_color_range=frame.color_range, dst_color_range=FULL if layout.full_range else LIMITED,
    )  # fmt: skip


def fitted(frame: Frame, grid: Shape) -> Frame:
    """The frame cropped and shrunk to what a grid uses of it."""
    layout, (part, _) = frame.layout, frame.layout.shown_on(grid)
    top, left = ((whole - side) // 4 * 2 for whole, side in zip(layout.shape, part, strict=True))
    components = {each.plane: each for each in FORMATS[layout.format]}.values()
    cropped = [
        plane[top // each.down :, left // each.across * each.stride :]
        for plane, each in zip(frame.planes, components, strict=True)
    ]
    small = layout.fitted(grid)
    shrunk = reformatted(to_ffmpeg(Frame(layout._replace(shape=part), cropped)), layout.format, small)
    rows = [_rows(plane) for plane in shrunk.planes]
    used = {each.plane: blocks_for(small.shape[1], each.across) * each.stride for each in components}
    return Frame(
        small, [plane[:, :width] for plane, width in zip(rows, used.values(), strict=True)], frame.seconds
    )


def as_picture(frame: Frame) -> np.ndarray:
    """Convert to upright, opaque sRGB in 0..1, for a file. This is slow: a loop converts on its back end."""
    layout = frame.layout
    rows, cols = layout.shape
    size = max(1, round(cols * layout.aspect)), rows
    levels = [
        Image.fromarray(each.astype(np.float32)).resize(size, Image.Resampling.BILINEAR)
        for each in samples(frame)
    ]
    picture = np.dstack(srgb.from_video([np.asarray(each) for each in levels], layout, np))
    return images.upright(picture, layout.turns, layout.mirrored)


def as_rgba(frame: Frame, shape: Shape) -> np.ndarray:
    """Convert to upright bytes of this shape, in the frame's own colours, multiplied by alpha."""
    layout = frame.layout
    stored = Layout("", shape[::-1] if layout.turns % 2 else shape)
    # By way of planes, as FFmpeg's quick way to packed pixels darkens them by a level or two.
    green, blue, red, alpha = map(_rows, reformatted(to_ffmpeg(frame), "gbrap", stored).planes)
    pixels = np.dstack([red, green, blue, alpha])[:, : stored.shape[1]]
    return images.upright(pixels, layout.turns, layout.mirrored)


def glimpse(frame: av.VideoFrame) -> np.ndarray:
    """A thumbnail in straight RGBA in 0..1, of at most about 256 pixels a side."""
    every = math.ceil(max(frame.width, frame.height) / 256)
    pixels = reformatted(frame, "rgba", Layout("", (frame.height, frame.width))).to_ndarray()
    return pixels[::every, ::every] / np.float32(255)


def samples(frame: Frame) -> list[np.ndarray]:
    """Each component's levels, without the padding at the end of a row, which may hold anything."""
    found = []
    for part in FORMATS[frame.layout.format]:
        plane = frame.planes[part.plane]
        levels = plane.view("<u2") if part.bits > 8 else plane[:, part.first :: part.stride]
        found.append(levels[:, : math.ceil(frame.layout.shape[1] / part.across)])
    return found


def _rows(plane: "av.video.plane.VideoPlane") -> np.ndarray:
    return np.frombuffer(plane, np.uint8).reshape(-1, plane.line_size)  # type: ignore[call-overload]
