"""From a lowered graph to kernels: those hoisted, those carried from step to step, and the rest."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import lru_cache

from playground.backends import passes
from playground.backends.cuda.card import Card
from playground.backends.cuda.lines import Transform
from playground.backends.cuda.schedule import ANCHORS, GATHERS, Kernel, cost, schedule
from playground.ir.graph import Node, apply, dependents, rewrite, ticks, walk, walk_until
from playground.ir.primitives import PRIMITIVES
from playground.ir.types import FIELD, Domain, Shape
from playground.language import palettes
from playground.language.library import maths

KEPT_PLANS = 64  # planning is most of a switch to a preset whose kernels are compiled
WORTH_HOISTING = 24  # anything cheaper is quicker to work out again than to load
GIVEN = ("input", "table", "palette")


@dataclass(frozen=True, eq=False)
class Plan:
    grid: Shape
    card: Card
    roots: list[Node]
    numbers: list[Node]  # made from parameters alone: the host works them out
    given: list[Node]  # arrays that come from outside
    hoisted: list[Node]  # what `setup` stores, when a parameter that it reads changes
    setup: list[Kernel]
    main: list[Kernel]
    fields: dict[Node, Node] = field(default_factory=dict)  # for a loop: each field, and its next value
    carried: dict[Node, Node] = field(default_factory=dict)  # each transform that a step starts for the next
    prologue: list[Kernel] = field(default_factory=list)  # makes the carried transforms for the first step

    def shape(self, node: Node) -> Shape:
        return (1, palettes.LEVELS) if node.op == "palette" else node.type.shape(self.grid)


@lru_cache(maxsize=KEPT_PLANS)
def make_plan(
    values: tuple[Node, ...], grid: Shape, card: Card, fields: tuple[Node, ...] | None = None
) -> Plan:
    """With `fields`, the values are their next values in a loop."""
    transforms: dict[Node, Transform] = {}
    roots = rewrite(passes.split_transforms(values), lambda node: _for_gpu(node, grid, card, transforms))
    order = walk(roots)
    changing = passes.changing(order, fields)
    on_device = dependents(
        order, lambda node: node.op not in PRIMITIVES and node.op not in ("const", "param")
    )
    numbers = {node for node in order if node not in on_device and node.type.domain is Domain.SCALAR}
    outside = numbers | {node for node in order if node.op in GIVEN}
    known = outside | _hoistable(order, changing, outside)
    # A root needs a buffer of its own, and a kernel that can look at it.
    roots = [
        Node("copy", [root], root.type, index)
        if root in known or root.op == "cufft" or roots.count(root) > 1
        else root
        for index, root in enumerate(roots)
    ]
    hoisted = [node for node in walk_until(roots, known) if node in known and node not in outside]
    known = outside | set(hoisted)
    used = walk_until(roots, outside)
    plan = Plan(
        grid,
        card,
        roots,
        numbers=[node for node in used if node in numbers and node.op != "const"],
        given=[node for node in used if node.op in GIVEN],
        hoisted=hoisted,
        setup=schedule(hoisted, outside, grid, transforms),
        main=schedule(roots, known, grid, transforms),
        fields=dict(zip(fields, roots, strict=True)) if fields else {},
    )
    return _rotated(plan, known, transforms) if fields else plan


def _for_gpu(node: Node, grid: Shape, card: Card, transforms: dict[Node, Transform]) -> Node | None:
    if node.op == "box":
        sums = Node("scan", node.args[:1], FIELD.with_complex(True), ("wide", node.attr, False, False))
        return Node("box", (sums, node.args[1]), node.type, node.attr)
    if node.op == "colour" and len(node.args) == 1:
        return Node("lookup", (Node("palette", (), FIELD, node.attr), *node.args), FIELD)
    if node.op not in ("fft_rows", "fft_cols"):
        return None
    source, axis, inverse = node.args[0], int(node.op == "fft_rows"), node.attr
    real = source.type.complex != node.type.complex
    if transform := Transform.along(axis, grid if real else node.type.shape(grid), card, real=real):
        transforms[node] = transform
    else:
        if real and inverse:  # this also gives cuFFT a copy that it is free to overwrite
            col = Node("col", (), source.type.with_complex(False))
            source = maths.where(apply("equal", col * (col - grid[1] / 2), 0), maths.real(source), source)
        node = Node("cufft", [source], node.type, (axis, inverse))
    return node * (1 / (grid[0] * grid[1])) if inverse and axis == 1 else node


def _hoistable(order: Sequence[Node], changing: set[Node], outside: set[Node]) -> set[Node]:
    """The steady values that cost more to work out than to load."""
    found: set[Node] = set()
    weight = dict.fromkeys(outside, 0)
    for node in order:
        if node in changing or node in outside:
            continue
        weight[node] = cost(node) + sum(weight[arg] for arg in node.args)
        if node.op in ANCHORS or node.op in GATHERS or weight[node] > WORTH_HOISTING:
            found.add(node)
            weight[node] = WORTH_HOISTING + 1 if node.type.rows and node.type.cols else 0
    return found


def _rotated(plan: Plan, known: set[Node], transforms: dict[Node, Transform]) -> Plan:
    """Moves each step's first row transforms to the end of the step before, if that saves kernels.

    There they join the inverse transforms that made the fields, so a field is not read back for them.
    """
    carried = {}
    for node in walk_until(plan.roots, known):
        if node.op != "fft_rows" or node.attr or node in known:
            continue
        parts = [part for part in walk_until(node.args, known) if part not in known]
        if any(part.op in ANCHORS or part.op in GATHERS or ticks(part) for part in parts):
            continue
        following = dict(plan.fields)
        for part in (*parts, node):  # rebuilt as it stands: simplifying could change the bits
            following[part] = Node(
                part.op, [following.get(arg, arg) for arg in part.args], part.type, part.attr
            )
        carried[node] = following[node]
        transforms[following[node]] = transforms[node]
    if not carried or not carried.keys().isdisjoint(carried.values()):
        return plan
    main = schedule([*plan.roots, *carried.values()], known | carried.keys(), plan.grid, transforms)
    if len(main) >= len(plan.main):
        return plan
    return replace(
        plan, main=main, carried=carried, prologue=schedule(list(carried), known, plan.grid, transforms)
    )
