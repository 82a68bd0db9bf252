"""Writes a PNG a band of rows at a time, as no library here can, so that a print is never whole in memory."""

import struct
import zlib
from collections.abc import Iterable
from typing import Any, BinaryIO

import numpy as np

from playground.core.ir.types import Shape

MAGIC = b"\x89PNG\r\n\x1a\n"
_RGB, _PERCEPTUAL, _A_METRE = 2, 0, 1  # the format's own codes
_PAETH = 4
_INCH = 0.0254
_PIECE_BYTES = 1 << 17  # filtered at a time, so that the temporaries stay in the cache


def write_chunk(file: BinaryIO, kind: bytes, data: Any = b"") -> None:
    file.write(struct.pack(">I4s", len(data), kind))
    file.write(data)
    file.write(struct.pack(">I", zlib.crc32(data, zlib.crc32(kind))))


def write_picture(
    file: BinaryIO, bands: Iterable[np.ndarray], shape: Shape, depth: int, dpi: float | None
) -> None:
    """All but the closing IEND chunk. Each band is (rows, cols, 3) of sRGB."""
    file.write(MAGIC)
    write_chunk(file, b"IHDR", struct.pack(">IIBBBBB", shape[1], shape[0], depth, _RGB, 0, 0, 0))
    write_chunk(file, b"sRGB", bytes([_PERCEPTUAL]))
    if dpi:
        write_chunk(file, b"pHYs", struct.pack(">IIB", round(dpi / _INCH), round(dpi / _INCH), _A_METRE))
    pixel_bytes = 3 * depth // 8
    above = np.zeros((1, shape[1] * pixel_bytes), np.uint8)
    deflate, rows = zlib.compressobj(3, strategy=zlib.Z_FILTERED), max(1, _PIECE_BYTES // above.size)
    for band in bands:
        for top in range(0, len(band), rows):
            piece = np.ascontiguousarray(band[top : top + rows], f">u{depth // 8}")
            lines = np.vstack([above, piece.view(np.uint8).reshape(len(piece), -1)])
            above = lines[-1:]
            if data := deflate.compress(_filtered(lines, pixel_bytes).tobytes()):
                write_chunk(file, b"IDAT", data)
    write_chunk(file, b"IDAT", deflate.flush())


def _filtered(lines: np.ndarray, pixel_bytes: int) -> np.ndarray:
    """All the lines but the first, less Paeth's prediction from the pixels to the left and above."""
    padded = np.pad(lines, ((0, 0), (pixel_bytes, 0))).astype(np.int16)
    left, up, corner = padded[1:, :-pixel_bytes], padded[:-1, pixel_bytes:], padded[:-1, :-pixel_bytes]
    across, down = up - corner, left - corner
    miss_left, miss_up, miss_corner = np.abs(across), np.abs(down), np.abs(across + down)
    takes_left = miss_left <= np.minimum(miss_up, miss_corner)
    guess = corner + takes_left * down + (~takes_left & (miss_up <= miss_corner)) * across
    return np.pad(lines[1:] - guess.astype(np.uint8), ((0, 0), (1, 0)), constant_values=_PAETH)
