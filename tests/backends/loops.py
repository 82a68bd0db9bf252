"""Steps that the CUDA tests share."""

from tests.core.language.texts import preset

LENIA = preset(
    """
ring = exp(-((hypot(col - width // 2, row - height // 2) - 3) / 1.5)**2)
K = rfft2(ifftshift(ring / sum(ring)))
a = clip(a + 0.1 * (2 * exp(-((irfft2(rfft2(a) * K) - m) / s)**2 / 2) - 1), 0, 1)
""",
    "m = 0.25\ns = 0.06",
    a="0.5 * uniform()",
)

# Every kind of kernel, and both kinds of spectrum.
EVERYTHING = preset(
    """
u = irfft2(rfft2(a) * exp(-9 * f + 2j * pi * fx)) + laplacian(b) / 8 + warp(b, k * mean(a * a))
v = smear(a, k, axis=0) + cumsum(b, axis=1) / width + box(a, 2) - max(b, axis=0)
a, b = tanh(u + 0.1 * noise()), tanh(v + real(z))
z = ifft2(fft2(z) * exp(9j * f)) * exp(1j * a)
""",
    "k = 0.6",
    a="noise()",
    b="sin(9 * r)",
    z="exp(1j * theta)",
)

STENCILS = preset(
    "a, b = a + 0.1 * laplacian(a) + k * b, 0.9 * b + 0.05 * laplacian(a * b, edge='reflect')",
    "k = 0.1",
    a="uniform()",
    b="sin(9 * r)",
)
