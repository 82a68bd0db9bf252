"""A sweep that is cut short carries on from its checkpoint, and from no other's."""

import shutil
from contextlib import closing
from pathlib import Path

import numpy as np
import pytest

from playground import PlaygroundError, sweep
from playground.formats.checkpoints import Checkpoint
from tests.loops import SAMPLES
from tests.sweeps.family import FAMILY, assert_same, watch


def go(**changes):
    usual = {"vary": {"gain": [0.1, 0.2, 1e30], "seed": [1, 2]}, "steps": 3, "backend": "cpu"}
    return sweep("family.toml", **usual | changes)


def test_the_same_call_does_only_what_is_left_and_writes_the_same_files(family, monkeypatch):
    whole = go(output=["whole.csv", "whole.png"])
    watch(monkeypatch, 2, batches=2)
    with pytest.raises(KeyboardInterrupt):
        go(output=["map.csv", "map.png"])
    assert [path.suffix for path in Path().glob("map*")] == [".checkpoint"]
    ran = watch(monkeypatch, 1)
    assert_same(go(output=["map.csv", "map.png"]), whole)
    assert ran == [[4], [5]]
    for ending in ("csv", "png"):
        assert Path(f"map.{ending}").read_bytes() == Path(f"whole.{ending}").read_bytes()
    assert len(list(Path().iterdir())) == 5


def test_another_sweep_to_the_same_file_starts_afresh_and_loses_nothing(family, monkeypatch):
    watch(monkeypatch, 2, batches=2)
    with pytest.raises(KeyboardInterrupt):
        go(output="map.csv")
    ran = watch(monkeypatch, 6)
    go(output="map.csv", steps=4)
    go(output="map.csv")
    assert ran == [[0, 1, 2, 3, 4, 5], [4, 5]]


def test_a_file_that_is_torn_anywhere_gives_the_same_table(family, monkeypatch):
    ran, path = watch(monkeypatch, 2), Path("kept")
    whole = go(checkpoint=path)
    data, record = path.read_bytes(), 12 + 2 * 13
    for torn, repeated in [
        (data, 0),
        (data + bytes(100), 0),
        (data[:-1], 1),
        (data[: -record + 5], 1),
        (data[:-9] + bytes(9), 1),
        (data[: -record - 1], 2),
        (data[:20], 3),
        (b"", 3),
    ]:
        path.write_bytes(torn)
        ran.clear()
        assert_same(go(checkpoint=path), whole)
        assert len(ran) == repeated and path.read_bytes() == data


@pytest.mark.parametrize(
    "change",
    [
        {"steps": 4},
        {"vary": {"gain": [0.1, 0.3, 1e30], "seed": [1, 2]}},
        {"vary": {"seed": [1, 2], "gain": [0.1, 0.2, 1e30]}},
        {"measures": {"light": "max(a)"}},
        {"shape": (12, 21)},
        {"params": {"shaken": False}},
        {"bindings": {"tint": "[t, t, t]"}},
        {"inputs": {"photo": np.ones((8, 8))}},
        {"output": "map.png"},
        {"text": FAMILY.replace("0.1 *", "0.2 *")},
    ],
    ids=lambda change: next(iter(change)),
)
def test_a_checkpoint_serves_only_its_own_sweep(family, change):
    first = {"checkpoint": "kept", "inputs": {"photo": np.eye(8)}}
    go(**first)
    kept, change = Path("kept").read_bytes(), dict(change)
    family.write_text(change.pop("text", FAMILY))
    with pytest.raises(PlaygroundError, match="belongs to another sweep"):
        go(**first | change)
    assert Path("kept").read_bytes() == kept


@pytest.mark.parametrize(
    ("data", "message"),
    [
        (b"notes", "is not a sweep's checkpoint"),
        (b"\x89tpS\r\n\x1a\n\2" + bytes(35), "format 2, from a newer"),
    ],
)
def test_any_other_file_is_left_alone(family, data, message):
    Path("kept").write_bytes(data)
    with pytest.raises(PlaygroundError, match=message):
        go(checkpoint="kept")
    assert Path("kept").read_bytes() == data


def test_the_sample_opens_for_one_sweep_at_a_time(tmp_path):
    path, found = Path(shutil.copy(SAMPLES / "sweep-1.checkpoint", tmp_path)), []
    with (
        closing(Checkpoint(path, bytes(range(32)), np.empty((0, 2), np.float32), found.append)),
        pytest.raises(PlaygroundError, match="is in use"),
    ):
        Checkpoint(path, bytes(range(32)), np.empty((0, 2), np.float32), found.append)
    (rows,) = found
    assert (rows.members.tolist(), rows.diverged.tolist()) == ([4, 7], [False, True])
    np.testing.assert_array_equal(rows.values, [[0.5, -2], [np.nan, np.nan]])
    assert rows.tiles.tolist() == [10, 20, 30]
