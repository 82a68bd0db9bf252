// What butterflies are made of. Each length's own is generated, and included as "butterfly8.cuh" and so on.
#pragma once
#include "complex.cuh"

// The forward transform of N points held in registers.
template <int N>
INLINE void butterfly(Complex* v);

INLINE Complex times(Complex a, Complex b) { return a * b; }
INLINE Complex clockwise(Complex a) { return {a.y, -a.x}; }
INLINE Complex anticlockwise(Complex a) { return {-a.y, a.x}; }

// exp(-2 pi i k / N), worked out by the compiler.
template <int N>
struct Roots {
    Real x[N] = {}, y[N] = {};

    __device__ constexpr Roots() {
        for (int k = 0; k < N; ++k) {
            const double angle = -6.283185307179586476925 * (2 * k > N ? k - N : k) / N;
            double cos = 0, sin = 0, term = 1;
            for (int power = 0; power < 36; power += 2) {
                cos += term, term *= angle / (power + 1);
                sin += term, term *= -angle / (power + 2);
            }
            x[k] = Real(cos), y[k] = Real(sin);
        }
    }
};

// a exp(-2 pi i k / N), for a k that is constant once the loops are unrolled.
template <int N>
INLINE Complex turned(Complex a, int k) {
    constexpr Roots<N> roots;
    if (k == 0) return a;
    if (4 * k == N) return {a.y, -a.x};
    if (2 * k == N) return -a;
    if (4 * k == 3 * N) return {-a.y, a.x};
    return a * Complex{roots.x[k], roots.y[k]};
}
