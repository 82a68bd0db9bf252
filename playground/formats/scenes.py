"""What a take is made of, whether it is finished or still a journal."""

from typing import Annotated, Any, NamedTuple

import msgspec

from playground.formats.archive import Count


class Scene(msgspec.Struct, frozen=True, omit_defaults=True):
    tick: Count  # steps since the take began; unlike the preset's `n`, it never goes back
    cut: bool  # the keyframe does not follow from the scene before, as after a rewind
    bare: bool = False  # it has no keyframe, and only keeps the list of cues short


class Cue(NamedTuple):
    """A command by name, given after `tick` steps."""

    tick: Count
    name: str
    arguments: dict[str, Any]

    @property
    def media(self) -> str | None:
        """The name of a file in the take that it cannot be given without."""
        return self.arguments.get("media")


class Contents(msgspec.Struct, frozen=True):
    release: str
    backend: str
    scenes: Annotated[list[Scene], msgspec.Meta(min_length=1)]
    steps: Count | None = None  # format 1 has none: it always ends on its last keyframe
