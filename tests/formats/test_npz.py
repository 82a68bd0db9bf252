"""A saved .npz holds the fields alone for NumPy, and opens again as a SOURCE."""

import shutil
import zipfile

import numpy as np
import pytest

from playground import PlaygroundError, Simulation
from tests.loops import SAMPLES


@pytest.fixture
def saved(tmp_path):
    simulation = Simulation("gray-scott", shape=(24, 32), seed=5, backend="cpu")
    simulation.params["F"] = 0.03
    simulation.step(7)
    simulation.save(tmp_path / "fields.npz")
    return simulation, tmp_path / "fields.npz"


def test_it_carries_on_from_the_same_step(saved):
    simulation, path = saved
    with np.load(path) as arrays:
        assert arrays.files == list(simulation.fields)
    again = Simulation(path, backend="cpu")
    for each in (simulation, again):
        each.step(3)
    assert (again.steps, again.params["F"]) == (10, 0.03)
    np.testing.assert_array_equal(again.fields["v"], simulation.fields["v"])


@pytest.mark.parametrize(("name", "save"), [("x.npz", np.savez), ("x.npy", np.save)])
def test_bare_arrays_get_a_message_that_says_how_to_use_them(tmp_path, name, save):
    save(tmp_path / name, np.ones((8, 8)))
    with pytest.raises(PlaygroundError, match=r"no preset to run them in.*--image FIELD=.*--input NAME="):
        Simulation(tmp_path / name, backend="cpu")


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [(b'{"format":', b'{"format":9', "newer release"), (b"[8,", b"[9,", "damaged")],
)
def test_a_state_that_does_not_suit_is_refused(tmp_path, old, new, message):
    with zipfile.ZipFile(path := shutil.copy(SAMPLES / "colour-1.npz", tmp_path), "a") as zipped:
        zipped.comment = zipped.comment.replace(old, new)
    with pytest.raises(PlaygroundError, match=message):
        Simulation(path, backend="cpu")
