"""`playground`, with its fonts in the folder `$FONTS`, and a Dear PyGui that opens only ASCII paths."""

import os
from pathlib import Path

import dearpygui.dearpygui as dpg

from playground.ui import theme
from tests.ui.inspector import main

add_font = dpg.add_font


def add_font_as_on_windows(file, size):
    if not file.isascii():
        raise SystemError("Font file could not be found")
    return add_font(file, size)


if __name__ == "__main__":
    theme.FONTS, dpg.add_font = Path(os.environ["FONTS"]), add_font_as_on_windows
    main()
