"""A stack's layers run as they would alone, and are blended and fed from the bottom up."""

import numpy as np
import pytest

from playground import PlaygroundError, Simulation, sweep
from playground.errors import DivergedError
from tests.core.language import oracle

SHAPE = (24, 32)
NOISY = """format = 1
seed = 7
speed = {speed}
step = "a = 0.9 * a + k * laplacian(a) + 0.1 * noise() + (n % 3 == 0) * sin(t)"
[fields]
a = "uniform()"
[params]
k = 0.1
[measures]
level = "mean(a)"
"""
COLOUR = 'format = 1\nstep = "c = c"\n[fields]\nc = { start = "uniform()", channels = 3 }\n'
NEGATIVE = """format = 1
step = "last = photo"
[fields]
last = "photo"
[inputs]
photo = "picture"
[views]
main = "1 - photo"
"""


@pytest.fixture
def write(tmp_path):
    def written(name, text):
        path = tmp_path / f"{name}.toml"
        path.parent.mkdir(exist_ok=True)
        path.write_text(text if text.startswith("format") else f"format = 1\n{text}", encoding="utf-8")
        return path

    for name, text in (("noisy", NOISY.format(speed=60)), ("colour", COLOUR), ("negative", NEGATIVE)):
        written(name, text)
    return written


def layers(**entries):
    return "".join(
        f'[layers.{name}]\npreset = "{each[0]}.toml"\n{"".join(each[1:])}\n' for name, each in entries.items()
    )


def picture(sim, name="stack"):
    return sim.evaluate(name)


@pytest.mark.parametrize(("speed", "steps"), [(60, 10), (180, 30), (90, 15), (25, 4)])
def test_a_layer_keeps_its_own_pace_time_and_noise(backend, write, speed, steps):
    path = write("paced", NOISY.format(speed=speed))
    stack = Simulation(write("s", layers(low=["colour"], top=["paced"])), SHAPE, backend=backend)
    alone = Simulation(path, SHAPE, backend=backend)
    stack.step(10)
    alone.step(steps)
    np.testing.assert_allclose(stack.fields["top.a"], alone.fields["a"], atol=1e-5)


def test_paces_hold_through_nested_stacks_and_a_month(write):
    write("quick", NOISY.format(speed=90))
    write("inner", layers(low=["colour"], top=["quick"]))
    outer = write("outer", layers(low=["colour"], half=["inner", "speed = 120"]))
    stack, alone = (
        Simulation(outer, SHAPE, backend="cpu"),
        Simulation(write("q", NOISY.format(speed=90)), SHAPE),
    )
    stack._engine._session.env.step, alone._engine._session.env.step = 155_520_001, 3 * 155_520_001
    stack.step(5)
    alone.step(15)
    np.testing.assert_allclose(stack.fields["half.top.a"], alone.fields["a"], atol=2e-3)


@pytest.mark.parametrize("name", ["ink", "gray-scott", "life"])
def test_a_stack_of_one_is_that_preset(name):
    stack = Simulation.from_text(f'format = 1\n[layers]\nonly = "{name}"', SHAPE, backend="cpu")
    alone = Simulation(name, SHAPE, backend="cpu")
    for sim in (stack, alone):
        sim.step(6)
    for field in alone.fields:
        np.testing.assert_array_equal(stack.fields[f"only.{field}"], alone.fields[field])
    np.testing.assert_allclose(stack.frame(), alone.frame(), atol=1)


def test_every_blend_mode_is_mixed_in_by_the_opacity(write):
    path = write("s", layers(low=["colour"], top=["colour", "seed = 1\nopacity = 0.25"]))
    sim = Simulation(path, SHAPE, backend="cpu")
    low, top = sim.fields["low.c"].astype(float), sim.fields["top.c"].astype(float)
    assert abs(low - top).mean() > 0.1
    for mode, blend in {"normal": lambda base, top: top, **oracle.BLENDS}.items():
        sim.params["top.blend"] = mode
        expected = low + 0.25 * (np.vectorize(blend, [float])(low, top) - low)
        np.testing.assert_allclose(picture(sim), expected, atol=1e-5, err_msg=mode)


def test_a_layer_is_fed_the_present_picture_of_all_below(backend, write):
    text = layers(low=["colour"], half=["noisy", "opacity = 0.5"], top=["negative"])
    sim = Simulation(write("s", text), SHAPE, backend=backend)

    def below():
        return (picture(sim, "low") + picture(sim, "half")) / 2

    np.testing.assert_allclose(sim.fields["top.last"], below(), atol=1e-6)
    sim.step(2)
    before = below()
    sim.step()
    np.testing.assert_allclose(sim.fields["top.last"], before, atol=1e-6)
    np.testing.assert_allclose(picture(sim), 1 - below(), atol=1e-6)


def test_a_layer_that_is_not_fed_keeps_its_input(write):
    path = write("s", layers(low=["colour"], top=["negative", "feed = false"]))
    sim = Simulation(path, SHAPE, backend="cpu", inputs={"top.photo": np.full((*SHAPE, 3), 0.25)})
    np.testing.assert_allclose(picture(sim), 0.75, atol=1e-6)


def test_settings_and_bindings_reach_layers_by_name(write):
    top = ["noisy", 'params = { k = { value = 0.2, bind = "k * low.opacity" } }']
    sim = Simulation(write("s", layers(low=["colour", "opacity = 0.25"], top=top)), SHAPE, backend="cpu")
    alone = Simulation(write("a", NOISY.format(speed=60)), SHAPE, backend="cpu", params={"k": 0.05})
    table = sim.measure(4)
    alone.step(4)
    np.testing.assert_allclose(sim.fields["top.a"], alone.fields["a"], atol=1e-6)
    assert table["top.level"][-1] == pytest.approx(float(sim.evaluate("mean(top.a)")))
    with pytest.raises(PlaygroundError, match=r"unknown name 'top\.b'"):
        sim.evaluate("top.b")


