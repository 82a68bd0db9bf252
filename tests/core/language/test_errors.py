"""A mistake is refused with its file, line, column and likely fix; so is a preset past the limits."""

from contextlib import suppress

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from playground import PlaygroundError, Simulation
from playground.core.ir.vectors import channels
from playground.core.ir.verifier import verify
from playground.core.language.library import FUNCTIONS
from playground.core.language.source import PresetError
from playground.core.reading import read_preset
from playground.core.transforms.lowering import lower
from playground.errors import InputError
from tests.core.language.texts import preset
from tests.loops import mostly_exhaustive

PARAMS = 'coupling = 0.1\nfilter = { options = ["none", "blur"] }'

# The mark § stands where the error must point.
STEPS = {
    "a = a * §coupeling": "unknown name 'coupeling'; did you mean 'coupling'?",
    "a = §zzz": "assign it first, or add it to [params]",
    "a = §u\nu = 1": "unknown name 'u'",
    "a = §Tanh(a)": "did you mean 'tanh'?",
    "a = §coupling(a + 1)": "is a * missing?",
    "a = §2(a + 1)": "is a * missing?",
    "a = §noise": "call it as noise()",
    "a = §np.sin(a)": "bare names",
    "a = §a[0]": "roll or sample",
    "a = §a^2": "write **",
    "a = §a @ a": "conv(a, kernel)",
    "a = §a > 0 and a < 1": "&",
    "a = §not a": "write ~",
    "a = §1 if a else 0": "where(",
    "§if a: a = 1": "where(",
    "§a + 1": "assign it",
    "§a, u = 1": "as many names as values",
    "§a[0] = 1": "indexing",
    "a = §'text'": "a number or a field",
    "a = §(1 + ": "never closed",
    "u = 1\n\n# a comment\na = (u +\n     §v)": "unknown name 'v'",
    "    u = 1\n    a = §v": "unknown name 'v'",
    "\tu = 1\n\ta = §v": "unknown name 'v'",
    "é = 1; a = é + §v": "unknown name 'v'",
    "a = a + 1\na = a + 1\na = a + §b": "unknown name 'b'",
    "§a = 1j * a": "take real(...) or abs(...)",
    "§a = abs(rfft2(a))": "irfft2",
    "a = irfft2(§rfft2(a) * x)": "half spectrum",
    "a = irfft2(§rfft2(a) * fft2(a))": "half spectrum",
    "a = §irfft2(fft2(a))": "use ifft2",
    "a = §ifft2(rfft2(a))": "use irfft2",
    "a = §rfft2(1j * a)": "use fft2",
    "a = §fft2(a) > 0": "needs real values",
    "a = §max(fft2(a))": "no order",
    "a = §cumsum(a)": "'axis'",
    "a = §roll(a, 1)": "'axis'",
    "a = §roll(a, 1, None)": "0 (down the rows) or 1",
    "a = §roll(a, 1, ())": "0 (down the rows) or 1",
    "a = §roll(a, (), 0)": "'shift' must be a number",
    "a = §a > 0 & a < 1": "(a > 0) & (a < 1)",
    "a = §cumsum(a, axis=2)": "0 (down the rows) or 1",
    "a = §cumsum(a, 0, reverse=1)": "True or False",
    "a = §warp(a, rotation=1)": "did you mean 'rotate'?",
    "a = §warp(a, edge='warp')": "did you mean 'wrap'?",
    "a = §blur(a, x)": "one real number",
    "a = §sin(a, a)": "too many",
    "a = §value_noise(octaves=coupling)": "whole number",
    "a = §value_noise(octaves=9)": "from 1 to 8",
    "a = §conv(a, [1, 2, 1])": "list of rows",
    "a = conv(a, §[[1, 2], [1]])": "same length",
    "a = §conv(a, [[a]])": "not fields",
    "a = §conv(a, x, method='separable')": "list of constants",
    "a = §choose(coupling, a, a)": "options = [...]",
    "a = §choose(filter, a)": "each of the 2 options: none, blur",
    "a = §arccosh2(a)": "unknown function 'arccosh2'",
    "a = §sort(a)": "does not have it",
    "a = §clamp(a, 0, 1)": "did you mean 'clip'?",
    "a = §vec3(1, 0, 0)": "a vector is a list",
    "a = §time": "did you mean 't'?",
    "a = §sum(a, axis=1, keepdims=False)": "always keeps that axis",
    "a = §irfft2(rfft2(a), s=(height, 8))": "field's own shape",
    # Vectors
    "§a = [a, a, a]": "has 1 channel, but this value has 3",
    "u = §[a, a] + [1, 2, 3]": "channels do not match: 2 and 3",
    "u = §mix([a, a], [1, 2, 3], 0.5)": "channels do not match: 2 and 3",
    "u = §[[1, 2], [3, 4]] @ [a, a, a]": "takes 2, and the right has 3",
    "a = §dot([a, a], [1, 2, 3])": "channels do not match: 2 and 3",
    "u = §hsv([a, a, a], 1)": "three values, or one vector",
    "u = §hue_shift([a, a], 1)": "must have 3 channels",
    "u = [a, a]\na = §u[2]": "no item 2 among 2",
    "u = [a, a]\na = §u[coupling]": "whole number",
    "§p, q = [a, a, a]": "not 2 and 3",
    "u = §[[a, a], a]": "write [*c, a]",
    "a = §sum(a, axis=2)": "this value has none",
    # Functions and loops
    "def g(u):\n    return §g(u)\na = g(a)": "recursion is not allowed",
    "def g(u):\n    return h(u)\ndef h(u):\n    return §g(u)\na = g(a)": "recursion is not allowed",
    "def g(u):\n    return u + §v\na = g(a)": "(in g, called at line 5, column 5)",
    "def g(u):\n    return u\na = §g(a, a)": "g(u): too many",
    "§def g(u):\n    u = 1\na = g(a)": "gives no value",
    "§def g(*u):\n    return 1": "plain arguments",
    "§return a": "inside a def",
    "for i in §range(coupling): a = a": "whole number",
    "for i in §range(10**9): a = a": "at most 40,000",
    "§while 1: a = a": "for i in range",
    "a = §rk4(a, a, 1)": "name of a function",
    "a = §has(a)": "name of an input",
    # Python that must never run
    "§import os": "only assignments",
    "a = §__import__('os')": "unknown function",
    "a = §a.__class__": "'.' is not allowed",
    "a = §lambda: 1": "is a function",
    "a = [a for a in §a]": "several values are needed",
    "a = (§u := 1)": "not allowed",
    "a = §f'{a}'": "not allowed",
    "a = sin(*§a)": "several values are needed",
}
HEAD = 'format = 1\nstep = "a = a"\n'
FILES = {
    '§step = "a = a"\n[fields]\na = 0': "format = 1",
    "format = §2": "newer release",
    "§format = 1\n[fields]\na = 0": "'step' is missing",
    HEAD + "[fields]\na = §noise()": "plain quotes",
    HEAD + 'titel = §"x"\n[fields]\na = 0': "did you mean 'title'?",
    HEAD + 'size = §"4x4"\n[fields]\na = 0': "from 8 to 16,384",
    HEAD + '[fields]\na = "1 + §nosie()"': "did you mean 'noise'?",
    HEAD + '[fields]\na = "§b"\nb = 0': "unknown name 'b'",
    HEAD + '[fields]\na = { range = [0, 1], start = "§t2" }': "unknown name 't2'",
    HEAD + "[fields]\na = §0\n[params]\na = 1": "both a field and a parameter",
    HEAD + "[fields]\na = 0\n[params]\nlambda = §1": "cannot be a name",
    HEAD + "[fields]\na = 0\n[params]\nk = §nan": "finite",
    HEAD + "[fields]\na = 0\n[params]\nk = §{ value = 1, min = 2, max = 0 }": "min must be below max",
    HEAD + "[fields]\na = 0\n[params]\nk = { value = 1, mni = §2 }": "did you mean 'min'?",
    HEAD + '[fields]\na = 0\n[views]\nmain = ["a", "a", "a + §b"]': "unknown name 'b'",
    HEAD + '[fields]\na = 0\n[views]\nmain = §"abs(rfft2(a))"': "fft2(a)",
    'format = 1\nstep = "a = §s"\n[fields]\na = 0': "unknown name 's'",
}
MISTAKES = {preset(step, PARAMS): hint for step, hint in STEPS.items()} | FILES


