"""Which options suit which kind of file, for `playground render` and `Simulation.save` alike."""

import logging
from collections.abc import Mapping
from pathlib import Path

from playground.errors import InputError
from playground.export import page, saving
from playground.export.film import NUMBER, is_film
from playground.media import tables
from playground.media.encoders import FORMATS

_FILM = "film"
_VIDEO = ("a video", {_FILM})
_SUITS = {
    "dpi": ("a .png", {".png"}),
    "max_mb": ("a .gif", {".gif"}),
    "loop": _VIDEO,
    "encoder": _VIDEO,
    "fps": _VIDEO,
    "every": ("a video, numbered frames such as frame_%05d.png, or a .csv", {_FILM, tables.SUFFIX}),
    "measures": ("a .csv", {tables.SUFFIX}),
    "view": ("a picture, a video or a page", {_FILM, ".png", page.SUFFIX}),
    "shape": ("a picture or a video", {_FILM, ".png"}),
    "output_size": ("a picture or a video", {_FILM, ".png"}),
}
_REFUSED = ("dpi", "max_mb", "loop", "encoder", "measures")  # the others are passed over, with a word


def check(path: Path, options: Mapping[str, object], *, as_flags: bool = False) -> None:
    """An option that is None or False was not given."""
    suffix = path.suffix.lower()
    if suffix not in (endings := (*saving.SUFFIXES, tables.SUFFIX, *FORMATS)):
        raise InputError(f"cannot write {path}: the name must end in one of {', '.join(endings)}")
    if not is_film(path) and NUMBER.search(path.name):
        raise InputError(f"cannot write {path}: numbered frames must end in .png")
    kinds = {suffix, _FILM} if is_film(path) else {suffix}
    for name, value in options.items():
        words, suited = _SUITS[name]
        if value is not None and value is not False and not kinds & suited:
            said = f"{'--' + name.replace('_', '-') if as_flags else name} is for {words}, not {path.name}"
            if name in _REFUSED:
                raise InputError(said)
            logging.getLogger("playground").warning("%s, and is left out", said)
