"""Controls in the window's own style. Each reads its value through a function, and stays up to date."""

import math
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial
from typing import Any, TypeVar

import dearpygui.dearpygui as dpg
import numpy as np

from playground.errors import InputError
from playground.ui import icons, theme
from playground.ui.geometry import Point, Rect
from playground.ui.theme import Color, Item, Lengths, Theme

T = TypeVar("T")

ROW = 26  # the height of a control
PANEL_WIDTH = 264  # of what the side panel holds
INSET = 9
TRACK_MARGIN, TRACK_LABEL = 12, 116  # around a timeline's track, and for the words at its right
_BETWEEN_REFRESHES = 1 / 20
_TYPED_FORMAT = "%.12g"  # of a slider's value, in the box that Ctrl+click opens
_POPUP = "popup"  # the alias of the only one


@dataclass
class _Watch:
    item: Item
    read: Callable[[], Any]
    show: Callable[[Any], object]
    shown: Any


def number(value: float) -> str:
    """A number to three significant digits, with no exponent at the sizes that sliders have."""
    if value == round(value) and abs(value) < 1e7:
        return f"{value:.0f}"
    if not 1e-5 <= abs(value) < 1e7:
        return f"{value:.3g}"
    digits = 4 if abs(value - 1) < 0.1 else 2 - math.floor(math.log10(abs(value)))  # a zoom lives near 1
    return f"{value:.{max(digits, 0)}f}".rstrip("0").rstrip(".") if digits > 0 else f"{value:.0f}"


def legible(words: str) -> str:
    """Replace the bytes that are not text, which a file's name may hold and Dear PyGui refuses."""
    return words.encode(errors="replace").decode()


