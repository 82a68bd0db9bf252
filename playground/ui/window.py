"""Opens the window, runs its frames, and closes it in the order that CUDA and OpenGL need."""

import gc
import sys
import time
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import ExitStack, chdir, contextmanager
from functools import partial
from pathlib import Path

import dearpygui.dearpygui as dpg

from playground import progress
from playground.core.ir.types import Shape
from playground.display import probe
from playground.display.routes import Display
from playground.engine.engine import Engine
from playground.errors import InputError
from playground.ui import theme
from playground.ui.feature import Feature, WindowContext
from playground.ui.features import FEATURES
from playground.ui.keyboard import Keyboard, keys_down
from playground.ui.layout import DockLayout
from playground.ui.panes import Pane
from playground.ui.preparing import Preparing
from playground.ui.stage import PictureStage
from playground.ui.widgets import Widgets, inside
from playground.workspace.workspace import Rig, Workspace

TITLE = "Tensor Playground"
SIZE, SMALLEST = (1280, 720), (640, 400)
_BUTTONS = (dpg.mvMouseButton_Left, dpg.mvMouseButton_Right)
_TITLE_BAR = 40
_FASTEST_FRAME = 1 / 250  # for screens that do not hold the frames back themselves
_QUIET_FRAME, _IDLE_FRAME, _IDLE_AFTER = 1 / 70, 1 / 15, 1.0
_PREPARING_FRAME = 0.1  # seconds: more frames would take the cores from the compiler
_QUICK_READ = 0.006  # seconds that a frame gives the loader, so that a key takes effect in its own frame
_SWITCH_INTERVAL = 0.0005  # seconds that a thread waits for its turn at Python; the usual 5 ms drops frames


def run(
    start: Engine | Callable[[], Engine],
    *,
    display: str = "auto",
    out_dir: Path,
    scale: float | None = None,
    demo: bool = False,
    output_shape: Shape | None = None,
    encoder: str | None = None,
    rig: Rig | None = None,
    vsync: bool = True,
    features: Sequence[Callable[[WindowContext], Feature]] = FEATURES,
) -> None:
    """Run the window until it is closed, and then close the engine, which is the window's meanwhile.

    A function that starts the engine is called once the window shows. `scale` is the UI's, by default the
    desktop's own.
    """
    if scale is not None and not 0.5 <= scale <= 4:
        raise InputError(f"the UI scale is from 0.5 to 4, not {scale}")
    with ExitStack() as closing:
        stopped = closing.enter_context(progress.caught_interrupts())
        with chdir(theme.FONTS):
            look = closing.enter_context(_viewport(scale or min(max(probe.screen().scale, 1), 4), vsync))
            layout, ui = DockLayout(look), Widgets(look)
            dpg.render_dearpygui_frame()  # loads the fonts: text cannot be measured before it
        early = [keys_down()]  # opening the display may draw another, in which they are up again
        engine = start if isinstance(start, Engine) else _prepared(start, look, early)
        screen = Display(engine.backend, display)
        closing.callback(screen.close)
        closing.callback(sys.setswitchinterval, sys.getswitchinterval())
        sys.setswitchinterval(_SWITCH_INTERVAL)
        workspace = Workspace(engine, out_dir, output_shape, encoder, rig, on_host=screen.route != "interop")
        closing.callback(workspace.close)
        context = WindowContext(workspace, screen, layout, PictureStage(workspace, screen, layout, ui), ui)
        for make in features:
            context.features.append(feature := workspace.add(make(context)))
            workspace.actions.add(feature.actions())
            context.stage.pointer.tools.extend(feature.tools())
        for feature in context.features:
            feature.build()
        workspace.start()
        if demo:
            workspace.demo.toggle()
        keyboard = Keyboard(
            workspace.actions, workspace.services.is_loading, workspace.services.undo.begin_gesture
        )
        keyboard.catch_up(early)
        closing.callback(workspace.finish, keyboard.queued)
        gc.freeze()  # or each full collection would stop both threads for several frames
        closing.callback(gc.unfreeze)
        _loop(context, keyboard, stopped, paced=vsync)


