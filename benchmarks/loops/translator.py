"""Translates a lowered step into a PyTorch function, as an expert would write that step by hand.

Parameters are constants, and steady values, which read no changing field and no time, are worked out
beforehand. A step is traced into a graph of PyTorch's own operations, which `torch.compile` takes whole.
"""

import math
from collections import Counter, defaultdict
from collections.abc import Callable, Container, Iterable, Iterator, Mapping, Sequence
from functools import cache, partial, reduce
from typing import Any

import numpy as np
import torch
from torch import Tensor
from torch.fx.experimental.proxy_tensor import make_fx

from benchmarks.loops import operations
from benchmarks.loops.operations import Context, Value
from playground.core.ir import meanings
from playground.core.ir.graph import Node, dependents, make, reads_step, rewrite, walk, walk_until
from playground.core.ir.meanings import Environment
from playground.core.ir.ops import Op
from playground.core.ir.specs import ELEMENTWISE, SPECS, OpKind
from playground.core.ir.types import Shape
from playground.core.language.library import generators, values

Stack = tuple[Node, ...]  # channels that are one tensor, along its first axis
Item = Node | Stack
Recipe = tuple[Callable[..., Value], Sequence[Item]]  # a function, and the items whose values it takes
CHEAP = 16  # GPU instructions: a steady field that costs no more is worked out again, and not loaded
SMALL_MATRIX = 81  # weights: with no more, a product is quicker fused with its neighbours than in a library


class TorchLoop:
    """A loop in PyTorch. Its state is tensors of the changing channels, then the step count if it is read.

    `env` gives the parameters, the seed and the arrays that do not change. Without `exact_noise`, noise that
    is new at each step comes from PyTorch's own generator, which is quicker than ours written in tensors.
    """

    def __init__(
        self,
        updates: Mapping[Node, Node],
        grid: Shape,
        env: Environment,
        device: str,
        dtype: torch.dtype = torch.float32,
        *,
        exact_noise: bool = True,
    ) -> None:
        roots = rewrite(list(updates.values()), _unrolled_product)
        order, following = walk(roots), dict(zip(updates, roots, strict=True))
        self._at, self._held = Context(grid, env.seed, device, dtype), _channels_and_stacks(updates, order)
        self._roots = [
            tuple(map(following.get, item)) if isinstance(item, tuple) else following[item]
            for item in self._held
        ]
        streams = {node.attr.stream for node in order if node.op is Op.RANDOM and node.attr.moving}
        draws = {generators.noise: torch.randn, generators.uniform: torch.rand}
        own = {ours(stream): theirs for stream in streams for ours, theirs in draws.items()}
        self._drawn = {} if exact_noise else {node: own[node] for node in order if node in own}
        self.has_noise = bool(streams)
        self._reads_time = any(map(reads_step, walk_until(roots, self._drawn)))
        changing = dependents(order, lambda node: node in updates or reads_step(node))
        repeated = changing | _cheap_fields([node for node in order if node not in changing])
        needed = walk(roots, lambda node: node.args if node in repeated else ())
        steady = [node for node in needed if node not in repeated]
        self._steady = dict(zip(steady, map(_stored, steady, evaluate(steady, self._at, env)), strict=True))

    def state(self, env: Environment) -> list[Tensor]:
        def cells(item: Item) -> np.ndarray:
            return np.stack(list(map(cells, item))) if isinstance(item, tuple) else env.arrays[item]

        count = [torch.tensor(env.step, device=self._at.device)] * self._reads_time
        return [*(self._at.upload(cells(item)) for item in self._held), *count]

    def step(self, *state: Tensor) -> list[Tensor]:
        at, known = self._at, self._steady | dict(zip(self._held, state, strict=False))
        known |= {node: draw(at.grid, dtype=at.dtype, device=at.device) for node, draw in self._drawn.items()}
        if self._reads_time:
            known[values.n] = state[-1].to(at.dtype)
        found = _Evaluation(self._roots, at, known).results()
        fields = [at.tensor(new).expand_as(old).contiguous() for new, old in zip(found, state, strict=False)]
        return [*fields, state[-1] + 1] if self._reads_time else fields

    def compiled(self, state: Sequence[Tensor], backend: str = "inductor") -> Callable[..., list[Tensor]]:
        """`step`, for states like this one. It compiles at its first call."""
        self.step(*state)  # which uploads its lists of numbers, as a CUDA graph cannot
        traced = make_fx(lambda *state: self.step(*state), tracing_mode="fake", _allow_non_fake_inputs=True)
        module = traced(*state)
        if self._at.device == "cuda":
            operations.use_native_scans(module)
        return torch.compile(module, backend=backend, dynamic=False, fullgraph=True)

    def arrays(self, state: Sequence[Tensor]) -> dict[Node, np.ndarray]:
        pairs = zip(self._held, state, strict=False)
        planes = [plane for item, each in pairs for plane in (each if isinstance(item, tuple) else [each])]
        return {node: download(node, plane) for node, plane in zip(_nodes(self._held), planes, strict=True)}


