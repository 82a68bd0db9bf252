"""Every length, and very long ones. It runs only when named:

pytest tests/ops/exhaustive.py -n 16 -m gpu        (or -m "not gpu")
"""

import numpy as np
import pytest

from playground import ops
from tests.accuracy import relative_error, tolerance
from tests.core.language.texts import preset
from tests.ops.parity import assert_close, call, check_line_transforms, check_transform, random

SHARDS = 61  # a prime, so that each shard gets its share of the smooth lengths, which need compiling
TRANSFORMS = [ops.fft, ops.ifft, ops.rfft, ops.irfft]
LARGE = [*(2**power for power in range(13, 25)), 4099, 6561, 10_000, 16_807, 65_537, 10**6, 1_000_003, 3**13]
SCANNED = [1023, 1024, 1025, 4095, 4096, 4097, 65_537, 2**20 + 1, 2**24 - 1, 2**26]


@pytest.mark.parametrize("shard", range(SHARDS))
def test_every_length(backend, shard, record_property):
    errors, failures = [], []
    for length in range(2 + shard, 4097, SHARDS):
        for batch in (1, 3, 32):
            try:
                errors.append(check_line_transforms(backend, TRANSFORMS, (batch, length)))
            except AssertionError as error:
                failures.append(f"{batch}x{length}: {str(error).splitlines()[:1]}")
    assert not failures, failures
    record_property(f"worst transform error, lengths 2 to 4096, {backend}", max(errors))


@pytest.mark.parametrize("length", LARGE)
def test_a_long_line(backend, length, record_property):
    error = check_line_transforms(backend, TRANSFORMS, (length,))
    record_property(f"worst transform error, longer lines, {backend}", error)


@pytest.mark.parametrize(
    "shape", [(1080, 1920), (2160, 3840), (4096, 4096), (1021, 1031), (8, 16384), (16384, 8)], ids=str
)
def test_a_large_plane(backend, shape, record_property):
    a = random(shape)
    errors = [check_transform(backend, function, a) for function in (ops.rfft2, ops.fft2, ops.ifft2)]
    errors.append(check_transform(backend, ops.irfft2, np.fft.rfft2(a), s=shape))
    record_property(f"worst transform error, large planes, {backend}", max(errors))


@pytest.mark.parametrize("length", SCANNED)
def test_a_long_scan(backend, length, record_property):
    rng = np.random.default_rng(length)
    for shape, axis in [((length,), 0), *([((3, length), 1), ((length, 3), 0)] if length < 2**22 else [])]:
        whole = rng.integers(-(2**31), 2**31, shape)
        assert np.array_equal(call(backend, ops.exclusive_scan, whole, axis), np.cumsum(whole, axis) - whole)
        a = rng.random(shape, np.float32)
        result = call(backend, ops.cumsum, a, axis)
        assert np.array_equal(result, call(backend, ops.cumsum, a, axis))
        error = assert_close(result, np.cumsum(a, axis, float), np.float32, length)
        record_property(f"worst scan error, {backend}", error)


@pytest.mark.parametrize(
    "side", [*range(8, 72), 187, 289, 323, 437, 491, 683, 899, 961, 1009, 1964, 4093, 8191]
)
@pytest.mark.parametrize("tall", [False, True], ids=["rows", "columns"])
@pytest.mark.parametrize(
    "backend",
    ["cpu", pytest.param("cuda", marks=pytest.mark.gpu), pytest.param("webgpu", marks=pytest.mark.webgpu)],
)
def test_a_loop_transforms_any_length(simulate, side, tall):
    shape = (side, 10) if tall else (9, side)
    step = "b = irfft2(rfft2(a) * exp(9j * fx - f))\nw = ifft2(fft2(z) * exp(9j * fy))\na, z = -a, -z"
    sim = simulate(preset(step, a="noise()", b="0", z="a + 1j * noise()", w="0j"), shape)
    a, z, fy, fx = (
        sim.fields["a"],
        sim.fields["z"],
        np.fft.fftfreq(shape[0])[:, None],
        np.fft.rfftfreq(shape[1]),
    )
    sim.step()
    b = np.fft.irfft2(np.fft.rfft2(a.astype(float)) * np.exp(9j * fx - np.hypot(fx, fy)), shape)
    w = np.fft.ifft2(np.fft.fft2(z.astype(complex)) * np.exp(9j * fy))
    assert max(relative_error(sim.fields["b"], b), relative_error(sim.fields["w"], w)) < tolerance(a.size)
