"""Times the real window: `python -m benchmarks.window`. It needs a display, and prints a Markdown table."""

import argparse
import io
import os
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Generator, Iterator
from contextlib import redirect_stdout
from pathlib import Path

import dearpygui.dearpygui as dpg

from benchmarks import trials
from benchmarks.prints import WHOLE_FINISH
from playground import Simulation
from playground.api import opening
from playground.core.ir.params import parse_size
from playground.engine import commands
from playground.engine.engine import Engine
from playground.engine.observer import Observer
from playground.formats import presets
from playground.timeline.history import History
from playground.ui import window
from playground.ui.feature import Feature, WindowContext
from playground.ui.features import FEATURES
from playground.workspace.preset_memory import SIX_MODES

Script = Callable[[WindowContext], Iterator[None]]  # each `yield` lets one frame be drawn
Timing = Generator[None, None, float]

FIRST_FRAME = "first frame"
_WITH_A_PROBE = 6  # seconds, in which the analyser works out its gain once more
_WARM_PICTURES = 5


def features_with(script: Script) -> tuple[type[Feature], ...]:
    """Every feature of the window, and one more that runs a script and then closes it."""

    class Scripted(Feature):
        def build(self) -> None:
            self._frames = script(self.context)

        def tick(self, seconds: float) -> None:
            if next(self._frames, "over"):
                dpg.stop_dearpygui()

    return (*FEATURES, Scripted)


def play(script: Script, backend: str, display: str) -> None:
    """Opens the window as the command does, with every feature, and closes it when the script ends."""

    def paused(context: WindowContext) -> Iterator[None]:
        context.workspace.client.pause()  # the script takes the steps
        return script(context)

    engine = opening.start(presets.DEFAULT, backend)
    with redirect_stdout(io.StringIO()), tempfile.TemporaryDirectory() as folder:
        window.run(engine, display=display, out_dir=Path(folder), vsync=False, features=features_with(paused))


def caught_up(context: WindowContext) -> Iterator[None]:
    """Until all that was asked for has taken effect, and is on the screen."""
    client, loader = context.workspace.client, context.workspace.jobs.loader
    while loader.busy or client.is_waiting_for() or client.snapshot.compiling:
        yield
    yield


class StepForEachPicture(Observer):
    """The engine's thread ticks its observers once before each picture."""

    def __init__(self, engine: Engine) -> None:
        self._engine = engine
        engine.attach(self)

    def tick(self, seconds: float) -> None:
        self._engine.advance(1)


def picture_rate(context: WindowContext, seconds: float) -> Timing:
    """New pictures on the screen in a second, with one step for each."""
    client, stage = context.workspace.services.client, context.stage
    client.call(StepForEachPicture)
    yield from caught_up(context)
    warm = stage.pictures_shown + _WARM_PICTURES
    while stage.pictures_shown < warm:
        yield
    started, before = time.perf_counter(), stage.pictures_shown
    while (spent := time.perf_counter() - started) < seconds:
        yield
    rate = (stage.pictures_shown - before) / spent
    client.call(lambda engine: engine.detach(engine.observer(StepForEachPicture)))
    yield from caught_up(context)
    return rate


def switch(context: WindowContext, mode: str) -> Timing:
    """The time from the key's action until the new mode's first step is on the screen."""
    started: list[float] = []

    def press(_: object) -> None:
        started.append(time.perf_counter())
        context.workspace.switcher.open_named(mode)

    # A reply comes at the point of a frame where a key does.
    context.workspace.services.client.call(bool, press)
    while not started or context.workspace.services.is_loading():
        yield
    context.workspace.client.step()
    yield from caught_up(context)
    return time.perf_counter() - started[0]


def drawing_time(frames: int = 50) -> float:
    """Drawing and showing the window with nothing new in it: the screen's own share of every frame."""
    started = time.perf_counter()
    for _ in range(frames):
        dpg.render_dearpygui_frame()
    return (time.perf_counter() - started) / frames


class StillHistory(Observer):
    """Keeps nothing, but leaves the timeline on the screen."""

    def __init__(self, history: History) -> None:
        self._status = history.status()

    def status(self) -> object:
        return self._status


def history_cost(context: WindowContext, seconds: float) -> Timing:
    """The share of the picture rate that it takes, from alternating runs with and without it."""
    client, costs = context.workspace.services.client, []
    aside: list[Observer] = []

    def swap(engine: Engine) -> None:
        history = engine.observer(History)
        if history:
            aside.append(history)
            engine.detach(history)
            engine.attach(StillHistory(history))
        else:
            engine.detach(engine.observer(StillHistory))
            engine.attach(aside.pop())

    for _ in range(5):
        kept = yield from picture_rate(context, seconds)
        client.call(swap)
        bare = yield from picture_rate(context, seconds)
        client.call(swap)
        costs.append(1 - kept / bare)
    return statistics.median(costs)


