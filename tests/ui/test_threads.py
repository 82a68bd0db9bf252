"""Nothing slow holds up the window, and nothing but a step holds up the picture."""

from contextlib import contextmanager

import numpy as np
import pytest
from PIL import Image

from playground.formats import stills
from playground.formats.takes import Take
from playground.ui.geometry import Rect
from tests.ui import known
from tests.ui.harness import small, within
from tests.ui.test_files import open_file

GATED = "tests.ui.gated"
COUNTER = known.COUNTER + "[params]\ncoupling = { value = 0.5, min = 0, max = 1 }\n"


@pytest.fixture
def window(launch, tmp_path):
    return launch(known.preset(tmp_path, COUNTER), program=GATED)


@contextmanager
def holding_up(window, gate):
    """Gives a function that waits until something has come to the gate."""
    (window.folder / f"hold {gate}").touch()
    yield lambda: window.wait((window.folder / f"at {gate}").exists, gate)
    (window.folder / f"hold {gate}").unlink()


def test_the_window_says_that_it_is_preparing_and_keeps_the_keys_of_that_time(launch, tmp_path):
    (folder := tmp_path / "window0").mkdir()
    (folder / "hold opening").touch()
    window = launch("fft", "--size", "32", program=GATED, ready=False)
    window.wait(lambda: window.look(Rect(500, 320, 280, 50)).max() > 200, "word in the middle")
    window.press("1")
    window.wait(lambda: window.look(Rect(400, 375, 480, 25)).max() > 100, "reason")
    (folder / "hold opening").unlink()
    window.ready().printed("mode direct")


def goes_on(window):
    before = window.inspect()
    return window.wait(
        lambda: all(
            now[count] > before[count] + 5 for now in [window.inspect()] for count in ("step", "pictures")
        ),
        "new pictures",
    )


def test_the_controls_answer_during_a_step_and_nothing_piles_up(window):
    window.press("l", "l")  # the spectrum's pane asks for readings, and moves are not merged across one
    window.wait(lambda: window.inspect()["titles"] == ["a"], "one view")
    window.press("y")
    window.printed("Recording a take")
    pane, slider = window.pane(), window.box("param.coupling")
    with holding_up(window, "step") as reached:
        reached()
        step = window.inspect()["step"]
        for share in (0.2, 0.4, 0.6, 1.2):
            with window.dragging(within(slider, 0.1), within(slider, share)):
                window.wait(lambda s=share: abs(window.inspect()["params"]["coupling"] - min(s, 1)) < 0.05)
        with window.dragging(within(pane, 0.2), within(pane, 0.5), within(pane, 0.8)):
            for _ in range(10):
                window.inspect()  # each takes a frame
        window.press("h")
        window.in_modes("help")
        assert window.inspect()["step"] == step and "coupling 1\n" not in window.output
    window.printed("coupling 1\n")
    window.press("y")
    take = Take(window.wait(window.saved)[0])
    names = [cue.name for scene in range(len(take.contents.scenes)) for cue in take.cues(scene)]
    assert names == ["SetParams", "SetParams", "Brush", "Brush"]


@small
def test_the_old_loop_runs_while_the_new_one_compiles_and_keys_keep_their_order(window):
    titles = window.inspect()["titles"]
    with holding_up(window, "compiler") as reached:
        window.xdotool("key", "--delay", 0, "2", "F3", "p")
        reached()
        assert goes_on(window)
        window.wait(lambda: window.inspect()["preparing"] == 1, "sign")
        assert window.inspect()["titles"] == titles and "mode cross" not in window.output
    state = stills.read_state(window.wait(window.saved)[0])
    assert (state.preset_file, state.params["filter"]) == ("cross.toml", 2)
    window.wait(lambda: window.inspect()["preparing"] == 0, "sign to go")


@small
def test_a_preset_that_is_passed_through_has_its_own_panes(window):
    titles = window.inspect()["titles"]
    with holding_up(window, "scan") as reached:
        with holding_up(window, "compiler") as first:
            window.press("2")
            first()
            window.press("6")
            assert goes_on(window)
        reached()
        assert goes_on(window)
        passing = window.inspect()["titles"]
    window.press("2")
    window.printed("mode cross", 2)
    assert titles != passing == window.inspect()["titles"]


@small
def test_the_picture_moves_while_a_photo_is_read_and_keys_wait_for_it(window, tmp_path):
    Image.radial_gradient("L").save(tmp_path / "dot.png")
    with holding_up(window, "decoder") as reached:
        open_file(window, tmp_path / "dot.png")
        reached()
        assert goes_on(window)
        window.press("p")
        assert goes_on(window) and not window.saved()
    assert list(stills.read_state(window.wait(window.saved)[0]).pictures) == ["a"]


@small
@pytest.mark.parametrize("gate", ["preset", "compiler"])
def test_the_picture_moves_during_a_reload(window, tmp_path, gate):
    goes_on(window)
    with holding_up(window, gate) as reached:
        known.preset(tmp_path, COUNTER.replace("0.5", "0.25"))
        reached()
        assert goes_on(window)
    window.printed("coupling 0.25")


@small
@pytest.mark.parametrize(("gate", "keys"), [("saving", "p"), ("finishing", "yy")])
def test_the_picture_moves_while_a_file_is_written_and_quitting_waits_for_it(window, gate, keys):
    with holding_up(window, gate) as reached:
        window.press(*keys)
        reached()
        assert goes_on(window)
        window.press("Escape", "Return")
        assert not window.saved()
    assert window.finish() == 0
    assert [path.exists() for path in window.saved()] == [True]


def test_a_failed_command_leaves_the_controls_and_the_picture_as_they_were(launch, tmp_path):
    window = launch(known.preset(tmp_path, known.CARD))
    broken = known.preset(tmp_path, known.COUNTER.replace('"0"', '"log(0 * x)"'), "broken")
    frame, before = np.asarray(Image.open(window.save()).convert("RGB")), window.inspect()
    open_file(window, broken)
    window.complained("NaN or infinite at its start")
    window.in_modes("files")
    window.press("Escape")
    window.box("param.coupling")
    window.wait(lambda: known.difference(window.look(window.pane()), frame) <= 2, "the same picture")
    assert all(window.inspect()[part] == before[part] for part in ("params", "titles"))
    assert "mode broken" not in window.output


def test_the_window_carries_on_when_the_gpu_is_lost(launch, tmp_path, monkeypatch):
    monkeypatch.setenv("PRETEND_A_GPU", "1")
    card = known.preset(tmp_path, known.CARD)
    window = launch(card, "--backend", "cuda", "--display", "portable", program=GATED)
    assert "CUDA" in window.inspect()["machine"]
    (window.folder / "lose textures").touch()
    window.complained("the GPU has gone (lose textures)")
    (window.folder / "lose steps").touch()
    window.complained("on the CPU, as the GPU has gone")
    assert goes_on(window) and "CPU" in window.inspect()["machine"]
    frame = np.asarray(Image.open(window.save()).convert("RGB"))
    window.wait(lambda: known.difference(window.look(window.pane()), frame) <= 2, "picture")
    assert window.quit() == 0
