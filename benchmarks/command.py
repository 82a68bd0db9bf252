"""The command line that the CPU's and the GPU's benchmarks share."""

import argparse
import platform
import sys
import time
from collections.abc import Callable, Mapping
from concurrent.futures import Future, wait
from contextlib import ExitStack, closing
from dataclasses import replace
from functools import partial
from importlib import metadata
from pathlib import Path

from benchmarks import double, gradients, learning, scale, stacks, studio, trials, upkeep
from benchmarks.loops import race as loops
from benchmarks.races import Race, Running
from benchmarks.report import Report, verdict
from playground.worker import CORES

Figures = Callable[[str], list[upkeep.Figure]]  # of a back end
UPKEEP = {
    "starting": upkeep.starting,
    "gain": upkeep.first_gain,
    "memory": upkeep.memory,
    "scale": scale.figures,
}
LIBRARIES = ("numpy", "scipy", "jax", "torch", "cupy")


def main(backend: str, machine: str, races: Mapping[str, Race], costs: Figures) -> None:
    races = {**races, "gradients": gradients.race(backend), "automaton": gradients.race(backend, neural=True)}
    races["float64"] = double.race(backend)
    figures = {"costs": costs, "horizon": gradients.memory, "learning": learning.figures}
    figures |= {"stacks": stacks.figures, **UPKEEP}
    figures |= {"studio": studio.figures} if backend == "cpu" else {}
    of_loops = loops.SECTIONS if backend == "cuda" else ()
    sections = [*races, *of_loops, *figures]
    parser = argparse.ArgumentParser(description="Measures speed and memory against their targets.")
    parser.add_argument("sections", nargs="*", help=f"any of {', '.join(sections)}; by default all")
    parser.add_argument("--case", action="append", help="only the rows whose label has this, such as 4096")
    parser.add_argument("--alone", action="store_true", help="leave the peers out")
    parser.add_argument("--out", type=Path, default=Path("build/benchmarks"), help="where the results go")
    if of_loops:
        loops.add_options(parser)
    options = parser.parse_args()
    if unknown := set(options.sections) - set(sections):
        parser.error(f"no such section: {', '.join(unknown)}; there are: {', '.join(sections)}")
    chosen, began = options.sections or sections, time.perf_counter()
    report = Report(options.out / f"{'gpu' if backend == 'cuda' else 'cpu'}.md", _heading(machine))
    picked = [_narrowed(races[name], options.case, options.alone) for name in chosen if name in races]
    with closing(trials.Worker()) as worker:
        compiling = [worker.start(upkeep.fill_cache, backend)] if UPKEEP.keys() & set(chosen) else []
        _run_races(report, picked, compiling, partial(worker.ask, trials.bandwidth, backend))
    if raced := [name for name in chosen if name in of_loops]:
        loops.main(report, raced, options, machine)
    for name in chosen:
        if name in figures:
            _run_upkeep(report, name, figures[name], backend)
    report.finish()
    print(f"\nTook {time.perf_counter() - began:.0f} s; the results are in {options.out}", file=sys.stderr)
    sys.exit(bool(report.failures))


def _heading(machine: str) -> str:
    installed = {each.name.partition("-cuda")[0].lower(): each.version for each in metadata.distributions()}
    versions = ", ".join(f"{name} {installed[name]}" for name in LIBRARIES if name in installed)
    return (
        f"# {machine}\n\n{CORES} cores; Python {platform.python_version()}, {versions}.\n"
        f"Each time is the median of {trials.BATCHES} batches of "
        f"{trials.BATCH_SECONDS * 1000:.0f} ms or more, after a warm-up."
    )


def _narrowed(race: Race, words: list[str] | None, alone: bool) -> Race:
    cases = {
        label: case for label, case in race.cases.items() if any(word in label for word in words or [""])
    }
    if alone:
        race = replace(race, peers={}, beside={})
    return replace(race, cases=cases, mean_target=race.mean_target if cases == race.cases else None)


def _run_races(
    report: Report, races: list[Race], compiling: list[Future[None]], measure_bandwidth: Callable[[], float]
) -> None:
    with ExitStack() as stack:
        started = [stack.enter_context(closing(Running(race))) for race in races if race.cases]
        wait([*compiling, *(each for running in started for each in running.preparing)], trials.PATIENCE)
        if started:
            bandwidth = measure_bandwidth()
            report.note(f"A plain pass over memory moves {bandwidth / 1e9:,.0f} GB a second.")
        for running in started:
            running.run(report, bandwidth)
            running.close()


def _run_upkeep(report: Report, name: str, measure: Figures, backend: str) -> None:
    report.table(name.title(), ["", "Measured", "At most"])
    with closing(trials.Worker()) as worker:
        try:
            for label, value, limit in worker.ask(measure, backend):
                report.row([label, verdict(f"{value:.2f}", value <= limit), f"{limit:g}"])
        except trials.FailedError as error:
            report.failure(f"{name}: {error}")
