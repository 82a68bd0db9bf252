// A matrix in memory times one cell's channels.
#pragma once
#include "grid.cuh"

template <int Count>
struct Channels {
    float channel[Count];

    INLINE float operator[](int index) const { return channel[index]; }
};

// A large product stays a loop: unrolled, a small neural network takes most of a minute to compile. The loop
// runs over the shorter vector, as whatever it indexes cannot be in registers. Each turn does a tile of the
// matrix, whose weights are loaded four at a time. Every sum is in the order of the given channels.
template <int Count, bool Transposed, class Matrix, int Given>
INLINE Channels<Count> matmul(Matrix matrix, const Channels<Given>& given) {
    constexpr bool SMALL = Count * Given <= 512, WIDENS = Count > Given;
    constexpr int TALL = SMALL || (WIDENS && Count <= 128) ? Count : WIDENS ? 64 : 4;
    constexpr int WIDE = SMALL || !WIDENS ? Given : Given % 4 == 0 ? 4 : 1;
    const float* weights = static_cast<const float*>(__builtin_assume_aligned(matrix.data, 16));
    Channels<Count> out;
    _Pragma("unroll 1") for (int next = 0; next < Count; next += TALL) {
        const int top = Count % TALL && Count > TALL ? min(next, Count - TALL) : next;  // the last may overlap
        float totals[TALL] = {};
        _Pragma("unroll 1") for (int left = 0; left < Given; left += WIDE) {
            const float* tile = weights + (Transposed ? left * Count + top : top * Given + left);
            UNROLL for (int i = 0; i < min(TALL, Count); ++i) {
                UNROLL for (int j = 0; j < WIDE; ++j) {
                    totals[i] = fmaf(tile[Transposed ? j * Count + i : i * Given + j], given.channel[left + j], totals[i]);
                }
            }
        }
        UNROLL for (int i = 0; i < min(TALL, Count); ++i) out.channel[top + i] = totals[i];
    }
    return out;
}
