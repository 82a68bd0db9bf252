"""Stills on disk: PNG pictures that carry the state which made them, and .npz fields."""

import io
import re
import struct
import zipfile
import zlib
from collections.abc import Iterable, Iterator, Mapping
from functools import partial
from pathlib import Path
from typing import Any, BinaryIO, NamedTuple

import numpy as np

from playground.core.ir.types import Shape
from playground.files import PartWriter, open_file
from playground.formats import archive
from playground.formats.state import State
from playground.media import fitting

PNG_MAGIC = b"\x89PNG\r\n\x1a\n"
_RGB, _PERCEPTUAL, _A_METRE = 2, 0, 1  # the format's own codes
_PAETH = 4
_INCH = 0.0254
_PIECE_BYTES = 1 << 17  # filtered at a time, so that the temporaries stay in the cache
# Ancillary, private and unsafe to copy: viewers skip it, and an editor that changes the picture drops it.
STATE_CHUNK = b"tpST"
_CHUNK_BYTES = 4 << 20  # libpng objects to chunks above 8 MB
_NPZ_MARK = b"Tensor Playground state\n"  # opens a ZIP comment of ours
_NPZ_PLACE = re.compile(rb"at (\d+), (\d+) bytes")  # follows the mark, in place of format 2's JSON


def resampled(pixels: np.ndarray, shape: Shape | None) -> np.ndarray:
    """Scale 8- or 16-bit RGB to cover `shape`, and crop it about the centre."""
    if shape is None or pixels.shape[:2] == shape:
        return pixels
    if pixels.dtype == np.uint8:
        from PIL import Image, ImageOps  # here, as the studio reads saved frames without it

        return np.asarray(ImageOps.fit(Image.fromarray(pixels), shape[::-1]))
    return np.dstack([np.rint(fitting.fit(pixels[..., i], shape)).astype(np.uint16) for i in range(3)])


class Bands(NamedTuple):
    """A picture whose rows are made as they are written."""

    rows: Iterable[np.ndarray]  # from the top, some at a time
    shape: Shape
    depth: int


def write_png(
    file: BinaryIO, pixels: np.ndarray | Bands, state: State | None = None, dpi: float | None = None
) -> None:
    """Write (rows, cols, 3) of uint8 or uint16 as a PNG. The state comes last, for viewers to skip."""
    if isinstance(pixels, np.ndarray):
        pixels = Bands([pixels], (pixels.shape[0], pixels.shape[1]), 8 * pixels.itemsize)
    write_chunk = partial(_write_chunk, file)
    (rows, cols), depth = pixels.shape, pixels.depth
    file.write(PNG_MAGIC)
    write_chunk(b"IHDR", struct.pack(">IIBBBBB", cols, rows, depth, _RGB, 0, 0, 0))
    write_chunk(b"sRGB", bytes([_PERCEPTUAL]))
    if dpi:
        write_chunk(b"pHYs", struct.pack(">IIB", round(dpi / _INCH), round(dpi / _INCH), _A_METRE))
    for data in _compressed(pixels):
        write_chunk(b"IDAT", data)
    if state is not None:
        parts = PartWriter(partial(write_chunk, STATE_CHUNK), _CHUNK_BYTES)
        with io.BufferedWriter(parts, _CHUNK_BYTES) as chunks, zipfile.ZipFile(chunks, "w") as zipped:
            archive.write_state(zipped, state, packed=True)
    write_chunk(b"IEND")


def _write_chunk(file: BinaryIO, kind: bytes, data: Any = b"") -> None:
    file.write(struct.pack(">I4s", len(data), kind))
    file.write(data)
    file.write(struct.pack(">I", zlib.crc32(data, zlib.crc32(kind))))


def _compressed(pixels: Bands) -> Iterator[bytes]:
    """A PNG's image data in pieces. No library here takes bands, and a print must not be whole in memory."""
    pixel_bytes = 3 * pixels.depth // 8
    above = np.zeros((1, pixels.shape[1] * pixel_bytes), np.uint8)
    deflate, rows = zlib.compressobj(3, strategy=zlib.Z_FILTERED), max(1, _PIECE_BYTES // above.size)
    for band in pixels.rows:
        for top in range(0, len(band), rows):
            piece = np.ascontiguousarray(band[top : top + rows], f">u{pixels.depth // 8}")
            lines = np.vstack([above, piece.view(np.uint8).reshape(len(piece), -1)])
            above = lines[-1:]
            if data := deflate.compress(_filtered(lines, pixel_bytes).tobytes()):
                yield data
    yield deflate.flush()


def _filtered(lines: np.ndarray, pixel_bytes: int) -> np.ndarray:
    """Apply PNG's Paeth filter to all the lines but the first, which is only the one above them."""
    padded = np.pad(lines, ((0, 0), (pixel_bytes, 0))).astype(np.int16)
    left, up, corner = padded[1:, :-pixel_bytes], padded[:-1, pixel_bytes:], padded[:-1, :-pixel_bytes]
    across, down = up - corner, left - corner
    miss_left, miss_up, miss_corner = np.abs(across), np.abs(down), np.abs(across + down)
    takes_left = miss_left <= np.minimum(miss_up, miss_corner)
    guess = corner + takes_left * down + (~takes_left & (miss_up <= miss_corner)) * across
    return np.pad(lines[1:] - guess.astype(np.uint8), ((0, 0), (1, 0)), constant_values=_PAETH)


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
    """Read the state in a saved .npz. Any other arrays give None."""
    if path.suffix.lower() != ".npz":
        return None
    with open_file(path) as file, archive.damage_reported(path), zipfile.ZipFile(file) as zipped:
        if not zipped.comment.startswith(_NPZ_MARK):
            return None
        comment = zipped.comment.removeprefix(_NPZ_MARK)
        if not (place := _NPZ_PLACE.fullmatch(comment)):
            return archive.read_npz_state(zipped, comment)
        file.seek(int(place[1]))
        rest = file.read(min(int(place[2]), path.stat().st_size))
        return archive.read_npz_state(zipped, zipfile.ZipFile(io.BytesIO(rest)))


def read_state(path: Path) -> State | None:
    """Read the state in a saved PNG. Any other picture gives None."""
    with open_file(path) as file, archive.damage_reported(path):
        if file.read(len(PNG_MAGIC)) != PNG_MAGIC:
            return None
        payload = b"".join(_state_chunks(file))
        return archive.read_state(zipfile.ZipFile(io.BytesIO(payload))) if payload else None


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
