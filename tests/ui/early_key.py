"""`playground`, with 2 and P pressed as soon as its window is on the screen and before it has drawn."""

import subprocess

import dearpygui.dearpygui as dpg

from tests.ui.inspector import main

show = dpg.show_viewport


def show_and_press():
    show()
    subprocess.run(["xdotool", "key", "2", "p"], check=True)


if __name__ == "__main__":
    dpg.show_viewport = show_and_press
    main()
