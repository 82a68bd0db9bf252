"""A matrix times a vector of channels is right at every size, however a back end tiles it."""

import numpy as np
import pytest

from tests.accuracy import relative_error
from tests.core.language.texts import preset
from tests.loops import mostly_exhaustive

SIZES = [(3, 2), (128, 48), (16, 128), (40, 15), (33, 20), (20, 33), (150, 8), (36, 64), (3, 200)]


@pytest.mark.parametrize("shape", [(9, 64), (12, 50)], ids=["whole warps", "ragged"])
@pytest.mark.parametrize("size", mostly_exhaustive(SIZES, (40, 15)), ids=str)
def test_a_product_and_its_transpose_are_numpys(simulate, size, shape):
    count, given = size
    text = preset(f"a = sum(tanh(tanh(M @ [sin(a + k) for k in range({given})]) @ M), axis=2)", a="noise()")
    matrix = np.random.default_rng(0).normal(0, 0.1, size).astype(np.float32)
    sim = simulate(
        f'{text}\n[inputs]\nM = {{ kind = "array", shape = [{count}, {given}] }}', shape, inputs={"M": matrix}
    )
    a = sim.fields["a"].astype(float)
    sim.step()
    expected = np.tanh(np.tanh(np.sin(a[..., None] + np.arange(given)) @ matrix.T) @ matrix).sum(axis=2)
    assert relative_error(sim.fields["a"], expected) < 1e-5