def download(node: Node, value: Tensor) -> np.ndarray:
    return (torch.view_as_complex(value.contiguous()) if node.type.complex else value).cpu().numpy()


def evaluate(roots: Sequence[Node], at: Context, env: Environment) -> list[Value]:
    """Work out some graphs once, from the leaves in `env`."""
    known = {
        node: at.upload(np.asarray(SPECS[node.op].meaning(meanings.Context(node, at.grid, env))))
        for node in walk([*roots, values.n])
        if SPECS[node.op].kind is OpKind.LEAF
    }
    return _Evaluation(roots, at, known).results()


def _stored(node: Node, value: Value) -> Value:
    """A steady value as the step is to read it: a real number becomes a constant."""
    if not isinstance(value, Tensor):
        return value
    is_number = value.numel() == 1 and not node.type.extent
    return value.item() if is_number else value.contiguous()


def _unrolled_product(node: Node) -> Node | None:
    if node.op is not Op.MATMUL or math.prod(node.args[0].type.extent or ()) > SMALL_MATRIX:
        return None
    (matrix, *channels), (row, transposed) = node.args, node.attr
    terms = (
        each * make(Op.ELEMENT, matrix, attr=(col, row) if transposed else (row, col))
        for col, each in enumerate(channels)
    )
    return reduce(Node.__add__, terms)


def _cheap_fields(steady: Sequence[Node]) -> set[Node]:
    """The steady values that fill the grid, but are a little arithmetic on numbers, rows and columns."""
    axes: dict[Node, set[Op]] = {}
    costs: dict[Node, float] = {}
    for node in steady:
        if node.op in ELEMENTWISE:
            axes[node] = set().union(*(axes[arg] for arg in node.args))
            cost = SPECS[node.op].cost + sum(costs[arg] for arg in node.args)
        else:
            lines = {Op.ROW: node.type.rows, Op.COL: node.type.cols}
            axes[node], cost = {node.op} if node.op in lines else set(filter(lines.get, lines)), math.inf
        costs[node] = cost if len(axes[node]) == 2 else 0
    return {node for node in steady if 0 < costs[node] <= CHEAP}


def _channels_and_stacks(updates: Mapping[Node, Node], order: Sequence[Node]) -> list[Item]:
    """What the state's tensors hold. Where a library multiplies by a matrix, a real vector is one tensor."""
    has_products = any(node.op is Op.MATMUL for node in order)
    fields: defaultdict[Any, list[Node]] = defaultdict(list)
    for each in updates:
        fields[each.attr.partition("[")[0] if has_products and not each.type.complex else each].append(each)
    return [tuple(channels) if len(channels) > 1 else channels[0] for channels in fields.values()]


def _nodes(items: Iterable[Item]) -> list[Node]:
    return [node for item in items for node in (item if isinstance(item, tuple) else [item])]


def _batches(order: Sequence[Node], known: Container[Node]) -> list[Stack]:
    """The channels of each product, and the like transforms, that a library can work out in one call."""
    depths: dict[
        Node, int
    ] = {}  # the most transforms on a path to a node: those at one depth are independent
    batches: defaultdict[Any, list[Node]] = defaultdict(list)
    for node in order:
        depths[node] = 0 if node in known else max(depths[arg] for arg in node.args) + (node.op is Op.FFT2)
        if node.op is Op.MATMUL and node not in known:
            batches[node.args, node.attr.transposed].append(node)
        elif node.op is Op.FFT2 and node not in known:
            is_stored = node.args[0] in known  # so stacking it would cost a copy
            batches[node if is_stored else (node.attr, depths[node])].append(node)
    return [tuple(sorted(batch, key=lambda node: node.attr[0])) for batch in batches.values()]


