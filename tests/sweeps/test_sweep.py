"""`playground.sweep`: its table, its batches and its refusals."""

import itertools
import tracemalloc

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from playground import PlaygroundError, Simulation, backends, sweep
from playground.core.ir.params import Param
from playground.errors import BackendError, OutOfMemoryError
from playground.sweeps import job
from playground.sweeps.axes import read_axes
from tests.loops import SAMPLES
from tests.media.footage import film, numbered
from tests.sweeps.family import SPREAD, assert_rows_are_as_alone, assert_same, watch


def test_a_row_has_the_bits_of_the_same_run_made_alone(family, backend):
    vary = {"gain": [0.5, -0.8], "rule": ["keep", "=SPREAD"], "seed": [3, 2**64 - 1]}
    table = sweep(family, vary, 7, SPREAD, backend=backend)
    assert list(table) == ["gain", "rule", "seed", "light", "spread"]
    rows = zip(*(table[name].tolist() for name in vary), strict=True)
    assert list(rows) == list(itertools.product([0.5, -0.8], ["keep", "=spread"], [3, 2**64 - 1]))
    assert len(set(table["spread"])) == 8
    assert_rows_are_as_alone(table, family, 7, backend)


def test_switches_and_colours_vary_among_the_other_options(family, backend):
    options = {"shape": (9, 16), "seed": 4, "inputs": {"photo": np.eye(8)}, "bindings": {"gain": "gain - t"}}
    vary = {"shaken": [False, "on"], "tint": ["red", (0.123456789, 0, 1)]}
    table = sweep(family, vary, 3, SPREAD, backend=backend, params={"gain": 0.7}, **options)
    assert table["shaken"].tolist() == [0, 0, 1, 1]
    assert table["tint"].tolist()[:2] == ["#ff0000", "0.123456789, 0.0, 1.0"]
    assert_rows_are_as_alone(table, family, 3, backend, {"gain": 0.7}, **options)


@pytest.mark.parametrize("vary", [{"seed": range(3)}, {"gain": "0.2:0.6:2"}, {"rule": [1, 0]}])
def test_a_saved_frame_carries_on(family, backend, vary):
    sim = Simulation(family, backend=backend, seed=5, params={"tint": "white"})
    sim.save("shot.png", steps=4)
    assert_rows_are_as_alone(sweep("shot.png", vary, 2, SPREAD, backend=backend), "shot.png", 2, backend)


def test_a_simulation_is_swept_from_its_start_or_from_where_it_is(family, backend):
    vary, options = {"gain": [0.2, 0.6], "seed": [1, 2]}, {"backend": backend, "inputs": {"photo": np.eye(8)}}
    sim = Simulation.from_text(family.read_text(), **options)
    assert_same(sweep(sim, vary, 2, SPREAD), sweep(family, vary, 2, SPREAD, **options))
    for change in (lambda: sim.fields.update(a=np.eye(12, 20)), lambda: sim.step(3)):
        change()
        sim.save("shot.png")
        assert_rows_are_as_alone(sweep(sim, vary, 2, SPREAD), "shot.png", 2, backend)
    assert (sim.steps, sim.params["gain"]) == (3, 0.9)


IDLE = """
format = 1
size = "8x8"
step = "a = choose(rule, a, k * a) + feed"
fields = { a = "level * noise()" }
params = { rule = { options = ["keep", "scale"] }, k = 0.5, feed = 0.1, level = 1.0, shade = 1.0 }
measures = { light = "mean(a)" }
views = { a = { show = "shade * a" } }
"""


