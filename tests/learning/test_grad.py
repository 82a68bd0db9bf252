"""`Simulation.grad`, on every back end, against differences in float64."""

import math
from copy import deepcopy
from functools import partial

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from playground import PlaygroundError, Simulation
from playground.backends.executor import Program
from playground.core.ir.interpreter import interpret
from playground.core.ir.ops import Op
from playground.core.transforms import gradients
from playground.core.transforms.lowering import lower
from playground.learning import backprop
from playground.learning.variables import Variable
from tests.backends import random_programs
from tests.backends.test_random_programs import SLACK, rms
from tests.core.language.texts import preset
from tests.learning.differences import along, direction, exact_state, loss_after, read_loss, slope
from tests.loops import bits, mostly_exhaustive

RANDOM = np.random.default_rng(0)
EVERY_KIND = """format = 1
step = '''
seen = [a, gradx(a, edge="clamp"), luma(photo * tint)]
a = a + k * (tanh(seen @ weights) @ [1, -1] + bias[0] * conv(a, kernel) + 0.1 * noise() + ground * sin(t))
z = z * exp(1j * a)
'''
[fields]
a = "noise()"
z = "exp(1j * theta)"
ground = "uniform()"
[params]
k = 0.1
tint = "#ff8040"
mode = { options = ["one", "two"] }
unused = 1
[inputs]
photo = "picture"
weights = { kind = "array", shape = [3, 2] }
bias = { kind = "array", shape = [2] }
kernel = { kind = "array", shape = [3, 3] }
lacking = { kind = "picture", default = "x" }
"""
INPUTS = {
    "photo": RANDOM.random((12, 16, 3)),
    **{
        name: RANDOM.normal(size=shape) / 3
        for name, shape in (("weights", (3, 2)), ("bias", 2), ("kernel", (3, 3)))
    },
}
LOSS = "mean((a - x)**2) + k * mean(real(z) * y)"


def ways_of(variable, shape):
    """A direction in the variable's own shape, and the same for each of its leaves."""
    ways = {leaf: direction(leaf, shape, index) for index, leaf in enumerate(variable.leaves)}
    if variable.leaves[0].type.extent:  # an array, whose plane only repeats its table
        ways = dict([next(iter(ways.items()))])
    return np.stack(list(ways.values()), -1).reshape(variable.shape), ways


def assert_slopes(sim, loss, names, steps, tolerance=2e-3):
    engine, (value, found) = sim._engine, sim.grad(loss, names, steps)
    exact, env = (
        partial(loss_after, engine, read_loss(engine.settings, loss), steps=steps),
        exact_state(engine),
    )
    assert value == pytest.approx(exact(env), rel=1e-4, abs=1e-5)
    for name in names:
        way, ways = ways_of(Variable.named(engine.settings, name), sim.shape)
        assert np.shape(found[name]) == way.shape
        allowed = tolerance * float(np.linalg.norm(found[name])) + 1e-6
        assert along(found[name], way) == pytest.approx(slope(exact, env, ways), abs=allowed), name


@pytest.mark.parametrize("steps", [1, 7])
def test_it_reaches_every_kind_of_value_and_changes_nothing(simulate, steps):
    sim = simulate(EVERY_KIND, (12, 16), inputs=INPUTS)
    sim.step(2)
    before = bits(sim._engine)
    assert_slopes(sim, LOSS, ["a", "z", "ground", "k", "tint", *INPUTS], steps)
    assert (bits(sim._engine), sim.steps) == (before, 2)


def test_with_no_steps_it_is_the_gradient_of_the_loss(simulate):
    sim = simulate(preset("a = 2 * a", a="x"), (8, 8))
    loss, found = sim.grad("sum(a * a)", "a", steps=0)
    assert loss == pytest.approx((sim.fields["a"] ** 2).sum())
    np.testing.assert_array_equal(found["a"], 2 * sim.fields["a"])


def test_a_large_array_has_the_gradient_of_its_own_cells(simulate):
    text = preset("a = a + x * patch", a="0") + '\n[inputs]\npatch = { kind = "array", shape = [3, 4] }'
    sim = simulate(text, (8, 10))
    np.testing.assert_allclose(sim.grad("sum(a)", "patch", 2)[1]["patch"], 2 * sim.evaluate("x")[3:6, 3:7])


@pytest.mark.parametrize("steps", [2, 9, 10, 17, 100])
def test_checkpoints_change_no_bit_and_keep_few_states(monkeypatch, steps):
    sim = Simulation.from_text(EVERY_KIND, (12, 16), backend="cpu", inputs=INPUTS)
    whole = sim.grad(LOSS, ["a", "k"], steps)
    monkeypatch.setattr(backprop, "_KEPT_BYTES", 0)
    sim = Simulation.from_text(EVERY_KIND, (12, 16), backend="cpu", inputs=INPUTS)
    np.testing.assert_equal(sim.grad(LOSS, ["a", "k"], steps), whole)
    assert len(sim._backprop._states) + len(sim._backprop._kept) <= 2 * math.sqrt(steps) + 3


