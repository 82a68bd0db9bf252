"""A page's fields, in a real browser, are the CPU's."""

import numpy as np
import pytest

from playground import Simulation
from playground.engine import commands
from playground.formats.state import Stroke
from tests.loops import mostly_exhaustive

SHAPE = (24, 32)


def start(text, shape=SHAPE, **options):
    return Simulation.from_text(f"format = 1\n{text}", shape, backend="cpu", **options)


def assert_same(tab, sim):
    assert tab.message == ""
    for name, field in sim.fields.items():
        expected = np.ascontiguousarray(field).view(np.float32).ravel()
        np.testing.assert_allclose(tab.field(name), expected, atol=1e-3 * abs(expected).max(), err_msg=name)


def step_both(tab, sim, count):
    sim.step(count)
    assert tab.call("step", count) == sim.steps, tab.message
    assert_same(tab, sim)


@pytest.mark.parametrize(
    "name",
    mostly_exhaustive(
        [
            "fft",  # real transforms, reductions, noise and bindings
            "scan",  # scans
            "gray-scott",  # stencils
            "physarum",  # gathers and deposits
            "schrodinger",  # complex fields and transforms, and a float64 uniform
            "hologram",  # a gradient through a transform
            "skyrmions",  # and through stencils
        ],
        "fft",
        "schrodinger",
    ),
)
def test_a_preset_steps_as_on_the_cpu(visit, name):
    sim = Simulation(name, SHAPE, seed=2**40 + 5, backend="cpu")
    step_both(visit(sim), sim, 3)


def test_a_stack_steps_as_on_the_cpu(visit):
    text = """
[layers]
life = { preset = "life", seed = 5 }
title = { text = "Hi", color = "red" }
grain = { preset = "direct", speed = 90, seed = 9 }
logo = { picture = "", scale = 0.5 }
fed = "trails"
"""
    sim = start(
        text, inputs={"logo.picture": np.random.default_rng(0).integers(0, 256, (40, 40, 4), np.uint8)}
    )
    step_both(visit(sim), sim, 4)


def test_the_remaining_kinds_of_kernel_step_as_on_the_cpu(visit):
    weights = np.random.default_rng(0).normal(size=(3, 3)).astype(np.float32)
    text = """
step = '''
c = tanh(W @ c) + 0.1 * mean(c, axis=0) - 0.1 * max(c, axis=1)
a = box(a, 2) + 0.1 * real(ifft2(fft2(a) * exp(-9 * f))) + 0.1 * conv(a, r < 0.3, method="direct")
'''
inputs.W = { kind = "array" }
fields = { c = "[x, y, x * y]", a = "uniform()" }
"""
    sim = start(text, (13, 17), inputs={"W": weights})
    step_both(visit(sim), sim, 2)


def test_a_developed_state_carries_on_exactly_with_its_pictures_and_masks(visit):
    photo, first = np.random.default_rng(1).random((2, *SHAPE, 3), np.float32)
    sim = start(
        'step = "c = mix(c, photo, 0.1) + 0.01 * n; a = a + luma(c)"\n'
        'inputs.photo = { kind = "picture" }\nfields = { c = "photo", a = "x" }',
        inputs={"photo": photo},
    )
    sim._engine.apply(commands.SetPicture("a", first))
    sim._engine.apply(commands.PaintMask(Stroke("a", "ring", (0.1, 0), (0.15, 0), 0.02, 0, 1)))
    sim.step(5)
    tab = visit(sim)
    np.testing.assert_array_equal(tab.field("c"), sim.fields["c"].ravel())
    step_both(tab, sim, 2)
    tab.evaluate("() => document.querySelector('#reset').click()")
    sim.reset()
    step_both(tab, sim, 1)


