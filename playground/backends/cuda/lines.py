"""The shapes of the kernels that work along lines: transforms and scans."""

from dataclasses import dataclass

from playground.backends.cuda.card import Card
from playground.backends.cuda.launch import blocks_for
from playground.backends.cuda.radices import MAX_THREADS, RadixPlan, radix_plan
from playground.ir.types import Shape

REGISTERS = 65_536  # in one multiprocessor, on every card that CUDA supports


@dataclass(frozen=True)
class Tuning:
    """Launch shapes and layouts. None of these changes a bit of the result."""

    strip: int  # columns of a spectrum that are stored together
    row_lines: int  # lines to a block, unless they are so short that more are needed to fill a warp
    col_lines: int
    row_registers: int = 0  # to a thread, at most; 0 for as few as the points need
    col_registers: int = 0

    @classmethod
    def usual(cls, grid: Shape) -> "Tuning":
        """Memory moves in sectors of four points, so four columns to a block suit both kinds of kernel.

        Tall columns leave room for too few such blocks, and short ones make too few to fill the card.
        Then two columns from each of two rows make up a sector.
        """
        strip = 4 if 512 < grid[0] <= 2048 else 2
        registers = 128 if grid[0] * grid[1] <= 512 * 512 else 0
        return cls(strip, 2, strip, registers, registers)


@dataclass(frozen=True)
class Transform:
    """Transforms along one axis of a grid, by kernels/fft.cuh."""

    plan: RadixPlan
    walker: str
    count: int  # of lines
    card: Card

    @classmethod
    def along(
        cls, axis: int, shape: Shape, card: Card, *, real: bool = False, batch: int = 1
    ) -> "Transform | None":
        """`shape` is that of the real side, if there is one. None leaves the length to cuFFT."""
        halved = real and shape[1] % 2 == 0
        length, count = shape[axis] // (1 + halved), shape[1 - axis]
        plan = radix_plan(length, length * count * batch)
        walker = "Columns" if axis == 0 else "EvenRows" if halved else "OddRows" if real else "ComplexRows"
        found = cls(plan, walker, count, card) if plan else None
        return found if found and found.shared_bytes(1) <= card.shared_bytes else None

    @property
    def columns(self) -> bool:
        return self.walker == "Columns"

    @property
    def capacity(self) -> int:
        """How many transforms' worth of points a thread can hold at once."""
        return max(1, min(4, 32 // self.plan.points, self._most_registers(1) // (4 * self.plan.points)))

    def _room(self, lines: int) -> int:
        """Points of shared memory to a line: padding, and a stagger that puts lines in different banks."""
        length = self.plan.length
        padded = length + 1 + length // (4 if length <= 512 else 8 if length <= 4096 else 16)
        return padded + (max(1, 16 // lines) - padded) % 16 if lines > 1 else padded

    def shared_bytes(self, lines: int) -> int:
        return 8 * lines * self._room(lines)

    def _most_registers(self, lines: int) -> int:
        return min(255, REGISTERS // (blocks_for(lines * self.plan.threads, 128) * 128))

    def _fits(self, lines: int, live: int) -> bool:
        return (
            lines * self.plan.threads <= MAX_THREADS
            and self.shared_bytes(lines) <= self.card.shared_bytes
            and self._most_registers(lines) >= 2 * self.plan.points * live + 32
        )

    def shaped(self, tuning: Tuning, live: int = 1) -> "ShapedTransform":
        """`live` is how many transforms' worth of points a thread holds at once."""
        lines = tuning.col_lines if self.columns else tuning.row_lines
        while lines * self.plan.threads < 32 and lines < self.count:
            lines *= 2
        while lines > 1 and not self._fits(lines, live):
            lines //= 2
        registers = tuning.col_registers if self.columns else tuning.row_registers
        needed = 2 * self.plan.points * live + (32 if self.plan.points <= 16 else 64)
        registers = min(max(registers, needed, 64), self._most_registers(lines))
        threads = lines * self.plan.threads
        resident = max(1, min(16, 1024 // threads, REGISTERS // (registers * blocks_for(threads, 32) * 32)))
        radices = ", ".join(map(str, self.plan.radices))
        sizes = f"{self.plan.threads}, {self.plan.points}, {lines}, {self._room(lines)}"
        cells = f"{self.walker}<Stockham<Radices<{radices}>, {sizes}>>"
        roomy = registers >= needed + 2 * self.plan.points
        return ShapedTransform(cells, lines, threads, resident, self.shared_bytes(lines), roomy)


@dataclass(frozen=True)
class ShapedTransform:
    cells: str  # the C++ type
    lines: int
    threads: int
    resident: int  # blocks that should fit a multiprocessor together
    shared_bytes: int
    roomy: bool  # whether there are registers to ask for other arrays before the transform, hiding the wait


@dataclass(frozen=True)
class Scan:
    """Scans along one axis, by kernels/scan.cuh. `threads` and `items` fix the order of the additions."""

    axis: int
    lines: int
    threads: int
    items: int

    @classmethod
    def along(cls, axis: int, length: int, value_bytes: int = 4) -> "Scan":
        items = 16 if length > 1024 and value_bytes <= 8 else 8 if length > 256 else 4
        if axis == 0:
            return cls(axis, 16, 32 if length > 64 else 8, items)
        return cls(
            axis, 1, next((threads for threads in (32, 64, 128) if threads * items >= length), 256), items
        )

    def cells(self, monoid: str, reverse: bool) -> str:
        return (
            f"Scan<{monoid}, {self.axis}, {str(reverse).lower()}, {self.lines}, {self.threads}, {self.items}>"
        )
