"""The specs, the verifier, the printer and the interpreter."""

from dataclasses import replace
from unittest.mock import Mock, patch

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from playground.core.codegen.listings import format_graph
from playground.core.ir.graph import Node, as_complex, as_node, param, stored, walk
from playground.core.ir.interpreter import interpret
from playground.core.ir.meanings import Environment
from playground.core.ir.ops import Op
from playground.core.ir.specs import BEFORE_LOWERING, SPECS
from playground.core.ir.types import FIELD, HALF, SCALAR
from playground.core.ir.verifier import InvalidGraphError, verify
from playground.core.language.library import maths
from playground.core.reading import read_preset
from playground.core.schedule.rewrites import without_complex
from tests.backends.plans import TARGETS, settings_of
from tests.backends.random_programs import presets
from tests.core.language.texts import preset

A, Z = stored("a"), stored("z", FIELD.with_complex(True))


def test_every_operation_has_a_spec():
    assert SPECS.keys() == set(Op)


@pytest.mark.parametrize(
    ("node", "fault"),
    [
        (Node(Op.ADD, [A], FIELD), "takes 2 arguments"),
        (Node(Op.ADD, [A, A], SCALAR), "should be field, not scalar"),
        (Node(Op.ADD, [A, stored("s", HALF)], FIELD), "cannot be mixed"),
        (Node(Op.FLOOR, [Z], Z.type), "real values only"),
        (Node(Op.SAMPLE, [A, A, A], FIELD, "mirror"), "attribute"),
        (Node(Op.STENCIL, [A, as_node(1)], FIELD, (1,)), "attribute"),
        (Node(Op.BROADCAST, [A], SCALAR), "cannot narrow"),
        (Node(Op.WIDTH, [], SCALAR), "should be gone"),
    ],
)
def test_the_verifier_names_the_fault(node, fault):
    with pytest.raises(InvalidGraphError, match=fault):
        verify([-node], forbidden=BEFORE_LOWERING)


@given(presets(), st.sampled_from(list(TARGETS.values())), st.sampled_from([(12, 10), (11, 13)]))
def test_lowering_and_each_rewrite_keep_a_graph_valid_and_its_meaning(text, target, shape):
    settings, rng = settings_of(text, shape), np.random.default_rng(0)
    arrays = {field.value: rng.normal(size=shape) for field in settings.preset.fields.values()}
    arrays |= {
        node: rng.normal(size=node.shape(shape)) for node in settings.preset.leaves if node.type.extent
    }
    env, written = Environment(arrays, settings.numbers, 3, 4), list(settings.preset.updates.values())
    stages = [written, settings.lowered(written)]
    for rewrite in target.rewrites:
        stages.append(rewrite(stages[-1], shape, target))
    for roots in stages:
        verify(roots)
        assert np.allclose(interpret(roots, shape, env), interpret(written, shape, env), 0, 1e-9)


def test_the_printer_gives_each_operation_a_line():
    updates = settings_of(preset("a = tanh(k * cumsum(a, axis=1, reverse=True) + 2)", "k = 1")).updates()
    assert [" ".join(line.split()) for line in format_graph({"a": updates[A]}).splitlines()] == [
        "%0 = param[k] : scalar",
        "%1 = input[a] : field",
        "%2 = scan[kind=sum, axis=1, reverse] %1 : field",
        "%3 = multiply %0, %2 : field",
        "%4 = add %3, 2 : field",
        "%5 = tanh %4 : field",
        "a <- %5",
    ]


@pytest.mark.parametrize(
    "text",
    [
        "z / w",
        "k / w",
        "abs(z) * w",
        "conj(z) * w - z",
        "where(k > 0, z, 1)",
        "(z == w) + (z != k)",
        "imag(z / k) + 1j",
    ],
)
def test_a_complex_number_is_worked_out_from_real_ones_alone(text):
    scope = read_preset(preset("z, w = k + 2j, 0.5 - 1j * k", "k = 0.3"))
    value, env = scope.expression(text), Environment(params={"k": 0.3})
    (parts,) = without_complex([Node(Op.CONJ, [as_complex(value)], SCALAR.with_complex(True))])
    real, imag = (each.item() for each in interpret(parts, (8, 8), env))
    assert not any(node.type.complex for node in walk(parts))
    assert complex(real, -imag) == pytest.approx(interpret([value], (8, 8), env)[0].item())


@given(st.integers(1, 300), st.floats(-2, 302), st.integers(0, 9))
def test_a_number_among_many_keys_is_found_by_halves(count, x, seed):
    xs, ys = np.arange(count), np.random.default_rng(seed).random(count).round(3)
    root = maths.interp(param("x"), tuple(map(as_node, xs.tolist())), tuple(map(as_node, ys.tolist())))
    less = Mock(wraps=SPECS[Op.LESS].meaning)
    with patch.dict(SPECS, {Op.LESS: replace(SPECS[Op.LESS], meaning=less)}):
        (found,) = interpret([root], (1, 1), Environment(params={"x": x}))
    assert found.item() == pytest.approx(np.interp(x, xs, ys), abs=1e-12)
    assert less.call_count <= count.bit_length()
