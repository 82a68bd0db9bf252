"""Starts engines from a few lines of a preset, or from a lesson."""

import pytest

from playground import Simulation
from playground.engine.commands import SetParams
from playground.engine.engine import Engine
from playground.formats.state import State
from tests.analysis.lessons import LESSONS, SIDE


@pytest.fixture
def start(backend):
    def engine(step="a = a", shape=(128, 128), params="", **fields):
        starts = "\n".join(f'{name} = "{text}"' for name, text in fields.items())
        text = f'format = 1\nstep = """\n{step}\n"""\n[fields]\n{starts}\n[params]\n{params}'
        return Engine(State(text, "test.toml", shape), backend)

    return engine


@pytest.fixture
def lesson(backend):
    def stepped(name, shape=(SIDE, SIDE), **params):
        text = next(entry.text for entry in LESSONS if entry.name == name)
        engine = Engine(State(text, name, shape), backend)
        engine.apply(SetParams(params))
        engine.advance()
        return engine

    return stepped


@pytest.fixture
def run(backend):
    def lesson(name, picture=None, shape=(SIDE, SIDE), **params):
        sim = Simulation(name, shape=shape, backend=backend)
        sim.params.update(params)
        if picture is not None:
            sim.fields["a"] = picture
        sim.step()
        return dict(sim.fields)

    return lesson
