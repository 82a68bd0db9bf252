"""How many kernels typical steps become, and what memory they take. A lost fusion fails here, with no GPU."""

import json
from dataclasses import replace

import msgspec
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from playground.core.codegen.listings import cuda_listing
from playground.core.codegen.wgsl import target as wgsl
from playground.core.ir.graph import Node, walk
from playground.core.ir.ops import Op
from playground.core.ir.specs import SPECS
from playground.core.schedule.fft import PRIMES, Pass, Stockham, radix_plan
from playground.core.schedule.grouping import CHAIN_LIMIT
from playground.core.schedule.pipeline import make_plan
from tests.backends.loops import EVERYTHING, LENIA
from tests.backends.plans import CPU, GPU, TARGETS, settings_of, step_plan
from tests.backends.random_programs import presets
from tests.core.language.texts import preset
from tests.loops import mostly_exhaustive

SIZES = [
    (256, 256),
    (512, 512),
    (1080, 1920),
    (2048, 2048),
    (2160, 3840),
    (4096, 4096),
    (8192, 8192),
    (315, 49),
]


def kinds(text, shape=(1024, 1024), on=GPU, **params):
    return [each.kernel.kind.value for each in step_plan(text, shape, on, **params).main.dispatches]


def cuda(text):
    return cuda_listing(settings_of(text).updates(), (64, 64))


@pytest.mark.parametrize("on", TARGETS)
@pytest.mark.parametrize("shape", SIZES)
def test_a_spectral_filter_with_growth_is_two_kernels(shape, on):
    assert kinds(LENIA, shape, TARGETS[on]) == ["columns", "rows"]


@pytest.mark.parametrize(
    ("step", "expected"),
    [
        ("a = tanh(a + k * sin(b) + noise())", ["cells"]),
        ("a, b = a + laplacian(a) - a * b * b, b + laplacian(b) + a * b * b", ["cells"]),
        ("a = tanh(conv(a * b, [[1, 2, 1], [0, k, 0], [-1, -2, -1]]) + gradx(a * b))", ["cells"]),
        ("a, b = warp(b, k), warp(a, -k) + roll(b, 1, axis=0)", ["cells"]),
        ("a = tanh(cumsum(a * k, axis=0) + b)", ["scan"]),
        ("a = k * smear(a + b, k, axis=1)", ["scan"]),
        ("a, b = a / mean(a * a), b - max(b)", ["reduce"]),
        ("a = tanh(blur(a, 2) - blur(a, 5))", ["columns", "rows"]),
        ("a = irfft2((rfft2(a) + k * rfft2(a - a**3)) / (1 + f**2))", ["columns", "rows"]),
        ("a, b = tanh(blur(a, 2) + k * blur(b, 3)), tanh(blur(b, 3) - k * blur(a, 2))", ["columns", "rows"]),
        ("z = ifft2(fft2(z) * exp(1j * f**2)) * (1 - k * abs(z))", ["columns", "rows"]),
        ("a = a + blur(b, k) * sin(9 * r)", ["cells"]),
    ],
)
def test_kernels_of_a_step(step, expected):
    assert kinds(preset(step, "k = 0.5", a="noise()", b="noise()", z="0j")) == expected


@pytest.mark.parametrize("line", ["a = a + noise()", "a = a + sin(t * {})", "a = a + warp(b, {})"])
def test_a_very_long_step_becomes_kernels_that_are_quick_to_compile(line):
    step = "\n".join([*(line.format(number) for number in range(300)), "b = a"])
    kernels = [each.kernel for each in step_plan(preset(step, a="x", b="y")).main.dispatches]
    assert len(kernels) < 30
    assert max(sum(SPECS[node.op].cost for node in kernel.work) for kernel in kernels) <= 2 * CHAIN_LIMIT


def test_only_the_chosen_branch_is_scheduled():
    loop = preset("a = choose(how, -a, blur(a, 2))", 'how = { options = ["plain", "blur"] }')
    assert [len(kinds(loop, how=how)) for how in (0, 1)] == [1, 2]


def test_a_parameters_value_is_no_part_of_the_source():
    assert cuda(LENIA) == cuda(LENIA.replace("m = 0.25", "m = 0.3"))


def test_no_name_from_a_preset_reaches_the_source():
    text = cuda(preset("zebra = walrus * okapi\nwalrus = zebra", "okapi = 1", walrus="x"))
    assert "__global__" in text
    assert not any(name in text for name in ("zebra", "walrus", "okapi"))


