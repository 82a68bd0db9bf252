"""`Simulation.fit`, `[fit]` and `playground fit`."""

import numpy as np
import pytest
from PIL import Image

from playground import PlaygroundError, Simulation, cli
from playground.core.language.preset import Fit
from playground.learning.backprop import Backprop
from playground.learning.objective import Objective
from playground.learning.pool import StatePool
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


NETWORK = """format = 1
step = "a += 0.1 * (uniform() < 0.7) * (second @ tanh(first @ [*a, *gradx(a), y] + bias) * k + b)"
fields.a = { start = "[sin(3 * x), cos(2 * y), x * y]", channels = 3 }
fields.b = "0.1 * x"
params.k = 0.8
inputs = { first = "array", bias = "array", second = "array" }
[fit]
loss = "mean(mean((a - 0.3)**2, axis=2))"
learn = ["first", "bias", "second", "k", "b"]
steps = 5
batch = 3
"""


def network(backend, shape=(9, 13), hidden=20, seed=0):
    normal = np.random.default_rng(0).normal
    weights = {
        "first": normal(size=(hidden, 7)),
        "bias": normal(size=hidden),
        "second": normal(size=(3, hidden)),
    }
    return Simulation.from_text(NETWORK, shape, seed, backend, inputs=weights)


@pytest.mark.parametrize(("shape", "hidden"), [((9, 13), 20), ((64, 96), 150)])
def test_a_batch_has_the_mean_gradient_of_its_lone_runs(backend, shape, hidden):
    sim = network(backend, shape, hidden)
    session, fit = sim._engine.session, sim._engine.preset.fit
    objective = Objective(session, fit)
    env = StatePool(session.env, list(session.settings.updates()), shape, fit).drawn(session.env)
    objective.backprop.run(env)  # which must leave nothing behind
    outcome = objective.backprop.run(env)
    alone = [network("cpu", shape, hidden, each.seed).grad(fit.loss, fit.learn, 5) for each in env.members]
    assert len(set(outcome.losses)) == 3
    np.testing.assert_allclose(outcome.losses, [loss for loss, _ in alone], rtol=1e-5)
    for each in objective.variables:
        mean = np.mean([found[each.name] for _, found in alone], axis=0)
        np.testing.assert_allclose(each.joined(outcome.gradients), mean, atol=1e-4 * np.abs(mean).max())


def test_a_batch_learns(backend):
    sim = network(backend)
    before = sim.grad("mean(mean((a - 0.3)**2, axis=2))", "k", 5)[0]
    assert len(sim.fit(60)) == 60
    assert sim.grad("mean(mean((a - 0.3)**2, axis=2))", "k", 5)[0] < 0.3 * before


def test_a_pool_teaches_a_loop_to_stay_at_its_target():
    def error_later(**pool):
        params = "rise = { value = 0.1, min = 0, max = 1 }\nleak = { value = 0, min = 0, max = 1 }"
        text = preset("a += rise - leak * a", params, a="0")
        sim = Simulation.from_text(text, (8, 8), backend="cpu")
        sim.fit(300, loss="mean((a - 1)**2)", learn=["rise", "leak"], steps=8, **pool)
        sim.step(100)
        return abs(sim.fields["a"].mean() - 1)

    assert error_later(batch=4, pool=16) < 0.1 < 1 < error_later()


def test_the_worst_of_a_batch_starts_afresh_and_the_best_are_damaged():
    session = Simulation.from_text(preset("a += 1", a="1"), (32, 32), backend="cpu")._engine.session
    (a,) = session.settings.updates()
    pool = StatePool(session.env, [a], (32, 32), Fit(batch=4, pool=4, damage=2))
    assert (pool.drawn(session.env).arrays[a] == 1).all()
    pool.note_ends({a: np.float32([[5], [3], [9], [4]]).repeat(1024, 1)})
    pool.put_back(np.array([0.5, 0.3, 0.9, 0.4]))
    starts = pool.drawn(session.env).arrays[a]
    assert starts.max(1).tolist() == [3, 4, 5, 1] and starts.min(1).tolist() == [0, 0, 5, 1]


@pytest.mark.parametrize(
    ("given", "message"),
    [
        ({"batch": 0}, "batch is a whole number"),
        ({"pool": 2}, "from the batch's size"),
        ({"damage": 1}, "needs a pool"),
        ({"learn": "a"}, "a changes in the step"),
    ],
)
def test_a_bad_batch_is_refused(given, message):
    with pytest.raises(PlaygroundError, match=message):
        network("cpu").fit(1, **given)


def test_a_pool_too_large_for_memory_is_refused():
    with pytest.raises(MemoryError, match="a pool of 65,536 needs"):
        Simulation.from_text(preset("a *= k", "k = 1", a="1"), (2048, 2048), backend="cpu").fit(
            1, loss="mean(a)", learn="k", pool=65_536
        )


def test_a_loss_or_a_measure_may_read_an_input_that_the_preset_does_not(simulate):
    text = preset("a *= k", "k = { value = 1, min = 0, max = 2 }", a="1") + '\n[inputs]\ndata = "array"'
    sim = simulate(f'{text}\n[measures]\nmass = "mean(a)"', (8, 10), inputs={"data": np.full((8, 10), 0.25)})
    assert sim.evaluate("mean(data)") == 0.25
    sim.fit(100, loss="(mass - mean(data))**2", learn="k", steps=2)
    assert sim.params["k"] == pytest.approx(0.5, abs=0.01)
    sim.inputs["data"] = np.ones((20, 20))
    with pytest.raises(PlaygroundError, match="input data cannot be read in this way at this size"):
        sim.evaluate("mean(data)")


def test_what_would_mislead_is_said(caplog):
    text = preset("a *= k", "k = { value = 1, min = 0.9, max = 2 }", a="1") + '\n[inputs]\ndata = "array"'
    sim = Simulation.from_text(text, (8, 8), backend="cpu")
    sim.fit(20, loss="mean((a - data)**2)", learn="k")
    assert "'data', which was given nothing" in caplog.text and "k ended at 0.9" in caplog.text
    with pytest.raises(TypeError, match="an expression in quotes"):
        sim.fit(loss=np.mean, learn="k")


def test_a_default_fills_a_shape_with_its_own_noise():
    inputs = "\n".join(
        f'{name} = {{ kind = "array", shape = [8, 8], default = "0.1 * noise()" }}' for name in "vw"
    )
    sim = Simulation.from_text(f"{preset('a = v + w')}\n[inputs]\n{inputs}", (8, 8), backend="cpu")
    v, w = sim.evaluate("v"), sim.evaluate("w")
    assert 0.07 < v.std() < 0.13 and abs(np.corrcoef(v.ravel(), w.ravel())[0, 1]) < 0.4


@pytest.mark.parametrize("default", ["[1, 2]", "1j", "mean(x)", "bass", "1 / 0", "k"])
def test_a_default_that_cannot_fill_a_shape_is_refused(default):
    text = f'{preset("a = a")}\n[inputs]\nw = {{ kind = "array", shape = [3], default = "{default}" }}'
    with pytest.raises(PlaygroundError, match=r"preset\.toml:\d+"):
        Simulation.from_text(text, (8, 8), backend="cpu")


def test_a_fit_that_restarts_is_the_same_from_any_step_and_outlasts_a_reset(backend):
    fresh, later = (Simulation("focus", (24, 32), backend=backend) for _ in range(2))
    later.step(50)
    losses = fresh.fit(5)
    np.testing.assert_array_equal(later.fit(5), losses)
    assert later.steps == 50
    later.reset()
    assert later.fit(1)[0] == losses.min() < losses[0]
