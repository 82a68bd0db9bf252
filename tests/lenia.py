"""Lenia's rule in float64 NumPy, from the kernels as its files list them."""

from fractions import Fraction

import numpy as np


def kernel_weights(shape, radius, heights, kn):
    rows, cols = (np.fft.fftfreq(side, 1 / side) for side in shape)
    reach = len(heights) * np.hypot(rows[:, None], cols) / radius
    q = reach % 1
    band = 1.0 * ((q >= 0.25) & (q <= 0.75))
    with np.errstate(divide="ignore"):
        core = [(4 * q * (1 - q)) ** 4, np.exp(4 - 1 / (q * (1 - q))), band, band + 0.5 * (q < 0.25)][kn - 1]
    weights = np.take([*heights, 0], reach.astype(int), mode="clip") * core
    return weights / weights.sum()


def lenia_step(cells, kernels):
    """`cells` is rows by columns, with or without channels."""
    a, first = np.atleast_3d(cells).astype(float), kernels[0]
    gains, weights = np.zeros_like(a), np.zeros(a.shape[2])
    for kernel in kernels:
        (source, target), h, s = kernel.get("c", (0, 0)), kernel.get("h", 1), kernel["s"]
        heights = [float(Fraction(part)) for part in kernel["b"].split(",")]
        K = kernel_weights(a.shape[:2], first["R"] * kernel.get("r", 1), heights, kernel.get("kn", 1))
        d = np.fft.ifft2(np.fft.fft2(a[..., source]) * np.fft.fft2(K)).real - kernel["m"]
        bells = np.maximum(0, 1 - d**2 / (9 * s**2)) ** 4, np.exp(-(d**2) / (2 * s**2)), abs(d) <= s
        gains[..., target] += h * (2 * bells[first.get("gn", 1) - 1] - 1)
        weights[target] += h
    change = gains / np.where(weights, weights, 1) / first["T"]
    return np.clip(a + change, 0, 1).reshape(cells.shape)
