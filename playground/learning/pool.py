"""The starts of a batch of attempts. With a pool, each goes on from where an earlier one ended.

That teaches a loop to stay at its target, and not only to pass through it. With damage, it learns to heal
(Mordvintsev, Randazzo, Niklasson and Levin, 2020).
"""

import math
from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np
import psutil

from playground.backends.runtime import Array
from playground.core.ir.graph import Node
from playground.core.ir.meanings import BatchMember, Environment
from playground.core.ir.types import Dtype, Shape
from playground.core.language.preset import Fit
from playground.core.schedule.plan import Buffer
from playground.errors import OutOfMemoryError

_WOUNDS = 0.1, 0.25  # the least and greatest radius, as shares of the grid's shorter side
_RUNAWAY = 100  # an attempt whose loss is this many times the first ones' is not carried on


class StatePool:
    """Some states on the host. Each is the present state until an attempt has gone on from it."""

    def __init__(self, env: Environment, channels: Sequence[Node], grid: Shape, fit: Fit) -> None:
        self._fit, self._grid, self._random = fit, grid, np.random.default_rng(env.seed)
        self._start = {node: np.array(env.arrays[node]).ravel() for node in channels}
        needed = fit.pool * sum(each.nbytes for each in self._start.values())
        if needed > (free := psutil.virtual_memory().available):
            raise OutOfMemoryError(
                f"a pool of {fit.pool:,} needs {needed / 2**30:.1f} GB, and {free / 2**30:.1f} GB is free; "
                "choose a smaller pool or size"
            )
        self._states = {
            node: np.empty((fit.pool, each.size), each.dtype) for node, each in self._start.items()
        }
        self._losses = np.full(max(fit.pool, fit.batch), math.inf)  # infinite for the present state
        self._drawn, self._limit = np.arange(fit.batch), math.inf
        self._ends: dict[Node, np.ndarray] = {}

    def drawn(self, env: Environment) -> Environment:
        """The next batch, each with new noise. The worst starts afresh, and the best are damaged."""
        fit = self._fit
        drawn = self._random.choice(len(self._losses), fit.batch, replace=False)
        self._drawn = drawn = drawn[np.argsort(self._losses[drawn], kind="stable")]
        # A lone attempt would otherwise never go on.
        if fit.batch > 1 or self._random.random() < 1 / 8:
            self._losses[drawn[-1]] = math.inf
        grown = np.flatnonzero(np.isfinite(self._losses[drawn]))
        wounds = [self._wound() for _ in grown[: fit.damage]]
        stacks = {}
        for node, start in self._start.items():
            words = Buffer(self._grid, Dtype(start.dtype.name), members=fit.batch).storage.shape
            stacks[node] = stack = np.zeros(words, np.float32)
            cells = stack.view(start.dtype)[:, : start.size]
            cells[:] = start
            cells[grown] = self._states[node][drawn[grown]]
            for member, wound in enumerate(wounds):
                cells[member, wound] = 0
        seeds = self._random.integers(2**63, size=fit.batch).tolist()
        members = tuple(BatchMember(env.params, seed) for seed in seeds)
        return replace(env, arrays=env.arrays | stacks, members=members)

    def _wound(self) -> np.ndarray:
        """The cells of a disc, somewhere in the middle half of the grid."""
        rows, cols = np.indices(self._grid, sparse=True)
        row, col = self._random.uniform(0.25, 0.75, 2) * self._grid
        radius = self._random.uniform(*_WOUNDS) * (
            min(self._grid) if min(self._grid) > 1 else max(self._grid)
        )
        return np.flatnonzero(np.hypot(rows - row, cols - col) < radius)

    def note_ends(self, stacks: Mapping[Node, Array]) -> None:
        if self._fit.pool:
            self._ends = {node: np.array(stack) for node, stack in stacks.items()}

    def put_back(self, losses: np.ndarray) -> None:
        """Keep the ends of the latest batch, which had these losses."""
        if self._fit.pool:
            if self._limit == math.inf:
                self._limit = _RUNAWAY * max(float(np.abs(losses).max()), 1)
            self._losses[self._drawn] = np.where(losses < self._limit, losses, math.inf)
            for node, states in self._states.items():
                states[self._drawn] = self._ends[node].view(states.dtype)[:, : states.shape[1]]
