"""Editing a running preset, in the window's box or in its file; and looking at its temporaries."""

import os

import numpy as np
import pytest

from playground import PlaygroundError, Simulation
from playground.analysis import inspection
from playground.api import opening
from playground.engine.commands import LoadPreset, Restore, SetColors, SetParams
from playground.formats import drafts, presets
from tests.workspace.driver import OpenWorkspace

TEXT = '''format = 1
size = "24x16"
step = """
a = a * k
"""
[fields]
a = "noise()"
[params]
k = 1  # a comment to keep
j = { value = 1, max = 5 }
way = { options = ["up", "down"] }
'''
HALVING = TEXT.replace("a * k", "a * k / 2")


@pytest.fixture
def file(tmp_path):
    path = tmp_path / "mein Entwurf ü.toml"
    path.write_text(TEXT, encoding="utf-8")
    return path


@pytest.fixture
def engine(file, backend):
    return opening.start(file, backend)


def saved_as(file, content):
    """As many editors do: a new file takes the old one's name."""
    file.with_suffix(".new").write_bytes(content)
    os.utime(file.with_suffix(".new"), ns=(0, file.stat().st_mtime_ns + 10**9))
    file.with_suffix(".new").replace(file)


class Editor(OpenWorkspace):
    def edit(self, text):
        self.editing.edit(text)
        self.settle()

    @property
    def offered(self):
        path = self.editing.earlier_draft
        return path and self.editing.drafts[path].text

    def poll(self):
        """Whether the file was taken up."""
        reloads = []
        self.editing.poll(lambda: reloads.append(True))
        self.settle()
        return bool(reloads)

    def save_as(self, title):
        self.do(self.saver.save_as, title)
        return self.notices.last_saved


@pytest.fixture
def editor(file, backend):
    with Editor(file, backend) as editor:
        yield editor


def test_a_good_edit_keeps_the_fields_and_the_sliders_that_it_does_not_set(editor):
    before = editor.ask(lambda engine: engine.field("a"))
    editor.apply(SetParams({"k": 4, "j": 2}))
    editor.edit(HALVING.replace("value = 1", "value = 3"))
    editor.client.step()
    assert (editor.editing.problem, editor.running.params["k"], editor.running.params["j"]) == (None, 4, 3)
    np.testing.assert_array_equal(editor.ask(lambda engine: engine.field("a")), 2 * before)


@pytest.mark.parametrize(
    "bad", [TEXT.replace("* k", "* kk"), "", "[", TEXT + '[fields.b]\nstart = "log(0 * a)"']
)
def test_a_bad_edit_is_kept_as_a_draft_and_changes_nothing(editor, bad):
    editor.edit(bad)
    editor.poll()
    assert editor.editing.problem and editor.editing.text == bad and editor.running.preset.text == TEXT
    with pytest.raises(PlaygroundError):
        editor.save_as("mine")
    assert not presets.user_folder().exists()


@pytest.mark.parametrize("content", [HALVING.encode(), HALVING.replace("\n", "\r\n").encode("utf-8-sig")])
def test_the_file_takes_over_once_it_has_settled(editor, file, content):
    assert not editor.poll()
    saved_as(file, content)
    assert [editor.poll() for _ in range(3)] == [False, True, False]
    assert editor.running.preset.text == editor.editing.text == HALVING and not editor.editing.edited


def test_a_file_that_goes_away_and_comes_back_is_still_watched(editor, file):
    file.unlink()
    assert not any(editor.poll() for _ in range(3))
    file.write_text(HALVING, encoding="utf-8")
    assert any(editor.poll() for _ in range(3)) and editor.running.preset.text == HALVING


def test_a_draft_outlives_a_change_of_preset_a_reload_and_a_revert(editor, file):
    editing, start = editor.editing, editor.ask(lambda engine: engine.state())
    editor.edit(HALVING + "unfinished")
    editor.apply(LoadPreset(presets.find("talbot").text, "talbot.toml"))
    assert (editing.path, editor.offered) == (presets.find("talbot").path, None)
    editor.apply(Restore(start))
    assert (editing.path, editing.text, editor.offered) == (file, TEXT, HALVING + "unfinished")
    editor.edit(HALVING)
    editing.revert()
    editor.settle()
    assert (editor.running.preset.text, editor.offered) == (TEXT, HALVING)
    editor.edit(HALVING + "#")
    saved_as(file, TEXT.encode() + b"# outside")
    assert any(editor.poll() for _ in range(3)) and editor.offered == HALVING + "#"


