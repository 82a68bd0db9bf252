"""Save and Save as: writing the running look as a preset, and knowing whether it has changed since."""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from PIL import Image

from playground.core.ir.inputs import Input
from playground.core.language.preset import Preset
from playground.core.reading import read_preset
from playground.engine import overrides
from playground.engine.engine import Engine
from playground.engine.settings import Settings
from playground.engine.stacking import STACK_SUFFIX
from playground.errors import InputError, PlaygroundError
from playground.export import sharing
from playground.formats import inputs, presets, stacks
from playground.live.cameras import LiveFrame
from playground.media.frames import Frame
from playground.media.movies import MovieFrame, PictureKind
from playground.workspace import thumbnails
from playground.workspace.editing import Editing
from playground.workspace.feeding import Originals
from playground.workspace.look_steps import LookRecorder
from playground.workspace.part import ModelPart, Services
from playground.workspace.switcher import PresetSwitcher


class SaveQuestion(NamedTuple):
    """What the user must say before a save goes on: a name, or whether a file may be replaced."""

    title: str  # the name to offer
    obstacle: str = ""  # why the file was not written
    replace: Callable[[], object] | None = None  # writes it all the same


@dataclass(frozen=True)
class _PresetFile:
    """The file that the running look came from."""

    path: Path
    text: str  # as it was last read or written
    title: str


class _Saved(NamedTuple):
    path: Path
    preset: Preset
    note: str  # on what the file holds of the user's pictures


class _Obstacle(PlaygroundError):
    """Saving would replace something that the user may not know of."""


