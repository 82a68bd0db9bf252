// Adding amounts at any places. The sums are 64-bit fixed point, so the order of the atomics changes no bit.
#pragma once
#include "grid.cuh"

// How far to shift a value so that `bound`, which no sum exceeds, comes just short of 2^61.
INLINE int fixed_shift(float bound) {
    int exponent;
    frexpf(bound, &exponent);
    return 61 - exponent;
}

// Two threads to a cell, each adding to one side of its place. Their atomics then mostly share a memory sector.
struct Pairs : Walker<Pairs> {
    static constexpr int COUNT = 1;
    int rows, cols, side;
    unsigned cell;

    INLINE Pairs(unsigned block, int rows, int cols)
        : rows(rows), cols(cols), side(threadIdx.x % 2), cell((block * blockDim.x + threadIdx.x) / 2) {}

    template <class F>
    INLINE void each(F f) const {
        if (cell < unsigned(rows * cols)) f(0, cell / cols, cell % cols);
    }
};

template <Edge Kind, class Sums>
INLINE void deposit(Sums sums, float amount, float col, float row, float bound, int beside) {
    const float left = floorf(col), top = floorf(row), across = col - left, down = row - top;
    const auto fixed = [&](float value) { return __float2ll_rn(ldexpf(value, fixed_shift(bound))); };
    UNROLL for (int below = 0; below < 2; ++below) {
        const int i = inside<Kind>(whole(top) + below, sums.rows), j = inside<Kind>(whole(left) + beside, sums.cols);
        const long long share = fixed(amount * (below ? down : 1 - down) * (beside ? across : 1 - across));
        if (share && i >= 0 && j >= 0) atomicAdd(reinterpret_cast<unsigned long long*>(&sums(i, j)), share);
    }
}

// A bound that is not finite makes every cell NaN.
INLINE float from_fixed(Fixed sum, float bound) {
    return ldexpf(__ll2float_rn(sum), -fixed_shift(bound)) + 0 * bound;
}
