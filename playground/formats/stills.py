"""Stills on disk: PNG pictures that carry the state which made them, and .npz fields."""

import io
import re
import struct
import zipfile
import zlib
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path
from typing import Any, BinaryIO, NamedTuple

import numpy as np
from PIL import Image, ImageOps

from playground.core.ir.types import Shape
from playground.files import opened
from playground.formats import archive
from playground.formats.state import State
from playground.media import images

# Ancillary, private and unsafe to copy: viewers skip it, and an editor that changes the picture drops it.
STATE_CHUNK = b"tpST"
_CHUNK_BYTES = 4 << 20  # libpng objects to chunks above 8 MB
_NPZ_MARK = b"Tensor Playground state\n"  # opens a ZIP comment of ours
_NPZ_PLACE = re.compile(rb"at (\d+), (\d+) bytes")  # follows the mark, in place of format 2's JSON


def resampled(pixels: np.ndarray, shape: Shape | None) -> np.ndarray:
    """8- or 16-bit RGB, scaled to cover `shape` and cropped about the centre."""
    if shape is None or pixels.shape[:2] == shape:
        return pixels
    if pixels.dtype == np.uint8:
        return np.asarray(ImageOps.fit(Image.fromarray(pixels), shape[::-1]))
    return np.dstack([np.rint(images.fit(pixels[..., i], shape)).astype(np.uint16) for i in range(3)])


class Bands(NamedTuple):
    """A picture that is made as it is written."""

    rows: Iterable[np.ndarray]  # from the top, some at a time
    shape: Shape
    depth: int


def write_png(
    file: BinaryIO, pixels: np.ndarray | Bands, state: State | None = None, dpi: float | None = None
) -> None:
    """`pixels` is (rows, cols, 3), uint8 or uint16. The state comes last, so a viewer need not read it."""
    if isinstance(pixels, np.ndarray):
        pixels = Bands([pixels], (pixels.shape[0], pixels.shape[1]), 8 * pixels.itemsize)
    write_picture(file, *pixels, dpi)
    if state is not None:
        with (
            io.BufferedWriter(_StateChunks(file), _CHUNK_BYTES) as chunks,
            zipfile.ZipFile(chunks, "w") as zipped,
        ):
            archive.write_state(zipped, state, packed=True)
    write_chunk(file, b"IEND")


def write_npz(file: BinaryIO, fields: Mapping[str, Any], state: State | None = None) -> None:
    """Write an .npz whose members are the fields alone.

    The rest of `state` is an archive between the last member and the directory, where NumPy does not look.
    """
    with zipfile.ZipFile(file, "w") as zipped:  # numpy.savez would trip on a field named `file`
        for name, values in fields.items():
            archive.write_array(zipped, f"{name}.npy", values)
        if state:
            with zipfile.ZipFile(rest := io.BytesIO(), "w") as inner:
                archive.write_state(inner, state, packed=True, fields=False)
            zipped.comment = _NPZ_MARK + b"at %d, %d bytes" % (file.tell(), file.write(rest.getbuffer()))
            zipped.start_dir = file.tell()


def read_npz_state(path: Path) -> State | None:
    """The state in a saved .npz, or None for any other arrays."""
    if path.suffix.lower() != ".npz":
        return None
    with opened(path) as file, archive.damage_reported(path), zipfile.ZipFile(file) as zipped:
        if not zipped.comment.startswith(_NPZ_MARK):
            return None
        comment = zipped.comment.removeprefix(_NPZ_MARK)
        if not (place := _NPZ_PLACE.fullmatch(comment)):
            return archive.read_npz_state(zipped, comment)
        file.seek(int(place[1]))
        rest = file.read(min(int(place[2]), path.stat().st_size))
        return archive.read_npz_state(zipped, zipfile.ZipFile(io.BytesIO(rest)))


def read_state(path: Path) -> State | None:
    """The state in a saved PNG, or None for any other picture."""
    with opened(path) as file, archive.damage_reported(path):
        if file.read(len(PNG_MAGIC)) != PNG_MAGIC:
            return None
        payload = b"".join(_state_chunks(file))
        return archive.read_state(zipfile.ZipFile(io.BytesIO(payload))) if payload else None


class _StateChunks(io.RawIOBase):
    """Wraps what is written to it in state chunks."""

    def __init__(self, file: BinaryIO) -> None:
        self._file = file

    def writable(self) -> bool:
        return True

    def write(self, data: Any) -> int:
        part = data[:_CHUNK_BYTES]
        write_chunk(self._file, STATE_CHUNK, part)
        return len(part)


def _state_chunks(file: BinaryIO) -> Iterator[bytes]:
    end = file.seek(0, io.SEEK_END)
    position, kind = len(PNG_MAGIC), b""
    while kind != b"IEND":
        file.seek(position)
        length, kind = struct.unpack(">I4s", file.read(8).ljust(8, b"\0"))
        position += length + 12
        if position > end:
            raise ValueError("the file is truncated")
        data = file.read(length)
        if zlib.crc32(data, zlib.crc32(kind)) != int.from_bytes(file.read(4)):
            raise ValueError("a chunk fails its checksum")
        if kind == STATE_CHUNK:
            yield data


PNG_MAGIC = b"\x89PNG\r\n\x1a\n"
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
    file.write(PNG_MAGIC)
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
