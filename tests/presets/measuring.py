"""What every measurement of a known system needs."""

from typing import NamedTuple

import numpy as np

from playground import Simulation


class Answer(NamedTuple):
    quantity: str
    expected: float
    obtained: float
    allowed: float


def started(name, backend, shape, **params):
    sim = Simulation(name, shape=shape, backend=backend)
    sim.params.update(params)
    sim.reset()
    return sim


def radial_power(field):
    """Each bin's frequency in cycles a cell, and its power with the mean removed."""
    frequency = np.hypot(*np.meshgrid(*map(np.fft.fftfreq, field.shape), indexing="ij"))
    return frequency, np.abs(np.fft.fft2(field - field.mean())) ** 2
