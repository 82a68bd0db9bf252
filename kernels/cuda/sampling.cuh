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
INLINE auto gather(Source a, float col, float row) { return cell_of<Kind>(a, whole(floorf(row)), whole(floorf(col))); }

// A picture of bytes, four to a cell of `words`, through a tent filter that reaches so far to either side.
template <int First, int Stride, int Cols, class Source>
INLINE float texel(Source words, float col, float row, float across, float down) {
    float total = 0, weights = 0;
    for (int i = whole(floorf(row - down)) + 1; i < whole(ceilf(row + down)); ++i) {
        const auto* bytes = reinterpret_cast<const unsigned char*>(&words(inside<Edge::clamp>(i, words.rows), 0));
        for (int j = whole(floorf(col - across)) + 1; j < whole(ceilf(col + across)); ++j) {
            const float weight = (down - fabsf(i - row)) * (across - fabsf(j - col));
            total += weight * bytes[First + Stride * inside<Edge::clamp>(j, Cols)];
            weights += weight;
        }
    }
    return total / weights;
}
