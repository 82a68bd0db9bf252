"""The CPU's own exp, tanh, sin and cos, over the whole range of float32."""

import numpy as np
import pytest

from playground.backends.cpu import elementary
from playground.core.ir.ops import Op

EDGES = np.float32([0, -0.0, np.inf, -np.inf, np.nan, 88.72, 88.73, -103.9, -104, 2**24, 1e38, np.pi])
EVERY_KIND = np.append(np.arange(0, 2**32, 4099).astype(np.uint32).view(np.float32), EDGES)

pytestmark = pytest.mark.parametrize("name", list(map(str, elementary.OPS)))


def ours(name, values):
    out = np.empty_like(values)
    elementary.fill(elementary.OPS.index(Op[name.upper()]), values, out)
    return out


@np.errstate(all="ignore")
def test_within_three_units_of_the_last_place(name):
    exact = getattr(np, name)(EVERY_KIND.astype(np.float64))
    rounded, got = exact.astype(np.float32), ours(name, EVERY_KIND)
    finite = np.isfinite(rounded)
    np.testing.assert_array_equal(got[~finite], rounded[~finite])
    assert np.max((abs(got - exact) / np.spacing(abs(rounded)))[finite]) < 3


def test_exact_at_zero_and_never_out_of_range(name):
    assert ours(name, np.zeros(1, np.float32)) == getattr(np, name)(0)
    got = ours(name, EVERY_KIND)
    assert np.nanmin(got) == (0 if name == "exp" else -1)
    assert np.nanmax(got) == (np.inf if name == "exp" else 1)


def test_a_cell_has_the_same_bits_alone_as_in_a_vector(name):
    values = np.append(np.random.default_rng(0).normal(0, 5, 2000).astype(np.float32), EDGES)
    np.testing.assert_array_equal(ours(name, values), [ours(name, cell)[0] for cell in values[:, None]])
