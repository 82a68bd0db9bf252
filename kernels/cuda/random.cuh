// Philox4x32-10: random numbers as a function of their place, the same integers as on the CPU.
#pragma once
#include "cell.cuh"
#include "grid.cuh"

// Two uniform numbers in (0, 1).
INLINE Complex philox(Real i, Real j, unsigned step, unsigned stream, unsigned low, unsigned high) {
    unsigned a = whole(i), b = whole(j), c = step, d = stream;
    UNROLL for (int round = 0; round < 10; ++round) {
        const unsigned long long p = 0xD2511F53ull * a, q = 0xCD9E8D57ull * c;
        a = unsigned(q >> 32) ^ b ^ low, b = unsigned(q);
        c = unsigned(p >> 32) ^ d ^ high, d = unsigned(p);
        low += 0x9E3779B9u, high += 0xBB67AE85u;
    }
    return {(Real(a >> 9) + 0.5f) * 0x1p-23f, (Real(b >> 9) + 0.5f) * 0x1p-23f};
}

// The same as a call. A kernel with a hundred copies of it takes seconds to compile.
__device__ __noinline__ __attribute__((const)) inline Complex
called_philox(Real i, Real j, unsigned step, unsigned stream, unsigned low, unsigned high) {
    return philox(i, j, step, stream, low, high);
}
