"""Runs an engine and writes one file of any kind, for `playground render` and `Simulation.save` alike."""

import logging
import math
import operator
import re
import sys
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path

from playground import progress
from playground.analysis import measures as measuring
from playground.analysis.measures import Record, SeriesRecorder
from playground.api import loops
from playground.core.ir.vectors import Operand
from playground.engine.engine import Engine
from playground.engine.pacing import Stopwatch, in_pieces
from playground.errors import InputError
from playground.export import page, saving
from playground.export.film import (
    NUMBER,
    Film,
    VideoRecorder,
    check_request,
    frame_rate,
    is_film,
)
from playground.files import Draft, make_room, protect_inputs
from playground.formats import stills
from playground.live.scenes import SetPlayer
from playground.media import tables, tiff
from playground.media.encoders import FORMATS, Encoding
from playground.timeline.takes import Player

_FILM = "film"
_VIDEO = ("a video", {_FILM})
_MEASURED = {tables.SUFFIX, ".npz"}
# For each option, the kinds of file that it suits: in words, and as endings.
_SUITS = {
    "dpi": ("a .png", {".png"}),
    "loop": _VIDEO,
    "encoder": _VIDEO,
    "max_mb": ("a .gif", {".gif"}),
    "fps": _VIDEO,
    "every": ("a video, numbered frames such as frame_%05d.png, a .csv or an .npz", {_FILM, *_MEASURED}),
    "view": ("a picture, a video, a page or a TIFF", {_FILM, ".png", page.SUFFIX, *tiff.SUFFIXES}),
    "shape": ("a picture or a video", {_FILM, ".png"}),
    "legend": ("a picture or a video", {_FILM, ".png"}),
    "measures": ("a .csv or an .npz", _MEASURED),
}
_REFUSED = ("dpi", "max_mb", "loop", "encoder", "measures")  # the others are left out, with a warning


@dataclass(frozen=True)
class FileRequest:
    """A file to write, with its options. The ending of its name says what kind it is."""

    path: Path
    framing: saving.Framing
    every: int | None = None
    fps: float | None = None
    loop: bool = False
    state: bool = True
    measures: Mapping[str, str] | None = None
    encoding: Encoding = field(default_factory=Encoding)

    @property
    def is_table(self) -> bool:
        return self.path.suffix.lower() == tables.SUFFIX

    @property
    def is_tiff(self) -> bool:
        return self.path.suffix.lower() in tiff.SUFFIXES

    @property
    def is_record(self) -> bool:
        """Whether it is an .npz of measures over time, and not of the fields."""
        return self.path.suffix.lower() == ".npz" and self.every is not None

    @property
    def needs_length(self) -> bool:
        """Whether the file records the steps, and has no usual length, as a loop has."""
        return (is_film(self.path) or self.is_table or self.is_record) and not self.loop

    def replaced_files(self) -> list[Path]:
        """The files that writing it may replace: several, for numbered frames."""
        if self.path.suffix.lower() != ".png" or not is_film(self.path):
            return [self.path]
        frame = re.compile(r" *\d+".join(map(re.escape, NUMBER.split(self.path.name)[::2])))
        return [each for each in self.path.parent.glob("*") if frame.fullmatch(each.name)]

    def check(self, *, max_mb: float | None = None, as_flags: bool = False) -> None:
        """Refuse a name of no known kind, and refuse or warn of each option that does not suit the kind."""
        path, suffix = self.path, self.path.suffix.lower()
        if suffix not in (endings := (*saving.SUFFIXES, *tiff.SUFFIXES, tables.SUFFIX, *FORMATS)):
            raise InputError(f"cannot write {path}: the name must end in one of {', '.join(endings)}")
        if not is_film(path) and NUMBER.search(path.name):
            raise InputError(f"cannot write {path}: numbered frames must end in .png")
        kinds = {suffix, _FILM} if is_film(path) else {suffix}
        given = {**vars(self), **vars(self.framing), **vars(self.encoding), "max_mb": max_mb}
        for name, (words, suited) in _SUITS.items():
            if given[name] is not None and given[name] is not False and not kinds & suited:
                flag = "--output-size" if name == "shape" else f"--{name.replace('_', '-')}"
                said = f"{flag if as_flags else name} is for {words}, not {path.name}"
                if name in _REFUSED:
                    raise InputError(said)
                logging.getLogger("playground").warning("%s, and is left out", said)


