"""All generated CUDA compiles. NVRTC needs no GPU, so this runs everywhere."""

import sys
import zlib
from dataclasses import replace

import numpy as np
import pytest

from playground.analysis.analyser import Analyser, profiles
from playground.backends.cuda import array_launches as launches
from playground.core.codegen.cuda import outer_sums
from playground.core.codegen.cuda.renderer import render
from playground.core.codegen.cuda.target import TYPICAL, Tuning, target
from playground.core.codegen.cuda.walkers import ScanShape
from playground.core.schedule.fft import Pass, Stockham
from playground.core.schedule.pipeline import make_plan
from playground.core.schedule.plan import BatchAxis
from playground.core.transforms import finish
from playground.core.transforms.enlargement import enlargement
from playground.errors import BackendError
from playground.formats import presets
from tests.backends.loops import EVERYTHING, LENIA, STENCILS
from tests.backends.plans import GPU, cuda_sources, settings_of, step_plan
from tests.core.language.cases import BATCHES
from tests.loops import mostly_exhaustive

if sys.platform == "darwin":
    pytest.skip("NVIDIA has no compiler for macOS", allow_module_level=True)

from playground.backends.cuda import compiler
from playground.core.language.schema import FINISH_CONTROLS

ELF = b"\x7fELF"
PATHS = {entry.name: entry.path for entry in presets.listing()}
# Convolutions are slow to compile, so of their batches, and those for each edge, only the last are quick.
QUICK_BATCHES = [batch for batch in BATCHES if batch.name not in ("convolution1", "edges1", "edges2")]


def assert_compile(texts, architecture=TYPICAL.architecture):
    assert {code[:4] for code in compiler.cubins(list(set(texts)), architecture)} == {ELF}


@pytest.mark.parametrize("name", mostly_exhaustive(PATHS, "gray-scott", "low-pass", "physarum"))
def test_a_preset_compiles_with_its_starts_views_and_every_choice(name):
    text = presets.read(PATHS[name])
    settings = settings_of(text)
    preset, texts = settings.preset, cuda_sources(step_plan(text))
    for choice in settings.choices:
        for option in range(len(preset.params[choice].options)):
            texts += cuda_sources(step_plan(text, **{choice: option}))
    for view in preset.views.values():
        texts += cuda_sources(make_plan(settings.lowered([view.pixels]), preset.shape, GPU))
    for field in preset.fields.values():
        texts += cuda_sources(
            make_plan(settings.lowered(field.starts), preset.shape, GPU, guarded=True, hoist=False)
        )
    assert_compile(texts)


@pytest.mark.parametrize("batch", mostly_exhaustive(BATCHES, *QUICK_BATCHES), ids=lambda batch: batch.name)
def test_every_function_compiles(batch):
    assert_compile(cuda_sources(step_plan(batch.text, (32, 64))))


@pytest.mark.parametrize(
    "shape", mostly_exhaustive([(8, 8), (315, 49), (37, 53), (2160, 3840), (8192, 16384)], (37, 53))
)
def test_every_kind_of_kernel_compiles_at_awkward_sizes(shape):
    assert_compile(cuda_sources(step_plan(EVERYTHING, shape)))


@pytest.mark.parametrize("shape", [(33, 45), (512, 512)])
def test_a_spectrums_picture_and_profiles_compile(shape):
    settings = settings_of(presets.find("life").text, shape)
    signal = next(iter(settings.preset.fields.values())).signal
    graphs = [Analyser().view(signal).pixels], profiles(Analyser(), signal)
    plans = (make_plan(settings.lowered(roots), shape, GPU) for roots in graphs)
    assert_compile(text for plan in plans for text in cuda_sources(plan))


def test_the_whole_finish_compiles_on_the_grid_and_as_a_print():
    settings = settings_of(presets.find("fft").text)
    view = finish.finished(settings.plain_view(), finish.stages({}, moving=FINISH_CONTROLS) | {"dither"})
    cut = enlargement(settings.lowered(view.channels), settings.shape)
    graphs = (settings.lowered([view.pixels]), cut.sources, cut.results)
    assert_compile(text for roots in graphs for text in cuda_sources(make_plan(roots, settings.shape, GPU)))


@pytest.mark.parametrize(
    "text", mostly_exhaustive([LENIA, EVERYTHING], EVERYTHING), ids=["lenia", "everything"]
)
def test_a_batch_compiles(text):
    updates = settings_of(text, (32, 48)).updates()
    members = BatchAxis(4, frozenset(updates))
    assert_compile(
        cuda_sources(make_plan(tuple(updates.values()), (32, 48), GPU, tuple(updates), members=members))
    )


@pytest.mark.parametrize(
    "shape", mostly_exhaustive([(2160, 3840), (1964, 3024), (8192, 16384)], (8192, 16384)), ids=str
)
@pytest.mark.parametrize("text", [EVERYTHING, STENCILS], ids=["everything", "stencils"])
def test_no_launch_asks_for_more_shared_memory_than_a_consumer_card_has(text, shape):
    """The compiler itself refuses more than that much of the kind that a kernel declares."""
    card, tuning = replace(TYPICAL, architecture=75, shared_bytes=48 * 1024), Tuning.usual(shape)
    launches = render(step_plan(text, shape, target(card, tuning)), card, tuning).values()
    assert max(launch.shared_bytes for launch in launches) <= card.shared_bytes
    assert_compile([launch.source for launch in launches if "__shared__ Complex" not in launch.source], 75)


