"""A small card over the stage that asks for a preset's name."""

from collections.abc import Callable

import dearpygui.dearpygui as dpg

from playground.ui import theme
from playground.ui.feature import WindowContext
from playground.ui.widgets import close_popup, legible

_WIDTH, _HEIGHT, _BUTTON = 380, 190, 92


def ask_name(
    context: WindowContext,
    heading: str,
    name: str,
    verb: str,
    use: Callable[[str], object],
    remark: str,
    replace: Callable[[], object] | None = None,
) -> None:
    """Offer a name, and `use` the one that is typed. With `replace`, the remark is a warning."""
    ui, px, stage = context.ui, context.ui.px, context.layout.stage_box

    def confirm() -> None:
        if typed := dpg.get_value(box).strip():
            close_popup()
            use(typed)
        else:
            dpg.focus_item(box)

    def insist() -> None:
        close_popup()
        assert replace
        replace()

    corner = max(0, stage.left + (stage.width - px(_WIDTH + 36)) / 2), stage.top + px(48)
    with ui.popup(corner, _WIDTH, _HEIGHT) as popup:
        ui.text(heading, font=ui.theme.strong)
        box = dpg.add_input_text(
            default_value=legible(name), hint="A name", on_enter=True, auto_select_all=True,
            width=px(_WIDTH), callback=lambda: confirm(), user_data="preset title",
        )  # fmt: skip
        ui.text(legible(remark), theme.ACCENT if replace else theme.DIM, wrap=px(_WIDTH))
        count = 3 if replace else 2
        with dpg.group(
            horizontal=True, horizontal_spacing=px(8), indent=px(_WIDTH + 8 - count * (_BUTTON + 8))
        ):
            ui.button("Cancel", close_popup, name="cancel name", width=px(_BUTTON))
            if replace:
                ui.button("Replace", insist, name="replace preset", width=px(_BUTTON))
            ui.button(verb, confirm, name="confirm name", on=lambda: True, width=px(_BUTTON))
    dpg.bind_item_font(box, ui.theme.large)
    style = ui.theme.style({"WindowPadding": (18, 14), "ItemSpacing": (8, 8)}, FrameBg=theme.PANEL)
    dpg.bind_item_theme(popup, style)
    dpg.focus_item(box)
    ui.watch(
        box, lambda: dpg.is_key_down(dpg.mvKey_Escape), lambda is_down: close_popup() if is_down else None
    )
