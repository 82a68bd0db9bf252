"""The kinds of file that the window exports, and the settings that the export panel offers for each."""

from typing import Literal

from playground.api import loops
from playground.core.ir.params import parse_size
from playground.core.ir.types import Shape
from playground.errors import InputError
from playground.export import saving
from playground.media import gifs
from playground.media.encoders import Encoding
from playground.workspace.client import EngineRemote

Kind = Literal["picture", "video", "loop", "page", "frame", "take"]

# The settings that matter for each kind, in the panel's order.
SETTINGS: dict[Kind, tuple[str, ...]] = {
    "picture": ("size", "view", "legend", "depth", "print at"),
    "video": ("size", "length", "format", "at most", "view", "legend"),
    "loop": ("size", "length", "format", "at most", "view", "legend"),
    "page": ("starts", "view"),
    "frame": ("size", "view", "legend"),
    "take": (),
}
CUSTOM = "custom…"
_MAIN, _OWN_SIZE = "main view", "the grid's own"
_VIDEO_SIZES = (
    "landscape 1920×1080", "portrait 1080×1920", "square 1080×1080", "4K 3840×2160", "HD 1280×720",
    "small 480×270", "tiny 240×240",
)  # fmt: skip
_PRINT_SIZES = ("print 4096×4096", "8K 7680×4320")
_DOTS = {"not stated": None, **{f"{dots} dpi": dots for dots in (72, 150, 240, 300, 600)}}
_DEPTHS = {"8 bits": 8, "16 bits": 16}
_STARTS = {"from this moment": True, "from step 0": False}
_FORMATS = {"MP4": ".mp4", "WebM": ".webm", "WebP": ".webp", "GIF": ".gif"}
_GIF_SIZES = {f"{size} MB": size * gifs.MEGABYTE for size in (2, 5, 10, 25, 50)} | {"any": None}
_LOOP_LENGTHS = {f"{seconds} seconds": seconds for seconds in (2, 3, 4, 6, 10, 15, 30)}
_LENGTHS = _LOOP_LENGTHS | {"1 minute": 60, "2 minutes": 120, "5 minutes": 300}
_OPTIONS = {
    "print at": list(_DOTS),
    "depth": list(_DEPTHS),
    "starts": list(_STARTS),
    "format": list(_FORMATS),
    "at most": list(_GIF_SIZES),
}


class ExportSettings:
    """The options chosen for one kind of file. Its key uses them too."""

    def __init__(self, kind: Kind, client: EngineRemote, shape: Shape | None, encoder: str | None) -> None:
        """`shape` is the first size, if that is not the grid's. `encoder` is for MP4 only."""
        self.kind, self._client, self._encoder = kind, client, encoder
        self._is_film = kind in ("video", "loop")
        sizes = [*_VIDEO_SIZES, *(() if self._is_film else _PRINT_SIZES)]
        given = "{1}×{0}".format(*shape) if shape else _OWN_SIZE
        size = next((each for each in sizes if each.split()[-1] == given), given)
        self._options = _OPTIONS | {
            "size": list(dict.fromkeys((_OWN_SIZE, size, *sizes, CUSTOM))),
            "length": list(_LOOP_LENGTHS if kind == "loop" else _LENGTHS),
        }
        self._chosen = {
            "size": size,
            "at most": f"{gifs.BUDGET // gifs.MEGABYTE} MB",
            "length": f"{loops.SECONDS if kind == 'loop' else 10:g} seconds",
        }
        self.custom_size = "1080×1350" if self._is_film else "6000×4000"  # as it was typed
        self._legend = {True: True, False: False}  # for lessons, and for all else

    def names(self) -> list[str]:
        """The settings that have an effect at present."""
        return [name for name in SETTINGS[self.kind] if name != "at most" or self.video_suffix == ".gif"]

    def options(self, name: str) -> list[str]:
        if name == "view":
            return [_MAIN, *saving.view_names(self._client.settings.preset)]
        return self._options[name]

    def get(self, name: str) -> str:
        """A setting's chosen option. It is the first until then, or if that has gone with its preset.

        A lesson's figure has all its panes at first.
        """
        options, chosen = self.options(name), self._chosen.get(name, "")
        if chosen in options:
            return chosen
        return saving.PANES if name == "view" and self.legend and self._is_lesson else options[0]

    def set(self, name: str, option: str) -> None:
        self._chosen[name] = option

    @property
    def legend(self) -> bool:
        """Whether the file is a figure. Lessons have a switch of their own, which starts on."""
        return "legend" in SETTINGS[self.kind] and self._legend[self._is_lesson]

    def set_legend(self, on: object) -> None:
        self._legend[self._is_lesson] = bool(on)

    @property
    def _is_lesson(self) -> bool:
        return self._client.settings.preset.category.casefold() == "lessons"

    @property
    def with_state(self) -> bool:
        return self.kind != "picture" and _STARTS[self.get("starts")]

    @property
    def video_suffix(self) -> str:
        return _FORMATS[self.get("format")]

    @property
    def seconds(self) -> float:
        return _LENGTHS[self.get("length")]

    def encoding(self, *, live: bool) -> Encoding:
        encoder = self._encoder if self.video_suffix == ".mp4" else None
        return Encoding(encoder, live, gif_bytes=_GIF_SIZES[self.get("at most")])

    def framing(self) -> saving.Framing:
        """What the file shows. Raises `InputError` if what was typed is no size."""
        view, size = self.get("view"), self.get("size")
        shape = None
        if size != _OWN_SIZE and "size" in SETTINGS[self.kind]:
            shape = parse_size(self.custom_size if size == CUSTOM else size.split()[-1])
        depth, dpi = _DEPTHS[self.get("depth")], _DOTS[self.get("print at")]
        return saving.Framing(None if view == _MAIN else view, shape, depth, dpi, self.legend)

    def remark(self) -> str:
        """How large the picture is on paper, or what is wrong with its size."""
        try:
            framing = self.framing()
        except InputError as error:
            return str(error)
        shape = framing.shape or (not (framing.view or framing.legend) and self._client.settings.shape)
        if not (framing.dpi and shape):
            return ""
        height, width = (side / framing.dpi for side in shape)
        return f"{2.54 * width:.1f} × {2.54 * height:.1f} cm, or {width:.1f} × {height:.1f} in"
