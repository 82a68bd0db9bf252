"""A packed field comes back bit for bit, and a smooth one is much smaller."""

import io

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import array_shapes, arrays

from playground.formats import packing


def packed(values):
    file = io.BytesIO()
    packing.write(file, values)
    return file.getvalue()


def unpacked(data, like):
    return packing.read(io.BytesIO(data), like.shape, like.dtype)


@given(
    arrays(np.uint64, array_shapes(min_dims=2, max_dims=3)),
    st.sampled_from(["<f4", "<c8"]),
    st.integers(0, 3),
)
def test_any_bits_come_back_at_any_order(monkeypatch, bits, dtype, order):
    monkeypatch.setattr(packing, "_ORDERS", [order])
    monkeypatch.setattr(packing, "_BAND_WORDS", 12)
    values = bits.view(dtype)
    assert unpacked(packed(values), values).tobytes() == values.tobytes()


def test_a_smooth_field_shrinks_to_under_a_half():
    row, col = np.indices((300, 400)) / 100
    values = (np.sin(col + row * row) * np.cos(2 * row)).astype(np.float32)
    assert len(packed(values)) < 0.45 * values.nbytes


@pytest.mark.parametrize("rows", [8, 32])
def test_a_band_of_another_size_is_refused(rows):
    with pytest.raises((ValueError, RuntimeError)):
        unpacked(packed(np.ones((rows, 16), np.float32)), np.ones((16, 16), np.float32))
