"""Double precision: every operation, and everything that keeps or reads a field."""

import pickle

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from playground import PlaygroundError, Simulation, backends, sweep
from playground.cli import main
from playground.engine import commands
from playground.engine.engine import Engine
from playground.formats import presets
from playground.formats.state import State
from tests.accuracy import relative_error
from tests.backends import random_programs
from tests.backends.test_random_programs import SHAPES, next_fields, rms
from tests.core.language.cases import BATCHES, inputs, oracle
from tests.loops import mostly_exhaustive

TEXT = """format = 1
dtype = "float64"
step = "a += rate * (laplacian(a) + sin(a)) + 1e-12 * bump\\nz *= exp(0.1j)"
fields = { a = "sin(3 * x) + y / 3", z = "x + 1j / 3" }
params.rate = 0.1
inputs.bump = { kind = "array", shape = [4, 4] }
measures.total = "mean(a * a)"
"""
SINGLE = TEXT.replace('dtype = "float64"\n', "")
BUMP = {"bump": np.arange(16).reshape(4, 4) / 3}


@pytest.fixture(params=["cpu", pytest.param("cuda", marks=pytest.mark.gpu)])
def backend(request):
    return request.param


@pytest.mark.parametrize("shape", mostly_exhaustive([(37, 53), (32, 64)], (37, 53)), ids=str)
@pytest.mark.parametrize("batch", BATCHES, ids=lambda batch: batch.name)
def test_every_function_has_numpy_s_digits(simulate, batch, shape):
    sim = simulate(batch.text, shape, seed=3, dtype="float64")
    sim.fields.update(inputs(shape))
    sim.step(7)
    answer = oracle(shape, 6, 3)
    errors = {
        ours[:80]: relative_error(sim.fields[f"out{index}"], answer(theirs))
        for index, (ours, theirs) in enumerate(batch.cases)
    }
    assert not {text: error for text, error in errors.items() if not error < 1e-11}


@pytest.mark.parametrize("examples", mostly_exhaustive([10, 40], 10))
def test_random_steps_are_the_interpreter_s(backend, examples):
    @given(random_programs.presets(), st.sampled_from(SHAPES))
    @settings(max_examples=examples)
    def check(text, shape):
        state = State(text, "random.toml", shape, seed=5, inputs=random_programs.INPUTS, dtype="float64")
        engine = Engine(state, backend)
        exact, rounded = next_fields(engine, np.float64), next_fields(engine, np.float32)
        engine.advance()
        for name, expected in exact.items():
            assert rms(engine.field(name) - expected) <= 1e-12 + 1e-6 * rms(rounded[name] - expected), name

    check()


@pytest.mark.parametrize("shape", [(300, 516), (8, 16384), (4099, 8)], ids=str)
def test_large_grids_and_many_steps(simulate, shape):
    sim = simulate(TEXT, shape)
    a = sim.fields["a"]
    for _ in range(19):
        a = a + 0.1 * (sum(np.roll(a, by, axis) for by in (1, -1) for axis in (0, 1)) - 4 * a + np.sin(a))
    sim.step(19)
    expected = {
        "a": a,
        "fft2(a)": np.fft.fft2(a),
        "irfft2(rfft2(a))": a,
        "cumsum(a, 0) + cumsum(a, 1)": a.cumsum(0) + a.cumsum(1),
        "std(a) + mean(a, axis=0)": a.std() + a.mean(0, keepdims=True),
        "mean(smear(a, 0.9, 0)) + mean(smear(a, 0.9, 1)) + mean(box(a, 9)) + 1": 3 * a.mean() + 1,
    }
    for text, values in expected.items():
        assert relative_error(sim.evaluate(text), values) < 1e-12, text


