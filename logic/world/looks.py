"""The looks that can be drawn, such as night and fog, and how a mixture of them is written."""

import re
from collections.abc import Mapping

# `lamplight` is nothing but the light of lamps and projectiles, which shine under every look.
LOOKS = ("fog", "rain", "snow", "night", "sunlight", "fire glow", "underwater", "wet floors", "bloom", "lamplight")
_PART = re.compile(rf"({'|'.join(LOOKS)})(?: (1(?:\.0*)?|0?\.\d+))?")


def read_mixture(look: str) -> dict[str, float] | None:
    """The strengths in a text such as "night, fog 0.5". None for any other text, which is a caption."""
    parts = [_PART.fullmatch(" ".join(part.split())) for part in re.split(r"[,;+]", look.lower()) if part.strip()]
    return {part[1]: float(part[2] or 1) for part in parts if part} if all(parts) else None


def write_mixture(strengths: Mapping[str, float]) -> str:
    rounded = {name: round(strength, 1) for name, strength in strengths.items()}
    return ", ".join(name if part >= 1 else f"{name} {part:g}" for name, part in rounded.items() if part > 0)
