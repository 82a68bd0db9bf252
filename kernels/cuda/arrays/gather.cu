// Copies any strided array into C order, for playground.ops: converting, padding or rolling it.
// The caller defines the types In and Out, RANK and EDGE.
#include "grid.cuh"

// Along each axis, cell i comes from cell (i - shift) mod size - before of the source.
struct Axes {
    long long size[RANK], source_size[RANK], stride[RANK], shift[RANK], before[RANK];
};

template <class T> INLINE T real_part(T a) { return a; }
template <class T> INLINE T real_part(ComplexOf<T> a) { return a.x; }
template <class T> INLINE int imag_part(T) { return 0; }
template <class T> INLINE T imag_part(ComplexOf<T> a) { return a.y; }

INLINE float real_part(Half a) {
    const unsigned sign = (a.bits & 0x8000u) << 16, rest = (a.bits & 0x7fffu) << 13;
    const float size = rest >= 0x0f800000u ? __uint_as_float(rest | 0x7f800000u) : __uint_as_float(rest) * 0x1p112f;
    return sign ? -size : size;
}

INLINE void convert(Half a, double, Half& out) { out = a; }  // halves are only ever moved
template <class T> INLINE void convert(In a, double scale, T& out) {
    out = scale == 1 ? T(real_part(a)) : T(real_part(a)) * T(scale);
}
template <class T> INLINE void convert(In a, double scale, ComplexOf<T>& out) {
    out = ComplexOf<T>{T(real_part(a)), T(imag_part(a))} * T(scale);
}

extern "C" __global__ void gather(const char* source, Out* target, long long count, double scale, Axes axes) {
    const long long cell = (long long)blockIdx.x * blockDim.x + threadIdx.x;
    if (cell >= count) return;
    long long rest = cell;
    bool blank = false;
    UNROLL for (int axis = RANK - 1; axis >= 0; --axis) {
        long long index = rest % axes.size[axis] - axes.shift[axis];
        rest /= axes.size[axis];
        index += (index < 0 ? axes.size[axis] : 0) - axes.before[axis];
        if (index < 0 || index >= axes.source_size[axis]) index = inside<EDGE>(index, axes.source_size[axis]);
        blank |= index < 0;
        source += index * axes.stride[axis];
    }
    if (blank) target[cell] = Out{}; else convert(*reinterpret_cast<const In*>(source), scale, target[cell]);
}
