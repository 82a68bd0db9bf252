"""Writes the reference's page of lessons, and its pictures: `python -m docs.generators.lessons`."""

from pathlib import Path

import numpy as np
from PIL import Image

from playground.core.reading import read_preset
from playground.engine.engine import Engine
from playground.export import figures, saving
from playground.formats import presets
from playground.formats.state import State

PAGE = Path(__file__).parents[1] / "reference" / "lessons.md"
PICTURES = PAGE.parents[1] / "images" / "lessons"
HEAD = """\
<!-- Written by `python -m docs.generators.lessons`. -->

# Lessons

[Teach](../guides/teach.md) shows how to use these. All but the first three and the last work on the picture
in the field `a`. In the formulas a capital is a spectrum, and `*` is circular convolution. Decibels are
20 log₁₀ of the orthonormal transform's magnitude, so white noise of variance 1 lies at 0 dB.
The three before the last descend with [`grad`](../guides/gradients.md), a little at each step.
"""
DESCENTS, DESCENT_STEPS = ("hologram", "phase-retrieval", "deblurring"), 120  # these take a while
WIDTHS = {2: 900, 3: 1260, 4: 900}  # by the count of views


def lessons() -> list[presets.Entry]:
    return [entry for entry in presets.listing() if entry.category == "lessons"]


def picture(entry: presets.Entry) -> Image.Image:
    """The lesson's views, as the figure that `--legend` saves."""
    engine = Engine(State(entry.text, entry.name), "cpu")
    engine.advance(DESCENT_STEPS if entry.name in DESCENTS else 1)
    views = saving.labelled_views(engine, ",".join(engine.preset.views), still=True)
    rows, cols = figures.natural_shape(engine, views)
    shape = round(rows * WIDTHS[len(views)] / cols), WIDTHS[len(views)]
    return Image.fromarray(np.vstack(list(figures.draw(engine, views, shape, 8, later=False))))


def _section(entry: presets.Entry) -> str:
    preset = read_preset(entry.text)
    return (
        f"\n## {entry.title}\n\n![{entry.title}](../images/lessons/{entry.name}.webp)\n\n"
        f"`playground {entry.name}`. {entry.about}\n\n"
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
