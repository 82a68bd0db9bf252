"""Opens the window, and prints the key, menu and label of each action in its table as JSON."""

import json
from pathlib import Path

import dearpygui.dearpygui as dpg

from playground.engine.engine import Engine
from playground.files.sources import open_source
from playground.ui import window
from playground.ui.feature import Feature
from playground.ui.features import FEATURES


class Listing(Feature):
    def tick(self, seconds):
        print(json.dumps([(action.key, action.menu, action.label) for action in self.desk.actions]))
        dpg.stop_dearpygui()


if __name__ == "__main__":
    window.run(Engine(open_source("direct"), "cpu"), out_dir=Path(), features=(*FEATURES, Listing))
