"""The denoiser as numba kernels, for play on a CPU. Its layers are too small for torch to keep a core busy."""
