"""A page that is given bad values or hostile words, or whose card is missing, lost or slow."""

import numpy as np
import pytest

from playground import Simulation
from tests.web.actions import (
    PLAIN,
    SHAPE,
    echo,
    start,
)


def test_a_link_and_a_script_refuse_the_same_values(visit):
    refused = {
        "page.speed": ["-5", "0", "1e7", "Infinity", ""],
        "brush.radius": ["-1", "0", "101"],
        "brush.level": ["-0.1", "2"],
        "brush.colour": ["-1,0,0", "0,2,0", "0,0", "#12345"],
        "brush.field": ["-1", "4", "0.5", "b"],
        "page.view": ["2", "length"],
        "page.overview": ["2", "maybe"],
        "k": ["0x10", "1,5", "1e39", "NaN", " "],
        "coupling": ["0.1"],  # it only follows
    }
    tab = visit(Simulation.from_text(PLAIN, SHAPE, backend="cpu", bindings={"coupling": "t"}))
    controls = "() => [...document.querySelectorAll('.value')].map((each) => each.textContent)"
    before = tab.evaluate(controls)
    messages = tab.evaluate(
        """async (cases) => {
            const messages = [];
            for (const [name, value] of cases) {
                const set = async () => playground.set(name, value);
                const thrown = await set().catch((error) => error.message);
                location.hash = `paused&${new URLSearchParams({ [name]: value })}`;
                await new Promise((resolve) => addEventListener("hashchange", resolve, { once: true }));
                messages.push([name, thrown, document.querySelector("#message").textContent]);
            }
            return messages;
        }""",
        [(name, value) for name, values in refused.items() for value in values],
    )
    for name, thrown, said in messages:
        assert thrown.startswith((f"{name} must be", f"{name} cannot be set: it follows t"))
        assert said == f"Part of this link was left out: {thrown}."
    assert messages[0][1] == "page.speed must be above 0 and at most 1,000,000, not “-5”"
    assert tab.evaluate(controls) == before
    tab.call("set", "k", -30)  # as in Python, a parameter may go past its slider
    assert echo(tab)[0] == -30


def test_hostile_words_stay_text_and_reduced_motion_waits(visit):
    hostile = '</script></title><img src=x onerror=alert(1)> $title "&amp;'
    text = PLAIN.replace('title = "Plain"', f"title = '{hostile}'\nabout = '{hostile}'")
    text = text.replace("two & three", "<img src=x>").replace('"a spectrum"', '"<img src=x> spectrum"')
    fragment = "k=<img src=x onerror=alert(1)>&__proto__=1&on=yes&how=constructor&tint=1e99,0,0&%zz"
    tab = visit(start(text), fragment, reduced_motion="reduce")
    page = tab.page
    assert page.title() == page.locator("h1").inner_text() == page.locator(".about").inner_text() == hostile
    assert "k must be a finite number, not “<img src=x" in tab.message
    assert page.locator("img").count() == 1
    np.testing.assert_allclose(echo(tab), [0.5, 0, 1])
    assert tab.call("step", 0) == 1
    page.get_by_role("button", name="Start").click()
    tab.until("playground.field('count').then((count) => count[0] > 1)")


@pytest.mark.parametrize(
    ("script", "why"),
    [
        ("delete Navigator.prototype.gpu", "WebGPU, which this browser does not have"),
        ("navigator.gpu.requestAdapter = async () => null", "WebGPU, which is turned off"),
        (
            """const request = GPUAdapter.prototype.requestDevice;
            GPUAdapter.prototype.requestDevice = async function () {
                const device = await request.call(this);
                playground.ready.then(() => device.destroy());
                return device;
            }""",
            "the graphics card was lost",
        ),
        (
            """delete GPUDevice.prototype.onuncapturederror;
            const request = GPUAdapter.prototype.requestDevice;
            GPUAdapter.prototype.requestDevice = async function () {
                const device = await request.call(this);
                playground.ready.then(() => device.createBuffer({ size: 4, usage: 0 }));
                return device;
            }""",
            "WebGPU failed",
        ),
    ],
    ids=["no WebGPU", "no adapter", "lost device", "an error, with only Safari's way to hear of it"],
)
def test_with_no_device_it_shows_a_still_and_says_why(visit, script, why):
    tab = visit(start(), script=script, ready=False)
    tab.until("document.querySelector('#message').textContent")
    assert why in tab.message
    assert tab.page.locator("#still").is_visible()
    assert tab.page.evaluate("document.querySelector('#still').naturalWidth") == 16
    assert tab.page.get_by_role("slider").count() == 0


def test_a_busy_browser_that_reports_late_is_not_given_ever_more_steps(visit):
    text = 'format = 1\nsize = "16x16"\nstep = "a = noise()"\nfields.a = "0"'
    tab = visit(Simulation.from_text(text, backend="cpu"))
    # By the page's clocks each launch takes 0.3 s, and a drawing is reported only along with the next steps.
    steps = tab.evaluate("""async () => {
        const [frame, map] = [requestAnimationFrame, GPUBuffer.prototype.mapAsync];
        const launch = GPUComputePassEncoder.prototype.dispatchWorkgroups;
        let [now, frames, reportDrawn] = [performance.now(), 0];
        performance.now = () => now;
        GPUComputePassEncoder.prototype.dispatchWorkgroups = function (...counts) {
            now += 300;
            return launch.apply(this, counts);
        };
        GPUQueue.prototype.onSubmittedWorkDone = () => new Promise((resolve) => (reportDrawn = resolve));
        GPUBuffer.prototype.mapAsync = function (mode) { return map.call(this, mode).then(reportDrawn); };
        await playground.play();
        await new Promise((resolve) => {
            window.requestAnimationFrame = (call) => (++frames > 8 ? resolve() : frame(() => call(now)));
        });
        return playground.step(0);
    }""")
    assert 4 <= steps <= 2 * 9  # it tries three steps after each frame of one, and goes back
