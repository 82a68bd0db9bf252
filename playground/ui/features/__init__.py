"""Every feature of the window. Their order is that of their docks, side-panel sections and menu entries."""

from playground.ui.feature import Feature
from playground.ui.features.analyser import Analysis
from playground.ui.features.bars import SidePanel, StatusBar, TopBar
from playground.ui.features.brush import BrushTool, Mouse
from playground.ui.features.controllers import Controllers
from playground.ui.features.devices import Cameras, SoundControls, SoundMeter
from playground.ui.features.editor import Editor
from playground.ui.features.export import Export, Looping, Recording, Resume
from playground.ui.features.finish import Finish
from playground.ui.features.legends import Legends
from playground.ui.features.library import Library
from playground.ui.features.measures import Measures
from playground.ui.features.open_dialogs import OpenDialogs, Photos
from playground.ui.features.overlays import Ending, Help, Messages, Viewport
from playground.ui.features.parameters import Parameters
from playground.ui.features.presets import Demo, Mutation, PresetSelector
from playground.ui.features.projector import Projection
from playground.ui.features.scenes import Scenes
from playground.ui.features.sheet import ContactSheet
from playground.ui.features.statistics import Statistics
from playground.ui.features.tour import Tour
from playground.ui.features.transport import TakePlayback, Timeline, Transport
from playground.ui.features.views import Views

FEATURES: tuple[type[Feature], ...] = (
    TopBar,
    StatusBar,
    SidePanel,
    PresetSelector,
    Library,
    Mutation,
    OpenDialogs,
    Photos,
    SoundControls,
    Parameters,
    Views,
    Transport,
    Timeline,
    BrushTool,
    Mouse,
    Statistics,
    SoundMeter,
    Finish,
    Export,
    Recording,
    Looping,
    Resume,
    TakePlayback,
    Analysis,
    Editor,
    Tour,
    Legends,
    Demo,
    Scenes,
    Cameras,
    ContactSheet,
    Measures,
    Projection,
    Ending,
    Help,
    Viewport,
    Messages,  # after all else that draws, which they keep clear of
    Controllers,  # last, so that Esc ends its learning before anything else
)
