"""Turns the keys that are down into actions, on whatever keyboard layout is in use.

Dear PyGui reports keys and no characters, under the names of a US keyboard. So on its own it takes a German
"=" for Shift+0, and a French "6" for Shift+-.
"""

import ctypes
import re
import string
import sys
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import lru_cache, partial
from itertools import pairwise
from typing import Any, NamedTuple

import dearpygui.dearpygui as dpg

from playground.live.controllers import REMOTE_ACTIONS, SCENES
from playground.ui.theme import Item
from playground.workspace.actions import Action

# Dear PyGui's constants for some keys are stale, so those count from neighbours that are not.
_NAMES = {
    dpg.mvKey_Spacebar: "Space", dpg.mvKey_Escape: "Esc", dpg.mvKey_Return: "Enter",
    dpg.mvKey_Back: "Backspace", dpg.mvKey_Delete: "Delete",
    dpg.mvKey_Home - 2: "PageUp", dpg.mvKey_Home - 1: "PageDown",
    **{getattr(dpg, f"mvKey_{name}"): name for name in ("Tab", "Left", "Right", "Up", "Down", "Home", "End")},
    **dict(enumerate(string.digits + string.ascii_uppercase, dpg.mvKey_0)),
    **dict(enumerate((f"F{number}" for number in range(1, 13)), dpg.mvKey_F1)),
    **dict(enumerate("',-./;=[\\]`", dpg.mvKey_Comma - 1)),
}  # fmt: skip
_KEYPAD = dict(enumerate([*"0123456789./*-+", "Enter", "="], dpg.mvKey_NumPad0))
ENTER = (dpg.mvKey_Return, dpg.mvKey_NumPadEnter)
# On macOS, Cmd arrives as Ctrl and Ctrl as Super.
_MODIFIERS = {
    "Ctrl": dpg.mvKey_ModCtrl, "Shift": dpg.mvKey_ModShift, "Alt": dpg.mvKey_ModAlt,
    "Super": dpg.mvKey_ModSuper, "AltGr": dpg.mvKey_RAlt,
}  # fmt: skip
_CODES = (*_NAMES, *_KEYPAD)
_REPEAT_AFTER, _REPEAT_EVERY = 0.35, 0.05
SYMBOLS = frozenset(string.digits + string.punctuation)  # Dear PyGui gets the letters right

# The actions of a show. They need no sight of the window, so they also work from the projector's, and from
# a text box that has no use for their key.
SHOW_ACTIONS = (
    *REMOTE_ACTIONS, *SCENES, "projector", "projector.move", "store_scene", "master.down", "master.up",
    "demo.next", "demo.previous",
)  # fmt: skip
_WINDOW_ACTIONS = ("new", "save_preset", "save_preset_as", "palette")  # likewise from a text box

# The US names of the main block's keys, by PC scan code.
_ROWS = {2: "1234567890-=", 16: "QWERTYUIOP[]", 30: "ASDFGHJKL;'`", 43: "\\ZXCVBNM,./"}
US_NAMES = {first + offset: name for first, row in _ROWS.items() for offset, name in enumerate(row)}

_X11_OFFSET, _CORE_KEYBOARD = 8, 0x100
_SHIFT, _CTRL_AND_ALT = 0x100, 0x600  # in what VkKeyScanW gives
_WINDOWS_NAMES = {ord(name): name for name in string.digits + string.ascii_uppercase} | {0xBC: ",", 0xBE: "."}


