"""The rasteriser: what the state says about each pixel."""
