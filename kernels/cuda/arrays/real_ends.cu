// A real line's spectrum has no imaginary part at zero frequency or at Nyquist. NumPy ignores any that it
// is given, but cuFFT's result would be undefined, so this clears them. The caller defines T.
#include "complex.cuh"

extern "C" __global__ void real_ends(ComplexOf<T>* spectra, long long lines, long long length) {
    const long long line = (long long)blockIdx.x * blockDim.x + threadIdx.x;
    if (line >= lines) return;
    ComplexOf<T>* spectrum = spectra + line * (length / 2 + 1);
    spectrum[0].y = 0;
    if (length % 2 == 0) spectrum[length / 2].y = 0;
}
