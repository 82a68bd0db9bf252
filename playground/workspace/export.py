"""Writing pictures, videos, takes and seamless loops, and the settings that the export panel gives them."""

from collections.abc import Callable
from concurrent.futures import Future
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Literal

from playground.api import copying, loops
from playground.api.loops import SeamlessLoop
from playground.core.ir.params import parse_size
from playground.core.ir.types import Shape
from playground.engine.engine import Engine
from playground.errors import InputError, PlaygroundError
from playground.export import page, saving, sharing
from playground.export.film import Film, VideoRecorder, VideoStatus, capture_frame
from playground.files import claim
from playground.formats import take_writer, takes
from playground.media import gifs
from playground.media.encoders import Encoding
from playground.timeline.takes import Player, TakeRecorder, TakeStatus
from playground.workspace.jobs import JobQueue
from playground.workspace.part import ModelPart, Services

_MAIN, _OWN_SIZE = "main view", "the field's"
_SIZES = ("1080×1080", "1280×720", "1920×1080", "1080×1920", "3840×2160", "4096×4096", "7680×4320")
CUSTOM = "custom…"
_DOTS = {"not stated": None, **{f"{dots} dpi": dots for dots in (72, 150, 240, 300, 600)}}
_DEPTHS = {"8 bits": 8, "16 bits": 16}
_CONTENTS = {"reopens here": True, "picture alone": False}
_VIDEOS = {"MP4": ".mp4", "WebM": ".webm", "WebP": ".webp", "GIF": ".gif"}
_GIF_SIZES = {f"{size} MB": size * gifs.MEGABYTE for size in (2, 5, 10, 25, 50)} | {"any": None}
_LOOPS = {f"{seconds} seconds": seconds for seconds in (2, 3, 4, 6, 10, 15, 30)}
Finish = Callable[[], tuple[Path, str]]  # gives the file, and any remark about it


class Exporter(ModelPart):
    """Holds the export settings, and saves pictures, fields and pages on another thread."""

    def __init__(self, services: Services, folder: Path, shape: Shape | None, encoder: str | None) -> None:
        """Save into a folder. `shape` is that of pictures and video, if not the field's."""
        super().__init__(services)
        self.folder, self._encoder, self._saver = folder, encoder, saving.Saver(folder, shape)
        size = "{1}×{0}".format(*shape) if shape else _OWN_SIZE
        sizes = list(dict.fromkeys((_OWN_SIZE, size, *_SIZES, CUSTOM)))
        self._options = {
            "size": sizes,
            "video size": sizes,
            "print at": list(_DOTS),
            "depth": list(_DEPTHS),
            "file": list(_CONTENTS),
            "format": list(_VIDEOS),
            "at most": list(_GIF_SIZES),
            "length": list(_LOOPS),
        }
        self._chosen = {
            "size": size,
            "video size": size,
            "at most": f"{gifs.BUDGET // gifs.MEGABYTE} MB",
            "length": f"{loops.SECONDS:g} seconds",
        }
        self.custom_sizes = {"size": "6000×4000", "video size": "1080×1350"}  # as they were typed

    def options(self, name: str) -> list[str]:
        return [_MAIN, *saving.view_names(self.preset)] if name == "view" else self._options[name]

    def get(self, name: str) -> str:
        """A setting's chosen option. It is the first until then, or if that has gone with its preset."""
        options, chosen = self.options(name), self._chosen.get(name, "")
        return chosen if chosen in options else options[0]

    def set(self, name: str, option: str) -> None:
        self._chosen[name] = option

    @property
    def with_state(self) -> bool:
        return _CONTENTS[self.get("file")]

    @property
    def video_suffix(self) -> str:
        return _VIDEOS[self.get("format")]

    @property
    def loop_seconds(self) -> float:
        return _LOOPS[self.get("length")]

    def encoding(self, *, live: bool) -> Encoding:
        """How to encode a video. The encoder that the command line named is for MP4 only."""
        encoder = self._encoder if self.video_suffix == ".mp4" else None
        return Encoding(encoder, live, gif_bytes=_GIF_SIZES[self.get("at most")])

    def framing(self) -> saving.Framing:
        """What a saved picture shows. Raises `InputError` if what was typed is no size."""
        return replace(
            self._framing("size"), depth=_DEPTHS[self.get("depth")], dpi=_DOTS[self.get("print at")]
        )

    def video_framing(self) -> saving.Framing:
        return self._framing("video size")

    def _framing(self, setting: str) -> saving.Framing:
        view, size = self.get("view"), self.get(setting)
        shape = (
            None if size == _OWN_SIZE else parse_size(self.custom_sizes[setting] if size == CUSTOM else size)
        )
        return saving.Framing(None if view == _MAIN else view, shape)

    def printed_size(self) -> str:
        """How large the picture is on paper, or what is wrong with its size."""
        try:
            framing = self.framing()
        except InputError as error:
            return str(error)
        if not framing.dpi or not (shape := framing.shape or (not framing.view and self.settings.shape)):
            return ""
        height, width = (side / framing.dpi for side in shape)
        return f"{2.54 * width:.1f} × {2.54 * height:.1f} cm, or {width:.1f} × {height:.1f} in"

    def save(
        self, framing: saving.Framing | None = None, suffix: str = ".png", *, state: bool = True
    ) -> None:
        def report(writing: Future[saving.Saved]) -> None:
            self.jobs.writer.run(writing.result, lambda saved: self.notices.saved(*saved))

        self.client.read(partial(self._saver.save, framing=framing, suffix=suffix, state=state), report)

    def save_as_chosen(self) -> None:
        self.save(self.framing(), state=self.with_state)

    def save_fields(self) -> None:
        self.save(None, ".npz")

    def save_page(self) -> None:
        self.notices.toast("Making the web page")
        self.save(None, page.SUFFIX, state=self.with_state)

    def close(self) -> None:
        self._saver.close()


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
        export = self._exporter
        framing, suffix, encoding = export.video_framing(), export.video_suffix, export.encoding(live=True)

        def start(engine: Engine) -> str:
            path = claim(saving.dated_path(export.folder, engine, suffix))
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


