"""Random programs, on every back end, against the interpreter in float64."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from playground.core.ir.interpreter import interpret
from playground.core.ir.meanings import Environment
from playground.engine import commands
from playground.engine.arrays import host_arrays
from playground.engine.engine import Engine
from playground.formats.state import State
from tests.accuracy import tolerance
from tests.backends.random_programs import INPUTS, presets
from tests.loops import mostly_exhaustive

SHAPES = [(9, 8), (1, 46), (37, 53), (48, 64), (35, 22), (21, 45), (280, 250)]
SLACK = 20  # other orders of adding and other transforms round differently from NumPy's float32


def rms(values):
    return np.sqrt(np.mean(np.abs(values) ** 2))


def next_fields(engine, precision):
    """From the graph as it was written, so that lowering is under test too."""
    arrays = {field.value: engine.field(name) for name, field in engine.preset.fields.items()}
    arrays |= {node: cells() for node, (_, cells) in host_arrays(engine.settings, {}).items()}
    env = Environment(arrays, engine.params, engine.seed, engine.step)
    updates = engine.preset.updates
    return dict(
        zip(
            engine.preset.changing,
            interpret(list(updates.values()), engine.shape, env, precision),
            strict=True,
        )
    )


def assert_near_float64(backend, text, shape, ks):
    engine = Engine(State(text, "random.toml", shape, seed=5, inputs=INPUTS), backend)
    for k in ks:
        engine.apply(commands.SetParams({"k": k}))
        exact, rounded = next_fields(engine, np.float64), next_fields(engine, np.float32)
        engine.advance()
        for name, expected in exact.items():
            # Some steps stretch rounding a thousandfold. The interpreter's own float32 run says which.
            allowed = tolerance(np.prod(shape)) + SLACK * rms(rounded[name] - expected)
            assert rms(engine.field(name) - expected) <= allowed, name


@pytest.mark.parametrize("examples", mostly_exhaustive([20, 60], 20))
def test_each_step_is_as_near_to_float64_as_float32_allows(backend, examples):
    ks = st.lists(st.sampled_from([0.6, 0.25, 0.9]), min_size=3, max_size=3)

    @given(presets(), st.sampled_from(SHAPES), ks)
    @settings(max_examples=examples)
    def check(text, shape, ks):
        assert_near_float64(backend, text, shape, ks)

    check()
