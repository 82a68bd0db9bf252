"""Learning in the real window."""

from tests.workspace.test_fitter import PRESET, push_for


def test_only_a_preset_with_a_fit_has_the_button_and_it_shows_the_target_and_learns(launch, tmp_path):
    (tmp_path / "pull.toml").write_text(PRESET.replace("[0.5, 0.5, 0.5]", "[0.8, 0.4, 0.2]"))
    window = launch(tmp_path / "pull.toml")
    window.click_on("learn")
    window.wait(lambda: window.inspect()["params"]["push"] == push_for(0.4968), "the learnt value")
    window.wait(lambda: tuple(window.look(window.pane(1).inset(50))[0, 0]) == (204, 102, 51), "the target")
    window.wait(lambda: window.look(window.pane(2)).max() > 200, "the plot of the loss")
    window.press("shift+g")
    window.wait(lambda: tuple(window.look(window.pane(1).inset(50))[0, 0]) != (204, 102, 51), "no target")
    window.press("1")
    window.wait(lambda: "learn" not in window.inspect()["boxes"], "no button")