class PresetSaver(ModelPart):
    """Saves the look as a preset. A text that it replaces goes to the bin, unless this window wrote it."""

    def __init__(
        self, services: Services, switcher: PresetSwitcher, editing: Editing, looks: LookRecorder
    ) -> None:
        super().__init__(services)
        self._switcher, self._editing, self._looks = switcher, editing, looks
        self.ask: Callable[[SaveQuestion], object] = bool  # shows a question
        self._source: _PresetFile | None = None
        self._searching = False  # for the source of a look that has just come on
        self._trying: tuple[str, str, Callable[[], object]] | None = None  # a file, a text, and its save
        self._written: set[str] = set()
        self.deleted: set[Path] = set()  # the presets that this window has moved to the bin
        self._stacked_on: dict[tuple[str, str], _PresetFile] = {}  # by a stack's file and text, for undo
        self._former_title = ""  # before Save as. Undoing an edit may bring it back into the text
        self._arrive()

    def _arrive(self) -> None:
        self._baseline = self.snapshot.settings
        self._searching = True
        self.jobs.watcher.after(partial(setattr, self, "_searching", False))

    def tick(self, seconds: float = 0) -> None:
        now, before, editing = self.snapshot.settings, self._baseline, self._editing
        editing.follow()
        if now.file != before.file:
            self._arrive()
            source, is_restacked = self._source, now.file == Path(before.file).stem + STACK_SUFFIX
            if not (source and (is_restacked or source.path.name == now.file)):
                self._source = self._stacked_on.get((now.file, now.preset.text))
        if self._source and self._source.path.name != now.file:
            self._stacked_on[now.file, now.preset.text] = self._source
        if path := editing.path:
            known = self._source and (self._source.path, self._source.text) == (path, editing.original)
            if not known or now.preset.text == editing.original:
                self._source = _PresetFile(path, editing.original, now.preset.title)
        if self._trying and self._trying[:2] != (now.file, editing.text):  # so its verdict will never come
            (file, _, again), self._trying = self._trying, None
            if file != now.file:
                raise InputError(f"{file} was not saved, as another look came on")
            again()

    @property
    def unsaved(self) -> bool:
        """Whether the look has anything that Save would keep, and that its file lacks."""
        now, then, preset = self.snapshot.settings, self._baseline, self.snapshot.settings.preset
        if self._editing.text != self._source.text if self._source else not self._searching:
            return True
        return bool(
            (self._source and self._source.path in self.deleted)
            or overrides.params_for(preset, now)
            or overrides.finish_for(preset, now)
            or now.bindings != preset.bindings
            or any(colors != preset.views[name].colors for name, colors in now.colors.items())
            or now.main_view != next(iter(preset.views))
            or _carried(now) != _carried(then)
        )

    @property
    def target(self) -> Path | None:
        """The file that Save writes. With none, it asks for a name."""
        if not (source := self._source) or presets.is_built_in(source.path):
            return None
        # A loop in a file from elsewhere stays a loop, whatever is put on top of it.
        is_buried = source.path.name != self.settings.file and not stacks.is_stack(source.text)
        return None if is_buried and not presets.is_users(source.path) else source.path

    def save(self) -> None:
        self._when_settled(self._save_or_ask)

    def _when_settled(self, then: Callable[[], object]) -> None:
        """Wait for any look that is on its way, and for its file to be found."""

        def arrived(_: object) -> None:
            self.tick()
            self.jobs.watcher.after(found)

        def found() -> None:
            self.tick()
            then()

        self.client.call(bool, arrived, blocking=True)

    def _save_or_ask(self) -> None:
        if self.target and (source := self._source):
            self._save(partial(self._write_over, source), self._offered_title())
        else:
            self.ask_name()

    def ask_name(self) -> None:
        self.ask(SaveQuestion(self._offered_title()))

    def save_as(self, title: str) -> None:
        """Add the look to the user's presets, and carry on from that file."""
        if not (title := " ".join(title.split())):
            raise InputError("a preset needs a name")
        self._when_settled(partial(self._save, partial(self._write_new, title), title))

    def _offered_title(self) -> str:
        title, source = self.preset.title, self._source
        if source and presets.is_built_in(source.path):
            return f"My {title}"
        return f"{source.title} copy" if source and self.target else title

    def _save(self, write: Callable[[Settings, bool], _Saved], title: str, *, insist: bool = False) -> None:
        def applied() -> None:
            self._trying = None
            if problem := self._editing.problem:
                raise InputError(f"Not saved, as the text has a mistake. {problem}")
            self.jobs.loader.run(partial(write, self.settings, insist), carry_on, failed)

        def failed(error: PlaygroundError) -> None:
            if not isinstance(error, _Obstacle):
                raise error
            self.ask(SaveQuestion(title, str(error), partial(self._save, write, title, insist=True)))

        def carry_on(saved: _Saved) -> None:
            self._written.add(saved.preset.text)
            self.deleted.discard(saved.path)
            if (self.settings.file, self.preset.text) == (file, self._editing.running):
                self._carry_on(saved, typed)
            self.notices.saved(saved.path, saved.note)

        self._editing.follow()
        file, typed = self.settings.file, self._editing.text
        self._trying = file, typed, partial(self._save, write, title, insist=insist)
        self._editing.apply(applied)

    def _carry_on(self, saved: _Saved, typed: str) -> None:
        """Make the saved file the running preset. The picture goes on as it is."""
        path, preset, _ = saved

        def running() -> None:
            self._source = _PresetFile(path, preset.text, preset.title)
            self._switcher.replaced.clear()
            self._arrive()
            self.client.read(_likeness, keep_thumbnail)

        def keep_thumbnail(picture: np.ndarray | None) -> None:
            if picture is not None:
                self.jobs.writer.run(lambda: thumbnails.store(preset.text, Image.fromarray(picture)))

        if preset.title != self.preset.title:
            self._former_title = self.preset.title
        if not presets.is_users(path):
            self._switcher.source = path
        self._go_on_in(path, preset, typed, running)

    def _go_on_in(self, path: Path, preset: Preset, typed: str | None, then: Callable[[], object]) -> None:
        self._looks.renamed(self.settings.file, path.name)
        with self.services.undo.ignoring():
            self._editing.carry_on_from(preset, path.name, typed, then)

    def follow_rename(self, old: Path, new: presets.Entry, text: str) -> None:
        """Move the running look to a renamed file, which holds `text`, if it came from the old one."""
        self._stacked_on = {key: each for key, each in self._stacked_on.items() if each.path != old}

        def read(now: Settings) -> Preset:
            running = text if now.preset.text == source.text else presets.retitled(now.preset.text, new.title)
            return read_preset(running, new.path.name, now.inputs)

        def go_on(preset: Preset) -> None:
            if self._source == source:
                self._go_on_in(new.path, preset, None, running)

        def running() -> None:
            self._source = _PresetFile(new.path, text, new.title)
            self._baseline = replace(self._baseline, file=new.path.name)

        if self._source and self._source.path == old:
            source = self._source
            self.jobs.loader.run(partial(read, self.settings), go_on)

    def _write_new(self, title: str, settings: Settings, insist: bool) -> _Saved:
        taken, originals = presets.users_namesake(title), self._switcher.originals
        if taken and not insist:
            raise _Obstacle(f"You have a preset named {taken.title} already")
        folder = taken.path.parent if taken else presets.user_folder()
        text = overrides.as_preset(settings, title, _input_files(settings, folder, originals))
        if taken:
            presets.overwrite(taken.path, text, keep_old=True)
        return _saved(taken.path if taken else presets.save(title, text).path, text, settings)

    def _write_over(self, source: _PresetFile, settings: Settings, insist: bool) -> _Saved:
        path, on_disk = source.path, None
        with suppress(InputError):
            on_disk = presets.read(path)
        if path.exists() and on_disk != source.text and not insist:
            raise _Obstacle(f"{path.name} has been changed outside this window")
        keeps_title = settings.file == path.name and settings.preset.title != self._former_title
        files = _input_files(settings, path.parent, self._switcher.originals)
        text = overrides.as_preset(settings, None if keeps_title else source.title, files)
        own = stacks.without_named(text, path) if on_disk else text
        saved = _saved(path, presets.packed(own, path.name, path), settings)
        if saved.preset.text != on_disk:
            presets.overwrite(path, own, keep_old=on_disk not in self._written)
        return saved


