"""What a page's file holds. No browser is needed."""

import base64
import json
import re
import zlib

import numpy as np
import pytest

from docs.generators import site
from playground import Simulation
from playground.export import page_plans
from playground.web import document
from tests.loops import mostly_exhaustive
from tests.presets.shelves import MODES


def data_of(path):
    first = re.search(r'<script class="packed"[^>]*>([^<]*)', path.read_text("utf-8"))[1]
    return json.loads(zlib.decompress(base64.b64decode(first)))


@pytest.mark.parametrize("shape", [None, (1080, 1920)], ids=["its own size", "1920x1080"])
@pytest.mark.parametrize("name", mostly_exhaustive(MODES, "fft"))
def test_a_mode_at_its_start_is_under_150_kb(name, shape, tmp_path):
    Simulation(name, shape, backend="cpu").save(path := tmp_path / "look.html")
    assert path.stat().st_size < 150_000
    assert (data_of(path)["format"], data_of(path)["arrays"]) == (1, {})


def test_the_still_takes_the_room_that_the_page_leaves(tmp_path):
    text = 'format = 1\nstep = "a = a"\nfields.a = "sin(60 * x * y) * cos(50 * r)"'
    Simulation.from_text(text, (360, 640), backend="cpu").save(path := tmp_path / "look.html")
    still = base64.b64decode(re.search(r'webp;base64,([^"]*)', path.read_text("utf-8"))[1])
    assert 20_000 < len(still) < path.stat().st_size < 150_000


def test_fields_are_held_only_if_they_differ_from_their_start(tmp_path):
    sim, path = Simulation("gray-scott", (16, 16), backend="cpu"), tmp_path / "look.HTML"
    sim.fields["v"] = 0.25
    sim.save(path)
    assert (data_of(path)["step"], set(data_of(path)["arrays"])) == (0, {"u", "v"})
    sim.save(path, steps=3, state=False, view="spectrum")
    assert (data_of(path)["step"], data_of(path)["arrays"], data_of(path)["view"]) == (0, {}, "spectrum")


@pytest.mark.parametrize(
    ("asked", "opens", "views", "overview"),
    [
        (None, "first", ["first", "b", "spectrum"], False),
        ("b", "b", ["first", "b", "spectrum"], False),
        ("a", "a", ["first", "b", "a", "spectrum"], False),
        ("spectrum, a", "spectrum", ["spectrum", "a", "first", "b"], True),
        ("panes", "first", ["first", "b", "spectrum"], True),
    ],
)
def test_a_page_opens_on_any_view_that_a_picture_could_show(asked, opens, views, overview, tmp_path):
    text = 'format = 1\nstep = "a = b"\nfields = { a = "x", b = "y" }\nviews = { first = "a * b", b = "b" }'
    Simulation.from_text(text, (8, 8), backend="cpu").save(path := tmp_path / "look.html", view=asked)
    data = data_of(path)
    assert [each["name"] for each in data["variants"]["0"]["views"]] == views
    assert (data["view"], data["overview"]) == (opens, overview)


def test_choices_past_the_limit_are_fixed_with_a_warning(tmp_path, caplog):
    choices = "\n".join(
        f'{name} = {{ options = ["w", "x", "y", "z"], value = 1 }}' for name in ("p", "q", "late")
    )
    text = f'format = 1\nstep = "a = a + late"\nfields.a = "0"\n[params]\n{choices}'
    Simulation.from_text(text, (8, 8), backend="cpu").save(path := tmp_path / "look.html")
    assert len(data_of(path)["variants"]) == 16
    assert [each["name"] for each in data_of(path)["params"] if each["fixed"]] == ["late"]
    assert "late is fixed" in caplog.text


def test_roots_of_unity_are_held_as_turns():
    roots = np.exp(-2j * np.pi * np.arange(6) / 6).astype(np.complex64)
    assert np.frombuffer(page_plans._as_turns(roots.tobytes()), "<i4").tolist() == [0, -4, -8, -12, 8, 4]


def test_a_smooth_field_packs_smaller_than_its_bytes_deflate():
    field = np.sin(np.linspace(0, 9, 1 << 16, dtype=np.float32)).tobytes()
    assert len(document.packed(field)) < len(zlib.compress(field)) / 2


def test_the_site_links_its_lessons_in_order(tmp_path):
    site.write_site(tmp_path, ["low-pass", "life", "wave"])
    index = (tmp_path / "index.html").read_text("utf-8")
    assert re.findall(r'href="([\w-]+)\.html"', index) == ["studio", "life", "wave", "low-pass"]
    named = re.findall(r'(?:href|src)="(?!studio)([\w.-]+)"', index)
    assert all((tmp_path / name).is_file() for name in named)
    assert 'href="studio.html#page.preset=wave"' in (tmp_path / "wave.html").read_text("utf-8")
    assert '<a href="low-pass.html">Next</a>' in (tmp_path / "wave.html").read_text("utf-8")


@pytest.mark.parametrize(
    ("words", "said"), [(["--help"], "usage:"), (["site", "lfie"], "did you mean 'life'")]
)
def test_the_site_makes_no_folder_of_a_flag_or_a_slip(words, said, tmp_path, monkeypatch, capsys):
    (folder := tmp_path / "empty").mkdir()
    monkeypatch.chdir(folder)
    with pytest.raises(SystemExit):
        site.main(words)
    assert said in "".join(capsys.readouterr())
    assert list(folder.iterdir()) == []
