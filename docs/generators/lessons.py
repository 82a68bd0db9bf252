"""Rewrites the end of lab.md, and its pictures, from the lessons: `python -m docs.generators.lessons`."""

from pathlib import Path

from PIL import Image, ImageDraw, ImageFont

from playground.analysis import readouts
from playground.core.language.reader import read_preset
from playground.engine.engine import Engine
from playground.formats import presets
from playground.formats.state import State
from playground.ui import theme
from playground.ui.geometry import Rect
from playground.ui.marks import INK, SHADE, Mark, Patch, marks

PAGE = Path(__file__).parents[1] / "lab.md"
PICTURES = PAGE.parent / "images" / "lessons"
MARK = "<!-- The rest is written by `python -m docs.generators.lessons`. -->\n"
SIDE, GAP, TYPE = 320, 6, 14


def lessons() -> list[presets.Entry]:
    return [entry for entry in presets.listing() if entry.category == "lessons"]


def picture(entry: presets.Entry) -> Image.Image:
    """The lesson's views in a row, with their legends as the window draws them."""
    engine = Engine(State(entry.text, entry.name), "cpu")
    engine.advance()
    views = engine.preset.views
    row = Image.new("RGB", (len(views) * (SIDE + GAP) - GAP, SIDE), "white")
    for index, view in enumerate(views.values()):
        small = Image.fromarray(engine.frame(view)).resize((SIDE, SIDE), Image.Resampling.LANCZOS)
        if legend := engine.preset.legends.get(view.name):
            lines = legend.lines(readouts.numbers(engine, legend.nodes) or {})
            frame = (Rect(0, 0, SIDE, SIDE), (0, 0, 1, 1), engine.shape, TYPE, GAP)
            _draw(small, marks(legend, lines, view.colors, *frame))
        row.paste(small, (index * (SIDE + GAP), 0))
    return row


def _draw(image: Image.Image, found: tuple[Mark, ...]) -> None:
    pen, font = ImageDraw.Draw(image, "RGBA"), ImageFont.truetype(theme.FONTS / "text.ttf", 0.82 * TYPE)
    for mark in found:
        if isinstance(mark, Patch):
            pen.rectangle((mark.box.start, mark.box.end), mark.color)
        else:
            width = font.getlength(mark.text)
            left, top = mark.at[0] - mark.anchor[0] * width, mark.at[1] - mark.anchor[1] * TYPE
            pen.rounded_rectangle((left - 2, top, left + width + 2, top + TYPE), 2, SHADE)
            pen.text((left, top), mark.text, INK, font)


def _section(entry: presets.Entry) -> str:
    preset = read_preset(entry.text)
    return (
        f"\n### {entry.title}\n\n![{entry.title}](images/lessons/{entry.name}.webp)\n\n"
        f"*{' · '.join(preset.views)}*\n\n`playground {entry.name}`. {entry.about}\n\n"
        f"```text\n{preset.formula}\n```\n\n**Try:** {preset.experiment}\n"
    )


def page() -> str:
    """The page as it should be."""
    return PAGE.read_text(encoding="utf-8").partition(MARK)[0] + MARK + "".join(map(_section, lessons()))


if __name__ == "__main__":
    PICTURES.mkdir(parents=True, exist_ok=True)
    for lesson in lessons():
        picture(lesson).save(PICTURES / f"{lesson.name}.webp", quality=78, method=6)
    PAGE.write_text(page(), encoding="utf-8", newline="\n")
