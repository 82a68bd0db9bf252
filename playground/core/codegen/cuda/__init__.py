"""CUDA C++, built on the headers in kernels/cuda/."""
