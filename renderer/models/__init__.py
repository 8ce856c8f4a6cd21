"""The frame models, a folder each, and what they share."""
