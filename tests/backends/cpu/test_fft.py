"""The CPU's vector FFT, at both widths of vector, whichever this machine has."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from playground.backends.cpu import fft
from tests.accuracy import relative_error, tolerance

SMOOTH = [8, 9, 10, 14, 15, 16, 18, 25, 32, 49, 105, 128, 243, 840, 1080, 4096, 16384]
AWKWARD = [11, 22, 33, 37, 74, 111, 1009, 1366]  # with a radix of their own, or by Bluestein's algorithm
KINDS = [("fft", 0), ("ifft", 0), ("fft", 1), ("ifft", 1), ("rfft", 1), ("irfft", 1)]
FENCE = 77

pytestmark = pytest.mark.parametrize("lanes", [8, 16])


def case(name, axis, length, lines):
    """The input, and NumPy's unnormalised answer in double precision."""
    rng = np.random.default_rng(length)
    points = length // 2 + 1 if name == "irfft" else length
    a = rng.standard_normal((lines, points) if axis else (points, lines), np.float32)
    a = a if name == "rfft" else a + 1j * rng.standard_normal(a.shape, np.float32)
    norm = "forward" if name.startswith("i") else "backward"
    return a, getattr(np.fft, name)(a.astype(np.result_type(a, float)), length, axis, norm)


@given(st.sampled_from(KINDS), st.sampled_from(SMOOTH + AWKWARD), st.integers(1, 40))
@settings(max_examples=250)
def test_it_gives_numpys_answer_and_writes_nowhere_else(lanes, kind, length, lines):
    name, axis = kind
    a, expected = case(name, axis, length, lines)
    before, plan = a.copy(), fft.LinePlan(length, axis, name.startswith("i"), "r" in name, lanes)
    fenced = np.full(np.add(expected.shape, 2), FENCE, np.float32 if name == "irfft" else np.complex64)
    work = np.full(plan.work_bytes + 256, FENCE, np.uint8)
    out, area = fenced[1:-1, 1:-1], work[128:-128]
    area[:] = 255  # NaN, which shows if it is read
    plan.run(a, out, lines, 0.25, area)
    assert relative_error(out, expected / 4) < tolerance(length)
    out[...] = area[:] = FENCE
    assert (fenced == FENCE).all() and (work == FENCE).all()
    assert np.array_equal(a, before)


@pytest.mark.parametrize("length", [60, 61])
@pytest.mark.parametrize("axis", [0, 1])
def test_in_place_a_nan_stays_in_its_line(lanes, axis, length):
    a, expected = case("fft", axis, length, 21)
    lines, answers = np.moveaxis(a, axis, 1), np.moveaxis(expected, axis, 1)
    lines[-1, 0] = np.nan
    plan = fft.LinePlan(length, axis, False, False, lanes)
    plan.run(a, a, 21, 1, np.empty(plan.work_bytes, np.uint8))
    assert np.isnan(lines[-1]).all()
    assert relative_error(lines[:-1], answers[:-1]) < tolerance(length)
