"""The rasteriser on OpenGL: any camera, and many games in one pass."""
