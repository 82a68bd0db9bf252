"""The examples in the manual run, and it names every function."""

import doctest
from pathlib import Path

from playground import ops

PAGE = Path(__file__).parents[2] / "docs" / "reference" / "ops.md"


def test_the_examples_give_what_they_show():
    results = doctest.testfile(str(PAGE), module_relative=False, encoding="utf-8")
    assert results.attempted and not results.failed


def test_every_function_is_named():
    assert [name for name in ops.__all__ if f"`{name}" not in PAGE.read_text(encoding="utf-8")] == []
