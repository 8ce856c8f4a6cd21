"""Damages each kind of file that we read, and opens it."""
