"""The keys that each table of a preset may have, their types, and the controls of the finish."""

from playground.core.ir.params import Param

NUMBER, TEXT, _LIST, _TABLE = (int, float), (str,), (list,), (dict,)
TYPE_NAMES = {int: "a number", bool: "true or false", str: "text in quotes", list: "a list", dict: "a table"}
Keys = dict[str, tuple[type, ...]]
SHARED_KEYS: Keys = {
    **dict.fromkeys(("title", "about", "formula", "try", "category", "credit", "size", "dtype"), TEXT),
    **dict.fromkeys(("format", "order", "seed", "speed"), NUMBER),
    **dict.fromkeys(("views", "finish", "measures", "fit", "layers", "files"), _TABLE),
}
LOOP_KEYS: Keys = {
    "step": TEXT,
    "use": _LIST,
    **dict.fromkeys(("fields", "inputs", "params", "domain"), _TABLE),
}
DOMAIN_KEYS: Keys = dict.fromkeys(("length", "dt"), NUMBER + TEXT)
MIXING_KEYS: Keys = {"blend": TEXT, "hidden": (bool,), "opacity": NUMBER + _TABLE}
_PLACING_KEYS: Keys = dict.fromkeys(("x", "y", "scale", "angle"), NUMBER + _TABLE)
# A layer's keys, by the one that says what it shows
LAYER_KEYS: dict[str, Keys] = {
    "preset": {
        "preset": TEXT,
        **dict.fromkeys(("seed", "speed"), NUMBER),
        **dict.fromkeys(("params", "finish", "inputs"), _TABLE),
        "feed": (bool,),
    },
    "picture": {"picture": TEXT, **_PLACING_KEYS},
    "text": {"text": TEXT, "font": TEXT, "color": TEXT + _LIST + _TABLE, **_PLACING_KEYS},
}
# The parameters of a picture and of text, as presets
_PICTURE = """format = 1
step = ""
fields = { blank = 0 }
[params]
x = { value = 0, min = -2, max = 2, help = "How far right of the centre it is" }
y = { value = 0, min = -2, max = 2, help = "How far below the centre it is" }
scale = { value = 1, min = 0.05, max = 3, help = "Its size: at 1, the whole of it shows" }
angle = { value = 0, min = -3.1416, max = 3.1416, help = "How far it is turned clockwise, in radians" }
"""
DRAWN = {
    "picture": _PICTURE,
    "text": _PICTURE + 'color = { value = "white", help = "The colour of the letters" }',
}
FIELD_KEYS: Keys = {"start": TEXT + NUMBER + _LIST, "range": _LIST, "channels": NUMBER}
INPUT_KEYS: Keys = {
    "kind": TEXT,
    "file": TEXT,
    "key": TEXT,
    "weights": TEXT,
    "default": TEXT + NUMBER,
    "shape": _LIST,
    "help": TEXT,
}
PARAM_KEYS: Keys = {
    "value": (*NUMBER, *TEXT, bool, *_LIST),
    "min": NUMBER,
    "max": NUMBER,
    "step": NUMBER,
    "help": TEXT,
    "options": _LIST,
    "bind": TEXT,
}
FINISH_KEYS: Keys = {"value": (*NUMBER, *TEXT, bool), "bind": TEXT}
SETTING_KEYS: Keys = {"value": PARAM_KEYS["value"], "bind": TEXT}
FIT_KEYS: Keys = {"loss": TEXT, "learn": _LIST + TEXT, "steps": NUMBER, "rate": NUMBER, "iterations": NUMBER}
FIT_KEYS |= {"batch": NUMBER, "pool": NUMBER, "damage": NUMBER, "restart": (bool,), "target": TEXT}
MEASURE_KEYS: Keys = {"value": TEXT}
VIEW_KEYS: Keys = {"show": TEXT + _LIST, "range": _LIST, "colors": TEXT + _LIST}
VIEW_KEYS |= {"axes": _TABLE, "unit": TEXT, "note": TEXT + _LIST}


FINISH_CONTROLS = {
    each.name: each
    for each in (
        Param("relief", 0.0, 0, 1, help="Lights the picture as a surface whose bright parts stand out"),
        Param("gloss", 0.4, 0, 1, help="How much the relief shines"),
        Param("light_x", -0.5, -1, 1, help="Where the light is, from left to right"),
        Param("light_y", -0.55, -1, 1, help="Where the light is, from top to bottom"),
        Param("bloom", 0.0, 0, 1, help="How much the bright parts glow"),
        Param("threshold", 0.5, 0, 1, help="How bright a part must be to glow"),
        Param("spread", 0.5, 0, 1, help="How far the glow reaches"),
        Param("star", 0.0, 0, 1, help="How much of the glow is the diffraction star of an aperture"),
        Param("blades", 6.0, 3, 12, 1, "The aperture's sides: an odd number gives twice as many rays"),
        Param("exposure", 0.0, -3, 3, help="In stops: each doubles the light"),
        Param("tone", 0.0, 0, 1, help="Film's curve: deeper shadows, and highlights that roll off to white"),
        Param("saturation", 1.0, 0, 2, help="0 is grey, and 1 leaves the colours as they are"),
        Param("hue", 0.0, -0.5, 0.5, help="In turns: a third takes red to green"),
        Param("vignette", 0.0, 0, 1, help="Darkens the corners"),
        Param(
            "dither", 2, 0, 2, 1, "Hides bands in slow gradients; auto is on with any other finish",
            ("off", "on", "auto"), "choice",
        ),
    )
}  # fmt: skip