@pytest.mark.parametrize(
    ("name", "options", "reason"),
    [
        ("k", {}, "nothing reads it while rule is keep"),
        ("k", {"vary": {"rule": [0, 1]}}, None),
        ("k", {"bindings": {"feed": "k"}}, None),
        ("k", {"measures": {"m": "k"}}, None),
        ("feed", {"bindings": {"feed": "0.2 * t"}}, "it follows 0.2 * t"),
        ("feed", {"bindings": {"feed": "feed * t"}}, None),
        ("shade", {}, "nothing that is measured or shown reads it"),
        ("shade", {"output": "sheet.png"}, None),
        ("level", {}, None),
        ("seed", {}, None),
        ("level", {"source": "shot.png"}, "only the starting values use it, and the fields are given"),
        ("seed", {"source": "shot.png"}, "only the starting values use it, and the fields are given"),
    ],
)
def test_what_is_varied_to_no_effect_is_told(family, caplog, name, options, reason):
    family.write_text(IDLE)
    Simulation(family, backend="cpu").save("shot.png", steps=1)
    options = {"source": family, **options, "vary": {**options.get("vary", {}), name: [1, 2]}}
    light = sweep(steps=2, backend="cpu", **options)["light"]
    assert caplog.messages == ([f"Varying {name} changes nothing: {reason}"] if reason else [])
    assert not reason or light[0] == light[1]


def test_a_member_that_diverges_has_nan_measures_and_spoils_no_other(family, backend):
    measures = {"two": "2", **SPREAD}
    table = sweep(family, {"gain": [0.5, 1e30, 0.6]}, 5, measures, backend=backend)
    assert [np.isnan(table[name]).tolist() for name in ("light", *measures)] == 3 * [[False, True, False]]
    sound = sweep(family, {"gain": [0.5, 0.6]}, 5, measures, backend=backend)
    assert_same({name: column[::2] for name, column in table.items()}, sound)


def test_batches_change_no_bit_and_each_has_one_choice(family, backend, monkeypatch):
    vary = {"gain": "0.1:0.9:5", "rule": [0, 1]}
    whole = sweep(family, vary, 3, backend=backend)
    ran = watch(monkeypatch, 2)
    assert_same(sweep(family, vary, 3, backend=backend), whole)
    assert ran == [[0, 2], [4, 6], [8], [1, 3], [5, 7], [9]]


def test_batches_fit_the_free_memory_and_halve_if_it_runs_out(family, monkeypatch):
    whole = sweep(family, {"seed": range(8)}, 2, backend="cpu")
    ran, build = watch(monkeypatch, 8), job.Batch

    def cramped(state, members, *rest):
        if len(members) > 2:
            raise OutOfMemoryError("no room")
        return build(state, members, *rest)

    monkeypatch.setattr(job, "Batch", cramped)
    assert_same(sweep(family, {"seed": range(8)}, 2, backend="cpu"), whole)
    assert list(map(len, ran)) == [8, 4, 2, 2, 4, 2, 2]
    ran.clear()
    monkeypatch.setattr("playground.backends.runtime.Runtime.free_memory", lambda _: 1000)
    assert_same(sweep(family, {"seed": range(8)}, 2, backend="cpu"), whole)
    assert list(map(len, ran)) == 8 * [1]


def test_more_members_take_no_more_memory_than_their_rows(family, monkeypatch):
    def peak(count):
        tracemalloc.start()
        try:
            sweep(family, {"seed": range(count)}, 1, shape=(64, 64), backend="cpu")
            return tracemalloc.get_traced_memory()[1]
        finally:
            tracemalloc.stop()

    monkeypatch.setattr(job, "MAX_BATCH", 16)
    peak(16)
    assert peak(320) - peak(32) < 16 * 64 * 64 * 4  # less than one field of one batch


def test_a_back_end_that_is_named_never_falls_back(family, monkeypatch):
    def none():
        raise BackendError("there is no card")

    monkeypatch.setattr(backends, "describe_cuda", none)
    monkeypatch.setattr(backends, "may_have_gpu", lambda: False)
    with pytest.raises(BackendError, match="no card"):
        sweep(family, {"seed": [1]}, 1, backend="cuda")
    assert_same(sweep(family, {"seed": [1]}, 1), sweep(family, {"seed": [1]}, 1, backend="cpu"))


