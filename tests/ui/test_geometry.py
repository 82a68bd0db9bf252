"""Panes fit the stage with their aspect kept, and a point means the same cell both ways."""

import itertools

import pytest
from hypothesis import given
from hypothesis import strategies as st

from playground.ui.features.analyser import arranged
from playground.ui.geometry import PanZoom, Rect, featured, grid, lifted
from playground.ui.panes import PlacedPane
from playground.ui.widgets import number

sides, shares = st.integers(300, 4000), st.floats(0, 1)


@given(st.sampled_from([grid, featured]), sides, sides, st.integers(1, 6), st.floats(0.25, 4))
def test_panes_fit_without_stretching_or_overlap(arrange, width, height, count, aspect):
    boxes = arrange(Rect(0, 0, width, height), count, aspect, 8)
    assert len(boxes) == count
    for box in boxes:
        assert min(*box.start, width - box.end[0], height - box.end[1]) >= 0
        assert box.width == pytest.approx(box.height * aspect, abs=1 + aspect)
    for one, other in itertools.combinations(boxes, 2):
        assert any(
            one.end[axis] <= other.start[axis] or other.end[axis] <= one.start[axis] for axis in (0, 1)
        )


@given(st.floats(1, 50), shares, shares)
def test_zooming_keeps_the_cell_under_the_pointer(factor, across, down):
    placed = PlacedPane(None, Rect(10, 20, 400, 200), PanZoom(), (50, 100))
    point = (10 + 400 * across, 20 + 200 * down)
    cell = placed.cell_at(point)
    placed.pan_zoom.magnify(factor, (across, down))
    assert placed.cell_at(point) == pytest.approx(cell, abs=1e-6)
    assert placed.point_of(cell) == pytest.approx(point, abs=1e-6)


@pytest.mark.parametrize(
    ("value", "text"),
    [
        (0, "0"),
        (60.0, "60"),
        (0.1, "0.1"),
        (-0.00025, "-0.00025"),
        (1.002, "1.002"),
        (120.4, "120"),
        (3e-9, "3e-09"),
    ],
)
def test_slider_figures(value, text):
    assert number(value) == text


@given(st.floats(0.1, 10), st.integers(2, 3))
def test_the_analysers_plot_can_be_read_whatever_the_fields_shape(aspect, count):
    room = Rect(0, 0, 970, 610)
    *panes, plot = arranged(room, count, aspect, 8)
    assert len(panes) == count
    assert plot.width >= 390
    assert plot.height >= 170
    assert all(min(*box.start, 970 - box.end[0], 610 - box.end[1]) >= 0 for box in (*panes, plot))


def test_a_card_is_lifted_over_those_in_its_way_but_never_off_the_stage():
    card, low, high = Rect(0, 90, 20, 10), Rect(10, 80, 50, 20), Rect(0, 60, 20, 15)
    assert lifted(card, [Rect(20, 0, 9, 100)], 2) == card
    assert lifted(card, [high, low], 2) == Rect(0, 48, 20, 10)
    assert lifted(card, [Rect(0, 5, 20, 95)], 2) == card
