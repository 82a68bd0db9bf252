"""An edge for each axis, `poisson`, and grids of one row."""

from itertools import product

import numpy as np
import pytest
from scipy import fft, ndimage

from playground import PlaygroundError, Simulation
from tests.loops import mostly_exhaustive

PADS = {"wrap": "wrap", "zero": "constant", "clamp": "edge", "reflect": "symmetric"}
PAIRS = [f"{down}-{across}" for down, across in product(PADS, repeat=2)]
TEXT = 'format = 1\nstep = ""\nfields = { a = "noise()", b = "noise()" }'


def padded(a, pair, reach):
    down, across = pair.split("-")
    tall = np.pad(a.astype(float), ((reach, reach), (0, 0)), PADS[down] if len(a) > 1 else "wrap")
    return np.pad(tall, ((0, 0), (reach, reach)), PADS[across])


def convolved(a, kernel, pair):
    return ndimage.convolve(padded(a, pair, 4), np.array(kernel, float))[4:-4, 4:-4]


def written(pair):
    return str(tuple(pair.split("-")))


@pytest.mark.parametrize("shape", [(11, 14), (1, 23)], ids=["plane", "line"])
@pytest.mark.parametrize("pair", mostly_exhaustive(PAIRS, "zero-wrap", "reflect-zero"))
def test_each_axis_has_its_own_edge(simulate, pair, shape):
    sim, kernel = simulate(TEXT, shape), [[1, 2, 3], [4, 5, 6], [0, 8, -9]]
    a, edge = sim.fields["a"], f"edge={written(pair)}"
    places = np.indices(shape) + np.array([4 - 2.25, 4 + 1.5])[:, None, None]
    expected = {
        f"laplacian(a, {edge})": convolved(a, [[0, 1, 0], [1, -4, 1], [0, 1, 0]], pair),
        f"conv(a, {kernel}, {edge}) / 9": convolved(a, kernel, pair) / 9,
        f"conv(a, {kernel} + 0 * x, {edge}) / 9": convolved(a, kernel, pair) / 9,
        f"box(a, 2, {edge})": convolved(a, np.ones((5, 5)) / 25, pair),
        f"roll(a, (3, -2), (0, 1), {edge})": padded(a, pair, 4)[1:-7, 6:-2],
        f"warp(a, dx=-1.5, dy=2.25, {edge})": ndimage.map_coordinates(padded(a, pair, 4), places, order=1),
    }
    for text, values in expected.items():
        np.testing.assert_allclose(sim.evaluate(text), values, atol=1e-5, err_msg=text)
    place = f"1.3 * x + 0.2, 1.4 * y - 0.3, {edge}"
    assert sim.evaluate(f"sum(deposit(b, {place}) * a)") == pytest.approx(
        sim.evaluate(f"sum(sample(a, {place}) * b)"), abs=1e-4
    )


@pytest.mark.parametrize("shape", [(37, 24), (1, 50)], ids=["plane", "line"])
@pytest.mark.parametrize(
    "pair", mostly_exhaustive(PAIRS, "wrap-wrap", "zero-wrap", "reflect-zero", "clamp-reflect")
)
def test_poisson_undoes_the_laplacian(simulate, pair, shape):
    sim = simulate(TEXT, shape)
    rhs, found = sim.fields["a"] + 0.3, sim.evaluate(f"poisson(a + 0.3, {written(pair)})")
    keeps_mean = "zero" in (pair if shape[0] > 1 else pair.split("-")[1])
    back = convolved(found, [[0, 1, 0], [1, -4, 1], [0, 1, 0]], pair)
    np.testing.assert_allclose(back, rhs - (not keeps_mean) * rhs.mean(), atol=1e-5 * np.abs(found).max())
    assert keeps_mean or abs(found.mean()) < 1e-5 * np.abs(found).max()


def test_poisson_is_accurate_on_the_longest_line(simulate):
    sim = simulate(TEXT, (1, 16384))
    gains = -4 * np.sin(np.pi * np.arange(1, 16385) / (2 * 16385)) ** 2
    expected = fft.idst(fft.dst(sim.fields["a"][0].astype(float), 1) / gains, 1)
    found = sim.evaluate('poisson(a, "zero")')[0]
    np.testing.assert_allclose(found, expected, atol=2e-5 * np.abs(expected).max())


def test_poisson_is_its_own_adjoint(simulate):
    sim = simulate(TEXT, (9, 12))
    _, found = sim.grad('sum(b * poisson(a, ("zero", "wrap")))', "a", 0)
    np.testing.assert_allclose(found["a"], sim.evaluate('poisson(b, ("zero", "wrap"))'), atol=1e-4)


@pytest.mark.parametrize("cols", [64, 45, 74])
def test_a_line_has_the_same_functions(simulate, cols):
    sim = simulate(TEXT, (1, cols))
    a = sim.fields["a"].astype(float)
    expected = {
        "x": (np.arange(cols)[None] - cols // 2) / (cols / 2),
        "rfft2(a)": np.fft.rfft2(a),
        "ifft2(fft2(a) * fx)": np.fft.ifft(np.fft.fft(a) * np.fft.fftfreq(cols)),
        "irfft2(rfft2(a))": a,
        "dct2(a)": fft.dctn(a, norm="ortho"),
        "idct2(a)": fft.idctn(a, norm="ortho"),
        "hann()": np.hanning(cols + 1)[None, :-1],
        "cumsum(a, 1) + cumsum(a, 0)": a.cumsum(1) + a,
        "a - mean(a, axis=1) + max(a, axis=0)": 2 * a - a.mean(),
        'grady(a, "zero")': 0 * a,
        'blur(a, 2, "zero")': ndimage.gaussian_filter1d(a, 2, mode="constant", truncate=8),
    }
    for text, values in expected.items():
        np.testing.assert_allclose(sim.evaluate(text), values, atol=2e-5, err_msg=text)


def test_a_line_that_diverges_is_stopped(simulate):
    sim = simulate('format = 1\nstep = "a = 1e10 * a + laplacian(a)"\nfields.a = 1', (1, 40))
    with pytest.raises(PlaygroundError, match="step 4"):
        sim.step(10)


def test_mistakes_are_explained():
    with pytest.raises(PlaygroundError, match="a line is one row, 512x1"):
        Simulation.from_text(TEXT, (512, 1))
    with pytest.raises(PlaygroundError, match="one edge, or two"):
        Simulation.from_text(TEXT, (8, 8), backend="cpu").evaluate('laplacian(a, ("zero",) )')
