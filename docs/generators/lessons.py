"""Writes the reference's page of lessons, and its pictures: `python -m docs.generators.lessons`."""

from pathlib import Path

from PIL import Image, ImageDraw, ImageFont

from playground.analysis import readouts
from playground.analysis.marks import INK, SHADE, Mark, Patch, legend_marks
from playground.core.reading import read_preset
from playground.engine.engine import Engine
from playground.formats import presets
from playground.formats.state import State
from playground.ui import theme

PAGE = Path(__file__).parents[1] / "reference" / "lessons.md"
PICTURES = PAGE.parents[1] / "images" / "lessons"
HEAD = """\
<!-- Written by `python -m docs.generators.lessons`. -->

# Lessons

[Teach](../guides/teach.md) shows how to use these. All but the first two and the last work on the picture in
the field `a`. In the formulas a capital is a spectrum, and `*` is convolution. Decibels are 20 log₁₀ of the
orthonormal transform's magnitude, so white noise of variance 1 lies at 0 dB.
The three before the last descend with [`grad`](../guides/gradients.md), a little at each step.
"""
DESCENTS, DESCENT_STEPS = ("hologram", "phase-retrieval", "deblurring"), 120  # these take a while
SIDE, GAP, TYPE = 320, 6, 14


def lessons() -> list[presets.Entry]:
    return [entry for entry in presets.listing() if entry.category == "lessons"]


def picture(entry: presets.Entry) -> Image.Image:
    """The lesson's views in a row, with their legends as the window draws them."""
    engine = Engine(State(entry.text, entry.name), "cpu")
    engine.advance(DESCENT_STEPS if entry.name in DESCENTS else 1)
    views = engine.preset.views
    row = Image.new("RGB", (len(views) * (SIDE + GAP) - GAP, SIDE), "white")
    for index, view in enumerate(views.values()):
        small = Image.fromarray(engine.frame(view)).resize((SIDE, SIDE), Image.Resampling.LANCZOS)
        if legend := engine.preset.legends.get(view.name):
            lines = legend.lines(readouts.numbers(engine, legend.nodes) or {})
            frame = ((0, 0, SIDE, SIDE), (0, 0, 1, 1), engine.shape, TYPE, GAP)
            _draw(small, legend_marks(legend, lines, view.colors, *frame))
        row.paste(small, (index * (SIDE + GAP), 0))
    return row


def _draw(image: Image.Image, found: tuple[Mark, ...]) -> None:
    pen, font = ImageDraw.Draw(image, "RGBA"), ImageFont.truetype(theme.FONTS / "text.ttf", 0.82 * TYPE)
    for mark in found:
        if isinstance(mark, Patch):
            pen.rectangle((mark.start, mark.end), mark.color)
        else:
            width = font.getlength(mark.text)
            left, top = mark.at[0] - mark.anchor[0] * width, mark.at[1] - mark.anchor[1] * TYPE
            pen.rounded_rectangle((left - 2, top, left + width + 2, top + TYPE), 2, SHADE)
            pen.text((left, top), mark.text, INK, font)


def _section(entry: presets.Entry) -> str:
    preset = read_preset(entry.text)
    return (
        f"\n## {entry.title}\n\n![{entry.title}](../images/lessons/{entry.name}.webp)\n\n"
        f"*{' · '.join(preset.views)}*\n\n`playground {entry.name}`. {entry.about}\n\n"
        f"```text\n{preset.formula}\n```\n\n**Try:** {preset.experiment}\n"
    )


def page() -> str:
    """Return the page's text."""
    return HEAD + "".join(map(_section, lessons()))


if __name__ == "__main__":
    PICTURES.mkdir(parents=True, exist_ok=True)
    for lesson in lessons():
        picture(lesson).save(PICTURES / f"{lesson.name}.webp", quality=78, method=6)
    PAGE.write_text(page(), encoding="utf-8", newline="\n")
