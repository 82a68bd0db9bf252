"""Where and how pictures and video are written: the export panel sets it for saving and recording."""

from pathlib import Path

from playground.engine.client import EngineClient
from playground.export import saving
from playground.ir.types import Shape
from playground.language.sizes import parse_size

_MAIN, _OWN_SIZE = "main view", "the field's"
_SIZES = ("1080×1080", "1280×720", "1920×1080", "1080×1920", "3840×2160", "4096×4096", "7680×4320")
_DEPTHS = {"8 bits": 8, "16 bits": 16}
_CONTENTS = {"reopens here": True, "picture alone": False}
_VIDEOS = {"MP4": ".mp4", "WebM": ".webm", "GIF": ".gif"}


class ExportSettings:
    def __init__(self, client: EngineClient, folder: Path, shape: Shape | None) -> None:
        """`shape` is that of saved pictures and video, if not the field's."""
        self._client, self.folder, self.shape = client, folder, shape
        size = "{1}×{0}".format(*shape) if shape else _OWN_SIZE
        self._options = {
            "size": list(dict.fromkeys((_OWN_SIZE, size, *_SIZES))),
            "depth": list(_DEPTHS),
            "file": list(_CONTENTS),
            "format": list(_VIDEOS),
        }
        self._chosen = {"size": size}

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
    def depth(self) -> int:
        return _DEPTHS[self.get("depth")]

    @property
    def with_state(self) -> bool:
        return _CONTENTS[self.get("file")]

    @property
    def video_suffix(self) -> str:
        return _VIDEOS[self.get("format")]

    def framing(self, depth: int) -> saving.Framing:
        view, size = self.get("view"), self.get("size")
        return saving.Framing(
            None if view == _MAIN else view, None if size == _OWN_SIZE else parse_size(size), depth
        )
