// A matrix in memory times one cell's channels.
#pragma once
#include "grid.cuh"

template <int Count>
struct Channels {
    Real channel[Count];

    INLINE Real operator[](int index) const { return channel[index]; }
};

// A matrix as `Count` rows of `Given` weights, where it lies.
template <int Count, int Given, bool Transposed>
struct Weights {
    static constexpr int COUNT = Count;
    const Real* data;

    INLINE Real operator()(int i, int j) const { return data[Transposed ? j * Count + i : i * Given + j]; }
};

// The same in shared memory, which gives a weight to many threads twice as fast. Rows are padded so that they
// can be loaded four weights at a time, and so that those of neighbouring threads lie in different banks.
template <int Count, int Given>
struct SharedWeights {
    static constexpr int COUNT = Count, PITCH = (Given + 3) / 4 * 4 + 4;
    Real* data;

    // A barrier must follow.
    template <class Source>
    INLINE SharedWeights(Real* memory, Source weights, int threads) : data(memory) {
        _Pragma("unroll 8") for (unsigned index = threadIdx.x; index < Count * Given; index += threads) {
            data[index / Given * PITCH + index % Given] = weights(index / Given, index % Given);
        }
    }

    INLINE Real operator()(int i, int j) const { return data[i * PITCH + j]; }
};

// Each sum is in the order of the given channels, however the work is tiled.
//
// With a `Group` of 4, which needs whole warps, four threads pool their cells. Each takes a quarter of the rows
// for all four, so that a weight is loaded once for four products.
//
// A large product stays a loop: unrolled, a small neural network takes most of a minute to compile. The loop
// runs over the shorter vector, as whatever it indexes cannot be in registers.
template <int Group, class Matrix, int Given>
INLINE Channels<Matrix::COUNT> matmul(Matrix weights, const Channels<Given>& given) {
    constexpr int COUNT = Matrix::COUNT;
    constexpr bool SMALL = COUNT * Given <= 512, WIDENS = COUNT > Given;
    constexpr int MOST = SMALL ? COUNT : !WIDENS ? 4 * Group : COUNT <= 128 ? 128 : 64;
    constexpr int TALL = MOST < COUNT ? MOST : COUNT, WIDE = SMALL || !WIDENS ? Given : Given % 4 == 0 ? 4 : 1;
    const int own = threadIdx.x % Group;
    Channels<COUNT> out;
    _Pragma("unroll 1") for (int next = 0; next < COUNT; next += TALL) {
        const int top = COUNT % TALL ? min(next, COUNT - TALL) : next;  // the last tile may overlap
        Real totals[TALL / Group][Group] = {};  // of this thread's rows, for the cell of thread `own ^ other`
        _Pragma("unroll 1") for (int left = 0; left < Given; left += WIDE) {
            UNROLL for (int j = 0; j < WIDE; ++j) {
                Real cells[Group] = {given.channel[left + j]};
                UNROLL for (int other = 1; other < Group; ++other) cells[other] = __shfl_xor_sync(~0u, cells[0], other);
                UNROLL for (int i = 0; i < TALL / Group; ++i) {
                    const Real weight = weights(top + Group * i + own, left + j);
                    UNROLL for (int other = 0; other < Group; ++other) totals[i][other] = fused(weight, cells[other], totals[i][other]);
                }
            }
        }
        UNROLL for (int i = 0; i < TALL / Group; ++i) {
            Real* found = totals[i];  // each thread gets its own cell's totals back, and puts them in order
            UNROLL for (int other = 1; other < Group; ++other) found[other] = __shfl_xor_sync(~0u, found[other], other);
            UNROLL for (int bit = 1; bit < Group; bit *= 2) {
                UNROLL for (int row = 0; row < Group; ++row) {
                    const Real first = found[row], second = found[row ^ bit];
                    if (row & bit) continue;
                    found[row] = own & bit ? second : first;
                    found[row ^ bit] = own & bit ? first : second;
                }
            }
            UNROLL for (int row = 0; row < Group; ++row) out.channel[top + Group * i + row] = found[row];
        }
    }
    return out;
}
