"""Frames that reopen, exports, and what happens when they are damaged or cannot be written."""

import io
import json
import zipfile
import zlib

import av
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image

from playground import PlaygroundError, Simulation
from playground.api import opening
from playground.errors import InputError
from playground.export import saving
from playground.files import WriteError
from playground.formats import stills
from playground.formats.sources import PlainPictureError
from tests.loops import NOISY, PERFORMANCE, SAMPLES, bits, disk_with_room_for, noisy


@pytest.fixture
def sim(simulate):
    sim = simulate(NOISY, (32, 48), seed=5)
    sim.params["coupling"] = 0.6
    sim.step(7)
    return sim


def test_a_saved_png_is_the_frame_and_carries_on_with_its_preset_gone(sim, backend, tmp_path):
    sim.save(tmp_path / "кадр.png")
    (tmp_path / "preset0.toml").unlink()
    assert (np.asarray(Image.open(tmp_path / "кадр.png")) == sim.frame()).all()
    again = Simulation(tmp_path / "кадр.png", backend=backend)
    assert (again.steps, again.seed, dict(again.params)) == (7, 5, dict(sim.params))
    sim.step(20)
    again.step(20)
    for name in sim.fields:
        assert again.fields[name].tobytes() == sim.fields[name].tobytes()


def test_whatever_was_done_is_in_the_png(backend, tmp_path):
    engine = noisy(backend)
    for command in PERFORMANCE:
        engine.apply(command)
        engine.advance(2)
        again = opening.start(saving.prepare(engine, tmp_path / "a.png", saving.Framing())().path, backend)
        for each in (engine, again):
            each.advance(3)
        assert bits(again) == bits(engine), command


def test_a_png_opens_on_the_cpu_whatever_made_it(sim, tmp_path):
    sim.save(tmp_path / "a.png")
    assert (Simulation(tmp_path / "a.png", backend="cpu").fields["z"] == sim.fields["z"]).all()


def test_a_state_larger_than_one_chunk_reopens(simulate, tmp_path):
    large = simulate(NOISY, (2 * 1100, 1024))
    large.save(tmp_path / "a.png", shape=(8, 8))
    assert (tmp_path / "a.png").read_bytes().count(stills.STATE_CHUNK) > 1
    assert (stills.read_state(tmp_path / "a.png").fields["a"] == large.fields["a"]).all()


def test_another_shape_resamples_the_fields_and_says_so(sim, backend, tmp_path, caplog):
    sim.save(tmp_path / "a.png")
    larger = Simulation(tmp_path / "a.png", shape=(96, 144), backend=backend)
    assert "resampled to 144x96" in caplog.text
    assert larger.steps == 7
    for name in sim.fields:
        np.testing.assert_allclose(larger.fields[name][1::3, 1::3], sim.fields[name], atol=1e-5)


def test_the_picture_alone_is_offered_as_a_starting_image(sim, tmp_path):
    sim.save(tmp_path / "a.png", state=False)
    with pytest.raises(PlainPictureError, match="--image a="):
        Simulation(tmp_path / "a.png")


def test_npz_has_each_field_at_full_precision(simulate, tmp_path):
    sim = simulate(NOISY.replace("z", "file"), (9, 11))
    sim.save(tmp_path / "a.NPZ")
    with np.load(tmp_path / "a.NPZ") as saved:
        assert list(saved) == ["a", "file"]
        assert all(saved[name].tobytes() == sim.fields[name].tobytes() for name in saved)


@pytest.mark.parametrize("view", ["a", "z"])
def test_16_bits_are_the_same_picture_in_finer_steps(sim, backend, tmp_path, view):
    sim.save(tmp_path / "a.png", view=view, depth=16)
    with av.open(str(tmp_path / "a.png")) as file:
        deep = next(file.decode(video=0)).to_ndarray()
    assert deep.dtype == np.uint16
    assert len(np.unique(deep[..., 0])) > 256
    np.testing.assert_allclose(deep / 257, sim.frame(view), atol=1)
    assert (Simulation(tmp_path / "a.png", backend=backend).frame() == sim.frame(view)).all()


def test_the_panes_stand_side_by_side(sim, tmp_path):
    sim.save(tmp_path / "panes.png", view="panes")
    sim.save(tmp_path / "spectrum.png", view="spectrum")
    expected = np.hstack([sim.frame("a"), sim.frame("z"), Image.open(tmp_path / "spectrum.png")])
    assert (np.asarray(Image.open(tmp_path / "panes.png")) == expected).all()


