"""Reads what is typed, through a text box that cannot be seen.

Only a text box is told of characters, with dead keys and input methods resolved. This one's own text is
never shown: its caret is kept at the end, so that whatever it gains there is what was typed.
"""

from typing import NamedTuple

import dearpygui.dearpygui as dpg

from playground.ui import keyboard, theme
from playground.ui.theme import Theme
from playground.workspace.code.buffer import shared_start

_BACKWARDS = {"Left", "Up", "Home", "PageUp"}


class Typed(NamedTuple):
    """One frame's typing. Dear ImGui puts off to the next frame a key that must not overtake a letter."""

    letters: str = ""
    keys: tuple[str, ...] = ()  # such as "Left" and "Ctrl+Z", also as they repeat
    shift: bool = False


class TypingBox:
    """It lies over the whole of its window, so that a click gives it the keys."""

    def __init__(self, look: Theme) -> None:
        self.item = dpg.add_input_text(
            multiline=True, tab_input=True, no_undo_redo=True, pos=(0, 0), width=-1, height=-1,
            user_data="code",
        )  # fmt: skip
        parts = "Text InputTextCursor TextSelectedBg FrameBg ScrollbarGrab ScrollbarGrabHovered"
        dpg.bind_item_theme(self.item, look.style({}, **dict.fromkeys(parts.split(), theme.CLEAR)))
        self.has_keys = False
        self._seen, self._emptying = "", False
        self._held: set[str] = set()
        self._unused: set[str] = set()  # modifiers that went down in the last frame, with no key yet

    def focus(self) -> None:
        dpg.focus_item(self.item)

    def keep_on_escape(self, keep: bool) -> None:
        """Have Esc leave it the keys."""
        dpg.configure_item(self.item, escape_clears_all=keep)

    def read(self) -> Typed:
        had_keys, self.has_keys = self.has_keys, bool(dpg.is_item_active(self.item))
        if self._emptying:
            self._emptying = False
            dpg.configure_item(self.item, readonly=False)
        if not (had_keys or self.has_keys):
            self._held, self._unused = set(), set()
            return Typed()
        text = dpg.get_value(self.item)
        letters = text[shared_start(text, self._seen) :]
        self._seen, names, held = text, keyboard.keys_pressed(), keyboard.modifiers_down()
        modifiers = held | self._unused  # in a slow frame, a quick Ctrl+Z can arrive with Ctrl already up
        self._unused = set() if names or letters else held & (self._unused | (held - self._held))
        self._held = held
        ctrl = "Ctrl" in modifiers and "Alt" not in modifiers  # Windows reports AltGr as both
        keys = [f"Ctrl+{name}" if ctrl else name for name in names]
        if "Shift" in modifiers and dpg.is_key_pressed(dpg.mvKey_Insert):
            keys.append("Ctrl+V")
        if "Ctrl+V" in keys:  # the box has pasted too
            letters = ""
        moved = _BACKWARDS.intersection(names) or ("Ctrl+A" in keys and "Ctrl" in held)
        if text and (moved or dpg.is_mouse_button_down(dpg.mvMouseButton_Left) or not self.has_keys):
            self._empty()
        return Typed(letters.replace("\n", "").replace("\t", ""), tuple(keys), "Shift" in modifiers)

    def _empty(self) -> None:
        """Empty the box, as its caret has left the end. While it has the keys, it must be read-only for that.

        That lasts one frame. A letter that follows the key's release is put off to the next, and so is kept.
        """
        self._seen, self._emptying = "", True
        dpg.set_value(self.item, "")
        dpg.configure_item(self.item, readonly=True)
