"""Every method and edge against SciPy in float64."""

import numpy as np
import pytest
from scipy import ndimage, signal

from playground import ops
from playground.ops.convolution import METHODS, cheapest
from tests.ops.parity import INEXACT, OnGpu, assert_close, call, layouts, random, widened

PADDING = {"wrap": "wrap", "zero": "constant", "reflect": "symmetric"}
SIZES = [((20, 33), (3, 3)), ((20, 33), (4, 6)), ((20, 33), (1, 9)), ((20, 33), (2, 1)), ((20, 33), (1, 1)),
         ((5, 4), (13, 18)), ((1, 1), (3, 2)), ((300, 280), (5, 5)), ((20, 33), (35, 40))]  # fmt: skip


def expected(a, kernel, edge):
    """By padding, because `ndimage` reflects only so far."""
    margins = [((side - 1) // 2, side // 2) for side in kernel.shape]
    return signal.convolve2d(np.pad(widened(a), margins, PADDING[edge]), widened(kernel), "valid")


@pytest.mark.parametrize("edge", PADDING)
@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize(("shape", "taps"), SIZES, ids=str)
def test_any_kernel(backend, shape, taps, method, edge):
    a, kernel = random(shape), random(taps, seed=1)
    result = call(backend, ops.convolve2d, a, kernel, method, edge)
    assert_close(result, expected(a, kernel, edge), np.float32, a.size + kernel.size)


@pytest.mark.parametrize("edge", ["wrap", "constant", "reflect"])
def test_edges_and_centres_are_ndimages(backend, edge):
    a, kernel = random((20, 33), float), random((4, 3), float, seed=1)
    result = call(backend, ops.convolve2d, a, kernel, edge=edge)
    assert_close(result, ndimage.convolve(a, kernel, mode=edge), np.float64, a.size)


@pytest.mark.parametrize("dtype", INEXACT)
@pytest.mark.parametrize("method", METHODS[1:])
def test_batches_keep_their_precision(backend, method, dtype):
    a = random((2, 3, 20, 33), dtype)
    for kernel in (random((3, 4), float, seed=1), random((3, 4), complex, seed=1)):
        planes = np.array([[expected(plane, kernel, "reflect") for plane in row] for row in a])
        result = call(backend, ops.convolve2d, a, kernel, method, "reflect")
        assert_close(result, planes, np.result_type(a, kernel.flat[0].item()), a[0, 0].size)


@pytest.mark.parametrize("method", METHODS[1:])
def test_any_layout(backend, method):
    a, kernel = random((20, 33)), random((3, 4), seed=1)
    for view, weights in zip(layouts(a).values(), layouts(kernel).values(), strict=True):
        result = call(backend, ops.convolve2d, view, weights, method)
        assert_close(result, expected(a, kernel, "wrap"), np.float32, a.size)


@pytest.mark.gpu
@pytest.mark.parametrize("method", METHODS)
def test_a_kernel_may_be_on_the_gpu_too(method):
    a, kernel = random((20, 33)), random((4, 3), seed=1).T
    result = call("cuda", ops.convolve2d, a, OnGpu(kernel), method, "zero")
    assert_close(result, expected(a, kernel, "zero"), np.float32, a.size)


@pytest.mark.parametrize("method", METHODS)
def test_integers_lists_and_nothing(backend, method):
    picture = np.full((4, 5), 200, np.uint8)
    assert_close(call(backend, ops.convolve2d, picture, [[1, 2, 1]], method), picture * 4.0, np.float64, 20)
    assert not call(backend, ops.convolve2d, picture, [[0, 0]], method).any()
    assert call(backend, ops.convolve2d, np.ones((0, 5)), [[1]], method).shape == (0, 5)


def test_the_method_goes_by_cost():
    bell = signal.windows.gaussian(15, 3)
    assert cheapest(random((3, 3))) == "direct"
    assert cheapest(np.outer(bell, bell).astype(np.float32)) == "separable"
    assert cheapest(random((15, 15))) == "fft"


@pytest.mark.parametrize(
    ("a", "kernel", "options", "message"),
    [
        (np.ones(4), [[1]], {}, "two or more axes"),
        (np.ones((4, 4)), [1, 2, 1], {}, "rows and columns"),
        (np.ones((4, 4)), [[]], {}, "rows and columns"),
        (np.ones((4, 4)), [[1]], {"method": "seperable"}, "did you mean 'separable'"),
        (np.ones((4, 4)), [[1]], {"edge": "mirror"}, "wrap, zero"),
        (np.ones((4, 4)), [[np.nan]], {"method": "separable"}, "NaN"),
    ],
)
def test_mistakes(backend, a, kernel, options, message):
    with pytest.raises(ValueError, match=message):
        call(backend, ops.convolve2d, a, kernel, **options)


@pytest.mark.parametrize("bad", [np.nan, np.inf])
@pytest.mark.parametrize(
    "kernel", [1 + random((11, 11)) ** 2, np.ones((15, 15), np.float32)], ids=["dense", "flat"]
)
def test_by_default_a_bad_cell_spoils_only_those_that_it_touches(backend, kernel, bad):
    a = random((40, 50))
    a[20, 30] = bad
    result, expected = (
        call(backend, ops.convolve2d, a, kernel),
        ndimage.convolve(widened(a), kernel, mode="wrap"),
    )
    assert np.count_nonzero(~np.isfinite(result)) == kernel.size
    np.testing.assert_allclose(result, expected, atol=1e-4)
