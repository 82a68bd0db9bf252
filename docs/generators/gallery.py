"""Writes the reference's gallery, its pictures and the README's animation from the built-in presets.

Run `python -m docs.generators.gallery`, or name presets (or `hero`) to redraw only those.
"""

import sys
from pathlib import Path

from PIL import Image

from playground import Simulation
from playground.core.language.preset import Preset
from playground.core.reading import read_preset
from playground.formats.presets import read
from playground.resources import PRESETS

DOCS = Path(__file__).resolve().parents[1]
PAGE = DOCS / "reference" / "gallery.md"
PICTURES = DOCS / "images" / "gallery"
THUMBNAIL = (384, 216)
COLUMNS = 3

SECTIONS = {
    "modes": "Keys 1 to 6. The fields carry over, so each mode melts into the next."
    " With `--input photo=cat.jpg`, `a` has three channels, and the photo feeds it in colour at every step.",
    "showpieces": "Made for a wall or a projector. They are laid out in `x` and `y`, so they fit any size."
    " Like the modes, they all move to [sound](sound.md). Cymatics, Ridgelines and Fountain are made for it,"
    " and Wildfire and Engraving for `--input photo=camera`. The last four are [stacks](layers.md).",
    "effects": "Made to be fed: by `--input photo=...`, or by the layers below. Alone, each shows a picture"
    " of its own. Those from Neon on work in the spectrum, but for the last three, which"
    " [learn](../guides/gradients.md#learn-in-the-window) their picture.",
    "systems": "Models from the literature, each [checked against its right answers](systems.md).",
}
# The step to show, for those that are not at their best at the usual one.
USUAL_STEP = 300
STEPS = {
    "fft": 90,
    "dahlia": 30,
    "attractor": 60,
    "dispersion": 60,
    "aurora": 200,
    "prism": 200,
    "wildfire": 120,
    "hoarfrost": 60,
    "engraving": 60,
    "ink": 420,
    "soap-film": 700,
    "life": 150,
    "gray-scott": 6000,
    "gray-scott-map": 6000,
    "cahn-hilliard": 2500,
    "ginzburg-landau": 2500,
    "schrodinger": 290,
    "ripple-tank": 900,
    "physarum": 900,
    "cylinder": 1700,
    "heat": 9000,
    "standing-waves": 9000,
    "flow-lenia": 1500,
    "cavity": 9000,
    "focus": 116,
    "smoke": 80,
}
LINES = {"kdv": 7200, "kuramoto-sivashinsky-1d": 2000}  # these keep their own size
STEPS |= LINES
LEARNT = {"focus": 40, "smoke": 40}  # the iterations of those that are shown after learning

# The column, row and span of each tile.
HERO = {
    "fft": (0, 0, 2),
    "aurora": (2, 0, 1),
    "dahlia": (2, 1, 1),
    "attractor": (0, 2, 1),
    "murmuration": (1, 2, 1),
    "galaxy": (2, 2, 1),
}
HERO_TILE = (264, 148)
HERO_FRAMES, HERO_BLEND, HERO_EVERY = 26, 5, 4


def shelf(folder: str) -> list[Preset]:
    files = (PRESETS / folder).glob("*.toml")
    return sorted((read_preset(read(path), path.name) for path in files), key=lambda p: p.order)


def running(name: str, size: tuple[int, int]) -> Simulation:
    sim = Simulation(name, shape=None if name in LINES else size[::-1])
    if name in LEARNT:
        sim.fit(LEARNT[name])
    sim.step(STEPS.get(name, USUAL_STEP))
    return sim


def picture(sim: Simulation, size: tuple[int, int]) -> Image.Image:
    return Image.fromarray(sim._engine.picture()).resize(size, Image.Resampling.LANCZOS)


def draw_thumbnail(name: str, folder: str) -> None:
    # A known system's features are a fixed number of cells wide, so it is shown cell for cell.
    sim = running(name, THUMBNAIL if folder == "systems" or name in LEARNT else (640, 360))
    picture(sim, THUMBNAIL).save(PICTURES / f"{name}.webp", quality=72, method=6)


def draw_hero() -> None:
    """Six loops side by side in real time, with the end faded into the start."""
    width, height = HERO_TILE
    frames = [Image.new("RGB", (3 * width, 3 * height)) for _ in range(HERO_FRAMES + HERO_BLEND)]
    for name, (column, row, span) in HERO.items():
        sim = running(name, (384 * span, 216 * span))
        for frame in frames:
            sim.step(HERO_EVERY)
            frame.paste(picture(sim, (span * width, span * height)), (column * width, row * height))
    for index in range(HERO_BLEND):
        frames[index] = Image.blend(
            frames[HERO_FRAMES + index], frames[index], (index + 1) / (HERO_BLEND + 1)
        )
    loop = frames[HERO_BLEND:HERO_FRAMES] + frames[:HERO_BLEND]  # a still preview shows the first frame
    loop[0].save(
        DOCS / "images" / "hero.webp",
        save_all=True,
        append_images=loop[1:],
        duration=round(1000 * HERO_EVERY / 60),
        quality=35,
        method=6,
    )


def card(preset: Preset) -> str:
    credit = f"<br><sub>{preset.credit}</sub>" if preset.credit else ""
    image = f'<img src="../images/gallery/{preset.name}.webp" alt="{preset.title}">'
    return (
        f'<td width="33%" valign="top">{image}<br>\n'
        f"<b>{preset.title}</b> <code>{preset.name}</code><br>{preset.about}{credit}</td>"
    )


def page() -> str:
    lines = [
        "<!-- Written by `python -m docs.generators.gallery`. -->",
        "",
        "# Gallery",
        "",
        "Run any of these by name, as in `playground kaleidoscope`, and press E to edit it as it runs.",
    ]
    for folder, introduction in SECTIONS.items():
        presets = shelf(folder)
        lines += ["", f"## {presets[0].category}", "", introduction, "", "<table>"]
        for start in range(0, len(presets), COLUMNS):
            lines += ["<tr>", *map(card, presets[start : start + COLUMNS]), "</tr>"]
        lines.append("</table>")
    return "\n".join(lines) + "\n"


def main(names: list[str]) -> None:
    folders = {preset.name: folder for folder in SECTIONS for preset in shelf(folder)}
    if unknown := set(names) - {*folders, "hero"}:
        sys.exit(f"not in the gallery: {', '.join(sorted(unknown))}")
    PICTURES.mkdir(parents=True, exist_ok=True)
    for name in names or [*folders, "hero"]:
        if name == "hero":
            draw_hero()
        else:
            draw_thumbnail(name, folders[name])
    PAGE.write_text(page(), encoding="utf-8")


if __name__ == "__main__":
    main(sys.argv[1:])
