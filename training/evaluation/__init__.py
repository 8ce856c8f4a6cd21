"""`eval`: measures the picture on the held-out maps. docs/results.md describes each suite."""
