"""Measures are those of the fields at their steps, however the steps are batched."""

import numpy as np
import pytest

from playground import PlaygroundError, Simulation
from playground.analysis import measures
from playground.backends import sampler
from playground.core.reading import read_preset
from playground.engine import commands
from playground.engine.engine import Engine
from playground.errors import DivergedError, InputError
from playground.formats.state import State
from tests.core.language.texts import preset

MEASURES = '\n[measures]\ntotal = "mean(a)"\ntop = "max(a) + k"\nwhen = "n"\nstill = "k"\n'
TEXT = preset("a, b = b, tanh(blur(a, 1) + k * sin(t + x))", "k = 0.5", a="noise()", b="y") + MEASURES


def started(text=TEXT, backend="cpu"):
    return Engine(State(text, "p.toml", (12, 16)), backend)


@pytest.mark.parametrize(("every", "batches"), [(1, [70]), (2, [1, 4, 30]), (7, [3, 60, 8]), (300, [650])])
def test_samples_are_what_a_readout_gives_at_those_steps(backend, monkeypatch, every, batches):
    monkeypatch.setattr(sampler, "BLOCK_SAMPLES", 16)
    engine, alone = started(backend=backend), started(backend=backend)
    engine.advance(3), alone.advance(3)
    series = measures.Series(engine, engine.preset.measures, every)
    for count in batches:
        engine.advance(count)
    table = series.stop()
    assert table["step"].tolist() == list(range(3 + every, 3 + sum(batches) + 1, every))
    for row, step in enumerate(table.pop("step")):
        alone.advance(step - alone.step)
        assert [column[row] for column in table.values()] == alone.evaluate(
            list(alone.preset.measures.values())
        )
    alone.advance(engine.step - alone.step)
    np.testing.assert_array_equal(engine.field("a"), alone.field("a"))


def test_samples_follow_sliders_resets_and_sizes(backend):
    engine = started(backend=backend)
    series = measures.Series(engine, engine.preset.measures)
    for command in (commands.SetParams({"k": 2}), commands.Reset(), commands.Resize((8, 8))):
        engine.advance(2)
        engine.apply(command)
    engine.advance(1)
    table = series.stop()
    assert table["when"].tolist() == table["step"].tolist() == [1, 2, 3, 4, 1, 2, 1]
    assert table["still"].tolist() == [0.5, 0.5, 2, 2, 2, 2, 2]


def test_samples_end_on_the_last_good_step_and_a_nan_measure_stops_nothing(backend):
    engine = started(preset("a = a * 1e10", a="1") + '\n[measures]\nm = "log(mean(a) - 1e15)"', backend)
    series = measures.Series(engine, engine.preset.measures)
    with pytest.raises(DivergedError):
        engine.advance(40)
    table = series.stop()
    assert table["step"].tolist() == [1, 2, 3] and np.isnan(table["m"]).tolist() == [True, False, False]


def test_a_loop_that_changes_nothing_is_still_measured(backend):
    engine = started(preset("a = a") + '\n[measures]\nm = "n"', backend)
    series = measures.Series(engine, engine.preset.measures, 2)
    engine.advance(5)
    assert series.stop()["m"].tolist() == [2, 4]


@pytest.mark.parametrize(
    ("line", "words"),
    [
        ('m = "a"', "not a scalar"),
        ('m = "mean(a, axis=0)"', "not a scalar"),
        ('m = "mean([a, a])"', "not a scalar"),
        ('m = "mean(a * 1j)"', "not a real scalar"),
        ('step = "n"', "cannot be called"),
        ("m = 3", "must be text"),
    ],
)
def test_a_measure_is_one_real_number(line, words):
    with pytest.raises(InputError, match=rf"p.toml:\d+:\d+: .*{words}"):
        read_preset(f"{preset('a = a')}\n[measures]\n{line}", "p.toml")


def test_a_preset_with_none_says_how_to_name_one():
    with pytest.raises(InputError, match=r'spread="std\(a\)"'):
        measures.select_measures(read_preset(preset("a = a")))


def test_the_rows_before_a_loop_diverges_are_kept():
    sim = Simulation.from_text('format = 1\nstep = "a = a * 1e10"\n[fields]\na = 1', (8, 8), backend="cpu")
    with pytest.raises(DivergedError) as raised:
        sim.measure(9, measures={"top": "max(a)"})
    np.testing.assert_allclose(raised.value.measured["top"], [1e10, 1e20, 1e30], rtol=1e-6)


ARRAYS = {
    "a": "a", "profile": "mean(a, axis=0)", "column": "max(b, axis=1)", "half": "rfft2(a)",
    "mixed": "[a, mean(b), 1j]", "one": "[n]", "again": "a", "fixed": "x", "counts": "histogram(a, 3)",
    "rings": "radial_spectrum(a)", "z": "mean(a + 1j)",
}  # fmt: skip


@pytest.mark.parametrize(("every", "block_bytes"), [(1, 1), (3, 1 << 17)])
def test_any_expression_is_recorded_with_time_first(simulate, monkeypatch, every, block_bytes):
    monkeypatch.setattr(sampler, "BLOCK_BYTES", block_bytes)
    sim, alone = simulate(TEXT, (9, 15)), simulate(TEXT, (9, 15))
    table = sim.measure(31, every, ARRAYS)
    assert table["step"].tolist() == table["when"].tolist() == list(range(every, 32, every))
    for row in (0, 1, -2, -1):
        alone.step(table["step"][row] - alone.steps)
        for name, text in ARRAYS.items():
            np.testing.assert_array_equal(table[name][row], alone.evaluate(text), strict=True)
    assert sim.measure(every - 1, every, ARRAYS)["mixed"].shape == (0, 9, 15, 3)


def test_a_record_outgrows_its_estimate_and_leaves_out_another_size():
    engine = started()
    record = measures.Record(engine, measures.select_values(engine.preset, {"a": "a * 0 + n"}), 1, 2)
    for shape in (8, 8), (12, 16), (12, 16):
        engine.advance(3)
        engine.apply(commands.Resize(shape))
    assert record.stop()["a"][:, 11, 15].tolist() == [1, 2, 3, 1, 2, 3]
    assert "first size" in record.remark


def test_a_record_too_large_for_memory_is_refused_before_any_step(tmp_path):
    sim = Simulation.from_text(TEXT, (256, 256), backend="cpu")
    with pytest.raises(MemoryError, match=r"1,000,000,000 samples needs 244,163\.0 GB.*less often"):
        sim.measure(10**9, measures={"a": "a"})
    with pytest.raises(PlaygroundError, match="not enough memory"):
        sim.save(tmp_path / "run.npz", steps=10**30, measures={"a": "a"})
    assert sim.steps == 0 and not list(tmp_path.iterdir())
