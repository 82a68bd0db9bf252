"""Small presets that stand for a great deal of work are refused before it is done."""

import tomllib
import tracemalloc

import pytest
from hypothesis import given
from hypothesis import strategies as st

from playground.core.language import toml
from playground.core.reading import read_preset
from playground.errors import InputError
from playground.formats import presets


def preset(step="a = a", rest=""):
    return f'format = 1\nstep = """\n{step}\n"""\n[fields]\na = "0"\n{rest}\n'


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (
            preset("a = " + " + ".join(f'pattern("{4096 - i}o4095$o!")' for i in range(9))),
            "cells between them",
        ),
        (preset(rest="a." * 5000 + "a = 1"), ":7:1: .*at most 8 parts"),
        (preset(rest="[" + "a." * 5000 + "a]"), "at most 8 parts"),
        (preset(rest="b = {" + "\"a\" . 'a' . " * 2000 + "a = 1}"), "at most 8 parts"),
        (preset(rest="[views]\n" + "".join(f'v{i} = "a"\n' for i in range(3000))), "at most 128 views"),
        (preset("a = f'" + "{a}" * 9000 + "'"), "f-strings"),
    ],
    ids=["patterns", "key", "header", "inline", "views", "f-string"],
)
def test_it_is_refused_in_bounded_memory(text, message):
    tracemalloc.start()
    try:
        with pytest.raises(InputError, match=message):
            read_preset(text)
        assert tracemalloc.get_traced_memory()[1] < 450 << 20
    finally:
        tracemalloc.stop()


def test_each_preset_has_the_whole_limit_on_patterns():
    for side in (3000, 3001):
        text = preset(f'a = pattern("{side}o2999$o!")')
        assert read_preset(text).changing == ["a"]


def test_one_in_the_users_folder_is_listed_with_its_problem():
    presets.user_folder().mkdir(parents=True, exist_ok=True)
    (presets.user_folder() / "deep.toml").write_text(preset(rest="a." * 5000 + "a = 1"))
    assert "at most 8 parts" in presets.find("deep").problem


@given(
    st.sampled_from(['"', "'", '"""', "'''"]),
    st.lists(st.sampled_from(["a." * 9, '"', "'", "\\", "\\\\", "\n", "#", " "]), max_size=8).map("".join),
)
def test_dots_in_text_do_not_count_and_text_hides_no_key(quote, inside):
    text = f"x = {quote}{inside}{quote} # {'a.' * 9}'\n"
    try:
        expected = tomllib.loads(text)
    except tomllib.TOMLDecodeError:
        return
    assert toml.loads(text) == expected
    with pytest.raises(ValueError, match="at most 8 parts"):
        toml.loads(text + "a." * 8 + "a = 1")
