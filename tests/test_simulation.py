"""A `Simulation` made from text, measured, copied, shown and filmed."""

import copy
import csv
import io
import pickle
import signal
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

from playground import PlaygroundError, Simulation
from playground.analysis import measures
from playground.cli import main
from playground.formats import sets
from tests.loops import COUNTER, NOISY, ROOT, SAMPLES, decoded
from tests.media.footage import film, numbered

GROWING = """\
format = 1
size = "12x8"
step = "a = k * a"
[fields]
a = "-1"
[params]
k = 2
[measures]
light = "mean(a)"
"""
FED = """\
format = 1
size = "24x16"
step = "c = 0.5 * c + gain * photo + 0.1 * noise()"
[fields]
c = "photo"
[inputs]
photo = { kind = "picture", file = "cat.png" }
[params]
gain = 0.3
"""
COPIES = [Simulation.copy, copy.copy, copy.deepcopy, lambda sim: pickle.loads(pickle.dumps(sim))]


@pytest.fixture(autouse=True)
def here(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def moment(sim):
    fields = {name: values.tobytes() for name, values in sim.fields.items()}
    return sim.steps, sim.backend, dict(sim.params), fields, sim.frame().tobytes()


def assert_copies_carry_on(sim, steps, copiers=COPIES[-2:]):
    twins, before = [copier(sim) for copier in copiers], moment(sim)
    for twin in twins:
        assert moment(twin) == before
        twin.step(steps)
    assert moment(sim) == before
    sim.step(steps)
    assert [moment(twin) for twin in twins] == len(twins) * [moment(sim)]
    assert moment(sim) != before


def rows_of(name):
    return list(csv.reader(Path(name).read_text().splitlines()))


def rendered(line):
    Path("growing.toml").write_text(GROWING)
    with pytest.raises(SystemExit) as stop:
        main(f"render growing.toml --backend cpu {line}".split())
    return stop.value.code


def test_text_runs_as_its_file_does(backend):
    Path("noisy.toml").write_text(NOISY)
    options = {"params": {"coupling": 0.5}, "bindings": {"noise": "t"}, "finish": {"exposure": 1}}
    pasted = Simulation.from_text("\ufeff" + NOISY.replace("\n", "\r\n"), (16, 24), 3, backend, **options)
    filed = Simulation("noisy.toml", (16, 24), 3, backend, **options)
    pasted.step(3), filed.step(3)
    assert moment(pasted) == moment(filed)
    assert pasted.params["noise"] == pytest.approx(3 / 60)


def test_text_reads_no_files():
    Image.new("RGB", (8, 8), "red").save("cat.png")
    with pytest.raises(PlaygroundError, match="reads no files, and input 'photo' names"):
        Simulation.from_text(FED)
    sim = Simulation.from_text(FED, backend="cpu", inputs={"photo": "cat.png"})
    np.testing.assert_allclose(sim.fields["c"][0, 0], [1, 0, 0], atol=1e-6)


def test_measures_come_after_every_so_many_steps(backend):
    sim = Simulation.from_text(GROWING, backend=backend)
    table = sim.measure(6, every=2)
    assert {name: list(each) for name, each in table.items()} == {"step": [2, 4, 6], "light": [-4, -16, -64]}
    table = sim.measure(4, 3, measures={"next": "n + 1"})
    assert (list(table["step"]), list(table["next"]), sim.steps) == ([9], [10], 10)
    with pytest.raises(FloatingPointError):
        sim.measure(200)
    sim.reset()
    assert list(sim.measure(1)["light"]) == [-2]


def test_any_expression_is_an_array_of_ones_own(backend):
    sim = Simulation.from_text(GROWING, backend=backend)
    sim.evaluate("a")[:] = 5
    np.testing.assert_array_equal(sim.evaluate("4 * a"), np.full((8, 12), -4, np.float32), strict=True)
    np.testing.assert_array_equal(sim.evaluate("[a, k, col]")[3, 5], [-1, 2, 5])
    assert (sim.evaluate("k * sum(a)").tolist(), sim.evaluate("3").tolist()) == (-192, 3)
    shapes = [sim.evaluate(text).shape for text in ("x", "rfft2(a)", "mean(a, axis=0)", "[1, k]")]
    assert shapes == [(8, 12), (8, 7), (1, 12), (2,)]
    with pytest.raises(PlaygroundError, match="'b'"):
        sim.evaluate("b")


def test_a_copy_carries_on_to_the_same_bits_by_itself(backend):
    options = {"bindings": {"coupling": "std(a) + t"}, "finish": {"exposure": 0.5}}
    sim = Simulation.from_text(NOISY, (16, 24), 7, backend, params={"filter": "blur"}, **options)
    sim.step(3)
    assert_copies_carry_on(sim, 4, COPIES)
    sim.copy().params["noise"] = 1
    assert sim.params["noise"] == 0.05


def test_a_copy_has_its_video_and_its_place_in_it(backend):
    film(Path("clip.mp4"), numbered(12))
    sim = Simulation.from_text(FED, backend=backend, inputs={"photo": "clip.mp4"})
    sim.step(5)
    Path("clip.mp4").unlink()
    assert_copies_carry_on(sim, 9)


def test_a_copy_of_a_take_plays_on(backend):
    sim = Simulation(SAMPLES / "performance-2.take", backend=backend)
    sim.step(3)
    assert_copies_carry_on(sim, 30)


def test_a_copy_of_a_set_goes_on_to_the_next_scene(backend):
    states = [Simulation.from_text(NOISY, (16, 24), seed, backend)._engine.state() for seed in (1, 2)]
    scenes = tuple(sets.Scene("", state, 0.05, "seconds", 0.1) for state in states)
    sets.write(sets.SetList(scenes), Path("show.set"))
    sim = Simulation("show.set", backend=backend)
    sim.step(7)  # into a cross-fade
    assert_copies_carry_on(sim, 6)
    assert sim.seed == 1


def test_a_notebook_gets_its_picture_at_a_bounded_size():
    sim = Simulation.from_text(NOISY, (16, 24), backend="cpu")
    np.testing.assert_array_equal(Image.open(io.BytesIO(sim._repr_png_())), sim.frame())
    wide = Simulation.from_text(COUNTER, (8, 4096), backend="cpu")
    assert Image.open(io.BytesIO(wide._repr_png_())).size == (1024, 2)


def test_saving_a_video_films_the_steps():
    sim = Simulation.from_text(COUNTER, (32, 32), backend="cpu")
    sim.save("a.mp4", steps=12)
    sim.save("frame_%d.png", steps=6, every=3)
    assert (sim.steps, len(decoded("a.mp4")[0]), len(list(Path().glob("frame_*")))) == (18, 12, 2)
    for mistake, message in [({}, "such as steps=600"), ({"steps": 1, "every": 0}, "every is 1 or more")]:
        with pytest.raises(PlaygroundError, match=message):
            sim.save("b.mp4", **mistake)
    assert sim.steps == 18 and not Path("b.mp4").exists()


def test_a_saved_loop_is_the_one_that_render_makes():
    assert rendered("-o rendered_%d.png --loop --steps 5 --set k=0.8") == 0
    Simulation("growing.toml", backend="cpu", params={"k": 0.8}).save("saved_%d.png", steps=5, loop=True)
    ours, theirs = (sorted(Path().glob(f"{name}_*")) for name in ("saved", "rendered"))
    assert len(ours) == 5 and list(map(Path.read_bytes, ours)) == list(map(Path.read_bytes, theirs))


@pytest.mark.parametrize(
    ("name", "options", "message"),
    [
        ("a.png", {"measures": {"m": "max(a)"}}, "measures is for a .csv or an .npz, not a.png"),
        ("a.mp4", {"dpi": 300}, "dpi is for a .png"),
        ("a.csv", {"loop": True}, "loop is for a video"),
        ("a_%d.npz", {}, "numbered frames must end in .png"),
        ("file/a.png", {}, "not a folder"),
    ],
)
def test_a_mistake_in_saving_is_found_before_any_step(name, options, message):
    Path("file").touch()
    sim = Simulation.from_text(GROWING, backend="cpu")
    with pytest.raises(PlaygroundError, match=message):
        sim.save(name, steps=3, **options)
    assert sim.steps == 0


def test_an_option_that_a_file_has_no_use_for_is_not_dropped_in_silence(caplog, capsys):
    assert rendered("-o series.csv -o last.png --steps 4 --every 2") == 0
    assert "takes the last -o: last.png" in capsys.readouterr().err
    Simulation("last.png", backend="cpu").save("fields.npz", shape=(16, 16))
    assert [each.partition(" is for")[0] for each in caplog.messages] == ["--every", "shape"]
    assert "write --measure NAME=EXPR" in rendered("-o a.csv --steps 1 --measure mean(a>=0)")


def test_render_and_save_write_the_same_series(capsys):
    assert rendered("-o series.csv --steps 7 --every 3 --measure +next=n+1") == 0
    assert rows_of("series.csv") == [["step", "light", "'+next"], ["3", "-8.0", "4.0"], ["6", "-64.0", "7.0"]]
    assert "Wrote series.csv: 2 rows" in capsys.readouterr().out
    Simulation("growing.toml", backend="cpu").save("saved.csv", steps=7, every=3, measures={"+next": "n + 1"})
    assert rows_of("saved.csv") == rows_of("series.csv")
    assert rendered("-o last.png --steps 2 --measure top=max(a)") == 0
    assert "light = -4.0\ntop = -4.0\n" in capsys.readouterr().out


def test_a_series_is_written_as_it_comes(monkeypatch):
    blocks, write = [], measures.tables.write_rows
    monkeypatch.setattr(measures, "_BLOCK_ROWS", 8)
    monkeypatch.setattr(
        measures.tables, "write_rows", lambda *given: (blocks.append(given[1]), write(*given))
    )
    assert rendered("-o series.csv --steps 100 --set k=1") == 0
    assert [row[0] for row in rows_of("series.csv")[1:]] == [str(step) for step in range(1, 101)]
    assert len(blocks) > 2


def test_a_series_that_is_cut_short_replaces_no_other():
    Path("series.csv").write_text("old")
    assert "say how long" in rendered("-o series.csv")
    assert "not a scalar" in rendered("-o series.csv --steps 1 --measure m=a")
    assert "infinite at step 4" in rendered("-o series.csv --steps 9 --set k=1e10")
    assert rows_of("series.csv") == [["old"]]
    assert [row[0] for row in rows_of("series-2.csv")] == ["step", "1", "2", "3"]
    assert rendered("-o series.csv --steps 1") == 0
    assert len(rows_of("series.csv")) == 2 and len(list(Path().glob("*.csv"))) == 2


def arrays_of(name):
    with np.load(name) as arrays:
        return dict(arrays)


def test_render_and_save_write_the_record_that_measure_gives(capsys):
    assert rendered("-o run.npz --steps 7 --every 3 --measure file=a") == 0
    assert capsys.readouterr().out == "Wrote run.npz: 2 rows\n"
    expected = Simulation("growing.toml", backend="cpu").measure(7, 3, {"file": "a"})
    np.testing.assert_equal(arrays_of("run.npz"), expected)
    Simulation("growing.toml", backend="cpu").save("saved.npz", steps=3, measures={"file": "a"})
    assert arrays_of("saved.npz")["file"][:, 0, 0].tolist() == [-2, -4, -8]


def test_with_no_every_an_npz_has_the_fields():
    assert rendered("-o last.npz --steps 2 --measure top=max(a)") == 0
    assert list(arrays_of("last.npz")) == ["a"]
    assert "--every K" in rendered("-o last.npz --steps 2 --measure whole=a")


def test_a_record_that_is_cut_short_is_kept_and_replaces_no_other(monkeypatch):
    Path("run.npz").write_text("old")
    assert "say how long" in rendered("-o run.npz --every 1")
    assert "infinite at step 4" in rendered("-o run.npz --steps 9 --every 1 --set k=1e10 --measure a=a")
    assert Path("run.npz").read_text() == "old" and arrays_of("run-2.npz")["a"].shape == (3, 8, 12)

    def interrupt(record, count):
        if record.read()["step"].size >= 3:
            signal.raise_signal(signal.SIGINT)

    monkeypatch.setattr(measures.Record, "after_steps", interrupt)
    assert rendered("-o new.npz --steps 9999 --every 1 --set k=1 --measure a=a") == 130
    assert 3 <= len(kept := arrays_of("new.npz")["a"]) < 9999 and (kept == -1).all()
    with pytest.raises(KeyboardInterrupt) as raised:
        Simulation("growing.toml", backend="cpu").measure(3)
    assert raised.value.measured["light"].tolist() == [-2, -4, -8]


def test_slips_in_the_arguments_say_what_was_wanted():
    with pytest.raises(PlaygroundError, match=r"use Simulation\.from_text"):
        Simulation(GROWING)
    with pytest.raises(TypeError, match=r"Simulation\(path\) opens a file"):
        Simulation.from_text(Path("growing.toml"))
    with pytest.raises(TypeError, match="integer"):
        Simulation.from_text(GROWING, backend="cpu").save("film.mp4", steps=4, every=1.5)
    assert not list(Path().glob("*film*"))


def test_importing_the_package_loads_nothing_heavy():
    heavy = {"dask", "distributed", "IPython", "matplotlib", "av", "rich", "numba", "playground.sweeps.job"}
    code = f"import sys, playground; print(*{heavy} & set(sys.modules), end='')"
    assert subprocess.check_output([sys.executable, "-c", code], cwd=ROOT) == b""