def measure(context: WindowContext, asked: argparse.Namespace, lines: list[str]) -> Iterator[None]:
    rows = {mode: [title] for mode, title in SIX_MODES.items()}
    for warm in (False, True):
        for mode in SIX_MODES:
            spent = yield from switch(context, mode)
            rows[mode] += [f"{1000 * spent:.0f}"] * warm
    switched_at = "{1}x{0}".format(*context.workspace.client.settings.shape)
    for size in asked.sizes:
        context.workspace.client.send(commands.Resize(parse_size(size)))
        for mode in SIX_MODES:
            yield from switch(context, mode)
            rows[mode].append(f"{(yield from picture_rate(context, asked.seconds)):.0f}")
    for mode in SIX_MODES:
        yield from switch(context, mode)
        own = context.workspace.client.settings.finish
        context.workspace.client.send(commands.SetFinish(WHOLE_FINISH))
        yield  # in which the finished views are asked for
        rows[mode].append(f"{(yield from picture_rate(context, asked.seconds)):.0f}")
        context.workspace.client.send(commands.SetFinish(own))
    yield from switch(context, presets.DEFAULT)
    context.workspace.actions["analyser"].run()
    estimator = context.workspace.estimator
    while not (estimator.gain or estimator.reason):  # the first probe loads the CPU back end
        yield
    analysed = yield from picture_rate(context, _WITH_A_PROBE)
    context.workspace.actions["analyser"].run()
    context.workspace.client.send(commands.Resize(parse_size(asked.history_size)))
    cost = yield from history_cost(context, asked.seconds / 2)
    heads = ["Mode", f"Switch at {switched_at}, ms", *(f"{size}, pictures/s" for size in asked.sizes)]
    heads.append(f"{asked.sizes[-1]}, the whole finish")
    lines += [f"| {' | '.join(row)} |" for row in (heads, ["---"] * len(heads), *rows.values())]
    route, panes = context.display.route, len(context.stage.placed)
    lines += ["", f"- Back end {context.workspace.client.snapshot.backend}, route {route}, {panes} panes"]
    lines += [f"- The analyser at {asked.sizes[-1]}: {analysed:.0f} pictures/s"]
    lines += [f"- Showing an unchanged frame: {1000 * drawing_time():.1f} ms"]
    lines += [f"- History at {asked.history_size}: {cost:.1%} of the picture rate"]


def first_frame(context: WindowContext) -> Iterator[None]:
    context.workspace.client.step()
    yield from caught_up(context)
    print(FIRST_FRAME, file=sys.__stdout__, flush=True)


def launch_time() -> float:
    """From starting Python until the first frame is on the screen."""
    command = [sys.executable, "-m", "benchmarks.window", "--first-frame", *sys.argv[1:]]
    started = time.perf_counter()
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True, cwd=Path(__file__).parents[1]) as child:
        if not (child.stdout and FIRST_FRAME in child.stdout.readline()):
            sys.exit("the window did not open")
        return time.perf_counter() - started


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--backend", default="cuda")
    parser.add_argument("--display", default="auto")
    parser.add_argument("--sizes", nargs="+", default=["2048x2048", "3840x2160"])
    parser.add_argument("--history-size", default="1920x1080")
    parser.add_argument("--seconds", type=float, default=0.8, help="for each frame rate")
    parser.add_argument("--first-frame", action="store_true", help="only open the window, to be timed")
    asked = parser.parse_args()
    with tempfile.TemporaryDirectory() as data:
        os.environ["PLAYGROUND_DATA"] = data  # leaves the user's autosave alone
        if asked.first_frame:
            play(first_frame, asked.backend, asked.display)
            return
        # The tuner would otherwise be at work through history's rounds.
        trials.tuned(Simulation(presets.DEFAULT, parse_size(asked.history_size), backend=asked.backend))
        lines: list[str] = []
        play(lambda context: measure(context, asked, lines), asked.backend, asked.display)
    if not lines:
        sys.exit("the window closed before everything was measured")
    print(*lines, sep="\n")
    print(f"- Launch to first frame: {statistics.median(launch_time() for _ in range(3)):.2f} s")


if __name__ == "__main__":
    main()