@pytest.mark.parametrize("architecture", [75, 120])
def test_the_oldest_and_newest_cards_compile(architecture):
    assert_compile(cuda_sources(step_plan(LENIA)), architecture)


@pytest.mark.parametrize("name", mostly_exhaustive(["f4", "f8", "c8", "c16"], "f4", "c16"))
def test_the_array_kernels_compile_for_each_precision(name):
    dtype = np.dtype(name)
    built = [launches.fold(dtype, 1), launches.pointwise("multiply", dtype, dtype, 1)]
    built += [launches.pointwise(each, dtype, np.finfo(dtype).dtype, 1) for each in ("magnitude", "phase")]
    built += [launches.convolve(dtype, "zero", kernel, 1, 8, 8) for kernel in ((7, 31), (40, 2))]
    assert_compile(launch.source for launch in built)


def test_the_other_array_kernels_compile():
    floats = [np.dtype(name) for name in ("f4", "f8", "c8", "c16")]
    built = [launches.gather(np.dtype(name), floats[3], 2, "reflect", 1) for name in ("?", "i1", "f2", "c8")]
    for kind, name, value_bytes in (
        ("sum", "i8", 8),
        ("max", "u8", 8),
        ("smear", "f4", 8),
        ("smear", "f8", 16),
    ):
        for axis in (0, 1):
            shape = ScanShape.along(axis, 1 << 20, value_bytes)
            built.append(
                launches.scan(shape, kind, np.dtype(name), 1, reverse=True, exclusive=True, totals=False)
            )
    for axis, length, real in ((0, 60, False), (1, 60, False), (1, 60, True), (1, 63, True), (1, 2, True)):
        for inverse in (False, True):
            work = Pass.along(axis, (length, length), real=real, inverse=inverse)
            built.append(launches.transform(work, Stockham.of(work, 1 << 16), TYPICAL, Tuning(4, 1, 4)))
    tall = Pass(0, 64, 64, 128, real=False, inverse=False)
    built.append(launches.transform(tall, Stockham.of(tall, 1 << 16), TYPICAL, Tuning(4, 1, 32), parts=64))
    built += [launches.finite(real, 1) for real in floats[:2]]
    built.append(launches.real_ends(floats[0], 1))
    assert_compile([launch.source for launch in built] + ['#include "checksum.cu"', '#include "pixels.cu"'])


def test_a_failed_compile_carries_the_compilers_log():
    with pytest.raises(compiler.CompileError, match="nonsense") as caught:
        compiler.cubin("__global__ void broken() { nonsense; }", TYPICAL.architecture)
    assert "step.cu" in caught.value.log


def test_the_cache_is_used_and_a_damaged_entry_is_replaced(tmp_path, monkeypatch):
    monkeypatch.setenv("PLAYGROUND_CACHE", str(tmp_path))
    text = '#include "checksum.cu"'
    code = compiler.cubin(text, 86)
    (entry,) = (tmp_path / "kernels").iterdir()
    entry.write_bytes(entry.read_bytes()[:-9])
    assert compiler.cubin(text, 86) == code
    monkeypatch.delattr(compiler, "compile_source")
    assert compiler.cubin(text, 86) == code


@pytest.mark.parametrize(
    ("version", "supported", "architecture", "remedy"),
    [
        ((13, 0), [75, 90, 120], 61, "6.1.*needs a CUDA 12 toolkit"),
        ((12, 0), [50, 61, 90], 120, "12.0.*toolkit 12.8 or newer"),
        ((13, 0), [75, 90, 120], 140, "a newer CUDA toolkit"),
        ((12, 0), [50, 61, 90], 35, "too old"),
    ],
)
def test_a_card_that_nvrtc_lacks_is_told_its_toolkit(monkeypatch, version, supported, architecture, remedy):
    success = compiler.nvrtc.nvrtcResult.NVRTC_SUCCESS
    monkeypatch.setattr(compiler, "version", lambda: version)
    monkeypatch.setattr(compiler.nvrtc, "nvrtcGetSupportedArchs", lambda: (success, supported))
    with pytest.raises(BackendError, match=f"NVRTC {version[0]}.0 cannot compile for the card .*{remedy}"):
        compiler.check_architecture("card", architecture)


@pytest.mark.parametrize("architecture", [35, 86, 990])
def test_the_check_of_a_card_agrees_with_the_compiler(architecture):
    if architecture == 86:
        compiler.check_architecture("card", architecture)
        assert compiler.cubin("", architecture).startswith(ELF)
        return
    with pytest.raises(BackendError, match="cannot compile for"):
        compiler.check_architecture("card", architecture)
    with pytest.raises(compiler.CompileError):
        compiler.cubin("", architecture)


@pytest.mark.parametrize("real", ["float", "double"])
def test_the_sum_for_a_matrix_s_gradient_compiles(real):
    assert_compile(each.source for each in outer_sums.launches(real, 20, 7, 192)[:2])


@pytest.mark.parametrize(
    "text",
    mostly_exhaustive([EVERYTHING, STENCILS, *(each.text for each in BATCHES)], EVERYTHING),
    ids=lambda text: f"{zlib.crc32(text.encode()):x}",
)
def test_steps_compile_in_float64(text):
    wide = target(TYPICAL, Tuning(4, 2, 4), "float64")
    assert_compile(cuda_sources(step_plan(text, (270, 480), wide)))