def test_a_spectral_filter_works_in_place():
    plan = step_plan(LENIA, (1024, 1024))
    assert (plan.swaps, plan.main.scratch) == ((), ())


def test_only_what_reads_a_parameter_is_worked_out_again_for_it():
    plan = step_plan(preset("a = a * blur(b, p) + blur(b, q)", "p = 1\nq = 2", a="x", b="y"))
    assert [{leaf.attr for leaf in stage.leaves} for stage in plan.setup] == [{"b", "p"}, {"b", "q"}]


@pytest.mark.parametrize("examples", mostly_exhaustive([40, 200], 40))
def test_every_kernel_finds_its_values_in_their_buffers(examples):
    shapes, targets = st.sampled_from([(48, 64), (35, 22), (8192, 8192)]), st.sampled_from(list(TARGETS))
    cases = given(presets(), shapes, targets)
    settings(max_examples=examples)(cases(check_buffers))()


def check_buffers(text, shape, on):
    plan = step_plan(text, shape, TARGETS[on])
    held = {place: node for node, place in (plan.inputs | plan.constants).items()}

    def run(stage):
        for dispatch in stage.dispatches:
            kernel = dispatch.kernel
            read = dict(zip(kernel.reads, dispatch.buffers, strict=False))
            written = dict(zip(dispatch.buffers[len(read) :], kernel.writes, strict=True))
            assert all(held[place] is node for node, place in read.items())
            assert len(written) == len(kernel.writes)
            assert written.keys().isdisjoint(read[node] for node in kernel.scattered)
            assert on == "gpu" or written.keys().isdisjoint(plan.inputs.values())
            held.update(written)

    for stage in plan.setup:
        run(stage)
    steady = {place: held[place] for place in held if held[place] not in plan.fields}
    run(plan.prologue)
    run(plan.main)
    for first, second in plan.swaps:
        held[first], held[second] = held[second], held[first]
    assert [held[plan.inputs[field]] for field in plan.fields] == list(plan.guards)
    assert all(held[place] is node for place, node in steady.items())


@pytest.mark.parametrize("on", [CPU, GPU], ids=list(TARGETS))
def test_a_plan_is_plain_data(on):
    plan = step_plan(EVERYTHING, (32, 48), on)
    nodes = {
        node: index for index, node in enumerate(walk(n for d in plan.dispatches for n in d.kernel.writes))
    }

    def numbered(value):
        assert isinstance(value, Node)
        return nodes[value]

    document = json.loads(msgspec.json.encode(plan, enc_hook=numbered))
    assert len(document["buffers"]) == len(plan.buffers)
    assert len(document["main"]["dispatches"]) == len(plan.main.dispatches) > 5


def test_cufft_takes_only_the_axis_that_needs_it():
    assert kinds(LENIA, (16381, 1024)) == ["library_fft", "cells", "library_fft", "rows"]


def test_a_transform_must_fit_the_cards_shared_memory():
    tall = Pass.along(0, (16384, 64), real=False, inverse=False)
    assert Stockham.of(tall, 227 * 1024)
    assert not Stockham.of(tall, 99 * 1024)


def smooth(length):
    for prime in PRIMES:
        while length % prime == 0:
            length //= prime
    return length == 1


@pytest.mark.parametrize("points", [1, 1 << 24])
def test_a_length_is_split_if_it_can_be_and_else_padded(points):
    for length in [*range(1, 200), *range(200, 8192, 211), 8191, 16384]:
        plan = radix_plan(length, points)
        if smooth(length):
            assert (plan.length, plan.chirped) == (length, 0)
        else:
            assert plan.chirped == length and 2 * length - 1 <= plan.length <= 3 * length


@pytest.mark.parametrize("shape", [(768, 1366), (1964, 3024), (1009, 1009)])
def test_awkward_sizes_are_fused_too(shape):
    assert kinds(LENIA, shape) == ["columns", "rows"]


def test_a_stencils_source_is_stored_rather_than_several_of_its_parts():
    step = "p, q = warp([a, b], 0.1)\na, b = laplacian(0.9 * p + 0.1 * q), laplacian(0.9 * q + 0.1 * p)"
    first, _ = step_plan(preset(step, a="noise()", b="x"), on=replace(GPU, patch_shapes=())).main.dispatches
    assert len(first.kernel.stores) == 2


