"""Time stays exact in a show that runs for a month, and longer."""

import re

import numpy as np
import pytest

from playground.analysis.measures import Series
from playground.core.ir.graph import reads_step, walk
from playground.core.ir.interpreter import interpret
from playground.core.ir.meanings import EPOCH_STEPS, Environment
from playground.core.ir.types import Dtype
from playground.core.reading import read_preset
from playground.core.schedule.clock import exact_time
from playground.engine.commands import SetSignals
from playground.engine.engine import Engine
from playground.formats import presets
from playground.formats.state import State

SHAPE = (8, 12)
MONTH = 30 * 24 * 3600
STEPS = [5, 60 * MONTH - 3, 900 * MONTH + 3007, 2**32 - 2]
LINES = [
    "n % 2",
    "n % 7",
    "n % k",
    "sin(t)",
    "cos(5 * x - 2 * t)",
    "fract(y + 0.25 * t + 0.001)",
    "sin(omega * t + 1)",
    "real(exp(1j * (omega * t + x)))",
    "imag(exp(2j * t + 0.5))",
    "(n // 30) % 3",
    "ceil(t + 0.001) % 5",
    "round(0.3 * t + 0.001) % 2",
    "cos(maximum(t - 1, 0))",
    "sin(n * col / 8)",
    f"n == {60 * MONTH + 3}",
    f"tanh(t - {MONTH})",
    "sin(pi * beats)",
    "sin(where(x > 0, t, -2 * t))",
    "gradx(y + 3 * x + t)",
    "sample(cos(pi * y), x, y + 0.3 * t)",
    'sample(x, x + 0.2 * t, y, edge="reflect")',
]
TEXT = f"""
format = 1
step = "c = [{", ".join(LINES).replace('"', "'")}]"
fields.c = {{ start = "0", channels = {len(LINES)} }}
params = {{ k = 150, omega = 0.3 }}
"""


def reference(engine, roots, step):
    """NumPy's answer in float64."""
    arrays = {
        channel: np.zeros(SHAPE) for field in engine.preset.fields.values() for channel in field.channels
    }
    return interpret(roots, SHAPE, Environment(arrays, engine.settings.numbers, engine.seed, step))


@pytest.mark.parametrize("first", STEPS)
def test_what_wraps_time_round_is_right_at_any_step(backend, first):
    engine = Engine(State(TEXT, "clock.toml", SHAPE, step=first), backend)
    if first % 2:
        engine.apply(SetSignals({"tempo": 120, "beats": first / 30 + 0.123}))
    roots = list(engine.settings.updates().values())
    for count in (1, 2, 4):
        engine.advance(count)
        found = np.moveaxis(engine.field("c"), 2, 0)
        for line, values, wanted in zip(LINES, found, reference(engine, roots, engine.step - 1), strict=True):
            assert abs(values - wanted).max() < 1e-3, line


def test_the_bits_do_not_depend_on_how_steps_are_batched_across_an_epoch(backend):
    text = (
        'format = 1\nstep = "a = 0.5 * a + sin(x + 7 * t)"\nfields = { a = "0" }\nmeasures = { m = "sin(n)" }'
    )
    runs = []
    for counts in ([40], [1] * 40, [19, 21]):
        engine = Engine(State(text, "epoch.toml", SHAPE, step=EPOCH_STEPS - 20), backend)
        series = Series(engine, engine.preset.measures)
        for count in counts:
            engine.advance(count)
        runs.append((engine.field("a").tobytes(), series.stop()["m"].tobytes()))
    assert len(set(runs)) == 1


def test_a_roll_by_the_step_count_goes_round(backend):
    text = 'format = 1\nstep = "a = roll(col, n, axis=1)"\nfields = { a = "0" }'
    engine = Engine(State(text, "roll.toml", SHAPE, step=STEPS[2]), backend)
    engine.advance()
    assert engine.field("a")[0].tolist() == np.roll(np.arange(12), STEPS[2] % 12).tolist()


def test_moving_noise_stays_smooth_and_keeps_moving(backend):
    text = 'format = 1\nstep = "a = value_noise(3, dx=0.4 * t)"\nfields = { a = "0" }'
    for first in (STEPS[1], round(2**21 / 3 / 0.4 * 2 * 60) - 2):
        engine, looks = Engine(State(text, "drift.toml", (32, 32), step=first), backend), []
        for _ in range(5):
            engine.advance()
            looks.append(engine.field("a"))
        changes = abs(np.diff(looks, axis=0)).max(axis=(1, 2))
        assert changes.min() > 0 and changes.max() < 0.1 * np.ptp(looks)


def test_a_travelling_wave_leaves_its_float64_to_the_host():
    preset = read_preset('format = 1\nstep = "a = cos(5 * x - 2 * t) + fract(y + t)"\nfields = { a = "0" }')
    doubles = [
        node
        for node in walk(exact_time(list(preset.updates.values()), SHAPE))
        if node.type.dtype is Dtype.FLOAT64
    ]
    assert doubles and not any(node.type.rows or reads_step(node) for node in walk(doubles))


# In these, each cell has its own pace: a float32, whose phase drifts harmlessly from that of a float64.
OWN_PACES = ("galaxy", "prism")
TIMED = [
    each for each in presets.listing() if re.search(r"\b[nt]\b", each.text) and each.name not in OWN_PACES
]


@pytest.mark.exhaustive
@pytest.mark.parametrize("entry", TIMED, ids=lambda entry: entry.name)
def test_a_presets_step_and_views_are_as_exact_after_a_month_as_at_first(entry):
    """Both are held to float64, with the plain arithmetic in float32, as a back end has it."""
    shape = (64, 64) if "rle" not in entry.text else None
    text = re.sub(r"(moving_noise\(\w[\w.]*), [\d.]+", r"\1, 0", entry.text)  # its lumps have own paces too
    engine = Engine(State(text, entry.path.name, shape, inputs={}), "cpu")
    settings = engine.settings
    views = settings.lowered(
        [channel for view in settings.preset.views.values() for channel in view.channels]
    )
    roots = [*settings.updates().values(), *views]
    arrays = engine._session.env.arrays

    def error(step):
        given = Environment(arrays, settings.numbers, settings.seed, step)
        wanted = interpret(roots, settings.shape, given)
        found = interpret(exact_time(roots, settings.shape), settings.shape, given, np.float32)
        return max(
            np.nanmean(abs(a - b)) / (np.nanmean(abs(b)) + 1e-3) for a, b in zip(found, wanted, strict=True)
        )

    assert error(round(MONTH * settings.speed) + 1) <= max(1e-3, 10 * error(61))
