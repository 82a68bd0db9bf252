"""Functions, loops, vector fields, particles and integrators, as whole presets."""

import numpy as np
import pytest

from playground import PlaygroundError
from playground.core.reading import read_preset
from playground.engine import commands
from playground.engine.engine import Engine
from playground.formats.state import State, Stroke
from tests.accuracy import relative_error
from tests.core.language.texts import preset

GRID = (16, 24)


@pytest.mark.parametrize(
    ("step", "answer"),
    [
        ("def g(u, by=2):\n    'Doubles.'\n    return u * by\na = g(a) + g(by=10, u=a)", 12),
        ("def g(u):\n    return u + 1, u + 2\np, q = g(a)\na = p * q", 6),
        ("def g():\n    a = 5\n    return a\nu = g()\na = a + u", 6),
        ("def g():\n    return a\na = 3\na = a + g()", 6),
        (
            "def g(by):\n    def h(u):\n        return u * by\n    return h\nk = g(3)\na = k(k(a))",
            9,
        ),
        ("def twice(g, u):\n    return g(g(u))\na = twice(lambda u: u + 2, twice(abs, -a))", 5),
        ("def blur(u):\n    return 7\na = blur(a)", 7),
        ("for i in range(1, 8, 3):\n    a = a * 10 + i", 1147),
        ("for p, q in [[1, 2], [3, 4]]:\n    a += p * q", 15),
        ("for i, w in enumerate([5, 6]):\n    for j in range(i + 1):\n        a += w", 18),
        ("for p, q in zip((1, 2), [a, 3]):\n    a += p * q", 8),
        ("for i in range(4):\n    if i % 2 == 0 and i:\n        a += 10\n    else:\n        a += 1", 14),
        ("i = 7\nu = [i * i for i in range(5) if i != 2]\na = sum(u, axis=2) + i + len(u)", 37),
        ("u = [0, 0, 0]\nu[0] = 1\nu[1:] += [10, 100]\np, q, s = u[::-1]\na = p - q - s", 89),
        ("step, length = 2, 3\na = step * length", 6),
    ],
)
def test_it_means_what_python_means(simulate, step, answer):
    sim = simulate(preset(step, a=1), GRID)
    sim.step()
    assert (sim.fields["a"] == answer).all()


def test_a_function_serves_starts_and_views_and_reads_the_present_fields(simulate):
    text = preset("def half(u):\n    return u / 2\ndef now():\n    return half(a)\na = a + 0.5", a="half(1)")
    sim = simulate(f'{text}\n[views]\nmain = ["now()", "0", "0"]', GRID)
    assert sim.frame()[0, 0].tolist() == [64, 0, 0]


def test_each_pass_of_a_loop_and_each_channel_has_its_own_noise(simulate):
    text = preset("c = [noise() for i in range(2)]", c="[0, 0]").replace(
        "[params]", 'h = { start = "noise()", channels = 2 }'
    )
    sim = simulate(text, (64, 64))
    sim.step()
    planes = np.dstack([sim.fields["c"], sim.fields["h"]]).reshape(-1, 4)
    assert np.abs(np.corrcoef(planes.T) - np.eye(4)).max() < 0.06


@pytest.mark.parametrize(
    ("step", "shown"),
    [
        ("a = 10 * a\nc = a + 0", 10),
        ("b = a\na = 10 * a\nc = b + 0", 1),
        ("a = 10 * a\nu = a * 2\nc = u / 2", 10),
        ("c = a + 0\na = 10 * a", 10),
        ("a = 10 * a\nc = a + 0\na = a + 0 * c", 100),  # made midway, so as the coming step will make it
    ],
)
def test_a_temporary_of_the_final_fields_shows_the_present_step(backend, step, shown):
    engine = Engine(State(preset(step, a=1, b=0), "test.toml", GRID), backend)
    engine.advance()
    assert engine.field("a")[0, 0] == 10
    assert (engine.evaluate([engine.preset.expression("c")])[0] == shown).all()


def test_a_shape_that_is_not_the_grids_is_refused(simulate):
    text = preset("a = irfft2(rfft2(a), s=(16, 24))")
    simulate(text, GRID).step()
    with pytest.raises(PlaygroundError, match="not the field's shape"):
        simulate(text, (16, 16))


@pytest.mark.parametrize(
    ("fields", "warned"), [({"r": "0", "g": "exp(-r)"}, 1), ({"r": "r"}, 1), ({"r": "x"}, 0)]
)
def test_a_field_that_hides_the_radius_is_warned_of_where_that_is_used(fields, warned):
    assert len(read_preset(preset("r = 0.9 * r", **fields)).warnings) == warned


COLOUR = preset("c = c * tint * keep", 'tint = "#ff8000"\nkeep = true', c="[0.5, x * 0 + 1, 0.25]")


