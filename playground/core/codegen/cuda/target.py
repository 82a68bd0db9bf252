"""Plain descriptions of a GPU, a tuning and a kernel's launch. Planning and rendering need no real GPU."""

from dataclasses import dataclass
from itertools import product, starmap

from playground.core.ir.specs import ELEMENTWISE
from playground.core.ir.types import Dtype, Precision, Shape
from playground.core.schedule import rewrites
from playground.core.schedule.fft import REGISTERS
from playground.core.schedule.plan import PatchShape, Target

TILE_COLS, TILE_LAYERS = 64, 4  # a tile's threads, as in kernels/cuda/tile.cuh
TILE_THREADS = TILE_COLS * TILE_LAYERS
_OTHER_REGISTERS = 40  # of a patch's thread: for addresses, neighbours and the cell in hand
_PATCH_SHARED_BYTES = 96 * 1024  # of a multiprocessor


@dataclass(frozen=True)
class DeviceProperties:
    name: str
    architecture: int  # compute capability, as in sm_86
    multiprocessors: int
    shared_bytes: int  # the most that one block may have


TYPICAL = DeviceProperties("a typical laptop GPU", 86, 30, 99 * 1024)


@dataclass(frozen=True)
class Tuning:
    """Launch shapes, layouts, and how much is fused. None of these changes a bit of the result."""

    strip: int  # columns of a spectrum that are stored together
    row_lines: int  # lines to a block, unless they are so short that more are needed to fill a warp
    col_lines: int
    row_registers: int = 0  # to a thread, at most; 0 for as few as the points need
    col_registers: int = 0
    blocked_steps: int = 8
    memory_cost: int = 35  # as in `Target`; with 0, nothing goes by patches
    patch_rows: int = 0  # to a thread of a patch; 0 to have the scheduler choose
    patch_threads: int = 0
    tile_items: int = 0  # cells to a thread of a tile, at most; 0 to go by the work
    tile_resident: int = 1  # tiles that must fit a multiprocessor together, which limits their registers
    side_by_side: bool = True  # whether kernels that share no buffer may run at once
    # Transforms and scans repeat their cell work up to 64 times, unrolled. These are as in `Target`.
    line_cost: int = 160
    scan_cost: int = 160
    halo_cost: int = 80
    reduction_cost: int = 800
    hoist_above: int = 24

    @classmethod
    def usual(cls, grid: Shape) -> "Tuning":
        """The tuning to start from, for a grid of this size.

        Memory moves in sectors of four points, so four columns to a block suit both kinds of kernel. Tall
        columns leave room for too few such blocks, and short ones make too few to fill the card. Then two
        columns from each of two rows make up a sector.
        """
        strip = 4 if 512 < grid[0] <= 2048 else 2
        registers = 128 if grid[0] * grid[1] <= 512 * 512 else 0
        if grid[0] * grid[1] <= 1 << 20:
            return cls(strip, 2, strip, registers, registers)
        # Out of the cache, a pass over memory costs more than a launch does, and a crowded scan more still.
        return cls(strip, 2, strip, line_cost=400, scan_cost=60, hoist_above=48)


def target(gpu: DeviceProperties, tuning: Tuning, precision: Precision = "float32") -> Target:
    return Target(
        rewrites=(
            rewrites.split_transforms,
            rewrites.gpu_transforms,
            rewrites.small_boxes_as_stencils,
            rewrites.long_boxes_as_scans,
            rewrites.spreads_in_one_pass,
            rewrites.deposits_in_fixed_point,
        ),
        host_ops=ELEMENTWISE,
        hoist_above=tuning.hoist_above,
        line_cost=tuning.line_cost,
        scan_cost=tuning.scan_cost,
        halo_cost=tuning.halo_cost,
        fuses_reductions=True,
        reduction_cost=tuning.reduction_cost,
        in_place=True,
        shared_bytes=gpu.shared_bytes,
        patch_shapes=_patch_shapes(gpu, tuning, precision) if tuning.memory_cost else (),
        processors=gpu.multiprocessors,
        memory_cost=tuning.memory_cost,
        blocked_steps=tuning.blocked_steps,
        strip=tuning.strip,
        precision=precision,
    )


def _patch_shapes(gpu: DeviceProperties, tuning: Tuning, precision: Precision) -> tuple[PatchShape, ...]:
    """The shapes that kernels/cuda/patch.cuh can take, in which a thread has four columns."""
    words = Dtype.FLOAT32.at(precision).words

    def shape(rows: int, threads: int, lanes: int) -> PatchShape:
        resident = 512 // threads
        arrays = (REGISTERS // (resident * threads) - _OTHER_REGISTERS * (1 + words) // 2) // (4 * rows)
        shared = min(gpu.shared_bytes, _PATCH_SHARED_BYTES // resident) // words
        return PatchShape(threads // lanes * rows, 4 * lanes, rows, 4, arrays, shared // 4, resident, True)

    rows = [tuning.patch_rows] if tuning.patch_rows else [8, 4, 2, 1]
    threads = [tuning.patch_threads] if tuning.patch_threads else [256, 384, 512]
    return tuple(starmap(shape, product(rows, threads, (32, 16))))


@dataclass(frozen=True)
class Launch:
    """A kernel's source, and the shape to launch it in."""

    name: str
    source: str
    signature: str  # the arguments, in the `struct` module's letters
    blocks: int
    threads: int
    shared_bytes: int = 0
    members: int = 1  # of a batch: the blocks are launched for each
