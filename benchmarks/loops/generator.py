"""Draws plausible presets from a seed, so that the compiler is timed on loops that nobody has tuned it to.

A loop is one to three stages, each of a kind that users write, and each with randomly nested terms. It stays
finite by construction: a term is at most a few times the largest field, and each stage limits or damps it.
"""

import random
import textwrap
from collections.abc import Callable, Sequence
from pathlib import Path

import numpy as np

NAMES = "uvwabcdeg"
EDGES = ("wrap", "wrap", "wrap", "zero", "clamp", "reflect")
FIELD_COUNTS = (1, 1, 1, 2, 2, 2, 2, 3, 3, 3, 4, 4, 5, 6, 7, 8, 9)
STARTS = ("0.5 * noise()", "2 * uniform() - 1", "value_noise(8, 3)", "spiral(3, 4) * (0.5 + 0.5 * uniform())")

# Terms of a value {a}. {b} is any one channel and {edge} the loop's edge; `_Draft.fill` draws the rest.
TERMS = {
    "cells": (
        "sin(2 * {a} + {b})",
        "tanh({gain} * {a})",
        "({a} * tanh({b}))",
        "(2 * exp(-({a} - {share})**2 / 0.1) - 1)",
        "where({b} > 0, {a}, -{share} * {b})",
        "({a} * cos({gain} * r + theta))",
        "({a} * sin({gain} * x + t))",
        "({a} / (1 + {b}**2))",
    ),
    "stencils": (
        "(laplacian({a}{edge}) / 4)",
        "gradx({a}{edge})",
        "grady({a}{edge})",
        "soften({a}{edge})",
        "(emboss({a}{edge}) / 8)",
        "(outline({a}{edge}) / 8)",
        "conv({a}, {kernel}{edge})",
    ),
    "rolls": ("roll({a}, {shift}, axis={axis}{edge})", "roll({a}, ({shift}, {shift}), (0, 1){edge})"),
    "reductions": (
        "({a} - mean({b}))",
        "({a} - mean({b}, axis={axis}))",
        "({a} / (1 + max(abs({b}))))",
        "({a} / (0.7 + std({b})))",
        "({a} - 0.5 * max({b}, axis={axis}))",
    ),
    "noise": ("({a} + {rate} * noise())", "({a} * (uniform() > {rate}))"),
    "transforms": (
        "blur({a}, {radius})",
        "irfft2(rfft2({a}) * exp(-((f - {rate}) / 0.05)**2))",
        "irfft2(rfft2({a}) / (1 + 40 * {gain} * f * f))",
        "conv({a}, exp(-(30 * r - 1)**2) / sum(exp(-(30 * r - 1)**2)))",
    ),
    "scans": (
        "smear({a}, 1 - {rate}, axis={axis})",
        "tanh(cumsum({a}, axis={axis}) / 200)",
        "cummax({a}, axis={axis})",
        "box({a}, {radius}{edge})",
    ),
    "warps": (
        "warp({a}, {rate} / 5, 1 + {rate} / 10{edge})",
        "warp({a}, dx={gain} * {b}, dy={gain} * {b}{edge})",
        "sample({a}, x + {rate} * sin(3 * y + t), y + {rate} * tanh({b}){edge})",
        "kaleid({a}, {radius})",
    ),
}
LIMITS = ("mix({a}, tanh({gain} * ({drive})), {share})", "clip({a} + {rate} * ({drive}), -1, 1)")


