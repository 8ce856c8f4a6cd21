"""Where a model's files lie. It needs no torch, so a map can be checked against a model at once."""

from pathlib import Path

SHIPPED = Path(__file__).parents[1] / "weights"
MANIFEST = "model.json"
TEXELS = "texels.safetensors"
LOOK_BRANCH = "looks"
