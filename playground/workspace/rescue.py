"""A keyframe on the host, to carry on from if the GPU is lost with everything on it."""

from playground.engine.engine import Engine
from playground.formats.state import State

_INTERVAL = 2.0  # seconds, at least
_BYTES_A_SECOND = 4 << 20  # large fields are fetched less often, as the loop waits for the copy


class HostKeyframe:
    def __init__(self, engine: Engine) -> None:
        self._engine = engine
        self._kept: State | None = None
        self._version, self._wait = -1, _INTERVAL

    def tick(self, seconds: float) -> None:
        engine = self._engine
        self._wait -= seconds
        if self._wait <= 0 and engine.backend != "cpu" and engine.version != self._version:
            fields = {name: engine.field(name) for name in engine.preset.fields}
            self._kept, self._version = engine.settings.state(engine.step, fields), engine.version
            self._wait = max(_INTERVAL, self._kept.nbytes / _BYTES_A_SECOND)

    def state(self) -> State:
        """The present settings, with the kept fields that still suit them. The others start again."""
        settings, kept = self._engine.settings, self._kept
        if not kept or (kept.shape, kept.preset_file) != (settings.shape, settings.file):
            return settings.state()
        suiting = {
            name: values
            for name, values in kept.fields.items()
            if name in settings.preset.fields
            and (values.dtype, values.shape)
            == ((field := settings.field(name)).dtype, field.shape(settings.shape))
        }
        return settings.state(kept.step, suiting)