class _Draft:
    """One preset, as it is being written."""

    def __init__(self, seed: str) -> None:
        self.random = random.Random(seed)
        self.pick = self.random.choice
        count = self.pick(FIELD_COUNTS)
        in_vector = self.random.randint(3, count) if count >= 3 and self.random.random() < 0.4 else 0
        lone = list(NAMES[: count - in_vector])
        self.fields = {name: f'"{self.pick(STARTS)}"' for name in lone}
        self.channels = lone + [f"q[{index}]" for index in range(in_vector)]
        if in_vector:
            self.fields["q"] = f'{{ start = "0.5 * noise()", channels = {in_vector} }}'
        self.edge = self.pick(EDGES)
        extras = self.random.sample(sorted(TERMS.keys() - {"cells", "stencils"}), self.pick((0, 1, 1, 2)))
        self.families = ["cells", "stencils", *extras]
        self.params: dict[str, float] = {}
        self.arrays: dict[str, np.ndarray] = {}

    def channels_of(self, names: Sequence[str]) -> list[str]:
        return [each for each in self.channels if each[0] in names]

    def param(self, kind: str, low: float, high: float) -> str:
        name = f"{kind}{len(self.params)}"
        self.params[name] = round(self.random.uniform(low, high), 3)
        return name

    def matrix(self, rows: int, cols: int) -> str:
        name, rng = f"W{len(self.arrays)}", np.random.default_rng(self.random.getrandbits(32))
        self.arrays[name] = rng.normal(0, cols**-0.5, (rows, cols)).astype(np.float32)
        return name

    def _kernel(self) -> str:
        side = self.pick((3, 3, 3, 5, 5, 7))
        taps = [[self.random.randint(-1, 3) for _ in range(side)] for _ in range(side)]
        return f"{taps} / {max(1, np.abs(taps).sum())}"

    def fill(self, template: str, **given: str) -> str:
        """Write a template out. Each mention of what is not `given` is drawn afresh."""
        draws: dict[str, Callable[[], object]] = {
            "b": lambda: self.pick(self.channels),
            "edge": lambda: "" if self.edge == "wrap" else f', edge="{self.edge}"',
            "gain": lambda: self.param("gain", 1.2, 3),
            "share": lambda: self.param("share", 0.1, 0.6),
            "rate": lambda: self.param("rate", 0.02, 0.15),
            "axis": lambda: self.pick((0, 1)),
            "shift": lambda: self.pick((-3, -2, -1, -1, 1, 1, 2, 5)),
            "radius": lambda: self.pick((2, 3, 5, 8, 12)),
            "kernel": self._kernel,
        }

        class Draws(dict[str, object]):
            def __missing__(self, name: str) -> object:
                return draws[name]()

        return template.format_map(Draws(given))

    def term(self, a: str, families: Sequence[str] = ()) -> str:
        """A value passed through one or two terms."""
        for _ in range(self.pick((1, 1, 2))):
            a = self.fill(self.pick(TERMS[self.pick(families or self.families)]), a=a)
        return a

    def drive(self, a: str) -> str:
        """What pushes a field: a term of its own, and perhaps one of any channel."""
        own = self.term(a, self.families[1:])
        return (
            own
            if self.random.random() < 0.4
            else f"{own} {self.pick('+-')} 0.5 * {self.term(self.fill('{b}'))}"
        )

    def limited(self, a: str, drive: str) -> str:
        return f"{a} = {self.fill(self.pick(LIMITS), a=a, drive=drive)}"


def _at_once(names: Sequence[str], values: Sequence[str]) -> str:
    lines = [f"new_{name} = {value}" for name, value in zip(names, values, strict=True)]
    return "\n".join([*lines, f"{', '.join(names)} = {', '.join(f'new_{name}' for name in names)}"])


def _feedback(draft: _Draft, names: Sequence[str]) -> str:
    return "\n".join(draft.limited(name, draft.drive(name)) for name in names)


def _slope(draft: _Draft, name: str) -> str:
    """The right side of a PDE. The cube holds the field, and a step of 0.05 is stable."""
    transport = draft.pick((
        "laplacian({a}{edge})",
        "laplacian({a}{edge}) - tanh({b}) * gradx({a}{edge}) - tanh({b}) * grady({a}{edge})",
        "-0.2 * laplacian(laplacian({a}{edge}) + {a}{edge})",
        "laplacian({a}{edge}) - gradx({a} * tanh({b}){edge})",
    ))  # fmt: skip
    return f"{draft.fill(transport, a=name)} + {name} - {name}**3 + tanh({draft.term(draft.fill('{b}'))})"


