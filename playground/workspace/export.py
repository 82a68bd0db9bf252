"""Writing pictures, pages, videos, seamless loops and takes. Long work can be followed and cancelled."""

from collections.abc import Callable
from concurrent.futures import Future
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Literal

from playground.api import copying
from playground.api.loops import SeamlessLoop
from playground.core.ir.types import Shape
from playground.engine.engine import Engine
from playground.errors import PlaygroundError
from playground.export import page, saving, sharing
from playground.export.film import Film, VideoRecorder, VideoStatus, capture_frame
from playground.files import claim, reported
from playground.formats import take_writer, takes
from playground.media.encoders import Encoding
from playground.timeline.takes import Player, TakeRecorder, TakeStatus
from playground.workspace.export_settings import SETTINGS, ExportSettings, Kind
from playground.workspace.jobs import JobQueue
from playground.workspace.part import ModelPart, Services

Finish = Callable[[], tuple[Path, str]]  # gives the file, and any remark about it
_SLACK = 1e-6  # seconds, so that rounding adds no frame


class _CancelledError(PlaygroundError):
    pass


@dataclass(eq=False)
class ExportTask:
    """A file that is being made on another thread."""

    kind: Kind
    done: float | None = None  # the share, if that is known
    seconds: float = 0  # since it was asked for
    cancelled: bool = False
    is_saved: bool = False
    stage: str = ""  # what `done` is a share of, if not of the drawing of its frames

    def cancel(self) -> None:
        self.cancelled = True

    def report(self, done: float) -> None:
        """Note how far the work is, from its own thread. Once the task is cancelled, this ends the work."""
        if self.cancelled:
            raise _CancelledError(f"The {self.kind} was cancelled")
        self.done = done

    def begin(self, stage: str) -> None:
        self.stage, self.done = stage, None

    def report_shrinking(self, done: float) -> None:
        if not done:
            self.begin("Shrinking it again" if self.stage.startswith("Shrinking") else "Shrinking the GIF")
        self.report(done)


class Exporter(ModelPart):
    """Makes files from one moment, while the loop runs on. Each has a new name, so none is ever replaced."""

    def __init__(self, services: Services, folder: Path, shape: Shape | None, encoder: str | None) -> None:
        """Save into a folder. `shape` is that of pictures and video, if not the grid's."""
        super().__init__(services)
        self.folder, self._saver, self._films = folder, saving.Saver(folder), JobQueue("films")
        self.chosen = {kind: ExportSettings(kind, self.client, shape, encoder) for kind in SETTINGS}
        self.tasks: list[ExportTask] = []

    @property
    def unfinished_films(self) -> list[ExportTask]:
        """The videos and loops that closing would cancel."""
        return [task for task in self.tasks if task.kind in ("video", "loop") and not task.cancelled]

    def task_of(self, kind: Kind) -> ExportTask | None:
        return next((task for task in self.tasks if task.kind == kind), None)

    def save(self, kind: Literal["frame", "picture", "page"] = "frame") -> None:
        chosen = self.chosen[kind]
        suffix = page.SUFFIX if kind == "page" else ".png"
        self._save(kind, chosen.framing(), suffix, state=chosen.with_state)

    def save_fields(self) -> None:
        self._save("frame", saving.Framing(), ".npz", state=True)

    def _save(self, kind: Kind, framing: saving.Framing, suffix: str, *, state: bool) -> None:
        def wait(writing: Future[saving.Saved]) -> None:
            self.jobs.writer.run(writing.result, partial(self._made, task), failed)

        self.tasks.append(task := ExportTask(kind))
        failed = partial(self._failed, task)
        save = partial(self._saver.save, framing=framing, suffix=suffix, state=state, progress=task.report)
        self.client.read(save, wait, failed)

    def film(self, kind: Literal["video", "loop"]) -> None:
        """Film a copy of what is running, for the chosen length."""
        chosen = self.chosen[kind]
        suffix, write = chosen.video_suffix, _write_loop if kind == "loop" else _write_video
        request = chosen.framing(), chosen.seconds, chosen.encoding(live=False)

        def make(moment: copying.Snapshot, backend: str) -> saving.Saved:
            task.report(0)
            engine = moment.resume(backend)
            path = saving.dated_path(self.folder, engine, suffix, "loop" if kind == "loop" else "")
            unfinished = claim(path.with_stem(f"unfinished-{path.stem}"))
            try:
                film = write(engine, unfinished, *request, task)
                task.report(1)  # it may have been cancelled while it was being finished
                with reported(path):
                    path = unfinished.replace(claim(path))
            finally:
                unfinished.unlink(missing_ok=True)
            return saving.Saved(path, "\n".join(filter(None, (film.padding, film.remark))))

        def start(copy: tuple[copying.Snapshot, str]) -> None:
            self._films.run(partial(make, *copy), partial(self._made, task), failed)

        self.tasks.append(task := ExportTask(kind))
        failed = partial(self._failed, task)
        self.client.call(lambda engine: (copying.snapshot(engine), engine.backend), start, failed)

    def _made(self, task: ExportTask, saved: saving.Saved) -> None:
        self.tasks.remove(task)
        task.is_saved = True
        self.notices.saved(*saved)

    def _failed(self, task: ExportTask, error: PlaygroundError) -> None:
        self.tasks.remove(task)
        if not isinstance(error, _CancelledError):
            raise error
        self.notices.announce(str(error))

    def tick(self, seconds: float) -> None:
        for task in self.tasks:
            task.seconds += seconds
        self._films.deliver()

    def close(self) -> None:
        """Finish the stills, and give up the films, which might take many minutes."""
        for task in self.unfinished_films:
            task.cancel()
        self._saver.close()
        self._films.close()
        self._films.deliver()


