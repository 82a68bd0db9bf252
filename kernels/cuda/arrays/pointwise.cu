// One cell-by-cell operation, for playground.ops. The caller defines the types In and Out, and OPERATION.
// The second operand repeats every `period` cells.
#include "complex.cuh"

namespace operations {
template <class T> INLINE T add(T a, T b) { return a + b; }
template <class T> INLINE T multiply(T a, T b) { return a * b; }
template <class T> INLINE auto magnitude(T a, T) { return ::magnitude(a); }
template <class T> INLINE T phase(T a, T) { return atan2(T(0), a); }
template <class T> INLINE T phase(ComplexOf<T> a, ComplexOf<T>) { return atan2(a.y, a.x); }
}  // namespace operations

extern "C" __global__ void pointwise(const In* a, const In* b, Out* target, long long count, long long period) {
    const long long cell = (long long)blockIdx.x * blockDim.x + threadIdx.x;
    if (cell < count) target[cell] = operations::OPERATION(a[cell], b[cell < period ? cell : cell % period]);
}
