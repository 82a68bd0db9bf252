// Reading a grid at other places than the cell's own. The texture unit is not used: its weights have 8 bits.
#pragma once
#include "grid.cuh"

template <class Source>
INLINE Real roll(Source a, Real down, Real right, int row, int col) {
    return a(modulo(row - whole(down), a.rows), modulo(col - whole(right), a.cols));
}

// A cell that is at most 128 beyond an edge.
template <Edge Kind, class Source>
INLINE Real nearby(Source a, int row, int col) {
    const bool blank = into_grid<Kind>(row, a.rows) | into_grid<Kind>(col, a.cols);
    const Real found = a(row, col);
    return blank ? 0.0f : found;
}

// The two cells about a position along one axis. With the edge "zero", they may be `blank` ones beyond it.
template <Edge Kind>
struct Between {
    unsigned cell[2];
    bool blank[2];
    Real part;

    INLINE Between(Real position, int count) {
        const Real first = floor(position);
        const int index = whole(first);
        // Whole periods make the index positive, and its remainder is then cheaper.
        const unsigned period = Kind == Edge::reflect ? 2 * count : count;
        const unsigned wrapped = (index + ((1u << 30) / period + 1) * period) % period;
        part = position - first;
        UNROLL for (int next = 0; next < 2; ++next) {
            const unsigned turned = next && wrapped == period - 1 ? 0 : wrapped + next;
            if constexpr (Kind == Edge::wrap) cell[next] = turned;
            else if constexpr (Kind == Edge::reflect) cell[next] = min(turned, period - 1 - turned);
            else cell[next] = min(max(index + next, 0), count - 1);
            blank[next] = Kind == Edge::zero && cell[next] != index + next;
        }
    }
};

template <Edge Kind, class Source>
INLINE Real sample(Source a, Real col, Real row) {
    const Between<Kind> across(col, a.cols), down(row, a.rows);
    const auto along = [&](int i) {
        const auto at = [&](int j) {
            Real found;  // a half spectrum lies in strips; any other grid needs only a 32-bit index
            if constexpr (Source::STRIP == 0) found = a.data[down.cell[i] * a.cols + across.cell[j]];
            else found = a(down.cell[i], across.cell[j]);
            return down.blank[i] || across.blank[j] ? 0.0f : found;
        };
        const Real first = at(0);
        return first + (at(1) - first) * across.part;
    };
    const Real upper = along(0);
    return upper + (along(1) - upper) * down.part;
}

template <Edge Kind, class Source>
INLINE auto gather(Source a, Real col, Real row) { return cell_of<Kind>(a, whole(floor(row)), whole(floor(col))); }

// A picture of bytes, four to a cell of `words`, through a tent filter that reaches so far to either side.
template <int First, int Stride, int Cols, class Source>
INLINE Real texel(Source words, Real col, Real row, Real across, Real down) {
    Real total = 0, weights = 0;
    for (int i = whole(floor(row - down)) + 1; i < whole(ceil(row + down)); ++i) {
        const auto* bytes = reinterpret_cast<const unsigned char*>(&words(inside<Edge::clamp>(i, words.rows), 0));
        for (int j = whole(floor(col - across)) + 1; j < whole(ceil(col + across)); ++j) {
            const Real weight = (down - fabs(i - row)) * (across - fabs(j - col));
            total += weight * bytes[First + Stride * inside<Edge::clamp>(j, Cols)];
            weights += weight;
        }
    }
    return total / weights;
}