def test_a_box_is_one_pass_along_each_axis():
    assert sorted(kinds(preset("a = tanh(box(a, k))", "k = 9"))) == ["scan", "slide"]
    assert kinds(preset("a = tanh(box(a, 9))")) == ["cells", "cells"]


@pytest.mark.parametrize(
    ("step", "expected"),
    [
        ("a = tanh(laplacian(a) - mean(a) + max(abs(a)))", ["reduce"]),
        ("a = (a - mean(a)) / std(a)", ["reduce"]),
        ("b = laplacian(a)\na = b / std(b)", ["reduce", "cells"]),
    ],
)
def test_reductions_of_a_field_ride_in_the_step_before(step, expected):
    assert kinds(preset(step)) == expected


def test_a_stencil_waits_for_the_only_kernel_that_uses_it():
    plan = step_plan(
        preset("a = gradx(b) + blur(a, 9)\na += laplacian(a)", a="noise()", b="noise()"), (64, 64)
    )
    stored = [node for each in plan.main.dispatches for node in each.kernel.stores]
    assert all(node.op is not Op.STENCIL for node in stored)


@pytest.mark.parametrize(
    ("step", "steps"),
    [
        ("a, b = a + laplacian(a) - a * b * b, b + laplacian(b) + a * b * b", 8),
        ("a = a + laplacian(a * b, edge='reflect') + sin(t) * blur(b, 3)", 8),
        ("a = conv(a, [[1, 2, 3, 4, 5]])", 8),
        ("a = conv(a, [[1, 2, 3, 4, 5]], edge='zero')", 8),
        ("a, b = roll(b, 1, axis=0), roll(a, -2, axis=1, edge='reflect')", 8),
        ("a = a + laplacian(a**3 - a - laplacian(a))", 4),
        ("a = roll(a, 9, axis=0)", 0),
        ("a = laplacian(warp(a, 0.1))", 0),
        ("a = laplacian(a) / mean(a)", 0),
    ],
)
def test_a_stencil_loop_takes_several_steps_in_a_pass(step, steps):
    block = step_plan(preset(step, a="noise()", b="x")).temporal_block
    assert (block.steps if block else 0) == steps


@pytest.mark.parametrize("on", [GPU, wgsl.target(wgsl.GUARANTEED)], ids=["cuda", "wgsl"])
@pytest.mark.parametrize(
    ("step", "expected"),
    [
        ("a = a + laplacian(a**3 - a - laplacian(a, edge='reflect'))", ["patches"]),
        ("a, b = rk4(lambda u, v: (-gradx(u * v), laplacian(v) - grady(u)), (a, b), 0.1)", ["patches"]),
        ("for _ in range(5):\n    a = (conv(a, [[0, 1, 0], [1, 0, 1], [0, 1, 0]]) + b) / 4", ["patches"]),
        ("a = roll(tanh(a) * b, (1, -1), (0, 1)) + roll(a * a, 1, axis=0, edge='zero')", ["patches"]),
        ("a = warp(laplacian(a), 0.1)", ["cells", "cells"]),
        ("c = a + laplacian(a)\na = c - mean(c)", ["reduce", "cells"]),
        ("c = laplacian(a)\na, b = c / max(abs(c)), b + c", ["reduce", "cells"]),
    ],
)
def test_stages_share_a_pass_and_reductions_ride_along(on, step, expected):
    assert kinds(preset(step, a="noise()", b="x"), on=on) == expected


def test_a_long_run_of_stages_is_cut_where_its_rim_would_cost_more_than_a_store():
    step = "for _ in range(60):\n    a = a + 0.2 * laplacian(a)"
    assert 3 <= len(found := kinds(preset(step))) <= 12 and set(found) == {"patches"}


def test_single_numbers_share_their_last_kernel():
    settings = settings_of(preset("a = a"), (1080, 1920))
    measures = [settings.preset.measure("m", text) for text in ("mean(a)", "std(a)", "max(a) - min(a)")]
    plan = make_plan(settings.lowered(measures), settings.shape, GPU)
    assert [each.kernel.kind.value for each in plan.main.dispatches] == ["reduce", "cells"]


@pytest.mark.parametrize("other", ["cumsum(b, axis=1)", "sin(t)", "noise()", "roll(b, 1, axis=0)"])
def test_the_cpu_blocks_only_stencils_that_ignore_time(other):
    def block(term):
        text = preset(f"a, b = a + laplacian(a) + {term}, a", a="noise()", b="x")
        return step_plan(text, on=CPU).temporal_block

    assert block("b") and not block(other)