class LoopMaker(ModelPart):
    """Makes a seamless loop from a copy of what is running, on a thread of its own."""

    def __init__(self, services: Services, exporter: Exporter) -> None:
        super().__init__(services)
        self._exporter, self._queue = exporter, JobQueue("loop")
        self.done: float | None = None  # the share, while one is being made
        self._wanted = False

    def is_busy(self) -> bool:
        return self.done is not None

    def toggle(self) -> None:
        if self.is_busy():
            self._wanted = False
            return
        export = self._exporter
        framing, suffix, encoding = export.video_framing(), export.video_suffix, export.encoding(live=False)
        plan = partial(SeamlessLoop, framing=framing, seconds=export.loop_seconds, encoding=encoding)

        def make(moment: copying.Snapshot, backend: str) -> Film | None:
            engine = moment.resume(backend)
            path = claim(saving.dated_path(export.folder, engine, suffix, "loop"))
            try:
                return self._written(plan(engine, path))
            except BaseException:
                path.unlink(missing_ok=True)
                raise

        def start(copy: tuple[copying.Snapshot, str]) -> None:
            self._queue.run(partial(make, *copy), self._made, self._failed)

        self.done, self._wanted = 0, True
        self.client.call(lambda engine: (copying.snapshot(engine), engine.backend), start, self._failed)

    def _written(self, loop: SeamlessLoop) -> Film | None:
        """Write a loop. Half of one is of no use, so one that is cancelled leaves no file."""
        try:
            for done in loop.work():
                self.done = done / loop.total
                if not self._wanted or loop.film.error:
                    break
        finally:
            complete = self.done == 1
            path = loop.film.finish(complete)
        if not complete:
            path.unlink()
        return loop.film if complete else None

    def _made(self, film: Film | None) -> None:
        self.done = None
        if not film:
            self.notices.announce("The loop was cancelled")
            return
        self.notices.saved(film.path, film.remark)

    def _failed(self, error: Exception) -> None:
        self.done = None
        raise error

    def tick(self, seconds: float) -> None:
        self._queue.deliver()

    def close(self) -> None:
        self._wanted = False
        self._queue.close()
