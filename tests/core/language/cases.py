"""An expression or more for every function, operator and value, packed into presets.

`BATCHES` is all that another test needs: each batch has the `text` of a preset.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from playground.core.language.reader import MAX_FIELDS
from tests.core.language.oracle import BLENDS, Oracle

# A power of two, primes, the smallest size, and one made of 2, 3, 5 and 7 that the CPU cuts into bands.
SHAPES = [(32, 64), (37, 53), (9, 8), (280, 315)]
PARAMS = {"k": 0.375, "three": 3.0}
CHOICE = 1

BINOMIAL = np.outer(*[[1, 4, 6, 4, 1]] * 2).tolist()
LOPSIDED = [[1, -2, 0, 5], [3, 0, 7, -1]]
RANK_TWO = (
    np.outer(range(1, 12), range(13, 0, -1)) + np.outer(np.arange(11) % 3, np.arange(13) % 4)
).tolist()
DENSE = np.random.default_rng(0).integers(-9, 10, (17, 16)).tolist()
LONG = [list(range(-10, 30))]
METHODS = ("auto", "direct", "separable", "fft")
EDGES = ("wrap", "zero", "clamp", "reflect")

# `a` and `b` are real, `z` is complex, and `q` holds quarters, so that ties and rounding are exact.
# A case is an expression that means the same to the oracle, or a pair: ours, and the oracle's.
# fmt: off
FAMILIES = {
    "operators": [
        "a + b", "a - b", "a * b", "a / (3 + abs(b))", "-a", "+a", "2 - a", "1 / (1 + a * a)", "q % 0.75",
        "q % -1.5", "q // 0.75", "q // -1.5", "a**2", "a**3", "a**0", "a**7", "(1 + abs(a))**-2",
        "abs(a)**0.5", "abs(a)**k", "2**a", "a**three", "tanh(a)**17", "-a**2", "k * a + three", "7 / 2",
        "2**3**2", "-7 % 3",
    ],
    "comparisons": [
        "q < 0.5", "q <= 0.5", "q > 0.5", "q >= 0.5", "q == 0.5", "q != 0.5", "a < b", "z == z", "z != 1",
        "q + 0j == 1", ("-1 < q <= 1", "(-1 < q) & (q <= 1)"), "(a > 0) & (b > 0)", "(a > 0) | (b > 0)",
        "~(a > 0)", ("q & 2", "q != 0"), ("q | 0", "q != 0"), ("~q", "q == 0"), ("(1j * q) & 1", "q != 0"),
        ("(a > 0) + (b > 0)", "1.0 * (a > 0) + (b > 0)"), ("-(a > 0)", "-1.0 * (a > 0)"),
    ],
    "maths": [
        *(f"{name}(a)" for name in ("sin", "cos", "sinh", "cosh", "tanh", "exp", "abs")), "tan(a / 4)",
        "log(abs(a) + 0.1)", "sqrt(abs(a))", "sign(q)", "floor(q)", "ceil(q)", "round(q)", "round(q / 4, 1)",
        "round(q * 16, -1)", "arctan2(a, b)", "arctan2(q, 0)", "hypot(a, b)", "sin(64 * q)", "tanh(64 * a)",
        "exp(-64 * q * q)", "sin(k)", "sqrt(2)", "erf(a)", "erf(4 * q)", "sinc(a)", "sinc(q)",
    ],
    "more maths": [
        "fract(q)", "mod(q, 0.75)", "mod(q, -1.5)", "pow(abs(a), k)", "pow(a, 3)", "pow(z, 2)",
        "step(0.5, q)", "step(a, b)",
        "arcsin(q / 4)", "arcsin(sign(q))", "arccos(q / 4)", "arccos(sign(q))", "arctan(9 * a)",
        "arcsinh(a)", "arcsinh(1e-9 * a)", "arcsinh(1e30 * a)", "arccosh(1 + abs(q))", "arctanh(q / 4)",
        "arctanh(1e-9 * a)", "expm1(a)", "expm1(1e-9 * a)", "expm1(z)", "expm1(1e-9 * z)", "log1p(abs(a))",
        "log1p(1e-9 * a)", "exp2(a)", "log2(abs(a) + 0.1)", "log10(abs(a) + 0.1)", "log10(z)",
        ("floor(log2(exp2(8 * q)))", "8 * q"), ("floor(log10(1000))", "3"),
    ],
    "geometry": [
        ("length([a, b, q])", "sqrt(a * a + b * b + q * q)"), ("length(a)", "abs(a)"),
        ("length([z, a])", "sqrt(abs(z)**2 + a * a)"), ("normalize([a, b])[1]", "sin(arctan2(b, a))"),
        ("normalize([q, 0])[0]", "sign(q)"), ("normalize([3e-30 * q, 4e-30 * q])[1]", "0.8 * sign(q)"),
        ("normalize(q)", "sign(q)"), ("dot([a, b], [q, 2])", "a * q + 2 * b"), ("dot(a, b)", "a * b"),
        ("dot([[1, 2], [k, 4]], [a, b])[1]", "k * a + 4 * b"),
    ],
    "colour": [
        *(f"{call}[{channel}]" for channel in range(3) for call in (
            "hsv(q / 4, fract(a), abs(b))", "rgb_to_hsv([fract(q), abs(q) / 4, q > 1])",
            "hue_shift([abs(a), abs(b), abs(q)], k)",
        )),
        "luma([a, b, q])", ("luma(a)", "a"), ("hsv([q / 4, k, b])[1]", "hsv(q / 4, k, b)[1]"),
        ("hsv(q / 4)[2]", "hsv(q / 4, 1, 1)[2]"), ("hue_shift([a, b, q], 1 / 3)[1]", "a"),
        ("hue_shift(a, b)[0]", "a"),
        *(f"{mode}(abs(q) / 3, clip(round(4 * a) / 4, 0, 1))" for mode in BLENDS),
        ("screen([a, b], q, k)[1]", "mix(b, screen(b, q), k)"),
    ],
    "complex": [
        "z + a", "a - z", "z * z", "z * a", "z / (abs(a) + 1j)", "a / (z + 9)", "-z", "1j * a + 2", "z**2",
        "(z + 9)**-1", "z**0.5", "z**k", "2**z", "(1 + abs(a))**1j", "real(z)", "imag(z)", "conj(z)",
        "angle(z)", "abs(z)", "real(a)", "imag(a)", "conj(a)", "angle(a)", "sign(z)", "sign(1j * q)",
        "round(q + 2j * q)", *(f"{name}(z)" for name in ("sin", "cos", "sinh", "cosh", "exp", "log", "sqrt")),
        "tan(z / 4)", "tanh(z / 4)", "exp(1j * a)", "sqrt(q + 0j)", "(1 + 2j) * (k - 1j)",
    ],
    "selection": [
        "minimum(a, b)", "maximum(a, k)", "clip(a, -0.5, k)", "clip(a, 0, None)", "clip(a, max=b)",
        "clip(a, 1, 0)", "where(a > 0, b, 2)", "where(q, a, z)", "where(1j * q, 1, 0)", "where(k > 1, a, b)",
        ("where(a > 0, sqrt(a), 0)", "sqrt(maximum(a, 0))"), "mix(a, b, k)", "mix(z, 1, b)",
        "interp(a, [-1, -0.5, k, 2], [3, 0, 1, -2])", "interp(k, [0, 1], [2, 5])", "interp(a, [0.5], [2])",
        "smoothstep(-1, k, a)", "smoothstep(1, -1, a)", "choose(filter, a, b, 3)", "choose(filter, z, 2, a)",
        "filter * a",
    ],
    "values": [
        "col", "row", "width", "height", "x", "y", "r", "theta", "fx", "fy", "f", "n", "t", "pi",
        "a * x + b * y", "a * f + t", "hann()", "hamming()", "blackman()",
        ("a + level + bass + mid + treble + beat + song + cc(7) + sound(x)", "a"), ("beats", "2 * t"),
        ("a + mouse_x + mouse_y + mouse_down", "a"),
    ],
    "reductions": [
        *(f"{name}(a + 1{axis})" for name in ("sum", "mean", "var", "std", "min", "max")
          for axis in ("", ", axis=0", ", axis=1")),
        "sum(a + 1, -1)", "mean(a + 1, axis=(0, 1))", "mean(z + 1)", "sum(z, axis=0)", "std(z)",
        "std(z, axis=1)", "a - mean(a, axis=0)", "mean(mean(a + 1, axis=0), axis=1)", "mean(max(a, axis=0))",
        "sum(x * x)", "max(f)", "mean(k)", "max(-abs(a) - 1)", "mean(abs(rfft2(a)))", "std(q + 1000)",
        "wavelength(a + 1)", "wavelength(z)", "var(z)",
        "irfft2(rfft2(a) / max(abs(rfft2(a)), axis=0))", "sum(a + 1, axis=0) * sum(b + 1, axis=1)",
    ],
    "statistics": [
        "histogram(q, 4, (-1, 1))[3]", "histogram(q, 2)[0]", "peak_wavelength(a + sin(col))",
        "peak_wavelength(z + exp(1j * row))", "max(radial_spectrum(a + 1))", "sum(radial_spectrum(z))",
    ],
    "scans": [
        *(f"cumsum(a, axis={axis}, exclusive={exclusive}, reverse={reverse})"
          for axis in (0, 1) for exclusive in (False, True) for reverse in (False, True)),
        *(f"{call}, axis={axis}, reverse={reverse})"
          for call in ("cummax(a - 9", "smear(a, k") for axis in (0, 1) for reverse in (False, True)),
        "cumsum(z, -1)", "cumsum(x * x, axis=0)", "cumsum(mean(a + 1, axis=0), axis=1)",
        "cumsum(mean(a + 1, axis=1), axis=0)", "tanh(cumsum(a * b, axis=1) / width)",
        "irfft2(cumsum(rfft2(a), axis=1))", "smear(a + 1, 0.96875, axis=1)", "smear(a, 0, axis=0)",
        ("smear(a + 1, 1, axis=1)", "mean(a + 1, axis=1)"), "smear(z, k, axis=0)",
        *(f"smear(a, 0.5 + 0.4 * sin(b), axis={axis})" for axis in (0, 1)), "box(a, 0)", "box(a, 1)",
        "box(a, three)", "box(a, 1.7)", "box(a + 1, 40)", "box(z, 2)",
    ],
    "transforms": [
        "irfft2(rfft2(a))", "fft2(a)", "fft2(z)", "ifft2(z)", "ifft2(a)", "ifft2(fft2(z))", "abs(fft2(a))",
        "irfft2(rfft2(a) * rfft2(b))", "irfft2(rfft2(a) * conj(rfft2(a)))", "irfft2(abs(rfft2(a)))",
        "irfft2(rfft2(tanh(irfft2(rfft2(a) * k))))", "ifft2(fft2(z) * exp(-9j * f**2))", "ifft2(fft2(a) * b)",
        "blur(a, 1.5)", "blur(z, k)", "fft2(x * a)", "irfft2(rfft2(x))", "fftshift(a)", "ifftshift(a)",
        "fftshift(z, axes=0)", "ifftshift(a, 1)", ("fftshift(a, axis=1)", "fftshift(a, 1)"), "fftshift(f)",
        "irfft2(fftshift(rfft2(a)))", "irfft2(1)",
    ],
    "half spectra": [
        *((f"irfft2({spectrum})", f"irfft2({spectrum.replace('(f', '(half_f')})") for spectrum in (
            "rfft2(a) * exp(-(f / 0.25)**2)", "rfft2(a) * (fx)", "rfft2(a) * (fy)", "exp(-(f * 9)**2)",
            # These three are not Hermitian at zero or at Nyquist: what is left over must not leak.
            "rfft2(a) * exp(0.7j)", "rfft2(a) * exp(-1j * pi * (fx) - 1j * pi * (fy))",
            "rfft2(a) * 2j * pi * (fx)",
            "where((f) < 0.2345, rfft2(a), rfft2(b))", "roll(rfft2(a), (1, 2), (0, 1))",
        )),
        ("irfft2(rfft2(a) * cos(fx + f)) + real(ifft2(fft2(b) * cos(fx + f)))",
         "irfft2(rfft2(a) * cos(half_fx + half_f)) + real(ifft2(fft2(b) * cos(fx + f)))"),
    ],
    "convolution": [
        *(f'conv(a, {kernel}, method="{method}")'
          for kernel in (BINOMIAL, LOPSIDED, RANK_TWO) for method in METHODS),
        *(f'conv(a, {kernel}, method="{method}")'
          for kernel in (DENSE, LONG) for method in ("auto", "direct")),
        *(f'conv(a, exp(-9 * r * r) * (1 + x), method="{method}")' for method in ("auto", "fft")),
        *(f'conv(a, [[k, 1], [0, three]], method="{method}")' for method in ("direct", "fft")),
        'conv(a, (abs(col - width // 2 - 1) < 2) * (abs(row - height // 2) < 3) * b, method="direct")',
        "conv(a, b)", "conv(z, b)", "conv(a, z)", "conv(a, [[2]])", "conv(z, [[1, 2, 3]])",
        "conv(a, [[1j, 2, 3]])", 'conv(a, [[0, 0]], method="separable")',
        ("conv(a, [[1], [2], [1]] / 4)", "conv(a, [[1], [2], [1]]) / 4"),
        ("conv(a, -k * [[1, 2]])", "-k * conv(a, [[1, 2]])"), "conv(a, choose(filter, [[1]], [[1, -1]], b))",
        ("conv(a, [[1, 2, 3]] + [[1]])", "conv(a, [[1, 3, 3]])"),
        ("[[1, 2], [3, k]]", "centred([[1, 2], [3, k]])"), "laplacian(a)", "laplacian(z)", "gradx(a)",
        "grady(a)", "poisson(a)", "laplacian(laplacian(a))",
        "gradx(a * b) + grady(x)", "tanh(laplacian(sin(a)) + b)",
    ],
    "edges": [
        case
        for edge in EDGES[1:]
        for case in (
            *(f'conv(a, {kernel}, "{method}", "{edge}")'
              for kernel in (BINOMIAL, LOPSIDED) for method in METHODS[1:]),
            f'conv(a, {RANK_TWO}, "fft", "{edge}")', f'conv(a, b, edge="{edge}")',
            f'conv(z, z, edge="{edge}")',
            f'conv(a, (abs(col - width // 2 - 1) < 2) * (abs(y) < 0.333) * b, "direct", "{edge}")',
            *(f'{name}(a + x, edge="{edge}")' for name in ("laplacian", "gradx", "grady")),
            f'laplacian(b, "{edge}") + laplacian(b)', f'blur(a, 1.5, "{edge}")', f'blur(z, k, "{edge}")',
            *(f'box(a + 1, {radius}, "{edge}")' for radius in (1, "three", 40)),
            f'roll(a, (2, -3), (0, 1), "{edge}")',
        )
    ],
    "filters": [f'{name}(a, "{edge}")' for name in ("soften", "outline", "emboss") for edge in EDGES],
    "cosine transforms": ["dct2(a)", "idct2(a)", "dct2(z)", "idct2(z)", "idct2(dct2(a * b) * exp(-col / 9))"],
    "vectors": [
        ("([a, b, q] * [1, 2, k] + 1)[2]", "q * k + 1"), ("sum([a, b, q][1:], axis=2)", "b + q"),
        ("mean([a + 1, b])[0]", "mean(a + 1)"),
        ("mean([a + 1, b], axis=(0, 2))", "mean(a + 1 + b, axis=0) / 2"),
        ("std([a, b], axis=2)", "abs(a - b) / 2"), ("max([a, b, q], axis=2)", "maximum(maximum(a, b), q)"),
        ("min([a, b], 2)", "minimum(a, b)"), ("sum([a + 1, b], axis=-1)[0]", "sum(a + 1, axis=1)"),
        ("argmax([q, -q, 1])", "argmax(stack([q, -q, 1 + 0 * q]), 0)"),
        ("argmin([q, -q, -1])", "argmin(stack([q, -q, -1 + 0 * q]), 0)"),
        ("([[1, 2], [k, 4]] @ [a, b])[1]", "k * a + 4 * b"),
        ("([a, b] @ ([[1, 2], [k, 4]] / 2))[0]", "(a + k * b) / 2"),
        ("([[a, b], [b, q]] @ [1, z])[1]", "b + q * z"), ("[a, b] @ [b, q]", "a * b + b * q"),
        ("blur([a, b], [1, 2])[-1]", "blur(b, 2)"),
        ("conv([a, b], [[[1, 2]], [[3], [4]]])[1]", "conv(b, [[3], [4]])"),
        ("choose(filter, 1, [a, b], 2)[1]", "b"), ("sum(a * i for i in range(4))", "6 * a"),
        ("minimum(a, b, q, k)", "minimum(minimum(a, b), minimum(q, k))"),
        ("maximum(a, b, 1)", "maximum(maximum(a, b), 1)"), ("[a, b][..., 1]", "b"),
    ],
    "numpy arguments": [
        ("a - mean(a, axis=1, keepdims=True)", "a - mean(a, axis=1)"),
        ("clip(a, a_min=0, a_max=k)", "clip(a, 0, k)"),
        ("irfft2(rfft2(a, s=a.shape), s=(height, width))", "a"),
        ("roll(a, [1, 2], [0, 1])", "roll(a, (1, 2), (0, 1))"),
    ],
    "integrators": [
        ("rk4(lambda u: -u, a, k)", "a * (1 - k + k**2 / 2 - k**3 / 6 + k**4 / 24)"),
        ("rk4(lambda u, v: (v, -u), (a, b), k)[0]", "a * (1 - k**2 / 2 + k**4 / 24) + b * (k - k**3 / 6)"),
        ("grad(lambda p: sum(b * p**3), a)", "3 * b * a**2"),
        ("etdrk4(q, lambda u: b, a, k)",
         "exp(k * q) * a + b * where(q == 0, k, (exp(k * q) - 1) / (q + (q == 0)))"),
    ],
    "shifts": [
        "roll(a, 1, axis=0)", "roll(a, -2, axis=1)", "roll(z, (1, 2), axis=(0, 1))", "roll(a, 1000, axis=-1)",
        "roll(a, 2, axis=(0, 1))", ("roll(a, three, axis=0)", "roll(a, 3, 0)"), "roll(a, n, axis=1)",
        "roll(mean(a, axis=0), 1, axis=1)", "roll(x, 1, axis=1)",
        ('pattern("bo$2bo$3o!")', "centred([[0, 1, 0], [0, 0, 1], [1, 1, 1]])"),
        ('pattern("A.pA$yO!")', "centred([[1, 0, 25], [255, 0, 0]]) / 255"),
    ],
    "sampling": [
        *(f'sample(a, 2.5 * x + 0.1 * b, 1.7 * y - k, edge="{edge}")' for edge in EDGES),
        *(f'warp(a, rotate=0.4, zoom=0.8, dx=1.5, dy=-k, edge="{edge}")' for edge in EDGES),
        *(f'sample(a, 2.5 * x + 0.1 * b, 1.7 * y - k, "{edge}", "cubic")' for edge in EDGES),
        *(f'deposit(a, 2.5 * x + 0.1 * b, 1.7 * y - k, "{edge}")' for edge in EDGES),
        "deposit(z, y, x)", "deposit(1, k, 0)", 'sample(a, -x, -y, filter="nearest")',
        "sample(a, x, y)", "sample(z, y, x)", "warp(a)", "warp(a, dx=0.5)", "warp(a, zoom=1 + k)",
        "warp(z, k)", "warp(a, rotate=0.3 * r)", "warp(a, dx=b, dy=q)", "warp(a * b, 0.1) + a",
        "kaleid(a)", 'kaleid(a, three, "wrap")',
    ],
    "noise": [
        "noise()", "uniform()", "noise() + a", "uniform() - uniform()", "checkerboard()", "checkerboard(7)",
    ],
    "generators": [
        "value_noise()", "value_noise(three, octaves=3, dx=k, dy=-t)", ("radial()", "cos(8 * pi * r)"),
        "moving_noise()", "moving_noise(three, 2, 2, dx=k)", "voronoi()", "voronoi(three, 9, 1)",
        ("osc()", "0.5 + 0.5 * sin(60 * (col + 0.5) / width + 6 * t)"),
        ("osc(9, 2, k)[0]", "0.5 + 0.5 * sin(9 * (col + 0.5) / width + 18 * t - k)"),
        ("radial(2, k)", "cos(4 * pi * r - k)"),
        ("sinusoids(1, k)",
         "(sin(2 * pi * x + k) + sin(1.6 * pi * y - k) + sin(1.2 * pi * (x + y) + k / 2)) / 3"),
        ("spiral()", "sin(6 * pi * r + 3 * theta)"), ("spiral(2, 1, k)", "sin(2 * pi * r + 2 * theta - k)"),
        ("ripples()", "sin(16 * pi * r * (1 + 0.3 * sin(0.4 * t)) - 4 * t) * exp(-1.2 * r)"),
        ("gabor()", "cos(20 * pi * r * cos(theta - t / 2)) * exp(-r**2 / 0.18)"),
        ("orbits(size=0.2)", "exp(-abs(x + 1j * y - 0.35 * exp(0.8j * t))**2 / 0.08)"
                             " + exp(-abs(x + 1j * y + 0.35 * exp(0.8j * t))**2 / 0.08)"),
        ("lissajous(2)",
         "sin(4 * pi * (1 + 0.6 * sin(0.6 * t)) * x) * sin(4 * pi * (1 + 0.6 * sin(0.4 * t)) * y)"),
        ("square_wave(1)",
         " + ".join(f"sin({h} * 2 * pi * r * cos(theta - 0.3 * t)) / {h}" for h in (1, 3, 5, 7))),
    ],
}
# fmt: on


def inputs(shape):
    """Values that float32 holds exactly, as float64."""
    rng = np.random.default_rng(shape)
    a, b, real, imag = rng.standard_normal((4, *shape), np.float32).astype(float)
    return {"a": a, "b": b, "q": rng.integers(-12, 13, shape) / 4, "z": real + 1j * imag}


def oracle(shape, n=0, seed=0):
    return Oracle(shape, n, seed, filter=CHOICE, **PARAMS, **inputs(shape))


@dataclass(frozen=True)
class Batch:
    """Field `out0` takes the first case, and so on. Every second step finds the inputs as they began."""

    name: str
    family: str
    cases: tuple[tuple[str, str], ...]

    @cached_property
    def still_text(self):
        """The preset in which no input changes, so that all the work is hoisted out of the step."""
        return self._preset("")

    @cached_property
    def text(self):
        return self._preset("a, b, q, z = b, a, -q, -z")

    def _preset(self, last_line):
        answer = oracle((8, 8))
        steps = [f"out{index} = {ours}" for index, (ours, _) in enumerate(self.cases)]
        starts = [
            f'out{index} = "{"0j" if np.iscomplexobj(answer(theirs)) or "filter, z" in theirs else "0"}"'
            for index, (_, theirs) in enumerate(self.cases)
        ]
        return "\n".join(
            [
                *("format = 1", "step = '''", *steps, last_line, "'''"),
                *("[fields]", "a = 0", "b = 0", "q = 0", 'z = "0j"', *starts),
                *("[params]", *(f"{name} = {value}" for name, value in PARAMS.items())),
                f'filter = {{ value = {CHOICE}, options = ["first", "second", "third"] }}',
            ]
        )


def _batches():
    room = MAX_FIELDS - len(inputs((1, 1)))
    for family, cases in FAMILIES.items():
        pairs = tuple((case, case) if isinstance(case, str) else case for case in cases)
        for start in range(0, len(pairs), room):
            yield Batch(f"{family.replace(' ', '_')}{start // room + 1}", family, pairs[start : start + room])


BATCHES = list(_batches())
