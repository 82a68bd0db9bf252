"""Makes one web page that runs a loop with WebGPU, as it is set now."""

import html
import io
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import replace
from functools import partial
from typing import NamedTuple

import numpy as np
from PIL import Image

from playground.core.ir.params import MAX_PRESET_SPEED
from playground.core.language.preset import Preset
from playground.engine.engine import Engine, evolved_fields
from playground.engine.settings import Settings
from playground.errors import InputError
from playground.export.sharing import inputs_for_page, page_note
from playground.export.view_lists import split_views
from playground.formats.state import Live

SUFFIX = ".html"
MAX_PACKED = 256 << 20  # bytes: as text, browsers read little more
_SMALL_PAGE = 148_000  # bytes: the still takes the room that is left
_STILL_SIDE, _STILL_BYTES = 1024, (4_000, 45_000)
_FRAME_HEIGHT = 560  # in a notebook


class Page(NamedTuple):
    text: str
    note: str  # on the user's pictures


def prepare(
    engine: Engine,
    view: str | None = None,
    *,
    state: bool = True,
    still: np.ndarray | None = None,
    links: Mapping[str, str] | None = None,
    studio: str = "",
) -> Callable[[], Page]:
    """Copy what a page needs from the engine. The function returned makes the page, on any thread.

    With no `state`, the page starts from step 0, and has none of the user's pictures.
    `studio` is the address behind its Edit button.
    """
    running, masks, backend = engine.settings, engine.masks, engine.backend
    running.check_float32("a web page")
    views = _view_names(engine.preset, view)
    main = next((name for name in views if name in engine.preset.views), running.main_view)
    knobs = {name: value for name, value in running.signals.items() if name.startswith("cc")}
    moment = replace(
        running.state(engine.step, engine.state().fields) if state else replace(running.state(), pictures={}),
        inputs=inputs_for_page(engine, plain=not state),
        view=main,
        speed=min(running.speed, MAX_PRESET_SPEED),
        live=Live(knobs),
    )
    picture = engine.picture(engine.view(main)) if state and still is None else still

    def build() -> Page:
        from playground.export import page_data, page_preset
        from playground.web import document

        with _blamed_on([name for name in running.inputs if name not in moment.inputs]):
            settings = Settings.of(moment)
            # As in the window, a field starts again if it changes its form when an input goes.
            carried = running.shared_with(settings.preset)
            kept = replace(
                moment, fields={name: each for name, each in moment.fields.items() if name in carried}
            )
            fields = kept.fields if kept.step or evolved_fields(kept, backend) else {}
            shown = Engine(kept, backend).picture() if picture is None else picture
        data, arrays = page_data.describe(settings, masks, moment.step, fields, views)
        packed = list(map(document.packed, arrays))
        if (held := sum(map(len, packed))) > MAX_PACKED:
            raise InputError(f"a page holds at most {MAX_PACKED >> 20} MB of fields; choose a smaller size")
        words, listing = (
            page_preset.words(settings.preset),
            page_preset.listing(settings, [each["name"] for each in data["params"]]),
        )
        step = page_preset.maths(settings)
        around = partial(document.document, words, step, listing, links or {}, data, packed, studio=studio)
        least, most = _STILL_BYTES
        room = _SMALL_PAGE - (held if held > _SMALL_PAGE else len(around(b"").encode()))
        fits = room * 3 // 4  # it is held as base 64
        text = around(_webp(shown, most if room < 0 else min(max(least, fits), most)))
        held_inputs = {name.partition("[")[0] for name in data["arrays"]}
        stored = [name for name in settings.inputs if f"input {name}" in held_inputs]
        return Page(text, page_note(running, stored, plain=not state))

    return build


@contextmanager
def _blamed_on(left_out: Sequence[str]) -> Iterator[None]:
    """Explain a fault that the running look does not have by the inputs that its page leaves out."""
    try:
        yield
    except InputError as error:
        if not left_out:
            raise
        raise InputError(
            f"the page leaves out the input {' and '.join(map(repr, left_out))}, and cannot run without it: "
            f"{error}. Give the input a default in the preset, or save a photo in a page that is not plain"
        ) from None


def _view_names(preset: Preset, view: str | None) -> list[str]:
    """The views, fields and spectrum that `view` asks for. A page's panes are all of its views."""
    if view is None:
        return []
    if view in preset.views or view in preset.fields:
        return [view]
    if "," in view:
        return [name for part in split_views(view, preset.views) for name in _view_names(preset, part)]
    return [*preset.views, "spectrum"] if view == "panes" else [view]


def _webp(pixels: np.ndarray, most: int) -> bytes:
    """The picture as WebP, shrunk until it takes at most so many bytes."""
    picture, side = Image.fromarray(pixels), _STILL_SIDE
    while True:
        file, small = io.BytesIO(), picture.copy()
        small.thumbnail((side, side), Image.Resampling.LANCZOS)
        small.save(file, "WEBP", quality=60)
        if file.tell() <= most:
            return file.getvalue()
        side = side * 4 // 5


class NotebookPage:
    """A page in a notebook's cell."""

    def __init__(self, page: str, title: str) -> None:
        self._page, self._title = page, title

    def _repr_html_(self) -> str:
        return (
            f'<iframe title="{html.escape(self._title)}" srcdoc="{html.escape(self._page)}" '
            f'allow="camera; microphone; fullscreen" '
            f'style="width: 100%; height: {_FRAME_HEIGHT}px; border: 0; border-radius: 8px"></iframe>'
        )

    def __repr__(self) -> str:
        return f"<{self._title} as a live page, which a notebook shows>"