def test_etdrk4_shows_its_fourth_order(simulate):
    text = """format = 1
    step = "u = irfft2(etdrk4(-k**2, lambda U: rfft2(irfft2(U) * (1 - irfft2(U))), rfft2(u), dt))"
    domain = { length = "2 * pi", dt = "1 / count" }
    fields.u = "0.5 + 0.3 * sin(X)"
    params.count = 1
    """

    def after_one_second(count):
        sim = simulate(text, (1, 32), params={"count": count}, dtype=np.float64)
        sim.step(count)
        return sim.fields["u"]

    exact = after_one_second(2048)
    errors = np.array([np.abs(after_one_second(count) - exact).max() for count in (16, 32, 64, 128, 256)])
    np.testing.assert_allclose(np.log2(errors[:-1] / errors[1:]), 4, atol=0.15)
    assert errors[-1] < 1e-11


def test_parameters_constants_and_inputs_keep_their_digits(simulate, caplog):
    text = 'format = 1\nstep = "a = h * h / m * 0.1 + 1e-40 * v"\nfields.a = 0\ninputs.v = "array"\n'
    sim = simulate(
        f"{text}params = {{ h = 1.054571817e-34, m = 9.1e-31 }}", (8, 8), dtype="float64", inputs={"v": 1 / 3}
    )
    sim.step()
    assert sim.dtype == sim.fields["a"].dtype == np.float64 and not caplog.text
    np.testing.assert_allclose(sim.fields["a"], 1.054571817e-34**2 / 9.1e-31 * 0.1 + 1e-40 / 3, rtol=1e-15)


@pytest.mark.parametrize(("text", "dtype"), [(TEXT, None), (SINGLE, "float64"), (TEXT, "float32")])
@pytest.mark.parametrize("suffix", [".png", ".npz"])
def test_a_saved_frame_carries_on_in_its_precision(simulate, backend, tmp_path, text, dtype, suffix):
    sim = simulate(text, (16, 24), dtype=dtype, inputs=BUMP)
    sim.step(3)
    sim.save(tmp_path / f"saved{suffix}")
    others = Simulation(tmp_path / f"saved{suffix}", backend=backend), pickle.loads(pickle.dumps(sim))
    for each in (sim, *others):
        each.step(3)
        assert each.fields["z"].dtype == (np.complex64 if dtype == "float32" else np.complex128)
        np.testing.assert_equal(dict(each.fields), dict(sim.fields))


def test_a_saved_frame_opens_in_the_other_precision(simulate, backend, tmp_path):
    (sim := simulate(SINGLE, (16, 24))).save(tmp_path / "saved.png")
    wide = Simulation(tmp_path / "saved.png", backend=backend, dtype="float64")
    assert wide.fields["a"].dtype == np.float64 and np.array_equal(wide.fields["a"], sim.fields["a"])


def test_measures_and_sweeps_have_the_digits_of_a_lone_run(backend, tmp_path):
    (path := tmp_path / "loop.toml").write_text(SINGLE)
    sim = Simulation(path, (16, 24), backend=backend, dtype="float64")
    series = sim.measure(5, measures={"row": "mean(z, axis=0)"})
    assert (series["total"].dtype, series["row"].dtype) == (np.float64, np.complex128)
    assert series["total"][-1] == pytest.approx((sim.fields["a"] ** 2).mean(), rel=1e-14)
    for _ in range(2):  # the second comes from the checkpoint
        options = {"backend": backend, "dtype": "float64", "checkpoint": tmp_path / "kept"}
        table = sweep(path, {"rate": [0.05, 0.1]}, 5, shape=(16, 24), **options)
        assert table["total"][1] == series["total"][-1]


def test_a_gradient_matches_differences_to_nine_digits(simulate):
    text = TEXT.replace("1e-12 * bump", "0.1 * (bump @ [a, x, y, a * a])[1]")

    def loss(rate=0.1, nudge=0):
        sim = simulate(text, (16, 24), params={"rate": rate}, inputs={"bump": BUMP["bump"] / 9 + nudge})
        return sim.grad("mean(a * a)", ["rate", "bump", "a"], 4)

    found = loss()[1]
    assert found["a"].dtype == found["bump"].dtype == np.float64
    assert found["rate"] == pytest.approx((loss(0.1 + 1e-6)[0] - loss(0.1 - 1e-6)[0]) / 2e-6, rel=1e-8)
    assert found["bump"].sum() == pytest.approx((loss(nudge=1e-6)[0] - loss(nudge=-1e-6)[0]) / 2e-6, rel=1e-8)


