"""The runtime's arithmetic, run by Node, against the Python that it follows."""

import json
import os
import shutil
import subprocess

import numpy as np
import pytest

from playground.core.ir.specs import ELEMENTWISE, SPECS
from playground.live import listening
from playground.media.sounds import FULL_SCALE, RATE
from playground.web import document
from tests.live import music


@pytest.fixture(autouse=True)
def needs_node():
    if not shutil.which("node"):
        (pytest.fail if os.environ.get("CI") else pytest.skip)("these need Node.js")


def node(module, names, body, given):
    """Runs the body of a function of `given`."""
    script = f"""
        import {{ readFileSync }} from "node:fs";
        import {{ {names} }} from "{(document._FOLDER / module).as_uri()}";
        console.log(JSON.stringify(((given) => {{ {body} }})(JSON.parse(readFileSync(0)))));
    """
    command = ["node", "--input-type=module", "--eval", script]
    return json.loads(
        subprocess.run(command, input=json.dumps(given), capture_output=True, text=True, check=True).stdout
    )


def test_the_modules_still_parse_once_joined(tmp_path):
    """As they would not if two declared one name, or if a string were taken for a comment."""
    (path := tmp_path / "joined.mjs").write_text(document.script(), "utf-8")
    checked = subprocess.run(["node", "--check", path], capture_output=True, text=True, check=False)
    assert (checked.returncode, checked.stderr) == (0, "")


def test_every_operation_on_uniforms_means_what_its_spec_says():
    random, cases = np.random.default_rng(0), []
    reals = np.float32([-2.5, -1.5, -1, -0.3, 0, 0.1, 0.5, 1, 2, 2.5, 7])
    for op in sorted(ELEMENTWISE, key=str):
        for trial in range(60):
            args = random.choice(reals, SPECS[op].arity)
            if SPECS[op].takes_complex and trial % 2:
                args = args + 1j * random.choice(reals, len(args))
            with np.errstate(all="ignore"):
                cases.append((op, args, complex(SPECS[op].meaning(*args))))
    graphs = [
        [*(["const", [float(arg.real), float(arg.imag)]] for arg in args), [str(op), None, *range(len(args))]]
        for op, args, _ in cases
    ]
    found = node("scalars.js", "evaluate", "return given.map((graph) => evaluate(graph).at(-1))", graphs)
    for (op, args, expected), parts in zip(cases, found, strict=True):
        value = complex(*parts) if None not in parts else None  # JSON's word for what is not finite
        assert value == (pytest.approx(expected, 1e-5, 1e-6) if np.isfinite(expected) else None), (op, args)


def test_it_hears_what_the_window_hears():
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
