"""Writes a static gallery: a live page for every built-in preset, an index of them, and the studio.

Run `make site`, or `python -m docs.generators.site FOLDER [PRESET ...]`.
"""

import argparse
import html
from collections.abc import Sequence
from itertools import groupby
from pathlib import Path
from string import Template

import numpy as np
from PIL import Image

from docs.generators import site_studio
from playground import PlaygroundError, progress
from playground.api import opening
from playground.export import page
from playground.formats import presets
from playground.formats.presets import Entry
from playground.web import document

DOCS = Path(__file__).resolve().parents[1]
INTRODUCTIONS = {
    "modes": "Two fields that feed each other, in six ways. Each takes your camera and your microphone.",
    "showpieces": "Made for a wall. Try them full screen.",
    "effects": "Made to be fed a picture. Give one your camera.",
    "systems": "Models from the literature, each checked against its right answers.",
    "lessons": "The Fourier transform, one idea at a time. Take them in order.",
}
_SEARCH = """
const search = document.getElementById("search");
search.hidden = false;
search.oninput = () => {
  const typed = search.value.toLowerCase().split(/[^\\p{L}\\p{N}]+/u);
  const words = typed.map((word) => word.replace(/(?<=.{3})(ing|ed|s)$/, ""));
  for (const card of document.querySelectorAll("li")) {
    const text = `${card.textContent} ${card.closest("section").id} ${card.id}`.toLowerCase();
    card.hidden = !words.every((word) => text.includes(word));
  }
};
"""
_THUMBNAIL = (640, 640)
_STEPS = 120  # to a picture for a preset that the manual has none of


def write_page(entry: Entry, shelf: Sequence[Entry], folder: Path) -> None:
    engine = opening.start(entry.path, "cpu")
    if drawn := next(DOCS.glob(f"images/*/{entry.name}.webp"), None):
        picture = Image.open(drawn).convert("RGB")
    else:
        engine.advance(_STEPS)
        picture = Image.fromarray(engine.picture())
    picture.thumbnail(_THUMBNAIL)
    picture.save(folder / f"{entry.name}.webp", quality=85)

    place, links = shelf.index(entry), {"‹ Gallery": f"index.html#{entry.category}"}
    for label, other in (("Previous", place - 1), ("Next", place + 1)):
        if 0 <= other < len(shelf):
            links[label] = f"{shelf[other].name}.html"
    build = page.prepare(
        engine,
        state=False,
        still=np.asarray(picture),
        links=links,
        studio=f"studio.html#page.preset={entry.name}",
    )
    (folder / f"{entry.name}.html").write_bytes(build().text.encode())


def section(category: str, shelf: Sequence[Entry]) -> str:
    cards = (
        f'<li id="{entry.name}"><a href="{entry.name}.html">'
        f'<img src="{entry.name}.webp" alt="" loading="lazy">'
        f"<h3>{html.escape(entry.title)}</h3><p>{html.escape(entry.about)}</p></a></li>\n"
        for entry in shelf
    )
    return (
        f'<section id="{category}"><h2>{category.title()}</h2><p>{INTRODUCTIONS[category]}</p>\n'
        f"<ol>\n{''.join(cards)}</ol></section>\n"
    )


def write_site(folder: Path, names: Sequence[str] = ()) -> None:
    wanted = {presets.find(name).path for name in names}
    entries = [each for each in presets.listing() if each.category in INTRODUCTIONS]
    entries = [each for each in entries if each.path in wanted or not wanted]
    shelves = {category: list(shelf) for category, shelf in groupby(entries, lambda each: each.category)}
    folder.mkdir(parents=True, exist_ok=True)
    with progress.bar("Pages", len(entries)) as advance:
        for done, entry in enumerate(entries, 1):
            write_page(entry, shelves[entry.category], folder)
            advance(done)
    index = Template(Path(__file__).with_name("site.html").read_text("utf-8")).substitute(
        search=_SEARCH,
        digest=document.digest(_SEARCH),
        links="".join(f'<a href="#{category}">{category.title()}</a>' for category in shelves),
        sections="".join(section(*shelf) for shelf in shelves.items()),
    )
    (folder / "index.html").write_text(index, "utf-8")
    print(f"Wrote {folder / 'index.html'} and {len(entries)} pages")


def main(arguments: Sequence[str] | None = None) -> None:
    parser = argparse.ArgumentParser("python -m docs.generators.site", description=__doc__.splitlines()[0])
    parser.add_argument("folder", nargs="?", type=Path, default=Path("site"))
    parser.add_argument("presets", nargs="*", help="only these")
    given = parser.parse_args(arguments)
    try:
        write_site(given.folder, given.presets)
        print(f"Wrote {site_studio.write_studio(given.folder)}")
    except PlaygroundError as error:
        parser.error(str(error))


if __name__ == "__main__":
    main()
