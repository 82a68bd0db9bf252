"""Draws views with their legends, as the figures that `analysis/figures.py` lays out."""

import math
import threading
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from functools import partial
from itertools import groupby

import numpy as np
from cachetools import LRUCache, cached
from PIL import Image

from playground.analysis import figures, grid_axes, labelling, marks
from playground.analysis.analyser import Analyser
from playground.analysis.figures import Figure, PanelBox
from playground.analysis.labelling import present_notes
from playground.analysis.view_labels import LabelledView
from playground.core.ir.system import View
from playground.core.ir.types import Shape
from playground.engine.engine import Engine
from playground.export import prints
from playground.media import typesetting

_BAND_ROWS = 256
_KEPT_PIXELS = 4_000_000  # of lettering, for the next band or frame


def natural_shape(engine: Engine, shown: Sequence[LabelledView]) -> Shape:
    return figures.natural_shape(panels(engine, shown), _grid(engine), heading(engine, shown))


def draw(
    engine: Engine, shown: Sequence[LabelledView], shape: Shape, depth: int, *, later: bool
) -> Iterator[np.ndarray]:
    """Copy what a figure needs from the engine. Any thread may then take its bands of RGB rows.

    If `later`, pictures that are larger than the grid are drawn as the bands are taken.
    """
    figure = figures.lay_out(panels(engine, shown), _grid(engine), shape, heading(engine, shown))
    size = figure.boxes[0].height, figure.boxes[0].width
    pictures = [_picture(engine, each.view, size, depth, later) for each in shown]
    return _bands(figure, [present_notes(engine, each.legend) for each in shown], pictures, depth)


def panels(engine: Engine, shown: Sequence[LabelledView]) -> tuple[figures.Panel, ...]:
    space = partial(grid_axes.of_space, engine.settings)
    legends = (grid_axes.with_wavenumbers(engine.settings, each.legend) for each in shown)
    return tuple(
        figures.Panel(each.title, replace(legend, axes=legend.axes or space(legend)), each.bar_colors)
        for each, legend in zip(shown, legends, strict=True)
    )


def heading(engine: Engine, shown: Sequence[LabelledView]) -> tuple[str, ...]:
    """The lines over a figure of several views: the preset's title and formula, if it has a formula."""
    preset = engine.preset
    if not preset.formula or labelling.is_one_view(shown):
        return ()
    return preset.title, *filter(None, preset.formula.splitlines())


def _grid(engine: Engine) -> Shape:
    return figures.plot_grid(engine.shape[1]) if engine.settings.is_line else engine.shape


def _picture(engine: Engine, view: View, shape: Shape, depth: int, later: bool) -> Iterator[np.ndarray]:
    """The whole of a view at this size, in bands."""
    controls = Analyser().controls
    if prints.is_print(engine, [view], shape):
        draw_print = prints.draw_later if later else prints.draw_now
        return draw_print(engine, [view], controls, shape, depth, whole=True)
    render = prints.capture_at_grid_size(engine, [view], controls, depth)
    return (_resized(each(), shape) for each in [render])


def _resized(pixels: np.ndarray, shape: Shape) -> np.ndarray:
    if pixels.shape[:2] == shape:
        return pixels
    if pixels.dtype == np.uint8:
        return np.asarray(Image.fromarray(pixels).resize(shape[::-1]))
    planes = (Image.fromarray(pixels[..., index].astype(np.float32)) for index in range(3))
    resized = np.dstack([np.asarray(each.resize(shape[::-1])) for each in planes])
    return np.rint(resized.clip(0, 65535)).astype(np.uint16)


def _bands(
    figure: Figure, notes: Sequence[Sequence[str]], pictures: Sequence[Iterator[np.ndarray]], depth: int
) -> Iterator[np.ndarray]:
    found, done = figure.marks(notes), 0

    def page(top: int, rows: int, parts: Iterable[tuple[PanelBox, np.ndarray]] = ()) -> np.ndarray:
        image = Image.new("RGB", (figure.shape[1], rows), figures.PAPER)
        near = (each for each in found if _may_touch(each, top, top + rows, figure.em))
        marks.draw(image, near, partial(_lettering, em=figure.em), top)
        band = np.array(image) if depth == 8 else np.asarray(image) * np.uint16(257)
        for box, part in parts:
            band[:, box.left : box.left + box.width] = part
        return band

    def margin(top: int, bottom: int) -> Iterator[np.ndarray]:
        return (page(start, min(_BAND_ROWS, bottom - start)) for start in range(top, bottom, _BAND_ROWS))

    for top, row in groupby(zip(figure.boxes, pictures, strict=True), lambda each: each[0].top):
        boxes, columns = zip(*row, strict=True)
        yield from margin(done, top)
        for parts in zip(*map(_even_bands, columns), strict=True):
            yield page(top, len(parts[0]), zip(boxes, parts, strict=True))
            top += len(parts[0])
        done = top
    yield from margin(done, figure.shape[0])


def _even_bands(bands: Iterable[np.ndarray]) -> Iterator[np.ndarray]:
    """The same rows, in bands that are all of one height but the last."""
    rest: np.ndarray | None = None
    for band in bands:
        rest = band if rest is None else np.vstack([rest, band])
        while len(rest) > _BAND_ROWS:
            yield rest[:_BAND_ROWS]
            rest = rest[_BAND_ROWS:]
    if rest is not None:
        yield rest


def _may_touch(mark: marks.Mark, top: int, bottom: int, em: float) -> bool:
    """Whether a mark may lie in these rows. One that cannot is not worth lettering."""
    if isinstance(mark, marks.FilledBox):
        return mark.start[1] <= bottom and mark.end[1] >= top - 1
    reach = 2 * em * (len(mark.text) if mark.turned else 1) + 2
    return top - reach < mark.at[1] < bottom + reach


def _lettering(label: marks.Label, em: float) -> Image.Image:
    return _line(label.text, label.style, em)


@cached(LRUCache(_KEPT_PIXELS, lambda picture: math.prod(picture.size)), lock=threading.Lock())
def _line(text: str, style: str, em: float) -> Image.Image:
    face, size, color = figures.STYLES[style]
    return typesetting.line(text, face, size * em, color)
