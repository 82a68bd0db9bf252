"""Changes the preset, and decides what carries over from the old one."""

from collections.abc import Callable
from functools import partial
from pathlib import Path

from playground.engine import commands
from playground.engine.client import EngineClient, Failed
from playground.errors import PlaygroundError
from playground.files import presets
from playground.language.preset import Preset
from playground.language.reader import read_preset
from playground.ui.workers import JobQueue

SIX_MODES = {
    "direct": "Direct", "cross": "Cross", "interference": "Interference",
    "convolution": "Convolution", "fft": "FFT", "scan": "Scan",
}  # fmt: skip


class PresetSwitcher:
    def __init__(self, client: EngineClient, loader: JobQueue, source: Path | None) -> None:
        self._client, self._loader = client, loader
        self.source = source  # the file that was opened last
        self._carried: dict[str, float] = {}
        self._refused: str | None = None  # Up and Down go on from a preset that would not load

    def move(self, by: int) -> None:
        def choose(entries: list[presets.Entry]) -> None:
            names = [entry.name for entry in entries]
            current = self._refused or self._client.settings.preset.name
            self.open(entries[(names.index(current) + by) % len(names) if current in names else 0])

        self._loader.run(presets.listing, choose)

    def open_named(self, name: str) -> None:
        self._loader.run(partial(presets.find, name), self.open)

    def open(
        self,
        entry: presets.Entry,
        *,
        sent: Callable[[], object] = bool,
        then: Callable[[], object] | None = None,
        failed: Failed = None,
    ) -> None:
        """`sent` is called once the client foresees the new preset, and `then` once that is running."""

        def refused(error: PlaygroundError) -> None:
            self._refused = entry.name
            if not failed:
                raise error
            failed(error)

        def send(new: Preset) -> None:
            self._refused = None
            self._client.send(self._command(new, entry.path.name), then, refused)
            sent()

        self._loader.run(lambda: read_preset(entry.text, entry.path.name), send, refused)

    def _command(self, new: Preset, file: str) -> commands.Command:
        """Between modes, the fields and the moved parameters carry on. Anything else starts afresh."""
        old = self._client.settings
        if old.preset.name in SIX_MODES and new.name in SIX_MODES:
            self._carried = self._moved(new)
            return commands.LoadPreset(new.text, file, keep_fields=True, params=self._carried)
        self._carried = {}
        shape = new.shape if old.shape == old.preset.shape else None  # a size that was chosen stays
        return commands.LoadPreset(new.text, file, shape=shape)

    def _moved(self, new: Preset) -> dict[str, float]:
        """Only those that fit the new mode's sliders: a turn that suits one mode would tear another apart."""
        old = self._client.settings
        return {
            name: value
            for name, value in old.params.items()
            if value != old.preset.params[name].value or value == self._carried.get(name)
            if name in new.params and new.params[name].min <= value <= new.params[name].max
        }
