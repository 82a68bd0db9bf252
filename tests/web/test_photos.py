"""A page's photo, camera and microphone."""

import numpy as np
from PIL import Image

from playground import Simulation
from playground.media import images
from tests.web.actions import (
    LISTENING,
    SHAPE,
    drop_photo,
    start,
)


def test_a_photo_the_camera_and_the_microphone_each_open_only_on_a_click(visit, tmp_path):
    spy = """
        const open = navigator.mediaDevices.getUserMedia.bind(navigator.mediaDevices);
        window.streams = [];
        navigator.mediaDevices.getUserMedia = async (wanted) => streams[streams.push(await open(wanted)) - 1];
    """
    tab = visit(start(LISTENING), script=spy)
    tab.page.on("filechooser", lambda _: None)  # in good time: the browser is told in the background
    tab.call("step", 2)
    assert (tab.page.evaluate("streams.length"), tab.field("a").size, tab.field("heard").any()) == (0, 256, 0)
    Image.new("RGB", (40, 30), (255, 51, 0)).save(tmp_path / "photo.png")
    with tab.page.expect_file_chooser() as choosing:
        tab.page.keyboard.press("o")
    choosing.value.set_files(tmp_path / "photo.png")
    tab.until("playground.field('a').then((a) => a.length == 768)")
    np.testing.assert_allclose(tab.field("a").reshape(-1, 3), [[1, 0.2, 0]] * 256)
    drop_photo(tab)
    tab.until("playground.field('a').then((a) => a[2] == 1)")
    tab.page.get_by_role("button", name="Take the photo off").click()
    tab.until("playground.field('a').then((a) => a.length == 256)")
    with tab.page.expect_file_chooser() as choosing:
        tab.page.keyboard.press("o")
    assert choosing.value.element.input_value() == ""  # or choosing it again would be no change
    choosing.value.set_files(tmp_path / "photo.png")
    tab.until("playground.field('a').then((a) => a[0] == 1)")
    tab.page.click("#camera")
    tab.until("playground.field('a').then((a) => a.length == 768 && a[1] > a[0] + 0.2)")  # it shows green
    tab.page.click("#camera")
    tab.until("playground.field('a').then((a) => a.length == 256)")
    tab.page.click("#microphone")
    tab.until("playground.field('heard').then((heard) => heard.every((each) => each > 0.3))")  # it beeps
    tab.page.click("#microphone")
    assert tab.page.evaluate("streams.map((stream) => stream.active)") == [False, False]


def test_the_photo_that_a_page_holds_can_be_taken_off(visit):
    sim = Simulation.from_text(LISTENING, SHAPE, backend="cpu", inputs={"photo": np.full((*SHAPE, 3), 0.25)})
    tab = visit(sim)
    assert set(tab.field("a")) == {0.25}
    tab.page.click("#camera")
    tab.until("playground.field('a').then((a) => a[0] != 0.25)")
    tab.page.click("#camera")
    tab.until("playground.field('a').then((a) => a[0] == 0.25)")
    tab.page.get_by_role("button", name="Take the photo off", pressed=True).click()
    tab.call("step", 0)
    np.testing.assert_allclose(tab.field("a"), start(LISTENING).fields["a"].ravel(), atol=1e-6)
    assert tab.page.get_by_role("button", name="Use a photo", pressed=False).is_visible()


def test_a_transparent_photo_is_laid_on_what_the_window_lays_it_on(visit, tmp_path):
    tab = visit(start(LISTENING))
    for ink, ground in (((0, 0, 255), 1), ((255, 255, 0), 0), ((120, 120, 120), 1), ((135, 135, 135), 0)):
        logo = Image.new("RGBA", SHAPE, (255 * ground,) * 3 + (0,))  # what is clear has no say
        logo.paste((*ink, 255), (4, 4, 8, 8))
        logo.paste((*ink, 128), (8, 8, 12, 12))
        logo.save(tmp_path / "logo.png")
        drop_photo(tab, logo)
        tab.until(f"playground.field('a').then((a) => a.length == 768 && a[0] == {ground})")
        np.testing.assert_allclose(
            tab.field("a"), images.read_colour(tmp_path / "logo.png").ravel(), atol=0.005
        )
