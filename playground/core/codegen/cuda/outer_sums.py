"""The launches of kernels/cuda/outer_sum.cuh, which sums a matrix's gradient."""

from playground.core.codegen.cuda.target import Launch
from playground.core.ir.types import blocks_for

_MOST_PARTS = 128  # about as many as a large card has multiprocessors
_MOST_SUMS = 1 << 22  # over all the parts


def launches(real: str, rows: int, cols: int, length: int) -> tuple[Launch, Launch, int]:
    """The kernels that add to a sum of this C type and take it, and the parts that it is kept in."""
    down = min(8, blocks_for(rows, 16))
    across = min(8, 32 // down, blocks_for(cols, 16))
    parts = max(1, min(_MOST_PARTS, length // 64, _MOST_SUMS // (rows * cols)))
    head = '#include "outer_sum.cuh"\nextern "C" __global__ void __launch_bounds__(256)'
    add = (
        f"{head} add(const {real}* lines, const int* picks, {real}* sums) {{\n"
        f"    outer_sum<{real}, {rows}, {cols}, {down}, {across}, {parts}>"
        f"(lines, {length}, picks, sums);\n}}\n"
    )
    take = (
        f"{head} take({real}* sums, {real}* out) {{\n"
        f"    take_outer_sum<{real}, {rows * cols}, {parts}>(sums, out);\n}}\n"
    )
    tiles = blocks_for(rows, 16 * down) * blocks_for(cols, 16 * across)
    return (
        Launch("add", add, "PPP", tiles * parts, 256),
        Launch("take", take, "PP", blocks_for(rows * cols, 64), 64),
        parts,
    )