@pytest.mark.parametrize("examples", mostly_exhaustive([5, 25], 5))
def test_random_steps_have_the_gradients_of_float64(backend, examples):
    @settings(max_examples=examples)
    @given(random_programs.presets(), st.sampled_from([(9, 8), (21, 45)]))
    def check(text, shape):
        sim = Simulation.from_text(text, shape, backend=backend, inputs=random_programs.INPUTS)
        engine, (updates, env) = sim._engine, (sim._engine.settings.updates(), exact_state(sim._engine))
        weight = engine.settings.lowered([engine.preset.expression("sin(9 * x + 5 * y * y)")])[0]
        variables = gradients.reached(list(updates.values()))
        variables = [node for node in variables if node.op in (Op.PARAM, Op.INPUT) and not node.type.extent]
        seeds = [(each, weight) for each in updates.values()]
        roots = list(
            gradients.backward(seeds, variables, shape, partial(lower, grid=shape, choices={})).of.values()
        )
        exact, rounded = (interpret(roots, shape, env, each) for each in (np.float64, np.float32))
        for ours, expected, single in zip(engine.run(tuple(roots)), exact, rounded, strict=True):
            allowed = 1e-4 * (1 + rms(expected)) + SLACK * rms(single - expected)
            assert rms(np.asarray(ours) - expected) <= allowed

    check()


@pytest.mark.parametrize(
    ("loss", "name", "steps", "message"),
    [
        ("a", "k", 1, r"one real number.*take its mean"),
        ("mean(z)", "k", 1, r"one real number.*take its abs"),
        ("mean(a)", "kk", 1, "unknown name 'kk'; did you mean 'k'"),
        ("mean(a)", "mode", 1, "mode is a choice"),
        ("mean(a)", "unused", 5, "no gradient flows to unused"),
        ("mean(a)", "z", 5, "no gradient flows to z"),
        ("mean(a > 0)", "k", 5, "no gradient flows to k"),
        ("mean(a)", "k", 0, "no gradient flows to k from the loss after 0 steps"),
        ("mean(a)", "lacking", 1, "has no values of its own"),
        ("mean(a)", [], 1, "at least one"),
        ("mean(a)", "k", -1, "steps is a whole number from 0"),
        ("mean(log(a))", "k", 1, "the loss or its gradient became NaN"),
    ],
)
def test_a_fault_gets_a_message_that_names_it(loss, name, steps, message):
    sim = Simulation.from_text(EVERY_KIND, (12, 16), backend="cpu", inputs=INPUTS)
    with pytest.raises(PlaygroundError, match=message):
        sim.grad(loss, name, steps)


def test_a_bound_parameter_has_no_gradient():
    sim = Simulation.from_text(EVERY_KIND, (12, 16), backend="cpu", bindings={"k": "sin(t)"})
    with pytest.raises(PlaygroundError, match=r"k follows sin\(t\)"):
        sim.grad("mean(a)", "k")


def test_a_horizon_too_long_for_memory_is_refused_before_any_step(monkeypatch):
    sim = Simulation("gray-scott", (512, 512), backend="cpu")
    monkeypatch.setattr(sim._engine.session.backend.runtime, "free_memory", lambda: 1 << 30)
    monkeypatch.setattr(Program, "run", None)
    with pytest.raises(MemoryError, match=r"1,000,000 steps needs 4\.4 GB"):
        sim.grad("mean(v)", "v", 10**6)


def test_a_second_call_follows_what_has_changed(simulate):
    def started():
        return simulate(EVERY_KIND, (12, 16), inputs=INPUTS)

    sim, fresh, wanted = started(), started(), ["a", "k", *INPUTS]
    first = sim.grad(LOSS, wanted, 6)
    kept = deepcopy(first)
    for each in (sim, fresh):
        each.params["k"] *= 0.9
        each.inputs.update({name: 0.8 * np.asarray(values) for name, values in INPUTS.items()})
        each.step(3)
    np.testing.assert_equal(sim.grad(LOSS, wanted, 6), fresh.grad(LOSS, wanted, 6))
    np.testing.assert_equal(first, kept)


def test_steps_that_cross_an_epoch_or_many_stretches_see_their_own_time(simulate):
    sim = simulate(preset("a += k * sin(n) * (uniform() + 1)", "k = 1", a="0"), (8, 8))
    sim.step(3700)
    before = sim.fields["a"].astype(float)
    loss, found = sim.grad("sum(a)", "k", 301)
    sim.step(301)
    assert loss == pytest.approx(sim.fields["a"].sum(), rel=1e-5)
    assert found["k"] == pytest.approx((sim.fields["a"] - before).sum(), rel=1e-4)


@pytest.mark.parametrize(
    "steep", ["tanh(1e30 * b)", "tanh(1e30 * b) - tanh(2e30 * b)"], ids=["infinite", "nan"]
)
@pytest.mark.parametrize("start", ["1 + x * x", "1 + 1j * x"], ids=["real", "complex"])
def test_a_gradient_with_one_cell_that_is_not_finite_is_refused(backend, start, steep):
    text = f'format = 1\nstep = "a = a * (1 + 1e16 * ({steep}))"\nfields = {{ a = "{start}", b = 1 }}'
    sim, b = Simulation.from_text(text, (37, 70), backend=backend), np.ones((37, 70))
    assert all(np.isfinite(each).all() for each in sim.grad("mean(abs(a))", ["a", "b"])[1].values())
    b[36, 69] = 0
    sim.fields["b"] = b
    with pytest.raises(PlaygroundError, match="NaN or infinite"):
        sim.grad("mean(abs(a))", ["a", "b"])
