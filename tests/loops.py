"""Small presets for the tests of files, and ways to compare what they give."""

import resource
from contextlib import contextmanager
from pathlib import Path

import av
import numpy as np
import pytest

from playground.engine import commands
from playground.engine.engine import Engine
from playground.engine.observer import Observer
from playground.formats.state import State, Stroke

ROOT = Path(__file__).parents[1]
SAMPLES = ROOT / "tests" / "samples"

NOISY = '''\
format = 1
title = "Noisy"
step = """
u = irfft2(rfft2(a) * 1.3 * exp(-(f / 0.2)**2))
a = tanh(choose(filter, u, blur(u, 1)) + coupling * real(z) + noise * noise())
z = 0.9 * z * exp(0.2j) + 0.1 * a
"""
[fields]
a = "0.3 * noise()"
z = "0.5 * exp(3j * x)"
[params]
coupling = 0.2
noise = 0.05
filter = { options = ["none", "blur"] }
'''

# Each frame's grey level tells its step, even after lossy coding.
COUNTER = """\
format = 1
step = "a = (n + 1) % 50 / 50 + 0 * a"
[fields]
a = "0"
[views]
a = { show = ["a", "a", "a"] }
"""

PERFORMANCE = (
    commands.SetParams({"coupling": np.float32(0.7), "filter": "blur"}),
    commands.Brush("a", (3.5, 4), (20, 9.25), 4, 1),
    commands.PaintMask(Stroke("a", "ring", (0.1, 0), (0.15, 0), 0.02, 0.0, 1)),
    commands.SetColors("a", ("black", "#ff8800")),
    commands.LoadPreset(NOISY.replace("1.3", "1.5"), "edited.toml", keep_fields=True),
    commands.SetField("a", np.full((), 0.25)),
    commands.Reset(7),
    commands.SetPicture("a", np.linspace(0, 1, 35, dtype=np.float32).reshape(5, 7)),
    commands.UndoMask(),
    commands.Resize((24, 40)),
    commands.SetView("z"),
)


def mostly_exhaustive(cases, *quick):
    """The cases of one parameter, all marked as exhaustive but for the `quick` ones."""
    return [each if each in quick else pytest.param(each, marks=pytest.mark.exhaustive) for each in cases]


def noisy(backend, shape=(32, 48)):
    return Engine(State(NOISY, "noisy.toml", shape, seed=3), backend)


def listen(engine, hear):
    engine.attach(observer := Observer())
    observer.after_command = hear


def bits(engine):
    """Everything that a run has come to, in a form that `==` compares exactly."""
    state = engine.state()
    fields = {name: np.asarray(values).tobytes() for name, values in state.fields.items()}
    return state.step, state.seed, state.params, state.strokes, fields, engine.frame().tobytes()


def decoded(path):
    """A video's frames as RGB, and the time at which each shows."""
    with av.open(str(path)) as video:
        frames = [(frame.to_ndarray(format="rgb24"), frame.time) for frame in video.decode(video=0)]
    return [pixels for pixels, _ in frames], [time for _, time in frames]


def counts(frames):
    """The steps that frames of COUNTER show."""
    return [round(frame.mean() / 255 * 50) for frame in frames]


@contextmanager
def disk_with_room_for(size):
    """No file may grow past `size` bytes, which a writer meets just as it meets a full disk."""
    before = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (size, before[1]))
    try:
        yield
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, before)
