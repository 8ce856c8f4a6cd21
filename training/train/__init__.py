"""Fits a model to recordings."""
