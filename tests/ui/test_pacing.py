"""The clock, on a pretended machine whose steps cost what the test says."""

import itertools

import pytest
from hypothesis import given
from hypothesis import strategies as st
from playground.ui.clock import BUDGET, Clock


class Machine:
    def __init__(self, cost):
        self.cost, self.time, self.steps = cost, 0, 0

    def advance(self, count):
        self.time += count * self.cost
        self.steps += count

    def frames(self, clock, lengths):
        """The steps taken in each."""
        for length in lengths:
            before = self.steps
            clock.tick(length)
            yield self.steps - before


def paced(speed, cost=1e-6):
    machine = Machine(cost)
    return machine, Clock(machine, speed, lambda: machine.time)


@given(st.sampled_from([1, 7.5, 60, 61, 1000]), st.sampled_from([24, 60, 144, 240]))
def test_steps_a_second_ignore_the_refresh_rate(speed, refresh):
    machine, clock = paced(speed)
    assert sum(machine.frames(clock, [1 / refresh] * 10 * refresh)) == pytest.approx(10 * speed, abs=1.01)


def test_jitter_does_not_make_sixty_steps_on_sixty_frames_stutter():
    machine, clock = paced(60)
    lengths = itertools.islice(itertools.cycle([1.2 / 60, 0.7 / 60, 1.1 / 60]), 300)
    assert set(machine.frames(clock, lengths)) == {1}


def test_a_slow_machine_keeps_its_frames_and_owes_nothing():
    machine, clock = paced(10_000, cost=0.004)
    assert max(machine.frames(clock, [1 / 30] * 30)) * machine.cost <= BUDGET
    machine.cost, clock.speed = 1e-6, 60
    assert max(machine.frames(clock, [1 / 60] * 30)) <= 2


def test_very_slow_steps_leave_frames_to_the_controls():
    machine, clock = paced(60, cost=1)
    assert list(machine.frames(clock, [0.02, 1.0, 0.1, 0.1, 0.15])) == [1, 0, 0, 0, 1]


def test_a_pause_is_not_made_up_for():
    machine, clock = paced(60)
    clock.paused = True
    assert not any(machine.frames(clock, [1 / 60] * 60))
    clock.paused = False
    assert max(machine.frames(clock, [1 / 60] * 60)) == 1