def test_every_draft_comes_back_in_the_next_window_until_it_is_saved_or_discarded(file, backend):
    texts = [HALVING, HALVING + "[", "ünfinished"]
    with Editor(file, backend) as editor:
        for text in texts:
            editor.edit(text[:-3])
            editor.edit(text)
            editor.editing.revert()
            editor.settle()
    with Editor(file, backend) as editor:
        for text in [*texts[::-1], texts[-1]]:
            editor.editing.take_up(editor.editing.earlier_draft)
            editor.settle()
            assert editor.editing.text == text
        editor.editing.discard()
        editor.edit(HALVING + "# to be saved")
        editor.save_as("mine")
    assert {draft.text for draft in drafts.load_all().values()} == set(texts[:2])


def test_typing_the_original_again_leaves_no_draft(editor):
    editor.edit(HALVING)
    editor.edit(TEXT)
    assert not drafts.load_all()


def test_an_edit_keeps_the_chosen_colours_unless_it_sets_others(editor):
    editor.apply(SetColors("a", "bone"))
    editor.edit(HALVING)
    assert editor.running.view().colors == "bone"
    editor.edit(HALVING + '[views.a]\nshow = "a"\ncolors = "gray"')
    assert editor.running.view().colors == "gray"


def test_a_preset_out_of_a_saved_picture_watches_no_namesake(editor):
    editor.apply(LoadPreset(TEXT, "talbot.toml"))
    assert editor.editing.path is None


def test_a_built_in_preset_is_edited_and_saved_with_the_functions_that_it_uses(editor):
    entry = presets.find("eclipse")
    editor.apply(LoadPreset(entry.text, entry.path.name))
    assert editor.editing.path == entry.path
    editor.edit(entry.text.replace("return luck[2]**6 / (1 + away**4)", "return 0.25"))
    editor.apply(SetParams({"radius": 0.5}))
    saved = Simulation(editor.save_as("Starless"), (16, 24), backend="cpu")
    assert saved.params["radius"] == 0.5
    assert np.all(saved.evaluate("starry()") == 0.25)


def test_a_saved_preset_is_listed_with_its_sliders_and_then_watched(editor, file):
    editor.edit(HALVING)
    editor.apply(SetParams({"k": 0.25, "j": 4, "way": "down"}))
    first = editor.save_as('Ünï "code" / 2')
    assert presets.listing()[-1].title == 'Ünï "code" / 2'
    assert first == editor.editing.path and file.read_text(encoding="utf-8") == TEXT
    assert dict(Simulation(first, backend="cpu").params) == {"k": 0.25, "j": 4, "way": 1}
    assert "a comment to keep" in presets.read(first)


@pytest.mark.parametrize(
    "text",
    [
        "a",
        "mean(a)",
        "sum(a, axis=0)",
        "f",
        "exp(1j * fx)",
        "rfft2(a)",
        "abs(rfft2(a))",
        "fft2(a)",
        "mean(rfft2(a), axis=1)",
        "0 * a",
    ],
)
def test_any_kind_of_value_can_be_shown(engine, text):
    value = engine.preset.expression(text)
    for channel in engine.evaluate(inspection.any_view(value).channels):
        assert channel.shape == engine.shape and -1e-6 <= channel.min() <= channel.max() <= 1 + 1e-6
    (cells,) = engine.evaluate([value])
    cells = np.abs(cells) if value.type.complex else cells
    assert inspection.extremes(engine, value) == pytest.approx((cells.min(), cells.max()), rel=1e-6)


def test_a_half_spectrum_is_shown_whole_and_centred(engine):
    (shown,) = engine.evaluate(inspection.any_view(engine.preset.expression("abs(rfft2(a))")).channels)
    full = np.fft.fftshift(np.abs(np.fft.fft2(engine.field("a"))))
    np.testing.assert_allclose(shown, (full - full.min()) / np.ptp(full), atol=1e-5)