class Widgets:
    """Makes controls in the Dear PyGui container that is open, and keeps them up to date.

    A control's user data is its name, by which it can be found wherever it is laid out. Unlike an alias,
    that need not be unique: a parameter has a slider in several panels. By default it is the label's words.
    """

    def __init__(self, look: Theme) -> None:
        self.theme = look
        self.px = look.px
        self._watches: list[_Watch] = []
        self._due = 0.0
        self._existing: set[Item] = set()  # asked once, as each question lets a busy thread take the GIL
        self._textures = dpg.add_texture_registry()

    def watch(self, item: Item, read: Callable[[], T], show: Callable[[T], object]) -> None:
        """Call `show` now and whenever `read` gives something new, for as long as `item` exists."""
        watch = _Watch(item, read, show, read())
        self._watches.append(watch)
        show(watch.shown)

    def refresh(self, *, urgent: bool = True) -> None:
        """Bring the controls up to date. As there are hundreds, it is done seldom unless it is urgent."""
        if not urgent and time.monotonic() < self._due:
            return
        self._due = time.monotonic() + _BETWEEN_REFRESHES
        # In order: a container that is built anew deletes its old controls before they are read.
        self._existing.clear()
        for watch in list(self._watches):
            self._existing = self._existing or set(dpg.get_all_items())
            if watch.item not in self._existing and not dpg.does_item_exist(watch.item):  # or an alias
                self._watches.remove(watch)
            elif (value := watch.read()) != watch.shown:
                watch.shown, self._existing = value, set()
                watch.show(value)

    def rebuilt(self, key: Callable[[], object], build: Callable[[], object]) -> Item:
        """A group that `build` fills, and fills again whenever `key` gives something new."""
        group = dpg.add_group()

        def refill(_: object) -> None:
            with redrawn(group):
                build()

        self.watch(group, key, refill)
        return group

    def made_when(self, condition: Callable[[], bool], build: Callable[[], object]) -> None:
        """Controls that exist only while the condition holds, and so cost nothing otherwise."""
        self.shown_when(self.rebuilt(condition, lambda: condition() and build()), condition)

    def shown_when(self, item: Item, condition: Callable[[], bool]) -> None:
        self.watch(item, condition, lambda shown: dpg.configure_item(item, show=shown))

    def text(
        self, words: str | Callable[[], str], color: Color = theme.TEXT, font: Item = 0, **options: Any
    ) -> Item:
        item = dpg.add_text(words if isinstance(words, str) else "", color=color, **options)
        dpg.bind_item_font(item, font)
        if callable(words):
            self.watch(item, words, lambda new: dpg.set_value(item, new))
        return item

    def paragraph(self, words: str | Callable[[], str], color: Color = theme.DIM) -> Item:
        return self.text(words, color, wrap=self.px(PANEL_WIDTH))

    def remark(self, words: Callable[[], str], color: Color = theme.DIM, font: Item = 0) -> None:
        """Add a paragraph that takes no room while it is empty."""
        self.shown_when(self.text(words, color, font, wrap=self.px(PANEL_WIDTH)), lambda: bool(words()))

    def heading(self, words: str) -> None:
        dpg.add_spacer(height=self.px(4))
        self.text(words.upper(), theme.FAINT, self.theme.caption)

    def hint(self, item: Item, words: str) -> None:
        if words:
            with dpg.tooltip(item, delay=0.5) as tip:
                self.text(words, font=self.theme.text, wrap=self.px(300))
            dpg.bind_item_theme(tip, self.theme.style({"WindowPadding": (10, 7)}))

    def button(
        self,
        label: str | Callable[[], str],
        run: Callable[[], object],
        *,
        name: str = "",
        on: Callable[[], bool] | None = None,
        hint: str = "",
        flat: bool = False,
        **options: Any,
    ) -> Item:
        """Add a button that is lit while `on` holds. A flat one has no face until it is pointed at."""
        words = label if isinstance(label, str) else ""
        item = dpg.add_button(
            label=words, user_data=name or icons.removed(words), callback=lambda: run(), **options
        )
        snug: Lengths = {"FramePadding": (0, 5)} if "width" in options else {}  # or an icon sits off centre
        lit = self.theme.style(
            snug, Text=theme.ACCENT, Button=theme.ACCENT_WASH, ButtonHovered=theme.ACCENT_WASH
        )
        plain = self.theme.style(snug, Text=theme.DIM, Button=theme.CLEAR) if flat else self.theme.style(snug)
        self.watch(item, on or bool, lambda is_on: dpg.bind_item_theme(item, lit if is_on else plain))
        if callable(label):
            self.watch(item, label, lambda new: dpg.set_item_label(item, new))
        self.hint(item, hint)
        return item

    def slider(
        self,
        label: str,
        read: Callable[[], float],
        write: Callable[[float], object],
        low: float,
        high: float,
        *,
        name: str = "",
        step: float = 0,
        log: bool = False,
        default: float | None = None,
        hint: str = "",
        width: float = PANEL_WIDTH,
        menu: Callable[[Item], object] | None = None,
        followed: Callable[[], float | None] = lambda: None,
    ) -> None:
        """A bar with its name and value on it. Ctrl+click types one, which counts once it is entered.

        A right click restores `default`, or opens its `menu`. While `followed` gives a value, that is its
        figure, and a line under the bar reaches it.
        """
        warp, unwarp = (math.log, math.exp) if log else (float, float)
        typed: float | None = None  # what the box holds, if it has been changed
        is_typing = False

        def share(value: float) -> float:
            return (warp(min(max(value, low), high)) - warp(low)) / (warp(high) - warp(low))

        def moved(_: Item, value: float) -> None:
            nonlocal typed
            if typed is not None or not dpg.is_mouse_button_down(dpg.mvMouseButton_Left):
                typed = value
            elif log:
                put(unwarp(warp(low) + (value - low) / (high - low) * (warp(high) - warp(low))))
            else:
                put(value)

        def put(value: float) -> None:
            if not math.isfinite(value):
                raise InputError(f"{label} must be a finite number")
            write(low + round((value - low) / step) * step if step else value)

        def show(state: tuple[float, bool, float | None]) -> None:
            value, typing, moving = state
            dpg.set_value(bar, share(value))
            if not typing:
                dpg.set_value(grip, value)
            dpg.bind_item_theme(grip, glass(theme.TEXT if typing else theme.CLEAR))
            dpg.configure_item(figure, color=theme.DIM if moving is None else theme.ACCENT)
            dpg.configure_item(canvas, show=moving is not None)
            if moving is not None:
                value = moving
                dpg.configure_item(line, p2=(self.px(4 + max(2, share(value) * (width - 8))), under))
            dpg.configure_item(caption, show=not typing)
            dpg.set_value(
                caption, self.fitted(label, self.px(width - 2.5 * INSET) - self.width_of(number(value)))
            )
            self.right_aligned(figure, "" if typing else number(value), width - INSET)

        def state() -> tuple[float, bool, float | None]:
            nonlocal typed, is_typing
            touched = dpg.get_item_state(grip)
            if touched["right_clicked"] and menu:
                menu(grip)
            elif touched["right_clicked"] and default is not None:
                write(default)
            is_typing = touched["active"] and (
                is_typing or not dpg.is_mouse_button_down(dpg.mvMouseButton_Left)
            )
            if typed is not None and not touched["active"]:
                value, typed = typed, None
                if not dpg.is_key_down(dpg.mvKey_Escape):
                    put(value)
            return read(), is_typing, followed()

        def glass(text: Color) -> Item:
            wash = (255, 255, 255, 12)
            return self.theme.style(
                FrameBg=theme.CLEAR, FrameBgHovered=wash, FrameBgActive=wash,
                SliderGrab=theme.CLEAR, SliderGrabActive=theme.CLEAR, Text=text,
            )  # fmt: skip

        with stacked():
            bar = dpg.add_progress_bar(width=self.px(width))
            grip = dpg.add_slider_double(
                width=self.px(width),
                min_value=low,
                max_value=high,
                format=_TYPED_FORMAT,
                callback=moved,
                user_data=name or label,
            )
            caption, figure = self.text(label, indent=self.px(INSET)), self.text("", theme.DIM)
            with dpg.drawlist(self.px(width), self.px(ROW), show=False) as canvas:
                start = (self.px(4), under := self.px(ROW - 2))
                line = dpg.draw_line(start, start, color=theme.ACCENT, thickness=self.px(2))
        self.hint(caption, hint)
        self.watch(grip, state, show)

    def choice(
        self,
        label: str,
        options: Callable[[], Sequence[str]],
        read: Callable[[], str],
        write: Callable[[str], object],
        *,
        name: str = "",
        hint: str = "",
        width: float = PANEL_WIDTH,
    ) -> None:
        """A bar with its name and the chosen option on it, which opens the list."""
        name, label = name or label, self.fitted(label, self.px(0.65 * width))
        with stacked():
            combo = dpg.add_combo(
                width=self.px(width),
                user_data=name,
                no_arrow_button=True,
                height_mode=dpg.mvComboHeight_Large,
                callback=lambda item, option: (dpg.set_value(item, ""), write(option)),
            )
            caption, chosen = self.text(label, indent=self.px(INSET)), self.text("", theme.DIM)
        self.hint(caption, hint)
        self.watch(combo, options, lambda items: dpg.configure_item(combo, items=list(items)))
        room = self.px(width - 3 * INSET - 20) - self.width_of(label)
        self.watch(
            combo,
            read,
            lambda option: self.right_aligned(
                chosen, f"{self.fitted(option, room)} {icons.CHEVRON_DOWN}", width - INSET
            ),
        )

    def texture(self, pixels: np.ndarray, *, changing: bool = False) -> Item:
        """A texture of RGBA bytes. Keep it for good, as Dear PyGui can crash when one is deleted."""
        values = pixels.astype(np.float32).ravel() / 255
        add = dpg.add_dynamic_texture if changing else dpg.add_static_texture
        return add(pixels.shape[1], pixels.shape[0], values, parent=self._textures)

    @contextmanager
    def popup(self, corner: Point, width: float, height: float) -> Iterator[Item]:
        """Open a popup of about this size, in place of any other, and as near a corner as it fits."""
        close_popup()
        self._existing.clear()  # a right click opens one in the midst of a refresh
        left = min(corner[0], dpg.get_viewport_client_width() - self.px(width + 28))
        top = max(0, min(corner[1], dpg.get_viewport_client_height() - self.px(height)))
        with dpg.window(tag=_POPUP, popup=True, pos=(left, top)) as popup:
            yield popup

    def write(self, words: str, at: Point, color: Color, anchor: Point = (0, 0), font: Item = 0) -> float:
        """Draw a line of text, with its `anchor` (in shares of its size) at a point. Return where it ends."""
        size, width = self.theme.sizes[font or self.theme.text], self.width_of(words, font)
        left, top = round(at[0] - anchor[0] * width), round(at[1] - anchor[1] * size)
        text = dpg.draw_text((left, top), legible(words), color=color, size=size)
        if font:
            dpg.bind_item_font(text, font)
        return left + width

    def width_of(self, words: str, font: Item = 0) -> float:
        return dpg.get_text_size(legible(words), font=font or self.theme.text)[0]

    def fitted(self, words: str, room: float, font: Item = 0, *, keep_end: bool = False) -> str:
        """The words, cut short with an ellipsis if they are wider than `room` pixels."""
        shown = words = legible(words)
        kept = min(len(words), 400)
        while kept > 1 and (width := self.width_of(shown, font)) > room:
            kept = max(1, min(kept - 1, int(kept * room / width)))
            shown = f"…{words[-kept:]}" if keep_end else f"{words[:kept]}…"
        return shown

    def right_aligned(self, item: Item, words: str, edge: float) -> None:
        """Set a text in a `stacked` row, ending at `edge`."""
        dpg.set_value(item, words)
        dpg.configure_item(item, indent=round(self.px(edge) - self.width_of(words)))


