"""The window's state machine, with no window."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from playground.workspace.modes import OVERLAYS, Mode, Modes

MOVES = st.lists(st.sampled_from([*(mode.value for mode in Mode), "back", "panels"]), max_size=12)


def after(moves):
    modes = Modes()
    for move in moves:
        if move == "back":
            modes.back()
        elif move == "panels":
            modes.toggle_panels()
        else:
            modes.toggle(Mode(move))
    return modes


def opened(modes):
    return {mode for mode in Mode if mode in modes}


@pytest.mark.parametrize(
    ("moves", "left"),
    [
        ("help help", ""),
        ("help library", "library"),
        ("tour files", "tour files"),
        ("tour files back", "tour"),
        ("tour panels", ""),
        ("demo panels", "demo"),
        ("analyser editor", "analyser editor"),
        ("editor analyser back", "analyser"),
        ("analyser editor export", "export"),
        ("export analyser", "analyser"),
        ("help demo", "demo"),
        ("analyser help analyser", "analyser"),
        ("editor panels editor", "editor"),
        ("editor editor", ""),
        ("export help export", "help"),
        ("analyser sheet", "sheet"),
        ("measures sheet back", "measures"),
        ("sheet measures", "measures"),
        ("editor measures export", "export measures"),
    ],
)
def test_transitions(moves, left):
    assert opened(after(moves.split())) == set(map(Mode, left.split()))


@pytest.mark.parametrize(
    ("moves", "panels", "full_screen", "flash_limiter"),
    [
        ("tour", False, True, False),
        ("demo", False, False, True),
        ("tour demo", False, False, True),
        ("demo tour back", True, False, False),
        ("panels demo panels back", False, False, False),
        ("panels tour editor", True, False, False),
        ("panels export back", True, False, False),
        ("panels analyser", False, False, False),
    ],
)
def test_the_tour_and_the_demo_put_their_settings_back(moves, panels, full_screen, flash_limiter):
    modes = after(moves.split())
    assert (modes.panels, modes.full_screen, modes.flash_limiter) == (panels, full_screen, flash_limiter)


@given(MOVES)
def test_only_the_lab_modes_the_docks_and_one_overlay_are_ever_open_together(moves):
    modes = opened(after(moves)) - {Mode.SCENES, Mode.MEASURES}
    assert len(modes & OVERLAYS) <= 1
    assert len(modes - OVERLAYS) <= 1 or modes - OVERLAYS == {Mode.ANALYSER, Mode.EDITOR}


@given(MOVES, st.sampled_from(Mode))
def test_what_was_just_opened_is_in_front(moves, mode):
    modes = after(moves)
    modes.open(mode)
    assert modes.in_front(mode)


@given(MOVES)
def test_escape_leaves_one_mode_at_a_time_and_then_full_screen(moves):
    modes = after(moves)
    for remaining in reversed(range(len(opened(modes)))):
        assert modes.back()
        assert len(opened(modes)) == remaining
    assert not (modes.full_screen or modes.flash_limiter)
    modes.full_screen = True
    assert [modes.back(), modes.back()] == [True, False]
