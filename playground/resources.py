"""Where the presets, the kernel sources and the user's folders are."""

import os
from pathlib import Path

APPLICATION = "tensor-playground"
_PACKAGE = Path(__file__).resolve().parent

# A wheel carries both folders inside the package; a checkout keeps them beside it.
_ROOT = _PACKAGE if (_PACKAGE / "presets").is_dir() else _PACKAGE.parent
KERNELS = _ROOT / "kernels" / "cuda"
PRESETS = _ROOT / "presets"
FONTS = _PACKAGE / "ui" / "fonts"


def cache_folder() -> Path:
    """The folder of compiled kernels, tuning results and thumbnails, which is safe to delete."""
    from platformdirs import user_cache_path  # here, as the core runs without it

    return Path(os.environ.get("PLAYGROUND_CACHE") or user_cache_path(APPLICATION))


def data_folder() -> Path:
    """The folder of what belongs to the user: their presets, drafts and autosaves."""
    if given := os.environ.get("PLAYGROUND_DATA"):
        return Path(given)
    from platformdirs import user_data_path

    return user_data_path(APPLICATION)
