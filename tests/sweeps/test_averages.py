"""A sweep's measures, averaged over time."""

from pathlib import Path

import numpy as np
import pytest

from playground import PlaygroundError, Simulation, sweep
from playground.backends import sampler
from playground.cli import main
from tests.sweeps.family import assert_same, watch

MEASURES = {"spread": "std(a)", "when": "n", "own": "gain"}


def go(**changes):
    usual = {"vary": {"gain": [0.5, 1e30, 0.9], "seed": [1, 2]}, "steps": 30, "backend": "cpu"}
    return sweep("family.toml", **usual | {"measures": MEASURES} | changes)


def test_an_average_is_that_of_a_lone_runs_series(family, backend, monkeypatch):
    monkeypatch.setattr(sampler, "BLOCK_SAMPLES", 5)
    table = go(average_from=8, backend=backend)
    np.testing.assert_array_equal(table["when"], [19, 19, np.nan, np.nan, 19, 19])
    for row in (0, 1, 5):
        alone = Simulation(
            "family.toml", None, table["seed"][row], backend, params={"gain": table["gain"][row]}
        )
        series = alone.measure(30, measures=MEASURES)
        for name in ("light", *MEASURES):
            assert table[name][row] == np.float32(np.cumsum(series[name][7:], dtype=float)[-1] / 23)


def test_both_ends_are_included(family):
    assert go(average_from=0)["when"][0] == 15
    assert_same(go(average_from=30), go())


def test_steps_are_counted_from_the_sources_and_stay_exact_over_an_epoch(family):
    sim = Simulation("family.toml", backend="cpu")
    sim.step(3830)
    table = sweep(sim, {"gain": [0.5, 0.6]}, 20, MEASURES, average_from=4)
    assert table["when"].tolist() == [3842, 3842]


def test_a_checkpoint_serves_only_the_same_average(family, monkeypatch):
    whole = go(average_from=8)
    watch(monkeypatch, 2, batches=2)
    with pytest.raises(KeyboardInterrupt):
        go(average_from=8, checkpoint="kept")
    for other in (None, 0):
        with pytest.raises(PlaygroundError, match="another sweep"):
            go(average_from=other, checkpoint="kept")
    ran = watch(monkeypatch, 1)
    assert_same(go(average_from=8, checkpoint="kept"), whole)
    assert ran == [[4], [5]]


@pytest.mark.parametrize("first", [-1, 31, 2.5, "8"])
def test_the_first_step_is_one_of_the_sweeps(family, first):
    with pytest.raises(PlaygroundError, match="to average from is a whole number from 0 to 30"):
        go(average_from=first)


def test_the_command_averages(family):
    words = (
        "sweep family.toml --vary gain=0.5 --steps 9 --average-from 5 --measure when=n --backend cpu -o a.csv"
    )
    with pytest.raises(SystemExit) as stop:
        main(words.split())
    assert not stop.value.code and Path("a.csv").read_text().split()[1].endswith(",7.0")
