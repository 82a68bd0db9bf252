"""The conventions that presets rely on, each with an answer that can be checked by eye."""

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from playground import PlaygroundError
from tests.core.language.texts import preset

SHAPE = (9, 12)
ORIGIN = (4, 6)
DOT = "(x == 0) & (y == 0)"


@pytest.fixture
def after_step(simulate):
    def run(step, params="", shape=SHAPE, **fields):
        sim = simulate(preset(step, params, **fields), shape)
        sim.step()
        return dict(sim.fields)

    return run


def test_coordinates_have_square_cells_and_one_at_the_origin(after_step):
    out = after_step("a, b, c, d = x, y, r, theta", a=0, b=0, c=0, d=0, shape=(8, 13))
    assert_array_equal(out["a"][0], (np.arange(13) - 6) / 4)
    assert_array_equal(out["b"][:, 0], (np.arange(8) - 4) / 4)
    assert np.argwhere(out["c"] == 0).tolist() == [[4, 6]]
    assert out["d"][7, 6] == pytest.approx(np.pi / 2)


def test_row_zero_is_the_top_of_the_picture(simulate):
    text = preset("a = a", a="row == 0") + '\n[views]\nmain = ["a", "a", "a"]'
    frame = simulate(text, SHAPE).frame()
    assert (frame[0] == 255).all() and (frame[1:] == 0).all()


def test_nyquist_is_negative_except_against_a_half_spectrum(after_step):
    out = after_step("a, b, c = fx, fy, irfft2(rfft2(c) * fx)", a=0, b=0, c="1 - 2 * (col % 2)", shape=(8, 8))
    assert out["a"][0, 4] == out["b"][4, 0] == -0.5
    assert_allclose(out["c"][0], [0.5, -0.5] * 4, atol=1e-6)


def test_one_gain_fits_both_layouts_in_one_step(after_step):
    step = "gain = exp(-9 * f**2)\na, b = irfft2(rfft2(a) * gain), real(ifft2(fft2(a) * gain))"
    out = after_step(step, a="noise()", b=0)
    assert out["a"].std() > 0.1
    assert_allclose(out["a"], out["b"], atol=1e-6)


def test_a_lists_centre_is_at_half_its_size_and_convolution_does_not_flip_it(after_step):
    out = after_step("a = conv(a, [[1, 2, 3, 4], [5, 6, 7, 8]])", a=DOT)["a"]
    assert out[ORIGIN] == 7
    assert out[3:5, 4:8].tolist() == [[1, 2, 3, 4], [5, 6, 7, 8]]


def test_an_expressions_centre_is_the_origin_cell(after_step):
    out = after_step(f"b = conv(a, {DOT})", a="noise()", b=0)
    assert_allclose(out["b"], out["a"], atol=2e-6)


def test_stencils_are_in_cell_units(after_step):
    out = after_step("a, b, c = laplacian(a), gradx(b), grady(c)", a=DOT, b="3 * col", c="2 * row")
    assert out["a"][3:6, 5:8].tolist() == [[0, 1, 0], [1, -4, 1], [0, 1, 0]]
    assert (out["b"][:, 1:-1] == 3).all() and (out["c"][1:-1] == 2).all()


def test_cumsum_and_cummax_start_at_the_edge(after_step):
    out = after_step("a, b = cumsum(a, axis=0), cummax(b, axis=1)", a=1, b="col == 9")
    assert out["a"][:, 0].tolist() == list(range(1, 10))
    assert out["b"][0].tolist() == [0] * 9 + [1] * 3


@pytest.mark.parametrize("call", ["smear({}, 0.9, axis=0)", "smear({}, 0.9, axis=1)", "box({}, 2)"])
def test_smear_and_box_have_no_seam(after_step, call):
    moved = "roll({}, (4, 5), (0, 1))"
    out = after_step(
        f"a, b = {call.format(moved.format('a'))}, {moved.format(call.format('a'))}", a="noise()", b=0
    )
    assert_allclose(out["a"], out["b"], atol=1e-6)


def test_a_small_box_stays_accurate_on_a_long_line(after_step):
    step = "a, b = box(a, 1), conv(a, [[1, 1, 1], [1, 1, 1], [1, 1, 1]]) / 9"
    out = after_step(step, a="uniform()", b=0, shape=(8, 16384))
    assert_allclose(out["a"], out["b"], atol=2e-6)


