"""`eval`: measures the picture on the held-out maps. docs/evaluation.md describes each suite."""
