"""Changes the preset: reads the new one in the background, and asks `PresetMemory` what goes with it."""

from collections.abc import Callable
from functools import partial
from pathlib import Path, PurePath

from playground.engine import commands
from playground.engine.client import EngineClient, Failed
from playground.engine.engine import Engine
from playground.engine.settings import Settings
from playground.errors import PlaygroundError
from playground.files import presets
from playground.files.state import State
from playground.language.preset import Preset
from playground.language.reader import read_preset
from playground.ui.preset_memory import SIX_MODES, PresetMemory
from playground.ui.workers import JobQueue

Callback = Callable[[], object]


class PresetSwitcher:
    """Call `tick` in each frame, since an opened file leaves a preset too."""

    def __init__(self, client: EngineClient, loader: JobQueue, source: Path | None) -> None:
        self._client, self._loader, self._memory = client, loader, PresetMemory(client.settings)
        self.source = source  # the file that was opened last
        self.painted = False  # whether the fields hold something that starting again would not give
        self.copying = 0  # how many sets of such fields the engine has been asked for
        self._refused: str | None = None  # Up and Down go on from a preset that would not load
        self._unlisted: Settings | None = None  # the last from outside the library, which follows its end

    def tick(self) -> None:
        self._memory.note(self._client.settings)

    def move(self, by: int) -> None:
        self._loader.run(presets.listing, partial(self._move, by))

    def _move(self, by: int, entries: list[presets.Entry]) -> None:
        settings, ways = self._client.settings, {each.name: partial(self.open, each) for each in entries}
        if settings.preset.name not in ways:
            self._unlisted = settings
            self.painted |= not self._is_source(settings)  # a pattern's or a saved frame's
        if self._unlisted:
            ways[self._unlisted.preset.name] = partial(self._reopen, self._unlisted)
        names = list(ways)
        current = self._refused if self._refused in ways else settings.preset.name
        ways[names[(names.index(current) + by) % len(names)]]()

    def _is_source(self, settings: Settings) -> bool:
        return self.source is not None and self.source.name == settings.file

    def _reopen(self, settings: Settings) -> None:
        if self.source and self._is_source(settings):
            self.load(partial(presets.read, self.source), settings.file)
        else:
            self.load(lambda: settings.preset.text, settings.file)

    def open_named(self, name: str) -> None:
        self._loader.run(partial(presets.find, name), self.open)

    def open(self, entry: presets.Entry, *, sent: Callback = bool, then: Callback | None = None) -> None:
        self.load(lambda: entry.text, entry.path.name, sent=sent, then=then)

    def load(
        self,
        text: Callable[[], str],
        file: str,
        *,
        sent: Callback = bool,
        then: Callback | None = None,
        failed: Failed = None,
    ) -> None:
        """`sent` is called once the client foresees the new preset, and `then` once that is running."""

        def refused(error: PlaygroundError) -> None:
            self._refused = PurePath(file).stem
            if not failed:
                raise error
            failed(error)

        def would_not_start(new: Preset, error: PlaygroundError) -> None:
            self._memory.forget_params(new.name)  # or one of these could shut it for good
            self._memory.forget_fields(new)
            refused(error)

        def send(new: Preset) -> None:
            self._refused, old = None, self._client.settings
            self._leave(old.preset, new)
            first, *others = self._memory.switch(old, new, file)
            self._client.send(first, then, partial(would_not_start, new))
            for command in others:
                self._client.send(command)
            self.tick()
            sent()

        self._loader.run(lambda: read_preset(text(), file), send, refused)

    def _leave(self, old: Preset, new: Preset) -> None:
        if old.name in SIX_MODES and new.name in SIX_MODES:
            return
        self._memory.forget_fields(old)
        if self.painted:
            self.copying += 1
            self._client.read(Engine.state, partial(self._keep_fields, old), self._no_fields)
        self.painted = self._memory.has_fields(new)

    def _keep_fields(self, preset: Preset, state: State) -> None:
        self.copying -= 1
        self._memory.keep_fields(preset, state)

    def _no_fields(self, error: PlaygroundError) -> None:
        self.copying -= 1
        raise error

    def restore_defaults(self) -> None:
        """The running preset as its text has it, at the present size."""
        now, self.painted = self._client.settings, False
        state = State(now.preset.text, now.file, now.shape, speed=now.preset.speed)
        self._client.send(commands.Restore(state))
