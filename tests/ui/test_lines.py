"""A line in the window: its panes, and drawing on it."""

import numpy as np
import pytest

from tests.ui import known
from tests.ui.harness import within

LINE = """
format = 1
size = "100x1"
step = "count = count + 1"
fields = { a = "0", count = "0" }
views.a = { show = "a", range = [-2, 2] }
"""


def test_a_drag_draws_the_curve_and_can_be_undone(launch, tmp_path):
    window = launch(known.preset(tmp_path, LINE))
    curve, history, spectrum = map(window.pane, range(3))
    assert curve[1] + curve[3] < history[1] and curve[0] + curve[2] < spectrum[0]

    def field():
        return known.reopened(window.save()).fields["a"][0]

    window.drag(within(curve, 0.2, 0.5 - 1 / 4.64), within(curve, 0.6, 0.5 + 1 / 4.64))
    window.wait(lambda: field()[55] < -0.5, "the stroke")
    assert field()[22:58] == pytest.approx(np.interp(range(22, 58), [19.5, 59.5], [1, -1]), abs=0.06)
    window.press("ctrl+z")
    window.wait(lambda: not field().any(), "the undo")
    assert not window.errors


def test_a_curve_that_is_no_field_says_so_and_is_left_alone(launch, tmp_path):
    window = launch(known.preset(tmp_path, LINE.replace('show = "a"', 'show = "abs(a)**2"')))
    window.drag(within(window.pane(), 0.2, 0.3), within(window.pane(), 0.6, 0.3))
    window.wait(lambda: "abs(a)**2 is not a field" in (window.inspect()["notice"] or ""), "the reason")
    assert not known.reopened(window.save()).fields["a"].any()
