"""Stages and steps that are fused into patches give the bits of separate kernels, in every shape of patch."""

import random

import numpy as np
import pytest

from playground.core.codegen.cuda import target as cuda
from playground.core.codegen.wgsl import target as wgsl
from playground.errors import DivergedError
from tests.core.language.texts import preset
from tests.loops import mostly_exhaustive

pytestmark = pytest.mark.parametrize(
    "backend", [pytest.param("cuda", marks=pytest.mark.gpu), pytest.param("webgpu", marks=pytest.mark.webgpu)]
)

EDGES = ["wrap", "wrap", "zero", "clamp", "reflect"]
NEAR = [
    "laplacian({}, edge='{edge}')",
    "gradx({}, edge='{edge}')",
    "grady({}, edge='{edge}')",
    "conv({}, [[1, k], [0, -1]], edge='{edge}')",
    "conv({}, [[1, 0, -2, 0, 1], [0, 1, 1, 0, 0], [1, 0, 0, 0, 2], [0, 0, 1, 0, 0]], 'direct', '{edge}')",
    "roll({}, ({down}, {right}), (0, 1), edge='{edge}')",
    "roll({}, {right}, 1, edge='{edge}')",
    "rk4(lambda w: gradx(w, edge='{edge}') * b, {}, 0.3)",
]
LEAVES = ["a", "b", "a * b", "real(z)", "a + x * y", "b * still", "a * uniform()", "b + sin(9 * t)", "col"]
OTHERS = ["a", "b", "still", "mean(still, axis=0)", "warp(still, 0.1 * t)", "imag(z)"]
OTHERS += ["roll(still, (128, -77), (0, 1))", "roll(still, (-128, 9), (0, 1), edge='reflect')"]
SHAPES = [(8, 8), (9, 131), (144, 260), (101, 227), (152, 132)]


def expression(draw, depth):
    if not depth:
        return draw.choice(LEAVES)
    inner = f"tanh({expression(draw, depth - 1)}) + {draw.choice(OTHERS)}"
    down, right = draw.choices([-3, -2, -1, -1, 1, 1, 2, 4], k=2)
    return draw.choice(NEAR).format(inner, edge=draw.choice(EDGES), down=down, right=right)


@pytest.fixture
def with_shapes(simulate, backend, monkeypatch):
    """Starts a loop whose patches may take only the shapes that `choose` picks from its back end's."""
    module = cuda if backend == "cuda" else wgsl
    usual = module._patch_shapes

    def start(text, shape, choose):
        monkeypatch.setattr(module, "_patch_shapes", lambda *given: tuple(choose(usual(*given))))
        return simulate(text, shape)

    return start


def patches_of(sim):
    loop = sim._engine._session.loop
    return [each.kernel.patch for each in getattr(loop, "loop", loop).plan.dispatches if each.kernel.patch]


@pytest.mark.parametrize("seed", mostly_exhaustive(range(40), 0, 1))
def test_patches_have_the_bits_of_separate_kernels(with_shapes, seed):
    draw = random.Random(seed)
    for _ in range(50):  # until a program is drawn that the scheduler fuses in these shapes
        first, second = expression(draw, draw.randint(1, 3)), expression(draw, draw.randint(0, 1))
        step = f"a, b = tanh({first}), clip(b - 0.2 * {second}, -1, 1)" + draw.choice(
            ["", "\nz = z * 1j + a"]
        )
        text = preset(step, "k = 0.6", a="noise()", b="sin(9 * r)", z="exp(1j * theta)", still="uniform()")
        shape, start = draw.choice(SHAPES), draw.randrange(5)
        fused = with_shapes(text, shape, lambda shapes, start=start: shapes[start::5])
        if patches_of(fused):
            break
    assert patches_of(fused)
    separate = with_shapes(text, shape, lambda shapes: ())
    for sim in (fused, separate):
        sim.step(11)
    assert not patches_of(separate)
    for name in fused.fields:
        np.testing.assert_array_equal(fused.fields[name], separate.fields[name])


def test_the_guard_sees_every_step_of_a_pass_and_none_of_the_rim(simulate):
    step = "a = where(abs(a) < 9, 1 + 0.1 * laplacian(laplacian(a)), 1) / (1 - (n == 10) * (col == 70))"
    sim = simulate(
        preset(f"{step}\nb = sqrt(2.5 - abs(gradx(b - b + col, edge='clamp')))", a="1", b="1"), (64, 140)
    )
    assert any(patch.steps > 1 for patch in patches_of(sim))
    with pytest.raises(DivergedError, match="step 11"):
        sim.step(32)
    assert sim.steps == 10
