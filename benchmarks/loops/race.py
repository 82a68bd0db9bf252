"""The race of whole presets against PyTorch: many compile at once, and one at a time is timed."""

import argparse
import hashlib
import json
import math
import secrets
import statistics
import sys
import time
import tomllib
from collections.abc import Iterator, Sequence
from concurrent.futures import FIRST_COMPLETED, Future, wait
from contextlib import ExitStack, closing
from pathlib import Path
from typing import NamedTuple

from benchmarks.loops import contenders, generator
from benchmarks.loops.contenders import MOST_STRAYS, PEER, Case, Entry
from benchmarks.report import Report, verdict
from benchmarks.trials import FailedError, Worker
from playground.core.ir.types import Shape
from playground.worker import CORES

SECTIONS = ("ordinary", "built-in", "generated")
HD, GENERATED = (1080, 1920), 30
BENCHMARKS = Path(__file__).parents[1]
# The speed-up that each is to reach
ORDINARY = {
    "split-step": 2.5,
    "walls": 2.5,
    "centred": 1.5,
    "cahn-hilliard": 2.5,
    "jacobi": 2.5,
    "boltzmann": 1.3,
    "neural": 1.5,
    "shallow-water": 2.2,
}
ON_WEBGPU = dict.fromkeys(("walls", "cahn-hilliard", "jacobi", "shallow-water"), 1.5)
MEAN_TARGET, WORST_TARGET = 2.5, 1.0  # of the built-in and generated loops together


class Row(NamedTuple):
    section: str
    label: str
    case: Case
    backend: str
    target: float = WORST_TARGET


class Outcome(NamedTuple):
    seconds: float = math.nan  # a step
    fault: str = ""


def add_options(parser: argparse.ArgumentParser) -> None:
    group = parser.add_argument_group(f"for {', '.join(SECTIONS)}")
    group.add_argument("--seed", type=int, help="of the generated loops; by default new, or that of --peers")
    group.add_argument("--peers", type=Path, help="a peers.json from an earlier run, whose times are reused")
    group.add_argument("--untuned", action="store_true", help="leave our autotuner off, which is quicker")
    group.add_argument("--processes", type=int, default=max(1, CORES - 2), help="how many compile at once")
    group.add_argument("--patience", type=float, default=150, help="the seconds that one may take to compile")
    group.add_argument(
        "--seconds", type=float, default=math.inf, help="when to stop, and sum up what there is"
    )


def rows_of(section: str, seed: int, folder: Path) -> list[Row]:
    """A section's loops. The generated ones are written into the folder."""
    if section == "ordinary":
        paths = {name: BENCHMARKS / "presets" / f"{name}.toml" for name in ORDINARY}
        cases = {name: Case(path, (512, 512) if name == "neural" else HD) for name, path in paths.items()}
        return [
            *(Row(section, name, cases[name], "cuda", target) for name, target in ORDINARY.items()),
            *(Row("on WebGPU", name, cases[name], "webgpu", target) for name, target in ON_WEBGPU.items()),
        ]
    if section == "built-in":
        kinds = (
            sorted((BENCHMARKS.parent / "presets" / kind).glob("*.toml")) for kind in ("modes", "systems")
        )
        return [Row(section, path.stem, Case(path, HD), "cuda") for paths in kinds for path in paths]
    written = [generator.write(seed, index, folder) for index in range(GENERATED)]
    titles = {path: tomllib.loads(path.read_text(encoding="utf-8"))["title"] for path in written}
    return [Row(section, f"{path.stem}: {title}", Case(path, HD), "cuda") for path, title in titles.items()]


def main(report: Report, sections: Sequence[str], options: argparse.Namespace, machine: str) -> None:
    saved = json.loads(options.peers.read_text(encoding="utf-8")) if options.peers else {}
    seed = saved.get("seed", secrets.randbelow(10**6)) if options.seed is None else options.seed
    if "generated" in sections:
        report.note(f"The generated loops are those of `--seed {seed}`.")
    if saved:
        report.note(f"PyTorch's times are from an earlier run, on {saved['machine']}.")
    rows = [row for section in sections for row in rows_of(section, seed, options.out / "generated")]
    rows = [row for row in rows if any(word in row.label for word in options.case or [""])]
    peers = PeerTimes(options.out / "peers.json", {"machine": machine, "times": {}} | saved | {"seed": seed})
    run(report, rows, peers, options, "cuda")


class PeerTimes:
    """PyTorch's seconds a step, by each preset's text and size. They are saved as they come."""

    def __init__(self, path: Path, contents: dict) -> None:
        self._path, self._contents = path, contents

    def get(self, case: Case) -> Outcome | None:
        saved = self._contents["times"].get(_key(case.path, case.shape))
        return saved and Outcome(**saved)

    def add(self, case: Case, outcome: Outcome) -> None:
        self._contents["times"][_key(case.path, case.shape)] = outcome._asdict()
        self._path.write_text(json.dumps(self._contents, indent=1), encoding="utf-8")


def _key(path: Path, shape: Shape) -> str:
    return f"{path.stem} {shape[1]}x{shape[0]} {hashlib.sha256(path.read_bytes()).hexdigest()[:12]}"