@dataclass(frozen=True)
class FileWriter:
    """Steps an engine, and writes the requested file. If `verbose`, it prints its progress and results."""

    engine: Engine
    request: FileRequest
    verbose: bool = False
    stopped: Callable[[], object] = bool  # asked between pieces of the run

    def write(self, steps: int | None, seconds: float | None = None, lead_in: int = 0) -> str:
        """Take `lead_in` steps unrecorded, and then `steps`, which last `seconds` if that is given.

        Mistakes are found before any step. Return a note on the user's pictures in the file, or "".
        """
        engine, request, path, framing = self.engine, self.request, self.request.path, self.request.framing
        speed, pacing = engine.settings.speed, (request.every, request.fps)
        if request.is_tiff:
            self._field_for_tiff()
        if path.suffix.lower() == page.SUFFIX:
            engine.settings.check_float32("a web page")
        saving.views_named(engine, framing.view)
        measures = self._measures(steps or 0)
        make_room(path)
        protect_inputs(request.replaced_files(), engine.files)
        if is_film(path):
            rate = frame_rate(path.suffix, speed, *pacing)
            check_request(path, saving.frame_shape(engine, framing), framing.depth, rate, request.encoding)
        loop = None
        if request.loop:
            seconds = seconds or (loops.SECONDS if steps is None else steps / speed)
            loop = loops.SeamlessLoop(engine, path, framing, seconds, *pacing, request.encoding)
        if lead_in:
            self._run(lead_in)
            if engine.session.whole_run:
                engine.session.whole_run.restart(engine.step)
        if loop:
            self._write_loop(loop)
        elif is_film(path):
            self._write_film(VideoRecorder(engine, path, framing, *pacing, request.encoding), steps, seconds)
        elif request.is_table:
            self._write_table(SeriesRecorder(engine, path, measures, request.every or 1), steps, seconds)
        elif request.is_record:
            self._write_record(Record(engine, measures, request.every or 1, steps or 0), steps, seconds)
        elif not self._run(steps, seconds):
            return ""
        elif request.is_tiff:
            self._write_tiff()
        else:
            saved = saving.prepare(engine, path, replace(framing, whole_run=True), state=request.state)()
            self._print(f"Wrote {path}")
            return saved.note
        return ""

    def _measures(self, steps: int) -> Mapping[str, Operand]:
        """The measures that the file holds, checked."""
        engine, request = self.engine, self.request
        if not request.is_record:
            return measuring.select_measures(engine.preset, request.measures) if request.is_table else {}
        values = measuring.select_values(engine.preset, request.measures)
        measuring.check_record_fits(engine.settings, values, request.every or 1, steps)
        return values

    def _field_for_tiff(self) -> str:
        fields = self.engine.preset.fields
        if (name := self.request.framing.view or next(iter(fields))) not in fields:
            raise InputError(f"a TIFF holds the values of one field ({', '.join(fields)}), and not {name!r}")
        return name

    def _write_tiff(self) -> None:
        name, path = self._field_for_tiff(), self.request.path
        with Draft(path) as draft:
            tiff.write(draft.file, self.engine.field(name))
        self._print(f"Wrote {path}: field {name}")

    def _write_loop(self, loop: loops.SeamlessLoop) -> None:
        film, done = loop.film, 0
        self._print(remark=film.padding)
        try:
            with self._bar("Loop", loop.total, 0) as advance:
                for done in loop.work():
                    advance(done)
                    if self.stopped() or film.error:
                        break
        finally:
            self._print_film(film, film.finish(complete=done == loop.total))

    def _write_film(self, recorder: VideoRecorder, steps: int | None, seconds: float | None) -> None:
        film, complete = recorder.film, False
        self._print(remark=film.padding)
        try:
            complete = self._run(steps, seconds, failed=lambda: film.error)
        finally:
            self._print_film(film, recorder.stop(complete=complete)())

    def _write_table(self, recorder: SeriesRecorder, steps: int | None, seconds: float | None) -> None:
        complete = False
        try:
            complete = self._run(steps, seconds)
        finally:
            self._print_rows(recorder.finish(complete=complete), recorder)

    def _write_record(self, record: Record, steps: int | None, seconds: float | None) -> None:
        """Write the samples. Those of a run that is cut short go beside any earlier file, not over it."""
        complete = False
        try:
            complete = self._run(steps, seconds)
        finally:
            table = record.stop()
            with Draft(self.request.path, fresh=not complete) as draft:
                stills.write_npz(draft.file, table)
            self._print_rows(draft.path, record)

    def _run(
        self, steps: int | None, seconds: float | None = None, failed: Callable[[], object] = bool
    ) -> bool:
        """Take the steps, and say whether the user let them come to their end."""
        engine, watch, done = self.engine, Stopwatch(self.engine), 0
        if seconds and (engine.observer(SetPlayer) or engine.observer(Player)):  # whose speed may change
            unit, total, pieces = "Seconds", math.ceil(seconds), watch.pieces(seconds)
        else:
            unit, total, pieces = "Steps", steps or 0, in_pieces(operator.index(steps or 0))
        with self._bar(unit, total, 0) as advance:
            for count in pieces:
                if self.stopped() or failed():
                    break
                engine.advance(count)
                done += count
                advance(done if unit == "Steps" else watch.seconds)
            else:
                advance(total)
        return not self.stopped()

    @property
    def _bar(self) -> progress.Bar:
        return progress.bar if self.verbose else progress.none

    def _print_rows(self, written: Path, series: Record | SeriesRecorder) -> None:
        self._print(f"Wrote {written}: {series.rows:,} row{'s' * (series.rows != 1)}", series.remark)

    def _print_film(self, film: Film, written: Path) -> None:
        result = f"Wrote {written}: {film.frames} frame{'s' * (film.frames != 1)}"
        self._print(result if film.frames else "", film.remark)

    def _print(self, result: str = "", remark: str = "") -> None:
        for words, stream in (result, sys.stdout), (remark, sys.stderr):
            if words and self.verbose:
                print(words, file=stream)
