// Whole-field reductions that finish on the device. The order is fixed, whichever block ends last.
#pragma once
#include "monoids.cuh"

constexpr int REDUCTION_THREADS = 256;

template <class Op>
INLINE float block_total(float value) {
    __shared__ float values[REDUCTION_THREADS];
    __syncthreads();
    values[threadIdx.x] = value;
    for (unsigned half = REDUCTION_THREADS / 2; half; half /= 2) {
        __syncthreads();
        if (threadIdx.x < half) values[threadIdx.x] = value = Op::join(value, values[threadIdx.x + half]);
    }
    return value;  // right in thread 0 only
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