@pytest.mark.parametrize(("marked", "hint"), MISTAKES.items(), ids=[*STEPS, *FILES.values()])
def test_a_mistake_has_its_place_and_a_fix(marked, hint):
    before = marked.partition("§")[0].split("\n")
    with pytest.raises(PresetError) as caught:
        read_preset(marked.replace("§", ""), "mine.toml")
    assert hint in caught.value.reason
    assert str(caught.value).startswith(f"mine.toml:{len(before)}:{len(before[-1]) + 1}: ")


def test_a_simulation_raises_it_as_a_playground_error(tmp_path):
    (tmp_path / "mine.toml").write_text(preset("a = b"))
    with pytest.raises(PlaygroundError, match=r"mine\.toml:3:5: .*\n    a = b\n        \^"):
        Simulation(tmp_path / "mine.toml", backend="cpu")


DOUBLING = "".join(f"def g{n + 1}(u):\n    return g{n}(g{n}(u))\n" for n in range(40))
PAST_THE_LIMITS = {
    "loops": (preset("for i in range(999):\n    for j in range(999): a = a + i * j"), "at most 40,000"),
    "empty loops": (
        preset("u = range(999)\nfor i in u:\n    for j in u:\n        for k in u: pass"),
        "at most 40,000",
    ),
    "calls": (preset(f"def g0(u):\n    return u\n{DOUBLING}a = g40(a)"), "at most 40,000"),
    "comprehensions": (preset("u = [[x * i + j for i in range(999)] for j in range(999)]"), "at most 40,000"),
    "wide calls": (preset("u = value_noise([i for i in range(999)], 8)"), "at most 40,000"),
    "tuples": (preset("u = (a, a)\n" + "u = (*u, *u)\n" * 60), "at most 40,000"),
    "channels": (preset("u = [a, a]\n" + "u = [*u, *u]\n" * 20), "at most 1,024"),
    "field channels": (HEAD + "[fields]\na = { start = 0, channels = 1000000000 }", "at most 128 channels"),
    "bytes": (preset("# " + "é" * 132_000), "256 KB"),
    "brackets": (preset("a = " + "(" * 101 + "a" + ")" * 101), "100 levels"),
    "signs": (preset("a = " + "-" * 101 + "a"), "100 levels"),
    "many signs": (preset("a = " + "-" * 100_000 + "a"), "100 levels"),
    "powers": (preset("a = " + "a**" * 150 + "a"), "100 levels"),
    "statements": (preset("a = a + 1\n" * 2001), "10,000 nodes"),
    "one long sum": (preset("a = a" + " + a" * 50_000), "10,000 nodes"),
    "fields": (preset("a = a", **{f"a{index}": 0 for index in range(33)}), "1 to 32 fields"),
    "tables": ("format = 1\nstep = " + "[" * 50_000, "nested too deeply"),
    "digits": (preset("a = " + "9" * 400), "too large"),
}


