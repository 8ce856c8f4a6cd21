"""Writes changes into a map's own lumps, and leaves every other byte as it was."""
