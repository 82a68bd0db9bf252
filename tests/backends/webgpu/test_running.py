"""What is particular to WebGPU: its limits, its way of finding NaN, what it reads back, and losing it."""

import gc
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from playground import Simulation, backends
from playground.analysis.prints import Zoom
from playground.backends.backend import Backend
from playground.backends.webgpu import device, self_check
from playground.backends.webgpu.memory import WebGpuArray
from playground.backends.webgpu.runtime import WebGpuRuntime
from playground.core.codegen.wgsl.target import GUARANTEED
from playground.core.ir.builders import fft2
from playground.core.ir.graph import stored
from playground.core.ir.interpreter import interpret
from playground.core.ir.meanings import Environment
from playground.engine.engine import Engine
from playground.errors import BackendError, DeviceLostError, DivergedError
from playground.formats.state import State
from playground.workspace import pictures
from tests.accuracy import relative_error, tolerance
from tests.backends.loops import EVERYTHING, LENIA
from tests.backends.random_programs import presets
from tests.backends.test_random_programs import assert_near_float64
from tests.core.language.texts import preset
from tests.loops import mostly_exhaustive

pytestmark = pytest.mark.webgpu


@pytest.fixture
def limited(monkeypatch):
    """Has the back end open a device of its own, with the guaranteed limits or lower ones."""

    def open_device(**limits):
        opened = device.WebGpuDevice(device.best_adapter(), guaranteed=True)
        opened.limits = replace(GUARANTEED, **limits)
        monkeypatch.setattr(device, "current", lambda: opened)
        return opened

    return open_device


def stepped(text, shape, steps=2, backend="webgpu"):
    engine = Engine(State(text, "test.toml", shape), backend)
    engine.advance(steps)
    return {name: engine.field(name) for name in engine.preset.fields}


def assert_transforms(opened, grid):
    backend, a = Backend(WebGpuRuntime(grid, opened)), stored("a")
    values, half = np.random.default_rng(0).standard_normal(grid, np.float32), fft2(a, real=True)
    roots = (half, fft2(half * (1 + 2j), real=True, inverse=True))
    found = backend.program(roots).run(Environment({a: backend.array(a, values)}))
    for array, exact in zip(found, interpret(roots, grid, Environment({a: values}), np.float64), strict=True):
        assert relative_error(np.asarray(array), exact) < tolerance(values.size)


# The yardstick's lengths; Bluestein's; and lines too long for workgroup memory, smooth and prime.
@pytest.mark.parametrize("grid", [(1080, 8), (9, 1920), (37, 45), (2160, 8), (8, 4099)], ids=str)
def test_transforms_of_any_length_within_the_guaranteed_limits(limited, grid):
    assert_transforms(limited(), grid)


def test_long_lines_go_some_at_a_time_when_a_binding_cannot_hold_them_all(limited):
    assert_transforms(limited(shared_bytes=128, binding_bytes=6000), (17, 37))


def test_packing_arrays_and_folding_dispatches_change_no_bit(limited):
    limited()
    roomy = stepped(EVERYTHING, (48, 64))
    limited(storage_buffers=4, workgroups=5)
    for name, values in stepped(EVERYTHING, (48, 64)).items():
        np.testing.assert_array_equal(values, roomy[name])


@pytest.mark.parametrize("shape", [(1024, 1024), (1080, 1920), (2160, 3840)], ids=str)
def test_a_large_step_is_the_cpus_and_its_own_each_time(shape):
    """Races show only on a real card, with many workgroups."""
    if device.current().is_software:
        pytest.skip("too slow for a software adapter")
    first, again = (stepped(LENIA, shape, 50)["a"] for _ in range(2))
    np.testing.assert_array_equal(first, again)
    assert relative_error(stepped(LENIA, shape)["a"], stepped(LENIA, shape, backend="cpu")["a"]) < 1e-5


def test_the_bits_do_not_depend_on_how_steps_are_batched():
    whole, engine = (
        stepped(EVERYTHING, (48, 64), 11),
        Engine(State(EVERYTHING, "test.toml", (48, 64)), "webgpu"),
    )
    for count in (1, 3, 7):
        engine = Engine(engine.state(), "webgpu")  # which starts the transforms that a step would carry over
        engine.advance(count)
    for name, values in whole.items():
        np.testing.assert_array_equal(engine.field(name), values)


