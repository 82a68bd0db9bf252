// Values in 0..1 to RGBA8 pixels.
#pragma once
#include "complex.cuh"

INLINE unsigned level(Real value, int levels) {
    return unsigned(fmin(fmax(value, Real(0)), Real(1)) * Real(levels - 1) + 0.5f);  // NaN shows as 0
}

template <class Palette>
INLINE auto colour(Palette palette, Real value) { return palette(0, level(value, palette.cols)); }

INLINE unsigned colour(Real red, Real green, Real blue) {
    return level(red, 256) | level(green, 256) << 8 | level(blue, 256) << 16 | 255u << 24;
}