def test_a_vector_field_is_rows_by_columns_by_channels(simulate, tmp_path):
    sim, values = simulate(COLOUR, GRID), np.random.default_rng(0).random((*GRID, 3), np.float32)
    assert sim.frame()[0, 0].tolist() == [128, 255, 64]
    sim.fields["c"] = values
    sim.params["tint"] = "1, 0.5, 2"
    sim.step()
    assert np.array_equal(sim.fields["c"], values * np.float32([1, 0.5, 2]))
    sim.save(tmp_path / "c.npz")
    sim.save(tmp_path / "c.png")
    again = type(sim)(tmp_path / "c.png", backend=sim.backend)
    assert again.params == {"tint": (1, 0.5, 2), "keep": 1}
    for saved in (np.load(tmp_path / "c.npz")["c"], again.fields["c"]):
        assert np.array_equal(saved, sim.fields["c"])
    with pytest.raises(PlaygroundError, match=r"has the shape \(16, 24, 3\)"):
        sim.fields["c"] = values[..., :2]


@pytest.mark.parametrize(
    ("name", "given", "value"),
    [("tint", "Red", (1, 0, 0)), ("tint", [0, 1, 0.5], (0, 1, 0.5)), ("keep", "Off", 0), ("keep", True, 1)],
)
def test_colours_and_switches_are_set_as_people_write_them(simulate, name, given, value):
    sim = simulate(COLOUR, GRID)
    sim.params[name] = given
    assert sim.params[name] == value
    with pytest.raises(PlaygroundError, match=f"{name} must be"):
        sim.params[name] = 0.5


def test_a_vector_field_takes_a_coloured_brush_a_mask_and_a_colour_picture(backend):
    engine = Engine(State(preset("c = c", c="[0, 0, 0]"), "test.toml", GRID), backend)
    engine.apply(commands.Brush("c", (4, 8), (4, 8), 2, (1, 0.5, 0.25)))
    assert engine.field("c")[8, 4].tolist() == [1, 0.5, 0.25]
    waves = np.cos(np.arange(24) * np.pi / 2)[None, :, None] * np.ones((16, 1, 1)) * [0.1, 0.2, 0.3]
    engine.apply(commands.SetPicture("c", np.float32(0.5 + waves)))
    assert np.allclose(engine.field("c"), 0.5 + waves)
    engine.apply(commands.PaintMask(Stroke("c", "ring", (0.25, 0), (0.25, 0), 0.05, 0)))
    engine.advance()
    assert np.allclose(engine.field("c"), 0.5, atol=1e-6)


def test_the_field_that_diverges_is_named_among_many_channels(simulate):
    text = preset("h = h + 1\nz[39] = 1 / (2 - n)", h=0, z=0).replace(
        '= "0"', "= { start = 0, channels = 40 }"
    )
    with pytest.raises(FloatingPointError, match=r"'z' .* step 3"):
        simulate(text, GRID).step(5)


def test_a_deposit_keeps_the_total_and_its_bits(simulate):
    text = preset("a = deposit(m, 0.1 * noise(), 0.1 * noise())", a=0, m="1e-12 * uniform()**8")
    runs = [simulate(text, (256, 256)) for _ in range(3)]
    for sim in runs:
        sim.step()
    assert len({sim.fields["a"].tobytes() for sim in runs}) == 1
    assert runs[0].fields["a"].sum(dtype=float) == pytest.approx(
        runs[0].fields["m"].sum(dtype=float), rel=1e-7, abs=0
    )


@pytest.mark.parametrize("call", ["deposit(log(x), x, y)", "deposit(1, log(x), y)"])
def test_a_nan_in_a_deposit_is_caught(simulate, call):
    with pytest.raises(FloatingPointError):
        simulate(preset(f"a = a + {call}"), GRID).step()


@pytest.mark.parametrize("rate", [0, 1e-9, -1e-4, 0.3, -3.9, -4.1, 0.01j, -1 + 5j, -1e4])
def test_etdrk4_is_accurate_at_any_stiffness(simulate, rate):
    """It is exact for a forcing that is quadratic in time, which a second value keeps."""
    step = f"z, s = etdrk4(({rate}, 0), lambda z, s: (1 + s * s, 1), (z, s), 0.5)"
    sim = simulate(preset(step, z="1 + 0j", s=1), (8, 8))
    sim.step()
    back = 0.5 * np.linspace(0, 1, 200_001) ** 3  # time before the end, finest where a stiff rate needs it
    expected = np.exp(0.5 * rate) + np.trapezoid(np.exp(rate * back) * (1 + (1.5 - back) ** 2), back)
    assert relative_error(sim.fields["z"], np.full((8, 8), expected)) < 1e-6


@pytest.mark.parametrize("call", ["rk4(lambda u: u - u * u, a, dt)", "etdrk4(1, lambda u: -u * u, a, dt)"])
def test_the_integrators_are_of_fourth_order(simulate, call):
    errors = []
    for steps in (2, 4):
        sim = simulate(preset(f"a = {call}", f"dt = {2 / steps}", a=0.1), (8, 8))
        sim.step(steps)
        errors.append(abs(sim.fields["a"][0, 0] - 1 / (1 + 9 * np.exp(-2))))
    assert 10 < errors[0] / errors[1] < 24
