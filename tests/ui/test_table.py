"""The table of actions is whole, and the manual lists it."""

import json
import re

from playground.ui.actions import MENUS
from tests.ui.harness import ROOT


def test_every_key_has_one_menu_entry_and_is_in_the_manual(launch):
    window = launch(program=("-m", "tests.ui.list_actions"), ready=False)
    assert window.finish() == 0
    table = json.loads(next(line for line in window.output.splitlines() if line.startswith("[")))
    in_menus = [key for key, menu, _ in table if key and menu in MENUS]
    assert len(in_menus) == len(set(in_menus))
    keys = (ROOT / "docs" / "window.md").read_text(encoding="utf-8").split("## Keys")[1].split("\n## ")[0]
    first_cells = " ".join(re.findall(r"^\| (.*?) \|", keys, re.MULTILINE))
    assert set(re.findall(r"`(.+?)`", first_cells)) == set(in_menus)
