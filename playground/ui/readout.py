"""Numbers that the window shows of the running loop, and keeps up to date."""

import time
from collections.abc import Callable
from functools import partial
from typing import Generic, TypeVar

from playground.engine.engine import Engine
from playground.errors import PlaygroundError
from playground.workspace.client import EngineClient

Value = TypeVar("Value")

_REST = 6  # times what a reading took, so that the steps keep most of the engine's time
_LONGEST_REST = 1.0  # seconds


class Readout(Generic[Value]):
    """Asks for one reading at a time, and for none while nothing has changed."""

    def __init__(self, client: EngineClient, interval: float) -> None:
        self.value: Value | None = None
        self._client, self._interval = client, interval
        self._waiting, self._due = False, 0.0
        self._asked: object = None

    def update(self, measure: Callable[..., Value | None], *arguments: object) -> None:
        """Call it in each frame. `measure(engine, *arguments)` may name any node of the foreseen preset."""
        client = self._client
        asked = (client.settings.preset, client.snapshot.version, arguments)
        if self._waiting or asked == self._asked or time.perf_counter() < self._due:
            return
        self._waiting, self._asked = True, asked
        client.read(partial(_timed, client.settings.preset.text, measure, arguments), self._show, self._fail)

    def _show(self, reading: tuple[Value | None, float]) -> None:
        self.value, seconds = reading
        self._waiting = False
        self._due = time.perf_counter() + self._interval + min(_REST * seconds, _LONGEST_REST)

    def _fail(self, error: PlaygroundError) -> None:
        self._show((None, _LONGEST_REST))
        raise error


def _timed(
    preset_text: str, measure: Callable[..., Value | None], arguments: tuple[object, ...], engine: Engine
) -> tuple[Value | None, float]:
    started = time.perf_counter()
    value = measure(engine, *arguments) if engine.preset.text == preset_text else None
    return value, time.perf_counter() - started
