"""What the denoiser is told: an image of many channels, and a vector."""
