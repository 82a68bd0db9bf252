"""Seamless loops: films that end where they begin.

The run is first searched for the best cut, and logged, so that sound, videos, takes and sets all come again.
It is then replayed and filmed. Towards the end a second replay, of the frames that lead up to the first,
runs beside it, and the film's fields are steered to that one's.
"""

import math
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np
from PIL import Image

from playground.engine import commands
from playground.engine.arrays import Planes
from playground.engine.engine import Engine
from playground.engine.soundtrack import Splicer, has_sound, passage_of, stretched
from playground.errors import DivergedError, InputError
from playground.export.film import Film, capture_frame, frame_rate
from playground.export.saving import Framing, frame_shape
from playground.formats.state import State
from playground.media import sounds
from playground.media.encoders import Encoding
from playground.timeline.log import Log, LogEntry, Replay

SECONDS = 6.0
LONGEST = 600.0
_OVERLAP, _LONGEST_OVERLAP = 0.4, 4.0  # the share of a loop that is steered, and the most seconds
_LONGEST_SEARCH = 6.0  # seconds
_SOUND_OVERLAP = 0.3  # seconds: two pieces of music are best not heard together for long
_THUMBNAIL = (32, 32)
_PATCHES = 6  # across the shorter side, of a field that is replaced in patches
_ROUGH = 0.6  # neighbours that differ by this share of what cells four apart do have little in common
_MOST_GAIN = 1.5  # a little over the square root of 2, which is what half and half of unlike pictures needs


class _SearchLog(Log):
    """The log of the first run, and its sound."""

    def __init__(self, engine: Engine, listens: bool) -> None:
        super().__init__(engine)
        self.add_keyframe()
        self._splicer = Splicer() if listens else None
        self.sound, self.samples = [sounds.silence(0)], 0

    def after_steps(self, count: int) -> None:
        super().after_steps(count)
        if self._splicer:
            self.sound.append(self._splicer.add(passage_of(self._engine, count), self._duration(count)))
            self.samples += len(self.sound[-1])


class _Rerun:
    """A replay of the log, on an engine of its own."""

    def __init__(self, state: State, backend: str, entries: list[LogEntry], steps: int = 0) -> None:
        self.engine, self._entries = Engine(state, backend), entries
        self._replay = Replay(self.engine, entries, steps)
        self.engine.attach(self._replay)

    def go_to(self, steps: int) -> None:
        self.engine.advance(steps - self._replay.steps)

    def fork(self) -> "_Rerun":
        engine, replay = self.engine, self._replay
        return _Rerun(engine.state(live=True), engine.backend, self._entries[replay.given :], replay.steps)

    def channels(self) -> list[np.ndarray]:
        fields = map(self.engine.field, self.engine.preset.changing)
        return [plane for each in fields for plane in (np.moveaxis(each, 2, 0) if each.ndim == 3 else [each])]

    def state_with(self, channels: list[np.ndarray]) -> State:
        state, preset, given = self.engine.state(live=True), self.engine.preset, iter(channels)
        changed = {
            name: Planes([next(given) for _ in preset.fields[name].channels]) for name in preset.changing
        }
        return replace(state, fields={**state.fields, **changed})


class _Seam:
    """Joins the `late` run, which is being filmed, to the `early` one."""

    def __init__(self, late: _Rerun, early: _Rerun) -> None:
        self._late, self._early, self._kind = late, early, self._kind_of(early)
        self._steering = _Steering(late.channels(), early.channels()) if self._are_alike() else None
        self._twin = Engine(early.engine.state(live=True), early.engine.backend)

    @staticmethod
    def _kind_of(run: _Rerun) -> object:
        return (
            run.engine.preset.text,
            run.engine.shape,
            [each.value for each in run.engine.preset.fields.values()],
        )

    def _are_alike(self) -> bool:
        """Whether both runs have the same fields. A take or a set may have gone on to another preset."""
        return self._kind_of(self._late) == self._kind_of(self._early) == self._kind

    def engines_to_film(self, done: float) -> tuple[Engine, Engine]:
        """Two engines with the steered fields: one with the late run's time and sliders, one the early's."""
        late, early = self._late, self._early
        if not (self._steering and self._are_alike()):
            return late.engine, early.engine
        pairs = enumerate(zip(late.channels(), early.channels(), strict=True))
        channels = [self._steering.steered(index, *pair, done) for index, pair in pairs]
        late.engine.apply(commands.Restore(late.state_with(channels)))
        self._twin.apply(commands.Restore(early.state_with(channels)))
        return late.engine, self._twin


