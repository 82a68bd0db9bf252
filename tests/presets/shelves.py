"""The built-in presets, by folder, in the order that the window lists them."""

from docs.generators.gallery import shelf
from playground.core.reading import Stack

MODES, SYSTEMS, SHOWPIECES, EFFECTS = (
    {preset.name: preset for preset in shelf(folder)}
    for folder in ("modes", "systems", "showpieces", "effects")
)
STACKS = {name: preset for name, preset in SHOWPIECES.items() if isinstance(preset, Stack)}
LOOPS = {name: preset for name, preset in SHOWPIECES.items() if name not in STACKS}  # the other showpieces
EVERYTHING = MODES | SYSTEMS | SHOWPIECES | EFFECTS
