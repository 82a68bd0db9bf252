"""Reads the settings of a page from release 1.0.0, which lists its preset without them."""

from collections.abc import Mapping
from typing import Any

from playground.engine.settings import Settings
from playground.errors import InputError
from playground.export import page_limits
from playground.formats.state import State

_FINISH = "finish."


def settings_of(text: str, file: str, page: Mapping[str, Any]) -> Settings:
    """The settings that a text ran with, by its page's data. That may be a stranger's."""
    try:
        (rows, cols), (low, high) = map(int, page["grid"]), map(int, page["seed"])
        page_limits.check_size((rows, cols))
        values = {str(each["name"]): each["value"] for each in page["params"]}
        preset = State(text, file).preset
        state = State(
            text,
            file,
            (rows, cols),
            high * 2**32 + low,
            speed=float(page["speed"]),
            view=page["view"] if page["view"] in preset.views else None,
            params={name: each for name, each in values.items() if name in preset.params},
            finish={name: values[_FINISH + name] for name in preset.finish if _FINISH + name in values},
            bindings={str(each["name"]): str(each["follows"] or "") for each in page["params"]},
        )
    except InputError:
        raise
    except (KeyError, TypeError, ValueError):
        raise InputError("the page's settings are damaged") from None
    return Settings.of(state)
