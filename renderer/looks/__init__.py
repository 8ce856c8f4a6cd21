"""Weather, mood, point lights and tints: a side branch that is trained with the denoiser frozen."""
