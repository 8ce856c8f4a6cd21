"""The painter: the frame model that draws `geometry` from the G-buffer and its own weights."""
