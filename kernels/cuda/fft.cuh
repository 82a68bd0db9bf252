// Transforms along the rows or the columns of a grid, with room for cell-by-cell work between them.
//
// A row kernel goes spectrum -> cells -> spectrum, and a column kernel goes field -> cells -> field, so a
// filter in a feedback loop is two kernels a step. No transform here is normalised.
#pragma once
#include "bluestein.cuh"
#include "grid.cuh"

// Complex lines. The cells are on the space side of a row, and on the frequency side of a column.
template <class Fft, bool Rows>
struct ComplexLines {
    static constexpr int COUNT = Fft::POINTS;
    static constexpr int INNER = Rows ? Fft::SPACE : Fft::FREQUENCY, OUTER = Rows ? Fft::FREQUENCY : Fft::SPACE;

    Fft fft;
    int line, first;  // `first` is the row that a column starts at
    bool active;

    INLINE ComplexLines(Complex* shared, const Complex* twiddles, int block, int lines, int first = 0)
        : fft(shared, twiddles), line(block * Fft::LINES + fft.line), first(first),
          active(lines % Fft::LINES == 0 || line < lines) {}

    template <class F>
    INLINE void each(F f) const {
        along<INNER>([&](int slot, int offset) {
            f(slot, Rows ? line : first + fft.thread + offset, Rows ? fft.thread + offset : line);
        });
    }

    template <class Source, class T>
    INLINE void load(Source from, T* values) const {
        along<INNER>([&](int slot, int offset) { values[slot] = cell(from, offset); });
    }

    template <class Target, class T>
    INLINE void store(const T* values, Target to) const {
        along<INNER>([&](int slot, int offset) { cell(to, offset) = values[slot]; });
    }

    template <class Source>
    INLINE void enter(Source from, Complex* values) const {
        along<OUTER>([&](int slot, int offset) { values[slot] = cell(from, offset); });
        if constexpr (Rows) fft.inverse(values); else fft.forward(values);
    }

    template <class Target>
    INLINE void leave(const Complex* values, Target to) const {
        Complex v[COUNT];
        UNROLL for (int slot = 0; slot < COUNT; ++slot) v[slot] = values[slot];
        if constexpr (Rows) fft.forward(v); else fft.inverse(v);
        along<OUTER>([&](int slot, int offset) { cell(to, offset) = v[slot]; });
    }

    template <int Side, class F>
    INLINE void along(F f) const {
        if (active) fft.template each<Side>(f);
    }

    template <class Array>
    INLINE decltype(auto) cell(Array array, int offset) const {
        return Rows ? array(line, fft.thread, 0, offset) : array(first + fft.thread, line, offset, 0);
    }
};

template <class Fft> using Columns = ComplexLines<Fft, false>;
template <class Fft> using ComplexRows = ComplexLines<Fft, true>;

// Real rows of odd length, as complex ones with no imaginary part.
template <class Fft>
struct OddRows : ComplexRows<Fft> {
    using Base = ComplexRows<Fft>;
    using Base::Base, Base::COUNT, Base::fft, Base::line;

    template <class Source>
    INLINE void enter(Source from, Real* values) const {
        Complex v[COUNT];
        this->template along<Fft::FREQUENCY>([&](int slot, int offset) {
            const int k = fft.thread + offset;
            v[slot] = 2 * k < Fft::LENGTH ? from(line, k) : conj(from(line, Fft::LENGTH - k));
            if (k == 0) v[slot].y = 0;
        });
        fft.inverse(v);
        UNROLL for (int slot = 0; slot < COUNT; ++slot) values[slot] = v[slot].x;
    }

    template <class Target>
    INLINE void leave(const Real* values, Target to) const {
        Complex v[COUNT];
        UNROLL for (int slot = 0; slot < COUNT; ++slot) v[slot] = {values[slot], 0};
        fft.forward(v);
        this->template along<Fft::FREQUENCY>([&](int slot, int offset) {
            if (2 * (fft.thread + offset) < Fft::LENGTH) this->cell(to, offset) = v[slot];
        });
    }
};

