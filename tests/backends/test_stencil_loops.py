"""Several steps in one pass give the bits of single steps, and boxes of any width are right."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import ndimage

from playground.errors import DivergedError
from tests.accuracy import relative_error
from tests.core.language.texts import preset

EDGES = {"wrap": "wrap", "zero": "constant", "clamp": "nearest", "reflect": "reflect"}
STENCILS = [
    *(f"laplacian({{}}, edge='{edge}')" for edge in EDGES),
    *(f"conv({{}}, [[1, 2, k], [0, -3, 1], [2, 0, -1]], edge='{edge}')" for edge in EDGES),
    "conv({}, [[1, k], [0, -1]], edge='clamp')",
    "conv({}, [[1, 0, -2, k, 1], [0, 1, 1, 0, 0], [1, 0, 0, 0, 2], [0, 0, 1, 0, 0]], method='direct')",
    "gradx({})",
    "grady({})",
    "{}",
]
SOURCES = ["a", "b", "a * b", "a + x * y", "real(z)", "b * still"]
OTHERS = ["0", "sin(9 * t)", "uniform()", "still", "mean(still, axis=0)", "imag(z)"]
stencils = st.builds(str.format, st.sampled_from(STENCILS), st.sampled_from(SOURCES))


@given(
    stencils,
    stencils,
    st.sampled_from(OTHERS),
    st.sampled_from(["", "z = z * (0.8 + 0.6j)"]),
    st.sampled_from([(8, 8), (9, 131), (150, 260), (101, 227)]),
)
@settings(max_examples=30)
def test_many_steps_at_once_have_the_bits_of_one_at_a_time(simulate, first, second, other, last, shape):
    step = f"a, b = tanh(a + 0.3 * {first} + {other}), clip(b - 0.2 * {second}, -1, 1)\n{last}"
    text = preset(step, "k = 0.6", a="noise()", b="sin(9 * r)", z="exp(1j * theta)", still="uniform()")
    together, singly = simulate(text, shape), simulate(text, shape)
    together.step(27)
    for _ in range(27):
        singly.step()
    for name in together.fields:
        np.testing.assert_array_equal(together.fields[name], singly.fields[name])


def test_the_guard_sees_a_step_within_a_pass_even_if_the_next_hides_it(simulate):
    sim = simulate(
        preset("a = where(abs(a) < 9, 0.1 * laplacian(a), 0) / (1 - (n == 10) * (col == 70))"), (64, 140)
    )
    with pytest.raises(DivergedError, match="step 11"):
        sim.step(32)
    assert sim.steps == 10


@pytest.mark.parametrize("edge", EDGES)
@pytest.mark.parametrize("shape", [(9, 11), (333, 270), (8, 4100)], ids=str)
def test_a_box_of_any_width_is_scipys(simulate, edge, shape):
    sim = simulate(preset(f"b = box(a, k, edge='{edge}')", "k = 1", a="uniform()", b="0"), shape)
    for radius in (0, 1, 4, 40, 700):
        sim.params["k"] = radius
        sim.step()
        expected = ndimage.uniform_filter(sim.fields["a"].astype(float), 2 * radius + 1, mode=EDGES[edge])
        assert relative_error(sim.fields["b"], expected) < 1e-6, radius
