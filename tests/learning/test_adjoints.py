"""Every operation's adjoint, in float64, against differences."""

from functools import cache, partial

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from playground import PlaygroundError, Simulation
from playground.core.ir.graph import apply, as_node, make
from playground.core.ir.interpreter import interpret
from playground.core.ir.ops import Op
from playground.core.ir.verifier import verify
from playground.core.transforms import gradients
from playground.core.transforms.lowering import lower
from playground.learning.backprop import flowing_leaves
from tests.backends import random_programs
from tests.core.language.texts import preset
from tests.learning.differences import along, direction, exact_state, loss_after, moved, read_loss, slope
from tests.loops import mostly_exhaustive
from tests.presets.shelves import EVERYTHING

EDGES = ("wrap", "zero", "clamp", "reflect")
AT_EACH_EDGE = [
    "conv(a, [[1, k, 3], [4, 5, 6], [0, 0, 0]], edge={})",
    "conv(a, [[1, k], [-2, 5]], edge={})",
    "conv(a, [[1, k, 3, 0, 2, 7]], edge={})",
    "conv(a, [[1], [2], [k], [7], [0]], edge={})",
    "conv(a, b * (r < 0.4), edge={})",
    "conv(a, b * (r < 0.4), edge={}, method='direct')",
    "laplacian(a, edge={}) * gradx(b, edge={})",
    "blur(a, 1, edge={}) * blur(b, 2 * k, edge={})",
    "box(a, 9 * k, edge={}) * box(b, 40 * k, edge={})",
    "roll(a, (2, -3), (0, 1), edge={})",
    "sample(a, x + b, y * k, edge={})",
    "sample(z, x + b, y * k, edge={}, filter='cubic')",
    "sample(a, x + b, 2 * y, edge={}, filter='nearest')",
    "deposit(a, x + b, y * k, edge={})",
]
CASES = [
    *(case.replace("{}", repr(edge)) for case in AT_EACH_EDGE for edge in EDGES),
    *(
        f"{name}(0.4 * tanh(a))"
        for name in ["sin", "cos", "tan", "sinh", "cosh", "exp", "expm1", "log1p", "abs", "arcsin", "arctan"]
    ),
    *(f"{name}(z)" for name in ["sqrt", "exp", "log", "sin", "tanh", "abs", "angle", "conj", "real", "imag"]),
    *(
        "a / (2 + b * b)",
        "z / (3 + z * k)",
        "a % (1 + k)",
        "(1 + a * a)**b",
        "abs(a)**2.5",
        "z**2",
        "hypot(a, b)",
    ),
    *(
        "arctan2(a, b)",
        "minimum(a, b) * maximum(a, k)",
        "where(a > 0, b * k, z)",
        "where(a > 0, k * log(a), b)",
    ),
    *("where(a > 0, sqrt(a) * b, 0)", "clip(a, -k, k)", "smoothstep(-1, k, a)", "a * mean(z) * std(b)"),
    *(f"{name}(a * b, axis={axis}) * a" for name in ("sum", "min", "max") for axis in (0, 1, None)),
    *(
        f"{scan}, axis={axis}, reverse={reverse})"
        for scan in ("cumsum(z", "cummax(a", "smear(a, k", "smear(z, 0.5 + 0.4 * tanh(b)")
        for axis in (0, 1)
        for reverse in (False, True)
    ),
    *("cummax(mean(a, axis=0), axis=1) * b", "cumsum(mean(a, axis=1), axis=0) * b", "roll(z, 3, 1)"),
    *(
        "fft2(z)",
        "ifft2(z * exp(-k * f))",
        "irfft2(rfft2(a) * rfft2(b) * exp(1j * k * fx))",
        "dct2(a) * idct2(b)",
    ),
    *("irfft2(abs(rfft2(a)) + 1j * roll(imag(rfft2(b)), 1, 0))", "irfft2(cummax(abs(rfft2(a)), axis=1))"),
    *("irfft2(rfft2(a) / max(abs(rfft2(b))))", "sum(tanh([a, b] @ M), axis=2)", "(M @ [a, b, z])[1]"),
    *("grad(lambda p: sum(sin(p * laplacian(p)) * b), a)", "grad(lambda w: sum(abs(w * z)**2 * a), k)"),
]
STARTS = {"a": "noise()", "b": "noise()", "z": "noise() + 1j * noise()"}
FLOWING = [
    name for name, each in EVERYTHING.items() if flowing_leaves(sum(each.updates.values(), as_node(0)), {}, 0)
]
MATRIX = '\n[inputs]\nM = { kind = "array", shape = [2, 3] }'


