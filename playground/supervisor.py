"""Runs the window as a child process, and starts it again after a crash.

A lost WebGPU device aborts its process, and so does a fault in a driver: no Python handler sees either. The
window leaves notes in a file, from which its successor carries on. This module loads quickly, as it imports
nothing but the standard library.
"""

import ctypes
import json
import os
import signal
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from typing import Any

MOST_RESTARTS, WITHIN_SECONDS = 3, 3600
CRASHED = 70  # the exit status after an exception that nothing handled
_NOTES = "PLAYGROUND_SUPERVISOR"  # the variable that tells the child where the notes are
_STOPS = [getattr(signal, name) for name in ("SIGINT", "SIGTERM", "SIGHUP") if hasattr(signal, name)]
_ABORTED = 0xC0000409 if sys.platform == "win32" else -signal.SIGABRT
_PR_SET_PDEATHSIG = 1

_notes_file: Path | None = None


def supervise() -> int:
    """Run this same command as a child until it ends without a crash, and return its exit status."""
    crashes: list[float] = []
    options: list[str] = []
    with tempfile.TemporaryDirectory(prefix="playground-") as folder:
        file = Path(folder, "notes.json")
        file.write_text("{}")
        while True:
            status, stopped = _run([sys.executable, *sys.orig_argv[1:], *options], file)
            notes = json.loads(file.read_text())
            if stopped or status in (0, 1, *(-each for each in _STOPS)) or not notes.get("open"):
                return 128 - status if status < 0 else status
            now = time.monotonic()
            crashes = [now, *(each for each in crashes if now - each < WITHIN_SECONDS)]
            if len(crashes) > MOST_RESTARTS:
                print(f"error: the window crashed {len(crashes)} times, so it stays closed", file=sys.stderr)
                return CRASHED
            lost = notes["backend"] == "webgpu" and status == _ABORTED
            if notes["backend"] != "cpu" and (lost or len(crashes) > 1):
                options = ["--backend", "cpu", "--display", "auto"]
            cause = "The GPU was lost" if lost else "The window crashed"
            file.write_text(json.dumps(notes | {"open": False, "crash": cause}))


def _run(command: list[str], notes: Path) -> tuple[int, bool]:
    """Run the child. Returns its exit status, and whether the user asked it to stop."""
    stops: list[int] = []

    def pass_on(number: int, _: object) -> None:
        stops.append(number)
        if sys.platform != "win32":  # there, the console has told the child too
            child.send_signal(number)

    with subprocess.Popen(command, env={**os.environ, _NOTES: str(notes)}) as child:
        for number in _STOPS:
            if signal.getsignal(number) != signal.SIG_IGN:  # as under nohup
                signal.signal(number, pass_on)
        return child.wait(), bool(stops)


def attach() -> bool:
    """Connect to the supervisor, if this process has one, and say whether it has. Call this first."""
    global _notes_file
    if _NOTES not in os.environ:
        return False
    _notes_file = Path(os.environ.pop(_NOTES))
    if sys.platform == "linux":  # so that killing the program kills its window
        ctypes.CDLL(None).prctl(_PR_SET_PDEATHSIG, signal.SIGKILL)
    return True


def read_notes() -> dict[str, Any]:
    """What the window has noted so far. After a crash, they are the last window's, and "crash" says why."""
    return json.loads(_notes_file.read_text()) if _notes_file else {}


def write_notes(notes: dict[str, Any]) -> None:
    """Replace the notes, whole or not at all. "open" and "backend" are for the supervisor."""
    if _notes_file:
        draft = _notes_file.with_suffix(".part")
        draft.write_text(json.dumps(notes))
        draft.replace(_notes_file)
