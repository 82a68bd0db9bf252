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

    // How many of this thread's cells are in the grid.
    INLINE int filled() const {
        const int below = rows - top - layer * Items;
        if ((cols % COLS != 0 && left + lane >= cols) || (rows % ROWS != 0 && below <= 0)) return 0;
        return rows % Items == 0 ? Items : min(below, Items);
    }

    // On most grids there is no branch between two cells, so their loads overlap.
    template <class F>
    INLINE void each(F f) const {
        if (!filled()) return;
        UNROLL for (int slot = 0; slot < Items; ++slot) {
            if (rows % Items == 0 || slot < filled()) f(slot, top + layer * Items + slot, left + lane);
        }
    }
};
