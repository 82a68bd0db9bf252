"""Keys: the values that a slider has at times in the song, kept as its `interp(song, ...)` binding."""

import ast
import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from playground.engine import commands
from playground.errors import InputError
from playground.workspace.look_steps import LookRecorder, LookStep
from playground.workspace.part import ModelPart, Services
from playground.workspace.song import Song, clock
from playground.workspace.switcher import PresetSwitcher

MAX_KEYS = 128  # of one slider, as each makes the loop slower to compile
_KEYS = "keys"  # a kind of step of undo
_KEYS_A_MOVEMENT = 32
_TOLERANCE = 0.03  # of the slider: how far the keys may stray from a recorded movement
_SAME_TIME = 0.02  # seconds within which a new key replaces an old one


class SongKey(NamedTuple):
    seconds: float
    value: float


@dataclass(frozen=True)
class Track:
    """One slider's keys, in order of time."""

    keys: tuple[SongKey, ...] = ()
    ease: str = "linear"

    @property
    def text(self) -> str:
        """The binding. With no keys it is blank."""
        times, values = (", ".join(f"{key[part]:.10g}" for key in self.keys) for part in (0, 1))
        ease = "" if self.ease == "linear" else f', ease="{self.ease}"'
        return f"interp(song, [{times}], [{values}]{ease})" if self.keys else ""

    def with_keys(self, new: Sequence[SongKey]) -> "Track":
        """The track with these keys in place of any from the first of them to the last."""
        first, last = new[0].seconds - _SAME_TIME, new[-1].seconds + _SAME_TIME
        rounded = (SongKey(round(seconds, 3), float(f"{value:.5g}")) for seconds, value in new)
        return self._of([*(key for key in self.keys if not first < key.seconds < last), *rounded])

    def without(self, index: int) -> "Track":
        return self._of(key for place, key in enumerate(self.keys) if place != index)

    def moved(self, index: int, seconds: float) -> "Track":
        key = self.keys[index]._replace(seconds=round(seconds, 3))
        return self._of([*self.keys[:index], key, *self.keys[index + 1 :]])

    def _of(self, keys: Iterable[SongKey]) -> "Track":
        return replace(self, keys=tuple(sorted(keys, key=lambda key: key.seconds)))


@lru_cache(maxsize=256)  # the window asks at every frame
def track_in(binding: str) -> Track | None:
    """The keys of a binding that is just `interp(song, [...], [...])` of plain numbers, with any ease."""
    try:
        call = ast.parse(binding.strip(), mode="eval").body
    except (SyntaxError, ValueError, RecursionError):
        return None
    if not (isinstance(call, ast.Call) and isinstance(call.func, ast.Name) and call.func.id == "interp"):
        return None
    given = dict(zip(("x", "xs", "ys", "ease"), call.args, strict=False))
    match {"ease": ast.Constant("linear"), **given, **{str(each.arg): each.value for each in call.keywords}}:
        case {
            "x": ast.Name("song"),
            "xs": ast.List(xs) | ast.Tuple(xs),
            "ys": ast.List(ys) | ast.Tuple(ys),
            "ease": ast.Constant(str(ease)),
        } if xs and len(xs) == len(ys):
            keys = tuple(map(SongKey, map(_number, xs), map(_number, ys)))
            return Track(keys, ease) if np.isfinite(keys).all() else None
    return None


def _number(node: ast.expr) -> float:
    """A number that is written out, or else NaN."""
    match node:
        case ast.Constant(int(value) | float(value)) if abs(value) < 1e38:
            return float(value)
        case ast.UnaryOp(ast.USub(), ast.Constant() as operand):
            return -_number(operand)
    return math.nan


def thinned(movement: Sequence[SongKey], tolerance: float) -> list[SongKey]:
    """A few keys whose lines keep within `tolerance` of a movement. The worst miss becomes a key, in turn."""
    times, values = np.transpose(movement)
    kept = sorted({0, len(movement) - 1})
    while len(kept) < _KEYS_A_MOVEMENT:
        misses = np.abs(np.interp(times, times[kept], values[kept]) - values)
        if misses.max() <= tolerance:
            break
        kept = sorted([*kept, int(misses.argmax())])
    return [movement[index] for index in kept]


@dataclass
class Grip:
    """A slider that is held. It is unbound meanwhile, so that the picture follows the hand."""

    name: str
    preset: str  # by name
    binding: str  # that it had
    movement: list[SongKey]


