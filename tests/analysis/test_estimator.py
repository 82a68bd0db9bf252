"""The predicted gain, kept up to date beside a running engine."""

from contextlib import closing

import pytest

from playground.engine.commands import SetParams
from playground.workspace.readings import GainEstimator
from tests.engine.driver import Driver


def test_the_estimate_follows_a_slider(start):
    with (
        Driver(start("a = k * a", params="k = 0.5", a="0")) as window,
        closing(GainEstimator(window.client)) as estimator,
    ):

        def peak():
            estimator.tick(0.1)
            return estimator.gain and estimator.gain.peak

        for k in (0.5, 0.9):
            window.apply(SetParams({"k": k}))
            window.until(lambda k=k: peak() == pytest.approx(k, abs=1e-4))
