"""The CPU's vector FFT, at both widths of vector, whichever this machine has."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from playground.backends.cpu import fft
from tests.accuracy import relative_error, tolerance

LENGTHS = [8, 9, 10, 14, 15, 16, 25, 32, 49, 105, 128, 243, 840, 1080, 4096, 16384]
KINDS = [("fft", 0), ("ifft", 0), ("fft", 1), ("ifft", 1), ("rfft", 1), ("irfft", 1)]
FENCE = 77


@pytest.fixture(params=[8, 16], autouse=True)
def only_our_code(request, monkeypatch):
    monkeypatch.setattr(fft, "LANES", request.param)
    monkeypatch.delattr(fft, "_by_scipy")


def case(name, axis, length, lines):
    """The input, and NumPy's unnormalised answer in double precision."""
    rng = np.random.default_rng(length)
    points = {"rfft": 2 * length, "irfft": length + 1}.get(name, length)
    a = rng.standard_normal((lines, points) if axis else (points, lines), np.float32)
    a = a if name == "rfft" else a + 1j * rng.standard_normal(a.shape, np.float32)
    norm = "forward" if name.startswith("i") else "backward"
    return a, getattr(np.fft, name)(a.astype(np.result_type(a, float)), axis=axis, norm=norm)


@given(st.sampled_from(KINDS), st.sampled_from(LENGTHS), st.integers(fft.FEWEST_LINES, 40))
@settings(max_examples=150)
def test_it_gives_numpys_answer_and_writes_nowhere_else(kind, length, lines):
    name, axis = kind
    a, expected = case(name, axis, length, lines)
    before = a.copy()
    fenced = np.full(np.add(expected.shape, 2), FENCE, np.float32 if name == "irfft" else np.complex64)
    work = np.full(fft.work_bytes(length) + 256, FENCE, np.uint8)
    out = fenced[1:-1, 1:-1]
    fft.transform(a, out, axis, name.startswith("i"), 0.25, work[128:-128])
    assert relative_error(out, expected / 4) < tolerance(length)
    out[...] = work[128:-128] = FENCE
    assert (fenced == FENCE).all() and (work == FENCE).all()
    assert np.array_equal(a, before)


@pytest.mark.parametrize("axis", [0, 1])
def test_in_place_a_nan_stays_in_its_line(axis):
    a, expected = case("fft", axis, 60, 21)
    lines, answers = np.moveaxis(a, axis, 1), np.moveaxis(expected, axis, 1)
    lines[-1, 0] = np.nan
    fft.transform(a, a, axis, False, 1, np.empty(fft.work_bytes(60), np.uint8))
    assert np.isnan(lines[-1]).all()
    assert relative_error(lines[:-1], answers[:-1]) < tolerance(60)
