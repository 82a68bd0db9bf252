// Whole-field reductions that finish on the device. The order is fixed, whichever block ends last.
//
// `Totals` holds all of a kernel's reductions, so that they share each wait. It starts at their identities,
// and has `join(later)`.
#pragma once
#include "monoids.cuh"

constexpr int REDUCTION_THREADS = 256, REDUCTION_BLOCKS = 1024;

// Builds totals a word at a time, from word(index).
template <class Totals, class F>
INLINE Totals from_words(F word) {
    Totals found;
    UNROLL for (int index = 0; index < sizeof(Totals) / sizeof(Real); ++index) reinterpret_cast<Real*>(&found)[index] = word(index);
    return found;
}

// Halves the values of a warp's first `Lanes` again and again. The result is right in its first lane only.
template <int Lanes, class Totals>
INLINE void join_lanes(Totals& totals) {
    const Real* words = reinterpret_cast<const Real*>(&totals);
    UNROLL for (int half = Lanes / 2; half; half /= 2) {
        totals.join(from_words<Totals>([&](int index) { return __shfl_down_sync(~0u, words[index], half); }));
    }
}

// The result is right in thread 0 only.
template <class Totals>
INLINE void join_block(Totals& totals) {
    constexpr int WARPS = REDUCTION_THREADS / 32, WORDS = sizeof(Totals) / sizeof(Real);
    __shared__ Real of_warps[WORDS][WARPS];
    join_lanes<32>(totals);
    UNROLL for (int index = 0; index < WORDS; ++index) {
        if (threadIdx.x % 32 == 0) of_warps[index][threadIdx.x / 32] = reinterpret_cast<const Real*>(&totals)[index];
    }
    __syncthreads();
    if (threadIdx.x >= 32) return;
    totals = from_words<Totals>([&](int index) { return of_warps[index][threadIdx.x % WARPS]; });
    join_lanes<WARPS>(totals);
}

// True in the one thread that ends with the totals of all the blocks. `scratch` holds a ticket, which starts
// and ends at zero, and then each word's partial results.
template <int Blocks, class Totals>
INLINE bool finish_reduction(Totals& totals, Real* scratch) {
    __shared__ bool last;
    const auto partial = [&](int index, int block) { return scratch + 1 + index * REDUCTION_BLOCKS + block; };
    join_block(totals);
    if constexpr (Blocks == 1) return threadIdx.x == 0;
    if (threadIdx.x == 0) {
        UNROLL for (int index = 0; index < sizeof(Totals) / sizeof(Real); ++index) {
            *partial(index, blockIdx.x) = reinterpret_cast<const Real*>(&totals)[index];
        }
        __threadfence();
        last = atomicInc(reinterpret_cast<unsigned*>(scratch), Blocks - 1) == Blocks - 1;
    }
    __syncthreads();
    if (!last) return false;
    totals = Totals();
    UNROLL for (int first = 0; first < Blocks; first += REDUCTION_THREADS) {
        const int block = first + threadIdx.x, readable = min(block, Blocks - 1);
        const Totals found = from_words<Totals>([&](int index) { return __ldcg(partial(index, readable)); });
        totals.join(block < Blocks ? found : Totals());
    }
    join_block(totals);
    return threadIdx.x == 0;
}