def test_direct_fft_and_scan_count_the_same_neighbours(after_step):
    ones = "[[1, 1, 1], [1, 1, 1], [1, 1, 1]]"
    step = f'a, b, c = conv(a, {ones}, "direct"), round(conv(a, {ones}, "fft")), round(9 * box(a, 1))'
    out = after_step(step, a="uniform() < 0.4", b=0, c=0)
    assert out["a"].max() > 4
    assert_array_equal(out["a"], out["b"])
    assert_array_equal(out["a"], out["c"])


def test_warp_turns_clockwise_then_moves(after_step):
    out = after_step("a = warp(a, rotate=pi / 2, dx=1)", a="(col == 9) & (row == 4)")["a"]
    assert np.argwhere(out > 0.99).tolist() == [[7, 7]]


def test_a_checkerboards_squares_are_all_one_size(after_step):
    for side, squares in [(110, 22), (182, 26), (90, 30)]:
        out = after_step("a = checkerboard(squares)", f"squares = {squares}", shape=(side, side))["a"]
        assert set(np.diff(np.flatnonzero(np.diff(out[0])))) == {side // squares}


def test_statements_run_in_order_and_tuples_assign_at_once(after_step):
    out = after_step("    a, b = b, a\n    c = d = a + 1\n    d *= 2  # indented, too", a=1, b=2, c=0, d=0)
    assert [out[name][0, 0] for name in "abcd"] == [2, 1, 3, 6]


def test_a_presets_own_names_shadow_values_from_there_on_but_never_functions(after_step):
    out = after_step("a = f\nf = 2\nb = f + t\nc = noise * noise()", "noise = 3\nt = 5", a=0, b=0, c=0)
    assert out["a"][0, 6] == 0.5 and (out["b"] == 7).all()
    assert 2 < out["c"].std() < 4


def test_a_start_may_use_parameters_and_earlier_fields(simulate):
    sim = simulate(preset("a = a", "k = 2", a="k * col", b="a + 1j"), SHAPE)
    assert (sim.fields["a"].dtype, sim.fields["b"].dtype) == (np.float32, np.complex64)
    assert sim.fields["b"][0, 3] == 6 + 1j


def test_n_counts_the_steps_before_this_one(simulate):
    sim = simulate(preset("a, b = a + n, t", a=0, b=0), SHAPE)
    sim.step(31)
    assert (sim.fields["a"][0, 0], sim.fields["b"][0, 0]) == (sum(range(31)), 0.5)


def test_hoisted_work_follows_its_parameters_and_fields(simulate):
    sim = simulate(preset("a = a + k * col + sum(b)", "k = 1", a=0, b=0), SHAPE)
    sim.step(2)
    sim.params["k"] = 10
    sim.step()
    sim.fields["b"] = np.ones(SHAPE)
    sim.step()
    assert sim.fields["a"][0, 1] == 2 + 10 + 10 + 9 * 12


def test_only_the_chosen_branch_runs(simulate):
    sim = simulate(
        preset("a = choose(way, a + 1, 0 / 0 * a)", 'way = { options = ["up", "bad"] }', a=0), SHAPE
    )
    sim.step(3)
    sim.params["way"] = "bad"
    with pytest.raises(PlaygroundError, match="'a' became NaN or infinite at step 4"):
        sim.step(5)
    assert sim.steps == 3 and (sim.fields["a"] == 3).all()


@pytest.mark.parametrize(
    "call",
    ["clip({}, 0, 1)", "minimum(1, {})", "maximum({}, 0)", "max({})", "min({})", "cummax({}, 1)", "sign({})"],
)
def test_nan_is_not_swallowed(simulate, call):
    sim = simulate(preset("a = " + call.format("sqrt(a)"), a=f"1 - 2 * ({DOT})"), SHAPE)
    with pytest.raises(FloatingPointError):
        sim.step()


def test_a_file_as_windows_saves_it_reads_the_same(simulate):
    text = preset("µ = 2\na = µ * a")
    clean, saved = (simulate(each, SHAPE) for each in (text, "\ufeff" + text.replace("\n", "\r\n")))
    clean.step()
    saved.step()
    assert_array_equal(saved.fields["a"], clean.fields["a"])
