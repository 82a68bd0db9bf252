"""Parameters that nothing reads, and what each needs."""

import numpy as np
import pytest

from playground.engine import commands
from playground.engine.settings import Settings
from playground.formats.state import State
from playground.workspace.unused import unused_params
from tests.workspace.driver import OpenWorkspace

TEXT = """format = 1
step = '''
spare = idle * a
a = a * choose(way, first, second, luma(tint))
'''
[fields]
a = { start = "begun" }
[views]
a = "a * shown"
[measures]
m = "measured * mean(a)"
[params]
way = { options = ["first", "second", "third"] }
tint = "teal"
"""
TEXT += "".join(f"{name} = 0.5\n" for name in ("first", "second", "idle", "begun", "shown", "measured"))
WAYS = {"second": "way: second", "tint": "way: third"}


@pytest.mark.parametrize(
    ("command", "needs"),
    [
        (commands.SetParams({}), {**WAYS, "idle": ""}),
        (commands.SetParams({"way": "third"}), {"first": "way: first", "second": "way: second", "idle": ""}),
        (commands.Bind("first", "idle * t"), WAYS),
        (commands.Bind("finish.bloom", "idle"), WAYS),
        (commands.Bind("second", "idle"), {**WAYS, "idle": "way: second"}),
    ],
)
def test_the_step_starts_views_measures_and_bindings_all_count(command, needs):
    assert unused_params(Settings.of(State(TEXT, "ways.toml")).after(command)) == needs


def test_the_workspace_follows_choices_presets_and_photos():
    with OpenWorkspace("gray-scott", shape=(32, 32)) as workspace:
        need_of = workspace.unused.need_of
        assert need_of("F") is None
        workspace.apply(commands.SetParams({"regime": "coral"}))
        workspace.until(lambda: need_of("F") == "regime: sliders")
        workspace.go("direct")
        workspace.until(lambda: need_of("photo_amount") == "a picture")
        workspace.apply(commands.SetInput("photo", np.zeros((8, 8, 3))))
        workspace.until(lambda: need_of("photo_amount") is None)


def test_a_mutation_leaves_unused_parameters_alone(tmp_path):
    (file := tmp_path / "ways.toml").write_text(TEXT)
    with OpenWorkspace(file, shape=(32, 32)) as workspace:
        workspace.until(lambda: workspace.unused.need_of("idle") is not None)
        workspace.do(workspace.mutator.mutate)
        params = workspace.client.settings.params
        assert params["idle"] == params["second"] == 0.5
        assert {params[name] for name in ("first", "begun", "shown", "measured")} != {0.5}
