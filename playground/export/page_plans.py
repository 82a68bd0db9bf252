"""Plans, with their WGSL and their constants, as the plain data that a web page runs."""

import re
from collections.abc import Hashable, Sequence
from functools import lru_cache
from typing import Any, Generic, TypeVar

import numpy as np

from playground.core.codegen.wgsl.renderer import render
from playground.core.codegen.wgsl.target import GUARANTEED, Binding, RenderedPlan, target
from playground.core.ir.graph import Node, walk
from playground.core.ir.ops import Op
from playground.core.ir.types import Shape
from playground.core.schedule.pipeline import KEPT_PLANS, make_plan
from playground.core.schedule.plan import Plan, Stage
from playground.core.schedule.rewrites import without_complex

Item = TypeVar("Item", bound=Hashable)
_PIECE, _INDENT = re.compile(r"\n(?=fn |@|var|alias)"), re.compile(r"^ +", re.MULTILINE)


class Numbered(dict[Item, int], Generic[Item]):
    """Gives each new item the next index."""

    def __missing__(self, item: Item) -> int:
        return self.setdefault(item, len(self))


class Plans:
    """The plans of a page. Whatever two have in common is held once, down to a function of WGSL."""

    def __init__(self, grid: Shape) -> None:
        self._grid, self._target = grid, target(GUARANTEED)
        self._indices: dict[object, int] = {}
        self._plans: list[dict[str, Any]] = []
        self._shaders = Numbered[str]()
        self.arrays = Numbered[bytes]()

    def add(
        self, roots: Sequence[Node], fields: tuple[Node, ...] | None = None, *, once: bool = False
    ) -> int:
        """The index of the plan of these lowered values. What runs `once` is guarded, and hoists nothing."""
        return self._index(tuple(roots), self._grid, fields, once)

    def add_picture(self, pixels: Node, shape: Shape) -> int:
        """The index of the plan of a picture that is drawn on a canvas of its own."""
        return self._index((pixels,), shape, None, False)

    def _index(
        self, roots: tuple[Node, ...], grid: Shape, fields: tuple[Node, ...] | None, once: bool
    ) -> int:
        if (key := (roots, grid, fields, once)) not in self._indices:
            plan = make_plan(roots, grid, self._target, fields, guarded=once, hoist=not once)
            self._indices[key] = len(self._plans)
            self._plans.append(self._serialised(plan, _rendered(plan)))
        return self._indices[key]

    def data(self) -> dict[str, Any]:
        """All the plans and shaders. The shaders' pieces are sorted, so that Deflate finds alike ones."""
        shaders = [_PIECE.split(_INDENT.sub("", source)) for source in self._shaders]
        pieces = {piece: index for index, piece in enumerate(sorted(set().union(*shaders)))}
        listed = [[pieces[piece] for piece in shader] for shader in shaders]
        return {"plans": self._plans, "shaders": listed, "pieces": list(pieces)}

    def _serialised(self, plan: Plan, code: RenderedPlan) -> dict[str, Any]:
        """A plan as JSON. The renderer's scratch buffers and tables follow the plan's own buffers."""
        first = {"buffer": 0, "scratch": len(plan.buffers), "table": len(plan.buffers) + len(code.scratch)}
        constants = {place: node.attr.array(plan.grid).tobytes() for node, place in plan.constants.items()}
        roots = {}
        for place, table in enumerate(code.tables, first["table"]):
            if table.roots:
                roots[place] = _as_turns(table.data)
            else:
                constants[place] = table.data
        words = {
            word + index: part
            for word, parts in zip(plan.uniforms.values(), without_complex(list(plan.uniforms)), strict=True)
            for index, part in enumerate(parts)
        }
        scalars = {node: index for index, node in enumerate(walk(words.values()))}

        def bound(binding: Binding) -> int | str:
            return first[binding.kind] + binding.place if binding.kind in first else binding.kind

        def stage(each: Stage) -> dict[str, Any]:
            passes = [
                [self._shaders[one.source], one.entry, one.workgroups, list(map(bound, one.bindings))]
                for dispatch in each.dispatches
                for one in code.passes[dispatch]
            ]
            params, arrays = (
                [node.attr for node in each.leaves if node.op is op] for op in (Op.PARAM, Op.INPUT)
            )
            return {"passes": passes, "params": params, "arrays": arrays}

        return {
            "buffers": [
                *(each.nbytes for each in plan.buffers),
                *code.scratch,
                *(len(each.data) for each in code.tables),
            ],
            "inputs": [[place, node.attr] for node, place in plan.inputs.items()],
            "constants": [[place, self.arrays[values]] for place, values in constants.items()],
            "roots": [[place, self.arrays[turns]] for place, turns in roots.items()],
            "scalars": [
                [str(node.op), _attribute(node), node.type.dtype.words, *map(scalars.get, node.args)]
                for node in scalars
            ],
            "uniforms": [[word, scalars[node]] for word, node in words.items()],
            "words": plan.uniform_words,
            "setup": list(map(stage, plan.setup)),
            "prologue": stage(plan.prologue),
            "main": stage(plan.main),
            "block": (block := plan.temporal_block) and [block.steps, stage(Stage((block.dispatch,)))],
            "outputs": plan.outputs,
            "swaps": plan.swaps,
            "fields": [node.attr for node in plan.fields],
        }


@lru_cache(maxsize=KEPT_PLANS)  # an edit in the studio leaves most of its plans as they were
def _rendered(plan: Plan) -> RenderedPlan:
    return render(plan, GUARANTEED)


def _as_turns(roots: bytes) -> bytes:
    """Roots of unity as whole steps round the circle, four for each root, which pack to almost nothing."""
    points = np.frombuffer(roots, np.complex64).astype(complex)
    return np.rint(np.angle(points) * 4 * len(points) / (2 * np.pi)).astype("<i4").tobytes()


def _attribute(node: Node) -> object:
    """A node's attribute as JSON. A constant goes as text, since JSON has no infinity."""
    return repr(node.attr).replace("inf", "Infinity") if node.op is Op.CONST else node.attr
