"""What every built-in preset owes its user: words, sliders that are safe to drag, and any size."""

import numpy as np
import pytest

from playground import Simulation
from tests.loops import mostly_exhaustive
from tests.presets.shelves import EFFECTS, EVERYTHING, LOOPS, MODES, SHOWPIECES, SYSTEMS


@pytest.mark.parametrize(
    ("shelf", "category"),
    [(MODES, "Modes"), (SYSTEMS, "Known systems"), (SHOWPIECES, "Showpieces"), (EFFECTS, "Effects")],
)
def test_each_is_described_and_has_its_own_place(shelf, category):
    assert [preset.order for preset in shelf.values()] == list(range(1, len(shelf) + 1))
    for preset in shelf.values():
        assert preset.category == category
        assert preset.about.endswith(".")
        assert preset.credit or shelf is not SYSTEMS
        for param in preset.params.values():
            assert param.help
            assert param.min <= np.min(param.value) <= np.max(param.value) <= param.max


# Other quick tests run every mode and every system.
@pytest.mark.parametrize("name", mostly_exhaustive(EVERYTHING, "fft", "gray-scott", "physarum", *LOOPS))
def test_every_slider_is_safe_at_both_ends(name, backend):
    sim = Simulation(name, shape=(45, 63), backend=backend)
    for param in EVERYTHING[name].params.values():
        ends = ("black", "white") if param.kind == "colour" else (param.min, param.max)
        for value in param.options or ends:
            sim.params[param.name] = value
            sim.step(60)
            assert all(np.abs(field).max() < 1e3 for field in sim.fields.values()), (param.name, value)
        sim.params[param.name] = param.value
    assert all(sim.frame(view).shape == (45, 63, 3) for view in sim.views)


@pytest.mark.parametrize("name", mostly_exhaustive(EVERYTHING, "fft", "scan", "lenia", "physarum"))
def test_runs_on_the_smallest_field(name):
    sim = Simulation(name, shape=(8, 8), backend="cpu")
    sim.step(100)
    assert all(np.isfinite(field).all() for field in sim.fields.values())


@pytest.mark.parametrize("name", mostly_exhaustive(MODES | SHOWPIECES | EFFECTS, "direct", "dahlia"))
def test_a_boost_after_every_step_cannot_run_away(name):
    sim = Simulation(name, shape=(32, 32), backend="cpu")
    for _ in range(100):
        sim.fields.update({key: 1.5 * field for key, field in sim.fields.items()})
        sim.step()
    assert all(np.abs(field).max() < 1e3 for field in sim.fields.values())
