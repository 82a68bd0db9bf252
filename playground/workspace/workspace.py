"""The workspace: all that the user has open, over an engine on its own thread. It draws nothing."""

import sys
import time
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import ExitStack
from dataclasses import dataclass, field
from itertools import chain
from pathlib import Path
from typing import TypeVar

from playground.core.ir.types import Shape
from playground.engine.engine import Engine
from playground.live.osc import Address
from playground.workspace.analyser import AnalyserSource, GainEstimator
from playground.workspace.autosave import Resumer
from playground.workspace.browsing import FileThumbnails
from playground.workspace.client import EngineClient, EngineRemote
from playground.workspace.code.editor import CodeEditor
from playground.workspace.controllers import Controllers
from playground.workspace.demo import DemoPlayer
from playground.workspace.devices import Cameras, SoundDeck
from playground.workspace.editing import Editing
from playground.workspace.export import Exporter, Recorder
from playground.workspace.fitter import Fitter
from playground.workspace.jobs import JobQueue, JobQueues
from playground.workspace.layer_text import LayerText
from playground.workspace.layers import Layers
from playground.workspace.look_steps import LookRecorder
from playground.workspace.modes import Mode
from playground.workspace.opening import FileOpener
from playground.workspace.output import ShowOutput
from playground.workspace.part import Part, Services
from playground.workspace.readings import MeasureList, Readings
from playground.workspace.saving import PresetSaver
from playground.workspace.sheet import ContactSheet
from playground.workspace.show import Show
from playground.workspace.song import Song
from playground.workspace.song_keys import SongKeys
from playground.workspace.switcher import PresetSwitcher
from playground.workspace.undo import Mutator, Rewinder
from playground.workspace.unsaved import UnsavedWork
from playground.workspace.unused import UnusedParams
from playground.workspace.user_presets import UserPresets

AnyPart = TypeVar("AnyPart", bound=Part)
Callbacks = Iterable[Callable[[], object]]

_BETWEEN_POLLS = 0.004  # seconds, while it waits to finish


@dataclass(frozen=True)
class Rig:
    """What to open as the window does."""

    projector: str | None = None  # a screen, or blank for the last
    midi: str | None = None
    osc: Address | None = None
    measures: Mapping[str, str] = field(default_factory=dict)  # to plot: expressions, by name


class Workspace:
    """Owns the engine and its threads until `close`. A front uses `client` and the parts, never the engine.

    Call `start` once, and in each frame `run(replies())`, `tick` and `client.flush`. Files are saved into
    `folder`. `on_host` says whether the front takes its pictures in host memory.
    """

    def __init__(
        self,
        engine: Engine,
        folder: Path,
        output_shape: Shape | None = None,
        encoder: str | None = None,
        rig: Rig | None = None,
        *,
        on_host: bool = True,
    ) -> None:
        self.rig, self.jobs = rig or Rig(), JobQueues(*map(JobQueue, JobQueues._fields))
        self.services = services = Services(EngineClient(engine), self.jobs)
        self.client: EngineRemote = services.client
        self.modes, self.notices, self.actions = services.modes, services.notices, services.actions
        with ExitStack() as self._closing:
            for close in (
                self.notices.guard()(engine.close),
                self.client.close,
                *(each.close for each in self.jobs),
            ):
                self._closing.callback(close)
            self._closing.callback(self.finish)
            add = self.add
            self.switcher = switcher = add(PresetSwitcher(services, engine))
            self.looks = looks = add(LookRecorder(services, switcher))
            self.layers = add(Layers(services, switcher))
            self.show = add(Show(services, engine, switcher, folder))
            self.output = add(ShowOutput(services, self.show))
            self.demo = add(DemoPlayer(services, switcher))
            self.unused = add(UnusedParams(services))
            self.rewinder, self.mutator = add(Rewinder(services)), add(Mutator(services, looks, self.unused))
            self.controllers = add(Controllers(services, engine, self.show, self.rig.midi, self.rig.osc))
            self.sound = add(SoundDeck(services, engine))
            self.song = add(Song(services))
            self.song_keys = add(SongKeys(services, self.song, looks, switcher))
            self.cameras = add(Cameras(services, engine, switcher))
            self.opener = add(FileOpener(services, switcher, self.show, self.sound, folder))
            self.file_thumbnails = add(FileThumbnails(services))
            self.exporter = add(Exporter(services, folder, output_shape, encoder))
            self.recorder = add(Recorder(services, engine, self.exporter))
            self.resumer = add(Resumer(services, engine, switcher, self.show))
            self.editing = add(Editing(services, switcher))
            add(UnsavedWork(services, switcher, self.editing, looks))
            self.saver = add(PresetSaver(services, switcher, self.editing, looks))
            self.user_presets = add(UserPresets(services, self.saver))
            self.layer_text = add(LayerText(services, self.editing))
            self.code = add(CodeEditor(services, self.editing, self.layer_text))
            self.readings = Readings(services.client)
            self.measures = add(MeasureList(services, self.rig.measures))
            self.analyser_source = source = add(AnalyserSource(services))
            self.estimator = add(
                GainEstimator(services, lambda: Mode.ANALYSER in self.modes and source.field)
            )
            self.sheet = add(ContactSheet(services, self.recorder, looks, on_host=on_host))
            self.fitter = add(Fitter(services, looks))
            self._closing = self._closing.pop_all()

    def add(self, part: AnyPart) -> AnyPart:
        """Have a part started and ticked after those before it, and closed before them."""
        self.services.parts.append(part)
        self._closing.callback(self.notices.guard()(part.close))
        return part

    def start(self) -> None:
        self.run(part.start for part in self.services.parts)

    def replies(self) -> Iterator[Callable[[], object]]:
        """The callbacks for all that the engine and the job queues have finished."""
        return chain(self.client.poll(), *(each.poll() for each in self.jobs))

    def run(self, callbacks: Callbacks) -> None:
        """Call each, and show any exception as a message."""
        for callback in callbacks:
            with self.notices.guard():
                callback()

    def tick(self, seconds: float) -> None:
        for part in self.services.parts:
            with self.notices.guard():
                part.tick(seconds)

    def is_busy(self) -> bool:
        return self.client.is_waiting_for() or any(each.busy for each in self.jobs)

    def finish(self, queued: Callable[[], Callbacks] = tuple) -> None:
        """Pause, and wait for all that has been asked for, what that leads to, and any `queued` keys."""
        self.client.pause()
        while self.is_busy():
            self.client.flush()
            time.sleep(_BETWEEN_POLLS)
            self.run(chain(self.replies(), queued()))

    def close(self) -> None:
        """Finish, close the parts and finish what they ask for, and end the threads and the engine."""
        with self._closing:
            self.resumer.write_notes(is_open=sys.exception() is not None)  # on its way out, it is a crash
            self.finish()
