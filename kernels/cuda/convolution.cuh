// Direct convolution: from a tile in shared memory for small kernels, and from memory for any other.
#pragma once
#include "tile.cuh"

// A tile's cells with `Down` more rows and `Right` more columns on every side. It lives in shared memory.
template <class T, class Cells, int Down, int Right>
struct Halo {
    static constexpr int ROWS = Cells::ROWS + 2 * Down, COLS = Cells::COLS + 2 * Right;
    T cell[ROWS][COLS];

    // Calls value(row, col) once for each cell, at places up to a tile and a halo beyond the grid.
    template <class F>
    INLINE void fill(const Cells& tile, F value) {
        constexpr int MAIN = (ROWS + Cells::LAYERS - 1) / Cells::LAYERS;
        constexpr int EXTRA = (ROWS * 2 * Right + Cells::THREADS - 1) / Cells::THREADS, WIDTH = Right ? 2 * Right : 1;
        UNROLL for (int turn = 0; turn < MAIN + EXTRA; ++turn) {
            const unsigned extra = (turn - MAIN) * Cells::THREADS + threadIdx.x;
            const int wanted = turn < MAIN ? turn * Cells::LAYERS + tile.layer : extra / WIDTH;
            const int col = turn < MAIN ? tile.lane : Cells::COLS + extra % WIDTH;
            // Spare threads repeat the last row, since a branch here would make each load wait its turn.
            const int row = (turn + 1) * Cells::LAYERS <= ROWS || wanted < ROWS ? wanted : ROWS - 1;
            const T found = value(tile.top - Down + row, tile.left - Right + col);
            if (row == wanted) cell[row][col] = found;
        }
    }

    INLINE void own_cells(const Cells& tile, T* out) const {
        UNROLL for (int slot = 0; slot < Cells::COUNT; ++slot) {
            out[slot] = cell[tile.layer * Cells::COUNT + slot + Down][tile.lane + Right];
        }
    }

    // The kernel's centre is at size / 2. With `Sparse`, its weights are constants and zeros cost nothing.
    template <int Rows, int Cols, bool Sparse>
    INLINE void convolve(const Cells& tile, const T* kernel, T* out) const {
        UNROLL for (int slot = 0; slot < Cells::COUNT; ++slot) out[slot] = T{};
        // Each cell is read once, and goes to every result of this thread that needs it.
        UNROLL for (int source = 0; source < Cells::COUNT + Rows - 1; ++source) {
            const T* line = cell[tile.layer * Cells::COUNT + source + Down - (Rows - 1 - Rows / 2)];
            UNROLL for (int j = 0; j < Cols; ++j) {
                const T value = line[tile.lane + Right + Cols / 2 - j];
                UNROLL for (int slot = 0; slot < Cells::COUNT; ++slot) {
                    const int i = slot + Rows - 1 - source;
                    if (i < 0 || i >= Rows) continue;
                    if constexpr (Sparse) { if (kernel[i * Cols + j] == 0) continue; }
                    out[slot] = fused(kernel[i * Cols + j], value, out[slot]);
                }
            }
        }
    }
};

// The sum of kernel(i, j) value(i, j). Adding up row by row keeps the rounding small on large kernels.
template <class T, class Kernel, class Value>
INLINE T weighted_sum(int rows, int cols, Kernel kernel, Value value) {
    T total{};
    for (int i = 0; i < rows; ++i) {
        T part{};
        for (int j = 0; j < cols; ++j) part = fused(kernel(i, j), value(i, j), part);
        total = total + part;
    }
    return total;
}

// One cell of a convolution with a field that is zero beyond `down` and `right` of its origin.
template <Edge Kind, class Source, class Kernel>
INLINE Real convolve(Source a, Kernel kernel, Real down, Real right, int row, int col) {
    const int top = a.rows / 2 - whole(down), left = a.cols / 2 - whole(right);
    return weighted_sum<Real>(
        min(2 * whole(down) + 1, a.rows), min(2 * whole(right) + 1, a.cols),
        [&](int i, int j) { return kernel(top + i, left + j); },
        [&](int i, int j) { return cell_of<Kind>(a, row + whole(down) - i, col + whole(right) - j); });
}
