"""Finds the way through a level of the native engine, and plays it."""
