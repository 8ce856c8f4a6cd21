"""The operations of a frame as tensor operations, for CUDA. Shapes are fixed, so that each makes one graph."""
