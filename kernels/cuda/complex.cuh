// Complex numbers. Everything is compiled with contraction off, so a product is fused only where it says fma:
// that keeps the bits the same however the kernels are merged and shaped.
#pragma once

#define INLINE __device__ __forceinline__
#define UNROLL _Pragma("unroll")

// A step in float64 defines DOUBLE before it includes anything.
#ifdef DOUBLE
using Real = double;
#else
using Real = float;
#endif

template <class T>
struct alignas(2 * sizeof(T)) ComplexOf {
    T x, y;
};
using Complex = ComplexOf<Real>;

using Fixed = long long;

// float16, which is only ever converted from.
struct Half {
    unsigned short bits;
};

INLINE float fused(float a, float b, float c) { return fmaf(a, b, c); }
INLINE double fused(double a, double b, double c) { return fma(a, b, c); }

#define FOR_COMPLEX template <class T> INLINE ComplexOf<T>

FOR_COMPLEX conj(ComplexOf<T> a) { return {a.x, -a.y}; }
FOR_COMPLEX swapped(ComplexOf<T> a) { return {a.y, a.x}; }
FOR_COMPLEX operator-(ComplexOf<T> a) { return {-a.x, -a.y}; }
FOR_COMPLEX operator+(ComplexOf<T> a, ComplexOf<T> b) { return {a.x + b.x, a.y + b.y}; }
FOR_COMPLEX operator+(ComplexOf<T> a, T b) { return {a.x + b, a.y}; }
FOR_COMPLEX operator+(T a, ComplexOf<T> b) { return {a + b.x, b.y}; }
FOR_COMPLEX operator-(ComplexOf<T> a, ComplexOf<T> b) { return {a.x - b.x, a.y - b.y}; }
FOR_COMPLEX operator-(ComplexOf<T> a, T b) { return {a.x - b, a.y}; }
FOR_COMPLEX operator-(T a, ComplexOf<T> b) { return {a - b.x, -b.y}; }
FOR_COMPLEX operator*(ComplexOf<T> a, T b) { return {a.x * b, a.y * b}; }
FOR_COMPLEX operator*(T a, ComplexOf<T> b) { return {a * b.x, a * b.y}; }
FOR_COMPLEX operator/(ComplexOf<T> a, T b) { return {a.x / b, a.y / b}; }

FOR_COMPLEX operator*(ComplexOf<T> a, ComplexOf<T> b) {
    return {fused(a.x, b.x, -(a.y * b.y)), fused(a.x, b.y, a.y * b.x)};
}

FOR_COMPLEX fused(T a, ComplexOf<T> b, ComplexOf<T> c) { return {fused(a, b.x, c.x), fused(a, b.y, c.y)}; }
FOR_COMPLEX fused(ComplexOf<T> a, ComplexOf<T> b, ComplexOf<T> c) { return a * b + c; }

// Scaled first, so that the squares neither overflow nor vanish.
INLINE Complex operator/(Complex a, Complex b) {
    const Real size = fmax(fabs(b.x), fabs(b.y));
    const Complex unit = b / size;
    return a * conj(unit) / (size * fused(unit.x, unit.x, unit.y * unit.y));
}
INLINE Complex operator/(Real a, Complex b) { return Complex{a, 0} / b; }
INLINE bool operator==(Complex a, Complex b) { return a.x == b.x && a.y == b.y; }

INLINE float magnitude(float a) { return fabsf(a); }
INLINE double magnitude(double a) { return fabs(a); }
INLINE float magnitude(ComplexOf<float> a) { return hypotf(a.x, a.y); }
INLINE double magnitude(ComplexOf<double> a) { return hypot(a.x, a.y); }
