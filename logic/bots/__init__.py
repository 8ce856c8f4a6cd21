"""Scripted players, and the moves and rewards of learned ones."""
