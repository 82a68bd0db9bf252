"""Graph passes that both back ends use."""

from collections.abc import Collection, Container, Sequence

from playground.ir.graph import Node, dependents, rewrite, ticks, walk


def split_transforms(roots: Sequence[Node]) -> list[Node]:
    """Each 2-D transform as `fft_rows` and `fft_cols`, whose attribute says whether it is the inverse.

    A row transform is real on the side where its type is. Each inverse divides by its own length.
    """

    def split(node: Node) -> Node | None:
        if node.op in ("rfft2", "fft2"):
            return Node("fft_cols", [Node("fft_rows", node.args, node.type, False)], node.type, False)
        if node.op in ("irfft2", "ifft2"):
            return Node("fft_rows", [Node("fft_cols", node.args, node.args[0].type, True)], node.type, True)
        return None

    return rewrite(roots, split)


def changing(order: Sequence[Node], moving: Container[Node] | None) -> set[Node]:
    """What differs from run to run, given the arrays that do (None for all). The rest can be hoisted."""
    return dependents(
        order, lambda node: ticks(node) or (node.op == "input" and (moving is None or node in moving))
    )


def settings(roots: Collection[Node]) -> list[Node]:
    """The parameters and arrays that the roots are made from."""
    return [node for node in walk(roots) if node.op in ("param", "input")]
