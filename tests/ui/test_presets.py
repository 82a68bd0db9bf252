"""The library, mutation, demo mode and the flash limiter."""

import os
import random
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image

from playground.analysis.mutation import mutated
from playground.core.ir.params import Param
from playground.display.flash_limiter import FlashLimiter
from playground.formats import presets
from playground.workspace import thumbnails
from playground.workspace.demo import playlist
from playground.workspace.opening import matching_presets
from tests.ui import known
from tests.ui.harness import small

PLAIN = """
format = 1
size = "16x16"
step = "a = {step}"
[fields]
a = "0"
[views.plain]
show = [{show}]
"""
GREEN = PLAIN.format(step="a", show='"a", "a + 1", "a"')
STROBE = PLAIN.format(step="a * 0 + (sin(n * n) > 0)", show='"a", "a", "a"')
ROUTES = [("cpu", "opengl"), ("cpu", "portable"), pytest.param("cuda", "interop", marks=pytest.mark.gpu)]


def middle(box):
    return box.centred(40, 40)


def test_search_ignores_case_accents_and_order_and_puts_names_first():
    entries = presets.listing()
    assert [each.name for each in matching_presets(entries, " SLIT schrodinger")] == ["schrodinger"]
    assert matching_presets(entries, "scan")[0].name == "scan"
    assert matching_presets(entries, "") == entries
    assert not matching_presets(entries, "no such thing as this")


def test_thumbnails_are_cached_by_text_and_a_bad_preset_has_none(tmp_path, monkeypatch):
    monkeypatch.setenv("PLAYGROUND_CACHE", str(tmp_path))
    thumbnails.make(known.preset(tmp_path, "format = 1", "bad"))
    thumbnails.make(known.preset(tmp_path, GREEN))
    assert list((tmp_path / "thumbnails").iterdir()) == [thumbnails.cached(GREEN)]
    assert (np.asarray(thumbnails.load(thumbnails.cached(GREEN))) == (0, 255, 0)).all()
    thumbnails.cached(GREEN).write_bytes(thumbnails.cached(GREEN).read_bytes()[:60])
    assert thumbnails.load(thumbnails.cached(GREEN)) is None


def test_the_library_finds_a_preset_draws_it_and_opens_it(launch, tmp_path):
    folder = Path(os.environ["PLAYGROUND_DATA"], "presets")
    folder.mkdir()
    known.preset(folder, f"{GREEN}# {tmp_path}", "p1-verdant")  # a text that no earlier run has cached
    window = launch("fft", "--size", "32")
    window.press("space", "b")
    window.typing_in("search")
    window.type("p1-verd")
    window.wait(
        lambda: (window.look(middle(window.box("thumbnail.p1-verdant"))) == (0, 255, 0)).all(), "thumbnail"
    )
    window.press("Return")
    window.printed("mode p1-verdant")
    assert "direct" not in window.output  # typing pressed no keys
    window.save()
    assert len(window.saved()) == 1
    assert (window.quit(), window.errors) == (0, "")


@given(st.floats(-5, 5), st.floats(0.01, 9), st.floats(-20, 20), st.booleans(), st.integers())
def test_a_mutation_stays_on_the_slider(low, length, value, stepped, seed):
    param = Param("p", low, low, low + length, length / 7 if stepped else 0)
    moved = mutated(param, value, random.Random(seed))
    assert param.min <= moved <= param.max
    if stepped:
        assert (moved - low) / param.step == pytest.approx(round((moved - low) / param.step))


@small
def test_mutations_are_undone_one_by_one(launch):
    window = launch("fft", "--size", "32")
    seen = []
    for keys in (["space"], ["x"], ["x"], ["shift+x"], ["shift+x", "shift+x"]):
        window.press(*keys)
        seen.append(dict(known.reopened(window.save()).params))
    assert seen[0] != seen[1] != seen[2]
    assert seen[3:] == [seen[1], seen[0]]


def limited(pictures):
    """The light of the corner pixel in each frame, at 60 a second."""
    limiter, shown = FlashLimiter(), pictures[0].copy()
    for frame, new in enumerate(pictures):
        shown += limiter.share(shown, new, frame / 60, 1 / 60) * (new - shown)
        yield ((shown[0, 0, 0] + 0.055) / 1.055) ** 2.4


def strobe(hertz, patch=slice(None)):
    pictures = np.zeros((300, 24, 24, 3), np.float32)
    pictures[np.arange(300) * hertz / 60 % 1 < 0.5, patch, patch] = 1
    return pictures


@pytest.mark.parametrize("hertz", [3.1, 5, 10, 30])
@pytest.mark.parametrize("patch", [slice(None), slice(0, 4)], ids=["whole", "corner"])
def test_the_limiter_lets_at_most_three_flashes_of_a_strobe_through(hertz, patch):
    light = np.array(list(limited(strobe(hertz, patch))))
    jumps = np.flatnonzero(np.abs(np.diff(light)) >= 0.1)
    assert 0 < len(jumps) <= 6
    assert max(np.ptp(light[start : start + 11]) for start in range(jumps[-1] + 1, 290)) < 0.1


def test_the_limiter_leaves_slow_blinking_and_moving_patterns_alone():
    stripes = 0.5 + 0.5 * np.sin((np.arange(24) - np.arange(100)[:, None]) * np.pi / 2)
    for pictures in (strobe(2), np.broadcast_to(stripes[..., None, None], (100, 24, 24, 3))):
        assert list(limited(pictures)) == pytest.approx(
            ((pictures[:, 0, 0, 0] + 0.055) / 1.055) ** 2.4, abs=1e-6
        )


@pytest.mark.parametrize(("back_end", "route"), ROUTES)
def test_the_limiter_softens_a_strobe_on_the_screen_and_lets_go_after(launch, tmp_path, back_end, route):
    window = launch(known.preset(tmp_path, STROBE), "--backend", back_end, "--display", route)
    window.press("k")
    window.wait(lambda: 20 < window.look(middle(window.pane())).mean() < 245, "grey")
    window.press("space")
    level = np.asarray(Image.open(window.save()))[0, 0, 0]
    window.wait(lambda: (window.look(middle(window.pane())) == level).all(), "black or white")


@pytest.mark.parametrize(("back_end", "route"), ROUTES)
def test_demo_mode_fades_to_the_next_preset_the_right_way_up(launch, tmp_path, back_end, route):
    window = launch(
        known.preset(tmp_path, GREEN), "--demo", "--backend", back_end, "--display", route, ready=False
    )
    window.printed("mode known")
    window.wait(lambda: (window.look(middle(window.pane())) == (0, 255, 0)).all(), "green")
    window.press("Down", "space")
    frame = np.asarray(Image.open(window.save()).convert("RGB"))
    assert f"mode {playlist()[0].name}" in window.output
    window.wait(lambda: known.difference(window.look(window.pane()), frame) <= 3, "the next preset")
    window.press("Escape")
    window.ready()
    assert (window.quit(), window.errors) == (0, "")


@small
def test_demo_mode_moves_on_by_itself_from_a_loop_that_blows_up(launch, tmp_path):
    window = launch(known.preset(tmp_path, known.COUNTER.replace("a + 1", "1 / a")), "--demo", ready=False)
    window.printed(f"mode {playlist()[0].name}")
    window.wait(lambda: known.reopened(window.save()).steps > 0, "steps")
