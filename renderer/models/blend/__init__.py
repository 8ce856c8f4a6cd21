"""The blend denoiser, which draws a frame from each pixel's appearance."""
