// One transform along the rows or columns of an array, for playground.ops.
// The caller defines the types Cells, Cell, In and Out, and the constants in capitals.
#include "fft.cuh"

template <class Lines, class Source, class Target>
INLINE void run(const Lines& cells, Source source, Target target, float scale) {
    Cell values[Lines::COUNT];
    // A row kernel enters by an inverse transform, and a column kernel by a forward one.
    if constexpr (COLUMNS != INVERSE) cells.enter(source, values); else cells.load(source, values);
    UNROLL for (int slot = 0; slot < Lines::COUNT; ++slot) values[slot] = values[slot] * scale;
    if constexpr (COLUMNS != INVERSE) cells.store(values, target); else cells.leave(values, target);
}

// A block cannot hold enough tall columns to write whole memory sectors, so those take two passes, each
// column as a (PARTS, LINE_LENGTH) matrix. The first goes down the matrix, and is an ordinary transform.
// The second turns each point by its twiddle, goes along the matrix, and writes the transpose.
#if PARTS > 1
struct Turned {
    Grid<const In> grid;
    int part;

    INLINE auto operator()(int row, int col, int down, int right) const {
        Complex turn;
        sincospif(float((INVERSE ? 2 : -2) * part * (row + down)) / (PARTS * LINE_LENGTH), &turn.y, &turn.x);
        return grid(row, col, down, right) * turn;
    }
};
#endif

// For columns, the rows are those of a whole batch of images, one below the other.
extern "C" __global__ void __launch_bounds__(THREADS, BLOCKS)
transform(const In* source, Out* target, const Complex* twiddles, int rows, int source_cols, int target_cols,
          float scale) {
    extern __shared__ Complex shared[];
    const unsigned across = (source_cols + BLOCK_LINES - 1) / BLOCK_LINES, image = blockIdx.x / across;
#if PARTS > 1
    const int part = image % PARTS;
    source += (long long)image * LINE_LENGTH * source_cols;
    target += ((long long)(image - part) * LINE_LENGTH + part) * target_cols;
    run(Cells(shared, twiddles, blockIdx.x % across, source_cols), Turned{{source, LINE_LENGTH, source_cols}, part},
        Grid<Out>{target, LINE_LENGTH, PARTS * target_cols}, scale);
#else
    const Cells cells = COLUMNS ? Cells(shared, twiddles, blockIdx.x % across, source_cols, image * LINE_LENGTH)
                                : Cells(shared, twiddles, blockIdx.x, rows);
    run(cells, Grid<const In, SOURCE_STRIP>{source, rows, source_cols},
        Grid<Out, TARGET_STRIP>{target, rows, target_cols}, scale);
#endif
}
