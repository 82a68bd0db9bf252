"""Listing, finding, reading and saving presets."""

import pytest

from playground import Simulation
from playground.errors import InputError
from playground.formats import presets
from tests.loops import NOISY


def test_the_six_modes_come_first_in_the_order_of_their_keys():
    names = [entry.name for entry in presets.listing()]
    assert names[:6] == ["direct", "cross", "interference", "convolution", "fft", "scan"]
    assert len(set(names)) == len(names)


@pytest.mark.parametrize("name", ["low-pass", "Low Pass", " LOW_PASS "])
def test_a_name_is_found_however_it_is_typed(name):
    assert presets.find(name).name == "low-pass"


def test_an_unknown_name_gets_the_nearest():
    with pytest.raises(InputError, match="did you mean 'interference'"):
        Simulation("interferance")


def test_the_built_in_tools_can_be_used_but_are_not_listed(tmp_path):
    (path := tmp_path / "sky.toml").write_text(
        'format = 1\nuse = ["star-tools"]\nstep = "a = a"\nfields = { a = "starry()" }'
    )
    assert Simulation(path, (64, 64), backend="cpu").fields["a"].max() > 0.5
    assert "star-tools" not in [entry.name for entry in presets.listing()]
    assert presets.save("star-tools", NOISY).name != "star-tools"  # which would be out of reach


def test_a_saved_preset_is_listed_and_opens_by_name():
    saved = presets.save("Mein Glück", NOISY)
    assert presets.listing()[-1] == saved
    assert (saved.name, saved.title, saved.category) == ("mein-glück", "Noisy", presets.USER_CATEGORY)
    assert list(Simulation("Mein Glück", shape=(8, 8), backend="cpu").fields) == ["a", "z"]


def test_saving_neither_overwrites_nor_hides_a_preset_nor_leaves_its_folder():
    saved = [presets.save(name, NOISY) for name in ("mine", "MINE", "fft", "../../out")]
    assert [entry.name for entry in saved] == ["mine", "mine-2", "fft-2", "out"]
    assert {entry.path.parent for entry in saved} == {presets.user_folder()}


@pytest.mark.parametrize(
    "content", [b"title = [", b"\xff\xfe\0", b"a = " + b"[" * 5000, b"#" * 300_000], ids=len
)
def test_a_broken_user_preset_is_listed_with_its_problem(content):
    presets.save("good", NOISY)
    (presets.user_folder() / "broken.toml").write_bytes(content)
    problems = {entry.name: bool(entry.problem) for entry in presets.listing()[-2:]}
    assert problems == {"broken": True, "good": False}


@pytest.mark.parametrize("newline", ["\r\n", "\r"])
def test_a_byte_order_mark_and_other_line_ends_change_nothing(tmp_path, newline):
    (tmp_path / "a.toml").write_text(NOISY, encoding="utf-8-sig", newline=newline)
    assert presets.read(tmp_path / "a.toml") == NOISY


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (NOISY.encode("utf-16"), "save it again as UTF-8"),
        (b"#" * 300_000, "256 KB"),
        ("format\xa0= 1".encode(), "no-break space"),
        (b'format = "1"', "no quotes"),
        ("title = “Mine”".encode(), "curly quotes"),
        ('title = "Mine”\nformat = 1'.encode(), "curly quotes"),
        ('title = "“Mine”" too'.encode(), "after a statement(?!.*curly)"),
    ],
    ids=["UTF-16", "long", "no-break space", "quoted", "curly", "curly at the end", "curly within"],
)
def test_what_cannot_be_read_says_why(tmp_path, content, message):
    (tmp_path / "a.toml").write_bytes(content)
    with pytest.raises(InputError, match=message):
        Simulation(tmp_path / "a.toml")


def test_a_folder_does_not_hide_a_preset_of_its_name(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "fft").mkdir()
    assert "coupling" in Simulation("fft", shape=(8, 8), backend="cpu").params


def test_a_preset_pasted_with_its_markdown_fence_says_so():
    with pytest.raises(InputError, match="lines of ```"):
        presets.save("pasted", f"```toml\n{presets.find('fft').text}```\n")
