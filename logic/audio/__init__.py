"""Which sounds and music go with a state."""
