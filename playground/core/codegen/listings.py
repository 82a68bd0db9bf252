"""A loop's step as text to read: its graph, its CUDA or its WGSL. `playground check` prints these."""

from collections.abc import Callable, Mapping

from playground.core.codegen.cuda import renderer as cuda_renderer
from playground.core.codegen.cuda import target as cuda
from playground.core.codegen.wgsl import renderer as wgsl_renderer
from playground.core.codegen.wgsl import target as wgsl
from playground.core.ir.graph import Node, walk
from playground.core.ir.ops import Op
from playground.core.ir.types import Precision, Shape
from playground.core.schedule.pipeline import make_plan
from playground.core.schedule.plan import Dispatch, Plan


def cuda_listing(updates: Mapping[Node, Node], grid: Shape, precision: Precision = "float32") -> str:
    tuning = cuda.Tuning.usual(grid)
    plan = make_plan(
        tuple(updates.values()), grid, cuda.target(cuda.TYPICAL, tuning, precision), tuple(updates)
    )
    sources = {key: each.source for key, each in cuda_renderer.render(plan, cuda.TYPICAL, tuning).items()}
    return _listing(plan, "kernel", lambda dispatch: [sources.get(dispatch, "// (a call to cuFFT)\n")])


def wgsl_listing(updates: Mapping[Node, Node], grid: Shape) -> str:
    plan = make_plan(tuple(updates.values()), grid, wgsl.target(wgsl.GUARANTEED), tuple(updates))
    passes = wgsl_renderer.render(plan, wgsl.GUARANTEED).passes
    return _listing(plan, "pass", lambda dispatch: [each.source for each in passes[dispatch]])


def _listing(plan: Plan, noun: str, sources: Callable[[Dispatch], list[str]]) -> str:
    parts = []
    for when, stages in {
        "when a parameter changes": plan.setup,
        "before the first step": [plan.prologue],
        "every step": [plan.main],
    }.items():
        texts = [text for stage in stages for dispatch in stage.dispatches for text in sources(dispatch)]
        for number, text in enumerate(texts, 1):
            parts.append(f"// ---- Run {when}: {noun} {number} of {len(texts)} ----\n{text}")
    return "\n".join(parts)


def format_graph(results: Mapping[str, Node]) -> str:
    """Print a graph with a line for each operation, and then the name of each result."""
    names: dict[Node, str] = {}
    lines: list[tuple[str, str]] = []
    for node in walk(results.values()):
        if node.op is Op.CONST:
            names[node] = f"{node.attr:g}"
            continue
        names[node] = f"%{len(lines)}"
        attr = "" if node.attr is None else f"[{_attribute(node.attr)}]"
        call = f"{names[node]} = {node.op}{attr} {', '.join(names[arg] for arg in node.args)}"
        lines.append((call.rstrip(), str(node.type)))
    width = min(60, max((len(call) for call, _ in lines), default=0))
    body = [f"{call:<{width}}  : {type}" for call, type in lines]
    return "\n".join([*body, *(f"{name} <- {names[node]}" for name, node in results.items())])


def _attribute(attr: object) -> str:
    """Print an attribute. A record's flags are named where they hold, and left out where they do not."""
    if not hasattr(attr, "_asdict"):
        return str(attr)
    items = [
        (name, value) for name, value in attr._asdict().items() if value is not False and value is not None
    ]
    return ", ".join(name if value is True else f"{name}={value}" for name, value in items) or "forward"
