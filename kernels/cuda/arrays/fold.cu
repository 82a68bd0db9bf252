// Wraps a kernel onto a grid with its centre at the first cell, for playground.ops. The caller defines T.
#include "grid.cuh"

extern "C" __global__ void fold(const T* kernel, T* target, int rows, int cols, int kernel_rows, int kernel_cols,
                                int centre_row, int centre_col) {
    const long long cell = (long long)blockIdx.x * blockDim.x + threadIdx.x;
    if (cell >= (long long)rows * cols) return;
    T total{};
    for (int i = modulo(cell / cols + centre_row, rows); i < kernel_rows; i += rows) {
        for (int j = modulo(cell % cols + centre_col, cols); j < kernel_cols; j += cols) {
            total = total + kernel[(long long)i * kernel_cols + j];
        }
    }
    target[cell] = total;
}
