"""The operations of a frame as numba kernels."""
