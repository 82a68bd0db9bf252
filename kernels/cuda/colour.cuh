// Values in 0..1 to RGBA8 pixels.
#pragma once
#include "complex.cuh"

INLINE unsigned level(float value, int levels) {
    return unsigned(fminf(fmaxf(value, 0.0f), 1.0f) * float(levels - 1) + 0.5f);  // NaN shows as 0
}

template <class Palette>
INLINE auto colour(Palette palette, float value) { return palette(0, level(value, palette.cols)); }

INLINE unsigned colour(float red, float green, float blue) {
    return level(red, 256) | level(green, 256) << 8 | level(blue, 256) << 16 | 255u << 24;
}
