"""Opens the window, runs its frames, and closes it in the order that CUDA and OpenGL need."""

import gc
import sys
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, chdir, contextmanager
from itertools import chain
from pathlib import Path

import dearpygui.dearpygui as dpg

from playground import interrupts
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
from playground.ui.stage import PictureStage
from playground.ui.widgets import Widgets, inside
from playground.workspace.client import EngineClient
from playground.workspace.export import ExportSettings
from playground.workspace.jobs import JobQueues
from playground.workspace.modes import Modes
from playground.workspace.notices import Notices
from playground.workspace.show import Rig, Show, set_player
from playground.workspace.switcher import PresetSwitcher

TITLE = "Tensor Playground"
SIZE, SMALLEST = (1280, 720), (640, 400)
_TITLE_BAR = 40
_FASTEST_FRAME = 1 / 250  # for screens that do not hold the frames back themselves
_QUIET_FRAME, _IDLE_FRAME, _IDLE_AFTER = 1 / 70, 1 / 15, 1.0
_QUICK_READ = 0.006  # seconds that a frame gives the loader, so that a key takes effect in its own frame
_SWITCH_INTERVAL = 0.0005  # seconds that a thread waits for its turn at Python; the usual 5 ms drops frames


def run(
    engine: Engine,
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
    """Returns when the window is closed. `scale` is the UI's, by default the desktop's own.

    Until then the engine belongs to a thread of its own.
    """
    probe.choose(engine.backend, display)
    if scale is not None and not 0.5 <= scale <= 4:
        raise InputError(f"the UI scale is from 0.5 to 4, not {scale}")
    with ExitStack() as closing:
        stopped = closing.enter_context(interrupts.noted())
        modes = Modes()
        with chdir(theme.FONTS):
            look = closing.enter_context(_viewport(scale or min(max(probe.screen().scale, 1), 4), vsync))
            layout, ui, notices = DockLayout(look, modes), Widgets(look), Notices()
            dpg.render_dearpygui_frame()  # loads the fonts: text cannot be measured before it
        early = keys_down()  # opening the display may draw another, in which they are up again
        screen = Display(engine.backend, display)
        closing.callback(screen.close)
        closing.callback(sys.setswitchinterval, sys.getswitchinterval())
        sys.setswitchinterval(_SWITCH_INTERVAL)
        start, workers = (engine.source, engine.originals, engine.replaced), JobQueues()
        player = set_player(engine)
        closing.callback(engine.close)
        client = EngineClient(engine)
        for each in (client, *workers):
            closing.callback(each.close)
        stage = PictureStage(client, screen, layout, ui, notices)
        switcher = PresetSwitcher(client, workers, *start)
        export = ExportSettings(client, out_dir, output_shape, encoder)
        show = Show(client, switcher, player, workers.writer, notices, out_dir, rig or Rig())
        context = WindowContext(
            client, workers, screen, modes, layout, stage, ui, notices, switcher, export, show
        )
        closing.callback(_finish, context)
        for make in features:
            context.features.append(feature := make(context))
            closing.callback(notices.guard()(feature.close))
            context.actions.add(feature.actions())
            stage.pointer.tools.extend(feature.tools())
        for feature in context.features:
            feature.build()
        if demo:
            context.actions["demo"].run()
        keyboard = Keyboard(context.actions, context.is_loading)
        keyboard.catch_up(early)
        closing.callback(_finish, context, keyboard)
        gc.freeze()  # or each full collection would stop both threads for several frames
        closing.callback(gc.unfreeze)
        _loop(context, keyboard, stopped, paced=vsync)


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
    mouse = None
    while dpg.is_dearpygui_running() and not stopped:
        now = time.perf_counter()
        called = _frame(context, keyboard, now - last)
        last = now
        before, mouse = mouse, dpg.get_mouse_pos(local=False)
        active = called or keyboard.busy or mouse != before or context.stage.changed or context.is_loading()
        if active or context.client.is_waiting_for() or not context.client.paused:
            touched = now
        if paced:
            quiet = _IDLE_FRAME if now - touched > _IDLE_AFTER else _QUIET_FRAME
            time.sleep(
                max(0, now + (_FASTEST_FRAME if context.stage.changed else quiet) - time.perf_counter())
            )


def _finish(context: WindowContext, keyboard: Keyboard | None = None) -> None:
    """Waits for all that has been asked for, and for whatever that leads to."""
    context.client.pause()
    while context.client.is_waiting_for() or any(each.busy for each in context.workers):
        context.client.flush()
        time.sleep(_FASTEST_FRAME)
        _run(context, chain(_replies(context), keyboard.queued() if keyboard else ()))


def _replies(context: WindowContext) -> Iterator[Callable[[], object]]:
    return chain.from_iterable(each.poll() for each in (context.client, *context.workers))


def _run(context: WindowContext, calls: Iterator[Callable[[], object]]) -> None:
    for call in calls:
        with context.notices.guard():
            call()


def _frame(context: WindowContext, keyboard: Keyboard, seconds: float) -> bool:
    """Replies, input, features, drawing. Says whether any control was used."""
    guard, client = context.notices.guard, context.client
    before, loader = (client.settings, client.paused), context.workers.loader
    was_loading = loader.busy
    _run(context, _replies(context))
    jobs = dpg.get_callback_queue() or ()
    for job in jobs:
        with guard():
            dpg.run_callbacks([job])
    with guard():
        _run(context, keyboard.poll(seconds))
    if not was_loading:  # what has proved slow is not waited for again
        _run(context, loader.poll(_QUICK_READ))
    with guard():
        context.stage.follow_pointer()
    for feature in context.features:
        with guard():
            feature.tick(seconds)
    context.stage.transitions.tick(seconds)
    context.layout.arrange()
    # A right click calls nothing back, and its control shows it for one frame only.
    used = bool(jobs) or dpg.is_mouse_button_down(dpg.mvMouseButton_Right)
    with guard():
        context.ui.refresh(urgent=used or keyboard.busy or (client.settings, client.paused) != before)
    _draw(context)
    client.flush()  # first, so that the engine works while the screen is waited for
    dpg.render_dearpygui_frame()
    return used


def _draw(context: WindowContext) -> None:
    panes: list[Pane] = []
    for feature in context.features:
        with context.notices.guard():
            panes = feature.panes(panes)
    context.stage.show(panes)
    with inside(context.stage.canvas):
        for draw in (*(feature.draw for feature in context.features), context.stage.draw_cursor):
            with context.notices.guard():
                draw()