class SeamlessLoop:
    """Makes a looping `film`, a piece of `work` at a time. The engine is left where the search ended."""

    def __init__(
        self,
        engine: Engine,
        path: Path,
        framing: Framing,
        seconds: float = SECONDS,
        every: int | None = None,
        rate: float | None = None,
        encoding: Encoding | None = None,
    ) -> None:
        if not 0 < seconds <= LONGEST:
            raise InputError(f"a loop lasts more than 0 seconds and at most {LONGEST:g}, not {seconds:g}")
        self._engine, speed = engine, engine.settings.speed
        self._rate = rate = frame_rate(path.suffix, speed, every, rate)
        self._pace = every or speed / rate  # steps a frame
        self._length = max(1, round(seconds * speed / self._pace))
        self._overlap = max(1, round(min(_OVERLAP * self._length, _LONGEST_OVERLAP * rate)))
        self._search = min(self._length, round(_LONGEST_SEARCH * rate))
        self._searched = self._overlap + self._search + self._length
        self._framing = replace(framing, shape=frame_shape(engine, framing))
        looping = replace(encoding or Encoding(), loop_frames=self._length)
        self.film = Film(path, frame_shape(engine, framing), framing.depth, rate, looping)
        self.total = self._searched + self._overlap + self._search + self._length
        self.start = 0  # the frame of the run at which the film begins, once that is known

    def work(self) -> Iterator[int]:
        """Make the film, yielding how much of `total` is done. It is complete if this runs to its end."""
        engine, length, overlap = self._engine, self._length, self._overlap
        log = _SearchLog(engine, self.film.takes_sound and has_sound(engine))
        thumbnails, samples = [], [0]
        engine.attach(log)
        try:
            for frame in range(self._searched):
                engine.advance(self._steps(frame) - log.end.steps)
                if frame < self._searched - length or frame >= length:  # no cut lies between
                    thumbnails.append(_thumbnail(self._picture(engine, Framing(self._framing.view))))
                samples.append(log.samples)
                yield frame + 1
        finally:
            engine.detach(log)
        count = self._searched - length
        self.start = start = best_start(thumbnails[:count], thumbnails[-count:], overlap)
        sound = self._sound(np.concatenate(log.sound), samples) if log.samples else None
        yield from self._film(_Rerun(log.keyframes.pop().state, engine.backend, log.entries), start, sound)

    def _film(self, run: _Rerun, start: int, sound: np.ndarray | None) -> Iterator[int]:
        length, overlap, seam = self._length, self._overlap, None
        cuts = np.arange(1, length) * len(sound) // length if sound is not None else ()
        pieces = [None] * length if sound is None else np.split(sound, cuts)
        for frame in range(start):
            if frame == start - overlap:
                early = run.fork()
            run.go_to(self._steps(frame))
            yield self._searched + (frame + 1) * (overlap + self._search) // start
        for number in range(length):
            frame, left = start + number, length - 1 - number
            if left >= overlap:
                run.go_to(self._steps(frame))
                render, nbytes = capture_frame(run.engine, self._framing)
            else:
                seam = seam or _Seam(run, early)
                with suppress(DivergedError):  # the steering takes it on from its last good step
                    run.go_to(self._steps(frame))
                early.go_to(self._steps(frame - length))
                done = _eased(1 - left / overlap)
                old, new = (self._picture(each, self._framing) for each in seam.engines_to_film(done))
                render, nbytes = partial(_cross_faded, old, new, done), 4 * old.nbytes
            self.film.add(render, nbytes, 1, self._rate, pieces[number])
            yield self.total - left

    def _steps(self, frame: int) -> int:
        """How many steps have been taken when a frame is shown."""
        return math.floor((frame + 1) * self._pace + 1e-6)

    def _picture(self, engine: Engine, framing: Framing) -> np.ndarray:
        return capture_frame(engine, framing)[0]()

    def _sound(self, heard: np.ndarray, samples: list[int]) -> np.ndarray:
        """The film's sound. Its end fades, at an even loudness, into what led up to its start."""
        first, last = samples[self.start], samples[self.start + self._length]
        sound, count = heard[first:last].astype(np.float32), round(_SOUND_OVERLAP * sounds.RATE)
        if count := min(count, first, len(sound) // 2):
            turn = np.linspace(0, np.pi / 2, count)[:, None]
            sound[-count:] = np.cos(turn) * sound[-count:] + np.sin(turn) * heard[first - count : first]
        return stretched(sound.clip(-32768, 32767), round(self._length / self._rate * sounds.RATE))


def _eased(part: float) -> float:
    """Ease from 0 to 1: gently at both ends, and never much faster than evenly."""
    return 0.3 * part + 0.7 * part * part * (3 - 2 * part)


def _thumbnail(frame: np.ndarray) -> np.ndarray:
    return np.asarray(Image.fromarray(frame).resize(_THUMBNAIL, Image.Resampling.BOX))


def best_start(early: list[np.ndarray], late: list[np.ndarray], overlap: int) -> int:
    """The frame whose `overlap` forerunners are most like the `late` thumbnails, which are a loop later."""
    unlike = [np.square(a.astype(np.float32) - b).mean() for a, b in zip(early, late, strict=True)]
    return overlap + int(np.convolve(unlike, np.ones(overlap), "valid").argmin())


def _cross_faded(old: np.ndarray, new: np.ndarray, share: float) -> np.ndarray:
    """Mix two RGB pictures, keeping the contrast that a plain cross-fade loses in the middle."""
    if np.array_equal(old, new):
        return new
    colours = [
        _blend(old[..., index].astype(np.float32), new[..., index].astype(np.float32), share)
        for index in range(3)
    ]
    return np.rint(np.dstack(colours)).astype(new.dtype)


def _blend(ours: np.ndarray, theirs: np.ndarray, share: float) -> np.ndarray:
    """Interpolate two arrays, so that the spread as well as the mean lies between theirs."""
    values = ours + np.float32(share) * (theirs - ours)
    if (spread := _spread(values)) > 0:
        gain = min(((1 - share) * _spread(ours) + share * _spread(theirs)) / spread, _MOST_GAIN)
        values += np.float32(gain - 1) * (values - values.mean())
    if np.iscomplexobj(values):
        return values
    return values.clip(min(ours.min(), theirs.min()), max(ours.max(), theirs.max()))


def _spread(values: np.ndarray) -> float:
    return _rms(values - values.mean())


def _rms(values: np.ndarray) -> float:
    """The root mean square, in doubles, since the square of a large single would overflow."""
    parts = values.ravel().view(values.real.dtype)
    return math.sqrt(np.einsum("i,i", parts, parts, dtype=np.float64) / max(values.size, 1))


def _is_rough(values: np.ndarray) -> bool:
    near, far = (
        _rms(values[apart:] - values[:-apart]) ** 2 + _rms(values[:, apart:] - values[:, :-apart]) ** 2
        for apart in (1, 4)
    )
    return near > _ROUGH * far


def _is_whole(values: np.ndarray) -> bool:
    return not np.iscomplexobj(values) and values.min() < values.max() and not (values % 1).any()


def _replacement_times(shape: tuple[int, ...], in_patches: bool) -> np.ndarray:
    """The time at which each cell is replaced, spread evenly over 0..1."""
    random = np.random.default_rng(0)
    if not in_patches:
        return random.random(shape, np.float32)
    coarse = random.random([max(2, _PATCHES * side // min(shape)) for side in shape], np.float32)
    smooth = np.asarray(Image.fromarray(coarse).resize((shape[1], shape[0]), Image.Resampling.BICUBIC))
    shares = np.linspace(0, 0.999, 64)
    return np.interp(smooth, np.quantile(smooth, shares), shares).astype(np.float32)


class _Steering:
    """Brings one run's channels to another's, a little after each frame.

    The loop's own step then makes one picture of what a cross-fade would show as two. A smooth channel is
    pulled only as hard as keeps its distance falling on time. Averaging would ruin the cells of an automaton,
    which are replaced in growing patches, and particles, which change over one at a time.
    """

    def __init__(self, ours: list[np.ndarray], theirs: list[np.ndarray]) -> None:
        self._distances = [_rms(a - b) for a, b in zip(ours, theirs, strict=True)]
        moving = [each for each, distance in zip(ours, self._distances, strict=True) if distance]
        automaton = any(map(_is_whole, moving))
        self._replaced = [automaton or _is_rough(each) for each in ours]
        self._replacement_times = (
            _replacement_times(ours[0].shape, automaton) if any(self._replaced) else np.zeros(0)
        )

    def steered(self, index: int, ours: np.ndarray, theirs: np.ndarray, done: float) -> np.ndarray:
        """Move a channel towards the other run's, until the share `done` of the way is behind it."""
        if self._replaced[index]:
            return np.where(self._replacement_times < done, theirs, ours)
        distance, allowed = _rms(ours - theirs), (1 - done) * self._distances[index]
        if distance <= allowed:
            return ours
        return _blend(ours, theirs, 1 - allowed / distance) if allowed else theirs
