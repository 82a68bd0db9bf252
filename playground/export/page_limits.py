"""Refuses a look that could hang or exhaust a browser's card. The studio runs strangers' links."""

import math
from collections.abc import Mapping, Sequence
from typing import Any

from playground.core.codegen.wgsl.target import RenderedPlan
from playground.core.ir.graph import Node, substitute, walk
from playground.core.ir.interpreter import interpret
from playground.core.ir.meanings import Environment
from playground.core.ir.ops import Op
from playground.core.ir.specs import COLLECTIVE, SPECS
from playground.core.ir.types import Shape
from playground.core.language.library import maths
from playground.core.schedule.plan import Plan
from playground.errors import InputError
from playground.export.page_plans import Plans

MAX_CELLS = 3840 * 2160
MAX_WORK = 2e10  # instructions in one step or view: about a tenth of a second on a laptop's built-in card
MAX_MEMORY = 1 << 30  # bytes, in all of a look's plans
MAX_SHADER = 250_000  # letters: a driver's compiler cannot be stopped
_TRANSFORM, _COLLECTIVE, _TAP = 200, 20, 4  # instructions a cell


def check_size(grid: Shape) -> None:
    if math.prod(grid) > MAX_CELLS:
        raise InputError(
            f"{grid[1]}x{grid[0]} is too large for the studio, which takes up to 3840x2160 cells"
        )


def work(roots: Sequence[Node], grid: Shape) -> float:
    """Roughly how many instructions these lowered values take, but for the taps of a direct `conv`."""

    def a_cell(node: Node) -> int:
        if node.op in (Op.STENCIL, Op.MATMUL):
            return _TAP * len(node.args)
        if node.op in COLLECTIVE:
            return _TRANSFORM if node.op is Op.FFT2 else _COLLECTIVE
        return SPECS[node.op].cost

    def cells(node: Node) -> int:
        return max(math.prod(each.shape(grid)) for each in (node, *node.args[:1]))

    return sum(a_cell(node) * cells(node) for node in walk(roots))


def _taps(convolution: Node) -> Node:
    down, right = convolution.args[2:]
    return (2 * down + 1) * (2 * right + 1)


class LimitedPlans(Plans):
    """The plans of a page, each of which is refused if it is past a limit with these sliders' `numbers`."""

    def __init__(self, grid: Shape, numbers: Mapping[str, float]) -> None:
        super().__init__(grid)
        self._numbers, self._memory = numbers, 0

    def add(
        self, roots: Sequence[Node], fields: tuple[Node, ...] | None = None, *, once: bool = False
    ) -> int:
        if (times := work(roots, self._grid) / MAX_WORK) > 1:
            raise InputError(
                f"this is too heavy for a browser: {'a step' if fields else 'a view or a start'} takes "
                f"{times:,.1f} times the work that is allowed. Choose a smaller size"
            )
        return super().add(self._with_kernels_limited(roots), fields, once=once)

    def _with_kernels_limited(self, roots: Sequence[Node]) -> Sequence[Node]:
        """Refuse a direct `conv` that is too wide. If a slider or time widens it later, it gives NaN."""
        direct, cells = [node for node in walk(roots) if node.op is Op.CONVOLVE], math.prod(self._grid)
        if not direct or (most := MAX_WORK // (_TAP * cells * len(direct))) >= cells:
            return roots
        taps = [_taps(node) for node in direct]
        is_known = not any(node.op is Op.INPUT for node in walk(taps))
        if not is_known or max(interpret(taps, self._grid, Environment(params=self._numbers))).item() > most:
            raise InputError(
                f"this is too heavy for a browser: at this size a direct conv may have {most:,.0f} taps, "
                'and its kernel cannot be a field. Give it method="fft"'
            )

        def limited(node: Node) -> Node | None:
            if node.op is not Op.CONVOLVE:
                return None
            fits = _taps(node) <= most
            reach = (maths.where(fits, each, 0) for each in node.args[2:])
            return node.with_args((*node.args[:2], *reach)) + maths.sqrt(fits - 1)

        return substitute(roots, limited)

    def _serialised(self, plan: Plan, code: RenderedPlan) -> dict[str, Any]:
        self._memory += sum(each.nbytes for each in plan.buffers) + sum(code.scratch)
        if self._memory > MAX_MEMORY:
            raise InputError(
                f"this is too heavy for a browser: it needs over {MAX_MEMORY >> 20} MB of the card's memory. "
                "Choose a smaller size"
            )
        if any(len(each.source) > MAX_SHADER for passes in code.passes.values() for each in passes):
            raise InputError("this is too heavy for a browser: its loops unroll into too much code")
        return super()._serialised(plan, code)