def test_a_batch_learns(simulate):
    sim = simulate(TEXT, (9, 13))
    losses = sim.fit(30, loss="(mean(a * a) - 1)**2", learn="rate", steps=4, batch=2)
    assert losses[-1] < 0.7 * losses[0]


def test_pictures_are_those_of_float32(simulate, tmp_path):
    from PIL import Image

    pictures = []
    for dtype in ("float32", "float64"):
        sim = simulate(presets.find("agate").text, (48, 64), dtype=dtype)
        sim.save(tmp_path / "print.png", shape=(96, 128))
        with Image.open(tmp_path / "print.png") as saved:
            pictures.append(np.hstack([sim.frame().ravel(), np.ravel(saved)]).astype(int))
    assert pictures[0].std() > 20 and np.abs(pictures[0] - pictures[1]).mean() < 0.1


def test_an_edit_changes_the_precision_and_the_fields_carry_on(backend):
    engine = Engine(State(SINGLE, "loop.toml", (16, 24)), backend)
    engine.advance(2)
    before = engine.field("a")
    engine.apply(commands.LoadPreset(TEXT, "loop.toml", keep_fields=True))
    assert engine.field("a").dtype == np.float64 and np.array_equal(engine.field("a"), before)


def test_a_cross_fade_joins_two_precisions(backend):
    def midway(text):
        engine = Engine(State(text, "loop.toml", (16, 24)), backend)
        engine.apply(commands.CrossFade(State(SINGLE.replace("3 * x", "5 * y"), "other.toml", (16, 24)), 1))
        engine.advance(30)
        return engine.frame().astype(int)

    assert np.abs(midway(TEXT) - midway(SINGLE)).max() <= 1


def test_a_stack_is_as_wide_as_its_widest_layer():
    text = presets.holding('format = 1\n[layers]\nlow = "ink"\nhigh = "wide.toml"', "wide.toml", TEXT)
    assert Simulation.from_text(text, (16, 16), backend="cpu").fields["high.a"].dtype == np.float64


def test_auto_passes_over_webgpu(monkeypatch):
    monkeypatch.setattr(backends, "best_gpu", lambda: backends.Gpu("webgpu", "", ""))
    assert Simulation.from_text(TEXT, (8, 8)).backend in ("cpu", "cuda")


def test_what_cannot_be_float64_says_so(tmp_path):
    with pytest.raises(PlaygroundError, match="WebGPU has no float64"):
        Simulation.from_text(TEXT, backend="webgpu")
    with pytest.raises(PlaygroundError, match='dtype is "float32" or "float64", not \'float16\''):
        Simulation("heat", dtype=np.float16)
    options = ["--size", "16", "--steps", "1000000000", "--backend", "cpu", "--dtype", "float64", "-o"]
    with pytest.raises(SystemExit, match="a web page runs on WebGPU, which has no float64"):
        main(["render", "heat", *options, str(tmp_path / "heat.html")])
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize(("dtype", "size"), [("float32", 1e-15), ("float64", 1e-60), ("float64", 1e60)])
def test_statistics_hold_at_any_amplitude(simulate, dtype, size):
    sim = simulate('format = 1\nstep = ""\nfields.a = 0', (64, 64), dtype=dtype)
    sim.fields["a"] = np.tile(size * np.cos(2 * np.pi * np.arange(64) / 16), (64, 1))
    found = sim.evaluate("[wavelength(a), peak_wavelength(a), std(a)]")
    np.testing.assert_allclose(found, [16, 16, size / np.sqrt(2)], rtol=1e-4)