@pytest.mark.parametrize(
    ("mistake", "message"),
    [
        ({"vary": {"gian": [1]}}, "unknown parameter 'gian'; did you mean 'gain'"),
        ({"vary": {}}, "say what to vary"),
        ({"vary": {"gain": []}}, "range of gain is empty"),
        ({"vary": {"gain": "0:1:0"}}, "range of gain is empty"),
        ({"vary": {"gain": "1:1:5"}}, "range of gain is empty"),
        ({"vary": {"gain": "0:1"}}, "FIRST:LAST:COUNT"),
        ({"vary": {"gain": "0:nan:3"}}, "FIRST:LAST:COUNT"),
        ({"vary": {"gain": "0:1e99999999:3"}}, "FIRST:LAST:COUNT"),
        ({"vary": {"gain": "0:1:2.5"}}, "FIRST:LAST:COUNT"),
        ({"vary": {"gain": "0,1:0,5:3"}}, "decimal commas"),
        ({"vary": {"gain": "0:1:1e12"}}, "at most 1,000,000 members"),
        ({"vary": {"gain": itertools.count()}}, "at most 1,000,000 members"),
        ({"vary": {"gain": range(2000), "seed": range(2000)}}, "these values make 4,000,000"),
        ({"vary": {"gain": 0.5}}, "list of values"),
        ({"vary": {"gain": [0.5, np.inf]}}, "gain must be a finite number"),
        ({"vary": {"seed": "0:1:3"}}, "a seed is a whole number"),
        ({"vary": {"rule": ["keep", "kept"]}}, "rule must be one of"),
        ({"measures": {"m": "a"}}, "'m' is not a scalar"),
        ({"measures": {"m": "mean(b)"}}, "'b'"),
        ({"measures": {"m": np.mean}}, "a measure is a name and an expression, both as text"),
        ({"measures": ["std(a)"]}, "measures are named expressions"),
        ({"measures": {"gain": "mean(a)"}}, "two columns would be called 'gain'"),
        ({"steps": -1}, "the steps are a whole number"),
        ({"steps": 1.5}, "the steps are a whole number"),
        ({"backend": "gpu"}, "unknown back end"),
        ({"client": "127.0.0.1"}, "a client is a Dask client"),
        ({"output": "map.jpg"}, "must end in .csv or .png"),
        ({"output": ["map.csv", "./map.csv"]}, "a file of its own"),
        ({"output": "family.toml/map.csv"}, "not a folder"),
        ({"output": "map.png", "show": "lihgt"}, "did you mean 'light'"),
        ({"output": "map.csv", "show": "light"}, "needs a .png"),
        ({"inputs": {"photo": "screen"}}, "not a camera or the screen"),
        ({"source": SAMPLES / "performance-2.take"}, "is a take"),
        ({"source": SAMPLES / "preset-1.toml", "vary": {"seed": [1]}}, "has no measures"),
    ],
)
def test_a_mistake_is_found_before_any_work(family, monkeypatch, mistake, message):
    monkeypatch.setattr(job, "Batch", None)
    with pytest.raises(PlaygroundError, match=message):
        sweep(**{"source": family, "vary": {"gain": [1]}, "steps": 1} | mistake)
    assert list(family.parent.iterdir()) == [family]


def test_a_video_is_refused_and_not_held_still(family):
    film(family.with_name("clip.mp4"), numbered(3))
    with pytest.raises(PlaygroundError, match="'photo' is a video"):
        sweep(family, {"gain": [1]}, 1, inputs={"photo": "clip.mp4"})


@given(st.integers(-999, 999), st.integers(-999, 999).filter(bool), st.integers(2, 40))
def test_a_range_has_the_numbers_that_one_would_type(first, gap, count):
    typed = [f"{first + gap * index}e-3" for index in range(count)]
    (axis,) = read_axes({"k": Param("k", 0)}, {"k": f" {typed[0]} : {typed[-1]} : {count} "})
    assert list(axis.values) == list(map(float, typed))
    assert len({axis.label(index) for index in range(count)}) == count


@pytest.mark.parametrize("text", ["0,01,0,05", "0,5,0,7", "0,5;0,7", "0,5 0,7", "0,01:0,07:4", "1,5,2,5"])
def test_decimal_commas_are_named(text):
    with pytest.raises(PlaygroundError, match="decimal commas"):
        read_axes({"k": Param("k", 0)}, {"k": text})


@pytest.mark.parametrize("text", ["0,1", "0,5,10,15", "1, 2, 4", "0.01,0.05", "-1,0,1", "0,0.5"])
def test_a_plain_list_is_not_taken_for_them(text):
    assert read_axes({"k": Param("k", 0)}, {"k": text})[0].values == tuple(map(float, text.split(",")))
