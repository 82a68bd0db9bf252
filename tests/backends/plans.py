"""Plans for a preset's step, made with no back end running."""

from playground.backends.cpu.runtime import TARGET as CPU
from playground.core.codegen.cuda.renderer import render
from playground.core.codegen.cuda.target import TYPICAL, Tuning, target
from playground.core.schedule.pipeline import make_plan
from playground.engine.settings import Settings
from playground.formats.state import State

GPU = target(TYPICAL, Tuning(4, 2, 4))
TARGETS = {"cpu": CPU, "gpu": GPU}


def settings_of(text, shape=None, **params):
    return Settings.of(State(text, "test.toml", shape, params=params))


def step_plan(text, shape=None, on=GPU, **params):
    settings = settings_of(text, shape, **params)
    updates = settings.updates()
    return make_plan(tuple(updates.values()), settings.shape, on, tuple(updates))


def cuda_sources(plan):
    return [launch.source for launch in render(plan, TYPICAL, Tuning.usual(plan.grid)).values()]
