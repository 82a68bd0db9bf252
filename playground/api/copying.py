"""Snapshots of a running engine, as plain data from which another carries on to the same bits."""

from copy import copy
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from playground.api import opening
from playground.engine.engine import Engine, evolved_fields
from playground.formats.state import State
from playground.live.cameras import LiveFrame
from playground.live.pictures import start_moving_inputs
from playground.live.scenes import SetPlayer
from playground.live.sound import FileSource, Sound, SoundPosition
from playground.media.frames import Frame
from playground.timeline.takes import Player


@dataclass(frozen=True)
class StateSnapshot:
    """An engine's state, with its place in any set and sound file."""

    state: State
    set_player: SetPlayer | None
    sound: SoundPosition | None
    files: dict[str, Path]

    def resume(self, backend: str) -> Engine:
        engine = Engine(self.state, backend)
        engine.files = dict(self.files)
        start_moving_inputs(engine, {})
        if self.set_player:
            self.set_player.attach(engine)
        if self.sound:
            Sound.of(engine).play(self.sound.reopened())
        return engine


@dataclass(frozen=True)
class TakeSnapshot:
    """A place in a take. A take goes on giving commands, so resuming plays it again up to there."""

    take: Path
    steps: int

    def resume(self, backend: str) -> Engine:
        engine = opening.start(self.take, backend)
        engine.advance(self.steps)
        return engine


Snapshot = StateSnapshot | TakeSnapshot


def snapshot(engine: Engine) -> Snapshot:
    if player := engine.observer(Player):
        return TakeSnapshot(player.take.path.absolute(), player.steps)
    sound = engine.observer(Sound)  # a device stays with the original, and leaves its last values
    bookmark = sound.source.bookmark() if sound and isinstance(sound.source, FileSource) else None
    state, show = _on_host(engine.state(live=True)), copy(engine.observer(SetPlayer))
    return StateSnapshot(state, show, bookmark, dict(engine.files))


def portable_state(engine: Engine) -> State:
    """The state on the host, as a saved frame has it, but with no fields if all are still at their start."""
    state = _on_host(engine.state())
    return state if state.step or evolved_fields(state, engine.backend) else replace(state, fields={})


def _on_host(state: State) -> State:
    """Copy a state's arrays to the host. A camera stays with the original, and leaves its last picture."""
    live = state.live
    if live and live.outgoing:
        live = replace(live, outgoing=replace(live.outgoing, state=_on_host(live.outgoing.state)))
    stills = {
        name: Frame(each.layout, each.planes)
        for name, each in state.inputs.items()
        if isinstance(each, LiveFrame)
    }
    fields = {name: np.asarray(values) for name, values in state.fields.items()}
    return replace(state, fields=fields, inputs={**state.inputs, **stills}, live=live)
