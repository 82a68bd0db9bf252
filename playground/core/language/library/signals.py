"""What comes in while a loop runs: sound, knobs and the mouse. Each is 0 when it is absent."""

from playground.core.ir.graph import Node, make, param, stored
from playground.core.ir.ops import Op
from playground.core.ir.types import MisuseError, table_type
from playground.core.language.library.maths import where
from playground.core.language.library.registry import Integer, function
from playground.core.language.library.values import VALUES, BuiltInValue, t

LIVE = "Sound and knobs"
CONTROLS = 128
BANDS = 64  # of the spectrum as it is given
SPECTRUM = stored("spectrum of the sound", table_type((1, 1024)))  # the same, joined up

_HELP = {
    "level": "How loud the sound is, in about 0..1 at any volume.",
    "bass": "As level, for the low notes.",
    "mid": "As level, for voices and melody.",
    "treble": "As level, for cymbals and hiss.",
    "beat": "1 at each onset in the sound, and then decaying.",
    "song": "The seconds into the sound file. With `interp` it gives a song its cues.",
    "mouse_x": "Where the pointer is over the picture, in the units of x.",
    "mouse_y": "The same, in the units of y.",
    "mouse_down": "1 while the left button is down over the picture.",
}
NODES = {
    name: param(f"signal {name}")
    for name in (*_HELP, "beats", "tempo", *(f"cc{number}" for number in range(CONTROLS)))
}

VALUES.update({name: BuiltInValue(NODES[name], text) for name, text in _HELP.items()})
VALUES["beats"] = BuiltInValue(
    where(NODES["tempo"], NODES["beats"], 2 * t), "The running count of beats; with no tempo, 120 a minute."
)


@function(LIVE)
def sound(p: Node) -> Node:
    """The sound's spectrum, in about 0..1, from its lowest pitch at p = 0 to its highest at 1, log-spaced."""
    if p.type.complex:
        raise MisuseError("sound(p) needs a real p")
    return make(Op.LOOKUP, SPECTRUM, p)


@function(LIVE)
def cc(n: Integer) -> Node:
    """MIDI control number n, in 0..1."""
    if not 0 <= n < CONTROLS:
        raise MisuseError(f"a MIDI control's number is from 0 to {CONTROLS - 1}")
    return NODES[f"cc{n}"]
