// The ways that scans and reductions combine values. Each has an identity, and `join` keeps the order.
#pragma once
#include "cell.cuh"

template <class T>
struct Sum {
    using Value = T;
    INLINE static T identity() { return 0; }
    INLINE static T join(T earlier, T later) { return earlier + later; }
};

template <class T> INLINE T lowest() { return T(-__int_as_float(0x7f800000)); }
template <> INLINE long long lowest() { return -0x7fffffffffffffffLL - 1; }
template <> INLINE unsigned long long lowest() { return 0; }

template <class T>
struct Max {
    using Value = T;
    INLINE static T identity() { return lowest<T>(); }
    INLINE static T join(T earlier, T later) { return maximum(earlier, later); }
};

template <class T>
struct Min {
    using Value = T;
    INLINE static T identity() { return -lowest<T>(); }
    INLINE static T join(T earlier, T later) { return minimum(earlier, later); }
};

// A quotient of counts, which need not be rounded well.
INLINE float ratio(float a, float b) { return __fdividef(a, b); }
INLINE double ratio(double a, double b) { return a / b; }

// The sum of squared differences from the mean. Joining two groups' means (Chan, Golub and LeVeque) has none
// of the cancellation of a plain sum of squares.
struct Spread {
    struct Value {
        Real count, mean, squares;
    };

    INLINE static Value identity() { return {0, 0, 0}; }
    INLINE static Value join(Value earlier, Value later) {
        const Real count = earlier.count + later.count, gap = later.mean - earlier.mean;
        const Real move = gap * ratio(later.count, fmax(count, Real(1)));
        return {count, earlier.mean + move, fused(move, gap * earlier.count, earlier.squares + later.squares)};
    }

    // Of the first `count` of a thread's values, in two passes. They are taken from the first, which is exact.
    template <int Items>
    INLINE static Value of(const Real (&values)[Items], int count) {
        Real offset = 0, squares = 0;
        UNROLL for (int slot = 1; slot < Items; ++slot) offset += slot < count ? values[slot] - values[0] : 0;
        offset *= ratio(Real(1), Real(count));
        UNROLL for (int slot = 0; slot < Items; ++slot) {
            const Real gap = slot < count ? values[slot] - values[0] - offset : 0;
            squares = fused(gap, gap, squares);
        }
        return count ? Value{Real(count), values[0] + offset, squares} : identity();
    }
};

// The map y -> (1 - weight) y + offset. Keeping 1 - k, not k, stays exact where k is nearly 1.
template <class T>
struct Smear {
    struct Value {
        T weight, offset;
    };

    INLINE static Value of(T value, T weight) { return {weight, weight * value}; }
    INLINE static Value identity() { return {0, 0}; }
    INLINE static Value join(Value earlier, Value later) {
        return {fused(-later.weight, earlier.weight, earlier.weight) + later.weight,
                fused(-later.weight, earlier.offset, earlier.offset) + later.offset};
    }

    // What a line must start from for its end to meet its start, given the whole line's map.
    INLINE static Value seamless(Value line) { return {1, line.offset / line.weight}; }
};
