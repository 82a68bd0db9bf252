"""A member of a batch has the bits of the same run made alone."""

from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from playground.core.codegen.cuda.target import TYPICAL, Tuning, target
from playground.core.ir.graph import param
from playground.core.schedule.pipeline import make_plan
from playground.core.schedule.plan import BatchAxis
from playground.engine import commands
from playground.engine.batch import Batch
from playground.engine.engine import Engine
from playground.engine.settings import Settings
from playground.errors import InputError
from playground.formats import sources
from playground.formats.state import State
from tests.backends.random_programs import INPUTS, presets
from tests.core.language.texts import preset
from tests.loops import mostly_exhaustive


def members(state, name, values):
    base = Settings.of(state)
    return [
        base.after(commands.SetParams({name: value})).after(commands.Reset(seed))
        for seed, value in enumerate(values)
    ]


def assert_each_is_as_alone(state, name, values, backend, steps=5):
    batch = Batch(state, members(state, name, values), backend, [name])
    batch.advance(2), batch.advance(steps - 2)
    frames = batch.frames(batch.settings.view())
    for index, value in enumerate(values):
        alone = Engine(replace(state, params={name: value}, seed=index), backend)
        alone.advance(steps)
        for field, ours in batch.state(index).fields.items():
            np.testing.assert_array_equal(ours, alone.field(field))
        np.testing.assert_array_equal(frames[index], alone.frame())
    assert not batch.diverged.any() and batch.step == alone.step


@pytest.mark.parametrize("examples", mostly_exhaustive([6, 20], 6))
def test_random_programs(backend, examples):
    @given(presets(), st.sampled_from([(9, 8), (37, 53), (48, 64), (21, 45)]))
    @settings(max_examples=examples)
    def check(text, shape):
        assert_each_is_as_alone(
            State(text, "random.toml", shape, inputs=INPUTS), "k", [0.6, 0.25, 0.9], backend
        )

    check()


@pytest.mark.parametrize(
    ("source", "name", "values", "shape"),
    [
        pytest.param("lenia", "R", [9, 13, 15], (64, 48), marks=pytest.mark.exhaustive),
        ("gray-scott", "F", [0.02, 0.04], (280, 250)),
    ],
)
def test_known_systems(backend, source, name, values, shape):
    assert_each_is_as_alone(replace(sources.open_source(source), shape=shape), name, values, backend)


@pytest.mark.parametrize("expression", ["k * sin(9 * t)", "k - mean(a)"])
def test_members_follow_their_bindings(backend, expression):
    text = preset("a = blur(a, 1) + j * exp(-r)", "k = 1\nj = 0")
    assert_each_is_as_alone(State(text, "p.toml", (16, 16), bindings={"j": expression}), "k", [1, 2], backend)


def test_one_that_diverges_is_marked_spoils_no_other_and_can_be_replaced(backend):
    state = State(preset("a = k * irfft2(rfft2(a)) - mean(a)", "k = 1"), "p.toml", (16, 20))
    batch = Batch(state, members(state, "k", [0.5, 1e30, 1]), backend)
    batch.advance(4)
    alone = Engine(replace(state, seed=2), backend)
    alone.advance(4)
    assert batch.diverged.tolist() == [False, True, False]
    np.testing.assert_array_equal(batch.state(2).fields["a"], alone.field("a"))

    batch.replace({1: (batch.members[2], batch.state(2))})
    batch.advance(3), alone.advance(3)
    (fields,) = batch.evaluate([batch.settings.field("a").value])
    assert not batch.diverged.any()
    np.testing.assert_array_equal(fields[1:], [alone.field("a")] * 2)


def test_a_start_that_is_not_finite_marks_its_member(backend):
    state = State(preset("a = a", "k = 1", a="log(k)"), "p.toml", (8, 8))
    assert Batch(state, members(state, "k", [1, -1]), backend).diverged.tolist() == [False, True]


def test_members_cannot_differ_in_a_choice():
    state = replace(sources.open_source("gray-scott"), shape=(32, 32))
    with pytest.raises(InputError, match="same choices"):
        Batch(state, members(state, "regime", [0, 1]), "cpu")


@pytest.mark.parametrize(("varying", "stacks"), [("mu", False), ("R", True)])
def test_a_batch_is_as_many_launches_as_one_loop_and_shares_what_it_can(varying, stacks):
    updates, gpu = Settings.of(sources.open_source("lenia")).updates(), target(TYPICAL, Tuning(2, 2, 2))
    loop = tuple(updates.values()), (256, 256), gpu, tuple(updates)
    plan = make_plan(*loop, members=BatchAxis(64, frozenset([param(varying), *updates])))
    assert [plan.members_of(each) for each in plan.main.dispatches] == [64] * len(
        make_plan(*loop).main.dispatches
    )
    transforms = [each for stage in plan.setup for each in stage.dispatches if each.kernel.fft]
    assert {bool(plan.members_of(each)) for each in transforms} == {stacks}
