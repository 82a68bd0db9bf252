"""Where and how pictures and video are written: the export panel sets it for saving and recording."""

from dataclasses import replace
from pathlib import Path

from playground.api import loops
from playground.core.ir.types import Shape, parse_size
from playground.errors import InputError
from playground.export import saving
from playground.media import gifs
from playground.media.encoders import Encoding
from playground.workspace.client import EngineClient

_MAIN, _OWN_SIZE = "main view", "the field's"
_SIZES = ("1080×1080", "1280×720", "1920×1080", "1080×1920", "3840×2160", "4096×4096", "7680×4320")
CUSTOM = "custom…"
_DOTS = {"not stated": None, **{f"{dots} dpi": dots for dots in (72, 150, 240, 300, 600)}}
_DEPTHS = {"8 bits": 8, "16 bits": 16}
_CONTENTS = {"reopens here": True, "picture alone": False}
_VIDEOS = {"MP4": ".mp4", "WebM": ".webm", "WebP": ".webp", "GIF": ".gif"}
_GIF_SIZES = {f"{size} MB": size * gifs.MEGABYTE for size in (2, 5, 10, 25, 50)} | {"any": None}
_LOOPS = {f"{seconds} seconds": seconds for seconds in (2, 3, 4, 6, 10, 15, 30)}


class ExportSettings:
    def __init__(self, client: EngineClient, folder: Path, shape: Shape | None, encoder: str | None) -> None:
        """`shape` is that of saved pictures and video, if not the field's."""
        self._client, self.folder, self.shape = client, folder, shape
        self._encoder = encoder
        size = "{1}×{0}".format(*shape) if shape else _OWN_SIZE
        sizes = list(dict.fromkeys((_OWN_SIZE, size, *_SIZES, CUSTOM)))
        self._options = {
            "size": sizes,
            "video size": sizes,
            "print at": list(_DOTS),
            "depth": list(_DEPTHS),
            "file": list(_CONTENTS),
            "format": list(_VIDEOS),
            "at most": list(_GIF_SIZES),
            "length": list(_LOOPS),
        }
        self._chosen = {
            "size": size,
            "video size": size,
            "at most": f"{gifs.BUDGET // gifs.MEGABYTE} MB",
            "length": f"{loops.SECONDS:g} seconds",
        }
        self.custom_sizes = {"size": "6000×4000", "video size": "1080×1350"}  # as they were typed

    def options(self, name: str) -> list[str]:
        return (
            [_MAIN, *saving.view_names(self._client.settings.preset)]
            if name == "view"
            else self._options[name]
        )

    def get(self, name: str) -> str:
        """The first option until another is chosen, or if the chosen view has gone with its preset."""
        options, chosen = self.options(name), self._chosen.get(name, "")
        return chosen if chosen in options else options[0]

    def set(self, name: str, option: str) -> None:
        self._chosen[name] = option

    @property
    def with_state(self) -> bool:
        return _CONTENTS[self.get("file")]

    @property
    def video_suffix(self) -> str:
        return _VIDEOS[self.get("format")]

    @property
    def loop_seconds(self) -> float:
        return _LOOPS[self.get("length")]

    def encoding(self, *, live: bool) -> Encoding:
        """The encoder that the command line named is for MP4."""
        encoder = self._encoder if self.video_suffix == ".mp4" else None
        return Encoding(encoder, live, gif_bytes=_GIF_SIZES[self.get("at most")])

    def framing(self) -> saving.Framing:
        """What a saved picture shows. Raises `InputError` if what was typed is no size."""
        return replace(
            self._framing("size"), depth=_DEPTHS[self.get("depth")], dpi=_DOTS[self.get("print at")]
        )

    def video_framing(self) -> saving.Framing:
        return self._framing("video size")

    def _framing(self, setting: str) -> saving.Framing:
        view, size = self.get("view"), self.get(setting)
        shape = (
            None if size == _OWN_SIZE else parse_size(self.custom_sizes[setting] if size == CUSTOM else size)
        )
        return saving.Framing(None if view == _MAIN else view, shape)

    def printed_size(self) -> str:
        """How large the picture is on paper, or what is wrong with its size."""
        try:
            framing = self.framing()
        except InputError as error:
            return str(error)
        if not framing.dpi or not (
            shape := framing.shape or (not framing.view and self._client.settings.shape)
        ):
            return ""
        height, width = (side / framing.dpi for side in shape)
        return f"{2.54 * width:.1f} × {2.54 * height:.1f} cm, or {width:.1f} × {height:.1f} in"
