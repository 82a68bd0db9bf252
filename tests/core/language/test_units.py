"""`[domain]`, and the warnings about units."""

import numpy as np
import pytest

from playground import PlaygroundError, Simulation
from playground.formats import presets

TEXT = """format = 1
step = "a += dt * cos(t)"
domain = { length = "2 * pi * turns", dt = 0.01 }
fields = { a = 0, u = "sin(3 * X) * cos(2 * Y)" }
params.turns = { value = 1, min = -1, max = 4 }
"""


def started(text=TEXT, shape=(64, 64), **options):
    return Simulation.from_text(text, shape, backend="cpu", **options)


def test_the_time_follows_dt(simulate):
    sim = simulate(TEXT, (8, 8))
    sim.step(100)
    assert sim.evaluate("t") == pytest.approx(1)
    np.testing.assert_allclose(sim.fields["a"], 0.01 * np.cos(0.01 * np.arange(100)).sum(), rtol=1e-5)


def test_places_and_wavenumbers_are_in_the_length_s_units():
    sim, dx = started(shape=(16, 32), params={"turns": 2}), 4 * np.pi / 32
    ky, kx = np.meshgrid(*(2 * np.pi * np.fft.fftfreq(side, dx) for side in (16, 32)), indexing="ij")
    rows, cols = np.indices((16, 32))
    expected = {"X": cols * dx, "Y": rows * dx, "dx": dx, "kx": kx, "ky": ky, "k": np.hypot(kx, ky)}
    for name, values in expected.items():
        np.testing.assert_allclose(sim.evaluate(name), values, rtol=1e-6, err_msg=name)


@pytest.mark.parametrize(
    ("ours", "exact"),
    [
        ("laplacian(u)", "-13 * u"),
        ("gradx(u)", "3 * cos(3 * X) * cos(2 * Y)"),
        ("grady([u, 0])[0]", "-2 * sin(3 * X) * sin(2 * Y)"),
        ("poisson(u)", "-u / 13"),
        ("irfft2(-k**2 * rfft2(u))", "-13 * u"),
        ("wavelength(u)", "2 * pi / sqrt(13)"),
        ("peak_wavelength(u)", "2 * pi / sqrt(13)"),
        ("rk4(laplacian, u, 1e-4)", "u * exp(-13e-4)"),
    ],
)
def test_derivatives_and_lengths_are_in_those_units(ours, exact):
    sim = started(shape=(128, 128))
    expected = sim.evaluate(exact)
    np.testing.assert_allclose(sim.evaluate(ours), expected, atol=0.005 * np.abs(expected).max())


def test_own_names_come_first_and_either_key_may_be_left_out():
    sim = started('format = 1\nstep = "a = k"\ndomain.length = 4\nfields.a = 0\nparams = { k = 7, dt = 2 }')
    sim.step(6)
    assert (sim.fields["a"] == 7).all() and sim.evaluate("t") == pytest.approx(0.1)
    assert started('format = 1\nstep = ""\ndomain.dt = 4\nfields.a = "dx"').fields["a"].max() == 1


@pytest.mark.parametrize(
    ("domain", "message"),
    [
        ("length = 0", "length must be a positive number, and is 0"),
        ("dt = -0.1", "dt must be a positive number, and is -0.1"),
        ("dt = nan", "dt must be a finite number"),
        ('length = "1 / 0"', "length must be a positive number"),
        ('length = "x"', "a number, or an expression of parameters"),
        ('dt = "n"', "a number, or an expression of parameters"),
        ('dt = "1j"', "a number, or an expression of parameters"),
        ("lenght = 1", "did you mean 'length'"),
    ],
)
def test_a_bad_domain_is_refused(domain, message):
    with pytest.raises(PlaygroundError, match=message):
        started(f'format = 1\nstep = ""\nfields.a = 0\n[domain]\n{domain}')


def test_a_parameter_cannot_make_the_domain_negative():
    with pytest.raises(PlaygroundError, match="length must be a positive number"):
        started(params={"turns": 0})
    stack = started(presets.holding('format = 1\nlayers.wave = "wave.toml"', "wave.toml", TEXT))
    with pytest.raises(PlaygroundError, match="length in layer 'wave' must be a positive number"):
        stack.params["wave.turns"] = -1
    assert stack.params["wave.turns"] == 1


@pytest.mark.parametrize(
    ("text", "warning"),
    [
        ('step = "a += dt * cos(t)"\nfields.a = 0\nparams.dt = 0.01', "t is n / 60, whatever dt is"),
        ('step = "dt = 0.01\\na += dt * cos(t)"\nfields.a = 0', "t is n / 60, whatever dt is"),
        ('step = "x = col / 10\\na += x"\nfields.a = "sin(x)"', "'x' is built in where the fields start"),
        ('step = "c = 2 * c\\na += c"\nfields.a = "c"\nparams.c = 1', "'c' is the parameter where"),
        ('step = "a += h * h / m"\nfields.a = 0\nparams = { h = 1e-34, m = 9e-31 }', "product of h is 1e-68"),
        ('step = "a += 1e-30 * 1e-30"\nfields.a = 0', "underflows in float32"),
        ('step = "t = n * dt\\na += dt * cos(t)"\nfields.a = 0\nparams.dt = 0.01', None),
        ('step = "x = col / 10\\na += x"\nfields.a = "sin(y)"', None),
        ('step = "a += h / m * h * exp(-h / m)"\nfields.a = 0\nparams = { h = 1e-20, m = 9e-31 }', None),
        (TEXT.removeprefix("format = 1"), None),
    ],
)
def test_warnings(text, warning):
    found = started(f"format = 1\n{text}", (8, 8))._engine.settings.warnings
    assert [warning in each for each in found] == ([True] if warning else [])
