"""The built-in presets, by folder, in the order that the window lists them."""

from docs.generators.gallery import shelf

MODES, SYSTEMS, SHOWPIECES, EFFECTS = (
    {preset.name: preset for preset in shelf(folder)}
    for folder in ("modes", "systems", "showpieces", "effects")
)
EVERYTHING = MODES | SYSTEMS | SHOWPIECES | EFFECTS