def run(
    report: Report, rows: Sequence[Row], peers: PeerTimes, options: argparse.Namespace, device: str
) -> None:
    """Race the rows, and report each as it is known.

    The peers go first, so that their tuning and ours seldom share the card.
    """
    theirs = {row.case: peers.get(row.case) or Outcome() for row in rows}
    missing = [case for case in theirs if not (options.alone or peers.get(case))]
    ours = {Entry(row.case, row.backend, device, not options.untuned): row for row in rows}
    entries = [*(Entry(case, PEER, device) for case in missing), *ours]
    waiting: dict[Row, Outcome] = {}
    speedups: dict[Row, float] = {}
    report.table("Presets against PyTorch", ["", "Loop", "Ours, µs", f"{PEER}, µs", "Speed-up", "Target"])
    with closing(Pool(options.processes, options.patience, options.seconds)) as pool:
        for entry, outcome in pool.outcomes(entries):
            if entry.contender == PEER:
                theirs[entry.case] = outcome
                missing.remove(entry.case)
                if outcome.seconds > 0:
                    peers.add(entry.case, outcome)
            else:
                waiting[ours[entry]] = outcome
            for row in [row for row in waiting if row.case not in missing]:
                speedups[row] = _report_row(report, row, waiting.pop(row), theirs[row.case])
    _sum_up(report, {row: speedups[row] for row in rows})


def _report_row(report: Report, row: Row, ours: Outcome, theirs: Outcome) -> float:
    """Write a row, and return its speed-up. That is NaN unless both have a time and the right answer."""

    def cell(outcome: Outcome) -> str:
        if math.isnan(outcome.seconds):
            return "failed" if outcome.fault else ""
        return f"{outcome.seconds * 1e6:,.1f}{', wrong' if outcome.fault else ''}"

    for name, outcome in ((row.backend, ours), (PEER, theirs)):
        if outcome.fault:
            report.failure(f"{row.section}, {row.label}, {name}: {outcome.fault}")
    speedup = math.nan if ours.fault or theirs.fault else theirs.seconds / ours.seconds
    shown = verdict(f"{speedup:.2f}x", speedup >= row.target) if speedup > 0 else ""
    report.row([row.section, row.label, cell(ours), cell(theirs), shown, f"{row.target:g}x"])
    return speedup


def _sum_up(report: Report, speedups: dict[Row, float]) -> None:
    whole = f"built-in and generated (targets {MEAN_TARGET:g}x, {WORST_TARGET:g}x)"
    groups = {row.section: (row.section,) for row in speedups} | {whole: ("built-in", "generated")}
    report.table("Speed-ups over PyTorch", ["", "Loops with a figure", "Geometric mean", "Worst"])
    for title, sections in groups.items():
        rows = [row for row in speedups if row.section in sections]
        if known := [row for row in rows if speedups[row] > 0]:
            mean = statistics.geometric_mean(speedups[row] for row in known)
            last = min(known, key=speedups.__getitem__)
            cells = [f"{mean:.2f}x", f"{speedups[last]:.2f}x ({last.label})"]
            if title == whole:
                cells = list(map(verdict, cells, (mean >= MEAN_TARGET, speedups[last] >= WORST_TARGET)))
            report.row([title, f"{len(known)} of {len(rows)}", *cells])


class _Job(NamedTuple):
    entry: Entry
    worker: Worker
    began: float


class Pool:
    """Workers that each prepare one entry at a time. While one is timed, all the others are stopped."""

    def __init__(self, processes: int, patience: float, seconds: float) -> None:
        self._processes, self._patience, self._seconds = processes, patience, seconds
        self._idle: list[Worker] = []
        self._busy: dict[Future[float], _Job] = {}
        self._began, self._stopped = time.monotonic(), 0.0

    def outcomes(self, entries: Sequence[Entry]) -> Iterator[tuple[Entry, Outcome]]:
        """One outcome for every entry, in the order in which they finish."""
        queue = list(entries)
        while (queue or self._busy) and self._elapsed < self._seconds:
            while queue and len(self._busy) < self._processes:
                job = _Job(queue.pop(0), self._idle.pop() if self._idle else Worker(), self._worked)
                self._busy[job.worker.start(contenders.prepare, job.entry)] = job
            wait(self._busy, 1, FIRST_COMPLETED)
            for future, job in self._busy.items():
                if future.done() or self._worked - job.began > self._patience:
                    yield job.entry, self._finish(future)
                    break
        for entry in [*(job.entry for job in self._busy.values()), *queue]:
            yield entry, Outcome(fault=f"the race was stopped after {self._seconds:g} s")

    @property
    def _elapsed(self) -> float:
        return time.monotonic() - self._began

    @property
    def _worked(self) -> float:
        """A clock that stands still while the workers do."""
        return self._elapsed - self._stopped

    def _finish(self, future: Future[float]) -> Outcome:
        entry, worker, began = self._busy[future]
        taken = self._worked - began
        try:
            if not future.done():
                raise FailedError(f"it was still compiling after {self._patience:g} s")
            strays, seconds = worker.answer(future), self._timed(worker)
        except FailedError as error:
            self._busy.pop(future).worker.close()  # a fault on the card outlasts its loop
            self._log(entry, str(error))
            return Outcome(fault=str(error))
        self._idle.append(self._busy.pop(future).worker)
        self._log(entry, f"{seconds * 1e6:,.1f} µs, ready in {taken:.0f} s, {strays:.3%} of cells differ")
        return Outcome(seconds, f"{strays:.2%} of cells are wrong" if strays > MOST_STRAYS else "")

    def _log(self, entry: Entry, news: str) -> None:
        print(f"{self._elapsed:4.0f} s: {entry.case.path.stem}, {entry.contender}: {news}", file=sys.stderr)

    def _timed(self, worker: Worker) -> float:
        with ExitStack() as stack:
            for job in self._busy.values():
                if job.worker is not worker:
                    stack.enter_context(job.worker.stopped())
            began = time.monotonic()
            try:
                return worker.ask(contenders.measure)
            finally:
                self._stopped += time.monotonic() - began

    def close(self) -> None:
        for worker in [*self._idle, *(job.worker for job in self._busy.values())]:
            worker.close()
