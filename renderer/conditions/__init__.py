"""What a frame model is told: named fields for each pixel, and for the whole frame."""
