"""A benchmark counts only contenders that finish with the right answer, and outlives those that do not."""

import os

import numpy as np
import pytest

from benchmarks import yardstick
from benchmarks.loops import contenders, generator
from benchmarks.races import Race, Running
from benchmarks.report import Report
from benchmarks.trials import Trial
from playground import Simulation
from playground.core.ir.interpreter import interpret
from playground.resources import PRESETS
from tests.loops import mostly_exhaustive


def ours(shape):
    return yardstick.ours("cpu", shape)


def wrong(shape):
    return Trial(np.ones(shape), yardstick.in_numpy(shape).run)


def crashes(shape):
    os._exit(1)


def test_a_contender_fails_alone(tmp_path):
    peers = {"crashes": crashes, "wrong": wrong, "NumPy": yardstick.in_numpy}
    running = Running(Race("Step", {"small": (24, 30)}, ours, yardstick.expected, peers))
    report = Report(tmp_path / "results.md", "# Machine")
    try:
        running.run(report)
    finally:
        running.close()
    row = (tmp_path / "results.md").read_text(encoding="utf-8").splitlines()[-1]
    assert [cell == "failed" for cell in row.split(" | ")[1:5]] == [False, True, True, False]
    assert "differs from float64" in report.failures[1]


def step_error(path, shape=(45, 54)):
    """How far PyTorch's translation of a step is from the interpreter's, both in float64."""
    torch = pytest.importorskip("torch")
    from benchmarks.loops.translator import TorchLoop

    settings = contenders.settings_of(contenders.Case(path, shape))
    env, step = contenders.started(settings, "cpu"), settings.variant.system().step
    loop = TorchLoop(step, shape, env, "cpu", torch.float64)
    state = loop.step(*loop.state(env))
    env = contenders.with_fields(env, loop.arrays(state), 1)
    found = loop.arrays(loop.step(*state))
    expected = dict(zip(step, interpret(list(step.values()), shape, env), strict=True))
    return max(np.abs(found[channel] - expected[channel]).max() for channel in step)


@pytest.mark.parametrize("index", mostly_exhaustive(range(20), 0, 1))
def test_a_generated_loop_follows_from_its_seed_and_stays_alive(tmp_path, index):
    path = generator.write(7, index, tmp_path)
    assert path.read_text() == generator.write(7, index, tmp_path / "again").read_text()
    assert path.read_text() != generator.write(8, index, tmp_path).read_text()
    sim = Simulation(path, (45, 54), backend="cpu")
    sim.step(50)
    assert all(np.abs(field).max() < 100 for field in sim.fields.values())
    assert any(np.ptp(field) > 0 for field in sim.fields.values())


@pytest.mark.parametrize("index", range(20))
def test_the_translation_of_a_generated_loop_means_the_same(tmp_path, index):
    assert step_error(generator.write(7, index, tmp_path)) < 1e-9


@pytest.mark.parametrize("name", ["fft", "scan", "physarum", "navier-stokes", "lenia-channels"])
def test_so_does_that_of_a_built_in_one(name):
    assert step_error(next(PRESETS.rglob(f"{name}.toml"))) < 1e-9


def test_the_race_counts_cells_that_stray_or_are_not_numbers():
    before, expected = {"a": np.zeros(100)}, {"a": np.ones(100)}
    found = {"a": np.array([np.nan, 1.01, *[1.0001] * 98])}
    assert contenders.strays(before, found, expected, expected) == pytest.approx(0.02)
