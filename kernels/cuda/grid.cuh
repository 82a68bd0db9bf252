// A 2-D array in device memory, and what lies beyond its edges.
#pragma once
#include "complex.cuh"

// With a `Strip`, the columns are stored that many at a time, top to bottom. A column transform then
// reads one unbroken run, while a row transform still fills whole memory sectors.
template <class T, int Strip = 0>
struct Grid {
    static constexpr int STRIP = Strip;
    T* data;
    int rows, cols;

    INLINE T& operator()(int row, int col) const {
        if constexpr (Strip == 0) return data[(long long)row * cols + col];
        else return data[((long long)(unsigned(col) / Strip) * rows + row) * Strip + unsigned(col) % Strip];
    }

    // The cell a constant way on from another, written so that the offset folds into the instruction.
    INLINE T& operator()(int row, int col, int down, int right) const {
        if constexpr (Strip == 0) return (&(*this)(row, col))[(long long)down * cols + right];
        else if (right % Strip == 0) return (&(*this)(row, col))[(long long)right * rows + down * Strip];
        else return (*this)(row + down, col + right);
    }
};

enum class Edge { wrap, zero, clamp, reflect };

INLINE int modulo(int index, int count) {
    const int rest = index % count;
    return rest < 0 ? rest + count : rest;
}

// The cell that an index stands for, or -1 for the zero beyond an edge.
template <Edge Kind>
INLINE int inside(int index, int count) {
    if constexpr (Kind == Edge::wrap) return modulo(index, count);
    if constexpr (Kind == Edge::zero) return index < 0 || index >= count ? -1 : index;
    if constexpr (Kind == Edge::clamp) return index < 0 ? 0 : index >= count ? count - 1 : index;
    const int folded = modulo(index, 2 * count);
    return folded < count ? folded : 2 * count - 1 - folded;
}

// Moves an index onto the grid, and says whether it stood for a zero beyond the edge. It may be up to 128
// cells out, which on a large grid is within one period.
template <Edge Kind>
INLINE bool into_grid(int& index, int count) {
    const bool blank = Kind == Edge::zero && unsigned(index) >= unsigned(count);
    if (Kind == Edge::wrap && count >= 128) index = index < 0 ? index + count : index >= count ? index - count : index;
    else if (Kind == Edge::reflect && count >= 128) index = index < 0 ? ~index : min(index, 2 * count - 1 - index);
    else index = inside<Kind == Edge::zero ? Edge::clamp : Kind>(index, count);
    return blank;
}

template <Edge Kind, class Source>
INLINE auto cell_of(Source a, int row, int col) {
    const int i = inside<Kind>(row, a.rows), j = inside<Kind>(col, a.cols);
    return Kind == Edge::zero && (i < 0 || j < 0) ? 0 : a(i, j);
}

// Beyond 2^30 a position has no fraction left, and would overflow an index.
INLINE int whole(Real position) { return fabs(position) < 0x1p30f ? int(position) : 0; }

// Loads and stores for whichever cells a thread holds. `Cells::each` calls f(slot, row, col) for each.
template <class Cells>
struct Walker {
    template <class Source, class T>
    INLINE void load(Source from, T* values) const {
        static_cast<const Cells*>(this)->each([&](int slot, int row, int col) { values[slot] = from(row, col); });
    }

    template <class Target, class T>
    INLINE void store(const T* values, Target to) const {
        static_cast<const Cells*>(this)->each([&](int slot, int row, int col) { to(row, col) = values[slot]; });
    }
};
