"""The WGSL that a loop becomes within WebGPU's guaranteed limits, for reading. This needs no adapter."""

from collections.abc import Mapping

from playground.core.codegen.wgsl.renderer import render
from playground.core.codegen.wgsl.target import GUARANTEED, target
from playground.core.ir.graph import Node
from playground.core.ir.types import Shape
from playground.core.schedule.pipeline import make_plan


def listing(updates: Mapping[Node, Node], grid: Shape) -> str:
    plan, parts = make_plan(tuple(updates.values()), grid, target(GUARANTEED), tuple(updates)), []
    code = render(plan, GUARANTEED)
    for when, dispatches in {
        "when a parameter changes": [each for stage in plan.setup for each in stage.dispatches],
        "before the first step": plan.prologue.dispatches,
        "every step": plan.main.dispatches,
    }.items():
        passes = [each for dispatch in dispatches for each in code.passes[dispatch]]
        for number, each in enumerate(passes, 1):
            parts.append(f"// ---- Run {when}: pass {number} of {len(passes)} ----\n{each.source}")
    return "\n".join(parts)
