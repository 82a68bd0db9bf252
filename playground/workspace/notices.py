"""What the window has to tell: messages on the screen, and status lines in the terminal."""

import sys
import time
from contextlib import ContextDecorator, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import TextIO

from playground.errors import explained

_OFFERED_FOR = 10  # seconds


@dataclass(frozen=True)
class Notice:
    text: str
    error: bool
    until: float


class Notices:
    def __init__(self) -> None:
        self._latest: Notice | None = None
        self.last_saved: Path | None = None
        self._guard = _Guard(self)

    @property
    def showing(self) -> Notice | None:
        return self._latest if self._latest and time.monotonic() < self._latest.until else None

    def toast(self, text: str, seconds: float = 2.5) -> None:
        """Show a message over the picture for a moment."""
        self._latest = Notice(text, False, time.monotonic() + seconds)

    def offer(self, text: str, *, log: bool = False) -> None:
        """Show a message for longer, under any that is up: several may come as the window opens."""
        if log:
            self.log(text)
        if not (showing := self.showing):
            self.toast(text, _OFFERED_FOR)
        elif not showing.error and text not in showing.text:
            self.toast(f"{showing.text}\n{text}", _OFFERED_FOR)

    def log(self, line: str) -> None:
        _print(line, sys.stdout)

    def announce(self, text: str) -> None:
        """Show a message both over the picture and in the terminal."""
        self.toast(text, 4)
        self.log(text)

    def saved(self, path: Path, remark: str = "") -> None:
        self.last_saved = path
        self.toast(f"Saved {path.name}")
        self.log(f"Saved {path}")
        if remark:
            self.offer(remark, log=True)

    def error(self, problem: Exception | str) -> None:
        if not (self.showing and self.showing.text == str(problem)):  # a fault may recur in every frame
            _print(str(problem), sys.stderr)
        self._latest = Notice(str(problem), True, time.monotonic() + 8)

    def guard(self) -> "_Guard":
        """A context that shows any exception as a message, and lets the window carry on."""
        return self._guard


class _Guard(ContextDecorator):
    """A class, since it is entered some ninety times a frame and a generator costs several times more."""

    def __init__(self, notices: Notices) -> None:
        self._notices = notices

    def __enter__(self) -> None:
        pass

    def __exit__(self, kind: object, error: BaseException | None, traceback: object) -> bool:
        if isinstance(error, Exception):
            self._notices.error(explained(error))
        return isinstance(error, Exception)


def _print(line: str, stream: TextIO) -> None:
    encoding = stream.encoding or "utf-8"
    with suppress(OSError):  # the window outlives a closed pipe
        print(line.encode(encoding, "replace").decode(encoding), file=stream, flush=True)
