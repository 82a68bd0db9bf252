"""Pixels are converted where they are, to the same bytes on every back end."""

import numpy as np
import pytest

from playground.engine.engine import Engine
from playground.formats.state import State
from tests.core.language.texts import preset

NOISE = preset("a = a") + '\n[views]\nmain = ["uniform()", "x > 0", "uniform() > 0.5"]'


@pytest.mark.parametrize("shape", [(8, 8), (9, 11), (270, 481)], ids=str)
def test_rgb_is_the_pixels_and_yuv_is_bt709(backend, shape):
    engine = Engine(State(NOISE, "noise.toml", shape), backend)
    pixels = engine.pixels(engine.view())
    rgb = np.asarray(pixels).view(np.uint8).reshape(*shape, 4)[..., :3]
    np.testing.assert_array_equal(engine.fetch(pixels, "rgb24"), rgb)

    even = np.pad(rgb / 255, [(0, shape[0] % 2), (0, shape[1] % 2), (0, 0)], "edge")
    luma = even @ [0.2126, 0.7152, 0.0722]
    chroma = [(even[..., 2] - luma) / 1.8556, (even[..., 0] - luma) / 1.5748]
    halved = [128 + 224 * each.reshape(len(luma) // 2, 2, -1, 2).mean(axis=(1, 3)) for each in chroma]
    expected = np.concatenate([each.ravel() for each in (16 + 219 * luma, *halved)])
    np.testing.assert_allclose(engine.fetch(pixels, "yuv420p").ravel(), expected, atol=0.51)
