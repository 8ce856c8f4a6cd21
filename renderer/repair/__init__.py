"""Pulls the picture back to the state."""
