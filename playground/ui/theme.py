"""The look: colours, fonts, and lengths that follow the UI scale."""

from collections.abc import Mapping

import dearpygui.dearpygui as dpg

from playground import resources

Color = tuple[int, ...]
Lengths = Mapping[str, float | tuple[float, float]]
Item = int | str  # a Dear PyGui tag

# The pictures bring the colour, so the chrome is neutral, with one accent.
BLACK = (0, 0, 0)
CLEAR = (0, 0, 0, 0)
STAGE = (9, 10, 13)
PANEL = (18, 19, 24)
RAISED = (29, 31, 38)
HOVERED = (41, 44, 54)
FILLED = (57, 61, 76)
LINE = (40, 42, 51)
TEXT = (230, 231, 236)
DIM = (154, 158, 172)
FAINT = (116, 120, 136)
ACCENT = (255, 184, 92)
ACCENT_WASH = (62, 48, 31)
DANGER = (255, 116, 108)

TEXT_SIZE = 16
FONTS = resources.FONTS

_COLORS = {
    TEXT: "Text InputTextCursor",
    FAINT: "TextDisabled ScrollbarGrabActive",
    PANEL: "WindowBg ChildBg MenuBarBg TitleBg TitleBgCollapsed",
    RAISED: "FrameBg Button PopupBg Tab TitleBgActive TableHeaderBg",
    HOVERED: "FrameBgHovered ButtonHovered HeaderHovered TabHovered ScrollbarGrab",
    FILLED: "FrameBgActive ButtonActive HeaderActive PlotHistogram ScrollbarGrabHovered TabSelected",
    LINE: "Border Separator TableBorderLight TableBorderStrong",
    ACCENT: "CheckMark SliderGrab SliderGrabActive PlotLines TabSelectedOverline",
    ACCENT_WASH: "Header",
    (*ACCENT, 70): "TextSelectedBg",
    (*BLACK, 150): "ModalWindowDimBg",
    CLEAR: "ScrollbarBg BorderShadow NavCursor ResizeGrip",
}
_LENGTHS: Lengths = {
    "WindowPadding": (14, 12), "FramePadding": (9, 5), "ItemSpacing": (6, 6), "ItemInnerSpacing": (8, 4),
    "CellPadding": (0, 3), "WindowRounding": 8, "PopupRounding": 8, "FrameRounding": 5, "GrabRounding": 3,
    "ChildRounding": 0, "ScrollbarRounding": 4, "ScrollbarSize": 9, "GrabMinSize": 6, "WindowBorderSize": 1,
    "ChildBorderSize": 0, "PopupBorderSize": 1, "FrameBorderSize": 0,
}  # fmt: skip


class Theme:
    """The fonts and styles. Make it, and draw the first frame, with `FONTS` as the current folder.

    On Windows, Dear PyGui cannot open a font whose path is not ASCII, so it is given only the file's name.
    """

    def __init__(self, scale: float) -> None:
        self.scale = scale
        self.sizes: dict[Item, int] = {}  # each font's, in pixels
        with dpg.font_registry():
            self.text = self._font("text", TEXT_SIZE)
            self.small = self._font("text", 14)
            self.strong = self._font("strong", TEXT_SIZE)
            self.caption = self._font("strong", 13)
            self.title = self._font("strong", 24)
            self.large = self._font("text", 21)
            self.poster = self._font("text", 29)  # for the back of a room
            self.poster_title = self._font("strong", 40)
            self.code = self._font("code", 17)
        dpg.bind_font(self.text)
        self._styles: dict[str, Item] = {}
        base = self.style(
            _LENGTHS, **{name: color for color, names in _COLORS.items() for name in names.split()}
        )
        for kind in (dpg.mvButton, dpg.mvMenuItem, dpg.mvSelectable, dpg.mvCheckbox):
            with dpg.theme_component(kind, enabled_state=False, parent=base):
                dpg.add_theme_color(dpg.mvThemeCol_Text, DIM if kind == dpg.mvMenuItem else FAINT)
                for name in ("Button", "ButtonHovered", "ButtonActive"):
                    dpg.add_theme_color(getattr(dpg, f"mvThemeCol_{name}"), CLEAR)
        dpg.bind_theme(base)

    def px(self, length: float) -> int:
        """A length at this UI scale."""
        return round(length * self.scale)

    def style(self, lengths: Lengths | None = None, **colors: Color) -> Item:
        """A theme to bind to an item, by Dear ImGui's names: `style({"FramePadding": (4, 2)}, Text=DIM)`."""
        key = repr((lengths, colors))
        if key not in self._styles:
            with dpg.theme() as self._styles[key], dpg.theme_component(dpg.mvAll):
                for name, color in colors.items():
                    dpg.add_theme_color(getattr(dpg, f"mvThemeCol_{name}"), color)
                for name, length in (lengths or {}).items():
                    parts = length if isinstance(length, tuple) else (length,)
                    scaled = parts if name.endswith(("Align", "Alpha")) else map(self.px, parts)
                    dpg.add_theme_style(getattr(dpg, f"mvStyleVar_{name}"), *scaled)
        return self._styles[key]

    def _font(self, name: str, size: int) -> Item:
        font = dpg.add_font(f"{name}.ttf", self.px(size))
        self.sizes[font] = self.px(size)
        return font


def mixed(first: Color, second: Color, share: float) -> Color:
    share = min(max(share, 0), 1)
    return tuple(round(one + share * (other - one)) for one, other in zip(first, second, strict=True))
