"""The predicted gain, kept up to date beside a running engine."""

import pytest

from playground.analysis.gain import small_signal_gain
from playground.analysis.probe import Probe
from playground.engine.commands import SetParams
from playground.workspace import analyser
from playground.workspace.modes import Mode
from tests.ui import known
from tests.workspace.driver import PATIENCE, OpenWorkspace


@pytest.fixture
def source(tmp_path):
    return known.preset(tmp_path, known.COUNTER.replace("a + 1", "k * a") + "[params]\nk = 0.5")


def test_the_estimate_follows_a_slider(source, backend):
    with OpenWorkspace(source, backend) as workspace:
        workspace.modes.open(Mode.ANALYSER)
        estimator = workspace.estimator

        def peak():
            estimator.tick(0.1)
            return estimator.gain and estimator.gain.peak

        for k in (0.5, 0.9):
            workspace.apply(SetParams({"k": k}))
            workspace.until(lambda k=k: peak() == pytest.approx(k, abs=1e-4))


def test_a_probe_that_a_change_cuts_short_is_no_fault(source, monkeypatch, caplog):
    probes = []

    def slow_at_first(probe):
        probes.append(probe)
        if len(probes) == 1:
            probe.cancelled.wait(PATIENCE)
        return small_signal_gain(probe)

    monkeypatch.setattr(analyser, "small_signal_gain", slow_at_first)
    with OpenWorkspace(source) as workspace:
        workspace.modes.open(Mode.ANALYSER)
        estimator = workspace.estimator
        workspace.until(lambda: estimator.tick(0.1) or probes)
        workspace.apply(SetParams({"k": 0.9}))
        gain = workspace.until(lambda: estimator.tick(0.1) or estimator.gain)
    assert gain.peak == pytest.approx(0.9, abs=1e-4) and not any(each.exc_info for each in caplog.records)


def test_the_gain_is_worked_out_again_only_when_something_has_changed(source, monkeypatch):
    probes, looks = [], []
    monkeypatch.setattr(
        analyser, "small_signal_gain", lambda each: probes.append(each) or small_signal_gain(each)
    )
    is_like = Probe.is_like
    monkeypatch.setattr(
        Probe, "is_like", lambda *pair, **how: looks.append(is_like(*pair, **how)) or looks[-1]
    )
    with OpenWorkspace(source) as workspace:
        workspace.modes.open(Mode.ANALYSER)
        workspace.client.pause(False)
        workspace.until(lambda: workspace.estimator.tick(10) or len(looks) > 2)
        assert len(probes) == 1
        workspace.apply(SetParams({"k": 0.9}))
        workspace.until(lambda: workspace.estimator.tick(10) or len(probes) == 2)
