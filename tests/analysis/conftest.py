"""Starts engines from a few lines of a preset."""

import pytest

from playground.engine.engine import Engine
from playground.files.state import State


@pytest.fixture
def start(backend):
    def engine(step="a = a", shape=(128, 128), params="", **fields):
        starts = "\n".join(f'{name} = "{text}"' for name, text in fields.items())
        text = f'format = 1\nstep = """\n{step}\n"""\n[fields]\n{starts}\n[params]\n{params}'
        return Engine(State(text, "test.toml", shape), backend)

    return engine