def _write_video(
    engine: Engine, path: Path, framing: saving.Framing, seconds: float, encoding: Encoding,
    task: ExportTask,
) -> Film:  # fmt: skip
    recorder = VideoRecorder(engine, path, framing, encoding=encoding)
    film, complete = recorder.film, False
    film.on_shrinking = task.report_shrinking
    try:
        while film.seconds < seconds - _SLACK and not film.error:
            task.report(film.seconds / seconds)
            engine.advance(recorder.before_steps())
        task.begin("Finishing")
        complete = True
    finally:
        recorder.stop(complete=complete)()
    return film


def _write_loop(
    engine: Engine, path: Path, framing: saving.Framing, seconds: float, encoding: Encoding,
    task: ExportTask,
) -> Film:  # fmt: skip
    loop, complete = SeamlessLoop(engine, path, framing, seconds, encoding=encoding), False
    loop.film.on_shrinking = task.report_shrinking
    try:
        for done in loop.work():
            task.stage = "" if loop.film.frames else "Finding a loop"
            task.report(done / loop.total)
            if loop.film.error:
                break
        task.begin("Finishing")
        complete = True
    finally:
        loop.film.finish(complete)
    return loop.film


def _stop(kind: str, engine: Engine) -> Finish | None:
    recorder = engine.observer(VideoRecorder) if kind == "video" else engine.observer(TakeRecorder)
    if not recorder:
        return None
    finish = recorder.stop()
    if isinstance(recorder, VideoRecorder):
        return lambda: (finish(), recorder.film.remark)
    return lambda: (finish(), sharing.note(recorder.picture_kinds, sharing.IN_TAKE))


class Recorder(ModelPart):
    """Records video and takes. Both are finished however the window ends, or a take at the next start."""

    def __init__(self, services: Services, engine: Engine, exporter: Exporter) -> None:
        super().__init__(services)
        self._exporter = exporter
        self.running: dict[str, object] = {}  # by kind, the job that starts each, which may not have run yet
        player = engine.observer(Player)  # a journal that is playing must stay where it is
        self._playing = player.take.path if player else None

    def start(self) -> None:
        for pending in take_writer.pending_takes():
            self.jobs.writer.run(partial(pending.recover, self._playing), self._recovered)

    def _recovered(self, take: Path | None) -> None:
        if take:
            self.notices.offer(f"Recovered an unfinished take as {take}", log=True)

    def _film(self) -> None:
        folder, chosen = self._exporter.folder, self._exporter.chosen["video"]
        framing, suffix, encoding = chosen.framing(), chosen.video_suffix, chosen.encoding(live=True)

        def start(engine: Engine) -> str:
            path = claim(saving.dated_path(folder, engine, suffix))
            try:
                recorder = VideoRecorder(engine, path, framing, encoding=encoding)
            except PlaygroundError:  # the encoder does not take this size
                path.unlink()
                raise
            return f"Recording video to {path}\n{recorder.film.padding}".rstrip()

        self.client.read(lambda engine: bool(capture_frame(engine, framing, suffix)))  # compiles beforehand
        self._start("video", start)

    def _record(self) -> None:
        folder, message = self._exporter.folder, f"Recording a take. {self.key('record_take')} ends it"

        def start(engine: Engine) -> str:
            recorder = TakeRecorder(engine, saving.dated_path(folder, engine, takes.SUFFIX))
            return f"{message}\n{sharing.note(recorder.picture_kinds, sharing.IN_TAKE)}".rstrip()

        self._start("take", start)

    def _start(self, kind: str, start: Callable[[Engine], str]) -> None:
        def failed(error: PlaygroundError) -> None:
            if self.running.get(kind) is start:
                del self.running[kind]
            raise error

        self.running[kind] = start
        self.client.call(start, self.notices.announce, failed)

    def toggle(self, kind: Literal["video", "take"]) -> None:
        if kind in self.running:
            self._stop(kind)
        elif kind == "video":
            self._film()
        else:
            self._record()

    def _stop(self, kind: str) -> None:
        del self.running[kind]
        self.client.call(partial(_stop, kind), self._finish)

    def _finish(self, finish: Finish | None) -> None:
        if finish:
            self.jobs.writer.run(finish, lambda saved: self.notices.saved(*saved))

    def statuses(self) -> dict[str, VideoStatus | TakeStatus]:
        found = {"video": self.snapshot.status(VideoStatus), "take": self.snapshot.status(TakeStatus)}
        return {kind: status for kind in self.running if (status := found[kind])}

    def tick(self, seconds: float) -> None:
        for kind, status in self.statuses().items():
            if status.failed:
                self._stop(kind)

    def close(self) -> None:
        for kind in list(self.running):
            self._stop(kind)
