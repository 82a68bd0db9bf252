// A scan along the middle axis of an (outer, length, inner) array, for playground.ops.
// The caller defines the types T, Op and Cells, and the constants in capitals.
//
// Few, long lines are cut into pieces so that they fill the card: one launch with TOTALS sums each piece,
// and in the next each piece starts from the totals of those before it.
#include "scan.cuh"

template <class U> INLINE U lifted(U value, U, U*) { return value; }
template <class U> INLINE auto lifted(U value, U weight, typename Smear<U>::Value*) {
    return Smear<U>::of(value, weight);
}
INLINE T result(T value) { return value; }
INLINE T result(Smear<T>::Value value) { return value.offset; }

extern "C" __global__ void __launch_bounds__(THREADS)
scan(const T* __restrict__ source, T* __restrict__ target, Op::Value* totals, int lines, int length, int inner,
     int pieces, int piece_length, double weight) {
    __shared__ Cells::Shared shared;
    const int piece = blockIdx.x % pieces;
    Cells cells(shared, blockIdx.x / pieces, lines, length);
    const long long base = (long long)(cells.line / inner) * length * inner + cells.line % inner;
    const auto at = [&](int row, int col) { return base + (long long)(AXIS == 1 ? col : row) * inner; };
    Op::Value values[Cells::COUNT];
    Op::Value* line_totals = totals + (long long)cells.line * pieces;
    for (cells.start(TOTALS ? 0 : piece); cells.more(); cells.next()) {
        cells.each([&](int slot, int row, int col) {
            const int index = AXIS == 1 ? col : row;
            values[slot] = line_totals[REVERSE ? length - 1 - index : index];
        });
        cells.absorb(values);
    }
    const int from = piece * piece_length;
    for (cells.start(from + min(piece_length, length - from), from); cells.more(); cells.next()) {
        cells.each([&](int slot, int row, int col) { values[slot] = lifted(source[at(row, col)], T(weight), values); });
        if constexpr (TOTALS) {
            cells.absorb(values);
        } else {
            cells.scan<EXCLUSIVE>(values);
            cells.each([&](int slot, int row, int col) { target[at(row, col)] = result(values[slot]); });
        }
    }
    if (TOTALS && cells.leads()) line_totals[piece] = cells.carry;
}
