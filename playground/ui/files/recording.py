"""Records video and takes. Both are finished however the window ends."""

from collections.abc import Callable
from functools import partial

from playground.export import saving
from playground.export.filming import VideoRecorder
from playground.files import takes
from playground.files.writing import claim
from playground.timeline.takes import Recorder
from playground.ui import icons, theme
from playground.ui.actions import Action
from playground.ui.feature import Context, Feature


class Recording(Feature):
    def __init__(self, context: Context) -> None:
        super().__init__(context)
        self._running: dict[str, VideoRecorder | Recorder] = {}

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

    def _speed(self) -> float:
        return self.clock.speed

    def _film(self) -> None:
        export = self.context.export
        framing = export.framing(depth=8)
        path = claim(saving.dated(self.context.export.folder, self.engine, export.video_suffix))
        self._running["video"] = recorder = VideoRecorder(self.engine, path, framing, self._speed)
        self.notices.announce(f"Recording video to {path}\n{recorder.padding}".rstrip())

    def _record(self) -> None:
        path = saving.dated(self.context.export.folder, self.engine, takes.SUFFIX)
        self._running["take"] = Recorder(self.engine, path, self._speed)
        self.notices.announce(f"Recording a take. {self.key('record_take')} ends it")

    def _toggle(self, kind: str, start: Callable[[], None]) -> None:
        if kind in self._running:
            self._stop(kind)
        else:
            start()

    def _stop(self, kind: str) -> None:
        with self.notices.guard():
            self.notices.saved(self._running.pop(kind).finish())

    def tick(self, seconds: float) -> None:
        for kind in [kind for kind, recording in self._running.items() if recording.error]:
            self._stop(kind)

    def draw(self) -> None:
        stage, margin = self.stage, self.ui.px(16)
        top: float = margin
        for kind, recording in self._running.items():
            minutes, seconds = divmod(int(recording.seconds), 60)
            words = f"{icons.CIRCLE_DOT}  Recording {kind}  {minutes}:{seconds:02}"
            top += (
                stage.label(words, (stage.room.width - margin, top), theme.DANGER, (1, 0)).height + margin / 4
            )

    def close(self) -> None:
        for kind in list(self._running):
            self._stop(kind)
