"""Every function, operator and value against float64 NumPy and SciPy, on every back end."""

import ast
from itertools import product

import numpy as np
import pytest

from playground.core.ir.interpreter import interpret
from playground.core.ir.meanings import Environment
from playground.core.language.expressions import OPERATORS
from playground.core.language.library import FUNCTIONS, VALUES, signals
from playground.core.reading import read_preset
from playground.core.transforms.lowering import lower
from playground.engine.settings import Settings
from playground.formats.state import State
from tests.accuracy import EPSILON, relative_error, tolerance
from tests.core.language.cases import BATCHES, SHAPES, inputs, oracle
from tests.core.language.texts import preset
from tests.loops import mostly_exhaustive

SEED = 0x0123456789ABCDEF
STEPS_BEFORE = 6
DRAWING = "lighthouse()"  # it has no formula to be held to
LARGEST_PHASE = 128  # radians, over the generators' cases; also their largest lattice position
# A family for each way of reading other cells.
READ_OTHER_CELLS = ("reductions", "scans", "transforms", "convolution", "shifts", "sampling")
QUICK_TO_HOIST = [each for each in BATCHES if each.family in (*READ_OTHER_CELLS, "maths", "values", "noise")]


def allowed_error(family, shape):
    """A float32 position or phase is itself only known to an epsilon of its size."""
    argument = {"sampling": 2 * max(shape), "generators": LARGEST_PHASE}.get(family, 0)
    return tolerance(shape[0] * shape[1]) + EPSILON * argument


def wrong_cases(sim, batch):
    sim.fields.update(inputs(sim.shape))
    sim.step(STEPS_BEFORE + 1)
    answer, allowed = oracle(sim.shape, STEPS_BEFORE, SEED), allowed_error(batch.family, sim.shape)
    wrong = {}
    for index, (ours, theirs) in enumerate(batch.cases):
        actual, expected = sim.fields[f"out{index}"], answer(theirs)
        overall, worst = relative_error(actual, expected), np.abs(actual - expected).max()
        if overall > allowed or worst > 10 * allowed * np.abs(expected).max():
            wrong[ours[:100]] = f"relative error {overall:.2g} against {allowed:.2g}; worst cell {worst:.2g}"
    return wrong


def sized_cases():
    """Every batch at the first two sizes. The extreme sizes are quick cases only where the size matters."""
    for batch, shape in product(BATCHES, SHAPES):
        quick = shape in SHAPES[:2] or batch.family in READ_OTHER_CELLS
        marks = () if quick else pytest.mark.exhaustive
        yield pytest.param(batch, shape, id=f"{batch.name}-{shape[1]}x{shape[0]}", marks=marks)


@pytest.mark.parametrize(("batch", "shape"), list(sized_cases()))
def test_a_step_gives_numpys_answer(simulate, batch, shape):
    wrong = wrong_cases(simulate(batch.text, shape, seed=SEED), batch)
    assert not wrong, wrong


@pytest.mark.parametrize("batch", mostly_exhaustive(BATCHES, *QUICK_TO_HOIST), ids=lambda batch: batch.name)
def test_hoisted_work_gives_numpys_answer(simulate, batch):
    wrong = wrong_cases(simulate(batch.still_text, SHAPES[0], seed=SEED), batch)
    assert not wrong, wrong


@pytest.mark.parametrize("batch", BATCHES, ids=lambda batch: batch.name)
def test_the_interpreter_gives_numpys_answer(batch):
    shape, loop = SHAPES[1], read_preset(batch.text)
    arrays = {loop.fields[name].value: values for name, values in inputs(shape).items()}
    arrays[signals.SPECTRUM] = np.zeros((1, 1))
    env = Environment(arrays, Settings.of(State(batch.text, "preset")).numbers, SEED, STEPS_BEFORE)
    answer = oracle(shape, STEPS_BEFORE, SEED)
    for index, (ours, theirs) in enumerate(batch.cases):
        roots = [loop.updates[loop.fields[f"out{index}"].value]]
        (actual,) = interpret(lower(roots, shape, {}) if ours.startswith("grad(") else roots, shape, env)
        assert relative_error(actual, answer(theirs)) < EPSILON, ours


def test_the_drawing_has_its_moon_and_is_what_float64_gives(simulate):
    text = preset("a = a", a=DRAWING)
    picture = simulate(text, (100, 100)).fields["a"]
    assert 0 <= picture.min() < 0.1 and picture.max() <= 1 and picture[20:28, 21:29].min() > 0.75
    (exact,) = interpret([read_preset(text).fields["a"].starts[0]], (100, 100), Environment())
    assert relative_error(picture, exact) < 1e-4


def test_nothing_lacks_a_case():
    trees = [tree for batch in BATCHES for ours, _ in batch.cases for tree in ast.walk(ast.parse(ours))]
    trees += ast.walk(ast.parse(DRAWING))
    assert FUNCTIONS.keys() - {tree.func.id for tree in trees if isinstance(tree, ast.Call)} == set()
    assert VALUES.keys() - {tree.id for tree in trees if isinstance(tree, ast.Name)} == set()
    assert OPERATORS.keys() - set(map(type, trees)) == set()


def test_every_function_has_help():
    assert [name for name, function in FUNCTIONS.items() if not function.help] == []
