// A running sum of lines[rows] @ lines[cols].T, where the lines are long and few: a matrix's gradient.
//
// Each block takes a tile of the result over one part of the lines, and keeps its own sum. So the order is fixed.
#pragma once
#include "cell.cuh"

// A block is 16 by 16 threads, each with `Down` by `Across` of the results. `picks` has the rows, then the columns.
template <class T, int Rows, int Cols, int Down, int Across, int Parts>
INLINE void outer_sum(const T* lines, long long length, const int* picks, T* sums) {
    constexpr int RUN = 128 / sizeof(T), TALL = 16 * Down, WIDE = 16 * Across, COLUMNS = (Cols + WIDE - 1) / WIDE;
    struct alignas(16) Four {
        T cell[4];
    };
    constexpr int FOURS = RUN / 4, LOADS = ((TALL + WIDE) * FOURS + 255) / 256;
    __shared__ Four held[TALL + WIDE][FOURS + 1];  // padded, so that neighbouring lines lie in different banks
    const int part = blockIdx.x % Parts, top = blockIdx.x / Parts / COLUMNS * TALL, left = blockIdx.x / Parts % COLUMNS * WIDE;
    const int down = threadIdx.x / 16, across = threadIdx.x % 16;
    await_earlier_kernel();

    const Four* sources[LOADS];
    Four next[LOADS];
    UNROLL for (int load = 0; load < LOADS; ++load) {
        const int index = 256 * load + threadIdx.x, line = index / FOURS;
        const int pick = line < TALL ? min(top + line, Rows - 1) : Rows + min(left + line - TALL, Cols - 1);
        sources[load] = reinterpret_cast<const Four*>(lines + picks[pick] * length) + index % FOURS;
        next[load] = sources[load][part * FOURS];
    }
    T totals[Down][Across] = {};
    for (long long run = part; run < length / RUN; run += Parts) {
        __syncthreads();
        UNROLL for (int load = 0; load < LOADS; ++load) {
            const int index = 256 * load + threadIdx.x;
            if (index < (TALL + WIDE) * FOURS) held[index / FOURS][index % FOURS] = next[load];
            if (run + Parts < length / RUN) next[load] = sources[load][(run + Parts) * FOURS];
        }
        __syncthreads();
        _Pragma("unroll 2") for (int four = 0; four < FOURS; ++four) {
            Four a[Down], b[Across];
            UNROLL for (int i = 0; i < Down; ++i) a[i] = held[16 * i + down][four];
            UNROLL for (int j = 0; j < Across; ++j) b[j] = held[TALL + 16 * j + across][four];
            UNROLL for (int k = 0; k < 4; ++k) {
                UNROLL for (int i = 0; i < Down; ++i) {
                    UNROLL for (int j = 0; j < Across; ++j) totals[i][j] = fused(a[i].cell[k], b[j].cell[k], totals[i][j]);
                }
            }
        }
    }
    UNROLL for (int i = 0; i < Down; ++i) {
        UNROLL for (int j = 0; j < Across; ++j) {
            const int row = top + 16 * i + down, col = left + 16 * j + across;
            if (row < Rows && col < Cols) sums[((long long)part * Rows + row) * Cols + col] += totals[i][j];
        }
    }
}

// Adds the parts up, and clears them.
template <class T, int Count, int Parts>
INLINE void take_outer_sum(T* sums, T* out) {
    const int index = blockIdx.x * blockDim.x + threadIdx.x;
    if (index >= Count) return;
    T total = 0;
    _Pragma("unroll 16") for (int part = 0; part < Parts; ++part) total += sums[(long long)part * Count + index];
    for (int part = 0; part < Parts; ++part) sums[(long long)part * Count + index] = 0;
    out[index] = total;
}
