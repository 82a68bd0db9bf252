"""Small pictures of presets, shipped or cached by their text. As a program, it draws each file it is fed."""

import hashlib
import io
import json
import subprocess
import sys
import time
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

import psutil
from PIL import Image, ImageOps

from playground import cache
from playground.core.transforms import plots
from playground.engine import plotting
from playground.engine.engine import Engine
from playground.errors import DivergedError, PlaygroundError
from playground.formats import inputs, presets
from playground.formats.state import State
from playground.version import __version__
from playground.worker import Worker

SIZE = (216, 162)
SHIPPED = Path(__file__).with_name("shipped_thumbnails")  # made by docs/generators/thumbnails.py
_SIDE = 256  # the largest grid that is run
_SHOWN_AFTER = 5  # seconds of the loop's own time
_LINE_SHOWN_AFTER = 13  # by when its history is full
_PATIENCE = 3  # seconds of ours


def cached(text: str) -> Path:
    return cache.entry("thumbnails", f"{__version__} {SIZE} {text}")


def shipped(text: str) -> Path:
    key = "\n".join([str(SIZE), *text.splitlines()])
    return SHIPPED / f"{hashlib.sha256(key.encode(errors='surrogatepass')).hexdigest()[:16]}.webp"


def place(text: str) -> Path:
    """The path of a preset's thumbnail, which may not have been drawn yet."""
    return ready if (ready := shipped(text)).is_file() else cached(text)


def load(entry: Path) -> Image.Image | None:
    """Load a thumbnail, or give None if it is not made yet or is damaged."""
    content = entry.read_bytes() if entry.parent == SHIPPED else cache.recall(entry)
    return None if content is None else Image.open(io.BytesIO(content))


def render(text: str, path: Path, patience: float = _PATIENCE) -> Image.Image:
    state = State(text, path.name, inputs=inputs.load(text, path))
    preset, (rows, cols) = state.preset, state.preset.shape
    arrays = [values for name, values in state.inputs.items() if preset.inputs[name].kind == "array"]
    side = max([_SIDE, *(length for each in arrays for length in each.shape[:2])])  # an array is never shrunk
    shape = preset.shape if plots.is_line(preset.shape) else (min(rows, side), min(cols, side))
    engine = Engine(replace(state, shape=shape), "cpu")
    deadline = time.process_time() + patience
    seconds = _LINE_SHOWN_AFTER if engine.settings.is_line else _SHOWN_AFTER
    with suppress(DivergedError):  # its last good step will do
        while engine.step < seconds * preset.speed and time.process_time() < deadline:
            engine.advance(10)
    view = engine.view()
    if engine.settings.is_line:  # drawn to fit, and twice as large, so that the curve stays bold
        picture = engine.fetch(
            plotting.draw(engine, engine.session, view, (2 * SIZE[1], 2 * SIZE[0]))[0], "rgb24"
        )
    else:
        picture = engine.frame(view)
    return ImageOps.fit(Image.fromarray(picture), SIZE, Image.Resampling.LANCZOS)


def make(path: Path | str) -> None:
    with suppress(PlaygroundError):  # its card stays blank, and opening it says why
        text = presets.read(path)
        store(text, render(text, Path(path)))


def store(text: str, picture: Image.Image) -> None:
    """Make a picture of any size the thumbnail of the preset with this text."""
    png = io.BytesIO()
    ImageOps.fit(picture, SIZE, Image.Resampling.LANCZOS).save(png, "PNG")
    cache.remember(cached(text), png.getvalue())


class ThumbnailMaker:
    """Draws the thumbnails of the `wanted` files, a list that may be replaced at any time, and ends.

    A process of its own shares no lock with the window, and the system can make it wait its turn.
    """

    def __init__(self, wanted: Sequence[Path]) -> None:
        self.wanted = wanted
        self._process = subprocess.Popen(
            [sys.executable, "-m", __name__],
            cwd=Path(__file__).parents[2],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            text=True,
            start_new_session=True,  # Ctrl-C is the window's to handle
        )
        psutil.Process(self._process.pid).nice(getattr(psutil, "BELOW_NORMAL_PRIORITY_CLASS", 5))
        self._feeder = Worker("thumbnails")
        self._feeding = self._feeder.submit(self._feed)
        self._feeder.close(wait=False)  # its thread ends with this one job

    @property
    def busy(self) -> bool:
        return not self._feeding.done()

    def _feed(self) -> None:
        asked: set[Path] = set()
        with suppress(OSError), self._process as process:  # the pipe breaks when it is stopped
            assert process.stdin and process.stdout
            while path := next((each for each in self.wanted if each not in asked), None):
                asked.add(path)
                print(json.dumps(str(path.resolve())), file=process.stdin, flush=True)
                process.stdout.readline()

    def close(self) -> None:
        self._process.terminate()
        self._feeder.close()


if __name__ == "__main__":
    for line in sys.stdin:
        make(json.loads(line))
        print(flush=True)