def _prepared(start: Callable[[], Engine], look: theme.Theme, keys: list[set[int]]) -> Engine:
    """Start the engine on a thread, while the window says so and notes the `keys` that are pressed."""
    notice = Preparing(look)
    with ThreadPoolExecutor(1, "playground-opening") as thread:
        starting = thread.submit(start)
        while not wait([starting], _PREPARING_FRAME).done and dpg.is_dearpygui_running():
            notice.draw()
            dpg.render_dearpygui_frame()
            keys.append(keys_down())
    notice.close()
    return starting.result()


def first_box(scale: float, work_area: probe.Area | None) -> probe.Area:
    """The usual size at this scale, or as much of it as fits the desktop with a title bar."""
    width, height = (round(side * scale) for side in SIZE)
    if work_area is None:
        return 0, 0, width, height
    left, top, room_across, room_down = work_area
    return left, top, min(width, room_across), min(height, room_down - round(_TITLE_BAR * scale))


@contextmanager
def _viewport(scale: float, vsync: bool) -> Iterator[theme.Theme]:
    dpg.create_context()
    try:
        dpg.configure_app(manual_callback_management=True)  # or callbacks run on a thread of their own
        look = theme.Theme(scale)
        left, top, width, height = first_box(scale, probe.screen().work_area)
        dpg.create_viewport(
            title=TITLE, x_pos=left, y_pos=top, width=width, height=height, vsync=vsync,
            min_width=min(width, SMALLEST[0]), min_height=min(height, SMALLEST[1]),
        )  # fmt: skip
        dpg.setup_dearpygui()
        dpg.show_viewport()
        yield look
    finally:
        dpg.destroy_context()


def _loop(context: WindowContext, keyboard: Keyboard, stopped: list[int], *, paced: bool) -> None:
    last = touched = time.perf_counter()
    mouse, client, loader = None, context.workspace.client, context.workspace.jobs.loader
    while dpg.is_dearpygui_running() and not stopped:
        now = time.perf_counter()
        called = _frame(context, keyboard, now - last)
        last = now
        before, mouse = mouse, dpg.get_mouse_pos(local=False)
        active = called or keyboard.busy or mouse != before or context.stage.changed
        if active or loader.busy or client.is_waiting_for() or not client.paused:
            touched = now
        if paced:
            quiet = _IDLE_FRAME if now - touched > _IDLE_AFTER else _QUIET_FRAME
            time.sleep(
                max(0, now + (_FASTEST_FRAME if context.stage.changed else quiet) - time.perf_counter())
            )


def _frame(context: WindowContext, keyboard: Keyboard, seconds: float) -> bool:
    """Run one frame: replies, input, ticks and drawing. Return whether any control was used."""
    workspace = context.workspace
    guard, client = workspace.notices.guard, workspace.client
    before, loader = (client.settings, client.paused), workspace.jobs.loader
    was_loading = loader.busy
    workspace.run(workspace.replies())
    undo = workspace.services.undo
    undo.held = keyboard.busy or any(map(dpg.is_mouse_button_down, _BUTTONS))
    if any(map(dpg.is_mouse_button_clicked, _BUTTONS)):
        undo.begin_gesture()
    clicks = dpg.get_callback_queue() or ()
    workspace.run(partial(dpg.run_callbacks, [each]) for each in clicks)
    with guard():
        workspace.run(keyboard.poll(seconds))
    if not was_loading:  # what has proved slow is not waited for again
        workspace.run(loader.poll(_QUICK_READ))
    with guard():
        context.stage.follow_pointer()
    workspace.tick(seconds)
    context.layout.arrange(workspace.modes)
    # A right click calls nothing back, and its control shows it for one frame only.
    used = bool(clicks) or dpg.is_mouse_button_down(dpg.mvMouseButton_Right)
    used |= dpg.is_mouse_button_clicked(dpg.mvMouseButton_Left)  # it may end the typing of a value
    with guard():
        context.ui.refresh(urgent=used or keyboard.busy or (client.settings, client.paused) != before)
    _draw(context, seconds)
    client.flush()  # first, so that the engine works while the screen is waited for
    dpg.render_dearpygui_frame()
    return used


def _draw(context: WindowContext, seconds: float) -> None:
    panes: list[Pane] = []
    for feature in context.features:
        with context.workspace.notices.guard():
            panes = feature.panes(panes)
    context.stage.show(panes, seconds)
    with inside(context.stage.canvas):
        context.workspace.run([*(feature.draw for feature in context.features), context.stage.draw_cursor])
    context.workspace.run(feature.draw_last for feature in context.features)
