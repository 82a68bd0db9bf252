"""The presets that learn, alone and as layers, and the one that is written as an energy."""

import numpy as np
import pytest
from scipy import ndimage

from playground import PlaygroundError, Simulation
from playground.core.reading import read_preset
from playground.workspace.unused import unused_params
from tests.presets.aliveness import correlation, luminance

LAYER = """
format = 1
speed = 120
step = "a += push * luma(photo)"
inputs.photo = { kind = "picture" }
fields.a = 0
params.push = { value = 0, min = 0, max = 1 }
fit = { loss = "mean((a - luma(photo))**2)", learn = ["LEARNT"], steps = 8, target = "photo" }
"""


def stack(tmp_path, layers, learn="push"):
    (tmp_path / "pull.toml").write_text(LAYER.replace("LEARNT", learn))
    (tmp_path / "inner.toml").write_text('format = 1\nlayers = { word = { text = "O" }, top = "pull.toml" }')
    (tmp_path / "stack.toml").write_text(f"format = 1\nlayers = {{ {layers} }}")
    return Simulation(tmp_path / "stack.toml", (16, 16), backend="cpu")


@pytest.mark.parametrize(("name", "steps"), [("focus", 128), ("smoke", 96)])
def test_it_learns_the_word_of_a_text_layer_and_comes_back_to_it(name, steps):
    text = f'format = 1\nlayers = {{ word = {{ text = "OK" }}, top = "{name}" }}'
    sim = Simulation.from_text(text, (36, 48), backend="cpu")
    word, unlearnt = luminance(sim.frame("word")), sim.copy()
    unlearnt.step(steps)
    assert correlation(luminance(unlearnt.frame()), word) < 0.4
    sim.fit(30)
    sim.step(steps)
    assert correlation(luminance(first := sim.frame()), word) > 0.85
    sim.step(2 * steps)
    assert np.abs(sim.frame().astype(int) - first).max() <= 1


@pytest.mark.parametrize(
    ("layers", "name"),
    [('word = { text = "O" }, top = "pull.toml"', "top.push"), ('nest = "inner.toml"', "nest.top.push")],
)
def test_a_layers_fit_is_the_stacks_in_its_names(tmp_path, layers, name):
    sim = stack(tmp_path, layers)
    sim.fit(60)
    assert sim.params[name] == pytest.approx(1 / 8, abs=0.005)


def test_a_quick_layers_steps_are_counted_in_the_stacks(tmp_path):
    sim = stack(tmp_path, 'ground = "focus", word = { text = "O" }, top = "pull.toml"')
    fit = sim._engine.preset.fit
    assert (fit.learn, fit.steps) == (("top.push",), 4)


def test_a_slider_that_a_layers_loss_reads_is_in_use(tmp_path):
    settings = stack(tmp_path, 'word = { text = "O" }, top = "pull.toml"')._engine.settings
    assert unused_params(settings) == {}


def test_a_loss_that_is_given_has_the_stacks_names(tmp_path):
    sim = stack(tmp_path, 'word = { text = "O" }, top = "pull.toml"')
    sim.fit(60, loss="(top.push - 0.3)**2")
    assert sim.params["top.push"] == pytest.approx(0.3, abs=0.02)


def test_a_picture_that_is_fed_cannot_be_learnt(tmp_path):
    with pytest.raises(PlaygroundError, match="there is no loss"):
        stack(tmp_path, 'word = { text = "O" }, top = "pull.toml"', learn="photo").fit(1)


@pytest.mark.parametrize("target", ["[a, a]", "1j * a", "abs(rfft2(a))"])
def test_a_target_must_be_a_picture(target):
    text = (
        f'format = 1\nstep = "a = a"\nfields.a = 0\n[fit]\nloss = "mean(a)"\nlearn = "a"\ntarget = "{target}"'
    )
    with pytest.raises(PlaygroundError, match="a target is a real picture"):
        read_preset(text)


def test_the_magnets_roll_down_their_energy_and_a_strong_field_breaks_stripes_into_whirls():
    def pieces(field):
        params = {"field": field, "tide": 0, "current": 0, "stripes": 6}
        sim, energies = Simulation("skyrmions", (72, 72), backend="cpu", params=params), []
        for _ in range(10):
            sim.step(30)
            energies.append(sim.evaluate("energy(m)"))
        assert (np.diff(energies) < 0).all()
        labels, count = ndimage.label(sim.fields["m"][..., 2] < 0)
        return count, np.bincount(labels.ravel())[1:].max()

    (_, longest), (whirls, largest) = pieces(0), pieces(0.35)
    assert whirls > 12
    assert longest > 5 * largest
