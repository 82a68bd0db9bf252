"""Noise is Philox on the counter (col, row, step, call), keyed by the seed."""

import numpy as np
import pytest
from scipy import stats

from tests.core.language.oracle import Oracle, philox
from tests.core.language.texts import preset

# The known answers that Random123 publishes for Philox4x32-10: counter, key, result.
KNOWN_ANSWERS = [
    ([0] * 4, [0] * 2, [0x6627E8D5, 0xE169C58D, 0xBC57AC4C, 0x9B00DBD8]),
    ([0xFFFFFFFF] * 4, [0xFFFFFFFF] * 2, [0x408F276D, 0x41C83B0E, 0xA20BC7C6, 0x6D5451FD]),
    (
        [0x243F6A88, 0x85A308D3, 0x13198A2E, 0x03707344],
        [0xA4093822, 0x299F31D0],
        [0xD16CFE09, 0x94FDCCEB, 0x5001E420, 0x24126EA1],
    ),
]


@pytest.mark.parametrize(("counter", "key", "result"), KNOWN_ANSWERS)
def test_the_oracle_is_philox(counter, key, result):
    assert list(philox(counter, key)) == result


def test_the_first_cell_is_the_published_answer(simulate):
    sim = simulate(preset("a, b = uniform(), uniform()", a=0, b=0), (9, 12), seed=0)
    sim.step()
    assert sim.fields["a"][0, 0] == ((0x6627E8D5 >> 9) + 0.5) / 2**23


@pytest.mark.parametrize("seed", [1, 2**32, 2**64 - 1])
def test_every_back_end_draws_the_same_integers(simulate, seed):
    sim = simulate(preset("a, b = uniform(), uniform()", a=0, b=0), (9, 12), seed=seed)
    sim.step(3)
    answer = Oracle(sim.shape, n=2, seed=seed)
    for name in "ab":
        np.testing.assert_array_equal(sim.fields[name], answer("uniform()"))


def test_noise_is_standard_normal_and_new_in_every_cell_step_and_call(simulate):
    sim = simulate(preset("a, b, c = noise(), noise(), a", a=0, b=0, c=0, start="noise()"), (256, 256))
    sim.step(2)
    a = sim.fields["a"]
    assert stats.kstest(a.ravel(), "norm").pvalue > 0.01
    draws = [*sim.fields.values(), np.roll(a, 1, 0), np.roll(a, 1, 1)]
    correlations = np.corrcoef([draw.ravel() for draw in draws]) - np.eye(len(draws))
    assert np.abs(correlations).max() < 4 / np.sqrt(a.size)
