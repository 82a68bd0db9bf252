// Whole-field reductions that finish on the device. The order is fixed, whichever block ends last.
#pragma once
#include "monoids.cuh"

constexpr int REDUCTION_THREADS = 256;

// Halves the values again and again, all in the first warp. The result is right in thread 0 only.
template <class Op>
INLINE float block_total(float value) {
    constexpr int WARPS = REDUCTION_THREADS / 32;
    __shared__ float values[REDUCTION_THREADS];
    __syncthreads();
    values[threadIdx.x] = value;
    __syncthreads();
    if (threadIdx.x >= 32) return value;
    float column[WARPS];
    UNROLL for (int warp = 0; warp < WARPS; ++warp) column[warp] = values[32 * warp + threadIdx.x];
    UNROLL for (int half = WARPS / 2; half; half /= 2) {
        UNROLL for (int warp = 0; warp < half; ++warp) column[warp] = Op::join(column[warp], column[warp + half]);
    }
    value = column[0];
    UNROLL for (int half = 16; half; half /= 2) value = Op::join(value, __shfl_down_sync(~0u, value, half));
    return value;
}

// `scratch` holds a ticket, which starts and ends at zero, and then one partial result for each block.
template <class Op>
INLINE void finish_reduction(float value, float* scratch, float* result) {
    __shared__ bool last;
    volatile float* partials = scratch + 1;
    value = block_total<Op>(value);
    if (threadIdx.x == 0) {
        partials[blockIdx.x] = value;
        __threadfence();
        last = atomicInc(reinterpret_cast<unsigned*>(scratch), gridDim.x - 1) == gridDim.x - 1;
    }
    __syncthreads();
    if (!last) return;
    value = Op::identity();
    for (unsigned block = threadIdx.x; block < gridDim.x; block += REDUCTION_THREADS) {
        value = Op::join(value, float(partials[block]));
    }
    value = block_total<Op>(value);
    if (threadIdx.x == 0) *result = value;
}
