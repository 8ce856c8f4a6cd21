"""A floor plan with doorways, a front door and lettering, and the same as a scanner would give it."""

import numpy as np
from PIL import Image, ImageDraw, ImageFilter

ROOMS = (0.15, 0.2), (0.55, 0.2), (0.9, 0.2), (0.2, 0.8), (0.7, 0.8)  # a place in each, as shares across and down
_WALLS = (
    *((60, 60, 740, 60), (60, 60, 60, 540), (740, 60, 740, 540), (60, 540, 150, 540), (210, 540, 740, 540)),
    *((60, 290, 140, 290), (200, 290, 420, 290), (480, 290, 740, 290)),
    *((300, 60, 300, 290), (560, 60, 560, 140), (560, 200, 560, 290), (360, 290, 360, 390), (360, 450, 360, 540)),
)


def flat():
    picture = Image.new("RGB", (800, 600), "white")
    pen = ImageDraw.Draw(picture)
    for wall in _WALLS:
        pen.line(wall, "black", 6)
    for text, place in (("Bed", (150, 160)), ("Kitchen", (390, 160)), ("Hall", (180, 400)), ("Lounge", (510, 400))):
        pen.text(place, text, "black", font_size=22)
    return picture


def as_scan(picture):
    """On grainy grey paper, unevenly lit and a little askew."""
    ink = np.asarray(picture.convert("L").rotate(0.6, fillcolor=255).filter(ImageFilter.GaussianBlur(1))) / 255
    paper = np.linspace(190, 150, picture.width) + np.random.default_rng(0).normal(0, 5, ink.shape)
    return Image.fromarray((paper * (0.3 + 0.7 * ink)).astype(np.uint8)).convert("RGB")
