"""The 3x3 filters of a picture editor."""

from playground.core.ir.builders import taps
from playground.core.ir.graph import Node
from playground.core.language.library.maths import abs_
from playground.core.language.library.spatial import NEIGHBOURS, conv
from playground.core.language.library.table import Edge, function


@function(NEIGHBOURS)
def soften(a: Node, edge: Edge = "wrap") -> Node:
    """The 3x3 binomial blur, which is nearly a Gaussian."""
    return conv(a, taps([[1, 2, 1], [2, 4, 2], [1, 2, 1]]) / 16, edge=edge)


@function(NEIGHBOURS)
def outline(a: Node, edge: Edge = "wrap") -> Node:
    """The strength of edges: the sum of the sizes of the two Sobel slopes."""
    across, down = taps([[1, 0, -1], [2, 0, -2], [1, 0, -1]]), taps([[1, 2, 1], [0, 0, 0], [-1, -2, -1]])
    return abs_(conv(a, across, edge=edge)) + abs_(conv(a, down, edge=edge))


@function(NEIGHBOURS)
def emboss(a: Node, edge: Edge = "wrap") -> Node:
    """The relief of `a` under a light from the lower right; 0 where it is flat."""
    return conv(a, taps([[-2, -1, 0], [-1, 0, 1], [0, 1, 2]]), edge=edge)
