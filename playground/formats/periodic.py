"""Resampling a field so that its opposite edges still meet."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from playground.core.ir.types import Shape

_FADE = 1 / 8  # the share of a side, at each end, over which cropped edges are blended
_UNRELATED = 0.1  # the correlation of neighbours, below which an average of them means nothing


def resample_all(fields: Mapping[str, Any], shape: Shape) -> dict[str, np.ndarray]:
    return {name: resample(np.asarray(values), shape) for name, values in fields.items()}


def resample(values: np.ndarray, shape: Shape) -> np.ndarray:
    """Scale a field to cover `shape` and crop it about the centre. No value leaves the original range."""
    if np.iscomplexobj(values):
        return resample(values.real, shape) + 1j * resample(values.imag, shape)
    if values.ndim == 3:
        return np.dstack([resample(channel, shape) for channel in np.moveaxis(values, 2, 0)])
    field = result = np.asarray(values, np.result_type(values, np.float32))
    if len(field) == 1:  # a line keeps its whole length, and fills any more rows with stripes
        line = _resampled_rows(field.T, shape[1], shape[1] / field.size).T
        return line.clip(field.min(), field.max()).astype(field.dtype).repeat(shape[0], axis=0)
    scale = max(new / old for new, old in zip(shape, field.shape, strict=True))
    if _is_scattered(field):
        return field[np.ix_(*(_nearest(*sides, scale) for sides in zip(field.shape, shape, strict=True)))]
    for side in shape:
        result = _resampled_rows(result, side, scale).T
    return np.ascontiguousarray(np.clip(result, field.min(), field.max()), field.dtype)


def _is_scattered(field: np.ndarray) -> bool:
    """Whether cells have nothing to do with their neighbours, as when each holds a particle."""
    swing = field - field.mean(dtype=np.float64)
    shared = max(abs(np.vdot(swing, np.roll(swing, 1, axis))) for axis in (0, 1))
    return bool(shared < _UNRELATED * np.vdot(swing, swing))


def _nearest(old: int, new: int, scale: float) -> np.ndarray:
    return ((np.arange(new) + 0.5 - new / 2) / scale + old / 2).astype(int)


def _resampled_rows(field: np.ndarray, rows: int, scale: float) -> np.ndarray:
    # Splines, since a view that lights the field's slope shows every kink of a plainer cubic.
    from scipy import ndimage  # here, as SciPy is slow to load

    if scale < 1:
        field = ndimage.gaussian_filter1d(field, np.sqrt(1 / scale**2 - 1) / 2, axis=0, mode="wrap")
    coefficients = ndimage.spline_filter1d(field, axis=0, mode="grid-wrap")
    return _weights(len(field), rows, scale) @ coefficients


def _weights(old: int, new: int, scale: float) -> Any:
    """Each new row's share of each old row's spline.

    Cropping parts edges that met, so rows from beyond each end wrap around and fade in at the other.
    Where nothing is cropped, the two that are blended are the same row.
    """
    from scipy import sparse
    from scipy.interpolate import BSpline

    margin = max(1, int(_FADE * new))
    rows = np.arange(-margin, new + margin)
    inside = np.clip((np.minimum(rows, new - 1 - rows) + 0.5) / margin, -1, 1)
    fade = 0.5 + 0.5 * np.sin(np.pi / 2 * inside)
    places = (rows - (new - 1) / 2) / scale + (old - 1) / 2
    taps = np.floor(places).astype(int) + np.arange(-1, 3)[:, None]
    weights = fade * BSpline.basis_element(np.arange(-2, 3))(places - taps)
    targets = np.broadcast_to(rows % new, taps.shape)
    return sparse.coo_array((weights.ravel(), (targets.ravel(), taps.ravel() % old)), (new, old))
