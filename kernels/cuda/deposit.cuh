// Adding amounts at any places. The sums are 64-bit fixed point, so the order of the atomics changes no bit.
#pragma once
#include "tile.cuh"

// How far to shift a value so that `bound`, which no sum exceeds, comes just short of 2^61.
INLINE int fixed_shift(Real bound) {
    int exponent;
    frexp(bound, &exponent);
    return 61 - exponent;
}

// Multiplies by 2^shift in two halves, as that power may lie beyond a float's range.
INLINE double shifted(double value, int shift) { return ldexp(value, shift); }
INLINE float shifted(float value, int shift) {
    const auto power = [](int exponent) { return __int_as_float((exponent + 127) << 23); };
    return value * power(shift / 2) * power(shift - shift / 2);
}

// A bound that is not finite makes every cell NaN.
INLINE Real from_fixed(Fixed sum, Real bound) { return shifted(Real(sum), -fixed_shift(bound)) + 0 * bound; }

// How an amount is shared among the four cells about a place.
struct Shares {
    Real amount, across, down;
    int top, left, shift;

    INLINE Shares(Real amount, Real col, Real row, Real bound)
        : amount(amount), across(col - floor(col)), down(row - floor(row)), top(whole(floor(row))),
          left(whole(floor(col))), shift(fixed_shift(bound)) {}

    INLINE Fixed of(int below, int side) const {
        return llrint(shifted(amount * (below ? down : 1 - down) * (side ? across : 1 - across), shift));
    }
};

template <Edge Kind, class Sums>
INLINE void add_to_grid(Sums sums, int row, int col, Fixed share) {
    if (unsigned(row) >= sums.rows || unsigned(col) >= sums.cols) {
        row = inside<Kind>(row, sums.rows), col = inside<Kind>(col, sums.cols);
    }
    if (share && row >= 0 && col >= 0) atomicAdd(reinterpret_cast<unsigned long long*>(&sums(row, col)), share);
}

// For particles, which may be anywhere: two threads to a cell, each adding to one side of its place. Their
// atomics then mostly share a memory sector.
struct Pairs : Walker<Pairs> {
    static constexpr int COUNT = 1;
    int rows, cols, side;
    unsigned cell;

    INLINE Pairs(unsigned block, int rows, int cols)
        : rows(rows), cols(cols), side(threadIdx.x % 2), cell((block * blockDim.x + threadIdx.x) / 2) {}

    template <class F>
    INLINE void each(F f) const {
        if (cell < unsigned(rows * cols)) f(0, cell / cols, cell % cols);
    }
};

template <Edge Kind, class Sums>
INLINE void deposit(const Pairs& cells, Sums sums, const Real* amounts, const Real* cols, const Real* rows, Real bound) {
    cells.each([&](int, int, int) {
        const Shares shares(*amounts, *cols, *rows, bound);
        UNROLL for (int below = 0; below < 2; ++below) {
            add_to_grid<Kind>(sums, shares.top + below, shares.left + cells.side, shares.of(below, cells.side));
        }
    });
}

// For a flow, which moves neighbours alike: a tile adds up in shared memory what lands near where its first
// cell does, and so makes about one atomic in the grid for each cell, not four. Shared atomics have 32 bits.
template <Edge Kind, int Items, class Sums>
INLINE void deposit(const Tile<Items>& cells, Sums sums, const Real* amounts, const Real* cols, const Real* rows, Real bound) {
    using Cells = Tile<Items>;
    constexpr int MARGIN = 6, ROWS = Cells::ROWS + 2 * MARGIN, COLS = Cells::COLS + 2 * MARGIN;
    __shared__ unsigned low[ROWS * COLS], high[ROWS * COLS];
    __shared__ int top, left;
    for (int index = threadIdx.x; index < ROWS * COLS; index += Cells::THREADS) low[index] = high[index] = 0;
    if (threadIdx.x == 0) top = whole(*rows) - MARGIN, left = whole(*cols) - MARGIN;
    __syncthreads();
    const int first_row = top, first_col = left;
    cells.each([&](int slot, int, int) {
        const Shares shares(amounts[slot], cols[slot], rows[slot], bound);
        const unsigned i = unsigned(shares.top) - first_row, j = unsigned(shares.left) - first_col;
        if (i < ROWS - 1 && j < COLS - 1) {
            UNROLL for (int corner = 0; corner < 4; ++corner) {
                const Fixed share = shares.of(corner / 2, corner % 2);
                const unsigned index = (i + corner / 2) * COLS + j + corner % 2, bits = share;
                const bool carry = atomicAdd(&low[index], bits) + bits < bits;
                atomicAdd(&high[index], unsigned(share >> 32) + carry);
            }
        } else {
            _Pragma("unroll 1") for (int corner = 0; corner < 4; ++corner) {
                add_to_grid<Kind>(sums, shares.top + corner / 2, shares.left + corner % 2, shares.of(corner / 2, corner % 2));
            }
        }
    });
    __syncthreads();
    for (unsigned index = threadIdx.x; index < ROWS * COLS; index += Cells::THREADS) {
        const Fixed sum = static_cast<unsigned long long>(high[index]) << 32 | low[index];
        if (sum) add_to_grid<Kind>(sums, first_row + index / COLS, first_col + index % COLS, sum);
    }
}
