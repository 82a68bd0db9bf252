"""The clock, on a pretended machine whose steps cost what the test says."""

import itertools

import pytest
from hypothesis import given
from hypothesis import strategies as st

from playground.engine.pacing import BUDGET, Pacer


class Machine:
    def __init__(self, cost=1e-6):
        self.cost, self.time, self.steps = cost, 0, 0
        self._pacer = Pacer(self.advance, lambda: self.time)

    def advance(self, count):
        self.time += count * self.cost
        self.steps += count

    def frames(self, speed, lengths):
        """The steps taken in each."""
        for length in lengths:
            before = self.steps
            self._pacer.tick(length, speed)
            yield self.steps - before


@given(st.sampled_from([1, 7.5, 60, 61, 1000]), st.sampled_from([24, 60, 144, 240]))
def test_steps_a_second_ignore_the_refresh_rate(speed, refresh):
    assert sum(Machine().frames(speed, [1 / refresh] * 10 * refresh)) == pytest.approx(10 * speed, abs=1.01)


def test_jitter_does_not_make_sixty_steps_on_sixty_frames_stutter():
    lengths = itertools.islice(itertools.cycle([1.2 / 60, 0.7 / 60, 1.1 / 60]), 300)
    assert set(Machine().frames(60, lengths)) == {1}


def test_a_slow_machine_keeps_its_frames_and_owes_nothing():
    machine = Machine(cost=0.004)
    assert max(machine.frames(10_000, [1 / 30] * 30)) * machine.cost <= BUDGET
    machine.cost = 1e-6
    assert max(machine.frames(60, [1 / 60] * 30)) <= 2


def test_very_slow_steps_are_taken_one_at_a_time():
    assert list(Machine(cost=1).frames(60, [0.02, 1.0, 1.0])) == [1, 1, 1]
