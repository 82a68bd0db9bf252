"""Records video and takes. Both are finished however the window ends; a killed take, at the next start."""

from collections.abc import Callable
from functools import partial
from pathlib import Path

from playground.engine.engine import Engine
from playground.errors import PlaygroundError
from playground.export import saving, sharing
from playground.export.filming import VideoRecorder, VideoStatus, take_frame
from playground.files import claim
from playground.formats import recovery, takes
from playground.timeline.takes import Player, TakeRecorder, TakeStatus
from playground.ui import icons, theme
from playground.ui.actions import Action
from playground.ui.feature import Context, Feature

Finish = Callable[[], tuple[Path, str]]  # gives the file, and any remark about it


def _stop(kind: str, engine: Engine) -> Finish | None:
    recorder = engine.observer(VideoRecorder) if kind == "video" else engine.observer(TakeRecorder)
    if not recorder:
        return None
    finish = recorder.stop()
    return lambda: (finish(), recorder.film.remark if isinstance(recorder, VideoRecorder) else "")


def _playing(engine: Engine) -> Path | None:
    player = engine.observer(Player)
    return player.take.path if player else None


class Recording(Feature):
    def __init__(self, context: Context) -> None:
        super().__init__(context)
        self._running: dict[str, object] = {}  # by kind, the job that starts each, which may not have run yet
        self.client.call(_playing, self._recover)

    def _recover(self, playing: Path | None) -> None:
        """A journal that this window was started on must stay where it is while it plays."""
        for bookmark in recovery.bookmarks():
            self.workers.writer.run(partial(bookmark.recover, playing), self._recovered)

    def _recovered(self, take: Path | None) -> None:
        if take:
            message = f"Recovered an unfinished take as {take}"
            self.notices.offer(message)
            self.notices.log(message)

    def actions(self) -> list[Action]:
        return [
            Action(
                "record_video", "Record video", partial(self._toggle, "video", self._film), "V", "File",
                lambda: icons.CIRCLE_STOP if "video" in self._running else icons.VIDEO,
                on=lambda: "video" in self._running, divides=True,
            ),
            Action(
                "record_take", "Record a take", partial(self._toggle, "take", self._record), "Y", "File",
                on=lambda: "take" in self._running,
            ),
        ]  # fmt: skip

    def _film(self) -> None:
        export = self.context.export
        framing, suffix, encoding = export.video_framing(), export.video_suffix, export.encoding(live=True)

        def start(engine: Engine) -> str:
            path = claim(saving.dated(export.folder, engine, suffix))
            try:
                recorder = VideoRecorder(engine, path, framing, encoding=encoding)
            except PlaygroundError:  # the encoder does not take this size
                path.unlink()
                raise
            return f"Recording video to {path}\n{recorder.film.padding}".rstrip()

        self.client.read(lambda engine: bool(take_frame(engine, framing, suffix)))  # compiles beforehand
        self._start("video", start)

    def _record(self) -> None:
        folder, message = self.context.export.folder, f"Recording a take. {self.key('record_take')} ends it"

        def start(engine: Engine) -> str:
            TakeRecorder(engine, saving.dated(folder, engine, takes.SUFFIX))
            held = sharing.has_pictures(engine.settings)
            return message + "\nIt will hold your photo, video, camera or screen, for playing again" * held

        self._start("take", start)

    def _start(self, kind: str, start: Callable[[Engine], str]) -> None:
        def failed(error: PlaygroundError) -> None:
            if self._running.get(kind) is start:
                del self._running[kind]
            raise error

        self._running[kind] = start
        self.client.call(start, self.notices.announce, failed)

    def _toggle(self, kind: str, start: Callable[[], None]) -> None:
        if kind in self._running:
            self._stop(kind)
        else:
            start()

    def _stop(self, kind: str) -> None:
        del self._running[kind]
        self.client.call(partial(_stop, kind), self._finish)

    def _finish(self, finish: Finish | None) -> None:
        if finish:
            self.workers.writer.run(finish, lambda saved: self.notices.saved(*saved))

    def _statuses(self) -> dict[str, VideoStatus | TakeStatus]:
        found = {"video": self.snapshot.status(VideoStatus), "take": self.snapshot.status(TakeStatus)}
        return {kind: status for kind in self._running if (status := found[kind])}

    def tick(self, seconds: float) -> None:
        for kind, status in self._statuses().items():
            if status.failed:
                self._stop(kind)

    def draw(self) -> None:
        stage, margin = self.stage, self.ui.px(16)
        top: float = margin
        for kind, recording in self._statuses().items():
            minutes, seconds = divmod(int(recording.seconds), 60)
            words = f"{icons.CIRCLE_DOT}  Recording {kind}  {minutes}:{seconds:02}"
            top += (
                stage.label(words, (stage.room.width - margin, top), theme.DANGER, (1, 0)).height + margin / 4
            )

    def close(self) -> None:
        for kind in list(self._running):
            self._stop(kind)
