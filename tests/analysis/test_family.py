"""Judging members, replacing them, breeding, and running beside the main loop."""

import random

import numpy as np
import pytest

from playground.analysis.mutation import REVIEW_STEPS, Family, Fault, FaultFinder
from playground.analysis.sheet import Sheet
from playground.analysis.sheet_runner import SheetRunner
from playground.engine.engine import Engine
from playground.formats.state import State
from tests.core.language.texts import preset

FATES = preset(
    "a = gain * sin(0.7 * col + 1.3 * row + pace * n) + lift + exp(blast) * 1e-9",
    "gain = 0.8\npace = 0.1\nlift = 0\nblast = 0",
)
USUAL = {"gain": 0.8, "pace": 0.1, "lift": 0, "blast": 0}
FAULTY = {
    Fault.DEAD: {"gain": 0},
    Fault.FROZEN: {"pace": 0},
    Fault.SATURATED: {"lift": 1.4},
    Fault.DIVERGED: {"blast": 1000},
}
CARRIED = preset(
    "a = roll(a, 1, 0) + 0 * sin(p + q)", "p = { value = 0.5, max = 1 }\nq = { value = 0.5, max = 1 }"
)


def faults(backend, looks):
    sheet = Sheet(State(FATES, "p.toml", (33, 31)), looks, backend)
    judge = FaultFinder(sheet)
    sheet.batch.advance(20)
    sheet.draw()
    return judge.faults()


def test_each_fault_is_named(backend):
    looks = [USUAL, *(USUAL | each for each in FAULTY.values()), *[USUAL | {"gain": 0.4}] * 4]
    assert faults(backend, looks) == [None, *FAULTY, *[None] * 4]


@pytest.mark.parametrize("fault", [Fault.FROZEN, Fault.SATURATED])
def test_what_the_parent_does_too_is_no_fault(backend, fault):
    assert faults(backend, [USUAL | FAULTY[fault]] * 4) == [None] * 4


def family_of(text, backend, side=3):
    return Family(State(text, "p.toml", (16, 16)), side, backend, 0.05, random.Random(0))


def test_faulty_members_are_replaced_unless_someone_is_looking_at_them(backend):
    family = family_of(FATES, backend)
    sheet, start = family.sheet, family.sheet.batch.state(0)
    planted = [USUAL, *(USUAL | each for each in FAULTY.values()), USUAL | {"gain": 0}, *[USUAL] * 3]
    sheet.replace({at: (look, start) for at, look in enumerate(planted)})
    changed = []
    for _ in range(3):
        sheet.batch.advance(REVIEW_STEPS)
        sheet.draw()
        family.review(spared=[5])
        changed.append([at for at, look in enumerate(sheet.looks) if look is not planted[at]])
    assert (changed[0], changed[-1]) == ([4], [1, 2, 3, 4])
    assert not sheet.batch.diverged.any()


def test_children_come_from_the_chosen_and_going_back_restores_looks_and_fields(backend):
    family = family_of(CARRIED, backend)
    sheet = family.sheet
    first, frames = sheet.looks, np.asarray(sheet.draw()).tobytes()
    assert first[0] == {"p": 0.5, "q": 0.5} and len({look["p"] for look in first}) == 9
    family.breed([7, 3], spread=0)
    assert (family.generation, sheet.looks[:2]) == (2, [first[7], first[3]])
    for name in "pq":
        assert {round(look[name], 9) for look in sheet.looks} == {round(first[at][name], 9) for at in (7, 3)}
    sheet.batch.advance(3)
    family.go_back()
    assert (family.generation, sheet.looks, family.can_go_back) == (1, first, False)
    assert np.asarray(sheet.draw()).tobytes() == frames


def test_only_so_many_generations_are_kept():
    family = family_of(CARRIED, "cpu", side=2)
    for _ in range(60):
        family.breed([], 0.1)
    while family.can_go_back:
        family.go_back()
    assert family.generation == 11


def test_it_takes_the_main_loops_steps_unless_that_is_watched(backend):
    engine = Engine(State(CARRIED, "p.toml", (16, 16)), backend)
    runner, family = SheetRunner(engine, on_host=True), family_of(CARRIED, backend)
    assert not runner.intercept_steps(5)
    runner.set_watched(False, ())
    runner.show(family)
    first = family.sheet.batch.step
    assert runner.intercept_steps(5)
    runner.tick(0.1)
    assert (runner.status().step, runner.status().pixels.shape) == (first + 5, (48, 48))
    runner.set_watched(True, ())
    assert not runner.intercept_steps(1)
    engine.advance(1)
    runner.tick(0.1)
    assert runner.status().step == first + 6
    runner.show(None)
    assert runner.status() is None
