// Sets a flag if any value is NaN or infinite, for playground.ops. The caller defines T.
extern "C" __global__ void finite_values(const T* values, long long count, int* failed) {
    const long long cell = (long long)blockIdx.x * blockDim.x + threadIdx.x;
    if (cell < count && values[cell] * 0 != 0) *failed = 1;
}
