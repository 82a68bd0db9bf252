"""What it means for a loop to be alive, as measurements on its main picture."""

from itertools import combinations
from typing import NamedTuple

import numpy as np

SHAPE = (256, 256)
EVERY, LOOKS = 300, 12


class Look(NamedTuple):
    contrast: float  # standard deviation of the luminance
    one_colour: float  # share of the commonest exact colour
    neighbours: float  # correlation of adjacent pixels, on the worse axis
    next_step: float  # correlation with the very next step
    last_look: float  # correlation with the previous look
    one_wave: float  # share of the power in the strongest frequency pair
    likeness: float  # the largest |correlation| between two fields

    def faults(self):
        sound = {
            "flat": self.contrast >= 0.06,
            "saturated": self.one_colour <= 0.5,
            "pixel noise": self.neighbours >= 0.5,
            "strobing": self.next_step >= 0.5,
            "frozen": self.last_look <= 0.98,
            "one sine wave": self.one_wave <= 0.8,
            "merged fields": self.likeness < 0.98,
        }
        return [fault for fault, passed in sound.items() if not passed]


def luminance(frame):
    return frame @ np.array([0.2126, 0.7152, 0.0722]) / 255


def correlation(first, second):
    """Pearson's, with two pictures counted as alike when either is blank."""
    first, second = first - first.mean(), second - second.mean()
    scale = np.sqrt(np.sum(np.abs(first) ** 2) * np.sum(np.abs(second) ** 2))
    return float(np.sum(first * np.conj(second)).real / scale) if scale else 1.0


def measure(frame, following, previous, fields):
    light = luminance(frame)
    power = np.abs(np.fft.fft2(light - light.mean())) ** 2
    return Look(
        contrast=float(light.std()),
        one_colour=float(np.unique(frame @ [1 << 16, 1 << 8, 1], return_counts=True)[1].max() / light.size),
        neighbours=min(correlation(light[1:], light[:-1]), correlation(light[:, 1:], light[:, :-1])),
        next_step=correlation(light, luminance(following)),
        last_look=correlation(light, luminance(previous)),
        one_wave=float(2 * power.max() / power.sum()) if power.any() else 1.0,
        likeness=max((abs(correlation(*pair)) for pair in combinations(fields, 2)), default=0.0),
    )


def watch(sim, looks=LOOKS):
    """Runs a simulation on, and measures it every 300 steps."""
    previous, start, is_stack = sim.frame(), sim.steps, "stack" in sim.views
    for look in range(1, looks + 1):
        sim.step(start + look * EVERY - sim.steps)
        frame, fields = sim.frame(), [np.atleast_3d(field).mean(axis=2) for field in sim.fields.values()]
        fields = (
            [field for field in fields if np.ptp(field)] if is_stack else fields
        )  # an effect keeps clocks
        sim.step()
        yield measure(frame, sim.frame(), previous, fields)
        previous = frame


def assert_alive(sim, looks=LOOKS):
    for look in watch(sim, looks):
        assert not look.faults(), f"{', '.join(look.faults())} at step {sim.steps - 1}: {look}"
