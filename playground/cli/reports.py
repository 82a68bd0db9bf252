"""The commands that only report: `presets`, `info` and `check`."""

import itertools
import platform
from dataclasses import replace
from importlib import metadata
from typing import Annotated

import typer

from playground import backends, resources
from playground.cli import options
from playground.core.ir.params import checked_dtype
from playground.display import probe
from playground.engine.engine import Engine
from playground.engine.settings import Settings
from playground.errors import BackendError, warn_once
from playground.formats import patterns, sources
from playground.formats import presets as library
from playground.version import __version__

_PACKAGES = ("numpy", "scipy", "numba", "pillow", "av", "dearpygui", "pycuda", "cuda-bindings", "wgpu")


def presets(
    file: Annotated[
        str | None, typer.Argument(metavar="FILE", help="A pattern file to list instead.")
    ] = None,
) -> None:
    """List the presets, or the patterns in a Lenia or Life file."""
    if file is not None:
        print(*patterns.read(sources.locate(file)), sep="\n")
        return
    entries = library.listing()
    width = max(len(entry.name) for entry in entries)
    for category, members in itertools.groupby(entries, lambda entry: entry.category):
        print(category.capitalize())
        for entry in members:
            label = f"(cannot be read: {entry.problem})" if entry.problem else entry.title
            print(f"  {entry.name:<{width}}  {label}")


def info() -> None:
    """Show the versions, the GPU, and which back end and display route would be used, and why."""
    try:
        backend, gpu, why = backends.best_gpu()
    except BackendError as error:
        gpu, backend, why = "none usable", "cpu", str(error)
    try:
        choice = probe.choose(backend)
        route = f"{choice.route}, because {choice.reason}"
    except probe.DisplayError as error:
        route = f"none, because {error}"
    lines = {
        "Tensor Playground": __version__,
        "Python": f"{platform.python_version()} on {platform.system()} {platform.machine()}",
        **{name: _version(name) for name in _PACKAGES},
        "GPU": gpu,
        "Back end": f"{backend}, because {why}",
        "Display route": route,
        "Your presets": library.user_folder(),
        "Cache": resources.cache_folder(),
    }
    for label, value in lines.items():
        print(f"{label:<18} {value}")


def check(
    file: Annotated[str, typer.Argument(metavar="SOURCE", help=options.SOURCE_HELP)],
    pattern: options.Pattern = None,
    dtype: options.Dtype = None,
    ir: Annotated[bool, typer.Option("--ir", help="Print the operations that its step becomes.")] = False,
    cuda: Annotated[bool, typer.Option("--cuda", help="Print the CUDA that its step becomes.")] = False,
    wgsl: Annotated[bool, typer.Option("--wgsl", help="Print the WGSL that its step becomes.")] = False,
    text: Annotated[bool, typer.Option("--text", help="Print its preset, to save and edit.")] = False,
) -> None:
    """Check a preset, or any other source, by taking one step on the CPU."""
    from playground.core.codegen.listings import cuda_listing, format_graph, wgsl_listing

    state = sources.open_source(file, pattern)
    if dtype is not None:
        state = replace(state, dtype=checked_dtype(dtype))
    settings = Settings.of(state)
    preset = settings.preset
    for warning in settings.warnings:
        warn_once(warning)
    if text:
        print(preset.text, end="")
    elif ir:
        print(format_graph({field.attr: value for field, value in settings.updates().items()}))
    elif cuda:
        print(cuda_listing(settings.updates(), settings.shape, settings.dtype))
    elif wgsl:
        settings.check_float32("WGSL")
        print(wgsl_listing(settings.updates(), settings.shape))
    else:
        engine = Engine(state, "cpu")
        engine.frame()
        engine.advance(1)
        print(f"{file} is OK: {preset.title}, {engine.shape[1]}x{engine.shape[0]}")
        for label, names in (
            ("fields", preset.fields),
            ("parameters", preset.params),
            *([("inputs", preset.inputs)] if preset.inputs else []),
            ("views", preset.views),
        ):
            print(f"  {label}: {', '.join(names) or 'none'}")


def _version(package: str) -> str:
    try:
        return metadata.version(package)
    except metadata.PackageNotFoundError:
        return "not installed"
