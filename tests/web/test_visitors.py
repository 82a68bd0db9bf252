"""What a visitor looks for on any page, and on a phone."""

import numpy as np
from PIL import Image

from docs.generators import site
from tests.web.actions import PLAIN, drop_photo, echo, on_picture, start

CLIPBOARD = {"permissions": ["clipboard-read", "clipboard-write"]}
LESSON = """\
format = 1
formula = "b = a"
step = "dot = where(mouse_down, mouse_x, dot)"
fields = { a = { start = "x", range = [0, 2] }, b = "a", dot = "0" }
"""


def test_a_value_is_typed_shared_and_put_back_and_so_is_the_moment(visit):
    sim = start()
    sim.step(4)
    tab = visit(sim, **CLIPBOARD)
    page = tab.page
    for typed in ("3.125", "much"):
        page.click(".row:has([name=k]) .value")
        page.keyboard.type(f"{typed}\n")
    assert (echo(tab)[0], tab.message) == (3.125, "k must be a finite number, not “much”")
    page.get_by_role("button", name="Share").click()
    tab.until("navigator.clipboard.readText().then((link) => link.endsWith('#paused&k=3.125'))")
    page.get_by_role("button", name="Read the maths").click()
    page.get_by_role("button", name="Copy this preset").click()
    tab.until("navigator.clipboard.readText().then((text) => text.includes('value = 3.125'))")

    page.get_by_role("button", name="Put settings back").click()
    assert echo(tab)[0] == 0.5
    page.get_by_role("button", name="Back to the saved moment").click()
    assert (tab.call("step", 0), set(tab.field("count"))) == (4, {4})
    page.keyboard.press("?")
    assert page.get_by_text("Reset to step 0").is_visible()


def test_a_lesson_takes_a_photo_and_its_link_holds_the_dot(visit, tmp_path):
    start(LESSON).save(path := tmp_path / "lesson.html")
    tab = visit(path, **CLIPBOARD)
    drop_photo(tab, Image.new("RGB", (4, 4), "white"))
    tab.until("playground.field('b').then((b) => b.every((each) => each > 1.999))")
    tab.page.mouse.click(*on_picture(tab, 0.8, 0.5))
    tab.until("playground.field('dot').then((dot) => dot[0] > 0.5 && location.hash.includes('pointer'))")
    shared = visit(path, f"paused&{tab.page.url.partition('#')[2]}")
    shared.call("step", 1)
    np.testing.assert_allclose(shared.field("dot"), tab.field("dot"), atol=1e-4)
    lacked = "It does not hold your pictures or where you pressed."
    for buttons, said in (
        (["Share"], "The link is copied. It does not hold your pictures."),
        (["Read the maths", "Copy this preset"], f"The preset is copied. {lacked}"),
        (["Read the maths", "Save this preset"], f"The preset is saved. {lacked}"),
    ):
        for name in buttons:
            tab.page.get_by_role("button", name=name).click()
        tab.page.get_by_text(said, exact=True).wait_for()
    tab.page.get_by_role("button", name="Take the photo off").click()
    tab.until("playground.field('b').then((b) => b[0] < 0)")


def test_on_a_phone_all_is_in_reach_and_no_key_is_asked_for(visit):
    views = "".join(f'"another view {number}" = "a"\n' for number in range(5))
    text = PLAIN.replace("step =", 'about = "It grows. Hold W to stir. Press X to stop."\nstep =') + views
    size = {"width": 640, "height": 320}
    tab = visit(start(text), "paused&page.overview=on", viewport=size, has_touch=True, is_mobile=True)
    assert tab.page.text_content(".about") == "It grows. Raise the coupling to stir."
    for target in tab.page.locator("button:visible, summary:visible, .row:visible").all():
        assert min(target.bounding_box()[side] for side in ("width", "height")) >= 44
    for box in (each.bounding_box() for each in tab.page.locator("#views button").all()):
        assert box["x"] + box["width"] <= 640 and box["y"] + box["height"] <= 320
    tab.page.locator("canvas:visible").nth(2).tap()
    assert tab.page.get_by_role("button", name="another view 0", pressed=True).is_visible()
    assert not tab.field("a").any()


def test_the_gallery_is_searched_and_edit_takes_the_settings_along(visit, tmp_path):
    site.write_site(tmp_path, ["life", "wave"])
    index = visit(tmp_path / "index.html", ready=False).page
    index.get_by_role("searchbox").fill("DOTS lessons waving")
    assert index.locator("li:visible").evaluate_all("(cards) => cards.map(({ id }) => id)") == ["wave"]
    tab = visit(tmp_path / "wave.html", "paused")
    tab.call("set", "phase", 30)
    assert tab.page.get_attribute("#edit", "href") == "studio.html#page.preset=wave&paused&phase=30"


def test_edit_asks_before_it_leaves_a_photo_behind(visit, tmp_path):
    site.write_site(tmp_path, ["fft"])
    tab = visit(tmp_path / "fft.html", "paused")
    drop_photo(tab)
    tab.until("document.querySelector('#photo').ariaPressed == 'true'")
    tab.call("pause")
    asked = []
    tab.page.once("dialog", lambda dialog: (asked.append(dialog.message), dialog.dismiss()))
    tab.page.click("#edit")
    assert asked == ["The studio opens without your photo. Go on?"]
    assert "/fft.html" in tab.page.url


def test_a_pages_link_opens_as_mail_passes_it_on(visit):
    tab = visit(start(), "paused&amp;k=1.5&amp;on=yes).")
    assert (tab.message, echo(tab).tolist()) == ("", [1.5, 0, 1])
