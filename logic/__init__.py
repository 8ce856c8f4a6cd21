"""The world and its rules. Nothing here draws, and nothing here imports torch."""
