"""The editor's drafts on disk."""

import os

import pytest
from hypothesis import given
from hypothesis import strategies as st

from playground.formats import drafts
from playground.formats.drafts import EditorDraft


@given(st.text())
def test_any_text_comes_back_as_it_was_typed(text):
    path, draft = drafts.new_path(), EditorDraft.now(os.fsdecode(b"caf\xe9.toml"), "base", text)
    drafts.write(path, draft)
    assert drafts.read(path) == draft


@pytest.mark.parametrize(
    ("content", "reason"), [("", "damaged"), ('{"format": 1}', "damaged"), ('{"format": 2}', "newer release")]
)
def test_one_that_cannot_be_read_is_named_and_left_alone(content, reason, caplog):
    drafts.write(good := drafts.new_path(), EditorDraft.now("a.toml", "", "typed"))
    (bad := drafts.new_path()).write_text(content)
    assert list(drafts.load_all()) == [good]
    assert bad.name in caplog.text and reason in caplog.text and bad.exists()


def test_only_the_newest_are_kept(monkeypatch):
    monkeypatch.setattr(drafts, "KEPT", 2)
    for written in (3, 1, 2):
        drafts.write(drafts.new_path(), EditorDraft(1, "a.toml", "", "", written))
    assert {draft.written for draft in drafts.load_all().values()} == {2, 3}
    assert len(list(drafts.folder().iterdir())) == 2
