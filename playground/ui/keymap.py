"""Which character a key types on the keyboard layout in use.

Dear PyGui reports keys and no characters, under the names of a US keyboard. So on its own it takes a German
"=" for Shift+0, and a French "6" for Shift+-.
"""

import ctypes
import string
import sys
from collections.abc import Iterator
from typing import Any, NamedTuple

SYMBOLS = frozenset(string.digits + string.punctuation)  # Dear PyGui gets the letters right

# The US names of the main block's keys, by PC scan code.
_ROWS = {2: "1234567890-=", 16: "QWERTYUIOP[]", 30: "ASDFGHJKL;'`", 43: "\\ZXCVBNM,./"}
US_NAMES = {first + offset: name for first, row in _ROWS.items() for offset, name in enumerate(row)}

_X11_OFFSET, _CORE_KEYBOARD = 8, 0x100
_SHIFT, _CTRL_AND_ALT = 0x100, 0x600  # in what VkKeyScanW gives
_WINDOWS_NAMES = {ord(name): name for name in string.digits + string.ascii_uppercase} | {0xBC: ",", 0xBE: "."}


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
    """Dear ImGui names letters, digits, comma and full stop by their virtual key, and the rest by place."""
    for symbol in sorted(SYMBOLS):
        found = user32.VkKeyScanW(ord(symbol)) & 0xFFFF
        key = _WINDOWS_NAMES.get(found & 0xFF) or US_NAMES.get(user32.MapVirtualKeyW(found & 0xFF, 0))
        if key and found != 0xFFFF:
            yield Keystroke(key, bool(found & _SHIFT), bool(found & _CTRL_AND_ALT), symbol)


def _on_x11(x11: ctypes.CDLL) -> Iterator[Keystroke]:
    """Dear ImGui names a key by what it types unshifted if a US keyboard has such a key, or else by place."""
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
