"""A sheet's picture is its members' pictures, and what a member gives the main loop."""

import math
import sys
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from playground.analysis import sheet as sheets
from playground.analysis.mutation import vital_signs
from playground.analysis.sheet import MapAxis, Sheet
from playground.core.ir.graph import stored
from playground.core.ir.params import Param
from playground.core.ir.types import table_type
from playground.core.schedule.pipeline import make_plan
from playground.core.transforms.lowering import lower
from playground.engine.engine import Engine
from playground.engine.settings import Settings
from playground.formats.state import State
from playground.timeline.history import History
from tests.backends.plans import GPU, cuda_sources
from tests.core.language.texts import preset

FADING = preset("a = k * roll(a, 1, 0)", "k = 1")
LOOKS = [{"k": k} for k in (1, 0.9, -0.8, 0.7)]


@pytest.mark.parametrize("shape", [(16, 16), (9, 13)])
def test_each_tile_is_the_frame_of_that_look_run_alone(backend, shape):
    state = State(FADING, "p.toml", shape)
    sheet = Sheet(state, LOOKS, backend)
    sheet.batch.advance(2)
    picture = np.asarray(sheet.draw()).view(np.uint8).reshape(2, shape[0], 2, shape[1], 4)
    for index, look in enumerate(LOOKS):
        alone = Engine(replace(state, params=look), backend)
        alone.advance(sheet.batch.step)
        np.testing.assert_array_equal(picture[index // 2, :, index % 2, :, :3], alone.frame())


def test_at_the_same_size_a_member_is_adopted_whole_and_rewind_undoes_it(backend):
    engine = Engine(State(FADING, "p.toml", (16, 16)), backend)
    history = History(engine)
    engine.advance(3)
    before, sheet = engine.field("a"), Sheet(engine.state(), LOOKS, backend)
    sheet.adopt(2, engine)
    assert (engine.params, engine.step) == ({"k": -0.8}, sheet.batch.step)
    np.testing.assert_array_equal(engine.field("a"), sheet.batch.state(2).fields["a"])
    history.go_to(history.last_cut())
    assert engine.params == {"k": 1}
    np.testing.assert_array_equal(engine.field("a"), before)


@pytest.mark.parametrize(("k", "step"), [(1, 3), (0, 0)])
def test_at_another_size_the_fields_carry_on_unless_they_are_dead(backend, k, step):
    engine = Engine(State(FADING, "p.toml", (24, 32), params={"k": k}), backend)
    start = engine.field("a")
    engine.advance(3)
    developed = engine.field("a")
    Sheet(State(FADING, "p.toml", (8, 8)), LOOKS, backend).adopt(1, engine)
    assert (engine.params, engine.shape, engine.step) == ({"k": 0.9}, (24, 32), step)
    np.testing.assert_array_equal(engine.field("a"), developed if k else start)


def test_only_parameters_that_show_are_varied():
    params = 'rule = { options = ["one", "two"] }\nfirst = 1\nsecond = 1\nsown = 1\nidle = 1'
    state = State(preset("a = a * choose(rule, first, second)", params, a="sown * noise()"), "p.toml")

    def names(rule, **options):
        settings = Settings.of(replace(state, params={"rule": rule}))
        return [each.name for each in sheets.visible_params(settings, **options)]

    assert (names(0), names(1), names(1, starts=True)) == (["first"], ["second"], ["second", "sown"])


@pytest.mark.parametrize(("seconds", "shape"), [(0.001, (128, 128)), (0.02, (96, 96)), (1, (64, 64))])
def test_a_slower_cpu_gets_smaller_members(monkeypatch, seconds, shape):
    monkeypatch.setattr(sheets, "_seconds", lambda work: seconds)
    assert sheets.largest_sheet(State(FADING, "p.toml", (256, 256)), LOOKS, "cpu").base.shape == shape


@given(st.tuples(st.integers(8, 4096), st.integers(8, 4096)), st.sampled_from([64, 128, 256]))
def test_a_member_is_never_larger_than_the_grid_or_much_larger_than_asked(grid, side):
    shape = sheets.member_shape(grid, side)
    assert 8 <= shape[0] <= grid[0] and 8 <= shape[1] <= grid[1] and math.prod(shape) < 2 * side**2


@pytest.mark.skipif(sys.platform == "darwin", reason="NVIDIA has no compiler for macOS")
def test_the_tiling_and_the_judging_compile_for_a_card():
    from tests.backends.cuda.test_compiles import assert_compile

    table = stored("members", table_type((64, 256 * 256)))
    graphs = {(2048, 2048): [sheets.tiled(table, (256, 256), 8)], (64, 1024): vital_signs(table, 256 * 256)}
    for grid, roots in graphs.items():
        assert_compile(cuda_sources(make_plan(tuple(lower(roots, grid, {})), grid, GPU)))


def test_a_map_rises_to_the_right_and_upwards_and_closes_in():
    params = {"p": Param("p", 0, 0, 3), "q": Param("q", 1, 1, 9, step=2)}
    looks = sheets.map_looks(params, [MapAxis("p", 0, 3), MapAxis("q", 1, 8.5)], 2)
    assert looks == [{"p": 0, "q": 9}, {"p": 3, "q": 9}, {"p": 0, "q": 1}, {"p": 3, "q": 1}]
    assert MapAxis("p", 0, 3).narrowed([1, 3], 4) == MapAxis("p", 0.5, 3)