@pytest.mark.parametrize("examples", mostly_exhaustive([3, 6], 3))
def test_some_random_programs(examples):
    """As many as a software adapter has time for."""

    @given(presets(), st.sampled_from([(9, 8), (48, 64)]))
    @settings(max_examples=examples)
    def check(text, shape):
        assert_near_float64("webgpu", text, shape, [0.6, 0.25])

    check()


@pytest.mark.parametrize(
    "spoilt",
    ["0 * log(u)", "log(u) - log(u)", "clip(sqrt(u - 0.5), 0, 1)", "tanh(u / u)", "max(sqrt(u - 0.5))"],
)
def test_the_guard_sees_a_nan_that_a_compiler_might_drop(spoilt):
    sim = Simulation.from_text(preset(f"u = u - 1\na = {spoilt}", u="3", a="0"), (8, 8), backend="webgpu")
    with pytest.raises(DivergedError, match="'a'"):
        sim.step(9)
    np.testing.assert_array_equal(sim.fields["u"], 1)


def test_an_array_that_dies_in_a_cycle_leaves_its_memory_fit_to_use_again():
    opened, content = device.current(), bytes(range(244))
    cycle = [WebGpuArray.holding(opened, content)]
    cycle.append(cycle)
    del cycle
    gc.collect()
    assert np.asarray(WebGpuArray.holding(opened, content)).tobytes() == content


def test_a_pane_is_given_only_what_it_shows():
    engine = Engine(State(preset("a = a", a="uniform()"), "test.toml", (600, 1200)), "webgpu")
    pixels = engine.pixels(engine.view())
    whole = np.asarray(pixels).view(np.uint8).reshape(600, 1200, 4)

    shrunk, crop = pictures.on_host(pixels, Zoom((0, 0, 1, 1), (200, 400)))
    means = whole.reshape(200, 3, 400, 3, 4).mean(axis=(1, 3))
    assert crop is None and np.abs(shrunk.view(np.uint8).reshape(means.shape) - means).max() <= 0.5

    region = (0.5, 0.25, 0.6, 0.35)
    backdrop, crop = pictures.on_host(pixels, Zoom(region, (200, 400)))
    left, top, right, bottom = np.rint(np.multiply(crop.region, (1200, 600) * 2)).astype(int)
    assert crop.part(region) and backdrop.nbytes + crop.pixels.nbytes < whole.nbytes / 4
    assert crop.pixels.tobytes() == whole[top:bottom, left:right].tobytes()


@pytest.fixture
def no_cuda(monkeypatch, tmp_path):
    def refuse():
        raise BackendError("there is no CUDA")

    monkeypatch.setattr(backends, "describe_cuda", refuse)
    monkeypatch.setattr(backends, "may_have_gpu", lambda: True)
    monkeypatch.setenv("PLAYGROUND_CACHE", str(tmp_path))


def test_auto_takes_hardware_that_passes_the_self_check_which_it_runs_once(no_cuda, monkeypatch):
    monkeypatch.setattr(device.current(), "is_software", False)
    assert backends.best_gpu().backend == "webgpu"
    monkeypatch.delattr(self_check, "fault")
    assert Simulation.from_text(preset("a = a"), (8, 8)).backend == "webgpu"


def test_auto_never_takes_a_software_adapter(no_cuda, monkeypatch):
    monkeypatch.setattr(device.current(), "is_software", True)
    with pytest.raises(BackendError, match="no CUDA, and WebGPU has only a software adapter"):
        backends.best_gpu()


def test_auto_refuses_an_adapter_that_is_not_accurate(no_cuda, monkeypatch):
    monkeypatch.setattr(device.current(), "is_software", False)
    monkeypatch.setattr(self_check, "ALLOWED", 0)
    with pytest.raises(BackendError, match="fails WebGPU's self-check: a transform comes out wrong"):
        backends.best_gpu()


def test_a_lost_device_says_so_and_the_loop_can_go_on_on_the_cpu(limited):
    opened, engine = limited(), Engine(State(preset("a = a + 1", a="0"), "test.toml", (8, 8)), "webgpu")
    engine.advance(3)
    keyframe = engine.settings.state(engine.step, {"a": engine.field("a")})
    opened._device.destroy()
    with pytest.raises(DeviceLostError):
        engine.advance(1)
    engine.restart_on_cpu(keyframe)
    engine.advance(1)
    assert (engine.backend, engine.field("a")[0, 0]) == ("cpu", 4)
