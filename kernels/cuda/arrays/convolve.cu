// Direct convolution over a batch of images, for playground.ops.
// The caller defines the types T and Cells, EDGE, and KERNEL_ROWS and KERNEL_COLS: 0 for any size.
#include "convolution.cuh"

extern "C" __global__ void __launch_bounds__(Cells::THREADS)
convolve(const T* __restrict__ source, T* __restrict__ target, const T* __restrict__ kernel, int rows, int cols,
         int kernel_rows, int kernel_cols, int centre_row, int centre_col) {
    const unsigned tiles = Cells::count(rows, cols);
    const long long image = (long long)(blockIdx.x / tiles) * rows * cols;
    const Cells cells(blockIdx.x % tiles, rows, cols);
    const auto within = [](int index, int count) {
        return unsigned(index) < unsigned(count) ? index : inside<EDGE>(index, count);
    };
    const auto value = [&](int row, int col) {
        const int i = within(row, rows), j = within(col, cols);
        return i < 0 || j < 0 ? T{} : source[image + (long long)i * cols + j];
    };
    T out[Cells::COUNT];
#if KERNEL_ROWS
    __shared__ Halo<T, Cells, KERNEL_ROWS / 2, KERNEL_COLS / 2> halo;
    const int down = centre_row - KERNEL_ROWS / 2, right = centre_col - KERNEL_COLS / 2;
    halo.fill(cells, [&](int row, int col) { return value(row + down, col + right); });
    __syncthreads();
    halo.convolve<KERNEL_ROWS, KERNEL_COLS, false>(cells, kernel, out);
#else
    cells.each([&](int slot, int row, int col) {
        out[slot] = weighted_sum<T>(
            kernel_rows, kernel_cols, [&](int i, int j) { return kernel[(long long)i * kernel_cols + j]; },
            [&](int i, int j) { return value(row + centre_row - i, col + centre_col - j); });
    });
#endif
    cells.store(out, Grid<T>{target + image, rows, cols});
}
