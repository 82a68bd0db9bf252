"""What a set or a take has stored is safe from the user's files, other windows, damage and full disks."""

import threading
import zipfile
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import numpy as np
import pytest

from playground import PlaygroundError, Simulation
from playground.api import opening
from playground.engine import commands
from playground.formats import sets
from playground.formats.sets import Scene, SetFile, SetList
from playground.live.scenes import SetPlayer
from playground.media.frames import Frame, Layout
from playground.media.movies import MovieFrame, remuxing
from playground.timeline.takes import TakeRecorder
from playground.workspace import show
from tests.live.test_sets import scene, written
from tests.live.test_show import filmed, numbers
from tests.loops import SAMPLES, bits, disk_with_room_for
from tests.media.footage import SHOW, film, number_of, numbered
from tests.workspace.driver import OpenWorkspace

HARMS = {
    "overwritten": lambda clip: film(clip, numbered(20)[::-1]),
    "truncated": lambda clip: clip.write_bytes(b""),
    "deleted": lambda clip: clip.unlink(),
}


@pytest.fixture
def clip(tmp_path):
    return film(tmp_path / "clip.mp4", numbered(20))


@pytest.fixture
def engine(tmp_path, clip):
    (preset := tmp_path / "show.toml").write_text(SHOW)
    return opening.start(preset, "cpu", inputs={"photo": clip})


def names(path):
    return [each.name for each in sets.read(path).scenes]


@pytest.mark.parametrize("harm", HARMS)
def test_a_stored_scene_keeps_its_video_whatever_becomes_of_the_file(tmp_path, clip, engine, harm):
    file, first = SetFile(tmp_path / "a.set"), Scene("first", engine.state())
    file.save(SetList((first,)), pytest.fail)
    HARMS[harm](clip)
    assert [engine.advance(2) or number_of(engine.field("c")) for _ in range(20)] == list(range(20))
    file.save(SetList((first, Scene("second", engine.state()))), pytest.fail)
    assert numbers(Simulation(file.path, backend="cpu"), 40)[::2] == list(range(20))


@pytest.mark.parametrize("harm", ["overwritten", "truncated"])
def test_a_video_that_changes_as_it_is_first_stored_costs_only_itself(
    tmp_path, clip, engine, monkeypatch, harm
):
    remux, file, told = remuxing.remux, SetFile(tmp_path / "a.set"), []
    monkeypatch.setattr(remuxing, "remux", lambda *given: (HARMS[harm](clip), remux(*given)))
    both = SetList((scene("plain"), Scene("filmed", engine.state())))
    for _ in range(2):
        file.save(both, told.append)
    assert told == [
        "clip.mp4 has been changed since it was opened, "
        "so the scene filmed is saved with only one picture of it"
    ]
    found = sets.read(file.path)
    assert not found.damage and type(found.scenes[1].state.inputs["photo"]) is Frame


def test_a_take_of_a_video_that_has_changed_keeps_the_rest(tmp_path, clip, engine):
    HARMS["overwritten"](clip)
    recorder = TakeRecorder(engine, tmp_path / "a.take")
    engine.advance(9)
    with pytest.raises(PlaygroundError, match=r"has been changed .* the take is in .*a\.take, without that"):
        recorder.stop()()
    again = opening.start(tmp_path / "a.take", "cpu")
    again.advance(9)
    assert bits(again) == bits(engine)