class SongKeys(ModelPart):
    """Sets, records, moves and deletes keys, and takes that back. Sliders go by their names in bindings."""

    def __init__(self, services: Services, song: Song, looks: LookRecorder, switcher: PresetSwitcher) -> None:
        super().__init__(services)
        self._song, self._looks, self._switcher = song, looks, switcher
        self.armed: str | None = None  # the slider whose next drag is recorded
        self.grip: Grip | None = None

    def tracks(self) -> dict[str, Track]:
        """The keys of each slider that has any, in the order of the sliders."""
        bindings = {**self.settings.bindings, **({self.grip.name: self.grip.binding} if self.grip else {})}
        names = (name for name in self.preset.sliders if name in bindings)
        return {name: track for name in names if (track := track_in(bindings[name]))}

    def set_key(self, name: str) -> None:
        """Give a slider a key at the present time, with the value that it shows."""
        shown = self.snapshot.followed.get(name) if name in self.tracks() else None
        key = SongKey(self._song.seconds, shown if isinstance(shown, float) else self._value(name))
        self._add(name, self._binding(name), [key])

    def move(self, name: str, index: int, seconds: float) -> None:
        self._change(name, self.tracks()[name].moved(index, max(0, seconds)))

    def delete(self, name: str, index: int) -> None:
        self._change(name, self.tracks()[name].without(index))
        self.notices.toast(f"SongKey deleted. {self.key('undo_keys')} brings it back")

    def clear(self, name: str) -> None:
        self._change(name, Track())
        self.notices.toast(f"Keys deleted. {self.key('undo_keys')} brings them back")

    def arm(self, name: str | None) -> None:
        """Have the next drag of a slider recorded, or of none."""
        self.armed = name

    def hold(self, name: str) -> None:
        """Note that a hand is about to move a slider. That matters if it has keys, or is to be recorded."""
        if not self.grip and self._song.is_on() and (name == self.armed or name in self.tracks()):
            self.grip = Grip(name, self.preset.name, self._binding(name), [])
            self._change(name, Track())
            if name == self.armed:
                self.client.pause(False)

    def release(self) -> None:
        """Let go of the slider. Its recorded movement becomes keys, or else its last value becomes one."""
        self.tick(0)
        grip, self.grip = self.grip, None
        if not grip:
            return
        slider, movement = self.preset.sliders[grip.name], grip.movement
        if self.armed == grip.name:
            self.armed, keys = None, thinned(movement, _TOLERANCE * (slider.max - slider.min))
        else:
            keys = movement[-1:]
        try:
            self._add(grip.name, grip.binding, keys, alone=False)
        except InputError:
            self.client.send(commands.Bind(grip.name, grip.binding))
            raise

    def tick(self, seconds: float) -> None:
        if not self._song.is_on() or self.armed not in self.preset.sliders:
            self.armed = None
        if not (grip := self.grip):
            return
        if grip.preset != self.preset.name:
            self.grip = None
            self._switcher.rebind(grip.preset, grip.name, grip.binding)
        elif grip.name not in self.preset.sliders:
            self.grip = None
        elif self._song.is_on() or not grip.movement:
            now = self._song.seconds
            while grip.movement and grip.movement[-1].seconds >= now:  # the song is paused, or has gone back
                grip.movement.pop()
            grip.movement.append(SongKey(now, self._value(grip.name)))

    def can_undo(self) -> bool:
        return self.services.undo.latest(self._looks.of_kind(_KEYS, self._is_still_there)) is not None

    def undo(self) -> None:
        self.services.undo.undo(self._looks.of_kind(_KEYS, self._is_still_there))

    def close(self) -> None:
        self.release()

    def _is_still_there(self, step: LookStep) -> bool:
        bindings = ((name, text) for (attribute, name), text in step.made.items() if attribute == "bindings")
        return not self.grip and all(self.settings.bindings.get(name) == text for name, text in bindings)

    def _binding(self, name: str) -> str:
        return self.settings.bindings.get(name, "")

    def _value(self, name: str) -> float:
        return self.settings.numbers[name]

    def _add(self, name: str, binding: str, keys: Sequence[SongKey], *, alone: bool = True) -> None:
        track = (track_in(binding) or Track()).with_keys(keys)
        if len(track.keys) > MAX_KEYS:
            raise InputError(f"a slider has at most {MAX_KEYS} keys; delete some of those of {name}")
        self._change(name, track, alone=alone)
        what = f"{len(keys)} keys from" if len(keys) > 1 else "A key at"
        self.notices.toast(f"{what} {clock(keys[0].seconds)}. {self.key('undo_keys')} takes it back")

    def _change(self, name: str, track: Track, *, alone: bool = True) -> None:
        self._looks.send(
            commands.Bind(name, track.text), f"the change to the keys of {name}", _KEYS, alone=alone
        )
