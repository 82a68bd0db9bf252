"""One kernel's source and the shape that it is launched in."""

from dataclasses import dataclass

TILE_COLS, TILE_LAYERS = 64, 4  # a tile's threads, as in kernels/cuda/tile.cuh
TILE_THREADS = TILE_COLS * TILE_LAYERS


@dataclass(frozen=True)
class Launch:
    name: str
    source: str
    signature: str  # the arguments, in the `struct` module's letters
    blocks: int
    threads: int
    shared_bytes: int = 0
    members: int = 1  # of a batch: the blocks are launched for each
