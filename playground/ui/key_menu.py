"""The part of a slider's menu that gives it keys in the song."""

from collections.abc import Callable
from functools import partial

from playground.ui.feature import WindowContext
from playground.workspace.song import clock

_HEADING, _ENTRY = 36, 24  # their heights


def key_entries(context: WindowContext, slider: str) -> dict[str, tuple[str, Callable[[], object]]]:
    """The words and the work of each entry, by its name. There are none without a sound file."""
    song, keys = context.workspace.song, context.workspace.song_keys
    if not song.is_on():
        return {}
    when = clock(song.seconds) if context.workspace.client.paused else "this moment"
    entries: dict[str, tuple[str, Callable[[], object]]] = {
        "key": (f"Set a key at {when}", partial(keys.set_key, slider)),
        "record": ("Record a movement", partial(keys.arm, slider)),
    }
    if slider in keys.tracks():
        entries["no_keys"] = ("Delete its keys", partial(keys.clear, slider))
    return entries


def height_of_key_entries(context: WindowContext, slider: str) -> int:
    count = len(key_entries(context, slider))
    return count and _HEADING + count * _ENTRY


def add_key_entries(
    context: WindowContext, slider: str, add: Callable[[str, str, Callable[[], object]], object]
) -> None:
    """Add them to the menu that is open. `add` makes one, from its name, its words and its work."""
    if entries := key_entries(context, slider):
        context.ui.heading("Keys in the song")
    for name, (words, run) in entries.items():
        add(name, words, run)
