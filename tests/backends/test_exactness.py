"""The same bits, however a step is scheduled and however the steps are batched."""

import tracemalloc

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from playground import worker
from playground.core.schedule.pipeline import make_plan
from playground.engine.engine import Engine
from playground.formats.state import State
from tests.accuracy import relative_error
from tests.backends.random_programs import presets
from tests.core.language.texts import preset
from tests.loops import mostly_exhaustive

BANDED = (420, 350)  # three bands of rows, and two shares of columns


def bits(fields):
    return {name: np.asarray(values).tobytes() for name, values in fields.items()}


def differing(first, second):
    return [name for name, data in bits(first).items() if data != bits(second)[name]]


def on_cpu(text, shape):
    return Engine(State(text, "random.toml", shape), "cpu")


@pytest.mark.parametrize("examples", mostly_exhaustive([5, 40], 5))
def test_a_loop_gives_the_bits_of_its_step_worked_out_afresh(backend, examples):
    """Only the loop carries transforms over, swaps its buffers and hoists from steady fields."""

    @given(presets(), st.sampled_from([BANDED, (9, 8), (37, 53)]))
    @settings(max_examples=examples)
    def check(text, shape):
        engine = Engine(State(text, "random.toml", shape), backend)
        for _ in range(3):
            updates = engine.preset.updates
            expected = dict(zip(engine.preset.changing, engine.evaluate(list(updates.values())), strict=True))
            engine.advance()
            assert differing(expected, engine.state().fields) == []

    check()


@pytest.mark.parametrize("examples", mostly_exhaustive([4, 10], 4))
def test_the_number_of_cores_changes_no_bit(examples):
    @given(presets())
    @settings(max_examples=examples)
    def check(text):
        results = []
        for cores in (1, 3):
            with pytest.MonkeyPatch.context() as patch:
                patch.setattr(worker, "CORES", cores)
                make_plan.cache_clear()
                engine = on_cpu(text, BANDED)
                engine.advance(2)
                results.append(engine.state().fields)
        make_plan.cache_clear()
        assert differing(*results) == []

    check()


@pytest.mark.parametrize("examples", mostly_exhaustive([3, 8], 3))
def test_any_split_of_the_steps_gives_the_same_bits(simulate, examples):
    @given(presets(), st.lists(st.integers(0, 40), min_size=2, max_size=5))
    @settings(max_examples=examples)
    def check(text, batches):
        whole, split = (simulate(text, (48, 64), seed=7) for _ in range(2))
        whole.step(sum(batches))
        for count in batches:
            split.step(count)
            split.fields["a"] = split.fields["a"]
        assert differing(dict(whole.fields), dict(split.fields)) == []

    check()


@pytest.mark.parametrize("examples", mostly_exhaustive([4, 12], 4))
def test_cutting_long_chains_changes_no_bit(simulate, examples):
    @given(presets())
    @settings(max_examples=examples)
    def check(text):
        results = []
        for limit in (10_000, 20):
            with pytest.MonkeyPatch.context() as patch:
                patch.setattr("playground.backends.cpu.renderer.RUN_LIMIT", limit // 10)
                patch.setattr("playground.core.schedule.grouping.CHAIN_LIMIT", limit)
                make_plan.cache_clear()
                sim = simulate(text, (48, 64), seed=7)
                sim.step(3)
                results.append(dict(sim.fields))
        make_plan.cache_clear()
        assert differing(*results) == []

    check()


def test_a_step_of_hundreds_of_lines_runs(simulate):
    lines = range(1, 301)
    step = "\n".join(f"a = a + sin(x + t * {number})" for number in lines)
    sim = simulate(preset(step, a="0"), (16, 16))
    sim.step(2)
    x = np.broadcast_to((np.arange(16) - 8) / 8, (16, 16))
    expected = sum(np.sin(x) + np.sin(x + number / 60) for number in lines)
    assert relative_error(sim.fields["a"], expected) < 1e-5


def peak_bytes_of_steps(step, side=1024):
    engine = on_cpu(preset(step, "k = 0.5", a="noise()", b="uniform()"), (side, side))
    engine.advance(2)
    tracemalloc.start()
    try:
        engine.advance(3)
        return tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()


SMALL = 160_000  # NumPy's casting buffers and Python's own objects; a band of rows is larger


@pytest.mark.parametrize(
    "step",
    [
        "a, b = tanh(a * b + k * x) + (a > b), where(a > 0, sin(b), noise())",
        "a = tanh(laplacian(a) + warp(b, k) + roll(a, 3, axis=0))",
        "a = tanh(cumsum(a, axis=0) + smear(a, k, axis=1) + box(a, 3))",
        "a = tanh(irfft2(rfft2(a) * exp(-f)) + real(ifft2(fft2(b + 1j * a) * k)))",
        "a = (a - mean(a, axis=0) - max(a, axis=1)) / std(a)",
    ],
)
def test_a_cpu_step_allocates_no_array(step):
    assert peak_bytes_of_steps(step) < SMALL * worker.CORES


def test_nor_does_one_of_a_prime_size():
    assert peak_bytes_of_steps("a = tanh(irfft2(rfft2(a) * exp(-f)))", 1021) < SMALL * worker.CORES
