"""Functions on the GPU against float64, over the whole range of floats and at its special values."""

import numpy as np
import pytest

from playground import backends
from playground.core.ir.graph import apply, stored
from playground.core.ir.meanings import Environment
from playground.core.ir.ops import Op
from playground.core.ir.specs import SPECS

GRID = (96, 128)
SPECIAL = np.array([0, 1, -1, 2, -2, 0.5, 3, -3, np.inf, -np.inf, np.nan], np.float32)
ULPS = {
    Op.EXP: 3, Op.EXPM1: 3, Op.LOG: 3, Op.LOG1P: 3, Op.SIN: 3, Op.COS: 3, Op.TAN: 5, Op.SINH: 5, Op.COSH: 4,
    Op.TANH: 5, Op.SQRT: 2, Op.DIVIDE: 2, Op.HYPOT: 3, Op.ARCTAN2: 5, Op.POWER: 16, Op.REMAINDER: 1,
    Op.MINIMUM: 0, Op.MAXIMUM: 0, Op.SIGN: 0, Op.ROUND: 0, Op.LESS: 0, Op.NOT_EQUAL: 0, Op.MULTIPLY: 1,
}  # fmt: skip


@pytest.fixture(
    params=[pytest.param("cuda", marks=pytest.mark.gpu), pytest.param("webgpu", marks=pytest.mark.webgpu)]
)
def card(request):
    return request.param


def computed(card, op, *values):
    backend, nodes = backends.create(card, GRID), [stored(name) for name in "ab"[: len(values)]]
    arrays = {node: backend.array(node, each) for node, each in zip(nodes, values, strict=True)}
    return np.asarray(backend.program((apply(op, *nodes),)).run(Environment(arrays))[0])


def arguments(seed, special):
    """Mostly of the sizes that presets use."""
    random = np.random.default_rng(seed)
    spread = random.choice([1, 2, 4, 30], GRID)
    values = (random.choice([-1, 1], GRID) * 10 ** (spread * random.uniform(-1, 1, GRID))).astype(np.float32)
    values[0, : special.size] = special
    return values


@pytest.mark.parametrize("op", ULPS, ids=str)
def test_a_function_is_right_to_a_few_units_of_the_last_place(card, op):
    specials = np.repeat(SPECIAL, SPECIAL.size), np.tile(SPECIAL, SPECIAL.size)
    values = [arguments(seed, specials[seed]) for seed in range(SPECS[op].arity)]
    if op is Op.POWER:  # or nearly every power would overflow
        values[1][1:] = np.clip(values[1][1:], -12, 12)
    if op is Op.HYPOT:  # C has hypot(inf, nan) infinite
        values[0][np.isinf(values[0]) & np.isnan(values[1])] = 1
        values[1][np.isinf(values[1]) & np.isnan(values[0])] = 1
    found = computed(card, op, *values)
    with np.errstate(all="ignore"):
        exact = np.asarray(SPECS[op].meaning(*(each.astype(float) for each in values)), float)
        rounded = exact.astype(np.float32)
        near = np.abs(found - exact) <= ULPS[op] * np.spacing(np.abs(rounded)) + np.finfo(np.float32).tiny
    wrong = ~(near | (found == rounded) | (np.isnan(found) & np.isnan(exact)))
    assert not wrong.any(), [each[wrong][:6] for each in (*values, found, rounded)]


def test_whole_quotients_and_roots_are_exact(card):
    first, second = (each.astype(np.float32) + 1 for each in np.indices(GRID))
    np.testing.assert_array_equal(computed(card, Op.DIVIDE, first * second, second), first)
    np.testing.assert_array_equal(computed(card, Op.SQRT, (first * second // 4) ** 2), first * second // 4)
    np.testing.assert_array_equal(computed(card, Op.FLOOR_DIVIDE, -37 * first, second), -37 * first // second)


@pytest.mark.gpu
@pytest.mark.parametrize("op", [Op.DIVIDE, Op.SQRT], ids=str)
def test_cudas_quotients_and_roots_are_the_nearest_floats(op):
    values = [abs(arguments(seed, SPECIAL[1:2])) ** 0.5 for seed in range(SPECS[op].arity)]
    np.testing.assert_array_equal(computed("cuda", op, *values), SPECS[op].meaning(*values))
