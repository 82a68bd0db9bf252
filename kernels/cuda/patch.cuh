// Several stages or steps of a stencil loop in one pass over memory, with the cells held in registers.
//
// A block works on more cells than it keeps: each stage spoils a rim as wide as its stencils reach.
#pragma once
#include "grid.cuh"

template <class T>
struct alignas(16) Four {
    T cell[4];
};

// A thread has `Rows` by four cells. `Lanes` threads side by side make a band, and the bands are stacked.
// Places are wrapped onto the grid.
template <int Rows, int Lanes, int Bands, int RimRows, int RimCols, int GridRows, int GridCols>
struct Patch {
    static constexpr int ROWS = Rows, LANES = Lanes, BANDS = Bands, THREADS = Lanes * Bands, COUNT = 4 * Rows;
    static constexpr int TALL = Bands * Rows - 2 * RimRows, WIDE = 4 * Lanes - 2 * RimCols;  // of what is kept
    static constexpr int ACROSS = (GridCols + WIDE - 1) / WIDE;
    static constexpr bool ALIGNED = GridCols % 4 == 0;
    static_assert(RimRows % Rows == 0 && RimCols % 4 == 0, "a thread's cells are all kept, or all spoilt");

    int lane, band, top, left, first_row, first_col;
    bool kept;

    INLINE explicit Patch(unsigned block)
        : lane(threadIdx.x % Lanes), band(threadIdx.x / Lanes), top(block / ACROSS * TALL + band * Rows - RimRows),
          left(block % ACROSS * WIDE + 4 * lane - RimCols), first_row(modulo(top, GridRows)),
          first_col(modulo(left, GridCols)),
          kept(unsigned(band * Rows - RimRows) < TALL && unsigned(4 * lane - RimCols) < WIDE) {}

    INLINE int row(int down) const { return first_row + down - (first_row + down >= GridRows) * GridRows; }
    INLINE int col(int right) const { return first_col + right - (!ALIGNED && first_col + right >= GridCols) * GridCols; }

    template <class F>
    INLINE void each(F f) const {
        UNROLL for (int slot = 0; slot < COUNT; ++slot) f(slot, row(slot / 4), col(slot % 4));
    }

    template <class Source, class T>
    INLINE void load(Source from, T* values) const {
        if constexpr (ALIGNED) {
            UNROLL for (int down = 0; down < Rows; ++down) {
                const Four<T> four = reinterpret_cast<const Four<T>&>(from(row(down), first_col));
                UNROLL for (int right = 0; right < 4; ++right) values[4 * down + right] = four.cell[right];
            }
        } else {
            each([&](int slot, int row, int col) { values[slot] = from(row, col); });
        }
    }

    template <class Target, class T>
    INLINE void store(const T* values, Target to) const {
        UNROLL for (int down = 0; down < Rows; ++down) {
            if (!kept || top + down >= GridRows || left >= GridCols) continue;
            const T* own = values + 4 * down;
            if constexpr (ALIGNED) {
                reinterpret_cast<Four<T>&>(to(top + down, left)) = {{own[0], own[1], own[2], own[3]}};
            } else {
                UNROLL for (int right = 0; right < 4; ++right) {
                    if (left + right < GridCols) to(top + down, left + right) = own[right];
                }
            }
        }
    }
};

// The shared memory that rows are exchanged through, with `Lines` for each thread. If there is room for two
// sets, they are used in turn, and an exchange needs one barrier where it would need two.
template <class Cells, int Lines, bool TwoSets>
struct Exchange {
    Four<Real>* memory;
    int start = 0;

    INLINE void begin() {
        if constexpr (TwoSets) start = Lines * Cells::THREADS - start;
        else __syncthreads();
    }

    INLINE Four<Real>* line(int index) const { return memory + start + index * Cells::THREADS; }
};

// A thread's values with their neighbours: from above and below through `Up + Down` lines of shared memory,
// and from the sides by shuffle.
template <class Cells, int Up, int Down, int Left, int Right, bool Corners>
struct Around {
    static constexpr int ROWS = Cells::ROWS, THREADS = Cells::THREADS;
    Real cell[Up + ROWS + Down][Left + 4 + Right];

    // A barrier must come between this and `collect`.
    INLINE void publish(Four<Real>* lines, const Real* values) {
        UNROLL for (int slot = 0; slot < Cells::COUNT; ++slot) cell[Up + slot / 4][Left + slot % 4] = values[slot];
        UNROLL for (int line = 0; line < Up + Down; ++line) {
            const Real* own = values + 4 * (line < Up ? ROWS - Up + line : line - Up);
            lines[line * THREADS + threadIdx.x] = {{own[0], own[1], own[2], own[3]}};
        }
    }

    INLINE void collect(const Cells& cells, const Four<Real>* lines) {
        const int above = threadIdx.x - (cells.band > 0) * Cells::LANES;
        const int below = threadIdx.x + (cells.band < Cells::BANDS - 1) * Cells::LANES;
        UNROLL for (int line = 0; line < Up + Down; ++line) {
            const Four<Real> four = lines[line * THREADS + (line < Up ? above : below)];
            UNROLL for (int right = 0; right < 4; ++right) cell[line < Up ? line : ROWS + line][Left + right] = four.cell[right];
        }
        UNROLL for (int line = Corners ? 0 : Up; line < Up + ROWS + (Corners ? Down : 0); ++line) {
            UNROLL for (int side = 0; side < Left; ++side) cell[line][side] = __shfl_up_sync(~0u, cell[line][4 + side], 1);
            UNROLL for (int side = 0; side < Right; ++side) {
                cell[line][Left + 4 + side] = __shfl_down_sync(~0u, cell[line][Left + side], 1);
            }
        }
    }

    INLINE Real at(int slot, int down, int right) const { return cell[Up + slot / 4 + down][Left + slot % 4 + right]; }
};