def garble(path, member):
    """Changes one byte of it, where it lies."""
    data, found = bytearray(path.read_bytes()), zipfile.ZipFile(path).getinfo(member)
    extra = int.from_bytes(data[found.header_offset + 28 :][:2], "little")
    data[found.header_offset + 30 + len(member) + extra + found.compress_size // 2] ^= 0xFF
    path.write_bytes(data)
    return path


def swap(path, member, change, compression=zipfile.ZIP_STORED):
    with zipfile.ZipFile(path) as old:
        members = {name: old.read(name) for name in old.namelist()}
    with zipfile.ZipFile(path, "w", compression) as new:
        for name, each in (members | {member: change(members[member])}).items():
            new.writestr(name, each)


@pytest.fixture
def three(tmp_path):
    thumbnail = np.random.default_rng(0).bytes(3 * 192 * 108)
    return written(
        tmp_path, scene("a", thumbnail=thumbnail), filmed(tmp_path, "b", numbered(9), 8), scene("c")
    )


NO_VIDEO = "scene 2 (b) has lost its video, and keeps one picture of it"


@pytest.mark.parametrize(
    ("harm", "left", "told"),
    [
        (lambda path: garble(path, "videos/0"), "abc", NO_VIDEO),
        (
            lambda path: swap(path, "videos/0", lambda _: b"ffconcat version 1.0\nfile near.mp4\n"),
            "abc",
            NO_VIDEO,
        ),
        (lambda path: swap(path, "videos/0", bytes, zipfile.ZIP_DEFLATED), "abc", NO_VIDEO),
        (
            lambda path: swap(path, "1/state.json", lambda old: old.replace(b"videos/0", b"near.mp4")),
            "abc",
            NO_VIDEO,
        ),
        (lambda path: garble(path, "0/thumbnail.rgb"), "abc", "scene 1 (a) has lost its thumbnail"),
        (lambda path: swap(path, "0/thumbnail.rgb", lambda old: old[1:]), "abc", "lost its thumbnail"),
        (lambda path: garble(path, "0/state.json"), "bc", "scene 1 (a) cannot be read"),
        (lambda path: garble(path, "2/fields/0.npy"), "ab", "scene 3 (c) cannot be read"),
        (
            lambda path: swap(path, "1/state.json", lambda old: old.replace(b'"number":3', b'"number":99')),
            "ac",
            "scene 2",
        ),
        (
            lambda path: swap(path, "1/state.json", lambda old: old.replace(b',60.0],"own', b',0],"own')),
            "ac",
            "clock",
        ),
        (lambda path: garble(path, "set.json"), ["Scene 1", "Scene 2", "Scene 3"], "names and timings"),
    ],
)
def test_one_damaged_part_of_a_set_costs_only_that_part(three, monkeypatch, caplog, harm, left, told):
    monkeypatch.chdir(film(three.parent / "near.mp4", numbered(9)).parent)
    harm(three)
    scenes = opening.start(three, "cpu").observer(SetPlayer).set_list.scenes
    assert [each.name for each in scenes] == list(left)
    assert [told in each for each in caplog.messages] == [True]
    for given in (each.state.inputs["photo"] for each in scenes if each.state.inputs):
        assert isinstance(given, MovieFrame) == (told != NO_VIDEO)
        assert given.planes[0][0, 0] == pytest.approx(16 + (10 + 6 * 3) * 219 / 255, abs=1.5)


def cut_in(member):
    return lambda data, zipped: data[: zipped.getinfo(member).header_offset + 100]


def renamed_in_directory(data, zipped):
    return data[: zipped.start_dir] + data[zipped.start_dir :].replace(b"1/fields", b"1/fjelds")


@pytest.mark.parametrize(
    ("harm", "left"),
    [
        (lambda data, _: data[:-1], "abc"),
        (lambda data, zipped: data[: zipped.start_dir], "abc"),
        (lambda data, zipped: data[: zipped.start_dir].ljust(len(data), b"\0"), "abc"),
        (renamed_in_directory, "abc"),
        (cut_in("2/state.json"), "ab"),
        (cut_in("videos/0"), "a"),
    ],
)
def test_a_set_whose_directory_is_damaged_or_cut_off_keeps_its_whole_scenes(three, harm, left):
    before = sets.read(three)
    three.write_bytes(harm(three.read_bytes(), zipfile.ZipFile(three)))
    found = sets.read(three)
    assert [each.name for each in found.scenes] == list(left)
    assert "its ZIP directory is garbled or cut off" in found.damage and found.fingerprint is None
    assert ("cannot be read" in found.damage) == (left != "abc")
    for ours, theirs in zip(found.scenes, before.scenes, strict=False):
        assert ours.thumbnail == theirs.thumbnail
        assert all(map(np.array_equal, ours.state.fields.values(), theirs.state.fields.values()))
        assert list(map(type, ours.state.inputs.values())) == list(map(type, theirs.state.inputs.values()))


def test_a_set_cut_anywhere_gives_its_first_scenes_or_one_message(tmp_path):
    data, counts = (path := written(tmp_path, scene("a"), scene("b"))).read_bytes(), []
    for size in range(0, len(data), 17):
        path.write_bytes(data[:size])
        try:
            counts.append(len(sets.read(path).scenes))
        except PlaygroundError as error:
            assert "is damaged" in str(error)
            counts.append(0)
    assert counts == sorted(counts) and set(counts) == {0, 1, 2}


def test_a_set_with_no_scene_left_is_refused(tmp_path):
    with pytest.raises(PlaygroundError, match="is damaged"):
        sets.read(garble(written(tmp_path, scene("a")), "0/state.json"))


@pytest.mark.parametrize("member", ["videos/0", "clips/0.mkv"])
def test_a_take_s_damaged_video_costs_only_its_pictures(tmp_path, engine, caplog, member):
    recorder = TakeRecorder(engine, tmp_path / "a.take")
    engine.advance(6)
    engine.apply(commands.SetFrame("photo", Frame(Layout("rgb24", (32, 48)), numbered(21)[-1:])))
    engine.advance(2)
    again = opening.start(garble(recorder.stop()(), f"media/{member}"), "cpu")
    seen = [again.advance(1) or number_of(again.field("c")) for _ in range(7)]
    assert seen == ([0] * 6 + [20] if member == "videos/0" else [0, 0, 1, 1, 2, 2, 2])
    again.advance(1)
    assert bits(again) == bits(engine)
    assert [f"has lost its {member} to damage" in each for each in caplog.messages] == [True]


def test_windows_that_save_one_set_at_the_same_moment_keep_all_their_scenes(tmp_path):
    found, together = sets.read(path := written(tmp_path, scene("old"))), threading.Barrier(4)

    def store(name):
        file, new = SetFile(path, found.fingerprint), replace(found.scenes[0], name=name)
        together.wait()
        for count in (1, 2):
            file.save(replace(found, scenes=(*found.scenes, *[new] * count)), pytest.fail)
        return file.path

    with ThreadPoolExecutor(4) as windows:
        paths = list(windows.map(store, "abcd"))
    assert [names(each) for each in paths] == [["old", name, name] for name in "abcd"]
    assert path in paths and set(tmp_path.iterdir()) == set(paths)


class ShowWindow(OpenWorkspace):
    def store(self, name):
        self.do(self.show.edit, [*self.show.scenes, scene(name)])


def test_the_second_window_on_a_set_saves_beside_it_and_says_so(tmp_path):
    path = written(tmp_path, scene("old"))
    with ShowWindow(path) as one, ShowWindow(path) as two:
        one.store("a"), two.store("b"), one.store("c"), two.store("d")
        assert (names(path), names(two.show.path)) == (["old", "a", "c"], ["old", "b", "d"])
        assert (
            "changed by another window, so this set list is saved as Größe 1-2.SET"
            in two.notices.showing.text
        )


def test_a_damaged_set_is_never_written_over(three):
    before = garble(three, "2/fields/0.npy").read_bytes()
    with ShowWindow(three) as window:
        assert "scene 3 (c) cannot be read" in window.notices.showing.text
        window.store("d")
        assert (three.read_bytes(), names(window.show.path)) == (before, ["a", "b", "d"])


@pytest.mark.parametrize("when", ["later", "on quitting", "after another set is opened"])
def test_a_set_that_met_a_full_disk_is_saved_again(tmp_path, when):
    path, new = written(tmp_path, scene("old")), scene("new")
    other = sets.write(SetList((scene("other"),)), tmp_path / "other.set")
    with ShowWindow(path) as window:
        with disk_with_room_for(500):
            window.do(window.show.edit, [*window.show.scenes, new])
        assert "cannot write" in window.notices.showing.text
        window.do(window.show.retry, show.RETRY_SECONDS / 2)
        assert names(path) == ["old"]
        if when == "after another set is opened":
            window.do(window.show.open, sets.read(other), other)
        window.do(window.show.close) if when == "on quitting" else window.do(window.show.retry, 60)
    assert (names(path), names(other)) == (["old", "new"], ["other"])


@pytest.mark.parametrize("name", ["show-2.set", "video-4.take", "video-3.journal"])
def test_the_samples_with_a_remuxed_video_that_starts_late(backend, name):
    """The files are never to be made again."""
    assert numbers(Simulation(SAMPLES / name, backend=backend), 15) == [0] * 8 + [1, 1, 2, 2, 3, 3, 3]
