"""The lessons, and ways to read what they show."""

import numpy as np

from docs.generators import lessons as manual
from playground.analysis import readouts

LESSONS = manual.lessons()
SIDE = 256


def likeness(a, b):
    return np.corrcoef(a.ravel(), b.ravel())[0, 1]


def notes(engine, view):
    legend = engine.preset.legends[view]
    return legend.lines(readouts.numbers(engine, legend.nodes))


def shown(engine, view):
    """In 0..1 of its colours."""
    return engine.evaluate(engine.preset.views[view].channels[:1])[0]
