"""Takes materials and a look from concept art or a clip."""

from typing import Any

import numpy as np
from PIL import Image

from logic.world.looks import write_mixture
from logic.world.materials import describe_picture
from renderer.looks.stylist import Stylist

# Where in a scene each is looked for: the heights of a patch's middle, as shares of the picture's from the top.
_BANDS = {"walls": (0.35, 0.5), "floors": (0.75, 0.85), "ceilings": (0.15,)}
_PATCH, _ACROSS = 0.28, 7  # a patch's side as a share of the shorter one; the places tried along a band
_MAX_LOOK_STRENGTH = 0.6  # the materials already have the picture's colours, so the whole of its look would be too much


def direct_art(stylist: Stylist, pictures: list[Image.Image]) -> list[dict[str, Any]]:
    edits = [{"set": f"materials.{name}", "to": describe_picture(_patch(pictures, _BANDS[name]))} for name in _BANDS]
    return [*edits, look_like(stylist, pictures, _MAX_LOOK_STRENGTH)]


def look_like(stylist: Stylist, pictures: list[Image.Image], share: float = 1.0) -> dict[str, Any]:
    strengths = stylist.strengths_of_pictures(pictures)
    return {"set": "look", "to": write_mixture({name: share * each for name, each in strengths.items()})}


def _patch(pictures: list[Image.Image], heights: tuple[float, ...]) -> Image.Image:
    """The one that is most like a texture: with fine detail, even all over, and of the band's usual colour."""
    patches = []
    for picture in pictures:
        half = max(_PATCH * min(picture.size), 1) / 2
        for y in np.multiply(heights, picture.height):
            for x in np.linspace(half, picture.width - half, _ACROSS):
                patches.append(picture.crop((round(x - half), int(y - half), round(x + half) + 1, int(y + half) + 1)))
    fine, coarse = (
        np.array([each.resize((side, side), Image.Resampling.BOX) for each in patches]) / 255 for side in (32, 3)
    )
    detail = abs(np.diff(fine, axis=1)).mean((1, 2, 3)) + abs(np.diff(fine, axis=2)).mean((1, 2, 3))
    means = coarse.mean((1, 2))
    oddness = coarse.std((1, 2)).mean(1) + abs(means - np.median(means, 0)).mean(1)
    return patches[int(np.argmax(detail.clip(max=0.08) - oddness))]
