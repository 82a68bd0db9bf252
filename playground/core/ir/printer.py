"""A graph as text, one operation to a line."""

from collections.abc import Mapping

from playground.core.ir.graph import Node, walk
from playground.core.ir.ops import Op


def format_graph(results: Mapping[str, Node]) -> str:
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
    """A record's flags are named where they hold, and left out where they do not."""
    if not hasattr(attr, "_asdict"):
        return str(attr)
    items = [
        (name, value) for name, value in attr._asdict().items() if value is not False and value is not None
    ]
    return ", ".join(name if value is True else f"{name}={value}" for name, value in items) or "forward"
