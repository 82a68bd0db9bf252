"""Every operation has machine code, which gives the interpreter's answer at any size, alone or in a batch."""

import itertools
import math
from dataclasses import replace

import numpy as np
import pytest

from playground import backends, worker
from playground.backends.cpu import phases, runtime
from playground.core.ir.graph import Node, apply, as_node, make, stored
from playground.core.ir.interpreter import interpret
from playground.core.ir.meanings import EPOCH_STEPS, Environment
from playground.core.ir.ops import Matmul, Op, Stencil
from playground.core.ir.specs import ELEMENTWISE, SPECS
from playground.core.ir.types import FIELD, table_type
from playground.engine.batch import Batch
from playground.engine.engine import Engine
from playground.formats.state import State
from tests.accuracy import relative_error
from tests.core.language.texts import preset
from tests.engine.test_batch import assert_each_is_as_alone, members

EDGES = ("wrap", "zero", "clamp", "reflect")
A, Z = stored("a"), stored("z", FIELD.with_complex(True))
LARGE = str((np.arange(81).reshape(9, 9) % 7 / 200).tolist())
INPUTS = {"M": np.random.default_rng(0).normal(0, 0.3, (7, 7)).astype(np.float32)}
STEPS = {
    "reductions": "a - mean(a) + k * max(a, axis=0) - min(a, axis=1) * mean(a, axis=0) + sum(a, axis=1) / 9",
    "scans": "cumsum(a, 0) / 9 + cummax(a, 1, reverse=True) + smear(a, k, 1) + cumsum(mean(a, axis=0), 1)",
    "boxes": "box(a, 3 * k) - box(a, 2, edge='reflect')",
    "rolls": "roll(a, 3, axis=0) - roll(a, n - 20 * k, axis=1)",
    "large stencils": f"conv(a, {LARGE}, 'direct', 'clamp') + conv(a, k * (r < 0.2) / 9, 'direct')",
    "matrices": "(M @ [a * i for i in range(7)])[6] + M[2][3]",
    "deposits": "deposit(a, x + 0.1 * a, k * y)",
    "time and place": "a * (col > n % 9) + sin(row * t) + where(n > 3, k, noise())",
    "transforms": "irfft2(rfft2(a) * exp(-f)) + real(ifft2(k * fft2(a)))",
}


def noise(shape, seed=0):
    return np.random.default_rng(seed).standard_normal(shape, np.float32)


def assert_as_interpreted(roots, shape, arrays, tolerance=1e-6):
    env = Environment(arrays)
    found = backends.create("cpu", shape).program(tuple(roots)).run(env)
    for root, ours, expected in zip(roots, found, interpret(roots, shape, env), strict=True):
        assert relative_error(ours, expected) < tolerance, root


def state_of(step, shape):
    text = preset(f"a = tanh({step})", 'k = 1\n[inputs]\nM = { kind = "array" }')
    return State(text, "test.toml", shape, inputs=INPUTS)


@pytest.mark.parametrize("width", [*range(1, 25), 33, 41])
def test_stencils_and_rolls_at_any_width(width):
    square, wide = range(1, 10), [1, *[0] * 6, 2, 0, 3, *[0] * 6, 4]
    roots = [
        make(Op.STENCIL, A, *map(as_node, weights), attr=Stencil(*sides, edge))
        for edge in EDGES
        for sides, weights in [((3, 3), square), ((1, 17), wide)]
    ]
    roots += [make(Op.ROLL, A, as_node(down), as_node(right)) for down, right in [(1, -3), (-7, 50)]]
    assert_as_interpreted(roots, (5, width), {A: noise((5, width))})


@pytest.mark.parametrize("sides", [(9, 9), (8, 12), (1, 31)], ids=str)
@pytest.mark.parametrize("shape", [(8, 9), (20, 45)], ids=str)
def test_large_stencils_may_reach_right_round_the_grid(shape, sides):
    weights = [as_node(float(each)) for each in noise(math.prod(sides))]
    roots = [make(Op.STENCIL, A, *weights, attr=Stencil(*sides, edge)) for edge in EDGES]
    assert_as_interpreted(roots, shape, {A: noise(shape)})


@pytest.mark.parametrize("shape", [(8, 8), (9, 32), (33, 65), (300, 1000)], ids=str)
def test_reductions_are_rounded_once_and_keep_a_nan(shape):
    roots = tuple(make(op, A, attr=axis) for op in (Op.SUM, Op.MIN, Op.MAX) for axis in (None, 0, 1))
    program, a = backends.create("cpu", shape).program(roots), 100 + noise(shape)
    for spoilt in (None, (0, 0), (-1, -1)):
        env = Environment({A: a.copy()})
        if spoilt:
            env.arrays[A][spoilt] = np.nan
        for ours, expected in zip(program.run(env), interpret(roots, shape, env), strict=True):
            np.testing.assert_array_equal(ours, expected.astype(np.float32))


