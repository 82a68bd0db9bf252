"""Takes out of a step whatever need not be done at every step, or need not be done by a kernel."""

from collections import defaultdict
from collections.abc import Container, Mapping, Sequence

from playground.core.ir.graph import Node, dependents, reads_step, walk, walk_until
from playground.core.ir.ops import Op
from playground.core.ir.specs import COLLECTIVE, ELEMENTWISE, REDUCTIONS, SPECS
from playground.core.ir.types import Domain, Dtype
from playground.core.schedule.grouping import cost
from playground.core.schedule.plan import Target


def host_scalars(roots: Sequence[Node], target: Target) -> set[Node]:
    """The constants, and the scalars that the host can compute from the parameters."""
    order, on_host = walk(roots), target.host_ops | {Op.CONST, Op.PARAM}
    doubles = {node for node in order if node.type.dtype is Dtype.FLOAT64 and node.op in ELEMENTWISE}
    on_device = dependents(order, lambda node: node.op not in on_host and node not in doubles)
    return {node for node in order if node not in on_device and node.type.domain is Domain.SCALAR}


def hoistable(
    roots: Sequence[Node], known: set[Node], moving: Container[Node] | None, target: Target
) -> set[Node]:
    """The unchanging values that cost more to compute than to load. With no `moving`, every array changes."""
    order = walk(roots)
    changing = dependents(
        order, lambda node: reads_step(node) or (node.op is Op.INPUT and (moving is None or node in moving))
    )
    found: set[Node] = set()
    weight = dict.fromkeys(known, 0)
    for node in order:
        if node in changing or node in known:
            continue
        weight[node] = cost(node) + sum(weight[arg] for arg in node.args)
        if _reads_other_cells(node) or weight[node] > target.hoist_above:
            found.add(node)
            weight[node] = target.hoist_above + 1 if node.type.rows and node.type.cols else 0
    return found


def group_by_leaves(hoisted: Sequence[Node]) -> list[tuple[tuple[Node, ...], list[Node]]]:
    """Group values by the parameters and arrays that they read. A group follows those that it needs."""
    order = walk(hoisted)
    made_from: dict[Node, frozenset[Node]] = {}
    for node in order:
        own = frozenset([node] if node.op in (Op.PARAM, Op.INPUT) else [])
        made_from[node] = own.union(*(made_from[arg] for arg in node.args))
    groups: defaultdict[frozenset[Node], list[Node]] = defaultdict(list)
    for node in hoisted:
        groups[made_from[node]].append(node)
    return [(tuple(node for node in order if node in key), groups[key]) for key in sorted(groups, key=len)]


def carried_values(updates: Mapping[Node, Node], known: Container[Node]) -> list[dict[Node, Node]]:
    """The ways to have a step start the next one: by its row transforms, its reductions, or both.

    Each maps such a node to the same node of the next step's fields.
    """
    order = [node for node in walk_until(updates.values(), known) if node not in known]
    transforms = [
        node for node in order if node.op is Op.FFT and node.attr.axis == 1 and not node.attr.inverse
    ]
    reductions = [node for node in order if node.op in REDUCTIONS and node.attr is None]
    rows, totals = (_of_next_step(each, updates, known) for each in (transforms, reductions))
    ways = [rows, totals, rows | totals] if rows and totals else [rows or totals]
    return [way for way in ways if way and len({*way, *way.values()}) == 2 * len(way)]


def _of_next_step(
    nodes: Sequence[Node], updates: Mapping[Node, Node], known: Container[Node]
) -> dict[Node, Node]:
    """Rebuild, on the next step's fields, those nodes whose arguments take only cell work on the fields."""
    carried = {}
    for node in nodes:
        parts = [part for part in walk_until(node.args, known) if part not in known]
        if any(_reads_other_cells(part) or reads_step(part) for part in parts):
            continue
        following = dict(updates)
        for part in (*parts, node):  # rebuilt as it stands: simplifying could change the bits
            following[part] = part.with_args([following.get(arg, arg) for arg in part.args])
        carried[node] = following[node]
    return carried


def _reads_other_cells(node: Node) -> bool:
    return node.op in COLLECTIVE or (SPECS[node.op].stored_args > 0 and node.op is not Op.ELEMENT)