def attribute(owner: object, name: str) -> tuple[Callable[[], Any], Callable[[Any], None]]:
    """The `read` and `write` of a control for an attribute."""
    return partial(getattr, owner, name), partial(setattr, owner, name)


def close_popup() -> None:
    if dpg.does_alias_exist(_POPUP):
        dpg.delete_item(_POPUP)


def fill(box: Rect, color: Color, rounding: float = 0) -> None:
    dpg.draw_rectangle(box.start, box.end, color=theme.CLEAR, fill=color, rounding=rounding)


def disc(centre: Point, radius: float, color: Color) -> None:
    dpg.draw_circle(centre, radius, color=theme.CLEAR, fill=color)


@contextmanager
def redrawn(canvas: Item, size: Rect | None = None) -> Iterator[None]:
    """Empty a container and open it, at a new size if one is given."""
    if size:
        dpg.configure_item(canvas, width=int(size.width), height=int(size.height))
    dpg.delete_item(canvas, children_only=True)
    with inside(canvas):
        yield


@contextmanager
def inside(container: Item) -> Iterator[None]:
    """Open a container that already exists."""
    dpg.push_container_stack(container)
    try:
        yield
    finally:
        dpg.pop_container_stack()


@contextmanager
def stacked() -> Iterator[Item]:
    """A row whose items all start at its left edge, one over another."""
    with dpg.group(horizontal=True, horizontal_spacing=0, xoffset=1e-3) as group:
        yield group