def _euler(draft: _Draft, names: Sequence[str]) -> str:
    dt = draft.param("dt", 0.02, 0.05)
    step = _at_once(names, [f"{name} + {dt} * ({_slope(draft, name)})" for name in names])
    substeps = draft.pick((1, 1, 1, 2, 4))
    return step if substeps == 1 else f"for _ in range({substeps}):\n{textwrap.indent(step, '    ')}"


def _runge_kutta(draft: _Draft, names: Sequence[str]) -> str:
    dt, state, slope = draft.param("dt", 0.02, 0.05), ", ".join(names), f"slope_{names[0]}"
    lines = [f"def {slope}({state}):", *(f"    d{name} = {_slope(draft, name)}" for name in names)]
    rates = ", ".join(f"d{name}" for name in names)
    lines.append(f"    return {rates}")
    if draft.random.random() < 0.6:
        return "\n".join([*lines, f"{state} = rk4({slope}, ({state}), {dt})"])
    halfway = ", ".join(f"{name} + {dt} / 2 * d{name}" for name in names)
    lines += [f"{rates} = {slope}({state})", f"{rates} = {slope}({halfway})"]
    return "\n".join([*lines, *(f"{name} += {dt} * d{name}" for name in names)])


def _relaxation(draft: _Draft, names: Sequence[str]) -> str:
    """Sweeps towards a potential, whose slopes then push the fields."""
    sweep = draft.pick(("0.2 * (laplacian(p{edge}) + source)", "soften(p{edge}) - p + 0.1 * source"))
    lines = [
        f"source, p = {draft.term(draft.fill('{b}'))}, {draft.fill('{b}')}",
        f"for _ in range({draft.pick((3, 4, 6, 8, 12, 16))}):",
        f"    p += {draft.fill(sweep)}",
    ]
    pushes = ("{a} - gradx(p{edge})", "{a} - grady(p{edge})", "2 * {a} - p")
    return "\n".join(
        [*lines, *(draft.limited(name, draft.fill(draft.pick(pushes), a=name)) for name in names)]
    )


def _streaming(draft: _Draft, names: Sequence[str]) -> str:
    """Each channel moves its own way, and then they relax towards what they share."""
    channels = draft.channels_of(names)
    lines = [f"{each} = {draft.fill(draft.pick(TERMS['rolls']), a=each)}" for each in channels]
    lines.append(f"density = ({' + '.join(channels)}) / {len(channels)}")
    return "\n".join([*lines, *(draft.limited(name, draft.term("density", ["cells"])) for name in names)])


def _spectral(draft: _Draft, names: Sequence[str]) -> str:
    """A stiff PDE, semi-implicitly or by exponential time differencing."""
    growth = f"({draft.param('growth', 0.1, 0.4)} - (1 - (f / {draft.param('peak', 0.05, 0.2)})**2)**2)"
    forms = ["irfft2(rfft2({a} + 0.1 * ({push} - {a}**3)) / (1 - 0.1 * {growth}))"] * 2
    if len(draft.channels_of(names)) <= 2:
        forms.append("irfft2(etdrk4({growth}, lambda U: rfft2({push} - irfft2(U)**3), rfft2({a}), 0.1))")
    form = draft.pick(forms)
    pushes = [f"0.3 * tanh({draft.term(draft.fill('{b}'))})" for _ in names]
    lines = [draft.fill(form, a=a, push=push, growth=growth) for a, push in zip(names, pushes, strict=True)]
    return _at_once(names, lines)


