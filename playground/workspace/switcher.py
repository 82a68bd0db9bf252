"""Changes the preset or its size: reads in the background, and asks `PresetMemory` what goes with it."""

from collections.abc import Callable, Collection, Iterable
from dataclasses import replace
from functools import cache, partial
from pathlib import Path, PurePath
from typing import Any

import numpy as np

from playground.core.ir.types import Shape
from playground.core.language.outline import read_outline
from playground.core.language.preset import Preset
from playground.core.reading import read_preset
from playground.engine import commands
from playground.engine.engine import Engine, evolved_fields
from playground.engine.settings import Settings
from playground.engine.stacking import STACK_SUFFIX
from playground.errors import PlaygroundError
from playground.formats import inputs, periodic, presets, tunings
from playground.formats.state import State
from playground.live.pictures import is_running_user_video, is_user_video
from playground.workspace.feeding import Originals, pictures_of
from playground.workspace.jobs import Failed
from playground.workspace.part import ModelPart, Services
from playground.workspace.preset_memory import SIX_MODES, PresetMemory, merged

Callback = Callable[[], object]


class PresetSwitcher(ModelPart):
    def __init__(self, services: Services, engine: Engine) -> None:
        super().__init__(services)
        self._memory = PresetMemory(self.settings)
        # For each preset whose tuning this run has written or read: what an earlier run left that it lacks.
        self._earlier: dict[str, Callable[[], tunings.PresetTuning | None]] = {}
        self._offered: str | None = None  # the preset whose earlier tuning the next resuming adds
        self.source = engine.source  # the file that was opened last
        self.originals = Originals(engine.originals)
        for use, picture in pictures_of(self.settings).items():
            self.originals.set_file(picture, engine.files.get(use, Path()).name)
        self.painted = False  # whether the fields hold something that starting again would not give
        self._refused: str | None = None  # Up and Down go on from a preset that would not load
        self._unlisted: Settings | None = None  # the last from outside the library, which follows its end
        self._moving: object = None  # what the last preset with a picture input had in it
        self.rebind = self._memory.rebind
        self.replaced.update(engine.replaced)
        self.tick()

    @property
    def replaced(self) -> set[str]:
        """The inputs that the user has given or taken away, and whose files are therefore not read."""
        return self._memory.replaced(self.preset.name)

    def tick(self, seconds: float = 0) -> None:
        """Note the settings in every frame, since an opened file leaves a preset too."""
        self._memory.note(settings := self.settings)
        if settings.file.endswith(STACK_SUFFIX):  # it is in no file, so keep a way back to it
            self._unlisted = settings
        if name := settings.preset.picture_input:
            self._moving = settings.inputs.get(name)
        if len(self._memory.unsaved) > 1 and not self.client.is_blocked:
            self._save_tunings(self._memory.unsaved - {settings.preset.name})

    def close(self) -> None:
        self._save_tunings(set(self._memory.unsaved))

    def _save_tunings(self, names: set[str]) -> None:
        """Write what the user has made in these presets, over what earlier runs made there."""

        def write(name: str, tuning: tunings.PresetTuning | None, earlier: Callable[[], Any]) -> None:
            tunings.write(name, merged(earlier(), tuning))

        self._memory.unsaved -= names
        for name in names:
            if (tuning := self._memory.tuning(name)) or name in self._earlier:
                earlier = self._earlier.setdefault(name, cache(partial(tunings.find, name)))
                self.jobs.writer.run(partial(write, name, tuning, earlier))

    def load_tunings(self) -> None:
        """Bring back what earlier runs made in every preset. A damaged file costs only its own preset."""

        def read(path: Path) -> tunings.PresetTuning:
            Settings.of((tuning := tunings.read(path)).state)  # reads its preset, which is then cached
            return tuning

        for path in tunings.stored():
            self.jobs.loader.run(partial(read, path), self._adopt)

    def _adopt(self, stored: tunings.PresetTuning) -> None:
        """Add a stored tuning to this run's. A loop that was just resumed changes only if asked twice."""
        self.tick()
        own = self._memory.tuning(name := stored.state.preset.name)
        both = merged(stored, own) or stored

        if name == self.preset.name and both.changes - (own.changes if own else set()):
            if self._offered != name:
                self._offered, self._earlier[name] = name, lambda: stored
                offer = f"{self.key('resume')} again adds your earlier tuning of {name}"
                self.client.call(bool, lambda _: self.notices.offer(offer, log=True))  # once it has resumed
                return
            self.client.read(Engine.state, partial(self._retune, both.state), blocking=True)
        self._memory.adopt(both, Settings.of(both.state))
        self._memory.unsaved.update([name] if own else [])
        self._earlier[name] = lambda: None

    def _retune(self, tuned: State, now: State) -> None:
        """Go to a tuning of the running preset, and keep the fields and any video."""
        state = replace(tuned, shape=now.shape, step=now.step, inputs={**now.inputs, **tuned.inputs})
        same = self.settings.shared_with(state.preset)
        self._restore(lambda: replace(state, fields={name: now.fields[name] for name in same}))

    def move(self, by: int) -> None:
        self.jobs.loader.run(presets.listing, partial(self._move, by))

    def _move(self, by: int, entries: list[presets.Entry]) -> None:
        settings, ways = self.settings, {each.name: partial(self.open, each) for each in entries}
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
            self.load(partial(presets.read, self.source), settings.file, self.source)
        else:
            self.load(lambda: settings.preset.text, settings.file, None)

    def open_named(self, name: str) -> None:
        self.jobs.loader.run(partial(presets.find, name), self.open)

    def open(self, entry: presets.Entry, *, sent: Callback = bool, then: Callback | None = None) -> None:
        self.load(lambda: entry.text, entry.path.name, entry.path, sent=sent, then=then)

    def start_new(self, entry: presets.Entry, *, sent: Callback = bool) -> None:
        """Open a preset as its text has it, whatever was done in it before."""
        self.tick()

        def send(state: State) -> None:
            self._leave(self.preset, state.preset)
            self.painted = False
            self.client.send(commands.Restore(replace(state, speed=state.preset.speed)))
            sent()

        shape = self._memory.chosen_shape(entry.text, entry.path.name)
        self.jobs.loader.run(lambda: _checked(State(entry.text, entry.path.name, shape)), send)

    def load(
        self,
        text: Callable[[], str],
        file: str,
        path: Path | None,
        *,
        sent: Callback = bool,
        then: Callback | None = None,
        failed: Failed = None,
    ) -> None:
        """Go to the preset with this text. The files that it names are read from beside `path`, if any.

        `sent` is called once the client foresees the new preset, and `then` once that is running.
        """
        self.tick()
        name = PurePath(file).stem
        left, replaced, moving = self._memory.left(name), frozenset(self._memory.replaced(name)), self._moving

        def refused(error: PlaygroundError) -> None:
            self._refused = name
            if not failed:
                raise error
            failed(error)

        def would_not_start(new: Preset, error: PlaygroundError) -> None:
            self._memory.forget_params(new.name)  # or one of these could shut it for good
            self._memory.forget_fields(new)
            self._memory.replaced(new.name).clear()
            refused(error)

        def recall(new: State) -> None:
            first, *others = self._memory.switch(self.settings, new)
            if isinstance(first, commands.Restore) and (first.state.inputs or first.state.pictures):
                self.jobs.loader.run(
                    partial(self.originals.fit_state, first.state),
                    lambda state: send(new.preset, commands.Restore(state), *others),
                    refused,
                )
            else:
                send(new.preset, first, *others)

        def send(new: Preset, first: commands.Command, *others: commands.Command) -> None:
            self._refused = None
            self._leave(self.preset, new)
            self.client.send(first, then, partial(would_not_start, new))
            for command in others:
                self.client.send(command)
            self.tick()
            sent()

        self.jobs.loader.run(
            lambda: _with_moving_picture(_read(text(), file, path, left, replaced), moving), recall, refused
        )

    def leave_for(self, new: Preset) -> None:
        """Keep what was painted, before going to a whole state of another preset."""
        self.tick()
        self._leave(self.preset, new)

    def restack(self, command: commands.Restack, then: Callback | None, failed: Failed) -> None:
        """Go to a look with other layers. What the user has given to those that stay is still theirs."""
        self.tick()
        replaced = command.renamed(dict.fromkeys(self.replaced))
        self.client.send(command, then, failed)
        self.replaced.clear()
        self.replaced.update(replaced)

    def as_left(self, entries: Iterable[presets.Entry]) -> Callable[[], list[State]]:
        """A job for the loader, which gives the state that opening each of these presets would."""
        self.tick()
        now, memory, moving = self.settings, self._memory.copy(), self._moving

        def state_of(entry: presets.Entry) -> State:
            left, file = memory.left(entry.name), entry.path.name
            if left is None:  # so there is no need to check its text yet
                own = inputs.load(entry.text, entry.path)
                return State(entry.text, file, memory.chosen_shape(entry.text, file), now.seed, inputs=own)
            opened = _read(entry.text, file, entry.path, left, memory.replaced(entry.name))
            return self.originals.fit_state(memory.recalled(now, opened))

        return lambda: [_with_moving_picture(state_of(entry), moving) for entry in entries]

    def _leave(self, old: Preset, new: Preset) -> None:
        if old.name in SIX_MODES and new.name in SIX_MODES:
            return
        self._memory.forget_fields(old)
        if self.painted:
            self.client.read(Engine.state, partial(self._memory.keep_fields, old), blocking=True)
        self.painted = self._memory.has_fields(new)

    def resize(self, shape: Shape) -> None:
        """Go to another size. Fields that have developed are resampled, and the rest are drawn anew."""

        def resized(state: State, backend: str) -> State:
            fields = periodic.resample_all(evolved_fields(state, backend), shape)
            return replace(state, shape=shape, fields=fields)

        def resample(state: State) -> None:
            self._restore(partial(resized, state, self.snapshot.backend))

        if shape != self.settings.shape:
            self.client.read(Engine.state, resample, blocking=True)

    def reset(self, seed: int | None = None) -> None:
        self.painted = False
        self.client.send(commands.Reset(seed))

    def restore_defaults(self) -> None:
        """Put the running preset back as its text has it, at the present size."""
        now, source, self.painted = self.settings, self.source, False
        self.replaced.clear()
        state = State(now.preset.text, now.file, now.shape, speed=now.preset.speed)
        if any(each.file for each in now.preset.inputs.values()):
            self._restore(lambda: replace(state, inputs=_own_inputs(now, source)))
        else:
            self.client.send(commands.Restore(state))

    def _restore(self, state: Callable[[], State]) -> None:
        self.jobs.loader.run(
            lambda: _checked(self.originals.fit_state(state())),
            lambda fitted: self.client.send(commands.Restore(fitted)),
        )


