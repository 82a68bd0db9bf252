"""The kinds of video file, and how an encoder is set up for one."""

import math
import os
from collections.abc import Mapping
from dataclasses import dataclass
from fractions import Fraction
from typing import Any

from playground.core.ir.types import Shape
from playground.errors import InputError, suggestion
from playground.worker import CORES

CLOCK = 60_000  # ticks a second, which every usual frame rate divides
BT709 = 1  # FFmpeg's number for those primaries, that transfer curve and that matrix
LIMITED_RANGE = 1

_EASY_PIXELS = 12_000_000  # that a core encodes in a second, with time left over for the loop
_SLICED_PIXELS = 1280 * 720  # a larger frame is encoded much faster with a thread to each frame
_HELD = 0.4  # seconds of video that those threads may hold, and a kill lose
_BITS_A_PIXEL = 0.25  # for an encoder whose scale of quality we do not know


@dataclass(frozen=True)
class VideoFormat:
    container: str
    encoder: str
    max_rate: int  # frames a second that players keep up with
    muxing: Mapping[str, str]
    pixels: str = "yuv420p"
    sound_codec: str | None = None


FORMATS = {
    # Written as fragments of half a second, and copied into an ordinary MP4 on closing.
    ".mp4": VideoFormat(
        "mp4", "libx264", 60, {"movflags": "empty_moov+default_base_moof", "frag_duration": "500000"},
        sound_codec="aac",
    ),
    ".webm": VideoFormat("webm", "libvpx-vp9", 60, {"cluster_time_limit": "500"}, sound_codec="libopus"),
    ".webp": VideoFormat("webp", "libwebp", 60, {"loop": "0"}, "bgra"),
    # Browsers slow a GIF down to 10 frames a second if it asks for more than 50.
    ".gif": VideoFormat("gif", "gif", 50, {"loop": "0"}, "pal8"),
}  # fmt: skip

_X265_PARAMS = "log-level=error:cutree=0"  # `cutree` overruns a buffer in a frame under 64 pixels wide
_OPTIONS = {
    "libx264": {"crf": "18", "preset": "veryfast", "tune": "zerolatency", "g": "120"},
    "libx265": {"crf": "20", "preset": "veryfast", "tune": "zerolatency", "x265-params": _X265_PARAMS},
    "libvpx-vp9": {
        "crf": "22", "b": "0", "deadline": "realtime", "cpu-used": "7", "row-mt": "1", "lag-in-frames": "0",
    },
    "libsvtav1": {"crf": "26", "preset": "9"},
    "libwebp": {"quality": "80", "compression_level": "3"},
    "gif": {"gifflags": "0", "global_palette": "0"},
}  # fmt: skip
_HURRIED = {"libx264": {"crf": "21", "preset": "ultrafast"}, "libvpx-vp9": {"cpu-used": "8"}}
_CLOSING_QPS = (1, 2, 4, 6, 8, 10, 12, 14)  # x264's quantisers, from a loop's last frame backwards


@dataclass(frozen=True)
class Encoding:
    """The options of a video, besides its size and rate."""

    encoder: str | None = None  # None is the format's own
    live: bool = False  # it has to keep up with a window
    loop_frames: int = 0  # its length, if its first frame follows its last
    gif_bytes: int | None = None  # a larger GIF is made smaller


def add_stream(container: Any, kind: VideoFormat, shape: Shape, rate: float, encoding: Encoding) -> Any:
    name = _encoder(kind.encoder if encoding.encoder is None else encoding.encoder).name
    pixels = math.prod(shape)
    bit_rate = max(500_000, round(_BITS_A_PIXEL * pixels * rate))
    options = dict(_OPTIONS.get(name) or {"b": str(bit_rate), "strict": "experimental"})
    os.environ.setdefault("SVT_LOG", "1")  # errors only: it has no option for that
    if encoding.live and pixels * rate > _EASY_PIXELS * CORES:
        options |= _HURRIED.get(name, {})
    if encoding.loop_frames:
        options |= _for_loop(name, encoding.loop_frames)
    nominal = Fraction(rate).limit_denominator(1001) or Fraction(1, 1001)
    try:
        stream = container.add_stream(name, nominal, options)
    except ValueError:
        raise InputError(f"a .{kind.container} cannot hold what the encoder {name} makes") from None
    codec = stream.codec_context
    codec.height, codec.width = shape
    codec.time_base = stream.time_base = Fraction(1, CLOCK)
    codec.pix_fmt, codec.max_b_frames, codec.thread_type = _pixel_format(codec.codec, kind), 0, "SLICE"
    if name == "libx264" and pixels > _SLICED_PIXELS and (held := int(_HELD * rate)) >= min(CORES, 8):
        codec.thread_type, codec.thread_count = "FRAME", min(held, CORES * 3 // 2)
    name_for_apple(stream, kind.container)
    if kind.pixels == "yuv420p":
        codec.color_primaries = codec.color_trc = BT709
        if not codec.format.is_rgb:
            codec.colorspace, codec.color_range = BT709, LIMITED_RANGE
    return stream


def name_for_apple(stream: Any, container: str) -> None:
    """Tag HEVC in an MP4 as `hvc1`. QuickTime and iPhones refuse FFmpeg's default, `hev1`."""
    if container == "mp4" and stream.codec_context.codec.canonical_name == "hevc":
        stream.codec_context.codec_tag = "hvc1"


def _for_loop(name: str, frames: int) -> dict[str, str]:
    """Options that code a loop's seam almost without loss, since a loss there shows as a jump."""
    unbroken = {"g": str(frames + 1)}  # so would a keyframe's
    if name == "libx264":  # without zones, the jump is 1.3 to 2.5 times as large
        closing = zip(range(frames - 1, 0, -1), _CLOSING_QPS, strict=False)
        zones = "/".join(f"{frame},{frame},q={qp}" for frame, qp in closing)
        first = "ipratio=6:scenecut=0:aq-mode=0"  # no zone reaches it, but it is the only keyframe
        return unbroken | {"crf": "16", "x264-params": f"{first}:zones={zones}" if zones else first}
    return unbroken | {"crf": "8", "qmax": "12"} if name == "libvpx-vp9" else {}


def _encoder(name: str) -> Any:
    import av

    def found(name: str) -> Any:
        try:
            return codec if (codec := av.Codec(name, "w")).type == "video" else None
        except ValueError:
            return None

    if name.isprintable() and (codec := found(name.strip().lower())):
        return codec
    hint = suggestion(name, sorted(filter(found, av.codecs_available))) or "; try libx265 or h264_nvenc"
    raise InputError(f"PyAV has no video encoder named {name!r}{hint}")


def _pixel_format(codec: Any, kind: VideoFormat) -> str:
    offered = [each.name for each in codec.video_formats or ()] or [kind.pixels]
    return next(each for each in (kind.pixels, "nv12", *offered) if each in offered)
