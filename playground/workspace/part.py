"""The base class of the workspace's parts and of the window's features, and what they all share."""

from dataclasses import dataclass, field
from typing import Any

from playground.core.language.preset import Preset
from playground.engine.settings import Settings
from playground.workspace.actions import ActionTable
from playground.workspace.client import EngineClient, EngineRemote
from playground.workspace.jobs import JobQueues
from playground.workspace.messages import Snapshot
from playground.workspace.modes import Modes
from playground.workspace.notices import Notices
from playground.workspace.selection import LookLayer, Selection
from playground.workspace.undo_stack import UndoStack


@dataclass(frozen=True)
class Services:
    client: EngineClient
    jobs: JobQueues
    modes: Modes = field(default_factory=Modes)
    notices: Notices = field(default_factory=Notices)
    selection: Selection = field(default_factory=Selection)
    undo: UndoStack = field(default_factory=UndoStack)
    actions: ActionTable = field(default_factory=ActionTable)  # whole once every feature is made
    parts: list["Part"] = field(default_factory=list)

    def is_loading(self) -> bool:
        """Whether something was asked for whose outcome cannot be foreseen yet. Keys wait meanwhile."""
        return self.jobs.loader.busy or self.client.is_blocked

    def has_audience(self) -> bool:
        return any(part.has_audience() for part in self.parts)


class Part:
    """Something that lives as long as its workspace, and is called on the window's thread.

    An exception from any method is shown to the user, and the window carries on.
    """

    def __init__(self, services: Services) -> None:
        self.client: EngineRemote = services.client
        self.jobs, self.modes, self.notices = services.jobs, services.modes, services.notices
        self.key, self._selection = services.actions.key, services.selection

    @property
    def settings(self) -> Settings:
        """The settings as they will be once every command so far has taken effect."""
        return self.client.settings

    @property
    def preset(self) -> Preset:
        return self.client.settings.preset

    @property
    def layer(self) -> LookLayer:
        """The selected layer of a stack, or else the whole preset."""
        return self._selection.within(self.preset)

    @property
    def snapshot(self) -> Snapshot:
        return self.client.snapshot

    def start(self) -> None:
        """Begin work, once every part and every action exists."""

    def tick(self, seconds: float) -> None:
        """Do a frame's work, after its input and before its drawing."""

    def has_audience(self) -> bool:
        """Whether others may be watching: on a projector, or through a set list."""
        return False

    def note(self) -> Any:
        """What to give `recall` if the window crashes and starts again: any value that JSON can hold."""
        return None

    def recall(self, note: Any) -> None:
        """Turn on again whatever was on when the last window crashed."""

    def close(self) -> None:
        """Finish, however the window ends. What it asks of the client and the job queues is still done."""


class ModelPart(Part):
    """A part of the workspace itself, which may run jobs on the engine's thread.

    Its constructor may use the engine directly, as that thread does nothing before the first frame.
    """

    client: EngineClient

    def __init__(self, services: Services) -> None:
        super().__init__(services)
        self.services = services
