"""Pictures and arrays as a preset's inputs: from its folder, the command line and Python."""

import io
import zipfile
from pathlib import Path

import numpy as np
import pytest
from PIL import Image
from scipy import ndimage

from playground import PlaygroundError, Simulation, cli
from playground.api import opening
from playground.engine import commands
from playground.timeline.takes import TakeRecorder
from tests.accuracy import relative_error
from tests.core.language.texts import preset

GRID = (16, 24)
RNG = np.random.default_rng(0)
PHOTO = RNG.integers(0, 256, (*GRID, 3), np.uint8)


def with_inputs(step, inputs, **fields):
    return f"{preset(step, **fields)}\n[inputs]\n{inputs}"


def test_a_picture_is_black_or_its_default_until_one_is_given(simulate):
    inputs = 'photo = "picture"\nother = { kind = "picture", default = "[1, 0.5, 0]" }'
    sim = simulate(with_inputs("c = photo + other * (2 if has(photo) else 1)", inputs, c="photo"), GRID)
    sim.step()
    assert (sim.inputs["photo"], sim.fields["c"][0, 0].tolist()) == (None, [1, 0.5, 0])
    sim.inputs["photo"] = PHOTO
    sim.step()
    assert sim.steps == 2 and np.allclose(sim.fields["c"], PHOTO / 255 + [2, 1, 0])
    sim.inputs["photo"] = np.full((5, 5), 0.25)
    assert np.array_equal(sim.inputs["photo"], np.full((*GRID, 3), 0.25))
    sim.inputs["photo"] = None
    sim.reset()
    assert not sim.fields["c"].any()


def test_a_saved_frame_and_a_take_hold_their_inputs(simulate, tmp_path):
    (tmp_path / "Bilder ü").mkdir()
    Image.fromarray(PHOTO).save(path := tmp_path / "Bilder ü" / "cat.png")
    inputs = "photo = { kind = 'Picture', file = 'Bilder ü\\cat.png' }\nk = { kind = 'array', default = 1 }"
    sim = simulate(with_inputs("c = c + k * photo", inputs, c="photo"), GRID)
    path.unlink()
    sim.save(tmp_path / "frame.png")
    recorder = TakeRecorder(sim._engine, tmp_path / "a.take")
    sim.step()
    sim.inputs["k"] = 3
    sim.step()
    frame, take = (
        Simulation(each, backend=sim.backend) for each in (tmp_path / "frame.png", recorder.stop()())
    )
    frame.step()
    take.step(2)
    assert np.allclose(frame.fields["c"], 2 * (PHOTO / 255)) and np.allclose(
        take.fields["c"], 5 * (PHOTO / 255)
    )


def test_an_input_carries_on_into_an_edit_and_a_new_size(tmp_path):
    (tmp_path / "a.toml").write_text(text := with_inputs("c = photo", 'photo = "picture"', c="[0, 0, 0]"))
    engine = opening.start(tmp_path / "a.toml", "cpu", shape=GRID, inputs={"photo": np.full((4, 4), 0.5)})
    engine.apply(commands.LoadPreset(text.replace("c = photo", "c = 2 * photo"), "a.toml", keep_fields=True))
    engine.apply(commands.Resize((8, 8)))
    engine.advance()
    assert (engine.field("c") == 1).all()


@pytest.mark.parametrize(
    ("shape", "expression", "answer"),
    [
        ((), "a * W", lambda a, W: a * W),
        ((3,), "sum(a * W, axis=2) + W[1]", lambda a, W: a * W.sum() + W[1]),
        (
            (2, 3),
            "(W @ [a, 1, a * a])[1] + W[0, 2]",
            lambda a, W: W[1, 0] * a + W[1, 1] + W[1, 2] * a * a + W[0, 2],
        ),
        ((2, 3), "imag([1j * a, a] @ W)[2]", lambda a, W: a * W[0, 2]),
        ((3, 5), "conv(a, W)", lambda a, W: ndimage.convolve(a, W, mode="wrap")),
        ((15, 17), "conv(a, W, edge='clamp')", lambda a, W: ndimage.convolve(a, W, mode="nearest")),
        (GRID, "a * W", lambda a, W: a * W),
        ((*GRID, 2), "a * W[1]", lambda a, W: a * W[..., 1]),
    ],
)
def test_an_array_is_what_its_axes_make_it(simulate, shape, expression, answer):
    first, second = (1000 * RNG.normal(size=shape) for _ in range(2))
    sim = simulate(
        with_inputs(f"b = {expression}", 'W = "array"', a="noise()", b=0), GRID, inputs={"W": first}
    )
    for values in (first, second):
        sim.inputs["W"] = values
        sim.step()
        assert relative_error(sim.fields["b"], answer(sim.fields["a"].astype(float), values)) < 2e-6


def test_a_neural_automaton_matches_numpy(simulate, tmp_path):
    weights = {
        "W1": RNG.normal(size=(128, 48)) / 7,
        "b1": RNG.normal(size=128),
        "W2": RNG.normal(size=(16, 128)) / 99,
    }
    np.savez_compressed(tmp_path / "weights.npz", **weights)
    text = with_inputs(
        "seen = [*h, *gradx(h), *grady(h)]\nh = h + W2 @ maximum(W1 @ seen + b1, 0)",
        "\n".join(f'{name} = {{ kind = "array", file = "weights.npz", key = "{name}" }}' for name in weights),
        h="[noise() for i in range(16)]",
    )
    sim = simulate(text, (72, 40))
    h = sim.fields["h"].astype(float)
    for _ in range(3):
        seen = np.dstack([h, *((np.roll(h, -1, axis) - np.roll(h, 1, axis)) / 2 for axis in (1, 0))])
        h = h + np.maximum(seen @ weights["W1"].T + weights["b1"], 0) @ weights["W2"].T
    sim.step(3)
    assert relative_error(sim.fields["h"], h) < 1e-6


