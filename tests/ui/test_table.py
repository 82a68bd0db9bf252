"""The table of actions is whole, and the manual lists it."""

import re

import pytest

from playground.ui.features.bars import UNLISTED
from playground.workspace.actions import MENUS, Action, ActionTable
from playground.workspace.other_words import OTHER_WORDS
from tests.ui.harness import ROOT


def test_actions_are_found_by_name_and_hints_follow_their_keys():
    table = ActionTable()
    table.add([Action("open", "Open", lambda: "opened", "F9"), Action("quit", "Quit", bool)])
    assert table["open"].run() == "opened"
    assert (table.hint("Choose", "open", "quit"), table.hint("Leave", "quit")) == ("Choose  (F9)", "Leave")
    with pytest.raises(ValueError, match="two actions are named 'open'"):
        table.add([Action("open", "Open again", bool)])


def test_every_key_has_one_action_and_is_in_the_manual(launch):
    report = launch("direct", "--size", "32").inspect()
    table = report["actions"]
    assert {"pause", "preset.scan", "library", "editor", "save_preset", "palette"} <= report["boxes"].keys()
    assert all(any(name.startswith(start) for name, _, _ in table) for start in UNLISTED)
    assert OTHER_WORDS.keys() <= {name for name, _, menu in table if menu}
    in_menus = [key for _, key, menu in table if key and menu in MENUS]
    assert len(in_menus) == len(set(in_menus))
    keys = (
        (ROOT / "docs/reference/window.md").read_text(encoding="utf-8").split("## Keys")[1].split("\n## ")[0]
    )
    first_cells = " ".join(re.findall(r"^\| (.*?) \|", keys, re.MULTILINE))
    assert set(re.findall(r"`(.+?)`", first_cells)) == set(in_menus)
