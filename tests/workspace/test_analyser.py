"""The predicted gain, kept up to date beside a running engine."""

import pytest

from playground.engine.commands import SetParams
from playground.workspace.modes import Mode
from tests.ui import known
from tests.workspace.driver import OpenWorkspace


def test_the_estimate_follows_a_slider(tmp_path, backend):
    source = known.preset(tmp_path, known.COUNTER.replace("a + 1", "k * a") + "[params]\nk = 0.5")
    with OpenWorkspace(source, backend) as workspace:
        workspace.modes.open(Mode.ANALYSER)
        estimator = workspace.estimator

        def peak():
            estimator.tick(0.1)
            return estimator.gain and estimator.gain.peak

        for k in (0.5, 0.9):
            workspace.apply(SetParams({"k": k}))
            workspace.until(lambda k=k: peak() == pytest.approx(k, abs=1e-4))