class _Evaluation:
    """One pass over some graphs, from the items whose values are known.

    The IR has a node for each channel. Channels that a library takes or gives, and like work on them, are put
    back together here, as Inductor would give each of them a kernel of its own.
    """

    def __init__(self, roots: Sequence[Item], at: Context, known: Mapping[Item, Value]) -> None:
        self._roots, self._at, self._known = roots, at, known
        self._leaves = set(_nodes(known))
        stacks = [item for item in known if isinstance(item, tuple)]
        stacks += _batches(walk_until(_nodes(roots), self._leaves), self._leaves)
        self._homes = {node: stack for stack in stacks for node in stack}
        self._wholes: dict[Stack, bool] = {}

    def results(self) -> list[Value]:
        recipe = cache(self._recipe)
        order = walk(self._roots, lambda item: recipe(item)[1])
        uses = Counter([*self._roots, *(need for item in order for need in recipe(item)[1])])
        found: dict[Item, Value] = {}
        for item in order:
            function, needs = recipe(item)
            found[item] = function(*(found[need] for need in needs))
            uses.subtract(needs)
            for spent in {need for need in needs if not uses[need]}:
                del found[spent]  # a long step's values would not all fit in memory
        return [found[root] for root in self._roots]

    def _recipe(self, item: Item) -> Recipe:
        if item in self._known:
            return lambda: self._known[item], ()
        if isinstance(item, tuple):
            return self._of_stack(item)
        if home := self._homes.get(item):
            return lambda stack: stack[home.index(item)], [home]
        if item.op is Op.RANDOM:
            return partial(operations.philox, self._at, item), [*item.args, *[values.n] * item.attr.moving]
        return partial(operations.apply, self._at, item), item.args

    def _of_stack(self, nodes: Stack) -> Recipe:
        at, first = self._at, nodes[0]
        if self._homes.get(first) == nodes and first.op is Op.MATMUL:
            return partial(operations.product, at, nodes), [first.args[0], first.args[1:]]
        if self._homes.get(first) == nodes:
            return partial(operations.transforms, at, nodes), [tuple(node.args[0] for node in nodes)]
        if part := self._part_of_home(nodes):
            return lambda stack: stack[part], [self._homes[first]]
        if self._are_numbers(nodes):
            return lambda *numbers: at.numbers(*numbers), nodes
        if len(set(nodes)) == 1:
            return lambda value: at.filled(value, first)[None], [first]
        if self._is_whole(nodes):
            needs = [column[0] if len(set(column)) == 1 else column for column in _columns(nodes)]
            return partial(operations.apply, at, first), needs
        runs = self._runs(nodes)
        return lambda *found: torch.cat(list(map(at.stacked, found, runs))), runs

    def _part_of_home(self, nodes: Stack) -> slice | None:
        home = self._homes.get(nodes[0], nodes[:1])
        part = slice(start := home.index(nodes[0]), start + len(nodes))
        return part if nodes[0] in self._homes and home[part] == nodes else None

    def _are_numbers(self, nodes: Stack) -> bool:
        return all(isinstance(self._known.get(node), float) for node in nodes)

    def _is_whole(self, nodes: Stack) -> bool:
        """Whether channels need no joining, being the same work on stacks that are one tensor each."""
        if nodes not in self._wholes:
            self._wholes[nodes] = bool(
                self._part_of_home(nodes)
                or self._are_numbers(nodes)
                or len(set(nodes)) == 1
                or (
                    self._leaves.isdisjoint(nodes)
                    and _alike(nodes)
                    and all(map(self._is_whole, _columns(nodes)))
                )
            )
        return self._wholes[nodes]

    def _runs(self, nodes: Stack) -> list[Stack]:
        """Cut channels into the longest runs that are whole."""
        runs = [nodes[:1]]
        for node in nodes[1:]:
            runs[-1:] = [(*runs[-1], node)] if self._is_whole((*runs[-1], node)) else [runs[-1], (node,)]
        return runs


def _columns(nodes: Stack) -> Iterator[Stack]:
    """The nodes' first arguments, then their second, and so on."""
    return zip(*(node.args for node in nodes), strict=True)


def _alike(nodes: Stack) -> bool:
    """Whether these are one operation, of a kind that can take a stack of channels."""
    if nodes[0].op is Op.STENCIL:
        return len({(node.op, node.attr, node.args[1:]) for node in nodes}) == 1
    kinds = {(node.op, *(arg.type.complex for arg in node.args)) for node in nodes}
    return nodes[0].op in ELEMENTWISE and len(kinds) == 1
