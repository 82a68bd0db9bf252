"""WGSL for WebGPU, built on the functions in kernels/wgsl/."""
