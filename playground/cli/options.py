"""The options that the commands share, and the reading of their values."""

from collections.abc import Sequence
from typing import Annotated

import typer

from playground.api.opening import Overrides
from playground.core.ir.params import parse_size
from playground.core.ir.types import Shape
from playground.errors import InputError

SOURCE_HELP = (
    "A preset's name, a preset file, a saved PNG, a take, a set, or a Lenia .json or Golly .rle or .mcl file."
)

Size = Annotated[str | None, typer.Option(metavar="WxH", help="The grid, in cells.")]
Seed = Annotated[int | None, typer.Option(metavar="N", help="The seed of all noise.")]
Settings = Annotated[
    list[str] | None, typer.Option("--set", metavar="NAME=VALUE", help="Set a parameter. May be repeated.")
]
Bindings = Annotated[
    list[str] | None,
    typer.Option(
        "--bind", metavar="NAME=EXPR", help="Have a parameter follow an expression. May be repeated."
    ),
]
Finish = Annotated[
    list[str] | None,
    typer.Option(metavar="NAME=VALUE", help="Set the finish, such as bloom=0.4. May be repeated."),
]
Measures = Annotated[
    list[str] | None,
    typer.Option(
        "--measure", metavar="NAME=EXPR", help='A value to measure, such as s="std(a)". May be repeated.'
    ),
]
Pictures = Annotated[
    list[str] | None,
    typer.Option(
        "--image",
        metavar="FIELD=PATH",
        help="Start a field from a picture, an .npz or a TIFF. May be repeated.",
    ),
]
Inputs = Annotated[
    list[str] | None,
    typer.Option(
        "--input",
        metavar="NAME=SOURCE",
        help="Give an input a picture, a video, an array, camera, camera:N or screen. May be repeated.",
    ),
]
Layers = Annotated[
    list[str] | None,
    typer.Option("--layer", metavar="SOURCE", help="Put a look on top, as a layer. May be repeated."),
]
Audio = Annotated[
    str | None, typer.Option(metavar="SOURCE", help="Listen to a sound file, system, mic or a device.")
]
Pattern = Annotated[
    str | None, typer.Option(metavar="NAME", help="Which of a pattern file's: a name, a code or #index.")
]
Dtype = Annotated[
    str | None, typer.Option(metavar="float32|float64", help="The precision; by default the preset's.")
]
Backend = Annotated[str, typer.Option(metavar="auto|cuda|webgpu|cpu", help="What runs the loop.")]
OutputSize = Annotated[
    str | None, typer.Option(metavar="WxH", help="The size of saved pictures and video; --size is the grid.")
]
Dpi = Annotated[float | None, typer.Option(metavar="N", help="Dots an inch, for printing a PNG.")]
Encoder = Annotated[
    str | None, typer.Option(metavar="NAME", help="A video encoder of PyAV's, such as libx265 or h264_nvenc.")
]


def shape_of(size: str | None) -> Shape | None:
    return None if size is None else parse_size(size)


def overrides_of(
    size: str | None,
    seed: int | None,
    settings: Sequence[str] | None,
    bindings: Sequence[str] | None,
    finish: Sequence[str] | None,
    pictures: Sequence[str] | None,
    inputs: Sequence[str] | None,
    layers: Sequence[str] | None,
    dtype: str | None,
) -> Overrides:
    return Overrides.of(
        shape_of(size),
        seed,
        params=pairs(settings, "--set NAME=VALUE, such as --set coupling=0.4"),
        inputs=pairs(inputs, "--input NAME=SOURCE, such as --input photo=cat.jpg"),
        bindings=pairs(bindings, '--bind NAME=EXPR, such as --bind coupling="0.3 * bass"'),
        finish=pairs(finish, "--finish NAME=VALUE, such as --finish bloom=0.4"),
        pictures=pairs(pictures, "--image FIELD=PATH, such as --image a=photo.jpg"),
        layers=layers,
        dtype=dtype,
        keeps_line=size and size.strip().isdecimal(),
    )


def measures_of(given: Sequence[str] | None) -> dict[str, str]:
    return pairs(given, '--measure NAME=EXPR, such as --measure spread="std(a)"', columns=True)


def pairs(given: Sequence[str] | None, form: str, *, columns: bool = False) -> dict[str, str]:
    """Read NAME=VALUE pairs. A later value replaces an earlier one, unless they name a table's `columns`."""
    found = {}
    for text in given or ():
        name, _, value = (part.strip() for part in text.partition("="))
        if not name or not value or name.count("(") > name.count(")"):  # as in mean(a >= 0)
            raise InputError(f"write {form}, not {text!r}")
        if columns and name in found:
            raise InputError(f"two columns would be called {name!r}: it is given twice")
        found[name] = value
    return found
