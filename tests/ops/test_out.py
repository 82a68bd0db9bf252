"""NumPy's `out` and `dtype` arguments."""

import numpy as np
import pytest

from playground import ops
from tests.ops.parity import OnGpu, assert_close, call, layouts, random

TRANSFORMS = [f"{kind}fft{rank}" for kind in ("", "i", "r", "ir") for rank in ("", "2", "n")]


def placed(backend, a):
    return a if backend == "cpu" else OnGpu(a)


def read(a):
    if isinstance(a, np.ndarray):
        return a
    return ops.fftshift(a, axes=()).get()


def filled(backend, function, a, out, *arguments):
    target = placed(backend, out)
    assert function(placed(backend, a), *arguments, out=target) is target
    return read(target)


@pytest.mark.parametrize("name", TRANSFORMS)
def test_a_transform_fills_out(backend, name):
    a = random((6, 10))
    expected = getattr(np.fft, name)(a.astype(float))
    out = np.zeros(expected.shape, np.complex64)
    assert_close(filled(backend, getattr(ops, name), a, out), expected, np.complex64, a.size)


@pytest.mark.parametrize("layout", ["transposed", "reversed", "offset", "strided"])
def test_out_may_lie_in_any_order(backend, layout):
    a = random((3, 1, 4, 10), np.complex64)
    out = layouts(np.zeros(a.shape, np.complex128))[layout]
    if (backend, layout) == ("cuda", "strided"):
        with pytest.raises(ValueError, match="no gaps"):
            filled(backend, ops.fft, a, out)
    else:
        np.testing.assert_array_equal(filled(backend, ops.fft, a, out), call(backend, ops.fft, a))


@pytest.mark.parametrize("function", [ops.fft, ops.cumsum])
def test_out_may_be_the_input(backend, function):
    a = random(64, np.complex64)
    expected, both = call(backend, function, a), placed(backend, a)
    np.testing.assert_array_equal(read(function(both, out=both)), expected)


def test_an_unfit_out_is_refused_and_left_alone(backend):
    a = placed(backend, random(8))
    for out, kind, message in [
        (np.zeros((2, 8), complex), ValueError, "wrong shape"),
        (np.zeros(8), TypeError, "Cannot cast"),
        (layouts(np.zeros(8, complex))["read-only"], ValueError, "read-only"),
    ]:
        target = placed(backend, out)
        with pytest.raises(kind, match=message):
            ops.fft(a, out=target)
        assert not read(target).any()
    with pytest.raises(TypeError, match="ArrayType"):
        ops.fft(a, out=[0] * 8 if backend == "cpu" else np.zeros(8, complex))


@pytest.mark.parametrize("given", [bool, np.uint8, np.int32, np.float32])
@pytest.mark.parametrize("asked", [bool, np.uint8, np.int16, np.int64, np.float32, np.float64, np.complex64])
def test_cumsum_casts_as_numpy_does(backend, given, asked):
    a = np.array([[0, 0.75, 0.75, 100], [120.5, 90, 0, 3.25]]).astype(given)
    np.testing.assert_array_equal(call(backend, ops.cumsum, a, 1, asked), np.cumsum(a, 1, asked), strict=True)
    np.testing.assert_array_equal(
        call(backend, ops.cumsum, a, dtype=asked), a.cumsum(dtype=asked), strict=True
    )
    out = np.zeros(a.shape, asked)
    expected = np.cumsum(a, 1, out=out.copy())
    np.testing.assert_array_equal(filled(backend, ops.cumsum, a, out, 1), expected, strict=True)


def test_cumsum_sums_in_the_precision_of_a_wider_out(backend):
    a = np.array([1e8, 1, 1], np.float32)
    assert list(filled(backend, ops.cumsum, a, np.zeros(3))) == [1e8, 1e8 + 1, 1e8 + 2]
