"""Features over one another, and keys that come before the window is ready."""

import pytest

from tests.ui.harness import small


@small
@pytest.mark.parametrize("route", ["opengl", "portable"])
def test_keys_pressed_before_the_first_frame_are_not_lost(launch, route):
    window = launch("fft", "--size", "32", "--display", route, program="tests.ui.early_key")
    assert window.wait(window.saved)[0].name.startswith("cross")
    assert [line.split()[1] for line in window.output.splitlines() if " | " in line] == ["fft", "cross"]


@pytest.mark.parametrize(
    ("keys", "mode", "widget"),
    [
        ("7 g", "demo", None),
        ("g 7", "analyser", "source"),
        pytest.param("e g", "demo", None, marks=pytest.mark.exhaustive),
        pytest.param("t g", "demo", None, marks=pytest.mark.exhaustive),
        ("g t", "tour", "tour.next"),
        ("t e", "editor", "code"),
        ("7 ctrl+e", "export", "Save the picture"),
        ("Tab e", "editor", "code"),
        ("h 7", "analyser", "source"),
        ("h", "help", "help overlay"),
    ],
)
def test_the_last_thing_opened_has_the_window_and_one_escape_leaves_it(launch, keys, mode, widget):
    def showing():
        return window.inspect()["boxes"].keys() & {
            "source",
            "tour.next",
            "code",
            "Save the picture",
            "help overlay",
        }

    window = launch("fft", "--size", "32")
    window.xdotool("key", "--delay", 0, *keys.split())
    window.in_modes(mode)
    window.wait(lambda: showing() == ({widget} if widget else set()), f"{mode} alone")
    assert ("top bar" in window.inspect()["boxes"]) == (mode not in ("demo", "tour"))
    window.press("Escape")
    window.in_modes()
    window.wait(lambda: not showing(), f"{mode} to go")
    window.ready()
    assert window.quit() == 0


def test_an_overlay_takes_the_editors_room_and_gives_it_back(launch):
    window = launch("fft", "--size", "32")
    window.press("e")
    editor = window.box("editor panel")
    window.press("h")
    assert window.box("help overlay").end[0] == editor.end[0]
    assert "editor panel" not in window.inspect()["boxes"]
    window.press("Escape")
    assert window.box("editor panel") == editor


@small
def test_the_command_itself_opens_saves_and_quits_with_no_inspector(launch):
    window = launch("fft", "--size", "32", program="playground", ready=False)
    window.printed("mode fft")
    assert window.save().name.startswith("fft")
    assert (window.quit(), window.errors) == (0, "")
