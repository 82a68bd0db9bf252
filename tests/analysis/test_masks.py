"""Painted masks: what a stroke covers, what it does to the loop, and the pictures of it."""

import math
from dataclasses import replace

import numpy as np
import pytest
import scipy.ndimage
from hypothesis import given
from hypothesis import strategies as st

from playground import PlaygroundError
from playground.analysis import inspection
from playground.analysis.analyser import Analyser
from playground.core.ir.graph import stored
from playground.core.ir.system import Field
from playground.core.ir.types import FIELD
from playground.core.transforms import painting
from playground.engine.commands import ClearMask, PaintMask, UndoMask
from playground.formats.state import Stroke

REAL, COMPLEX = (Field("a", stored("a", FIELD.with_complex(each)), ()) for each in (False, True))
NOTCH = Stroke("a", "brush", (1 / 16, 1 / 32), (1 / 16, 1 / 32), 0.02, 0)

points = st.tuples(st.floats(-0.5, 0.5), st.floats(-0.5, 0.5))
strokes = st.builds(
    Stroke,
    st.just("a"),
    st.sampled_from(["brush", "ring", "wedge"]),
    points,
    points,
    st.floats(0.004, 0.2),
    st.floats(0, 4),
)
shapes = st.tuples(st.integers(8, 200), st.integers(8, 200))


@given(strokes, shapes)
def test_skipping_tiles_changes_nothing(stroke, shape):
    cover = painting._cover(stroke, np.fft.fftfreq(shape[1]), np.fft.fftfreq(shape[0]))
    np.testing.assert_allclose(
        painting.painted_mask(COMPLEX, [stroke], shape), 1 + (stroke.gain - 1) * cover, atol=1e-5
    )


@given(st.lists(strokes, min_size=1, max_size=3), shapes)
def test_a_mask_is_the_spectrum_of_a_real_kernel(marks, shape):
    mask = painting.painted_mask(REAL, marks, shape)
    np.testing.assert_allclose(np.fft.rfft2(np.fft.irfft2(mask, shape)), mask, atol=1e-5)


@given(st.lists(strokes, min_size=2, max_size=4), shapes)
def test_stroke_by_stroke_is_the_same_as_all_at_once(marks, shape):
    under = painting.painted_mask(REAL, marks[:1], shape)
    assert (
        painting.painted_mask(REAL, marks[1:], shape, under) == painting.painted_mask(REAL, marks, shape)
    ).all()


@pytest.mark.parametrize(
    ("stroke", "gains"),
    [
        (Stroke("a", "brush", (0.1, 0.1), (0.3, 0.1), 0.06, 3),
         {(20, 10): 3, (-20, -10): 3, (20, 15): 2, (20, -10): 1, (37, 10): 1}),
        (Stroke("a", "ring", (0.2, 0), (0, 0.3), 0.03, 0),
         {(25, 0): 0, (-15, 20): 0, (0, 32): 0, (0, 16): 1, (0, 0): 1}),
        (Stroke("a", "wedge", (0.1, 0), (0.1, 0.1), 0.1, 0),
         {(40, 20): 0, (-4, -2): 0, (10, 20): 1, (20, -10): 1, (0, 0): 1}),
    ],
    ids=["brush", "ring", "wedge"],
)  # fmt: skip
def test_what_each_tool_covers(stroke, gains):
    mask = painting.painted_mask(COMPLEX, [stroke], (100, 100))
    assert {(col, row): mask[row, col] for col, row in gains} == pytest.approx(gains, abs=1e-5)


@pytest.mark.parametrize("other", ["sin(2 * pi * col / 8)", "exp(2j * pi * col / 8)"])
def test_a_painted_notch_removes_a_grating_and_nothing_else(start, other):
    engine = start(a=f"cos(2 * pi * (col / 16 + row / 32)) + {other}", b=other)
    engine.apply(PaintMask(NOTCH))
    engine.advance()
    np.testing.assert_allclose(engine.field("a"), engine.field("b"), atol=2e-5)


@pytest.mark.parametrize(
    "blank",
    [UndoMask(), ClearMask("a"), PaintMask(replace(NOTCH, radius=0.1, gain=1, gesture=1))],
    ids=["undo", "clear", "erase"],
)
def test_a_blank_mask_leaves_the_step(start, blank):
    engine = start(a="noise()")
    before = engine.field("a")
    for command in (PaintMask(NOTCH), PaintMask(replace(NOTCH, end=(0.07, 0.03))), blank):
        engine.apply(command)
    engine.advance()
    assert (engine.field("a") == before).all()  # a round trip through the spectrum would round


@pytest.mark.parametrize(
    "change",
    [{"tool": "spray"}, {"radius": 0}, {"radius": math.nan}, {"gain": -1}, {"gain": math.inf},
     {"start": (math.nan, 0)}, {"end": (0, 7)}, {"end": (0.1,)}, {"field": "b"}],
    ids=str,
)  # fmt: skip
def test_a_bad_stroke_is_refused_and_changes_nothing(start, change):
    engine = start(a="noise()")
    engine.apply(PaintMask(NOTCH))
    with pytest.raises(PlaygroundError):
        engine.apply(PaintMask(replace(NOTCH, **change)))
    assert engine.state().strokes == (NOTCH,)


@pytest.mark.parametrize("field", ["noise()", "noise() + 0j"])
def test_the_kernel_does_what_the_mask_does(start, field):
    engine = start(shape=(21, 27), a=field)
    before, node = engine.field("a").real, engine.preset.fields["a"]
    engine.apply(PaintMask(Stroke("a", "brush", (0.1, 0.2), (0.3, 0.1), 0.1, 2)))
    engine.advance()
    (kernel,) = engine.evaluate([inspection.mask_kernel(node)])
    np.testing.assert_allclose(
        scipy.ndimage.convolve(before, kernel, mode="wrap"), engine.field("a"), atol=2e-5
    )
    (shown,) = engine.evaluate(inspection.kernel_view(node).channels)
    assert shown[10, 13] == pytest.approx(1, abs=1e-4)


@pytest.mark.parametrize("shown", ["magnitude", "phase as hue"])
def test_the_tint_marks_just_what_is_painted(start, shown):
    engine, analyser = start(a="0"), Analyser(shown=shown)
    node = engine.preset.fields["a"]
    engine.apply(PaintMask(NOTCH))
    engine.apply(PaintMask(Stroke("a", "ring", (0.25, 0), (0.25, 0), 0.02, 2)))
    plain = analyser.view(node.signal)
    tint = engine.frame(inspection.tinted_spectrum(plain, node, centred=True), analyser.controls).astype(int)
    tint -= engine.frame(plain, analyser.controls)
    assert [tint[64 + 4, 64 + 8].argmax(), tint[64 - 4, 64 - 8].argmax(), tint[64, 96].argmax()] == [2, 2, 1]
    assert np.abs(tint[:20]).max() <= 3
