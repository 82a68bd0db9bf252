// Reading a grid at other places than the cell's own. The texture unit is not used: its weights have 8 bits.
#pragma once
#include "grid.cuh"

template <class Source>
INLINE float roll(Source a, float down, float right, int row, int col) {
    return a(modulo(row - whole(down), a.rows), modulo(col - whole(right), a.cols));
}

template <Edge Kind, class Source>
INLINE float sample(Source a, float col, float row) {
    const float left = floorf(col), top = floorf(row), across = col - left, down = row - top;
    const auto along = [&](int i) {
        const auto at = [&](int j) { return Kind == Edge::zero && (i < 0 || j < 0) ? 0.0f : a(i, j); };
        const float first = at(inside<Kind>(whole(left), a.cols)), second = at(inside<Kind>(whole(left) + 1, a.cols));
        return first + (second - first) * across;
    };
    const float upper = along(inside<Kind>(whole(top), a.rows)), lower = along(inside<Kind>(whole(top) + 1, a.rows));
    return upper + (lower - upper) * down;
}

template <Edge Kind, class Source>
INLINE float gather(Source a, float col, float row) { return cell_of<Kind>(a, whole(floorf(row)), whole(floorf(col))); }