@pytest.mark.parametrize("name", PAST_THE_LIMITS)
def test_a_preset_past_a_limit_is_refused(name):
    text, limit = PAST_THE_LIMITS[name]
    with pytest.raises(PlaygroundError, match=limit) as caught:
        read_preset(text)
    assert len(str(caught.value)) < 400


@pytest.mark.parametrize(
    ("step", "answer"),
    [
        ("a = " + "abs(" * 99 + "a" + ")" * 99, 1),
        ("a = a + 1\n" * 1990, 1991),
        ("a = a" + " + a" * 999, 1000),
    ],
    ids=["nesting", "statements", "one long sum"],
)
def test_a_preset_within_the_limits_runs(tmp_path, step, answer):
    (tmp_path / "large.toml").write_text(preset(step, a=1))
    sim = Simulation(tmp_path / "large.toml", (8, 8), backend="cpu")
    sim.step()
    assert (sim.fields["a"] == answer).all()


ODD_ARGUMENTS = st.sampled_from(
    [
        *(
            "a",
            "1j * a",
            "rfft2(a)",
            "f",
            "mean(a, axis=0)",
            "coupling",
            "filter",
            "[[1, 2]]",
            "[[1j]]",
            "[[]]",
        ),
        *("0", "1", "-1", "2.5", "1j", "1e999", "0 / 0", "None", "True", "'fft'", "()", "(0, 1)", "(a, a)"),
        *("[a, a, a]", "[1, 2]", "[1j, a]", "2", "sin", "lambda u: -u", "lambda u, v: (v, u)", "(sin, 'x')"),
    ]
)


