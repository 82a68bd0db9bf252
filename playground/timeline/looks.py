"""Changes of scene in takes: each look is stored once, and the loop that fades out is played again."""

import io
import itertools
import zipfile
from functools import partial
from weakref import WeakKeyDictionary, WeakValueDictionary

import msgspec

from playground.engine.commands import CrossFade
from playground.engine.engine import Engine
from playground.formats import archive
from playground.formats.state import State
from playground.formats.take_writer import TakeWriter
from playground.formats.takes import Take
from playground.media.movies import MovieFrame


class FadeCue(msgspec.Struct, frozen=True):
    media: str
    seconds: float


class LookWriter:
    """Turns a cross-fade that has just begun into a cue, and sees that the take gets its look."""

    def __init__(self, engine: Engine, writer: TakeWriter) -> None:
        self._engine, self._writer, self._numbers = engine, writer, itertools.count()
        self._stored: WeakKeyDictionary[State, str] = WeakKeyDictionary()

    def cue(self, command: CrossFade) -> FadeCue:
        asked = command.state
        media = self._stored.get(asked) or self._store(self._engine.state())
        # What a state leaves out depends on the moment, as a start that hears the sound does.
        if asked.speed and asked.fields.keys() == self._engine.preset.fields.keys():
            self._stored[asked] = media
        return FadeCue(media, command.seconds)

    def _store(self, look: State) -> str:
        for given in look.inputs.values():
            if isinstance(given, MovieFrame):  # first, so that no crash leaves the look without it
                self._writer.videos.place(given)
        self._writer.add_media(media := f"looks/{next(self._numbers)}.zip", partial(self._packed, look))
        return media

    def _packed(self, look: State) -> bytes:
        with io.BytesIO() as file:
            with zipfile.ZipFile(file, "w") as zipped:
                archive.write_state(zipped, look, packed=True, videos=self._writer.videos)
            return file.getvalue()


class Looks:
    """Turns those cues back into commands. A look stays in memory only while a command holds it."""

    def __init__(self, take: Take) -> None:
        self._take = take
        self._held: WeakValueDictionary[str, State] = WeakValueDictionary()

    def command(self, cue: FadeCue) -> CrossFade:
        if not (look := self._held.get(cue.media)):
            with self._take.open_media(cue.media) as file, zipfile.ZipFile(file) as zipped:
                look = self._held[cue.media] = archive.read_state(zipped, videos=self._take.videos)
        return CrossFade(look, cue.seconds)
