"""A whole frame as tensor operations, for CUDA. Shapes are fixed and nothing is read back, so it makes one graph."""
