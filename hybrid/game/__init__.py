"""`Game`, which joins an engine to a render stream, and its saves."""
