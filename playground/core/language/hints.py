"""What to tell someone who has typed what the language lacks."""

import ast
import math
import re
from collections.abc import Collection
from difflib import SequenceMatcher

import numpy as np

from playground.errors import suggestion

_LONGEST_LINE = 1000  # letters that are searched for a hint

ONE_VALUE = "one value is needed here, not several"
NOT_A_NUMBER = "a number or a field is needed here"
NO_INDEXING = "indexing is not allowed, except of a vector's channels; read other cells with roll or sample"
NO_IF = "'if' is not allowed, except on constants; write where(condition, yes, no)"

NO_VALUE = "; assign it first, or add it to [params]"
NO_CHAINS = (
    "calls are not chained with '.'; nest them and assign the result, as in a = warp(osc(10), rotate=0.2)"
)
COMMENTS = "a comment starts with #, and // divides and rounds down"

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

# fmt: off
# Other tools' names for what is here.
SYNONYMS = {
    "acos": "arccos", "asin": "arcsin", "atan2": "arctan2", "acosh": "arccosh", "asinh": "arcsinh",
    "atanh": "arctanh", "absolute": "abs", "fabs": "abs", "clamp": "clip", "lerp": "mix", "blend": "mix",
    "frac": "fract", "remainder": "mod", "power": "pow", "ln": "log", "norm": "length",
    "normalise": "normalize", "amax": "max", "amin": "min", "fmax": "maximum", "fmin": "minimum",
    "average": "mean", "rint": "round", "conjugate": "conj", "fft": "fft2", "ifft": "ifft2",
    "rfft": "rfft2", "irfft": "irfft2", "fftn": "fft2", "ifftn": "ifft2", "rfftn": "rfft2",
    "irfftn": "irfft2", "dct": "dct2", "dctn": "dct2", "idct": "idct2", "idctn": "idct2",
    "convolve": "conv", "convolve2d": "conv", "gaussian_filter": "blur", "laplace": "laplacian",
    "texture": "sample", "texture2D": "sample", "dFdx": "gradx", "dFdy": "grady", "rand": "uniform",
    "random": "uniform", "randn": "noise", "perlin": "value_noise", "snoise": "value_noise",
    "fbm": "value_noise", "hue": "hue_shift", "hsv_to_rgb": "hsv", "hsv2rgb": "hsv",
    "rgb2hsv": "rgb_to_hsv", "luminance": "luma", "mult": "multiply", "kaleidoscope": "kaleid",
    "sobel": "outline",
}
# Their words that take other arguments here, or a short expression.
RECIPES = {
    "int": "floor(a)", "atan": "arctan(a) or arctan2(y, x)", "fmod": "sign(a) * mod(abs(a), abs(b))",
    "trunc": "sign(a) * floor(abs(a))", "inversesqrt": "1 / sqrt(a)", "square": "a * a",
    "exp10": "10**a", "cosm1": "-2 * sin(a / 2)**2",
    "radians": "a * pi / 180", "degrees": "a * 180 / pi", "heaviside": "step(0, a)",
    "sigmoid": "1 / (1 + exp(-a))", "relu": "maximum(a, 0)", "distance": "length(a - b)",
    "gradient": "[gradx(a), grady(a)]", "uniform_filter": "box(a, size // 2)",
    "saturate": "clip(c, 0, 1) or mix(luma(c), c, amount)", "rotate": "warp(c, rotate=amount)",
    "scale": "warp(c, zoom=amount)", "scroll": "warp(c, dx=a, dy=b)", "modulate": "warp(c, dx=a, dy=b)",
    "diff": "difference(a, b) or roll(a, -1, axis=1) - a", "add": "a + b", "invert": "1 - c",
    "thresh": "step(amount, luma(c))", "posterize": "floor(c * size) / size",
    "pixelate": "sample(c, round(x * size) / size, round(y * size) / size)",
}
VALUE_RECIPES = {
    "time": "t", "iTime": "t", "iFrame": "n", "PI": "pi", "tau": "2 * pi", "e": "exp(1)",
    "resolution": "[width, height]", "iResolution": "[width, height]", "fragCoord": "[col, row]",
    "gl_FragCoord": "[col, row]", "uv": "[col / width, row / height]",
}
# Functions that others call with other arguments.
ARGUMENT_RECIPES = {
    "noise": "it is a new grain at every step; for drifting clouds, write value_noise(3, dx=0.1 * t)",
}
_TYPES = r"(?:const|float|int|bool|double|void|[ib]?vec[234]|mat[234]|let|var)"
# Lines in the manner of GLSL, C or JavaScript, which Python cannot parse. The first that fits is told.
_HABITS = {
    r"^\s*(//)|(/\*)": COMMENTS,
    rf"^\s*({_TYPES}|function)\s+\w+\s*\(": "write def glow(c): with its lines indented below",
    r"^\s*(for)\s*\(.*;": "a loop is written for i in range(4): with its lines indented below",
    r"^\s*(if)\s*\(.*\)\s*(?:\{|$|\w+\s*[-+*/]?=)": NO_IF,
    rf"^\s*({_TYPES})\s+\w": "a name needs no type or declaration; write d = ...",
    r"(\?)[^:]*:": "there is no 'a ? b : c'; write where(a, b, c)",
    r"(&&|\|\|)": "write (a > 0) & (b > 0) for 'and', and | for 'or'",
    r"([=!]==)": "write == or !=",
    r"(!)(?!=)": "write ~ for 'not'",
    r"\w(\+\+|--)\s*;?\s*$": "write a += 1 or a -= 1",
    r"(=>)": "a function is written lambda x: x * x, or with def",
    r"(?<![\w.])\d+\.\d*(f)\b": "a number has no f at its end",
    r"(?<![\w.])\d+(?:\.\d*)?(?![eE][-+]?\d|[jJ]\b)([^\W\d])": "is a * missing? Write 2 * x, and not 2x",
    r"(\{\s*$|^\s*\})": "there are no braces; end the line with a colon, and indent what follows",
    r"(//)": COMMENTS,
}
_VECTORS = ("vec2", "vec3", "vec4", "array", "stack", "concatenate", "solid")
# These are not typos, so a near name would be a wrong answer.
_IN_OTHER_LIBRARIES = {
    *np.__all__, *dir(math), "dst", "dst2", "idst2", "hfft2", "ihfft2", "ihfft", "radian",
    "exp1", "expi", "expn", "rgb_to_hsl",
}
# fmt: on


