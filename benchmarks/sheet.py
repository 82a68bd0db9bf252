"""Times the contact sheet in the real window: `python -m benchmarks.sheet`. It prints a Markdown table."""

import argparse
import os
import sys
import tempfile
import time
from collections.abc import Iterator

import numpy as np

from benchmarks.window import caught_up, play
from playground.analysis.sheet_runner import SheetStatus
from playground.ui.feature import WindowContext
from playground.workspace.modes import Mode

HEADS = ("Preset", "Members", "Ready, s", "Pace", "Steps/s", "Pictures/s", "Longest wait, ms", "Replaced")
_WARM_STEPS = 10


def timed(context: WindowContext, name: str, seconds: float, rows: list[tuple[str, ...]]) -> Iterator[None]:
    """At the preset's own pace, with the replacing of dead members left on."""
    client, stage = context.workspace.services.client, context.stage

    def sheet() -> SheetStatus | None:
        return client.snapshot.status(SheetStatus)

    context.workspace.switcher.open_named(name)
    yield from caught_up(context)
    client.pause(False)
    started = time.perf_counter()
    context.workspace.actions["sheet"].run()
    while not (first := sheet()):
        if Mode.SHEET not in context.workspace.modes:
            sys.exit(f"{name} has no sheet")
        yield
    ready = time.perf_counter() - started
    while (warm := sheet() or first).step < first.step + _WARM_STEPS:
        yield
    shown, times = stage.pictures_shown, [time.perf_counter()]
    while time.perf_counter() - times[0] < seconds:
        yield
        if stage.pictures_shown > shown:
            shown = stage.pictures_shown
            times.append(time.perf_counter())
    last, spent = sheet() or warm, time.perf_counter() - times[0]
    members = "{0} x {2}x{1}".format(len(last.looks), *last.shape)
    steps, pictures = (last.step - warm.step) / spent, (len(times) - 1) / spent
    longest = 1000 * np.diff(times).max(initial=0)
    figures = (ready, client.settings.speed, steps, pictures, longest, last.replaced)
    rows.append((name, members, *(f"{round(each, 1):g}" for each in figures)))
    context.workspace.actions["sheet"].run()
    while sheet():
        yield


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--backend", default="cuda")
    parser.add_argument("--display", default="auto")
    parser.add_argument("--presets", nargs="+", default=["fft", "cross", "scan", "lenia", "gray-scott"])
    parser.add_argument("--seconds", type=float, default=6, help="for each preset")
    asked = parser.parse_args()
    rows: list[tuple[str, ...]] = [HEADS, ("---",) * len(HEADS)]
    notes: list[str] = []

    def script(context: WindowContext) -> Iterator[None]:
        for name in asked.presets:
            yield from timed(context, name, asked.seconds, rows)
        notes.append(f"- Back end {context.workspace.client.snapshot.backend}, route {context.display.route}")

    with tempfile.TemporaryDirectory() as data:
        os.environ["PLAYGROUND_DATA"] = data  # leaves the user's autosave alone
        play(script, asked.backend, asked.display)
    if not notes:
        sys.exit("the window closed before everything was measured")
    print(*(f"| {' | '.join(row)} |" for row in rows), "", *notes, sep="\n")


if __name__ == "__main__":
    main()
