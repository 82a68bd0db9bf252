"""The CUDA that a loop becomes, for reading. This needs no GPU."""

from collections.abc import Mapping

from playground.core.codegen.cuda.renderer import render
from playground.core.codegen.cuda.target import TYPICAL, Tuning, target
from playground.core.ir.graph import Node
from playground.core.ir.types import Shape
from playground.core.schedule.pipeline import make_plan


def listing(updates: Mapping[Node, Node], grid: Shape) -> str:
    tuning, parts = Tuning.usual(grid), []
    plan = make_plan(tuple(updates.values()), grid, target(TYPICAL, tuning), tuple(updates))
    launches = render(plan, TYPICAL, tuning)
    for when, dispatches in {
        "when a parameter changes": [each for stage in plan.setup for each in stage.dispatches],
        "before the first step": plan.prologue.dispatches,
        "every step": plan.main.dispatches,
    }.items():
        for number, dispatch in enumerate(dispatches, 1):
            text = launches[dispatch].source if dispatch in launches else "// (a call to cuFFT)\n"
            parts.append(f"// ---- Run {when}: kernel {number} of {len(dispatches)} ----\n{text}")
    return "\n".join(parts)