def for_syntax(line: str) -> tuple[str, int] | None:
    """What to say of a line that has another language's syntax, and the column to point at."""
    code = line.partition("#")[0][:_LONGEST_LINE]
    for pattern, hint in _HABITS.items():
        if match := re.search(pattern, code):
            return hint, match.start(match.lastindex or 0)
    return None


def for_unfinished(line: str) -> tuple[str, int] | None:
    """What to say of a line that ends in an operator, and the column to point at."""
    code = line.partition("#")[0].rstrip()
    if len(code) > _LONGEST_LINE or not (match := re.search(r"(?:\*\*|[-+*/%&|<>=])=?$", code)):
        return None
    return f"a value is missing after '{match[0]}'; to go on in the next line, use brackets", match.start()


def for_function(name: str, built_in: Collection[str], own: Collection[str] = ()) -> str:
    """The hint that ends the message about an unknown function."""
    if name in _VECTORS:
        return "; a vector is a list, such as [r, g, b] or [*c, alpha]"
    if name in SYNONYMS:
        return f"; did you mean {SYNONYMS[name]!r}?"
    if name in RECIPES:
        return f"; write {RECIPES[name]}"
    if name in _IN_OTHER_LIBRARIES:
        return "; the language does not have it"
    return suggestion(name, [*own, *_mistyped(name, built_in)])


def for_value(name: str, built_in: Collection[str], own: Collection[str] = ()) -> str:
    """The hint that ends the message about an unknown name."""
    if name in VALUE_RECIPES:
        return f"; did you mean {VALUE_RECIPES[name]!r}?"
    return suggestion(name, [*own, *_mistyped(name, built_in)]) or NO_VALUE


def _mistyped(name: str, known: Collection[str]) -> list[str]:
    if name == "beta":  # a Greek letter, not a typo of `beat`
        return []
    return [each for each in known if _is_typo(name.casefold(), each)]


def _is_typo(typed: str, meant: str) -> bool:
    """Whether one word is a typo of another. A looser test would offer `t` for `dt`, or `log` for `logit`."""
    if abs(len(typed) - len(meant)) > 1:
        return False
    if len(meant) < 4:  # one more letter makes another word, as in `phi` or `expi`
        return set(typed) == set(meant)
    return sorted(typed) == sorted(meant) or SequenceMatcher(None, typed, meant).ratio() >= 0.8
