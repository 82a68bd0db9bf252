"""Sounds and videos inside takes and their journals."""

import io
import random

import pytest

from playground.errors import InputError, PlaygroundError
from playground.files import open_file
from playground.formats import journal
from playground.formats.journal import Cue, TakeScene
from playground.formats.take_writer import TakeWriter
from playground.formats.takes import Take
from tests.loops import noisy
from tests.timeline.test_recovery import until

DATA = random.Random(1).randbytes(50_000)


@pytest.fixture
def writer(tmp_path, monkeypatch):
    monkeypatch.setattr(journal, "_PART_BYTES", 1000)
    writer = TakeWriter(tmp_path / "a.take", "1.0", "cpu")
    writer.begin(TakeScene(0, False), noisy("cpu", (8, 12)).state())
    return writer


def test_media_come_back_from_a_take_and_from_its_journal(writer, tmp_path):
    given = {"bytes": DATA, "läter/1": lambda: DATA}
    for name, media in {**given, "empty": b""}.items():
        writer.add_media(name, media)
    until(lambda: b'"empty"' in (data := (tmp_path / "a.journal").read_bytes()) and b'"cut"' in data)
    until(lambda: b'"scene"' in (tmp_path / "a.journal").read_bytes())
    (tmp_path / "b.journal").write_bytes((tmp_path / "a.journal").read_bytes())
    for take in (Take(tmp_path / "b.journal"), Take(writer.finish()).verified()):
        assert take.media == (*given, "empty")
        for name in given:
            with take.open_media(name) as file:
                assert file.read() == DATA
                assert file.seek(-12_345, io.SEEK_END) == len(DATA) - 12_345
                assert file.read(2500) == DATA[-12_345:][:2500]
        with take.open_media("empty") as file:
            assert file.read() == b""
        with pytest.raises(InputError, match="lacks its other"):
            take.open_media("other")


def test_a_take_ends_at_a_cue_whose_media_never_came(writer):
    writer.add_media("first", DATA)
    for event in (Cue(2, "Frame", {"media": "first"}), Cue(5, "Frame", {"media": "second"}), 9):
        writer.add(event)
    take = Take(writer.finish())
    assert (take.steps, [cue.tick for cue in take.cues(0)]) == (5, [2])


def test_media_that_cannot_be_read_end_the_take_with_a_message(writer, tmp_path):
    until(lambda: b'"scene"' in (tmp_path / "a.journal").read_bytes())
    writer.add_media("gone", lambda: open_file(tmp_path / "gone.mp4").read())
    with pytest.raises(PlaygroundError, match=r"gone\.mp4: no such file; the take up to then"):
        writer.finish()
