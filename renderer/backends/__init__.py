"""The operations of a frame, in numba for a CPU and in torch for a GPU."""