// Real rows of even length, as complex ones of half the length: each point is two neighbouring cells.
// Rows are never paired with each other, so one row's rounding, or its NaN, stays its own.
template <class Fft>
struct EvenRows : ComplexRows<Fft> {
    using Base = ComplexRows<Fft>;
    using Base::Base, Base::fft, Base::line, Base::active;
    static constexpr int POINTS = Fft::POINTS, COUNT = 2 * POINTS, HALF = Fft::LENGTH;

    template <class T>
    struct alignas(2 * sizeof(T)) Pair {
        T left, right;
    };

    template <class F>
    INLINE void each(F f) const {
        this->template along<Fft::SPACE>([&](int slot, int offset) {
            UNROLL for (int side = 0; side < 2; ++side) f(2 * slot + side, line, 2 * (fft.thread + offset) + side);
        });
    }

    template <class Source, class T>
    INLINE void load(Source from, T* values) const {
        this->template along<Fft::SPACE>([&](int slot, int offset) {
            const Pair<T> pair = reinterpret_cast<const Pair<T>&>(from(line, 2 * fft.thread, 0, 2 * offset));
            values[2 * slot] = pair.left, values[2 * slot + 1] = pair.right;
        });
    }

    template <class Target, class T>
    INLINE void store(const T* values, Target to) const {
        this->template along<Fft::SPACE>([&](int slot, int offset) {
            const Pair<T> pair = {values[2 * slot], values[2 * slot + 1]};
            reinterpret_cast<Pair<T>&>(to(line, 2 * fft.thread, 0, 2 * offset)) = pair;
        });
    }

    template <class Source>
    INLINE void enter(Source from, Real* values) const {
        Complex v[POINTS], nyquist = {0, 0};
        this->template along<Fft::FREQUENCY>([&](int slot, int offset) { v[slot] = this->cell(from, offset); });
        // A real row has no imaginary part at zero frequency or at Nyquist; NumPy ignores them too.
        if (active && fft.thread == 0) v[0].y = 0, nyquist.x = from(line, HALF).x;
        mirror<true>(v, nyquist);
        fft.inverse(v);
        UNROLL for (int slot = 0; slot < POINTS; ++slot) values[2 * slot] = v[slot].x, values[2 * slot + 1] = v[slot].y;
    }

    template <class Target>
    INLINE void leave(const Real* values, Target to) const {
        Complex v[POINTS];
        UNROLL for (int slot = 0; slot < POINTS; ++slot) v[slot] = {values[2 * slot], values[2 * slot + 1]};
        fft.forward(v);
        if (active && fft.thread == 0) to(line, HALF) = {v[0].x - v[0].y, 0};
        mirror<false>(v, v[0]);
        this->template along<Fft::FREQUENCY>([&](int slot, int offset) { this->cell(to, offset) = v[slot]; });
    }

private:
    // Combines points k and HALF - k, to go between the short transform and the real row's spectrum.
    // Thread 0 gives the point at HALF as `last`.
    template <bool Inverse>
    INLINE void mirror(Complex* v, Complex last) const {
        constexpr int R = Fft::FREQUENCY;
        const auto half_turn = fft.half_turns();
        __syncthreads();
        fft.template each<R>([&](int slot, int offset) { fft.shared[fft.thread + offset] = v[slot]; });
        if (fft.thread == 0) fft.shared[HALF] = last;
        __syncthreads();
        fft.template each<R>([&](int slot, int offset) {
            const Complex other = conj(fft.shared[HALF - fft.thread - offset]);
            const Complex sum = v[slot] + other, difference = v[slot] - other;
            const Complex w = half_turn(slot, offset);
            const Complex t = Inverse ? conj(w) : w;
            v[slot] = {fused(t.x, difference.x, fused(-t.y, difference.y, sum.x)),
                       fused(t.x, difference.y, fused(t.y, difference.x, sum.y))};
            if constexpr (!Inverse) v[slot] = v[slot] * Real(0.5);
        });
    }
};
