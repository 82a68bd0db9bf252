"""Progress bars for a terminal or a notebook, and a way for Ctrl-C to end a long run cleanly."""

import signal
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext

Advance = Callable[[float], None]  # takes how much is done by now
Bar = Callable[[str, int, int], AbstractContextManager[Advance]]
_NOTEBOOK_SECONDS = 0.25  # between two updates


def if_watched(label: str, total: int, done: int = 0) -> AbstractContextManager[Advance]:
    """Show a bar in a notebook or a terminal, and none where the output goes to a log."""
    shell = sys.modules["IPython"].get_ipython() if "IPython" in sys.modules else None
    if hasattr(shell, "kernel"):
        return _in_notebook(label, total, done)
    return bar(label, total, done) if sys.stderr and sys.stderr.isatty() else none(label, total, done)


def none(label: str, total: int, done: int = 0) -> AbstractContextManager[Advance]:
    """A bar that shows nothing."""
    return nullcontext(lambda _: None)


@contextmanager
def bar(label: str, total: int, done: int = 0) -> Iterator[Advance]:
    """Show a bar on standard error. Where that is no terminal, only its last state is written."""
    from rich import progress  # here, so that the window starts without it
    from rich.console import Console

    columns = (progress.BarColumn(), progress.TaskProgressColumn(), progress.MofNCompleteColumn())
    with progress.Progress(
        label, *columns, progress.TimeRemainingColumn(), console=Console(stderr=True), disable=not total
    ) as shown:
        task = shown.add_task("", total=total, completed=done)
        yield lambda reached: shown.update(task, completed=reached)


@contextmanager
def _in_notebook(label: str, total: int, done: int) -> Iterator[Advance]:
    """Show a bar as plain HTML, which needs no widgets. It goes when the work is over."""
    display = sys.modules["IPython.display"].display

    def drawn(reached: float) -> dict[str, str]:
        count = f"{int(reached):,}/{total:,}"
        html = f'{label} <progress value="{reached:.2f}" max="{total}"></progress> {count}'
        return {"text/html": html, "text/plain": f"{label} {count}"}

    handle, due = display(drawn(done), raw=True, display_id=True), 0.0

    def advance(reached: float) -> None:
        nonlocal due
        if time.monotonic() >= due:
            handle.update(drawn(reached), raw=True)
            due = time.monotonic() + _NOTEBOOK_SECONDS

    try:
        yield advance
    finally:
        handle.update({"text/plain": ""}, raw=True)


@contextmanager
def caught_interrupts() -> Iterator[list[int]]:
    """Catch Ctrl-C, SIGTERM and a closed terminal, and add each one's number to the list that this gives.

    The caller looks at the list between steps, so it can stop and still finish its files.
    """
    heard: list[int] = []
    numbers = [signal.SIGINT, signal.SIGTERM]
    if hasattr(signal, "SIGHUP") and signal.getsignal(signal.SIGHUP) is not signal.SIG_IGN:  # as under nohup
        numbers.append(signal.SIGHUP)
    before = {number: signal.signal(number, lambda number, _: heard.append(number)) for number in numbers}
    try:
        yield heard
    finally:
        for number, handler in before.items():
            signal.signal(number, handler)
