"""Settles a graph for one size and one set of choices, leaving only what a back end runs."""

from collections.abc import Mapping, Sequence
from functools import lru_cache, reduce

import numpy as np

from playground.ir.graph import Node, apply, is_zero, lift, rewrite, spread
from playground.ir.table import Table
from playground.ir.types import FIELD, Shape
from playground.language.library import maths, reductions, spatial, spectral, values

STENCIL_SIDE = 31  # the longest side of a kernel that is held in a tile
STENCIL_TAPS = 225
TRANSFORM_COST = 80  # a round trip through the spectrum takes about as long as this many taps
PASS_COST = 16  # and one more pass over the field, this many


def lower(roots: Sequence[Node], grid: Shape, choices: Mapping[str, int]) -> list[Node]:
    return list(_lowered(tuple(roots), grid, tuple(choices.items())))


@lru_cache(maxsize=128)  # the window asks for the same views at every frame
def _lowered(roots: tuple[Node, ...], grid: Shape, chosen: tuple[tuple[str, int], ...]) -> list[Node]:
    choices = dict(chosen)

    def choose(node: Node) -> Node | None:
        if node.op == "param" and node.attr in choices:
            return lift(choices[node.attr])
        return node.args[1 + int(node.args[0].attr)] if node.op == "choose" else None

    def convolve(node: Node) -> Node | None:
        return _convolution(node.args[0], node.args[1], node.attr) if node.op == "conv" else None

    lowered = list(roots)
    for rule in (choose, convolve, _listed_as_field, lambda node: _sized(node, grid)):
        lowered = rewrite(lowered, rule)
    return lowered


def _sized(node: Node, grid: Shape) -> Node | None:
    rows, cols = grid
    match node.op:
        case "height":
            return lift(rows)
        case "width":
            return lift(cols)
        case "half_fx":
            return Node("col", (), node.type) / cols
        case "fx" | "fy":
            index, count = (
                (Node("col", (), node.type), cols) if node.op == "fx" else (Node("row", (), node.type), rows)
            )
            return (index - (index >= count / 2) * count) / count
        case "table":
            node.attr.check_fits(grid)
    return None


def _constants(listed: Node) -> np.ndarray:
    """A list's numbers, with zero in place of those that are only known at run time."""
    return np.reshape([weight.attr if weight.op == "const" else 0.0 for weight in listed.args], listed.attr)


def _listed_as_field(node: Node) -> Node | None:
    if node.op != "taps":
        return None
    field = Node("table", (), FIELD, Table.of(_constants(node), wraps=True))
    for (row, col), weight in zip(np.ndindex(node.attr), node.args, strict=True):
        if weight.op != "const":
            at_row = apply("remainder", values.centre_row + (row - node.attr[0] // 2), values.height)
            at_col = apply("remainder", values.centre_col + (col - node.attr[1] // 2), values.width)
            field += weight * apply("equal", values.row, at_row) * apply("equal", values.col, at_col)
    return field


def _convolution(a: Node, kernel: Node, method: str) -> Node:
    listed = spatial.written_out(kernel)
    terms = _rank_one_terms(listed[0]) if listed and method in ("auto", "separable") else None
    if method == "auto":
        method = _cheapest(listed[0], terms) if listed else "fft"
    if method == "fft":
        centred = spectral.ifftshift(kernel)
        if a.type.complex or kernel.type.complex:
            return spectral.ifft2(spectral.fft2(a) * spectral.fft2(centred))
        return spectral.irfft2(spectral.rfft2(a) * spectral.rfft2(centred))
    if listed is None:
        real = _direct(a, maths.real(kernel))
        return real + 1j * _direct(a, maths.imag(kernel)) if kernel.type.complex else real
    if terms is None or method == "direct":
        return _direct(a, listed[0]) * listed[1]
    passes = [
        _direct(_direct(a, spatial.taps([across])), spatial.taps([[w] for w in down]))
        for down, across in terms
    ]
    return reduce(Node.__add__, passes, spread(lift(0), a.type) if not passes else lift(0)) * listed[1]


def _rank_one_terms(listed: Node) -> list[tuple[list[float], list[float]]] | None:
    """Columns and rows whose outer products add up to a list of constants."""
    if any(weight.op != "const" for weight in listed.args) or not np.isfinite(_constants(listed)).all():
        return None
    return [(down.tolist(), across.tolist()) for down, across in separate(_constants(listed))]


def separate(kernel: np.ndarray, precision: float = 1e-7) -> list[tuple[np.ndarray, np.ndarray]]:
    """A kernel as a sum of outer products of a column and a row, by elimination on the largest entry.

    Unlike a singular value decomposition, this keeps whole-number kernels such as the binomial exact.
    """
    rest = kernel.astype(np.result_type(kernel, np.float64))
    negligible = precision * np.abs(rest).max()
    terms: list[tuple[np.ndarray, np.ndarray]] = []
    while np.abs(rest).max() > negligible and len(terms) < min(rest.shape):
        row, col = np.unravel_index(np.abs(rest).argmax(), rest.shape)
        terms.append((rest[:, col] / rest[row, col], rest[row].copy()))
        rest -= np.outer(*terms[-1])
    return terms


def _cheapest(listed: Node, terms: Sequence[object] | None) -> str:
    costs = {"direct": sum(not is_zero(weight) for weight in listed.args), "fft": TRANSFORM_COST}
    if terms is not None:
        costs["separable"] = len(terms) * (sum(listed.attr) + PASS_COST)
    return min(costs, key=costs.__getitem__) if max(listed.attr) <= STENCIL_SIDE else "fft"


def _direct(a: Node, kernel: Node) -> Node:
    if kernel.op == "taps" and max(kernel.attr) <= STENCIL_SIDE and len(kernel.args) <= STENCIL_TAPS:
        return maths.by_parts(lambda part: Node("stencil", (part, *kernel.args), FIELD, kernel.attr), a)
    used = apply("not_equal", kernel, 0)
    offsets = (values.row - values.centre_row, values.col - values.centre_col)
    reach = [reductions.max_(used * maths.abs_(offset)) for offset in offsets]
    return maths.by_parts(lambda part: Node("convolve", (part, kernel, *reach), FIELD), a)
