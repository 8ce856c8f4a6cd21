"""Side-by-side clips for the report."""

import base64
import io

from PIL import Image, ImageDraw

from logic.world.action import TICS_PER_SECOND
from logic.world.camera import HEIGHT, WIDTH
from renderer.conditions.history import Frame

TRUTH = "ViZDoom"
_COLUMNS, _CAPTION = 4, 18


def sheet(pictures: dict[str, Frame], columns: int = _COLUMNS) -> Image.Image:
    rows = -(-len(pictures) // columns)
    image = Image.new("RGB", (min(columns, len(pictures)) * WIDTH, rows * (HEIGHT + _CAPTION)))
    for index, (caption, frame) in enumerate(pictures.items()):
        x, y = index % columns * WIDTH, index // columns * (HEIGHT + _CAPTION)
        ImageDraw.Draw(image).text((x + 4, y + 1), caption, font_size=13)
        image.paste(Image.fromarray(frame), (x, y + _CAPTION))
    return image


def as_clip(sheets: list[Image.Image], tics_each: int) -> str:
    """An animated WebP, which plays in a page without a script or a second file."""
    file, duration = io.BytesIO(), round(1000 * tics_each / TICS_PER_SECOND)
    sheets[0].save(file, "WEBP", save_all=True, append_images=sheets[1:], duration=duration, quality=70)
    return "data:image/webp;base64," + base64.b64encode(file.getvalue()).decode()
