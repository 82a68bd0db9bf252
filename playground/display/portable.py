"""The `portable` route: Dear PyGui's own float texture, with the picture shrunk to its pane first."""

import dearpygui.dearpygui as dpg
import numpy as np
from PIL import Image

from playground.backends.runtime import Array
from playground.display.interfaces import SAMPLE_SIDE, DisplayTexture, Easing, Region, on_host

# A raw texture cannot be resized or safely deleted, so there are a few sizes to pick from. Dear PyGui
# uploads all that are in a registry in every frame, so those not in use wait in a staging container.
SIDES = (128, 256, 384, 512, 768, 1024, 1536, 2048)


class PortableTexture(DisplayTexture):
    def __init__(self, registry: int | str) -> None:
        self._registry, self._staging = registry, dpg.add_stage()
        self._side: int | None = None  # of the one in the registry
        self._made: dict[int, tuple[int | str, np.ndarray]] = {}
        self._blend: np.ndarray | None = None
        self._eased = False

    def load(self, pixels: Array, region: Region, size: tuple[int, int], *, crisp: bool = False) -> None:
        if not self._eased:
            self._blend = None
        rows, cols = pixels.shape[:2]
        box = (region[0] * cols, region[1] * rows, region[2] * cols, region[3] * rows)
        as_it_is = box == (0, 0, cols, rows) and cols <= size[0] and not crisp  # the card enlarges it
        wanted = (cols, rows) if as_it_is else size
        width, height = (max(1, side * SIDES[-1] // max(*wanted, SIDES[-1])) for side in wanted)
        picture = Image.frombuffer("RGBX", (cols, rows), on_host(pixels), "raw", "RGBX", 0, 1)
        method = Image.Resampling.NEAREST if crisp else Image.Resampling.BILINEAR
        self._loaded = np.asarray(picture.resize((width, height), method, box, reducing_gap=1))
        self._eased = False
        np.multiply(self._loaded, np.float32(1 / 255), out=self._room(width, height))

    def ease(self, easing: Easing) -> float:
        new, small = self._loaded * np.float32(1 / 255), (SAMPLE_SIDE, SAMPLE_SIDE)
        blend = new if self._blend is None else _sampled(self._blend, new.shape[:2])
        share = easing(lambda: (_sampled(blend, small)[..., :3], _sampled(new, small)[..., :3]))
        blend += np.float32(share) * (new - blend)
        self._room(*new.shape[1::-1])[...] = self._blend = blend
        self._eased = True
        return share

    def _room(self, width: int, height: int) -> np.ndarray:
        """The part of a raw texture that will be drawn."""
        side = next(side for side in SIDES if side >= max(width, height))
        if side not in self._made:
            values = np.zeros((side, side, 4), np.float32)  # Dear PyGui reads it in place, and checks nothing
            self._made[side] = dpg.add_raw_texture(side, side, values, parent=self._staging), values
        self.tag, values = self._made[side]
        if side != self._side:
            self.hide()
            dpg.move_item(self.tag, parent=self._registry)
            self._side = side
        self.corners = (0.5 / side, 0.5 / side, (width - 0.5) / side, (height - 0.5) / side)
        return values[:height, :width]

    def hide(self) -> None:
        if self._side:
            dpg.move_item(self._made[self._side][0], parent=self._staging)
        self._side = None


def _sampled(picture: np.ndarray, shape: tuple[int, ...]) -> np.ndarray:
    if picture.shape[:2] == shape:
        return picture
    rows, cols = (np.arange(new) * old // new for new, old in zip(shape, picture.shape, strict=False))
    return picture[rows][:, cols]
