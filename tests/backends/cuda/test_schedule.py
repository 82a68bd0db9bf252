"""How many kernels typical steps become, and what memory they take. A lost fusion fails here, with no GPU."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from playground.backends.cuda import source
from playground.backends.cuda.card import TYPICAL, Card
from playground.backends.cuda.layout import Layout, Spare, assign_buffers
from playground.backends.cuda.lines import Transform, Tuning
from playground.backends.cuda.listing import listing, step_plan
from playground.backends.cuda.radices import radix_plan
from playground.backends.cuda.schedule import CHAIN_LIMIT, instructions
from playground.language.reader import read_preset
from tests.backends.cuda.loops import LENIA
from tests.language.expressions import presets
from tests.language.texts import preset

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


def kinds(text, shape=(1024, 1024)):
    return [kernel.kind.value for kernel in step_plan(read_preset(text), shape).main]


@pytest.mark.parametrize("shape", SIZES)
def test_a_spectral_filter_with_growth_is_two_kernels(shape):
    assert kinds(LENIA, shape) == ["columns", "rows"]


@pytest.mark.parametrize(
    ("step", "expected"),
    [
        ("a = tanh(a + k * sin(b) + noise())", ["cells"]),
        ("a, b = a + laplacian(a) - a * b * b, b + laplacian(b) + a * b * b", ["cells"]),
        ("a = tanh(conv(a * b, [[1, 2, 1], [0, k, 0], [-1, -2, -1]]) + gradx(a * b))", ["cells"]),
        ("a, b = warp(b, k), warp(a, -k) + roll(b, 1, axis=0)", ["cells"]),
        ("a = tanh(cumsum(a * k, axis=0) + b)", ["scan"]),
        ("a = k * smear(a + b, k, axis=1)", ["scan"]),
        ("a, b = a / mean(a * a), b - max(b)", ["reduce", "cells"]),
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
    kernels = step_plan(read_preset(preset(step, a="x", b="y"))).main
    assert len(kernels) < 30
    assert max(sum(map(instructions, kernel.computed)) for kernel in kernels) <= 2 * CHAIN_LIMIT


def test_only_the_chosen_branch_is_scheduled():
    loop = read_preset(preset("a = choose(how, -a, blur(a, 2))", 'how = { options = ["plain", "blur"] }'))
    assert [len(step_plan(loop, choices={"how": how}).main) for how in (0, 1)] == [1, 2]


def test_a_parameters_value_is_no_part_of_the_source():
    assert listing(read_preset(LENIA)) == listing(read_preset(LENIA.replace("m = 0.25", "m = 0.3")))


def test_no_name_from_a_preset_reaches_the_source():
    text = listing(read_preset(preset("zebra = walrus * okapi\nwalrus = zebra", "okapi = 1", walrus="x")))
    assert "__global__" in text
    assert not any(name in text for name in ("zebra", "walrus", "okapi"))


def test_a_spectral_filter_works_in_place():
    plan = step_plan(read_preset(LENIA), (1024, 1024))
    main = source.calls(plan, Tuning(4, 2, 4))[2]
    keys = assign_buffers(main, Layout(plan, 4), [], plan.fields | plan.carried)
    assert set(keys.values()) == {*plan.fields, *plan.carried}


@given(presets(), st.sampled_from([(48, 64), (35, 22), (8192, 8192)]))
@settings(max_examples=200)
def test_every_kernel_finds_its_values_in_their_buffers(text, shape):
    plan = step_plan(read_preset(text), shape)
    main, loops = source.calls(plan, Tuning(4, 2, 4))[2], plan.fields | plan.carried
    keys = assign_buffers(main, Layout(plan, 4), [], loops)
    held = {node: node for node in (*plan.given, *plan.hoisted, *loops)}
    for call in main:
        assert all(held[keys.get(node, node)] is node for node in call.reads)
        written = {keys[node]: node for node in call.kernel.writes}
        assert len(written) == len(call.kernel.writes)
        assert written.keys().isdisjoint(keys.get(node, node) for node in call.scattered)
        held |= written
    assert all(held.get(Spare(old), held[old]) is new for old, new in loops.items())
    assert all(held[node] is node for node in (*plan.given, *plan.hoisted) if node not in loops)


def test_cufft_takes_only_the_axis_that_needs_it():
    assert kinds(LENIA, (1021, 1024)) == ["cufft", "cells", "cufft", "rows"]


def test_a_transform_must_fit_the_cards_shared_memory():
    large = Card("large", 90, 132, 227 * 1024)
    assert Transform.along(0, (16384, 64), large)
    assert not Transform.along(0, (16384, 64), TYPICAL)


def smooth(length):
    for prime in (2, 3, 5, 7):
        while length % prime == 0:
            length //= prime
    return length == 1


@pytest.mark.parametrize("points", [1, 1 << 24])
def test_just_the_smooth_lengths_have_a_plan(points):
    plans = {length: radix_plan(length, points) for length in range(1, 16385)}
    assert [length for length, plan in plans.items() if bool(plan) != smooth(length)] == []
    assert all(plan.length == length for length, plan in plans.items() if plan)
