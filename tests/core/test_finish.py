"""Each stage of the finish does what its name says, on any grid, and leaves the loop alone."""

import numpy as np
import pytest

from playground import PlaygroundError
from playground.core.language.schema import FINISH_CONTROLS
from playground.core.transforms import finish
from playground.engine import commands
from playground.media import images

EVERYTHING = {
    "relief": 0.6, "bloom": 0.6, "star": 0.5, "exposure": 0.2, "tone": 0.5,
    "saturation": 1.2, "hue": 0.1, "vignette": 0.4,
}  # fmt: skip
RGB = '["0.5 + 0.5 * sin(3 * x)", "0.5 + 0.4 * y", "0.3"]'
LAMP = "3 * exp(-((x - {})**2 + (y - {})**2) * 900)"


@pytest.fixture
def finished(simulate):
    def start(view, shape=(48, 64), **values):
        sim = simulate(f'format = 1\nstep = "a = 0.9 * a"\n[fields]\na = "x"\n[views]\nv = {view}\n', shape)
        sim._engine.apply(commands.SetFinish(values))
        return sim

    return start


def grey(expression):
    return f'{{ show = "{expression}", range = [0, 1], colors = ["black", "white"] }}'


def linear(levels):
    encoded = levels / 255
    return np.where(encoded < 0.04045, encoded / 12.92, ((encoded + 0.055) / 1.055) ** 2.4)


def test_with_nothing_on_the_view_is_the_presets_own(finished):
    engine = finished(RGB, gloss=1, star=1, light_x=0)._engine
    assert engine.view() is engine.preset.views["v"]
    assert finish.stages({}, moving=["bloom"]) == {"bloom", "dither"}


@pytest.mark.parametrize("view", [RGB, '{ show = "x", colors = "magma" }'])
def test_a_trace_of_every_stage_changes_next_to_nothing(finished, view):
    trace = {name: FINISH_CONTROLS[name].value + 1e-6 for name in EVERYTHING}
    np.testing.assert_allclose(finished(view, **trace).frame(), finished(view).frame(), atol=1)


def test_it_never_reaches_the_fields(finished):
    plain, sim = finished(grey("a")), finished(grey("a"), **EVERYTHING)
    for each in (plain, sim):
        each.frame()
        each.step(3)
    assert (plain.fields["a"] == sim.fields["a"]).all()


def test_a_stop_doubles_the_light(finished):
    before, after = (finished(grey("0.4 + 0.2 * y"), exposure=stops).frame() for stops in (0, 1))
    np.testing.assert_allclose(linear(after), 2 * linear(before), rtol=0.08)


def test_saturation_hue_vignette_and_tone(finished):
    assert not np.ptp(finished(RGB, saturation=0).frame(), axis=2).any()
    np.testing.assert_allclose(finished(RGB, hue=1 / 3).frame(), np.roll(finished(RGB).frame(), 1, 2), atol=1)
    dimmed = finished(grey("0.8"), vignette=0.5).frame()[..., 0].astype(int)
    assert dimmed[24, 32] == pytest.approx(204, abs=1)
    assert dimmed[0, 0] < dimmed[24, 0] - 20 < 170
    np.testing.assert_allclose(dimmed, dimmed[::-1, ::-1], atol=1)
    past_white = (
        finished('["col / 40", "col / 40", "col / 40"]', tone=1, dither=0).frame()[0, :, 0].astype(int)
    )
    assert (np.diff(past_white) >= 0).all()
    assert past_white[40] < past_white[48] < past_white[63]


def test_the_slope_towards_the_light_is_the_brighter(finished):
    sim = finished(grey("0.3 + 0.5 * smoothstep(0.7, 0.1, r)"), relief=0.5, light_x=-0.7, light_y=0)
    lit = sim.frame()[..., 0].astype(int)
    assert lit[24, 22] > lit[24, 42] + 40
    assert lit[0, 0] == pytest.approx(0.3 * 255, abs=1)
    sim._engine.apply(commands.SetFinish({"light_x": 0, "light_y": 0.7}))
    assert sim.frame()[34, 32, 0] > sim.frame()[14, 32, 0] + 40


@pytest.mark.parametrize("shape", [(48, 64), (49, 61)])
@pytest.mark.parametrize("side", [-1, 1])
def test_a_glow_keeps_its_colour_and_does_not_wrap_round(finished, shape, side):
    corner = f"(col == (width - 1) * {side > 0}) * (row == (height - 1) * {side > 0})"
    sim = finished(f'["0", "4 * {corner}", "0"]', shape, bloom=1, spread=1)
    frame = sim.frame()[::-side, ::-side]
    assert frame[2, 2, 1] > 10
    assert not frame[..., ::2].any()
    assert not frame[30:].any()
    assert not frame[:, 30:].any()


def test_each_colour_glows_about_its_lamp(finished):
    lamp = LAMP.format(1 / 60, 1 / 60)  # in the middle of a block: the glow is made at a third of the size
    frame = finished(f'["{lamp}", "{lamp}", "{lamp}"]', (120, 120), bloom=1).frame()
    for light in np.moveaxis(linear(frame), 2, 0):
        assert np.average(np.indices(light.shape).reshape(2, -1), 1, light.ravel()) == pytest.approx(
            [61, 61], abs=0.1
        )


def test_a_star_has_the_rays_of_its_aperture(finished):
    sim = finished(grey(LAMP.format(0, 0)), (240, 240), bloom=1, star=1, spread=1)
    angles = np.arange(360) * np.pi / 180
    ring = tuple(np.rint(120 + 36 * part(angles)).astype(int) for part in (np.sin, np.cos))
    for blades, rays in ((4, 4), (5, 10), (6, 6)):
        sim._engine.apply(commands.SetFinish({"blades": blades}))
        assert np.abs(np.fft.rfft(sim.frame()[..., 0][ring])[1:]).argmax() + 1 == rays


def test_it_looks_the_same_on_any_grid(finished):
    view = grey("smoothstep(0.6, 0.2, hypot(x + 1 / height, y + 1 / height))")
    small, large = (finished(view, (side, side), **EVERYTHING).frame() for side in (120, 240))
    assert np.abs(images.fit(large, (120, 120)) - small).mean() < 1.5


def test_one_bad_cell_spoils_no_other(finished):
    bad, black = (grey(f"where(r > 0, 0.8, {value})") for value in ("sqrt(-1 - r)", "0"))
    assert (finished(bad, **EVERYTHING).frame() == finished(black, **EVERYTHING).frame()).all()


def test_dither_keeps_what_lies_between_two_levels(finished):
    frame = finished(grey("100.3 / 255"), dither="on").frame()
    assert (set(frame.ravel()), frame.mean()) == ({100, 101}, pytest.approx(100.3, abs=0.03))
    assert set(finished(grey("x > 0"), dither="on").frame().ravel()) == {0, 255}


def test_the_smallest_grid_and_wild_values_give_numbers(finished):
    engine = finished(RGB, (8, 8), **EVERYTHING)._engine
    for value in (0.5, -50, 1000):
        engine.apply(commands.SetFinish(dict.fromkeys(FINISH_CONTROLS.keys() - {"dither"}, value)))
        assert np.isfinite(engine.evaluate(engine.view().channels)).all()


def test_an_unknown_control_is_named(finished):
    with pytest.raises(PlaygroundError, match="bloom"):
        finished(RGB, blom=1)
