"""The one table of what a person can do. Keys, menus, the palette and the help are all made from it."""

import sys
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass

MENUS = ("File", "Loop", "Presets", "Layers", "View", "Live", "Lab", "Help")


@dataclass(frozen=True)
class Action:
    """Something that a person can do. Of two enabled ones with the same key, the later one has it."""

    name: str  # how other features and tests know it
    label: str
    run: Callable[[], object]
    key: str = ""  # such as "P", "F1", "Space", "Ctrl+Z"
    menu: str = ""  # one of MENUS; without one it is only a key, and the palette and help leave it out
    tab: bool = False  # puts the label among the modes in the top bar
    on: Callable[[], bool] | None = None  # ticks its menu entry and lights its button
    value: Callable[[], str] | None = None  # what the help shows beside it
    enabled: Callable[[], bool] = lambda: True
    repeats: bool = False  # runs again and again while its key is down
    caught_up: Callable[[], bool] = lambda: True  # it does not repeat unless this holds
    held: Callable[[float], object] | None = None  # gets each frame's seconds while the key is down
    other_keys: tuple[str, ...] = ()  # also run it, but are not shown
    divides: bool = False  # starts a new group in its menu

    def is_on(self) -> bool:
        return bool(self.on and self.on())

    @property
    def key_label(self) -> str:
        """The key as it is shown. On macOS, what Dear PyGui calls Ctrl is the Command key."""
        return self.key.replace("Ctrl", "Cmd") if sys.platform == "darwin" else self.key


class ActionTable:
    """Every action, in the order of the menus. Text that mentions a key asks for it here."""

    def __init__(self) -> None:
        self._named: dict[str, Action] = {}

    def add(self, actions: Iterable[Action]) -> None:
        for action in actions:
            if self._named.setdefault(action.name, action) is not action:
                raise ValueError(f"two actions are named {action.name!r}")

    def __iter__(self) -> Iterator[Action]:
        return iter(self._named.values())

    def __getitem__(self, name: str) -> Action:
        return self._named[name]

    def key(self, name: str) -> str:
        return self[name].key_label

    def hint(self, words: str, *names: str) -> str:
        """The words, and then the keys of some actions in brackets."""
        keys = ", ".join(filter(None, map(self.key, names)))
        return f"{words}  ({keys})" if keys else words