@pytest.mark.parametrize("name", FUNCTIONS)
@given(data=st.data())
def test_any_call_is_accepted_or_refused_with_a_message(name, data):
    arguments = data.draw(st.lists(ODD_ARGUMENTS, max_size=len(FUNCTIONS[name].checks) + 1))
    try:
        checked = read_preset(preset(f"u = {name}({', '.join(arguments)})", PARAMS))
    except PresetError as error:
        assert (error.line, error.column >= 5) == (3, True)
    else:
        assert_lowers(checked)


def assert_lowers(checked):
    nodes = [node for value in checked.temporaries.values() for node in channels(value)]
    with suppress(InputError):  # a size that the grid does not have
        lowered = lower(nodes, (8, 9), {"filter": 0})
        verify(lowered)
        assert [node.type for node in lowered] == [node.type for node in nodes]


def _grown(parts):
    forms = [
        *(
            "({} + {})",
            "({} @ {})",
            "[{}, {}]",
            "({}, {})",
            "[*{}, {}]",
            "({})[{}]",
            "({})[{}:]",
            "g({}, {})",
        ),
        *(
            "[{} for i in {}]",
            "sum({} for i in {})",
            "({} if {} else 1)",
            "zip({}, {})",
            "(lambda i: {}, {})",
        ),
        *("rk4(g, {}, {})", "mean({}, axis={})", "conv({}, {})", "({} and not {})", "len({}) * {}"),
    ]
    return st.builds(str.format, st.sampled_from(forms), parts, parts)


ATOMS = st.sampled_from(
    ["a", "i", "u", "g", "0", "2", "-1", "[a, 1]", "[[1, 2], [3, 4]]", "range(2)", "None", "'s'"]
)
STATEMENTS = st.sampled_from(
    [
        *(
            "u = {}\nv = {}",
            "u, v = {}, {}",
            "u[0] = {}; u += {}",
            "for i in {}: u = {}",
            "for i, u in {}: a = {}",
        ),
        *("def g(i, u={}): return {}", "if {}: u = {}", "def h(i):\n    for i in {}: return {}\nu = h(u)"),
    ]
)
EXPRESSIONS = st.recursive(ATOMS, _grown, max_leaves=4)


@pytest.mark.parametrize("examples", mostly_exhaustive([250, 1000], 250))
def test_any_mixture_of_functions_loops_and_vectors_is_accepted_or_refused_with_its_place(examples):
    programs = st.lists(st.builds(str.format, STATEMENTS, EXPRESSIONS, EXPRESSIONS), min_size=1, max_size=2)
    settings(max_examples=examples)(given(programs)(check_statements))()


def check_statements(statements):
    text = preset("\n".join(["i, u = 1, [a, x]", "def g(p, q=2): return p * q", *statements]), PARAMS)
    try:
        assert_lowers(read_preset(text))
    except PresetError as error:
        assert 3 <= error.line < text.count("\n")


@pytest.mark.parametrize(
    ("step", "reason"),
    [("a = " + "9" * 5000, "too many digits"), ("a = a" + "+a" * 50_000, "thousands of terms")],
    ids=["digits", "terms"],
)
def test_what_python_cannot_parse_is_explained_in_our_own_words(step, reason):
    with pytest.raises(PresetError, match=reason):
        read_preset(preset(step, PARAMS))