def assert_adjoints_hold(engine, loss, tolerance=1e-5):
    """Of a lowered loss, by each field, picture and parameter, near the engine's state.

    A difference across a corner, as of a clip, is no slope. So a miss is tried again at states that
    lie further off, where fewer cells are at a corner.
    """
    shape, reached = engine.shape, gradients.reached([loss])
    wrong = [node for node in reached if node.op in (Op.PARAM, Op.INPUT) and not node.type.extent]
    found = gradients.backward([(loss, as_node(1))], wrong, shape, partial(lower, grid=shape, choices={})).of
    verify(found.values())
    assert found
    variables, value = list(wrong), partial(loss_after, engine, loss, steps=0)
    for seed, distance in enumerate((1e-3, 1e-2, 2e-2, 3e-2)):
        nudges = {
            leaf: (distance if leaf.op is Op.INPUT else 1e-3) * direction(leaf, shape, [seed, index])
            for index, leaf in enumerate(variables)
        }
        env = moved(exact_state(engine), nudges)
        values = dict(zip(found, interpret(list(found.values()), shape, env), strict=True))
        close = partial(pytest.approx, rel=tolerance, abs=1e-7 * (1 + abs(value(env))))
        ways = {leaf: direction(leaf, shape) for leaf in wrong}
        wrong = [
            leaf
            for leaf, way in ways.items()
            if along(values.get(leaf, 0), way) != close(slope(value, env, {leaf: way}))
        ]
        if not wrong:
            return
    pytest.fail(f"the gradients by {wrong} are wrong")


@pytest.mark.parametrize("shape", [(9, 12), (10, 11)])
@pytest.mark.parametrize("case", CASES)
def test_an_adjoint_is_the_slope(case, shape):
    engine = noisy(shape)._engine
    assert_adjoints_hold(
        engine, read_loss(engine.settings, f"sum(real(({case}) * (noise() + 1j * noise())))")
    )


@cache
def noisy(shape):
    text = preset("a = a + (M @ [a, b, a])[0]", "k = 0.6", **STARTS) + MATRIX
    return Simulation.from_text(text, shape, backend="cpu", inputs=random_programs.INPUTS)


def of_one_step(engine):
    """A loss that weighs every channel after a step."""
    (weights,) = engine.settings.lowered([engine.preset.expression("noise() + 1j * noise()")])
    after = enumerate(engine.settings.updates().values())
    return sum(make(Op.SUM, apply(Op.REAL, each * (weights + index))) for index, each in after)


@settings(max_examples=25)
@given(random_programs.presets(), st.sampled_from([(9, 8), (12, 15)]))
def test_the_adjoint_of_a_random_step_is_its_slope(text, shape):
    engine = Simulation.from_text(text, shape, backend="cpu", inputs=random_programs.INPUTS)._engine
    assert_adjoints_hold(engine, of_one_step(engine), 1e-4)


@pytest.mark.parametrize("name", mostly_exhaustive(FLOWING, "fft", "ink"))
def test_the_adjoint_of_a_built_in_step_is_its_slope(name):
    sim = Simulation(name, (45, 63), backend="cpu")
    sim.step(3)
    assert_adjoints_hold(sim._engine, of_one_step(sim._engine), 1e-3)


@pytest.mark.parametrize(
    ("expression", "same"),
    [
        ("grad(lambda p: sum(p**3), a)", "3 * a**2"),
        ("grad(lambda p: sum(p * a), a)", "a"),
        ("grad(lambda p: sum(abs(p)**2), z)", "2 * z"),
        ("grad(lambda p: sum(p[0] * p[1]), [a, b, a])", "[b, a, 0 * a]"),
        ("grad(lambda p, q: sum(p * q), (a, a * b))[1]", "a"),
        ("grad(lambda w: sum(w * w * a), k)", "2 * k * sum(a)"),
        ("grad(lambda p: sum(grad(lambda q: sum(q * q * p), a)), a)", "2 * a"),
        ("grad(lambda p: sum(gradx(p)**2), a)", "-2 * gradx(gradx(a))"),
        ("grad(lambda p: sum(sqrt(p * p) + maximum(p, 0)), 0 * a)", "0.5 + 0 * a"),
    ],
)
def test_grad_in_the_language(simulate, expression, same):
    sim = simulate(preset("a = a", "k = 0.6", **STARTS), (9, 12))
    np.testing.assert_allclose(sim.evaluate(expression), sim.evaluate(same), rtol=1e-5, atol=1e-5)


@pytest.mark.parametrize(
    ("step", "message"),
    [
        ("a = grad(lambda p: p * p, a)", r"one real number; take its sum"),
        ("a = grad(lambda p: sum(1j * p), a)", r"one real number; take abs"),
        ("a = grad(lambda p: sum(p > 0), a)", "no gradient flows to its argument from"),
        ("a = grad(lambda p, q: sum(p + floor(q)), (a, a))[0]", "no gradient flows to its argument 2"),
    ],
)
def test_grad_says_where_nothing_can_flow(step, message):
    with pytest.raises(PlaygroundError, match=message):
        Simulation.from_text(preset(step), backend="cpu")
