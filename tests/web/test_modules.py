"""The runtime's arithmetic, run by Node, against the Python that it follows."""

import json
import os
import shutil
import subprocess

import numpy as np
import pytest

from playground.analysis import marks
from playground.core.ir.graph import apply, param, walk
from playground.core.ir.ops import Op
from playground.core.ir.specs import ELEMENTWISE, SPECS
from playground.core.language.legends import Scale
from playground.core.schedule.rewrites import without_complex
from playground.export import page_plans
from playground.live import listening
from playground.media.sounds import FULL_SCALE, RATE
from playground.web import document
from tests.live import music


@pytest.fixture(scope="module", autouse=True)
def node(tmp_path_factory):
    """Runs the body of a function of `given`, with some names from one of the page's modules."""
    if not shutil.which("node"):
        (pytest.fail if os.environ.get("CI") else pytest.skip)("these need Node.js")
    folder = shutil.copytree(document._FOLDER, tmp_path_factory.mktemp("node") / "web")
    (folder / "package.json").write_text('{"type": "module"}')

    def run(module, names, body, given):
        script = f"""
            import {{ readFileSync }} from "node:fs";
            import {{ {names} }} from "{(folder / module).as_uri()}";
            console.log(JSON.stringify(((given) => {{ {body} }})(JSON.parse(readFileSync(0)))));
        """
        command = ["node", "--input-type=module", "--eval", script]
        return json.loads(subprocess.check_output(command, input=json.dumps(given), text=True))

    return run


def test_the_modules_still_parse_once_joined(tmp_path):
    """As they would not if two declared one name, or if a string were taken for a comment."""
    (path := tmp_path / "joined.mjs").write_text(document.script(), "utf-8")
    checked = subprocess.run(["node", "--check", path], capture_output=True, text=True, check=False)
    assert (checked.returncode, checked.stderr) == (0, "")


def uniform(op, args):
    """An operation on parameters with these values: its scalars as a page has them, and its parts' places."""
    numbers, nodes = {}, []
    for index, arg in enumerate(args):
        numbers |= {f"re{index}": float(arg.real), f"im{index}": float(arg.imag)}
        real, imag = param(f"re{index}"), param(f"im{index}")
        nodes.append(apply(Op.COMPLEX, real, imag) if np.iscomplexobj(arg) else real)
    root = apply(op, *nodes)
    parts = without_complex([root])[0][: 1 + root.type.complex]
    places = {each: place for place, each in enumerate(walk(parts))}
    scalars = [
        [str(each.op), page_plans._attribute(each), each.type.dtype.words, *map(places.get, each.args)]
        for each in places
    ]
    return scalars, list(numbers.items()), [places[part] for part in parts]


def test_every_operation_on_uniforms_means_what_its_spec_says(node):
    random, cases = np.random.default_rng(0), []
    reals = np.float32([-2.5, -1.5, -1, -0.3, 0, 0.1, 0.5, 1, 2, 2.5, 7])
    for op in sorted(ELEMENTWISE - {Op.BROADCAST}, key=str):  # which gives a field, and so no uniform
        for trial in range(60):
            args = random.choice(reals, SPECS[op].arity)
            if SPECS[op].takes_complex and trial % 2:
                args = args + 1j * random.choice(reals, len(args))
            if op is Op.WHERE:  # the language makes every condition real
                args = [args[0].real, *args[1:]]
            with np.errstate(all="ignore"):
                cases.append((op, args, complex(SPECS[op].meaning(*args))))
    body = """return given.map(([scalars, numbers, places]) => {
        const values = evaluate(scalars, new Map(numbers));
        return places.map((place) => values[place]);
    })"""
    found = node("scalars.js", "evaluate", body, [uniform(op, args) for op, args, _ in cases])
    for (op, args, expected), parts in zip(cases, found, strict=True):
        value = complex(*parts) if None not in parts else None  # JSON's word for what is not finite
        assert value == (pytest.approx(expected, 1e-5, 1e-6) if np.isfinite(expected) else None), (op, args)


def test_it_chooses_the_ticks_that_the_window_does(node):
    random = np.random.default_rng(0)
    spreads = 10.0 ** random.integers(-9, 9, (100, 1))
    scales = [Scale(*ends) for ends in random.normal(0, spreads, (100, 2)).tolist()]
    scales += [Scale(*ends, True) for ends in (10 ** random.uniform(-12, 12, (100, 2))).tolist()]
    cases = list(zip(scales, random.uniform(0, 50, len(scales)).tolist(), strict=True))
    found = node("legend.js", "ticks", "return given.map((each) => ticks(...each))", cases)
    for (scale, room), values in zip(cases, found, strict=True):
        assert values == pytest.approx(marks.ticks(scale, 0, 1, room), rel=1e-9, abs=0), (scale, room)


def test_it_hears_what_the_window_hears(node):
    samples = np.rint(music.groove(100, 6) * (FULL_SCALE - 1)).clip(-FULL_SCALE, FULL_SCALE - 1)
    both = np.column_stack([samples, samples]).astype(np.int16)
    rows = listening.Listener().feed(both)
    body = f"""
        const [listener, rows] = [new Listener({RATE}), []];
        const samples = Float32Array.from([...Array(1024).fill(0), ...given]);
        for (let at = {listening.HOP}; at + 1024 <= samples.length; at += {listening.HOP}) {{
            listener.hear(samples.subarray(at, at + 1024));
            rows.push({{ ...listener.signals }});
        }}
        return [rows, listener.spectrum(samples.subarray(-2048))];
    """
    heard, bands = node("listening.js", "Listener", body, (samples / FULL_SCALE).tolist())
    for name in (*listening.LEVELS, "beat"):
        np.testing.assert_allclose([row[name] for row in heard], rows[name], atol=1e-3, err_msg=name)
    assert heard[-1]["tempo"] == pytest.approx(100, abs=0.5)
    assert heard[-1]["beats"] == pytest.approx(rows["beats"][-1], abs=0.02)
    expected = listening.spectrum(both[-listening.SPECTRUM_WINDOW :], rows["peak"][-1])
    np.testing.assert_allclose(bands, np.frombuffer(expected, np.uint8) / 255, atol=1 / 255)
