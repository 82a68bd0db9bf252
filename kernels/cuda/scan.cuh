// Scans along lines of any length, a stretch at a time, in an order that never varies.
//
//     for (lines.start(length); lines.more(); lines.next()) { fill values; lines.scan(values); use them; }
#pragma once
#include "grid.cuh"
#include "monoids.cuh"

// A line is shared by `Threads`, each with `Items` cells of a stretch; a block takes `Lines` side by side.
// Along rows (axis 1) that is one line, whose cells pass through shared memory so that loads are contiguous.
template <class Op, int Axis, bool Reverse, int Lines, int Threads, int Items>
struct Scan : Walker<Scan<Op, Axis, Reverse, Lines, Threads, Items>> {
    using Value = typename Op::Value;
    static constexpr int COUNT = Items, STRETCH = Threads * Items, GROUP = Threads > 64 ? 16 : 8;
    static_assert(Threads % GROUP == 0 && (Axis == 0 || Lines == 1));

    struct Shared {
        Value threads[Threads][Lines], groups[Threads / GROUP][Lines];
        Value cells[Axis == 1 ? Threads * (Items + 1) : 1];
    };

    Shared& shared;
    int lane, thread, line, length, position, end;
    bool active;
    Value carry = Op::identity();  // everything before this stretch

    INLINE Scan(Shared& shared, int block, int lines, int length)
        : shared(shared), lane(threadIdx.x % Lines), thread(threadIdx.x / Lines), line(block * Lines + lane),
          length(length), active(lines % Lines == 0 || line < lines) {}

    INLINE void start(int until, int from = 0) { position = from, end = until; }
    INLINE bool more() const { return position < end; }
    INLINE void next() { position += STRETCH; }
    INLINE bool leads() const { return active && thread == 0; }

    template <class F>
    INLINE void each(F f) const {
        if (!active) return;
        UNROLL for (int slot = 0; slot < Items; ++slot) {
            if (!holds(slot)) continue;
            const int index = Reverse ? length - 1 - place(slot) : place(slot);
            f(slot, Axis == 1 ? line : index, Axis == 1 ? index : line);
        }
    }

    // Adds a stretch to the carry, and leaves `values` spoilt.
    INLINE void absorb(Value* values) { before_thread(values); }

    // A line that `Wraps` starts from what it comes round to, and must be all in one stretch.
    template <bool Exclusive, bool Wraps = false>
    INLINE void scan(Value* values) {
        Value before = before_thread(values);
        if constexpr (Wraps) before = Op::join(Op::seamless(carry), before);
        UNROLL for (int slot = Items - 1; slot >= 0; --slot) {
            const int last = slot - Exclusive;
            values[slot] = last < 0 ? before : Op::join(before, values[last]);
        }
        if constexpr (Axis == 1) {
            UNROLL for (int slot = 0; slot < Items; ++slot) staged(thread * Items + slot) = values[slot];
            __syncthreads();
            UNROLL for (int slot = 0; slot < Items; ++slot) values[slot] = staged(slot * Threads + thread);
        }
    }

    // After `scan`, the sums of a row that is all in one stretch, as `box` reads them.
    struct Sums {
        const Value* cells;
        int rows, cols;
        INLINE Value operator()(int, unsigned index) const { return cells[index + index / Items]; }
    };
    INLINE Sums sums() const { return {shared.cells, 1, length}; }

private:
    INLINE int place(int slot) const {
        return position + (Axis == 1 ? slot * Threads + thread : thread * Items + slot);
    }
    INLINE bool holds(int slot) const { return end % STRETCH == 0 || place(slot) < end; }
    INLINE Value& staged(unsigned index) { return shared.cells[index + index / Items]; }

    // Scans each thread's own run in place, moves the carry on, and returns all that lies before the run.
    INLINE Value before_thread(Value* values) {
        UNROLL for (int slot = 0; slot < Items; ++slot) {
            if (!active || !holds(slot)) values[slot] = Op::identity();
        }
        __syncthreads();
        if constexpr (Axis == 1) {
            UNROLL for (int slot = 0; slot < Items; ++slot) staged(slot * Threads + thread) = values[slot];
            __syncthreads();
            UNROLL for (int slot = 0; slot < Items; ++slot) values[slot] = staged(thread * Items + slot);
        }
        UNROLL for (int slot = 1; slot < Items; ++slot) values[slot] = Op::join(values[slot - 1], values[slot]);
        shared.threads[thread][lane] = values[Items - 1];
        __syncthreads();
        const int group = thread / GROUP, rank = thread % GROUP;
        Value within = Op::identity();
        UNROLL for (int other = 0; other < GROUP - 1; ++other) {
            if (other < rank) within = Op::join(within, shared.threads[group * GROUP + other][lane]);
        }
        if (rank == GROUP - 1) shared.groups[group][lane] = Op::join(within, values[Items - 1]);
        __syncthreads();
        Value earlier = Op::identity(), stretch = Op::identity();
        UNROLL for (int other = 0; other < Threads / GROUP; ++other) {
            if (other == group) earlier = stretch;
            stretch = Op::join(stretch, shared.groups[other][lane]);
        }
        const Value before = Op::join(carry, Op::join(earlier, within));
        carry = Op::join(carry, stretch);
        return before;
    }
};

// The mean of 2 radius + 1 cells along an axis, from the line's inclusive running sums. Those are float64:
// in float32, small boxes would drown in their rounding.
template <int Axis, Edge Kind, class Sums>
INLINE Real box(Sums sums, Real radius, int row, int col) {
    const int count = Axis == 1 ? sums.cols : sums.rows, reach = whole(radius);
    const auto at = [&](int index) { return double(Axis == 1 ? sums(row, index) : sums(index, col)); };
    const int last = (Axis == 1 ? col : row) + reach, before = last - 2 * reach - 1;
    if constexpr (Kind == Edge::wrap) {
        const int laps = ((last - modulo(last, count)) - (before - modulo(before, count))) / count;
        double sum = at(modulo(last, count)) - at(modulo(before, count));
        if (laps) sum += laps * at(count - 1);
        return Real(sum) / Real(2 * reach + 1);
    }
    const auto first = [&](int cells) { return cells ? at(cells - 1) : 0.0; };
    // The same for any number of cells, of the line as the edge extends it.
    const auto extended = [&](int cells) {
        if (unsigned(cells) <= unsigned(count)) return first(cells);
        const double total = first(count);
        if (Kind == Edge::zero) return cells < 0 ? 0.0 : total;
        if (Kind == Edge::clamp) return cells < 0 ? cells * first(1) : total + (cells - count) * (total - first(count - 1));
        const int rest = modulo(cells, 2 * count);
        return (cells - rest) / count * total + (rest <= count ? first(rest) : 2 * total - first(2 * count - rest));
    };
    return Real(extended(last + 1) - extended(before + 1)) / Real(2 * reach + 1);
}