def _read(text: str, file: str, path: Path | None, left: Settings | None, replaced: Collection[str]) -> State:
    """A preset's state, with its inputs as they were `left`, but for those that its own files give."""
    declared = read_outline(text, file).inputs
    alike = left.alike_inputs(declared) if left else set()
    if left and is_user_video(left.inputs.get(name := left.preset.picture_input or "")):
        alike.discard(name)  # it has gone on with the user, who may have taken it away since
    own = inputs.load(text, path, skip=[name for name in alike if name in replaced]) if path else {}
    given = {name: values for name, values in left.inputs.items() if name in alike} if left else {}
    return _checked(State(text, file, inputs=given | own))


def _with_moving_picture(state: State, moving: object) -> State:
    """The state, with any running video or camera carried into its first picture input."""
    if not is_running_user_video(moving):
        return state
    declared = read_outline(state.preset_text, state.preset_file).inputs
    name = next((name for name, each in declared.items() if each.kind == "picture"), None)
    return _checked(replace(state, inputs={**state.inputs, name: moving})) if name else state


def _own_inputs(settings: Settings, source: Path | None) -> dict[str, np.ndarray]:
    """The inputs from a preset's own files, or the copies of them that came in a saved frame."""
    if path := presets.origin(settings.preset.text, settings.file, source):
        return inputs.load(settings.preset.text, path)
    return {name: values for name, values in settings.inputs.items() if settings.preset.inputs[name].file}


def _checked(state: State) -> State:
    read_preset(state.preset_text, state.preset_file, state.inputs)  # and so cached for the window's thread
    return state
