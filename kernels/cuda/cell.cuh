// Arithmetic on one cell, with NumPy's meaning where C's differs.
#pragma once
#include "elementary.cuh"

// Unlike fminf and fmaxf, these pass a NaN on.
template <class T> INLINE T minimum(T a, T b) { return a < b || a != a ? a : b; }
template <class T> INLINE T maximum(T a, T b) { return a > b || a != a ? a : b; }
#if __CUDA_ARCH__ >= 800
INLINE float minimum(float a, float b) {
    asm("min.NaN.f32 %0, %0, %1;" : "+f"(a) : "f"(b));
    return a;
}
INLINE float maximum(float a, float b) {
    asm("max.NaN.f32 %0, %0, %1;" : "+f"(a) : "f"(b));
    return a;
}
#endif

INLINE Real sign(Real a) { return a > 0 ? 1.0f : a < 0 ? -1.0f : a; }

INLINE Real floored_remainder(Real a, Real b) {
    const Real rest = fmod(a, b);
    return rest == 0 ? copysign(Real(0), b) : (rest < 0) != (b < 0) ? rest + b : rest;
}

INLINE Real floored_quotient(Real a, Real b) {
    const Real rest = fmod(a, b);
    return b == 0 ? a / b : rint((a - rest) / b) - Real(rest != 0 && (rest < 0) != (b < 0));
}

// Stays zero for as long as every value that it has seen is finite.
struct Guard {
    Real poison = 0;

    INLINE void see(Real a) { poison = fused(a, Real(0), poison); }
    INLINE void see(Complex a) { see(a.x), see(a.y); }
    INLINE void report(unsigned* failed, unsigned code) const {
        if (poison != 0) atomicMax(failed, code);
    }
};

// What changes between replays of a captured graph. The preset's numbers follow it in memory.
struct Uniforms {
    unsigned failed, step, seed_low, seed_high, epoch, padding;  // of the step and its epoch, the low words

    template <class T>
    INLINE T number(int word) const { return *reinterpret_cast<const T*>(reinterpret_cast<const float*>(this + 1) + word); }
};

// In a batch, the launch's second axis is the member, whose arrays and uniforms lie `pitch` bytes apart.
template <class T>
INLINE T* of_member(T* first, long long pitch) { return (T*)((const char*)first + blockIdx.y * pitch); }

// In a graph on a recent card, a kernel is launched as the last blocks of the one before end, and waits here.
// Launching it any sooner is slower: its blocks then crowd onto the multiprocessors that come free first.
INLINE void await_earlier_kernel() {
#if __CUDA_ARCH__ >= 900
    asm volatile("griddepcontrol.wait;" ::: "memory");
#endif
}
