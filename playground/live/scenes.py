"""Plays a set list: follows which scene is on, and times the change to the next."""

import math
from dataclasses import dataclass
from pathlib import Path

from playground.engine import commands
from playground.engine.engine import Engine
from playground.engine.lookahead import Lookahead
from playground.engine.observer import CommandSource, Rank
from playground.formats.sets import MAX_SCENES, Scene, SetList
from playground.formats.state import State
from playground.live.pictures import MovingPictures
from playground.live.sound import Sound

_PLAIN_TEMPO = 120  # beats a minute, while there is no other
_ROUNDING = 1e-6  # sixty sixtieths must make a second
_SCENE = "scene"  # a signal that no preset reads, but that a rewind brings back: its number, from 1


@dataclass(frozen=True)
class SetStatus:
    player: "SetPlayer"  # which one this is of
    state: State | None  # of the scene that was gone to last
    running: bool  # whether its length is being counted
    share: float  # of that length

    @property
    def due(self) -> bool:
        return self.running and self.share >= 1


def cross_fade(scene: Scene) -> commands.CrossFade:
    return commands.CrossFade(scene.state, scene.fade)


def _steps(seconds: float, speed: float) -> int:
    return max(1, math.ceil(seconds * speed - _ROUNDING))


class SetPlayer(CommandSource):
    """Plays a set list by simulation time, round and round. Going to another preset holds the set.

    With no window it changes scene itself. A window does that when one is `due`, so that the new loop takes
    over only once its pictures are compiled too. `ahead` is how many scenes are compiled before their turn.
    """

    rank = Rank.SET_LIST

    def __init__(
        self, engine: Engine, set_list: SetList, path: Path | None = None, ahead: int = MAX_SCENES
    ) -> None:
        self.set_list, self.path, self._ahead = set_list, path, ahead
        self.running = self._unmarked = False
        self._state: State | None = None
        self._seconds = self._beats = 0.0
        self._last_beat: float | None = None
        self._lookahead: Lookahead | None = None
        self.attach(engine)

    @property
    def scene(self) -> Scene | None:
        place = self.set_list.place_of(self._state)
        return None if place is None else self.set_list.scenes[place]

    @property
    def steps(self) -> int | None:
        """The steps in one round of the set, if every scene is timed in seconds."""
        scenes = self.set_list.scenes
        if any(scene.trigger != "seconds" for scene in scenes):
            return None
        speeds = (scene.state.speed or scene.state.preset.speed for scene in scenes)
        return sum(map(_steps, (scene.length for scene in scenes), speeds))

    def begin(self, state: State | None, *, running: bool = True) -> None:
        """Note that the engine is now at the scene with this state, or at none."""
        self._state, self.running, self._last_beat = state, running, self._beat()
        self._unmarked = True
        # Beats count from the nearest whole one, so that the next change lands on a beat.
        self._seconds, self._beats = 0.0, math.remainder(self._last_beat or 0, 1)
        if self._ahead < len(self.set_list.scenes):
            self.close()

    def close(self) -> None:
        """Stop compiling ahead, until the next tick."""
        lookahead, self._lookahead = self._lookahead, None
        if lookahead:
            lookahead.close()

    def play(self, set_list: SetList, *, compiled: bool = True) -> None:
        """Switch to another list, or to this one edited."""
        self.set_list, self._unmarked = set_list, True
        if not compiled:
            self.close()

    def __getstate__(self) -> dict[str, object]:
        """Copy the set and the place in it. The copy belongs to no engine until `attach`."""
        return vars(self) | {"_engine": None, "_lookahead": None}

    def attach(self, engine: Engine) -> None:
        self._engine = engine
        MovingPictures.of(engine)
        Sound.of(engine)
        engine.attach(self)

    def status(self) -> SetStatus:
        scene = self.scene
        share = 1 - self._left(scene) / scene.length if scene and scene.trigger != "key" else 0
        return SetStatus(self, self._state, self.running, share)

    def tick(self, seconds: float) -> None:
        if self._lookahead is None:
            coming = map(cross_fade, self._following()[: self._ahead])
            self._lookahead = Lookahead(self._engine.settings, coming, self._engine.backend)
        self._lookahead.tick()

    def before_steps(self) -> int | None:
        self._count_beats()
        if (steps := self._steps_left()) == 0 and not self._engine.driver:
            self._engine.apply(cross_fade(self._following()[0]))
            steps = self._steps_left()
        if self._unmarked and not self._engine.is_replaying:
            self._unmarked, place = False, self.set_list.place_of(self._state)
            if place is not None:
                self._engine.apply(commands.SetSignals({_SCENE: place + 1}))
        return steps or None

    def after_steps(self, count: int) -> None:
        if self._is_counting():
            seconds = count / self._engine.settings.speed
            self._seconds += seconds
            self._beats += seconds * _PLAIN_TEMPO / 60 if self._beat() is None else 0

    def after_command(self, command: commands.Command) -> None:
        if isinstance(command, commands.CrossFade) and self.set_list.place_of(command.state) is not None:
            self.begin(command.state)
        elif isinstance(command, commands.Restore) and (scene := self._rewound_to(command.state)):
            self.begin(scene.state, running=self.running)
        elif isinstance(
            command, commands.LoadPreset | commands.Restore | commands.Restack | commands.CrossFade
        ):
            self.running &= self._state is not None and self._state.preset_file == self._engine.settings.file

    def _is_counting(self) -> bool:
        """Whether the scene's time is passing. It waits while a look is cued."""
        return self.running and not (self._engine.is_replaying or self._engine.settings.cueing)

    def _rewound_to(self, moment: State) -> Scene | None:
        """The scene that was on then, if that is another."""
        number = moment.live and moment.live.signals.get(_SCENE)
        scene = dict(enumerate(self.set_list.scenes, 1)).get(int(number or 0))
        fits = scene and scene.state is not self._state and scene.state.preset_file == moment.preset_file
        return scene if fits else None

    def _following(self) -> tuple[Scene, ...]:
        """Every scene, from the next one round."""
        scenes, place = self.set_list.scenes, self.set_list.place_of(self._state)
        first = 0 if place is None else place + 1
        return scenes[first:] + scenes[:first]

    def _beat(self) -> float | None:
        signals = self._engine.settings.signals
        return signals.get("beats", 0.0) if signals.get("tempo", 0) > 0 else None

    def _count_beats(self) -> None:
        before, self._last_beat = self._last_beat, self._beat()
        if (
            self.running
            and not self._engine.settings.cueing
            and before is not None
            and self._last_beat is not None
        ):
            passed = self._last_beat - before
            # A count that starts again or jumps moves only the phase.
            self._beats += passed if 0 <= passed < self._most_beats() else math.remainder(passed, 1)

    def _most_beats(self) -> float:
        """The most beats that can pass between two batches."""
        settings = self._engine.settings
        return 2 + settings.signals["tempo"] / 60 / settings.speed

    def _left(self, scene: Scene) -> float:
        left = scene.length - (self._seconds if scene.trigger == "seconds" else self._beats)
        return left if left > _ROUNDING else 0

    def _steps_left(self) -> int | None:
        """The steps until the next scene, or None. At most a beat's, where the tempo may change."""
        scene, settings = self.scene, self._engine.settings
        if not (self.running and scene) or scene.trigger == "key" or self._engine.is_replaying:
            return None
        seconds = self._left(scene)
        if scene.trigger == "beats":
            seconds = min(seconds, 1) * 60 / max(settings.signals.get("tempo", 0) or _PLAIN_TEMPO, 1)
        return _steps(seconds, settings.speed) if seconds else 0
