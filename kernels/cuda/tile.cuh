// A block's rectangle of cells: each thread takes a short run down one column.
#pragma once
#include "grid.cuh"

template <int Items>
struct Tile : Walker<Tile<Items>> {
    static constexpr int COUNT = Items, COLS = 64, LAYERS = 4, ROWS = LAYERS * Items, THREADS = COLS * LAYERS;

    int rows, cols;  // of the whole grid
    int top, left, layer, lane;

    INLINE static int across(int cols) { return (cols + COLS - 1) / COLS; }
    INLINE static int count(int rows, int cols) { return (rows + ROWS - 1) / ROWS * across(cols); }

    INLINE Tile(unsigned index, int rows, int cols)
        : rows(rows), cols(cols), top(index / across(cols) * ROWS), left(index % across(cols) * COLS),
          layer(threadIdx.x / COLS), lane(threadIdx.x % COLS) {}

    template <class F>
    INLINE void each(F f) const {
        if (cols % COLS != 0 && left + lane >= cols) return;
        UNROLL for (int slot = 0; slot < Items; ++slot) {
            const int row = top + layer * Items + slot;
            if (rows % ROWS == 0 || row < rows) f(slot, row, left + lane);
        }
    }
};
