"""Draws the library's ready-made thumbnails that are missing or stale, and deletes those left over.

python -m docs.generators.thumbnails [--all]

Use --all after a change to the language or the finish that alters how presets look.
"""

import argparse
import math
from concurrent.futures import ProcessPoolExecutor

from playground.formats import presets
from playground.workspace import thumbnails


def draw(entry: presets.Entry) -> str:
    picture = thumbnails.render(entry.text, entry.path, patience=math.inf)
    picture.save(thumbnails.shipped(entry.text), quality=82, method=6)
    return entry.name


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--all", action="store_true", help="draw the current ones again too")
    anew = parser.parse_args().all
    built_in = [entry for entry in presets.listing() if entry.category != presets.USER_CATEGORY]
    built_in += presets.starters()
    wanted = {thumbnails.shipped(entry.text): entry for entry in built_in}
    thumbnails.SHIPPED.mkdir(exist_ok=True)
    for stale in set(thumbnails.SHIPPED.glob("*.webp")) - wanted.keys():
        stale.unlink()
    with ProcessPoolExecutor() as pool:
        for name in pool.map(draw, [entry for path, entry in wanted.items() if anew or not path.exists()]):
            print(name, flush=True)


if __name__ == "__main__":
    main()
