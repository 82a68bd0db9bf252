"""Lines that people write out of habit from shaders and NumPy, and what the messages say of the file."""

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from playground import PlaygroundError, Simulation
from playground.core.reading import read_preset

HEAD = 'format = 1\nfields = { c = "[x, y, x * y]" }\nparams = { k = 0.25, tint = "red" }\n'


def started(step="c = c", **options):
    return Simulation.from_text(f'{HEAD}step = """\n{step}\n"""', (8, 12), backend="cpu", **options)


@pytest.mark.parametrize(
    ("step", "expected"),
    [
        ("c = max(c, 0.)", lambda c: np.maximum(c, 0)),
        ("c = min(c, -1.0)", lambda c: np.minimum(c, -1)),
        ("c = max(0, c)", lambda c: np.maximum(c, 0)),
        ("c = min(c, c[0], 0)", lambda c: np.minimum(np.minimum(c, c[..., :1]), 0)),
        ("c = max(c, [0., 1., 0.])", lambda c: np.maximum(c, [0, 1, 0])),
        ("c = c * max(k, 1)", lambda c: c),
        ("c = min(c, 2 / 2 - 1)", lambda c: np.minimum(c, 0)),
        ("low, high = 0., 1\nc = max(c, low)", lambda c: np.maximum(c, 0)),
        ("def relu(u, low=0.):\n    return max(u, low)\nc = relu(c)", lambda c: np.maximum(c, 0)),
        ("def relu(u, low):\n    return max(u, low)\nc = relu(c, 0.)", lambda c: np.maximum(c, 0)),
        ("for low in (-1., 0.):\n    c = max(c, low)", lambda c: np.maximum(c, 0)),
        ("c = max(c, axis=0)", lambda c: c.max(0, keepdims=True) + 0 * c),
        ("c = max(c, (0, 1))", lambda c: c.max((0, 1)) + 0 * c),
    ],
)
def test_min_and_max_compare_with_a_float_or_a_field(step, expected):
    sim = started(step)
    before = sim.fields["c"]
    sim.step()
    assert_array_equal(sim.fields["c"], expected(before))
    assert not read_preset(f'{HEAD}step = """{step}"""').warnings


def test_a_bare_whole_number_is_an_axis_with_a_warning_that_gives_both_spellings():
    (warning,) = read_preset(f'{HEAD}step = "c = max(c, 0)"', "mine.toml").warnings
    assert warning.startswith("mine.toml:4:13: ")
    assert "max(c, axis=0)" in warning and "max(c, 0.0)" in warning
    sim = started()
    assert_array_equal(sim.evaluate("max(c, 0)"), sim.fields["c"].max(0, keepdims=True))


@pytest.mark.parametrize(
    ("step", "numbers"),
    [
        ("c = max(c, 0,5)", ["0.5"]),
        ("c = mix(c, k*2,25 * c)", ["2.25"]),
        ("c = max(c, -0,2, 1,8)", ["0.2", "1.8"]),
        ("c = clip(c,0,1)", []),
        ("c = clip(c, 0, 1)", []),
        ("c = clip(c, 0.5,1)", []),
        ("c1 = c; c = clip(c1,0, 1)", []),
        ("c = c + min(1,2)", []),
    ],
)
def test_a_decimal_comma_among_spaced_arguments_gets_a_warning(step, numbers):
    warnings = read_preset(f'{HEAD}step = "{step}"').warnings
    for warning, number in zip(warnings, numbers, strict=True):
        assert f"{number.replace('.', ',')} is two arguments; write {number} for one number" in warning


def test_a_reduction_is_by_channel_unless_it_names_all_three_axes():
    sim = started()
    c = sim.fields["c"].astype(float)
    assert_allclose(sim.evaluate("mean(c)"), c.mean((0, 1)), atol=1e-7)
    for name in ("sum", "mean", "std", "min", "max"):
        assert_allclose(sim.evaluate(f"{name}(c, axis=(0, 1, 2))"), getattr(c, name)(), atol=1e-5)
        assert_allclose(sim.evaluate(f"{name}(c[0], axis=(0, 1, 2))"), getattr(c[..., 0], name)(), atol=1e-5)


def test_one_point_of_a_field_is_a_number():
    points = {
        name: f'sample(c[0] + c[1], 0.25, 2 * k, filter="{name}")' for name in ("linear", "nearest", "cubic")
    }
    table = started().measure(1, measures=points)
    assert_allclose([table[name][0] for name in points], 0.75)
    assert started(bindings={"k": "sample(c[0], 0.5, 0)"}).params["k"] == 0.5
    assert started().measure(1, measures={"line": "sample(c[0], x, 0)"})["line"].ndim == 3


def test_a_series_reads_a_bound_parameter_at_its_own_step():
    sim = started(bindings={"k": "n"})
    table = sim.measure(6, every=2, measures={"k": "k", "count": "n"})
    assert table["k"].tolist() == table["count"].tolist() == [2, 4, 6]


@pytest.mark.parametrize("step", ["c = c\nfor i in range(2):\nc = c", "c = c\nc = (c\n]"])
def test_pythons_own_messages_cite_lines_of_the_file(step):
    with pytest.raises(PlaygroundError, match=r"preset.toml:7:.* on line 6"):
        started(step)


@pytest.mark.parametrize(("text", "colour"), [("255, 51, 0", (1, 0.2, 0)), ("2, 1, 0", (2, 1, 0))])
def test_a_colour_may_be_typed_in_bytes(text, colour):
    assert started(params={"tint": text}).params["tint"] == colour
