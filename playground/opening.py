"""From SOURCE and the options that go with it to a running engine."""

import logging
from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import numpy as np

from playground.engine.engine import Engine
from playground.errors import InputError
from playground.files import sources
from playground.files.reading import PathLike
from playground.files.takes import Take
from playground.ir.types import Shape
from playground.language.sizes import checked_shape
from playground.timeline.takes import Player


def start(
    source: PathLike,
    backend: str = "auto",
    *,
    shape: Shape | None = None,
    seed: int | None = None,
    pattern: str | None = None,
    params: Mapping[str, Any] | None = None,
    pictures: Mapping[str, np.ndarray] | None = None,
) -> Engine:
    """Parameters and pictures are in place before any starting value is worked out."""
    path = sources.locate(source)
    state = sources.open_source(path, pattern)
    shape = state.shape if shape is None else checked_shape(shape)
    seed = state.seed if seed is None else seed
    if is_take(path):
        if params or pictures or (shape, seed) != (state.shape, state.seed):
            raise InputError(
                f"{path} is a take, which plays with the size, seed, parameters and pictures that it was "
                "recorded with; --output-size resamples its picture"
            )
        take, engine = Take(path).verified(), Engine(state, backend)
        Player(engine, take)
        return engine
    fields = {name: values for name, values in state.fields.items() if name not in (pictures or {})}
    if fields and shape and shape != state.shape:
        from playground.files import periodic  # here, as SciPy is slow to load

        logging.getLogger("playground").warning(
            "%s was saved at another size: its fields are resampled to %dx%d", path, *shape[::-1]
        )
        fields = {name: periodic.resample(values, shape) for name, values in fields.items()}
    state = replace(
        state,
        shape=shape,
        seed=seed,
        fields=fields,
        params={**state.params, **(params or {})},
        pictures={**state.pictures, **(pictures or {})},
    )
    engine = Engine(state, backend)
    engine.source = path
    return engine


def is_take(source: PathLike) -> bool:
    return sources.kind_of(sources.locate(source)) == "take"
