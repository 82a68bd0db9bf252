"""The cache heals itself and keeps to its size."""

import os

import pytest
from hypothesis import given
from hypothesis import strategies as st

from playground import cache


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.setenv("PLAYGROUND_CACHE", str(tmp_path))
    return tmp_path


def never():
    pytest.fail("it was built again")


@given(content=st.binary(), place=st.integers(0, 99), cut=st.booleans())
def test_a_cut_or_changed_entry_is_built_again_once(content, place, cut):
    path = cache.entry("kernels", "key")
    cache.remember(path, content)
    stored = bytearray(path.read_bytes())
    place %= len(stored)
    stored[place] ^= 1
    path.write_bytes(stored[:place] if cut else stored)
    assert cache.recall_or_build(path, lambda: b"anew") == b"anew"
    assert cache.recall_or_build(path, never) == b"anew"


def test_an_entry_under_the_name_of_another_is_not_used():
    first, second = cache.entry("kernels", "first"), cache.entry("kernels", "second")
    cache.remember(first, b"code")
    first.rename(second)
    assert cache.recall(second) is None


def test_a_folder_in_the_place_of_an_entry_is_replaced():
    path = cache.entry("tuning", "key")
    path.mkdir(parents=True)
    cache.remember(path, b"best")
    assert cache.recall(path) == b"best"


def test_a_cache_that_cannot_be_written_says_so_once_and_still_builds(folder, caplog):
    (folder / "kernels").write_text("in the way")
    for key in "ab":
        assert cache.recall_or_build(cache.entry("kernels", key), lambda: b"code") == b"code"
    assert caplog.text.count("cannot be written") == 1


def test_trimming_keeps_what_was_used_last_and_what_is_not_ours(folder, monkeypatch):
    monkeypatch.setattr(cache, "LIMIT_BYTES", 50_000)
    favourite = cache.entry("kernels", "favourite")
    cache.remember(favourite, b"code")
    notes = folder / "kernels" / "notes.txt"
    notes.write_text("mine")
    os.utime(notes, (0, 0))
    paths = [cache.entry(("numba", "thumbnails")[age % 2], str(age)) for age in range(200)]
    for age, path in enumerate(paths):
        os.utime(favourite, (0, 0))
        cache.recall(favourite)
        cache.remember(path, bytes(1000))
        os.utime(path, (age, age))
        assert sum(each.stat().st_size for each in folder.glob("*/*")) <= cache.LIMIT_BYTES
    assert [path.exists() for path in paths[:150] + paths[-40:]] == [False] * 150 + [True] * 40
    assert cache.recall(favourite) == b"code"
    assert notes.exists()


def test_only_a_write_lists_the_folder_and_not_every_one(monkeypatch):
    path = cache.entry("kernels", "key")
    cache.remember(path, b"code")
    with monkeypatch.context() as patch:
        patch.delattr(os, "scandir")
        assert cache.recall_or_build(path, never) == b"code"
        assert cache.recall_or_build(cache.entry("kernels", "other"), lambda: b"more") == b"more"