def test_settings_and_bindings_take_effect_as_on_the_cpu(visit):
    sim = start("""
step = "a = choose(how, a + k, a * k) + choose(which, 0, 1, 2) * on + sway + held + lost; c = tint * sqrt(k)"
fields = { a = "x", c = "[0, 0, 0]" }
[params]
k = 0.5
how = { options = ["add", "scale"] }
which = { options = ["none", "one", "two"] }
on = { value = false }
tint = { value = "#ff8800" }
sway = { value = 0.2, bind = "sway * sin(20 * t) + k" }
held = { value = 0, bind = "-0.5 * mean(a)" }
lost = { value = 0.25, bind = "1 / bass" }
""")
    tab = visit(sim)
    step_both(tab, sim, 2)
    for name, value in {"k": 0.8, "how": "scale", "which": 2, "on": True, "tint": [0.1, 0.2, 0.9]}.items():
        sim.params[name] = value
        tab.call("set", name, value)
    step_both(tab, sim, 3)
    with pytest.raises(Exception, match="how must be one of add, scale"):
        tab.call("set", "how", "neither")


def test_nan_pauses_at_the_last_good_step_until_it_is_put_right(visit):
    sim = start('step = "a = a + 1; b = sqrt(k - a)"\nfields = { a = "0", b = "0" }\nparams.k = 20.5')
    tab = visit(sim, "page.speed=600&page.overview=off")
    tab.until("document.querySelector('#message').textContent")
    assert "step 21 would make b NaN" in tab.message
    assert tab.evaluate("() => document.querySelector('#play').ariaLabel") == "Play"
    assert set(tab.field("a")) == {20}
    tab.call("set", "k", 100)
    assert tab.call("step", 5) == 25


def test_it_steps_in_a_browser_that_finds_finished_work_only_when_more_is_submitted(visit):
    """Firefox also looks every 100 ms, which is too seldom."""
    script = """
        const [{ mapAsync }, { submit }, waiting] = [GPUBuffer.prototype, GPUQueue.prototype, []];
        GPUBuffer.prototype.mapAsync = async function (...args) {
            await mapAsync.apply(this, args);
            await new Promise((resolve) => waiting.push(resolve));
        };
        GPUQueue.prototype.submit = function (buffers) {
            submit.call(this, buffers);
            for (const resolve of waiting.splice(0)) resolve();
        };
    """
    tab = visit(start('step = "a = a + 1"\nfields.a = "0"'), "page.overview=off", script=script, ready=False)
    tab.until("/step [1-9]/.test(document.querySelector('#status').textContent)")
    assert tab.field("a")[0] >= 1


def test_slow_drawing_does_not_starve_the_steps(visit):
    """On this made-up clock a picture takes the card 200 ms, and a step takes no time."""
    script = """
        let [clock, owed] = [0, 0];
        window.pictures = 0;
        performance.now = () => clock;
        const { getCurrentTexture } = GPUCanvasContext.prototype;
        GPUCanvasContext.prototype.getCurrentTexture = function () {
            owed += 200;
            if (++pictures == 9) window.reached = playground.pause().then(() => playground.step(0));
            return getCurrentTexture.call(this);
        };
        for (const [owner, name] of [[GPUBuffer, "mapAsync"], [GPUQueue, "onSubmittedWorkDone"]]) {
            const wait = owner.prototype[name];
            owner.prototype[name] = function (...args) {
                const due = clock + owed;
                owed = 0;
                return wait.apply(this, args).then(() => { clock = Math.max(clock, due); });
            };
        }
    """
    sim = start('step = "a = a + 1"\nfields.a = "0"\nspeed = 1e6')
    tab = visit(sim, "page.overview=off", script=script)
    tab.until("window.reached")
    assert tab.evaluate("() => reached") > 200  # the steps of a frame double


def test_time_is_exact_after_a_month_and_across_an_epoch(visit):
    text = """
step = '''
c = [n % 7, sin(k * t), cos(5 * x - 2 * t), fract(y + 0.25 * t + 0.001), sin(t * (1 + col))]
z = exp(1j * t) * abs(k + 2j) / (k - 1j)
'''
fields = { c = { start = "0", channels = 5 }, z = "0j" }
params = { k = 0.3 }
"""
    sim, month = start(text), 900 * 30 * 24 * 3600
    sim._engine.apply(commands.Restore(sim._engine.settings.state(month - 2, dict(sim.fields))))
    step_both(visit(sim), sim, 5)
    np.testing.assert_allclose(
        sim.fields["c"][0, 0, :2], [(month + 2) % 7, np.sin(0.3 * (month + 2) / 60)], atol=1e-3
    )
