"""Random steps for property tests. Their fields stay finite, whatever is drawn.

What jumps is given exact values only, since rounding could tip any other to either side.
"""

import numpy as np
from hypothesis import strategies as st

from tests.core.language.texts import preset

INPUTS = {"M": np.array([[0.5, -1, 0.25], [1, 0.75, -0.5]], np.float32)}
LEAVES = ["a", "b", "a", "b", "real(z)", "still", "x", "y", "f", "k", "t", "0.5", "noise()"]
OF_ONE = [
    *("tanh({})", "sin({})", "abs({})", "-({})", "({})**2", "exp(-abs({}))", "floor(4 * a0) * {}"),
    *("mean({})", "max({}, axis=0)", "mean({}, axis=1)", "std({})"),
    *("cumsum({}, axis=0) / height", "cumsum({}, axis=1, reverse=True) / width", "cummax({}, axis=1)"),
    *("smear({}, k, axis=0)", "smear({}, k, axis=1)", "box({}, 2)", "roll({}, (3, -2), (0, 1))"),
    *(
        "laplacian({})",
        "conv({}, [[1, k], [0, -1]])",
        "conv({}, exp(-r * width) / 4)",
        "warp({}, 0.2, 1.1)",
        "blur({}, 2)",
    ),
    *("laplacian({}, edge='zero')", "box({}, 2, edge='reflect')", "blur({}, 1, edge='clamp')"),
    *("roll({}, 2, 1, edge='reflect')", "dct2({}) / 4", "idct2({}) / 4", "warp({}, 0.2, filter='cubic')"),
    *("rk4(lambda w: 0.1 * laplacian(w), {}, k)", "gradx(grady(tanh({}), edge='clamp'))"),
    *("roll(laplacian({}), -1, 0, edge='zero')", "std(gradx({}))", "box({}, 1 + 3 * k)"),
    *("abs(z * {})**2", "cos(9 * {})", "(b0 / (2 + sin({})))", "deposit({}, x + 0.1 * a0, y - k / 9)"),
    *("rk4(lambda w: sin(w), {}, k)", "deposit({}, 0.7 * y, x + k)"),
    *("irfft2(rfft2({}) * exp(2j * fx))", "imag(ifft2(fft2({}) * exp(9j * f)))"),
]
OF_TWO = [
    *("({} + {})", "({} - {})", "({} * {})", "maximum({}, {})", "where(b0 > 0, {}, {})", "abs({} + 1j * {})"),
    *("warp({}, dx={})", "irfft2(rfft2({}) + k * rfft2({}))"),
    *(
        "(M @ [{}, {}, a0])[1]",
        "sum(tanh([{}, {}] @ M), axis=2)",
        "deposit({}, x + tanh({}) / 9, y, 'reflect')",
    ),
]


def _calls(parts):
    return st.builds(str.format, st.sampled_from(OF_ONE), parts) | st.builds(
        str.format, st.sampled_from(OF_TWO), parts, parts
    )


def _expressions(*more_leaves):
    return _calls(st.recursive(st.sampled_from([*LEAVES, *more_leaves]), _calls, max_leaves=4))


@st.composite
def presets(draw):
    shared = draw(_expressions())
    first, second, third = (draw(_expressions("u", "u")) for _ in range(3))
    b = draw(st.sampled_from([f"sin({second})", "a", "tanh(u)"]))
    step = (
        f"a0, b0 = a, b\nu = tanh({shared})\na, b = tanh({first} + u), {b}\nz = z * exp(1j * tanh({third}))"
    )
    text = preset(step, "k = 0.6", a="noise()", b="sin(9 * r)", z="exp(1j * theta)", still="uniform()")
    return f'{text}\n[inputs]\nM = {{ kind = "array", shape = [2, 3] }}'
