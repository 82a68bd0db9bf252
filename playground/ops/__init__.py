"""The loop's transforms, scans and convolutions, for your own arrays.

A NumPy array gives a NumPy array, computed on the CPU. A PyCUDA, CuPy, PyTorch or JAX array on the GPU
gives a PyCUDA `GPUArray`, computed there. Inputs are never changed.
"""

from numpy.fft import fftfreq, rfftfreq

from playground.ops.convolution import convolve2d
from playground.ops.scans import cummax, cumsum, exclusive_scan, inclusive_scan, smear
from playground.ops.transforms import (
    fft,
    fft2,
    fftn,
    fftshift,
    ifft,
    ifft2,
    ifftn,
    ifftshift,
    irfft,
    irfft2,
    irfftn,
    magnitude,
    phase,
    rfft,
    rfft2,
    rfftn,
    window,
)

__all__ = [
    "convolve2d", "cummax", "cumsum", "exclusive_scan", "fft", "fft2", "fftfreq", "fftn", "fftshift", "ifft",
    "ifft2", "ifftn", "ifftshift", "inclusive_scan", "irfft", "irfft2", "irfftn", "magnitude", "phase",
    "rfft", "rfft2", "rfftfreq", "rfftn", "smear", "window",
]  # fmt: skip
