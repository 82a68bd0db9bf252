"""Opens the window and compares what its textures hold with `Engine.frame`, at several sizes."""

import argparse
from functools import partial
from pathlib import Path

import dearpygui.dearpygui as dpg
import numpy as np

from playground.display import opengl
from playground.engine import commands
from playground.engine.engine import Engine
from playground.formats.sources import open_source
from playground.ui import window
from playground.ui.feature import Feature
from playground.ui.features import FEATURES
from playground.ui.features.views import SpectrumFit

SHAPES = [(256, 256), (61, 97), (1080, 1920), (8, 8), (256, 256)]


class ReadBack(Feature):
    def build(self):
        self.client.pause()
        self._frames = self._script()

    def tick(self, seconds):
        if next(self._frames, "over"):
            dpg.stop_dearpygui()

    def _script(self):
        for shape in SHAPES:
            self.client.send(commands.Resize(shape))
            for _ in range(3):
                self.client.step()
                yield from self._caught_up()
                frames, panes = [], [placed.pane for placed in self.stage.placed]
                self.workspace.services.client.read(partial(frames_of, panes), frames.extend)
                yield from self._caught_up()
                held = [
                    opengl.read(each.name) for each in self.context.display.textures if each.shape == shape
                ]
                for pane, frame in zip(panes, frames, strict=True):
                    assert any(np.array_equal(each[..., :3], frame) for each in held), (shape, pane.name)
            for _ in range(3):
                yield
                assert not self.stage.changed, "a picture was made again while nothing changed"
            print(f"{len(self.stage.placed)} panes match by {self.context.display.route}")

    def _caught_up(self):
        while self.client.is_waiting_for() or self.snapshot.compiling:
            yield
        yield


def frames_of(panes, engine):
    return [engine.frame(pane.view, pane.controls) for pane in panes]


def through_the_host(pixels):
    raise AssertionError("a picture passed through host memory")


if __name__ == "__main__":
    parser = argparse.ArgumentParser()
    for option in ("--out-dir", "--backend", "--display"):
        parser.add_argument(option)
    asked = parser.parse_args()
    if asked.display == "interop":
        opengl.on_host = through_the_host
    engine = Engine(open_source("direct"), asked.backend)
    SpectrumFit.tick = lambda *_: None  # or the spectrum changes its zoom and window by the clock
    window.run(engine, display=asked.display, out_dir=Path(asked.out_dir), features=(*FEATURES, ReadBack))
