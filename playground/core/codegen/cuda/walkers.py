"""Configures the walkers of transforms and scans.

A walker is a class template in kernels/cuda/ that shares a kernel's cells among its threads.
"""

from dataclasses import dataclass
from functools import cache

from playground.core.codegen.butterflies import SourceArithmetic, butterfly
from playground.core.codegen.cells import block
from playground.core.codegen.cuda.target import DeviceProperties, Tuning
from playground.core.ir.types import blocks_for
from playground.core.schedule.fft import MAX_THREADS, RADICES, REGISTERS, Stockham


@dataclass(frozen=True)
class FftShape:
    """The launch shape of transforms along one axis, for kernels/cuda/fft.cuh."""

    cells: str  # the C++ type
    headers: tuple[str, ...]  # that it needs, of `butterfly_headers`
    lines: int
    threads: int
    resident: int  # blocks that should fit a multiprocessor together
    shared_bytes: int
    can_preload: bool  # whether it has the registers to start other loads before the transform

    @classmethod
    def of(cls, fft: Stockham, gpu: DeviceProperties, tuning: Tuning, live: int = 1) -> "FftShape":
        """Choose a shape. `live` is how many transforms' worth of points a thread holds at once."""
        plan, points = fft.radices, fft.radices.points * fft.words  # a wide point counts twice

        def fits(lines: int) -> bool:
            return (
                lines * plan.threads <= MAX_THREADS
                and fft.shared_bytes(lines) <= gpu.shared_bytes
                and fft.most_registers(lines) >= 2 * points * live + (64 if plan.chirped else 32)
            )

        lines = tuning.col_lines if fft.columns else tuning.row_lines
        while lines * plan.threads < 32 and lines < fft.count:
            lines *= 2
        while lines > 1 and not fits(lines):
            lines //= 2
        registers = tuning.col_registers if fft.columns else tuning.row_registers
        needed = 2 * points * live + (32 if points <= 16 and not plan.chirped else 64)
        registers = min(max(registers, needed, 64), fft.most_registers(lines))
        threads = lines * plan.threads
        resident = max(1, min(16, 1024 // threads, REGISTERS // (registers * blocks_for(threads, 32) * 32)))
        radices = ", ".join(map(str, plan.radices))
        sizes = f"{plan.threads}, {plan.points}, {lines}, {fft.pitch(lines)}"
        line = f"Stockham<Radices<{radices}>, {sizes}>"
        cells = f"{fft.walker}<{f'Bluestein<{plan.chirped}, {line}>' if plan.chirped else line}>"
        return cls(
            cells,
            tuple(f"butterfly{each}" for each in sorted(set(plan.radices))),
            lines,
            threads,
            resident,
            fft.shared_bytes(lines),
            registers >= needed + 2 * points,
        )


@cache
def butterfly_headers() -> dict[str, str]:
    """The generated header of each radix, by its name."""
    return {f"butterfly{radix}.cuh": _butterfly_header(radix) for radix in (1, *RADICES)}


def _either_precision(number: float | complex) -> str:
    if isinstance(number, complex):
        return f"Complex{{{_either_precision(number.real)}, {_either_precision(number.imag)}}}"
    return f"Real({float(number)!r})"


def _butterfly_header(radix: int) -> str:
    code = SourceArithmetic("const Complex {} = {};", _either_precision, "fused({}, {}, {})")
    results = butterfly(code, [f"p{index}" for index in range(radix)])
    body = [
        *(f"const Complex p{index} = v[{index}];" for index in range(radix)),
        *code.lines,
        *(f"v[{index}] = {result};" for index, result in enumerate(results)),
    ]
    function = block(f"template <> INLINE void butterfly<{radix}>(Complex* v)", body)
    return "\n".join(["#pragma once", '#include "butterfly.cuh"', *function, ""])


@dataclass(frozen=True)
class ScanShape:
    """The launch shape of a scan, for kernels/cuda/scan.cuh. `threads` and `items` fix the sums' order."""

    axis: int
    lines: int
    threads: int
    items: int

    @classmethod
    def along(cls, axis: int, length: int, value_bytes: int = 4) -> "ScanShape":
        items = 16 if length > 1024 and value_bytes <= 8 else 8 if length > 256 else 4
        if axis == 0:
            return cls(axis, 16, 32 if length > 64 else 8, items)
        return cls(
            axis, 1, next((threads for threads in (32, 64, 128) if threads * items >= length), 256), items
        )

    @classmethod
    def whole(cls, axis: int, length: int, value_bytes: int) -> "ScanShape | None":
        """A shape whose threads hold a whole line at once, if there is one."""
        usual = cls.along(axis, length, value_bytes)
        if usual.threads * usual.items >= length:
            return usual
        threads = 64 if length <= 1152 else 128 if length <= 2304 else 256
        lines, items = min(8, MAX_THREADS // threads), blocks_for(length, threads)
        return cls(axis, lines, threads, items) if axis == 0 and items * value_bytes <= 18 * 8 else None

    def cells(self, monoid: str, reverse: bool) -> str:
        return (
            f"Scan<{monoid}, {self.axis}, {str(reverse).lower()}, {self.lines}, {self.threads}, {self.items}>"
        )
