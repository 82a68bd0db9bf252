"""Two-dimensional convolution: direct, separable or through the spectrum, chosen by cost."""

import math
from collections.abc import Collection
from functools import partial, reduce
from types import ModuleType
from typing import Any

import numpy as np

from playground.core.ir import convolution
from playground.errors import InputError, UnknownNameError
from playground.ops.dispatch import run
from playground.ops.operands import Array, as_dtype, float_dtype

METHODS = ("auto", "direct", "separable", "fft")
_EDGES = {"wrap": "wrap", "zero": "zero", "constant": "zero", "reflect": "reflect"}


def convolve2d(a: Any, kernel: Any, method: str = "auto", edge: str = "wrap") -> Any:
    """True convolution over the last two axes, as `scipy.ndimage.convolve`, at `a`'s shape and precision.

    The kernel may have any size, and its centre is at size // 2. `method` is "auto", "direct",
    "separable" or "fft"; `edge` is "wrap", "zero" (SciPy's "constant") or "reflect".
    """
    method, edge = _known("method", method, METHODS), _EDGES[_known("edge", edge, _EDGES)]
    return run(partial(_convolved, method=method, edge=edge), a, kernel)


def _known(kind: str, given: str, names: Collection[str]) -> str:
    if (name := str(given).strip().lower()) not in names:
        raise UnknownNameError(kind, given, names)
    return name


def _convolved(arrays: ModuleType, a: Array, kernel: Array, method: str, edge: str) -> Array:
    if len(a.shape) < 2:
        raise InputError(f"convolve2d needs an array of two or more axes, not one of shape {a.shape}")
    if len(kernel.shape) != 2 or 0 in kernel.shape:
        raise InputError(f"a kernel has rows and columns, such as [[1, 2, 1]], not the shape {kernel.shape}")
    dtype = float_dtype(a.dtype, complex=kernel.dtype.kind == "c")
    if 0 in a.shape:
        return arrays.converted(a, dtype)
    a = as_dtype(arrays, a, dtype)
    kernel = kernel.astype(dtype) if isinstance(kernel, np.ndarray) else as_dtype(arrays, kernel, dtype)
    if method == "auto":
        method = cheapest(kernel)
        # Only the direct sum keeps a NaN or an infinity to the cells that it touches.
        if method != "direct" and not (arrays.all_finite(a) and _is_finite(arrays, kernel)):
            method = "direct"
    return {"direct": _direct, "separable": _separable, "fft": _spectral}[method](arrays, a, kernel, edge)


def cheapest(kernel: Array) -> str:
    """Choose the quickest method. A kernel on the GPU is not copied back to see if it is separable."""

    def rank() -> int | None:
        return len(_terms(kernel)) if isinstance(kernel, np.ndarray) and np.isfinite(kernel).all() else None

    return convolution.cheapest(kernel.shape, math.prod(kernel.shape), rank, transforms=3)


def _is_finite(arrays: ModuleType, kernel: Array) -> bool:
    return bool(np.isfinite(kernel).all()) if isinstance(kernel, np.ndarray) else arrays.all_finite(kernel)


def _terms(kernel: np.ndarray) -> list[tuple[np.ndarray, np.ndarray]]:
    """The pairs of a column and a row whose outer products add up to the kernel."""
    return convolution.separate(kernel, 2 * float(np.finfo(kernel.dtype).eps)) or [(kernel[:, 0], kernel[0])]


def _centre(kernel: Array) -> tuple[int, int]:
    return kernel.shape[0] // 2, kernel.shape[1] // 2


def _direct(arrays: ModuleType, a: Array, kernel: Array, edge: str) -> Array:
    return arrays.convolve(a, kernel, edge, _centre(kernel))


def _separable(arrays: ModuleType, a: Array, kernel: Array, edge: str) -> Array:
    weights = kernel if isinstance(kernel, np.ndarray) else arrays.download(kernel)
    if not np.isfinite(weights).all():
        raise InputError('a kernel with NaN or infinite weights cannot be separated; use method="direct"')

    def both_passes(down: np.ndarray, across: np.ndarray) -> Array:
        rows = _direct(arrays, a, across[None].astype(a.dtype), edge)
        return _direct(arrays, rows, down[:, None].astype(a.dtype), edge)

    return reduce(partial(arrays.pointwise, "add"), (both_passes(*term) for term in _terms(weights)))


def _spectral(arrays: ModuleType, a: Array, kernel: Array, edge: str) -> Array:
    from scipy.fft import next_fast_len  # here, to keep SciPy out of `import playground`

    source, centre, lengths = a, _centre(kernel), a.shape[-2:]
    if edge != "wrap":
        # Pad by the kernel's reach, and centre it on its last tap: the answer then starts at index 0.
        last = (kernel.shape[0] - 1, kernel.shape[1] - 1)
        source = arrays.padded(a, (last[0] - centre[0], last[1] - centre[1]), centre, edge)
        centre, lengths = last, tuple(next_fast_len(side, real=True) for side in source.shape[-2:])

    def transform(values: Array, inverse: bool = False) -> Array:
        rank, scale = len(values.shape), 1 / math.prod(lengths) if inverse else 1.0
        real = a.dtype.kind == "f"
        return arrays.transform(
            values, (rank - 2, rank - 1), lengths, inverse=inverse, real=real, scale=scale
        )

    gain = transform(
        arrays.folded(arrays.upload(kernel) if isinstance(kernel, np.ndarray) else kernel, lengths, centre)
    )
    result = transform(arrays.pointwise("multiply", transform(source), gain), inverse=True)
    return result if result.shape == a.shape else arrays.converted(result, a.dtype, a.shape)
