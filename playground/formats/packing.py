"""Exact compression of float32 fields: differences of neighbours, as byte planes, through Zstandard."""

import math
import struct
import sys
from collections.abc import Iterator
from typing import IO, Any

import numpy as np

_BAND_WORDS = 1 << 21  # packed at a time. A reader counts on it, so it is part of the format
_HEAD = struct.Struct("<BI")  # of a band: its order, and its length in bytes
_ORDERS = range(4)  # how often differences are taken: never for noise, and more often the smoother a field is
_TRIAL_ROWS = 32


def suits(shape: tuple[int, ...], dtype: np.dtype) -> bool:
    return len(shape) >= 2 and dtype in ("<f4", "<c8")


def write(file: IO[bytes], values: np.ndarray) -> None:
    """Pack a C-contiguous array whose first two axes are rows and columns."""
    for band in _bands(values):
        trial = band[max(0, len(band) - _TRIAL_ROWS) // 2 :][:_TRIAL_ROWS]
        order = min(_ORDERS, key=lambda order: len(_packed(trial, order)))
        data = _packed(band, order)
        file.write(_HEAD.pack(order, len(data)) + data)


def read(file: IO[bytes], shape: tuple[int, ...], dtype: np.dtype) -> np.ndarray:
    if not suits(shape, dtype):
        raise ValueError("only a field can be packed")
    values = np.empty(shape, dtype)
    for band in _bands(values):
        order, length = _HEAD.unpack(file.read(_HEAD.size))
        if order not in _ORDERS or length > 2 * band.nbytes + 1024:
            raise ValueError("a band of a field is not packed as it should be")
        data = _decompressed(file.read(length), band.nbytes)
        planes = np.frombuffer(data, np.uint8).reshape(4, band.shape[2], *band.shape[:2])
        folded = np.stack(list(planes), axis=-1).view("<u4")[..., 0]
        words = (folded >> 1 ^ -(folded & 1)).view("<i4")
        for _ in range(order):
            words = words.cumsum(1, np.int32).cumsum(2, np.int32)
        band[...] = np.moveaxis(_in_order(words), 0, 2)
    return values


def _decompressed(data: bytes, most: int) -> Any:
    if sys.platform == "emscripten":  # the studio has no imagecodecs, but its Python has Zstandard
        from compression import zstd

        return zstd.ZstdDecompressor().decompress(data, most)
    import imagecodecs

    return imagecodecs.zstd_decode(data, out=most)


def _bands(values: np.ndarray) -> Iterator[np.ndarray]:
    """Split a field into views of (rows, cols, words to a cell)."""
    words = values.view("<i4").reshape(*values.shape[:2], -1)
    rows = max(1, _BAND_WORDS // math.prod(words.shape[1:]))
    return (words[top : top + rows] for top in range(0, len(words), rows))


def _in_order(words: np.ndarray) -> np.ndarray:
    """Map a float's bits to a whole number that rises with it, or back again."""
    return words ^ (words >> 31 & 0x7FFFFFFF)


def _packed(band: np.ndarray, order: int) -> bytes:
    import imagecodecs  # here, so that the program starts without it

    words = _in_order(np.ascontiguousarray(np.moveaxis(band, 2, 0)))
    for _ in range(order):
        words = np.diff(np.diff(words, axis=1, prepend=np.int32(0)), axis=2, prepend=np.int32(0))
    folded = words << 1 ^ words >> 31  # so that a small difference of either sign has high bytes of zero
    return bytes(imagecodecs.zstd_encode(np.moveaxis(folded[..., None].view(np.uint8), 3, 0).copy(), 1))
