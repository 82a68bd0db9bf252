"""A picture larger than the grid is drawn anew: crisp, composed as the preview is, and with no seams."""

import imagecodecs
import numpy as np
import pytest
from PIL import Image

from playground import PlaygroundError
from playground.analysis import prints
from playground.engine import commands
from playground.export import saving

GRID = (24, 32)
PRESET = """format = 1
step = "a = 0.99 * a"
[fields]
a = "cos(2 * r)"
z = "exp(3j * x) * y"
cells = "floor(3 * uniform())"
[views]
disc = {{ show = "a > cos(1.2)", range = [0, 1], colors = ["black", "white"] }}
other = {{ show = '{}', colors = "magma" }}
"""
FINISH = commands.SetFinish({"relief": 0.5, "bloom": 0.5, "vignette": 0.3})


@pytest.fixture
def sim(simulate):
    return simulate(PRESET.format("a"), GRID)


@pytest.fixture
def printed(tmp_path):
    def save(sim, shape, **options):
        sim.save(tmp_path / "print.png", shape=shape, **options)
        return imagecodecs.png_decode((tmp_path / "print.png").read_bytes())

    return save


@pytest.mark.parametrize("shape", [(240, 320), (300, 200), (100, 400)])
def test_a_threshold_is_a_crisp_circle_in_its_place(sim, printed, shape):
    scale, (rows, cols) = max(shape[0] / 24, shape[1] / 32), np.indices(shape) + 0.5
    distance = np.hypot((rows - shape[0] / 2) / scale - 0.5, (cols - shape[1] / 2) / scale - 0.5) - 0.6 * 12
    picture = printed(sim, shape)[..., 0]
    assert set(picture.ravel()) == {0, 255}
    assert (picture == 255 * (distance < 0))[abs(distance) > 0.02].all()


@pytest.mark.parametrize(
    "shown",
    [
        "z",
        "gradx(tanh(3 * a)) + laplacian(a) + blur(a, 2) - mean(a) + cummax(a, 0) * max(a, 1)",
        "where(cells, 0.5, -0.5) + 0.4 * (cells == 2) + sqrt(cells) / 9",
        '0.2 * noise() + value_noise(3) + t + roll(a, 3, 1, edge="zero") / 3',
        'warp(a, 0.3, filter="cubic") + sample(a, -x, y) - idct2(dct2(a))',
    ],
)
def test_the_middle_of_each_cell_is_the_previews_pixel(simulate, printed, shown):
    sim = simulate(PRESET.format(shown), GRID)
    sim.step(3)
    np.testing.assert_allclose(printed(sim, (72, 96), view="other")[1::3, 1::3], sim.frame("other"), atol=2)


def test_a_finished_print_has_no_seams_and_a_film_has_the_same_frames(sim, printed, monkeypatch):
    sim._engine.apply(FINISH)
    framing, whole = saving.Framing("other", (72, 96)), printed(sim, (72, 96), view="other")
    assert np.abs(whole[1::3, 1::3].astype(int) - sim.frame("other")).mean() < 1
    np.testing.assert_allclose(saving.capture(sim._engine, framing)(), whole, atol=1)
    monkeypatch.setitem(prints.TILES, "cpu", (17, 40))
    assert (printed(sim, (72, 96), view="other") == whole).all()


@pytest.mark.parametrize("shape", [None, (72, 96)])
def test_sixteen_bits_are_finished_too(sim, printed, shape):
    sim._engine.apply(commands.SetFinish({"vignette": 0.5}))
    deep, usual = (printed(sim, shape, view="other", depth=depth) for depth in (16, 8))
    np.testing.assert_allclose(deep / 257, usual, atol=1.01)
    assert len(np.unique(deep)) > 500


def test_views_side_by_side_are_each_drawn_anew(sim, printed):
    apart = [printed(sim, (72, 96), view=name) for name in ("disc", "other")]
    np.testing.assert_allclose(printed(sim, (72, 192), view="disc,other"), np.hstack(apart), atol=1)
    np.testing.assert_allclose(
        printed(sim, (72, 100), view="disc,other"), np.hstack(apart)[:, 46:146], atol=1
    )


def test_a_blackout_covers_a_print(sim, printed):
    sim._engine.apply(commands.SetBlackout(True))
    assert not any(printed(sim, (72, 96), depth=depth).any() for depth in (8, 16))


def test_a_png_says_that_it_is_srgb_and_how_large_to_print(sim, tmp_path):
    sim.save(tmp_path / "a.png", dpi=300)
    with Image.open(tmp_path / "a.png") as picture:
        assert (picture.info["srgb"], picture.info["dpi"]) == (0, pytest.approx((300, 300), abs=0.01))
    for wrong in (0, -72, float("nan"), 1e12):
        with pytest.raises(PlaygroundError, match="dpi is from"):
            sim.save(tmp_path / "a.png", dpi=wrong)


def test_panning_and_zooming_compile_nothing(sim, printed):
    engine, whole = sim._engine, printed(sim, (240, 320), view="other")
    prints.detail(engine, engine.view("other"), {}, prints.Zoom((0, 0, 0.1, 0.1), (100, 150)))
    region = (0.25, 0.5, 0.75, 1)
    with engine.without_compiling():
        detail = prints.detail(engine, engine.view("other"), {}, prints.Zoom(region, (120, 160)))
    pixels = np.asarray(detail.pixels).view(np.uint8).reshape(128, 192, 4)
    assert detail.part(region) == pytest.approx((0, 0, 160 / 192, 120 / 128))
    assert detail.part((0.2, 0.5, 0.7, 1)) is None
    np.testing.assert_allclose(pixels[:120, :160, :3], whole[120:, 80:240], atol=1)


@pytest.mark.parametrize("edge", ['"zero"', '("reflect", "wrap")', '("wrap", "zero")'])
def test_poissons_answer_is_smooth_between_the_cells(simulate, printed, edge):
    text = PRESET.format(f"poisson(a, {edge}) / 40")
    stored = PRESET.format("solved").replace("[views]", f"solved = 'poisson(a, {edge}) / 40'\n[views]")
    found, expected = (printed(simulate(each, GRID), (96, 128), view="other") for each in (text, stored))
    assert expected.std() > 10
    np.testing.assert_allclose(found, expected, atol=3)
