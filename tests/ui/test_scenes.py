"""Scenes are stored, edited and played in the window."""

import signal
from contextlib import suppress

import numpy as np
from PIL import Image

from playground import Simulation
from playground.errors import InputError
from playground.formats import sets, stills
from playground.formats.takes import Take
from tests.live.music import groove, write_wav
from tests.live.test_sets import scene, written
from tests.live.test_show import filmed
from tests.media.footage import busy
from tests.ui import known
from tests.ui.harness import small, within
from tests.ui.test_presets import middle


def in_file(window, condition, path=None):
    def holds():
        with suppress(InputError):
            return condition(found := sets.read(path or window.out_dir / "show.set")) and found

    return window.wait(holds, "such a set list")


def names(set_list):
    return [each.name for each in set_list.scenes]


def test_looks_are_stored_edited_and_gone_back_to(launch, tmp_path):
    window = launch(known.preset(tmp_path, known.CARD))
    window.press("shift+s", "w", "shift+b", "shift+s", "shift+b", "F9")
    first, second = in_file(window, lambda found: names(found) == ["known", "known 2"]).scenes
    assert first.state.params["coupling"] == 0.5 < second.state.params["coupling"]
    assert first.thumbnail == second.thumbnail != bytes(len(first.thumbnail))  # stored under a blackout

    window.click_on("scene.2.menu")
    window.click_on("after beats")
    window.click_on("scene name")
    window.typing_in("scene name")
    window.type("Drop")
    window.click_on("scene earlier")
    assert in_file(window, lambda found: names(found) == ["Drop", "known"]).scenes[0].trigger == "beats"
    start, end = within(window.box("scene.1")), within(window.box("scene.2"))
    with window.dragging(start):
        for point in ((start[0] + 30, start[1]), end, (end[0] + 1, end[1])):
            window.inspect()
            window.move(*point)
        window.inspect()
    in_file(window, lambda found: names(found) == ["known", "Drop"])
    window.click_on("scene.2", button=3)
    window.click_on("scene delete")
    in_file(window, lambda found: names(found) == ["known"])
    window.click_on("Undo")
    in_file(window, lambda found: names(found) == ["known", "Drop"])

    window.click_on("scene.1.menu")
    window.menu_open()
    window.press("Escape")
    window.menu_open(False)
    window.click_on("param.coupling", button=3)  # its menu takes the place of the scene's
    window.click_on("bind.none")
    window.menu_open(False)
    window.press("ctrl+1")
    window.wait(lambda: window.inspect()["params"]["coupling"] == 0.5, "the first scene")
    window.press("Escape", "Escape")
    window.in_modes("ending")
    window.click_on("end the show")
    assert (window.finish(), window.errors) == (0, "")


def test_a_show_is_played_rewound_and_stored_and_its_take_has_the_same_bits(launch, tmp_path, caplog):
    path = written(
        tmp_path,
        filmed(tmp_path, "a", busy(12), trigger="key", fade=1),
        filmed(tmp_path, "b", busy(9, (48, 64)), speed=30, trigger="key", fade=30),
    )
    song = write_wav(tmp_path / "song.wav", np.tile(groove(120, 2), 50))
    window = launch(path, "--audio", song, "--bind", "gain=0.5 + level + 0.1 * mouse_x")

    def play(*keys):
        window.press(*keys)
        start = window.inspect()["step"]
        window.wait(lambda: window.inspect()["step"] > start + 10, "steps")

    play("y")
    window.move(*within(window.pane(), 0.7))
    window.press("Next")
    window.printed("mode b")
    play("shift+b")
    play("shift+b", "shift+s")
    window.printed("Saved ")
    play("comma", "comma", "space")
    window.press("space")
    last = window.save()
    window.press("y")
    take = window.wait(lambda: [each for each in window.saved() if each.suffix == ".take"], "take")[0]
    again = Simulation(take, backend="cpu")
    again.step(Take(take).steps)
    assert np.array_equal(again.frame(), np.asarray(Image.open(last).convert("RGB")))
    assert np.array_equal(again.fields["trail"], stills.read_state(last).fields["trail"])
    assert not caplog.text
    stored = in_file(window, lambda found: len(found.scenes) == 3).scenes[2]
    assert len(stored.state.inputs["photo"].movie.times) == 9


def test_a_set_plays_on_its_timer_and_on_keys_and_blacks_out(launch, tmp_path):
    path = written(
        tmp_path,
        scene("red", red=1, fade=0, trigger="seconds", length=0.2),
        scene("green", green=1, fade=0.1),
        scene("yellow", red=1, green=1, fade=600),
    )
    window = launch(path)

    def shows(colour):
        window.wait(lambda: (window.look(middle(window.pane(0)))[0, 0] == colour).all(), str(colour))

    shows((0, 255, 0))
    window.press("Next")
    window.printed("mode yellow")
    shows((0, 255, 0))  # as the long fade has hardly begun
    window.press("shift+b")
    window.wait(lambda: not window.look(window.pane())[-5, -5].any(), "black")
    window.press("shift+b", "Next", "Next")
    window.printed("mode green", 2)
    assert window.errors == ""


@small
def test_a_set_that_could_not_be_saved_is_saved_on_quitting(launch, tmp_path):
    (folder := tmp_path / "stick").mkdir()
    window = launch(path := written(folder, scene("old")))
    folder.rename(tmp_path / "unplugged")
    folder.touch()
    window.press("shift+s")
    window.complained("the set list will be saved once that is possible")
    folder.unlink()
    (tmp_path / "unplugged").rename(folder)
    window.process.send_signal(signal.SIGTERM)
    window.finish()
    assert names(sets.read(path)) == ["old", "old 2"]