def _automaton(draft: _Draft, names: Sequence[str]) -> str:
    rule = (
        "near = conv({a} > 0, [[1, 1, 1], [1, 0, 1], [1, 1, 1]]{edge})\n"
        "{a} = where((near == 3) | ((near == {stays}) & ({a} > 0)), 1, -abs(tanh({term})) - 0.01)"
    )
    stays = str(draft.pick((2, 2, 4)))
    return "\n".join(draft.fill(rule, a=name, stays=stays, term=draft.term(name)) for name in names)


def _transport(draft: _Draft, names: Sequence[str]) -> str:
    """A flow carries the fields, which are read from upstream or thrown downstream."""
    flow = draft.fill("flow_x, flow_y = {gain} * tanh(grady({b})), {gain} * tanh(0.2 - gradx({b}))")
    carried = draft.pick((
        "warp({a}, dx=flow_x, dy=flow_y{edge})",
        "warp({a}, dx=flow_x, dy=flow_y{edge})",
        "deposit({a}, x + 2 * flow_x / height, y + 2 * flow_y / height{edge})",
    ))  # fmt: skip
    return "\n".join([flow, *(draft.limited(name, draft.fill(carried, a=name)) for name in names)])


def _network(draft: _Draft, names: Sequence[str]) -> str:
    """Matrices, with or without a hidden layer, from what each cell sees to its channels' changes."""
    senses = draft.random.sample(TERMS["stencils"][:4], draft.pick((1, 2, 3)))
    seen = ", ".join(["*own", *(f"*{draft.fill(sense, a='own')}" for sense in senses)])
    channels, count = draft.channels_of(names), len(draft.channels) * (1 + len(senses))
    lines = [f"own = [{', '.join(draft.channels)}]", f"seen = [{seen}]"]
    if hidden := draft.pick((0, 8, 16, 32, 64)):
        layer = draft.pick(("maximum({} @ seen, 0)", "tanh({} @ seen)")).format(draft.matrix(hidden, count))
        lines.append(f"seen = {layer}")
    lines.append(f"change = {draft.matrix(len(channels), hidden or count)} @ seen")
    updates = [f"{each} = tanh({each} + 0.3 * change[{index}])" for index, each in enumerate(channels)]
    return "\n".join([*lines, *updates])


STAGES = {
    _feedback: 5,
    _euler: 3,
    _runge_kutta: 2,
    _relaxation: 1.5,
    _streaming: 1,
    _spectral: 1.5,
    _automaton: 1,
    _transport: 1.5,
    _network: 1.5,
}  # and how often each is drawn


def _text(draft: _Draft, arrays_file: str) -> str:
    names = list(draft.fields)
    count = min(len(names), draft.pick((1, 1, 2, 2, 3)))
    stages = draft.random.choices(list(STAGES), list(STAGES.values()), k=count)
    step = "\n\n".join(stage(draft, names[index::count]) for index, stage in enumerate(stages))
    kinds = [stage.__name__.strip("_").replace("_", "-") for stage in stages]
    title = f"{', '.join(dict.fromkeys(kinds))} ({len(draft.channels)})"  # and the number of channels
    inputs = dict.fromkeys(draft.arrays, f'{{ kind = "array", file = "{arrays_file}" }}')
    tables = [
        f"[{heading}]\n" + "".join(f"{name} = {value}\n" for name, value in entries.items())
        for heading, entries in (("fields", draft.fields), ("params", draft.params), ("inputs", inputs))
        if entries
    ]
    return "\n".join([f'format = 1\ntitle = "{title}"\n\nstep = """\n{step}\n"""\n', *tables])


def write(seed: int, index: int, folder: Path) -> Path:
    """Write one of a seed's presets into a folder, with any arrays beside it."""
    draft, path = _Draft(f"{seed} {index}"), folder / f"{seed}-{index:02}.toml"
    folder.mkdir(parents=True, exist_ok=True)
    path.write_text(_text(draft, f"{path.stem}.npz"), encoding="utf-8")
    if draft.arrays:
        np.savez(path.with_suffix(".npz"), **draft.arrays)
    return path
