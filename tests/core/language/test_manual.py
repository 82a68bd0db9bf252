"""The language's page is current, and its examples run."""

import re

import pytest

from docs.generators import functions

LANGUAGE = functions.PAGE.with_name("language.md")


def examples(language):
    return re.findall(rf"```{language}\n(.*?)```", LANGUAGE.read_text(encoding="utf-8"), re.DOTALL)


def test_the_reference_is_current():
    assert functions.PAGE.read_text(encoding="utf-8") == functions.page(), (
        "run: python -m docs.generators.functions"
    )


def test_the_example_runs(simulate):
    text = examples("toml")[0]
    sim = simulate(text, (64, 64))
    sim.step(50)
    assert all(sim.frame(view).std() > 10 for view in sim.views)


def test_the_example_of_functions_and_loops_runs(simulate):
    (step,) = examples("python")
    sim = simulate(f'format = 1\nstep = """\n{step}"""\n[fields]\na = 0.15')
    sim.step()
    assert sim.fields["a"] == pytest.approx(0.45, abs=1e-5)  # each of three growths is at its peak