class Keyboard:
    """Reads the keys. While `must_wait` holds, presses are queued, so each acts on what the last did."""

    def __init__(
        self,
        actions: Iterable[Action],
        must_wait: Callable[[], bool] = bool,
        pressed: Callable[[], object] = bool,
    ) -> None:
        """`pressed` is called as each press has its turn, whatever it means."""
        self._must_wait, self._pressed = must_wait, pressed
        self._queue: deque[tuple[int, list[Action]]] = deque()  # each press, with what it may mean
        self._bound: dict[str, list[tuple[set[str], Action]]] = {}
        for action in actions:
            for key in filter(None, (action.key, *action.other_keys)):
                *modifiers, name = re.split(r"\+(?=.)", key)
                self._bound.setdefault(name, []).insert(0, (set(modifiers), action))
        self._down: dict[int, tuple[Action | None, float]] = {}  # with the seconds until it repeats
        self._held: set[str] = set()
        self._unused: set[str] = set()  # modifiers that have gone with no key or click yet

    @property
    def busy(self) -> bool:
        return bool(self._down or self._queue)

    def poll(self, seconds: float) -> Iterator[Callable[[], object]]:
        """What the keys ask for in this frame. Quick presses are spread over frames, so none is lost."""
        held = modifiers_down()
        # In a slow frame, a quick Shift+X can arrive with Shift already up.
        modifiers = held | self._unused
        clicking = dpg.is_mouse_button_down(dpg.mvMouseButton_Left)
        self._unused = set() if clicking else held & (self._unused | (held - self._held))
        before, self._held = self._held, held
        for code in _CODES:
            if not dpg.is_key_down(code):
                self._down.pop(code, None)
            elif code not in self._down:
                self._queue.append((code, self._meanings(code, modifiers, held | before)))
                self._unused = set()
                self._down[code] = None, _REPEAT_AFTER
            elif (action := self._down[code][0]) and action.enabled() and not self._must_wait():
                wait = self._down[code][1] - min(seconds, 0.1)  # one slow frame is not a long press
                self._down[code] = action, wait if wait > 0 else _REPEAT_EVERY
                if action.held:
                    yield partial(action.held, min(seconds, 0.1))
                elif action.repeats and wait <= 0 and action.caught_up():
                    yield action.run
        yield from self.queued()

    def queued(self) -> Iterator[Callable[[], object]]:
        """What was asked for by the presses whose turn has come."""
        while self._queue and not self._must_wait():
            code, meanings = self._queue.popleft()
            self._pressed()
            if action := next((each for each in meanings if each.enabled()), None):
                if code in self._down:
                    self._down[code] = action, _REPEAT_AFTER
                yield action.run

    def catch_up(self, early: Sequence[set[int]]) -> None:
        """Queue the keys that `keys_down` saw in each frame before the first `poll`, if they are up again."""
        for before, down in pairwise([set[int](), *early]):
            held = {name for name, key in _MODIFIERS.items() if key in down}
            for code in _CODES:
                if code in down - before and not dpg.is_key_down(code):
                    self._queue.append((code, self._meanings(code, held)))

    def _meanings(self, code: int, *chords: set[str]) -> list[Action]:
        """The actions that a key may mean, the likeliest first."""
        boxes = _boxes_with_the_keys(code)
        if any(_is_for_box(code, chords[0], box) for box in boxes):
            return []
        return [
            action
            for held in chords
            for name, wanted in _readings(code, held)
            for modifiers, action in self._bound.get(name, ())
            if modifiers == wanted and (not boxes or action.name in (*SHOW_ACTIONS, *_WINDOW_ACTIONS))
        ]


def _readings(code: int, held: set[str]) -> Iterator[tuple[str, set[str]]]:
    """What a key with some modifiers may stand for, the likeliest first."""
    name = _NAMES.get(code) or _KEYPAD[code]
    shift, alt_gr = "Shift" in held, "AltGr" in held
    if code in _NAMES and len(name) == 1:
        strokes = [each for each in keystrokes() if (each.key, each.alt_gr) == (name, alt_gr)]
        # Windows reports AltGr as Ctrl with Alt.
        others = held - ({"Shift", "AltGr", "Alt", "Ctrl"} if alt_gr else {"Shift"})
        yield from ((each.symbol, others) for each in strokes if each.shift == shift)
        yield from ((each.symbol, others) for each in strokes if each.symbol.isdigit() and not alt_gr)
    yield name, held
    yield name, held - {"Shift"}


def keys_down() -> set[int]:
    return set(filter(dpg.is_key_down, (*_CODES, *_MODIFIERS.values())))


def keys_pressed() -> list[str]:
    """The names of the keys that went down, or repeated, in this frame."""
    return [_NAMES.get(code) or _KEYPAD[code] for code in _CODES if dpg.is_key_pressed(code)]


def ending_key(box: Item) -> str:
    """The name of Esc or Enter, if it went down in this frame while a text box had the keys.

    The box lets go at either, but not in the frame in which it takes the focus, so it may still be active.
    """
    has_keys = dpg.is_item_active(box) or dpg.is_item_deactivated(box)
    if has_keys and dpg.is_key_pressed(dpg.mvKey_Escape):
        return "Esc"
    return "Enter" if has_keys and any(map(dpg.is_key_pressed, ENTER)) else ""


