"""Saving pictures and fields, on another thread, and the export panel."""

import sys
from collections.abc import Callable
from concurrent.futures import Future
from contextlib import suppress
from dataclasses import replace
from datetime import datetime
from functools import partial
from pathlib import Path
from typing import Any

import dearpygui.dearpygui as dpg

from playground import supervisor
from playground.api import copying
from playground.api.loops import SeamlessLoop
from playground.engine import commands
from playground.engine.engine import Engine
from playground.errors import PlaygroundError
from playground.export import page, saving, sharing
from playground.export.film import Film, VideoRecorder, VideoStatus, capture_frame
from playground.files import claim
from playground.formats import sources, take_writer, takes
from playground.formats.state import State
from playground.media.movies import MovieFrame
from playground.timeline.takes import Player, TakeRecorder, TakeStatus
from playground.ui import icons, theme
from playground.ui.feature import Feature, WindowContext
from playground.ui.widgets import PANEL_WIDTH, legible
from playground.workspace.actions import Action
from playground.workspace.autosave import Autosave, AutosaveStatus
from playground.workspace.export import CUSTOM
from playground.workspace.jobs import JobQueue
from playground.workspace.modes import Mode

Finish = Callable[[], tuple[Path, str]]  # gives the file, and any remark about it
_BETWEEN_NOTES = 0.25  # seconds


class Export(Feature):
    mode = Mode.EXPORT

    def __init__(self, context: WindowContext) -> None:
        super().__init__(context)
        self._settings = context.export
        self._saver = saving.Saver(context.export.folder, context.export.shape)

    def actions(self) -> list[Action]:
        return [
            Action("save_frame", "Save a frame", self._save, "P", "File", icons.CAMERA, divides=True),
            Action(
                "save_picture", "Save the picture alone", partial(self._save, state=False), "Shift+P", "File"
            ),
            Action("export", "Export…", self.toggle, "Ctrl+E", "File", on=self.is_open),
        ]

    def _save(
        self, framing: saving.Framing | None = None, suffix: str = ".png", *, state: bool = True
    ) -> None:
        self.client.read(partial(self._saver.save, framing=framing, suffix=suffix, state=state), self._report)

    def _report(self, writing: Future[saving.Saved]) -> None:
        """Tells the user where the file went, or why it did not, once that is known."""
        self.workers.writer.run(writing.result, lambda saved: self.notices.saved(*saved))

    def _save_as_set(self) -> None:
        self._save(self._settings.framing(), state=self._settings.with_state)

    def _save_page(self) -> None:
        self.notices.toast("Making the web page")
        self._save(None, page.SUFFIX, state=self._settings.with_state)

    def close(self) -> None:
        self._saver.close()

    def panel(self) -> None:
        self.ui.made_when(self.is_open, self._controls)

    def _controls(self) -> None:
        ui, wide, actions = self.ui, self.ui.px(PANEL_WIDTH), self.context.actions

        def choice(name: str, hint: str = "") -> None:
            settings = self._settings
            ui.choice(
                name,
                partial(settings.options, name),
                partial(settings.get, name),
                partial(settings.set, name),
                hint=hint,
            )

        with dpg.group(horizontal=True, xoffset=wide - ui.px(30)):
            ui.text("Export", font=ui.theme.title)
            self.context.close_button(self.mode)

        def size(name: str, hint: str) -> None:
            choice(name, hint)
            typed = dpg.add_input_text(
                default_value=self._settings.custom_sizes[name], hint="WIDTH×HEIGHT", width=wide,
                callback=lambda _, text: self._settings.custom_sizes.update({name: text}),
                auto_select_all=True, user_data=f"custom {name}",
            )  # fmt: skip
            ui.shown_when(typed, lambda: self._settings.get(name) == CUSTOM)

        choice("view", "panes is every pane of the window, side by side")
        ui.heading("Picture")
        size("size", "The picture covers this, cropped about the centre. A larger one is drawn anew, crisply")
        choice("depth")
        choice("print at", "The resolution that the PNG states, which sets its size on paper")
        ui.shown_when(ui.paragraph(self._settings.printed_size), lambda: bool(self._settings.printed_size()))
        choice("file", "A PNG that reopens also holds the preset and the exact fields")
        ui.button(f"{icons.IMAGE}  Save a PNG", self._save_as_set, width=wide)
        ui.button(f"{icons.DOWNLOAD}  Save the fields as .npz", partial(self._save, None, ".npz"), width=wide)
        ui.button(f"{icons.CODE}  Save a web page", self._save_page, width=wide)
        ui.heading("Recording")
        size("video size", "Of videos and loops. The picture covers this, cropped about the centre")
        choice("format")
        with dpg.group() as for_gifs:
            choice("at most", "A larger GIF gives up frames, then colours, then pixels, and says which")
        ui.shown_when(for_gifs, lambda: self._settings.video_suffix == ".gif")
        for name, icon in (("record_video", icons.VIDEO), ("record_take", icons.FILM)):
            action = actions[name]
            ui.button(
                f"{icon}  {actions.hint(action.label, name)}", action.run, on=action.on, name=name, width=wide
            )
        ui.paragraph(
            "A take keeps every move that you make, to play again here or to render as video of any size."
        )
        ui.heading("Seamless loop")
        choice("length", "It is made from a copy, in that format, while the picture runs on")
        looping = actions["make_loop"]
        is_busy = looping.on or bool
        ui.button(
            lambda: f"{icons.ROTATE_CCW}  {'Cancel the loop' if is_busy() else 'Make a loop'}",
            looping.run, on=is_busy, name=looping.name, width=wide,
        )  # fmt: skip
        ui.heading("Folder")
        ui.paragraph(legible(str(self._settings.folder.absolute())), theme.DIM)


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
    def __init__(self, context: WindowContext) -> None:
        super().__init__(context)
        self._running: dict[str, object] = {}  # by kind, the job that starts each, which may not have run yet
        self.client.call(_playing, self._recover)

    def _recover(self, playing: Path | None) -> None:
        """A journal that this window was started on must stay where it is while it plays."""
        for pending in take_writer.pending_takes():
            self.workers.writer.run(partial(pending.recover, playing), self._recovered)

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
        folder, message = self.context.export.folder, f"Recording a take. {self.key('record_take')} ends it"

        def start(engine: Engine) -> str:
            TakeRecorder(engine, saving.dated_path(folder, engine, takes.SUFFIX))
            held = any(sharing.state_contents(engine.settings))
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


