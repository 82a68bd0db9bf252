// A fingerprint of an array's bits, with which the autotuner compares two results in place.
extern "C" __global__ void checksum(const unsigned* words, long long count, unsigned long long* total) {
    unsigned long long sum = 0;
    for (long long index = blockIdx.x * blockDim.x + threadIdx.x; index < count; index += gridDim.x * blockDim.x) {
        const unsigned long long mixed = (words[index] + (index << 32) + 1) * 0x9E3779B97F4A7C15ull;
        sum += mixed ^ mixed >> 29;
    }
    atomicAdd(total, sum);
}
