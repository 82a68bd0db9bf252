"""What to tell someone who has typed what the language lacks."""

import ast
from collections.abc import Iterable

import numpy as np

from playground.errors import suggestion

ONE_VALUE = "one value is needed here, not several"
NOT_A_NUMBER = "a number or a field is needed here"
NO_INDEXING = "indexing is not allowed, except of a vector's channels; read other cells with roll or sample"
NO_IF = "'if' is not allowed, except on constants; write where(condition, yes, no)"

INSTEAD: dict[type, str] = {
    ast.BitXor: "'^' is not a power here; write **",
    ast.BoolOp: "'and' and 'or' are not allowed; write (a > 0) & (b > 0), or |",
    ast.Not: "'not' is not allowed; write ~",
    ast.Attribute: "'.' is not allowed; write functions by their bare names, such as sin(a) or real(z)",
    ast.Expr: "this value is not kept; assign it, as in a = ...",
    ast.While: "'while' is not allowed; write for i in range(4)",
    ast.Break: "'break' is not allowed: every loop is unrolled, and runs to its end",
    ast.Continue: "'continue' is not allowed; put the rest of the loop under an 'if'",
    ast.Return: "'return' belongs inside a def",
}

# Other tools' words for what is here.
_FUNCTIONS = {
    "acos": "arccos", "asin": "arcsin", "atan": "arctan", "atan2": "arctan2", "absolute": "abs",
    "clamp": "clip", "saturate": "clip", "lerp": "mix", "frac": "fract", "fmod": "mod", "remainder": "mod",
    "power": "pow", "norm": "length", "amax": "max", "amin": "min", "average": "mean", "rint": "round",
    "fft": "fft2", "ifft": "ifft2", "rfft": "rfft2", "irfft": "irfft2", "fftn": "fft2", "ifftn": "ifft2",
    "dct": "dct2", "dctn": "dct2", "idct": "idct2", "idctn": "idct2", "conjugate": "conj",
    "convolve": "conv", "convolve2d": "conv", "gaussian_filter": "blur", "uniform_filter": "box",
    "laplace": "laplacian", "gradient": "gradx", "texture": "sample", "texture2D": "sample",
    "rand": "uniform", "random": "uniform", "randn": "noise", "rotate": "warp", "scale": "warp",
    "scroll": "warp", "modulate": "warp", "hue": "hue_shift", "hsv_to_rgb": "hsv",
}  # fmt: skip
_VALUES = {"time": "t", "iTime": "t", "iFrame": "n", "PI": "pi"}
_VECTORS = ("vec2", "vec3", "vec4", "array", "stack", "concatenate")


def for_function(name: str, known: Iterable[str]) -> str:
    """A real function of NumPy's that is missing here is no slip, so a near name would be a wrong answer."""
    if name in _VECTORS:
        return "; a vector is a list, such as [r, g, b] or [*c, alpha]"
    if name in _FUNCTIONS:
        return f"; did you mean {_FUNCTIONS[name]!r}?"
    return "; the language does not have it" if name in np.__all__ else suggestion(name, known)


def for_value(name: str, known: Iterable[str]) -> str:
    if name in _VALUES:
        return f"; did you mean {_VALUES[name]!r}?"
    return suggestion(name, known) or "; assign it first, or add it to [params]"
