"""Measures the model on maps that gave it no training frame."""