@pytest.mark.parametrize("transposed", [False, True])
@pytest.mark.parametrize("shape", [(9, 11), (200, 173)], ids=str)
def test_matrix_products_of_any_channels(shape, transposed):
    matrix = stored("matrix", table_type((5, 14) if transposed else (14, 5)))
    given = [A, A * A, apply(Op.ABS, A), A + 1, A]
    roots = [make(Op.MATMUL, matrix, *given, attr=Matmul(index, transposed)) for index in range(13, 0, -2)]
    assert_as_interpreted(roots, shape, {A: noise(shape), matrix: noise(matrix.type.extent, 1)})


@pytest.mark.parametrize("axis", ["field", 0, 1, None])
def test_each_elementwise_operation_takes_every_type_and_shape(axis):
    def shaped(node: Node) -> Node:
        return node if axis == "field" else make(Op.MAX, node, attr=axis)

    real = [shaped(A), shaped(A * A), shaped(-A) + 9]
    both = [apply(Op.COMPLEX, each, shaped(apply(Op.IMAG, Z))) for each in real]
    roots = []
    for op in sorted(ELEMENTWISE - {Op.BROADCAST, Op.TO_FLOAT32, Op.TO_FLOAT64}, key=str):
        kinds = [(real[i], both[i])[: 1 + SPECS[op].takes_complex] for i in range(SPECS[op].arity)]
        choices = itertools.product(*([real[:1], *kinds[1:]] if op is Op.WHERE else kinds))
        roots += [apply(op, *args) for args in choices]
    a, z = 0.2 + np.abs(noise((9, 21))) % 1, noise((9, 42), 1).view(np.complex64)
    assert_as_interpreted(list(dict.fromkeys(roots)), a.shape, {A: a, Z: z}, 1e-5)


@pytest.mark.parametrize("kind", STEPS)
def test_a_step_gives_the_interpreters_answer_and_many_are_one_call(monkeypatch, kind):
    engine = Engine(state_of(STEPS[kind], (11, 37)), "cpu")
    session, updates = engine._session, engine.settings.updates()
    engine.advance(4)
    (expected,) = interpret(list(updates.values()), (11, 37), session.env)
    engine.advance()
    assert relative_error(engine.field("a"), expected) < 1e-5

    calls, lead = [], phases.lead
    monkeypatch.setattr(phases, "lead", lambda *given: calls.append(given) or lead(*given))
    session.loop._length = 50
    engine.advance(50)
    assert len(calls) == 1


@pytest.fixture(params=["by member", "by phase"])
def either_way(request, monkeypatch):
    """Have three threads take a batch's members through long bursts, or share each phase of single steps."""
    monkeypatch.setattr(worker, "CORES", 3)
    monkeypatch.setattr(runtime.CpuBatchLoop, "burst_seconds", 1e6 if request.param == "by member" else 0)


@pytest.mark.parametrize("kind", STEPS)
def test_members_have_the_bits_of_lone_runs(either_way, kind):
    assert_each_is_as_alone(state_of(STEPS[kind], (11, 37)), "k", [0.2, 0.5, 0.7, 0.9], "cpu", steps=13)


@pytest.mark.parametrize("count", [2, 3])
@pytest.mark.parametrize("step", ["a + k * laplacian(a)", "roll(a, n, axis=1) - k * mean(a)"])
def test_so_do_large_members_in_temporal_blocks_or_not(either_way, step, count):
    assert_each_is_as_alone(state_of(step, (340, 400)), "k", [0.1, 0.15, 0.2][:count], "cpu", steps=45)


def test_a_member_that_failed_stays_marked_across_an_epoch(either_way):
    text = preset("a = 1 / (n - k) + sin(t)", "k = 1")
    state = replace(State(text, "test.toml", (8, 8)), step=EPOCH_STEPS - 20)
    batch = Batch(state, members(state, "k", [0, EPOCH_STEPS - 9, 5, EPOCH_STEPS + 9]), "cpu")
    batch.advance(40)
    assert batch.diverged.tolist() == [False, True, False, True] and batch.step == EPOCH_STEPS + 20
    assert np.isfinite(batch.evaluate([batch.settings.field("a").value])).all()
