"""The WGSL renderer, with no adapter."""

import re
import subprocess
import sys
from dataclasses import replace

import pytest

from benchmarks import yardstick
from playground.backends.webgpu import device
from playground.core.codegen.wgsl.renderer import render
from playground.core.codegen.wgsl.target import GUARANTEED, target
from playground.core.schedule.pipeline import make_plan
from playground.engine.settings import Settings
from playground.errors import OutOfMemoryError
from playground.formats import presets, sources
from tests.backends.loops import EVERYTHING
from tests.backends.plans import step_plan
from tests.loops import mostly_exhaustive

TARGET = target(GUARANTEED)
NAMES = [entry.name for entry in presets.listing()]


def assert_within_the_guarantees(plan):
    code = render(plan, GUARANTEED)
    assert max(code.scratch, default=0) <= GUARANTEED.binding_bytes
    for each in (each for passes in code.passes.values() for each in passes):
        shared = re.findall(r"var<workgroup> \w+: array<(\w+), (\d+)>", each.source)
        assert sum(int(count) * {"f32": 4, "vec2f": 8}[type] for type, count in shared) <= 16_384
        assert int(re.search(r"@workgroup_size\((\d+)\)", each.source)[1]) <= 256
        assert sum(binding.kind != "ahead" for binding in each.bindings) <= 8
        assert len({binding[:2] for binding in each.bindings}) == len(each.bindings)
        assert max(each.workgroups) <= 65_535


@pytest.mark.parametrize("name", mostly_exhaustive(NAMES, "fft", "lenia-channels", "navier-stokes"))
def test_every_preset_keeps_within_the_guaranteed_limits(name):
    settings = Settings.of(replace(sources.open_source(name), shape=(720, 1280)))
    updates = settings.updates()
    assert_within_the_guarantees(make_plan(tuple(updates.values()), settings.shape, TARGET, tuple(updates)))


@pytest.mark.parametrize("shape", [(2160, 3840), (4096, 4096), (1009, 4099), (8, 16384)], ids=str)
def test_so_does_every_kind_of_kernel_on_a_large_grid(shape):
    assert_within_the_guarantees(step_plan(EVERYTHING, shape, TARGET))


@pytest.mark.parametrize("shape", [(1024, 1024), (1080, 1920)], ids=str)
def test_the_yardstick_is_two_passes_a_step(shape):
    plan = step_plan(yardstick.PRESET.read_text(encoding="utf-8"), shape, TARGET)
    passes = render(plan, GUARANTEED).passes
    assert [each.entry for dispatch in plan.main.dispatches for each in passes[dispatch]] == [
        "columns",
        "rows",
    ]


@pytest.mark.parametrize(("backend", "most"), [("Metal", 256), ("Vulkan", 400)])
def test_metal_gets_no_workgroup_that_a_pipeline_with_many_registers_would_drop(backend, most):
    offered = {
        "max-compute-workgroup-storage-size": 32_768,
        "max-compute-invocations-per-workgroup": 1024,
        "max-compute-workgroup-size-x": 1024,
        "max-storage-buffers-per-shader-stage": 31,
        "max-compute-workgroups-per-dimension": 65_535,
        "max-storage-buffer-binding-size": 1 << 30,
        "max-buffer-size": 1 << 30,
    }
    limits = device._limits(offered, backend)
    plan = step_plan(yardstick.PRESET.read_text(encoding="utf-8"), (500, 500), target(limits))
    sources = [each.source for passes in render(plan, limits).passes.values() for each in passes]
    widest = max(int(re.search(r"@workgroup_size\((\d+)\)", each)[1]) for each in sources)
    assert widest == most


def test_an_array_that_no_binding_holds_is_refused():
    with pytest.raises(OutOfMemoryError, match="allows 128 MB"):
        render(step_plan(EVERYTHING, (8192, 8192), TARGET), GUARANTEED)


def test_neither_the_renderer_nor_a_machine_with_no_card_loads_wgpu():
    program = (
        "import sys, playground.core.codegen.wgsl.renderer, playground.backends as backends\n"
        "backends.may_have_gpu = lambda: False\n"
        "try: backends.describe_webgpu()\n"
        "except RuntimeError: print('wgpu' in sys.modules)"
    )
    assert subprocess.check_output([sys.executable, "-c", program], text=True).strip() == "False"


def test_a_matrix_product_is_worked_out_once_for_all_its_channels():
    settings = Settings.of(sources.open_source("regrow"))
    updates = settings.updates()
    plan = make_plan(tuple(updates.values()), settings.shape, TARGET, tuple(updates))
    code = "".join(each.source for passes in render(plan, GUARANTEED).passes.values() for each in passes)
    assert re.findall(r"let \w+ = \w+\(array<f32, (\d+)>", code) == ["48", "128"]
