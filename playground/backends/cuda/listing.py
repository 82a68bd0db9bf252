"""The CUDA that a loop becomes, for reading. This needs no GPU."""

from collections.abc import Mapping

from playground.backends.cuda.renderer import render
from playground.backends.cuda.target import TYPICAL, Tuning, target
from playground.compiler.pipeline import make_plan
from playground.ir.graph import Node
from playground.ir.types import Shape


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
