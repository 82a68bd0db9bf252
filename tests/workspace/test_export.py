"""Exports from the window: their settings, their progress, and cancelling them."""

import pytest
from PIL import Image

from playground.engine import commands
from playground.errors import InputError
from playground.formats import stills
from playground.workspace import export_settings
from playground.workspace.export import ExportTask
from playground.workspace.export_settings import CUSTOM
from tests.loops import COUNTER, counts, decoded
from tests.workspace.driver import OpenWorkspace


@pytest.fixture
def window(tmp_path):
    (file := tmp_path / "counter.toml").write_text(COUNTER)
    with OpenWorkspace(file, folder=tmp_path / "out", shape=(32, 64)) as workspace:
        yield workspace


def exported(window, kind):
    (window.exporter.film if kind in ("video", "loop") else window.exporter.save)(kind)
    window.until(lambda: not window.exporter.tasks)
    return window.notices.last_saved


def set_size(window, kind, size):
    window.exporter.chosen[kind].set("size", CUSTOM)
    window.exporter.chosen[kind].custom_size = size


def test_each_kind_has_its_own_settings(window):
    window.exporter.chosen["picture"].set("size", "portrait 1080×1920")
    picture, frame = exported(window, "picture"), exported(window, "frame")
    assert [Image.open(each).size for each in (picture, frame)] == [(1080, 1920), (64, 32)]
    assert [bool(stills.read_state(each)) for each in (picture, frame)] == [False, True]
    assert window.exporter.chosen["video"].framing().shape is None


def test_a_size_that_is_none_is_refused_and_starts_nothing(window):
    set_size(window, "video", "large")
    assert "WIDTHxHEIGHT" in window.exporter.chosen["video"].remark()
    with pytest.raises(InputError, match="WIDTHxHEIGHT"):
        window.exporter.film("video")
    assert not window.exporter.tasks


def test_a_video_has_its_length_and_leaves_the_running_loop_where_it_was(window):
    window.exporter.chosen["video"].set("length", "2 seconds")
    frames, _ = decoded(exported(window, "video"))
    assert counts(frames) == [step % 50 for step in range(1, 121)]
    assert window.client.snapshot.step == 0


def test_a_take_that_is_playing_is_filmed_with_its_moves(window):
    window.do(window.recorder.toggle, "take")
    for _ in range(2):
        window.do(window.client.call, lambda engine: engine.advance(10))
        window.apply(commands.Reset())
    window.do(window.recorder.toggle, "take")
    with OpenWorkspace(window.notices.last_saved, folder=window.exporter.folder) as playing:
        playing.exporter.chosen["video"].set("length", "2 seconds")
        frames, _ = decoded(exported(playing, "video"))
    assert counts(frames)[:19] == [*range(1, 11), *range(1, 10)]


@pytest.mark.parametrize("at", [0.4, 1])
@pytest.mark.parametrize("kind", ["picture", "frame", "page", "video", "loop"])
def test_a_cancelled_export_leaves_no_file_and_spares_an_older_one(window, monkeypatch, kind, at):
    set_size(window, "picture", "96x1024")
    window.exporter.chosen[kind].set("length", "2 seconds")
    monkeypatch.setattr(
        "playground.export.saving.dated_path", lambda folder, _, suffix, *__: folder / f"a{suffix}"
    )
    older = exported(window, kind)
    contents, report, shares = older.read_bytes(), ExportTask.report, []

    def cancel_on_the_way(task, done):
        shares.append(done)
        if done >= at:
            task.cancel()
        report(task, done)

    monkeypatch.setattr(ExportTask, "report", cancel_on_the_way)
    exported(window, kind)
    assert window.message == f"The {kind} was cancelled"
    assert (list(older.parent.iterdir()), older.read_bytes()) == ([older], contents)
    assert shares == sorted(shares)
    assert shares[-1] < 1 or at == 1 or kind in ("frame", "page")


def test_closing_gives_up_a_long_video_and_finishes_a_picture(tmp_path):
    with OpenWorkspace("fft", folder=tmp_path, shape=(32, 32)) as window:
        window.exporter.chosen["video"].set("length", "5 minutes")
        window.exporter.film("video")
        window.until(lambda: window.exporter.task_of("video").done)
        window.exporter.save("picture")
    assert [each.suffix for each in tmp_path.iterdir()] == [".png"]


@pytest.mark.parametrize("kind", ["video", "loop"])
def test_a_gif_says_that_it_is_being_shrunk_and_takes_its_name_only_afterwards(window, monkeypatch, kind):
    for name, option in {"length": "2 seconds", "format": "GIF", "size": "tiny 240×240"}.items():
        window.exporter.chosen[kind].set(name, option)
    monkeypatch.setitem(export_settings._GIF_SIZES, "10 MB", 30_000)
    report, stages, names = ExportTask.report, set(), set()

    def watch(task, done):
        stages.add(task.stage)
        names.update(each.name for each in window.exporter.folder.glob("*.gif"))
        report(task, done)

    monkeypatch.setattr(ExportTask, "report", watch)
    made = exported(window, kind)
    assert "Shrinking the GIF" in stages
    assert names == {f"unfinished-{made.name}"}
    assert list(made.parent.iterdir()) == [made]
    assert made.stat().st_size <= 30_000


def test_the_legend_is_on_for_a_lesson_and_off_for_any_other_look(window):
    chosen = window.exporter.chosen
    assert not any(each.legend for each in chosen.values())
    chosen["frame"].set_legend(True)
    frame = exported(window, "frame")
    assert Image.open(frame).getpixel((0, 0)) == (255, 255, 255) and stills.read_state(frame).shape == (
        32,
        64,
    )

    with OpenWorkspace("wave", folder=window.exporter.folder, shape=(32, 32)) as lesson:
        chosen = lesson.exporter.chosen
        assert [kind for kind, each in chosen.items() if each.legend] == ["picture", "video", "loop", "frame"]
        assert Image.open(exported(lesson, "picture")).width > 512
        assert chosen["picture"].framing().view == "panes"
        chosen["picture"].set_legend(False)
        assert Image.open(exported(lesson, "picture")).size == (32, 32)


def test_a_lesson_is_recorded_with_its_legend(tmp_path):
    with OpenWorkspace("wave", folder=tmp_path, shape=(32, 32)) as lesson:
        lesson.recorder.toggle("video")
        lesson.settle()
        lesson.recorder.toggle("video")
        lesson.until(lambda: lesson.notices.last_saved)
        frame = decoded(lesson.notices.last_saved)[0][0]
    assert frame.shape[1] > 512 and frame[0].min() > 240