@pytest.mark.parametrize("depth", [8, 16])
def test_the_picture_has_a_size_of_its_own_and_the_state_keeps_the_grid(sim, tmp_path, depth):
    sim.save(tmp_path / "a.png", shape=(96, 144), depth=depth)
    np.testing.assert_allclose(np.array(Image.open(tmp_path / "a.png"), int)[1::3, 1::3], sim.frame(), atol=2)
    assert stills.read_state(tmp_path / "a.png").shape == (32, 48)


def test_the_saver_keeps_the_moment_and_overwrites_nothing(backend, tmp_path):
    engine, saver, futures = noisy(backend), saving.Saver(tmp_path / "new folder"), []
    for _ in range(12):
        futures.append(saver.save(engine))
        engine.advance(1)
    saver.close()
    assert [stills.read_state(future.result().path).step for future in futures] == list(range(12))
    assert len(list(saver.folder.iterdir())) == 12


@pytest.mark.parametrize("name", ["a.png", "a.npz"])
@pytest.mark.parametrize("room", [0, 9000])
def test_a_full_disk_leaves_the_old_file_and_nothing_else(sim, tmp_path, name, room):
    path = tmp_path / "out" / name
    sim.save(path)
    before = path.read_bytes()
    sim.step()
    with disk_with_room_for(room), pytest.raises(WriteError, match=f"cannot write .*{name}"):
        sim.save(path)
    assert list(path.parent.iterdir()) == [path]
    assert path.read_bytes() == before


@pytest.mark.parametrize(
    ("name", "message"),
    [("a.jpg", "must end in"), ("preset0.toml/a.png", "not a folder"), ("d.png", "a folder")],
)
def test_a_place_that_cannot_be_saved_to_is_named(sim, tmp_path, name, message):
    (tmp_path / "d.png").mkdir()
    with pytest.raises(PlaygroundError, match=message):
        sim.save(tmp_path / name)


def altered(path, **changes):
    """The sample, with other values in its state.json and its checksums made good."""
    data = (SAMPLES / "frame-1.png").read_bytes()
    start = data.index(stills.STATE_CHUNK)
    old, payload = zipfile.ZipFile(io.BytesIO(data[start + 4 : -16])), io.BytesIO()
    with zipfile.ZipFile(payload, "w") as new:
        for name in old.namelist():
            content = old.read(name)
            new.writestr(name, json.dumps(json.loads(content) | changes) if name == "state.json" else content)
    chunk = stills.STATE_CHUNK + payload.getvalue()
    path.write_bytes(
        data[: start - 4] + (len(chunk) - 4).to_bytes(4) + chunk + zlib.crc32(chunk).to_bytes(4) + data[-12:]
    )
    return path


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"format": 99, "shape": "anything"}, "newer release"),
        ({"shape": [10**6, 10**6]}, "out of range"),
        ({"shape": [4096, 4096]}, "damaged"),
        ({"step": -1}, "damaged"),
        ({"seed": -1}, "seed"),
        ({"fields": ["a"]}, "damaged"),
        ({"params": {"coupling": 1e300}}, "finite"),
        ({"preset_text": "format = 9"}, "newer release"),
        ({"strokes": [{"tool": "spray"}]}, "damaged"),
    ],
)
def test_a_state_that_makes_no_sense_is_refused(tmp_path, changes, message):
    with pytest.raises(InputError, match=message):
        Simulation(altered(tmp_path / "a.png", **changes), backend="cpu")


@given(st.floats(0, 1, exclude_max=True), st.booleans())
def test_damage_anywhere_is_refused(tmp_path, place, truncate):
    data = bytearray((SAMPLES / "frame-1.png").read_bytes())
    index = int(place * len(data))
    data[index:] = b"" if truncate else bytes([data[index] ^ 0x55]) + data[index + 1 :]
    (tmp_path / "a.png").write_bytes(data)
    with pytest.raises(InputError, match=r"a\.png.*damaged"):
        Simulation(tmp_path / "a.png", backend="cpu")


def test_a_lessons_panes_are_its_own_views_as_in_the_window(tmp_path):
    sim = Simulation("wave", (16, 16), backend="cpu")
    sim.save(tmp_path / "panes.png", view="panes")
    assert (
        np.asarray(Image.open(tmp_path / "panes.png")) == np.hstack(list(map(sim.frame, sim.views)))
    ).all()
