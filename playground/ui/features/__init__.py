"""Every feature of the window. Their order is that of their docks, side-panel sections and menu entries."""

from playground.ui.feature import Feature
from playground.ui.features.analyser import AnalyserView
from playground.ui.features.bars import SidePanel, StatusBar, TopBar
from playground.ui.features.brush import BrushTool, Mouse
from playground.ui.features.controllers import ControllerPanel
from playground.ui.features.devices import CameraControls, SoundControls, SoundMeter
from playground.ui.features.editor import Editor
from playground.ui.features.export import Export, Recording
from playground.ui.features.finish import Finish
from playground.ui.features.layers import LayerList
from playground.ui.features.learning import LearnButton, LearningPanes
from playground.ui.features.legends import Legends, Statistics
from playground.ui.features.library import Library
from playground.ui.features.measures import Measures
from playground.ui.features.open_dialogs import OpenDialogs, Photos
from playground.ui.features.output import OutputControls
from playground.ui.features.overlays import Messages, WindowKeys
from playground.ui.features.palette import CommandPalette
from playground.ui.features.parameters import Parameters
from playground.ui.features.placing import Placing
from playground.ui.features.presets import Demo, Mutation, PresetSelector
from playground.ui.features.projector import Projection
from playground.ui.features.quitting import QuitQuestion
from playground.ui.features.saving import Saving
from playground.ui.features.scenes import Scenes
from playground.ui.features.sheet import SheetView
from playground.ui.features.song import SongTimeline
from playground.ui.features.tour import Tour
from playground.ui.features.transport import TakePlayback, Timeline, Transport
from playground.ui.features.undo import Undo
from playground.ui.features.views import Views
from playground.ui.features.welcome import Help, Welcome

FEATURES: tuple[type[Feature], ...] = (
    TopBar,
    StatusBar,
    SidePanel,
    PresetSelector,
    Library,
    Saving,
    Mutation,
    OpenDialogs,
    Photos,
    LearnButton,
    SoundControls,
    Parameters,
    LayerList,
    Views,
    Undo,
    LearningPanes,
    Transport,
    Timeline,
    SongTimeline,
    BrushTool,
    Mouse,
    Placing,
    Statistics,
    SoundMeter,
    Finish,
    Export,
    Recording,
    TakePlayback,
    AnalyserView,
    Editor,
    Tour,
    Legends,
    Demo,
    Scenes,
    OutputControls,
    CameraControls,
    SheetView,
    Measures,
    Projection,
    QuitQuestion,
    Welcome,
    Help,
    WindowKeys,
    CommandPalette,  # after all that has a letter for its key
    Messages,
    ControllerPanel,  # last, so that Esc ends its learning before anything else
)