def test_the_command_line_gives_inputs_colour_and_unscaled_fields(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Image.fromarray(PHOTO).save("cat.png")
    inputs = 'photo = { kind = "picture", file = "missing.jpg" }'
    (tmp_path / "a.toml").write_text(with_inputs("d = 1000 * photo", inputs, c="[0, 0, 0]", d="[0, 0, 0]"))

    def render(*words):
        with pytest.raises(SystemExit, match=r"^0$"):
            cli.main(["render", "a.toml", "--backend", "cpu", "--input", "photo=cat.png", *words])
        return np.load(words[-1])

    first = render("--size", "24x16", "--image", "c=cat.png", "--steps", "1", "-o", "first.npz")
    assert np.allclose(first["c"], PHOTO / 255) and np.allclose(first["d"], PHOTO / 0.255)
    assert np.array_equal(render("--image", "d=first.npz", "-o", "second.npz")["d"], first["d"])


@pytest.fixture
def folder(tmp_path):
    (inside := tmp_path / "inside").mkdir()
    np.save(tmp_path / "secret.npy", np.ones(3))
    (inside / "link.npy").symlink_to(tmp_path / "secret.npy")
    np.save(inside / "pickled.npy", np.array([{}]))
    np.save(inside / "nan.npy", [np.nan])
    np.save(inside / "deep.npy", np.ones((2, 2, 2, 2)))
    np.save(inside / "wide.npy", np.ones((40, 40)))
    np.savez(inside / "two.npz", first=[1], second=[2])
    header = io.BytesIO()
    np.lib.format.write_array_header_1_0(
        header, {"descr": "<f4", "fortran_order": False, "shape": (10**5, 10**5)}
    )
    with zipfile.ZipFile(inside / "huge.npz", "w") as zipped:
        zipped.writestr("W.npy", header.getvalue())
    (inside / "cut.npy").write_bytes((inside / "wide.npy").read_bytes()[:999])
    return inside


@pytest.mark.parametrize(
    ("file", "message"),
    [
        *((name, "outside the preset's folder") for name in ("../secret.npy", "..\\secret.npy", "link.npy")),
        *(
            (name, "outside the preset's folder")
            for name in ("/dev/zero", "C:/a.npy", "http://127.0.0.1/a.npy")
        ),
        ("missing.npy", "no such file"),
        ("notes.txt", "ends in .npy, .npz or .tif"),
        ("pickled.npy", "not numbers"),
        ("nan.npy", "NaN"),
        ("deep.npy", "at most three axes"),
        ("wide.npy", "larger than the 24x16 field"),
        ("two.npz", "there are: first, second"),
        ("huge.npz", "at most 67,108,864"),
        ("cut.npy", "damaged"),
    ],
)
def test_a_file_that_cannot_serve_is_refused_with_the_cause(folder, file, message):
    (folder / "a.toml").write_text(with_inputs("u = W + 0", f"W = {{ kind = 'array', file = '{file}' }}"))
    with pytest.raises(PlaygroundError, match=message):
        Simulation(folder / "a.toml", GRID, backend="cpu")


def test_a_refused_input_changes_nothing(simulate):
    sim = simulate(with_inputs("a = (W @ [a, 1])[0]", 'W = { kind = "array", shape = [1, 2] }', a=1), GRID)
    sim.inputs["W"] = [[2, 1]]
    for name, bad in (("W", np.ones((1, 3))), ("W", [["x", "y"]]), ("W", [[np.inf, 0]]), ("V", 1)):
        with pytest.raises(PlaygroundError):
            sim.inputs[name] = bad
    sim.step()
    assert (sim.fields["a"] == 3).all()


@pytest.mark.parametrize("dtype", ["int64", "int16", "uint32", "float64", "float32"])
def test_a_picture_in_bytes_is_scaled_whatever_its_type(dtype):
    levels = np.load(Path(__file__).parent / "inputs" / "picture-int64.npy")
    as_bytes, given = (
        Simulation("fft", levels.shape[:2], backend="cpu", inputs={"photo": levels.astype(each)}).inputs[
            "photo"
        ]
        for each in ("uint8", dtype)
    )
    np.testing.assert_array_equal(given, as_bytes)
    assert 0.5 < given.max() <= 1


def test_a_picture_of_no_usual_scale_is_refused():
    with pytest.raises(PlaygroundError, match="runs from -100 to 100"):
        Simulation("fft", (8, 8), backend="cpu", inputs={"photo": np.array([[-100.0, 100]])})


@pytest.mark.parametrize("kind", ["array", "picture"])
@pytest.mark.parametrize(
    "given", [Path(__file__).parent / "inputs" / "channels-first.npy", np.ones((16, 64, 64))]
)
def test_channels_first_is_refused(kind, given):
    text = f'format = 1\nstep = "a = a"\nfields = {{ a = "0" }}\ninputs = {{ u = "{kind}" }}'
    with pytest.raises(PlaygroundError, match="channels go last"):
        Simulation.from_text(text, (64, 64), backend="cpu", inputs={"u": given})
