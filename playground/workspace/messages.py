"""What passes between the window and the engine's thread: requests one way, and snapshots the other."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Any, TypeVar

from playground.analysis.prints import Detail, Zoom
from playground.backends.runtime import Array
from playground.core.ir.params import Setting
from playground.core.ir.system import View
from playground.engine.commands import Command
from playground.engine.engine import Controls, Engine
from playground.engine.fading import Surface
from playground.engine.settings import Settings
from playground.workspace.jobs import Reply

Status = TypeVar("Status")


@dataclass(frozen=True)
class Picture:
    """A view to draw, with the values of its own sliders."""

    view: View
    controls: Controls = field(default_factory=dict)
    zoom: Zoom | None = None  # a part of it that is also wanted, with more pixels than it has cells
    shown: Zoom | None = None  # what its pane shows of it: the host may be given no more than that
    screen: Surface | None = None  # the projector's, in a fade between looks of unlike proportions


@dataclass(frozen=True)
class ShowPictures:
    """The pictures that snapshots carry from now on. They are views of the preset with this text."""

    pictures: tuple[Picture, ...]
    preset_text: str
    on_host: bool
    projector: Surface | None = None  # with one, they carry the main picture too, whatever the panes show


@dataclass(frozen=True)
class Pause:
    paused: bool


@dataclass(frozen=True)
class TakeSteps:
    count: int


@dataclass(frozen=True)
class Read:
    job: Callable[[Engine], Any]


@dataclass(frozen=True)
class Task:
    job: Callable[[Engine], Any]


Request = Command | ShowPictures | Pause | TakeSteps | Read | Task


@dataclass(frozen=True, eq=False)
class Snapshot:
    settings: Settings
    step: int
    backend: str
    masked: frozenset[str]  # the fields that have a painted mask
    version: int  # differs whenever the simulation may have
    followed: Mapping[str, Setting]  # the present value of each slider that is bound
    paused: bool = False
    steps_taken: int = 0
    faults: int = 0  # how often a field has stopped being finite
    compiling: bool = False  # whether a request or a picture is waiting for the compiler
    pictures: tuple[Array | None, ...] = ()  # each stays the same object until it is drawn anew
    main_picture: Array | None = None
    details: tuple[Detail | None, ...] = ()  # likewise, of the pictures that have a zoom
    statuses: tuple[object, ...] = ()
    replies: tuple[Reply, ...] = ()  # one for each request since the last snapshot, in order
    errors: tuple[BaseException, ...] = ()  # that no request was the cause of

    @classmethod
    def of(cls, engine: Engine, **others: Any) -> "Snapshot":
        statuses = tuple(each for observer in engine.observers if (each := observer.status()) is not None)
        masked = frozenset(engine.masks)
        return cls(
            engine.settings, engine.step, engine.backend, masked, engine.version, engine.bound_values,
            statuses=statuses, **others,
        )  # fmt: skip

    def status(self, kind: type[Status]) -> Status | None:
        """What an observer of the engine says of itself."""
        return next((each for each in self.statuses if isinstance(each, kind)), None)
