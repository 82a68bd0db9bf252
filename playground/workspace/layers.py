"""Adding, selecting and changing the layers of the running look, which carries on meanwhile."""

from collections.abc import Callable, Mapping
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

from playground.core.ir.inputs import Input
from playground.core.ir.params import Setting
from playground.core.language.source import PresetError
from playground.engine import commands
from playground.engine.engine import Engine
from playground.engine.settings import Settings
from playground.engine.stacking import STACK_SUFFIX, StackDraft
from playground.errors import InputError, PlaygroundError
from playground.formats import inputs, sources
from playground.formats.archive import stored_name
from playground.media import images, movies
from playground.media.frames import Frame
from playground.workspace.layer_pictures import LayerPictures, LayerPicturesStatus
from playground.workspace.part import ModelPart, Services
from playground.workspace.selection import LookLayer, layers_of
from playground.workspace.switcher import Callback, PresetSwitcher

FONT_SUFFIXES = (".ttf", ".otf", ".ttc")
PICTURE_SUFFIXES = (*images.SUFFIXES, *movies.SUFFIXES)
LAYER_SUFFIXES = (*PICTURE_SUFFIXES, ".toml")

Change = Callable[[StackDraft], str | None]  # gives the layer to select, if that is another


class Layers(ModelPart):
    """Each change is read in the background, and becomes one command. A refused one changes nothing.

    `sent` is called once the client foresees the new look.
    """

    def __init__(self, services: Services, switcher: PresetSwitcher) -> None:
        super().__init__(services)
        self._switcher = switcher
        self._spare: tuple[str, Mapping[str, Any]] = (
            "",
            {},
        )  # a file, and its layers' pictures, even if now fed
        self._drawing = False

    @property
    def all(self) -> Mapping[str, LookLayer]:
        return layers_of(self.preset)

    @property
    def are_several(self) -> bool:
        return len(self.all) > 1

    def neighbour(self, by: int) -> str | None:
        """The layer so many places above the selected one, if there is one."""
        names = list(self.all)
        return dict(enumerate(names)).get(names.index(self.layer.name) + by)

    def select(self, name: str) -> None:
        self._selection.name = name

    def add_file(self, path: Path, refused: Callback = bool, sent: Callback = bool) -> None:
        """Put a preset, a picture or a video on top."""
        shape, originals = self.settings.shape, self._switcher.originals

        def add(draft: StackDraft) -> str:
            if sources.kind_of(path) in ("picture", "video"):
                return draft.add_picture(stored_name(path.name), _read(path, "sprite"))
            look = Settings.of(originals.fit_state(replace(sources.open_source(path), shape=shape)))
            name = draft.add_look(look)
            if not look.preset.picture_input:  # nothing feeds it, so it would hide all that lies below
                draft.set(name, "blend", "screen")
            return name

        self._change(add, f"{path.name} cannot be added", f"Added {path.stem}", sent=sent, refused=refused)

    def add_text(self, words: str, sent: Callback = bool, refused: Callback = bool) -> None:
        add = partial(StackDraft.add_text, words=words)
        self._change(add, "The text cannot be added", "Added the text", sent=sent, refused=refused)

    def set_words(self, words: str, sent: Callback = bool, refused: Callback = bool) -> None:
        name = self.layer.name
        self._change(
            lambda draft: draft.set(name, "text", words), "The words stay as they were", of=name,
            sent=sent, refused=refused,
        )  # fmt: skip

    def set_file(self, path: Path, refused: Callback = bool) -> None:
        """Give the selected text another font, or the selected picture another file."""
        name, is_text = self.layer.name, self.layer.kind == "text"

        def change(draft: StackDraft) -> None:
            values = _read(path, "font" if is_text else "sprite")
            draft.set_file(name, "font" if is_text else "picture", stored_name(path.name), values)

        self._change(change, "That file cannot be used", of=name, refused=refused)

    def move(self, by: int) -> None:
        if self.neighbour(by):
            name = self.layer.name
            self.select(name)  # which may have been so only by being on top
            self._change(lambda draft: draft.move(name, by), f"{name} cannot be moved", of=name)

    def toggle_hidden(self, name: str) -> None:
        hide = partial(StackDraft.hide, layer=name, hidden=not self.all[name].hidden)
        self._change(hide, f"{name} stays as it was", of=name)

    def set_fed(self, fed: bool) -> None:
        """Say whether the selected layer's picture input takes all that lies below it."""
        name = self.layer.name
        self._change(
            lambda draft: draft.set(name, "feed", None if fed else False), f"{name} stays as it was", of=name
        )

    def finish(self, name: str) -> float:
        """The value of a control of the selected layer's finish."""
        return self.settings.params.get(
            self.layer.named(f"finish.{name}"), self.layer.preset.finish[name].value
        )

    def set_finish(self, values: Mapping[str, Setting]) -> None:
        """Set controls of the selected layer's finish. Those not yet in use change the look's text."""
        layer, params = self.layer, self.preset.params
        moved = {
            layer.named(f"finish.{name}"): each for name, each in values.items() if each != self.finish(name)
        }
        if in_use := {name: each for name, each in moved.items() if name in params}:
            self.client.adjust(commands.SetParams(in_use))
        if unused := {name.rpartition(".")[2]: each for name, each in moved.items() if name not in params}:
            change = partial(StackDraft.set_finish, layer=layer.name, values=unused)
            self._change(change, f"{layer.name} stays as it was", of=layer.name)

    def next_blend(self) -> None:
        blend = self.preset.params[self.layer.named("blend")]
        mode = blend.options[(int(self.settings.params[blend.name]) + 1) % len(blend.options)]
        self.client.send(commands.SetParams({blend.name: mode}))
        self.notices.toast(f"{self.layer.name}: {mode}")

    def remove(self) -> None:
        name, nearest = self.layer.name, self.neighbour(-1) or self.neighbour(1)

        def remove(draft: StackDraft) -> str | None:
            draft.remove(name)
            return nearest

        self._change(remove, f"{name} cannot be removed", f"Removed {name}", of=name)

    def _change(
        self, change: Change, refusal: str, done: str = "", *, of: str = "",
        sent: Callback = bool, refused: Callback = bool,
    ) -> None:  # fmt: skip
        """Make a change, which may be `of` one layer. `refusal` or `done` begins the message about it."""
        before, names = self.settings, self.all
        if of and of not in names:  # it has gone since the click
            return
        spare = self._spare[1] if self._spare[0] == before.file else {}
        spare = {name: each for name, each in spare.items() if name.partition(".")[0] in names}
        stack = before.file if self.layer.entry else None

        def prepare() -> tuple[commands.Restack, str | None]:
            selected = change(draft := StackDraft(before))
            return draft.command(spare), selected

        def failed(error: PlaygroundError) -> None:
            refused()
            if isinstance(error, PresetError) and (error.file.endswith(STACK_SUFFIX) or error.file == stack):
                raise InputError(f"{refusal}: {error.reason}")  # its line is in a text that nobody has seen
            raise InputError(f"{refusal}: {error}")

        def send(prepared: tuple[commands.Restack, str | None]) -> None:
            command, selected = prepared
            if _basis(self.settings) != _basis(before):
                self._change(change, refusal, done, of=of, sent=sent, refused=refused)
                return
            message = f"{done}. {self.key('undo')} undoes that"
            self._switcher.restack(command, partial(self.notices.toast, message) if done else None, failed)
            self._spare = command.state.preset_file, spare | command.renamed(before.inputs)
            self.select(selected or self._selection.name)
            sent()

        self.jobs.loader.run(prepare, send, failed)

    def pictures(self, wanted: bool) -> LayerPicturesStatus | None:
        """The layers' thumbnails. They are drawn only while they are `wanted`, so ask in each frame."""

        def draw(engine: Engine) -> None:
            if wanted:
                engine.attach(LayerPictures(engine))
            elif drawing := engine.observer(LayerPictures):
                engine.detach(drawing)

        if wanted != self._drawing:
            self._drawing = wanted
            self.client.call(draw)
        return self.snapshot.status(LayerPicturesStatus)


def _basis(settings: Settings) -> object:
    """All of the settings that a change of layers is made from, and cannot catch up with later."""
    stills = [
        id(each)
        for each in (*settings.inputs.values(), *settings.pictures.values())
        if not isinstance(each, Frame)
    ]
    kept = ("preset", "shape", "seed", "speed", "strokes", "main_view", "colors", "finish", "bindings")
    return stills, [getattr(settings, name) for name in kept]


def _read(path: Path, kind: Any) -> Any:
    return inputs.read(Input(path.stem, kind), path, own=True)
