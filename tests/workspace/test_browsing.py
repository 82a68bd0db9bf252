"""What the open dialog lists: folders, typed paths, places, recent files and thumbnails."""

import os
import shutil

import numpy as np
import pytest
from PIL import Image

from playground.errors import InputError
from playground.formats import presets, recents, sources
from playground.media import previews
from playground.workspace import browsing
from tests.loops import SAMPLES
from tests.media.footage import film, turned
from tests.workspace.driver import OpenWorkspace

SIZE = (160, 120)
HALVES = np.repeat([[(255, 0, 0)] * 32 + [(0, 0, 255)] * 32], 32, 0).astype(np.uint8)  # red, then blue


def listed(folder, typed="", **options):
    return [each.path.name for each in browsing.listing(folder, typed, sources.SUFFIXES, **options).entries]


def test_a_folder_lists_an_exact_match_then_folders_then_known_files(tmp_path):
    (tmp_path / "z cat").mkdir()
    (tmp_path / "loop").symlink_to("loop")
    for name in ("Cat.png", "a cat.toml", "cat.txt", ".cat.png", "cat", "dog.png"):
        (tmp_path / name).touch()
    assert listed(tmp_path, "cat") == ["cat", "z cat", "a cat.toml", "Cat.png"]
    assert listed(tmp_path, "..") == [".."]


@pytest.mark.parametrize("recent", [False, True])
def test_a_path_may_be_pasted_in_any_usual_form(tmp_path, monkeypatch, recent):
    monkeypatch.setenv("HOME", str(tmp_path))
    (path := tmp_path / "kuvä 1.png").touch()
    for typed in (str(path), f' "{path}" ', path.as_uri(), "~/kuv", "~"):
        assert listed(SAMPLES, typed, recent=recent) == [path.name]


@pytest.mark.parametrize("typed", ["missing/", "file:///a%00b/c", "x" * 5000 + "/"])
def test_a_folder_that_cannot_be_listed_says_so(tmp_path, typed):
    assert browsing.listing(tmp_path, typed, sources.SUFFIXES).problem.startswith("It cannot be listed: ")


def test_places_are_those_that_exist_each_once(tmp_path, monkeypatch):
    monkeypatch.setenv("HOME", str(tmp_path))
    monkeypatch.setenv("XDG_CONFIG_HOME", str(tmp_path))
    (tmp_path / "Music").mkdir()
    assert list(browsing.places(tmp_path)) == ["Home", "Music"]
    presets.user_folder().mkdir(parents=True)
    assert list(browsing.places(SAMPLES)) == ["Home", "Music", "Exports", "Your presets"]


def test_what_opens_is_recent_in_the_next_window_until_it_is_gone(tmp_path):
    first, second = (
        shutil.copy(SAMPLES / name, tmp_path / name) for name in ("frame-1.png", "preset-1.toml")
    )
    (tmp_path / "broken.png").touch()
    with OpenWorkspace(first) as window:
        window.do(window.opener.open, second)
        with pytest.raises(InputError, match="damaged"):
            window.do(window.opener.open, tmp_path / "broken.png")
    with OpenWorkspace("fft", shape=(32, 32)):
        assert listed(SAMPLES, recent=True) == ["preset-1.toml", "frame-1.png"]
    second.unlink()
    assert listed(SAMPLES, recent=True) == ["frame-1.png"]


@pytest.mark.parametrize(
    "content", [b"", b"\xff{", b'{"format":1,"files":[3]}', b'{"format":9,"files":["/a"]}']
)
def test_a_damaged_list_of_recent_files_starts_again(tmp_path, content):
    (place := tmp_path / "recent.json").write_bytes(content)
    assert recents.read(place) == []
    recents.add(place, tmp_path / "a.png")
    assert recents.read(place) == [tmp_path / "a.png"]


def test_recent_files_are_few_and_each_is_there_once(tmp_path):
    place, names = tmp_path / "recent.json", [f"{number}.png" for number in range(recents.KEPT + 2)]
    for name in (*names, names[5], os.fsdecode(b"\xff.png")):
        recents.add(place, tmp_path / name)
    found = [each.name for each in recents.read(place)]
    assert (found[:2], len(set(found)), len(found)) == ([names[5], names[-1]], recents.KEPT, recents.KEPT)


def ends_of(picture):
    """The strongest channel in its first corner and its last."""
    return [np.argmax(np.asarray(picture)[at, at, :3]) for at in (4, -4)]


@pytest.mark.parametrize("suffix", [".png", ".jpg", ".webp", ".gif", ".bmp", ".tif", ".mp4"])
def test_a_thumbnail_shows_the_whole_picture_and_a_damaged_file_has_none(tmp_path, suffix):
    path = tmp_path / f"a{suffix}"
    film(path, [HALVES] * 45) if suffix == ".mp4" else Image.fromarray(HALVES).save(path)
    picture = browsing.thumbnail(path, SIZE)
    assert (picture.size, picture.mode, ends_of(picture)) == ((160, 80), "RGBA", [0, 2])
    path.write_bytes(path.read_bytes()[:40])
    assert browsing.thumbnail(path, SIZE) is None


def test_a_thumbnail_is_upright(tmp_path):
    (exif := Image.Exif())[0x112] = 6  # a quarter turn clockwise
    Image.fromarray(HALVES).save(tmp_path / "a.jpg", exif=exif)
    film(tmp_path / "a.mp4", [HALVES] * 2)
    turned(tmp_path / "a.mp4", 0, 1, -1, 0)
    for name in ("a.jpg", "a.mp4"):
        picture = browsing.thumbnail(tmp_path / name, SIZE)
        assert (picture.size, ends_of(picture)) == ((60, 120), [0, 2])


def test_sixteen_bits_of_grey_are_not_clipped(tmp_path):
    Image.fromarray(np.full((8, 8), 128 * 257, np.uint16)).save(tmp_path / "a.png")
    assert browsing.thumbnail(tmp_path / "a.png", SIZE).getpixel((9, 9)) == (128, 128, 128, 255)


def test_a_huge_picture_and_a_pipe_are_passed_over(tmp_path):
    Image.new("1", (7000, previews.MAX_PIXELS // 6999)).save(tmp_path / "huge.png")
    os.mkfifo(tmp_path / "pipe.png")
    assert [browsing.thumbnail(tmp_path / name, SIZE) for name in ("huge.png", "pipe.png")] == [None, None]


def test_a_set_list_and_a_preset_have_the_thumbnails_that_were_drawn_for_them():
    for path in (SAMPLES / "show-1.set", presets.find("fft").path):
        assert browsing.thumbnail(path, SIZE).width == SIZE[0]
    assert browsing.thumbnail(SAMPLES / "preset-1.toml", SIZE) is None