def _likeness(engine: Engine) -> np.ndarray | None:
    """The picture to know a saved look by, unless it is covered or a camera feeds it."""
    is_live = any(isinstance(each, LiveFrame) for each in engine.settings.inputs.values())
    return None if is_live or engine.is_faded_or_black(engine.view()) else engine.picture()


def _carried(settings: Settings) -> object:
    """The settings that may differ from a preset's own as it opens, and so count as changed only later."""
    given = {
        name: id(each.movie if isinstance(each, MovieFrame) else each)
        for name, each in settings.inputs.items()
        if not isinstance(each, LiveFrame)
    }
    return settings.shape, settings.seed, settings.speed, given


def _input_files(settings: Settings, folder: Path, originals: Originals) -> dict[str, str]:
    """The file of each input, for a preset in this folder. Those that are not there yet are copied in."""
    files = {}
    for name, values in settings.inputs.items():
        declared = settings.preset.inputs[name]
        if declared.file and _is_in_file(values, declared, folder, settings):
            files[name] = declared.file
        elif not isinstance(values, LiveFrame):  # a preset cannot name a camera
            files[name] = presets.save_input(declared, originals.of(values), folder)
    return files


def _is_in_file(values: Any, declared: Input, folder: Path, settings: Settings) -> bool:
    """Whether the file that an input names holds these values. A camera only stands in for it."""
    with suppress(InputError):
        path = inputs.within(folder, declared.file or "")
        if isinstance(values, MovieFrame):
            return values.movie.path is not None and values.movie.path.resolve() == path
        if isinstance(values, LiveFrame):
            return path.is_file()
        stored = inputs.read(declared, path, own=True, tell=bool)
        if not isinstance(stored, Frame):
            fitted = Originals().fit(stored, settings.shape) if declared.kind == "picture" else stored
            return np.array_equal(np.asarray(fitted, getattr(values, "dtype", None)), values)
    return False


def _saved(path: Path, text: str, settings: Settings) -> _Saved:
    preset = read_preset(text, path.name, settings.inputs)
    kinds: list[PictureKind] = [
        "live" if isinstance(values, LiveFrame) else "video" if isinstance(values, MovieFrame) else "photo"
        for name, values in settings.inputs.items()
        if preset.inputs[name].kind in ("picture", "sprite")
        if isinstance(values, LiveFrame) or preset.inputs[name].file != settings.preset.inputs[name].file
    ]
    notes = [sharing.note(kinds, sharing.IN_PRESET)]
    if settings.strokes or settings.pictures:
        notes.append("A preset holds no painted mask or starting picture; a saved frame does.")
    if preset.fit and (learnt := [name for name in preset.fit.learn if name in preset.fields]):
        notes.append(f"A preset holds no learnt field ({', '.join(learnt)}); a saved frame does.")
    return _Saved(path, preset, " ".join(notes).strip())
