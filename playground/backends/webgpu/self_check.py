"""Checks an adapter against the interpreter, on a little of all that drivers are known to get wrong."""

import numpy as np

from playground.backends.backend import Backend
from playground.backends.webgpu.device import WebGpuDevice
from playground.backends.webgpu.runtime import WebGpuRuntime
from playground.core.ir.builders import col, fft2, row
from playground.core.ir.graph import Node, apply, as_node, make, stored
from playground.core.ir.interpreter import interpret
from playground.core.ir.meanings import Environment
from playground.core.ir.ops import Box, Op, Random

GRID = (72, 160)  # enough for an exchange between several subgroups, along either axis
ALLOWED = 2e-5  # relative error. A driver's own sine, or a sum that it has reordered, is far outside this


def _cases(a: Node) -> dict[str, Node]:
    spectrum = fft2(a, real=True)
    return {
        "a transform": fft2(spectrum * apply(Op.ABS, spectrum), real=True, inverse=True),
        "a sine": apply(Op.SIN, 64 * a) + apply(Op.TANH, a) + apply(Op.LOG, a + 1),
        "a whole quotient": apply(Op.FLOOR, 3 * col / (0 * a + 3)),
        "a sum": make(Op.SUM, a) * a,
        "a box": make(Op.BOX, 2**16 * (col < 1) + a, as_node(1), attr=Box(1, "zero")) * (col > 1),
        "a deposit": make(Op.DEPOSIT, a - 0.5, 8 * a, row, attr="wrap"),
        "noise": apply(Op.REAL, make(Op.RANDOM, col, row, attr=Random(0, False))),
    }


def fault(device: WebGpuDevice) -> str:
    """Say what the adapter gets wrong, or return "" if nothing."""
    backend, a = Backend(WebGpuRuntime(GRID, device)), stored("a")
    cases, values = _cases(a), np.random.default_rng(0).random(GRID, np.float32)
    program = backend.single_use(list(cases.values()))
    expected = interpret(list(cases.values()), GRID, Environment({a: values}), np.float64)
    found = program.run(Environment({a: backend.array(a, values)}))
    for name, array, exact in zip(cases, found, expected, strict=True):
        if not np.linalg.norm(np.asarray(array) - exact) <= ALLOWED * np.linalg.norm(exact):
            return f"{name} comes out wrong"
    values[1, 1] = np.nan
    program = backend.single_use([apply(Op.MINIMUM, 0 * a, 1)])
    program.run(Environment({a: backend.array(a, values)}))
    return "a NaN goes unnoticed" if program.first_failure() is None else ""
