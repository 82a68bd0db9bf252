"""The library's ready-made thumbnails. Each is named by its preset's text, so no pixels are compared."""

from playground.formats import presets
from playground.workspace import thumbnails


def built_in():
    return [
        entry for entry in presets.listing() if entry.category != presets.USER_CATEGORY
    ] + presets.starters()


def test_every_built_in_preset_has_a_current_one_and_none_is_left_over():
    wanted = {thumbnails.shipped(entry.text): entry.name for entry in built_in()}
    present = set(thumbnails.SHIPPED.glob("*.webp"))
    stale = [name for path, name in wanted.items() if path not in present]
    assert (stale, present - wanted.keys()) == ([], set()), "run python -m docs.generators.thumbnails"


def test_they_load_with_an_empty_cache_and_are_small(tmp_path, monkeypatch):
    monkeypatch.setenv("PLAYGROUND_CACHE", str(tmp_path))
    for entry in built_in():
        place = thumbnails.place(entry.text)
        assert thumbnails.load(place).size == thumbnails.SIZE
        assert place.stat().st_size < 30_000


def test_an_edited_preset_is_drawn_anew_whatever_its_line_endings(tmp_path):
    text = presets.find("fft").text
    assert thumbnails.shipped(text.replace("\n", "\r\n")) == thumbnails.shipped(text)
    assert thumbnails.place(f"{text}# mine") == thumbnails.cached(f"{text}# mine")