def test_a_saved_frame_needs_none_of_the_files(write, tmp_path):
    write("parts/tools", "step = '''\ndef fade(u): return 0.5 * u  # \"\"\" \\\\\n'''")
    write("parts/faded", 'use = ["tools.toml"]\nstep = "a = fade(a) + noise()"\n[fields]\na = 0')
    sim = Simulation(
        write("s", layers(low=["noisy"], top=["parts/faded", "opacity = 0.5"])), SHAPE, backend="cpu"
    )
    sim.step(3)
    sim.save(tmp_path / "frame.png")
    for path in tmp_path.rglob("*.toml"):
        path.unlink()
    again = Simulation(tmp_path / "frame.png", backend="cpu")
    for each in (sim, again):
        each.step(3)
    np.testing.assert_array_equal(again.frame(), sim.frame())


def test_a_sweep_varies_a_layers_parameter(write):
    path = write("s", layers(low=["colour"], top=["noisy", "speed = 90"]))
    table = sweep(path, {"top.k": [0, 0.2]}, 4, {"m": "std(top.a)"}, SHAPE, 0, "cpu", progress=False)
    alone = Simulation(path, SHAPE, backend="cpu", params={"top.k": 0.2})
    alone.step(4)
    assert table["m"][1] == alone.evaluate("std(top.a)") != table["m"][0]


def test_eight_layers_fit_and_the_one_that_diverges_is_named(write):
    write(
        "wide",
        'step = "a = a * k"\n[params]\nk = 1\n[fields]\n' + "".join(f"{name} = 1\n" for name in "abcde"),
    )
    sim = Simulation(
        write("s", layers(**{f"l{index}": ["wide"] for index in range(8)})), SHAPE, backend="cpu"
    )
    assert len(sim.fields) == 40
    sim.params["l5.k"] = 1e30
    with pytest.raises(DivergedError, match=r"l5\.a"):
        sim.step(5)


def test_used_functions_see_their_own_file_and_take_yours(write):
    functions = "def half(u): return gain * u\ndef twice(f, u): return f(f(half(u))) + x"
    write("tools", f"step = '''\n{functions}\n'''\n[params]\ngain = 0.5")
    step = "def half(u): return 100\na = twice(lambda u: u + gain, a)"
    path = write(
        "p", f"use = ['tools.toml']\nstep = '''\n{step}\n'''\n[fields]\na = 8\n[params]\ngain = 3\nx = 9"
    )
    sim = Simulation(path, SHAPE, backend="cpu")
    sim.step()
    np.testing.assert_allclose(sim.fields["a"][:, SHAPE[1] // 2], 4 + 3 + 3)


LOOP = 'step = "a = a"\n[fields]\na = 0\n'
FAULTS = {
    "a cycle": ({"s": layers(a=["b"]), "b": layers(a=["s"])}, r"b\.toml:3.*s\.toml → b\.toml → s\.toml"),
    "a cycle of use": ({"s": f'use = ["s.toml"]\n{LOOP}'}, "cycle"),
    "a missing file": ({"s": layers(a=["gone"])}, r"s\.toml:3.*gone\.toml"),
    "a missing name": ({"s": '[layers]\na = "inc"'}, "no preset.*'inc'.*ink"),
    "a file outside": ({"s": layers(a=["../noisy"])}, "outside the preset's folder"),
    "an input outside": ({"s": layers(a=["negative", 'inputs = { photo = "../x.png" }'])}, "outside"),
    "too many": ({"s": layers(**{f"l{n}": ["noisy"] for n in range(17)})}, "at most 16 layers"),
    "too many within": (
        {"s": layers(**{name: ["b"] for name in "abcde"}), "b": layers(**{n: ["noisy"] for n in "abcd"})},
        "from 1 to 16 layers",
    ),
    "too deep": ({name: layers(a=[name + "s"]) for name in ("s" * n for n in range(1, 8))}, "at most 4 deep"),
    "none": ({"s": "[layers]"}, "from 1 to 16"),
    "a step too": ({"s": f'step = "a = a"\n{layers(a=["noisy"])}'}, "a stack has no step"),
    "a taken name": ({"s": layers(finish=["noisy"])}, "'finish' is taken"),
    "a clash": ({"s": layers(a=["b"]), "b": f"{LOOP}[params]\nopacity = 1"}, "uses the name 'opacity' too"),
    "a clash of functions": (
        {"s": f'use = ["b.toml", "c.toml"]\n{LOOP}', **dict.fromkeys("bc", 'step = "def g(u): return u"')},
        r"b\.toml and c\.toml both define 'g'",
    ),
    "a blend": ({"s": layers(a=["noisy", 'blend = "scren"'])}, r"s\.toml:4.*screen"),
    "a parameter": ({"s": layers(a=["noisy", "params = { kk = 1 }"])}, "'kk'"),
    "a fault in a layer": ({"s": layers(a=["b"]), "b": LOOP.replace("a = a", "a = q")}, r"b\.toml:2:13"),
}  # fmt: skip


@pytest.mark.parametrize("fault", FAULTS)
def test_a_faulty_stack_gets_a_message_that_names_the_cause(write, fault):
    files, message = FAULTS[fault]
    paths = {name: write(name, text) for name, text in files.items()}
    with pytest.raises(PlaygroundError, match=message):
        Simulation(paths["s"], SHAPE, backend="cpu")
