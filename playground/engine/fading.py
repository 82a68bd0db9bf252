"""A cross-fade: the loop that is on its way out runs on beside the new one.

While a look is cued, the audience's loop is such a one, whose fade has yet to begin.
"""

from collections.abc import Collection, Iterator
from dataclasses import dataclass, replace
from fractions import Fraction
from typing import NamedTuple

from playground.core.ir.types import Shape
from playground.engine import commands
from playground.engine.session import Copier, Session, SessionBuilder
from playground.formats.state import MAX_FADES, Live, Outgoing
from playground.media.frames import Frame
from playground.media.movies import MovieFrame

_HELD = 2**53  # the steps of a fade that has yet to begin


class Surface(NamedTuple):
    """What the looks are seen on: a projector, which shows each `whole`, or a film, which crops it."""

    shape: Shape
    whole: bool

    def canvas(self, looks: Collection[Shape]) -> Shape | None:
        """The grid on which to mix looks of unlike proportions, so that each stays as the screen shows it.

        It has the screen's proportions, and no more pixels than it or the looks. Like looks need none.
        """
        if len({Fraction(*look) for look in looks}) == 1:
            return None
        (height, width), fit = self.shape, max if self.whole else min
        scale = min(1, max(fit(rows / height, cols / width) for rows, cols in looks))
        return max(2, round(height * scale)), max(2, round(width * scale))


@dataclass(eq=False)
class Fade:
    """The outgoing loop, and how far the fade has come."""

    session: Session
    steps: int  # of the new loop, from start to end
    pace: float  # the old loop's steps to one of those
    done: int = 0
    earlier: "Fade | None" = None  # the fade into the old loop, if this one began before that had ended

    def __iter__(self) -> Iterator["Fade"]:
        """Yield this fade and the earlier ones, newest first."""
        yield self
        yield from self.earlier or ()

    @property
    def share(self) -> float:
        """How much of the picture is the new loop's. It starts and ends gently."""
        part = self.done / self.steps
        return part * part * (3 - 2 * part)

    def advance(self, count: int) -> "Fade | None":
        """Step the old loop to match `count` steps of the new. Returns None once the fade is over.

        An old loop that diverges just stands still.
        """
        before, self.done = self.done, self.done + count
        if self.done >= self.steps:
            return None
        left = int(self.done * self.pace) - int(before * self.pace)
        self.earlier = self.earlier and self.earlier.advance(left)
        while left:
            turn = min([left, *self._play_videos()])
            self.session.advance(turn)
            left -= turn
        return self

    def _play_videos(self) -> Iterator[int]:
        """Give each video its frame for the coming step, and yield for how many steps that will do."""
        settings, step = self.session.settings, self.session.env.step
        for name, shown in settings.inputs.items():
            if isinstance(shown, MovieFrame):
                if (frame := shown.at(step, settings.speed)) is not shown:
                    self.session = SessionBuilder(self.session, commands.SetFrame(name, frame)).finish()
                yield frame.steps_left(step)

    def state(self, keep: Copier | None = None) -> Outgoing:
        state = self.session.state(keep)
        if self.earlier:
            state = replace(state, live=Live(outgoing=self.earlier.state(keep)))
        return Outgoing(state, self.steps, self.pace, self.done)


def after(fade: Fade | None, old: Session, new: Session, command: commands.Command) -> Fade | None:
    """The fade that goes on after a command has turned the `old` session into the `new`."""
    if new.settings.cueing:
        return _held(fade, old, new, command)
    match command:
        case commands.FadeToCue(seconds) if fade and old.settings.cueing:
            steps = round(seconds * new.settings.speed)
            return replace(fade, steps=steps, done=0) if steps else None
        case commands.CrossFade(_, seconds):
            steps, pace = round(seconds * new.settings.speed), old.settings.speed / new.settings.speed
            return _without_faintest(Fade(old, steps, pace, earlier=fade)) if steps else None
        case commands.Restore(state):
            live = state.live or Live()
            return _restored(live, live.outgoing, fade, new)
    return _passed_on(fade, command)


def _held(fade: Fade | None, old: Session, new: Session, command: commands.Command) -> Fade:
    """The audience's loop while another is cued. It keeps its own pace, whatever the other's."""
    if isinstance(command, commands.Restore) and (live := command.state.live):
        held, fade = _restored(replace(live, cueing=False), live.outgoing, fade, new), None
    else:
        held = _passed_on(fade, command) if old.settings.cueing else None
    if not held:
        copy = replace(new.state(), live=replace(new.settings.live(), cueing=False))
        session = SessionBuilder(new, commands.Restore(copy)).finish()
        held = _without_faintest(Fade(session, _HELD, 1, earlier=fade))
    pace = held.session.settings.speed / new.settings.speed
    return replace(held, steps=_HELD, pace=pace, done=held.done if pace == held.pace else 0)


def _passed_on(fade: Fade | None, command: commands.Command) -> Fade | None:
    """The fade, with the command given to each of its loops that it applies to."""
    if fade is None:
        return None
    reached = _applies_to(command, fade.session)
    session = SessionBuilder(fade.session, command).finish() if reached else fade.session
    return replace(fade, session=session, earlier=_passed_on(fade.earlier, command))


def _restored(live: Live, kept: Outgoing | None, running: Fade | None, new: Session) -> Fade | None:
    """Rebuild the fade that a state has `kept`. The one that is `running` may have its loops built."""
    if kept is None:
        return None
    restore = commands.Restore(replace(kept.state, live=replace(live, outgoing=None)))
    session = SessionBuilder(running.session if running else new, restore).finish()
    outgoing = (kept.state.live or Live()).outgoing
    earlier = _restored(live, outgoing, running and running.earlier, session)
    return Fade(session, kept.steps, kept.pace, kept.done, earlier)


def _without_faintest(fade: Fade) -> Fade:
    """The fade without its faintest loop, if too many are running."""
    fades = list(fade)
    if len(fades) <= MAX_FADES:
        return fade
    weights, left = [], 1.0
    for each in fades:
        weights.append(left * (each.earlier.share if each.earlier else 1))
        left -= weights[-1]
    place = weights.index(min(weights))
    if place == len(fades) - 1:
        kept = fades[:-1]
    else:  # the loop behind it takes its place
        newer, older = fades[place], fades[place + 1]
        merged = replace(newer, session=older.session, pace=newer.pace * older.pace)
        kept = [*fades[:place], merged, *fades[place + 2 :]]
    rebuilt = None
    for each in reversed(kept):
        rebuilt = replace(each, earlier=rebuilt)
    assert rebuilt
    return rebuilt


def _applies_to(command: commands.Command, leaving: Session) -> bool:
    """Whether an old loop gets this command: it still hears the music, sees the camera, and is dimmed."""
    if isinstance(command, commands.SetFrame):
        shown = leaving.settings.inputs.get(command.name)
        from_video = isinstance(shown, MovieFrame) or isinstance(command.frame, MovieFrame)
        return isinstance(shown, Frame) and not from_video
    return isinstance(command, commands.SetSignals | commands.SetBlackout | commands.SetMaster)
