"""Packs live pictures into a short H.264 clip in memory."""

import io
from typing import Any

import av

from playground.media.frames import Frame, Layout
from playground.media.movies import planes

_CODING = {"crf": "23", "preset": "superfast", "tune": "zerolatency"}


class ClipEncoder:
    """For one thread. `layout` is what the clip's frames decode to."""

    def __init__(self, layout: Layout) -> None:
        self._layout, self._file, self._count = layout, io.BytesIO(), 0
        self._container = av.open(self._file, "w", format="matroska")
        self._stream: Any = self._container.add_stream("libx264", rate=30, options=_CODING)
        codec = self._stream.codec_context
        (codec.height, codec.width), codec.pix_fmt = layout.shape, layout.format
        codec.colorspace = planes.MATRICES[layout.matrix]
        codec.color_range = planes.FULL if layout.full_range else planes.LIMITED

    def add(self, given: Frame) -> None:
        matrix = "ITU709" if given.layout.matrix == "rgb" else None
        frame = planes.reformatted(planes.to_ffmpeg(given), self._layout.format, self._layout, matrix)
        frame.pts, self._count = self._count, self._count + 1
        self._container.mux(self._stream.encode(frame))

    def finish(self) -> bytes:
        self._container.mux(self._stream.encode())
        self._container.close()
        return self._file.getvalue()
