"""Small presets whose pictures are known, and ways to compare a screen with them."""

import numpy as np
from PIL import Image

from playground import Simulation

# Still, and unlike itself under any flip or swap of colours.
CARD = """
format = 1
size = "96x96"
step = "a = a + 0 * coupling"
[fields]
a = { start = "0", range = [0, 1] }
[params]
coupling = { value = 0.5, min = 0, max = 1 }
[views.card]
show = ["col / width", "(row / height)**2", "a"]
"""

# Its fields count the steps.
COUNTER = """
format = 1
size = "32x32"
step = "a = a + 1"
[fields]
a = "0"
"""


def preset(folder, text, name="known"):
    path = folder / f"{name}.toml"
    path.write_text(text, encoding="utf-8")
    return path


def reopened(path):
    return Simulation(path, backend="cpu")


def difference(seen, picture, crop=None):
    """The median error, in levels, between the screen and a picture (or a box of it) at the screen's size.

    The median passes over the pane's label and any message.
    """
    wanted = Image.fromarray(picture).resize(seen.shape[1::-1], Image.Resampling.BILINEAR, crop)
    return np.median(np.abs(seen.astype(int) - np.asarray(wanted)).max(axis=2))
