"""Takes signals from any thread to the engine's next step."""

import math
from collections.abc import Mapping

from playground.engine import commands
from playground.engine.engine import Engine
from playground.engine.observer import CommandSource


class Mailbox(CommandSource):
    """It keeps only the latest of each, so a flood costs a step no more than one message does."""

    def __init__(self, engine: Engine) -> None:
        self._engine = engine
        self._latest: dict[str, float] = {}
        engine.attach(self)

    @classmethod
    def of(cls, engine: Engine) -> "Mailbox":
        return engine.observer(cls) or cls(engine)

    def post(self, values: Mapping[str, float]) -> None:
        self._latest.update({name: value for name, value in values.items() if math.isfinite(value)})

    def before_steps(self) -> None:
        """After a rewind too, the loop carries on with the knobs where they really are."""
        given = self._engine.settings.signals
        moved = {name: value for name, value in self._latest.copy().items() if value != given.get(name, 0)}
        if moved and not self._engine.is_replaying:
            self._engine.offer(commands.SetSignals(moved))
