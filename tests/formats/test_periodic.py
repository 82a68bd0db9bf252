"""A field resampled to another size still wraps around without a seam."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from playground import Simulation
from playground.formats import periodic

WAVES = """\
format = 1
step = "a = a"
[fields]
a = "sin(2 * pi * (col / width + 0.1)) + sin(2 * pi * (row / height + 0.1))"
"""
sides = st.integers(8, 80)


def wave(rows, cols):
    y, x = np.meshgrid((np.arange(rows) + 0.5) / rows, (np.arange(cols) + 0.5) / cols, indexing="ij")
    return np.exp(2j * np.pi * (x + 2 * y))


def test_an_enlarged_wave_is_the_same_wave_up_to_its_edges():
    np.testing.assert_allclose(periodic.resample(wave(64, 96), (256, 384)), wave(256, 384), atol=1e-3)


@pytest.mark.parametrize("shape", [(144, 256), (256, 100), (40, 56)])
def test_a_reopened_frame_bends_no_more_at_its_edges_than_inside(tmp_path, shape):
    (tmp_path / "waves.toml").write_text(WAVES)
    Simulation(tmp_path / "waves.toml", shape=(64, 64), backend="cpu").save(tmp_path / "a.png")
    field = Simulation(tmp_path / "a.png", shape=shape, backend="cpu").fields["a"]
    for lines in (field, field.T):
        bends = np.abs(np.roll(lines, 1, 0) - 2 * lines + np.roll(lines, -1, 0))
        assert bends[[0, -1]].max() <= bends[3:-3].max()


def test_a_frame_in_colour_reopens_at_another_size(tmp_path):
    (tmp_path / "a.toml").write_text('format = 1\nstep = "c = c"\n[fields]\nc = "[0.25, 0.5, 1j] + 0 * x"')
    Simulation(tmp_path / "a.toml", shape=(16, 16), backend="cpu").save(tmp_path / "a.npz")
    field = Simulation(tmp_path / "a.npz", shape=(18, 32), backend="cpu").fields["c"]
    np.testing.assert_array_equal(field, np.broadcast_to([0.25, 0.5, 1j], (18, 32, 3)))


def test_detail_too_fine_for_a_smaller_field_is_averaged():
    stripes = np.tile([0.0, 1.0], (90, 45))
    np.testing.assert_allclose(periodic.resample(stripes, (30, 30)), 0.5, atol=1e-3)


@pytest.mark.parametrize("shape", [(40, 90), (200, 130)])
def test_particles_are_picked_and_never_averaged(shape):
    particles = np.random.default_rng(0).random((64, 64, 2), np.float32)
    picked = periodic.resample(particles, shape)
    assert set(map(tuple, picked.reshape(-1, 2))) <= set(map(tuple, particles.reshape(-1, 2)))
    assert picked.std() == pytest.approx(particles.std(), rel=0.05)


@given(sides, sides, sides, sides)
def test_the_weights_of_every_cell_add_up_to_one(rows, cols, height, width):
    noise = np.random.default_rng(0).uniform(-1, 1, (rows, cols))
    plain, raised = (periodic.resample(noise + level, (height, width)) for level in (0, 3))
    assert plain.shape == (height, width)
    np.testing.assert_allclose(raised - plain, 3, atol=1e-5)