class Looping(Feature):
    def __init__(self, context: WindowContext) -> None:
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
        plan = partial(SeamlessLoop, framing=framing, seconds=export.loop_seconds, encoding=encoding)

        def make(moment: copying.Snapshot, backend: str) -> Film | None:
            engine = moment.resume(backend)
            path = claim(saving.dated_path(export.folder, engine, suffix, "loop"))
            try:
                return self._written(plan(engine, path))
            except BaseException:
                path.unlink(missing_ok=True)
                raise

        def capture(engine: Engine) -> tuple[copying.Snapshot, str]:
            return copying.snapshot(engine), engine.backend

        def start(copy: tuple[copying.Snapshot, str]) -> None:
            self._queue.run(partial(make, *copy), self._made, self._failed)

        self._done, self._wanted = 0, True
        self.client.call(capture, start, self._failed)

    def _written(self, loop: SeamlessLoop) -> Film | None:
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


class Resume(Feature):
    def __init__(self, context: WindowContext) -> None:
        super().__init__(context)
        self._previous: Path | None = None
        self._looking, self._wait = True, 0.0
        self._notes = supervisor.read_notes()
        self._crash: str | None = self._notes.get("crash")
        self.client.call(lambda engine: Autosave(engine).previous, self._offer)

    def is_loading(self) -> bool:
        return self._looking

    def _offer(self, previous: Path | None) -> None:
        self._previous, self._looking = previous, False
        if self._crash:
            self._carry_on(self._notes)
        elif previous:
            when = datetime.fromtimestamp(previous.stat().st_mtime)
            offer = f"{self.key('resume')} resumes your last session, autosaved on {when:%d %b at %H:%M}"
            self.notices.log(f"{offer}: {previous}")
            self.notices.offer(offer)

    def _carry_on(self, notes: dict[str, Any]) -> None:
        """Go back to where the window that crashed was, with the same screens and devices."""
        message = f"{self._crash}, so it has started again on {self.snapshot.backend}"
        self.notices.error(message)
        for feature in self.context.features:
            if note := notes["features"].get(type(feature).__name__):
                with self.notices.guard():
                    feature.recall(note)
        self._previous = notes["autosave"] and Path(notes["autosave"])
        self._resume()

    def actions(self) -> list[Action]:
        return [
            Action(
                "resume", "Resume the last session", self._resume, "Ctrl+R", "File",
                enabled=lambda: self._previous is not None, divides=True,
            )
        ]  # fmt: skip

    def _resume(self) -> None:
        if self._previous:
            self.workers.loader.run(partial(sources.open_source, self._previous), self._restore)

    def _restore(self, state: State) -> None:
        """An autosave has one picture of a video. If that input is playing a video now, it plays on."""
        now = self.settings
        if state.preset_text == now.preset.text:
            videos = {name: each for name, each in now.inputs.items() if isinstance(each, MovieFrame)}
            state = replace(
                state, inputs={**state.inputs, **{k: videos[k] for k in videos.keys() & state.inputs}}
            )
        resumed = f"Resumed at step {state.step:,}"
        self.client.send(commands.Restore(state), partial(self.notices.announce, resumed))
        self.context.switcher.load_tunings()

    def tick(self, seconds: float) -> None:
        self._wait -= seconds
        if self._wait <= 0 and not self._looking:
            self._wait = _BETWEEN_NOTES
            self._write_notes(is_open=True)

    def _write_notes(self, *, is_open: bool) -> None:
        status = self.snapshot.status(AutosaveStatus)
        notes = {
            "open": is_open,
            "backend": self.snapshot.backend,
            "autosave": str(status.path) if status and status.path else self._notes.get("autosave"),
            "features": {
                type(each).__name__: note for each in self.context.features if (note := each.note())
            },
        }
        if notes != self._notes:
            self._notes = notes
            with suppress(OSError):  # a full disk has been reported by the autosave
                supervisor.write_notes(notes)

    def close(self) -> None:
        self._write_notes(is_open=sys.exception() is not None)  # with one on its way out, this is a crash
        self.context.switcher.save_tunings(closing=True)
        self.client.call(_save_last)


def _save_last(engine: Engine) -> None:
    if autosave := engine.observer(Autosave):
        engine.detach(autosave)
        autosave.close()
