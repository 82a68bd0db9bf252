"""The spectrum pane's zoom fits what it shows, and only a field with a seam gets a window."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from playground.analysis.analyser import Analyser
from playground.analysis.readouts import ZOOMS, SpectrumExtent, spectrum_extent

PLAIN = Analyser(window="none")
PLAID = "cos(2 * pi * {k} * col / width) + cos(2 * pi * {k} * row / height)"


def framed(engine):
    return spectrum_extent(engine, PLAIN, engine.preset.fields["a"].signal)


@pytest.mark.parametrize(
    ("shape", "k"), [((256, 256), 60), ((256, 256), 14), ((540, 960), 14), ((255, 381), 20)]
)
def test_the_peaks_are_inside_the_pane_and_well_out_from_its_centre(start, shape, k):
    zoom = framed(start(shape=shape, a=PLAID.format(k=k))).zoom_after(None)
    assert 0.45 < k / min(shape) / (0.5 / zoom) < 0.85


@pytest.mark.parametrize(("a", "zoom"), [("noise()", 1), (PLAID.format(k=1), 4)])
def test_noise_is_shown_whole_and_one_long_wave_keeps_some_bins_around_it(start, a, zoom):
    assert framed(start(a=a)).zoom_after(None) == zoom


def test_a_flat_field_has_no_opinion(start):
    assert framed(start(a="0")) is None


@pytest.mark.parametrize("present", ["none", "Hann"])
@pytest.mark.parametrize(
    ("a", "window"),
    [
        (PLAID.format(k=8), "none"),
        ("sin(2 * pi * col / width)", "none"),
        ("exp(2j * pi * 5 * row / height)", "none"),
        ("checkerboard()", "none"),
        ("blur(noise(), 3)", "none"),
        ("x", "Hann"),
        ("cos(pi * 5 * row / height)", "Hann"),
    ],
)
def test_only_a_seam_calls_for_a_window(start, a, window, present):
    assert framed(start(a=a)).window_after(present) == window


@settings(derandomize=True, deadline=None)
@given(st.floats(1, 128), st.floats(0.85, 1.2))
def test_a_spectrum_that_breathes_does_not_move_the_zoom(best, breath):
    zoom = SpectrumExtent(best, 0).zoom_after(None)
    assert zoom in ZOOMS and best / 1.5 <= zoom <= best
    assert SpectrumExtent(best * breath, 0).zoom_after(zoom) == zoom
