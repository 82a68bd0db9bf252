"""Changes the preset, and decides what carries over from the old one."""

from playground.engine import commands
from playground.engine.engine import Engine
from playground.files import presets
from playground.language.preset import Preset
from playground.language.reader import read_preset

SIX_MODES = {
    "direct": "Direct", "cross": "Cross", "interference": "Interference",
    "convolution": "Convolution", "fft": "FFT", "scan": "Scan",
}  # fmt: skip


class PresetSwitcher:
    def __init__(self, engine: Engine) -> None:
        self.engine = engine
        self._carried: dict[str, float] = {}
        self._refused: str | None = None  # Up and Down go on from a preset that would not load

    def move(self, by: int) -> None:
        entries = presets.listing()
        names = [entry.name for entry in entries]
        current = self._refused or self.engine.preset.name
        self.open(entries[(names.index(current) + by) % len(names) if current in names else 0])

    def open(self, entry: presets.Entry) -> None:
        """Between modes, the fields and the moved parameters carry on. Anything else starts afresh."""
        self._refused = entry.name
        old, new = self.engine.preset, read_preset(entry.text, entry.path.name)
        if old.name in SIX_MODES and new.name in SIX_MODES:
            moved = self._moved(new)
            self.engine.apply(commands.LoadPreset(new.text, entry.path.name, keep_fields=True, params=moved))
        else:
            moved = {}
            shape = new.shape if self.engine.shape == old.shape else None  # a size that was chosen stays
            self.engine.apply(commands.LoadPreset(new.text, entry.path.name, shape=shape))
        self._carried, self._refused = moved, None

    def _moved(self, new: Preset) -> dict[str, float]:
        """Only those that fit the new mode's sliders: a turn that suits one mode would tear another apart."""
        old = self.engine.preset.params
        return {
            name: value
            for name, value in self.engine.params.items()
            if value != old[name].value or value == self._carried.get(name)
            if name in new.params and new.params[name].min <= value <= new.params[name].max
        }
