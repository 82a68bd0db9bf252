"""The CUDA that a preset's step becomes, for reading. This needs no GPU."""

from collections.abc import Mapping

from playground.backends.cuda.card import TYPICAL, Card
from playground.backends.cuda.lines import Tuning
from playground.backends.cuda.plan import Plan, make_plan
from playground.backends.cuda.source import calls
from playground.ir.types import Shape
from playground.language.lowering import lower
from playground.language.preset import Preset

_STAGES = ("when a parameter changes", "before the first step", "every step")


def step_plan(
    preset: Preset, shape: Shape | None = None, card: Card = TYPICAL, choices: Mapping[str, int] | None = None
) -> Plan:
    shape = shape or preset.shape
    defaults = {name: int(each.value) for name, each in preset.params.items() if each.options}
    roots = lower(list(preset.updates.values()), shape, {**defaults, **(choices or {})})
    return make_plan(tuple(roots), shape, card, tuple(preset.fields[name].node for name in preset.updates))


def listing(preset: Preset, shape: Shape | None = None) -> str:
    plan, parts = step_plan(preset, shape), []
    for stage, kernels in zip(_STAGES, calls(plan, Tuning.usual(plan.grid)), strict=True):
        for number, call in enumerate(kernels, 1):
            text = call.launch.source if call.launch else "// (a call to cuFFT)\n"
            parts.append(f"// ---- Run {stage}: kernel {number} of {len(kernels)} ----\n{text}")
    return "\n".join(parts)
