"""`Simulation.fit`, `[fit]` and `playground fit`."""

import numpy as np
import pytest
from PIL import Image

from playground import PlaygroundError, Simulation, cli
from playground.learning.backprop import Backprop
from tests.core.language.texts import preset

BLURRING = (
    preset("a = blur(a, 1)", a="0") + '\n[fit]\nloss = "mean((a - sin(pi * x))**2)"\nlearn = ["a"]\nsteps = 3'
)


def test_a_field_is_learnt_on_its_back_end_and_no_step_is_taken(simulate):
    sim = simulate(BLURRING, (16, 16))
    losses = sim.fit(120)
    assert (len(losses), sim.steps) == (120, 0) and losses.min() < 1e-3 * losses[0]
    sim.step(3)
    assert sim.evaluate("mean((a - sin(pi * x))**2)") == pytest.approx(losses.min(), rel=1e-3)


def test_gray_scott_s_f_and_k_are_found_from_a_picture_of_a_short_run(tmp_path):
    def start(**params):
        return Simulation("gray-scott", (48, 48), backend="cpu", params={"regime": "sliders", **params})

    truth = start(F=0.03, k=0.057)
    truth.step(60)
    Image.fromarray(np.rint(255 * truth.fields["v"]).astype(np.uint8)).save(tmp_path / "seen.png")
    text = start()._engine.preset.text + '\n[inputs.seen]\nkind = "picture"'
    sim = Simulation.from_text(
        text, (48, 48), backend="cpu", params={"regime": 0}, inputs={"seen": tmp_path / "seen.png"}
    )
    sim.fit(150, loss="mean((v - luma(seen))**2)", learn=["F", "k"], steps=60)
    assert (sim.params["F"], sim.params["k"]) == pytest.approx((0.03, 0.057), abs=3e-4)


def test_colours_complex_fields_and_arrays_are_learnt_within_their_sliders(simulate):
    text = preset("a = (W @ [x, y])[0]", 'tint = "black"\nk = { value = 0, min = 0, max = 1 }', a="0", z="0j")
    sim = simulate(text + '\n[inputs]\nW = { kind = "array", shape = [1, 2] }', (8, 8))
    loss = "mean((a - 0.3 * x + 0.1 * y)**2 + abs(z - 0.5j)**2) + length(tint - [0.2, 0.4, 0.6])**2 - k"
    sim.fit(300, loss=loss, learn=["W", "z", "tint", "k"], rate=0.05)
    np.testing.assert_allclose(sim.inputs["W"], [[0.3, -0.1]], atol=0.01)
    np.testing.assert_allclose(sim.fields["z"], 0.5j, atol=0.01)
    assert sim.params["tint"] == pytest.approx((0.2, 0.4, 0.6), abs=0.01) and sim.params["k"] == 1


def test_a_fit_that_diverges_steps_back_and_says_so(caplog):
    text = preset("a = a", "k = { value = 0.5, min = -2, max = 2 }")
    sim = Simulation.from_text(text, (8, 8), backend="cpu")
    losses = sim.fit(150, loss="(log(k) + 3)**2", learn="k", rate=0.5)
    assert np.isnan(losses[1]) and "Iteration 2 diverged" in caplog.text
    assert sim.params["k"] == pytest.approx(np.exp(-3), rel=0.05)


def test_ctrl_c_keeps_the_best_so_far(monkeypatch):
    sim, run, seen = Simulation.from_text(BLURRING, (16, 16), backend="cpu"), Backprop.run, []

    def until_the_tenth(self, env):
        if len(seen) == 9:
            raise KeyboardInterrupt
        seen.append(run(self, env))
        return seen[-1]

    monkeypatch.setattr(Backprop, "run", until_the_tenth)
    with pytest.raises(KeyboardInterrupt):
        sim.fit()
    monkeypatch.undo()
    assert sim.fit(1)[0] == min(each.loss for each in seen) < seen[0].loss


def test_the_command_saves_a_frame_that_carries_on_learning(tmp_path, capsys):
    text = BLURRING.replace("sin(pi * x)", "luma(photo)") + '\n[inputs]\nphoto = "picture"'
    (tmp_path / "blur.toml").write_text(text)
    Image.linear_gradient("L").save(tmp_path / "ramp.png")
    first = [tmp_path / "blur.toml", "--size", "16", "--input", f"photo={tmp_path / 'ramp.png'}"]
    found = []
    for source, name in ((first, "a.png"), ([tmp_path / "a.png"], "b.png")):
        with pytest.raises(SystemExit, match="0"):
            cli.main(
                list(
                    map(str, ["fit", *source, "--iterations", 10, "--backend", "cpu", "-o", tmp_path / name])
                )
            )
        found += reversed(capsys.readouterr().out.partition("loss = ")[2].splitlines()[0].split(", from "))
    assert found[1] == found[2] and float(found[0]) > float(found[1]) > float(found[3])


@pytest.mark.parametrize(
    ("table", "message"),
    [
        ('loss = "a"\nlearn = "a"', r":\d+:\d+: a loss is one real number"),
        ('loss = "mean(b)"\nlearn = "a"', "unknown name 'b'"),
        ('loss = "mean(a)"\nlearn = ["aa"]', "unknown name 'aa'; did you mean 'a'"),
        ('loss = "mean(a)"', "learn names the parameters"),
        ('learn = "a"', "'loss' is missing"),
        ('loss = "mean(a)"\nlearn = "a"\nsteps = 1.5', "steps is a whole number"),
        ('loss = "mean(a)"\nlearn = "a"\nrate = 0', "rate is above 0"),
    ],
)
def test_a_faulty_table_gets_a_message_that_names_the_cause(table, message):
    with pytest.raises(PlaygroundError, match=message):
        Simulation.from_text(f"{preset('a = a')}\n[fit]\n{table}", backend="cpu")


def test_with_no_table_a_loss_must_be_given():
    with pytest.raises(PlaygroundError, match=r"there is no loss.*\[fit\]"):
        Simulation("life", (16, 16), backend="cpu").fit()
