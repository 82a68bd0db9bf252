"""`playground`, in which a test can hold up each slow thing, and take away a pretended GPU.

While the file `$INSPECTOR/hold NAME` exists, whoever comes to that gate makes `at NAME` and waits.
"""

import os
import time
from functools import wraps
from pathlib import Path

from playground import backends
from playground.api import opening
from playground.backends.cpu.runtime import CpuLoop
from playground.display.portable import PortableTexture
from playground.engine.session import SessionBuilder
from playground.errors import DeviceLostError
from playground.export.film import Film
from playground.formats import presets, stills, takes
from playground.media import images
from playground.workspace.export import ExportTask
from tests.ui.inspector import main

FOLDER = Path(os.environ["INSPECTOR"])
GATES = {
    "step": (CpuLoop, "advance"),
    "compiler": (SessionBuilder, "build"),
    "opening": (opening, "start"),
    "decoder": (images, "read_image"),
    "preset": (presets, "read"),
    "saving": (stills, "write_png"),
    "filming": (Film, "finish"),
    "finishing": (takes, "write"),
}


def gated(name, function):
    @wraps(function)
    def wait_and_call(*arguments, **options):
        while (FOLDER / f"hold {name}").exists():
            (FOLDER / f"at {name}").touch()
            time.sleep(0.01)
        return function(*arguments, **options)

    return wait_and_call


def gated_for(preset, build):
    """A gate with that preset's name."""
    waiting = gated(preset, build)
    return lambda builder: (waiting if builder.settings.preset.name == preset else build)(builder)


def pretend_a_gpu():
    """The CPU under CUDA's name. Textures fail once `lose textures` exists, and steps at `lose steps`."""
    create, advance, load, on_gpu = backends.create, CpuLoop.advance, PortableTexture.load, [True]

    def fail_after(sign, function):
        def call(*arguments, **options):
            if on_gpu and (FOLDER / sign).exists():
                raise DeviceLostError(f"the GPU has gone ({sign})")
            return function(*arguments, **options)

        return call

    def pretended(name, *grid):
        backend = create("cpu", *grid)
        backend.name = name
        if name == "cpu":
            on_gpu.clear()
        return backend

    backends.create = pretended
    CpuLoop.advance, PortableTexture.load = (
        fail_after("lose steps", advance),
        fail_after("lose textures", load),
    )


def note_the_cancelling():
    """Make the file `cancelled` once an export is."""
    cancel = ExportTask.cancel

    def cancel_and_note(task):
        cancel(task)
        (FOLDER / "cancelled").touch()

    ExportTask.cancel = cancel_and_note


if __name__ == "__main__":
    for name, (owner, attribute) in GATES.items():
        setattr(owner, attribute, gated(name, getattr(owner, attribute)))
    SessionBuilder.build = gated_for("scan", SessionBuilder.build)
    note_the_cancelling()
    if os.environ.get("PRETEND_A_GPU"):
        pretend_a_gpu()
    if os.environ.get("BROKEN_SAVING"):
        stills.write_png = lambda *_: 1 / 0
    main()
