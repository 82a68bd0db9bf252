// A matrix in memory times one cell's channels.
#pragma once
#include "grid.cuh"

template <int Count>
struct Channels {
    float channel[Count];

    INLINE float operator[](int index) const { return channel[index]; }
};

// A large product stays a loop: unrolled, a small neural network takes most of a minute to compile.
template <int Count, bool Transposed, class Matrix, int Given>
INLINE Channels<Count> matmul(Matrix matrix, const Channels<Given>& given) {
    Channels<Count> out;
#pragma unroll(Count * Given <= 512 ? Count : 2)
    for (int i = 0; i < Count; ++i) {
        float total = 0;
        UNROLL for (int j = 0; j < Given; ++j) total = fmaf(Transposed ? matrix(j, i) : matrix(i, j), given.channel[j], total);
        out.channel[i] = total;
    }
    return out;
}
