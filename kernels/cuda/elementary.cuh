// Quotients, roots, sines and cosines. CUDA's own branch to long code for rare arguments, which stops the
// compiler from overlapping a thread's cells, and can make a kernel too long for the instruction cache.
#pragma once
#include "complex.cuh"

// A number to divide by, with its reciprocal. It is scaled first where that would overflow or vanish.
struct Divisor {
    float scale, value, reciprocal;

    INLINE explicit Divisor(float b)
        : scale(fabsf(b) < 0x1p-64f ? 0x1p64f : fabsf(b) > 0x1p64f ? 0x1p-64f : 1.0f), value(b * scale) {
        asm("rcp.approx.ftz.f32 %0, %1;" : "=f"(reciprocal) : "f"(value));
    }
};

// One correction makes a quotient the nearest float, unless it is within a millionth of a tie.
INLINE float operator/(float a, Divisor b) {
    a *= b.scale;
    const float rough = a * b.reciprocal;
    const float corrected = fmaf(fmaf(-rough, b.value, a), b.reciprocal, rough);
    return fabsf(corrected) > 0 ? corrected : rough;  // which is right for zero, infinity and NaN
}

// The reciprocal of a number that many cells are divided by, as the sum of two floats. They have the same
// sign, so that an infinity stays one.
struct Reciprocal {
    float scale, large, small;

    Reciprocal() = default;
    INLINE Reciprocal(float large, float small) : scale(1), large(large), small(small) {}
    INLINE explicit Reciprocal(Divisor b) : scale(b.scale), large(b.reciprocal * (1 - 0x1p-22f)) {
        const float missing = fmaf(-b.value, large, 1);
        small = missing == missing ? large * fmaf(missing, missing, missing) : large;
    }
};

INLINE float operator*(float a, Reciprocal b) {
    a *= b.scale;
    return fmaf(a, b.large, a * b.small);
}
INLINE ComplexOf<float> operator/(ComplexOf<float> a, Divisor b) { return {a.x / b, a.y / b}; }
INLINE ComplexOf<float> operator*(ComplexOf<float> a, Reciprocal b) { return {a.x * b, a.y * b}; }

INLINE float square_root(float a) {
    const bool tiny = a < 0x1p-64f;
    const float scaled = tiny ? a * 0x1p64f : a;
    float inverse;
    asm("rsqrt.approx.ftz.f32 %0, %1;" : "=f"(inverse) : "f"(scaled));
    const float rough = scaled * inverse, root = fmaf(fmaf(-rough, rough, scaled), 0.5f * inverse, rough);
    return a == a + a ? a * (a < 0 ? 0 : 1) : tiny ? root * 0x1p-32f : root;  // zero and infinity are their own
}

// An angle as whole quarter turns, and a rest that is within about an eighth of a turn of zero.
struct Angle {
    unsigned quarters;
    float rest;
};

// From CUDA's own sine and cosine, which reduce any angle exactly.
__device__ __noinline__ __attribute__((const)) inline Angle reduced_huge_angle(float a) {
    float sine, cosine;
    sincosf(a, &sine, &cosine);
    if (fabsf(sine) <= fabsf(cosine)) return {cosine < 0 ? 2u : 0u, asinf(cosine < 0 ? -sine : sine)};
    return {sine < 0 ? 3u : 1u, asinf(sine < 0 ? cosine : -cosine)};
}

// Takes off pi / 2 in three parts. Adding 1.5 * 2^23 rounds to a whole number, and leaves it in the low bits.
INLINE Angle reduced_small_angle(float a) {
    const float shifted = fmaf(a, 0.636619747f, 0x1.8p23f), n = shifted - 0x1.8p23f;
    const float rest = fmaf(n, 1.71512451e-15f, fmaf(n, 4.37113883e-08f, fmaf(n, -1.57079637f, a)));
    return {__float_as_uint(shifted), rest};
}

INLINE Angle reduced_angle(float a) {
    const Angle usual = reduced_small_angle(a);
    return fabsf(a) > 1e5f ? reduced_huge_angle(a) : usual;
}

// A sine and a cosine of one angle share both polynomials, which are minimax fits up to 0.8.
INLINE float sine(Angle a) {
    const float r = a.rest, z = r * r;
    const float odd = fmaf(r * z, fmaf(fmaf(-1.95030530e-04f, z, 8.33207089e-03f), z, -1.66666538e-01f), r);
    const float even = fmaf(z, fmaf(fmaf(fmaf(2.44191833e-05f, z, -1.38871942e-03f), z, 4.16666418e-02f), z, -0.5f), 1.0f);
    return __uint_as_float(__float_as_uint(a.quarters & 1 ? even : odd) ^ (a.quarters << 30 & 0x80000000u));
}
INLINE float cosine(Angle a) { return sine(Angle{a.quarters + 1, a.rest}); }

// In float64 they are CUDA's own.
INLINE double square_root(double a) { return sqrt(a); }
INLINE double reduced_small_angle(double a) { return a; }
INLINE double reduced_angle(double a) { return a; }
INLINE double sine(double a) { return sin(a); }
INLINE double cosine(double a) { return cos(a); }