def modifiers_down() -> set[str]:
    return {name for name, key in _MODIFIERS.items() if dpg.is_key_down(key)}


def _boxes_with_the_keys(code: int) -> list[Item]:
    """The text boxes that have the keys, or have just used this one to let go of them."""
    dragging = dpg.is_mouse_button_down(dpg.mvMouseButton_Left)
    boxes = _items("mvInput") if dragging else _items("mvInput", "mvSlider", "mvDrag")
    leaving = code in (dpg.mvKey_Escape, *ENTER)
    states = zip(boxes, map(dpg.get_item_state, boxes), strict=True)
    return [box for box, state in states if state.get("active") or (leaving and state.get("deactivated"))]


def _is_for_box(code: int, held: set[str], box: Item) -> bool:
    """Whether a key types or moves the caret in a text box."""
    name = _NAMES.get(code) or _KEYPAD[code]
    if name in ("PageUp", "PageDown"):
        return bool(dpg.get_item_configuration(box).get("multiline"))
    return not (
        re.fullmatch(r"F\d+", name) or (re.fullmatch(r"[\dKNS]", name) and held - {"Shift"} == {"Ctrl"})
    )


def menu_is_open() -> bool:
    """Whether a menu or a list is open, which shows in its taking the focus from every other window."""
    focused = filter(dpg.is_item_focused, _items("mvWindowAppItem", "mvChildWindow"))
    return all(dpg.get_item_configuration(item).get("popup") for item in focused)


def is_taken() -> bool:
    """Whether a menu is open, or a value is being typed into a slider."""
    return menu_is_open() or any(map(dpg.is_item_active, _items("mvSlider")))


def _items(*kinds: str) -> list[Item]:
    return [item for item in dpg.get_all_items() if _kind(item).startswith(kinds)]


@lru_cache(maxsize=1 << 15)
def _kind(item: Item) -> str:
    return dpg.get_item_type(item).rpartition(":")[2]


class Keystroke(NamedTuple):
    key: str  # as Dear PyGui names it; two keys may share a name
    shift: bool
    alt_gr: bool
    symbol: str


def keystrokes() -> list[Keystroke]:
    """Every way to type a digit or a mark. It is read afresh, as people switch layouts."""
    if sys.platform == "darwin":
        return []
    if sys.platform == "win32":
        return list(on_windows(ctypes.windll.user32))
    return list(_on_x11(ctypes.CDLL("libX11.so.6")))


def on_windows(user32: Any) -> Iterator[Keystroke]:
    """The keystrokes. Letters, digits, comma and full stop are named by virtual key, the rest by place."""
    for symbol in sorted(SYMBOLS):
        found = user32.VkKeyScanW(ord(symbol)) & 0xFFFF
        key = _WINDOWS_NAMES.get(found & 0xFF) or US_NAMES.get(user32.MapVirtualKeyW(found & 0xFF, 0))
        if key and found != 0xFFFF:
            yield Keystroke(key, bool(found & _SHIFT), bool(found & _CTRL_AND_ALT), symbol)


def _on_x11(x11: ctypes.CDLL) -> Iterator[Keystroke]:
    """The keystrokes. A key is named by what it types if a US keyboard has that key, or else by place."""
    x11.XOpenDisplay.restype = ctypes.c_void_p
    if not (display := ctypes.c_void_p(x11.XOpenDisplay(None))):
        raise OSError("the display does not answer, so the keyboard's layout cannot be read")
    try:
        state = (ctypes.c_ubyte * 32)()  # an XkbStateRec, which starts with the layout's number
        x11.XkbGetState(display, _CORE_KEYBOARD, state)
        for scan_code, place in US_NAMES.items():
            keysyms = [
                x11.XkbKeycodeToKeysym(display, scan_code + _X11_OFFSET, state[0], level)
                for level in range(4)
            ]
            typed = [chr(keysym).upper() if keysym < 128 else "" for keysym in keysyms]
            key = typed[0] if typed[0] in US_NAMES.values() else place
            for level, symbol in enumerate(typed):
                if symbol in SYMBOLS:
                    yield Keystroke(key, bool(level & 1), bool(level & 2), symbol)
    finally:
        x11.XCloseDisplay(display)
