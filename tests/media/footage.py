"""Real video files, made by PyAV, and a preset that shows its picture input."""

from fractions import Fraction
from pathlib import Path

import av
import numpy as np

from playground.media import sounds

INPUTS = Path(__file__).parent / "inputs"
SHOW = """\
format = 1
size = "48x32"
step = '''
c = photo
trail = 0.5 * trail + photo[1]
'''
[inputs]
photo = { kind = "picture" }
[fields]
c = "[0, 0, 0]"
trail = "photo[0]"
"""
_LEVEL = 6


def numbered(count, shape=(32, 48)):
    """Each frame's grey level tells its number, even after lossy coding."""
    return [np.full((*shape, 3), 10 + _LEVEL * number, np.uint8) for number in range(count)]


def number_of(picture):
    return round((float(np.mean(picture)) * 255 - 10) / _LEVEL)


def film(path, pictures, codec="libx264", pixels="yuv420p", *, rate=30, times=None, options=None, **tags):
    """`times` are in milliseconds. The tags are `matrix`, `full`, `aspect` and `muxing`."""
    matrix, full = tags.get("matrix", "ITU601"), tags.get("full", False)
    with av.open(str(path), "w", options=tags.get("muxing")) as video:
        stream = video.add_stream(codec, rate=rate, options=options or {})
        context = stream.codec_context
        context.height, context.width, context.pix_fmt = *pictures[0].shape[:2], pixels
        if pixels.startswith("yuv"):
            context.colorspace, context.color_range = {"ITU601": 6, "ITU709": 1}[matrix], 1 + full
        if times:
            context.time_base = stream.time_base = Fraction(1, 1000)
        if "aspect" in tags:
            context.sample_aspect_ratio = tags["aspect"]
        for number, picture in enumerate(pictures):
            frame = av.VideoFrame.from_ndarray(np.ascontiguousarray(picture), "rgb24")
            if pixels.startswith("yuv"):
                frame = frame.reformat(format=pixels, dst_colorspace=matrix, dst_color_range=1 + full)
            frame.pts = times[number] if times else number
            frame.time_base = Fraction(1, 1000 if times else rate)
            video.mux(stream.encode(frame))
        video.mux(stream.encode())
    return path


def encoded(path, frames, codec, pixels, *, options=None, sound=None, start=0, secret="", **settings):
    """From FFmpeg's frames at 25 a second, the first `start` frames in. `settings` are the codec's.

    `sound` is samples and the second at which they start. A `secret` goes into every tag.
    """
    with av.open(str(path), "w") as video:
        stream = video.add_stream(codec, rate=25, options=options or {})
        context = stream.codec_context
        context.height, context.width, context.pix_fmt = frames[0].height, frames[0].width, pixels
        for name, value in settings.items():
            setattr(context, name, value)
        if secret:
            video.metadata.update(title=secret, comment=secret, location="+48.8584+002.2945/")
            stream.metadata.update(title=secret, handler_name=secret)
        packets = []
        if sound:
            track = video.add_stream("mp2" if path.suffix in (".ts", ".mpg") else "aac", sounds.RATE)
            packets += track.encode(sounds.frame_of(sound[0], round(sound[1] * sounds.RATE))) + track.encode()
        for number, frame in enumerate(frames):
            frame.pts, frame.time_base = start + number, Fraction(1, 25)
            packets += stream.encode(frame)
        packets += stream.encode()
        video.mux(sorted(packets, key=lambda each: each.dts * each.time_base))
    return path


def as_frames(pictures):
    return [av.VideoFrame.from_ndarray(each, "rgba" if each.shape[2] == 4 else "rgb24") for each in pictures]


def turned(path, a, b, c, d):
    """Writes a phone's matrix into an MP4's track header."""
    data = bytearray(path.read_bytes())
    start = data.index(b"tkhd") + 44
    data[start : start + 20] = (np.array([a, b, 0, c, d]) << 16).astype(">i4").tobytes()
    path.write_bytes(data)
    return path


def busy(count, shape=(32, 48)):
    """Frames that all differ in every part, so that a codec has to work."""
    noise = np.random.default_rng(0).integers(0, 256, (shape[0] // 4, shape[1] // 4, 3), np.uint8)
    return [np.roll(noise.repeat(4, 0).repeat(4, 1), number, 1) for number in range(count)]
