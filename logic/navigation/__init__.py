"""Finds the way through a level, by asking the native engine what each switch and line does."""
