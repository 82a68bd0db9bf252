"""Turns what controllers say into the window's own commands and actions, at a pace that it can keep."""

from collections import defaultdict, deque
from collections.abc import Callable
from typing import Any

from playground.core.ir.params import Setting
from playground.engine import commands
from playground.errors import InputError, UnknownNameError
from playground.live.controllers import REMOTE_ACTIONS, SCENES
from playground.live.osc import ColourScale, Message
from playground.workspace.actions import ActionTable
from playground.workspace.client import EngineClient
from playground.workspace.show import Show

_MOST_WAITING = 8  # actions
_FINISH = "finish."
_FORMS = "/param/NAME VALUE, /scene NUMBER and /action/NAME"
_SWITCHES = ("blackout", "pause")
_SLOW = (commands.CrossFade, commands.LoadPreset, commands.Restore, commands.Reset, commands.SetView)


class Cues:
    """Only the latest value of each parameter and the last few actions wait, whatever comes in."""

    def __init__(
        self, client: EngineClient, show: Show, actions: ActionTable, is_loading: Callable[[], bool]
    ) -> None:
        self._client, self._show, self._table, self._is_loading = client, show, actions, is_loading
        self._actions: deque[tuple[str, bool | None]] = deque(maxlen=_MOST_WAITING)
        self._values: dict[str, Setting] = {}
        self._colours: defaultdict[str, ColourScale] = defaultdict(ColourScale)

    def act(self, name: str, on: bool | None = None) -> None:
        """With `on`, a switch is set and not turned over."""
        if name not in REMOTE_ACTIONS and name not in SCENES:
            raise UnknownNameError("action", name, REMOTE_ACTIONS)
        self._actions.append((name, on))

    def hear(self, message: Message) -> None:
        match message.address.rstrip("/").split("/")[1:], message.values:
            case ["param", *path], values if path:
                self._set(".".join(path), values)
            case ["scene"], [which]:
                self.act(self._scene(which))
            case ["scene", which], values:
                if _is_pressed(values):
                    self.act(self._scene(which))
            case ["action", name], values:
                switched = name in _SWITCHES and bool(values)
                if switched or _is_pressed(values):
                    self.act(name, _is_pressed(values) if switched else None)
            case _:
                raise InputError(f"{message.address[:80]!r} was skipped; there are {_FORMS}")

    def _set(self, name: str, values: list[Any]) -> None:
        sliders = self._client.settings.preset.sliders
        if name not in sliders:
            raise UnknownNameError("parameter", name[:80], self._client.settings.preset.params)
        given = values[0] if len(values) == 1 else values
        if sliders[name].kind == "colour":
            given = self._colours[name].scaled(given)
        self._values[name] = sliders[name].checked(given)

    def _scene(self, which: object) -> str:
        """By its number from 1, or its name; or "next" or "previous"."""
        wanted = f"{which:g}" if isinstance(which, float) else str(which).strip().casefold()
        scenes = list(zip(SCENES, self._show.scenes, strict=False))
        known = {"next": "next_scene", "previous": "previous_scene"}
        known |= {scene.name.casefold(): action for action, scene in reversed(scenes)}
        known |= {action.partition(".")[2]: action for action, _ in scenes}
        if wanted not in known:
            raise InputError(f"there is no scene {wanted[:80]!r}; the set list has {len(scenes)}")
        return known[wanted]

    def tick(self) -> None:
        self._send_values()
        while self._actions and not (self._is_loading() or self._client.is_waiting_for(_SLOW)):
            name, on = self._actions.popleft()
            action = self._table[name]
            if action.enabled() and (on is None or on != self._is_on(name)):
                action.run()

    def _is_on(self, switch: str) -> bool:
        return self._client.paused if switch == "pause" else self._client.settings.blackout

    def _send_values(self) -> None:
        if not self._values or self._client.is_waiting_for((commands.SetParams, commands.SetFinish)):
            return
        sliders, given, self._values = self._client.settings.preset.sliders, self._values, {}
        finish = {
            name.removeprefix(_FINISH): given.pop(name) for name in list(given) if name.startswith(_FINISH)
        }
        if params := {name: value for name, value in given.items() if name in sliders}:
            self._client.adjust(commands.SetParams(params))
        if finish:
            self._client.adjust(commands.SetFinish(finish))


def _is_pressed(values: list[Any]) -> bool:
    """A button on a control surface sends 1 as it goes down, and 0 as it comes up."""
    return not values or (isinstance(values[0], int | float) and values[0] > 0)
