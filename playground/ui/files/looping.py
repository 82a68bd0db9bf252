"""Makes a seamless loop from a copy of what is running, on a thread of its own."""

from functools import partial

from playground.api import copying
from playground.api.loops import Loop
from playground.engine.engine import Engine
from playground.export import saving
from playground.export.film import Film
from playground.files import claim
from playground.ui import icons, theme
from playground.ui.actions import Action
from playground.ui.feature import Context, Feature
from playground.ui.workers import JobQueue


class Looping(Feature):
    def __init__(self, context: Context) -> None:
        super().__init__(context)
        self._queue = JobQueue("loop")
        self._done: float | None = None  # the share, while one is being made
        self._wanted = False

    def actions(self) -> list[Action]:
        return [Action("make_loop", "Make a seamless loop", self._toggle, "", "File", on=self._is_busy)]

    def _is_busy(self) -> bool:
        return self._done is not None

    def _toggle(self) -> None:
        if self._is_busy():
            self._wanted = False
            return
        export = self.context.export
        framing, suffix, encoding = export.video_framing(), export.video_suffix, export.encoding(live=False)
        plan = partial(Loop, framing=framing, seconds=export.loop_seconds, encoding=encoding)

        def make(moment: copying.Captured, backend: str) -> Film | None:
            engine = moment.resumed(backend)
            path = claim(saving.dated(export.folder, engine, suffix, "loop"))
            try:
                return self._written(plan(engine, path))
            except BaseException:
                path.unlink(missing_ok=True)
                raise

        def capture(engine: Engine) -> tuple[copying.Captured, str]:
            return copying.captured(engine), engine.backend

        def start(copy: tuple[copying.Captured, str]) -> None:
            self._queue.run(partial(make, *copy), self._made, self._failed)

        self._done, self._wanted = 0, True
        self.client.call(capture, start, self._failed)

    def _written(self, loop: Loop) -> Film | None:
        """Half a loop is of no use, so one that is cancelled leaves no file."""
        try:
            for done in loop.work():
                self._done = done / loop.total
                if not self._wanted or loop.film.error:
                    break
        finally:
            complete = self._done == 1
            path = loop.film.finish(complete)
        if not complete:
            path.unlink()
        return loop.film if complete else None

    def _made(self, film: Film | None) -> None:
        self._done = None
        if not film:
            self.notices.announce("The loop was cancelled")
            return
        self.notices.saved(film.path, film.remark)

    def _failed(self, error: Exception) -> None:
        self._done = None
        raise error

    def tick(self, seconds: float) -> None:
        for answer in self._queue.poll():
            answer()

    def draw(self) -> None:
        if (done := self._done) is not None:
            stage, margin = self.stage, self.ui.px(16)
            corner = (margin, stage.room.height - margin)
            words = f"{icons.ROTATE_CCW}  Making a loop  {done:.0%}"
            stage.label(words, corner, theme.ACCENT, (0, 1), card=True)

    def close(self) -> None:
        self._wanted = False
        self._queue.close()
