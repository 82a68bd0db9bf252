"""Every showpiece stays alive, in colour, and has parameters that matter."""

from itertools import pairwise

import numpy as np
import pytest
from scipy import ndimage

from playground import Simulation
from playground.core.transforms import finish
from playground.engine import commands
from playground.engine.engine import Engine
from playground.formats.state import State
from tests.loops import mostly_exhaustive
from tests.presets.aliveness import LOOKS, SHAPE, assert_alive, correlation, luminance
from tests.presets.shelves import LOOPS, MODES, SHOWPIECES, STACKS, SYSTEMS

# These forget their past within seconds and are dear on a CPU, so only a GPU watches the whole minute.
FORGETFUL = {"attractor", "dispersion", "aurora", "eclipse", "fountain", "wildfire", "engraving"}
FORGETFUL |= {"ember", "hoarfrost", "cloisonne"}


def test_there_are_at_least_twelve():
    assert len(SHOWPIECES) >= 12


@pytest.mark.parametrize("name", mostly_exhaustive(SHOWPIECES, "dahlia", "cymatics"))
def test_stays_alive_and_in_colour(name, backend):
    sim = Simulation(name, shape=SHAPE, backend=backend)
    assert_alive(sim, looks=3 if name in FORGETFUL and backend == "cpu" else LOOKS)
    chroma = np.ptp(sim.frame(), axis=-1) / 255
    assert np.quantile(chroma, 0.9) > 0.2


@pytest.mark.parametrize("name", SHOWPIECES)
def test_has_at_least_four_parameters_with_its_palette_among_them(name):
    params = SHOWPIECES[name].params
    assert len(params) >= 4
    assert any(param.kind == "colour" or key.split(".")[-1] == "palette" for key, param in params.items())


def far_values(param):
    if param.kind == "colour":
        return [tuple(float(part < 0.5) for part in param.value)]
    return param.options or (param.min, param.max)


@pytest.mark.parametrize("name", mostly_exhaustive(LOOPS, "agate", "squeegee"))
def test_each_parameter_changes_the_picture(name):
    shape = (216, 216) if name == "engraving" else (90, 160)  # a small grid caps its lines
    sim = Simulation(name, shape=shape, backend="cpu")
    params = SHOWPIECES[name].params.values()

    def picture(**moved):
        sim.params.update({param.name: param.value for param in params} | moved)
        sim.reset()
        sim.step(120)
        return sim.frame().astype(int)

    def share_changed(**moved):
        return np.mean(np.abs(picture(**moved) - usual).max(axis=2) > 16)

    usual = picture()
    assert share_changed() == 0
    for param in params:
        assert any(share_changed(**{param.name: value}) > 0.02 for value in far_values(param)), param.name


@pytest.mark.parametrize("name", ["night-wind", "squeegee"])
def test_a_palette_slides_along_whichever_colour_map_is_chosen(name):
    engine = Engine(State(SHOWPIECES[name].text, f"{name}.toml", (45, 80)), "cpu")
    (view,) = SHOWPIECES[name].views.values()
    assert len(view.channels) == 1
    engine.apply(commands.SetColors(view.name, "gray"))
    before = engine.frame()[..., :3]
    engine.apply(commands.SetParams({"palette": 0.4}))
    after = engine.frame()[..., :3]
    assert np.ptp(after, axis=2).max() <= 1
    assert after.mean() > before.mean() + 20


def test_everything_on_the_shelves_has_a_finish():
    for name, preset in (MODES | SHOWPIECES | SYSTEMS).items():
        is_plot = preset.shape[0] == 1
        assert is_plot or finish.stages({key: control.value for key, control in preset.finish.items()}), name


def ball(column):
    rows, cols = np.indices((96, 128))
    return np.dstack([np.hypot(rows - 60, cols - column) < 14] * 3) * 0.8


def test_only_what_moves_catches_fire(backend):
    sim = Simulation(
        "wildfire", (96, 128), backend=backend, params={"smoulder": 0}, inputs={"photo": ball(30)}
    )
    sim.step(30)
    assert sim.fields["heat"].max() == 0
    for column in range(30, 60, 3):
        sim.inputs["photo"] = np.maximum(ball(30), ball(column + 50))
        sim.step()
    heat = sim.fields["heat"]
    assert heat[:, 64:].max() > 0.5
    assert heat[:, :45].max() == 0


@pytest.mark.parametrize("name", mostly_exhaustive(STACKS, "porcelain"))
def test_each_upper_layer_of_a_stack_is_fed_and_changes_the_picture(name):
    sim = Simulation(name, (54, 96), backend="cpu")
    sim.step(30)
    layers = list(STACKS[name].layers)
    assert not [each for each in STACKS[name].inputs if each.endswith(".photo")]
    for below, above in pairwise(layers):
        assert np.abs(sim.frame(above).astype(int) - sim.frame(below)).mean() > 2, above


def test_it_is_the_word_that_burns_in_ember():
    lit, unlit = (Simulation("ember", (54, 96), backend="cpu", params={"word.opacity": on}) for on in (1, 0))
    lit.step(30)
    unlit.step(30)
    assert lit.fields["fire.heat"].max() > 0.2
    assert unlit.fields["fire.heat"].max() == 0


def test_the_engraving_is_of_the_picture_that_it_is_given(backend):
    sim = Simulation("engraving", (96, 128), backend=backend, inputs={"photo": ball(30)})
    sim.inputs["photo"] = ball(90)
    sim.step(20)
    assert correlation(ndimage.gaussian_filter(luminance(sim.frame()), 3), ball(90)[..., 0]) > 0.8
