"""What the compiler and the renderer know of a GPU. It is plain numbers, so neither needs one."""

from dataclasses import dataclass

from playground.compiler import rewrites
from playground.compiler.target import Target
from playground.ir.specs import ELEMENTWISE
from playground.ir.types import Shape


@dataclass(frozen=True)
class DeviceProperties:
    name: str
    architecture: int  # compute capability, as in sm_86
    multiprocessors: int
    shared_bytes: int  # the most that one block may have


TYPICAL = DeviceProperties("a typical laptop GPU", 86, 30, 99 * 1024)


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


def target(gpu: DeviceProperties, tuning: Tuning) -> Target:
    return Target(
        rewrites=(
            rewrites.split_transforms,
            rewrites.gpu_transforms,
            rewrites.boxes_as_scans,
            rewrites.deposits_in_fixed_point,
        ),
        host_ops=ELEMENTWISE,
        hoist_above=24,
        line_cost=160,  # transforms and scans repeat their cell work up to 64 times, unrolled
        halo_cost=80,
        fuses_reductions=True,
        in_place=True,
        shared_bytes=gpu.shared_bytes,
        strip=tuning.strip,
    )
