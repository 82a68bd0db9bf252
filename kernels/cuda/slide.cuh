// Means down the columns, from a float64 sum that each thread slides along its own stretch of one.
#pragma once
#include "grid.cuh"

template <int Stretch>
struct Slide : Walker<Slide<Stretch>> {
    static constexpr int COUNT = 16, THREADS = 128;
    static_assert(Stretch % COUNT == 0);
    int col, top, end, reach;
    double sum;  // of the window about the row before `top`

    INLINE Slide(unsigned block, int rows, int cols) {
        const int across = (cols + THREADS - 1) / THREADS;
        col = block % across * THREADS + threadIdx.x, top = block / across * Stretch;
        end = col < cols ? min(top + Stretch, rows) : top;
    }

    INLINE bool more() const { return top < end; }
    INLINE void next() { top += COUNT; }

    template <class F>
    INLINE void each(F f) const {
        UNROLL for (int slot = 0; slot < COUNT; ++slot) {
            if (top + slot < end) f(slot, top + slot, col);
        }
    }

    // However wide the window, no cell is read more than twice.
    template <Edge Kind, class Source>
    INLINE void start(Source a, Real radius) {
        reach = whole(radius), sum = 0;
        if (!more()) return;
        const int first = top - 1 - reach, last = top - 1 + reach, span = 2 * reach + 1;
        if constexpr (Kind == Edge::wrap || Kind == Edge::reflect) {
            const int period = Kind == Edge::wrap ? a.rows : 2 * a.rows;
            sum = total<Kind>(a, first, span % period);
            if (span >= period) sum += span / period * total<Kind>(a, 0, period);
        } else {
            sum = total<Kind>(a, max(first, 0), min(last + 1, a.rows) - max(first, 0));
            if (Kind == Edge::clamp && first < 0) sum -= first * double(a(0, col));
            if (Kind == Edge::clamp && last >= a.rows) sum += (last + 1 - a.rows) * double(a(a.rows - 1, col));
        }
    }

    template <Edge Kind, class Source>
    INLINE void means(Source a, Real* out) {
        Real entering[COUNT], leaving[COUNT];
        run<Kind>(a, top + reach, entering), run<Kind>(a, top - reach - 1, leaving);
        const double share = 1.0 / (2 * reach + 1);
        UNROLL for (int slot = 0; slot < COUNT; ++slot) {
            sum += double(entering[slot]) - double(leaving[slot]);
            out[slot] = Real(sum * share);
        }
    }

private:
    // The cells from a row on. Nearly every run lies in one piece, and then needs no index worked out for each.
    template <Edge Kind, class Source>
    INLINE void run(Source a, int first, Real* cells) const {
        first = Kind == Edge::wrap ? modulo(first, a.rows) : first;
        if (first >= 0 && first + COUNT <= a.rows) {
            UNROLL for (int slot = 0; slot < COUNT; ++slot) cells[slot] = a(first, col, slot, 0);
            return;
        }
        UNROLL for (int slot = 0; slot < COUNT; ++slot) {
            const int row = inside<Kind>(first + slot, a.rows);
            cells[slot] = Kind == Edge::zero && row < 0 ? 0.0f : a(row, col);
        }
    }

    template <Edge Kind, class Source>
    INLINE double total(Source a, int first, int count) const {
        double found = 0;
        for (int done = 0; done < count; done += 2 * COUNT) {
            Real cells[2 * COUNT] = {};
            run<Kind>(a, first + done, cells);
            if (done + COUNT < count) run<Kind>(a, first + done + COUNT, cells + COUNT);
            UNROLL for (int slot = 0; slot < 2 * COUNT; ++slot) found += done + slot < count ? cells[slot] : 0.0f;
        }
        return found;
    }
};
