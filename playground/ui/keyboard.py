"""Turns the keys that are down into actions."""

from collections.abc import Callable, Iterable, Iterator
from functools import lru_cache, partial

import dearpygui.dearpygui as dpg

from playground.ui.actions import Action
from playground.ui.theme import Item

# Dear PyGui's constants for the page keys and "=" are stale, so those count from neighbours that are not.
_CODES = {
    "Space": dpg.mvKey_Spacebar, "Esc": dpg.mvKey_Escape, "Enter": dpg.mvKey_Return,
    "Backspace": dpg.mvKey_Back, "PageUp": dpg.mvKey_Home - 2, "PageDown": dpg.mvKey_Home - 1,
    ",": dpg.mvKey_Comma, ".": dpg.mvKey_Period, "-": dpg.mvKey_Minus, "=": dpg.mvKey_Open_Brace - 1,
    "/": dpg.mvKey_Slash, "[": dpg.mvKey_Open_Brace, "]": dpg.mvKey_Close_Brace,
}  # fmt: skip
_MODIFIERS = {"Ctrl": dpg.mvKey_ModCtrl, "Shift": dpg.mvKey_ModShift, "Alt": dpg.mvKey_ModAlt}
_REPEAT_AFTER, _REPEAT_EVERY = 0.35, 0.05


class Keyboard:
    def __init__(self, actions: Iterable[Action]) -> None:
        self._bound: dict[int, list[tuple[set[str], Action]]] = {}
        for action in actions:
            for key in filter(None, (action.key, *action.other_keys)):
                *modifiers, name = key.split("+")
                code = _CODES.get(name) or getattr(dpg, f"mvKey_{name}")
                self._bound.setdefault(code, []).insert(0, (set(modifiers), action))
        self._down: dict[int, tuple[Action | None, float]] = {}  # with the seconds until it repeats
        self._held: set[str] = set()
        self._unused: set[str] = set()  # modifiers that have gone with no key or click yet

    @property
    def busy(self) -> bool:
        return bool(self._down)

    def poll(self, seconds: float) -> Iterator[Callable[[], object]]:
        """What the keys ask for in this frame. Quick presses are spread over frames, so none is lost."""
        held = {name for name, key in _MODIFIERS.items() if dpg.is_key_down(key)}
        # In a slow frame, a quick Shift+X can arrive with Shift already up.
        modifiers = held | self._unused
        clicking = dpg.is_mouse_button_down(dpg.mvMouseButton_Left)
        self._unused = set() if clicking else held & (self._unused | (held - self._held))
        before, self._held = self._held, held
        for code in self._bound:
            if not dpg.is_key_down(code):
                self._down.pop(code, None)
            elif code not in self._down:
                action = self._meant(code, modifiers) or self._meant(code, held | before)
                self._unused = set()
                self._down[code] = action, _REPEAT_AFTER
                if action:
                    yield action.run
            elif (action := self._down[code][0]) and action.enabled():
                wait = self._down[code][1] - min(seconds, 0.1)  # one slow frame is not a long press
                self._down[code] = action, wait if wait > 0 else _REPEAT_EVERY
                if action.held:
                    yield partial(action.held, min(seconds, 0.1))
                elif action.repeats and wait <= 0:
                    yield action.run

    def catch_up(self, early: set[int]) -> Iterator[Callable[[], object]]:
        """What was asked for by keys that `keys_down` saw before the first `poll`, and that are up again."""
        held = {name for name, key in _MODIFIERS.items() if key in early}
        for code in early & self._bound.keys():
            if not dpg.is_key_down(code) and (action := self._meant(code, held)):
                yield action.run

    def _meant(self, code: int, held: set[str]) -> Action | None:
        if _typing(code):
            return None
        # Shift alone is tried both ways: some layouts need it for the digits.
        for wanted in (held, held - {"Shift"}):
            for modifiers, action in self._bound[code]:
                if modifiers == wanted and action.enabled():
                    return action
        return None


def keys_down() -> set[int]:
    return set(filter(dpg.is_key_down, (*range(dpg.mvKey_Tab, dpg.mvKey_NumPad0), *_MODIFIERS.values())))


def _typing(code: int) -> bool:
    """Whether a text box has the keys, or has just used this one to let go of them."""
    dragging = dpg.is_mouse_button_down(dpg.mvMouseButton_Left)
    boxes = _items("mvInput") if dragging else _items("mvInput", "mvSlider", "mvDrag")
    states = map(dpg.get_item_state, boxes)
    leaving = code in (dpg.mvKey_Escape, dpg.mvKey_Return)
    return any(state.get("active") or (leaving and state.get("deactivated")) for state in states)


def menu_is_open() -> bool:
    """Dear PyGui does not say, but an open menu or list takes the focus from every other window."""
    focused = filter(dpg.is_item_focused, _items("mvWindowAppItem", "mvChildWindow"))
    return all(dpg.get_item_configuration(item).get("popup") for item in focused)


def _items(*kinds: str) -> list[Item]:
    return [item for item in dpg.get_all_items() if _kind(item).startswith(kinds)]


@lru_cache(maxsize=1 << 15)
def _kind(item: Item) -> str:
    return dpg.get_item_type(item).rpartition(":")[2]
