"""The kernels in kernels/cuda/arrays/, specialised for `playground.ops`. Most sizes are arguments."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from playground.core.codegen.cuda.target import TILE_COLS, TILE_LAYERS, DeviceProperties, Launch, Tuning
from playground.core.codegen.cuda.walkers import FftShape, ScanShape
from playground.core.ir.convolution import fits_a_tile
from playground.core.ir.types import blocks_for
from playground.core.schedule.fft import Pass, Stockham

THREADS = 256
Dtype = np.dtype[Any]
_C_TYPES = {
    "b1": "bool", "i1": "signed char", "i2": "short", "i4": "int", "i8": "long long", "u1": "unsigned char",
    "u2": "unsigned short", "u4": "unsigned", "u8": "unsigned long long", "f2": "Half", "f4": "float",
    "f8": "double", "c8": "Complex", "c16": "ComplexOf<double>",
}  # fmt: skip


def c_type(dtype: Dtype) -> str:
    return _C_TYPES[f"{dtype.kind}{dtype.itemsize}"]


def _source(file: str, headers: Sequence[str], types: dict[str, str], **constants: object) -> str:
    """The C++ that includes one of those kernels, after the types and constants that specialise it."""
    lines = [f'#include "{header}.cuh"' for header in headers]
    lines += [f"using {name} = {text};" for name, text in types.items()]
    lines += [
        f"#define {name} {str(value).lower() if isinstance(value, bool) else value}"
        for name, value in constants.items()
    ]
    return "\n".join([*lines, f'#include "arrays/{file}.cu"', ""])


def _flat(file: str, signature: str, count: int, types: dict[str, Dtype], **constants: object) -> Launch:
    """A launch with one thread for each of `count` elements."""
    text = _source(file, ["grid"], {name: c_type(dtype) for name, dtype in types.items()}, **constants)
    return Launch(file, text, signature, blocks_for(count, THREADS), THREADS)


def gather(source: Dtype, target: Dtype, rank: int, edge: str, count: int) -> Launch:
    types = {"In": source, "Out": target}
    return _flat("gather", "PPqd" + "q" * 5 * rank, count, types, RANK=rank, EDGE=f"Edge::{edge}")


def fold(dtype: Dtype, count: int) -> Launch:
    return _flat("fold", "PPiiiiii", count, {"T": dtype})


def pointwise(operation: str, source: Dtype, target: Dtype, count: int) -> Launch:
    return _flat("pointwise", "PPPqq", count, {"In": source, "Out": target}, OPERATION=operation)


def finite(real: Dtype, count: int) -> Launch:
    return _flat("finite_values", "PqP", count, {"T": real})


def real_ends(real: Dtype, lines: int) -> Launch:
    return _flat("real_ends", "Pqq", lines, {"T": real})


def transform(
    work: Pass,
    fft: Stockham,
    gpu: DeviceProperties,
    tuning: Tuning,
    strips: tuple[int, int] = (0, 0),
    parts: int = 1,
) -> Launch:
    shaped, inverse = FftShape.of(fft, gpu, tuning), work.inverse
    cell = "float" if work.real else "Complex"
    types = {
        "Cells": shaped.cells,
        "Cell": cell,
        "In": "Complex" if inverse else cell,
        "Out": cell if inverse else "Complex",
    }
    text = _source(
        "transform", [*shaped.headers, "fft"], types,
        THREADS=shaped.threads, BLOCKS=shaped.resident, BLOCK_LINES=shaped.lines,
        LINE_LENGTH=fft.radices.length, COLUMNS=fft.columns, INVERSE=inverse,
        SOURCE_STRIP=strips[0], TARGET_STRIP=strips[1], PARTS=parts,
    )  # fmt: skip
    blocks = (work.outer if fft.columns else 1) * blocks_for(fft.count, shaped.lines)
    return Launch("transform", text, "PPPiiif", blocks, shaped.threads, shaped.shared_bytes)


def scan(
    shape: ScanShape, kind: str, dtype: Dtype, blocks: int, *, reverse: bool, exclusive: bool, totals: bool
) -> Launch:
    types = {"T": c_type(dtype), "Op": f"{kind.title()}<T>", "Cells": shape.cells("Op", reverse)}
    threads = shape.lines * shape.threads
    options = {"REVERSE": reverse, "EXCLUSIVE": exclusive, "TOTALS": totals}
    text = _source("scan", ["scan"], types, THREADS=threads, AXIS=shape.axis, **options)
    return Launch("scan", text, "PPPiiiiid", blocks, threads)


def convolve(dtype: Dtype, edge: str, kernel: tuple[int, ...], images: int, rows: int, cols: int) -> Launch:
    tiled = fits_a_tile(kernel)
    items = 32 // dtype.itemsize if tiled and dtype.itemsize < 16 else 1
    types = {"T": c_type(dtype), "Cells": f"Tile<{items}>"}
    sides = kernel if tiled else (0, 0)
    text = _source(
        "convolve", ["convolution"], types, EDGE=f"Edge::{edge}", KERNEL_ROWS=sides[0], KERNEL_COLS=sides[1]
    )
    blocks = images * blocks_for(rows, TILE_LAYERS * items) * blocks_for(cols, TILE_COLS)
    return Launch("convolve", text, "PPPiiiiii", blocks, THREADS)
