"""The command line: `playground [SOURCE]`, `render`, `sweep`, `fit`, `presets`, `info` and `check`."""

import io
import logging
import sys
from collections.abc import Sequence
from itertools import pairwise

import typer

from playground.cli import fit, play, render, reports, sweep
from playground.errors import InputError, PlaygroundError, UnknownNameError
from playground.formats import sources
from playground.version import __version__

_HELP = """Play with feedback, Fourier transforms and pattern formation, live.

`playground [SOURCE] [options]` opens the window. It is short for `playground play`, whose --help
describes --size, --set, --input, --audio, --backend, --projector and the rest.

SOURCE is a preset's name, a preset file, a saved PNG, a take, a set, or a Lenia or Life pattern file.
The window also opens a photo, a video or a sound.
"""
_COMMANDS = (play.play, render.render, sweep.sweep, fit.fit, reports.presets, reports.info, reports.check)

app = typer.Typer(
    help=_HELP,
    add_completion=False,
    rich_markup_mode=None,
    pretty_exceptions_enable=False,
    context_settings={"help_option_names": ["-h", "--help"]},
)
for command in _COMMANDS:
    app.command()(command)


def main(arguments: Sequence[str] | None = None) -> None:
    _write_utf8()
    words = list(sys.argv[1:] if arguments is None else arguments)
    if words == ["--version"]:
        print(f"Tensor Playground {__version__}")
        return
    logging.basicConfig(format="%(message)s")
    logging.getLogger("tifffile").disabled = True  # a damaged picture gets one message, which is ours
    try:
        app(_with_screen(_with_command(words)), prog_name="playground")
    except PlaygroundError as error:
        sys.exit(f"error: {error}")
    except MemoryError:
        sys.exit("error: there is not enough memory for this size")


def _write_utf8() -> None:
    """Print UTF-8 in any locale, so that any title can be printed and a printed preset read back."""
    for stream, errors in ((sys.stdout, "surrogateescape"), (sys.stderr, "backslashreplace")):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(encoding="utf-8", errors=errors, newline="\n")


def _with_screen(words: list[str]) -> list[str]:
    """Give a bare --projector an empty value, as Typer has no option whose value may be left out."""
    return [
        "--projector=" if word == "--projector" and not _is_screen(after) else word
        for word, after in pairwise([*words, "--"])
    ]


def _is_screen(word: str) -> bool:
    if word.startswith("-"):
        return False
    try:
        sources.locate(word)
    except InputError:
        return True
    return word.isdigit()


def _with_command(words: list[str]) -> list[str]:
    """Put `play` first, unless a command is named."""
    names = [command.__name__ for command in _COMMANDS]
    if words and words[0] in ("-h", "--help", *names):
        return words
    # A second bare word cannot belong to `play`, so the first was meant as a command.
    if len(words) > 1 and not any(word.startswith("-") for word in words[:2]):
        raise UnknownNameError("command", words[0], names)
    return ["play", *words]
